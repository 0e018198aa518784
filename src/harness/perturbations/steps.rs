//! Uses the app as a person would: collapses a pane, closes a tab, sorts a list, opens a dialog.

use serde::Deserialize;

use super::Perturbation;
use super::change::Change;
use crate::anchor::{self, Anchor, View};
use crate::base::{Result, files};
use crate::desktop::{Chord, Effect};
use crate::harness::observation::Observation;
use crate::harness::stage::{Stage, no_effect};
use crate::harness::suite::{Files, HomePath};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Steps {
    name: String,
    round: String,
    steps: Vec<Step>,
    #[serde(default)]
    changes: Change,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Press(Box<Anchor>),
    Keys(Chord),
    Write(Files),
    Remove(HomePath),
}

impl Step {
    fn take(&self, stage: &Stage, now: &Observation) -> Result<()> {
        let home = stage.suite()?.1.home();
        match self {
            Self::Press(anchor) => {
                let view = View::new(&now.tree);
                let node = anchor::resolve(&view, anchor).node().ok_or_else(|| {
                    no_effect(format!("cannot press {}", anchor.describe())).evidence([anchor::explain(&view, anchor, true).reason])
                })?;
                let press = Effect::Action { element: now.handles[node].clone(), name: "AXPress".to_owned() };
                stage.perform(&anchor.describe(), press)
            }
            Self::Keys(chord) => stage.perform("the focused window", Effect::Keys(chord.clone())),
            Self::Write(files) => files.write_into(&home),
            Self::Remove(place) => {
                let path = place.under(&home);
                std::fs::remove_file(&path).map_err(|error| files::unwritable(&path, &error))
            }
        }
    }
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
        stage.spoil();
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
        self.steps.iter().find_map(|step| if let Step::Press(anchor) = step { anchor.fault() } else { None })
    }
}
