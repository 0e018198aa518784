//! One thread for each app. Its calls queue in order, and a stuck app stalls no other.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::catalogue::Offer;
use crate::base::clock::{Interrupt, SystemClock, poll};
use crate::base::{Problem, Result, STACK_BYTES};
use crate::pack::Arguments;
use crate::policy::{Consent, Mode, Policy, Request};
use crate::runtime::{Attachment, Outcome, Runtime, Venue};

/// Time for a call that is told to stop to cancel its dialogs and hand the focus back.
const STOP_LIMIT: Duration = Duration::from_secs(10);

pub struct Job {
    pub offer: Offer,
    pub arguments: Arguments,
    pub mode: Mode,
    /// By the person, as against by `VENT_ALLOW_HIGH`. Any other `high` call never gets here.
    pub is_confirmed: bool,
    pub interrupt: Interrupt,
}

pub enum News {
    Started,
    Step(String),
    Ended(Box<Outcome>),
}

type Queue = mpsc::Sender<(Job, UnboundedSender<News>)>;

#[derive(Default)]
pub struct Workers(Mutex<HashMap<String, (Queue, JoinHandle<()>)>>);

fn work(job: Job, news: &UnboundedSender<News>, attachment: &Attachment) {
    let consent = match (job.is_confirmed, job.offer.is_dangerous) {
        (true, _) => Consent::Ask(Box::new(|_| true)),
        (false, true) => Consent::Given,
        (false, false) => Consent::Absent,
    };
    let runtime = Runtime {
        policy: &Policy::for_server(job.mode).with_consent(consent),
        clock: &SystemClock::default(),
        interrupt: &job.interrupt,
        resolver: &crate::anchor::resolve,
        on_step: &|step| _ = news.send(News::Step(step.to_owned())),
    };
    let request =
        Request { pack: &job.offer.pack, tool: job.offer.tool(), arguments: &job.arguments };
    let _ = news.send(News::Ended(Box::new(runtime.call(&request, Venue::Attached(attachment)))));
}

impl Workers {
    /// A job whose interrupt is set before its turn comes never starts.
    pub fn submit(&self, job: Job) -> Result<UnboundedReceiver<News>> {
        let (mut all, id) = (
            self.0.lock().unwrap_or_else(PoisonError::into_inner),
            job.offer.pack.bundle_id.to_lowercase(),
        );
        if all.get(&id).is_none_or(|(_, thread)| thread.is_finished()) {
            let (queue, jobs): (Queue, _) = mpsc::channel();
            let serve = move || {
                let attachment = Attachment::default();
                for (job, news) in jobs.iter().filter(|(job, news)| {
                    !job.interrupt.is_set() && news.send(News::Started).is_ok()
                }) {
                    work(job, &news, &attachment);
                }
            };
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(serve);
            let thread = thread.map_err(|error| {
                Problem::failed("no-thread", format!("cannot start a thread: {error}"))
                    .hint("call it again in a moment")
            })?;
            all.insert(id.clone(), (queue, thread));
        }
        let (sender, receiver) = unbounded_channel();
        let _ = all[&id].0.send((job, sender));
        Ok(receiver)
    }

    /// For after every job has been interrupted.
    pub fn finish(&self) {
        let all = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let threads: Vec<_> = all.into_values().map(|(_, thread)| thread).collect();
        poll(&SystemClock::default(), STOP_LIMIT, || {
            threads.iter().all(JoinHandle::is_finished).then_some(())
        });
    }
}
