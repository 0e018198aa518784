//! Asks the app to quit, and starts it again. An app that objects is left running.

use std::time::Duration;

use serde::Deserialize;

use super::Perturbation;
use crate::base::Result;
use crate::base::clock::poll;
use crate::desktop::{Effect, Window, process};
use crate::harness::observation::Observation;
use crate::harness::stage::{Stage, no_effect};
use crate::tree::{Role, Tree, label};

const QUIT_LIMIT: Duration = Duration::from_secs(20);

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
        let tree = stage.before()?.tree;
        if shows_unsaved_work(&tree) {
            return Err(no_effect("the app shows unsaved work, so vent did not ask it to quit"));
        }
        stage.main_window()?;
        let (windows, launch) = (stage.app.windows()?, stage.way_back()?);
        if windows.iter().any(|window| window.transient) {
            return Err(no_effect("a dialog is open, so vent did not ask the app to quit"));
        }
        stage.spoil();
        // From here on an interruption waits, so that the app is never left closed.
        for window in windows.iter().rev() {
            close(stage, window, &windows)?;
        }
        let pid = stage.app.info().pid;
        let has_quit = poll(stage.clock, QUIT_LIMIT, || (!process::is_running(pid)).then_some(())).is_some();
        if !has_quit {
            // Starting it again brings a window back, in the process that stayed.
            stage.spawn(launch)?;
            return Err(no_effect("the app went on running after its windows had closed"));
        }
        stage.start_again(launch)
    }
}

fn shows_unsaved_work(tree: &Tree) -> bool {
    let titled = tree.ids().filter(|&id| matches!(tree[id].role, Role::Window | Role::Tab));
    titled.map(|id| tree.label(id)).any(|title| label::without_edit_mark(title) != title)
}

fn close(stage: &Stage, window: &Window, known: &[Window]) -> Result<()> {
    stage.perform("a window", Effect::Close(*window))?;
    let ending = poll(stage.clock, QUIT_LIMIT, || {
        let open = stage.app.windows().ok()?;
        let question = open.iter().find(|now| known.iter().all(|old| old.id != now.id)).copied();
        (question.is_some() || open.iter().all(|now| now.id != window.id)).then_some(question)
    });
    match ending {
        Some(None) => Ok(()),
        Some(Some(question)) => {
            // Closing a question is the same as cancelling it.
            stage.perform("the app's question", Effect::Close(question))?;
            Err(no_effect("the app asked a question instead of quitting, and vent cancelled it"))
        }
        None => Err(no_effect("the app did not close its window, and vent never forces a quit")),
    }
}
