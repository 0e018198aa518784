//! One app of the fake Mac: its elements, their responses, and a log of what was done to it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value as Json;

use super::sys::*;
use super::{Install, now};

const COMMAND: u64 = CGEventFlags::MaskCommand.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Null,
    Text(String),
    /// A string that need not be valid Unicode.
    Units(Vec<u16>),
    Number(f64),
    Flag(bool),
    Wrapped(u32, [f64; 2]),
    Element(usize),
    List(Vec<Datum>),
}

fn list(tokens: impl IntoIterator<Item = usize>) -> Datum {
    Datum::List(tokens.into_iter().map(Datum::Element).collect())
}

pub(super) fn contains([left, top, width, height]: [f64; 4], [x, y]: [f64; 2]) -> bool {
    (left..left + width).contains(&x) && (top..top + height).contains(&y)
}

#[derive(Clone, Default)]
pub struct Element {
    pub id: String,
    pub attributes: BTreeMap<String, Datum>,
    /// By attribute, or by `settable ATTRIBUTE`.
    pub errors: BTreeMap<String, i32>,
    pub children: Vec<usize>,
    pub actions: Vec<String>,
    pub settable: Vec<String>,
    pub is_on_another_space: bool,
    pub(super) is_gone: bool,
    parent: Option<usize>,
    is_all_selected: bool,
    is_edited: bool,
}

impl Element {
    pub fn text(&self, name: &str) -> &str {
        if let Some(Datum::Text(text)) = self.attributes.get(name) { text } else { "" }
    }

    /// With what its value leaves out, which a test gives as `AXWholeText`.
    pub(super) fn whole_text(&self) -> &str {
        self.text(if self.attributes.contains_key("AXWholeText") {
            "AXWholeText"
        } else {
            "AXValue"
        })
    }

    pub fn frame(&self) -> Option<[f64; 4]> {
        match ["AXPosition", "AXSize"].map(|name| self.attributes.get(name)) {
            [Some(Datum::Wrapped(_, [x, y])), Some(Datum::Wrapped(_, [w, h]))] => {
                Some([*x, *y, *w, *h])
            }
            _ => None,
        }
    }

    fn is(&self, role: &str) -> bool {
        self.text("AXRole") == role
    }
}

type Handler = Rc<dyn Fn(&mut App, &str) -> i32>;

pub struct App {
    pub pid: u32,
    pub started: u64,
    pub install: Install,
    /// Indexed by token. The application is 0.
    pub elements: Vec<Element>,
    pub log: Vec<String>,
    pub main: Option<usize>,
    pub focused: Option<usize>,
    pub is_hung: bool,
    /// Called with an element's `id` after a press, with `clicked ID`, `typed TEXT`, `command LETTER` and `quit`,
    /// and with `list` before the windows are listed.
    pub on: Option<Handler>,
    /// Chromium: the attribute that enables web content. With `None`, it is always exposed.
    pub web_switch: Option<&'static str>,
    pub(super) web_from: Option<Duration>,
    pub(super) answers_from: Duration,
    pub(super) ends_at: Option<Duration>,
    pub(super) changes: usize,
    pub(super) changes_notified: usize,
}

impl App {
    pub(super) fn new(pid: u32, started: u64, install: Install) -> Self {
        let mut root = Element {
            id: "app".to_owned(),
            settable: vec!["AXFrontmost".to_owned()],
            ..Element::default()
        };
        for (name, text) in
            [("AXRole", "AXApplication"), ("AXTitle", &install.name), ("AXPreferredLanguage", "en")]
        {
            root.attributes.insert(name.to_owned(), Datum::Text(text.to_owned()));
        }
        Self {
            pid,
            started,
            install,
            elements: vec![root],
            log: Vec::new(),
            main: None,
            focused: None,
            is_hung: false,
            on: None,
            web_switch: None,
            web_from: None,
            answers_from: Duration::ZERO,
            ends_at: None,
            changes: 0,
            changes_notified: 0,
        }
    }

