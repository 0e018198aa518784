//! The tools that work by places on the screen: drags, coordinates, and arranging windows.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::app_context::{AppContext, refusal};
use super::presses::Button;
use super::query::{Element, Place, Window};
use crate::backend::{Arrangement, Pointing};
use crate::backend::{InputEffect, WindowEffect};
use crate::base::clock::{SystemClock, poll};
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::screen::Subject;
use crate::runtime::open_dialogs;
use crate::toolsets::builtin::{Context, Job, Reply, bad};
use crate::tree::{Bounds, NodeId};

const MAX_SIDE: i64 = 16_000;
const MIN_SIDE: i64 = 50;
const MAX_NOTCHES: i64 = 50;
const ARRANGING_LIMIT: Duration = Duration::from_secs(1);

fn holds([x, y, width, height]: Bounds, at: [i32; 2]) -> bool {
    (x..x.saturating_add(width)).contains(&at[0]) && (y..y.saturating_add(height)).contains(&at[1])
}

fn unseen(why: &str) -> Problem {
    Problem::failed(
        ErrorKind::ElementCovered,
        format!("the pointer cannot reach the element, because {why}"),
    )
    .hint("bring it into view with scroll or control_window")
}

impl AppContext<'_> {
    /// The element's middle, if a click there would be on it. `raised` will be in front by then.
    fn middle(&self, id: NodeId, raised: NodeId) -> Result<[i32; 2]> {
        let tree = self.tree();
        let handles = &self.seen.handles;
        let [x, y, width, height] = self.app.screen().bounds(&handles[id])?;
        let window = tree.top_level(id);
        let at = [x.saturating_add(width / 2), y.saturating_add(height / 2)];
        let cuts_off = |up: NodeId| {
            self.app
                .screen()
                .bounds(&handles[up])
                .is_ok_and(|own| own[2] > 0 && own[3] > 0 && !holds(own, at))
        };
        if width <= 0 || height <= 0 || tree.ancestors(id).filter(|&up| up != 0).any(cuts_off) {
            return Err(unseen("it is scrolled out of view, or has no size"));
        }
        let may_cover = |other: &NodeId| {
            *other != window
                && (window != raised
                    || tree[*other].role.is_dialog()
                    || tree.label(*other).is_empty())
        };
        let is_covered = tree
            .windows()
            .filter(may_cover)
            .any(|other| self.app.screen().bounds(&handles[other]).is_ok_and(|own| holds(own, at)));
        let is_blocked = open_dialogs(tree).any(|dialog| {
            !tree.subtree(dialog).contains(&id)
                && (tree[dialog].has_state("modal") || tree.top_level(dialog) == window)
        });
        if is_covered || is_blocked {
            Err(unseen("another of the app's windows is in the way"))
        } else {
            Ok(at)
        }
    }

    /// Returns false if the app cannot be read afterwards.
    pub fn point_at(
        &mut self,
        ends: [NodeId; 2],
        make: impl Fn([[i32; 2]; 2]) -> Pointing,
    ) -> Result<bool> {
        let _turns = self.turns()?;
        let window = self.tree().top_level(ends[0]);
        let pointing = make([self.middle(ends[0], window)?, self.middle(ends[1], window)?]);
        // The turn may have been long in coming.
        for id in ends {
            let now = self.app.accessibility().read(&self.seen.handles[id])?;
            let then = &self.tree()[id];
            if (&now.name, &now.value) != (&then.name, &then.value) {
                return Err(Problem::failed(
                    ErrorKind::ElementChanged,
                    "the element changed as it was about to be used",
                )
                .hint("call find_elements again"));
            }
        }
        self.send(
            InputEffect::Point { window: self.seen.handles[window].clone(), pointing }.into(),
        )?;
        Ok(self.settle())
    }
}

/// Drag one element onto another of the same app, and return what changed. It takes the pointer, and brings the window forward.
#[derive(Deserialize, JsonSchema)]
pub struct Drag {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    element: Element,
    /// Where to drop it.
    to: Element,
}

