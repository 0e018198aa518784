//! Time and interruption, injected so that tests never sleep.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{ErrorKind, Problem, Result};

pub trait Clock: Send + Sync {
    /// Time since an arbitrary start.
    fn now(&self) -> Duration;
    fn sleep(&self, span: Duration);
}

pub struct SystemClock(Instant);

impl Default for SystemClock {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.0.elapsed()
    }

    fn sleep(&self, span: Duration) {
        std::thread::sleep(span);
    }
}

/// The real clock, shared by the whole process.
pub fn system() -> &'static dyn Clock {
    static CLOCK: LazyLock<SystemClock> = LazyLock::new(SystemClock::default);
    &*CLOCK
}

/// Tries `probe` until it gives something or `limit` has passed.
pub fn poll<T>(
    clock: &dyn Clock,
    limit: Duration,
    mut probe: impl FnMut() -> Option<T>,
) -> Option<T> {
    let start = clock.now();
    let mut pause = Duration::from_millis(1);
    loop {
        if let Some(found) = probe() {
            return Some(found);
        }
        if clock.now() - start >= limit {
            return None;
        }
        clock.sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(80));
    }
}

/// Whether `holds` becomes true within `limit` of real time.
#[cfg(target_os = "linux")]
pub fn soon(limit: Duration, holds: impl Fn() -> bool) -> bool {
    poll(&SystemClock::default(), limit, || holds().then_some(())).is_some()
}

/// Set once the person asks vent to stop. Work checks it between steps, then cleans up.
#[derive(Clone, Debug, Default)]
pub struct Interrupt {
    flag: Arc<AtomicBool>,
    /// The work must begin to act by then. Reading is not limited, nor is work that has begun.
    deadline: Arc<Mutex<Option<Instant>>>,
}

pub fn too_late() -> Problem {
    Problem::failed(ErrorKind::QueueTimeout, "the client's time limit is too near to go on")
        .hint("call it again; if the client waits longer than VENT_CLIENT_TIMEOUT_MS says, the user can raise that")
}

impl Interrupt {
    /// Takes over Ctrl-C, termination and a closed terminal.
    pub fn on_signals() -> Self {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let interrupt = Self::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // If this fails the signal keeps its default action, which still stops vent.
            let _ = signal_hook::flag::register(signal, Arc::clone(&interrupt.flag));
        }
        interrupt
    }

    pub fn set(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_set() { Err(Problem::interrupted()) } else { Ok(()) }
    }

    fn deadline(&self) -> MutexGuard<'_, Option<Instant>> {
        self.deadline.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_deadline(&self, deadline: Instant) {
        *self.deadline() = Some(deadline);
    }

    pub fn check_deadline(&self) -> Result<()> {
        let has_passed = self.deadline().is_some_and(|deadline| Instant::now() >= deadline);
        if has_passed { Err(too_late()) } else { Ok(()) }
    }

    /// Call it before each effect. The first lifts the deadline, so that no work is left half done.
    pub fn begin_acting(&self) -> Result<()> {
        self.check_deadline().map(|()| *self.deadline() = None)
    }

    /// For a part of the work that changes nothing, and so neither meets nor lifts the deadline.
    pub fn without_deadline(&self) -> Self {
        Self { flag: Arc::clone(&self.flag), deadline: Arc::default() }
    }
}

/// The present moment as `YYYY-MM-DDTHH:MM:SSZ`.
pub fn timestamp() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// A clock that moves only when it is slept on.
#[derive(Default)]
pub struct SimulatedClock(Mutex<Duration>);

impl Clock for SimulatedClock {
    fn now(&self) -> Duration {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sleep(&self, span: Duration) {
        let mut now = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *now = now.saturating_add(span);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_holds_until_the_work_has_begun_to_act() {
        let interrupt = Interrupt::default();
        interrupt.set_deadline(Instant::now());
        assert!(interrupt.without_deadline().begin_acting().is_ok() && interrupt.check().is_ok());
        assert!(interrupt.begin_acting().is_err() && interrupt.check_deadline().is_err());
        interrupt.set_deadline(Instant::now() + Duration::from_secs(3600));
        assert!(interrupt.begin_acting().is_ok() && interrupt.deadline().is_none());
    }

    #[test]
    fn polling_looks_once_more_at_the_limit_and_then_gives_up() {
        let limit = Duration::from_secs(3600);
        let clock = SimulatedClock::default();
        assert_eq!(poll(&clock, limit, || (clock.now() >= limit).then_some(())), Some(()));
        assert_eq!(poll(&SimulatedClock::default(), limit, || None::<()>), None);
    }
}
