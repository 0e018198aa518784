//! The tools of all packs under their MCP names, each with whether it is served.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::{NAME, READ_MORE, STATUS, Settings};
use crate::base::files;
use crate::base::text::sha256_hex;
use crate::pack::store::{Entry, Store};
use crate::pack::{self, Pack, Risk, Tool};
use crate::policy::{Mode, risk_of};
use crate::report::verification_status::{Known, Rate, VerificationStatus};
use crate::toolsets::builtin::Toolset;

/// A single longer name makes a client drop the whole server, or a model's API reject the request.
const MAX_PREFIXED_NAME: usize = 64;
/// Clients put up to `mcp__SERVER__` before a name.
const MAX_NAME: usize = MAX_PREFIXED_NAME - "mcp____".len() - NAME.len();

#[derive(Clone)]
pub struct Offer {
    /// As it is listed.
    pub name: String,
    /// If `name` is cut, the longer forms that a caller may know it by.
    aliases: Vec<String>,
    pub pack: Arc<Pack>,
    /// The pack's file, unless it is bundled.
    pub file: Option<PathBuf>,
    index: usize,
    pub risk: Risk,
    /// The tool, or one that it may run first, is high-risk.
    pub is_dangerous: bool,
    pub status: VerificationStatus,
    pub rate: Option<Rate>,
    /// Why it is not served, and what would change that.
    pub withheld: Option<(&'static str, String)>,
}

pub struct Catalogue {
    pub offers: Vec<Offer>,
    pub warnings: Vec<String>,
    /// The files and folders that it was loaded from, with their stamps at that time.
    sources: Vec<(PathBuf, Option<String>)>,
}

fn slug(text: &str) -> String {
    let letter = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    text.nfkd().filter(char::is_ascii).map(letter).collect()
}

/// Ventriloquist's rule, so that a client's allow list and prompts keep working.
fn full_name(pack: &Pack, tool: &Tool) -> Option<String> {
    let names = [&*pack.app_name, pack.bundle_id.rsplit('.').next().unwrap_or_default(), "app"];
    let app = names.map(|name| slug(name).trim_matches('_').chars().take(63).collect::<String>());
    let suffix = Some(slug(&tool.name)).filter(|suffix| suffix.contains(|c: char| c != '_'))?;
    Some(format!("{}_{suffix}", app.into_iter().find(|app| !app.is_empty())?))
}

fn fitted(name: &str, limit: usize) -> String {
    if name.len() <= limit {
        return name.to_owned();
    }
    format!("{}_{}", &name[..limit - 9], &sha256_hex(name)[..8])
}

/// The name to list, and then its 64-character and full aliases, where they differ.
fn names(full_name: &str) -> Vec<String> {
    let mut all =
        [MAX_NAME, MAX_PREFIXED_NAME, usize::MAX].map(|limit| fitted(full_name, limit)).to_vec();
    all.dedup();
    all
}

impl Offer {
    /// Every name by which it can be called.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.aliases)
    }

    pub fn tool(&self) -> &Tool {
        &self.pack.tools[self.index]
    }

    /// As in `Notes.create_note`, sanitised for use outside an untrusted block.
    pub fn source(&self) -> String {
        crate::base::untrusted::cleaned(
            &format!("{}.{}", self.pack.app_name, self.tool().name),
            200,
        )
    }

    /// What the user can do about its verification status.
    pub fn remedy(&self) -> Option<String> {
        let verify = format!("`vent verify {}`", self.pack.bundle_id);
        match self.status {
            VerificationStatus::Verified | VerificationStatus::PartlyVerified => None,
            VerificationStatus::Failed => Some(format!(
                "fix the pack with the help of `vent heal` or {verify} with --explain, and verify it again"
            )),
            VerificationStatus::NotReachable => {
                Some(format!("bring the app to the tool's view, and run {verify}"))
            }
            _ => Some(format!("run {verify} with the app open")),
        }
    }

