//! Runs or verifies one tool of a pack: its steps, values and conditions. `action` sends its effects.

mod attach;
mod call;
mod conditions;
mod flow;

pub mod healing;
mod needs;
mod outcome;
mod reading;
mod scope;

mod steps;
#[cfg(test)]
mod tests;
pub mod verify;

pub use self::attach::{Attachment, find as find_app, is_app_of};
use self::call::{Call, Frame};
use self::healing::{HealContext, HealedPacks};
pub use self::outcome::{Outcome, REFUSALS};
pub use self::reading::{Page, Row, Value, is_complete, page as rows_of, text_of};
use crate::action::{Driver, Env, History, HistoryOptions, Resolver, Sender};
use crate::backend::{self, App, Desktop};
use crate::base::clock::{Clock, Interrupt};
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::{Caller, Policy, Request};

pub struct Runtime<'a> {
    pub policy: &'a Policy,
    pub clock: &'a dyn Clock,
    pub interrupt: &'a Interrupt,
    pub resolver: &'a Resolver<'a>,
    /// Told of each step as it begins.
    pub on_step: &'a dyn Fn(&str),
    /// Keep what a timeline needs.
    pub history: Option<HistoryOptions>,
}

/// Where a call's app is.
#[derive(Clone, Copy)]
pub enum AppSource<'a> {
    /// On vent's own desktop: the pack's app, or the one that a person named.
    Desktop(Option<&'a str>),
    /// The pack's app on vent's own desktop, which is kept open from call to call.
    Attached(&'a Attachment),
    App(&'a dyn App),
}

enum Opened<'a> {
    Given(&'a dyn App),
    Shared(std::rc::Rc<dyn App>),
}

impl Runtime<'_> {
    pub fn call(&self, request: &Request, venue: AppSource) -> Outcome {
        self.call_mending(request, venue, None)
    }

    /// With a mender, a step whose anchor is broken is healed.
    pub fn call_mending(
        &self,
        request: &Request,
        venue: AppSource,
        mender: Option<&HealContext>,
    ) -> Outcome {
        let _span =
            tracing::info_span!("call", app = request.pack.app_name, tool = request.tool.name)
                .entered();
        let mut outcome = Outcome::new(request);
        let ended = self.admit_and_run(request, venue, mender, &mut outcome);
        if let (AppSource::Attached(attachment), Err(problem)) = (venue, &ended) {
            attachment.forget(problem);
        }
        let error = ended.as_ref().err().map(|problem| problem.kind.name());
        tracing::info!(error, took_ms = outcome.elapsed_ms, messages = outcome.messages, "ended");
        outcome.ended(ended)
    }

    fn admit_and_run(
        &self,
        request: &Request,
        venue: AppSource,
        mender: Option<&HealContext>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let unread: Vec<String> = request
            .pack
            .with_helpers(request.tool)
            .into_iter()
            .flat_map(|tool| tool.unread_guards.clone())
            .collect();
        if !unread.is_empty() {
            return Err(Problem::invalid(
                ErrorKind::PackInvalid,
                format!(
                    "{} was not run, because a guard of it is misspelled or needs a later format",
                    request.tool.name
                ),
            )
            .evidence(unread)
            .cli_hint("`vent check` on the pack gives the correction"));
        }
        let mut sender = Sender::new(
            Env { policy: self.policy, clock: self.clock, interrupt: self.interrupt },
            Caller::Pack,
        );
        sender.admission = Some(self.policy.admit(request)?);
        let start = self.clock.now();
        let app = Self::open(request, venue, &mut sender)
            .inspect_err(|_| outcome.account.sent.clone_from(&sender.account.sent))?;
        let app = match &app {
            Opened::Given(app) => *app,
            Opened::Shared(app) => app.as_ref(),
        };
        let earlier = app.accessibility().messages();
        let packs = HealedPacks::default();
        let mut call = Call {
            runtime: self,
            driver: Driver::new(sender, app),
            pack: request.pack,
            frame: Frame {
                tool: request.tool,
                arguments: request.arguments.clone(),
                is_helper: false,
            },
            outcome,
            steps_taken: 0,
            healing: mender.map(|mender| (mender, &packs)),
        };
        call.driver.history = self.history.map(|options| History::new(options, app));
        let ended = call.run();
        call.outcome.history = call.driver.history.take();
        let account = call.driver.into_account();
        outcome.account = account;
        outcome.messages =
            app.accessibility().messages().zip(earlier).map(|(now, earlier)| now - earlier);
        outcome.elapsed_ms = (self.clock.now() - start).as_millis() as u64;
        ended
    }

    fn open<'v>(
        request: &Request,
        venue: AppSource<'v>,
        sender: &mut Sender,
    ) -> Result<Opened<'v>> {
        let mut find = |desktop: &dyn Desktop| attach::find_or_start(sender, desktop, request);
        Ok(match venue {
            AppSource::App(app) => Opened::Given(app),
            AppSource::Attached(attachment) => Opened::Shared(attachment.app(find)?),
            AppSource::Desktop(named) => {
                let desktop = backend::current()?;
                let info = match named {
                    Some(name) => backend::find_app(desktop.as_ref(), name)?,
                    None => find(desktop.as_ref())?,
                };
                Opened::Shared(desktop.open(&info)?.into())
            }
        })
    }
}