    pub fn is_running(&self) -> bool {
        self.ends_at.is_none_or(|at| now() < at)
    }

    pub fn crash(&mut self) {
        self.ends_at = Some(now());
    }

    /// Keys that start with `AX` are attributes. The others are `id`, `frame`, `children`, and
    /// `actions` and `settable`, which by default are those of the role in AppKit.
    pub fn add(&mut self, parent: usize, spec: &Json) -> usize {
        let token = self.elements.len();
        let role = spec["AXRole"].as_str().unwrap();
        let (actions, settable) = match role {
            "AXWindow" => ("AXRaise", "AXSize AXPosition AXMain AXMinimized"),
            "AXButton" | "AXCheckBox" | "AXRadioButton" | "AXPopUpButton" | "AXLink" => {
                ("AXPress", "")
            }
            "AXMenuItem" | "AXMenuBarItem" => ("AXCancel AXPress AXPick", ""),
            "AXMenu" => ("AXCancel", ""),
            "AXTextField" | "AXTextArea" | "AXComboBox" => {
                ("AXShowMenu AXConfirm", "AXValue AXFocused AXSelectedText AXSelectedTextRange")
            }
            "AXSlider" | "AXScrollBar" => ("", "AXValue"),
            "AXTable" | "AXOutline" => ("", "AXSelectedRows"),
            _ => ("", ""),
        };
        let words = |key: &str, usual: &str| match spec[key].as_array() {
            Some(given) => given.iter().map(|word| word.as_str().unwrap().to_owned()).collect(),
            None => usual.split_whitespace().map(str::to_owned).collect(),
        };
        let id = spec["id"].as_str().or(spec["AXTitle"].as_str()).unwrap_or(role).to_owned();
        let actions = words("actions", actions);
        let settable = words("settable", settable);
        let mut element =
            Element { id, actions, settable, parent: Some(parent), ..Element::default() };
        for (name, value) in
            spec.as_object().unwrap().iter().filter(|(name, _)| name.starts_with("AX"))
        {
            let datum = match value {
                Json::String(text) => Datum::Text(text.clone()),
                Json::Bool(flag) => Datum::Flag(*flag),
                Json::Number(number) => Datum::Number(number.as_f64().unwrap()),
                _ => Datum::Null,
            };
            element.attributes.insert(name.clone(), datum);
        }
        let usual = if role == "AXWindow" { Some([40.0, 60.0, 900.0, 600.0]) } else { None };
        if let Some([x, y, w, h]) = serde_json::from_value(spec["frame"].clone()).ok().or(usual) {
            let position = Datum::Wrapped(kAXValueTypeCGPoint, [x, y]);
            let size = Datum::Wrapped(kAXValueTypeCGSize, [w, h]);
            element.attributes.extend([("AXPosition".into(), position), ("AXSize".into(), size)]);
        }
        self.elements.push(element);
        self.elements[parent].children.push(token);
        self.main = self.main.or((role == "AXWindow").then_some(token));
        self.changes += 1;
        spec["children"].as_array().into_iter().flatten().for_each(|child| {
            self.add(token, child);
        });
        token
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.elements.iter().position(|element| element.id == id && !element.is_gone)
    }

    pub fn element(&mut self, id: &str) -> &mut Element {
        let token = self.find(id).unwrap_or_else(|| panic!("the app has no {id}"));
        &mut self.elements[token]
    }

    pub fn put(&mut self, token: usize, name: &str, datum: Datum) {
        self.elements[token].attributes.insert(name.to_owned(), datum);
        self.changes += 1;
    }

    pub fn remove(&mut self, token: usize) {
        self.elements[token].children.clone().into_iter().for_each(|child| self.remove(child));
        let parent = self.elements[token].parent.unwrap();
        self.elements[parent].children.retain(|&child| child != token);
        self.elements[token].is_gone = true;
        self.focused = self.focused.filter(|&focused| focused != token);
        self.main =
            self.main.filter(|&main| main != token).or(self.child(0, |child| child.is("AXWindow")));
        self.changes += 1;
    }

