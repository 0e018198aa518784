//! The C functions of the fake Mac, with the real ones' names, types and rules of ownership.

#![allow(unsafe_code, non_snake_case, non_upper_case_globals, unsafe_op_in_unsafe_fn)]
#![allow(clippy::too_many_arguments)]

use std::ffi::{c_ulong, c_void};
use std::time::Duration;

pub use core_foundation_sys::array::{CFArrayCallBacks, CFArrayRef};
pub use core_foundation_sys::base::{CFAllocatorRef, CFIndex, CFRange, CFTypeID, CFTypeRef};
use core_foundation_sys::data::CFDataRef;
use core_foundation_sys::dictionary::CFDictionaryRef;
use core_foundation_sys::mach_port::CFMachPortRef;
pub use core_foundation_sys::number::{CFBooleanRef, CFNumberRef, kCFNumberFloat64Type};
pub use core_foundation_sys::runloop::{
    CFRunLoopRef, CFRunLoopSourceRef, kCFRunLoopRunFinished, kCFRunLoopRunHandledSource,
    kCFRunLoopRunTimedOut,
};
pub use core_foundation_sys::string::{CFStringRef, kCFStringEncodingUTF8};

use super::heap::{self, Object};
use super::{App, Call, Datum, Fault, now, pass, world};
use crate::backend::macos::ffi::tap::{Point, TapCallback};

pub mod host {
    pub use super::super::host::*;
}

pub mod panels {
    use crate::backend::macos::outside::Switches;

    pub fn alert(_: String, _: String, _: std::time::Duration) -> Option<bool> {
        super::world(|world| world.allows)
    }

    /// The person opens the menu, and picks its first item.
    pub fn menu_bar(switches: Box<dyn Switches>) {
        let all = switches.list();
        switches.close();
        all.first().into_iter().for_each(|_| switches.flip(0));
    }
}

pub enum Opaque {}
pub type AXUIElementRef = *mut Opaque;
pub type AXObserverRef = *mut Opaque;
type AXValueRef = *mut Opaque;
type Callback = unsafe extern "C" fn(AXObserverRef, AXUIElementRef, CFStringRef, *mut c_void);

/// accessibility-sys builds only for macOS. There, each number is checked against its own.
macro_rules! constants {
    ($($name:ident: $kind:ty = $value:literal),*) => {$(
        pub const $name: $kind = $value;
        #[cfg(target_os = "macos")]
        const _: () = assert!($name == accessibility_sys::$name);
    )*};
}

constants!(
    kAXErrorSuccess: i32 = 0,
    kAXErrorFailure: i32 = -25200,
    kAXErrorIllegalArgument: i32 = -25201,
    kAXErrorInvalidUIElement: i32 = -25202,
    kAXErrorCannotComplete: i32 = -25204,
    kAXErrorAttributeUnsupported: i32 = -25205,
    kAXErrorActionUnsupported: i32 = -25206,
    kAXErrorNotificationUnsupported: i32 = -25207,
    kAXErrorNotImplemented: i32 = -25208,
    kAXErrorAPIDisabled: i32 = -25211,
    kAXErrorNoValue: i32 = -25212,
    kAXValueTypeCGPoint: u32 = 1,
    kAXValueTypeCGSize: u32 = 2,
    kAXValueTypeCFRange: u32 = 4,
    kAXValueTypeAXError: u32 = 5
);

macro_rules! kinds {
    ($($function:ident $pattern:pat => $id:literal),*) => {
        $(pub unsafe fn $function() -> CFTypeID { $id })*

        pub unsafe fn CFGetTypeID(object: CFTypeRef) -> CFTypeID {
            heap::edit(object as usize, |object, _| match object { $($pattern => $id,)* _ => 99 })
        }
    };
}

