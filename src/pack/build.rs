//! Builds a tool from the steps that were taken in an app, and puts tools into packs.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::step_draft::{
    DraftAnchor, DraftCondition, DraftOp, Input, Label, StepDraft, WrittenAnchor,
};
use super::{Commit, FORMAT, Pack, Risk, read};
use crate::base::untrusted::cleaned;
use crate::base::{ErrorKind, Problem, Result, is_default, json};
use crate::tree::Platform;

const MAX_NAME: usize = 64;
const OPTIONAL_DIALOG_S: u32 = 3;

/// One action, as a step of a pack, with what was seen around it.
#[derive(Clone, Serialize, Deserialize)]
pub struct RecordedStep {
    pub step: StepDraft,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<Variable>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_risky: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_in_dialog: bool,
    /// Whether one was open before it, and after it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dialogs: [bool; 2],
    /// The texts that it changed elsewhere, each of which its label alone finds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub echoes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown_record: Option<ShownRecord>,
    /// It answers a message, which the app may not show every time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_in_alert: bool,
    /// How many windows were open before it, dialogs aside.
    #[serde(default, skip_serializing_if = "is_default")]
    pub windows: usize,
}

/// The step's anchor has the name of the record that was shown.
#[derive(Clone, Serialize, Deserialize)]
pub struct ShownRecord {
    pub name: String,
    /// The element, whichever record is shown.
    pub anchor: WrittenAnchor,
}

/// The step with a parameter in the place of its text, its state or its row's name.
#[derive(Clone, Serialize, Deserialize)]
pub struct Variable {
    pub step: StepDraft,
    pub example: Value,
    /// What the parameter might be called.
    pub name: String,
}

#[derive(Clone)]
pub struct Binding {
    pub step: usize,
    pub name: String,
    pub description: String,
}

#[derive(Default)]
pub struct Plan {
    pub name: String,
    pub description: String,
    pub steps: Vec<RecordedStep>,
    pub params: Vec<Binding>,
    /// The steps may raise it.
    pub risk: Option<Risk>,
    /// It works in the front window, whatever its title.
    pub is_for_any_window: bool,
    /// The steps that are for whichever record is shown.
    pub for_any_record: Vec<usize>,
    /// The steps that are taken only if their dialog comes.
    pub optional: Vec<usize>,
}

fn invalid(message: String, hint: &str) -> Problem {
    Problem::invalid(ErrorKind::BadArguments, message).hint(hint)
}

pub fn require_name(what: &str, name: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    if is_plain && name.starts_with(|c: char| c.is_ascii_lowercase()) && name.len() <= MAX_NAME {
        return Ok(());
    }
    Err(invalid(
        format!("`{}` cannot name a {what}", cleaned(name, MAX_NAME)),
        "use a lower-case letter, and then up to 63 of a-z, 0-9 and _",
    ))
}

/// A label as a name, as in `first_name`.
pub fn name_from(label: &str, otherwise: &str) -> String {
    let words: Vec<&str> = label
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(3)
        .collect();
    Some(words.join("_").to_lowercase())
        .filter(|name| require_name("", name).is_ok())
        .unwrap_or_else(|| otherwise.to_owned())
}

impl RecordedStep {
    pub fn new(step: StepDraft) -> Self {
        Self {
            step,
            variable: None,
            is_risky: false,
            is_in_dialog: false,
            dialogs: [false; 2],
            echoes: Vec::new(),
            shown_record: None,
            is_in_alert: false,
            windows: 0,
        }
    }

    pub fn is_write(&self) -> bool {
        matches!(self.step.op, DraftOp::SetValue { .. })
    }

    /// The step, and its form with a parameter.
    pub fn forms_mut(&mut self) -> impl Iterator<Item = &mut StepDraft> {
        [&mut self.step]
            .into_iter()
            .chain(self.variable.as_mut().map(|variable| &mut variable.step))
    }

    /// Says how a step that writes text ends the editing.
    pub fn set_commit(&mut self, how: Commit) {
        for step in self.forms_mut() {
            if let DraftOp::SetValue { commit, .. } = &mut step.op {
                *commit = Some(how);
            }
        }
    }
}