    fn child(&self, parent: usize, fits: impl Fn(&Element) -> bool) -> Option<usize> {
        self.elements[parent].children.iter().copied().find(|&child| fits(&self.elements[child]))
    }

    fn closest(&self, token: usize, role: &str) -> Option<usize> {
        std::iter::successors(Some(token), |&at| self.elements[at].parent)
            .find(|&at| self.elements[at].is(role))
    }

    /// Of the elements at a point, the one that was added last is on top.
    pub(super) fn element_at(&self, at: [f64; 2]) -> Option<usize> {
        let is_there = |element: &Element| {
            !element.is_gone && element.frame().is_some_and(|frame| contains(frame, at))
        };
        self.elements.iter().rposition(is_there)
    }

    pub(super) fn take_mouse(&mut self, kind: CGEventType, [x, y]: [f64; 2], token: usize) {
        self.log.push(format!("mouse {} at {x},{y}", kind.0));
        if kind == CGEventType::LeftMouseUp {
            self.hook(&format!("clicked {}", self.elements[token].id));
        }
    }

    fn hook(&mut self, what: &str) -> i32 {
        self.on.clone().map_or(0, |handler| handler(self, what))
    }

    pub(super) fn come_to_this_space(&mut self) {
        self.main.into_iter().for_each(|main| self.elements[main].is_on_another_space = false);
    }

    pub(super) fn be_asked_to_quit(&mut self) {
        self.log.push("asked to quit".to_owned());
        if self.hook("quit") == 0 {
            self.ends_at = Some(now() + Duration::from_millis(300));
        }
    }

    fn children(&self, token: usize) -> impl Iterator<Item = usize> {
        let has_pages =
            self.web_switch.is_none() || self.web_from.is_some_and(|from| now() >= from);
        let is_there = move |child: &Element| {
            !child.is_on_another_space && (has_pages || !child.is("AXWebArea"))
        };
        let children = self.elements[token].children.iter().copied();
        children.filter(move |&child| is_there(&self.elements[child]))
    }

    pub(super) fn get(&mut self, token: usize, name: &str, is_front: bool) -> Result<Datum, i32> {
        if name == "AXWindows" {
            self.hook("list");
        }
        let element = &self.elements[token];
        let is_password = element.text("AXSubrole") == "AXSecureTextField";
        let is_text = matches!(name, "AXValue" | "AXSelectedText");
        assert!(!(is_password && is_text), "a password was asked for");
        if let Some(&code) = element.errors.get(name) {
            return Err(code);
        }
        if let Some(datum) = element.attributes.get(name) {
            return Ok(datum.clone());
        }
        let one = |found: Option<usize>| found.map(Datum::Element).ok_or(kAXErrorNoValue);
        let app = &*self;
        let with_role =
            |role| app.children(token).filter(move |&child| app.elements[child].is(role));
        let with_subrole =
            |subrole| one(self.child(token, |child| child.text("AXSubrole") == subrole));
        match (name, token) {
            // Windows are listed twice, and by an inactive app not among its children.
            ("AXWindows", 0) => {
                Ok(list(with_role("AXWindow").chain(with_role("AXWindow").take(1))))
            }
            ("AXChildren", 0) if !is_front => Ok(list(with_role("AXMenuBar"))),
            ("AXChildren", _) => Ok(list(self.children(token))),
            ("AXMenuBar", 0) => one(with_role("AXMenuBar").next()),
            ("AXMainWindow", 0) => one(self.main),
            ("AXFocusedWindow", 0) => one(self.key_window()),
            ("AXFocusedUIElement", 0) => one(self.key_element()),
            ("AXFrontmost", 0) => Ok(Datum::Flag(is_front)),
            ("AXParent", _) => one(element.parent),
            ("AXWindow", _) => one(element.parent.and_then(|at| self.closest(at, "AXWindow"))),
            ("AXMain", _) if element.is("AXWindow") => Ok(Datum::Flag(self.main == Some(token))),
            ("AXFocused", _) => Ok(Datum::Flag(self.focused == Some(token))),
            ("AXCloseButton", _) => with_subrole("AXCloseButton"),
            ("AXMinimizeButton", _) => with_subrole("AXMinimizeButton"),
            ("AXCancelButton", _) => {
                one(self.child(token, |child| child.text("AXTitle") == "Cancel"))
            }
            ("AXVerticalScrollBar", _) => one(with_role("AXScrollBar").next()),
            ("AXContents", _) => Ok(list(self.children(token).take(1))),
            ("AXRows", _) => Ok(list(with_role("AXRow"))),
            ("AXVisibleRows", _) => {
                let bar = element
                    .parent
                    .and_then(|pane| self.child(pane, |child| child.is("AXScrollBar")));
                let position =
                    match bar.and_then(|bar| self.elements[bar].attributes.get("AXValue")) {
                        Some(Datum::Number(position)) => *position,
                        _ => 0.0,
                    };
                let above = position * with_role("AXRow").count().saturating_sub(20) as f64;
                Ok(list(with_role("AXRow").skip(above.round() as usize).take(20)))
            }
            ("AXIndex", _) => {
                let index = element
                    .parent
                    .and_then(|table| self.children(table).position(|row| row == token));
                index.map(|index| Datum::Number(index as f64)).ok_or(kAXErrorNoValue)
            }
            ("AXTabs", _) => Ok(list(with_role("AXRadioButton"))),
            ("AXNumberOfCharacters", _) => {
                Ok(Datum::Number(element.whole_text().encode_utf16().count() as f64))
            }
            ("AXSelectedText", _) => Ok(Datum::Text(
                if element.is_all_selected { element.whole_text() } else { "" }.to_owned(),
            )),
            ("AXTitle" | "AXValue", _) => Err(kAXErrorNoValue),
            _ => Err(kAXErrorAttributeUnsupported),
        }
    }

