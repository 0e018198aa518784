//! `vent serve` as a thin client: it forwards messages to the agent, and survives its exit without
//! repeating a call.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::{Value, json};

use super::handler::Server;
use super::{POLL_INTERVAL, Settings, Warn, agent, failed, results, serve_on};
use crate::base::clock::{Clock, Interrupt, SystemClock, poll};
use crate::base::{Result, STACK_BYTES};
use crate::toolsets::builtin::State;

/// Time for launchd or systemd to start the agent again.
const RETURN_LIMIT: Duration = Duration::from_secs(2);
const WRITE_LIMIT: Duration = Duration::from_secs(30);
const REFERENCES_PER_SERVER: u64 = 1_000_000_000;
const REPLAY_ID: &str = "vent-replay";

/// A line from the client or the server. `None` means that side has closed.
enum Incoming {
    Client(Option<Vec<u8>>),
    Server(Option<Vec<u8>>),
}

fn pump(
    from: impl Read + Send + 'static,
    side: fn(Option<Vec<u8>>) -> Incoming,
    to: Sender<Incoming>,
) {
    let mut lines = BufReader::new(from).split(b'\n').map_while(Result::ok).map(Some).chain([None]);
    std::thread::spawn(move || lines.try_for_each(|line| to.send(side(line))));
}

fn send_to_client(message: &Value) {
    let _ = std::io::stdout().write_all(format!("{message}\n").as_bytes());
}

struct Relay {
    stream: UnixStream,
    /// The client's initialisation messages, to replay to a replacement server.
    opening: Vec<Value>,
    /// The client's requests that have no answer yet.
    open: Vec<Value>,
    /// The server's questions, under ids that are unique across servers, so that an answer cannot
    /// reach another question.
    asked: HashMap<String, Value>,
    questions: u64,
}

impl Relay {
    /// On failure, closes the stream so that the reader reports the server as gone.
    fn send_to_server(&mut self, bytes: &[u8]) {
        if self.stream.write_all(&[bytes, b"\n"].concat()).is_err() {
            let _ = self.stream.shutdown(Shutdown::Both);
        }
    }

    fn on_client_line(&mut self, line: &[u8]) {
        let mut message: Value = serde_json::from_slice(line).unwrap_or_default();
        match (message["method"].as_str(), message.get("id")) {
            (None, Some(id)) => {
                if let Some(server_id) = id.as_str().and_then(|id| self.asked.remove(id)) {
                    message["id"] = server_id;
                    self.send_to_server(message.to_string().as_bytes());
                }
                return;
            }
            (Some("notifications/initialized"), _) => self.opening.push(message),
            (Some("notifications/cancelled"), _) => {
                self.open.retain(|request| request["id"] != message["params"]["requestId"])
            }
            (Some(_), Some(_)) => self.open.push(message),
            _ => {}
        }
        self.send_to_server(line);
    }

    fn on_server_line(&mut self, line: &[u8]) {
        // The last line of a server that was killed may be incomplete.
        let Ok(mut message) = serde_json::from_slice::<Value>(line) else { return };
        match (message["method"].as_str(), message.get("id").cloned()) {
            (None, Some(id)) if id == REPLAY_ID => return,
            (None, Some(id)) => {
                let answered = self
                    .open
                    .iter()
                    .position(|request| request["id"] == id)
                    .map(|at| self.open.remove(at));
                if let Some(mut request) =
                    answered.filter(|request| request["method"] == "initialize")
                {
                    request["id"] = REPLAY_ID.into();
                    self.opening.insert(0, request);
                }
            }
            (Some(_), Some(id)) => {
                self.questions += 1;
                message["id"] = format!("q{}", self.questions).into();
                self.asked.insert(format!("q{}", self.questions), id);
            }
            (Some("notifications/cancelled"), _) => {
                let question = self
                    .asked
                    .iter()
                    .find(|(_, server_id)| **server_id == message["params"]["requestId"]);
                question.into_iter().for_each(|(id, _)| message["params"]["requestId"] = json!(id));
            }
            _ => {}
        }
        send_to_client(&message);
    }

    fn give_up_calls(&mut self) {
        for call in self.open.extract_if(.., |request| request["method"] == "tools/call") {
            let mut result = json!(results::outcome_unknown(
                call["params"]["name"].as_str().unwrap_or_default()
            ));
            // Only the 2026 protocol, which has no initialisation, has this field.
            match self.opening.is_empty() {
                true => result["resultType"] = "complete".into(),
                false => _ = result.as_object_mut().map(|fields| fields.remove("resultType")),
            }
            send_to_client(&json!({"jsonrpc": "2.0", "id": call["id"], "result": result}));
        }
        self.asked.clear();
    }

    /// Switches to a new server. The requests that are still open have no side effects, so they are
    /// resent.
    fn attach(&mut self, stream: UnixStream, sender: &Sender<Incoming>) -> Result<()> {
        pump(
            stream
                .set_write_timeout(Some(WRITE_LIMIT))
                .and_then(|()| stream.try_clone())
                .map_err(failed)?,
            Incoming::Server,
            sender.clone(),
        );
        self.stream = stream;
        [self.opening.clone(), self.open.clone()]
            .concat()
            .iter()
            .for_each(|message| self.send_to_server(message.to_string().as_bytes()));
        Ok(())
    }
}

pub fn run(
    stream: UnixStream,
    mut settings: Settings,
    clock: &'static dyn Clock,
    interrupt: &Interrupt,
    warn: &Warn,
) -> Result<()> {
    let (sender, incoming) = mpsc::channel();
    let mut relay = Relay {
        stream: stream.try_clone().map_err(failed)?,
        opening: Vec::new(),
        open: Vec::new(),
        asked: HashMap::new(),
        questions: 0,
    };
    let mut local_server: Option<JoinHandle<Result<()>>> = None;
    let mut has_client = true;
    relay.attach(stream, &sender)?;
    pump(std::io::stdin(), Incoming::Client, sender.clone());
    while !interrupt.is_set() {
        match incoming.recv_timeout(POLL_INTERVAL) {
            Ok(Incoming::Client(Some(line))) => relay.on_client_line(&line),
            Ok(Incoming::Server(Some(line))) => relay.on_server_line(&line),
            Ok(Incoming::Client(None)) => {
                has_client = false;
                let _ = relay.stream.shutdown(Shutdown::Write);
            }
            Ok(Incoming::Server(None)) => {
                relay.give_up_calls();
                if !has_client || local_server.is_some() {
                    break;
                }
                settings.options.references_used += REFERENCES_PER_SERVER;
                let stream = poll(&SystemClock::default(), RETURN_LIMIT, || {
                    agent::join(&settings, &|_, _| ())
                })
                .map(Ok)
                .unwrap_or_else(|| {
                    warn(
                        "the agent has ended, so this server works by itself from now on",
                        "start the agent, and then this server again",
                    );
                    let (near, far) = UnixStream::pair()?;
                    let server = Server::new(settings.clone(), State::default(), clock);
                    let warn = warn.clone();
                    let interrupt = interrupt.clone();
                    local_server = Some(
                        std::thread::Builder::new()
                            .stack_size(STACK_BYTES)
                            .spawn(move || serve_on(Some(far), server, &interrupt, &warn))?,
                    );
                    Ok::<_, std::io::Error>(near)
                });
                relay.attach(stream.map_err(failed)?, &sender)?;
            }
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
        }
    }
    local_server.and_then(|thread| thread.join().ok()).unwrap_or(Ok(()))
}
