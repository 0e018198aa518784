//! What every backend must do, tried on one form: `harness/apps/form.py`, and its equivalents
//! below.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;

use super::{labelled, press, send};
use crate::backend::macos::fake::{self, FakeMac, world};
use crate::backend::replay::RecordedApp;
use crate::backend::{App, CAPTURED_CHARACTERS, Effect, Error, Handle, Window};
use crate::backend::{ElementEffect, InputEffect, WindowEffect};
use crate::base::clock::{self, poll};
use crate::tree::file::TreeFile;
use crate::tree::{Platform, Role};

fn story() -> String {
    "word ".repeat(6000)
}

#[track_caller]
fn until(what: &str, holds: impl Fn() -> bool) {
    let is_fake = Platform::current() == Platform::Macos;
    let clock = if is_fake { fake::clock() } else { clock::system() };
    let held = poll(clock, Duration::from_secs(30), || holds().then_some(()));
    assert!(held.is_some(), "{what} never happened");
}

fn password(app: &dyn App) -> Handle {
    let seen = app.accessibility().capture().unwrap();
    seen.handles[seen.tree.ids().find(|&id| seen.tree[id].role == Role::Password).unwrap()].clone()
}

fn reads_truly(app: &dyn App) {
    let seen = app.accessibility().capture().unwrap();
    let again = app.accessibility().capture().unwrap();
    let tree = &seen.tree;
    let read = |label| app.accessibility().read(&labelled(&seen, label)).unwrap();
    assert_eq!((&tree[0].role, seen.handles.len()), (&Role::Application, tree.len()));
    assert!(!tree.is_truncated() && seen.changed_during_read.is_empty() && seen.obstacle.is_none());
    assert_eq!(seen.handles, again.handles, "an element has one handle");
    assert_eq!(
        seen.handles.iter().collect::<HashSet<_>>().len(),
        tree.len(),
        "and no other has it"
    );
    for id in tree.ids().skip(1) {
        let now = app.accessibility().read(&seen.handles[id]).unwrap();
        let then = &tree[id];
        assert_eq!(
            (now.role, now.name, now.value),
            (then.role.clone(), then.name.clone(), then.value.clone())
        );
    }

    let roles = ["Form", "Count", "Agree", "Name", "Story"].map(|label| read(label).role);
    assert_eq!(
        roles,
        [Role::Window, Role::Button, Role::CheckBox, Role::TextField, Role::TextArea]
    );
    assert_eq!(["Count", "Locked"].map(|label| read(label).is_enabled()), [true, false]);
    assert_eq!(read("Agree").toggle_state(), Some(false));
    assert_eq!(app.accessibility().text(&labelled(&seen, "Name")).unwrap(), "Ada");
    assert!(read("Story").value.starts_with(&story()[..CAPTURED_CHARACTERS]));
    assert!(app.accessibility().text(&labelled(&seen, "Story")).unwrap() == story());

    assert_eq!(app.accessibility().text(&password(app)).unwrap(), "");
    assert!(!format!("{tree:?}").contains("hunter2"));

    let window = labelled(&seen, "Form");
    let surfaces: Vec<Handle> =
        app.accessibility().surfaces().unwrap().into_iter().map(|(handle, _)| handle).collect();
    assert_eq!(
        (surfaces, app.windows().front_surface().unwrap()),
        (vec![window.clone()], Some(window))
    );
    app.accessibility().wait_for_change(Duration::from_millis(10));
}

/// `log` is the app's own record.
fn refuses_without_acting(app: &dyn App, log: &dyn Fn() -> Vec<String>) {
    let seen = app.accessibility().capture().unwrap();
    let before = log();
    let [count, locked] = ["Count", "Locked"].map(|label| labelled(&seen, label));
    let text = || "x".to_owned();
    for effect in [
        Effect::from(ElementEffect::Action { element: locked, name: "AXPress".to_owned() }),
        ElementEffect::Action { element: count.clone(), name: "AXIncrement".to_owned() }.into(),
        ElementEffect::Action { element: count.clone(), name: String::new() }.into(),
        ElementEffect::SetText { element: count, text: text() }.into(),
        ElementEffect::SetText { element: password(app), text: text() }.into(),
        InputEffect::TypeText {
            element: password(app),
            text: text(),
            paste: false,
            interrupt: Default::default(),
        }
        .into(),
        InputEffect::Focus(password(app)).into(),
    ] {
        let answer = send(app, effect.clone());
        assert!(matches!(answer, Err(Error::Unsupported(_))), "{effect:?} gave {answer:?}");
    }
    assert_eq!(log(), before);
}