    fn key_window(&self) -> Option<usize> {
        self.main.map(|main| self.child(main, |child| child.is("AXSheet")).unwrap_or(main))
    }

    fn key_element(&self) -> Option<usize> {
        let holder = |token| self.closest(token, "AXSheet").or(self.closest(token, "AXWindow"));
        self.focused.filter(|&token| holder(token) == self.key_window()).or(self.key_window())
    }

    /// A field is stored when its editing ends, and only if it was edited.
    pub fn move_focus(&mut self, to: Option<usize>) {
        if let Some(left) =
            std::mem::replace(&mut self.focused, to).filter(|&left| Some(left) != to)
        {
            let left = &mut self.elements[left];
            if std::mem::take(&mut left.is_edited) {
                self.log.push(format!("stored {}: {}", left.id, left.text("AXValue")));
            }
        }
    }

    fn insert(&mut self, token: usize, text: &str) {
        let element = &mut self.elements[token];
        let kept =
            if std::mem::take(&mut element.is_all_selected) { "" } else { element.text("AXValue") };
        let value = Datum::Text(format!("{kept}{text}"));
        element.is_edited = true;
        element.attributes.remove("AXWholeText");
        element.errors.remove("AXValue");
        self.put(token, "AXValue", value);
    }

    pub(super) fn set(&mut self, token: usize, name: &str, datum: Datum) -> i32 {
        let id = self.elements[token].id.clone();
        let is_on = datum == Datum::Flag(true);
        if Some(name) == self.web_switch && is_on {
            // Each request restarts the delay, and returns an error even though it works.
            self.web_from = Some(now() + Duration::from_secs(2));
            self.log.push(format!("asked for {name}"));
            return kAXErrorAttributeUnsupported;
        }
        let old = self.elements[token].attributes.get(name).cloned();
        match (name, &datum) {
            ("AXEnhancedUserInterface", _) => self.put(token, name, datum),
            // AppKit reports success for a write that it ignores.
            _ if !self.elements[token].settable.iter().any(|settable| settable == name) => {}
            ("AXFrontmost", _) => {}
            ("AXMain", _) => self.main = Some(token),
            ("AXFocused", _) => self.move_focus(is_on.then_some(token)),
            ("AXSelectedTextRange", _) => self.elements[token].is_all_selected = true,
            ("AXSelectedText", Datum::Text(text)) => {
                self.log
                    .extend(self.elements[token].is("AXTextArea").then(|| format!("edited {id}")));
                self.insert(token, text);
            }
            ("AXValue", Datum::Text(_)) if matches!(old, Some(Datum::Number(_))) => {
                return kAXErrorIllegalArgument;
            }
            ("AXSelectedRows", Datum::List(chosen)) => {
                for row in self.elements[token].children.clone() {
                    let is_chosen = chosen.contains(&Datum::Element(row));
                    self.put(row, "AXSelected", Datum::Flag(is_chosen));
                    self.log
                        .extend(is_chosen.then(|| format!("selected {}", self.elements[row].id)));
                }
            }
            ("AXSize", &Datum::Wrapped(kind, [w, h])) => {
                let is_animated = self.elements[0].attributes.get("AXEnhancedUserInterface")
                    == Some(&Datum::Flag(true));
                let error = if is_animated { 37.0 } else { 0.0 };
                self.put(token, name, Datum::Wrapped(kind, [w - error, h]));
                self.log.push(format!("resized {id}: {w}x{h}"));
            }
            _ => {
                self.log.extend((name == "AXValue").then(|| format!("set {id}")));
                self.put(token, name, datum);
            }
        }
        0
    }

