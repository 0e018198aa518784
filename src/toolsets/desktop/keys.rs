//! Text and key combinations.

use schemars::JsonSchema;
use serde::Deserialize;

use super::app_context::{AppContext, refusal};
use super::query::{Element, Place, Window};
use crate::backend::InputEffect;
use crate::backend::{Error, Handle};
use crate::base::clock::SystemClock;
use crate::base::keys::{Chord, typable};
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::screen::{Subject, is_desktop_shortcut};
use crate::runtime::focus;
use crate::toolsets::builtin::{Context, Job, Reply, bad};
use crate::toolsets::{Action, propose};
use crate::tree::{NodeId, Platform, Role};

const MAX_CHORDS: usize = 50;
/// Between two pieces of a text, the call can be stopped.
const PIECE: usize = 40;

#[derive(Clone, Copy, PartialEq, serde::Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Commit {
    None,
    Leave,
    Enter,
}

/// With an element: replace a field's text, without taking the focus where the app allows. With only `app`,
/// or with `append`: type it a key at a time. Returns what changed. Password fields are refused.
#[derive(Default, Deserialize, JsonSchema)]
pub struct TypeText {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    element: Element,
    /// Up to 10,000 characters. A line break is Enter.
    text: String,
    /// Type it after what the field holds, and replace nothing.
    append: Option<bool>,
    /// After replacing: `leave` the field, for an app that stores it only then, or press `enter`.
    commit: Option<Commit>,
}

fn in_session(name: &str) -> Place {
    Place { app: None, session: Some(name.to_owned()) }
}

