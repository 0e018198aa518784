//! Chromium and Electron build the tree of a page only when they are asked to.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::ffi::Setting;
use super::sys;
use super::{MacApp, bundle, capture, denied};
use crate::backend::{AppInfo, Capture, Error, Result};
use crate::base::clock::poll;
use crate::tree::{Role, Tree};

/// They enable accessibility two seconds after the last request, and then build the tree.
const TREE_LIMIT: Duration = Duration::from_secs(8);

/// The processes that have been asked. Asking again would restart the delay.
static ASKED: Mutex<BTreeSet<(u32, u64)>> = Mutex::new(BTreeSet::new());

fn has_page(tree: &Tree) -> bool {
    tree.ids().any(|id| tree[id].role == Role::WebArea && tree.subtree(id).len() > 1)
}

/// Call this after accessibility was switched off, which discards the web content.
pub fn forget_request(app: &MacApp) {
    let process = (app.client.pid, app.client.started);
    ASKED.lock().unwrap_or_else(PoisonError::into_inner).remove(&process);
}

pub fn with_pages(app: &MacApp, mut seen: Capture) -> Result<Capture> {
    let client = &app.client;
    let toolkit = app.info.toolkit.as_str();
    if !bundle::is_chromium(toolkit) || has_page(&seen.tree) || seen.tree.windows().next().is_none()
    {
        return Ok(seen);
    }
    if ASKED.lock().unwrap_or_else(PoisonError::into_inner).insert((client.pid, client.started)) {
        // `AXEnhancedUserInterface` disturbs window moves, so it is used only if nothing else works.
        let is_electron = toolkit == bundle::ELECTRON;
        let switch = if is_electron { "AXManualAccessibility" } else { "AXEnhancedUserInterface" };
        // Some versions return an error even though it works.
        let _ = client.root.set(switch, &Setting::Flag(true));
        let check = || match capture::capture(app, &crate::backend::Scope::default()) {
            Ok(now) if !has_page(&now.tree) => None,
            Err(Error::Busy) => None,
            ended => Some(ended),
        };
        seen = poll(sys::clock(), TREE_LIMIT, check).unwrap_or(Ok(seen))?;
    }
    seen.obstacle = (!has_page(&seen.tree)).then(|| {
        let AppInfo { name, bundle_id, .. } = &app.info;
        let command = format!("open -b {bundle_id} --args --force-renderer-accessibility");
        let cause = format!("{name} keeps its web content out of its accessibility tree");
        denied(cause, format!("quit it, and start it with `{command}`"))
    });
    Ok(seen)
}
