//! Listens for the clicks and keys that go to the app.

use std::time::Duration;

use xkeysym::key;

use super::client::unless_gone;
use super::ffi::input::LayoutKey;
use super::ffi::tap::Tap;
use super::sys::CGEventType;
use super::{MacApp, keyboard, unsupported};
use crate::backend::gesture::{Gesture, Layer, Listener, MouseButton, Owner, Press};
use crate::backend::{Capture, Result, Screen};
use crate::base::keys::Modifiers;
use crate::tree::Role;

const OPTION: u32 = key::Alt_L;
const SHIFT: u32 = key::Shift_L;

pub struct EventListener(Tap, Vec<LayoutKey>);

impl Listener for EventListener {
    fn next(&self, limit: Duration) -> Option<Gesture> {
        let event = self.0.next(limit)?;
        let held = keyboard::modifiers_in(event.flags);
        let is_accent =
            held.contains(&OPTION) && held.iter().all(|key| [OPTION, SHIFT].contains(key));
        let press = |button, held: &[u32]| {
            Gesture::Press(Press {
                at: event.at,
                button,
                held: Modifiers::among(held),
                is_repeat: event.clicks > 1,
            })
        };
        Some(match event.kind {
            CGEventType::LeftMouseDown if held == [key::Control_L] => {
                press(MouseButton::Right, &[])
            }
            CGEventType::LeftMouseDown => press(MouseButton::Left, &held),
            CGEventType::RightMouseDown => press(MouseButton::Right, &held),
            CGEventType::LeftMouseUp => Gesture::Release(event.at),
            // A trackpad also reports a turn of nothing.
            CGEventType::ScrollWheel if event.wheel == 0 => return self.next(Duration::ZERO),
            CGEventType::ScrollWheel => Gesture::Scroll { at: event.at, is_down: event.wheel < 0 },
            // Option types accents and symbols, so it is not a shortcut.
            CGEventType::KeyDown if is_accent => Gesture::Typing,
            CGEventType::KeyDown => Gesture::of_key(&held, keyboard::symbol_of(event.key, &self.1)),
            _ => press(MouseButton::Other, &held),
        })
    }
}

impl MacApp {
    pub(super) fn event_listener(&self) -> Result<EventListener> {
        let refused =
            "vent may not monitor input; allow it in Privacy & Security > Input Monitoring";
        let tap = Tap::new(self.client.pid).ok_or_else(|| unsupported(refused))?;
        Ok(EventListener(tap, keyboard::layout()?))
    }

    /// Only this app's windows matter, as the tap sees no other clicks. It lists them front to back.
    pub(super) fn window_layers(&self, seen: &Capture) -> Result<Vec<Layer>> {
        let tree = &seen.tree;
        let menus = tree.ids().rev().filter(|&id| {
            matches!(tree[id].role, Role::Menu | Role::MenuBar) && tree[id].placed().is_some()
        });
        let windows = tree.windows().map(|id| (id, Owner::Window(tree.label(id).to_owned())));
        let mut layers = Vec::new();
        for (id, owner) in menus.map(|id| (id, Owner::Popup)).chain(windows) {
            let bounds = unless_gone(self.bounds(&seen.handles[id]))?;
            layers.extend(bounds.map(|bounds| Layer { bounds, owner }));
        }
        Ok(layers)
    }
}
