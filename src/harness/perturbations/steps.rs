//! Uses the app as a person would: collapses a pane, closes a tab, sorts a list, opens a dialog.

use serde::Deserialize;

use super::Perturbation;
use super::change::Change;
use crate::base::Result;
use crate::harness::observation::Observation;
use crate::harness::stage::{Stage, Step};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Steps {
    name: String,
    round: String,
    steps: Vec<Step>,
    #[serde(default)]
    changes: Change,
}

impl Perturbation for Steps {
    fn round(&self) -> &str {
        &self.round
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn apply(&self, stage: &mut Stage) -> Result<Observation> {
        let before = stage.before()?;
        stage.mark_dirty();
        let mut now = before.clone();
        for (index, step) in self.steps.iter().enumerate() {
            if index > 0 {
                now = stage.settle(|_| Ok(()))?;
            }
            step.take(stage, &now)?;
        }
        stage.settle(|after| self.changes.check(&before, after))
    }

    fn fault(&self) -> Option<(String, String)> {
        self.steps.iter().find_map(Step::fault)
    }
}
