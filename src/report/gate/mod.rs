//! The gate: compares a run with what is expected of it.

mod cases;
mod exact;
#[cfg(test)]
mod properties;
mod rates;
pub mod ratios;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

pub use self::cases::{Cases, State};
use self::cases::{Family, Group, States};
use super::verification_status::Known;
use super::{Stored, without_flags, word};
use crate::anchor::{Cause, Explanation};
use crate::base::text::counted;
use crate::base::{Exit, Home, Result};
use crate::harness::{KNOCK_OUT, Skip, VERIFY, filter};
use crate::tree::label;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// A benchmark ratio is at least as high as expected.
    Met,
    Improvement,
    /// It has no expectation yet.
    New,
    /// The run skipped it.
    Skipped,
    /// A live rate fell by no more than chance explains.
    Noise,
    Regression,
    Wrong,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub change: Change,
    /// Each of these four is empty if the finding covers more than one.
    pub app: String,
    pub round: String,
    pub perturbation: String,
    pub subject: String,
    pub what: String,
    /// What the report gives as the cause, in the words that `vent run` has.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub remedy: String,
    /// The command that shows why.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub explain: String,
}

impl Finding {
    fn new(change: Change, place: [&str; 4], what: String) -> Self {
        let [app, round, perturbation, subject] = place.map(str::to_owned);
        Self {
            change,
            app,
            round,
            perturbation,
            subject,
            what,
            reason: String::new(),
            cause: None,
            remedy: String::new(),
            explain: String::new(),
        }
    }

    fn about(change: Change, group: &Group, subject: &str, what: String) -> Self {
        Self::new(change, [&group.app, &group.round, &group.perturbation, subject], what)
    }

    pub fn of_skip(skip: &Skip) -> Self {
        Self::new(
            Change::Skipped,
            [&skip.app, &skip.round, &skip.perturbation, ""],
            skip.reason.clone(),
        )
    }

    pub fn of_run(what: &str) -> Self {
        Self::new(Change::Regression, [""; 4], what.to_owned())
    }

    pub fn fails(&self) -> bool {
        self.change >= Change::Regression
    }

    /// As in `mousepad, content, dialog`.
    pub fn place(&self) -> String {
        let perturbation = if self.perturbation == self.round { "" } else { &self.perturbation };
        let parts = [&*self.app, &self.round, perturbation, &self.subject];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    }

    /// The place, if there is one, and what was found there.
    pub fn message(&self) -> String {
        let place = self.place();
        if place.is_empty() { self.what.clone() } else { format!("{place}: {}", self.what) }
    }
}

/// The exit code that the most severe finding calls for.
pub fn exit_code(findings: &[Finding]) -> Exit {
    match findings.iter().map(|finding| finding.change).max() {
        Some(Change::Wrong) => Exit::WrongBinding,
        Some(Change::Regression) => Exit::Failed,
        _ => Exit::Passed,
    }
}

/// Limits a comparison to some apps and rounds. An empty list selects all.
#[derive(Default)]
pub struct Scope<'a> {
    pub apps: &'a [String],
    pub rounds: &'a [String],
}

impl Scope<'_> {
    /// A name that neither side has would narrow the comparison unnoticed.
    pub fn check(&self, sides: [&Cases; 2]) -> Result<()> {
        let groups = || sides.iter().flat_map(|side| side.groups.keys());
        let apps: BTreeSet<&str> = groups().map(|group| &*group.app).collect();
        let rounds: BTreeSet<&str> = groups().map(|group| &*group.round).collect();
        for (noun, wanted, known) in [("app", self.apps, apps), ("round", self.rounds, rounds)] {
            filter::check(wanted, &Vec::from_iter(known), |name| {
                format!("neither the report nor the expectations have the {noun} `{name}`")
            })?;
        }
        Ok(())
    }
}

impl Cases {
    /// Takes out the groups that are in scope, and leaves the rest.
    pub fn split_off(&mut self, scope: &Scope) -> Self {
        let (groups, rest) =
            std::mem::take(&mut self.groups).into_iter().partition(|(group, _)| {
                filter::selects(scope.apps, &group.app)
                    && filter::selects(scope.rounds, &group.round)
            });
        self.groups = rest;
        let mut taken = Self { is_live: self.is_live, groups, tools: self.tools.clone() };
        taken.tools.retain(|(app, _), _| filter::selects(scope.apps, app));
        taken
    }

    fn tools(&self) -> BTreeSet<(&str, &str)> {
        let of_tools = self.groups.iter().filter(|(group, _)| group.family == Family::Calls);
        of_tools
            .flat_map(|(group, states)| {
                states.keys().map(|subject| (&*group.app, tool_of(subject)))
            })
            .collect()
    }
}

fn tool_of(subject: &str) -> &str {
    subject.rsplit_once(" #").map_or(subject, |(tool, _)| tool)
}

fn noun(family: Family) -> &'static str {
    ["anchor", "call", "tool"][family as usize]
}

