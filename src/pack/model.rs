//! What a pack says, once it has been read. `docs/pack-format.md` explains each field.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pending::Fix;
use super::{Extraction, Flow, Operand, Param, Target};
use crate::base::keys::{Chord, Modifiers};
use crate::base::text::choices_hint;
use crate::base::text::sha256_hex;
use crate::base::{ErrorKind, Problem, Result, json};
use crate::tree::{Platform, Role, label};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Pack {
    pub format: u32,
    pub bundle_id: String,
    pub app_name: String,
    pub description: String,
    pub app_version: String,
    pub os_version: String,
    /// A pack that names none runs on both.
    pub platform: Option<Platform>,
    pub hosts: Vec<Host>,
    pub tools: Vec<Tool>,
    pub pending: Vec<Fix>,
    /// The file as it was read. Saving edits this, so that nothing unknown is lost.
    pub(super) document: Value,
}

/// Another program that can show the app, as a browser shows a page.
#[derive(Clone)]
pub struct Host {
    pub app: String,
    /// A pattern for the titles of the windows that are the app's.
    pub window: String,
}

#[derive(Clone)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// As the pack declares it. `policy::risk_of` gives the risk that counts.
    pub risk: Risk,
    pub requires_frontmost: bool,
    pub window: WindowScope,
    pub params: Vec<Param>,
    pub preconditions: Vec<Precondition>,
    pub steps: Vec<Step>,
    pub checks: Vec<Condition>,
    /// Taken after a step or a check has failed, to put back what the earlier steps changed.
    pub on_failure: Vec<Step>,
    /// The paths of guards that were misspelled, and so not read. Such a tool never runs.
    pub unread_guards: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    ReadOnly,
    Mutating,
    High,
}

impl Risk {
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::Mutating => "mutating",
            Self::High => "high",
        }
    }
}

/// Which of the app's windows a tool's anchors are looked for in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum WindowScope {
    #[default]
    Any,
    /// The one that is in front when the call starts.
    Front,
    /// The one in which the first step finds its element.
    Same,
}

#[derive(Clone)]
pub enum Precondition {
    AppRunning,
    WindowExists,
    Holds { condition: Box<Condition>, run_first: Option<String> },
}

#[derive(Clone)]
pub struct Condition {
    /// Only a test of a variable has none.
    pub target: Option<Target>,
    pub test: Test,
}

#[derive(Clone)]
pub enum Test {
    Exists,
    Absent,
    /// With `false`, this and the following hold for an element of which the opposite is true.
    Is(State, bool),
    Equals(Operand, bool),
    Contains(Operand, bool),
    /// The element's text, or else this value, fits the pattern.
    Matches(Option<Operand>, regex::Regex, bool),
    /// Two values are equal.
    Same([Operand; 2], bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Selected,
    Checked,
    Expanded,
    Enabled,
    Focused,
    HasValue,
}

#[derive(Clone)]
pub struct Step {
    /// The op's name in the file.
    pub name: &'static str,
    pub op: Op,
    /// A step that works on no element has none.
    pub target: Option<Target>,
    /// The step is for these cells of its target, which is then a table.
    pub cells: Option<CellChoice>,
    pub expected_role: Option<Role>,
    /// The element is in a dialog that this call opened.
    pub in_dialog: bool,
    pub skip_if: Vec<Condition>,
    pub until: Vec<Condition>,
    pub timeout: Duration,
    pub settle: bool,
}

#[derive(Clone)]
pub enum CellChoice {
    /// For `read_rows` it may be a range.
    Address(Operand),
    Headers {
        row: Operand,
        column: Operand,
    },
}

impl CellChoice {
    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Self::Address(address) => vec![address],
            Self::Headers { row, column } => vec![row, column],
        }
    }
}

#[derive(Clone)]
pub enum Op {
    Press {
        action: &'static str,
    },
    /// The step's target is the item. These are the menus above it, outermost first.
    Menu {
        above: Vec<Target>,
    },
    SetValue {
        value: Operand,
        typed: bool,
        commit: Option<Commit>,
        shown_as: Option<Operand>,
    },
    SetToggle(Operand),
    Select,
    Focus,
    /// The first goes to the element, and the rest to whatever has the focus by then.
    Keys(Vec<Chord>),
    Type(Operand),
    SelectText,
    Click {
        is_right: bool,
        count: u8,
        modifiers: Modifiers,
    },
    Hover,
    /// With both, the distance counts from the centre of `onto`.
    Drag {
        onto: Option<Box<Target>>,
        by: Option<[Operand; 2]>,
    },
    Choose(Operand),
    AddToSelection,
    SetExpanded(bool),
    /// The label of each item, outermost first.
    ContextMenu(Vec<Operand>),
    Assign(Operand, Extraction),
    Flow(Flow),
    Scroll(Direction),
    Reveal,
    /// With `label`, what the element is called and not what it holds.
    ReadValue {
        extraction: Extraction,
        label: bool,
        /// Its value is also returned under its name.
        is_output: bool,
    },
    ReadRows {
        name: Option<String>,
        columns: Vec<String>,
        offset: Option<Operand>,
        limit: Option<Operand>,
    },
    WaitFor,
    RaiseWindow,
    OpenApp,
}

