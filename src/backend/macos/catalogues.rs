//! Finds a Mac app's string tables.

use std::path::{Path, PathBuf};

use super::MacApp;
use crate::backend::catalogue::{Catalogue, Installed, string_tables};

/// Has the texts of the standard panels and alerts.
const APPKIT: &str = "/System/Library/Frameworks/AppKit.framework/Resources";

fn is_non_english(language: &str) -> bool {
    !matches!(language.split(['_', '-']).next(), Some("" | "en" | "English" | "Base"))
}

impl MacApp {
    fn resources(&self) -> PathBuf {
        Path::new(&self.info.address).join("Contents/Resources")
    }

    fn tables(&self, language: &str) -> Vec<Catalogue> {
        [self.resources(), APPKIT.into()]
            .map(|resources| Catalogue::Tables(resources, language.to_owned()))
            .into()
    }
}

impl Installed for MacApp {
    fn in_use(&self) -> Vec<Catalogue> {
        let preferred =
            self.client.get(&self.client.root, "AXPreferredLanguage").unwrap_or_default();
        // A bundle has `de.lproj` for `de-AT`, and `pt_PT.lproj` for `pt-PT`.
        let full = preferred.text().replace('-', "_");
        let has_folder =
            |language: &&str| self.resources().join(format!("{language}.lproj")).is_dir();
        let base = full.split('_').next().unwrap_or_default();
        let language = [preferred.text(), &full].into_iter().find(has_folder).unwrap_or(base);
        if is_non_english(language) { self.tables(language) } else { Vec::new() }
    }

    fn by_language(&self) -> Vec<Vec<Catalogue>> {
        let languages = string_tables::languages(&self.resources());
        languages
            .iter()
            .filter(|language| is_non_english(language))
            .map(|language| self.tables(language))
            .collect()
    }
}
