//! Calls a toolset that needs no window. It runs on the user's data, so it is read-only and reports
//! no text.

use std::process::Command;

use serde_json::Value as Json;

use super::attempt::CallContext;
use super::script::{Sent, Texts};
use crate::base::{ErrorKind, Problem, Result};
use crate::harness::BASELINE;
use crate::harness::peer::{Peer, current_exe};
use crate::harness::runner::{Harness, TrialGroup};
use crate::harness::suite::AppSpec;
use crate::harness::trial::{AppRecord, Order, Verdict};
use crate::harness::witness::Witness;

/// After these, no call can be measured.
const FATAL_ERRORS: [ErrorKind; 4] = [
    ErrorKind::NeedsMacos,
    ErrorKind::AppNotRunning,
    ErrorKind::NoPermission,
    ErrorKind::NoDesktop,
];

enum Ended {
    Passed,
    /// The reason contains no text from a result.
    Failed(String),
    NothingToTry(String),
}

fn text_at(result: &Json, pointer: &str) -> Option<String> {
    result["structuredContent"]
        .pointer(pointer)
        .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

impl Harness<'_> {
    /// Also returns the latency of the last step.
    fn take_steps(&self, server: &mut Peer, steps: &[Sent]) -> Result<(Ended, u64)> {
        let mut variables = Texts::new();
        let mut latency_ms = 0;
        for step in steps {
            let start = self.clock.now();
            let result = server.ask("tools/call", step.request(&variables))?;
            latency_ms = (self.clock.now() - start).as_millis() as u64;
            let differs = step.expects.iter().find(|(pointer, wanted)| {
                text_at(&result, pointer) != Some(wanted.text(&variables))
            });
            let ended = match (result["_meta"]["vent/error"].as_str(), differs) {
                (Some(kind), _) if kind.parse().is_ok_and(|kind| FATAL_ERRORS.contains(&kind)) => {
                    return Err(Problem::unmeasurable(
                        ErrorKind::NoDesktop,
                        format!("{} cannot run here: {kind}", step.tool),
                    )
                    .hint("run `vent doctor APP` to see how to fix this"));
                }
                (Some(kind), _) => Some(Ended::Failed(format!("{} failed: {kind}", step.tool))),
                (_, Some((pointer, _))) => {
                    Some(Ended::Failed(format!("{} has another value at {pointer}", step.tool)))
                }
                _ => step.keeps.values().find(|pointer| text_at(&result, pointer).is_none()).map(
                    |pointer| {
                        Ended::NothingToTry(format!("{} has nothing at {pointer}", step.tool))
                    },
                ),
            };
            if let Some(ended) = ended {
                return Ok((ended, latency_ms));
            }
            variables.extend(
                step.keeps
                    .iter()
                    .filter_map(|(name, pointer)| Some((name.clone(), text_at(&result, pointer)?))),
            );
        }
        Ok((Ended::Passed, latency_ms))
    }

    pub(in crate::harness) fn call_standalone(&mut self, app: &AppSpec) -> Result<()> {
        let mut command = Command::new(current_exe()?);
        command
            .arg("serve")
            .args(app.tools.server.iter().map(|word| word.text(&Texts::new())))
            .env("VENT_READ_ONLY", "1");
        let (mut server, _) = Peer::server(&mut command, self.interrupt)?;
        let group = TrialGroup { round: BASELINE, perturbation: BASELINE };
        self.run.add_app(AppRecord::without_tree(&app.name));
        for cycle in 0..=self.options.tool_cycles.unwrap_or(0) {
            let mut calls: Vec<_> = app.tools.calls.iter().collect();
            if cycle > 0 {
                calls.sort_by_key(|(tool, _)| super::stable_hash((self.options.seed, cycle, tool)));
            }
            for (tool, spec) in calls {
                let (ended, latency_ms) = self.take_steps(&mut server, &spec.steps)?;
                let order = if cycle == 0 { Order::Cold } else { Order::Shuffled };
                let context = CallContext {
                    app: &app.name,
                    group,
                    tool,
                    order,
                    apart: None,
                    witness: Witness::None,
                    latency_ms: Some(latency_ms),
                };
                match ended {
                    Ended::Passed => self.record_call(&context, Verdict::Passed, None, None),
                    Ended::Failed(why) => {
                        self.record_call(&context, Verdict::Failed, Some(why), None)
                    }
                    Ended::NothingToTry(why) if cycle == 0 => {
                        self.skip(&app.name, Some(group), format!("{tool} was not tried: {why}"))
                    }
                    Ended::NothingToTry(_) => {}
                }
            }
        }
        Ok(())
    }
}
