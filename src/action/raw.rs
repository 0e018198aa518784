//! Keys and clicks for whichever app is in front.

use super::{Sender, focus};
use crate::backend::{self, App, AppInfo, Capture, RawInput};
use crate::base::Result;
use crate::base::keys::Chord;
use crate::host::processes::Process;
use crate::tree::{NodeId, Role};

/// The app that has the keyboard.
pub fn front_app() -> Result<Option<AppInfo>> {
    let Some(pid) = backend::front_pid()? else { return Ok(None) };
    let by_process = || Process::find(pid).ok().map(|process| AppInfo::called(&process.name, pid));
    Ok(backend::running_apps()
        .unwrap_or_default()
        .into_iter()
        .find(|app| app.pid == pid)
        .or_else(by_process))
}

/// The focus in a window that also shows a password field.
struct NearPassword {
    app: Box<dyn App>,
    seen: Capture,
    focus: NodeId,
}

impl Sender<'_> {
    /// `on_sensitive_app` decides about keys for an app that the guards would refuse.
    pub fn send_to_front(
        &mut self,
        target: &str,
        inputs: Vec<RawInput>,
        on_sensitive_app: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        self.lock_keyboard(&backend::own_seat())?;
        let mut is_focus_known = true;
        for input in inputs {
            self.env.interrupt.check()?;
            if !is_focus_known {
                return Err(focus::at_password("a password field may have the focus"));
            }
            let watched = match &input {
                RawInput::Strokes(chords) => {
                    self.check_front_app(on_sensitive_app)?.zip(chords.last().cloned())
                }
                RawInput::Click { .. } => None,
            };
            self.send_raw(target, input)?;
            is_focus_known = watched.is_none_or(|(near, last_key)| {
                !focus::can_move(&near.seen.tree, near.focus, &last_key)
                    || focus::has_moved(near.app.as_ref(), &near.seen, self.env.clock)
            });
        }
        Ok(())
    }

    /// The text in pieces, between which the focus is checked.
    pub fn strokes_for(text: &str) -> Vec<RawInput> {
        focus::lines(text)
            .flat_map(focus::pieces)
            .map(|piece| RawInput::Strokes(Chord::typing(&piece)))
            .collect()
    }

    /// An app that has no tree is judged by its name alone.
    fn check_front_app(
        &self,
        on_sensitive_app: &dyn Fn() -> Result<()>,
    ) -> Result<Option<NearPassword>> {
        let Some(info) = front_app()? else { return Ok(None) };
        // An app that is too busy to be read may have a password field in focus.
        fn unless_busy<T>(answer: backend::Result<T>) -> Result<Option<T>> {
            match answer {
                Err(error @ backend::Error::Busy) => Err(error.into()),
                answer => Ok(answer.ok()),
            }
        }
        let app = unless_busy(backend::current().and_then(|desktop| desktop.open(&info)))?;
        let seen = app
            .as_ref()
            .map(|app| unless_busy(app.accessibility().capture()))
            .transpose()?
            .flatten();
        let tree_check = seen.as_ref().map_or(Ok(()), |seen| self.guards.check_tree(&seen.tree));
        self.guards
            .check_app(self.env.policy, &info)
            .and(tree_check)
            .or_else(|_| on_sensitive_app())?;
        let Some((app, seen)) = app.zip(seen) else { return Ok(None) };
        let tree = &seen.tree;
        let focused: Vec<NodeId> = tree.ids().filter(|&id| tree[id].has_state("focused")).collect();
        if focused.iter().any(|&id| tree[id].role == Role::Password) {
            return Err(focus::at_password("a password field has the focus"));
        }
        let active = tree.windows().filter(|&id| tree[id].has_state("active"));
        let focus = active
            .chain(focused)
            .filter(|&id| focus::shows_password(tree, tree.top_level(id)))
            .last();
        Ok(focus.map(|focus| NearPassword { app, seen, focus }))
    }
}
