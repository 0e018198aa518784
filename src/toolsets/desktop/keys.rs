//! Text and key combinations.

use schemars::JsonSchema;
use serde::Deserialize;

use super::app_context::AppContext;
use super::query::{Element, Place, Window};
use crate::action::{Action, Locator};
use crate::base::keys::{Chord, typable};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack;
use crate::policy::guards::{
    Intent, LOOKS_DESTRUCTIVE, focused_within, looks_destructive, refusal,
};
use crate::policy::screen::is_desktop_shortcut;
use crate::toolsets::builtin::{Context, Job, Reply, bad};
use crate::toolsets::{Interaction, propose};
use crate::tree::{NodeId, Role};

const MAX_CHORDS: usize = 50;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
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

/// Whether Enter or Space in the element would press something that looks destructive. A window in
/// the background does not report its focus, so it is raised to find out.
fn presses_destructive(app: &AppContext, id: NodeId, keys: &str) -> Result<bool> {
    let is_unfocused_window =
        app.tree().top_level(id) == id && focused_within(app.tree(), id) == id;
    if !app.asks() || !is_unfocused_window || !matches!(keys, "enter" | "space") {
        return Ok(false);
    }
    let window = Locator::of_element(app.found(id)).named("the window");
    let focused = app.executor().with_driver(false, |driver| driver.find_focus(&window)).0?;
    Ok(looks_destructive(&focused.seen.tree, focused.id, Intent::Keys(keys)))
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
            true => Err(bad("`commit` applies only when replacing a field's text")
                .hint("end the text with a line break instead")),
            false => self.element.check(false),
        }
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut target = AppContext::open(context, &self.place, self.element.reference.as_deref())?;
        let text = typable(&self.text).map_err(bad)?;
        let id = if self.element.is_given() {
            target.element(&self.element, false)?
        } else {
            target.window(&Window::default())?
        };

        if !self.replaces() {
            let reason = target.check(id, Intent::Type(&text))?;
            let id = target.confirm(id, reason, &format!("type {text:?} into"))?;
            let is_read = target.perform(&Action::Type(&text), id)?;
            return Ok(target.done(is_read));
        }
        if target.tree()[id].role.family() != &Role::TextField {
            return Err(refusal("the element is not a text field")
                .hint("name a field, or type with `append`"));
        }
        let mut recorded = propose(target.tree(), id, &Interaction::Write(text.clone()))?;
        let commit = match self.commit {
            Some(Commit::Enter) => pack::Commit::Enter,
            Some(Commit::Leave) => pack::Commit::Leave,
            _ => pack::Commit::None,
        };
        recorded.set_commit(commit);
        recorded.is_risky = looks_destructive(
            target.tree(),
            id,
            Intent::Write { presses_enter: commit == pack::Commit::Enter },
        );
        target.confirm(
            id,
            recorded.is_risky.then_some(LOOKS_DESTRUCTIVE),
            &format!("enter {text:?} in"),
        )?;
        let is_read = target.take(recorded)?;
        Ok(target.done(is_read))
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
            true => all.iter().map(|chord| chord.parse().map_err(bad)).collect(),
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
        let mut target = AppContext::open(context, &self.place, self.element.reference.as_deref())?;
        let chords = self.keys.chords()?;
        if target.session.is_none() && chords.iter().any(is_desktop_shortcut) {
            return Err(refusal("the desktop may intercept those keys before the app gets them")
                .hint("use choose_menu"));
        }
        let mut is_read = true;
        let mut target_window = None;
        for (index, chord) in chords.iter().enumerate() {
            if !is_read {
                return Err(Problem::failed(
                    ErrorKind::Gone,
                    format!("the app could not be read after combination {index}"),
                )
                .hint("check the app's state with read_ui before you continue"));
            }
            // Earlier keys may have moved the focus, so later ones go to the window.
            let id = if self.element.is_given() && index == 0 {
                target.element(&self.element, false)?
            } else {
                let front = target.window(&Window::default())?;
                let earlier = target
                    .seen
                    .handles
                    .iter()
                    .position(|handle| Some(handle) == target_window.as_ref());
                earlier.filter(|_| !target.tree()[front].role.is_dialog()).unwrap_or(front)
            };
            if self.element.is_given() && index == 0 {
                target_window = Some(target.seen.handles[target.tree().top_level(id)].clone());
            }
            let name = chord.name().unwrap_or_default();
            let mut recorded = propose(target.tree(), id, &Interaction::Keys(chord.clone()))?;
            recorded.is_risky |= presses_destructive(&target, id, &name)?;
            target.confirm(
                id,
                recorded.is_risky.then_some(LOOKS_DESTRUCTIVE),
                &format!("press {name} in"),
            )?;

            is_read = target.take(recorded)?;
        }
        Ok(target.done(is_read))
    }
}
