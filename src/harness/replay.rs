//! Measures recordings.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::OnceLock;

use super::recording::{Recording, round_of};
use super::runner::{Harness, RecordedAnchors, TrialGroup, repeated};
use super::trial::{AppRecord, Check};
use super::witness::{GroundTruth, Truth, Witness};
use super::{KNOCK_OUT, MUTATED, VERIFY, rank_of, targets};
use crate::anchor::{Explanation, View, explain};
use crate::backend::App;
use crate::backend::replay::RecordedApp;
use crate::base::Result;
use crate::pack::Pack;
use crate::runtime::verify::verify;
use crate::tree::file::TreeFile;

fn has_truth(file: &TreeFile) -> bool {
    file.truth.iter().any(Option::is_some)
}

fn truth_between(baseline: &TreeFile, later: &TreeFile) -> Truth {
    if std::ptr::eq(baseline, later) && !has_truth(baseline) {
        return Truth::of_itself(&baseline.tree);
    }
    if !has_truth(baseline) || !has_truth(later) {
        return Truth::by_layout(&baseline.tree, &later.tree);
    }
    let mut truth = Truth::by_ids(&baseline.truth, &later.truth, Witness::Recording);
    let unsure: HashSet<&String> = later.header.truth_unsure.iter().collect();
    for (ground_truth, id) in truth.0.iter_mut().zip(&baseline.truth) {
        if id.as_ref().is_some_and(|id| unsure.contains(id)) {
            *ground_truth = GroundTruth::Unknown;
        }
    }
    truth
}

/// One recording, with what all of its rounds share.
struct Source<'r> {
    recording: &'r Recording,
    pack: Option<&'r Pack>,
    subject: OnceLock<Result<RecordedAnchors<'r>>>,
}

impl Recording {
    /// Its rounds, in the order in which they are shown.
    fn rounds(&self, with_anchors: bool) -> Vec<&str> {
        let baseline = self.baseline.as_ref().filter(|_| with_anchors);
        let states =
            baseline.into_iter().flat_map(|baseline| [baseline].into_iter().chain(&self.later));
        let mut rounds: Vec<&str> = Vec::new();
        let all = (states.map(|state| round_of(&state.header)))
            .chain(baseline.into_iter().flat_map(|_| [KNOCK_OUT, MUTATED]))
            .chain(baseline.filter(|file| !file.header.origin.pack.is_empty()).map(|_| VERIFY))
            .chain(self.call_recording.iter().flat_map(|call_recording| call_recording.rounds()));
        all.for_each(|round| rounds.extend((!rounds.contains(&round)).then_some(round)));
        rounds.sort_by_key(|round| rank_of(round));
        rounds
    }
}