    fn reason_to_withhold(
        &self,
        settings: &Settings,
        helpers: &[VerificationStatus],
    ) -> Option<(&'static str, String)> {
        let remedy = || self.remedy().unwrap_or_default();
        if settings.mode < Mode::needed_for(self.risk) {
            Some((
                "the server is read-only",
                "start it with --mode read-write, and without VENT_READ_ONLY".to_owned(),
            ))
        } else if self.file.is_none() && self.pack.is_opt_in() {
            Some((
                "its pack is served only once a person has approved it",
                format!("run `vent add-pack {}`", self.pack.bundle_id),
            ))
        } else if self.status == VerificationStatus::Failed {
            Some(("its last verification found an anchor lost, ambiguous or drifted", remedy()))
        } else if self.status == VerificationStatus::Unreadable {
            Some(("its last verification cannot be read, and may have failed", remedy()))
        } else if helpers.iter().any(|status| {
            status.may_have_failed() || (settings.verified_only && !status.is_verified())
        }) {
            Some((
                "a tool that it may run first is withheld",
                format!("see what `vent verify {}` says", self.pack.bundle_id),
            ))
        } else {
            (settings.verified_only && !self.status.is_verified())
                .then(|| ("the server offers verified tools only", remedy()))
        }
    }
}

impl Catalogue {
    pub fn load(settings: &Settings) -> Self {
        // Stamp the files before reading them, so that a concurrent change is seen at the next
        // poll.
        let paths = if settings.pack_files.is_empty() {
            Store::sources(settings.home())
        } else {
            settings.pack_files.clone()
        };
        let mut catalogue = Self { offers: Vec::new(), warnings: Vec::new(), sources: Vec::new() };
        if !settings.has(Toolset::Packs) {
            return catalogue;
        }
        catalogue.watch(paths);
        let (packs, broken): (Vec<Entry>, Vec<_>) = if settings.pack_files.is_empty() {
            let store = Store::load(settings.home());
            (store.entries, store.broken.iter().map(|(_, reading)| reading.problem()).collect())
        } else {
            let mut packs = Vec::new();
            let mut broken = Vec::new();
            for file in &settings.pack_files {
                match pack::read_file(file).into_pack() {
                    Ok(pack) => packs.push(Entry::new(pack, Some(file.clone()))),
                    Err(problem) => broken.push(problem),
                }
            }
            (packs, broken)
        };
        catalogue.warnings.extend(broken.iter().map(|problem| {
            format!("a pack is skipped: {}; `vent check` says more", problem.message)
        }));
        let mut taken = [STATUS, READ_MORE]
            .into_iter()
            .chain(super::live::NAMES)
            .chain(super::builtin::all(settings).iter().map(|tool| tool.name))
            .map(str::to_owned)
            .collect();
        for entry in packs.into_iter().filter(|entry| entry.pack.runs_here()) {
            catalogue.add(entry, settings, &mut taken);
        }
        catalogue
    }

    fn watch(&mut self, paths: Vec<PathBuf>) {
        self.sources.extend(paths.into_iter().map(|path| (path.clone(), files::stamp(&path))));
    }

    fn add(
        &mut self,
        Entry { pack, file, .. }: Entry,
        settings: &Settings,
        taken: &mut HashSet<String>,
    ) {
        let pack = Arc::new(pack);
        let home = settings.home();
        self.watch(Known::of(home, &pack).sources(home, &pack));
        let known = Known::of(home, &pack);
        self.warnings.extend(known.problems.iter().map(|problem| problem.message.clone()));
        for (index, tool) in pack.tools.iter().enumerate() {
            let is_free = |names: &Vec<String>| !names.iter().any(|name| taken.contains(name));
            let Some(mut names) = full_name(&pack, tool).map(|name| names(&name)).filter(is_free)
            else {
                self.warnings.push(format!(
                    "{}.{} is skipped: its name has no ASCII letter, or is taken",
                    pack.app_name, tool.name
                ));
                continue;
            };
            taken.extend(names.clone());
            let all = pack.with_helpers(tool);
            let mut offer = Offer {
                name: names.remove(0),
                aliases: names,
                pack: Arc::clone(&pack),
                file: file.clone(),
                index,
                risk: risk_of(&pack, tool),
                is_dangerous: all.iter().any(|tool| tool.risk == Risk::High),
                status: known.standing(&tool.name),
                rate: known.rate(&tool.name),
                withheld: None,
            };
            let helpers: Vec<VerificationStatus> =
                all[1..].iter().map(|helper| known.standing(&helper.name)).collect();
            offer.withheld = offer.reason_to_withhold(settings, &helpers);
            self.offers.push(offer);
        }
    }

    pub fn is_stale(&self) -> bool {
        self.sources.iter().any(|(path, stamp)| files::stamp(path) != *stamp)
    }
}
