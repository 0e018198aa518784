//! Measures recordings.

use std::collections::HashSet;

use super::recording::{Recording, round_of};
use super::runner::{Harness, Heading};
use super::trial::AppRecord;
use super::witness::{Fate, Truth, Witness};
use super::{KNOCK_OUT, targets};
use crate::base::Result;
use crate::desktop::App;
use crate::desktop::recorded::RecordedApp;
use crate::tree::Tree;
use crate::tree::file::TreeFile;

fn has_truth(file: &TreeFile) -> bool {
    file.truth.iter().any(Option::is_some)
}

fn tree_of(file: &TreeFile) -> Result<Tree> {
    Ok(RecordedApp::new(&file.header, file.tree.clone()).capture()?.tree)
}

fn truth_between(baseline: &TreeFile, later: &TreeFile) -> Truth {
    if std::ptr::eq(baseline, later) && !has_truth(baseline) {
        return Truth::of_itself(&baseline.tree);
    }
    if !has_truth(baseline) || !has_truth(later) {
        return Truth::by_layout(&baseline.tree, &later.tree);
    }
    let mut truth = Truth::by_ids(&baseline.truth, &later.truth, Witness::Recording);
    let unsure: HashSet<&String> = later.header.truth_unsure.iter().collect();
    for (fate, id) in truth.0.iter_mut().zip(&baseline.truth) {
        if id.as_ref().is_some_and(|id| unsure.contains(id)) {
            *fate = Fate::Unknown;
        }
    }
    truth
}

impl Harness<'_> {
    pub fn replay(&mut self, recordings: &[Recording]) -> Result<()> {
        let states = recordings.iter().flat_map(|one| one.later.iter().chain([&one.baseline]));
        let wanted = states.filter(|state| self.wants(round_of(&state.header))).count();
        self.observer.planned(wanted + recordings.len() * usize::from(self.wants(KNOCK_OUT)));
        for recording in recordings {
            let app = &recording.baseline.header.app;
            let is_shared =
                recordings.iter().filter(|other| other.baseline.header.app == *app).count() > 1;
            self.replay_one(recording, if is_shared { &recording.name } else { app })?;
        }
        Ok(())
    }

    fn replay_one(&mut self, recording: &Recording, name: &str) -> Result<()> {
        let baseline = &recording.baseline;
        self.run.apps.push(AppRecord {
            name: name.to_owned(),
            version: baseline.header.app_version.clone(),
            toolkit: baseline.header.toolkit.clone(),
            platform: baseline.header.platform,
        });
        let (tree, is_labelled) = (tree_of(baseline)?, has_truth(baseline));
        // Converted sets have no states, and give truth to their targets alone.
        let is_target = |&id: &usize| match baseline.truth[id] {
            Some(_) => tree[id].states.is_none() || targets::is_target(&tree, id),
            None => !is_labelled && targets::is_target(&tree, id),
        };
        let subject = self.record(name, &tree, tree.ids().skip(1).filter(is_target).collect())?;
        for state in [baseline].into_iter().chain(&recording.later) {
            let heading =
                Heading { round: round_of(&state.header), perturbation: &state.header.state };
            if self.wants(heading.round) {
                self.interrupt.check()?;
                self.observer.started(name, heading.perturbation);
                self.try_all(&subject, heading, &tree_of(state)?, &truth_between(baseline, state));
            }
        }
        let truth = &baseline.truth;
        self.knock_out(&subject, |id| {
            is_labelled && truth.iter().filter(|other| **other == truth[id]).count() > 1
        })
    }
}
