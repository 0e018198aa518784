//! Turns a person's clicks and keys in an app into steps.
//!
//! Typed text is read from the field, never from key events, so passwords cannot be recorded.

use std::rc::Rc;
use std::time::Duration;

use super::pointer::{Hit, Layout};
use super::recording::Recording;
use crate::anchor::View;
use crate::backend::App;
use crate::backend::gesture::{Gesture, Layer, Listener};
use crate::base::clock::Clock;
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem, Result};
use crate::toolsets::{Interaction, changes, complete, propose};
use crate::tree::{NodeId, Role, Tree};

const TICK: Duration = Duration::from_millis(15);
/// How long an app is given to show the effect of a gesture.
const REACTION: Duration = Duration::from_millis(120);
const CAPTURE_EVERY: Duration = Duration::from_millis(250);
const CATCH_UP_LIMIT: Duration = Duration::from_secs(5);
const DOUBLE_CLICK: Duration = Duration::from_millis(400);
const EDITING_SHORTCUTS: [&str; 6] = ["a", "c", "v", "x", "y", "z"];
const MOVING_KEYS: [&str; 11] = [
    "backspace",
    "delete",
    "left",
    "right",
    "up",
    "down",
    "home",
    "end",
    "pageup",
    "pagedown",
    "space",
];

/// A field that is being typed into.
struct Edit {
    before: Rc<Layout>,
    id: NodeId,
    /// The field's text, read after the last key.
    text: Option<String>,
    /// False if it was only clicked, which can change a slider or a spin button.
    is_typed: bool,
}

/// The current layout, the focused element, and its window.
type Focus = (Rc<Layout>, Option<NodeId>, Option<NodeId>);

pub struct Demonstration<'a> {
    app: &'a dyn App,
    listener: Box<dyn Listener>,
    clock: &'a dyn Clock,
    layout: Rc<Layout>,
    layers: Vec<Layer>,
    /// The layout was captured after the last gesture that could change the app.
    is_fresh: bool,
    captured_at: Duration,
    gesture_at: Duration,
    /// A gesture that arrived during a capture.
    waiting: Option<Gesture>,
    edit: Option<Edit>,
    /// The last step's index and the layout before it, kept until the step's effect is known.
    open_step: Option<(usize, Rc<Layout>)>,
    last_click: Option<(Duration, [i32; 2], Rc<Layout>, NodeId)>,
    /// The layout before a click that seemed to hit nothing.
    missed_click: Option<Rc<Layout>>,
    /// Limits the warning to once for a run of keys.
    is_key_noted: bool,
}

fn focused(tree: &Tree, front: Option<NodeId>) -> Option<NodeId> {
    let all = front.map_or(tree.ids(), |window| tree.subtree(window));
    // Qt also reports the current tab as focused, so prefer a field.
    all.filter(|&id| tree[id].has_state("focused") && tree.is_shown(id))
        .max_by_key(|&id| tree[id].role.is_field())
}

impl<'a> Demonstration<'a> {
    pub fn start(app: &'a dyn App, clock: &'a dyn Clock) -> Result<Self> {
        let listener = app.input().listen()?;
        let layout = Rc::new(Layout::of(app, app.accessibility().capture()?));
        let layers = app.windows().layers(&layout.seen)?;
        let now = clock.now();
        let (waiting, edit, open_step, last_click, missed_click) = Default::default();
        Ok(Self {
            app,
            listener,
            clock,
            layout,
            layers,
            is_fresh: true,
            captured_at: now,
            gesture_at: now,
            waiting,
            edit,
            open_step,
            last_click,
            missed_click,
            is_key_noted: false,
        })
    }

