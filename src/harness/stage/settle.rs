//! Waits until an app shows what is expected and has stopped changing.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use super::Stage;
use crate::action::settle::{Sample, Timing, until_stable};
use crate::base::{ErrorKind, Problem, Result};
use crate::harness::observation::Observation;

const EFFECT_LIMIT: Duration = Duration::from_secs(10);
/// Longer than after an action, because a whole tree is compared and measured.
const TIMING: Timing = Timing { reaction: QUIET, quiet: QUIET, limit: Duration::from_secs(5) };
const QUIET: Duration = Duration::from_millis(350);
const PAUSE: Duration = Duration::from_millis(60);

pub fn no_effect(why: impl Into<String>) -> Problem {
    Problem::failed(ErrorKind::NoEffect, why)
}

fn fingerprint(seen: &Observation) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(seen.outline())
}

impl Stage<'_> {
    pub fn observe(&self) -> Result<Observation> {
        let test_env = self.suite().ok().map(|(_, test_env)| test_env);
        let capture = self.app.accessibility().capture()?;
        capture.obstacle.clone().map_or(Ok(()), Err)?;
        let mut seen =
            Observation::new(capture, self.launch, test_env.map(|test_env| test_env.folder()));
        // Never read pixels from the user's own desktop.
        let window =
            test_env.filter(|test_env| test_env.is_private()).and_then(|_| self.main_window().ok());
        seen.width = window.map(|window| window.width);
        seen.brightness = window.and_then(|window| self.app.screen().brightness(&window).ok());
        Ok(seen)
    }

    /// `check` says what is still missing. That becomes the error if it is missing for too long.
    pub fn settle(
        &self,
        check: impl Fn(&Observation) -> Result<(), String>,
    ) -> Result<Observation> {
        self.settle_within(EFFECT_LIMIT, check)
    }

    pub(super) fn settle_within(
        &self,
        limit: Duration,
        check: impl Fn(&Observation) -> Result<(), String>,
    ) -> Result<Observation> {
        let start = self.clock.now();
        loop {
            self.interrupt.check()?;
            let mut seen = self.observe()?;
            if check(&seen).is_ok() {
                until_stable(self.clock, &TIMING, fingerprint(&seen), |_| {
                    self.clock.sleep(PAUSE);
                    self.interrupt.check()?;
                    seen = self.observe()?;
                    Ok(Sample {
                        asked: self.clock.now(),
                        state: fingerprint(&seen),
                        has_evidence: false,
                    })
                })?;
            }
            match check(&seen) {
                Ok(()) => return Ok(seen),
                Err(missing) if self.clock.now() - start >= limit => {
                    return Err(no_effect(missing));
                }
                Err(_) => self.app.accessibility().wait_for_change(4 * PAUSE),
            }
            self.clock.sleep(PAUSE);
        }
    }
}
