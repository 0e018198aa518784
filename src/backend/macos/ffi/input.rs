//! Key events for one process, and the layout that says which key makes which character.

use std::ffi::c_ulong;

use super::object::Object;
use super::tap::{Point, SCROLL};
use crate::backend::macos::sys;

/// A source with a state of its own, so that keys which the person holds are not mixed in.
const PRIVATE_SOURCE: i32 = -1;
const KEY_DOWN: u16 = 0;
const NO_DEAD_KEYS: u32 = 1;
/// Carbon's modifier bits, shifted down as `UCKeyTranslate` wants them.
const COMMAND_HELD: u32 = 1;
const SHIFT_HELD: u32 = 2;

/// What one key makes in the current layout.
pub struct Meaning {
    pub key: u16,
    pub with_command: bool,
    pub with_shift: bool,
    pub character: char,
}

/// Presses and releases a key. With `text`, the event carries that instead of the key's own.
pub fn strike(pid: u32, key: u16, flags: u64, text: Option<char>) -> Option<()> {
    let units = text.map(|character| character.encode_utf16(&mut [0; 2]).to_vec());
    // SAFETY: the results of `Create` calls are ours, and are alive for each call after them. The
    // text is copied.
    unsafe {
        let source = Object::owned(sys::CGEventSourceCreate(PRIVATE_SOURCE))?;
        let event = |down| Object::owned(sys::CGEventCreateKeyboardEvent(source.raw(), key, down));
        // Both are made first, so that no key is ever left down.
        for event in [event(true)?, event(false)?] {
            sys::CGEventSetFlags(event.raw(), flags);
            if let Some(units) = &units {
                let length = units.len() as c_ulong;
                sys::CGEventKeyboardSetUnicodeString(event.raw(), length, units.as_ptr());
            }
            sys::CGEventPostToPid(pid as i32, event.raw());
        }
    }
    Some(())
}

/// One event of the pointer. For one process, it moves no real pointer. `count` is that of its
/// clicks, or for a wheel its lines upwards.
pub fn point(pid: Option<u32>, kind: u32, at: [i32; 2], count: i32) -> Option<()> {
    const AS_HARDWARE: u32 = 0;
    const LINES: u32 = 1;
    const CLICK_STATE: u32 = 1;
    let place = || Point { x: at[0].into(), y: at[1].into() };
    let is_right = matches!(kind, 3 | 4);
    // SAFETY: the results of `Create` calls are ours, and are alive for each call after them.
    unsafe {
        let source = Object::owned(sys::CGEventSourceCreate(PRIVATE_SOURCE))?;
        let event = Object::owned(match kind {
            SCROLL => sys::CGEventCreateScrollWheelEvent2(source.raw(), LINES, 1, count, 0, 0),
            _ => sys::CGEventCreateMouseEvent(source.raw(), kind, place(), is_right.into()),
        })?;
        match kind {
            SCROLL => sys::CGEventSetLocation(event.raw(), place()),
            _ => sys::CGEventSetIntegerValueField(event.raw(), CLICK_STATE, count.into()),
        }
        match pid {
            Some(pid) => sys::CGEventPostToPid(pid as i32, event.raw()),
            None => sys::CGEventPost(AS_HARDWARE, event.raw()),
        }
    }
    Some(())
}

pub fn is_secure_input_on() -> bool {
    // SAFETY: it takes nothing.
    unsafe { sys::IsSecureEventInputEnabled() != 0 }
}

/// For the main thread only: on any other, macOS 14 ends the process.
pub fn layout() -> Option<Vec<Meaning>> {
    // SAFETY: the source is ours, by the `Copy` rule. The property is a `CFData` that it owns, and
    // is retained here.
    let data = unsafe {
        let source = Object::owned(sys::TISCopyCurrentASCIICapableKeyboardLayoutInputSource())?;
        Object::retained(sys::TISGetInputSourceProperty(source.raw(), sys::layout_data_key()))?
    };
    let meaning = |key: u16, held: u32| {
        let mut dead_keys = 0;
        let mut length = 0;
        let mut units = [0; 4];
        // SAFETY: the data is a keyboard layout, and the buffer has the room that is given.
        let status = unsafe {
            sys::UCKeyTranslate(
                sys::CFDataGetBytePtr(data.raw()).cast(),
                key,
                KEY_DOWN,
                held,
                sys::LMGetKbdType().into(),
                NO_DEAD_KEYS,
                &raw mut dead_keys,
                units.len() as c_ulong,
                &raw mut length,
                units.as_mut_ptr(),
            )
        };
        let character = char::from_u32(units[0].into()).filter(|_| status == 0 && length == 1)?;
        let with_command = held & COMMAND_HELD != 0;
        let with_shift = held & SHIFT_HELD != 0;
        Some(Meaning { key, with_command, with_shift, character })
    };
    let states = [0, SHIFT_HELD, COMMAND_HELD, COMMAND_HELD | SHIFT_HELD].into_iter();
    Some(states.flat_map(|held| (0..0x80).filter_map(move |key| meaning(key, held))).collect())
}