    /// Handles the next gesture, or refreshes the layout if there is none.
    pub fn tick(&mut self, recording: &mut Recording) -> Result<()> {
        let Some(gesture) = self.waiting.take().or_else(|| self.listener.next(TICK)) else {
            return self.watch(recording);
        };
        let is_for_app = match gesture {
            Gesture::Click(at) | Gesture::OddClick(at) => {
                self.layout.hit(&self.layers, at) != Hit::Outside
            }
            _ => true,
        };
        if is_for_app {
            self.follow(&gesture, recording)
                .unwrap_or_else(|problem| recording.miss(&problem.message));
            self.gesture_at = self.clock.now();
        }
        Ok(())
    }

    /// Drops `read` if a gesture arrived meanwhile, because it may already show that effect.
    fn unless_gesture<T>(&mut self, read: T) -> Option<T> {
        self.waiting = self.listener.next(Duration::from_millis(2));
        self.waiting.is_none().then_some(read)
    }

    fn watch(&mut self, recording: &mut Recording) -> Result<()> {
        let text = self.edit.as_ref().and_then(|edit| {
            self.app.accessibility().text(&edit.before.seen.handles[edit.id]).ok()
        });
        let Some((text, layers)) =
            self.unless_gesture((text, self.app.windows().layers(&self.layout.seen)))
        else {
            return Ok(());
        };
        self.edit.iter_mut().zip(text).for_each(|(edit, text)| edit.text = Some(text));
        layers.into_iter().for_each(|layers| self.layers = layers);
        let now = self.clock.now();
        if now - self.gesture_at >= REACTION
            && (!self.is_fresh
                || self.captured_at <= self.gesture_at
                || now - self.captured_at >= CAPTURE_EVERY)
        {
            let layout = match self.app.accessibility().capture() {
                Err(crate::backend::Error::Busy) => return Ok(()),
                seen => Layout::of(self.app, seen?),
            };
            if let Some(layout) = self.unless_gesture(layout) {
                match self
                    .missed_click
                    .take()
                    .map(|before| changes(&before.seen.tree, &layout.seen.tree, true).is_empty())
                {
                    Some(true) => (recording.say)("(a click that reached no control is left out)"),
                    Some(false) => recording.miss(
                        "a click changed the app, but vent found no control there; pick it by name",
                    ),
                    None => {}
                }
                self.layout = Rc::new(layout);
                self.is_fresh = true;
                self.captured_at = self.clock.now();
            }
        }
        Ok(())
    }

    /// Finishes pending gestures and edits. Call it before vent runs a step, and at the end.
    pub fn pause(&mut self, recording: &mut Recording) {
        while self.unless_gesture(()).is_none()
            || (self.captured_at <= self.gesture_at
                && self.clock.now() - self.gesture_at < CATCH_UP_LIMIT)
        {
            if self.tick(recording).is_err() {
                break;
            }
        }
        self.end_edit(recording, false).unwrap_or_else(|problem| recording.miss(&problem.message));
        self.close_step(recording);
    }

    /// Discards the input events that vent itself sent during the pause.
    pub fn resume(&mut self) {
        while self.listener.next(TICK).is_some() {}
        self.is_fresh = false;
        self.last_click = None;
    }

    fn close_step(&mut self, recording: &mut Recording) {
        if let Some((step, before)) = self.open_step.take() {
            recording
                .steps
                .get_mut(step)
                .into_iter()
                .for_each(|taken| complete(taken, &before.seen, &self.layout.seen));
        }
    }

    fn add(
        &mut self,
        recording: &mut Recording,
        before: Rc<Layout>,
        id: NodeId,
        action: &Interaction,
        is_entered: bool,
    ) -> Result<()> {
        let mut taken = propose(&before.seen.tree, id, action)?;
        if is_entered {
            taken.set_commit(crate::pack::Commit::Enter);
        }
        self.close_step(recording);
        recording.add(&before.seen.tree, id, taken)?;
        self.open_step = Some((recording.steps.len() - 1, before));
        self.is_key_noted = false;
        Ok(())
    }

