//! An event tap that only listens, and only to the events of one process.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;
use std::time::Duration;

use super::object::Object;
use crate::backend::macos::sys::{self, CFTypeRef};

pub const LEFT_DOWN: u32 = 1;
const RIGHT_DOWN: u32 = 3;
pub const KEY_DOWN: u32 = 10;
pub const SCROLL: u32 = 22;
const OTHER_DOWN: u32 = 25;
const KINDS: [u32; 5] = [LEFT_DOWN, RIGHT_DOWN, KEY_DOWN, SCROLL, OTHER_DOWN];
const KEY_CODE: u32 = 9;
const TAIL: u32 = 1;
const LISTEN_ONLY: u32 = 1;

#[repr(C)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub type TapCallback = unsafe extern "C" fn(*mut c_void, u32, CFTypeRef, *mut c_void) -> CFTypeRef;

pub struct Event {
    pub kind: u32,
    pub at: [i32; 2],
    pub flags: u64,
    pub key: u16,
}

type Queue = RefCell<VecDeque<Event>>;

/// It is on the run loop of the thread that made it, so no callback can be under way while it is dropped.
pub struct Tap {
    port: Object,
    source: Object,
    run_loop: Object,
    mode: Object,
    queue: Rc<Queue>,
}

/// # Safety
/// `context` is a live `Queue`, and `event` is alive if `kind` is one that was asked for.
unsafe extern "C" fn keep(
    _: *mut c_void,
    kind: u32,
    event: CFTypeRef,
    context: *mut c_void,
) -> CFTypeRef {
    if KINDS.contains(&kind) {
        // SAFETY: as above.
        unsafe {
            let Point { x, y } = sys::CGEventGetLocation(event);
            let flags = sys::CGEventGetFlags(event);
            let key = sys::CGEventGetIntegerValueField(event, KEY_CODE) as u16;
            (*context.cast::<Queue>()).borrow_mut().push_back(Event {
                kind,
                at: [x as i32, y as i32],
                flags,
                key,
            });
        }
    }
    event
}

impl Tap {
    /// Nothing if macOS does not allow it.
    pub fn new(pid: u32) -> Option<Self> {
        let queue = Rc::<Queue>::default();
        let mode = Object::string(&format!("vent.gestures.{pid}"))?;
        let mask = KINDS.iter().fold(0, |all, kind| all | 1 << kind);
        let context = Rc::as_ptr(&queue).cast_mut().cast();
        // SAFETY: the results of `Create` calls are ours. The queue outlives the source's time on the run loop.
        unsafe {
            let port = Object::owned(
                sys::CGEventTapCreateForPid(pid as i32, TAIL, LISTEN_ONLY, mask, keep, context)
                    .cast(),
            )?;
            let source = Object::owned(
                sys::CFMachPortCreateRunLoopSource(ptr::null(), port.raw(), 0).cast(),
            )?;
            let run_loop = Object::retained(sys::CFRunLoopGetCurrent().cast())?;
            sys::CFRunLoopAddSource(run_loop.raw(), source.raw(), mode.raw());
            Some(Self { port, source, run_loop, mode, queue })
        }
    }

    pub fn next(&self, limit: Duration) -> Option<Event> {
        if self.queue.borrow().is_empty() {
            // SAFETY: both are alive, and this is the thread whose loop has the source. macOS switches
            // off a tap that was slow to answer.
            unsafe {
                sys::CGEventTapEnable(self.port.raw(), true);
                sys::CFRunLoopRunInMode(self.mode.raw(), limit.as_secs_f64(), 1);
            }
        }
        self.queue.borrow_mut().pop_front()
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        // SAFETY: all are alive until the fields are dropped, after this.
        unsafe {
            sys::CFRunLoopRemoveSource(self.run_loop.raw(), self.source.raw(), self.mode.raw());
            sys::CFMachPortInvalidate(self.port.raw());
        }
    }
}
