//! The code that live and replayed calls share: running the resolver and recording the trial.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::call_recording::Hidden;
use crate::action::{Detail, HistoryOptions};
use crate::anchor::{self, Anchor, Explanation, View};
use crate::backend::App;
use crate::base::clock::Clock;
use crate::harness::Timeline;
use crate::harness::runner::{Harness, TrialGroup};
use crate::harness::trial::{Apart, Kind, Order, Trial, Verdict};
use crate::harness::witness::Witness;
use crate::pack::Step;
use crate::policy::{Policy, Request};
use crate::runtime::{AppSource, Outcome, Runtime};
use crate::tree::Tree;

/// Each app and round keeps the timelines of this many of its calls that missed.
const MAX_TIMELINES: usize = 20;

pub(super) struct Attempt {
    pub outcome: Outcome,
    /// Whether an element was hidden from it.
    pub is_knocked_out: bool,
    /// With that element removed, the resolver would have taken another.
    bound_another: bool,
    /// The resolver's last refusal.
    refused: Option<(Anchor, Tree)>,
}

/// Everything that a call's trial records, other than its outcome.
pub(super) struct CallContext<'a> {
    pub app: &'a str,
    pub group: TrialGroup<'a>,
    pub tool: &'a str,
    pub order: Order,
    pub apart: Option<Apart>,
    pub witness: Witness,
    pub latency_ms: Option<u64>,
}

impl Attempt {
    /// For a call that another process made, with its own resolver.
    pub fn of(outcome: Outcome) -> Self {
        Self { outcome, is_knocked_out: false, bound_another: false, refused: None }
    }

    pub fn wrong_binding(&self) -> Option<String> {
        self.bound_another.then(|| "with its target removed, it bound another element".to_owned())
    }

    pub fn verdict(&self) -> Verdict {
        match self.outcome.ok {
            true => Verdict::Passed,
            false if self.outcome.is_refusal() => Verdict::Refused,
            false => Verdict::Failed,
        }
    }

    /// The message holds none of the app's text, and the evidence may.
    pub fn reason(&self, with_text: bool) -> Option<String> {
        let problem = self.outcome.error.as_ref()?;
        let evidence = problem
            .evidence
            .iter()
            .filter(|_| with_text)
            .take(if self.outcome.explanation.is_some() { 1 } else { 3 })
            .map(|line| format!("; {}", line.trim()));
        Some(
            [format!("{}: {}", problem.kind, problem.message)]
                .into_iter()
                .chain(evidence)
                .collect(),
        )
    }
}

