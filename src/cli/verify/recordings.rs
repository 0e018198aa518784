//! `--save` and `--recording`: saves a verification, and replays it without the app.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::{Args, judge, unmeasured};
use crate::anchor::{self, Anchor, View};
use crate::backend::replay::RecordedApp;
use crate::backend::{App, Capture};
use crate::base::text::{printable, shortened};
use crate::base::{Exit, Result};
use crate::cli::{Context, source};
use crate::harness::masking::{Masker, may_be_offered};
use crate::harness::{AppRecord, BASELINE, save_verified};
use crate::pack::Pack;

use crate::report::privacy::Scrubber;
use crate::report::verification::{Timing, VerifyReport};

use crate::runtime::verify::{AnchorStatus, Verification, verify};
use crate::tree::file::Header;
use crate::tree::{NodeId, Role, Tree};

const LINE: usize = 100;

fn verdicts(found: &Verification) -> (Vec<(AnchorStatus, bool)>, Vec<bool>) {
    let anchors = found.anchors.iter().map(|anchor| (anchor.standing, anchor.drift));
    (anchors.collect(), found.tools.iter().map(|tool| tool.preconditions_held).collect())
}

fn on_tree<'p>(pack: &'p Pack, header: &Header, tree: &Tree) -> Result<Verification<'p>> {
    let app = RecordedApp::new(header, tree.clone());
    verify(pack, &app, &Arc::new(app.accessibility().capture()?))
}

/// The labels of the controls that failed anchors may have become. A maintainer needs them to mend the pack.
fn likely_successors(tree: &Tree, found: &Verification) -> HashSet<String> {
    const FOR_EACH: usize = 4;
    const IN_ALL: usize = 16;
    let view = View::new(tree);
    let scrubber = Scrubber::for_this_machine();
    let is_plain =
        |&id: &NodeId| may_be_offered(&view, id) && scrubber.text(tree.label(id)) == tree.label(id);
    let successors = |anchor: &Anchor| {
        let similarity = |id: NodeId| {
            anchor
                .labels()
                .map(|old| strsim::jaro(&shortened(old, 80), &shortened(tree.label(id), 80)))
                .fold(0.0, f64::max)
        };
        let mut all = anchor::heal_candidates(&view, anchor);
        all.sort_by(|&a, &b| similarity(b).total_cmp(&similarity(a)));
        anchor::successor(&view, anchor).into_iter().chain(all).filter(is_plain).take(FOR_EACH)
    };
    let failed = found.anchors.iter().filter(|checked| checked.standing.is_failure());
    failed
        .flat_map(|checked| successors(checked.anchor))
        .map(|id| tree.label(id).to_owned())
        .take(IN_ALL)
        .collect()
}

pub fn save(
    ctx: &Context,
    folder: &Path,
    pack: &Pack,
    app: &dyn App,
    whole: &Capture,
    found: &Verification,
) -> Result<()> {
    // A recording has no window system to say which window is in front.
    let front = app.windows().front_surface().ok().flatten();
    let tree = whole.tree.edited(|id, node| {
        let mut node = node.clone();
        if let Some(states) =
            node.states.as_mut().filter(|_| node.role == Role::Window && front.is_some())
        {
            states.retain(|state| state != "active");
            states
                .extend((front.as_ref() == Some(&whole.handles[id])).then(|| "active".to_owned()));
        }
        Some(node)
    });
    let record = AppRecord::live(app, &pack.bundle_id);
    let header = record.header("", BASELINE);
    let replayed = |tree: &Tree| on_tree(pack, &header, tree).ok().map(|found| verdicts(&found));
    let mut masker = Masker::new(app, Some(pack));
    masker.offered = likely_successors(&tree, found);
    let masked = masker.mask(&tree, replayed);
    if replayed(&masked.tree) != Some(verdicts(found)) {
        ctx.term.warning(
            "the recording gives different results from the live app",
            "the app may have been changing; save it again when it is idle",
        );
    }
    let place = save_verified(folder, &record, masked.tree)?;
    ctx.term.note(&printable(&format!(
        "Wrote the recording to {}. Text that is neither in the app's catalogues nor in the pack is replaced by words like `xxb`.",
        place.display()
    )));
    list(
        ctx,
        "Read these before you send it. They remain because a failed anchor may now be one of them:",
        &masked.remaining,
    );
    list(
        ctx,
        "These may be PRIVATE, and remain because a verdict depends on them:",
        &masked.needed,
    );
    Ok(())
}

fn list(ctx: &Context, heading: &str, texts: &[String]) {
    let mut lines = vec![heading.to_owned()];
    for text in texts.iter().map(|text| format!(" {:?}", printable(text))) {
        match lines[1..]
            .last_mut()
            .filter(|line| line.chars().count() + text.chars().count() <= LINE)
        {
            Some(line) => *line += &text,
            None => lines.push(format!(" {text}")),
        }
    }
    lines.iter().filter(|_| !texts.is_empty()).for_each(|line| ctx.term.note(line));
}

/// The result is not kept, because it says nothing about this machine.
pub fn replay(ctx: &Context, args: &Args, folder: &Path) -> Result<Exit> {
    let (entry, matching) =
        source::recordings_for(ctx, &args.pack, folder, args.report.is_some() || args.json)?;
    args.protect(&entry)?;
    let pack = &entry.pack;
    let mut results = Vec::new();
    for (recording, file) in
        matching.iter().filter_map(|recording| Some((recording, recording.baseline.as_ref()?)))
    {
        if matching.len() > 1 {
            ctx.term.line(&format!("{}:", recording.folder.display()));
        }
        let start = Instant::now();
        let found = on_tree(pack, &file.header, &file.tree).map_err(unmeasured)?;
        let timing = Timing {
            capture_ms: 0,
            resolve_ms: start.elapsed().as_millis() as u64,
            elements: file.tree.len(),
        };
        let version = RecordedApp::new(&file.header, Tree::default()).version();
        let report = VerifyReport::new(pack, &version, &found, timing).replayed(
            &recording.app(),
            &args.pack,
            &recording.folder,
        );
        args.show(ctx, &report, &found, Some(&recording.folder));
        args.write(ctx, &report)?;
        results.push(judge(&report));
    }
    // A failure takes precedence over a recording on which nothing could be checked.
    results.sort_by_key(|result| match result {
        Ok(Exit::Passed) => 0,
        Err(_) => 1,
        Ok(_) => 2,
    });
    results.pop().unwrap_or(Ok(Exit::Passed))
}
