//! One call, step by step, with its private text replaced as a recording's is.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::masking::{Masker, may_be_offered};
use crate::action::{Entry, History, Lookup, Snapshot};
use crate::anchor::{self, Explanation, View};
use crate::backend::{Capture, Handle};
use crate::policy::Request;
use crate::runtime::Outcome;
use crate::tree::{NodeId, Tree};

#[derive(Clone, Debug, Serialize)]
pub struct Timeline {
    pub app: String,
    pub tool: String,
    pub arguments: BTreeMap<String, String>,
    pub ok: bool,
    pub took_ms: u64,
    /// The error, and under it its evidence.
    pub result: Vec<String>,
    pub is_masked: bool,
    /// Texts that were kept, because a failed anchor may now be one of them.
    pub kept: Vec<String>,
    /// How many earlier steps were left out.
    pub omitted: usize,
    pub steps: Vec<Step>,
    #[serde(skip)]
    pub trees: Vec<Shown>,
}

#[derive(Clone, Debug)]
pub struct Shown {
    pub tree: Tree,
    /// It has only what the call needed.
    pub is_partial: bool,
    pub pictures: Vec<(NodeId, Vec<u8>)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    name: String,
    words: String,
    start_ms: u64,
    took_ms: u64,
    ending: String,
    has_failed: bool,
    lookups: Vec<Sought>,
    checks: Vec<(String, bool)>,
    effects: Vec<String>,
    /// The app before and after.
    pub panes: [Option<Pane>; 2],
}

#[derive(Clone, Debug, Serialize)]
struct Sought {
    anchor: String,
    found: Option<String>,
    #[serde(flatten)]
    explanation: Explanation,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pane {
    /// An index into the timeline's trees.
    tree: usize,
    marks: Vec<(NodeId, Mark)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Mark {
    Target,
    Candidate,
    Added,
    Removed,
    Changed,
}

/// What `own` has that `other` lacks, or has otherwise. A partial capture says nothing of what it left out.
fn differences(own: &Capture, other: &Capture, unmatched: Mark) -> Vec<(NodeId, Mark)> {
    let places: HashMap<&Handle, NodeId> = other.handles.iter().zip(0..).collect();
    let facts = |seen: &'_ Capture, id: NodeId| {
        let node = &seen.tree[id];
        let states =
            [node.is_enabled(), node.is_checked(), node.is_selected(), node.has_state("expanded")];
        let value = (own.is_partial == other.is_partial || node.role.is_field())
            .then(|| node.value.clone());
        (seen.tree.label(id).to_owned(), value, states)
    };
    let mark = |id: NodeId| match places.get(&own.handles[id]) {
        Some(&there) if !other.tree.is_shown(there) => Some(unmatched),
        Some(&there) => (facts(own, id) != facts(other, there)).then_some(Mark::Changed),
        None => (own.is_partial || !other.is_partial).then_some(unmatched),
    };
    own.tree
        .ids()
        .filter(|&id| own.tree.is_shown(id))
        .filter_map(|id| Some((id, mark(id)?)))
        .collect()
}

struct Builder {
    masker: Option<Masker>,
    trees: Vec<Shown>,
    /// The capture that each of `trees` was made from.
    sources: Vec<Arc<Capture>>,
    kept: Vec<String>,
}

impl Builder {
    fn masked(&mut self, tree: &Tree) -> Tree {
        let Some(masker) = &mut self.masker else { return tree.clone() };
        let masked = masker.mask(tree, |_| ());
        self.kept.extend(masked.remaining);
        masked.tree
    }

    fn index_of(&mut self, Snapshot { seen, pictures }: &Snapshot) -> usize {
        self.sources.iter().position(|known| Arc::ptr_eq(known, seen)).unwrap_or_else(|| {
            let tree = self.masked(&seen.tree);
            self.trees.push(Shown {
                tree,
                is_partial: seen.is_partial,
                pictures: pictures.clone(),
            });
            self.sources.push(Arc::clone(seen));
            self.trees.len() - 1
        })
    }

    /// The words come from the masked tree and the pack's anchor, so that neither the app's text nor an argument is in them.
    fn sought(
        &mut self,
        Lookup { anchor, written, seen, found }: &Lookup,
        is_failure: bool,
    ) -> (Sought, Vec<(Handle, Mark)>) {
        let view = View::new(&seen.tree);
        let masked = self.masked(&seen.tree);
        let shown = View::new(&masked);
        let named = if self.masker.is_some() { written } else { anchor };
        let mut explanation = anchor::explain(&view, anchor, false);
        let diagnosis = anchor::diagnose(&view, anchor).filter(|_| found.is_none());
        explanation.wanted = named.in_words();
        explanation.reason =
            diagnosis.as_ref().map(|found| found.describe(&shown, named)).unwrap_or_default();
        let remedy = diagnosis
            .as_ref()
            .filter(|_| is_failure)
            .map(|found| found.remedy(&shown, &named.as_filled_as(anchor)));
        explanation.remedy = remedy.unwrap_or_default();
        let mut marks: Vec<(NodeId, Mark)> = found.iter().map(|&id| (id, Mark::Target)).collect();
        marks.extend(diagnosis.and_then(|found| found.element).map(|id| (id, Mark::Candidate)));
        for candidate in &mut explanation.candidates {
            let id = seen.tree.at(&candidate.at).unwrap_or(0);
            candidate.element = anchor::with_location(&shown, id);
            marks.push((id, Mark::Candidate));
        }
        let sought = Sought {
            anchor: written.to_short_json().to_string(),
            found: found.map(|id| anchor::with_location(&shown, id)),
            explanation,
        };
        (sought, marks.into_iter().map(|(id, mark)| (seen.handles[id].clone(), mark)).collect())
    }

