//! What a run produces.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::mutations::Example;
use super::picture::{Layout, Picture};
use super::timeline::Timeline;
use super::witness::Witness;
use crate::anchor::Explanation;
use crate::backend::{self, App, AppVersion};
use crate::pack::{Pack, Risk};
use crate::policy::risk_of;
use crate::runtime::verify::ToolStatus;
use crate::tree::Platform;
use crate::tree::file::{Header, Origin, VERSION};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Run {
    pub apps: Vec<AppRecord>,
    pub skipped: Vec<Skip>,
    /// The status of each tool on the recordings that `vent verify` saved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    pub trials: Vec<Trial>,
    /// The window layouts that pictures of misses refer to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub layouts: BTreeMap<String, Layout>,
    /// By the file that each is written to.
    #[serde(skip)]
    pub timelines: BTreeMap<String, Arc<Timeline>>,
}

impl Run {
    pub fn add_app(&mut self, app: AppRecord) {
        if self.apps.iter().all(|known| known.name != app.name) {
            self.apps.push(app);
        }
    }

    pub fn append(&mut self, other: Self) {
        other.apps.into_iter().for_each(|app| self.add_app(app));
        self.skipped.extend(other.skipped);
        self.checks.extend(other.checks);
        self.trials.extend(other.trials);
        self.layouts.extend(other.layouts);
        self.timelines.extend(other.timelines);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AppRecord {
    pub name: String,
    /// Empty when it could not be found out.
    pub version: String,
    pub toolkit: String,
    pub platform: Platform,
    #[serde(flatten)]
    pub origin: Origin,
    /// In a live run, the hash of the pack whose tools were called.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub pack_sha256: String,
    /// The risk of each tool of the pack that was tried.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(test, schemars(with = "BTreeMap<String, String>"))]
    pub risks: BTreeMap<String, Risk>,
}

impl AppRecord {
    /// `pack` is the id of the pack that is tried on it, or empty.
    pub fn live(app: &dyn App, pack: &str) -> Self {
        let info = app.info();
        let AppVersion { version, locale, .. } = app.version();
        let base = Self::without_tree(&info.name);
        let bundle_id = info.bundle_id.clone();
        let origin = Origin { bundle_id, pack: pack.to_owned(), locale, ..base.origin };
        Self { version, toolkit: info.toolkit.clone(), origin, ..base }
    }

    /// An app that vent reached without its accessibility tree.
    pub fn without_tree(name: &str) -> Self {
        let origin = Origin { os_version: backend::os_version().to_owned(), ..Origin::default() };
        Self {
            name: name.to_owned(),
            version: String::new(),
            toolkit: String::new(),
            platform: Platform::current(),
            origin,
            pack_sha256: String::new(),
            risks: BTreeMap::new(),
        }
    }

    pub fn with_risks_of(self, pack: Option<&Pack>) -> Self {
        let risks = pack.iter().flat_map(|pack| {
            pack.tools.iter().map(|tool| (tool.name.clone(), risk_of(pack, tool)))
        });
        Self { risks: risks.collect(), ..self }
    }

    pub fn recorded(header: &Header) -> Self {
        let Header { app, app_version, toolkit, platform, origin, .. } = header.clone();
        Self {
            name: app,
            version: app_version,
            toolkit,
            platform,
            origin,
            pack_sha256: String::new(),
            risks: BTreeMap::new(),
        }
    }

    pub fn header(&self, round: &str, state: &str) -> Header {
        let Self { name, version, toolkit, platform, origin, .. } = self.clone();
        Header {
            recording_version: VERSION,
            app: name,
            platform,
            state: state.to_owned(),
            round: round.to_owned(),
            app_version: version,
            toolkit,
            truth_method: String::new(),
            truth_unsure: Vec::new(),
            origin,
        }
    }
}

/// Whether a tool's anchors resolve. The tool is not called.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Check {
    pub app: String,
    pub tool: String,
    pub status: ToolStatus,
    /// Explains the tool's first failing anchor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
}

/// A perturbation, or with an empty `round` a whole app, that was not measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Skip {
    pub app: String,
    pub round: String,
    pub perturbation: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Trial {
    pub app: String,
    pub round: String,
    pub perturbation: String,
    pub kind: Kind,
    /// The element's role and label, and its path in the baseline; or the tool's name.
    pub subject: String,
    pub verdict: Verdict,
    pub witness: Witness,
    /// The element was there, or the call is not counted apart. Rates are over these trials.
    pub present: bool,
    /// The path of what was bound, if anything was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drift: bool,
    /// For a miss: what was wanted, and why each near candidate was turned down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
    /// For a failure under a mutation: the smallest tree that shows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
    /// Why the round allows the call to be refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub apart: Option<Apart>,
    /// In a replay, the latency of the recorded call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<u64>,
    /// With `--heal`, for an anchor that was refused or had drifted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub healing: Option<Healing>,
    /// For a call that missed: its page, from the report's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Healing {
    /// The proposal is the right element.
    Mended,
    /// Nothing was proposed.
    Refused,
    /// Another element was proposed.
    Wrong,
    /// No witness can judge the proposal.
    Unverifiable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// No other tool has prepared the app for the call.
    Cold,
    Shuffled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Apart {
    TargetGone,
    DialogOnTop,
    Translated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Anchor,
    Tool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The element is there, and was bound.
    Survived,
    /// The element is gone, and nothing was bound.
    Absent,
    Lost,
    Ambiguous,
    /// Another element was bound, or a call did or said something that it should not have.
    Wrong,
    /// No witness can say where the element is.
    Unverifiable,
    Passed,
    /// The call stopped because of the state of the app.
    Refused,
    Failed,
}

impl Trial {
    /// A refusal that the round expects is not a miss.
    pub fn is_miss(&self) -> bool {
        match self.kind {
            Kind::Anchor => self.verdict.is_miss(),
            Kind::Tool => self.present && self.verdict != Verdict::Passed,
        }
    }
}

impl Verdict {
    pub fn is_miss(self) -> bool {
        matches!(self, Self::Lost | Self::Ambiguous | Self::Wrong)
    }
}
