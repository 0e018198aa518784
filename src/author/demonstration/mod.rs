//! Turns a person's clicks and keys in an app into steps.
//!
//! Typed text is read from the field, never from key events, so passwords cannot be recorded.

mod keyboard;
mod layout;
mod picker;
mod pointer;

use std::rc::Rc;
use std::time::Duration;

use self::keyboard::{CellCursor, Edit};
use self::layout::{Hit, Layout, is_clickable};
pub use self::picker::pick;
use self::pointer::Pointer;
use super::recording::Recording;
use crate::backend::App;
use crate::backend::gesture::{Gesture, Layer, Listener, Press};
use crate::base::clock::Clock;
use crate::base::{ErrorKind, Problem, Result};
use crate::toolsets::{Interaction, complete, propose_clicked};
use crate::tree::NodeId;

const TICK: Duration = Duration::from_millis(15);
/// How long an app is given to show the effect of a gesture.
const REACTION: Duration = Duration::from_millis(120);
/// Longer than the gap between two keys. A capture between them would delay the reading of the field.
const TYPING_PAUSE: Duration = Duration::from_millis(300);
const CAPTURE_EVERY: Duration = Duration::from_millis(100);
const CATCH_UP_LIMIT: Duration = Duration::from_secs(5);

/// An element as it was before a gesture.
#[derive(Clone)]
struct CapturedElement {
    layout: Rc<Layout>,
    id: NodeId,
    /// The text that was under the pointer.
    text: Option<String>,
}

impl CapturedElement {
    fn new(layout: &Rc<Layout>, id: NodeId) -> Self {
        Self { layout: Rc::clone(layout), id, text: None }
    }

    fn node(&self) -> &crate::tree::Node {
        &self.layout.tree()[self.id]
    }

    fn handle(&self) -> &crate::backend::Handle {
        &self.layout.seen.handles[self.id]
    }
}

pub struct Demonstration<'a> {
    app: &'a dyn App,
    listener: Box<dyn Listener>,
    clock: &'a dyn Clock,
    layout: Rc<Layout>,
    layers: Vec<Layer>,
    /// The layout was captured after the last gesture that could move the app's elements.
    is_fresh: bool,
    captured_at: Duration,
    gesture_at: Duration,
    /// A gesture that arrived during a capture.
    waiting: Option<Gesture>,
    edit: Option<Edit>,
    cursor: Option<CellCursor>,
    pointer: Pointer,
    /// The last step's index and the layout before it, kept until the step's effect is known.
    open_step: Option<(usize, Rc<Layout>)>,
    /// Limits the warning to once for a run of keys.
    is_key_noted: bool,
}

fn unsupported(message: &str) -> Problem {
    Problem::failed(ErrorKind::Unsupported, message)
}

impl<'a> Demonstration<'a> {
    pub fn start(app: &'a dyn App, clock: &'a dyn Clock) -> Result<Self> {
        let listener = app.input().listen()?;
        let layout = Rc::new(Layout::read(app)?);
        let layers = app.windows().layers(&layout.seen)?;
        let now = clock.now();
        Ok(Self {
            app,
            listener,
            clock,
            layout,
            layers,
            is_fresh: true,
            captured_at: now,
            gesture_at: now,
            waiting: None,
            edit: None,
            cursor: None,
            pointer: Pointer::default(),
            open_step: None,
            is_key_noted: false,
        })
    }

    /// Handles the next gesture, or refreshes the layout if there is none.
    pub fn tick(&mut self, recording: &mut Recording) -> Result<()> {
        let Some(gesture) = self.waiting.take().or_else(|| self.listener.next(TICK)) else {
            return self.watch(recording);
        };
        let is_for_app = match gesture {
            Gesture::Press(Press { at, .. }) | Gesture::Scroll { at, .. } => {
                self.layout.hit(&self.layers, at, is_clickable) != Hit::Outside
            }
            Gesture::Release(_) => self.pointer.is_down(),
            _ => true,
        };
        if is_for_app {
            // A Mac's menu may keep the release to itself.
            let released = if matches!(gesture, Gesture::Release(_)) {
                Ok(())
            } else {
                self.release(None, recording)
            };
            for problem in
                [released, self.follow(&gesture, recording)].into_iter().filter_map(Result::err)
            {
                recording.miss(&problem.message);
            }
            self.gesture_at = self.clock.now();
        }
        Ok(())
    }

