//! Quits the app under test. It is asked to quit, and never killed.

use std::time::Duration;

use super::{Stage, no_effect};
use crate::backend::WindowEffect;
use crate::backend::{Ending, Window};
use crate::base::clock::poll;
use crate::base::{ErrorKind, Problem, Result};

const QUIT_LIMIT: Duration = Duration::from_secs(20);

impl Stage<'_> {
    fn has_ended(&self) -> bool {
        !self.desktop.is_running(self.app.info().pid)
    }

    /// Returns false if the app closed its windows and went on running. Ctrl-C does not cut this
    /// short.
    pub fn quit(&self, windows: &[Window]) -> Result<bool> {
        if self.app.windows().ending() == Ending::OnRequest {
            self.perform("the app", WindowEffect::Quit.into())?;
            return self.await_answer(windows, "quit", |_| self.has_ended()).map(|()| true);
        }
        self.close_all(windows)?;
        Ok(poll(self.clock, QUIT_LIMIT, || self.has_ended().then_some(())).is_some())
    }

    fn close_all(&self, windows: &[Window]) -> Result<()> {
        for window in windows.iter().rev() {
            match self.perform("a window", WindowEffect::Close(*window).into()) {
                // The window list below shows whether it closed.
                Err(problem) if problem.kind == ErrorKind::OutcomeUnknown => {}
                sent => sent?,
            }
            let is_closed = |open: Option<&[Window]>| {
                open.is_some_and(|open| open.iter().all(|now| now.id != window.id))
            };
            self.await_answer(windows, "close its window", is_closed)?;
        }
        Ok(())
    }

    fn await_answer(
        &self,
        known: &[Window],
        request: &str,
        is_done: impl Fn(Option<&[Window]>) -> bool,
    ) -> Result<()> {
        let ending = poll(self.clock, QUIT_LIMIT, || {
            let open = self.app.windows().list().ok();
            let question =
                open.iter().flatten().find(|now| known.iter().all(|old| old.id != now.id)).copied();
            // On a Mac, a window that is new may only have come from another Space.
            let question = question.filter(|new| {
                new.transient || self.app.windows().ending() == Ending::WithItsWindows
            });
            (question.is_some() || is_done(open.as_deref())).then_some(question)
        });
        match ending {
            Some(None) => Ok(()),
            Some(Some(question)) => {
                // Closing a question is the same as cancelling it.
                self.perform("the app's question", WindowEffect::Close(question).into())?;
                Err(no_effect(
                    "the app asked a question instead of quitting, and vent cancelled it",
                ))
            }
            None => {
                Err(no_effect(format!("the app did not {request}, and vent never forces a quit")))
            }
        }
    }

    /// Closes what a suite started on the user's desktop. A sandbox cleans up by itself.
    pub fn leave(&self) -> Result<()> {
        if self.suite().is_ok_and(|(_, test_env)| !test_env.is_private()) && !self.has_ended() {
            let windows = self.app.windows().list().unwrap_or_default();
            let pid = self.app.info().pid;
            let (left, what) = match self.app.windows().ending() {
                Ending::Never => (self.close_all(&windows), "its window was left open".to_owned()),
                _ => (
                    self.quit(&windows).map(drop),
                    format!("its instance (pid {pid}) was left running"),
                ),
            };
            left.map_err(|problem| Problem {
                message: format!("{what}: {}", problem.message),
                ..problem
            })?;
        }
        Ok(())
    }
}
