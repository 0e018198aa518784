//! What a run produces.

use serde::{Deserialize, Serialize};

use super::witness::Witness;
use crate::anchor::Explanation;
use crate::tree::Platform;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub apps: Vec<AppRecord>,
    pub skipped: Vec<Skip>,
    pub trials: Vec<Trial>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AppRecord {
    pub name: String,
    /// Empty when it could not be found out.
    pub version: String,
    pub toolkit: String,
    pub platform: Platform,
}

/// A perturbation, or with an empty `round` a whole app, that was not measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skip {
    pub app: String,
    pub round: String,
    pub perturbation: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub app: String,
    pub round: String,
    pub perturbation: String,
    pub kind: Kind,
    /// The element's role and label, and its path in the baseline; or the tool's name.
    pub subject: String,
    pub verdict: Verdict,
    pub witness: Witness,
    /// The element was there, or the call is not counted apart. Rates are over these trials.
    pub present: bool,
    /// The path of what was bound, if anything was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drift: bool,
    /// For a miss: what was wanted, and why each near candidate was turned down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
    /// Why the round allows the call to be refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub apart: Option<Apart>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// No other tool has prepared the app for the call.
    Cold,
    Shuffled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Apart {
    TargetGone,
    DialogOnTop,
    Translated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Anchor,
    Tool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The element is there, and was bound.
    Survived,
    /// The element is gone, and nothing was bound.
    Absent,
    Lost,
    Ambiguous,
    /// Another element was bound, or a call did or said something that it should not have.
    Wrong,
    /// No witness can say where the element is.
    Unverifiable,
    Passed,
    /// The call declined to go on, because of what it saw.
    Refused,
    Failed,
}

impl Verdict {
    pub fn is_miss(self) -> bool {
        matches!(self, Self::Lost | Self::Ambiguous | Self::Wrong)
    }
}
