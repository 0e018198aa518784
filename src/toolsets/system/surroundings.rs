//! The tools for system information, the screen, the clipboard and notifications.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Plan, found};
use crate::action::front_app;
use crate::backend::{self};
use crate::base::text::shortened;
use crate::base::{ErrorKind, Problem, Result};
use crate::host::processes::{self};
use crate::host::{self, Change};
use crate::toolsets::builtin::{Context, Job, Reply, bad};

const MAX_NOTIFICATION_CHARACTERS: usize = 2000;

/// Give the system's version, the hardware, memory, load, uptime and the user's name.
#[derive(Deserialize, JsonSchema)]
pub struct SystemInfo {}

impl Job for SystemInfo {
    fn run(&self, context: &Context) -> Result<Reply> {
        context.note("", "allowed").map(|()| Reply::of(processes::facts()))
    }
}

/// With no arguments: list the running apps' names and pids.
#[derive(Deserialize, JsonSchema)]
pub struct ListApps {}

impl Job for ListApps {
    fn run(&self, context: &Context) -> Result<Reply> {
        context.note("", "allowed")?;
        Ok(found(
            json!({"apps": backend::running_apps()?.iter().map(|app| json!({"name": app.name, "pid": app.pid})).collect::<Vec<_>>()}),
        ))
    }
}

/// Give the name and pid of the app that has the keyboard.
#[derive(Deserialize, JsonSchema)]
pub struct FrontmostApp {}

impl Job for FrontmostApp {
    fn run(&self, context: &Context) -> Result<Reply> {
        context.note("", "allowed")?;
        let app = front_app()?.ok_or_else(|| {
            Problem::failed(ErrorKind::AppNotFound, "no app is known to have the keyboard")
                .hint("call list_apps")
        })?;
        Ok(found(json!({"name": app.name, "pid": app.pid})))
    }
}

/// With no arguments: picture the whole main screen.
#[derive(Deserialize, JsonSchema)]
pub struct Screenshot {}

impl Job for Screenshot {
    fn run(&self, context: &Context) -> Result<Reply> {
        context.require_values().and_then(|()| context.note("", "allowed"))?;
        Ok(Reply::picturing(&backend::screen_picture()?))
    }
}

/// Give the clipboard's text, up to MACOS_MAX_OUTPUT_BYTES.
#[derive(Deserialize, JsonSchema)]
pub struct GetClipboard {}

impl Job for GetClipboard {
    fn run(&self, context: &Context) -> Result<Reply> {
        context.require_values().and_then(|()| context.note("", "allowed"))?;
        let text = host::clipboard()?;
        let kept = (0..=context.rules().max_output_bytes.min(text.len()))
            .rev()
            .find_map(|end| text.get(..end))
            .unwrap_or_default();
        Ok(found(json!({"text": kept, "truncated": kept.len() < text.len()})))
    }
}

/// Put text on the clipboard.
#[derive(Deserialize, JsonSchema)]
pub struct SetClipboard {
    text: String,
}

impl Job for SetClipboard {
    fn run(&self, context: &Context) -> Result<Reply> {
        Plan::to(format!("put {} bytes on the clipboard", self.text.len())).perform(
            context,
            Change::SetClipboard(self.text.clone()),
            json!({"copied": true}),
        )
    }
}

/// Show a notification.
#[derive(Deserialize, JsonSchema)]
pub struct Notify {
    title: String,
    message: String,
}

impl Job for Notify {
    fn check(&self) -> Result<()> {
        (!self.title.contains('\0') && !self.message.contains('\0'))
            .then_some(())
            .ok_or_else(|| bad("a notification may hold no NUL"))
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let [title, message] =
            [&self.title, &self.message].map(|text| shortened(text, MAX_NOTIFICATION_CHARACTERS));
        Plan::to("show a notification").perform(
            context,
            Change::Notify { title, message },
            json!({"notified": true}),
        )
    }
}
