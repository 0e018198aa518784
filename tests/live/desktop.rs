//! A desktop that vent did not make: Xvfb, `dbus-run-session` and a window manager, by hand.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::common::mcp::Server;
pub use crate::common::until;
use crate::common::{Ran, Workspace, answered, on_terminal};

pub const TEST_APP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/apps/test_app.py");
pub const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/apps/scenes.py");

pub fn button(label: &str) -> Value {
    json!({"role": "button", "labels": [label]})
}

pub fn field(label: &str) -> Value {
    json!({"role": "text field", "labels": [label]})
}

pub fn press(label: &str) -> Value {
    json!({"op": "press", "anchor": button(label), "timeout_s": 2})
}

pub fn signal(name: &str, target: impl ToString) {
    Command::new("sh")
        .args(["-c", "kill -s \"$0\" -- \"$1\" 2>/dev/null", name, &target.to_string()])
        .status()
        .unwrap();
}

/// The ids of the live processes that have this text in their environment.
pub fn processes_with(marker: &str) -> Vec<String> {
    let all = std::fs::read_dir("/proc").unwrap().flatten();
    let has_marker = |entry: &std::fs::DirEntry| {
        std::fs::read(entry.path().join("environ"))
            .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(marker))
    };
    all.filter(has_marker).map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

pub struct Desktop {
    pub work: Workspace,
    variables: Vec<(String, String)>,
    children: Vec<Child>,
}

impl Desktop {
    pub fn start() -> Self {
        let work = Workspace::new();
        work.write("home/run/.keep", "");
        let runtime = work.path("home/run").display().to_string();
        let mut desktop = Self { work, variables: Vec::new(), children: Vec::new() };
        desktop.set("XDG_RUNTIME_DIR", &runtime);
        desktop.set("LANG", "C.UTF-8");
        let number = desktop.first_line(
            "Xvfb",
            &["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"],
        );
        desktop.set("DISPLAY", &format!(":{number}"));
        let session = "exec openbox --startup \"sh -c 'echo $DBUS_SESSION_BUS_ADDRESS > bus'\"";
        desktop.launch(
            "dbus-run-session",
            &[
                "sh",
                "-c",
                &session.replace("> bus", &format!("> {}", desktop.work.path("bus").display())),
            ],
        );
        let bus = until("the session", || {
            Some(desktop.work.read_if_there("bus")).filter(|line| line.ends_with('\n'))
        });
        desktop.set("DBUS_SESSION_BUS_ADDRESS", bus.trim());
        desktop
    }

    /// This one is vent's own sandbox, because a headless compositor needs a client that holds a keyboard.
    pub fn wayland(kind: &str) -> Self {
        let mut desktop =
            Self { work: Workspace::new(), variables: Vec::new(), children: Vec::new() };
        let script = "env | grep -v '^HOME=' > variables; echo ready; exec sleep 600";
        desktop.first_line(
            env!("CARGO_BIN_EXE_vent"),
            &["sandbox", "--desktop", kind, "--", "sh", "-c", script],
        );
        for (name, value) in
            desktop.work.read("variables").lines().filter_map(|line| line.split_once('='))
        {
            desktop.set(name, value);
        }
        desktop
    }

    pub fn command(&self, program: &str, words: &[&str]) -> Command {
        let mut command = self.work.command(program);
        command.args(words).envs(self.variables.iter().cloned());
        command
    }

    fn first_line(&mut self, program: &str, words: &[&str]) -> String {
        let mut child = self
            .command(program, words)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next();
        self.children.push(child);
        line.unwrap().unwrap()
    }

    pub fn launch(&mut self, program: &str, words: &[&str]) -> u32 {
        let mut command = self.command(program, words);
        let child = command
            .env("ACCESSIBILITY_ENABLED", "1")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        self.children.push(child);
        self.children.last().unwrap().id()
    }

