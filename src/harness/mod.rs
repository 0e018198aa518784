//! Records anchors in an app, perturbs the app and resolves them again. A witness, which is
//! evidence that the resolver never sees, judges each result.

pub mod filter;
mod live;
pub mod masking;
pub mod mutations;
mod observation;
mod parts;
pub mod peer;
mod perturbations;
mod picture;
mod recording;
mod replay;
mod runner;
pub mod self_test;
mod stage;
mod suite;
mod targets;
mod timeline;
mod tools;
mod trial;
mod witness;

pub use parts::{Part, Shard};
pub use picture::Picture;
pub use recording::{Recording, save_verified};
pub use runner::{Harness, Observer, Options};
pub use stage::Stage;
pub use suite::Suite;
use targets::is_in_personal_menu;
pub use timeline::Timeline;
pub use tools::{await_agreement, callable, stable_hash};
pub use trial::{Apart, AppRecord, Healing, Kind, Run, Skip, Trial, Verdict};
pub use witness::Witness;

pub const BASELINE: &str = "baseline";
pub const KNOCK_OUT: &str = "knock-out";
pub const MUTATED: &str = "mutated";

/// The built-in rounds, in the order in which they are shown.
pub const ROUNDS: [&str; 14] = [
    BASELINE,
    "resized",
    "restart",
    "degraded",
    "translated",
    "updated",
    "content",
    "starved",
    "keyboard",
    "scaled",
    "covered",
    "moving",
    KNOCK_OUT,
    MUTATED,
];

/// These disturb input and not the tree, so anchors are tried under them only on request.
const FOR_TOOLS: [&str; 4] = ["keyboard", "scaled", "covered", "moving"];

/// The round in which a pack is checked on a recording that `vent verify` saved.
pub const VERIFY: &str = "verify";

/// The sort key of a round. Rounds that are not built in come just before `knock-out`.
pub fn rank_of(round: &str) -> usize {
    match ROUNDS.iter().position(|known| *known == round) {
        _ if round == VERIFY => 2 * ROUNDS.len(),
        Some(at) => 2 * at,
        None => 2 * ROUNDS.len() - 5,
    }
}