kinds!(
    CFStringGetTypeID Object::String(_) => 1,
    CFNumberGetTypeID Object::Number(_) => 2,
    CFBooleanGetTypeID Object::Boolean(_) => 3,
    CFArrayGetTypeID Object::Array(_) => 4,
    CFDictionaryGetTypeID Object::Dictionary(_) => 5,
    AXValueGetTypeID Object::Wrapped(..) => 6,
    AXUIElementGetTypeID Object::Element { .. } => 7
);

/// Takes an object apart, and panics where the real function would crash on another type.
macro_rules! open {
    ($object:expr, $pattern:pat => $value:expr) => {
        heap::edit($object as usize, |object, _| match object {
            $pattern => $value,
            other => panic!("{other:?} has the wrong type"),
        })
    };
}

// Core Foundation

pub fn boolean(value: bool) -> CFTypeRef {
    heap::store(0, &Datum::Flag(value)) as _
}

pub fn array_callbacks() -> *const CFArrayCallBacks {
    std::ptr::dangling()
}

pub fn default_mode() -> CFStringRef {
    heap::DEFAULT_MODE as _
}

pub fn layout_data_key() -> CFStringRef {
    default_mode()
}

pub unsafe fn CFRetain(object: CFTypeRef) -> CFTypeRef {
    heap::retain(object as usize) as _
}

pub unsafe fn CFRelease(object: CFTypeRef) {
    heap::release(object as usize);
}

pub unsafe fn CFEqual(one: CFTypeRef, other: CFTypeRef) -> u8 {
    (heap::get(one as usize) == heap::get(other as usize)).into()
}

/// Neighbours collide, as real hashes may.
pub unsafe fn CFHash(object: CFTypeRef) -> usize {
    open!(object, Object::Element { token, .. } => *token / 2)
}

pub unsafe fn CFStringCreateWithBytes(
    _: CFAllocatorRef,
    bytes: *const u8,
    length: CFIndex,
    encoding: u32,
    _: u8,
) -> CFStringRef {
    assert_eq!(encoding, kCFStringEncodingUTF8);
    let text = str::from_utf8(std::slice::from_raw_parts(bytes, length as usize)).unwrap();
    heap::make(Object::String(text.encode_utf16().collect())) as _
}

pub unsafe fn CFStringGetLength(string: CFStringRef) -> CFIndex {
    open!(string, Object::String(units) => units.len() as CFIndex)
}

pub unsafe fn CFStringGetCharacters(string: CFStringRef, range: CFRange, buffer: *mut u16) {
    let start = range.location as usize;
    let length = range.length as usize;
    open!(string, Object::String(units) => buffer.copy_from(units[start..start + length].as_ptr(), length));
}

pub unsafe fn CFArrayCreate(
    _: CFAllocatorRef,
    items: *const CFTypeRef,
    count: CFIndex,
    callbacks: *const CFArrayCallBacks,
) -> CFArrayRef {
    assert_eq!(callbacks, array_callbacks(), "the array would not retain its items");
    let items = std::slice::from_raw_parts(items, count as usize).iter();
    heap::make(Object::Array(items.map(|&item| heap::retain(item as usize)).collect())) as _
}

pub unsafe fn CFArrayGetCount(array: CFArrayRef) -> CFIndex {
    open!(array, Object::Array(items) => items.len() as CFIndex)
}

pub unsafe fn CFArrayGetValueAtIndex(array: CFArrayRef, index: CFIndex) -> CFTypeRef {
    open!(array, Object::Array(items) => items[index as usize] as _)
}

pub unsafe fn CFDictionaryGetValue(dictionary: CFDictionaryRef, key: CFTypeRef) -> CFTypeRef {
    let key = heap::text(key as usize);
    open!(dictionary, Object::Dictionary(all) => all.iter().find(|(own, _)| *own == key).map_or(0, |entry| entry.1) as _)
}

pub unsafe fn CFBooleanGetValue(flag: CFBooleanRef) -> bool {
    open!(flag, Object::Boolean(flag) => *flag)
}

pub unsafe fn CFNumberCreate(_: CFAllocatorRef, kind: u32, number: *const c_void) -> CFNumberRef {
    assert_eq!(kind, kCFNumberFloat64Type);
    heap::make(Object::Number(*number.cast())) as _
}

