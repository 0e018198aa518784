//! Makes calls through a real `vent serve` process, as a client would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::base::clock::{Clock, Interrupt, SystemClock, poll};
use crate::base::{Problem, Result, files};
use crate::harness::stage::Stage;
use crate::pack::Pack;
use crate::policy::Request;
use crate::runtime::{Outcome, Page, REFUSALS, Row, Value};

/// Above the longest wait in a queue and the longest step together.
const REPLY_LIMIT: Duration = Duration::from_secs(600);
const EXIT_LIMIT: Duration = Duration::from_secs(20);

pub(super) struct Client {
    server: Child,
    replies: Receiver<Json>,
    interrupt: Interrupt,
    sent: u64,
    /// What `vent_status` says of the pack's tools, in their order.
    tools: Vec<Json>,
    _folder: tempfile::TempDir,
}

fn broken(what: impl std::fmt::Display) -> Problem {
    Problem::failed("server-failed", format!("the MCP server {what}"))
        .hint("run it without --via mcp to see whether the tool works")
}

/// What is inside an untrusted block.
fn unwrapped(block: &str) -> &str {
    block
        .splitn(3, '\n')
        .nth(2)
        .and_then(|rest| rest.rsplit_once("\n</untrusted_app_content_"))
        .map_or("", |(text, _)| text)
}

impl Client {
    pub fn start(stage: &Stage, pack: &Pack, interrupt: &Interrupt) -> Result<Self> {
        let unstarted = |error: std::io::Error| broken(format!("did not start: {error}"));
        let folder = tempfile::tempdir().map_err(unstarted)?;
        let file = folder.path().join("pack.json");
        files::write_privately(&file, pack.to_json().as_bytes())?;
        let mut command = Command::new(std::env::current_exe().map_err(unstarted)?);
        command.arg("serve").arg("--pack").arg(file).env_remove("VENT_READ_ONLY");
        if let Some((site, all)) =
            stage.suite().ok().and_then(|(_, site)| Some((site, site.environment()?)))
        {
            command.env_clear().envs(all.iter().cloned()).env("VENT_HOME", site.folder());
        }
        let mut server =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(unstarted)?;
        let ((sender, replies), output) = (mpsc::channel(), server.stdout.take());
        let lines = output
            .into_iter()
            .flat_map(|output| BufReader::new(output).lines().map_while(Result::ok));
        std::thread::spawn(move || {
            lines
                .filter_map(|line| serde_json::from_str(&line).ok())
                .try_for_each(|reply| sender.send(reply))
        });
        let mut client = Self {
            server,
            replies,
            interrupt: interrupt.clone(),
            sent: 0,
            tools: Vec::new(),
            _folder: folder,
        };
        let own = json!({"name": "vent harness", "version": env!("CARGO_PKG_VERSION")});
        client.ask(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": own}),
        )?;
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        let status = client.ask("tools/call", json!({"name": "vent_status"}))?;
        client.tools = status["structuredContent"]["tools"].as_array().cloned().unwrap_or_default();
        if client.tools.len() != pack.tools.len() {
            return Err(broken("does not offer each of the pack's tools"));
        }
        Ok(client)
    }

    fn send(&mut self, message: &Json) -> Result<()> {
        let input = self.server.stdin.as_mut().ok_or_else(|| broken("has ended"))?;
        input.write_all(format!("{message}\n").as_bytes()).map_err(|_| broken("has ended"))
    }

    fn ask(&mut self, method: &str, params: Json) -> Result<Json> {
        self.sent += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}))?;
        let clock = SystemClock::default();
        while clock.now() < REPLY_LIMIT {
            self.interrupt.check()?;
            match self.replies.recv_timeout(Duration::from_millis(100)) {
                Ok(reply) if reply["id"] == self.sent && reply["error"].is_null() => {
                    return Ok(reply["result"].clone());
                }
                Ok(reply) if reply["id"] == self.sent => {
                    return Err(broken(format!("said {}", reply["error"]["message"])));
                }
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(broken("has ended")),
                _ => {}
            }
        }
        Err(broken("did not answer"))
    }

    fn value(&mut self, piece: &Json) -> Result<Value> {
        let (mut text, mut last) = (String::new(), piece.clone());
        loop {
            text += unwrapped(last["text"].as_str().unwrap_or_default());
            let Some(more) = last.get("more") else { break };
            last = self.ask(
                "tools/call",
                json!({"name": "vent_read_more", "arguments": {"more": more}}),
            )?["structuredContent"]
                .take();
        }
        let (name, complete) =
            (piece["name"].as_str().map(str::to_owned), piece["complete"] == true);
        if piece["kind"] != "rows" {
            return Ok(Value::Text { name, text, complete });
        }
        let rows: Vec<Row> =
            text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        Ok(Value::Rows(Page { name, total: rows.len(), rows, complete, ..Page::default() }))
    }

    /// The time is that of the whole round trip.
    pub fn call(&mut self, request: &Request) -> Result<Outcome> {
        let place =
            request.pack.tools.iter().position(|tool| tool.name == request.tool.name).unwrap_or(0);
        let (clock, params) = (
            SystemClock::default(),
            json!({"name": self.tools[place]["name"], "arguments": request.arguments.texts()}),
        );
        let (result, mut outcome) = (self.ask("tools/call", params)?, Outcome::new(request));
        outcome.elapsed_ms = clock.now().as_millis() as u64;
        outcome.ok = result["isError"] != true;
        for piece in result["structuredContent"]["values"].as_array().into_iter().flatten() {
            outcome.values.push(self.value(piece)?);
        }
        // A success does not say what it sent, so the app counts as touched.
        outcome.sent = serde_json::from_value(result["_meta"]["vent/sent"].clone())
            .unwrap_or_else(|_| vec!["the call".to_owned()]);
        if !outcome.ok {
            let (said, text) = (
                &result["_meta"]["vent/error"],
                result["content"][0]["text"].as_str().unwrap_or_default(),
            );
            let kind = REFUSALS.into_iter().find(|kind| said == kind).unwrap_or("call-failed");
            // Only the first line of the block is free of the app's text.
            let message = text
                .split_once('\n')
                .and_then(|(_, block)| unwrapped(block).lines().next())
                .or(text.lines().next());
            let make = if said == "no-desktop" { Problem::unmeasurable } else { Problem::failed };
            outcome.error = Some(make(kind, message.unwrap_or_default()));
        }
        Ok(outcome)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.stdin.take();
        if poll(&SystemClock::default(), EXIT_LIMIT, || self.server.try_wait().ok().flatten())
            .is_none()
        {
            let _ = self.server.kill().and_then(|()| self.server.wait());
        }
    }
}
