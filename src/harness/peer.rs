//! A child process that exchanges one JSON message per line: an MCP server or a benchmark adapter.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::base::clock::{Clock, Interrupt, SystemClock};
use crate::base::{ErrorKind, Problem, Result};

/// Longer than the server's longest queue wait plus its longest step.
const REPLY_LIMIT: Duration = Duration::from_secs(300);
const EXIT_LIMIT: Duration = Duration::from_secs(20);

pub struct Peer {
    pub process: Child,
    /// The total sent and received.
    pub bytes: usize,
    lines: Receiver<String>,
    interrupt: Interrupt,
    requests: u64,
}

pub fn peer_error(what: impl std::fmt::Display) -> Problem {
    Problem::failed(ErrorKind::PeerFailed, format!("the process {what}"))
        .hint("run its command by hand to see what it says")
}

pub fn current_exe() -> Result<PathBuf> {
    std::env::current_exe().map_err(|error| peer_error(format!("was not found: {error}")))
}

impl Peer {
    pub fn start(command: &mut Command, interrupt: &Interrupt) -> Result<Self> {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let program = command.get_program().display();
        let mut process =
            started.map_err(|error| peer_error(format!("`{program}` did not start: {error}")))?;
        let (sender, lines) = mpsc::channel();
        let output = process.stdout.take();
        let mut read = output
            .into_iter()
            .flat_map(|output| BufReader::new(output).lines().map_while(Result::ok));
        std::thread::spawn(move || read.try_for_each(|line| sender.send(line)));
        Ok(Self { process, bytes: 0, lines, interrupt: interrupt.clone(), requests: 0 })
    }

    /// Starts an MCP server, and also returns its `initialize` result.
    pub fn server(command: &mut Command, interrupt: &Interrupt) -> Result<(Self, Value)> {
        let mut peer = Self::start(command, interrupt)?;
        let client = json!({"name": "vent", "version": env!("CARGO_PKG_VERSION")});
        let hello = peer.ask(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        )?;
        peer.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok((peer, hello))
    }

    pub fn send(&mut self, message: &Value) -> Result<()> {
        let line = format!("{message}\n");
        let input = self.process.stdin.as_mut();
        self.bytes += line.len();
        input
            .and_then(|input| input.write_all(line.as_bytes()).ok())
            .ok_or_else(|| peer_error("has ended"))
    }

    /// Returns the next message that `fits` accepts, skipping other lines.
    pub fn receive(&mut self, fits: impl Fn(&Value) -> bool) -> Result<Value> {
        let clock = SystemClock::default();
        while clock.now() < REPLY_LIMIT {
            self.interrupt.check()?;
            match self.lines.recv_timeout(Duration::from_millis(100)) {
                Ok(line) => {
                    self.bytes += line.len() + 1;
                    if let Some(message) = serde_json::from_str(&line).ok().filter(&fits) {
                        return Ok(message);
                    }
                }
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(peer_error("has ended")),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
            }
        }
        Err(peer_error("did not answer"))
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        let id = self.requests;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
        let mut reply = self.receive(|reply| reply["id"] == id && reply["method"].is_null())?;
        match reply.get("error") {
            Some(error) => Err(peer_error(format!("said {}", error["message"]))),
            None => Ok(reply["result"].take()),
        }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.process.stdin.take();
        crate::process::wait_or_kill(&mut self.process, EXIT_LIMIT, || false);
    }
}
