//! Pairs an app's surfaces with its X windows, and moves the focus until X and the app agree on it.

use std::time::Duration;

use super::{X11App, stack};
use crate::backend::linux::titles;
use crate::backend::linux::typing::press;
use crate::backend::{Accessibility, Error, Handle, Result};
use crate::base::clock::soon;
use crate::base::keys::Chord;
use crate::tree::{Node, Role};

const LIMIT: Duration = Duration::from_secs(3);
/// How long each of several windows with one title gets to become active.
const SHORT_LIMIT: Duration = Duration::from_millis(700);
/// How thick a window manager's frame may be.
const FRAME: u32 = 16;
const BRIEF_LIMIT: Duration = Duration::from_millis(200);

/// The X windows that could be this surface, the front one first.
fn windows_like(app: &X11App, surface: &Node) -> Result<Vec<u32>> {
    let all =
        titles::candidates(app.display()?.titles_of(app.pid)?, &surface.name, |(_, title)| title);
    Ok(all.into_iter().map(|(window, _)| window.id).collect())
}

/// The X window of a surface, found without moving the focus.
pub fn window_of(app: &X11App, surface: &Handle) -> Result<u32> {
    let display = app.display()?;
    let Some(tree) = &app.tree else {
        // The number may have passed to another app's window.
        let mut ids = display.windows_of(app.pid)?.into_iter().map(|window| window.id);
        return ids.find(|id| id.to_string() == *surface.object).ok_or(Error::WindowGone);
    };
    let node = tree.read(surface)?;
    let titled = display.titles_of(app.pid)?;
    let mut all = windows_like(app, &node)?;
    // A menu or a tooltip has no title, and any other window would be the wrong one.
    if node.may_be_popup() && titled.iter().all(|(_, title)| *title != node.name) {
        return Err(Error::Unsupported("it is a pop-up, and no window of its own".to_owned()));
    }
    let placed = (!tree.is_gtk_4()).then(|| tree.extents(surface).ok()).flatten();
    let is_there = |&window: &u32| {
        placed.zip(stack::frame(display, window).ok()).is_some_and(|(reported, real)| {
            (0..4).all(|side| reported[side].abs_diff(real[side]) <= 2 * FRAME)
        })
    };
    let is_same_kind = |window: &u32| {
        titled
            .iter()
            .any(|(known, _)| known.id == *window && known.transient == node.role.is_dialog())
    };
    let is_active = |&window: &u32| display.has_keyboard(window) == node.has_state("active");
    let rules: [&dyn Fn(&u32) -> bool; 3] = [&is_same_kind, &is_active, &is_there];
    for rule in rules {
        if all.len() > 1 && all.iter().any(rule) {
            all.retain(rule);
        }
    }
    match all[..] {
        [window] => Ok(window),
        [] => Err(Error::Unsupported("the window is not one of X11's".to_owned())),
        _ => Err(Error::Unsupported(
            "the window cannot be told from another with the same title".to_owned(),
        )),
    }
}

pub fn front_surface(app: &X11App) -> Result<Option<Handle>> {
    let Some(tree) = &app.tree else {
        return Ok(app.surfaces()?.into_iter().next().map(|(handle, _)| handle));
    };
    let stacked = || {
        let all = app.display().and_then(|display| display.titles_of(app.pid));
        all.into_iter().flatten().map(|(_, title)| title).collect()
    };
    Ok(titles::front_surface(tree.surfaces()?, stacked))
}

/// Activates the window that holds an element, and returns it. Among windows with one title,
/// the right one is that with which the app calls the element's own window active.
fn raise(app: &X11App, element: &Handle, may_retry: bool) -> Result<u32> {
    let display = app.display()?;
    let tree = app.tree()?;
    let surface = tree.surface_of(element)?;
    let windows = || windows_like(app, &tree.read(&surface)?);
    let candidates = windows()?;
    // GTK 4 never calls its second window active, but does say what has the focus in it.
    let is_only_sign = || {
        tree.read(&surface).is_ok_and(|node| node.native_role == "filler")
            && tree.has_state(element, "focused")
    };
    let is_active = |window| {
        display.has_keyboard(window) && (tree.has_state(&surface, "active") || is_only_sign())
    };
    if let Some(&window) = candidates.iter().find(|&&window| is_active(window)) {
        return Ok(window);
    }
    for &window in &candidates {
        display.activate(window)?;
        display.drain(window);
        if soon(if candidates.len() == 1 { BRIEF_LIMIT } else { SHORT_LIMIT }, || is_active(window))
        {
            return Ok(window);
        }
    }
    // Chromium does not call a window active that was so before its tree was first asked for.
    let has_new_window =
        || windows().is_ok_and(|now| now.iter().any(|window| !candidates.contains(window)));
    match candidates[..] {
        [only]
            if soon(LIMIT, || has_new_window() || display.has_keyboard(only))
                && !has_new_window()
                && !display.is_keyboard_grabbed() =>
        {
            Ok(only)
        }
        // A new window may be in the tree before X has it.
        _ if may_retry && has_new_window() => raise(app, element, false),
        _ => Err(Error::Unsupported(
            "the window did not take the keyboard; a menu or dialog may hold it".to_owned(),
        )),
    }
}

/// Gives an element the keyboard, and returns its X window. A window or page is only raised.
pub fn give(app: &X11App, element: &Handle) -> Result<u32> {
    let Some(tree) = &app.tree else {
        let window = window_of(app, element)?;
        return app.display()?.activate(window).map(|()| window);
    };
    let node = tree.read_input_target(element)?;
    let window = raise(app, element, true)?;
    tree.grab_focus(element, &node).map(|()| window)
}

/// Takes the keyboard from the window for a moment. Tab would do too, but it also completes words.
pub fn end_edit(app: &X11App, element: &Handle) -> Result<()> {
    let display = app.display()?;
    let window = give(app, element)?;
    let surface = app.tree()?.surface_of(element)?;
    let stand_in = display.park_keyboard()?;
    display.drain(window);
    soon(LIMIT, || {
        !app.tree().is_ok_and(|tree| tree.has_state(&surface, "active"))
            || display.has_keyboard(window)
    });
    display.unpark_keyboard(stand_in, window)?;
    display.drain(window);
    Ok(())
}

pub fn dismiss(app: &X11App, element: &Handle) -> Result<()> {
    let display = app.display()?;
    if app.tree()?.read(element)?.role.family() == &Role::MenuItem {
        // An open menu holds the keyboard, so its window cannot be raised.
        return press(&app.keys_for(display.bring_forward(app.pid)?)?, Chord::escape());
    }
    let window = raise(app, element, true)?;
    match app.tree()?.lineage(element)?.len() {
        1 => display.close(window),
        _ => press(&app.keys_for(window)?, Chord::escape()),
    }
}
