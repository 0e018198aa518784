//! What `vent verify` found: the file that a contributor sends, and that is kept for the server.
//!
//! It has every field of Ventriloquist's report. Of the app's text it holds only anchored labels.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Host;
use super::privacy::Scrubber;
use crate::base::text::shortened;
use crate::base::{Problem, Result, clock, files, json};
use crate::desktop::Edition;
use crate::pack::Pack;
use crate::runtime::verify::{Checked, Standing, ToolCheck, Verification};
use crate::tree::Role;

const VERSION: u32 = 1;
const KIND: &str = "verification-invalid";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VerifyReport {
    pub vent_report_version: u32,
    pub generated: String,
    pub vent_version: String,
    pub host: Host,
    pub app: AppFacts,
    pub pack: PackFacts,
    pub summary: Summary,
    pub timing: Timing,
    pub tools: Vec<ToolResult>,
    pub anchors: Vec<AnchorResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AppFacts {
    pub name: String,
    pub bundle_id: String,
    pub live_version: String,
    pub pack_recorded_version: String,
    pub pack_recorded_os: String,
    pub locale: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackFacts {
    pub format_version: u32,
    pub sha256: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub total: usize,
    /// Drifted anchors included.
    pub resolved: usize,
    pub drift_flagged: usize,
    pub not_reachable: usize,
    /// The anchors that would stop a tool: lost, ambiguous or drifted.
    pub failed: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub capture_ms: u64,
    pub resolve_ms: u64,
    pub elements: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    Verified,
    /// Some anchors resolve, and the rest cannot be reached now.
    PartlyVerified,
    NotReachable,
    Failed,
}

impl ToolStatus {
    pub fn in_words(self) -> &'static str {
        ["verified", "partly verified", "not reachable", "failed"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolResult {
    pub name: String,
    pub status: ToolStatus,
    pub preconditions_held: bool,
    /// Indexes into the report's `anchors`.
    pub anchors: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnchorResult {
    pub tool: String,
    pub op: String,
    pub role: String,
    pub recorded_labels: Vec<String>,
    pub recorded_identifier: String,
    pub outcome: Standing,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live_label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

fn anchor_result(checked: &Checked, scrubber: &Scrubber) -> AnchorResult {
    let is_resolved = matches!(checked.standing, Standing::Resolved | Standing::Drifted);
    // The label of one of these is a window's title.
    let is_titled = matches!(
        Role::parse(checked.anchor.role()).family(),
        Role::Window | Role::Dialog | Role::WebArea
    );
    let label = |text: &str| {
        let is_address = |word: &str| {
            word.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty())
        };
        scrubber
            .text(text)
            .split(' ')
            .map(|word| if is_address(word) { "<address>" } else { word })
            .collect::<Vec<_>>()
            .join(" ")
    };
    AnchorResult {
        tool: checked.tool.to_owned(),
        op: checked.op.to_owned(),
        role: checked.anchor.role().to_owned(),
        recorded_labels: checked.anchor.labels().filter(|_| !is_titled).map(label).collect(),
        recorded_identifier: label(checked.anchor.identifier()),
        outcome: if is_resolved { Standing::Resolved } else { checked.standing },
        live_label: is_resolved.then(|| shortened(&label(&checked.live_label), 80)),
        drift: is_resolved.then_some(checked.drift),
        detail: Some(shortened(&checked.reason, 200)).filter(|reason| !reason.is_empty()),
    }
}

fn tool_result(check: &ToolCheck, anchors: &[Checked]) -> ToolResult {
    let any = |is: fn(Standing) -> bool| check.anchors.iter().any(|&at| is(anchors[at].standing));
    let status =
        match (any(|own| own == Standing::Resolved), any(|own| own == Standing::NotReachable)) {
            _ if any(Standing::is_failure) => ToolStatus::Failed,
            (true, false) => ToolStatus::Verified,
            (true, true) => ToolStatus::PartlyVerified,
            (false, _) => ToolStatus::NotReachable,
        };
    let (name, preconditions_held) = (check.tool.name.clone(), check.preconditions_held);
    ToolResult { name, status, preconditions_held, anchors: check.anchors.clone() }
}

impl VerifyReport {
    pub fn new(pack: &Pack, edition: &Edition, found: &Verification, timing: Timing) -> Self {
        let scrubber = Scrubber::for_this_machine();
        let anchors: Vec<AnchorResult> =
            found.anchors.iter().map(|checked| anchor_result(checked, &scrubber)).collect();
        let count =
            |is: fn(&AnchorResult) -> bool| anchors.iter().filter(|anchor| is(anchor)).count();
        Self {
            vent_report_version: VERSION,
            generated: clock::timestamp().replace('Z', "+00:00"),
            vent_version: env!("CARGO_PKG_VERSION").to_owned(),
            host: Host::current(),
            app: AppFacts {
                name: pack.app_name.clone(),
                bundle_id: pack.bundle_id.clone(),
                live_version: edition.version.clone(),
                pack_recorded_version: pack.app_version.clone(),
                pack_recorded_os: pack.os_version.clone(),
                locale: scrubber.text(&edition.locale),
            },
            pack: PackFacts { format_version: pack.format, sha256: pack.hash() },
            summary: Summary {
                total: anchors.len(),
                resolved: count(|anchor| anchor.outcome == Standing::Resolved),
                drift_flagged: count(|anchor| anchor.drift == Some(true)),
                not_reachable: count(|anchor| anchor.outcome == Standing::NotReachable),
                failed: found
                    .anchors
                    .iter()
                    .filter(|checked| checked.standing.is_failure())
                    .count(),
            },
            timing,
            tools: found.tools.iter().map(|check| tool_result(check, &found.anchors)).collect(),
            anchors,
        }
    }

    fn place(bundle_id: &str) -> PathBuf {
        files::vent_home().join("verified").join(format!("{}.json", bundle_id.to_lowercase()))
    }

    pub fn store(&self) -> Result<()> {
        files::write_privately(&Self::place(&self.app.bundle_id), json::pretty(self).as_bytes())
    }

    /// The last verification on this machine, which may be of an earlier state of the pack.
    pub fn stored(pack: &Pack) -> Result<Option<Self>> {
        let path = Self::place(&pack.bundle_id);
        if !path.exists() {
            return Ok(None);
        }
        let (text, file) = (files::read_text(&path)?, path.display().to_string());
        let version =
            json::parse::<serde_json::Value>(&text, KIND, &file)?["vent_report_version"].as_u64();
        if version > Some(VERSION.into()) {
            return Err(
                Problem::invalid(KIND, format!("{file} is from a later vent")).hint("upgrade vent")
            );
        }
        json::parse(&text, KIND, &file).map(Some)
    }
}
