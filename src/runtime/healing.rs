//! Healing during a call. A fix is saved as pending, and no action uses it until the user approves.

use std::cell::OnceCell;
use std::path::Path;

use super::call::Call;
use crate::anchor::{self, Anchor, Outcome, View};
use crate::base::clock::Interrupt;
use crate::base::{ErrorKind, Home, Problem, Result};
use crate::pack::store::Entry;
use crate::pack::{Fix, Op, Pack};
use crate::policy::screen::Subject;
use crate::tree::NodeId;

/// The most anchors that one call may heal.
pub const MAX_FIXES: usize = 8;
pub type HealedPacks = [OnceCell<Pack>; MAX_FIXES];

pub trait Healer: Send + Sync {
    /// The element that a broken anchor most likely meant. It is one of `allowed`.
    fn pick(
        &self,
        view: &View,
        broken: &Anchor,
        allowed: &[NodeId],
        interrupt: &Interrupt,
    ) -> Result<Option<NodeId>>;
}

/// Healing's rules, with no model behind them.
struct Rules;

impl Healer for Rules {
    fn pick(
        &self,
        view: &View,
        broken: &Anchor,
        _: &[NodeId],
        _: &Interrupt,
    ) -> Result<Option<NodeId>> {
        Ok(anchor::successor(view, broken))
    }
}

/// Whether `vent heal` would propose a fix even without a model.
pub fn can_heal(view: &View, pack: &Pack, broken: &Anchor) -> bool {
    matches!(fix_for(&Rules, view, pack, broken, &Interrupt::default()), Ok(Some(_)))
}

pub struct HealContext<'a> {
    pub healer: &'a dyn Healer,
    pub home: &'a Home,
    /// The pack's file, unless it is bundled.
    pub file: Option<&'a Path>,
    /// Shows a fix's description and returns whether the user approves. False if nobody can be
    /// asked.
    pub ask: &'a dyn Fn(&str) -> bool,
}

/// The element that healing proposes, with a new anchor for it. `known` are the pack's other anchors.
pub fn propose<'k>(
    healer: &dyn Healer,
    view: &View,
    broken: &Anchor,
    known: impl Iterator<Item = &'k Anchor>,
    interrupt: &Interrupt,
) -> Result<Option<(NodeId, Anchor)>> {
    let current = anchor::resolve(view, broken).node();
    let cleanly = |other: &Anchor| match anchor::resolve(view, other) {
        Outcome::Resolved { node, drift: false } if Some(node) != current => Some(node),
        _ => None,
    };
    // An element that another anchor resolves to cannot be the one that was renamed.
    let taken: Vec<NodeId> = known.filter_map(cleanly).collect();
    let mut allowed = anchor::heal_candidates(view, broken);
    allowed.extend(current.filter(|id| !allowed.contains(id)));
    allowed.retain(|&id| {
        !taken.contains(&id)
            && Subject(view.tree(), id).reason_not_to_heal(broken.labels()).is_none()
    });
    if allowed.is_empty() {
        return Ok(None);
    }
    let picked = healer.pick(view, broken, &allowed, interrupt)?.filter(|id| allowed.contains(id));
    Ok(picked.and_then(|id| Some((id, anchor::mended(view, broken, id)?))))
}

/// A fix for one of the pack's anchors: the pending one if it still resolves, or else a new one.
pub fn fix_for(
    healer: &dyn Healer,
    view: &View,
    pack: &Pack,
    broken: &Anchor,
    interrupt: &Interrupt,
) -> Result<Option<Fix>> {
    let holds = |fix: &&Fix| {
        let is_allowed =
            |id| Subject(view.tree(), id).reason_not_to_heal(broken.labels()).is_none();
        fix.original.is_same(broken)
            && matches!(anchor::resolve(view, &fix.healed), Outcome::Resolved { node, drift: false } if is_allowed(node))
    };
    if let Some(waiting) = pack.pending.iter().find(holds) {
        return Ok(Some(waiting.clone()));
    }
    let known = pack.tools.iter().flat_map(|tool| tool.targets()).map(|target| &target.written);
    let fix = propose(healer, view, broken, known, interrupt)?
        .map(|(_, healed)| Fix { original: broken.clone(), healed });
    // A menu path cannot express every anchor, so the fix may not apply.
    Ok(fix.filter(|fix| pack.promoted(fix).is_ok_and(|(_, count)| count > 0)))
}

