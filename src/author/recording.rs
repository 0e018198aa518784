//! Collects a tool's steps during recording, and performs those that the user picks.

use crate::action::StepExecutor;
use crate::anchor::{self, View};
use crate::backend::Capture;
use crate::base::Result;
use crate::base::text::printable;
use crate::harness::mutations;
use crate::pack::build::{Plan, RecordedStep};
use crate::pack::step_draft::DraftAnchor;
use crate::toolsets::{Interaction, Look, blank_pack, complete, propose};
use crate::tree::listing::Entry;
use crate::tree::{NodeId, Role, label};

pub struct Recording<'a> {
    pub executor: StepExecutor<'a>,
    pub steps: Vec<RecordedStep>,
    /// Prints each step, and anything that could not be recorded.
    pub say: &'a dyn Fn(&str),
    /// How many of the user's actions could not be recorded.
    pub gaps: usize,
    /// vent has sent something itself, which the input listener may have picked up.
    pub has_acted: bool,
}

/// The elements that have all of these words, each with its line. When picking, exact label matches
/// win.
pub fn search<'l>(look: &'l Look, words: &str, is_picking: bool) -> Vec<(&'l Entry, String)> {
    let view = View::new(&look.seen.tree);
    let wanted = label::fold(words).to_lowercase();
    let line = |entry: &'l Entry| {
        (
            entry,
            printable(&format!(
                "#{} {}{}",
                entry.id,
                anchor::with_location(&view, entry.node),
                entry.held(true)
            )),
        )
    };
    let has_words = |(entry, line): &(&Entry, String)| {
        // A table is known by its columns.
        let tree = &look.seen.tree;
        let headers = tree
            .children(entry.node)
            .filter(|&id| tree[id].role == Role::ColumnHeader)
            .map(|id| tree.label(id));
        let text = [&**line, &entry.identifier, tree[entry.node].role.family().name()]
            .into_iter()
            .chain(headers)
            .collect::<Vec<_>>()
            .join(" ")
            .to_lowercase();
        wanted.split_whitespace().all(|word| text.contains(word))
    };
    let mut found: Vec<_> = look.listing.entries.iter().map(line).filter(has_words).collect();
    let is_named = |entry: &Entry| {
        let label = entry.label.to_lowercase();
        let role = &look.seen.tree[entry.node].role;
        label == wanted
            || [role, role.family()].iter().any(|role| format!("{role} {label}") == wanted)
    };
    if is_picking && found.iter().any(|(entry, _)| is_named(entry)) {
        found.retain(|(entry, _)| is_named(entry));
    }

    found
}

impl Recording<'_> {
    pub fn add(
        &mut self,
        tree: &crate::tree::Tree,
        id: NodeId,
        recorded: RecordedStep,
    ) -> Result<()> {
        let plan =
            Plan { name: "step".to_owned(), steps: vec![recorded.clone()], ..Plan::default() };
        let pack = blank_pack(self.executor.app.info(), "")?.with_tool(&plan.tool()?)?;
        let is_recorded = matches!(recorded.step.anchor, Some(DraftAnchor::Recorded(_)));
        self.steps.push(recorded);
        (self.say)(&format!("{}. {}", self.steps.len(), pack.tools[0].steps[0].in_words()));
        let step = &pack.tools[0].steps[0];
        let target = step.target.as_ref().filter(|_| step.op.acts());
        if let Some(weakness) =
            target.and_then(|target| mutations::weakness(tree, &target.written, id))
        {
            (self.say)(&format!("   fragile: it {weakness}"));
        }
        let view = View::new(tree);
        let weakness = anchor::record(&view, id)
            .ok()
            .filter(|anchor| !anchor.is_pinned() && anchor.row_name().is_none());
        if let Some(fragility) = weakness
            .filter(|_| step.op.acts() && is_recorded)
            .and_then(|anchor| anchor::fragility(&view, id, &anchor))
        {
            (self.say)(&format!("   fragile: {}", fragility.cause));
        }
        Ok(())
    }

    /// Drops the last step, which a later gesture has shown to be a part of another.
    pub fn take_back(&mut self) {
        self.steps.pop();
        (self.say)(&format!("   (step {} is replaced)", self.steps.len() + 1));
    }

    pub fn miss(&mut self, why: &str) {
        self.gaps += 1;
        (self.say)(&format!("NOT RECORDED: {why}"));
    }

    /// Carries the action out, and keeps it if that worked.
    pub fn take(&mut self, before: &Capture, id: NodeId, action: &Interaction) -> Result<()> {
        let mut recorded = propose(&before.tree, id, action)?;
        self.has_acted = true;
        let (result, account) = self.executor.run_step(&recorded.step);
        result.map_err(|problem| account.explain(problem))?;
        if let Ok(after) = self.executor.app.accessibility().capture() {
            complete(&mut recorded, before, &after);
        }
        self.add(&before.tree, id, recorded)
    }
}
