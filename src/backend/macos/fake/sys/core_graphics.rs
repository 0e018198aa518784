//! The window list, the login session and input events.

use super::super::app::Element;
use super::*;

/// objc2-core-graphics builds only for macOS. There, each value is checked against the crate's.
macro_rules! enums {
    ($($kind:ident($raw:ty) { $($name:ident = $value:expr),* })*) => {$(
        #[derive(Clone, Copy, PartialEq)]
        #[repr(transparent)]
        pub struct $kind(pub $raw);
        impl $kind {
            $(pub const $name: Self = Self($value);)*
        }
        $(#[cfg(target_os = "macos")]
        const _: () = assert!($kind::$name.0 == objc2_core_graphics::$kind::$name.0);)*
    )*};
}

enums! {
    CGEventField(u32) { MouseEventClickState = 1, KeyboardEventKeycode = 9, ScrollWheelEventDeltaAxis1 = 11 }
    CGEventFlags(u64) {
        MaskShift = 1 << 17, MaskControl = 1 << 18, MaskAlternate = 1 << 19, MaskCommand = 1 << 20
    }
    CGEventSourceStateID(i32) { Private = -1 }
    CGEventTapLocation(u32) { HIDEventTap = 0 }
    CGEventTapOptions(u32) { ListenOnly = 1 }
    CGEventTapPlacement(u32) { TailAppendEventTap = 1 }
    CGEventType(u32) {
        LeftMouseDown = 1, LeftMouseUp = 2, RightMouseDown = 3, RightMouseUp = 4, MouseMoved = 5,
        LeftMouseDragged = 6, KeyDown = 10, ScrollWheel = 22, OtherMouseDown = 25
    }
    CGMouseButton(u32) { Left = 0, Right = 1 }
    CGScrollEventUnit(u32) { Line = 1 }
    CGWindowListOption(u32) { OptionOnScreenOnly = 1, ExcludeDesktopElements = 1 << 4 }
}

/// They are `mut` so that reading one is unsafe, as it is for the real ones.
macro_rules! keys {
    ($($name:ident)*) => { $(pub static mut $name: &str = stringify!($name);)* };
}

keys!(kCGWindowAlpha kCGWindowBounds kCGWindowIsOnscreen kCGWindowLayer kCGWindowNumber kCGWindowOwnerName kCGWindowOwnerPID);
pub const kCGNullWindowID: u32 = 0;

pub struct CGEvent;
pub struct CGEventSource;
pub struct CGPoint {
    pub x: f64,
    pub y: f64,
}
pub type CGEventTapProxy = *mut c_void;
pub type CGEventTapCallBack = Option<
    unsafe extern "C-unwind" fn(
        CGEventTapProxy,
        CGEventType,
        NonNull<CGEvent>,
        *mut c_void,
    ) -> *mut CGEvent,
>;
type Source<'a> = Option<&'a CGEventSource>;
type Created<T = ()> = Option<CFRetained<T>>;

fn address<T>(object: Option<&T>) -> usize {
    object.map_or(0, |object| std::ptr::from_ref(object) as usize)
}

