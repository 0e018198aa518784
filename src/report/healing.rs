//! What healing proposed for the anchors that needed it, by round.

use serde::{Deserialize, Serialize};

use super::terminal;
use crate::base::text::printable;
use crate::harness::{Healing, Trial, rank_of};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HealTally {
    pub round: String,
    pub mended: usize,
    /// Nothing was proposed, though a witness found the element to be there.
    pub refused: usize,
    /// Nothing was proposed, and the element was gone or no witness could locate it.
    pub refused_absent: usize,
    pub wrong: usize,
    pub unverifiable: usize,
}

pub fn by_round(trials: &[Trial]) -> Vec<HealTally> {
    let mut all: Vec<HealTally> = Vec::new();
    for (trial, healing) in trials.iter().filter_map(|trial| Some((trial, trial.healing?))) {
        let at = all.iter().position(|tally| tally.round == trial.round).unwrap_or_else(|| {
            all.push(HealTally { round: trial.round.clone(), ..HealTally::default() });
            all.len() - 1
        });
        *match healing {
            Healing::Mended => &mut all[at].mended,
            Healing::Refused if trial.present => &mut all[at].refused,
            Healing::Refused => &mut all[at].refused_absent,
            Healing::Wrong => &mut all[at].wrong,
            Healing::Unverifiable => &mut all[at].unverifiable,
        } += 1;
    }
    all.sort_by_key(|tally| rank_of(&tally.round));
    all
}

/// The table, and each wrong proposal.
pub fn details(all: &[HealTally], trials: &[Trial]) -> String {
    let header =
        ["healing", "round", "mended", "refused", "refused, not there", "wrong", "unverifiable"];
    let row =
        |HealTally { round, mended, refused, refused_absent, wrong, unverifiable }: &HealTally| {
            let counts =
                [mended, refused, refused_absent, wrong, unverifiable].map(usize::to_string);
            [String::new(), round.clone()].into_iter().chain(counts).collect()
        };
    let wrong = trials.iter().filter(|trial| trial.healing == Some(Healing::Wrong));
    let wrong = wrong.map(|trial| {
        printable(&format!(
            "  wrong proposal for {} in {}, {}",
            trial.subject, trial.app, trial.perturbation
        )) + "\n"
    });
    format!("\n{}\n{}", terminal::table(header, all.iter().map(row)), wrong.collect::<String>())
}

pub fn summary(all: &[HealTally]) -> String {
    let sum = |of: fn(&HealTally) -> usize| all.iter().map(of).sum::<usize>();
    let mended = sum(|tally| tally.mended);
    let refused = sum(|tally| tally.refused);
    let absent = sum(|tally| tally.refused_absent);
    format!(
        "Healing: {mended} mended, {refused} refused, {} wrong; {absent} more refused that no witness found.\n",
        sum(|tally| tally.wrong)
    )
}
