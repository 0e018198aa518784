//! Makes one call, and judges it by the app's state outside its tree.

use super::attempt::{Attempt, CallContext};
use super::call_recording::{CallRecording, Hidden, Recorded, as_returned};
use super::mcp::Client;
use super::script::{CallSpec, Script, Texts};
use super::{Series, facts, stable_hash};
use crate::backend::App;
use crate::backend::replay::Recorder;
use crate::base::{Exit, Result};
use crate::harness::KNOCK_OUT;
use crate::harness::runner::Harness;
use crate::harness::stage::Stage;
use crate::harness::trial::{Apart, Order, Trial, Verdict};
use crate::harness::witness::Witness;
use crate::pack::{Arguments, Tool};
use crate::policy::Request;
use crate::runtime::Outcome;

/// A call that a suite describes, with the facts as they were before it.
struct Witnessed<'a> {
    script: &'a Script,
    spec: &'a CallSpec,
    before: Texts,
}

impl Harness<'_> {
    pub(super) fn call_once(
        &mut self,
        stage: &Stage,
        series: &Series,
        (tool, order): (&Tool, Order),
        mut call_recording: Option<&mut CallRecording>,
        client: Option<&mut Client>,
    ) -> Result<Outcome> {
        let script = stage.suite().ok().map(|(spec, _)| &spec.tools);
        let seed =
            stable_hash((self.options.seed, series.group.perturbation, self.earlier_calls(series)));
        script
            .map_or(Ok(()), |script| facts::reset(stage, script, &tool.name, seed % 1_000_000))?;
        let witnessed = match script.and_then(|script| Some((script, script.call_of(&tool.name)?)))
        {
            Some((script, spec)) => {
                Some(Witnessed { script, spec, before: facts::gather(stage, script)? })
            }
            None => None,
        };
        let (variables, is_gone) = self.pick_arguments(stage, series, tool, witnessed.as_ref());
        let arguments = Arguments::check(tool, &variables)?;
        // On the user's app, hide the first target so that no call is left half done.
        let hidden = (series.group.round == KNOCK_OUT).then_some(if script.is_some() {
            Hidden::LastFromItsStep
        } else {
            Hidden::First
        });
        let clean = |text: &str| stage.without_folder(text);
        let recorder = call_recording.as_mut().map(|call_recording| {
            Recorder::new(stage.app.as_ref(), &mut call_recording.trees, self.clock, &clean)
        });
        let app = recorder.as_ref().map_or(stage.app.as_ref(), |recorder| recorder as &dyn App);
        let held = series.perturbation.hold(stage)?;
        let request = Request { pack: series.pack, tool, arguments: &arguments };
        let steps = witnessed.as_ref().map_or(&[][..], |witnessed| &witnessed.spec.steps);
        let attempt = match client {
            Some(client) if steps.is_empty() => Attempt::of(client.call(&request)?),
            Some(client) => Attempt::of(client.call_all(&request, steps, &variables)?),
            None => self.attempt(&request, hidden, (app, &stage.policy, self.clock)),
        };
        let outcome = &attempt.outcome;
        let tape = recorder.map(Recorder::finish);
        drop(held);
        self.interrupt.check()?;
        // A call that hit a locked screen measured nothing, so it is not scored.
        outcome
            .error
            .clone()
            .filter(|problem| problem.exit == Exit::NothingMeasured)
            .map_or(Ok(()), Err)?;

        let (witness, wrong) = match (attempt.wrong_binding(), &witnessed) {
            (Some(wrong), _) => (Witness::Construction, Some(wrong)),
            (None, Some(witnessed)) => {
                (Witness::Record, self.contradiction(stage, witnessed, &variables, outcome)?)
            }
            _ if hidden.is_some() && !outcome.ok => (Witness::Construction, None),
            _ => (Witness::None, None),
        };
        let verdict = if wrong.is_some() { Verdict::Wrong } else { attempt.verdict() };
        let app = series.app;
        let group = series.group;
        let apart = match group {
            _ if is_gone || attempt.is_knocked_out => Some(Apart::TargetGone),
            // vent can follow a translation only by the app's catalogues.
            group if group.round == "translated" && stage.catalogues().is_empty() => {
                Some(Apart::Translated)
            }
            group => script
                .filter(|script| script.blocked.iter().any(|name| name == group.perturbation))
                .map(|_| Apart::DialogOnTop),
        };
        let reason =
            wrong.or_else(|| attempt.reason(self.options.with_text)).map(|reason| clean(&reason));
        let context = CallContext {
            app,
            group,
            tool: &tool.name,
            order,
            apart,
            witness,
            latency_ms: Some(outcome.elapsed_ms),
        };
        self.record_call(&context, verdict, reason, Some((&request, &attempt)));
        if let Some((call_recording, tape)) = call_recording.zip(tape) {
            call_recording.calls.push(Recorded {
                round: group.round.to_owned(),
                perturbation: group.perturbation.to_owned(),
                tool: tool.name.clone(),
                arguments: arguments
                    .texts()
                    .into_iter()
                    .map(|(name, text)| (name, clean(&text)))
                    .collect(),
                order,
                apart,
                hidden,
                verdict,
                latency_ms: outcome.elapsed_ms,
                returned: as_returned(&outcome.values, &clean),
                tape,
            });
        }
        Ok(attempt.outcome)
    }

    /// It seeds the choices, so that the same calls are made whichever other apps and rounds run.
    fn earlier_calls(&self, series: &Series) -> u64 {
        let is_in_series = |trial: &&Trial| {
            trial.app == series.app && trial.perturbation == series.group.perturbation
        };
        self.run.trials.iter().rev().take_while(is_in_series).count() as u64
    }

    /// The arguments, with any further variables, and whether their target is known to be gone.
    fn pick_arguments(
        &self,
        stage: &Stage,
        series: &Series,
        tool: &Tool,
        witnessed: Option<&Witnessed>,
    ) -> (Texts, bool) {
        let number = self.run.trials.len() + 1;
        let mut base = Arguments::examples(tool);
        let (Some(Witnessed { script, spec, before }), Ok((_, test_env))) =
            (witnessed, stage.suite())
        else {
            return (base, false);
        };
        for (name, value) in [
            ("n", number.to_string()),
            ("pid", stage.app.info().pid.to_string()),
            ("home", test_env.home().display().to_string()),
        ] {
            base.entry(name.to_owned()).or_insert(value);
        }
        let filled = spec.with.iter().map(|given| {
            base.clone()
                .into_iter()
                .chain(given.iter().map(|(name, value)| (name.clone(), value.text(&base))))
                .collect()
        });
        let mut choices: Vec<Texts> = filled.collect();
        choices.extend(choices.is_empty().then_some(base));
        let gone = script.gone.get(series.group.perturbation).map_or(&[][..], Vec::as_slice);
        let is_gone = |variables: &Texts| {
            !spec.is_possible(variables, before)
                || gone
                    .iter()
                    .any(|name| *name == tool.name || variables.values().any(|value| value == name))
        };
        let earlier = self.earlier_calls(series);
        let offset = stable_hash((self.options.seed, series.group.perturbation, earlier)) as usize
            % choices.len();
        choices.rotate_left(offset);
        // Targets that the round removed are still tried. Those that earlier calls used up are not.
        let at =
            choices.iter().position(|variables| spec.is_possible(variables, before)).unwrap_or(0);
        let is_gone = is_gone(&choices[at]);
        (choices.swap_remove(at), is_gone)
    }

    /// How the app's facts contradict the call's outcome, if they do.
    fn contradiction(
        &self,
        stage: &Stage,
        witnessed: &Witnessed,
        variables: &Texts,
        outcome: &Outcome,
    ) -> Result<Option<String>> {
        let Witnessed { script, spec, before } = witnessed;
        let contradiction = || {
            let after = facts::gather(stage, script)?;
            let unmet =
                outcome.ok.then(|| spec.unmet_claim(variables, &after, &outcome.values)).flatten();
            let unexpected = spec
                .side_effect(variables, before, &after)
                .map(|change| format!("it changed something else: {change}"));
            let damage = || {
                spec.damage(variables, before, &after)
                    .map(|damage| format!("it failed, and left damage: {damage}"))
            };
            Ok(unexpected
                .or(unmet.map(|unmet| format!("it claimed success, but {unmet}")))
                .or_else(damage))
        };
        if !outcome.ok && !outcome.account.sent.is_empty() {
            self.clock.sleep(facts::LATE_DAMAGE_WAIT);
        }
        facts::await_agreement(self.clock, contradiction)
    }
}
