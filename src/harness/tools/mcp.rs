//! Makes calls through a real `vent serve` process, as a client would.

use std::path::Path;
use std::process::Command;

use serde_json::{Value as Json, json};

use super::script::{Script, Sent, Texts};
use crate::action::CallLog;
use crate::base::clock::{Clock, Interrupt, SystemClock};
use crate::base::{ErrorKind, Problem, Result, files};
use crate::harness::peer::{Peer, current_exe, peer_error};
use crate::harness::stage::Stage;
use crate::pack::Pack;
use crate::policy::Request;
use crate::policy::grants::{Grant, Grants};
use crate::runtime::{Outcome, Page, REFUSALS, Row, Value};

pub(super) struct Client {
    server: Peer,
    /// What `vent_status` says of the pack's tools, in their order.
    tools: Vec<Json>,
    _folder: tempfile::TempDir,
}

impl Stage<'_> {
    /// A command that runs this executable on the app's desktop.
    pub fn vent(&self) -> Result<Command> {
        Ok(self.command(current_exe()?))
    }

    pub(super) fn toolset_script(&self) -> Option<&Script> {
        Some(&self.suite().ok()?.0.tools).filter(|script| !script.server.is_empty())
    }

    /// The grant is stored in the sandbox, and is removed with it.
    fn toolset_server(&self, script: &Script) -> Result<Command> {
        let test_env = self.suite()?.1;
        let mut command = self.vent()?;
        if !test_env.is_private() {
            return Err(Problem::failed(
                ErrorKind::NotASuite,
                "a toolset is measured in a sandbox only",
            ));
        }
        // Outside the home folder, because the file tools refuse to change anything in VENT_HOME.
        let vent_home = test_env.folder().join("vent");
        command.env("VENT_HOME", &vent_home);
        Grants::kept_in(&vent_home).add(&Grant::of(self.app.info())?)?;
        let home = Texts::from([("home".to_owned(), test_env.home().display().to_string())]);
        command.arg("serve").args(script.server.iter().map(|word| word.text(&home)));
        command
            .envs(script.server_environment.iter().map(|(name, value)| (name, value.text(&home))));
        Ok(command)
    }

    /// A server for one pack, which is written into `folder`.
    pub fn server(&self, pack: &Pack, folder: &Path) -> Result<Command> {
        let file = folder.join("pack.json");
        let mut command = self.vent()?;
        files::write_privately(&file, pack.to_json().as_bytes())?;
        command.arg("serve").arg("--pack").arg(file).env_remove("VENT_READ_ONLY");
        Ok(command)
    }
}

/// Returns the content of an untrusted block.
fn unwrapped(block: &str) -> &str {
    block
        .splitn(3, '\n')
        .nth(2)
        .and_then(|rest| rest.rsplit_once("\n</untrusted_app_content_"))
        .map_or("", |(text, _)| text)
}

/// The size read from the PNG itself, as in `640x480`.
fn size_of_picture(content: &Json) -> Option<String> {
    let bytes = base64::Engine::decode(
        &base64::engine::general_purpose::STANDARD,
        content["data"].as_str()?,
    )
    .ok()?;
    let (width, height) =
        png::Decoder::new(std::io::Cursor::new(bytes)).read_info().ok()?.info().size();
    Some(format!("{width}x{height}"))
}

impl Client {
    pub fn start(stage: &Stage, pack: &Pack, interrupt: &Interrupt) -> Result<Self> {
        let folder = tempfile::tempdir()
            .map_err(|error| files::unwritable(&std::env::temp_dir(), &error))?;
        if let Some(script) = stage.toolset_script() {
            let (server, _) = Peer::server(&mut stage.toolset_server(script)?, interrupt)?;
            return Ok(Self { server, tools: Vec::new(), _folder: folder });
        }
        let (mut server, _) = Peer::server(&mut stage.server(pack, folder.path())?, interrupt)?;
        let status = server.ask("tools/call", json!({"name": "vent_status"}))?;
        let tools = status["structuredContent"]["tools"].as_array().cloned().unwrap_or_default();
        if tools.len() != pack.tools.len() {
            return Err(peer_error("does not offer each of the pack's tools"));
        }
        Ok(Self { server, tools, _folder: folder })
    }

