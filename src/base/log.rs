//! The log that `-v` and `VENT_LOG` turn on. It goes to stderr.
//!
//! It may hold names from a pack, roles, counts and times. It never holds an argument, a message
//! of an error, or any text that was read from an app.

use tracing::Level;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::prelude::*;

use super::{ErrorKind, Problem, Result};

const VARIABLE: &str = "VENT_LOG";

pub fn start(is_verbose: bool) -> Result<()> {
    let targets: Targets = match std::env::var(VARIABLE)
        .ok()
        .filter(|filter| !filter.trim().is_empty())
    {
        Some(filter) => filter.trim().parse().map_err(|error| {
            Problem::invalid(ErrorKind::Usage, format!("{VARIABLE} is not a log filter: {error}"))
                .hint("use a level such as `debug`, or `ventriloquist::action=debug`")
        })?,
        None if is_verbose => Targets::new().with_default(Level::DEBUG),
        None => return Ok(()),
    };
    // Libraries log whole messages, with the user's text in them.
    let is_ours = filter_fn(|event| event.target().starts_with(env!("CARGO_CRATE_NAME")));
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_target(false)
        .log_internal_errors(false);
    // This fails only if a program that calls `main` has set up a log of its own.
    let _ = tracing_subscriber::registry().with(targets).with(is_ours).with(lines).try_init();
    Ok(())
}
