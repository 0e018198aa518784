//! Clicks, scrolling and menus. They go through accessibility, and so need neither pointer nor focus.

use schemars::JsonSchema;
use serde::Deserialize;

use super::app_context::AppContext;
use super::clamped;
use super::query::{Element, Place, Window};
use crate::action::{Action, Button};
use crate::base::{Result, json};
use crate::pack::build::RecordedStep;
use crate::pack::step_draft::{DraftOp, StepDraft};
use crate::pack::{Direction, WindowScope};
use crate::policy::guards::{LOOKS_DESTRUCTIVE, refusal};
use crate::policy::screen::{is_system_menu, looks_dangerous};
use crate::toolsets::builtin::{Context, Job, Reply, bad};
use crate::toolsets::{Interaction, propose};
use crate::tree::label::fold;
use crate::tree::{NodeId, Role, Tree};

const MAX_MENU_DEPTH: usize = 12;

/// With `ref`, or `role` and `title`: press an element, select a row or flip a toggle, and return what
/// changed. The pointer is used only if the app offers no other way. The user is asked first if it looks destructive.
#[derive(Deserialize, JsonSchema)]
pub struct Click {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    element: Element,
    /// `right` opens the context menu, and `double` opens a row.
    button: Option<Button>,
}

impl Job for Click {
    fn check(&self) -> Result<()> {
        self.element.check(true)
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut target = AppContext::open(context, &self.place, self.element.reference.as_deref())?;
        let id = target.element(&self.element, false)?;
        let button = self.button.unwrap_or_default();
        let mut recorded = propose(
            target.tree(),
            id,
            if button == Button::Left { &Interaction::Press } else { &Interaction::Open },
        )?;
        let reason = (recorded.is_risky && button != Button::Right).then_some(LOOKS_DESTRUCTIVE);
        let id = target.confirm(id, reason, "press")?;
        let actions = &target.tree()[id].actions;
        let has_action = match (button, &mut recorded.step.op) {
            (Button::Right, DraftOp::Press { action }) => {
                *action = Some("AXShowMenu".to_owned());
                actions.iter().any(|name| name == "AXShowMenu" || name == "showContextMenu")
            }
            (Button::Double, DraftOp::Press { action: Some(_) }) => {
                actions.iter().any(|name| name == "AXConfirm" || name == "activate")
            }
            (button, _) => button == Button::Left,
        };
        let is_read = if has_action {
            target.take(recorded)?
        } else {
            target.perform(&Action::Click(button), id)?
        };
        Ok(target.done(is_read))
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Way {
    Up,
    Down,
    Top,
    Bottom,
    IntoView,
}

/// Scroll a list or text, or bring an element into view, and return what changed.
#[derive(Deserialize, JsonSchema)]
pub struct Scroll {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    element: Element,
    direction: Way,
    /// How many pages up or down: 1 by default, and at most 20.
    pages: Option<i64>,
}

impl Job for Scroll {
    fn check(&self) -> Result<()> {
        self.element.check(true)
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut target = AppContext::open(context, &self.place, self.element.reference.as_deref())?;
        let id = target.element(&self.element, false)?;

        let found = propose(target.tree(), id, &Interaction::Await)?;
        let op = match self.direction {
            Way::Up => DraftOp::Scroll { direction: Direction::Up },
            Way::Down => DraftOp::Scroll { direction: Direction::Down },
            Way::Top => DraftOp::Scroll { direction: Direction::Top },
            Way::Bottom => DraftOp::Scroll { direction: Direction::Bottom },
            Way::IntoView => DraftOp::Reveal,
        };
        let step = StepDraft { op, ..found.step };
        let bars = |tree: &Tree| {
            tree.ids()
                .filter(|&id| tree[id].role == Role::ScrollBar)
                .map(|id| tree[id].value.clone())
                .collect::<Vec<_>>()
        };
        let before = bars(target.tree());
        let recorded = RecordedStep { step, variable: None, ..found };
        let mut is_read = true;
        for _ in 0..if matches!(self.direction, Way::Up | Way::Down) {
            clamped(self.pages, 1, 1..=20)
        } else {
            1
        } {
            is_read = target.take(recorded.clone())?;
        }
        let news = match bars(target.tree()) {
            after if !is_read || after.concat().is_empty() => "",
            after if after == before => " No scroll bar has moved.",
            _ => " A scroll bar has moved.",
        };
        let reply = target.done(is_read);
        Ok(Reply { summary: reply.summary + news, ..reply })
    }
}

/// Choose an item of the menu bar of an app's front window, and return what changed. The user is asked first if it looks destructive.
#[derive(Deserialize, JsonSchema)]
pub struct ChooseMenu {
    #[serde(flatten)]
    place: Place,
    /// The labels from the bar down, as in ["File", "Save As"].
    path: Vec<String>,
}

/// Adds the ellipsis that the app shows after a label, unless an item matches exactly.
fn spelled(tree: &Tree, path: &[String]) -> Vec<String> {
    let items: Vec<NodeId> =
        tree.ids().filter(|&id| tree[id].role.family() == &Role::MenuItem).collect();
    let spell = |(place, label): (usize, &String)| {
        let is_below = |&&id: &&NodeId| {
            place == 0
                || tree.ancestors(id).any(|up| fold(tree.label(up)) == fold(&path[place - 1]))
        };
        let labels = || items.iter().filter(is_below).map(|&id| tree.label(id));
        let dotted = || {
            labels()
                .find(|shown| fold(shown.trim_end().trim_end_matches(['.', '…'])) == fold(label))
        };
        labels()
            .find(|shown| fold(shown) == fold(label))
            .or_else(dotted)
            .unwrap_or(label)
            .to_owned()
    };
    path.iter().enumerate().map(spell).collect()
}

impl Job for ChooseMenu {
    fn check(&self) -> Result<()> {
        match self.path.iter().any(|label| label.trim().is_empty())
            || !(2..=MAX_MENU_DEPTH).contains(&self.path.len())
        {
            true => Err(bad(format!("`path` takes 2 to {MAX_MENU_DEPTH} labels"))),
            false if self.path.iter().any(|label| is_system_menu(label)) => {
                Err(refusal("that menu is the system's, and not the app's"))
            }
            false => Ok(()),
        }
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut target = AppContext::open(context, &self.place, None)?;
        let is_risky = self.path.iter().any(|label| looks_dangerous(label));
        // A Mac app has a menu bar with no window too.
        let around = target.window(&Window::default()).or_else(|problem| {
            if target.tree().windows().next().is_none() { Ok(0) } else { Err(problem) }
        })?;
        target.confirm(
            around,
            is_risky.then_some(LOOKS_DESTRUCTIVE),
            &format!("choose {} for", json::compact(&self.path)),
        )?;
        let step = StepDraft::new(DraftOp::Menu { path: spelled(target.tree(), &self.path) }, None);
        let window = if around == 0 { WindowScope::Any } else { WindowScope::Front };
        let is_read =
            target.take_in(RecordedStep { is_risky, ..RecordedStep::new(step) }, window)?;
        Ok(target.done(is_read))
    }
}