pub unsafe fn CFNumberGetValue(number: CFNumberRef, kind: u32, out: *mut c_void) -> bool {
    *out.cast() = open!(number, Object::Number(number) => *number);
    kind == kCFNumberFloat64Type
}

pub unsafe fn CFDataGetBytePtr(data: CFDataRef) -> *const u8 {
    open!(data, Object::Opaque(_) => data.cast())
}

// Accessibility

pub unsafe fn AXValueCreate(kind: u32, inner: *const c_void) -> AXValueRef {
    let pair = match kind {
        kAXValueTypeCFRange => (*inner.cast::<[CFIndex; 2]>()).map(|number| number as f64),
        _ => *inner.cast(),
    };
    heap::make(Object::Wrapped(kind, pair)) as _
}

pub unsafe fn AXValueGetType(value: AXValueRef) -> u32 {
    open!(value, Object::Wrapped(kind, _) => *kind)
}

pub unsafe fn AXValueGetValue(value: AXValueRef, wanted: u32, out: *mut c_void) -> bool {
    match open!(value, Object::Wrapped(kind, pair) => (*kind, *pair)) {
        (kind, _) if kind != wanted => return false,
        (kAXValueTypeAXError, [code, _]) => *out.cast() = code as i32,
        (_, pair) => *out.cast() = pair,
    }
    true
}

pub unsafe fn AXIsProcessTrusted() -> bool {
    world(|world| world.is_trusted)
}

pub unsafe fn AXUIElementCreateApplication(pid: i32) -> AXUIElementRef {
    heap::make(Object::Element { pid: pid as u32, token: 0 }) as _
}

pub unsafe fn AXUIElementCreateSystemWide() -> AXUIElementRef {
    AXUIElementCreateApplication(0)
}

pub unsafe fn AXUIElementSetMessagingTimeout(element: AXUIElementRef, seconds: f32) -> i32 {
    if open!(element, Object::Element { pid, .. } => *pid == 0) {
        world(|world| world.timeout = Some(Duration::from_secs_f32(seconds)));
    }
    0
}

/// What an app needs to answer one call.
struct Asked<'a> {
    app: &'a mut App,
    token: usize,
    is_front: bool,
    is_locked: bool,
    in_slots: Option<i32>,
}

impl Asked<'_> {
    /// Behind a locked screen, only roles are true.
    fn get(&mut self, name: &str) -> Result<Datum, i32> {
        match name {
            "AXWindows" if self.is_locked => Ok(Datum::List(Vec::new())),
            _ if self.is_locked && name != "AXRole" => Err(kAXErrorNoValue),
            _ => self.app.get(self.token, name, self.is_front),
        }
    }

    fn items(&mut self, name: &str) -> Result<Vec<Datum>, i32> {
        if let Datum::List(items) = self.get(name)? {
            Ok(items)
        } else {
            Err(kAXErrorIllegalArgument)
        }
    }
}

fn message<T>(
    function: &'static str,
    element: AXUIElementRef,
    names: &[String],
    answer: impl FnOnce(&mut Asked) -> Result<T, i32>,
) -> Result<(u32, T), i32> {
    let (pid, token) = open!(element, Object::Element { pid, token } => (*pid, *token));
    pass(Duration::from_micros(100));
    world(|world| {
        let timeout = world.timeout.expect("a call was made with no time limit");
        let is_front = world.front == pid;
        let is_locked = world.is_locked;
        let id = world.live(pid).map(|app| app.elements[token].id.clone()).unwrap_or_default();
        let call = Call { function, element: id, names: names.to_vec() };
        let fault = world.inject.as_mut().and_then(|inject| inject(&call));
        world.calls.push(call);
        let is_trusted = world.is_trusted;
        let app = world
            .live(pid)
            .filter(|app| now() >= app.answers_from)
            .ok_or(kAXErrorCannotComplete)?;
        let in_slots = if let Some(Fault::InSlots(code)) = fault { Some(code) } else { None };
        let answered = match fault {
            _ if !is_trusted => Err(kAXErrorAPIDisabled),
            _ if app.is_hung => Err(kAXErrorCannotComplete),
            _ if app.elements[token].is_gone => Err(kAXErrorInvalidUIElement),
            Some(Fault::Before(code)) => Err(code),
            _ => answer(&mut Asked { app, token, is_front, is_locked, in_slots }),
        };
        let answered = if let Some(Fault::After(code)) = fault { Err(code) } else { answered };
        if answered.as_ref().err() == Some(&kAXErrorCannotComplete) {
            pass(timeout);
        }
        answered.map(|answer| (pid, answer))
    })
}

