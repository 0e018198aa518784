//! What an app showed and was sent during one call, in order.
//!
//! Elements go by numbers that hold within the call. Trees and nodes are places in a pool.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::backend::walk::MAX_NODES;
use crate::backend::{CellContent, Effect, Error, Handle};
use crate::backend::{ElementEffect, InputEffect, Pointing};
use crate::base::is_default;
use crate::base::keys::Chord;
use crate::tree::pool::Pool;

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tape(pub(super) Vec<Frame>);

/// One capture or one effect, and what was read before the next.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Frame {
    /// When it began and ended, in milliseconds from the start of the call.
    pub ms: [u32; 2],
    #[serde(skip_serializing_if = "is_default")]
    pub effect: Option<Act>,
    /// A capture that has none gave the same as the one before.
    #[serde(skip_serializing_if = "is_default")]
    pub shown: Option<Shown>,
    #[serde(skip_serializing_if = "is_default")]
    pub error: Option<Fault>,
    /// Elements that were no longer as the capture had them. Null is for one that had gone.
    #[serde(skip_serializing_if = "is_default")]
    pub reads: BTreeMap<u32, Option<usize>>,
    #[serde(skip_serializing_if = "is_default")]
    pub texts: BTreeMap<u32, Option<String>>,
    /// By the table's number and the area, as in `7 A1:C3`.
    #[serde(skip_serializing_if = "is_default")]
    pub cells: BTreeMap<String, CellsRead>,
    #[serde(skip_serializing_if = "is_default")]
    pub front: Option<u32>,
    /// A window was open that the capture lacked.
    #[serde(skip_serializing_if = "is_default")]
    pub has_new_surface: bool,
    /// The next effect has to be made with real input.
    #[serde(skip_serializing_if = "is_default")]
    pub needs_input: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Shown {
    pub tree: usize,
    /// The elements' numbers in preorder, as runs: the first, and how many.
    pub elements: Vec<[u32; 2]>,
    #[serde(rename = "torn", default, skip_serializing_if = "is_default")]
    pub changed_during_read: Vec<usize>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct CellsRead {
    pub size: [usize; 2],
    /// Each cell's number and content.
    pub rows: Vec<Vec<(u32, CellContent)>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Act {
    pub kind: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub element: Option<u32>,
    /// The action, the text, the keys or the direction.
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fault {
    Busy,
    AppGone,
    ElementGone,
    Unsupported(String),
    OutcomeUnknown(String),
}

impl Fault {
    pub fn of(error: &Error) -> Self {
        match error {
            Error::Busy => Self::Busy,
            Error::ElementGone => Self::ElementGone,
            Error::AppGone
            | Error::WindowGone
            | Error::ProcessGone
            | Error::BusGone
            | Error::Denied { .. } => Self::AppGone,
            Error::Unsupported(why) => Self::Unsupported(why.clone()),
            Error::OutcomeUnknown(why) => Self::OutcomeUnknown(why.clone()),
        }
    }

    pub fn error(&self) -> Error {
        match self {
            Self::Busy => Error::Busy,
            Self::AppGone => Error::AppGone,
            Self::ElementGone => Error::ElementGone,
            Self::Unsupported(why) => Error::Unsupported(why.clone()),
            Self::OutcomeUnknown(why) => Error::OutcomeUnknown(why.clone()),
        }
    }
}

pub(super) const SCROLL_BY: &str = "scroll_by";
const KEYS: &str = "keys";
const POINT: &str = "point";
const REVEAL: &str = "reveal";

fn keys_detail(chord: &Chord) -> String {
    chord.symbols.iter().map(|symbol| format!("{symbol:x}")).collect::<Vec<_>>().join("+")
}

fn pointing_detail(pointing: Pointing) -> String {
    format!("{:?}", pointing.moved(|_| [0, 0]))
}

impl Act {
    /// Whether it may only have brought an element into view, which a replay has no screen to see the need for.
    pub fn is_scrolling(&self) -> bool {
        self.kind == REVEAL || (self.is_pointing() && self.detail.starts_with("Scroll"))
    }

    pub fn is_pointing(&self) -> bool {
        self.kind == POINT
    }

    /// A toggle that was out of view got Space, and a replay, which has no screen, clicks it.
    pub fn is_replayed_by(&self, sent: &Self) -> bool {
        let click = Pointing::Click { at: [0, 0], is_right: false, times: 1 };
        let is_space = self.kind == KEYS && self.detail == keys_detail(&Chord::space());
        let is_click = sent.is_pointing() && sent.detail == pointing_detail(click);
        self == sent || (self.element == sent.element && is_space && is_click)
    }

    /// Handing the focus back is about the desktop, and is no part of a tape.
    pub fn of(effect: &Effect, number: impl FnOnce(&Handle) -> u32) -> Option<Self> {
        let none = String::new;
        let (kind, element, detail) = match effect {
            Effect::Element(ElementEffect::Action { element, name }) => {
                ("action", Some(element), name.clone())
            }
            Effect::Element(ElementEffect::SetText { element, text }) => {
                ("set_text", Some(element), text.clone())
            }
            Effect::Input(InputEffect::TypeText { element, text, .. }) => {
                ("type_text", Some(element), text.clone())
            }
            Effect::Input(InputEffect::TypeOn { element, text }) => {
                ("type", Some(element), text.clone())
            }
            Effect::Input(InputEffect::EndEdit(element)) => ("end_edit", Some(element), none()),
            Effect::Input(InputEffect::Focus(element)) => ("focus", Some(element), none()),
            Effect::Input(InputEffect::Keys { element, chord }) => {
                (KEYS, element.as_ref(), keys_detail(chord))
            }
            Effect::Element(ElementEffect::Select(element)) => ("select", Some(element), none()),
            Effect::Element(ElementEffect::Scroll { element, direction }) => {
                ("scroll", Some(element), format!("{direction:?}").to_lowercase())
            }
            Effect::Element(ElementEffect::Reveal(element)) => (REVEAL, Some(element), none()),
            Effect::Element(ElementEffect::ScrollBy { element, .. }) => {
                (SCROLL_BY, Some(element), none())
            }
            Effect::Element(ElementEffect::SelectCell { cell, .. }) => {
                ("select_cell", Some(cell), none())
            }
            Effect::Element(ElementEffect::SelectText(element)) => {
                ("select_text", Some(element), none())
            }
            Effect::Input(InputEffect::Dismiss(element)) => ("dismiss", Some(element), none()),
            Effect::Input(InputEffect::Point { element, pointing, .. }) => {
                (POINT, Some(element), pointing_detail(*pointing))
            }
            Effect::Input(InputEffect::Activate) => ("activate", None, none()),
            Effect::Input(InputEffect::Refocus(_)) => return None,
            // No step of a pack sends these.
            Effect::Input(InputEffect::Raw(_)) | Effect::Window(_) => ("other", None, none()),
        };
        Some(Self { kind: kind.to_owned(), element: element.map(number), detail })
    }
}

impl Shown {
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        self.elements
            .iter()
            .flat_map(|&[first, count]| (0..count).map(move |turn| first.wrapping_add(turn)))
    }
}

impl Tape {
    /// The first frame that does not fit the pool, whose subtrees have these sizes.
    pub fn fault(&self, pool: &Pool, sizes: &[usize]) -> Option<usize> {
        self.0.iter().position(|frame| {
            let fits = |shown: &Shown| {
                let count: u64 = shown.elements.iter().map(|run| u64::from(run[1])).sum();
                sizes.get(shown.tree).is_some_and(|&size| size <= MAX_NODES && size as u64 == count)
            };
            !frame.shown.as_ref().is_none_or(fits)
                || frame.reads.values().flatten().any(|&place| pool.node(place).is_none())
        })
    }
}
