//! Asks the app what is at a point.

use std::time::{Duration, Instant};

use super::AtspiApp;
use super::bus::COMPONENT;
use super::node::optional;
use crate::backend::{Accessibility, Handle, Result};
use crate::tree::Bounds;

/// Chromium answers with a guess, and has the page's own answer by then.
const PAGE_ANSWER_DELAY: Duration = Duration::from_millis(12);
/// The time that it usually needs, for a question that it has already been asked for long enough.
const USUAL_DELAY: Duration = Duration::from_millis(2);
/// An older answer is of no use.
const MAX_AGE: Duration = Duration::from_millis(30);
const MAX_DEPTH: usize = 64;

/// A hit test on a page that was begun ahead of need.
pub struct PendingHitTest {
    page: Handle,
    at: [i32; 2],
    since: Instant,
}

pub fn begin(app: &AtspiApp, page: &Handle, element: &Handle) {
    let Some((at, _)) = app.is_page(page).then(|| centre_of(app, element).ok()).flatten().flatten()
    else {
        return;
    };
    if app.pending_hit_test.borrow().as_ref().is_none_or(|begun| !begun.serves(page, at))
        && child_at(app, page, at).is_ok()
    {
        app.pending_hit_test.replace(Some(PendingHitTest {
            page: page.clone(),
            at,
            since: Instant::now(),
        }));
    }
}

impl PendingHitTest {
    fn serves(&self, page: &Handle, at: [i32; 2]) -> bool {
        (&self.page, self.at) == (page, at) && self.since.elapsed() < MAX_AGE
    }
}

/// With the bounds. `None` for an element that has no size.
fn centre_of(app: &AtspiApp, element: &Handle) -> Result<Option<([i32; 2], Bounds)>> {
    let bounds @ [x, y, width, height] = optional(app.extents(element))?;
    Ok((width > 0 && height > 0)
        .then(|| ([x.saturating_add(width / 2), y.saturating_add(height / 2)], bounds)))
}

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
        // Another point would replace the answer that is being waited for.
        let begun = app
            .pending_hit_test
            .borrow()
            .as_ref()
            .filter(|begun| begun.page == *page)
            .map(|begun| begun.at);
        let corner =
            || app.extents(page).ok().map(|[x, y, ..]| [x.saturating_add(1), y.saturating_add(1)]);
        if let Some(at) = begun.or_else(corner) {
            let _ = child_at(app, page, at);
        }
    }
}

pub fn at_centre(app: &AtspiApp, root: &Handle, element: &Handle) -> Result<Option<Handle>> {
    let Some((centre, bounds)) = centre_of(app, element)? else { return Ok(None) };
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
            && app.extents(&hit)? == bounds)
    };
    let is_target = hit == *element
        || app.lineage(&hit).is_ok_and(|lineage| lineage.contains(element))
        || is_same_item() == Ok(true);
    Ok(Some(if is_target { element.clone() } else { hit }))
}

fn deepest_at(app: &AtspiApp, root: &Handle, centre: [i32; 2]) -> Result<Option<Handle>> {
    if app.is_page(root) {
        let begun = app.pending_hit_test.take().filter(|begun| begun.serves(root, centre));
        child_at(app, root, centre)?;
        let waited = begun.map_or(Duration::ZERO, |begun| begun.since.elapsed());
        std::thread::sleep(PAGE_ANSWER_DELAY.saturating_sub(waited).max(USUAL_DELAY));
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
