//! Shrinks the main window, and puts it back.

use std::time::Duration;

use serde::Deserialize;

use super::Perturbation;
use crate::backend::Window;
use crate::backend::WindowEffect;
use crate::base::Result;
use crate::base::clock::poll;
use crate::harness::observation::Observation;
use crate::harness::stage::{Stage, no_effect};

const SMALLEST: (u32, u32) = (400, 300);
/// A change of fewer pixels than this does not count.
const MIN_CHANGE: u32 = 20;
const LIMIT: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resize {}

impl Perturbation for Resize {
    fn round(&self) -> &str {
        "resized"
    }

    fn name(&self) -> String {
        "resized".to_owned()
    }

    fn apply(&self, stage: &mut Stage) -> Result<Observation> {
        stage.before()?;
        let first = stage.main_window()?;
        stage.undo_later(move |stage| match resize(stage, first, |now| *now == first)? {
            true => Ok(()),
            false => Err(no_effect(format!(
                "the window did not go back to {}x{}",
                first.width, first.height
            ))),
        });
        let smaller =
            ((first.width * 3 / 5).max(SMALLEST.0), (first.height * 3 / 5).max(SMALLEST.1));
        let has_changed = |now: &Window| {
            now.width.abs_diff(first.width).max(now.height.abs_diff(first.height)) >= MIN_CHANGE
        };
        // A window that is already as small as it gets is enlarged instead.
        for (width, height) in [smaller, (first.width * 7 / 5, first.height * 7 / 5)] {
            if resize(stage, Window { width, height, maximized: false, ..first }, has_changed)? {
                return stage.settle(|_| Ok(()));
            }
        }
        Err(no_effect("the window keeps its size"))
    }
}

fn resize(stage: &Stage, wanted: Window, is_done: impl Fn(&Window) -> bool) -> Result<bool> {
    stage.perform("the main window", WindowEffect::Resize(wanted).into())?;
    let done = || {
        stage.app.windows().list().ok()?.into_iter().find(|now| now.id == wanted.id && is_done(now))
    };
    Ok(poll(stage.clock, LIMIT, done).is_some())
}