/// How the editing of a field is ended.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Commit {
    Leave,
    Enter,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Up,
    Down,
    Top,
    Bottom,
}

impl Op {
    /// Whether the op itself sends anything to the app. The steps in its blocks do not count.
    pub fn acts(&self) -> bool {
        !matches!(
            self,
            Self::ReadValue { .. } | Self::ReadRows { .. } | Self::WaitFor | Self::Assign(..)
        ) && !matches!(self, Self::Flow(flow) if !matches!(flow, Flow::Call { .. }))
    }

    pub fn presses(&self) -> bool {
        matches!(
            self,
            Self::Press { .. } | Self::Menu { .. } | Self::SetToggle(_) | Self::Click { .. }
        )
    }
}

impl Pack {
    pub fn tool(&self, name: &str) -> Result<&Tool> {
        self.tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
            let names: Vec<&str> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
            let hint = if names.is_empty() {
                "it has no tools at all".to_owned()
            } else {
                choices_hint(name, &names)
            };
            Problem::invalid(
                ErrorKind::NoSuchTool,
                format!("{} has no tool `{name}`", self.app_name),
            )
            .hint(hint)
        })
    }

    /// The tools that `tool` may call, or run first. Before format 4 they are only named in a refusal.
    pub fn helpers_of<'p>(&'p self, tool: &'p Tool) -> impl Iterator<Item = &'p Tool> {
        tool.callees().filter(|_| self.format >= 4).filter_map(|name| self.tool(name).ok())
    }

    /// The tool, and each one that it may come to run, once.
    pub fn with_helpers<'p>(&'p self, tool: &'p Tool) -> Vec<&'p Tool> {
        let mut all = vec![tool];
        let mut next = 0;
        while let Some(&caller) = all.get(next) {
            for helper in self.helpers_of(caller) {
                all.extend(all.iter().all(|known| known.name != helper.name).then_some(helper));
            }
            next += 1;
        }
        all
    }

    /// A bundled pack that says so is neither served nor added to until a person has approved it.
    pub fn is_opt_in(&self) -> bool {
        self.document["opt_in"] == true
    }

    pub fn runs_here(&self) -> bool {
        self.runs_on(Platform::current())
    }

    pub fn runs_on(&self, platform: Platform) -> bool {
        self.platform.is_none_or(|stated| stated == platform)
    }

    /// Every string in its tools, folded as a label is.
    pub fn texts(&self) -> HashSet<String> {
        let mut texts = HashSet::new();
        let mut pending = vec![&self.document["tools"], &self.document["hosts"]];
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => _ = texts.insert(label::fold(text)),
                Value::Array(items) => pending.extend(items),
                // What a tool is called and said to do names nothing in the app.
                Value::Object(fields) => pending.extend(
                    fields
                        .iter()
                        .filter(|(key, _)| !matches!(key.as_str(), "description" | "name"))
                        .map(|(_, value)| value),
                ),
                _ => {}
            }
        }
        texts
    }

    pub fn to_json(&self) -> String {
        json::pretty(&self.document)
    }

    /// Changes with what the pack says, but not with its layout or its fixes in waiting.
    pub fn hash(&self) -> String {
        let mut document = self.document.clone();
        if let Some(fields) = document.as_object_mut() {
            fields.remove("healed_pending");
        }
        document.sort_all_objects();
        sha256_hex(json::compact(&document))
    }
}

impl Tool {
    /// The preconditions that are about an element, each with the tool that establishes it.
    pub fn conditions(&self) -> impl Iterator<Item = (&Condition, Option<&str>)> {
        self.preconditions.iter().filter_map(|precondition| match precondition {
            Precondition::Holds { condition, run_first } => {
                Some((&**condition, run_first.as_deref()))
            }
            _ => None,
        })
    }
}
