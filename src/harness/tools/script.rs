//! A suite's description of an app's tools: the arguments and the expected results.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::base::text::{as_pattern, choices_hint, fits_pattern, shortened};
use crate::base::{ErrorKind, Home, Problem, Result};
use crate::harness::suite::HomePath;
use crate::pack::store::Store;
use crate::pack::{self, Operand, Pack};
use crate::runtime::Value;

/// Named pieces of text: a call's arguments, or the facts that an app keeps outside its tree.
pub type Texts = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    /// A pack's name, or a file relative to the suite. The app's own name is tried by default.
    pack: Option<String>,
    #[serde(skip)]
    from_file: Option<Pack>,
    /// The options of a `vent serve`, whose built-in tools are then called instead of a pack's.
    pub server: Vec<Template>,
    pub server_environment: BTreeMap<String, Template>,
    /// Files, and folders with all that is in them, whose content is a fact.
    pub files: Vec<HomePath>,
    /// A file to which the app writes its facts.
    pub log: Option<HomePath>,
    /// A command that prints the facts as a JSON object, or as lines of `name=text`.
    pub witness: Vec<String>,
    /// A command that brings the app to where a call starts, in place of a restart.
    pub reset: Vec<Template>,
    /// Tools that are not called.
    pub skip: Vec<String>,
    /// The perturbations that put a dialog on top.
    pub blocked: Vec<String>,
    /// For a perturbation, the tools and argument values whose targets it takes away.
    pub gone: BTreeMap<String, Vec<String>>,
    /// By tool, or under `*` for every other one.
    pub calls: BTreeMap<String, CallSpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallSpec {
    /// Sets of arguments. One whose `needs` hold is picked for each call.
    #[serde(default)]
    pub with: Vec<BTreeMap<String, Template>>,
    /// With `server`: the calls that make up the trial.
    #[serde(default)]
    pub steps: Vec<Sent>,
    #[serde(default)]
    needs: BTreeMap<Template, Template>,
    #[serde(default)]
    sets: BTreeMap<Template, Template>,
    #[serde(default)]
    removes: Vec<Template>,
    #[serde(default)]
    may_change: Vec<Template>,
    #[serde(default)]
    returns: Vec<Expected>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sent {
    pub tool: String,
    /// Each string in them is a template.
    #[serde(default)]
    arguments: serde_json::Map<String, Json>,
    /// With no app: variables for later steps, each from a JSON pointer into the result.
    #[serde(default)]
    pub keeps: Texts,
    /// With no app: what the result must have at each pointer.
    #[serde(default)]
    pub expects: BTreeMap<String, Template>,
}

impl Sent {
    /// The parameters of its request.
    pub fn request(&self, variables: &Texts) -> Json {
        let filled = |text: &str| {
            Template::try_from(text.to_owned())
                .map_or(text.to_owned(), |template| template.text(variables))
        };
        let mut arguments = crate::base::json::with_texts(self.arguments.clone().into(), &filled);
        // TOML has no way to write a number that is not known yet.
        if let Some(pid) = arguments["pid"].as_str().and_then(|text| text.parse::<u32>().ok()) {
            arguments["pid"] = pid.into();
        }
        serde_json::json!({"name": self.tool, "arguments": arguments})
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Expected {
    Text(Template),
    /// A text that contains this.
    HasText(Template),
    HasFact(Template),
    /// The text of this fact.
    Fact(Template),
    /// Rows, one of whose columns has this fact's lines, in any order.
    Rows {
        fact: Template,
        #[serde(default)]
        column: usize,
    },
}

/// Text in which `{name}` is an argument.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "Scalar")]
pub struct Template(String);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text, a number, true or false")]
enum Scalar {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

impl TryFrom<Scalar> for Template {
    type Error = &'static str;

    fn try_from(value: Scalar) -> Result<Self, Self::Error> {
        Self::try_from(match value {
            Scalar::Text(text) => text,
            Scalar::Number(number) => number.to_string(),
            Scalar::Flag(flag) => flag.to_string(),
        })
    }
}

impl TryFrom<String> for Template {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Operand::template(&text).map(|_| Self(text))
    }
}

impl Template {
    fn render(&self, variables: &Texts, quote: fn(&str) -> String) -> String {
        // An unknown name is left in place, so it is visible in the resulting mismatch.
        let value =
            |name: &str| variables.get(name).map_or(format!("{{{name}}}"), |text| quote(text));
        Operand::template(&self.0).map(|template| template.render(&value)).unwrap_or_default()
    }

    pub fn text(&self, variables: &Texts) -> String {
        self.render(variables, str::to_owned)
    }

    fn fits(&self, variables: &Texts, text: &str) -> bool {
        fits_pattern(&self.render(variables, as_pattern), text)
    }
}

const EVERY_TOOL: &str = "*";

impl Script {
    pub fn call_of(&self, tool: &str) -> Option<&CallSpec> {
        self.calls.get(tool).or(self.calls.get(EVERY_TOOL))
    }

    pub fn read_pack(&mut self, read: &impl Fn(&str) -> Result<String>) -> Result<()> {
        if let Some(file) = self.pack.as_ref().filter(|name| name.to_lowercase().ends_with(".json"))
        {
            self.from_file = Some(pack::read(&read(file)?, file).into_pack()?);
        }
        Ok(())
    }

    /// A pack that only names the server's tools, because trials are organized by a pack's tools.
    /// Its steps never run.
    fn placeholder_pack(&self, app: &str) -> Result<Pack> {
        let tool = |name| serde_json::json!({"name": name, "risk": "mutating", "steps": [{"op": "raise_window"}]});
        self.calls
            .keys()
            .try_fold(Pack::empty("dev.ventriloquist.toolsets", app, "")?, |pack, name| {
                pack.with_tool(&tool(name))
            })
    }

    pub fn pack_for(&self, home: &Home, app: &str) -> Result<Option<Pack>> {
        let pack = match (&self.from_file, &self.pack) {
            _ if !self.server.is_empty() => self.placeholder_pack(app)?,
            (Some(pack), _) => pack.clone(),
            (None, name) => match Store::load(home).take(name.as_deref().unwrap_or(app)) {
                Err(problem)
                    if problem.kind != ErrorKind::PackInvalid
                        && name.is_none()
                        && self.calls.is_empty() =>
                {
                    return Ok(None);
                }
                entry => entry?.pack,
            },
        };
        let in_suite = |problem: Problem| Problem {
            message: format!("in the suite's calls for {app}: {}", problem.message),
            ..problem
        };
        let mut named = self.calls.keys().filter(|name| *name != EVERY_TOOL).chain(&self.skip);
        named.try_for_each(|name| pack.tool(name).map(drop).map_err(in_suite))?;
        Ok(Some(pack))
    }

    /// Validates against the names of the app's perturbations. Returns an error message and a hint.
    pub fn fault(&self, perturbations: &[String]) -> Option<(String, String)> {
        let known: Vec<&str> = perturbations.iter().map(String::as_str).collect();
        let unknown =
            self.blocked.iter().chain(self.gone.keys()).find(|name| !perturbations.contains(name));
        let is_empty = |spec: &CallSpec| {
            spec.sets.is_empty()
                && spec.removes.is_empty()
                && spec.returns.is_empty()
                && spec.steps.iter().all(|step| step.expects.is_empty())
        };
        let idle = self.calls.iter().find(|(_, spec)| is_empty(spec));
        if let Some((name, _)) =
            self.calls.iter().find(|(_, spec)| spec.steps.is_empty() != self.server.is_empty())
        {
            return Some((
                format!("`{name}` must have `steps` if there is a `server`, and only then"),
                "add what is missing".to_owned(),
            ));
        }
        (unknown.map(|name| {
            (format!("no perturbation is called `{name}`"), choices_hint(name, &known))
        }))
        .or(idle.map(|(name, _)| {
            (
                format!("nothing would show that `{name}` worked"),
                "give it `sets`, `removes` or `returns`".to_owned(),
            )
        }))
    }
}

fn quoted(text: Option<&String>) -> String {
    text.map_or("missing".to_owned(), |text| format!("{:?}", shortened(text, 120)))
}

impl CallSpec {
    pub fn is_possible(&self, variables: &Texts, facts: &Texts) -> bool {
        self.needs.iter().all(|(name, wanted)| {
            facts.get(&name.text(variables)).is_some_and(|fact| wanted.fits(variables, fact))
        })
    }

    /// A fact that the tool should set, and that is neither as it was nor as it should be.
    pub fn damage(&self, variables: &Texts, before: &Texts, after: &Texts) -> Option<String> {
        self.sets.iter().find_map(|(name, wanted)| {
            let name = name.text(variables);
            let now = after.get(&name);
            let is_sound = name == super::facts::TITLE
                || now == before.get(&name)
                || now.is_some_and(|text| wanted.fits(variables, text));
            (!is_sound).then(|| {
                format!("`{name}` was {} and is {}", quoted(before.get(&name)), quoted(now))
            })
        })
    }

    /// A fact that changed although the tool is not meant to touch it.
    pub fn side_effect(&self, variables: &Texts, before: &Texts, after: &Texts) -> Option<String> {
        let is_allowed = |name: &str| {
            let named =
                self.sets.keys().chain(&self.removes).any(|fact| fact.text(variables) == name);
            named
                || name == super::facts::TITLE
                || self.may_change.iter().any(|pattern| pattern.fits(variables, name))
        };
        let name = before
            .keys()
            .chain(after.keys())
            .find(|&name| before.get(name) != after.get(name) && !is_allowed(name))?;
        Some(format!(
            "`{name}` was {} and is {}",
            quoted(before.get(name)),
            quoted(after.get(name))
        ))
    }

    /// Describes the first expected change or returned value that a successful call got wrong.
    pub fn unmet_claim(
        &self,
        variables: &Texts,
        after: &Texts,
        values: &[Value],
    ) -> Option<String> {
        let fact = |name: &Template| after.get(&name.text(variables));
        let unset = self
            .sets
            .iter()
            .find(|(name, wanted)| !fact(name).is_some_and(|text| wanted.fits(variables, text)));
        let kept = self.removes.iter().find(|name| fact(name).is_some());
        if let Some(name) = unset.map(|(name, _)| name).or(kept) {
            return Some(format!("`{}` is {}", name.text(variables), quoted(fact(name))));
        }
        let sorted = |mut lines: Vec<&str>| {
            lines.sort_unstable();
            lines.join("\n")
        };
        self.returns.iter().enumerate().find_map(|(index, expected)| {
            let (wanted, given) = match (expected, values.get(index)) {
                (Expected::Text(wanted), Some(Value::Text { text, .. })) => {
                    (Some(wanted.text(variables)), Some(text.clone()))
                }
                (Expected::Fact(name), Some(Value::Text { text, .. })) => {
                    (fact(name).cloned(), Some(text.clone()))
                }
                (
                    Expected::HasText(name) | Expected::HasFact(name),
                    Some(Value::Text { text, .. }),
                ) => {
                    let part = if matches!(expected, Expected::HasText(_)) {
                        Some(name.text(variables))
                    } else {
                        fact(name).cloned()
                    };
                    (part.clone(), part.filter(|part| text.contains(part)).or(Some(text.clone())))
                }
                (Expected::Rows { fact: name, column }, Some(Value::Rows(page))) => {
                    let cells = page
                        .rows
                        .iter()
                        .map(|row| row.cells.get(*column).map_or("", String::as_str));
                    (
                        fact(name).map(|text| sorted(text.lines().collect())),
                        Some(sorted(cells.collect())),
                    )
                }
                _ => return Some(format!("value {} is missing, or of another kind", index + 1)),
            };
            (wanted != given).then(|| {
                format!(
                    "value {} is {}, and should be {}",
                    index + 1,
                    quoted(given.as_ref()),
                    quoted(wanted.as_ref())
                )
            })
        })
    }
}
