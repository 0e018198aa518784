//! The window list, the login session and input events.

use super::*;
use crate::backend::macos::ffi::tap::{Point, TapCallback};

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
