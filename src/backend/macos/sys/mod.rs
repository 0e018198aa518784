//! The system's C functions. Tests put `fake` in the place of this module, name for name.

#![allow(unsafe_code)]

pub mod host;
pub mod panels;

use std::ffi::{c_ulong, c_void};

pub use accessibility_sys::*;
pub use core_foundation_sys::array::*;
pub use core_foundation_sys::base::*;
pub use core_foundation_sys::data::CFDataGetBytePtr;
pub use core_foundation_sys::dictionary::*;
pub use core_foundation_sys::mach_port::{
    CFMachPortCreateRunLoopSource, CFMachPortInvalidate, CFMachPortRef,
};
pub use core_foundation_sys::number::*;
pub use core_foundation_sys::runloop::*;
pub use core_foundation_sys::string::*;

use super::ffi::tap::{Point, TapCallback};

// The CoreGraphics crates keep these declarations private, behind types that no fake could stand in for.
#[link(name = "CoreGraphics", kind = "framework")]
unsafe extern "C" {
    pub fn CGSessionCopyCurrentDictionary() -> CFTypeRef;
    pub fn CGWindowListCopyWindowInfo(options: u32, relative_to: u32) -> CFTypeRef;
    pub fn CGEventSourceCreate(state: i32) -> CFTypeRef;
    pub fn CGEventCreateKeyboardEvent(source: CFTypeRef, key: u16, is_down: bool) -> CFTypeRef;
    pub fn CGEventSetFlags(event: CFTypeRef, flags: u64);
    pub fn CGEventKeyboardSetUnicodeString(event: CFTypeRef, length: c_ulong, units: *const u16);
    pub fn CGEventPost(tap: u32, event: CFTypeRef);
    pub fn CGEventPostToPid(pid: i32, event: CFTypeRef);
    pub fn CGEventTapCreateForPid(
        pid: i32,
        place: u32,
        options: u32,
        mask: u64,
        callback: TapCallback,
        context: *mut c_void,
    ) -> CFMachPortRef;
    pub fn CGEventCreateMouseEvent(
        source: CFTypeRef,
        kind: u32,
        at: Point,
        button: u32,
    ) -> CFTypeRef;
    pub fn CGEventCreateScrollWheelEvent2(
        source: CFTypeRef,
        unit: u32,
        wheels: u32,
        first: i32,
        second: i32,
        third: i32,
    ) -> CFTypeRef;
    pub fn CGEventSetLocation(event: CFTypeRef, at: Point);
    pub fn CGEventSetIntegerValueField(event: CFTypeRef, field: u32, value: i64);
    pub fn CGEventTapEnable(tap: CFMachPortRef, is_on: bool);
    pub fn CGEventGetLocation(event: CFTypeRef) -> Point;
    pub fn CGEventGetFlags(event: CFTypeRef) -> u64;
    pub fn CGEventGetIntegerValueField(event: CFTypeRef, field: u32) -> i64;
}

#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    static kTISPropertyUnicodeKeyLayoutData: CFStringRef;

    pub fn IsSecureEventInputEnabled() -> u8;
    pub fn LMGetKbdType() -> u8;
    pub fn TISCopyCurrentASCIICapableKeyboardLayoutInputSource() -> CFTypeRef;
    pub fn TISGetInputSourceProperty(source: CFTypeRef, key: CFStringRef) -> CFTypeRef;
    pub fn UCKeyTranslate(
        layout: *const c_void,
        key: u16,
        action: u16,
        modifiers: u32,
        keyboard: u32,
        options: u32,
        dead_keys: *mut u32,
        room: c_ulong,
        length: *mut c_ulong,
        units: *mut u16,
    ) -> i32;
}

pub fn boolean(value: bool) -> CFTypeRef {
    // SAFETY: both constants are set before `main` and never change.
    unsafe { if value { kCFBooleanTrue } else { kCFBooleanFalse } }.cast()
}

pub fn array_callbacks() -> *const CFArrayCallBacks {
    &raw const kCFTypeArrayCallBacks
}

pub fn default_mode() -> CFStringRef {
    // SAFETY: the constant is set before `main` and never changes.
    unsafe { kCFRunLoopDefaultMode }
}

pub fn layout_data_key() -> CFStringRef {
    // SAFETY: the constant is set before `main` and never changes.
    unsafe { kTISPropertyUnicodeKeyLayoutData }
}
