//! An app's windows and sheets: listing, resizing and closing them.

use std::cell::RefCell;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use super::client::{AppClient, unless_gone};
use super::ffi::{Element, Setting};
use super::{MacApp, node, unsupported, web};
use crate::backend::{Arrangement, Error, Result, Window};
use crate::tree::Node;

/// Past this many children, a window is not searched for sheets before an effect.
const MAX_SEARCHED: usize = 64;

/// The windows that have been seen. A window's id is its index plus one.
#[derive(Default)]
pub struct WindowIds(RefCell<Vec<(Element, Option<[f64; 2]>)>>);

impl WindowIds {
    pub fn id_of(&self, window: &Element) -> u32 {
        let mut all = self.0.borrow_mut();
        let at = all.iter().position(|(known, _)| known == window).unwrap_or_else(|| {
            all.push((window.clone(), None));
            all.len() - 1
        });
        at as u32 + 1
    }

    pub fn get(&self, id: u32) -> Result<Element> {
        let all = self.0.borrow();
        let window = all.get((id as usize).wrapping_sub(1)).ok_or(Error::WindowGone)?;
        Ok(window.0.clone())
    }

    /// Where the window was before its first resize.
    fn original_position(&self, id: u32, now: Option<[f64; 2]>) -> Option<[f64; 2]> {
        let place = &mut self.0.borrow_mut()[id as usize - 1].1;
        *place = place.or(now);
        *place
    }
}

pub fn document_of(client: &AppClient, window: &Element) -> Result<Option<PathBuf>> {
    let url = client.get(window, "AXDocument")?;
    let path = url.text().strip_prefix("file://").map(|rest| rest.trim_start_matches("localhost"));
    Ok(path.map(|path| percent_decode_str(path).decode_utf8_lossy().into_owned().into()))
}

impl MacApp {
    /// The windows, and then the menu bars. An inactive app leaves windows out of its children, and
    /// both lists leave out other Spaces, where only the main window can be found.
    pub(super) fn top_level(&self) -> Result<Vec<Element>> {
        let client = &self.client;
        let [windows, children, main, bar] = client
            .get_all(&client.root, ["AXWindows", "AXChildren", "AXMainWindow", "AXMenuBar"])?;
        let mut listed = windows.elements();
        listed.extend(children.elements().into_iter().chain(main.element()).chain(bar.element()));
        let mut found = Vec::new();
        let mut others = Vec::new();
        for element in listed {
            if element == client.root || found.contains(&element) || others.contains(&element) {
                continue;
            }
            let Some(role) = unless_gone(client.role(&element))? else { continue };
            if unless_gone(self.is_in_scope(&element, &role))? == Some(true) {
                if role == "AXWindow" { &mut found } else { &mut others }.push(element);
            }
        }
        Ok([found, others].concat())
    }

    /// The windows, each followed by the sheets on it.
    pub(super) fn open_surfaces(&self) -> Result<Vec<(Element, Node)>> {
        let client = &self.client;
        let mut found = Vec::<(Element, Node)>::new();
        let mut waiting = self.top_level()?;
        waiting.reverse();
        while let Some(element) = waiting.pop() {
            let role = unless_gone(client.role(&element))?;
            let is_surface = matches!(role.as_deref(), Some("AXWindow" | "AXSheet"));
            if !is_surface || found.iter().any(|(surface, _)| *surface == element) {
                continue;
            }
            let read = unless_gone(node::read(client, &element, Some("AXChildren")))?;
            let Some((node, children)) = read else { continue };
            // A sheet is among the last children.
            waiting.extend(children.elements().into_iter().rev().take(MAX_SEARCHED));
            found.extend(node.has_state("visible").then_some((element, node)));
        }
        Ok(found)
    }

    pub(super) fn front_window(&self) -> Result<Option<(Element, Node)>> {
        let mut all = self.open_surfaces()?;
        all.retain(|(_, node)| !node.role.is_dialog());
        let main = self.client.get(&self.client.root, "AXMainWindow")?.element();
        let at = all.iter().position(|(window, _)| Some(window) == main.as_ref());
        Ok(at.or((all.len() == 1).then_some(0)).map(|at| all.swap_remove(at)))
    }

