//! An app, as four small traits. A backend picks an implementation of each at run time.
//!
//! A method's default reports that the capability is missing, so a backend has only what it can do.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::gesture::{Layer, Listener};
use super::{
    AppInfo, AppVersion, Capture, Cells, Effect, ElementEffect, Error, Focus, Handle, Image,
    InputEffect, Permit, Result, Scope, Window, WindowEffect,
};
use crate::tree::area::Area;
use crate::tree::{Bounds, Node, NodeId};

pub trait App {
    fn info(&self) -> &AppInfo;
    fn version(&self) -> AppVersion;
    fn accessibility(&self) -> &dyn Accessibility;
    fn windows(&self) -> &dyn Windows {
        &Missing
    }
    fn input(&self) -> &dyn Input {
        &Missing
    }
    fn screen(&self) -> &dyn Screen {
        &Missing
    }
    /// Hands the effect to the trait that carries it out.
    fn send(&self, permit: Permit<Effect>) -> Result<()> {
        dispatch(self, permit)
    }
}

pub(super) fn dispatch(app: &(impl App + ?Sized), permit: Permit<Effect>) -> Result<()> {
    match permit.into_inner() {
        Effect::Element(effect) => app.accessibility().perform(Permit(effect)),
        Effect::Input(effect) => app.input().perform(Permit(effect)),
        Effect::Window(effect) => app.windows().perform(Permit(effect)),
    }
}

/// The app's elements.
pub trait Accessibility {
    fn capture(&self) -> Result<Capture>;
    /// A quicker capture. Structure, roles, labels and states are current. Bounds may be missing,
    /// and what the scope does not need may be left out or come from a cache.
    fn partial_capture(&self, _scope: &Scope) -> Result<Arc<Capture>> {
        self.capture().map(Arc::new)
    }
    /// Reads anew the role, states, attributes and bounds of `elements`, and the names and nesting of `lineage`,
    /// which is an element and its ancestors. Says whether the mirror had them wrong.
    fn read_unreported(&self, _elements: &[Handle], _lineage: &[Handle]) -> Result<bool> {
        Ok(false)
    }
    /// A capture that leaves the mirror as it is, to be compared with it.
    fn capture_beside_mirror(&self) -> Result<Capture> {
        self.capture()
    }
    /// Announces the labels that will be looked for, so that captures can be translated into their language.
    fn expect_labels(&self, _labels: &[String]) {}
    /// The texts in the app's catalogues, which are known not to be its user's.
    fn own_texts(&self) -> HashSet<String> {
        HashSet::new()
    }
    fn read(&self, element: &Handle) -> Result<Node>;
    /// All of an element's text, however long.
    fn text(&self, element: &Handle) -> Result<String>;
    /// Those cells of the area that the table has, on screen or not. Its size does not add to the cost.
    fn cells(&self, _table: &Handle, _area: &Area) -> Result<Cells> {
        missing("a table that gives its cells by address")
    }
    /// The open windows, dialogs and sheets, without their content.
    fn surfaces(&self) -> Result<Vec<(Handle, Node)>>;
    /// Returns early when the app reports a change. That is only a hint: a read decides.
    fn wait_for_change(&self, limit: Duration);
    /// Has the app report the changes that it is holding back. They arrive a few milliseconds later.
    fn flush(&self) {}
    /// Whether the element lacks this effect, or would accept it without telling the app. Real input is then used.
    fn needs_input(&self, _effect: &ElementEffect) -> bool {
        false
    }
    /// The element below `root` that a click on the centre of `element` would reach. `None` if the app does not say.
    fn hit_test(&self, _root: &Handle, _element: &Handle) -> Result<Option<Handle>> {
        Ok(None)
    }
    /// Lets an app that answers late work on a hit test which will soon be asked for.
    fn begin_hit_test(&self, _root: &Handle, _element: &Handle) {}
    /// Whether the bounds in a capture can be trusted as positions.
    fn has_sound_bounds(&self) -> bool {
        true
    }
    /// How many messages have been sent to the app, where that is counted.
    fn messages(&self) -> Option<u64> {
        None
    }
    fn perform(&self, _permit: Permit<ElementEffect>) -> Result<()> {
        missing("accessibility actions")
    }
}

/// The app's windows, as the window system knows them.
pub trait Windows {
    /// The main one comes first.
    fn list(&self) -> Result<Vec<Window>> {
        missing("a window system")
    }
    /// The surface that the person used last, if that can be told.
    fn front_surface(&self) -> Result<Option<Handle>>;
    /// The title of the front window, dialogs aside.
    fn front_title(&self) -> Result<Option<String>> {
        missing("a window system")
    }
    /// Where a window's content is on the screen.
    fn frame(&self, _window: &Handle) -> Result<Bounds> {
        missing("a window system")
    }
    /// What is on the screen now, the front first. `seen` is a recent capture.
    fn layers(&self, _seen: &Capture) -> Result<Vec<Layer>> {
        Ok(Vec::new())
    }
    fn ending(&self) -> Ending {
        Ending::WithItsWindows
    }
    fn perform(&self, _permit: Permit<WindowEffect>) -> Result<()> {
        missing("a window system")
    }
}

