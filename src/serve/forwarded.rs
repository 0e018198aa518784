//! A call of `vent run` that the resident agent makes, because it may have a mirror of the app.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::time::Instant;

use rmcp::model::CallToolResult;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::POLL_INTERVAL;
use super::agent::{self, Helpers};
use super::running::{QUEUE_LIMIT, not_started};
use super::workers::{Job, JobContext, STOP_LIMIT, Workers};
use crate::base::clock::Interrupt;
use crate::base::{ErrorKind, Exit, Home, Problem, Result};
use crate::pack::{self, Arguments};
use crate::policy::{Consent, Policy, Request};
use crate::runtime::{AppSource, Outcome, Runtime};

#[derive(Serialize, Deserialize)]
pub struct Forwarded {
    /// The text of the pack.
    pub pack: String,
    pub tool: String,
    pub arguments: BTreeMap<String, String>,
    pub has_consent: bool,
}

/// With what an error's JSON leaves out. `None` if the call never left the queue.
type Answer = Option<(Outcome, Option<Exit>)>;

impl Forwarded {
    /// `None`, with nothing done, if no agent takes the call.
    pub fn send(&self, home: &Home, interrupt: &Interrupt) -> Option<Result<Outcome>> {
        let stream = agent::greet(home, "call", json!(self)).ok()??;
        let (sender, answers) = mpsc::channel();
        let reader = stream.try_clone();
        std::thread::spawn(move || {
            let mut line = String::new();
            let _ = reader.and_then(|reader| BufReader::new(reader).read_line(&mut line));
            let _ = sender.send(serde_json::from_str::<Answer>(&line).ok());
        });
        let mut interrupted_at = None;
        let answer = loop {
            match answers.recv_timeout(POLL_INTERVAL) {
                // The agent then stops the call, and still says what it has sent.
                Err(mpsc::RecvTimeoutError::Timeout) if interrupt.is_set() => {
                    _ = stream.shutdown(Shutdown::Write);
                    if interrupted_at.get_or_insert_with(Instant::now).elapsed() > STOP_LIMIT {
                        break None;
                    }
                }
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                answer => break answer.ok().flatten(),
            }
        };
        let lost = || {
            Problem::failed(
                ErrorKind::OutcomeUnknown,
                "the agent did not finish the call, which may have taken effect",
            )
            .hint("look at the app before you try again")
        };
        let unstarted = || interrupt.check().err().unwrap_or_else(not_started);
        Some(answer.ok_or_else(lost).and_then(|answer| answer.ok_or_else(unstarted)).map(
            |(mut outcome, exit)| {
                outcome.error.iter_mut().zip(exit).for_each(|(problem, exit)| problem.exit = exit);
                outcome
            },
        ))
    }

    /// Makes the call ready, so that one which cannot be made is declined before anything is done.
    pub(super) fn job(self, helpers: &Helpers) -> Result<(Job, mpsc::Receiver<Outcome>)> {
        let pack = pack::read(&self.pack, "the pack").into_pack()?;
        let arguments = Arguments::check(pack.tool(&self.tool)?, &self.arguments)?;
        let (sender, outcomes) = mpsc::channel();
        let home = helpers.home.clone();
        let queue = pack.bundle_id.clone();
        let work = move |job: &JobContext| {
            let consent = if self.has_consent { Consent::Given } else { Consent::Absent };
            let policy = &Policy::personal(&home, "run").with_consent(consent);
            let runtime = Runtime {
                policy,
                clock: job.clock,
                interrupt: job.interrupt,
                resolver: &crate::anchor::resolve,
                on_step: &|_| {},
                history: None,
            };
            if let Ok(tool) = pack.tool(&self.tool) {
                // A second copy of the app, or another pack with this id, must count as it does in a process of its own.
                job.attachment.forget_unless_only(&pack);
                let _ = sender.send(runtime.call(
                    &Request { pack: &pack, tool, arguments: &arguments },
                    AppSource::Attached(job.attachment),
                ));
            }
            CallToolResult::default()
        };
        Ok((
            Job {
                queue,
                clock: helpers.clock,
                interrupt: Interrupt::default(),
                work: Box::new(work),
            },
            outcomes,
        ))
    }
}

/// The call stops if the client hangs up, or the agent is told to end.
pub(super) fn answer(
    mut stream: UnixStream,
    (job, outcomes): (Job, mpsc::Receiver<Outcome>),
    workers: &Workers,
    ending: &Interrupt,
) -> io::Result<()> {
    let interrupt = job.interrupt.clone();
    let mut events = workers.submit(job).map_err(io::Error::other)?;
    stream.set_nonblocking(true)?;
    let queued_at = Instant::now();
    let mut has_started = false;
    let outcome = loop {
        match outcomes.recv_timeout(POLL_INTERVAL) {
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) if !has_started && events.is_empty() => {
                break None;
            }
            outcome => break Some(outcome.map_err(io::Error::other)?),
        }
        has_started |= events.try_recv().is_ok();
        let is_late = !has_started && queued_at.elapsed() > QUEUE_LIMIT;
        if is_late || ending.is_set() || stream.read(&mut [0]).is_ok() {
            interrupt.set();
            // The job may have just started, in which case it must be followed to its end.
            events.close();
            has_started |= events.try_recv().is_ok();
            if !has_started {
                break None;
            }
        }
    };
    let answer: Answer = outcome.map(|outcome| {
        let exit = outcome.error.as_ref().map(|problem| problem.exit);
        (outcome, exit)
    });
    stream.set_nonblocking(false)?;
    stream.write_all(format!("{}\n", serde_json::to_string(&answer)?).as_bytes())
}
