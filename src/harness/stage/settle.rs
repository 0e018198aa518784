//! Waits until an app shows what is expected and has stopped changing.

use std::time::Duration;

use super::Stage;
use crate::base::{ErrorKind, Problem, Result};
use crate::harness::observation::Observation;

const EFFECT_LIMIT: Duration = Duration::from_secs(10);
/// How long a tree must stay the same, and how long that is waited for in an app that never rests.
const QUIET: Duration = Duration::from_millis(350);
const QUIET_LIMIT: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(60);

pub fn no_effect(why: impl Into<String>) -> Problem {
    Problem::failed(ErrorKind::NoEffect, why)
}

impl Stage<'_> {
    pub fn observe(&self) -> Result<Observation> {
        let test_env = self.suite().ok().map(|(_, test_env)| test_env);
        let capture = self.app.accessibility().capture()?;
        capture.obstacle.clone().map_or(Ok(()), Err)?;
        let mut seen =
            Observation::new(capture, self.launch, test_env.map(|test_env| test_env.folder()));
        // A person's pixels are none of the harness's business.
        let window =
            test_env.filter(|test_env| test_env.is_private()).and_then(|_| self.main_window().ok());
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
        let mut held_since = None;
        let mut steady: Option<(Duration, Observation)> = None;
        loop {
            self.interrupt.check()?;
            let seen = self.observe()?;
            let now = self.clock.now();
            if let Err(missing) = check(&seen) {
                if now - start >= limit {
                    return Err(no_effect(missing));
                }
                steady = None;
                held_since = None;
                self.app.accessibility().wait_for_change(4 * PAUSE);
            } else {
                let since = steady
                    .filter(|(_, last)| last.outline() == seen.outline())
                    .map_or(now, |(since, _)| since);
                if now - since >= QUIET || now - *held_since.get_or_insert(now) >= QUIET_LIMIT {
                    return Ok(seen);
                }
                steady = Some((since, seen));
            }
            self.clock.sleep(PAUSE);
        }
    }
}