unsafe fn give<T>(answer: Result<(u32, Datum), i32>, out: *mut *const T) -> i32 {
    answer.map(|(pid, datum)| *out = heap::store(pid, &datum) as _).err().unwrap_or(0)
}

fn done(code: i32) -> Result<(), i32> {
    if code == 0 { Ok(()) } else { Err(code) }
}

fn named(name: CFStringRef) -> [String; 1] {
    [heap::text(name as usize)]
}

pub unsafe fn AXUIElementCopyAttributeValue(
    element: AXUIElementRef,
    name: CFStringRef,
    out: *mut CFTypeRef,
) -> i32 {
    let name = named(name);
    give(message("get", element, &name, |asked| asked.get(&name[0])), out)
}

pub unsafe fn AXUIElementCopyMultipleAttributeValues(
    element: AXUIElementRef,
    names: CFArrayRef,
    options: u32,
    out: *mut CFArrayRef,
) -> i32 {
    assert_eq!(options, 0, "the batch would stop at the first missing attribute");
    let names: Vec<String> =
        open!(names, Object::Array(items) => items.clone()).into_iter().map(heap::text).collect();
    let batch = |asked: &mut Asked| {
        let slot = |name: &String| {
            let answer = asked.in_slots.map_or_else(|| asked.get(name), Err);
            answer.unwrap_or_else(|code| Datum::Wrapped(kAXValueTypeAXError, [code.into(), 0.0]))
        };
        Ok(Datum::List(names.iter().map(slot).collect()))
    };
    give(message("batch", element, &names, batch), out)
}

pub unsafe fn AXUIElementCopyParameterizedAttributeValue(
    element: AXUIElementRef,
    name: CFStringRef,
    range: CFTypeRef,
    out: *mut CFTypeRef,
) -> i32 {
    let [start, length] =
        open!(range, Object::Wrapped(kAXValueTypeCFRange, pair) => pair.map(|n| n as usize));
    let part = |asked: &mut Asked| {
        let Datum::Text(text) = asked.get("AXValue")? else { return Err(kAXErrorNoValue) };
        let units: Vec<u16> = text.encode_utf16().collect();
        Ok(Datum::Units(units.get(start..start + length).ok_or(kAXErrorIllegalArgument)?.to_vec()))
    };
    give(message("get", element, &named(name), part), out)
}

pub unsafe fn AXUIElementGetAttributeValueCount(
    element: AXUIElementRef,
    name: CFStringRef,
    out: *mut CFIndex,
) -> i32 {
    let name = named(name);
    let counted = message("count", element, &name, |asked| asked.items(&name[0]));
    counted.map(|(_, items)| *out = items.len() as CFIndex).err().unwrap_or(0)
}

pub unsafe fn AXUIElementCopyAttributeValues(
    element: AXUIElementRef,
    name: CFStringRef,
    start: CFIndex,
    most: CFIndex,
    out: *mut CFArrayRef,
) -> i32 {
    let name = named(name);
    let page = |asked: &mut Asked| {
        let items = asked.items(&name[0])?;
        let rest = items
            .get(start as usize..)
            .filter(|rest| !rest.is_empty())
            .ok_or(kAXErrorIllegalArgument)?;
        Ok(Datum::List(rest.iter().take(most as usize).cloned().collect()))
    };
    give(message("page", element, &name, page), out)
}