    fn end_edit(&mut self, recording: &mut Recording, is_entered: bool) -> Result<()> {
        let Some(Edit { before, id, text, is_typed }) = self.edit.take() else { return Ok(()) };
        if !is_typed && text.as_ref() == Some(&before.seen.tree[id].value) {
            return Ok(());
        }
        let text = text.ok_or_else(|| {
            Problem::failed(ErrorKind::TooQuick, "the field's text could not be read in time")
        })?;
        self.add(recording, before, id, &Interaction::Write(text), is_entered)
    }

    fn require_fresh(&self) -> Result<()> {
        let message = "that action came before vent had re-read the app, so its target is unknown; leave a moment between actions";
        self.is_fresh.then_some(()).ok_or_else(|| Problem::failed(ErrorKind::TooQuick, message))
    }

    fn follow(&mut self, gesture: &Gesture, recording: &mut Recording) -> Result<()> {
        let followed = match gesture {
            Gesture::Scroll => Ok(()),
            Gesture::Lost => Err(Problem::failed(
                ErrorKind::Unsupported,
                "vent has stopped receiving clicks and keys; pick the rest by name",
            )),
            Gesture::OddClick(_) => Err(Problem::failed(
                ErrorKind::Unsupported,
                "only plain clicks of the first button are recorded",
            )),
            Gesture::Click(at) => self.click(*at, recording),
            Gesture::Typing => self.key(None, recording),
            Gesture::Keys(chord) => self.key(Some(chord), recording),
        };
        // Typing rarely moves elements, and people click right after it, so the layout stays valid.
        self.is_fresh &=
            self.edit.is_some() && matches!(gesture, Gesture::Typing | Gesture::Keys(_));
        followed
    }

    fn click(&mut self, at: [i32; 2], recording: &mut Recording) -> Result<()> {
        let now = self.clock.now();
        let is_second = |(then, place, ..): &(Duration, [i32; 2], _, _)| {
            now - *then < DOUBLE_CLICK && (0..2).all(|axis| place[axis].abs_diff(at[axis]) < 5)
        };
        if let Some((.., before, id)) = self.last_click.take().filter(is_second) {
            return match before.seen.tree[id].role.family() {
                Role::Row | Role::Cell => {
                    self.add(recording, before, id, &Interaction::Open, false)
                }
                _ if before.seen.tree[id].is_toggle() => {
                    self.require_fresh().and_then(|()| self.click(at, recording))
                }
                Role::Button => self.add(recording, before, id, &Interaction::Press, false),
                _ => Ok(()),
            };
        }
        self.end_edit(recording, false)?;
        self.require_fresh()?;
        let layout = Rc::clone(&self.layout);
        let tree = &self.layout.seen.tree;
        let id = match layout.hit(&self.layers, at) {
            Hit::Element(id) => id,
            Hit::Unknown => {
                return Err(Problem::failed(
                    ErrorKind::Unsupported,
                    "vent cannot tell which element that click reached; pick it by name",
                ));
            }
            Hit::Nothing | Hit::Outside => {
                self.missed_click = Some(layout);
                return Ok(());
            }
        };
        self.last_click = Some((now, at, Rc::clone(&layout), id));
        // Record nothing yet: the chosen menu item or the field's text makes the step later.
        let is_menu = tree[id].role.family() == &Role::MenuItem
            && (tree[id].role == Role::Menu || tree.subtree(id).len() > 1);
        if self.captured_at < self.gesture_at && View::new(tree).row_of(id).is_some() {
            return Err(Problem::failed(
                ErrorKind::TooQuick,
                "the typing may have changed that list; leave a moment before the click",
            ));
        }
        if is_menu || tree[id].role.is_field() {
            let is_dial = matches!(tree[id].role, Role::SpinButton | Role::Slider);
            self.edit = is_dial.then_some(Edit { before: layout, id, text: None, is_typed: false });
            return Ok(());
        }
        self.add(recording, layout, id, &Interaction::Press, false)
    }

