//! Calls a pack's tools under every round: each one cold, and then all in shuffled order.

mod attempt;
mod call;
mod call_recording;
pub(super) mod facts;
mod mcp;
mod replay;
mod script;
mod standalone;

use std::hash::{Hash, Hasher};

pub use self::call_recording::CallRecording;
pub use self::facts::await_agreement;
pub use self::script::Script;
use super::live::reason;
use super::perturbations::{Perturbation, Untouched};
use super::runner::{Harness, TrialGroup};
use super::stage::Stage;
use super::trial::{AppRecord, Order};
use super::{BASELINE, KNOCK_OUT};
use crate::base::{Exit, Result};
use crate::pack::{Pack, Risk, Tool};

/// The tools that the harness calls: those that are not `high`, and run no such tool first.
pub fn callable(pack: &Pack) -> Vec<&Tool> {
    let is_high = |tool| pack.with_helpers(tool).iter().any(|tool| tool.risk == Risk::High);
    pack.tools.iter().filter(|&tool| !is_high(tool)).collect()
}

/// A well-mixed hash that is the same in every run, for seeded shuffling and sampling.
pub fn stable_hash(key: impl Hash) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    key.hash(&mut hasher);
    let mixed = hasher.finish().wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 32)
}

/// The calls that are made under one perturbation.
struct Series<'a> {
    app: &'a str,
    pack: &'a Pack,
    group: TrialGroup<'a>,
    perturbation: &'a dyn Perturbation,
}

impl Harness<'_> {
    pub(super) fn call_tools(
        &mut self,
        stage: &mut Stage,
        record: &AppRecord,
        plan: &[&dyn Perturbation],
        pack: &Pack,
    ) -> Result<()> {
        // Calls in another process cannot be recorded, and no element can be hidden from them.
        let is_in_process = stage.toolset_script().is_none();
        let app = record.name.as_str();
        let saving = self.options.save.as_deref().filter(|_| is_in_process);
        self.observer.finished(usize::from(!is_in_process && self.wants(KNOCK_OUT)), &self.run);
        let mut call_recording = saving.map(|_| CallRecording::new(record, &stage.app.info().name));
        let knock_out = (is_in_process && self.wants(KNOCK_OUT)).then_some((
            &Untouched as &dyn Perturbation,
            KNOCK_OUT,
            KNOCK_OUT.to_owned(),
        ));
        for (perturbation, round, name) in
            plan.iter().map(|&planned| (planned, planned.round(), planned.name())).chain(knock_out)
        {
            self.interrupt.check()?;
            self.observer.started(app, &name);
            let group = TrialGroup { round, perturbation: &name };
            let ended = self.call_series(
                stage,
                &Series { app, pack, group, perturbation },
                call_recording.as_mut(),
            );
            stage.mark_dirty();
            let undone = stage.undo();
            call_recording
                .as_ref()
                .zip(saving)
                .map_or(Ok(()), |(call_recording, root)| call_recording.write_into(root))?;
            match ended.and(undone) {
                Err(problem) if problem.exit == Exit::Interrupted => return Err(problem),
                Err(problem) => {
                    stage.require_desktop(&problem)?;
                    self.skip(app, Some(group), reason(&problem));
                }
                Ok(()) => {}
            }
            self.observer.finished(1, &self.run);
        }
        Ok(())
    }

    fn call_series(
        &mut self,
        stage: &mut Stage,
        series: &Series,
        mut call_recording: Option<&mut CallRecording>,
    ) -> Result<()> {
        let mut tools = callable(series.pack);
        let script = stage.suite().ok().map(|(spec, _)| &spec.tools);
        let is_suite = script.is_some();
        let restarts = script.is_some_and(|script| script.reset.is_empty());
        tools.retain(|tool| script.is_none_or(|script| !script.skip.contains(&tool.name)));
        // The user's app is not restarted for each call. In reverse order, a tool runs before the
        // tools that would prepare the app for it.
        if !is_suite {
            tools.reverse();
        }
        let mut calls: Vec<(&Tool, Order)> =
            tools.iter().map(|&tool| (tool, Order::Cold)).collect();
        for cycle in 0..self.options.tool_cycles.unwrap_or(0) {
            tools.sort_by_key(|tool| {
                stable_hash((
                    &tool.name,
                    self.options.seed,
                    series.group.perturbation,
                    cycle as u64,
                ))
            });
            calls.extend(tools.iter().map(|&tool| (tool, Order::Shuffled)));
        }
        let mut is_untouched = false;
        let mut is_usable = false;
        let mut client = None;
        for (index, (tool, order)) in calls.into_iter().enumerate() {
            self.interrupt.check()?;
            if index == 0 || (restarts && (!is_usable || (order == Order::Cold && !is_untouched))) {
                client.take();
                if index > 0 {
                    stage.undo()?;
                    stage.mark_dirty();
                }
                if series.perturbation.round() == BASELINE {
                    stage.before()?;
                }
                series.perturbation.apply(stage)?;
                let start = || mcp::Client::start(stage, series.pack, self.interrupt);
                client = (self.options.via_mcp || stage.toolset_script().is_some())
                    .then(start)
                    .transpose()?;
                is_untouched = true;
            }
            let outcome = self.call_once(
                stage,
                series,
                (tool, order),
                call_recording.as_deref_mut(),
                client.as_mut(),
            )?;
            is_untouched &= outcome.account.sent.is_empty();
            // A call that stops halfway leaves a state that the suite's checks do not describe.
            is_usable = outcome.ok || (outcome.is_refusal() && outcome.account.sent.is_empty());
        }
        Ok(())
    }
}
