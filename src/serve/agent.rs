//! The resident agent: it runs a server for each thin client, so only it needs the accessibility
//! permission.

use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::{Value, json};

use super::forwarded::{self, Forwarded};
use super::handler::Server;
use super::workers::Workers;
use super::{POLL_INTERVAL, Settings, Warn, serve_on};
use crate::backend::own_seat;
use crate::base::clock::{Clock, Interrupt};
use crate::base::text::sha256_hex;
use crate::base::{ErrorKind, Home, Problem, Result, STACK_BYTES};
use crate::process::lock::{self, ProcessLock};
use crate::runtime::healing::Healer;
use crate::toolsets::builtin::{OnRefusal, State};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const GREETING_LIMIT: Duration = Duration::from_secs(3);
const MAX_GREETING_BYTES: u64 = 1 << 20;

/// What `cli` provides to the servers that the agent runs.
#[derive(Clone)]
pub struct Helpers {
    pub home: Home,
    pub clock: &'static dyn Clock,
    pub healer: Arc<dyn Fn() -> Option<Arc<dyn Healer>> + Send + Sync>,
    pub on_refusal: Option<OnRefusal>,
    pub warn: Warn,
}

/// There is one socket for each VENT_HOME. It is kept elsewhere, because its path must be short.
pub fn socket(home: &Home) -> PathBuf {
    let folder =
        std::path::absolute(&home.vent).unwrap_or_default().components().collect::<PathBuf>();
    let digest = &sha256_hex(folder.as_os_str().as_encoded_bytes())[..16];
    home.locks.join(format!("agent-{digest}.sock"))
}

/// Reads unbuffered, because the bytes after the greeting belong to the MCP stream.
#[allow(clippy::unbuffered_bytes)]
fn read_greeting(stream: &UnixStream) -> io::Result<Value> {
    stream.set_read_timeout(Some(GREETING_LIMIT))?;
    let bytes = stream
        .take(MAX_GREETING_BYTES)
        .bytes()
        .take_while(|byte| !matches!(byte, Ok(b'\n')))
        .collect::<io::Result<Vec<u8>>>()?;
    stream.set_read_timeout(None)?;
    Ok(serde_json::from_slice(&bytes)?)
}

fn connect(home: &Home) -> Option<UnixStream> {
    let path = Some(socket(home)).filter(|path| path.exists())?;
    lock::require_private(&home.locks).and_then(|()| UnixStream::connect(path)).ok()
}

pub fn is_running(home: &Home) -> bool {
    connect(home).is_some()
}

/// Connects to the agent and asks for something. `None` if none is running, and an error if it declines.
pub(super) fn greet(home: &Home, key: &str, request: Value) -> Result<Option<UnixStream>, String> {
    let Some(mut stream) = connect(home) else { return Ok(None) };
    let greeting = json!({"version": VERSION, "display": own_seat(), key: request});
    match stream.write_all(format!("{greeting}\n").as_bytes()).and_then(|()| read_greeting(&stream))
    {
        // Only now may it begin, because a client that had given up waiting would do the work itself.
        Ok(answer) if answer["ok"] == true && key == "call" => {
            stream.write_all(b"{}\n").map(|()| Some(stream)).map_err(|error| error.to_string())
        }
        Ok(answer) if answer["ok"] == true => Ok(Some(stream)),
        Ok(answer) => Err(answer["why"].as_str().unwrap_or_default().to_owned()),
        Err(_) => Err("it does not answer".to_owned()),
    }
}

/// Connects to the agent, if one is running and accepts this client.
pub(super) fn join(settings: &Settings, warn: &dyn Fn(&str, &str)) -> Option<UnixStream> {
    let why = match greet(
        settings.home(),
        "settings",
        serde_json::to_value(settings).unwrap_or_default(),
    ) {
        Ok(stream) => return stream,
        Err(why) => why,
    };
    warn(
        &format!("this server works by itself, and not through the agent: {why}"),
        "`vent agent install` restarts the agent",
    );
    None
}

