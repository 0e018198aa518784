//! Scrolls through actions where a toolkit has them, and through scroll bars where it has not.

use super::act::{self, sent};
use super::bus::{COMPONENT, VALUE};
use super::{AtspiApp, text};
use crate::backend::{Accessibility, Error, Handle, Result};
use crate::pack::Direction;
use crate::tree::{Node, Role};

/// `ATSPI_SCROLL_ANYWHERE`: as little as brings the element into view.
const ANYWHERE: u32 = 6;
/// A page leaves this share of the old view in view.
const OVERLAP: f64 = 0.1;

/// A pane with its upright scroll bar.
struct Pane {
    node: Node,
    bar: Handle,
    bar_node: Node,
}

fn pane_of(app: &AtspiApp, element: &Handle) -> Result<Option<Pane>> {
    let children = |parent: &Handle| app.bus.block_on(app.bus.children(parent));
    for up in app.lineage(element)? {
        let node = app.read(&up)?;
        if node.role != Role::ScrollArea && node.native_role != "directory pane" {
            continue;
        }
        for bar in children(&up)? {
            let bar_node = app.read(&bar)?;
            let is_upright =
                bar_node.has_state("vertical") || bar_node.placed().is_some_and(|[.., w, h]| h > w);
            if bar_node.role == Role::ScrollBar && is_upright {
                // GTK 4 keeps the value in the bar's child.
                let inner = if app.offers(&bar, VALUE)? { None } else { children(&bar)?.pop() };
                return Ok(Some(Pane { node, bar: inner.unwrap_or(bar), bar_node }));
            }
        }
    }
    Ok(None)
}

impl Pane {
    fn number(&self, app: &AtspiApp, name: &str) -> Result<f64> {
        app.bus.block_on(app.bus.property(&self.bar, VALUE, name))
    }

    fn shift(&self, app: &AtspiApp, pixels: f64) -> Result<()> {
        let low = self.number(app, "MinimumValue")?;
        let high = self.number(app, "MaximumValue")?;
        text::set_number(
            app,
            &self.bar,
            (self.number(app, "CurrentValue")? + pixels).min(high).max(low),
        )
    }
}

fn scroll_to(app: &AtspiApp, element: &Handle) -> Result<()> {
    sent(
        "the scrolling",
        app.bus.block_on(app.bus.call(element, COMPONENT, "ScrollTo", &(ANYWHERE,))),
    )
}

pub fn by(app: &AtspiApp, element: &Handle, direction: Direction) -> Result<()> {
    let is_forward = matches!(direction, Direction::Down | Direction::Bottom);
    let is_page = matches!(direction, Direction::Down | Direction::Up);
    let sign = if is_forward { 1.0 } else { -1.0 };
    if let Some(pane) = pane_of(app, element)? {
        return match pane.node.placed() {
            _ if !is_page => pane.shift(app, sign * f64::INFINITY),
            // Qt's bars count in rows, and have actions for a page.
            _ if !pane.bar_node.actions.is_empty() => {
                act::action(app, &pane.bar, if is_forward { "AXIncrement" } else { "AXDecrement" })
            }
            bounds => {
                pane.shift(app, sign * (1.0 - OVERLAP) * f64::from(bounds.unwrap_or_default()[3]))
            }
        };
    }
    let action = if is_forward { "scrollDown" } else { "scrollUp" };
    if is_page {
        for up in app.lineage(element)? {
            if app.read(&up)?.actions.iter().any(|offered| offered == action) {
                return act::action(app, &up, action);
            }
        }
    }
    let children = app.bus.block_on(app.bus.children(element))?;
    match if is_forward { children.last() } else { children.first() } {
        Some(end) if !is_page => scroll_to(app, end),
        _ => Err(Error::Unsupported("the element is in nothing that scrolls".to_owned())),
    }
}

pub fn by_distance(app: &AtspiApp, element: &Handle, distance: i32) -> Result<()> {
    if !app.read(element)?.is_web() {
        // Qt's bars count in rows.
        let pane = pane_of(app, element)?.filter(|pane| pane.bar_node.actions.is_empty());
        let pane = pane.ok_or_else(|| {
            Error::Unsupported("the element is in nothing that scrolls".to_owned())
        })?;
        return pane.shift(app, distance.into());
    }
    let [x, y, ..] = app.extents(element)?;
    let point = (app.coordinate_type(), x, y.saturating_sub(distance));
    sent(
        "the scrolling",
        app.bus.block_on(app.bus.call(element, COMPONENT, "ScrollToPoint", &point)),
    )
}

pub fn reveal(app: &AtspiApp, element: &Handle) -> Result<()> {
    let declined = match scroll_to(app, element) {
        Err(Error::Unsupported(declined)) => declined,
        // Qt calls a missing method an unknown object.
        Err(Error::ElementGone) if app.read(element).is_ok() => {
            return Err(Error::Unsupported("the app cannot scroll to an element".to_owned()));
        }
        scrolled => return scrolled,
    };
    // GTK has no such call, and gives what is out of view no bounds to aim at.
    let pane = pane_of(app, element)?.ok_or(Error::Unsupported(declined))?;
    let is_in_view = || -> Result<bool> {
        let places = app.read(element)?.placed().zip(pane.node.placed());
        Ok(places.is_some_and(|([_, y, _, height], [_, top, _, room])| {
            (top..top + room).contains(&(y + height.min(room) / 2))
        }))
    };
    if is_in_view()? {
        return Ok(());
    }
    let page = (1.0 - OVERLAP) * f64::from(pane.node.placed().map_or(1, |[.., height]| height));
    let pages = (pane.number(app, "MaximumValue")? / page).ceil().min(1000.0) as usize;
    pane.shift(app, f64::NEG_INFINITY)?;
    for _ in 0..=pages {
        if is_in_view()? {
            return Ok(());
        }
        pane.shift(app, page)?;
    }
    Err(Error::OutcomeUnknown("the element did not come into view".to_owned()))
}