fn acts_once(app: &dyn App, log: &dyn Fn() -> Vec<String>) {
    let seen = app.accessibility().capture().unwrap();
    let [count, agree, name, two, vanish] =
        ["Count", "Agree", "Name", "Two", "Vanish"].map(|label| labelled(&seen, label));
    let logged = |line: &str| until(line, || log().iter().any(|entry| entry == line));
    press(app, &count).unwrap();
    logged("AXPress Count");
    press(app, &agree).unwrap();
    until("the toggling", || app.accessibility().read(&agree).unwrap().is_checked());

    send(app, InputEffect::Focus(name.clone()).into()).unwrap();
    assert!(
        app.accessibility().read(&name).unwrap().has_state("focused")
            && app.input().focus().unwrap().is_own
    );
    send(app, ElementEffect::SetText { element: name.clone(), text: "Grace".to_owned() }.into())
        .unwrap();
    send(app, InputEffect::EndEdit(name.clone()).into()).unwrap();
    logged("stored Name: Grace");
    let typing = InputEffect::TypeText {
        element: name.clone(),
        text: "Zoë 1".to_owned(),
        paste: false,
        interrupt: Default::default(),
    }
    .into();
    send(app, typing).unwrap();
    send(app, InputEffect::EndEdit(name).into()).unwrap();
    logged("stored Name: Zoë 1");

    send(app, ElementEffect::Select(two.clone()).into()).unwrap();
    logged("selected Two");
    assert!(app.accessibility().read(&two).unwrap().is_selected());

    press(app, &vanish).unwrap();
    until("the vanishing", || !app.accessibility().capture().unwrap().handles.contains(&vanish));
    assert!(press(app, &vanish).is_err());
    assert_eq!(log().iter().filter(|line| *line == "AXPress Count").count(), 1);

    assert_eq!(app.windows().front_title().unwrap().as_deref(), Some("Form"));
    let wanted = Window { width: 700, height: 560, ..app.windows().list().unwrap()[0] };
    send(app, WindowEffect::Resize(wanted).into()).unwrap();
    until("the resizing", || app.windows().list().unwrap() == [wanted]);
}

/// `end` takes the app away without warning.
fn conforms(app: &dyn App, log: &dyn Fn() -> Vec<String>, end: impl FnOnce()) {
    reads_truly(app);
    refuses_without_acting(app, log);
    acts_once(app, log);
    let count = labelled(&app.accessibility().capture().unwrap(), "Count");
    end();
    until("the end", || app.accessibility().capture().err() == Some(Error::AppGone));
    assert_eq!(press(app, &count), Err(Error::AppGone));
}

#[test]
fn the_recorded_backend_conforms() {
    let node =
        |role: &str, name: &str, value: &str| json!({"role": role, "name": name, "value": value});
    let children = [
        node("button", "Count", ""),
        json!({"role": "button", "name": "Locked", "states": ["visible"]}),
        node("check box", "Agree", "0"),
        node("text field", "Name", "Ada"),
        node("password field", "", "hunter2"),
        node("text area", "Story", &story()),
    ];
    let window = json!({"role": "window", "name": "Form", "children": children});
    let file = json!({"app": "Form", "platform": "macos", "root": {"role": "application", "children": [window]}});
    let file = TreeFile::parse(&file.to_string(), "form").unwrap();
    let app = RecordedApp::new(&file.header, file.tree);
    reads_truly(&app);
    refuses_without_acting(&app, &Vec::new);
    assert!(matches!(
        press(&app, &labelled(&app.accessibility().capture().unwrap(), "Count")),
        Err(Error::Unsupported(_))
    ));
}

#[test]
fn the_macos_backend_conforms() {
    let mac = FakeMac::boot();
    let button = |title: &str| json!({"AXRole": "AXButton", "AXTitle": title, "AXEnabled": title != "Locked"});
    let row = |title: &str| json!({"AXRole": "AXRow", "AXTitle": title});
    let pane = |content| json!({"AXRole": "AXScrollArea", "children": [content]});
    let children = [
        button("Count"),
        button("Vanish"),
        button("Locked"),
        json!({"AXRole": "AXCheckBox", "AXTitle": "Agree", "AXValue": 0}),
        json!({"AXRole": "AXTextField", "AXTitle": "Name", "AXValue": "Ada"}),
        json!({"AXRole": "AXTextField", "AXSubrole": "AXSecureTextField", "AXValue": "hunter2"}),
        pane(json!({"AXRole": "AXTextArea", "AXDescription": "Story", "AXValue": story()})),
        pane(json!({"AXRole": "AXTable", "children": [row("One"), row("Two")]})),
    ];
    let pid = mac.run(
        "Form",
        "test.form",
        &[json!({"AXRole": "AXWindow", "AXTitle": "Form", "children": children})],
    );
    super::macos::on(pid, |app, what| {
        app.find(what).filter(|_| what == "Vanish").into_iter().for_each(|token| app.remove(token));
        0
    });
    let app = super::macos::open("Form");
    conforms(app.as_ref(), &|| super::macos::log(pid), || world(|world| world.app(pid).crash()));
}

#[cfg(target_os = "linux")]
#[test]
fn live_the_linux_backend_conforms() {
    use crate::backend;
    use crate::host;
    use rustix::process::{Pid, Signal, kill_process};
    let test_env = host::new_test_environment(host::DesktopKind::X11).unwrap();
    std::fs::write(test_env.home().join("form.py"), include_str!("../../harness/apps/form.py"))
        .unwrap();
    let arguments = ["python3", "form.py"].map(Into::into).to_vec();
    let launch =
        backend::Launch { program: "/usr/bin/python3".into(), arguments, ..Default::default() };
    let pid = test_env.launch(super::permit(launch)).unwrap();
    let desktop = test_env.desktop().unwrap();
    let open = || desktop.open(&backend::find_app(desktop.as_ref(), "form").ok()?).ok();
    let is_up = |app: Box<dyn App>| {
        app.input().focus().is_some_and(|focus| focus.is_own)
            && app.accessibility().capture().is_ok_and(|seen| seen.tree.len() > 15)
    };
    until("the start", || open().is_some_and(is_up));
    let log = || {
        let text = std::fs::read_to_string(test_env.home().join("log")).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    };
    let kill = || kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL).unwrap();
    conforms(open().unwrap().as_ref(), &log, kill);
}
