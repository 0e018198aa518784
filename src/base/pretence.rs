//! Lets a test run whole commands as if on a Mac. It holds for the test's own thread alone.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Default)]
pub struct Pretence {
    /// Stands in for `VENT_HOME`.
    pub home: PathBuf,
    /// Time passes only when it is slept on.
    pub now: Duration,
    /// What the person says to any question. With none, there is no terminal.
    pub answer: Option<bool>,
    pub out: String,
    pub err: String,
}

thread_local!(static CURRENT: RefCell<Option<Pretence>> = const { RefCell::new(None) });

pub fn set(pretence: Option<Pretence>) {
    CURRENT.set(pretence);
}

/// Nothing unless a pretence is on.
pub fn with<T>(work: impl FnOnce(&mut Pretence) -> T) -> Option<T> {
    CURRENT.with_borrow_mut(|current| current.as_mut().map(work))
}
