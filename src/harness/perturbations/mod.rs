//! The changes that the harness makes to an app. To add one, write its file and name it below.

mod change;

use serde::Deserialize;

pub use self::resize::Resize;
pub use self::restart::Restart;
use super::BASELINE;
use super::observation::Observation;
use super::stage::Stage;
use crate::base::Result;
use crate::host::Throttle;
use crate::tree::Platform;

macro_rules! perturbations {
    ($($file:ident::$kind:ident),*) => {
        $(mod $file;)*

        /// A perturbation as a suite lists it.
        #[derive(Deserialize)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum Spec { $($kind($file::$kind)),* }

        impl Spec {
            pub fn perturbation(&self) -> &dyn Perturbation {
                match self { $(Self::$kind(perturbation) => perturbation),* }
            }
        }
    };
}

perturbations!(
    cover::Cover,
    double_text::DoubleText,
    keyboard::Keyboard,
    move_window::MoveWindow,
    relaunch::Relaunch,
    resize::Resize,
    restart::Restart,
    starve::Starve,
    steps::Steps,
    suspend_other::SuspendOther,
    translate::Translate
);

pub trait Perturbation: Sync {
    fn round(&self) -> &str;

    /// Unique within an app. It names the state in a recording.
    fn name(&self) -> String;

    /// Makes the change, arranges its undoing with [`Stage::undo_later`] or [`Stage::mark_dirty`], and
    /// returns the changed app. It must fail unless it has seen the change take effect.
    fn apply(&self, stage: &mut Stage) -> Result<Observation>;

    /// For a change that lasts only until the returned guard is dropped.
    fn hold(&self, _: &Stage) -> Result<Option<Throttle>> {
        Ok(None)
    }

    /// The one platform on which it works, if not on both.
    fn platform(&self) -> Option<Platform> {
        None
    }

    /// Validates its settings. Returns an error message and a hint.
    fn fault(&self) -> Option<(String, String)> {
        None
    }
}

/// The baseline round: a second capture of the unchanged app.
pub struct Untouched;

impl Perturbation for Untouched {
    fn round(&self) -> &str {
        BASELINE
    }

    fn name(&self) -> String {
        BASELINE.to_owned()
    }

    fn apply(&self, stage: &mut Stage) -> Result<Observation> {
        stage.observe()
    }
}

/// The only perturbations that are applied to an app on the user's desktop.
pub fn for_running_app(restart: bool) -> Vec<Box<dyn Perturbation>> {
    let mut all: Vec<Box<dyn Perturbation>> = vec![Box::new(Untouched), Box::new(Resize {})];
    if restart {
        all.push(Box::new(restart::Restart {}));
    }
    all
}
