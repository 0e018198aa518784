//! What `vent verify` found: the file that a contributor sends, and that is kept for the server.
//!
//! It has every field of Ventriloquist's report. Of the app's text it holds only anchored labels.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Host;
use super::privacy::Scrubber;
use super::verification_status::Program;
use crate::anchor::Cause;
use crate::backend::AppVersion;
use crate::base::text::shortened;
use crate::base::{ErrorKind, Result, clock, json};
use crate::harness::AppRecord;
use crate::pack::Pack;
use crate::runtime::verify::{AnchorStatus, Checked, ToolCheck, ToolStatus, Verification};
use crate::tree::Role;

const VERSION: u32 = 1;
const KIND: ErrorKind = ErrorKind::ReportInvalid;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct VerifyReport {
    pub vent_report_version: u32,
    pub generated: String,
    /// Ventriloquist wrote none of the fields that have a default.
    #[serde(default)]
    pub vent_version: String,
    /// For a replay, the host on which the recording was made.
    pub host: Host,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
    /// Only in the copy that stays on this machine, because it holds a path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(skip))]
    pub program: Option<Program>,
    pub app: AppFacts,
    #[serde(default)]
    pub pack: PackFacts,
    pub summary: Summary,
    #[serde(default)]
    pub timing: Timing,
    #[serde(default)]
    pub tools: Vec<ToolResult>,
    pub anchors: Vec<AnchorResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AppFacts {
    pub name: String,
    pub bundle_id: String,
    pub live_version: String,
    pub pack_recorded_version: String,
    pub pack_recorded_os: String,
    #[serde(default)]
    pub locale: String,
}

/// What the command was given, with paths cut to their last part.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Replay {
    pub pack: String,
    pub recording: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PackFacts {
    pub format_version: u32,
    pub sha256: String,
    /// If it was named by its file. Only in the copy that stays on this machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(skip))]
    pub file: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Summary {
    pub total: usize,
    /// Drifted anchors included.
    pub resolved: usize,
    pub drift_flagged: usize,
    #[serde(default)]
    pub not_reachable: usize,
    /// The anchors that would stop a tool: lost, ambiguous or drifted.
    #[serde(default)]
    pub failed: usize,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Timing {
    pub capture_ms: u64,
    pub resolve_ms: u64,
    pub elements: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ToolResult {
    pub name: String,
    pub status: ToolStatus,
    pub preconditions_held: bool,
    /// Why the desktop on which it was verified cannot run it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<String>,
    /// Indexes into the report's `anchors`.
    pub anchors: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AnchorResult {
    pub tool: String,
    pub op: String,
    pub role: String,
    pub recorded_labels: Vec<String>,
    pub recorded_identifier: String,
    pub outcome: AnchorStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live_label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

fn anchor_result(checked: &Checked, scrubber: &Scrubber) -> AnchorResult {
    let is_resolved = matches!(checked.standing, AnchorStatus::Resolved | AnchorStatus::Drifted);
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
        outcome: if is_resolved { AnchorStatus::Resolved } else { checked.standing },
        live_label: is_resolved.then(|| shortened(&label(&checked.live_label), 80)),
        drift: is_resolved.then_some(checked.drift),
        detail: Some(shortened(&checked.reason, 200)).filter(|reason| !reason.is_empty()),
        cause: checked.explanation.as_ref().and_then(|explanation| explanation.cause),
    }
}

fn tool_result(check: &ToolCheck, anchors: &[Checked]) -> ToolResult {
    let status = check.status(anchors);
    let name = check.tool.name.clone();
    let preconditions_held = check.preconditions_held;
    let unavailable = check
        .unavailable
        .as_ref()
        .map(|problem| Scrubber::for_this_machine().text(&problem.message));
    ToolResult { name, status, preconditions_held, unavailable, anchors: check.anchors.clone() }
}

impl VerifyReport {
    pub fn new(
        pack: &Pack,
        app_version: &AppVersion,
        found: &Verification,
        timing: Timing,
    ) -> Self {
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
            replay: None,
            program: None,
            app: AppFacts {
                name: pack.app_name.clone(),
                bundle_id: pack.bundle_id.clone(),
                live_version: app_version.version.clone(),
                pack_recorded_version: pack.app_version.clone(),
                pack_recorded_os: pack.os_version.clone(),
                locale: scrubber.text(&app_version.locale),
            },
            pack: PackFacts { format_version: pack.format, sha256: pack.hash(), file: None },
            summary: Summary {
                total: anchors.len(),
                resolved: count(|anchor| anchor.outcome == AnchorStatus::Resolved),
                drift_flagged: count(|anchor| anchor.drift == Some(true)),
                not_reachable: count(|anchor| anchor.outcome == AnchorStatus::NotReachable),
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

    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let mut report: Self =
            json::parse_versioned(text, KIND, file, ("vent_report_version", VERSION))?;
        if report.vent_version.is_empty() {
            report.tools = tools_by_first_use(&report.anchors);
        }
        Ok(report)
    }

    /// Marks the report as made on a recording rather than a live app.
    pub fn replayed(self, app: &AppRecord, pack: &str, folder: &Path) -> Self {
        let given =
            Scrubber::for_this_machine().command(&[pack.to_owned(), folder.display().to_string()]);
        let host = Host {
            os: super::word(app.platform),
            os_version: app.origin.os_version.clone(),
            arch: String::new(),
        };
        Self {
            host,
            replay: Some(Replay { pack: given[0].clone(), recording: given[1].clone() }),
            ..self
        }
    }
}

/// Ventriloquist lists an anchor under the first tool that uses it. So a tool may have further
/// anchors that are listed under another, and is verified only if no earlier one has failed.
fn tools_by_first_use(anchors: &[AnchorResult]) -> Vec<ToolResult> {
    let fails = |anchor: &AnchorResult| anchor.outcome.is_failure() || anchor.drift == Some(true);
    let mut tools = Vec::new();
    let mut has_failed = false;
    let mut start = 0;
    for group in anchors.chunk_by(|a, b| a.tool == b.tool) {
        let status = match group.iter().any(fails) {
            true => ToolStatus::Failed,
            false if has_failed => ToolStatus::PartlyVerified,
            false => ToolStatus::Verified,
        };
        tools.push(ToolResult {
            name: group[0].tool.clone(),
            status,
            preconditions_held: true,
            unavailable: None,
            anchors: (start..start + group.len()).collect(),
        });
        has_failed |= status == ToolStatus::Failed;
        start += group.len();
    }
    tools
}