fn dictionary(entries: &[(&'static str, Datum)], more: Option<(&'static str, usize)>) -> Object {
    let stored = entries.iter().map(|(key, datum)| (*key, heap::store(0, datum)));
    Object::Dictionary(stored.chain(more).collect())
}

pub fn CGSessionCopyCurrentDictionary() -> Created {
    let has_session = world(|world| world.has_session);
    let is_locked = world(|world| world.is_locked);
    let entries = [
        ("kCGSSessionOnConsoleKey", Datum::Flag(true)),
        ("CGSSessionScreenIsLocked", Datum::Flag(true)),
    ];
    // The key is there only while the screen is locked.
    CFRetained::new(dictionary(&entries[..=usize::from(is_locked)], None)).filter(|_| has_session)
}

pub fn CGPreflightScreenCaptureAccess() -> bool {
    world(|world| world.may_record_screen)
}

pub fn CGWindowListCopyWindowInfo(options: CGWindowListOption, _: u32) -> Created {
    let window = |pid: u32, owner: &str, frame: [f64; 4], level: i32, is_on_screen: bool| {
        let sides: Vec<_> =
            ["X", "Y", "Width", "Height"].into_iter().zip(frame.map(Datum::Number)).collect();
        let bounds = ("kCGWindowBounds", heap::make(dictionary(&sides, None)));
        let entries = [
            ("kCGWindowOwnerPID", Datum::Number(pid.into())),
            ("kCGWindowOwnerName", Datum::Text(owner.to_owned())),
            ("kCGWindowLayer", Datum::Number(level.into())),
            ("kCGWindowNumber", Datum::Number(77.0)),
            ("kCGWindowIsOnscreen", Datum::Flag(true)),
        ];
        heap::make(dictionary(&entries[..4 + usize::from(is_on_screen)], Some(bounds)))
    };
    let all = world(|world| {
        let asking =
            world.asker.map(|owner| window(1, owner, [500.0, 200.0, 260.0, 300.0], 8, true));
        let overlays = world
            .overlays
            .iter()
            .map(|it| window(OVERLAY_OWNER, "Other", it.frame, it.level, true));
        let mut all: Vec<usize> = asking.into_iter().chain(overlays).collect();
        let is_listed = |element: &&Element| {
            element.text("AXRole") == "AXWindow"
                && !element.is_gone
                && !(element.is_on_another_space
                    && options == CGWindowListOption::OptionOnScreenOnly)
        };
        for app in world.stacked() {
            all.extend(app.elements.iter().filter(is_listed).map(|element| {
                window(
                    app.pid,
                    &app.install.name,
                    element.frame().unwrap(),
                    0,
                    !element.is_on_another_space,
                )
            }));
        }
        all
    });
    CFRetained::new(Object::Array(all))
}

impl CGEventSource {
    pub fn new(_: CGEventSourceStateID) -> Created<Self> {
        CFRetained::new(Object::Opaque(0))
    }
}

impl CGEvent {
    pub fn new_keyboard_event(source: Source, key: u16, is_down: bool) -> Created<Self> {
        open!(address(source), Object::Opaque(_) => ());
        CFRetained::new(Object::Event { key, is_down, flags: 0, text: Vec::new() })
    }

    pub fn set_flags(event: Option<&Self>, wanted: CGEventFlags) {
        heap::edit(address(event), |object, _| {
            if let Object::Event { flags, .. } = object {
                *flags = wanted.0;
            }
        });
    }

    pub unsafe fn keyboard_set_unicode_string(
        event: Option<&Self>,
        length: c_ulong,
        units: *const u16,
    ) {
        let units = std::slice::from_raw_parts(units, length as usize);
        open!(address(event), Object::Event { text, .. } => *text = units.to_vec());
    }

    pub fn new_mouse_event(
        _: Source,
        kind: CGEventType,
        at: CGPoint,
        _: CGMouseButton,
    ) -> Created<Self> {
        CFRetained::new(Object::Wrapped(kind.0, [at.x, at.y]))
    }

    pub fn new_scroll_wheel_event2(
        _: Source,
        _: CGScrollEventUnit,
        _: u32,
        _: i32,
        _: i32,
        _: i32,
    ) -> Created<Self> {
        CFRetained::new(Object::Wrapped(CGEventType::ScrollWheel.0, [0.0; 2]))
    }

    pub fn set_location(event: Option<&Self>, to: CGPoint) {
        open!(address(event), Object::Wrapped(_, at) => *at = [to.x, to.y]);
    }

    pub fn set_integer_value_field(event: Option<&Self>, _: CGEventField, _: i64) {
        open!(address(event), Object::Wrapped(..) => ());
    }

    pub fn post(_: CGEventTapLocation, event: Option<&Self>) {
        let (kind, at) =
            open!(address(event), Object::Wrapped(kind, at) => (CGEventType(*kind), *at));
        let is_press = matches!(kind, CGEventType::LeftMouseDown | CGEventType::RightMouseDown);
        world(|world| match world.hit(at, |overlay| overlay.takes_clicks) {
            Some((pid, token)) => {
                world.input.extend((is_press && world.tap.is_some()).then_some((kind.0, at, 0, 0)));
                world.app(pid).take_mouse(kind, at, token);
            }
            None => world.stray_clicks += usize::from(is_press),
        });
    }

    pub fn post_to_pid(pid: i32, event: Option<&Self>) {
        let is_mouse = matches!(heap::get(address(event)), Object::Wrapped(..));
        assert!(
            !is_mouse,
            "a mouse event that is posted to a process lands at its window's corner"
        );
        if let Object::Event { key, is_down: true, flags, text } = heap::get(address(event))
            && !world(|world| world.drops_keys)
        {
            let text = String::from_utf16(&text).ok().filter(|text| !text.is_empty());
            let character = text.or_else(|| {
                letter(key, world(|world| world.has_french_keyboard)).map(String::from)
            });
            world(|world| world.live(pid as u32).map(|app| app.take_key(key, flags, character)));
        }
    }

    pub unsafe fn tap_create_for_pid(
        pid: i32,
        _: CGEventTapPlacement,
        options: CGEventTapOptions,
        _: u64,
        callback: CGEventTapCallBack,
        context: *mut c_void,
    ) -> Created {
        assert!(options == CGEventTapOptions::ListenOnly, "an active tap would delay user input");
        world(|world| world.may_monitor_input).then_some(())?;
        world(|world| world.tap = Some((callback, context as usize)));
        CFRetained::new(Object::Opaque(pid as u32))
    }

    pub fn tap_enable(port: &(), _: bool) {
        open!(address(Some(port)), Object::Opaque(_) => ());
    }

    pub fn location(_: Option<&Self>) -> CGPoint {
        let [x, y] = world(|world| world.input[0].1);
        CGPoint { x, y }
    }

    pub fn flags(_: Option<&Self>) -> CGEventFlags {
        CGEventFlags(world(|world| world.input[0].2))
    }

    pub fn integer_value_field(_: Option<&Self>, _: CGEventField) -> i64 {
        world(|world| world.input[0].3.into())
    }
}
