//! Holds a run's settings and results, and turns a tree and its truth into trials.

use std::collections::HashSet;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use super::mutations::{self, Example};
use super::parts::{Part, Shard};
use super::trial::{Healing, Kind, Run, Skip, Trial, Verdict};
use super::witness::{GroundTruth, Truth, Witness};
use super::{KNOCK_OUT, MUTATED, filter, targets};
use crate::anchor::{self, Anchor, Outcome, View};
use crate::base::clock::{Clock, Interrupt};
use crate::base::{Home, Result};
use crate::runtime::healing::{self, Healer};
use crate::tree::{NodeId, Tree};

/// The most edited trees that one perturbation makes, so that a large app costs no more than its size.
/// Past it, knock-out removes several distant targets at once, and a mutation takes a sample.
const MAX_COPIES: usize = 256;
/// Targets that are removed together are at least this far apart, beyond the neighbours that an anchor knows.
const MIN_COPIES: usize = 32;

pub struct Options {
    /// The most anchors to record in each app.
    pub cap: Option<usize>,
    pub seed: u64,
    /// Only these rounds, or all if there are none.
    pub rounds: Vec<String>,
    /// Whether all rounds include `mutated`. A gate on a user's own recordings must not turn red by itself.
    pub mutates: bool,
    /// Whether results may hold app text other than the anchors' labels.
    pub with_text: bool,
    /// Where a live run is written as recordings.
    pub save: Option<PathBuf>,
    /// Call tools instead of resolving anchors, with this many shuffled cycles in each round.
    pub tool_cycles: Option<usize>,
    /// Make the calls through a server process.
    pub via_mcp: bool,
    /// Resolve anchors using the cached tree, as a running server does.
    pub is_warm: bool,
    pub shard: Shard,
    /// How many parts run in parallel.
    pub jobs: usize,
    /// Asked for a proposal for each anchor that is refused or has drifted.
    pub healer: Option<Arc<dyn Healer>>,
    /// Use these anchors instead of recording new ones. Their targets are found in the baseline.
    pub anchors: Option<Vec<Anchor>>,
    /// The resolver under test. It is given a tree and an anchor, and nothing else.
    pub resolver: fn(&View, &Anchor) -> Outcome,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cap: None,
            seed: 0,
            rounds: Vec::new(),
            mutates: false,
            with_text: false,
            save: None,
            tool_cycles: None,
            via_mcp: false,
            is_warm: false,
            shard: Shard::WHOLE,
            jobs: 1,
            healer: None,
            anchors: None,
            resolver: anchor::resolve,
        }
    }
}

pub trait Observer {
    fn planned(&mut self, perturbations: usize);
    fn started(&mut self, app: &str, perturbation: &str);
    /// Called as perturbations end or are skipped, with all results so far.
    fn finished(&mut self, perturbations: usize, run: &Run);
}

pub struct Harness<'a> {
    pub options: &'a Options,
    pub home: &'a Home,
    pub clock: &'a dyn Clock,
    pub interrupt: &'a Interrupt,
    pub observer: &'a mut dyn Observer,
    pub run: Run,
    /// The parts that have ended, in order.
    pub parts: Vec<Part>,
}

/// An app's baseline, with the anchors that were recorded on it.
pub(super) struct RecordedAnchors<'t> {
    pub app: &'t str,
    pub tree: &'t Tree,
    /// The tree as a report may quote it.
    pub masked: Option<Tree>,
    anchors: Vec<(NodeId, Anchor)>,
}

/// The round and perturbation that a trial belongs to.
#[derive(Clone, Copy)]
pub(super) struct TrialGroup<'a> {
    pub round: &'a str,
    pub perturbation: &'a str,
}