impl AppContext<'_> {
    fn is_free_to_press(&self) -> bool {
        self.session.is_some() || self.context.options.allows_high
    }

    /// Holds the turns over `work`, and then hands back the keyboard if it took that from another app.
    fn with_keyboard<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _turns = self.turns()?;
        let before = self.app.input().focus();
        let done = work(self);
        let is_taken = self.app.input().focus().is_some_and(|now| now.is_own);
        if let Some(before) = before.filter(|own| !own.is_own && is_taken) {
            // That window may have closed since.
            let _ = self.perform(InputEffect::Refocus(before).into());
        }
        done
    }

    /// Whether Enter or Space for this element would press something that looks destructive.
    fn is_risky_to_press_in(&mut self, id: NodeId) -> Result<bool> {
        let tree = self.tree();
        if self.is_free_to_press() || tree.top_level(id) != id || focus::within(tree, id) != id {
            return Ok(Subject(tree, focus::within(tree, id)).is_risky_to_type_in());
        }
        // A window in the background does not say what has the focus in it.
        let window = self.seen.handles[id].clone();
        self.require_open(id)?;
        let raised = self.with_keyboard(|scene| {
            scene.perform(InputEffect::Focus(window.clone()).into())?;
            Ok(focus::once_named(scene.app.as_ref(), &SystemClock::default())?)
        })?;
        let id = raised.handles.iter().position(|own| *own == window).ok_or(Error::WindowGone)?;
        Ok(Subject(&raised.tree, focus::within(&raised.tree, id)).is_risky_to_type_in())
    }

    /// What has the focus in the window, if it is known that keys will reach no password field.
    fn open_focus(&mut self, window: &Handle, is_unsure: bool) -> Result<NodeId> {
        self.refresh()?;
        let tree = self.tree();
        let mut handles = self.seen.handles.iter();
        let window = handles.position(|own| own == window).ok_or(Error::WindowGone)?;
        let id = focus::within(tree, window);
        let may_be_there = is_unsure || id == window || tree[id].role == Role::Password;
        match may_be_there && focus::shows_password(tree, window) {
            true => Err(refusal("a password field may have the focus")),
            false => self.require_open(id).map(|()| id),
        }
    }

    fn type_into(&mut self, id: NodeId, text: &str, is_confirmed: bool) -> Result<()> {
        let element = self.seen.handles[id].clone();
        let window = self.seen.handles[self.tree().top_level(id)].clone();
        self.perform(InputEffect::Focus(element.clone()).into())?;
        let is_window = self.tree().top_level(id) == id;
        if is_window && (!self.is_free_to_press() || focus::shows_password(self.tree(), id)) {
            focus::once_named(self.app.as_ref(), &SystemClock::default())?;
        }
        // Many a field selects all its text as it gets the focus.
        if self.tree()[id].role.is_field() {
            let to_end =
                if Platform::current() == Platform::Macos { "cmd+down" } else { "ctrl+end" };
            self.perform(
                InputEffect::Keys { element: Some(element), chord: to_end.parse().map_err(bad)? }
                    .into(),
            )?;
        }
        let given = self.app.input().focus();
        let mut done = 0;
        // The focus, and the key that may have moved it since.
        let mut last: Option<(NodeId, Option<Chord>)> = None;
        // A key that has left the focus in an element once is not waited for there again.
        let mut kept: Vec<(Handle, Chord)> = Vec::new();
        for line in text.split_inclusive(['\n', '\t']) {
            let focus = match last {
                Some((focus, None)) => focus,
                Some((focus, Some(chord))) => {
                    let key = (self.seen.handles[focus].clone(), chord);
                    let has_moved = !kept.contains(&key)
                        && focus::has_moved(self.app.as_ref(), &self.seen, &SystemClock::default());
                    if !has_moved && !kept.contains(&key) {
                        kept.push(key);
                    }
                    self.open_focus(&window, !has_moved)?
                }
                None => self.open_focus(&window, false)?,
            };
            let is_free = (is_confirmed && done == 0) || self.is_free_to_press();
            if !is_free
                && line.contains(['\n', ' '])
                && Subject(self.tree(), focus).is_risky_to_type_in()
            {
                let why = format!(
                    "after {done} characters the keys would press something that looks destructive"
                );
                return Err(refusal(&why).hint("use click, which asks the user"));
            }
            for piece in line.chars().collect::<Vec<_>>().chunks(PIECE) {
                if self.app.input().focus() != given {
                    return Err(Problem::failed(
                        ErrorKind::FocusMoved,
                        format!("another window took the focus after {done} characters"),
                    )
                    .hint("read the field to see what it has"));
                }
                let effect =
                    InputEffect::TypeOn { element: window.clone(), text: piece.iter().collect() }
                        .into();
                let origin = format!(
                    "that counts from the end of the first {done} characters, which were typed"
                );
                self.send(effect).map_err(|problem| problem.evidence([origin]))?;
                done += piece.len();
            }
            let ending = Chord::typing(line).pop();
            last = Some((focus, ending.filter(|own| focus::can_move(self.tree(), focus, own))));
        }
        Ok(())
    }
}

impl TypeText {
    pub fn in_session(name: &str, text: &str) -> Self {
        Self { place: in_session(name), text: text.to_owned(), ..Self::default() }
    }

    fn replaces(&self) -> bool {
        self.element.is_given() && self.append != Some(true)
    }
}

impl Job for TypeText {
    fn check(&self) -> Result<()> {
        typable(&self.text).map_err(bad)?;
        match self.commit.is_some() && !self.replaces() {
            true => Err(bad("`commit` is for text that replaces a field's")
                .hint("end the text with a line break instead")),
            false => self.element.check(false),
        }
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut scene = AppContext::open(context, &self.place, self.element.reference.as_deref())?;
        let text = typable(&self.text).map_err(bad)?;
        let id = if self.element.is_given() {
            scene.element(&self.element, false)?
        } else {
            scene.window(&Window::default())?
        };
        let subject = Subject(scene.tree(), id);
        if !self.replaces() {
            let is_risky = text.contains(['\n', ' '])
                && Subject(scene.tree(), focus::within(scene.tree(), id)).is_risky_to_type_in();
            let id = scene.cleared(id, is_risky, &format!("type {text:?} into"))?;
            scene.with_keyboard(|scene| scene.type_into(id, &text, is_risky))?;
            let is_read = scene.settle();
            return Ok(scene.done(is_read));
        }
        if scene.tree()[id].role.family() != &Role::TextField {
            return Err(refusal("the element is not a text field")
                .hint("name a field, or type with `append`"));
        }
        let mut taken = propose(scene.tree(), id, &Action::Write(text.clone()))?;
        let commit = self.commit.unwrap_or(Commit::None);
        taken.is_risky = commit == Commit::Enter && subject.is_risky_under("enter");
        for step in
            [&mut taken.step].into_iter().chain(taken.variable.iter_mut().map(|own| &mut own.step))
        {
            step["commit"] = serde_json::json!(commit);
        }
        scene.cleared(id, taken.is_risky, &format!("enter {text:?} in"))?;
        let is_read = scene.take(taken)?;
        Ok(scene.done(is_read))
    }
}

