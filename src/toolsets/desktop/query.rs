//! How a call names its app, its window and its element.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::action::open_dialogs;
use crate::base::{ErrorKind, Problem, Result};
use crate::toolsets::builtin::bad;
use crate::tree::label::fold;
use crate::tree::listing::repeats_parent;
use crate::tree::{NodeId, Role, Tree};

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Place {
    /// A running app's name, id or pid. A reference knows its own, and a session has a focused one.
    #[serde(default, deserialize_with = "name_or_pid")]
    #[schemars(with = "Option<String>", skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    /// Work in this session, and not on the user's desktop.
    pub session: Option<String>,
}

fn name_or_pid<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(name) => Ok(Some(name)),
        Value::Number(pid) => Ok(Some(pid.to_string())),
        _ => Err(serde::de::Error::custom("`app` must be a name or a pid")),
    }
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Element {
    /// A reference from an earlier result, such as e7.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Without `ref`: its role, such as button or text field.
    pub role: Option<String>,
    /// Without `ref`: its whole label. Only one element may fit.
    pub title: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Window {
    /// A window's reference or whole title. The front one by default.
    pub window: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Query {
    /// Such as button, text field or AXButton.
    pub role: Option<String>,
    /// Part of its label, in any letter case.
    pub title: Option<String>,
    /// Part of what it holds.
    pub value: Option<String>,
    /// Part of its description or identifier.
    pub description: Option<String>,
}

/// A role matches its family: `button` finds a toggle button. But `text field` does not find a text
/// area.
fn has_role(tree: &Tree, id: NodeId, wanted: &str) -> bool {
    let actual = &tree[id].role;
    let role = Role::parse(wanted);
    *actual == role
        || (role != Role::TextField && *actual.family() == role)
        || tree[id].native_role.eq_ignore_ascii_case(wanted)
}

fn without_case(text: &str) -> String {
    fold(text).to_lowercase()
}

impl Query {
    pub fn check(&self) -> Result<()> {
        let is_given = [&self.role, &self.title, &self.value, &self.description]
            .into_iter()
            .flatten()
            .any(|text| !text.trim().is_empty());
        is_given.then_some(()).ok_or_else(|| bad("give `role`, `title`, `value` or `description`"))
    }

    /// A misspelled role matches nothing, which must not be mistaken for an absent element.
    pub fn require_known_role(&self, tree: &Tree) -> Result<()> {
        if self.role.as_deref().map(Role::parse) == Some(Role::Password) {
            return Err(bad("vent never looks for a password field")
                .hint("look for its window, or for a control beside it"));
        }
        let unknown = self.role.as_ref().filter(|role| {
            matches!(Role::parse(role), Role::Other(_))
                && !tree.ids().any(|id| has_role(tree, id, role))
        });
        unknown.map_or(Ok(()), |role| {
            Err(bad("neither vent nor the app has that role")
                .hint(crate::base::text::choices_hint(role, Role::NAMES)))
        })
    }

    /// Whether a match could be in a row that a virtual list has not built, or one that is scrolled away.
    pub fn may_be_unbuilt(&self, tree: &Tree) -> bool {
        let view = crate::anchor::View::new(tree);
        let title = self.title.as_deref().map(without_case).unwrap_or_default();
        let is_scrolled_away =
            |id| tree.is_scrolled_away(id) && without_case(tree.label(id)).contains(&title);
        let holds_role = |list: NodeId| {
            self.role
                .as_ref()
                .is_none_or(|role| tree.subtree(list).skip(1).any(|id| has_role(tree, id, role)))
        };
        tree.ids().any(|id| {
            tree[id].role.family() == &Role::List
                && tree.is_shown(id)
                && (view.is_virtual(id) || tree.children(id).any(is_scrolled_away))
                && holds_role(id)
        })
    }

    /// Breadth first, so that a window's own controls come before what is deep in its content.
    pub fn matches(&self, tree: &Tree) -> Vec<NodeId> {
        let [title, value, description] = [&self.title, &self.value, &self.description]
            .map(|text| text.as_deref().map(without_case));
        let holds = |text: &str, part: &Option<String>| {
            part.as_ref().is_none_or(|part| without_case(text).contains(part))
        };
        let fits = |id: NodeId| {
            let node = &tree[id];
            self.role.as_ref().map_or(!repeats_parent(tree, id), |role| has_role(tree, id, role))
                && holds(tree.label(id), &title)
                && holds(&node.value, &value)
                && (holds(&node.description, &description) || holds(&node.identifier, &description))
        };
        let mut found = Vec::new();
        let mut waiting = tree.children(0).collect::<VecDeque<_>>();
        while let Some(id) = waiting.pop_front() {
            if tree.is_shown(id) && tree[id].role != Role::Password {
                found.extend(fits(id).then_some(id));
                waiting.extend(tree.children(id));
            }
        }
        found
    }
}

pub fn the_only(all: &[NodeId], noun: &str) -> Result<NodeId> {
    let problem = match all {
        [id] => return Ok(*id),
        [] => Problem::failed(ErrorKind::AnchorLost, format!("no {noun} fits")),
        _ => Problem::failed(ErrorKind::AnchorAmbiguous, format!("{} {noun}s fit", all.len())),
    };
    Err(problem.hint("use a reference from this result or from find_elements"))
}

impl Element {
    pub fn is_given(&self) -> bool {
        self.reference.is_some() || self.role.is_some() || self.title.is_some()
    }

    pub fn check(&self, is_needed: bool) -> Result<()> {
        match self.reference.is_some() && (self.role.is_some() || self.title.is_some()) {
            true => Err(bad("give `ref`, or `role` and `title`, but not both")),
            false if is_needed && !self.is_given() => {
                Err(bad("name an element by `ref`, or by `role` and `title`"))
            }
            false => Ok(()),
        }
    }

    /// Part of a label is not enough to act on: `Save` is part of `Don't Save`.
    pub fn matches(&self, tree: &Tree) -> Vec<NodeId> {
        let mut all =
            Query { role: self.role.clone(), title: self.title.clone(), ..Query::default() }
                .matches(tree);
        all.retain(|&id| {
            self.title.as_ref().is_none_or(|title| fold(title) == fold(tree.label(id)))
        });
        // The caller cannot have meant what a modal dialog blocks, a closed menu's item, or a control's caption.
        let modal: Vec<NodeId> = open_dialogs(tree)
            .filter(|&id| tree[id].has_state("modal") || tree[id].role == Role::Sheet)
            .collect();
        let rules: [&dyn Fn(&NodeId) -> bool; 3] = [
            &|id| modal.iter().any(|&dialog| tree.subtree(dialog).contains(id)),
            &|&id| tree.lineage(id).all(|up| tree[up].role != Role::MenuBar),
            &|&id| tree[id].role != Role::Text && tree.parent(id) != Some(0),
        ];
        for rule in rules {
            if all.iter().any(rule) {
                all.retain(rule);
            }
        }
        // GTK 4 wraps a menu button in another with the same label.
        let outer = all.clone();
        all.retain(|&id| {
            !tree[id].actions.is_empty()
                || !outer.iter().any(|&inner| inner != id && tree.subtree(id).contains(&inner))
        });
        all
    }

    /// Near misses: elements that match part of the title, or else the role.
    pub fn near(&self, tree: &Tree) -> Vec<NodeId> {
        let role = Query { role: self.role.clone(), ..Query::default() };
        let title = Query { title: self.title.clone(), ..Query::default() };
        [title, role]
            .into_iter()
            .filter(|query| query.check().is_ok())
            .map(|query| query.matches(tree))
            .find(|all| !all.is_empty())
            .unwrap_or_default()
    }
}

impl Window {
    pub fn reference(&self) -> Option<&str> {
        self.window.as_deref().filter(|name| {
            name.strip_prefix('e').is_some_and(|digits| digits.parse::<u64>().is_ok())
        })
    }
}