impl Harness<'_> {
    pub(super) fn wants(&self, round: &str) -> bool {
        // An element cannot be hidden from the resolver of another process.
        !(self.options.via_mcp && round == KNOCK_OUT)
            && filter::selects(&self.options.rounds, round)
            && (round != MUTATED
                || (self.options.tool_cycles.is_none()
                    && (self.options.mutates || !self.options.rounds.is_empty())))
    }

    pub(super) fn record<'t>(
        &self,
        app: &'t str,
        tree: &'t Tree,
        targets: Vec<NodeId>,
    ) -> Result<RecordedAnchors<'t>> {
        let view = View::new(tree);
        let mut anchors = Vec::new();
        if let Some(given) = &self.options.anchors {
            let found =
                |anchor: &Anchor| Some((anchor::resolve(&view, anchor).node()?, anchor.clone()));
            return Ok(RecordedAnchors {
                app,
                tree,
                masked: None,
                anchors: given.iter().filter_map(found).collect(),
            });
        }
        for target in targets::capped(tree, targets, self.options.cap, self.options.seed) {
            self.interrupt.check()?;
            // Only a password field cannot be recorded.
            anchors.extend(anchor::record(&view, target).ok().map(|anchor| (target, anchor)));
        }
        Ok(RecordedAnchors { app, tree, masked: None, anchors })
    }

    /// Tries every anchor on a later tree.
    pub(super) fn try_all(
        &mut self,
        subject: &RecordedAnchors,
        group: TrialGroup,
        later: &Tree,
        truth: &Truth,
    ) -> Result<()> {
        let view = View::new(later);
        subject
            .anchors
            .iter()
            .try_for_each(|anchored| self.try_one(subject, group, anchored, &view, truth))
    }

    /// Removes each target in turn, except those that the app exposes twice.
    pub(super) fn knock_out(
        &mut self,
        subject: &RecordedAnchors,
        is_doubled: impl Fn(NodeId) -> bool,
    ) -> Result<()> {
        let group = TrialGroup { round: KNOCK_OUT, perturbation: KNOCK_OUT };
        let all: Vec<_> =
            subject.anchors.iter().filter(|(target, _)| !is_doubled(*target)).collect();
        let first = self.run.trials.len();
        let mut order = Vec::new();
        let copies = all.len().min((MAX_COPIES * MAX_COPIES / all.len().max(1)).max(MIN_COPIES));
        for copy in 0..copies {
            self.interrupt.check()?;
            order.extend((copy..all.len()).step_by(copies));
            let batch = || all[copy..].iter().step_by(copies);
            let removed: HashSet<NodeId> = batch().map(|(target, _)| *target).collect();
            let truth = Truth::by_construction(subject.tree, |id| removed.contains(&id));
            let later =
                subject.tree.edited(|id, node| (!removed.contains(&id)).then(|| node.clone()));
            let view = View::new(&later);
            batch()
                .try_for_each(|anchored| self.try_one(subject, group, anchored, &view, &truth))?;
        }
        let mut trials: Vec<_> = order.into_iter().zip(self.run.trials.split_off(first)).collect();
        trials.sort_by_key(|(at, _)| *at);
        self.run.trials.extend(trials.into_iter().map(|(_, trial)| trial));
        Ok(())
    }

    /// Applies each mutation to each target that it fits. The first misses of each kind get their smallest tree.
    pub(super) fn mutate(&mut self, subject: &RecordedAnchors) -> Result<()> {
        const MAX_EXAMPLES: usize = 3;
        let Options { resolver, with_text, .. } = *self.options;
        let all = subject
            .anchors
            .iter()
            .map(|(target, _)| *target)
            .filter(|&id| mutations::may_apply(subject.tree, id))
            .collect();
        let sample: HashSet<NodeId> =
            targets::capped(subject.tree, all, Some(MAX_COPIES), self.options.seed)
                .into_iter()
                .collect();
        for mutation in &mutations::ALL {
            let group = TrialGroup { round: MUTATED, perturbation: mutation.name };
            let mut examples = 0;
            for anchored @ (target, _) in
                subject.anchors.iter().filter(|(target, _)| sample.contains(target))
            {
                self.interrupt.check()?;
                let seed = super::stable_hash((*target as u64, self.options.seed));
                let Some(mutant) = mutation.apply(subject.tree, *target, seed) else { continue };
                let mut truth =
                    Truth(vec![GroundTruth::Gone(Witness::Construction); subject.tree.len()]);
                for (now, origin) in mutant.origins.iter().enumerate() {
                    origin.iter().for_each(|&origin| {
                        truth.0[origin] = GroundTruth::At(now, Witness::Construction)
                    });
                }
                self.try_one(subject, group, anchored, &View::new(&mutant.tree), &truth)?;
                let is_failure = |trial: &&mut Trial| {
                    trial.verdict == Verdict::Wrong || (mutation.is_harmless && trial.is_miss())
                };
                if let Some(trial) = self
                    .run
                    .trials
                    .last_mut()
                    .filter(is_failure)
                    .filter(|_| examples < MAX_EXAMPLES)
                {
                    examples += 1;
                    trial.example = Example::smallest(
                        mutation,
                        subject.tree,
                        *target,
                        seed,
                        resolver,
                        with_text,
                    );
                }
            }
        }
        Ok(())
    }

    fn try_one(
        &mut self,
        subject: &RecordedAnchors,
        group: TrialGroup,
        anchored: &(NodeId, Anchor),
        view: &View,
        truth: &Truth,
    ) -> Result<()> {
        let (target, anchor) = anchored;
        let name = subject.masked.as_ref().unwrap_or(subject.tree).describe(*target);
        let outcome = (self.options.resolver)(view, anchor);
        let (verdict, witness) = truth.verdict(*target, view.tree(), outcome);
        let explanation = verdict.is_miss().then(|| {
            let mut explanation = anchor::explain(view, anchor, self.options.with_text);
            if subject.masked.is_some() {
                explanation.wanted.clone_from(&name);
                for candidate in &mut explanation.candidates {
                    candidate.element = view
                        .tree()
                        .at(&candidate.at)
                        .map(|id| view.tree().role(id).to_string())
                        .unwrap_or_default();
                }
            }
            if verdict == Verdict::Wrong {
                "the witness shows that another element was bound"
                    .clone_into(&mut explanation.reason);
                explanation.cause = None;
            }
            explanation
        });
        let is_broken = !matches!(outcome, Outcome::Resolved { drift: false, .. });
        let healing = if is_broken { self.heal(anchored, view, truth)? } else { None };
        let is_at = if let GroundTruth::At(at, _) = truth.0[*target] { Some(at) } else { None };
        let picture = explanation.as_ref().and_then(|explanation| {
            self.run.picture(view.tree(), explanation, [is_at, outcome.node()])
        });
        self.run.trials.push(Trial {
            app: subject.app.to_owned(),
            round: group.round.to_owned(),
            perturbation: group.perturbation.to_owned(),
            kind: Kind::Anchor,
            subject: format!("{name} at {}", subject.tree.path(*target)),
            verdict,
            witness,
            present: verdict == Verdict::Survived || truth.is_present(*target, view.tree()),
            bound: outcome.node().map(|node| view.tree().path(node)),
            drift: matches!(outcome, Outcome::Resolved { drift: true, .. }),
            explanation,
            picture,
            example: None,
            timeline: None,
            order: None,
            apart: None,
            latency_ms: None,
            healing,
        });
        Ok(())
    }

    /// The healer is not given the other anchors, so this measures its worst case.
    fn heal(
        &self,
        (target, anchor): &(NodeId, Anchor),
        view: &View,
        truth: &Truth,
    ) -> Result<Option<Healing>> {
        let Some(healer) = &self.options.healer else { return Ok(None) };
        let Some((node, _)) =
            healing::propose(healer.as_ref(), view, anchor, [].into_iter(), self.interrupt)?
        else {
            return Ok(Some(Healing::Refused));
        };
        Ok(Some(
            match truth.verdict(*target, view.tree(), Outcome::Resolved { node, drift: false }).0 {
                Verdict::Survived => Healing::Mended,
                Verdict::Wrong => Healing::Wrong,
                _ => Healing::Unverifiable,
            },
        ))
    }

    pub(super) fn skip(&mut self, app: &str, group: Option<TrialGroup>, reason: String) {
        let TrialGroup { round, perturbation } =
            group.unwrap_or(TrialGroup { round: "", perturbation: "" });
        let [app, round, perturbation] = [app, round, perturbation].map(str::to_owned);
        self.run.skipped.push(Skip { app, round, perturbation, reason });
    }
}

/// The items that occur more than once.
pub(super) fn repeated<T: Eq + Hash + Copy>(all: impl IntoIterator<Item = T>) -> HashSet<T> {
    let mut seen = HashSet::new();
    all.into_iter().filter(|&item| !seen.insert(item)).collect()
}
