//! Asks the app to quit, and starts it again. An app that refuses is left running.

use serde::Deserialize;

use super::Perturbation;
use crate::backend::Ending;
use crate::base::Result;
use crate::harness::observation::Observation;
use crate::harness::stage::{Stage, no_effect};
use crate::tree::{Role, Tree, label};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Restart {}

impl Perturbation for Restart {
    fn round(&self) -> &str {
        "restart"
    }

    fn name(&self) -> String {
        "restart".to_owned()
    }

    fn apply(&self, stage: &mut Stage) -> Result<Observation> {
        if stage.app.windows().ending() == Ending::Never {
            return Err(no_effect("the app is part of the desktop, so vent never quits it"));
        }
        let tree = stage.before()?.tree;
        if shows_unsaved_work(&tree) {
            return Err(no_effect("the app shows unsaved work, so vent did not ask it to quit"));
        }
        stage.main_window()?;
        let windows = stage.app.windows().list()?;
        let launch = stage.relaunch_command()?;
        if windows.iter().any(|window| window.transient) {
            return Err(no_effect("a dialog is open, so vent did not ask the app to quit"));
        }
        stage.mark_dirty();
        // Interrupts are deferred from here on, so the app is never left closed.
        if !stage.quit(&windows)? {
            // Launching it again makes the surviving process open a window.
            stage.spawn(launch)?;
            return Err(no_effect("the app went on running after its windows had closed"));
        }
        stage.start_again(launch)
    }
}

fn shows_unsaved_work(tree: &Tree) -> bool {
    let mut titled = tree.ids().filter(|&id| matches!(tree[id].role, Role::Window | Role::Tab));
    titled.any(|id| {
        tree[id].has_state("edited") || label::without_edit_mark(tree.label(id)) != tree.label(id)
    })
}
