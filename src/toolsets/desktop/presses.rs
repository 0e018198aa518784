//! Clicks, scrolling and menus. They go through accessibility, and so need neither pointer nor focus.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::app_context::{AppContext, refusal};
use super::clamped;
use super::query::{Element, Place, Window};
use crate::backend::Pointing;
use crate::base::{Result, json};
use crate::pack::build::RecordedStep;
use crate::policy::screen::{is_grave, is_system_menu};
use crate::toolsets::builtin::{Context, Job, Reply, bad};
use crate::toolsets::{Action, propose};
use crate::tree::label::fold;
use crate::tree::{NodeId, Role, Tree};

const MAX_MENU_DEPTH: usize = 12;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Right,
    Double,
}

impl Button {
    pub fn at(self, at: [i32; 2]) -> Pointing {
        Pointing::Click {
            at,
            is_right: self == Self::Right,
            times: 1 + u8::from(self == Self::Double),
        }
    }
}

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
        let mut scene = AppContext::open(context, &self.place, self.element.reference.as_deref())?;
        let id = scene.element(&self.element, false)?;
        let button = self.button.unwrap_or_default();
        let mut taken = propose(
            scene.tree(),
            id,
            if button == Button::Left { &Action::Press } else { &Action::Open },
        )?;
        let id = scene.cleared(id, taken.is_risky && button != Button::Right, "press")?;
        let actions = &scene.tree()[id].actions;
        let has_action = match button {
            Button::Right => {
                taken.step["op"] == "press"
                    && actions.iter().any(|own| own == "AXShowMenu" || own == "showContextMenu")
            }
            Button::Double => taken.step["action"] == "AXConfirm" && !actions.is_empty(),
            Button::Left => taken.step["op"] != "press" || !actions.is_empty(),
        };
        if button == Button::Right {
            taken.step["action"] = "AXShowMenu".into();
        }
        let is_read = if has_action {
            scene.take(taken)?
        } else {
            scene.point_at([id, id], |[at, _]| button.at(at))?
        };
        Ok(scene.done(is_read))
    }
}

#[derive(Clone, Copy, PartialEq, serde::Serialize, Deserialize, JsonSchema)]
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
        let mut scene = AppContext::open(context, &self.place, self.element.reference.as_deref())?;
        let id = scene.element(&self.element, false)?;
        scene.require_open(id)?;
        let found = propose(scene.tree(), id, &Action::Await)?;
        let step = match self.direction {
            Way::IntoView => json!({"op": "reveal", "anchor": found.step["anchor"]}),
            way => json!({"op": "scroll", "anchor": found.step["anchor"], "direction": way}),
        };
        let bars = |tree: &Tree| {
            tree.ids()
                .filter(|&id| tree[id].role == Role::ScrollBar)
                .map(|id| tree[id].value.clone())
                .collect::<Vec<_>>()
        };
        let before = bars(scene.tree());
        let taken = RecordedStep { step, variable: None, ..found };
        let mut is_read = true;
        for _ in 0..if matches!(self.direction, Way::Up | Way::Down) {
            clamped(self.pages, 1, 1..=20)
        } else {
            1
        } {
            is_read = scene.take(taken.clone())?;
        }
        let news = match bars(scene.tree()) {
            after if !is_read || after.concat().is_empty() => "",
            after if after == before => " No scroll bar has moved.",
            _ => " A scroll bar has moved.",
        };
        let reply = scene.done(is_read);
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

/// With the dots that the app has after a label, unless an item is called just so.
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
            labels().find(|own| fold(own.trim_end().trim_end_matches(['.', '…'])) == fold(label))
        };
        labels().find(|own| fold(own) == fold(label)).or_else(dotted).unwrap_or(label).to_owned()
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
        let mut scene = AppContext::open(context, &self.place, None)?;
        let is_risky = self.path.iter().any(|label| is_grave(label));
        // A Mac app has a menu bar with no window too.
        let around = scene.window(&Window::default()).or_else(|problem| {
            if scene.tree().windows().next().is_none() { Ok(0) } else { Err(problem) }
        })?;
        scene.cleared(around, is_risky, &format!("choose {} for", json::compact(&self.path)))?;
        let is_read = scene.take_in(
            RecordedStep {
                step: json!({"op": "menu", "path": spelled(scene.tree(), &self.path)}),
                is_risky,
                ..RecordedStep::default()
            },
            around != 0,
        )?;
        Ok(scene.done(is_read))
    }
}
