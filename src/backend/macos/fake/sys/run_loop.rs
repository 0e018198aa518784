//! The run loop, which delivers notifications and the events of a tap.

use core_foundation_sys::mach_port::CFMachPortRef;
pub use core_foundation_sys::runloop::{
    CFRunLoopRef, CFRunLoopSourceRef, kCFRunLoopRunFinished, kCFRunLoopRunHandledSource,
    kCFRunLoopRunTimedOut,
};

use super::*;

pub unsafe fn CFRunLoopGetCurrent() -> CFRunLoopRef {
    heap::RUN_LOOP as _
}

pub unsafe fn CFRunLoopStop(_: CFRunLoopRef) {}

pub unsafe fn CFRunLoopAddSource(_: CFRunLoopRef, source: CFRunLoopSourceRef, mode: CFStringRef) {
    let pid = open!(source, Object::Opaque(pid) => *pid);
    world(|world| {
        world.sources.push((heap::retain(source as usize), heap::text(mode as usize), pid))
    });
}

pub unsafe fn CFRunLoopRemoveSource(_: CFRunLoopRef, source: CFRunLoopSourceRef, _: CFStringRef) {
    world(|world| world.sources.retain(|(added, ..)| *added != source as usize));
    heap::release(source as usize);
}

pub unsafe fn CFRunLoopRunInMode(mode: CFStringRef, seconds: f64, _: u8) -> i32 {
    let mode = heap::text(mode as usize);
    let end = now() + Duration::from_secs_f64(seconds);
    let Some(pid) =
        world(|world| Some(world.sources.iter().find(|(_, added, _)| *added == mode)?.2))
    else {
        return kCFRunLoopRunFinished;
    };
    loop {
        let tapped = world(|world| {
            world.tap.filter(|_| mode.contains("gestures")).zip(world.input.front().copied())
        });
        if let Some(((Some(callback), context), (kind, ..))) = tapped {
            callback(std::ptr::null_mut(), CGEventType(kind), NonNull::dangling(), context as _);
            world(|world| world.input.pop_front());
            return kCFRunLoopRunHandledSource;
        }
        let is_notified = world(|world| {
            let lost = world.drops_one_in;
            let Some(app) = world.live(pid) else { return false };
            let notified = std::mem::replace(&mut app.changes_notified, app.changes);
            (notified + 1..=app.changes).any(|change| change % lost != 0)
        });
        if is_notified || now() >= end {
            return if is_notified { kCFRunLoopRunHandledSource } else { kCFRunLoopRunTimedOut };
        }
        advance(Duration::from_millis(5).min(end - now()));
    }
}

pub unsafe fn CFMachPortCreateRunLoopSource(
    _: CFAllocatorRef,
    port: CFMachPortRef,
    _: CFIndex,
) -> CFRunLoopSourceRef {
    let pid = open!(port, Object::Opaque(pid) => *pid);
    heap::make(Object::Opaque(pid)) as _
}

pub unsafe fn CFMachPortInvalidate(port: CFMachPortRef) {
    open!(port, Object::Opaque(_) => ());
    world(|world| world.tap = None);
}