impl Harness<'_> {
    /// Each recording's pack is the first of `packs` that has its id.
    pub fn replay(&mut self, recordings: &[Recording], packs: &[Pack]) -> Result<()> {
        let source = |recording| {
            let AppRecord { platform, origin, .. } = Recording::app(recording);
            let fits = |pack: &&Pack| {
                pack.bundle_id.eq_ignore_ascii_case(&origin.pack) && pack.runs_on(platform)
            };
            Source { recording, pack: packs.iter().find(fits), subject: OnceLock::new() }
        };
        let sources: Vec<Source> = recordings.iter().map(source).collect();
        let with_anchors = self.options.tool_cycles.is_none();
        let mut parts: Vec<(&Source, &str)> = Vec::new();
        for source in &sources {
            let rounds = source.recording.rounds(with_anchors).into_iter();
            parts.extend(rounds.filter(|round| self.wants(round)).map(|round| (source, round)));
        }
        self.run_parts(&vec![1; parts.len()], |harness, at| {
            let (source, round) = parts[at];
            let app = source.recording.app().with_risks_of(source.pack);
            harness.observer.started(&app.name, round);
            harness.run.add_app(app);
            if let Some(baseline) = source.recording.baseline.as_ref().filter(|_| with_anchors) {
                harness.replay_anchors(source, baseline, round)?;
            }
            harness.replay_pack(source, round)?;
            harness.observer.finished(1, &harness.run);
            Ok(())
        })
    }

    fn replay_anchors<'r>(
        &mut self,
        source: &Source<'r>,
        baseline: &'r TreeFile,
        round: &str,
    ) -> Result<()> {
        let tree = &baseline.tree;
        let is_labelled = has_truth(baseline);
        // Converted data sets have no element states, and have ground truth only for their targets.
        let is_target = |&id: &usize| match baseline.truth[id] {
            Some(_) => tree[id].states.is_none() || targets::is_target(tree, id),
            None => !is_labelled && targets::is_target(tree, id),
        };
        let targets = || {
            tree.ids()
                .skip(1)
                .filter(is_target)
                .filter(|&id| !targets::is_in_personal_menu(tree, id))
                .collect()
        };
        let subject =
            source.subject.get_or_init(|| self.record(&source.recording.name, tree, targets()));
        let subject = subject.as_ref().map_err(Clone::clone)?;
        for state in [baseline].into_iter().chain(&source.recording.later) {
            if round_of(&state.header) == round {
                self.interrupt.check()?;
                let group = TrialGroup { round, perturbation: &state.header.state };
                self.try_all(subject, group, &state.tree, &truth_between(baseline, state))?;
            }
        }
        match round {
            KNOCK_OUT => {
                let doubled = repeated(baseline.truth.iter().flatten());
                self.knock_out(subject, |id| {
                    baseline.truth[id].as_ref().is_some_and(|truth| doubled.contains(truth))
                })
            }
            MUTATED => self.mutate(subject),
            _ => Ok(()),
        }
    }

    fn replay_pack(&mut self, source: &Source, round: &str) -> Result<()> {
        let Recording { name, baseline, call_recording, .. } = source.recording;
        let verified =
            baseline.as_ref().filter(|file| round == VERIFY && !file.header.origin.pack.is_empty());
        let call_recording = call_recording
            .as_ref()
            .filter(|call_recording| call_recording.rounds().any(|recorded| recorded == round));
        let group = Some(TrialGroup { round, perturbation: round });
        let Some(pack) = source.pack else {
            if verified.is_some() || call_recording.is_some() {
                let id = source.recording.app().origin.pack;
                self.skip(
                    name,
                    group,
                    format!("there is no pack {id} to try; give it with --pack"),
                );
            }
            return Ok(());
        };
        if let Some(Err(problem)) = verified.map(|file| self.check_tools(name, file, pack)) {
            self.skip(name, group, problem.message);
        }
        call_recording
            .map_or(Ok(()), |call_recording| self.replay_calls(name, call_recording, round, pack))
    }

    fn check_tools(&mut self, name: &str, file: &TreeFile, pack: &Pack) -> Result<()> {
        let app = RecordedApp::new(&file.header, file.tree.clone());
        let found = verify(pack, &app, &Arc::new(app.accessibility().capture()?))?;
        for tool in &found.tools {
            let failed = tool
                .anchors
                .iter()
                .map(|&at| &found.anchors[at])
                .find(|checked| checked.standing.is_failure());
            let explanation = failed.map(|checked| {
                let wanted = checked.anchor.describe();
                let reason = checked.reason.clone();
                let Some(own) = checked.explanation.clone() else {
                    return Explanation { wanted, reason, ..Explanation::default() };
                };
                // Its paths cover only the tool's windows.
                let Explanation { candidates, probably_at, .. } =
                    explain(&View::new(&file.tree), checked.anchor, true);
                Explanation { candidates, probably_at, ..own }
            });
            let picture = explanation
                .as_ref()
                .and_then(|explanation| self.run.picture(&file.tree, explanation, [None; 2]));
            let status = tool.status(&found.anchors);
            let tool = tool.tool.name.clone();
            self.run.checks.push(Check {
                app: name.to_owned(),
                tool,
                status,
                explanation,
                picture,
            });
        }
        Ok(())
    }
}
