//! Asks the app what is at a point.

use std::time::Duration;

use super::AtspiApp;
use super::bus::COMPONENT;
use super::node::optional;
use crate::backend::{Accessibility, Handle, Result};

/// Chromium answers with a guess, and has the page's own answer by then.
const PAGE_ANSWER_DELAY: Duration = Duration::from_millis(12);
const MAX_DEPTH: usize = 64;

pub fn child_at(app: &AtspiApp, parent: &Handle, [x, y]: [i32; 2]) -> Result<Option<Handle>> {
    let point = (x, y, app.coordinate_type());
    optional(app.bus.block_on(app.bus.element_by(
        parent,
        COMPONENT,
        "GetAccessibleAtPoint",
        &point,
    )))
}

/// Chromium holds tree updates back for about 150 ms. A hit test changes nothing, and releases them.
pub fn release_updates(app: &AtspiApp) {
    for page in app.pages.borrow().iter() {
        if let Ok([x, y, ..]) = app.extents(page) {
            let _ = child_at(app, page, [x.saturating_add(1), y.saturating_add(1)]);
        }
    }
}

pub fn at_centre(app: &AtspiApp, root: &Handle, element: &Handle) -> Result<Option<Handle>> {
    let [x, y, width, height] = optional(app.extents(element))?;
    if width <= 0 || height <= 0 {
        return Ok(None);
    }
    let centre = [x.saturating_add(width / 2), y.saturating_add(height / 2)];
    let Some(hit) = deepest_at(app, root, centre)? else { return Ok(None) };
    if element == root {
        return Ok(Some(hit));
    }
    // A capture leaves out some text inside a control, and Qt makes a new object each time that a
    // tree's item is asked for.
    let is_same_item = || -> Result<bool> {
        let [one, other] = [&hit, element].map(|handle| app.read(handle));
        let (one, other) = (one?, other?);
        Ok(other.has_state("transient")
            && (&one.native_role, &one.name) == (&other.native_role, &other.name)
            && app.extents(&hit)? == [x, y, width, height])
    };
    let is_target = hit == *element
        || app.lineage(&hit).is_ok_and(|lineage| lineage.contains(element))
        || is_same_item() == Ok(true);
    Ok(Some(if is_target { element.clone() } else { hit }))
}

fn deepest_at(app: &AtspiApp, root: &Handle, centre: [i32; 2]) -> Result<Option<Handle>> {
    if app.is_page(root) {
        child_at(app, root, centre)?;
        std::thread::sleep(PAGE_ANSWER_DELAY);
        return child_at(app, root, centre);
    }
    // Native toolkits answer with a direct child.
    let mut hit: Option<Handle> = None;
    for _ in 0..MAX_DEPTH {
        match child_at(app, hit.as_ref().unwrap_or(root), centre)? {
            Some(child) if Some(&child) != hit.as_ref() && child != *root => hit = Some(child),
            _ => break,
        }
    }
    Ok(hit)
}
