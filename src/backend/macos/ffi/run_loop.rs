//! The main run loop, which keeps AppKit's state current, and observers of an app's notifications.

use std::ffi::c_void;
use std::ptr;
use std::sync::mpsc;
use std::time::Duration;

use super::Element;
use super::object::Object;
use crate::backend::macos::sys::{self, AXObserverRef, AXUIElementRef, CFStringRef, host};

/// A busy app must not keep a wait from ending.
const MAX_DRAINED: usize = 256;

/// Runs the main run loop until [`wake_main`] or `limit`. Call this on the main thread.
pub fn run_main(limit: Duration) {
    // SAFETY: the mode is a constant.
    let ending = unsafe { sys::CFRunLoopRunInMode(sys::default_mode(), limit.as_secs_f64(), 0) };
    // A loop with no source returns at once.
    if ending == sys::kCFRunLoopRunFinished {
        sys::clock().sleep(Duration::from_millis(10));
    }
}

/// The stop is queued, because a direct one is lost if the loop is not running at that moment.
pub fn wake_main() {
    // SAFETY: a thread's run loop is alive as long as the thread is.
    host::on_main_thread(|| unsafe { sys::CFRunLoopStop(sys::CFRunLoopGetCurrent()) });
}

pub fn call_on_main<T: Send + 'static>(limit: Duration, work: fn() -> T) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    host::on_main_thread(move || drop(sender.send(work())));
    receiver.recv_timeout(limit).ok()
}

/// An `AXObserver` tied to its thread, so no callback can be running while it is dropped.
pub struct Observer {
    source: Object,
    run_loop: Object,
    /// A separate mode, so that notifications from other apps do not end a wait.
    mode: Object,
    _observer: Object,
}

/// Does nothing: the run loop's result already shows that a notification arrived.
extern "C" fn ignore(_: AXObserverRef, _: AXUIElementRef, _: CFStringRef, _: *mut c_void) {}

impl Observer {
    /// `None` if the app supports none of the notifications. Stops subscribing at a fatal error.
    pub fn new(pid: u32, app: &Element, names: &[&str], is_fatal: fn(i32) -> bool) -> Option<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: after a success, `raw` holds the result of a `Create` call, which is ours.
        let observer = unsafe {
            let code = sys::AXObserverCreate(pid as i32, ignore, &raw mut raw);
            (code == sys::kAXErrorSuccess).then_some(())?;
            Object::owned(raw.cast())?
        };
        let add = |name: Object| {
            let observer = observer.raw();
            let app = app.0.raw();
            // SAFETY: all three are alive, and the callback never reads its null context.
            unsafe { sys::AXObserverAddNotification(observer, app, name.raw(), ptr::null_mut()) }
        };
        let codes = names.iter().filter_map(|name| Object::string(name)).map(add);
        let taken = codes.take_while(|&code| !is_fatal(code));
        (taken.filter(|&code| code == sys::kAXErrorSuccess).count() > 0).then_some(())?;
        let mode = Object::string(&format!("vent.changes.{pid}"))?;
        // SAFETY: the results of both `Get` calls are retained, and `drop` removes the source again.
        unsafe {
            let source = Object::retained(sys::AXObserverGetRunLoopSource(observer.raw()).cast())?;
            let run_loop = Object::retained(sys::CFRunLoopGetCurrent().cast())?;
            sys::CFRunLoopAddSource(run_loop.raw(), source.raw(), mode.raw());
            Some(Self { source, run_loop, mode, _observer: observer })
        }
    }

    /// Returns at a notification, or after `limit`. False if it could not wait at all.
    pub fn wait(&self, limit: Duration) -> bool {
        // SAFETY: the mode is alive, and this is the thread whose loop has the source.
        let run = |seconds| unsafe { sys::CFRunLoopRunInMode(self.mode.raw(), seconds, 1) };
        let ending = run(limit.as_secs_f64());
        if ending == sys::kCFRunLoopRunHandledSource {
            let _ = (0..MAX_DRAINED).all(|_| run(0.0) == sys::kCFRunLoopRunHandledSource);
        }
        ending != sys::kCFRunLoopRunFinished
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        let run_loop = self.run_loop.raw();
        let source = self.source.raw();
        // SAFETY: all three are alive until the fields are dropped, after this.
        unsafe { sys::CFRunLoopRemoveSource(run_loop, source, self.mode.raw()) }
    }
}
