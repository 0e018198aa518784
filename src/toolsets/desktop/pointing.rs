//! The tools that use screen positions: drags, coordinates, and arranging windows.

use schemars::JsonSchema;
use serde::Deserialize;

use super::app_context::AppContext;
use super::query::{Element, Place, Window};
use crate::action::Action;
use crate::action::Button;
use crate::backend::{Arrangement, Pointing};
use crate::base::Result;
use crate::policy::guards::{Intent, LOOKS_DESTRUCTIVE};
use crate::toolsets::builtin::{Context, Job, Reply, bad};

const MAX_SIDE: i64 = 16_000;
const MIN_SIDE: i64 = 50;
const MAX_NOTCHES: i64 = 50;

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
        let mut target = AppContext::open(
            context,
            &self.place,
            self.element.reference.as_deref().or(self.to.reference.as_deref()),
        )?;
        let from = target.element(&self.element, false)?;
        let verb = format!("drop {} on", target.tree().describe(from));
        let to = target.element(&self.to, false)?;
        target.confirm(to, target.check(to, Intent::Drop)?, &verb)?;
        // Either wait may have brought a new tree, in which both must be found.
        let find = |element: &Element| {
            element
                .reference
                .as_ref()
                .map_or_else(|| target.labelled(element), |name| target.referred(name, false))
        };
        let drag = Action::Drag(target.found(find(&self.to)?));
        let from = find(&self.element)?;
        let is_read = target.perform(&drag, from)?;
        Ok(target.done(is_read))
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
        let is_whole = [self.to_x, self.to_y].map(|coordinate| coordinate.is_some())
            == [self.action == Gesture::Drag; 2];
        is_whole.then_some(()).ok_or_else(|| {
            bad("`to_x` and `to_y` are required for a drag, and not allowed otherwise")
        })
    }

    fn run(&self, context: &Context) -> Result<Reply> {
        let mut target = AppContext::open(context, &self.place, self.window.reference())?;
        let id = target.window(&self.window)?;

        let point =
            |x: i64, y: i64| [x, y].map(|side| side.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
        let at = point(self.x, self.y);
        let gesture = match self.action {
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
                point(self.to_x.unwrap_or(self.x), self.to_y.unwrap_or(self.y)),
            ]),
        };
        let is_read = target.perform(&Action::Point(gesture), id)?;
        Ok(target.done(is_read))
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
            let [first, second] =
                both.map(|given| given.map(|number| number.clamp(least, MAX_SIDE) as i32));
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
        let mut target = AppContext::open(context, &self.place, self.window.reference())?;
        let reason = (self.action == Change::Close).then_some(LOOKS_DESTRUCTIVE);
        let id = target.confirm(target.window(&self.window)?, reason, "close")?;
        let window = target.seen.handles[id].clone();
        let is_read = target.perform(&self.change()?.map_or(Action::Raise, Action::Arrange), id)?;
        // Measure the result, because the app may limit its window's size and position.
        let frame = target
            .app
            .windows()
            .frame(&window)
            .ok()
            .filter(|_| self.action != Change::Minimize)
            .map(|[x, y, width, height]| format!(" The window is {width}x{height} at {x},{y}."));
        let reply = target.done(is_read);
        Ok(Reply { summary: reply.summary + &frame.unwrap_or_default(), ..reply })
    }
}