pub unsafe fn AXUIElementCopyActionNames(element: AXUIElementRef, out: *mut CFArrayRef) -> i32 {
    let names = |asked: &mut Asked| {
        Ok(Datum::List(
            asked.app.elements[asked.token].actions.iter().cloned().map(Datum::Text).collect(),
        ))
    };
    give(message("actions", element, &[], names), out)
}

pub unsafe fn AXUIElementIsAttributeSettable(
    element: AXUIElementRef,
    name: CFStringRef,
    out: *mut u8,
) -> i32 {
    let name = named(name);
    let ask = |asked: &mut Asked| {
        let own = &asked.app.elements[asked.token];
        done(own.errors.get(&format!("settable {}", name[0])).copied().unwrap_or(0))?;
        Ok(own.settable.contains(&name[0]))
    };
    message("settable", element, &name, ask).map(|(_, is)| *out = is.into()).err().unwrap_or(0)
}

pub unsafe fn AXUIElementSetAttributeValue(
    element: AXUIElementRef,
    name: CFStringRef,
    value: CFTypeRef,
) -> i32 {
    let name = named(name);
    let datum = heap::load(value as usize);
    let set =
        message("set", element, &name, |asked| done(asked.app.set(asked.token, &name[0], datum)));
    if let (Ok((pid, ())), "AXFrontmost") = (set, &*name[0]) {
        host::activate(pid);
    }
    set.err().unwrap_or(0)
}

pub unsafe fn AXUIElementPerformAction(element: AXUIElementRef, action: CFStringRef) -> i32 {
    let action = named(action);
    message("perform", element, &action, |asked| done(asked.app.perform(asked.token, &action[0])))
        .err()
        .unwrap_or(0)
}

// Observers and run loops

pub unsafe fn AXObserverCreate(pid: i32, _: Callback, out: *mut AXObserverRef) -> i32 {
    let pid = pid as u32;
    let call = Call { function: "observer", element: String::new(), names: Vec::new() };
    if let Some(Fault::Before(code)) = world(|world| world.inject.as_mut()?(&call)) {
        return code;
    }
    world(|world| world.live(pid).map(|app| app.changes_told = app.changes));
    *out = heap::make(Object::Owner { pid, owned: heap::make(Object::Opaque(pid)) }) as _;
    0
}

pub unsafe fn AXObserverAddNotification(
    observer: AXObserverRef,
    element: AXUIElementRef,
    name: CFStringRef,
    _: *mut c_void,
) -> i32 {
    open!(observer, Object::Owner { .. } => ());
    let name = named(name);
    let code = if name[0] == "AXLayoutChanged" { kAXErrorNotificationUnsupported } else { 0 };
    message("observe", element, &name, |_| done(code)).err().unwrap_or(0)
}

pub unsafe fn AXObserverGetRunLoopSource(observer: AXObserverRef) -> CFRunLoopSourceRef {
    open!(observer, Object::Owner { owned, .. } => *owned as _)
}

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
    world(|world| world.sources.retain(|(own, ..)| *own != source as usize));
    heap::release(source as usize);
}

pub unsafe fn CFRunLoopRunInMode(mode: CFStringRef, seconds: f64, _: u8) -> i32 {
    let mode = heap::text(mode as usize);
    let end = now() + Duration::from_secs_f64(seconds);
    let Some(pid) = world(|world| Some(world.sources.iter().find(|(_, own, _)| *own == mode)?.2))
    else {
        return kCFRunLoopRunFinished;
    };
    loop {
        let heard = world(|world| {
            world.tap.filter(|_| mode.contains("gestures")).zip(world.input.front().copied())
        });
        if let Some(((callback, context), (kind, ..))) = heard {
            callback(std::ptr::null_mut(), kind, heap::RUN_LOOP as _, context as _);
            world(|world| world.input.pop_front());
            return kCFRunLoopRunHandledSource;
        }
        let is_told = world(|world| {
            let lost = world.drops_one_in;
            let Some(app) = world.live(pid) else { return false };
            let told = std::mem::replace(&mut app.changes_told, app.changes);
            (told + 1..=app.changes).any(|change| change % lost != 0)
        });
        if is_told || now() >= end {
            return if is_told { kCFRunLoopRunHandledSource } else { kCFRunLoopRunTimedOut };
        }
        pass(Duration::from_millis(5).min(end - now()));
    }
}

