//! Gives a window the keyboard, and sends keys for as long as it has it.
//!
//! Nothing can hold the focus still here. So it is checked before each key and after it, with the app and,
//! where that tells, with the compositor.

use std::time::Duration;

use xkeysym::key;

use super::WaylandApp;
use super::compositor::{Keys, USE_XWAYLAND};
use crate::backend::linux::typing::{self, Keyboard, Loan};
use crate::backend::{Accessibility, Error, Handle, Result};
use crate::base::clock::soon;
use crate::base::keys::Chord;
use crate::tree::Role;

/// How long a window gets to become active by itself, as a new one does.
const BRIEF_LIMIT: Duration = Duration::from_millis(300);
const LIMIT: Duration = Duration::from_secs(3);
/// The compositor passes a key on a moment after it has taken it.
const DELIVERY_PAUSE: Duration = Duration::from_millis(8);

/// The keys for one window.
pub struct WindowKeys<'a> {
    app: &'a WaylandApp,
    keys: Keys,
    /// The window, or the menu that has taken the keyboard from it.
    surface: Handle,
    /// Its id, if the compositor lists windows.
    view: Option<u32>,
}

impl WindowKeys<'_> {
    fn has_keyboard(&self) -> bool {
        let is_active =
            || self.app.is_active(&self.surface) || self.app.is_open_menu(&self.surface);
        match self.app.compositor.sway() {
            // sway still names a window while a lock screen or a launcher has the keyboard, but the app knows.
            Some(sway) => {
                soon(LIMIT, || is_active() || self.app.active_surface().is_some())
                    && sway.focused().is_some_and(|now| Some(now.id) == self.view)
            }
            None => is_active(),
        }
    }

    /// A key may close its window or open another, but none gives the keyboard to another app at once.
    fn was_taken(&self, chord: &Chord) -> bool {
        match self.app.compositor.sway().and_then(|sway| sway.layout().ok()) {
            Some(layout) => {
                layout.views.iter().any(|view| Some(view.id) == self.view)
                    && layout.views.iter().any(|view| view.is_focused && view.pid != self.app.pid)
            }
            None => {
                chord.character().is_some()
                    && self.app.tree.surfaces().is_ok_and(|all| {
                        all.iter().all(|(surface, _)| !self.app.is_active(surface))
                    })
            }
        }
    }
}

impl Keyboard for WindowKeys<'_> {
    fn send_chord(&self, chord: Chord) -> Result<bool> {
        if !self.has_keyboard() {
            return Ok(false);
        }
        self.keys.send_chord(chord.symbols.clone())?;
        std::thread::sleep(DELIVERY_PAUSE);
        // An answer shows that the app's event loop has run since the key.
        self.app.tree.has_state(&self.surface, "active");
        match self.was_taken(&chord) {
            true => Err(Error::OutcomeUnknown(
                "another app took the focus as a key was sent, and may have got it".to_owned(),
            )),
            false => Ok(true),
        }
    }

    fn lend_clipboard(&self, text: &str) -> Option<Box<dyn Loan>> {
        self.app.compositor.lend_clipboard(&self.keys, text)
    }

    fn drops_characters(&self) -> bool {
        matches!(self.keys, Keys::Remote(_))
    }
}

impl WaylandApp {
    fn surface_of(&self, element: &Handle) -> Result<Handle> {
        self.tree.surface_of(element)
    }

    fn is_active(&self, surface: &Handle) -> bool {
        self.tree.has_state(surface, "active")
    }

    /// A compositor closes a menu as soon as another app gets the keyboard.
    fn is_open_menu(&self, element: &Handle) -> bool {
        self.tree.read(element).is_ok_and(|node| match node.role.family() {
            Role::MenuItem => node.is_selected() || node.has_state("expanded"),
            _ => {
                node.native_role == "window"
                    && node.name.is_empty()
                    && node.has_state("showing")
                    && self.holds_menu(element)
            }
        })
    }

    fn holds_menu(&self, surface: &Handle) -> bool {
        self.tree.capture().is_ok_and(|seen| {
            let own = seen.handles.iter().position(|handle| handle == surface);
            own.is_some_and(|own| seen.tree.subtree(own).any(|id| seen.tree[id].role == Role::Menu))
        })
    }

