//! Reads the app while it is short of CPU, or suspended for a moment.

use std::time::Duration;

use serde::Deserialize;

use super::Perturbation;
use crate::base::Result;

use crate::harness::observation::Observation;
use crate::harness::stage::{Stage, no_effect};
use crate::host::{Throttle, Throttling};
use crate::process;
use crate::tree::Platform;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Starve {
    how: How,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum How {
    /// The app may run for a fifth of the time.
    Slowed,
    /// The app is stopped for a second as the read begins.
    Suspended,
}

impl Perturbation for Starve {
    fn round(&self) -> &str {
        "starved"
    }

    fn name(&self) -> String {
        match self.how {
            How::Slowed => "slowed".to_owned(),
            How::Suspended => "suspended".to_owned(),
        }
    }

    /// On a person's desktop, a vent that is killed would leave the app stopped.
    fn platform(&self) -> Option<Platform> {
        Some(Platform::Linux)
    }

    fn apply(&self, stage: &mut Stage) -> Result<Observation> {
        stage.suite()?;
        stage.before()?;
        let throttle = self.hold(stage)?;
        let after = stage.observe()?;
        if throttle.is_none_or(|mut throttle| throttle.finish() == 0) {
            return Err(no_effect("the kernel never showed the app as stopped"));
        }
        Ok(after)
    }

    fn hold(&self, stage: &Stage) -> Result<Option<Throttle>> {
        let group = process::group_of(stage.app.info().pid)
            .ok_or_else(|| no_effect("the app has ended"))?;
        let (pause_ms, run_ms, times) = match self.how {
            How::Slowed => (40, 10, u32::MAX),
            How::Suspended => (1000, 0, 1),
        };
        let pause = Duration::from_millis(pause_ms);
        let run = Duration::from_millis(run_ms);
        stage
            .sender()
            .throttle(&stage.app.info().name, Throttling { group, pause, run, times })
            .map(Some)
    }
}
