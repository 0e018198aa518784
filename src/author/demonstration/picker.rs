//! Picks an element by where the pointer rests. A click would reach the app.

use std::time::Duration;

use super::layout::{Hit, Layout, is_clickable, is_text};
use crate::backend::{App, Capture};
use crate::base::clock::{Clock, Interrupt};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::NodeId;

const TICK: Duration = Duration::from_millis(50);
const REST: Duration = Duration::from_secs(2);
const CAPTURE_EVERY: Duration = Duration::from_millis(700);
const LIMIT: Duration = Duration::from_secs(120);

/// Outlines the element under the pointer, and returns it in a full capture once the pointer has stayed on it.
pub fn pick(app: &dyn App, clock: &dyn Clock, interrupt: &Interrupt) -> Result<(Capture, NodeId)> {
    let start = clock.now();
    let mut layout = (Layout::read(app)?, start);
    let mut resting = (None, start);
    while clock.now() - start < LIMIT {
        interrupt.check()?;
        if clock.now() - layout.1 >= CAPTURE_EVERY {
            layout = (Layout::read(app)?, clock.now());
        }
        let seen = &layout.0.seen;
        let at = app.screen().pointer()?;
        let layers = app.windows().layers(seen)?;
        let under = match layout.0.hit(&layers, at, is_clickable) {
            Hit::Nothing => layout.0.hit(&layers, at, is_text),
            hit => hit,
        };
        let under =
            if let Hit::Element(id) = under { Some(seen.handles[id].clone()) } else { None };
        if under != resting.0 {
            let place = under.iter().filter_map(|element| app.screen().bounds(element).ok());
            app.screen().highlight(&place.collect::<Vec<_>>())?;
            resting = (under, clock.now());
        } else if under.is_some() && clock.now() - resting.1 >= REST {
            let whole = app.accessibility().capture()?;
            if let Some(id) = whole.handles.iter().position(|handle| Some(handle) == under.as_ref())
            {
                return app.screen().highlight(&[]).map(|()| (whole, id)).map_err(Into::into);
            }
        }
        clock.sleep(TICK);
    }
    Err(Problem::failed(ErrorKind::NoSuchElement, "the pointer did not rest on an element of the app within two minutes")
        .hint("bring the app's window to the front; `vent inspect APP --html FILE.html` shows all that it has"))
}