/// The keyboard and the pointer, which all apps of a desktop share.
pub trait Input {
    /// The window that has the keyboard, whichever app's it is.
    fn focus(&self) -> Option<Focus> {
        None
    }
    /// Why this desktop cannot give the app such input, if that is known beforehand. It asks nobody.
    fn limitation(&self, _need: Need) -> Option<Limitation> {
        None
    }
    /// The same, once the person has been asked for whatever permission that needs.
    fn request(&self, need: Need) -> Option<Limitation> {
        self.limitation(need)
    }
    /// Reports what a person does in the app.
    fn listen(&self) -> Result<Box<dyn Listener>> {
        missing("a keyboard or pointer")
    }
    fn perform(&self, _permit: Permit<InputEffect>) -> Result<()> {
        missing("a keyboard or pointer")
    }
}

/// Pixels, and where elements are among them.
pub trait Screen {
    /// The whole screen that the app is on.
    fn image(&self) -> Result<Image> {
        missing("screenshots of the whole screen")
    }
    /// Where an element is on the screen.
    fn bounds(&self, _element: &Handle) -> Result<Bounds> {
        missing("screen positions")
    }
    /// The same for many elements of a capture, with `None` for those that have no place.
    fn bounds_of_all(&self, seen: &Capture, elements: &[NodeId]) -> Vec<Option<Bounds>> {
        elements.iter().map(|&id| self.bounds(&seen.handles[id]).ok()).collect()
    }
    /// The child of an element that is at a point of the screen.
    fn child_at(&self, _parent: &Handle, _at: [i32; 2]) -> Result<Option<Handle>> {
        missing("screen positions")
    }
    /// A window, one pixel to a point, with nothing of any other app in it.
    fn picture(&self, _window: &Handle) -> Result<Image> {
        missing("screenshots")
    }
    /// Where the pointer is.
    fn pointer(&self) -> Result<[i32; 2]> {
        missing("screen positions")
    }
    /// Draws a frame around each place, in vent's own windows, until the next call or the end of the process.
    fn highlight(&self, _places: &[Bounds]) -> Result<()> {
        missing("screen positions")
    }
    /// The mean brightness of a window's pixels, from 0 to 1.
    fn brightness(&self, _window: &Window) -> Result<f64> {
        missing("screenshots")
    }
}

/// Real input, which not every desktop can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Keys,
    Pointer,
    /// The keyboard focus for a window that is open already. A new one gets it by itself.
    Focus,
}

#[derive(Clone, Debug)]
pub struct Limitation {
    pub cause: String,
    pub remedy: String,
}

impl Limitation {
    #[cfg(target_os = "linux")]
    pub(super) fn of(need: Need, why: &str, remedy: &str) -> Self {
        let what = if need == Need::Pointer {
            "the pointer cannot be used"
        } else {
            "keys cannot be sent"
        };
        Self { cause: format!("{what}, because {why}"), remedy: remedy.to_owned() }
    }
}

/// How an app is made to exit.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(any(target_os = "macos", test)), allow(dead_code))]
pub enum Ending {
    WithItsWindows,
    /// It takes [`WindowEffect::Quit`].
    OnRequest,
    /// It is part of the desktop.
    Never,
}

struct Missing;

impl Windows for Missing {
    fn front_surface(&self) -> Result<Option<Handle>> {
        Ok(None)
    }
}
impl Input for Missing {}
impl Screen for Missing {}

/// The four bars of a frame around each place. They lie outside it, so that they hide none of it from the pointer.
pub(super) fn bars_around(places: &[Bounds]) -> Vec<Bounds> {
    const WIDTH: i32 = 3;
    let bars = |place: &Bounds| {
        let [x, y, width, height] = place.map(|side| side.clamp(-10_000, 10_000));
        let across = |top| [x - WIDTH, top, width + 2 * WIDTH, WIDTH];
        let down = |left| [left, y, WIDTH, height];
        [across(y - WIDTH), across(y + height), down(x - WIDTH), down(x + width)]
    };
    places.iter().filter(|place| place[2] > 0 && place[3] > 0).flat_map(bars).collect()
}

pub(super) fn missing<T>(capability: &str) -> Result<T> {
    Err(Error::Unsupported(format!(
        "that needs {capability}, which vent does not have for this app"
    )))
}
