//! Follows a job from its queue to its end, and forwards its questions to the user.

use std::sync::mpsc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ProgressNotificationParam,
};
use rmcp::service::RequestContext;
use tokio::sync::mpsc::UnboundedReceiver;

use super::confirm::{Answer, Query};
use super::deadline::Deadline;
use super::handler::{Server, locked};
use super::results;
use super::workers::{Job, JobContext, JobEvent};
use crate::base::clock::Interrupt;
use crate::base::untrusted::cleaned;
use crate::base::{ErrorKind, Problem, Result};

pub(super) const QUEUE_LIMIT: Duration = Duration::from_secs(180);
const MAX_PARKED: usize = 64;

/// However a request ends, the job that it started is told to stop.
struct Running {
    source: String,
    events: UnboundedReceiver<JobEvent>,
    stop: Interrupt,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop.set();
    }
}

/// Under the 2026 protocol a question ends the request, and the job waits for the request with the
/// answer.
pub struct Parked {
    state: String,
    query: Query,
    answer: mpsc::Sender<Result<()>>,
    running: Running,
}

impl Server {
    pub async fn run(
        &self,
        (queue, source): (&str, String),
        context: &RequestContext<RoleServer>,
        work: impl FnOnce(&JobContext) -> CallToolResult + Send + 'static,
    ) -> Result<CallToolResponse> {
        let deadline = Deadline::of(context);
        let stop = Interrupt::default();
        stop.set_deadline(deadline.0);
        let events = self.workers.submit(Job {
            queue: queue.to_owned(),
            clock: self.clock,
            interrupt: stop.clone(),
            work: Box::new(work),
        })?;
        let mut running = Running { source, events, stop };
        let started = context
            .ct
            .run_until_cancelled(tokio::time::timeout(
                deadline.left().min(QUEUE_LIMIT),
                running.events.recv(),
            ))
            .await;
        if !matches!(started, Some(Ok(Some(_)))) {
            running.stop.set();
            // The job may have just started, in which case it must be followed to its end.
            running.events.close();
            if running.events.try_recv().is_err() {
                return Err(if started.is_none() { Problem::interrupted() } else { not_started() });
            }
        }
        Ok(self.follow(running, context).await)
    }

    /// Resumes the job whose question the request answers, if there is one.
    pub async fn resume(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Option<CallToolResponse> {
        let Parked { query, answer, running, .. } = {
            let mut all = locked(&self.parked);
            let at = all
                .iter()
                .position(|parked| Some(&parked.state) == request.request_state.as_ref())?;
            all.remove(at)
        };
        // The client's time starts afresh with this request.
        running.stop.set_deadline(Deadline::of(context).0);
        let _ = answer.send(self.questions.ask(&query, Some(request), context).await.map(drop));
        Some(self.follow(running, context).await)
    }

    async fn follow(
        &self,
        mut running: Running,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResponse {
        let mut steps = 0.0;
        loop {
            match context.ct.run_until_cancelled(running.events.recv()).await.flatten() {
                Some(JobEvent::Ended(result)) => return (*result).into(),
                Some(JobEvent::Step(step)) => {
                    steps += 1.0;
                    if let Some(token) = context.meta.get_progress_token() {
                        let progress = ProgressNotificationParam::new(token, steps)
                            .with_message(cleaned(&step, 200));
                        let _ = context.peer.notify_progress(progress).await;
                    }
                }
                Some(JobEvent::Question(question, answer)) => {
                    let query = Query { question, context: running.source.clone() };
                    match self.questions.ask(&query, None, context).await {
                        Ok(Answer::Pending(question, state)) => {
                            let mut all = locked(&self.parked);
                            all.insert(0, Parked { state, query, answer, running });
                            all.truncate(MAX_PARKED);
                            return (*question).into();
                        }
                        decided => _ = answer.send(decided.map(drop)),
                    }
                }
                Some(JobEvent::Started) => {}
                None => return results::interrupted(&running.source).into(),
            }
        }
    }
}

pub(super) fn not_started() -> Problem {
    Problem::failed(ErrorKind::QueueTimeout, "earlier calls to the app have not ended")
        .hint("call it again when they have")
}