    fn keyboard(&self) -> Focus {
        let front = || self.app.windows().front_surface().ok().flatten();
        let layout = Rc::clone(&self.layout);
        let tree = &self.layout.seen.tree;
        let only = tree.windows().next().filter(|_| tree.windows().count() == 1);
        let active = tree.windows().find(|&id| tree[id].has_state("active"));
        let window = only.or(active).or_else(|| {
            front().and_then(|front| layout.seen.handles.iter().position(|handle| *handle == front))
        });
        let id = focused(tree, window);
        (layout, id, window)
    }

    fn key(&mut self, chord: Option<&Chord>, recording: &mut Recording) -> Result<()> {
        let name = chord.and_then(Chord::name).unwrap_or_default();
        let (held, key) = name.rsplit_once('+').unwrap_or(("", &name));
        let edits = chord.is_none()
            || MOVING_KEYS.contains(&key)
            || (["ctrl", "super"].iter().any(|modifier| held.contains(modifier))
                && EDITING_SHORTCUTS.contains(&key));
        // Typing keeps the focus in its field, so only there is a late capture still valid.
        if self.edit.is_none() && !self.is_fresh && edits {
            self.clock.sleep(REACTION.saturating_sub(self.clock.now() - self.gesture_at));
            self.layout = Rc::new(Layout::of(self.app, self.app.accessibility().capture()?));
            self.is_fresh =
                self.keyboard().1.is_some_and(|id| self.layout.seen.tree[id].role.is_field());
        }
        self.edit
            .iter_mut()
            .filter(|_| edits)
            .for_each(|edit| (edit.text, edit.is_typed) = (None, true));
        let (layout, id, window) = self.keyboard();
        let role = match &self.edit {
            Some(edit) => Some(edit.before.seen.tree[edit.id].role.clone()),
            None => id.map(|id| layout.seen.tree[id].role.clone()),
        };
        let is_in_field = role
            .as_ref()
            .is_some_and(|role| matches!(role.family(), Role::TextField | Role::SpinButton));
        let is_line_break =
            key == "enter" && role == Some(Role::TextArea) && matches!(held, "" | "shift");
        let lost = match (id, key) {
            (_, "tab") if matches!(held, "" | "shift") => return self.end_edit(recording, false),
            _ if role == Some(Role::Password) => "a password field is never recorded",
            (Some(id), _) if is_in_field && (edits || is_line_break) => {
                self.edit
                    .get_or_insert(Edit { before: layout, id, text: None, is_typed: true })
                    .text = None;
                return Ok(());
            }
            _ if self.edit.is_some() && name == "enter" => return self.end_edit(recording, true),
            _ if self.edit.is_some() && (edits || is_line_break) => return Ok(()),
            _ if chord.is_none() => "text that is typed outside a field is not recorded",
            _ => return self.shortcut(chord, (layout, id, window), recording),
        };
        if !std::mem::replace(&mut self.is_key_noted, true) {
            recording.miss(lost);
        }
        Ok(())
    }

    fn shortcut(
        &mut self,
        chord: Option<&Chord>,
        (layout, id, window): Focus,
        recording: &mut Recording,
    ) -> Result<()> {
        self.end_edit(recording, false)?;
        self.require_fresh()?;
        let tree = &layout.seen.tree;
        let name = chord.and_then(Chord::name).unwrap_or_default();
        let pressed = id.filter(|&id| {
            matches!(
                (tree[id].role.family(), &*name),
                (Role::Button, "space") | (Role::Button | Role::Link, "enter")
            )
        });
        match (pressed, window.zip(chord)) {
            // The window manager handles these, to switch apps.
            _ if name.ends_with("+tab") && !name.contains("ctrl") => Ok(()),
            (Some(id), _) => self.add(recording, layout, id, &Interaction::Press, false),
            (None, Some((window, chord))) => {
                self.add(recording, layout, window, &Interaction::Keys(chord.clone()), false)
            }
            (None, None) => Err(Problem::failed(
                ErrorKind::WindowAmbiguous,
                "vent cannot tell which window took those keys",
            )),
        }
    }
}