    pub(super) fn perform(&mut self, token: usize, action: &str) -> i32 {
        let element = self.elements[token].clone();
        if !element.actions.iter().any(|offered| offered == action) {
            return kAXErrorActionUnsupported;
        }
        let parent = element.parent.unwrap();
        match action {
            "AXRaise" => self.main = Some(token),
            "AXCancel" => self.put(parent, "AXSelected", Datum::Flag(false)),
            _ if element.attributes.get("AXEnabled") == Some(&Datum::Flag(false)) => {}
            _ => {
                self.log.push(format!("{} {}", action.lines().next().unwrap(), element.id));
                if element.is("AXCheckBox") {
                    let is_on = element.attributes.get("AXValue") == Some(&Datum::Number(1.0));
                    self.put(token, "AXValue", Datum::Number(u8::from(!is_on).into()));
                } else if element.is("AXMenuBarItem") {
                    self.put(token, "AXSelected", Datum::Flag(true));
                } else if element.text("AXSubrole") == "AXCloseButton"
                    || self.elements[parent].is("AXSheet")
                {
                    self.remove(parent);
                }
                return self.hook(&element.id);
            }
        }
        0
    }

    /// `character` is the event's text, or else the key's character in the layout.
    pub(super) fn take_key(&mut self, key: u16, flags: u64, character: Option<String>) {
        let field = self
            .key_element()
            .filter(|&token| self.elements[token].settable.contains(&"AXSelectedText".to_owned()));
        match (field, key, character.as_deref()) {
            (Some(field), _, Some("a")) if flags == COMMAND => {
                self.elements[field].is_all_selected = true
            }
            (Some(field), _, Some("v")) if flags == COMMAND => {
                let items = super::pasteboard::read().unwrap_or_default();
                self.insert(field, &String::from_utf8_lossy(&items[0][0].1));
                self.log.push("pasted".to_owned());
            }
            (_, _, Some(letter)) if flags & COMMAND != 0 => {
                self.log.push(format!("command {letter}"));
                self.hook(&format!("command {letter}"));
            }
            (Some(field), 0x33, _) => self.insert(field, ""),
            (Some(field), 0x24, _) if flags != 0 => self.insert(field, "\n"),
            (_, 0x30, _) => self.move_focus(None),
            (Some(field), _, Some(text)) => {
                self.insert(field, text);
                self.hook(&format!("typed {text}"));
            }
            _ => self.log.push(format!("key {key:#x}")),
        }
    }
}
