//! The MCP server: one more consumer of the runtime and the policy.

mod catalogue;
mod confirm;
mod handler;
mod live;
mod overflow;
mod packs;
mod results;
mod running;
mod schemas;
mod settings;
mod workers;

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::handler::Server;
pub use self::settings::{Choices, Settings};
use crate::base::clock::Interrupt;
use crate::base::{Problem, Result};

const STATUS: &str = "vent_status";
const READ_MORE: &str = "vent_read_more";
/// How often the disk and the signals are looked at.
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// Serves on stdin and stdout until the input ends or `interrupt` is set.
pub fn serve(settings: Settings, interrupt: &Interrupt, warn: impl Fn(&str)) -> Result<()> {
    let failed = |error: &dyn std::fmt::Display| {
        Problem::failed("server-failed", format!("the server could not start: {error}"))
            .hint("it is started by an MCP client; `vent mcp-config` prints the entry for one")
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(&error))?;
    let server = Arc::new(Server::new(settings));
    let speak = async {
        match Arc::clone(&server).serve(rmcp::transport::io::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| failed(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        }
    };
    let watch = async {
        let mut said = Vec::new();
        while !interrupt.is_set() {
            let warnings = server.catalogue().warnings.clone();
            warnings
                .iter()
                .filter(|warning| !said.contains(*warning))
                .for_each(|warning| warn(warning));
            said = warnings;
            tokio::time::sleep(LOOK_EVERY).await;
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
    ended
}
