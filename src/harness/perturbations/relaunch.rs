//! Starts the app with other settings: another theme, large text, add-ons off.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Perturbation;
use super::change::Change;
use crate::base::Result;
use crate::harness::observation::Observation;
use crate::harness::stage::{Stage, Variant};
use crate::harness::suite::Files;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Relaunch {
    name: String,
    round: Option<String>,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    environment: BTreeMap<String, String>,
    #[serde(default)]
    files: Files,
    changes: Option<Change>,
}

impl Perturbation for Relaunch {
    fn round(&self) -> &str {
        self.round.as_deref().unwrap_or("degraded")
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn apply(&self, stage: &mut Stage) -> Result<Observation> {
        let environment = Some(&self.environment);
        let files = Some(&self.files);
        let started = stage.start_afresh(&Variant {
            arguments: &self.arguments,
            environment,
            files,
            locale: None,
        })?;
        stage.mark_dirty();
        // A later release may differ only in a dialog, which a tool has yet to open.
        let is_other_build = self.round() == "updated" && !(self.arguments.is_empty() && self.environment.is_empty() && self.files.is_empty());
        let check = |after: &Observation| match self.changes {
            None if is_other_build => Ok(()),
            changes => changes.unwrap_or_default().check(stage.baseline(), after),
        };
        if check(&started).is_ok() { Ok(started) } else { stage.settle(check) }
    }
}
