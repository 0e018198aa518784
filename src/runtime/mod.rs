//! Runs one tool: waits for each element, checks it, acts on it, and sees what came of that.
//!
//! Looking is retried until a deadline. An effect is sent once, and never again.

mod attach;
mod call;
mod conditions;
mod dialogs;
mod find;
pub mod focus;
pub mod mend;
mod outcome;
mod reading;
mod scope;
mod settle;
mod steps;
#[cfg(test)]
mod tests;
pub mod verify;
mod window_filter;

pub use self::attach::{Attachment, find as find_app, is_app_of};
use self::call::Call;
pub use self::dialogs::open_in as open_dialogs;
use self::mend::{MendedPacks, Mender};
pub use self::outcome::{Outcome, REFUSALS};
pub use self::reading::{Page, Row, Value, is_complete, page as rows_of, text_of};
pub use self::window_filter::require_content;
use crate::anchor::{self, Anchor, View};
use crate::backend::{self, App, Desktop};
use crate::base::Result;
use crate::base::clock::{Clock, Interrupt};
use crate::policy::{Policy, Request};
use crate::process::lock::ProcessLock;

pub struct Runtime<'a> {
    pub policy: &'a Policy,
    pub clock: &'a dyn Clock,
    pub interrupt: &'a Interrupt,
    pub resolver: &'a dyn Fn(&View, &Anchor) -> anchor::Outcome,
    /// Told of each step as it begins.
    pub on_step: &'a dyn Fn(&str),
}

/// Where a call's app is.
#[derive(Clone, Copy)]
pub enum Venue<'a> {
    /// On vent's own desktop: the pack's app, or the one that a person named.
    Desktop(Option<&'a str>),
    /// The pack's app on vent's own desktop, which is kept open from call to call.
    Attached(&'a Attachment),
    App(&'a dyn App),
}

impl Runtime<'_> {
    pub fn call(&self, request: &Request, venue: Venue) -> Outcome {
        self.call_mending(request, venue, None)
    }

    /// Cancels the app's dialogs. What it has to say of each is in the notes.
    pub fn cancel_dialogs(&self, request: &Request, app: &dyn App) -> Result<Vec<String>> {
        let mut outcome = Outcome::new(request);
        let admission = self.policy.admit(request)?;
        let _turn =
            ProcessLock::for_app(app.info().pid, &app.info().name, self.clock, self.interrupt)?;
        // So that every dialog counts as one that the call opened.
        outcome.sent.push(String::new());
        Call::new(self, app, request, admission, &mut outcome).cancel_own_dialogs();
        Ok(outcome.notes)
    }

    /// With a mender, a step whose anchor is broken is healed.
    pub fn call_mending(
        &self,
        request: &Request,
        venue: Venue,
        mender: Option<&Mender>,
    ) -> Outcome {
        let mut outcome = Outcome::new(request);
        let ended = self.admit_and_run(request, venue, mender, &mut outcome);
        if let (Venue::Attached(attachment), Err(problem)) = (venue, &ended) {
            attachment.forget(problem);
        }
        outcome.ended(ended)
    }

    fn admit_and_run(
        &self,
        request: &Request,
        venue: Venue,
        mender: Option<&Mender>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let admission = self.policy.admit(request)?;
        let start = self.clock.now();
        let (opened, attached);
        let mut find = |desktop: &dyn Desktop| {
            attach::find_or_start(self, desktop, request, &admission, outcome)
        };
        let app = match venue {
            Venue::App(app) => app,
            Venue::Attached(attachment) => {
                attached = attachment.app(find)?;
                attached.as_ref()
            }
            Venue::Desktop(named) => {
                let desktop = backend::current()?;
                let info = match named {
                    Some(name) => backend::find_app(desktop.as_ref(), name)?,
                    None => find(desktop.as_ref())?,
                };
                opened = desktop.open(&info)?;
                opened.as_ref()
            }
        };
        // A recording has no process, and can be played to many at once.
        let turn =
            || ProcessLock::for_app(app.info().pid, &app.info().name, self.clock, self.interrupt);
        let _turn = (app.info().pid != 0).then(turn).transpose()?;
        let earlier = app.accessibility().messages();
        let packs = MendedPacks::default();
        let mut call = Call::new(self, app, request, admission, outcome);
        call.mending = mender.map(|mender| (mender, &packs));
        let ended = call.run();
        outcome.messages =
            app.accessibility().messages().zip(earlier).map(|(now, earlier)| now - earlier);
        outcome.elapsed_ms = (self.clock.now() - start).as_millis() as u64;
        ended
    }
}

/// Text for a field that ignores a set value is typed instead.
pub fn routed(app: &dyn App, effect: backend::Effect) -> backend::Effect {
    match effect {
        backend::Effect::Element(backend::ElementEffect::SetText { element, text })
            if app.accessibility().must_be_typed(&element, &text) =>
        {
            backend::InputEffect::TypeText { element, text }.into()
        }
        effect => effect,
    }
}