    /// Starts the test app under the name `demo`, and waits for its window.
    pub fn with_test_app(options: &[&str]) -> Self {
        let mut desktop = Self::start();
        desktop.launch(
            "/usr/bin/python3",
            &[&[TEST_APP, "--app-name", "demo", "--log", "log"], options].concat(),
        );
        desktop.wait_for("demo", "Window");
        until("the window", || desktop.events("size").pop());
        desktop
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    pub fn variable(&self, name: &str) -> &str {
        &self.variables.iter().rfind(|(key, _)| *key == name).unwrap().1
    }

    pub fn with_scene(name: &str) -> Self {
        let mut desktop = Self::start();
        desktop.start_scene(SCENES, name);
        desktop
    }

    /// Starts a script that logs `ready`, and that is called `scene`.
    pub fn start_scene(&mut self, script: &str, name: &str) -> u32 {
        let earlier = self.events("ready").len();
        let pid = self.launch("/usr/bin/python3", &[script, name]);
        until("the scene", || (self.events("ready").len() > earlier).then_some(()));
        until("its tree", || {
            self.run(&["apps", "--json"]).out.contains(&format!("\"pid\": {pid},")).then_some(())
        });
        pid
    }

    /// Opens a page of `harness/apps` in Chromium, whose console goes to `profile/chrome_debug.log`.
    pub fn open_page(&mut self, file: &str, text: &str) {
        let page = format!("--app=file://{}", SCENES.replace("scenes.py", file));
        let options = "--user-data-dir=profile --force-renderer-accessibility --enable-logging --disable-gpu --disable-quic --no-first-run \
                       --disable-background-networking --disable-component-update --disable-sync --password-store=basic --test-type";
        let as_root = rustix::process::geteuid().is_root().then_some("--no-sandbox");
        let words =
            options.split_whitespace().chain([&*page, "--host-resolver-rules=MAP * ~NOTFOUND"]);
        self.launch("chromium", &words.chain(as_root).collect::<Vec<_>>());
        self.wait_for("chromium", text);
    }

    pub fn grant(&self, app: impl ToString) {
        answered(on_terminal(&self.vent(&["grant", &app.to_string()])), "").exits(0);
    }

    pub fn desktop_tools(&self) -> Server {
        Server::start(self.vent(&["serve", "--toolsets", "desktop", "--mode", "read-write"]))
    }

    pub fn xdotool(&self, words: &str) -> String {
        Ran::from(self.command("xdotool", &words.split(' ').collect::<Vec<_>>()).output().unwrap())
            .out
            .trim()
            .to_owned()
    }

    /// Installs a pack for the scene.
    pub fn install(&self, format: u32, tools: Value) {
        let pack = json!({"format_version": format, "bundle_id": "test.scene", "app_name": "scene", "tools": tools});
        self.work.write("vent/packs/test.scene/pack.json", pack.to_string());
    }

    /// Runs these steps as a tool of the newest format.
    pub fn steps(&self, steps: Value) -> Ran {
        self.install(5, json!([{"name": "t", "risk": "mutating", "steps": steps}]));
        self.run(&["run", "scene", "t", "--json"])
    }

    /// One field of each event of one kind.
    pub fn logged(&self, kind: &str, field: &str) -> Vec<Value> {
        self.events(kind).iter().map(|event| event[field].clone()).collect()
    }

    pub fn wait_for(&self, app: &str, text: &str) {
        until(text, || self.run(&["inspect", app]).out.contains(text).then_some(()));
    }

    pub fn vent(&self, words: &[&str]) -> Command {
        self.command(env!("CARGO_BIN_EXE_vent"), words)
    }

    pub fn run(&self, words: &[&str]) -> Ran {
        self.vent(words).output().unwrap().into()
    }

    /// The number of the `nth` element whose line in `inspect --menus` holds `text`.
    pub fn number(&self, app: &str, text: &str, nth: usize) -> String {
        let listing = self.run(&["inspect", app, "--menus"]).exits(0).out;
        let line = listing
            .lines()
            .filter(|line| line.contains(text))
            .nth(nth)
            .unwrap_or_else(|| panic!("{listing}"));
        line.trim_start_matches([' ', '#']).split(' ').next().unwrap().to_owned()
    }

    pub fn act(&self, app: &str, text: &str, options: &[&str]) -> Ran {
        self.run(&[&["act", app, &self.number(app, text, 0), "--menus"], options].concat())
    }

    /// What the test app has logged of one kind.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let log = self.work.read_if_there("log");
        log.lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|event| event["event"] == kind)
            .collect()
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        let marker = format!("HOME={}", self.work.path("home").display());
        for child in self.children.iter_mut().skip(1) {
            signal("KILL", format!("-{}", child.id()));
            child.wait().unwrap();
        }
        // TERM lets the X server remove its socket.
        processes_with(&marker).into_iter().for_each(|pid| signal("TERM", pid));
        self.children.iter_mut().take(1).for_each(|server| drop(server.wait()));
    }
}
