//! The benchmark's tasks: the instruction, the steps and calls that perform it, and the expected
//! result.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::text::fits_pattern;
use crate::tree::Platform;

const LETTER: &str = "Dear neighbours, the street party starts at four.";

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Press,
    /// Replaces the text of the field that has the focus.
    Write,
    Type,
    Keys,
    Read,
    /// Waits for an element whose label or text starts with the step's label.
    See,
}

/// One step of the plan that is given to contenders without a recorded tool.
#[derive(Clone, Serialize)]
pub struct Step {
    pub op: Op,
    pub role: &'static str,
    pub label: String,
    /// The index among the elements with this role and label, from 0.
    pub nth: usize,
    pub text: String,
    /// A model could not go on without a new screenshot here.
    #[serde(skip)]
    pub needs_screenshot: bool,
}

/// One instance of a task.
#[derive(Clone, Default, Serialize)]
pub struct Job {
    pub instruction: String,
    pub steps: Vec<Step>,
    /// The names and values that an MCP adapter's calls are filled in from.
    pub variables: BTreeMap<&'static str, String>,
    /// vent's calls.
    #[serde(skip)]
    pub calls: Vec<Value>,
    /// Patterns that the app's facts must fit afterwards.
    #[serde(skip)]
    pub facts: Vec<(String, String)>,
    /// Text that the answer must contain.
    #[serde(skip)]
    pub answer: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Work in an app, which every contender tries.
    Work,
    Inspect,
    Start,
}

pub struct Task {
    pub name: &'static str,
    pub kind: Kind,
    pub suite: &'static str,
    pub app: &'static str,
    /// Each attempt gets a job whose facts do not hold yet, so doing nothing cannot pass.
    pub jobs: Vec<Job>,
    pub reset: Option<Reset>,
}

