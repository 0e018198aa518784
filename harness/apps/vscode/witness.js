// A browser add-on that signs in, and logs what VS Code's own document shows. It is the witness
// for tool calls, and uses nothing of the accessibility tree.
if (location.pathname.endsWith("/login")) {
  document.cookie = `code-server-session=${KEY}; path=/`;
  location.replace(`/${location.search}`);
}

const shown = (selector) => [...document.querySelectorAll(selector)].filter((element) => element.offsetParent);
const texts = (selector) => shown(selector).map((element) => element.textContent).join("\n");
let last = "";
setInterval(() => {
  const line = JSON.stringify({
    "view": shown(".part.sidebar .composite.viewlet")[0]?.id ?? "none",
    "query": shown(".search-view .search-container textarea")[0]?.value ?? "",
    "results": texts(".search-view .filematch .label-name, .search-view a.match"),
    "files": texts(".explorer-folders-view .label-name"),
    "editor": shown(".editor-group-container .tab.active .label-name")[0]?.textContent ?? "",
  });
  if (line !== last) console.log(`vent-facts ${line}`);
  last = line;
}, 50);