    fn value(&mut self, piece: &Json) -> Result<Value> {
        let mut text = String::new();
        let mut last = piece.clone();
        loop {
            text += unwrapped(last["text"].as_str().unwrap_or_default());
            let Some(more) = last.get("more") else { break };
            last = self.server.ask(
                "tools/call",
                json!({"name": "vent_read_more", "arguments": {"more": more}}),
            )?["structuredContent"]
                .take();
        }
        let name = piece["name"].as_str().map(str::to_owned);
        let complete = piece["complete"] == true;
        if piece["kind"] != "rows" {
            return Ok(Value::Text { name, text, complete });
        }
        let rows: Vec<Row> =
            text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        Ok(Value::Rows(Page { name, total: rows.len(), rows, complete, ..Page::default() }))
    }

    pub fn call(&mut self, request: &Request) -> Result<Outcome> {
        let place =
            request.pack.tools.iter().position(|tool| tool.name == request.tool.name).unwrap_or(0);
        self.send(
            request,
            json!({"name": self.tools[place]["name"], "arguments": request.arguments.texts()}),
        )
    }

    /// Returns the outcome of the first failing step or the last step, with the measured tool's
    /// time.
    pub fn call_all(
        &mut self,
        request: &Request,
        steps: &[Sent],
        variables: &Texts,
    ) -> Result<Outcome> {
        let mut outcome = Outcome::new(request);
        let mut elapsed_ms = None;
        for step in steps {
            outcome = self.send(request, step.request(variables))?;
            elapsed_ms =
                (step.tool == request.tool.name).then_some(outcome.elapsed_ms).or(elapsed_ms);
            if !outcome.ok {
                break;
            }
        }
        // An earlier step may have sent something.
        Ok(Outcome {
            elapsed_ms: elapsed_ms.unwrap_or(outcome.elapsed_ms),
            account: CallLog { sent: vec!["the call".to_owned().into()], ..outcome.account },
            ..outcome
        })
    }

    /// The time is that of the whole round trip.
    fn send(&mut self, request: &Request, params: Json) -> Result<Outcome> {
        let clock = SystemClock::default();
        let result = self.server.ask("tools/call", params)?;
        let mut outcome = Outcome::new(request);
        outcome.elapsed_ms = clock.now().as_millis() as u64;
        outcome.ok = result["isError"] != true;
        let fields = &result["structuredContent"];
        let is_plain = fields.is_object() && fields["summary"].is_null();
        outcome.values.extend(is_plain.then(|| Value::Text {
            name: None,
            text: fields.to_string(),
            complete: true,
        }));
        for piece in fields["values"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(fields.get("text").filter(|_| !is_plain).map(|_| fields))
        {
            outcome.values.push(self.value(piece)?);
        }
        outcome.values.extend(size_of_picture(&result["content"][1]).map(|text| Value::Text {
            name: None,
            text,
            complete: true,
        }));
        // A successful result does not list what was sent, so assume that the app changed.
        outcome.account.sent = serde_json::from_value(result["_meta"]["vent/sent"].clone())
            .unwrap_or_else(|_| vec!["the call".to_owned().into()]);
        if !outcome.ok {
            let said: Option<ErrorKind> =
                result["_meta"]["vent/error"].as_str().and_then(|name| name.parse().ok());
            let text = result["content"][0]["text"].as_str().unwrap_or_default();
            let kind = said.filter(|kind| REFUSALS.contains(kind)).unwrap_or(ErrorKind::CallFailed);
            // Only the first line of the block is free of the app's text.
            let message = text
                .split_once('\n')
                .and_then(|(_, block)| unwrapped(block).lines().next())
                .or(text.lines().next());
            let make = if said == Some(ErrorKind::NoDesktop) {
                Problem::unmeasurable
            } else {
                Problem::failed
            };
            outcome.error = Some(make(kind, message.unwrap_or_default()));
        }
        Ok(outcome)
    }
}