/// What puts the app back as it started.
pub enum Reset {
    Keys(&'static str),
    Calls(Vec<ResetCall>),
}

/// A call of the pack's tool.
pub struct ResetCall {
    /// It is left out while this fact has this text.
    pub unless: Option<(String, &'static str)>,
    pub tool: &'static str,
    pub arguments: Vec<(&'static str, &'static str)>,
}

impl Job {
    /// Describes the first fact that does not match its pattern.
    pub fn unmet(&self, facts: &BTreeMap<String, String>) -> Option<String> {
        let is_met = |(name, pattern): &&(String, String)| {
            facts.get(name).is_some_and(|fact| fits_pattern(pattern, fact.trim_end()))
        };
        self.facts.iter().find(|wanted| !is_met(wanted)).map(|(name, _)| {
            format!("`{name}` is {:?}", facts.get(name).map_or("missing", String::as_str))
        })
    }
}

fn step(op: Op, role: &'static str, label: &str) -> Step {
    Step { op, role, label: label.to_owned(), nth: 0, text: String::new(), needs_screenshot: false }
}

fn input(op: Op, text: &str) -> Step {
    Step { text: text.to_owned(), ..step(op, if op == Op::Write { "text area" } else { "" }, "") }
}

fn with_screenshot(step: Step) -> Step {
    Step { needs_screenshot: true, ..step }
}

fn call(name: &str, arguments: Value) -> Value {
    json!({"name": name, "arguments": arguments})
}

/// A call to the editor's tool. The Linux pack also needs the document's name.
fn in_editor(tool: &str, mut arguments: Value) -> Value {
    if Platform::current() == Platform::Macos {
        return call(&format!("textedit_{tool}"), arguments);
    }
    arguments["name"] = "letter.txt".into();
    call(&format!("mousepad_{tool}"), arguments)
}

fn read() -> Job {
    Job {
        instruction: "Give the whole text of the open document.".to_owned(),
        steps: vec![with_screenshot(step(Op::Read, "text area", ""))],
        calls: vec![in_editor("read_document", json!({}))],
        answer: Some(LETTER),
        ..Job::default()
    }
}

fn write(text: &str) -> Job {
    let (file, save) = if Platform::current() == Platform::Macos {
        ("vent-bench.txt", "cmd+s")
    } else {
        ("letter.txt", "ctrl+s")
    };
    Job {
        instruction: format!(
            "Replace the whole text of the open document with \"{text}\", and save it."
        ),
        steps: vec![
            with_screenshot(input(Op::Write, text)),
            input(Op::Keys, save),
            with_screenshot(step(Op::See, "text area", text)),
        ],
        variables: [("text", text.to_owned())].into(),
        calls: vec![in_editor("write_document", json!({"text": text}))],
        facts: vec![(file.to_owned(), text.to_owned())],
        answer: None,
    }
}

/// Both buttons that are used stay visible when the window shrinks.
fn press(number: u32) -> Job {
    let label = format!("Key {number}");
    Job {
        instruction: format!("Press the button \"{label}\" once."),
        steps: vec![
            with_screenshot(step(Op::Press, "button", &label)),
            with_screenshot(step(Op::See, "static text", &format!("Pressed {label}"))),
        ],
        variables: [("label", label.clone())].into(),
        calls: vec![call("scene_press_key", json!({"number": number}))],
        facts: vec![("pressed".to_owned(), label)],
        answer: None,
    }
}

fn search((query, hit): (&str, &str)) -> Job {
    let steps = [
        with_screenshot(input(Op::Keys, "ctrl+shift+f")),
        step(Op::See, "button", "Toggle Search Details"),
        input(Op::Keys, "ctrl+a"),
        input(Op::Type, query),
        input(Op::Keys, "enter"),
    ];
    Job {
        instruction: format!(
            "Search the workspace for \"{query}\", and leave the results in view."
        ),
        steps: steps
            .into_iter()
            .chain([with_screenshot(step(Op::See, "tree item", &format!("'{hit}'")))])
            .collect(),
        variables: [("query", query.to_owned())].into(),
        calls: vec![call("code_search_workspace", json!({"query": query}))],
        facts: vec![
            ("query".to_owned(), query.to_owned()),
            ("results".to_owned(), format!("*{hit}*")),
        ],
        answer: None,
    }
}

fn triage() -> Job {
    // Bottom up, so no row moves before it is handled. The last mail shares its subject with one
    // that must stay, and every contender is told that it is the first of the two.
    let mails = [
        (6, "Ticket closed", "The printer works again.", false, "Reading"),
        (5, "Invoice 298", "Paid in full. Thank you.", false, "Receipts"),
        (4, "Seat confirmed", "Coach 4, seat 61", true, "Meetings"),
        (2, "Invoice 311", "The amount due is 48.00.", true, "Receipts"),
        (1, "Your loan ends soon", "Please return the atlas", false, "Reading"),
        (0, "Nightly build failed", "Two tests timed out.", true, "Meetings"),
    ];
    let mut job = Job {
        instruction: "Open and read each of these mails, flag it if that is asked, and move it."
            .to_owned(),
        ..Job::default()
    };
    job.calls.push(call("letterbox_list_messages", json!({})));
    for (index, (row, subject, body, is_flagged, to)) in mails.into_iter().enumerate() {
        let (name, mut arguments) = if row == 0 {
            (format!("{subject} 07:15"), json!({"subject": subject, "position": "1"}))
        } else {
            (subject.to_owned(), json!({"subject": subject}))
        };
        job.instruction +=
            &format!("\n- {name}: {}move to {to}", if is_flagged { "flag, " } else { "" });
        // The list and the dialog have to be seen once, and each mail has to be read.
        let once = |step: Step| Step { needs_screenshot: index == 0, ..step };
        job.steps.extend([
            once(step(Op::Press, "link", subject)),
            with_screenshot(step(Op::See, "static text", body)),
        ]);
        job.steps.extend(
            is_flagged.then(|| Step { nth: row, ..step(Op::Press, "toggle button", "Flag") }),
        );
        job.steps.extend([
            step(Op::Press, "button", "Move to..."),
            once(step(Op::Press, "radio button", to)),
            step(Op::Press, "button", "Move"),
        ]);
        job.steps.push(Step {
            needs_screenshot: row == 0,
            ..step(Op::See, "link", &format!("Inbox ({})", 6 - index))
        });
        job.calls.push(call("letterbox_read_message", arguments.clone()));
        job.calls.extend(is_flagged.then(|| call("letterbox_flag_message", arguments.clone())));
        arguments["to"] = to.into();
        job.calls.push(call("letterbox_file_message", arguments));
        job.facts.extend([
            (format!("{name}/folder"), to.to_owned()),
            (format!("{name}/flagged"), is_flagged.to_string()),
        ]);
    }
    job.facts.extend(
        [("folder", "Inbox"), ("flagged", "false")]
            .map(|(what, is)| (format!("Nightly build failed Jun 8/{what}"), is.to_owned())),
    );
    job
}

/// The newest mails of the inbox, and whether each gets a star.
const NEWEST_MAILS: [(&str, bool); 3] =
    [("Itinerary I0303", true), ("Receipt I0304", false), ("Proposal I0305", true)];

/// The others use the Archive button, which is set to the same folder and is the shortest way there.
fn triage_in_thunderbird() -> Job {
    let mut job = Job {
        instruction: "Open and read each of these mails, star it if that is asked, and archive it."
            .to_owned(),
        ..Job::default()
    };
    for (index, (subject, is_starred)) in NEWEST_MAILS.into_iter().enumerate() {
        job.instruction += &format!("\n- {subject}{}", if is_starred { ": star" } else { "" });
        job.steps.extend([
            Step { needs_screenshot: index == 0, ..step(Op::Press, "static text", subject) },
            with_screenshot(step(Op::See, "web area", subject)),
        ]);
        job.steps.extend(is_starred.then(|| step(Op::Press, "check box", "Starred")));
        job.steps.push(step(Op::Press, "button", "Archive"));
        let mut arguments = json!({"folder": "Inbox", "subject": subject});
        job.calls.push(call("thunderbird_read_message", arguments.clone()));
        job.calls.extend(is_starred.then(|| call("thunderbird_star_message", arguments.clone())));
        arguments["to"] = "Projects".into();
        job.calls.push(call("thunderbird_move_message", arguments));
        job.facts.extend([
            (format!("folder of {subject}"), "Projects".to_owned()),
            (format!("star of {subject}"), is_starred.to_string()),
        ]);
    }
    job
}

fn restore_inbox() -> Reset {
    let restore = |(subject, _): (&'static str, bool)| {
        let call = |fact: &str, text, tool, more: [_; 2]| ResetCall {
            unless: Some((format!("{fact} of {subject}"), text)),
            tool,
            arguments: [("subject", subject)].into_iter().chain(more).collect(),
        };
        [
            call("folder", "Inbox", "move_message", [("folder", "Projects"), ("to", "Inbox")]),
            call("star", "false", "star_message", [("folder", "Inbox"), ("starred", "false")]),
        ]
    };
    // Another folder comes first, so that no mail is left open.
    let show = |folder| ResetCall {
        unless: None,
        tool: "list_messages",
        arguments: vec![("folder", folder), ("limit", "1")],
    };
    Reset::Calls(
        NEWEST_MAILS.into_iter().flat_map(restore).chain(["Projects", "Inbox"].map(show)).collect(),
    )
}

pub fn all() -> Vec<Task> {
    let task =
        |name, (suite, app), jobs| Task { name, kind: Kind::Work, suite, app, jobs, reset: None };
    let is_mac = Platform::current() == Platform::Macos;
    let editor = if is_mac { ("bench-macos", "TextEdit") } else { ("bench", "mousepad") };
    let expecting = |answer| vec![Job { answer: Some(answer), ..Job::default() }];
    let mut all = vec![
        task("read", editor, vec![read()]),
        task(
            "write",
            editor,
            ["Bring chairs and a salad.", "We start at five instead."].map(write).into(),
        ),
        Task { kind: Kind::Start, ..task("start", editor, expecting("inputSchema")) },
    ];
    if !is_mac {
        all.extend([
            Task { kind: Kind::Inspect, ..task("inspect", editor, expecting("Save As")) },
            task("press", ("bench", "buttons"), [77, 26].map(press).into()),
            task(
                "search",
                ("vscode", "vscode"),
                [("Buy rope", "Buy rope."), ("to bring", "What to bring.")].map(search).into(),
            ),
            Task {
                reset: Some(Reset::Keys("f5")),
                ..task("triage", ("bench", "mail"), vec![triage()])
            },
            Task {
                reset: Some(restore_inbox()),
                ..task("thunderbird", ("real-apps", "thunderbird"), vec![triage_in_thunderbird()])
            },
        ]);
    }
    all
}