/// Keys anchors by path, because a label may have had a user's name scrubbed on only one machine.
fn by_place<'s>(group: &Group, states: &'s States) -> BTreeMap<(&'s str, bool), (&'s str, State)> {
    let place = |subject: &'s str| {
        let path = subject.rsplit_once(" at ").filter(|_| group.family == Family::Anchors);
        (path.map_or(subject, |(_, path)| path), subject.starts_with(cases::HEALING))
    };
    states.iter().map(|(subject, state)| (place(subject), (subject.as_str(), *state))).collect()
}

fn compare_cases(group: &Group, old: &States, new: &States, findings: &mut Vec<Finding>) {
    let old = by_place(group, old);
    let mut new = by_place(group, new);
    for (place, (subject, was)) in old {
        let is = new.remove(&place).map_or(State::NotRun, |(_, is)| is);
        let change = match is.rank().cmp(&was.rank()) {
            _ if is == State::Wrong => continue,
            _ if is.has_lost_evidence(was) => Change::Regression,
            std::cmp::Ordering::Equal => continue,
            std::cmp::Ordering::Greater if is != State::NotRun => Change::Improvement,
            _ => Change::Regression,
        };
        findings.push(Finding::about(
            change,
            group,
            subject,
            format!("{} -> {}", word(was), word(is)),
        ));
    }
    report_new_cases(group, new.into_values(), findings);
}

/// A rate would hide the trials that are no longer judged.
fn lost_evidence(group: &Group, old: &States, new: &States) -> Option<String> {
    let counts = |state: &State| state.success().is_some() || *state == group.usual();
    let [was, is] = [old, new].map(|states| states.values().filter(|state| counts(state)).count());
    // Calls are shuffled, so only anchors can be followed one by one.
    let is_unjudged = |(subject, state): (&String, &State)| {
        group.family == Family::Anchors
            && counts(state)
            && new.get(subject).is_some_and(|now| !counts(now))
    };
    let judged = is.min(was - old.iter().filter(|&case| is_unjudged(case)).count());
    if judged < was {
        return Some(format!(
            "only {judged} of its {} are still judged",
            counted(was, noun(group.family))
        ));
    }
    (new.len() < old.len()).then(|| {
        format!("only {} of its {} were tried", new.len(), counted(old.len(), noun(group.family)))
    })
}

/// A lower risk is served with fewer questions, and a call with no witness passes on vent's word.
fn compare_tools(expected: &Cases, found: &Cases, findings: &mut Vec<Finding>) {
    let called = found.tools();
    let is_live_outside_knock_out = |app: &str| {
        found.is_live
            && found.groups.keys().any(|group| group.app == app && group.round != KNOCK_OUT)
    };
    for (key @ (app, tool), was) in &expected.tools {
        let is = found.tools.get(key).copied().unwrap_or_default();
        let mut add =
            |what| findings.push(Finding::new(Change::Regression, [app, "", "", tool], what));
        if let Some((was, is)) = was.risk.zip(is.risk).filter(|(was, is)| is < was) {
            add(format!("its risk was lowered from {} to {}", was.name(), is.name()));
        }
        if was.witnessed
            && !is.witnessed
            && is_live_outside_knock_out(app)
            && called.contains(&(app, tool))
        {
            add("no witness judges its calls any more".to_owned());
        }
    }
}

/// A new failing check is a regression until the pack is fixed or the failure is accepted.
fn report_new_cases<'s>(
    group: &Group,
    cases: impl Iterator<Item = (&'s str, State)>,
    findings: &mut Vec<Finding>,
) {
    let mut count = 0;
    let mut misses = 0;
    for (subject, state) in cases {
        count += 1;
        misses += usize::from(state.success() == Some(false));
        if group.family == Family::Checks && state == State::Failed {
            findings.push(Finding::about(
                Change::Regression,
                group,
                subject,
                "it fails, and no expectation says that it may".to_owned(),
            ));
        }
    }
    if count > 0 {
        let what = format!(
            "{} with no expectation, of which {misses} missed",
            counted(count, noun(group.family))
        );
        findings.push(Finding::about(Change::New, group, "", what));
    }
}

