//! The keyboard focus, which both the X server and the app must agree on before a key is sent.

use std::time::Duration;

use super::act::{self, read_unless_secret};
use super::bus::{COMPONENT, SELECTION};
use super::{LinuxApp, keyboard};
use crate::backend::{App, Error, Handle, Result};
use crate::base::clock::{SystemClock, poll};
use crate::base::keys::Chord;
use crate::tree::{Node, Role};

const LIMIT: Duration = Duration::from_secs(3);
/// How long an app gets to show what it was told, before another way is tried.
const SHORT_LIMIT: Duration = Duration::from_millis(700);
/// How thick a window manager's frame may be.
const FRAME: u32 = 16;
const BRIEF_LIMIT: Duration = Duration::from_millis(200);

fn soon(limit: Duration, holds: impl Fn() -> bool) -> bool {
    poll(&SystemClock::default(), limit, || holds().then_some(())).is_some()
}

fn has(app: &LinuxApp, element: &Handle, state: &str) -> bool {
    app.outline(element).is_ok_and(|node| node.has_state(state))
}

/// A field with a list of suggestions keeps the keyboard while the app calls a suggestion focused.
fn holds_keyboard(app: &LinuxApp, element: &Handle) -> bool {
    let Ok(node) = app.outline(element) else { return false };
    let suggestion = |list: Handle| {
        app.bus.block_on(app.bus.element(&list, SELECTION, "GetSelectedChild", 0)).ok()?
    };
    let suggestions = || {
        app.bus
            .block_on(app.bus.controlled_by(element))
            .into_iter()
            .flatten()
            .filter_map(suggestion)
    };
    node.has_state("focused")
        || (node.role.is_field() && suggestions().any(|item| has(app, &item, "focused")))
}

/// Nothing is focused for a moment while suggestions are replaced.
pub fn keeps_keyboard(app: &LinuxApp, element: &Handle) -> bool {
    soon(SHORT_LIMIT, || holds_keyboard(app, element))
}

/// The X windows that could be this surface, the front one first. Nothing links the two but titles.
fn windows_like(app: &LinuxApp, surface: &Node) -> Result<Vec<u32>> {
    let mut all = app.screen()?.titles_of(app.info.pid)?;
    if all.iter().any(|(_, title)| *title == surface.name) {
        all.retain(|(_, title)| *title == surface.name);
    }
    Ok(all.into_iter().map(|(window, _)| window.id).collect())
}

/// The X window of a surface, found without moving the focus.
pub fn window_of(app: &LinuxApp, surface: &Handle) -> Result<u32> {
    let screen = app.screen()?;
    let node = app.read(surface)?;
    let titled = screen.titles_of(app.info.pid)?;
    let mut all = windows_like(app, &node)?;
    // A menu or a tooltip has no title, and any other window would be the wrong one.
    if matches!(&*node.native_role, "window" | "popup menu" | "tool tip")
        && titled.iter().all(|(_, title)| *title != node.name)
    {
        return Err(Error::Unsupported("it is a pop-up, and no window of its own".to_owned()));
    }
    let on_screen = (!app.is_gtk_4()).then(|| app.screen_bounds(surface).ok()).flatten();
    let is_there = |&window: &u32| {
        on_screen.zip(super::stack::frame(screen, window).ok()).is_some_and(|(own, real)| {
            (0..4).all(|side| own[side].abs_diff(real[side]) <= 2 * FRAME)
        })
    };
    let is_same_kind = |window: &u32| {
        titled.iter().any(|(own, _)| own.id == *window && own.transient == node.role.is_dialog())
    };
    let is_active = |&window: &u32| screen.has_keyboard(window) == node.has_state("active");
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
            "nothing tells the window from another with its title".to_owned(),
        )),
    }
}

