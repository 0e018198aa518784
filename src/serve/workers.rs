//! One thread for each app. Its calls queue in order, and a stuck app stalls no other.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use rmcp::model::CallToolResult;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::base::clock::{Clock, Interrupt, SystemClock, poll};
use crate::base::{ErrorKind, Problem, Result, STACK_BYTES};
use crate::runtime::Attachment;
use crate::toolsets::builtin::Question;

/// Time for a call that is told to stop to cancel its dialogs and hand the focus back.
pub const STOP_LIMIT: Duration = Duration::from_secs(10);
/// The app's other calls wait meanwhile.
const ANSWER_LIMIT: Duration = Duration::from_secs(120);

const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(5);

pub struct Job {
    /// Jobs with the same queue run one at a time.
    pub queue: String,
    pub clock: &'static dyn Clock,
    pub interrupt: Interrupt,
    pub work: Box<dyn FnOnce(&JobContext) -> CallToolResult + Send>,
}

pub enum JobEvent {
    Started,
    Step(String),
    /// The job waits for the user's yes or no.
    Question(Question, mpsc::Sender<Result<()>>),
    Ended(Box<CallToolResult>),
}

/// What a job has to work with.
pub struct JobContext<'a> {
    pub attachment: &'a Attachment,
    pub clock: &'a dyn Clock,
    pub interrupt: &'a Interrupt,
    events: &'a UnboundedSender<JobEvent>,
}

impl JobContext<'_> {
    pub fn tell(&self, step: &str) {
        let _ = self.events.send(JobEvent::Step(step.to_owned()));
    }

    /// Fails unless the user confirms.
    pub fn ask(&self, question: Question) -> Result<()> {
        let (sender, answers) = mpsc::channel();
        let unanswered = super::confirm::declined(&question.ground, "the question got no answer");
        let _ = self.events.send(JobEvent::Question(question, sender));
        let answer = || match answers.try_recv() {
            Err(mpsc::TryRecvError::Empty) if !self.interrupt.is_set() => None,
            answer => Some(answer.ok()),
        };
        poll(&SystemClock::default(), ANSWER_LIMIT, answer).flatten().unwrap_or(Err(unanswered))
    }
}

/// Each job holds a copy of its queue's token until it ends.
type Queue = mpsc::Sender<(Job, UnboundedSender<JobEvent>, Arc<()>)>;

type Worker = (Queue, JoinHandle<()>, Arc<()>);

#[derive(Default)]
pub struct Workers(Mutex<HashMap<String, Worker>>);

impl Workers {
    /// A job whose interrupt is set while it is queued never starts.
    pub fn submit(&self, job: Job) -> Result<UnboundedReceiver<JobEvent>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let id = job.queue.to_lowercase();
        if all.get(&id).is_none_or(|(_, thread, _)| thread.is_finished()) {
            let (queue, jobs): (Queue, _) = mpsc::channel();
            let serve = move || {
                let attachment = Attachment::default();
                let next = || loop {
                    match jobs.recv_timeout(IDLE_CHECK_INTERVAL) {
                        Err(mpsc::RecvTimeoutError::Timeout) => attachment.forget_if_closed(),
                        job => return job.ok(),
                    }
                };
                for (job, events, token) in std::iter::from_fn(next).filter(|(job, events, _)| {
                    !job.interrupt.is_set() && events.send(JobEvent::Started).is_ok()
                }) {
                    let result = (job.work)(&JobContext {
                        attachment: &attachment,
                        clock: job.clock,
                        interrupt: &job.interrupt,
                        events: &events,
                    });
                    drop(token);
                    let _ = events.send(JobEvent::Ended(Box::new(result)));
                }
            };
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(serve);
            let thread = thread.map_err(|error| {
                Problem::failed(ErrorKind::NoThread, format!("cannot start a thread: {error}"))
                    .hint("call it again in a moment")
            })?;
            all.insert(id.clone(), (queue, thread, Arc::default()));
        }
        let (sender, receiver) = unbounded_channel();
        let _ = all[&id].0.send((job, sender, Arc::clone(&all[&id].2)));
        Ok(receiver)
    }

    /// The name of one of `count` queues.
    pub fn least_busy(&self, prefix: &str, count: u64) -> String {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let load = |name: &String| all.get(name).map_or(1, |(.., token)| Arc::strong_count(token));
        (0..count).map(|number| format!("{prefix}{number}")).min_by_key(load).unwrap_or_default()
    }

    /// Waits for the threads to end. Call it after interrupting every job.
    pub fn finish(&self) {
        let all = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let threads: Vec<_> = all.into_values().map(|(_, thread, _)| thread).collect();
        poll(&SystemClock::default(), STOP_LIMIT, || {
            threads.iter().all(JoinHandle::is_finished).then_some(())
        });
    }
}