    /// The elements of a window that can take the focus, with the one that has it first.
    fn focusable_in(&self, surface: &Handle, fits: impl Fn(&Handle, &Role) -> bool) -> Vec<Handle> {
        let Ok(seen) = self.tree.capture() else { return Vec::new() };
        let tree = &seen.tree;
        let Some(window) = seen.handles.iter().position(|handle| handle == surface) else {
            return Vec::new();
        };
        let can_focus = |&id: &usize| {
            let node = &tree[id];
            id != window
                && node.has_state("showing")
                && node.has_state("focusable")
                && node.is_enabled()
                && fits(&seen.handles[id], &node.role)
        };
        let mut all: Vec<usize> = tree.subtree(window).filter(can_focus).collect();
        all.sort_by_key(|&id| !tree[id].has_state("focused"));
        all.into_iter().map(|id| seen.handles[id].clone()).collect()
    }

    pub(super) fn active_surface(&self) -> Option<Handle> {
        self.tree
            .surfaces()
            .ok()?
            .into_iter()
            .map(|(surface, _)| surface)
            .find(|surface| self.is_active(surface))
    }

    /// mutter lets an app activate another of its windows only in answer to the latest key, so it gets a bare Ctrl.
    fn refresh_input_serial(&self) {
        if let Some((keys, surface)) = self.compositor.granted_keys().zip(self.active_surface()) {
            let _ = WindowKeys { app: self, keys, surface, view: None }
                .send_chord(Chord { symbols: vec![key::Control_L] });
        }
    }

    /// Activates the window that holds an element. Returns it, and its id if the compositor lists windows.
    pub(super) fn raise(&self, element: &Handle) -> Result<(Handle, Option<u32>)> {
        let surface = self.surface_of(element)?;
        let title = self.tree.read(&surface)?.name;
        let refusal =
            |why: &str| Error::Unsupported(format!("{why}; click in it, or {USE_XWAYLAND}"));
        if let Some(sway) = self.compositor.sway() {
            // A new window is in the tree before the compositor has it.
            soon(LIMIT, || {
                self.is_active(&surface)
                    || self.views().is_ok_and(|all| all.iter().any(|view| view.title == title))
            });
            let mut all = self.views_like(&title)?;
            all.sort_by_key(|view| !view.is_focused);
            for view in &all {
                if !view.is_focused {
                    sway.run_on(view.id, "focus")?;
                }
                // Among windows with one title, the right one is that with which the app calls its own active.
                let limit = if all.len() == 1 { BRIEF_LIMIT } else { LIMIT / 4 };
                if soon(limit, || self.is_active(&surface))
                    || (all.len() == 1 && view.title == title)
                {
                    return Ok((surface, Some(view.id)));
                }
            }
            return Err(refusal("the window cannot be told from another with the same title"));
        }
        if !soon(BRIEF_LIMIT, || self.is_active(&surface)) {
            self.refresh_input_serial();
            match self.compositor.wlr().ok().filter(|wlr| wlr.offers.toplevels) {
                Some(wlr) => wlr.activate(title)?,
                None if *element != surface => _ = self.tree.ask_for_focus(element),
                // Focusing one of several controls would change which of them gets the window's keys.
                None => {
                    if let [only] = &self.focusable_in(&surface, |_, _| true)[..] {
                        self.tree.ask_for_focus(only);
                    }
                }
            }
        }
        match soon(LIMIT, || self.is_active(&surface)) {
            true => Ok((surface, None)),
            false => Err(refusal("this Wayland desktop did not let the window come forward")),
        }
    }

    pub(super) fn give_focus(&self, element: &Handle) -> Result<(Handle, Option<u32>)> {
        let node = self.tree.read_input_target(element)?;
        let raised = self.raise(element)?;
        // GTK 3 can lose track of the focus when a menu gives it back, and reports it again only after a change.
        let again = |error| {
            let is_harmless = |own: &Handle, role: &Role| {
                own != element && matches!(role, Role::Button | Role::ScrollArea)
            };
            let others = self.focusable_in(&raised.0, is_harmless);
            let can_return =
                node.has_state("focusable") && !node.is_web() && self.tree.ask_for_focus(element);
            match others.first().filter(|other| can_return && self.tree.ask_for_focus(other)) {
                Some(other) => {
                    soon(BRIEF_LIMIT, || self.tree.holds_keyboard(other));
                    self.tree.grab_focus(element, &node)
                }
                None => Err(error),
            }
        };
        self.tree.grab_focus(element, &node).or_else(again)?;
        Ok(raised)
    }

