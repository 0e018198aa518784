//! Takes one step in an app, through the runtime.

use std::time::Duration;

use serde_json::{Value, json};

use crate::backend::{App, AppInfo};
use crate::base::Result;
use crate::base::clock::{Interrupt, SystemClock};
use crate::pack::{Arguments, Pack};
use crate::policy::{Policy, Request};
use crate::runtime::{Outcome, Runtime, Venue};
use crate::tree::Role;

/// The element was there a moment ago, so it is not waited for long.
const TIMEOUT_S: u64 = 2;
/// A toggle button that serves as a plain key is up again by then, before anyone looks at its state.
const SPRING_BACK: Duration = Duration::from_millis(300);

pub struct Hands<'a> {
    pub app: &'a dyn App,
    pub policy: &'a Policy,
    pub interrupt: &'a Interrupt,
    /// What the audit log calls the steps.
    pub name: &'static str,
}

pub fn blank_pack(app: &AppInfo, version: &str) -> Result<Pack> {
    Pack::empty(&app.bundle_id, &app.name, version).or_else(|_| Pack::empty("", &app.name, version))
}

impl Hands<'_> {
    fn with_tool<T>(
        &self,
        mut step: Value,
        window: &str,
        work: impl FnOnce(&Runtime, &Request) -> T,
    ) -> Result<T> {
        step["timeout_s"] = TIMEOUT_S.into();
        let pack = blank_pack(self.app.info(), "")?.with_tool(
            &json!({"name": self.name, "risk": "mutating", "window": window, "steps": [step]}),
        )?;
        let tool = &pack.tools[0];
        let clock = &SystemClock::default();
        let runtime = Runtime {
            policy: self.policy,
            clock,
            interrupt: self.interrupt,
            resolver: &crate::anchor::resolve,
            on_step: &|_| {},
        };
        Ok(work(
            &runtime,
            &Request {
                pack: &pack,
                tool,
                arguments: &Arguments::check(tool, &Default::default())?,
            },
        ))
    }

    pub fn take(&self, step: &Value) -> Result<Outcome> {
        self.take_in(step, "any")
    }

    /// `window` is as in a pack's tool.
    pub fn take_in(&self, step: &Value, window: &str) -> Result<Outcome> {
        self.with_tool(step.clone(), window, |runtime, request| {
            let outcome = runtime.call(request, Venue::App(self.app));
            if step["op"] == "press" && step["anchor"]["role"] == Role::ToggleButton.name() {
                runtime.clock.sleep(SPRING_BACK);
            }
            outcome
        })
    }

    /// Returns what there is to say of each.
    pub fn cancel_dialogs(&self) -> Result<Vec<String>> {
        self.with_tool(json!({"op": "raise_window"}), "any", |runtime, request| {
            runtime.cancel_dialogs(request, self.app)
        })?
    }
}