pub fn front_surface(app: &LinuxApp) -> Result<Option<Handle>> {
    let mut surfaces = app.surfaces()?;
    surfaces.retain(|(_, node)| !node.role.is_dialog());
    let only = |fits: &dyn Fn(&Node) -> bool| match surfaces
        .iter()
        .filter(|(_, node)| fits(node))
        .collect::<Vec<_>>()[..]
    {
        [(handle, _)] => Some(handle.clone()),
        _ => None,
    };
    // An app in the background calls none of its windows active, but they are still stacked.
    let by_stacking = || {
        let titles = app.screen().ok()?.titles_of(app.info.pid).ok()?;
        let (_, top) = titles
            .into_iter()
            .find(|(_, title)| surfaces.iter().any(|(_, node)| node.name == *title))?;
        only(&|node| node.name == top)
    };
    Ok(only(&|_| true).or_else(|| only(&|node| node.has_state("active"))).or_else(by_stacking))
}

/// Activates the window that holds an element, and returns it. Among windows with one title,
/// the right one is that with which the app calls the element's own window active.
fn raise(app: &LinuxApp, element: &Handle) -> Result<u32> {
    let screen = app.screen()?;
    let surface = app.lineage(element)?.pop().ok_or(Error::WindowGone)?;
    let candidates = windows_like(app, &app.read(&surface)?)?;
    // GTK 4 never calls its second window active, but does say what has the focus in it.
    let is_only_sign = || {
        app.read(&surface).is_ok_and(|node| node.native_role == "filler")
            && has(app, element, "focused")
    };
    let is_active =
        |window| screen.has_keyboard(window) && (has(app, &surface, "active") || is_only_sign());
    if let Some(&window) = candidates.iter().find(|&&window| is_active(window)) {
        return Ok(window);
    }
    for &window in &candidates {
        screen.activate(window)?;
        screen.drain(window);
        if soon(if candidates.len() == 1 { BRIEF_LIMIT } else { SHORT_LIMIT }, || is_active(window))
        {
            return Ok(window);
        }
    }
    // Chromium does not call a window active that was so before its tree was first asked for.
    match candidates[..] {
        [only] if soon(LIMIT, || screen.has_keyboard(only)) && !screen.is_keyboard_grabbed() => {
            Ok(only)
        }
        _ => Err(Error::Unsupported(
            "the window did not take the keyboard; a menu or dialog may hold it".to_owned(),
        )),
    }
}

/// Gives an element the keyboard, and returns its X window. A window or page is only raised.
pub fn give(app: &LinuxApp, element: &Handle) -> Result<u32> {
    let node = read_unless_secret(app, element)?;
    let window = raise(app, element)?;
    let is_focused = || holds_keyboard(app, element);
    let is_surface =
        matches!(node.role, Role::Window | Role::WebArea) || app.lineage(element)?.len() == 1;
    if is_surface || is_focused() {
        return Ok(window);
    }
    // GTK 4 does not support this, but gives the focus back to what had it when its window is raised.
    let is_asked = app.bus.block_on(app.bus.call(element, COMPONENT, "GrabFocus", &())) == Ok(true);
    if !soon(SHORT_LIMIT, is_focused) && node.role.is_field() && !node.attribute("tag").is_empty() {
        // On a page, to activate a field is to click in it.
        let _ = act::action(app, element, "activate");
    }
    match soon(if is_asked { LIMIT } else { Duration::ZERO }, is_focused) {
        true => Ok(window),
        false => Err(Error::Unsupported("the element did not take the focus".to_owned())),
    }
}

/// Takes the keyboard from the window for a moment. Tab would do too, but it also completes words.
pub fn end_edit(app: &LinuxApp, element: &Handle) -> Result<()> {
    let screen = app.screen()?;
    let window = give(app, element)?;
    let surface = app.lineage(element)?.pop().ok_or(Error::WindowGone)?;
    let stand_in = screen.park_keyboard()?;
    screen.drain(window);
    soon(LIMIT, || !has(app, &surface, "active") || screen.has_keyboard(window));
    screen.unpark_keyboard(stand_in, window)?;
    screen.drain(window);
    Ok(())
}

pub fn dismiss(app: &LinuxApp, element: &Handle) -> Result<()> {
    let screen = app.screen()?;
    if app.read(element)?.role.family() == &Role::MenuItem {
        // An open menu holds the keyboard, so its window cannot be raised.
        return keyboard::press(screen, screen.bring_forward(app.info.pid)?, &Chord::escape());
    }
    let window = raise(app, element)?;
    match app.lineage(element)?.len() {
        1 => screen.close(window),
        _ => keyboard::press(screen, window, &Chord::escape()),
    }
}