// The window server and the keyboard

fn dictionary(entries: &[(&'static str, Datum)], more: Option<(&'static str, usize)>) -> usize {
    let stored = entries.iter().map(|(key, datum)| (*key, heap::store(0, datum)));
    heap::make(Object::Dictionary(stored.chain(more).collect()))
}

pub unsafe fn CGSessionCopyCurrentDictionary() -> CFTypeRef {
    let (has_session, is_locked) = world(|world| (world.has_session, world.is_locked));
    let entries = [
        ("kCGSSessionOnConsoleKey", Datum::Flag(true)),
        ("CGSSessionScreenIsLocked", Datum::Flag(true)),
    ];
    // The key is there only while the screen is locked.
    (if has_session { dictionary(&entries[..=usize::from(is_locked)], None) } else { 0 }) as _
}

pub unsafe fn CGWindowListCopyWindowInfo(_: u32, _: u32) -> CFTypeRef {
    let window = |pid: u32, owner: &str, is_on_screen: bool| {
        let bounds = dictionary(
            &[("X", 40.0), ("Y", 60.0), ("Width", 900.0), ("Height", 600.0)]
                .map(|(key, side)| (key, Datum::Number(side))),
            None,
        );
        let entries = [
            ("kCGWindowOwnerPID", Datum::Number(pid.into())),
            ("kCGWindowOwnerName", Datum::Text(owner.to_owned())),
            ("kCGWindowLayer", Datum::Number(0.0)),
            ("kCGWindowNumber", Datum::Number(77.0)),
            ("kCGWindowIsOnscreen", Datum::Flag(true)),
        ];
        dictionary(&entries[..4 + usize::from(is_on_screen)], Some(("kCGWindowBounds", bounds)))
    };
    let all = world(|world| {
        let mut all: Vec<usize> =
            world.asker.map(|owner| window(1, owner, true)).into_iter().collect();
        for app in world.apps.iter().filter(|app| app.is_running()) {
            let own =
                app.elements.iter().filter(|own| own.text("AXRole") == "AXWindow" && !own.is_gone);
            all.extend(own.map(|own| window(app.pid, &app.install.name, !own.is_on_another_space)));
        }
        all
    });
    heap::make(Object::Array(all)) as _
}

pub unsafe fn CGEventSourceCreate(_: i32) -> CFTypeRef {
    heap::make(Object::Opaque(0)) as _
}

pub unsafe fn CGEventCreateKeyboardEvent(source: CFTypeRef, key: u16, is_down: bool) -> CFTypeRef {
    open!(source, Object::Opaque(_) => ());
    heap::make(Object::Event { key, is_down, flags: 0, text: Vec::new() }) as _
}

pub unsafe fn CGEventSetFlags(event: CFTypeRef, wanted: u64) {
    open!(event, Object::Event { flags, .. } => *flags = wanted);
}

pub unsafe fn CGEventKeyboardSetUnicodeString(
    event: CFTypeRef,
    length: c_ulong,
    units: *const u16,
) {
    open!(event, Object::Event { text, .. } => *text = std::slice::from_raw_parts(units, length as usize).to_vec());
}

/// The letters by key code. A dot is a key that makes none.
fn letter(key: u16) -> Option<char> {
    let is_french = world(|world| world.has_french_keyboard);
    let keys = if is_french { "qsdfhgwxcv.bazeryt" } else { "asdfhgzxcv.bqweryt" };
    keys.chars().nth(key.into()).filter(|&letter| letter != '.')
}

pub unsafe fn CGEventCreateMouseEvent(_: CFTypeRef, kind: u32, at: Point, _: u32) -> CFTypeRef {
    heap::make(Object::Wrapped(kind, [at.x, at.y])) as _
}

pub unsafe fn CGEventCreateScrollWheelEvent2(
    _: CFTypeRef,
    _: u32,
    _: u32,
    _: i32,
    _: i32,
    _: i32,
) -> CFTypeRef {
    heap::make(Object::Wrapped(22, [0.0; 2])) as _
}

pub unsafe fn CGEventSetLocation(event: CFTypeRef, to: Point) {
    open!(event, Object::Wrapped(_, at) => *at = [to.x, to.y]);
}

pub unsafe fn CGEventSetIntegerValueField(event: CFTypeRef, _: u32, _: i64) {
    open!(event, Object::Wrapped(..) => ());
}

pub unsafe fn CGEventPost(_: u32, event: CFTypeRef) {
    // SAFETY: the caller's promise is passed on.
    unsafe { CGEventPostToPid(world(|world| world.front) as i32, event) }
}

pub unsafe fn CGEventPostToPid(pid: i32, event: CFTypeRef) {
    if let Object::Wrapped(kind, [x, y]) = heap::get(event as usize) {
        world(|world| world.app(pid as u32).log.push(format!("mouse {kind} at {x},{y}")));
    }
    if let Object::Event { key, is_down: true, flags, text } = heap::get(event as usize) {
        let own = || letter(key).map(String::from);
        let character = String::from_utf16(&text).ok().filter(|text| !text.is_empty()).or_else(own);
        world(|world| world.live(pid as u32).map(|app| app.take_key(key, flags, character)));
    }
}

pub unsafe fn CGEventTapCreateForPid(
    pid: i32,
    _: u32,
    options: u32,
    _: u64,
    callback: TapCallback,
    context: *mut c_void,
) -> CFMachPortRef {
    assert_eq!(options, 1, "a tap that can change events would hold the person's input up");
    world(|world| world.tap = Some((callback, context as usize)));
    heap::make(Object::Opaque(pid as u32)) as _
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

pub unsafe fn CGEventTapEnable(port: CFMachPortRef, _: bool) {
    open!(port, Object::Opaque(_) => ());
}

pub unsafe fn CGEventGetLocation(_: CFTypeRef) -> Point {
    let [x, y] = world(|world| world.input[0].1);
    Point { x, y }
}

pub unsafe fn CGEventGetFlags(_: CFTypeRef) -> u64 {
    world(|world| world.input[0].2)
}

pub unsafe fn CGEventGetIntegerValueField(_: CFTypeRef, _: u32) -> i64 {
    world(|world| world.input[0].3.into())
}

pub unsafe fn IsSecureEventInputEnabled() -> u8 {
    world(|world| world.is_secure_input_on).into()
}

pub unsafe fn LMGetKbdType() -> u8 {
    40
}

pub unsafe fn TISCopyCurrentASCIICapableKeyboardLayoutInputSource() -> CFTypeRef {
    assert!(world(|world| world.is_on_main_thread), "input sources are for the main thread");
    heap::make(Object::Owner { pid: 0, owned: heap::make(Object::Opaque(0)) }) as _
}

pub unsafe fn TISGetInputSourceProperty(source: CFTypeRef, _: CFStringRef) -> CFTypeRef {
    open!(source, Object::Owner { owned, .. } => *owned as _)
}

pub unsafe fn UCKeyTranslate(
    layout: *const c_void,
    key: u16,
    _: u16,
    held: u32,
    _: u32,
    _: u32,
    _: *mut u32,
    _: c_ulong,
    length: *mut c_ulong,
    units: *mut u16,
) -> i32 {
    open!(layout, Object::Opaque(_) => ());
    let made =
        letter(key).map(|letter| if held & 2 == 0 { letter } else { letter.to_ascii_uppercase() });
    *length = made.is_some().into();
    *units = made.unwrap_or_default() as u16;
    0
}
