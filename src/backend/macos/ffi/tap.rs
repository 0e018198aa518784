//! A listen-only event tap for one process.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::rc::Rc;
use std::time::Duration;

use super::object::Object;
use crate::backend::macos::sys::{self, CGEvent, CGEventType};

const KINDS: [CGEventType; 6] = [
    CGEventType::LeftMouseUp,
    CGEventType::LeftMouseDown,
    CGEventType::RightMouseDown,
    CGEventType::OtherMouseDown,
    CGEventType::KeyDown,
    CGEventType::ScrollWheel,
];

pub struct Event {
    pub kind: CGEventType,
    pub at: [i32; 2],
    pub flags: u64,
    pub key: u16,
    /// 2 for the second press of a double click.
    pub clicks: i64,
    /// How far the wheel turned up.
    pub wheel: i64,
}

type Queue = RefCell<VecDeque<Event>>;

/// Runs on the thread that created it, so no callback can be running while it is dropped.
pub struct Tap {
    port: Object,
    source: Object,
    run_loop: Object,
    mode: Object,
    queue: Rc<Queue>,
}

/// # Safety
/// `context` is a live `Queue`, and `event` is alive if `kind` is one that was asked for.
unsafe extern "C-unwind" fn enqueue(
    _: sys::CGEventTapProxy,
    kind: CGEventType,
    raw: NonNull<CGEvent>,
    context: *mut c_void,
) -> *mut CGEvent {
    if KINDS.contains(&kind) {
        // SAFETY: as above.
        let event = Some(unsafe { raw.as_ref() });
        let sys::CGPoint { x, y } = CGEvent::location(event);
        let flags = CGEvent::flags(event).0;
        let field = |field| CGEvent::integer_value_field(event, field);
        let event = Event {
            kind,
            at: [x as i32, y as i32],
            flags,
            key: field(sys::CGEventField::KeyboardEventKeycode) as u16,
            clicks: field(sys::CGEventField::MouseEventClickState),
            wheel: field(sys::CGEventField::ScrollWheelEventDeltaAxis1),
        };
        // SAFETY: as above.
        unsafe { &*context.cast::<Queue>() }.borrow_mut().push_back(event);
    }
    raw.as_ptr()
}

impl Tap {
    /// `None` if macOS denies permission.
    pub fn new(pid: u32) -> Option<Self> {
        let queue = Rc::<Queue>::default();
        let mode = Object::string(&format!("vent.gestures.{pid}"))?;
        let mask = KINDS.iter().fold(0, |all, kind| all | 1 << kind.0);
        let place = sys::CGEventTapPlacement::TailAppendEventTap;
        let options = sys::CGEventTapOptions::ListenOnly;
        let context = Rc::as_ptr(&queue).cast_mut().cast();
        // SAFETY: the results of `Create` calls are ours. The queue outlives the source's time on the run loop.
        unsafe {
            let port = CGEvent::tap_create_for_pid(
                pid as i32,
                place,
                options,
                mask,
                Some(enqueue),
                context,
            );
            let port = Object::adopt(port?);
            let source = sys::CFMachPortCreateRunLoopSource(ptr::null(), port.raw(), 0);
            let source = Object::owned(source.cast())?;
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
                CGEvent::tap_enable(&*self.port.raw(), true);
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
