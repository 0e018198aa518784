//! A run's results in the form that the gate compares and stores as expectations.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::{ErrorKind, Problem, Result, is_default, json};
use crate::harness::{Healing, KNOCK_OUT, Kind, Trial, VERIFY, Verdict, Witness};
use crate::pack::Risk;
use crate::report::stored::{read_file, top_level_keys};
use crate::report::{Report, Source, Stored, case_names};
use crate::runtime::verify::ToolStatus;

const VERSION: u32 = 1;
const KIND: ErrorKind = ErrorKind::ExpectationsInvalid;
/// A short file can expand to very many cases. The bundled recordings have 9,000.
const MAX_CASES: usize = 5_000_000;
/// Starts the name of the case that judges what healing proposed for a trial.
pub const HEALING: &str = "healing of ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Anchors,
    Calls,
    Checks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Survived,
    Absent,
    Lost,
    Ambiguous,
    Wrong,
    Unverifiable,
    Passed,
    Refused,
    Failed,
    /// The call was counted apart.
    PassedApart,
    RefusedApart,
    Verified,
    PartlyVerified,
    NotReachable,
    /// The run has no such trial.
    NotRun,
}

impl State {
    /// Higher is better. A result that is no longer measured is worse than a good one.
    pub fn rank(self) -> u8 {
        match self {
            Self::Survived | Self::Passed | Self::Verified => 7,
            Self::Absent | Self::PassedApart | Self::PartlyVerified => 6,
            Self::RefusedApart => 5,
            Self::Unverifiable | Self::NotReachable => 4,
            Self::Lost | Self::Ambiguous | Self::Refused => 3,
            Self::Failed => 2,
            Self::NotRun => 1,
            Self::Wrong => 0,
        }
    }

    /// Whether it passed, or `None` for a state that rates exclude.
    pub fn success(self) -> Option<bool> {
        match self {
            Self::Survived | Self::Passed => Some(true),
            Self::Lost | Self::Ambiguous | Self::Refused | Self::Failed | Self::Wrong => {
                Some(false)
            }
            _ => None,
        }
    }

    /// Whether less is known of a case than before, even if that took a miss out of the count.
    pub fn has_lost_evidence(self, was: Self) -> bool {
        let is_mended_check = matches!(self, Self::Verified | Self::PartlyVerified);
        (was.is_measured() && !self.is_measured())
            || (was.success().is_some() && self.success().is_none() && !is_mended_check)
    }

    pub fn is_measured(self) -> bool {
        !matches!(self, Self::Unverifiable | Self::NotReachable | Self::NotRun)
    }

    fn of_trial(trial: &Trial) -> Self {
        match trial.verdict {
            Verdict::Survived => Self::Survived,
            Verdict::Absent => Self::Absent,
            Verdict::Lost => Self::Lost,
            Verdict::Ambiguous => Self::Ambiguous,
            Verdict::Wrong => Self::Wrong,
            Verdict::Unverifiable => Self::Unverifiable,
            Verdict::Passed if !trial.present => Self::PassedApart,
            Verdict::Refused if !trial.present => Self::RefusedApart,
            Verdict::Passed => Self::Passed,
            Verdict::Refused => Self::Refused,
            Verdict::Failed => Self::Failed,
        }
    }

    fn of_healing(healing: Healing, is_present: bool) -> Self {
        match healing {
            Healing::Mended => Self::Survived,
            Healing::Refused if is_present => Self::Lost,
            Healing::Refused => Self::Absent,
            Healing::Wrong => Self::Wrong,
            Healing::Unverifiable => Self::Unverifiable,
        }
    }