fn serve_client(
    mut stream: UnixStream,
    helpers: Helpers,
    workers: &Workers,
    interrupt: &Interrupt,
) -> io::Result<()> {
    stream.set_nonblocking(false)?;
    let mut greeting = read_greeting(&stream)?;
    if let Ok(call) = serde_json::from_value::<Forwarded>(greeting["call"].take()) {
        let is_alike = greeting["version"] == VERSION && greeting["display"] == own_seat();
        let job = is_alike.then(|| call.job(&helpers).ok()).flatten();
        stream.write_all(format!("{}\n", json!({"ok": job.is_some()})).as_bytes())?;
        let Some(job) = job else { return Ok(()) };
        return read_greeting(&stream)
            .and_then(|_| forwarded::answer(stream, job, workers, interrupt));
    }
    // A client with no display is accepted: it uses the agent's.
    let is_elsewhere = greeting["display"]
        .as_str()
        .is_some_and(|display| !display.is_empty() && display != own_seat());
    let settings = match serde_json::from_value::<Settings>(greeting["settings"].take()) {
        Ok(_) if is_elsewhere => Err("it is on another display"),
        Ok(settings) if greeting["version"] == VERSION => Ok(settings),
        _ => Err("it is another version of vent"),
    };
    stream.write_all(
        format!("{}\n", json!({"ok": settings.is_ok(), "why": settings.as_ref().err()})).as_bytes(),
    )?;
    let Ok(mut settings) = settings else { return Ok(()) };
    settings.options.rules.vent_home = helpers.home;
    let server = Server::new(
        Settings { healer: settings.heals.then(&*helpers.healer).flatten(), ..settings },
        State::new(helpers.on_refusal),
        helpers.clock,
    );
    serve_on(Some(stream), server, interrupt, &helpers.warn).map_err(io::Error::other)
}

fn listen(path: &Path) -> io::Result<tokio::net::UnixListener> {
    lock::require_private(&path.with_file_name(""))?;
    // An agent that was killed leaves its socket file behind.
    let _ = std::fs::remove_file(path);
    let listener = tokio::net::UnixListener::bind(path)?;
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o600)).map(|()| listener)
}

/// Runs until `interrupt` is set. `started` is called once clients can connect.
pub fn run(helpers: &Helpers, interrupt: &Interrupt, started: impl FnOnce()) -> Result<()> {
    let path = socket(&helpers.home);
    let failed = |error: io::Error| {
        Problem::failed(
            ErrorKind::AgentFailed,
            format!("cannot listen on {}: {error}", path.display()),
        )
        .hint("remove the socket's folder; vent recreates it")
    };
    let _only =
        ProcessLock::try_take(path.with_extension("lock")).map_err(failed)?.ok_or_else(|| {
            Problem::failed(ErrorKind::AgentRunning, "an agent is running already")
                .hint("use that one, or stop it first")
        })?;
    let mut clients: Vec<JoinHandle<io::Result<()>>> = Vec::new();
    // They outlive a client, so that one call of `vent run` warms the next.
    let workers = Arc::new(Workers::default());
    let accept = async {
        let mut listener = listen(&path)?;
        started();
        while !interrupt.is_set() {
            match tokio::time::timeout(POLL_INTERVAL, listener.accept()).await {
                Ok(Ok((stream, _)))
                    if stream
                        .peer_cred()
                        .is_ok_and(|peer| peer.uid() == rustix::process::geteuid().as_raw()) =>
                {
                    let helpers = helpers.clone();
                    let interrupt = interrupt.clone();
                    let workers = Arc::clone(&workers);
                    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
                    clients.retain(|client| !client.is_finished());
                    clients.extend(stream.into_std().and_then(|stream| {
                        thread.spawn(move || serve_client(stream, helpers, &workers, &interrupt))
                    }));
                }
                // Avoid a busy loop when file descriptors run out.
                Ok(Err(_)) => tokio::time::sleep(POLL_INTERVAL).await,
                // The system clears /tmp now and then.
                Err(_) if !path.exists() => listener = listen(&path)?,
                _ => {}
            }
        }
        std::fs::remove_file(&path).or(Ok(()))
    };
    let ended = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .and_then(|runtime| runtime.block_on(accept));
    interrupt.set();
    clients.into_iter().for_each(|client| drop(client.join()));
    workers.finish();
    ended.map_err(failed)
}
