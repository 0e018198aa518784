//! Contenders whose process start is part of what is timed.

use std::process::Command;

use serde_json::json;

use super::{Contender, Effort};
use crate::base::Result;
use crate::bench::tasks::Job;
use crate::harness::Stage;
use crate::harness::peer::{Peer, peer_error};
use crate::process::output_of;

pub struct Inspect;

impl Contender for Inspect {
    fn attempt(
        &mut self,
        stage: &Stage,
        _: (usize, &Job),
        _: &mut Effort,
    ) -> Result<Option<String>> {
        let listing = output_of(stage.vent()?.args(["inspect", &stage.app.info().name, "--menus"]));
        listing.map(Some).ok_or_else(|| peer_error("failed"))
    }
}

/// An MCP server, from its start to its first list of tools.
pub struct Start {
    command: Command,
    running: Option<Peer>,
}

impl Start {
    pub fn of(command: Command) -> Self {
        Self { command, running: None }
    }

    /// With every bundled pack.
    pub fn vent(stage: &Stage) -> Result<Self> {
        let mut command = stage.vent()?;
        command.arg("serve");
        Ok(Self::of(command))
    }
}

impl Contender for Start {
    fn attempt(
        &mut self,
        stage: &Stage,
        _: (usize, &Job),
        _: &mut Effort,
    ) -> Result<Option<String>> {
        let server = self.running.insert(Peer::server(&mut self.command, stage.interrupt)?.0);
        Ok(Some(server.ask("tools/list", json!({}))?["tools"][0].to_string()))
    }

    fn clean_up(&mut self, effort: &mut Effort) {
        let Some(pid) = self.running.as_ref().map(|server| server.process.id().to_string()) else {
            return;
        };
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let peak = status
            .split("VmHWM:")
            .nth(1)
            .map(str::to_owned)
            .or_else(|| output_of(Command::new("ps").args(["-o", "rss=", "-p", &pid])));
        effort.resident_kib = peak.and_then(|text| text.split_whitespace().next()?.parse().ok());
        self.running = None;
    }
}
