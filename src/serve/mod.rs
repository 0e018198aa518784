//! The MCP server. It runs tools through the same runtime and policy as the command line.

pub mod agent;
mod builtin;
mod catalogue;
mod confirm;
mod deadline;
pub mod forwarded;
mod handler;
mod live;
mod overflow;
mod packs;
mod relay;
mod results;
mod running;
mod schemas;
mod settings;
mod workers;

use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

pub use self::deadline::CLIENT_TIMEOUT_VARIABLE;
use self::handler::Server;
pub use self::settings::{Choices, Settings};
use crate::base::clock::{Clock, Interrupt};
use crate::base::{ErrorKind, Problem, Result};
use crate::toolsets::builtin::State;

/// What the server calls itself, and its key in a client's configuration.
pub const NAME: &str = "ventriloquist";
const STATUS: &str = "vent_status";
const READ_MORE: &str = "vent_read_more";
/// How often to check for changed files and for signals.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Prints a warning and its hint.
pub type Warn = Arc<dyn Fn(&str, &str) + Send + Sync>;

/// Serves on stdin and stdout until the input ends or `interrupt` is set: through the agent, if one runs.
pub fn serve(
    settings: Settings,
    clock: &'static dyn Clock,
    interrupt: &Interrupt,
    warn: &Warn,
) -> Result<()> {
    match agent::join(&settings, &**warn) {
        Some(stream) => relay::run(stream, settings, clock, interrupt, warn),
        None => serve_on(None, Server::new(settings, State::default(), clock), interrupt, warn),
    }
}

fn failed(error: impl std::fmt::Display) -> Problem {
    Problem::failed(ErrorKind::ServerFailed, format!("the server could not start: {error}"))
        .hint("it is started by an MCP client; `vent mcp-config` prints the entry for one")
}

/// Uses stdin and stdout if there is no socket.
fn serve_on(
    socket: Option<UnixStream>,
    server: Server,
    interrupt: &Interrupt,
    warn: &Warn,
) -> Result<()> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let server = Arc::new(server);
    let speak = async {
        let (input, output): (
            Box<dyn tokio::io::AsyncRead + Send + Unpin>,
            Box<dyn tokio::io::AsyncWrite + Send + Unpin>,
        ) = match socket {
            None => (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout())),
            Some(socket) => {
                let (input, output) = socket
                    .set_nonblocking(true)
                    .and_then(|()| tokio::net::UnixStream::from_std(socket))
                    .map_err(failed)?
                    .into_split();
                (Box::new(input), Box::new(output))
            }
        };
        match Arc::clone(&server).serve((input, output)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(failed),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(error)),
        }
    };
    let watch = async {
        let mut said = Vec::new();
        while !interrupt.is_set() {
            let warnings = server.catalogue().warnings.clone();
            warnings
                .iter()
                .filter(|warning| !said.contains(*warning))
                .for_each(|warning| warn(warning, "the other tools are served"));
            said = warnings;
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    };
    let ended = runtime.block_on(async {
        tokio::select! {
            biased;
            () = watch => Ok(()),
            ended = speak => ended,
        }
    });
    // This drops each request, which stops its call. A read of stdin cannot be waited for.
    runtime.shutdown_background();
    handler::locked(&server.parked).clear();
    server.workers.finish();
    server.state.end();
    ended
}

#[cfg(all(test, target_os = "linux"))]
pub fn listing(settings: &Settings) -> Vec<serde_json::Value> {
    schemas::listing(&catalogue::Catalogue::load(settings), settings)
}