impl Plan {
    /// Whether some element is found only under the window title that it was recorded with.
    pub fn is_pinned(&self) -> bool {
        self.steps
            .iter()
            .filter_map(|taken| taken.step.anchor.as_ref()?.to_anchor())
            .any(|anchor| anchor.is_pinned())
    }

    fn bind(&self, steps: &mut [StepDraft]) -> Result<Map<String, Value>> {
        let mut params = Map::new();
        for (index, Binding { step, name, description }) in self.params.iter().enumerate() {
            require_name("parameter", name)?;
            let is_free = self.params[..index].iter().all(|earlier| earlier.step != *step);
            let variable = self.steps.get(*step).and_then(|taken| taken.variable.as_ref()).filter(|_| is_free).ok_or_else(|| {
                invalid(format!("`{name}` is given to a step that has nothing to vary"), "give one parameter to a step of the tool that writes text, sets a toggle or is in a row")
            })?;
            steps[*step] = variable.step.clone();
            steps[*step].name_param(name);
            let kind = if variable.example.is_boolean() { "boolean" } else { "string" };
            params.entry(name).or_insert(json!({"type": kind, "description": cleaned(description, 200), "example": variable.example}));
        }
        Ok(params)
    }

    /// Text that the last action made appear elsewhere is better evidence than the field that was written.
    fn checks(&self, steps: &[StepDraft]) -> Vec<DraftCondition> {
        let Some(last) = steps.iter().rposition(StepDraft::acts) else { return Vec::new() };
        let templated = |text: &String| {
            let examples = self.params.iter().filter_map(|param| {
                Some((self.steps[param.step].variable.as_ref()?.example.as_str()?, &param.name))
            });
            let held: Vec<_> = examples
                .filter(|(example, _)| example.chars().count() > 1 && text.contains(example))
                .collect();
            // Numbers and other arguments in the rest of the text would differ from call to call.
            let [(example, name)] = held[..] else { return None };
            let is_fixed = !text
                .replace(example, "")
                .contains(|c: char| c.is_numeric() || matches!(c, '{' | '}'));
            let template = text.replace(example, &format!("{{{name}}}"));
            let anchor = WrittenAnchor {
                labels: vec![Label::Variable(Input::Template(template))],
                ..WrittenAnchor::of(&crate::tree::Role::Text)
            };
            is_fixed
                .then_some(DraftCondition::ElementExists { anchor: DraftAnchor::Written(anchor) })
        };
        let kept = match (&steps[last].op, &steps[last].anchor) {
            (DraftOp::SetValue { value, commit }, Some(anchor))
                if *commit != Some(Commit::Enter) && steps[last].cell.is_none() =>
            {
                Some(DraftCondition::ValueContains { value: value.clone(), anchor: anchor.clone() })
            }
            _ => None,
        };
        self.steps[last].echoes.iter().find_map(templated).or(kept).into_iter().collect()
    }

    fn written(&self, steps: &[StepDraft]) -> Vec<Value> {
        let mut steps = steps.to_vec();
        let mut written = Vec::new();
        for index in 0..steps.len() {
            let cell_of = |index: usize| self.steps.get(index)?.step.cell.as_ref();
            // Writing a cell selects it, so the click on it only gives the address.
            if steps[index].op == DraftOp::Select
                && cell_of(index).is_some()
                && cell_of(index) == cell_of(index + 1)
            {
                steps[index + 1].cell = steps[index].cell.take();
            } else if self.optional.contains(&index) {
                let step = StepDraft { in_dialog: true, ..steps[index].clone() };
                written.push(
                    json!({"op": "if_dialog", "timeout_s": OPTIONAL_DIALOG_S, "then": [step]}),
                );
            } else {
                written.push(json!(steps[index]));
            }
        }
        written
    }

