//! Starts a Mac app with every localized string doubled, which stretches its layouts.

use serde::Deserialize;

use super::Perturbation;
use super::translate::is_relabelled;
use crate::base::Result;
use crate::harness::observation::Observation;
use crate::harness::stage::{Stage, Variant, no_effect};
use crate::harness::witness::catalogue::Catalogue;
use crate::tree::Platform;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DoubleText {}

impl Perturbation for DoubleText {
    fn round(&self) -> &str {
        "degraded"
    }

    fn name(&self) -> String {
        "doubled-text".to_owned()
    }

    fn platform(&self) -> Option<Platform> {
        Some(Platform::Macos)
    }

    fn apply(&self, stage: &mut Stage) -> Result<Observation> {
        let arguments = ["-NSDoubleLocalizedStrings", "YES"].map(str::to_owned);
        let after = stage.start_afresh(&Variant { arguments: &arguments, ..Variant::default() })?;
        stage.mark_dirty();
        let before = &stage.baseline().tree;
        let mut catalogue = Catalogue::default();
        if !is_relabelled(before, &after.tree) {
            return Err(no_effect("the app did not double its texts"));
        }
        let shown: std::collections::HashSet<&str> =
            after.tree.ids().map(|id| after.tree.label(id)).collect();
        for label in before.ids().map(|id| before.label(id)) {
            let doubled = format!("{label} {label}");
            if shown.contains(&*doubled) {
                catalogue.add(label, &doubled);
            }
        }
        stage.use_catalogue(catalogue);
        Ok(after)
    }
}