impl Harness<'_> {
    pub(super) fn attempt(
        &self,
        request: &Request,
        hidden: Option<Hidden>,
        (app, policy, clock): (&dyn App, &Policy, &dyn Clock),
    ) -> Attempt {
        let mut anchored = request.tool.steps.iter().filter_map(|step| step.target.as_ref());
        let removed_target = hidden.and_then(|which| {
            if which == Hidden::First { anchored.next() } else { anchored.next_back() }
        });
        let removed_target = removed_target.map(|target| target.anchor(request.arguments));
        let is_its_step = |step: &Step| {
            step.target.as_ref().map(|target| target.anchor(request.arguments)) == removed_target
        };
        let earlier_steps = request
            .tool
            .steps
            .iter()
            .position(is_its_step)
            .filter(|_| hidden == Some(Hidden::LastFromItsStep));
        // A helper's steps are named after it, and are not counted.
        let steps_begun = Cell::new(0);
        let on_step = |name: &str| {
            steps_begun.set(
                steps_begun.get() + usize::from(name.starts_with("step ") && !name.contains('.')),
            )
        };
        let is_hidden = |anchor: &Anchor| {
            removed_target.as_deref() == Some(anchor)
                && earlier_steps.is_none_or(|earlier| steps_begun.get() > earlier)
        };
        let bound_another = Cell::new(false);
        let refused = RefCell::new(None);
        let resolve = self.options.resolver;
        let resolver = |view: &View, anchor: &Anchor| match resolve(view, anchor) {
            // Note whether another element would be bound instead, but never act on it.
            anchor::Outcome::Resolved { node, .. } if is_hidden(anchor) => {
                let other = resolve(&View::new(&view.tree().without(node)), anchor);
                bound_another.set(
                    bound_another.get()
                        || (!anchor.is_positional()
                            && matches!(other, anchor::Outcome::Resolved { drift: false, .. })),
                );
                anchor::Outcome::Lost
            }
            outcome => {
                refused.replace(
                    outcome.node().is_none().then(|| (anchor.clone(), view.tree().clone())),
                );
                outcome
            }
        };
        let runtime = Runtime {
            policy,
            clock,
            interrupt: self.interrupt,
            resolver: &resolver,
            on_step: &on_step,
            history: Some(HistoryOptions {
                detail: Detail::AsRead,
                is_private: !self.options.with_text,
            }),
        };
        let outcome = runtime.call(request, AppSource::App(app));
        let refused = refused.take().filter(|_| !outcome.ok);
        Attempt {
            outcome,
            is_knocked_out: removed_target.is_some(),
            bound_another: bound_another.get(),
            refused,
        }
    }

    pub(super) fn record_call(
        &mut self,
        context: &CallContext,
        verdict: Verdict,
        reason: Option<String>,
        attempt: Option<(&Request, &Attempt)>,
    ) {
        // A failure counts towards the pass rate in every round.
        let present =
            context.apart.is_none() || matches!(verdict, Verdict::Failed | Verdict::Wrong);
        // An anchor may contain an argument, which is private text too.
        let refused = attempt
            .and_then(|(_, attempt)| attempt.refused.as_ref())
            .filter(|_| present && self.options.with_text);
        let near =
            refused.map(|(anchor, tree)| (anchor::explain(&View::new(tree), anchor, true), tree));
        let picture =
            near.as_ref().and_then(|(near, tree)| self.run.picture(tree, near, [None; 2]));
        let (wanted, candidates) = near
            .map_or((context.tool.to_owned(), Vec::new()), |(near, _)| {
                (near.wanted, near.candidates)
            });
        let own = attempt.and_then(|(_, attempt)| attempt.outcome.explanation.as_ref());
        let cause = own.and_then(|explanation| explanation.cause);
        let remedy = own
            .filter(|_| self.options.with_text)
            .map(|explanation| explanation.remedy.clone())
            .unwrap_or_default();
        let is_miss = present && verdict != Verdict::Passed;
        let timeline = attempt.filter(|_| is_miss).and_then(|(request, attempt)| {
            let objection = reason.as_ref().filter(|_| verdict != attempt.verdict());
            self.keep_timeline(context, Timeline::of(request, &attempt.outcome)?, objection)
        });
        self.run.trials.push(Trial {
            app: context.app.to_owned(),
            round: context.group.round.to_owned(),
            perturbation: context.group.perturbation.to_owned(),
            kind: Kind::Tool,
            healing: None,
            subject: context.tool.to_owned(),
            verdict,
            witness: context.witness,
            present,
            bound: None,
            drift: false,
            explanation: reason.map(|reason| Explanation {
                wanted,
                reason,
                cause,
                remedy,
                candidates,
                probably_at: None,
            }),
            picture,
            example: None,
            timeline,
            order: Some(context.order),
            apart: context.apart,
            latency_ms: context.latency_ms,
        });
    }

    /// Returns its file. `objection` is why the harness judged the call otherwise than it ended.
    fn keep_timeline(
        &mut self,
        context: &CallContext,
        mut timeline: Timeline,
        objection: Option<&String>,
    ) -> Option<String> {
        let stem = format!(
            "timelines/{:08x}-",
            super::stable_hash((context.app, context.group.round)) as u32
        );
        let earlier = self.run.timelines.keys().filter(|file| file.starts_with(&stem)).count();
        (earlier < MAX_TIMELINES).then_some(())?;
        timeline.ok = false;
        timeline.result.splice(
            0..0,
            objection
                .map(|why| format!("The harness found that {why}"))
                .filter(|_| self.options.with_text),
        );
        let file = format!("{stem}{}.html", earlier + 1);
        self.run.timelines.insert(file.clone(), Arc::new(timeline));
        Some(file)
    }
}