/// Combinations in turn, as in "ctrl+s" or "tab tab enter". `mod` is Command on a Mac, and Control elsewhere.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(with = "String")]
pub enum KeyList {
    Line(String),
    List(Vec<String>),
}

impl KeyList {
    fn chords(&self) -> Result<Vec<Chord>> {
        let all: Vec<String> = match self {
            Self::Line(line) => {
                line.replace(" + ", "+").split_whitespace().map(str::to_owned).collect()
            }
            Self::List(list) => list.clone(),
        };
        match (1..=MAX_CHORDS).contains(&all.len()) {
            true => all.iter().map(|own| own.parse().map_err(bad)).collect(),
            false => Err(bad(format!("`keys` takes 1 to {MAX_CHORDS} combinations"))),
        }
    }
}

/// Press key combinations in an element, or in an app's front window, and return what changed.
/// The app has the focus meanwhile. The desktop's own shortcuts are refused.
#[derive(Deserialize, JsonSchema)]
pub struct PressKeys {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    element: Element,
    keys: KeyList,
}

impl PressKeys {
    pub fn in_session(name: &str, keys: &KeyList) -> Self {
        Self { place: in_session(name), element: Element::default(), keys: keys.clone() }
    }
}

impl Job for PressKeys {
    fn check(&self) -> Result<()> {
        self.keys.chords().and_then(|_| self.element.check(false))
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut scene = AppContext::open(context, &self.place, self.element.reference.as_deref())?;
        let chords = self.keys.chords()?;
        if scene.session.is_none() && chords.iter().any(is_desktop_shortcut) {
            return Err(
                refusal("the desktop may take those keys, and not the app").hint("use choose_menu")
            );
        }
        let mut is_read = true;
        let mut own_window = None;
        for (turn, chord) in chords.iter().enumerate() {
            if !is_read {
                return Err(Problem::failed(
                    ErrorKind::Gone,
                    format!("the app could not be read after combination {turn}"),
                )
                .hint("look before you go on"));
            }
            // The keys before may have moved the focus, which is where the next belong.
            let id = if self.element.is_given() && turn == 0 {
                scene.element(&self.element, false)?
            } else {
                let front = scene.window(&Window::default())?;
                let own =
                    scene.seen.handles.iter().position(|own| Some(own) == own_window.as_ref());
                own.filter(|_| !scene.tree()[front].role.is_dialog()).unwrap_or(front)
            };
            if self.element.is_given() && turn == 0 {
                own_window = Some(scene.seen.handles[scene.tree().top_level(id)].clone());
            }
            let name = chord.name().unwrap_or_default();
            let mut taken = propose(scene.tree(), id, &Action::Keys(chord.clone()))?;
            taken.is_risky |=
                ["enter", "space"].contains(&&*name) && scene.is_risky_to_press_in(id)?;
            scene.cleared(id, taken.is_risky, &format!("press {name} in"))?;
            scene.require_no_prompt()?;
            is_read = scene.take(taken)?;
        }
        Ok(scene.done(is_read))
    }
}