    fn follow(&mut self, gesture: &Gesture, recording: &mut Recording) -> Result<()> {
        let followed = match *gesture {
            Gesture::Lost => Err(unsupported(
                "vent has stopped receiving clicks and keys; pick the rest by name",
            )),
            Gesture::Press(press) => self.press(press, recording),
            Gesture::Release(at) => self.release(Some(at), recording),
            Gesture::Scroll { at, is_down } => self.scroll(at, is_down, recording),
            Gesture::Typing => self.key(None, recording),
            Gesture::Keys(ref chord) => self.key(Some(chord), recording),
        };
        // Typing rarely moves elements, and people click right after it, so the layout stays valid.
        self.is_fresh &= self.is_typing() && matches!(gesture, Gesture::Typing | Gesture::Keys(_));
        followed
    }

    /// Drops `read` if a gesture arrived meanwhile, because it may already show that effect.
    fn unless_gesture<T>(&mut self, read: T) -> Option<T> {
        self.waiting = self.listener.next(Duration::from_millis(2));
        self.waiting.is_none().then_some(read)
    }

    fn watch(&mut self, recording: &mut Recording) -> Result<()> {
        let text = self.edit.as_ref().and_then(|edit| edit.read(self.app));
        let Some((text, layers)) =
            self.unless_gesture((text, self.app.windows().layers(&self.layout.seen)))
        else {
            return Ok(());
        };
        self.edit.iter_mut().zip(text).for_each(|(edit, text)| edit.text = Some(text));
        layers.into_iter().for_each(|layers| self.layers = layers);
        let now = self.clock.now();
        let is_due = !self.is_fresh
            || self.captured_at <= self.gesture_at
            || now - self.captured_at >= CAPTURE_EVERY;
        if is_due && now - self.gesture_at >= if self.is_typing() { TYPING_PAUSE } else { REACTION }
        {
            let layout = match Layout::read(self.app) {
                Err(crate::backend::Error::Busy) => return Ok(()),
                layout => layout?,
            };
            tracing::debug!(elements = layout.tree().len(), took = ?self.clock.now() - now, "captured");
            if let Some(layout) = self.unless_gesture(layout) {
                self.layout = Rc::new(layout);
                self.is_fresh = true;
                self.captured_at = self.clock.now();
                self.judge_missed_click(recording)
                    .unwrap_or_else(|problem| recording.miss(&problem.message));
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
        let ended = [
            self.release(None, recording),
            self.end_edit(recording, false),
            self.end_scrolling(None, recording),
        ];
        ended
            .into_iter()
            .filter_map(Result::err)
            .for_each(|problem| recording.miss(&problem.message));
        self.close_step(recording);
    }

    /// Discards the input events that vent itself sent during the pause.
    pub fn resume(&mut self) {
        while self.listener.next(TICK).is_some() {}
        self.is_fresh = false;
        self.pointer = Pointer::default();
        self.cursor = None;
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
        spot: &CapturedElement,
        action: &Interaction,
    ) -> Result<()> {
        self.add_entered(recording, spot, action, false)
    }

    fn add_entered(
        &mut self,
        recording: &mut Recording,
        spot: &CapturedElement,
        action: &Interaction,
        is_entered: bool,
    ) -> Result<()> {
        self.end_scrolling(Some(spot), recording)?;
        let tree = spot.layout.tree();
        let mut taken = propose_clicked(tree, spot.id, action, spot.text.as_deref())?;
        if is_entered {
            taken.set_commit(crate::pack::Commit::Enter);
        }
        self.close_step(recording);
        recording.add(tree, spot.id, taken)?;
        self.open_step = Some((recording.steps.len() - 1, Rc::clone(&spot.layout)));
        self.is_key_noted = false;
        Ok(())
    }

    fn require_fresh(&self) -> Result<()> {
        let message = "that action came before vent had re-read the app, so its target is unknown; leave a moment between actions";
        self.is_fresh.then_some(()).ok_or_else(|| Problem::failed(ErrorKind::TooQuick, message))
    }
}