impl<'a> Call<'a> {
    /// Returns `problem`, unless the call may take the step again with a mended pack.
    pub fn heal(&mut self, index: usize, problem: Problem) -> Result<()> {
        let pack = self.pack;
        let tool = self.frame.tool;
        let step = &tool.steps[index];
        let is_untouched = !self
            .driver
            .sender
            .account
            .sent
            .iter()
            .any(|sent| sent.step == self.driver.sender.step);
        let is_miss = problem.kind.is_anchor_miss();
        // An anchor that depends on an argument is not healed: the argument may be what is wrong.
        let Some(target) = step.target.as_ref().filter(|target| {
            is_miss
                && is_untouched
                && !target.takes_arguments()
                && step.targets().count() == 1
                && !matches!(step.op, Op::Flow(_))
        }) else {
            return Err(problem);
        };
        let to_approve =
            format!("a fix waits for a person: `vent approve {}` shows it", pack.bundle_id);
        let free = self.healing.and_then(|(context, packs)| {
            Some((context, packs.iter().find(|slot| slot.get().is_none())?))
        });
        let Some((context, slot)) = free else {
            let is_waiting = pack.pending.iter().any(|fix| fix.original.is_same(&target.written));
            return Err(if is_waiting { problem.hint(to_approve) } else { problem });
        };
        let seen = self.driver.look()?;
        let fix = match fix_for(
            context.healer,
            &View::new(&seen.tree),
            pack,
            &target.written,
            self.runtime.interrupt,
        ) {
            Ok(Some(fix)) => fix,
            Ok(None) => {
                return Err(
                    problem.evidence(["healing found no element that it may propose".to_owned()])
                );
            }
            Err(failure) if failure.kind == ErrorKind::Interrupted => return Err(failure),
            Err(failure) => {
                return Err(problem.evidence([format!("healing failed: {}", failure.message)]));
            }
        };
        let mut entry = Entry::new(pack.clone(), context.file.map(Path::to_owned));
        entry.edit(context.home, |now| now.with_pending(&fix.original, Some(&fix.healed)))?;
        let is_approved = (context.ask)(&pack.account_of(&fix));
        let found = fix.healed.in_words();
        self.runtime.policy.note(
            pack,
            tool,
            if is_approved { "fix-approved" } else { "fix-waiting" },
        )?;
        let only_reads = self.outcome.risk == crate::pack::Risk::ReadOnly
            && !self.frame.is_helper
            // Outside the container that its author named, the same label may be another figure.
            && !fix.original.is_scoped_by_hand()
            && pack
                .with_helpers(tool)
                .iter()
                .all(|tool| tool.all_steps().iter().all(|step| !step.op.acts()));
        if is_approved {
            entry.edit(context.home, |now| Ok(now.promoted(&fix)?.0))?;
            self.driver.note(format!("healed, approved and saved: {found}"));
        } else if only_reads {
            self.driver.note(format!(
                "this was read through a fix that nobody has approved, from {found}; {to_approve}"
            ));
        } else {
            return Err(problem.evidence([format!("healing proposes: {found}")]).hint(to_approve));
        }
        let mended = pack.promoted(&fix)?.0;
        self.pack = slot.get_or_init(|| mended);
        self.frame.tool = self.pack.tool(&tool.name)?;
        // The tree may be stale after the question, and the new anchor may need a wider capture.
        self.driver.last = None;
        self.driver.scope = crate::backend::Scope::default();
        Ok(())
    }
}