/// Returns the findings, most severe last.
pub fn compare(expected: &Cases, found: &Cases) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_live = expected.is_live || found.is_live;
    let apps: BTreeSet<&str> = found.groups.keys().map(|group| &*group.app).collect();
    let rounds: BTreeSet<(&str, &str)> =
        found.groups.keys().map(|group| (&*group.app, &*group.round)).collect();
    let mut missing = BTreeSet::new();
    for (group, old) in &expected.groups {
        let app = &*group.app;
        let round = &*group.round;

        match found.groups.get(group) {
            None if !apps.contains(app) => {
                _ = missing.insert(([app, "", "", ""], "the app went missing".to_owned()))
            }
            None if !rounds.contains(&(app, round)) => {
                _ = missing.insert(([app, round, "", ""], "the round went missing".to_owned()))
            }
            None => {
                _ = missing.insert((
                    [app, round, &group.perturbation, ""],
                    format!("its {}s went missing", noun(group.family)),
                ))
            }
            Some(new) if !is_live || group.family == Family::Checks => {
                compare_cases(group, old, new, &mut findings)
            }
            Some(new) => missing.extend(
                lost_evidence(group, old, new)
                    .map(|what| ([app, round, &group.perturbation, ""], what)),
            ),
        }
    }
    if is_live {
        let tools = found.tools();
        let gone = expected
            .tools()
            .into_iter()
            .filter(|tool| apps.contains(tool.0) && !tools.contains(tool));
        missing.extend(
            gone.map(|(app, tool)| ([app, "", "", tool], "the tool went missing".to_owned())),
        );
        findings.extend(rates::compare(expected, found));
    }
    findings.extend(
        missing.into_iter().map(|(place, what)| Finding::new(Change::Regression, place, what)),
    );
    compare_tools(expected, found, &mut findings);
    for (group, states) in &found.groups {
        let all = || states.iter().map(|(subject, state)| (subject.as_str(), *state));
        if !expected.groups.contains_key(group) {
            report_new_cases(group, all(), &mut findings);
        }
        let wrong = all().filter(|(_, state)| *state == State::Wrong);
        findings.extend(wrong.map(|(subject, _)| {
            Finding::about(Change::Wrong, group, subject, "a witness found it wrong".to_owned())
        }));
    }
    findings.sort_by(|a, b| (a.change, &a.app, &a.round).cmp(&(b.change, &b.app, &b.round)));
    findings
}

/// Why each case missed, by its app, perturbation and name.
fn explanations(report: &Stored) -> HashMap<[String; 3], Explanation> {
    match report {
        Stored::Harness(report) => {
            let run = &report.run;
            let trials = run.trials.iter().zip(super::case_names(&run.trials)).filter_map(
                |(trial, name)| {
                    Some((
                        [trial.app.clone(), trial.perturbation.clone(), name],
                        trial.explanation.clone()?,
                    ))
                },
            );
            let checks = run.checks.iter().filter_map(|check| {
                Some((
                    [&*check.app, VERIFY, &check.tool].map(str::to_owned),
                    check.explanation.clone()?,
                ))
            });
            trials.chain(checks).collect()
        }
        Stored::Verify(report) => (report.tools.iter())
            .filter_map(|tool| {
                let failed = tool
                    .anchors
                    .iter()
                    .filter_map(|&at| report.anchors.get(at))
                    .find(|anchor| anchor.cause.is_some())?;
                let name = label::describe(
                    &failed.role,
                    failed.recorded_labels.first().map_or("", String::as_str),
                );
                let reason = match failed.live_label.as_deref() {
                    None | Some("") => format!("{name}: {}", failed.cause?.in_words()),
                    Some(now) => format!("{name} is now \"{now}\""),
                };
                Some((
                    ["", VERIFY, &tool.name].map(str::to_owned),
                    Explanation { reason, cause: failed.cause, ..Explanation::default() },
                ))
            })
            .collect(),
    }
}

/// Adds to each failing finding its cause, and a command that reruns only that part.
pub fn explain(findings: &mut [Finding], report: &Stored, home: &Home) {
    let mut known = explanations(report);
    for finding in findings.iter_mut().filter(|finding| finding.fails()) {
        let app = if matches!(report, Stored::Verify(_)) { "" } else { &finding.app };
        if let Some(found) =
            known.remove(&[app, &finding.perturbation, &finding.subject].map(str::to_owned))
        {
            (finding.reason, finding.cause, finding.remedy) =
                (found.reason, found.cause, found.remedy);
        }
        let mut words: Vec<String>;
        match report {
            Stored::Verify(report) => {
                // A report holds no path, so a pack that is not installed is found by what this machine has kept.
                let file = Known::pack_file(home, &report.app.bundle_id);
                let pack = report
                    .replay
                    .as_ref()
                    .map(|replay| &replay.pack)
                    .or(file.as_ref())
                    .unwrap_or(&report.app.bundle_id);
                words = ["vent", "verify", pack, "--explain"].map(str::to_owned).into();
                words.extend(
                    report
                        .replay
                        .iter()
                        .flat_map(|replay| ["--recording".to_owned(), replay.recording.clone()]),
                );
            }
            Stored::Harness(report) => {
                words = without_flags(
                    &report.command,
                    &["--only", "--round", "--save", "--min-survival", "--min-pass-rate"],
                );
                let app =
                    Some(("--only", &finding.app)).filter(|_| report.source != super::Source::App);
                for (flag, name) in app
                    .into_iter()
                    .chain([("--round", &finding.round)])
                    .filter(|(_, name)| !name.is_empty())
                {
                    words.extend(if name.starts_with('-') {
                        vec![format!("{flag}={name}")]
                    } else {
                        vec![flag.to_owned(), name.clone()]
                    });
                }
                // Avoid overwriting the report that is being gated.
                words.extend(["--out", "reports/why"].map(str::to_owned));
            }
        }
        finding.explain = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    }
}
