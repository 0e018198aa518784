//! Changes the keyboard's layout and locks, as its user may have left them.

use serde::Deserialize;

use super::Perturbation;
use crate::base::Result;
use crate::harness::observation::Observation;
use crate::harness::stage::Stage;
use crate::tree::Platform;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keyboard {
    name: String,
    /// XKB names, as in `["us", "ru"]`. The last is made the active one.
    #[serde(default)]
    layouts: Vec<String>,
    #[serde(default)]
    caps_lock: bool,
}

impl Perturbation for Keyboard {
    fn round(&self) -> &str {
        "keyboard"
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    /// A Mac's keyboard is its user's own.
    fn platform(&self) -> Option<Platform> {
        Some(Platform::Linux)
    }

    fn apply(&self, stage: &mut Stage) -> Result<Observation> {
        stage.before()?;
        stage.mark_dirty();
        stage.suite()?.1.set_keyboard(&self.layouts, self.caps_lock)?;
        stage.observe()
    }

    fn fault(&self) -> Option<(String, String)> {
        let is_plain = |name: &String| name.starts_with(|c: char| c.is_ascii_lowercase());
        let is_valid = self.layouts.len() <= 4 && self.layouts.iter().all(is_plain) && (self.caps_lock || !self.layouts.is_empty());
        (!is_valid).then(|| ("it needs `caps_lock`, or one to four `layouts`".to_owned(), "write them like `[\"us\", \"fr\"]`".to_owned()))
    }
}
