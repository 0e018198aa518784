// Runs in osascript, and hands SOURCE to the app. It never starts the app.
/** @returns {string} */
function run() {
  const app = Application("OmniFocus");
  return app.running() ? app.evaluateJavascript(SOURCE) : "not running";
}