    /// The tool as a pack holds it.
    pub fn tool(&self) -> Result<Value> {
        require_name("tool", &self.name)?;
        let (Some(first), Some(last)) = (self.steps.first(), self.steps.last()) else {
            return Err(invalid(format!("`{}` has no step", self.name), "take at least one"));
        };
        let mut steps: Vec<StepDraft> = self.steps.iter().map(|taken| taken.step.clone()).collect();
        let params = self.bind(&mut steps)?;
        for &index in &self.for_any_record {
            if let Some(shown) = self.steps.get(index).and_then(|taken| taken.shown_record.as_ref())
            {
                steps[index].anchor = Some(DraftAnchor::Written(shown.anchor.clone()));
            }
        }
        // Only a tool that opens a dialog and closes it again can demand that it is its own.
        let owns_dialogs = !first.dialogs[0] && !last.dialogs[1];
        for (step, _) in steps
            .iter_mut()
            .zip(&self.steps)
            .filter(|(_, taken)| owns_dialogs && taken.is_in_dialog)
        {
            step.in_dialog = true;
        }
        if self.is_for_any_window {
            steps.iter_mut().for_each(StepDraft::unpin);
        }
        let risk = match steps.iter().any(StepDraft::acts) {
            _ if self.steps.iter().any(|taken| taken.is_risky) => Risk::High,
            true => Risk::Mutating,
            false => Risk::ReadOnly,
        };
        let mut tool = json!({
            "name": self.name, "description": cleaned(&self.description, 300), "risk": risk.max(self.risk.unwrap_or(risk)),
            "params": params, "preconditions": [{"kind": "window_exists"}], "steps": self.written(&steps), "verify": self.checks(&steps),
        });
        // A window that the tool opens is not the one that was in front.
        if self.is_for_any_window && self.steps.iter().all(|taken| taken.windows <= first.windows) {
            tool["window"] = "front".into();
        }
        Ok(tool)
    }
}

impl Pack {
    /// A pack with no tools. An app that has no id gets one from its name.
    pub fn empty(bundle_id: &str, app_name: &str, app_version: &str) -> Result<Self> {
        let id =
            if bundle_id.is_empty() { name_from(app_name, "app") } else { bundle_id.to_owned() };
        let head = json!({"format_version": FORMAT, "bundle_id": id, "app_name": app_name, "app_version": app_version, "platform": Platform::current(), "tools": []});
        Self::from_document(&head)
    }

    pub(super) fn from_document(document: &Value) -> Result<Self> {
        read(&json::compact(document), "the changed pack").into_pack()
    }

    /// The pack with these of its tools alone, and no fix in waiting.
    pub fn only(&self, names: &[&str]) -> Result<Self> {
        let mut document = self.document.clone();
        document["tools"] = self
            .written_tools()
            .filter(|tool| names.iter().any(|name| tool["name"] == *name))
            .cloned()
            .collect();
        document.as_object_mut().map(|fields| fields.shift_remove("healed_pending"));
        Self::from_document(&document)
    }

    fn written_tools(&self) -> impl Iterator<Item = &Value> {
        self.document["tools"].as_array().into_iter().flatten()
    }

    /// Each takes the place of the tool of its name, or else goes last. All else stays.
    fn merged<'t>(&self, format: u32, tools: impl Iterator<Item = &'t Value>) -> Value {
        let mut document = self.document.clone();
        let mut all = self.written_tools().cloned().collect::<Vec<_>>();
        for tool in tools {
            match all.iter_mut().find(|known| known["name"] == tool["name"]) {
                Some(known) => known.clone_from(tool),
                None => all.push(tool.clone()),
            }
        }
        document["tools"] = all.into();
        document["format_version"] = self.format.max(format).into();
        document
    }

    pub fn with_tool(&self, tool: &Value) -> Result<Self> {
        Self::from_document(&self.merged(FORMAT, [tool].into_iter()))
    }

    /// With these tools of another pack, and the hosts in which they work.
    pub fn with_tools_of(&self, other: &Self, names: &[&str]) -> Result<Self> {
        let mut document = self.merged(
            other.format,
            other.written_tools().filter(|tool| names.iter().any(|name| tool["name"] == *name)),
        );
        let mut hosts = document["hosts"].as_array().cloned().unwrap_or_default();
        for host in other.document["hosts"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|_| !other.hosts.is_empty())
        {
            hosts.extend((!hosts.contains(host)).then(|| host.clone()));
            document["hosts"] = json!(hosts);
        }
        Self::from_document(&document)
    }
}
