//! A step that vent has recorded. It serialises as a pack holds it.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Commit, Direction, menu_item};
use crate::anchor::Anchor;
use crate::base::is_default;
use crate::base::keys::Chord;
use crate::tree::Role;

/// Stands for a parameter's name until the step is given one.
pub const UNNAMED: &str = "?";

#[derive(Clone, Serialize, Deserialize)]
pub struct StepDraft {
    #[serde(flatten)]
    pub op: DraftOp,
    /// A menu step has a path instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor: Option<DraftAnchor>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Input<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Input<String>>,
    /// Where a drag ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<DraftAnchor>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub add: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expectation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<DraftCondition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settle: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_dialog: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum DraftOp {
    Press {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        action: Option<String>,
    },
    Menu {
        path: Vec<String>,
    },
    SetValue {
        value: Input<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        commit: Option<Commit>,
    },
    SetToggle {
        value: Input<bool>,
    },
    Click {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        button: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        count: Option<u8>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        modifiers: Option<String>,
    },
    Drag {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<[i32; 2]>,
    },
    Choose {
        value: Input<String>,
    },
    ContextMenu {
        path: Vec<Label>,
    },
    Select,
    Focus,
    Keys {
        keys: Chord,
    },
    Scroll {
        direction: Direction,
    },
    Reveal,
    ReadValue,
    ReadRows,
    WaitFor,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input<T> {
    Literal(T),
    Param(String),
    Template(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Expectation {
    pub role: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum DraftCondition {
    ElementExists {
        anchor: DraftAnchor,
    },
    ValueContains {
        #[serde(flatten)]
        value: Input<String>,
        anchor: DraftAnchor,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum DraftAnchor {
    Written(WrittenAnchor),
    Recorded(Box<Anchor>),
}

/// An anchor as a person would write it, whose texts may come from a parameter.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WrittenAnchor {
    pub role: String,
    #[serde(skip_serializing_if = "is_default")]
    pub identifier: String,
    #[serde(skip_serializing_if = "is_default")]
    pub labels: Vec<Label>,
    #[serde(skip_serializing_if = "is_default")]
    pub label_patterns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<WrittenRow>,
    #[serde(skip_serializing_if = "is_default")]
    pub within: Vec<WrittenAnchor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has: Option<Box<WrittenAnchor>>,
    #[serde(skip_serializing_if = "is_default")]
    pub shown_only: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenRow {
    pub texts: Vec<Label>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Label {
    Fixed(String),
    Variable(Input<String>),
}

impl<T> Input<T> {
    pub fn unnamed() -> Self {
        Self::Param(UNNAMED.to_owned())
    }

    pub fn literal(&self) -> Option<&T> {
        if let Self::Literal(value) = self { Some(value) } else { None }
    }

    fn name_param(&mut self, name: &str) {
        if matches!(self, Self::Param(param) if param == UNNAMED) {
            *self = Self::Param(name.to_owned());
        }
    }
}

impl Label {
    fn name_param(&mut self, name: &str) {
        if let Self::Variable(input) = self {
            input.name_param(name);
        }
    }
}

impl WrittenAnchor {
    pub fn of(role: &Role) -> Self {
        Self { role: role.name().to_owned(), ..Self::default() }
    }

    /// `None` if it has a parameter.
    pub fn to_anchor(&self) -> Option<Anchor> {
        Anchor::deserialize(json!(self)).ok()
    }
}

impl DraftAnchor {
    pub fn to_anchor(&self) -> Option<Anchor> {
        match self {
            Self::Written(written) => written.to_anchor(),
            Self::Recorded(anchor) => Some(Anchor::clone(anchor)),
        }
    }

    /// Drops the window title that it was recorded with.
    pub(super) fn unpin(&mut self) {
        if let Self::Recorded(anchor) = self {
            **anchor = Anchor::clone(anchor).unpinned();
        }
    }
}

impl From<Anchor> for DraftAnchor {
    fn from(anchor: Anchor) -> Self {
        Self::Recorded(Box::new(anchor))
    }
}

impl StepDraft {
    pub fn new(op: DraftOp, anchor: Option<DraftAnchor>) -> Self {
        Self {
            op,
            anchor,
            cell: None,
            range: None,
            to: None,
            add: false,
            expect: None,
            until: None,
            settle: None,
            in_dialog: false,
        }
    }

    /// The anchor of its element, after those of the menus above it.
    pub fn anchors(&self) -> Vec<Anchor> {
        let DraftOp::Menu { path } = &self.op else {
            return self.anchor.iter().filter_map(DraftAnchor::to_anchor).collect();
        };
        let entries: Vec<_> = path.iter().map(|label| json!(label)).collect();
        (1..=path.len())
            .filter_map(|depth| Anchor::deserialize(menu_item(&entries[..depth])).ok())
            .collect()
    }

    pub fn acts(&self) -> bool {
        !matches!(self.op, DraftOp::ReadValue | DraftOp::ReadRows | DraftOp::WaitFor)
    }

    pub(super) fn name_param(&mut self, name: &str) {
        match &mut self.op {
            DraftOp::SetValue { value, .. } | DraftOp::Choose { value } => value.name_param(name),
            DraftOp::ContextMenu { path } => {
                path.iter_mut().for_each(|label| label.name_param(name))
            }
            DraftOp::SetToggle { value } => value.name_param(name),
            _ => {}
        }
        self.cell.iter_mut().chain(&mut self.range).for_each(|address| address.name_param(name));
        if let Some(DraftAnchor::Written(WrittenAnchor { labels, row, .. })) = &mut self.anchor {
            labels
                .iter_mut()
                .chain(row.iter_mut().flat_map(|row| &mut row.texts))
                .for_each(|label| label.name_param(name));
        }
    }

    pub(super) fn unpin(&mut self) {
        self.anchor.iter_mut().chain(&mut self.to).for_each(DraftAnchor::unpin);
        if let Some(
            DraftCondition::ElementExists { anchor } | DraftCondition::ValueContains { anchor, .. },
        ) = &mut self.until
        {
            anchor.unpin();
        }
    }
}