impl Job for Drag {
    fn check(&self) -> Result<()> {
        self.element.check(true).and(self.to.check(true))
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut scene = AppContext::open(
            context,
            &self.place,
            self.element.reference.as_deref().or(self.to.reference.as_deref()),
        )?;
        let from = scene.element(&self.element, false)?;
        let verb = format!("drop {} on", scene.tree().describe(from));
        let to = scene.element(&self.to, false)?;
        scene.cleared(to, Subject(scene.tree(), to).is_risky(), &verb)?;
        // Either wait may have brought a new tree, in which both must be found.
        let find = |own: &Element| {
            own.reference
                .as_ref()
                .map_or_else(|| scene.labelled(own), |name| scene.referred(name, false))
        };
        let ends = [find(&self.element)?, find(&self.to)?];
        ends.into_iter().try_for_each(|id| scene.require_open(id))?;
        let is_read = scene.point_at(ends, Pointing::Drag)?;
        Ok(scene.done(is_read))
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Gesture {
    Click,
    RightClick,
    DoubleClick,
    Move,
    Scroll,
    Drag,
}

/// Use the pointer at coordinates in a window, as its screenshot has them. It is for what has no element: vent
/// cannot tell what is there. A point outside the window, or under another app, is refused.
#[derive(Deserialize, JsonSchema)]
pub struct Pointer {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    window: Window,
    action: Gesture,
    x: i64,
    y: i64,
    /// Where a drag ends.
    to_x: Option<i64>,
    to_y: Option<i64>,
    /// For `scroll`: notches of the wheel, up to 50, and upwards if negative. 3 by default.
    amount: Option<i64>,
}

impl Job for Pointer {
    fn check(&self) -> Result<()> {
        let is_whole =
            [self.to_x, self.to_y].map(|own| own.is_some()) == [self.action == Gesture::Drag; 2];
        is_whole
            .then_some(())
            .ok_or_else(|| bad("a drag, and nothing else, takes `to_x` and `to_y`"))
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut scene = AppContext::open(context, &self.place, self.window.reference())?;
        let id = scene.window(&self.window)?;
        let _turns = scene.turns()?;
        scene.require_open(id)?;
        let window = scene.seen.handles[id].clone();
        let [left, top, width, height] = scene.app.windows().frame(&window)?;
        // Moved to the edge, it would hit what the caller did not mean.
        let on_screen = |x: i64, y: i64| match (0..width.into()).contains(&x)
            && (0..height.into()).contains(&y)
        {
            true => Ok([left + x as i32, top + y as i32]),
            false => {
                Err(refusal(&format!("{x},{y} is outside the window, which is {width}x{height}"))
                    .hint("take a screenshot, and use its coordinates"))
            }
        };
        let at = on_screen(self.x, self.y)?;
        let pointing = match self.action {
            Gesture::Click => Button::Left.at(at),
            Gesture::RightClick => Button::Right.at(at),
            Gesture::DoubleClick => Button::Double.at(at),
            Gesture::Move => Pointing::Move(at),
            Gesture::Scroll => Pointing::Scroll {
                at,
                notches: self.amount.unwrap_or(3).clamp(-MAX_NOTCHES, MAX_NOTCHES) as i32,
            },
            Gesture::Drag => Pointing::Drag([
                at,
                on_screen(self.to_x.unwrap_or(self.x), self.to_y.unwrap_or(self.y))?,
            ]),
        };
        scene.send(InputEffect::Point { window, pointing }.into())?;
        let is_read = scene.settle();
        Ok(scene.done(is_read))
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Change {
    Raise,
    Move,
    Resize,
    Minimize,
    Maximize,
    Restore,
    Close,
}

/// Raise, move, resize, minimize, maximize, restore or close a window. Closing is as with its button, and the user is asked first.
#[derive(Deserialize, JsonSchema)]
pub struct ControlWindow {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    window: Window,
    action: Change,
    /// For `move`: where its top left corner goes on the screen.
    x: Option<i64>,
    y: Option<i64>,
    /// For `resize`.
    width: Option<i64>,
    height: Option<i64>,
}

impl ControlWindow {
    fn change(&self) -> Result<Option<Arrangement>> {
        let pair = |both: [Option<i64>; 2], least: i64, names: &str| {
            let [first, second] = both.map(|own| own.map(|own| own.clamp(least, MAX_SIDE) as i32));
            first.zip(second).map(Into::into).ok_or_else(|| bad(format!("give {names}")))
        };
        Ok(Some(match self.action {
            Change::Raise => return Ok(None),
            Change::Move => Arrangement::Move(pair([self.x, self.y], -MAX_SIDE, "`x` and `y`")?),
            Change::Resize => Arrangement::Resize(pair(
                [self.width, self.height],
                MIN_SIDE,
                "`width` and `height`",
            )?),
            Change::Minimize => Arrangement::Minimize,
            Change::Maximize => Arrangement::Maximize,
            Change::Restore => Arrangement::Restore,
            Change::Close => Arrangement::Close,
        }))
    }
}

impl Job for ControlWindow {
    fn check(&self) -> Result<()> {
        self.change().map(drop)
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut scene = AppContext::open(context, &self.place, self.window.reference())?;
        let id =
            scene.cleared(scene.window(&self.window)?, self.action == Change::Close, "close")?;
        let window = scene.seen.handles[id].clone();
        let _turns = scene.turns()?;
        let before = scene.app.windows().frame(&window).ok();
        scene.send(self.change()?.map_or(InputEffect::Focus(window.clone()).into(), |change| {
            WindowEffect::Arrange { window: window.clone(), change }.into()
        }))?;
        if matches!(self.action, Change::Move | Change::Resize | Change::Maximize) {
            poll(&SystemClock::default(), ARRANGING_LIMIT, || {
                (scene.app.windows().frame(&window).ok() != before).then_some(())
            });
        }
        let is_read = scene.settle();
        // An app has limits of its own, so this is measured and not taken from the arguments.
        let frame = scene
            .app
            .windows()
            .frame(&window)
            .ok()
            .filter(|_| self.action != Change::Minimize)
            .map(|[x, y, width, height]| format!(" The window is {width}x{height} at {x},{y}."));
        let reply = scene.done(is_read);
        Ok(Reply { summary: reply.summary + &frame.unwrap_or_default(), ..reply })
    }
}