    /// The portal's question takes the focus, so it comes first.
    pub(super) fn keys_for(&self, element: &Handle) -> Result<WindowKeys<'_>> {
        let keys = self.compositor.keys()?;
        let (surface, view) = self.give_focus(element)?;
        Ok(WindowKeys { app: self, keys, surface, view })
    }

    /// Reads the focused field back, where the desktop may drop characters with no error.
    pub(super) fn type_on(&self, element: &Handle, text: &str) -> Result<()> {
        let keys = self.keys_for(element)?;
        let (characters, last_key) = text.split_at(text.trim_end_matches(['\n', '\t']).len());
        let field = keys
            .drops_characters()
            .then(|| {
                self.focusable_in(&keys.surface, |own, role| {
                    role.is_field() && self.tree.holds_keyboard(own)
                })
                .into_iter()
                .next()
            })
            .flatten();
        if field.is_none() && keys.drops_characters() && !text.is_ascii() {
            return Err(Error::Unsupported("this desktop drops characters that the keyboard layout lacks, and no field has the focus from which to read them back".to_owned()));
        }
        let old = field.as_ref().map(|field| self.tree.text(field)).transpose()?;
        typing::type_on(&keys, characters)?;
        let has_arrived = |(field, old): (&Handle, &String)| {
            soon(LIMIT, || {
                self.tree.text(field).is_ok_and(|now| {
                    (now != *old || characters.is_empty())
                        && (now.contains(characters)
                            || now.chars().count()
                                >= old.chars().count() + characters.chars().count())
                })
            })
        };
        if !field.as_ref().zip(old.as_ref()).is_none_or(has_arrived) {
            return Err(Error::OutcomeUnknown("the field lacks some of the typed text, as this desktop drops characters that the keyboard layout lacks".to_owned()));
        }
        typing::type_on(&keys, last_key)
    }

    /// Moves the focus to a button or the page for a moment. Tab is the last resort, as it also completes words.
    pub(super) fn end_edit(&self, element: &Handle) -> Result<()> {
        let (surface, _) = self.give_focus(element)?;
        let is_harmless = |own: &Handle, role: &Role| {
            own != element && matches!(role, Role::Button | Role::WebArea)
        };
        let has_left = || soon(BRIEF_LIMIT, || !self.tree.holds_keyboard(element));
        let is_back = || soon(LIMIT, || self.tree.holds_keyboard(element));
        if self
            .focusable_in(&surface, is_harmless)
            .first()
            .is_some_and(|other| self.tree.ask_for_focus(other) && has_left())
        {
            self.tree.ask_for_focus(element);
        } else if self.tree.read(element)?.role == Role::TextArea {
            return Err(Error::Unsupported(
                "under Wayland, this text area cannot be left; set the step's `commit` to `none`"
                    .to_owned(),
            ));
        } else {
            let keys = self.keys_for(element)?;
            typing::press(&keys, Chord { symbols: vec![key::Tab] })?;
            if has_left() {
                typing::press(&keys, Chord { symbols: vec![key::Shift_L, key::Tab] })?;
            }
        }
        // A later key for the window must not reach the other control.
        match is_back() || self.tree.read(element).is_err() {
            true => Ok(()),
            false => Err(Error::OutcomeUnknown(
                "the field was left, and did not take the focus again".to_owned(),
            )),
        }
    }

    pub(super) fn dismiss(&self, element: &Handle) -> Result<()> {
        let keys = self.compositor.keys()?;
        if self.is_open_menu(element) {
            let view = self
                .compositor
                .sway()
                .and_then(|sway| sway.focused())
                .filter(|view| view.pid == self.pid);
            let keys = WindowKeys {
                app: self,
                keys,
                surface: element.clone(),
                view: view.map(|view| view.id),
            };
            return typing::press(&keys, Chord::escape());
        }
        let (surface, view) = self.raise(element)?;
        match self.compositor.sway().zip(view).filter(|_| surface == *element) {
            Some((sway, view)) => sway.run_on(view, "kill"),
            None => typing::press(&WindowKeys { app: self, keys, surface, view }, Chord::escape()),
        }
    }
}