    fn of_status(status: ToolStatus) -> Self {
        match status {
            ToolStatus::Verified => Self::Verified,
            ToolStatus::PartlyVerified => Self::PartlyVerified,
            ToolStatus::NotReachable => Self::NotReachable,
            ToolStatus::Failed => Self::Failed,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    pub app: String,
    pub round: String,
    pub perturbation: String,
    pub family: Family,
}

impl Group {
    /// What a case is expected to be unless the file says otherwise.
    pub fn usual(&self) -> State {
        match (self.family, self.round == KNOCK_OUT) {
            (Family::Anchors, false) => State::Survived,
            (Family::Anchors, true) => State::Absent,
            (Family::Calls, false) => State::Passed,
            (Family::Calls, true) => State::RefusedApart,
            (Family::Checks, _) => State::Verified,
        }
    }

    fn of_checks(app: &str) -> Self {
        let [app, round, perturbation] = [app, VERIFY, VERIFY].map(str::to_owned);
        Self { app, round, perturbation, family: Family::Checks }
    }
}

pub type States = BTreeMap<String, State>;

#[derive(Clone, Default)]
pub struct Cases {
    /// Live results vary from run to run, and are compared as rates.
    pub is_live: bool,
    pub groups: BTreeMap<Group, States>,
    /// By app and name.
    pub tools: BTreeMap<(String, String), ToolFacts>,
}

/// What must not be weakened about a tool, whatever the results of its calls.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolFacts {
    #[serde(default, skip_serializing_if = "is_default")]
    pub risk: Option<Risk>,
    /// The app's own record judges its calls.
    #[serde(default, skip_serializing_if = "is_default")]
    pub witnessed: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    expected_version: u32,
    live: bool,
    apps: BTreeMap<String, StoredApp>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredApp {
    /// By round and perturbation, the cases whose result is not the usual one.
    rounds: BTreeMap<String, BTreeMap<String, BTreeMap<Family, States>>>,
    /// Every case, listed once for all rounds.
    subjects: BTreeMap<Family, BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    tools: BTreeMap<String, ToolFacts>,
}

impl Cases {
    pub fn of(stored: &Stored) -> Self {
        match stored {
            Stored::Harness(report) => Self::of_run(report),
            Stored::Verify(report) => {
                let states = report
                    .tools
                    .iter()
                    .map(|tool| (tool.name.clone(), State::of_status(tool.status)));
                // The harness names a recording after its folder.
                let folder = report
                    .replay
                    .as_ref()
                    .and_then(|replay| Path::new(&replay.recording).file_name()?.to_str());
                Self {
                    is_live: false,
                    groups: [(
                        Group::of_checks(folder.unwrap_or(&report.app.name)),
                        states.collect(),
                    )]
                    .into(),
                    tools: BTreeMap::new(),
                }
            }
        }
    }

    fn of_run(report: &Report) -> Self {
        let mut cases = Self { is_live: report.source != Source::Recording, ..Self::default() };
        for (trial, name) in report.run.trials.iter().zip(case_names(&report.run.trials)) {
            let [app, round, perturbation] =
                [&trial.app, &trial.round, &trial.perturbation].map(String::clone);
            let family = if trial.kind == Kind::Tool { Family::Calls } else { Family::Anchors };
            let states =
                cases.groups.entry(Group { app, round, perturbation, family }).or_default();
            let state = State::of_trial(trial);
            let healed = trial.healing.map(|healing| {
                (format!("{HEALING}{name}"), State::of_healing(healing, trial.present))
            });
            // Of two trials with one name, the worse counts.
            states
                .entry(name)
                .and_modify(|known| {
                    *known = std::cmp::min_by_key(*known, state, |state| state.rank())
                })
                .or_insert(state);
            states.extend(healed);
            if trial.witness == Witness::Record {
                cases
                    .tools
                    .entry((trial.app.clone(), trial.subject.clone()))
                    .or_default()
                    .witnessed = true;
            }
        }
        for app in &report.run.apps {
            for (tool, &risk) in &app.risks {
                cases.tools.entry((app.name.clone(), tool.clone())).or_default().risk = Some(risk);
            }
        }
        for check in &report.run.checks {
            cases
                .groups
                .entry(Group::of_checks(&check.app))
                .or_default()
                .insert(check.tool.clone(), State::of_status(check.status));
        }
        cases
    }

    /// Reads expectations or an earlier report, and says whether it was expectations.
    pub fn read(path: &Path) -> Result<(Self, bool)> {
        let (text, name) = read_file(path, "report.json")?;
        if top_level_keys(&text, KIND, &name)?.iter().any(|key| key.ends_with("report_version")) {
            return match Stored::parse(&text, &name)? {
                Stored::Harness(report) if report.partial => {
                    Err(Problem::invalid(KIND, format!("{name} is from a run that was cut short"))
                        .hint("compare with a complete run"))
                }
                report => Ok((Self::of(&report), false)),
            };
        }
        let file: File = json::parse_versioned(&text, KIND, &name, ("expected_version", VERSION))?;
        let mut cases = Self { is_live: file.live, ..Self::default() };
        let mut count = 0;
        for (app, StoredApp { rounds, subjects, tools }) in file.apps {
            cases.tools.extend(tools.into_iter().map(|(tool, facts)| ((app.clone(), tool), facts)));
            for (round, perturbation, family, exceptions) in flattened(rounds) {
                let group = Group { app: app.clone(), round, perturbation, family };
                let mut states: States = subjects
                    .get(&family)
                    .into_iter()
                    .flatten()
                    .map(|subject| (subject.clone(), group.usual()))
                    .collect();
                states.extend(exceptions);
                count += states.len();
                if count > MAX_CASES {
                    return Err(Problem::invalid(
                        KIND,
                        format!("{name} expands to more than {MAX_CASES} cases"),
                    )
                    .hint("gate each app by itself"));
                }
                states.retain(|_, state| *state != State::NotRun);
                cases.groups.insert(group, states);
            }
        }
        Ok((cases, true))
    }

    /// Sorted, with a line for each subject and each unusual result, so that a change is a small diff.
    pub fn to_json(&self) -> String {
        let mut apps: BTreeMap<String, StoredApp> = BTreeMap::new();
        for (group, states) in &self.groups {
            apps.entry(group.app.clone())
                .or_default()
                .subjects
                .entry(group.family)
                .or_default()
                .extend(states.keys().cloned());
        }
        for (group, states) in &self.groups {
            let app = apps.entry(group.app.clone()).or_default();
            let state = |subject: &String| {
                (subject.clone(), states.get(subject).copied().unwrap_or(State::NotRun))
            };
            let exceptions = app.subjects[&group.family]
                .iter()
                .map(state)
                .filter(|(_, state)| *state != group.usual());
            let round = app.rounds.entry(group.round.clone()).or_default();
            round
                .entry(group.perturbation.clone())
                .or_default()
                .insert(group.family, exceptions.collect());
        }
        for ((app, tool), facts) in &self.tools {
            apps.get_mut(app)
                .into_iter()
                .for_each(|app| _ = app.tools.insert(tool.clone(), *facts));
        }
        json::by_lines(&File { expected_version: VERSION, live: self.is_live, apps })
    }

    pub fn count(&self, fits: impl Fn(State) -> bool) -> usize {
        self.groups.values().flat_map(States::values).filter(|&&state| fits(state)).count()
    }
}

fn flattened(
    rounds: BTreeMap<String, BTreeMap<String, BTreeMap<Family, States>>>,
) -> Vec<(String, String, Family, States)> {
    let mut all = Vec::new();
    for (round, perturbations) in rounds {
        for (perturbation, families) in perturbations {
            all.extend(
                families
                    .into_iter()
                    .map(|(family, states)| (round.clone(), perturbation.clone(), family, states)),
            );
        }
    }
    all
}
