//! Replays recorded calls against the current pack and resolver.

use super::attempt::{Attempt, CallContext};
use super::call_recording::{CallRecording, Recorded, as_returned};
use super::callable;
use crate::backend::replay::Player;
use crate::base::Result;
use crate::harness::BASELINE;
use crate::harness::runner::{Harness, TrialGroup};
use crate::harness::trial::{Apart, Verdict};
use crate::harness::witness::Witness;
use crate::pack::{Arguments, Pack};
use crate::policy::{Policy, Request, risk_of};
use crate::tree::file::Header;

/// A verdict and reason that override the replay's outcome, if it departs from the recording.
fn objection(call: &Recorded, attempt: &Attempt, player: &Player) -> Option<(Verdict, String)> {
    let failed = |why: &str| Some((Verdict::Failed, why.to_owned()));
    if let Some(wrong) = attempt.wrong_binding() {
        return Some((Verdict::Wrong, wrong));
    }
    if let Some(stray) = player.stray_effect() {
        return failed(stray);
    }
    match (player.unsent_effect(), call.verdict) {
        (None, Verdict::Wrong)
            if attempt.outcome.ok || !attempt.outcome.account.sent.is_empty() =>
        {
            Some((
                Verdict::Wrong,
                "it repeated what the live witness judged to be wrong".to_owned(),
            ))
        }
        _ if !attempt.outcome.ok => None,
        (Some(unsent), _) => {
            failed(&format!("it claimed success without the recording's {unsent}"))
        }
        (None, Verdict::Passed)
            if as_returned(&attempt.outcome.values, &str::to_owned) != call.returned =>
        {
            failed("it returned other values than the recorded call")
        }
        (None, Verdict::Passed) => None,
        _ if call.apart == Some(Apart::TargetGone) => {
            failed("it claimed success, although its target was gone")
        }
        _ => failed(
            "the recorded call did not pass, so this replay cannot be judged; record it again",
        ),
    }
}

impl Harness<'_> {
    pub(in crate::harness) fn replay_calls(
        &mut self,
        app: &str,
        call_recording: &CallRecording,
        round: &str,
        pack: &Pack,
    ) -> Result<()> {
        let header = Header {
            app: call_recording.live_name.clone(),
            ..call_recording.app.header(round, round)
        };
        for call in call_recording.calls.iter().filter(|call| call.round == round) {
            self.interrupt.check()?;
            let group = TrialGroup { round, perturbation: &call.perturbation };
            let tool = call.tool.as_str();
            let order = call.order;
            let apart = call.apart;
            let mut context = CallContext {
                app,
                group,
                tool,
                order,
                apart,
                witness: Witness::Recording,
                latency_ms: None,
            };
            let checked = pack
                .tool(tool)
                .and_then(|tool| Ok((tool, Arguments::check(tool, &call.arguments)?)));
            let (tool, arguments) = match &checked {
                Ok(checked) => checked,
                Err(problem) => {
                    self.record_call(
                        &context,
                        Verdict::Failed,
                        Some(crate::harness::live::reason(problem)),
                        None,
                    );
                    continue;
                }
            };
            let player = Player::new(&header, &call_recording.trees, &call.tape);
            let attempt = self.attempt(
                &Request { pack, tool, arguments },
                call.hidden,
                (&player, &Policy::for_replay(), &player.clock),
            );
            self.interrupt.check()?;
            let recorded_risk = call_recording
                .app
                .risks
                .get(&tool.name)
                .filter(|&&risk| risk_of(pack, tool) < risk);
            let lowered = recorded_risk.map(|risk| {
                (
                    Verdict::Failed,
                    format!("its risk was {} when it was recorded, and is lower now", risk.name()),
                )
            });
            let (verdict, reason) = match objection(call, &attempt, &player).or(lowered) {
                Some((verdict, why)) => (verdict, Some(why)),
                None => (attempt.verdict(), attempt.reason(true)),
            };
            context.latency_ms = Some(call.latency_ms).filter(|_| verdict == call.verdict);
            self.record_call(
                &context,
                verdict,
                reason,
                Some((&Request { pack, tool, arguments }, &attempt)),
            );
        }
        for tool in callable(pack).iter().filter(|_| round == BASELINE) {
            if call_recording.calls.iter().all(|call| call.tool != tool.name) {
                let group = TrialGroup { round, perturbation: round };
                self.skip(app, Some(group), format!("the recording has no call of {}", tool.name));
            }
        }
        Ok(())
    }
}
