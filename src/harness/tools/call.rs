//! Makes one call, and has it judged by what the app keeps outside its tree.

use std::cell::Cell;
use std::time::Duration;

use super::script::{CallSpec, Script, Texts};
use super::{Series, facts, lot};
use crate::anchor::{self, Anchor, Explanation, View};
use crate::base::clock::poll;
use crate::base::{Exit, Result};
use crate::harness::KNOCK_OUT;
use crate::harness::runner::Harness;
use crate::harness::stage::Stage;
use crate::harness::trial::{Apart, Kind, Order, Trial, Verdict};
use crate::harness::witness::Witness;
use crate::pack::{Arguments, Tool};
use crate::policy::Request;
use crate::runtime::{Outcome, Runtime, Venue};

/// An app may write its file or its log a moment after its tree has changed.
const WITNESS_LIMIT: Duration = Duration::from_secs(3);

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
        tool: &Tool,
        order: Order,
    ) -> Result<Outcome> {
        let script = stage.suite().ok().map(|(spec, _)| &spec.tools);
        let witnessed =
            match script.and_then(|script| Some((script, script.calls.get(&tool.name)?))) {
                Some((script, spec)) => {
                    Some(Witnessed { script, spec, before: facts::gather(stage, script)? })
                }
                None => None,
            };
        let (variables, is_gone) = self.pick_arguments(stage, series, tool, witnessed.as_ref());
        let arguments = Arguments::check(tool, &variables)?;
        let is_knock_out = series.heading.round == KNOCK_OUT;
        // A person's app is not left with half a call done to it.
        let mut anchored = tool.steps.iter().filter_map(|step| step.target.as_ref());
        let doomed = if script.is_some() { anchored.next_back() } else { anchored.next() };
        let doomed = doomed.filter(|_| is_knock_out).map(|target| target.anchor(&arguments));
        let bound_another = Cell::new(false);
        let resolve = self.options.resolver;
        let resolver = |view: &View, anchor: &Anchor| match resolve(view, anchor) {
            // What would have been bound in its place is noted, and never acted on.
            anchor::Outcome::Resolved { node, .. } if doomed.as_deref() == Some(anchor) => {
                let other = resolve(&View::new(&view.tree().without(node)), anchor);
                bound_another.set(
                    bound_another.get()
                        || matches!(other, anchor::Outcome::Resolved { drift: false, .. }),
                );
                anchor::Outcome::Lost
            }
            outcome => outcome,
        };
        let runtime = Runtime {
            policy: &stage.policy,
            clock: self.clock,
            interrupt: self.interrupt,
            resolver: &resolver,
        };
        let held = series.perturbation.hold(stage)?;
        let outcome = runtime.call(
            &Request { pack: series.pack, tool, arguments: &arguments },
            Venue::App(stage.app.as_ref()),
        );
        drop(held);
        self.interrupt.check()?;
        // A call that met a locked screen has measured nothing, and is not scored.
        outcome
            .error
            .clone()
            .filter(|problem| problem.exit == Exit::NothingMeasured)
            .map_or(Ok(()), Err)?;

        let (witness, wrong) = match &witnessed {
            _ if bound_another.get() => (
                Witness::Construction,
                Some("with its target removed, it bound another element".to_owned()),
            ),
            Some(witnessed) => {
                (Witness::Record, self.objection(stage, witnessed, &variables, &outcome)?)
            }
            None if is_knock_out && !outcome.ok => (Witness::Construction, None),
            None => (Witness::None, None),
        };
        let verdict = match outcome.ok {
            _ if wrong.is_some() => Verdict::Wrong,
            true => Verdict::Passed,
            false if outcome.is_refusal() => Verdict::Refused,
            false => Verdict::Failed,
        };
        let apart = match series.heading {
            _ if is_gone || doomed.is_some() => Some(Apart::TargetGone),
            heading if heading.round == "translated" => Some(Apart::Translated),
            heading => script
                .filter(|script| script.blocked.iter().any(|name| name == heading.perturbation))
                .map(|_| Apart::DialogOnTop),
        };
        let reason = wrong.or_else(|| {
            let problem = outcome.error.as_ref()?;
            // The message holds none of the app's text, and the evidence may.
            let evidence = problem
                .evidence
                .iter()
                .filter(|_| self.options.with_text)
                .take(3)
                .map(|line| format!("; {}", line.trim()));
            Some(
                [format!("{}: {}", problem.kind, problem.message)]
                    .into_iter()
                    .chain(evidence)
                    .collect(),
            )
        });
        self.run.trials.push(Trial {
            app: series.app.to_owned(),
            round: series.heading.round.to_owned(),
            perturbation: series.heading.perturbation.to_owned(),
            kind: Kind::Tool,
            subject: tool.name.clone(),
            verdict,
            witness,
            // No round excuses a failure.
            present: apart.is_none() || matches!(verdict, Verdict::Failed | Verdict::Wrong),
            bound: None,
            drift: false,
            explanation: reason.map(|reason| Explanation {
                wanted: tool.name.clone(),
                reason: stage.without_folder(&reason),
                candidates: Vec::new(),
            }),
            order: Some(order),
            apart,
            latency_ms: Some(outcome.elapsed_ms),
        });
        Ok(outcome)
    }

    /// The arguments, with any further variables, and whether their target is known to be gone.
    fn pick_arguments(
        &self,
        stage: &Stage,
        series: &Series,
        tool: &Tool,
        witnessed: Option<&Witnessed>,
    ) -> (Texts, bool) {
        let (number, mut base) = (self.run.trials.len() + 1, Arguments::examples(tool));
        let (Some(Witnessed { script, spec, before }), Ok((_, site))) = (witnessed, stage.suite())
        else {
            return (base, false);
        };
        for (name, value) in
            [("n", number.to_string()), ("home", site.home().display().to_string())]
        {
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
        let gone = script.gone.get(series.heading.perturbation).map_or(&[][..], Vec::as_slice);
        let is_gone = |variables: &Texts| {
            !spec.is_possible(variables, before)
                || gone
                    .iter()
                    .any(|name| *name == tool.name || variables.values().any(|value| value == name))
        };
        let turn = lot((self.options.seed, number as u64)) as usize % choices.len();
        choices.rotate_left(turn);
        // Targets that the round took away get their turn. Those that earlier calls used up do not.
        let at =
            choices.iter().position(|variables| spec.is_possible(variables, before)).unwrap_or(0);
        let is_gone = is_gone(&choices[at]);
        (choices.swap_remove(at), is_gone)
    }

    /// What the facts say against the call, if anything.
    fn objection(
        &self,
        stage: &Stage,
        witnessed: &Witnessed,
        variables: &Texts,
        outcome: &Outcome,
    ) -> Result<Option<String>> {
        let Witnessed { script, spec, before } = witnessed;
        let objection = || {
            let after = facts::gather(stage, script)?;
            let shortfall =
                outcome.ok.then(|| spec.shortfall(variables, &after, &outcome.values)).flatten();
            let stray = spec
                .stray_change(variables, before, &after)
                .map(|change| format!("it changed something else: {change}"));
            Ok(stray.or(shortfall.map(|shortfall| format!("it claimed success, but {shortfall}"))))
        };
        poll(self.clock, WITNESS_LIMIT, || matches!(objection(), Ok(None)).then_some(Ok(None)))
            .unwrap_or_else(objection)
    }
}