    fn step(&mut self, entry: &Entry, both: [Option<&Snapshot>; 2], start_ms: u64) -> Step {
        let (lookups, marked): (Vec<_>, Vec<_>) =
            entry.lookups.iter().map(|lookup| self.sought(lookup, entry.has_failed)).unzip();
        let marked = marked.concat();
        let pane = |(side, unmatched): (usize, Mark)| {
            let own = both[side]?;
            let place = |(handle, mark): &(Handle, Mark)| {
                Some((own.seen.handles.iter().position(|other| other == handle)?, *mark))
            };
            let mut marks: Vec<(NodeId, Mark)> = marked.iter().filter_map(place).collect();
            marks.extend(
                both[1 - side]
                    .into_iter()
                    .flat_map(|other| differences(&own.seen, &other.seen, unmatched)),
            );
            Some(Pane { tree: self.index_of(own), marks })
        };
        let effect = |(words, error): &(String, Option<_>)| {
            error.map_or(words.clone(), |kind| format!("{words}, which ended in {kind}"))
        };
        Step {
            name: entry.name.clone(),
            words: entry.words.clone(),
            start_ms,
            took_ms: entry.took.as_millis() as u64,
            ending: entry.ending.clone(),
            has_failed: entry.has_failed,
            panes: [(0, Mark::Removed), (1, Mark::Added)].map(pane),
            lookups,
            checks: entry.checks.clone(),
            effects: entry.effects.iter().map(effect).collect(),
        }
    }
}

/// The label of what a failed anchor has probably become, which is needed to mend the pack.
fn offered(history: &History) -> impl Iterator<Item = String> {
    let failed =
        history.entries.iter().filter(|entry| entry.has_failed).flat_map(|entry| &entry.lookups);
    failed.filter(|lookup| lookup.anchor == lookup.written).filter_map(|lookup| {
        let view = View::new(&lookup.seen.tree);
        let id = anchor::diagnose(&view, &lookup.anchor)?.element?;
        may_be_offered(&view, id).then(|| view.tree().label(id).to_owned())
    })
}

impl Timeline {
    /// `None` if the call kept no history, or never reached its app.
    pub fn of(request: &Request, outcome: &Outcome) -> Option<Self> {
        let history = outcome.history.as_ref()?;
        let is_masked = history.options.is_private;
        let masker = is_masked.then(|| {
            let mut masker =
                Masker::knowing(history.own_texts.clone(), &history.app_name, Some(request.pack));
            masker.offered = offered(history).collect();
            masker
        });
        let mut builder =
            Builder { masker, trees: Vec::new(), sources: Vec::new(), kept: Vec::new() };
        let entries = &history.entries;
        let mut steps = Vec::new();
        let mut elapsed = 0;
        for (at, entry) in entries.iter().enumerate() {
            if at + 1 < entries.len() || !entry.effects.is_empty() {
                let after = entries.get(at + 1).and_then(|next| next.before.as_ref());
                steps.push(builder.step(entry, [entry.before.as_ref(), after], elapsed));
                elapsed += entry.took.as_millis() as u64;
            }
        }
        // Only an error's message is sure to hold none of the app's text.
        let result = match &outcome.error {
            Some(problem) if is_masked => vec![format!("{}: {}", problem.kind, problem.message)],
            Some(problem) => {
                let evidence = problem.evidence.iter().cloned();
                [format!("{}: {}", problem.kind, problem.message)]
                    .into_iter()
                    .chain(evidence.filter(|_| outcome.explanation.is_none()))
                    .chain(outcome.account.notes.clone())
                    .collect()
            }
            None => vec![outcome.detail()],
        };
        let argument = |(name, text): (String, String)| match is_masked {
            true => (
                name,
                format!("({})", crate::base::text::counted(text.chars().count(), "character")),
            ),
            false => (name, text),
        };
        builder.kept.sort();
        builder.kept.dedup();
        Some(Self {
            app: request.pack.app_name.clone(),
            tool: request.tool.name.clone(),
            arguments: request.arguments.texts().into_iter().map(argument).collect(),
            ok: outcome.ok,
            took_ms: elapsed,
            result,
            is_masked,
            kept: builder.kept,
            omitted: history.omitted,
            steps,
            trees: builder.trees,
        })
    }
}
