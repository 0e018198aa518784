//! Contenders that run as another process: an MCP server (including vent's) or a command.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Contender, Effort, MODEL, NAMES, add};
use crate::base::{ErrorKind, Problem, Result, json, toml_file};
use crate::bench::tasks::Job;
use crate::harness::Stage;
use crate::harness::peer::{Peer, peer_error};

const VERSION: u32 = 1;
const KIND: ErrorKind = ErrorKind::AdapterInvalid;

/// A TOML file that adds a user's agent to the benchmark.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adapter {
    #[serde(default, rename = "adapter_version")]
    _version: u32,
    pub name: String,
    command: Vec<String>,
    /// For an MCP server, the calls that do each task.
    calls: Option<BTreeMap<String, Vec<Value>>>,
}

impl Adapter {
    pub fn read(path: &Path) -> Result<Self> {
        let adapter: Self = toml_file::parse(
            &toml_file::read_text(path)?,
            KIND,
            &path.display().to_string(),
            ("adapter_version", VERSION),
        )?;
        let fault = match &*adapter.name {
            name if name.is_empty() || name == MODEL || NAMES.contains(&name) => {
                ("`name` is empty or is the name of a built-in contender", "choose another name")
            }
            _ if adapter.command.is_empty() => {
                ("`command` is empty", "list the program and its arguments")
            }
            _ => return Ok(adapter),
        };
        Err(Problem::invalid(KIND, format!("{}: {}", path.display(), fault.0)).hint(fault.1))
    }

    pub fn start<'a>(
        &self,
        task: &'static str,
        stage: &Stage,
    ) -> Result<Option<Box<dyn Contender + 'a>>> {
        let mut command = stage.command(&self.command[0]);
        command.args(&self.command[1..]);
        Ok(match self.calls.as_ref().map(|all| all.get(task)) {
            None => Some(Box::new(Lines::start(&mut command, task, stage)?)),
            Some(None) => None,
            Some(Some(calls)) => {
                Some(Box::new(Mcp::start(&mut command, Some(calls.clone()), stage)?))
            }
        })
    }
}

pub struct Mcp {
    server: Peer,
    definition_bytes: usize,
    /// If `None`, the job's calls to vent are used.
    calls: Option<Vec<Value>>,
}

impl Mcp {
    fn start(command: &mut Command, calls: Option<Vec<Value>>, stage: &Stage) -> Result<Self> {
        let (mut server, hello) = Peer::server(command, stage.interrupt)?;
        let listed = server.ask("tools/list", json!({}))?;
        let shown: Vec<_> = listed["tools"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|tool| ["name", "description", "inputSchema"].map(|key| &tool[key]))
            .collect();
        let definition_bytes =
            json!(shown).to_string().len() + hello["instructions"].as_str().map_or(0, str::len);
        Ok(Self { server, definition_bytes, calls })
    }

    pub fn vent(stage: &Stage, folder: &Path) -> Result<Self> {
        let pack = stage
            .suite()?
            .0
            .pack(stage.home)?
            .ok_or_else(|| peer_error("has no pack for the app"))?;
        Self::start(&mut stage.server(&pack, folder)?, None, stage)
    }
}

impl Contender for Mcp {
    fn attempt(
        &mut self,
        stage: &Stage,
        (_, job): (usize, &Job),
        effort: &mut Effort,
    ) -> Result<Option<String>> {
        let mut answer = String::new();
        let earlier = self.server.bytes;
        let fill = |text: &str| {
            job.variables.iter().fold(text.to_owned(), |text, (name, value)| {
                text.replace(&format!("{{{name}}}"), value)
            })
        };
        add(&mut effort.definition_bytes, self.definition_bytes);
        for call in self.calls.as_ref().unwrap_or(&job.calls) {
            let mut call = json::with_texts(call.clone(), &fill);
            let given = call
                .get_mut("arguments")
                .and_then(Value::as_object_mut)
                .into_iter()
                .flat_map(|all| all.values_mut());
            given
                .filter(|value| **value == "{pid}")
                .for_each(|value| *value = stage.app.info().pid.into());
            let result = self.server.ask("tools/call", call.clone())?;
            let text: String = result["content"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|piece| piece["text"].as_str())
                .collect();
            // Claude Code shows a model the structure if there is one, and else the text.
            let shown = result
                .get("structuredContent")
                .map_or(text.len(), |structure| structure.to_string().len());
            add(&mut effort.round_trips, 1);
            add(
                &mut effort.text_bytes,
                call["name"].as_str().map_or(0, str::len)
                    + call["arguments"].to_string().len()
                    + shown,
            );
            effort.bytes = Some((self.server.bytes - earlier) as u64);
            if result["isError"] == true {
                return Err(Problem::failed(ErrorKind::CallFailed, text));
            }
            result["_meta"]["vent/messages"]
                .as_u64()
                .into_iter()
                .for_each(|count| add(&mut effort.messages, count as usize));
            answer += &text;
        }
        Ok(Some(answer))
    }
}

/// A command that reads one job per line of JSON and writes one reply per line.
pub struct Lines(Peer, &'static str);

impl Lines {
    pub fn start(command: &mut Command, task: &'static str, stage: &Stage) -> Result<Self> {
        Peer::start(command, stage.interrupt).map(|peer| Self(peer, task))
    }
}

impl Contender for Lines {
    fn attempt(
        &mut self,
        stage: &Stage,
        (_, job): (usize, &Job),
        effort: &mut Effort,
    ) -> Result<Option<String>> {
        let mut request = json!(job);
        request["task"] = self.1.into();
        request["pid"] = stage.app.info().pid.into();
        self.0.send(&request)?;
        let reply =
            self.0.receive(|reply| reply["answer"].is_string() || reply["error"].is_string())?;
        *effort = Effort::deserialize(&reply)
            .map_err(|error| peer_error(format!("gave a bad count: {error}")))?;
        match reply["error"].as_str() {
            Some(error) => Err(Problem::failed(ErrorKind::CallFailed, error)),
            None => Ok(reply["answer"].as_str().map(str::to_owned)),
        }
    }
}
