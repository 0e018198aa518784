//! Starts the app in another language.

use std::collections::HashSet;

use serde::Deserialize;

use super::Perturbation;
use crate::base::Result;
use crate::harness::observation::Observation;
use crate::harness::stage::{Stage, Variant, no_effect};
use crate::harness::witness::catalogue::Catalogue;
use crate::tree::{Tree, label};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Translate {
    /// As in `de_DE`.
    locale: String,
}

fn control_labels(tree: &Tree) -> HashSet<&str> {
    let controls = tree.ids().filter(|&id| tree.is_shown(id) && tree[id].role.is_control());
    controls.map(|id| tree.label(id)).filter(|text| label::is_wordy(text)).collect()
}

/// A few labels come from the toolkit, whose translations are there even when the app's are not.
pub(super) fn is_relabelled(before: &Tree, after: &Tree) -> bool {
    let old = control_labels(before);
    let new = control_labels(after);
    5 * old.difference(&new).count() > old.len()
}

impl Perturbation for Translate {
    fn round(&self) -> &str {
        "translated"
    }

    fn name(&self) -> String {
        format!("locale-{}", self.locale)
    }

    fn apply(&self, stage: &mut Stage) -> Result<Observation> {
        let after =
            stage.start_afresh(&Variant { locale: Some(&self.locale), ..Variant::default() })?;
        stage.mark_dirty();
        if !is_relabelled(&stage.baseline().tree, &after.tree) {
            return Err(no_effect(format!("the app has no translation for {}", self.locale)));
        }
        let sources = stage.catalogues();
        let mut catalogue = Catalogue::load(&sources, &self.locale);
 catalogue.add_from(&after.tree);
 stage.use_catalogue(catalogue);
        // The catalogues are the witness here, so they must have no part in the bindings that it judges.
        Ok(Observation { tree: after.tree.relabelled(|_| None), ..after })
    }

    fn fault(&self) -> Option<(String, String)> {
        let is_plain = !self.locale.is_empty()
            && self.locale.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        (!is_plain)
            .then(|| ("the locale is malformed".to_owned(), "write it like `de_DE`".to_owned()))
    }
}