    pub(super) fn list_windows(&self) -> Result<Vec<Window>> {
        let mut all = self.open_surfaces()?;
        all.sort_by_key(|(_, node)| {
            (node.role.is_dialog(), node.has_state("iconified"), !node.has_state("active"))
        });
        let describe = |(element, node): (Element, Node)| {
            let [.., width, height] =
                node.bounds.unwrap_or_default().map(|side| side.max(0) as u32);
            let maximized = unless_gone(self.client.get(&element, "AXFullScreen"))?
                .is_some_and(|is| is.is_true());
            let transient = node.role.is_dialog() || node.has_state("modal");
            Ok(Window { id: self.window_ids.id_of(&element), width, height, maximized, transient })
        };
        all.into_iter().map(describe).collect()
    }

    pub(super) fn resize(&self, wanted: &Window) -> Result<()> {
        const SWITCH: &str = "AXEnhancedUserInterface";
        let client = &self.client;
        let window = self.window_ids.get(wanted.id)?;
        let size = [wanted.width, wanted.height].map(f64::from);
        let [now, place, full] =
            client.get_all(&window, ["AXSize", "AXPosition", "AXFullScreen"])?;
        if now.pair().map(|now| now.map(f64::round)) == Some(size) {
            return Ok(());
        }
        if full.is_true() || !client.is_settable(&window, "AXSize")? {
            let why = if full.is_true() { "is in full screen" } else { "cannot be resized" };
            return Err(unsupported(format!("the window {why}")));
        }
        // While this attribute is on, a resize is animated and ends at the wrong size.
        let was_on = client.get(&client.root, SWITCH)?.is_true();
        let switch = |on| was_on.then(|| client.root.set(SWITCH, &Setting::Flag(on)));
        switch(false);
        let set_size = client.set("a size", &window, "AXSize", &Setting::Size(size));
        let resized = set_size.and_then(|()| {
            // A window that grew past the screen's edge has been moved.
            if let Some(first) = self.window_ids.original_position(wanted.id, place.pair())
                && client.get(&window, "AXPosition")?.pair() != Some(first)
            {
                client.try_set("a position", &window, "AXPosition", &Setting::Point(first))?;
            }
            Ok(())
        });
        if switch(true).is_some() {
            web::forget_request(self);
        }
        resized
    }

    pub(super) fn arrange(&self, window: &Element, change: Arrangement) -> Result<()> {
        let switch = |name, on| self.client.set("that change", window, name, &Setting::Flag(on));
        let is = |name| Ok::<_, Error>(self.client.get(window, name)?.is_true());
        match change {
            Arrangement::Move(to) => self.client.set(
                "a position",
                window,
                "AXPosition",
                &Setting::Point(to.map(f64::from)),
            ),
            Arrangement::Resize([width, height]) => self.resize(&Window {
                id: self.window_ids.id_of(window),
                width: width as u32,
                height: height as u32,
                maximized: false,
                transient: false,
            }),
            Arrangement::Minimize => switch("AXMinimized", true),
            Arrangement::Maximize => switch("AXFullScreen", true),
            Arrangement::Restore if is("AXMinimized")? => switch("AXMinimized", false),
            Arrangement::Restore if is("AXFullScreen")? => switch("AXFullScreen", false),
            Arrangement::Restore => Ok(()),
            Arrangement::Close => self.close(window),
        }
    }

    /// Closes a window as its close button does, and a dialog as its Cancel button does.
    pub(super) fn close(&self, surface: &Element) -> Result<()> {
        let client = &self.client;
        let [cancel, close] = client.get_all(surface, ["AXCancelButton", "AXCloseButton"])?;
        match cancel.element().or(close.element()) {
            Some(button) => client.perform("the close action", &button, "AXPress"),
            None if client.actions(surface)?.iter().any(|action| action == "AXCancel") => {
                client.perform("the close action", surface, "AXCancel")
            }
            None => self.press_keys(Some(surface), &crate::base::keys::Chord::escape()),
        }
    }
}
