//! Scrolls by setting a scroll bar's value, from 0 to 1. Panes inside web pages have no scroll bar.

use super::ffi::{Element, Setting};
use super::{MacApp, unsupported};
use crate::backend::Result;
use crate::pack::Direction;

/// The fraction of the old view that stays visible after scrolling by a page.
const OVERLAP: f64 = 0.1;

struct Pane {
    bar: Element,
    position: f64,
    top: f64,
    height: f64,
    /// The height of the content that is not visible.
    travel: f64,
}

impl MacApp {
    fn pane_of(&self, element: &Element) -> Result<Option<Pane>> {
        let client = &self.client;
        for ancestor in client.ancestors(element)? {
            let role = client.role(&ancestor)?;
            if role == "AXWebArea" && ancestor != *element {
                return Ok(None);
            }
            if role != "AXScrollArea" {
                continue;
            }
            let names =
                ["AXVerticalScrollBar", "AXPosition", "AXSize", "AXContentSize", "AXContents"];
            let [bar, place, size, whole, contents] = client.get_all(&ancestor, names)?;
            let whole = match (whole.pair(), contents.elements().first()) {
                (None, Some(content)) => client.get(content, "AXSize")?.pair(),
                (whole, _) => whole,
            };
            if let (Some(bar), Some([_, top]), Some([_, height]), Some([_, whole])) =
                (bar.element(), place.pair(), size.pair(), whole)
            {
                let position = client.get(&bar, "AXValue")?.number().unwrap_or(0.0);
                return Ok(Some(Pane { bar, position, top, height, travel: whole - height }));
            }
        }
        Ok(None)
    }

    fn shift(&self, pane: &Pane, points: f64) -> Result<()> {
        if pane.travel <= 0.0 {
            return Ok(());
        }
        let position = (pane.position + points / pane.travel).clamp(0.0, 1.0);
        self.client.set("scrolling", &pane.bar, "AXValue", &Setting::Number(position))
    }

    pub(super) fn scroll(&self, element: &Element, direction: Direction) -> Result<()> {
        let is_forward = matches!(direction, Direction::Down | Direction::Bottom);
        let is_page = matches!(direction, Direction::Down | Direction::Up);
        if let Some(pane) = self.pane_of(element)? {
            let distance = if is_page { (1.0 - OVERLAP) * pane.height } else { pane.travel };
            return self.shift(&pane, if is_forward { distance } else { -distance });
        }
        let children = self.client.children(element)?;
        match if is_forward { children.last() } else { children.first() } {
            Some(end) if !is_page => {
                self.client.perform("the scroll action", end, "AXScrollToVisible")
            }
            _ => Err(unsupported("the element has no container with a scroll bar")),
        }
    }

    pub(super) fn scroll_by(&self, element: &Element, distance: i32) -> Result<()> {
        let pane = self
            .pane_of(element)?
            .ok_or_else(|| unsupported("the element has no container with a scroll bar"))?;
        self.shift(&pane, distance.into())
    }

    pub(super) fn reveal(&self, element: &Element) -> Result<()> {
        let client = &self.client;
        let is_offered =
            client.actions(element)?.iter().any(|action| action == "AXScrollToVisible");
        let pane = if is_offered { None } else { self.pane_of(element)? };
        let [place, size] = client.get_all(element, ["AXPosition", "AXSize"])?;
        let (Some(pane), Some([_, y]), Some([_, height])) = (pane, place.pair(), size.pair())
        else {
            return client.perform("the scroll action", element, "AXScrollToVisible");
        };
        let above = y - pane.top;
        let below = above + height.min(pane.height) - pane.height;
        self.shift(&pane, above.min(0.0) + below.max(0.0))
    }
}
