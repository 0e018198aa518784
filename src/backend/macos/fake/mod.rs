//! A fake Mac for tests. It counts references and calls, drops some notifications, and injects faults. It
//! follows our reading of Apple's documentation, and proves nothing about AppKit.

#![allow(clippy::unwrap_used)]

mod app;
mod heap;
pub(crate) mod host;
pub(crate) mod panels;
pub mod pasteboard;
pub(super) mod sys;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::Value as Json;

pub use self::app::{App, Datum};
use crate::backend::Launch;
use crate::base::Home;
use crate::base::clock::Clock;
use crate::tree::Platform;

/// Above any Linux pid, so that it never matches a real process.
const FIRST_PID: u32 = 5_000_000;
pub const TERMINAL: u32 = FIRST_PID - 1;

/// The process that owns the overlays.
const OVERLAY_OWNER: u32 = FIRST_PID - 2;

/// One message to an app.
#[derive(Clone, Debug)]
pub struct Call {
    pub function: &'static str,
    /// The `id` that the test gave the element.
    pub element: String,
    /// The attributes, or the action.
    pub names: Vec<String>,
}

pub enum Fault {
    /// The call fails, and nothing happens.
    Before(i32),
    /// The call takes effect, but still reports the error.
    After(i32),
    /// Each slot of a batch holds the error.
    InSlots(i32),
}

type Injector = Box<dyn FnMut(&Call) -> Option<Fault>>;
type Starter = Rc<dyn Fn(&mut App, &Launch)>;
type Helper = Rc<dyn Fn(&[&str]) -> Option<(bool, String)>>;
type Event = Box<dyn FnOnce(&mut World)>;

#[derive(Clone)]
pub struct Install {
    pub name: String,
    pub bundle_id: String,
    pub bundle: PathBuf,
    /// It hands every launch to the instance that is running.
    pub is_single: bool,
    /// Called for each launch, with the new or the running instance.
    pub on_launch: Starter,
}

#[derive(Clone, Copy)]
pub struct Overlay {
    pub frame: [f64; 4],
    pub level: i32,
    pub takes_clicks: bool,
    /// The accessibility hit test finds it, and not what lies under it.
    pub is_accessible: bool,
}

#[derive(Default)]
pub struct World {
    pub installed: Vec<Install>,
    pub apps: Vec<App>,
    pub front: u32,
    pub is_trusted: bool,
    pub is_locked: bool,
    pub has_session: bool,
    pub is_secure_input_on: bool,
    pub has_french_keyboard: bool,
    /// The layout that vent reads is the US one, whatever the keys produce.
    pub misreports_layout: bool,
    pub drops_keys: bool,
    pub may_monitor_input: bool,
    pub may_record_screen: bool,
    /// The windows of other processes that are on top of every app's, from front to back.
    pub overlays: Vec<Overlay>,
    /// The owner of a system dialog that is on screen.
    pub asker: Option<&'static str>,
    /// The program that macOS holds responsible for vent.
    pub responsible: Option<PathBuf>,
    /// Its pid, if it is one of the apps.
    pub host: Option<u32>,
    pub calls: Vec<Call>,
    pub launches: Vec<Launch>,
    pub opened_urls: Vec<String>,
    pub inject: Option<Injector>,
    /// Every nth notification is lost.
    pub drops_one_in: usize,
    /// User input for the event tap: type, location, flags and key code.
    pub input: std::collections::VecDeque<(u32, [f64; 2], u64, u16)>,
    /// The clicks that went to an overlay, or to no window.
    pub stray_clicks: usize,
    pub helper: Option<Helper>,
    pub helpers_run: Vec<String>,
    /// The user's answer to an alert.
    pub allows: Option<bool>,
    pub pointer: Option<[i32; 2]>,
    /// The bars of each outline that vent has drawn.
    pub outlines: Vec<Vec<crate::tree::Bounds>>,
    /// The user's answer to a question in the terminal. With `None`, there is no terminal.
    pub answer: Option<bool>,
    pub home: Home,
    tap: Option<(sys::CGEventTapCallBack, usize)>,
    timeout: Option<Duration>,
    scheduled: Vec<(Duration, Event)>,
    is_on_main_thread: bool,
    /// Each source on the run loop: its pointer, its mode and its pid.
    sources: Vec<(usize, String, u32)>,
}

thread_local!(static WORLD: RefCell<World> = RefCell::default());
thread_local!(static NOW: Cell<Duration> = Cell::default());

pub fn now() -> Duration {
    NOW.get()
}

fn advance(span: Duration) {
    NOW.set(now() + span);
}

/// The fake's time passes only when it is slept on, or an app is called.
pub fn clock() -> &'static dyn Clock {
    struct FakeClock;
    impl Clock for FakeClock {
        fn now(&self) -> Duration {
            now()
        }

        fn sleep(&self, span: Duration) {
            advance(span);
            world(|_| ());
        }
    }
    &FakeClock
}

/// Runs the scheduled events that are due, then `work`.
pub fn world<T>(work: impl FnOnce(&mut World) -> T) -> T {
    WORLD.with_borrow_mut(|world| {
        while let Some(due) = world.scheduled.iter().position(|(at, _)| *at <= now()) {
            world.scheduled.remove(due).1(world);
        }
        work(world)
    })
}

impl World {
    pub fn after(&mut self, span: Duration, event: impl FnOnce(&mut Self) + 'static) {
        self.scheduled.push((now() + span, Box::new(event)));
    }

    pub fn app(&mut self, pid: u32) -> &mut App {
        &mut self.apps[(pid - FIRST_PID) as usize]
    }

    fn live(&mut self, pid: u32) -> Option<&mut App> {
        self.apps.get_mut(pid.checked_sub(FIRST_PID)? as usize).filter(|app| app.is_running())
    }

    pub fn start(&mut self, install: &Install) -> &mut App {
        static STARTS: AtomicU64 = AtomicU64::new(1);
        let pid = FIRST_PID + self.apps.len() as u32;
        self.apps.push(App::new(pid, STARTS.fetch_add(1, Ordering::Relaxed), install.clone()));
        self.app(pid)
    }

    /// The running apps, the front one first.
    fn stacked(&self) -> Vec<&App> {
        let mut apps: Vec<&App> = self.apps.iter().filter(|app| app.is_running()).collect();
        apps.sort_by_key(|app| app.pid != self.front);
        apps
    }

    /// The app and the element at a point, unless an overlay that `counts` is there.
    fn hit(&self, at: [f64; 2], counts: fn(&Overlay) -> bool) -> Option<(u32, usize)> {
        let is_covered =
            self.overlays.iter().any(|overlay| counts(overlay) && app::contains(overlay.frame, at));
        let hit = self.stacked().into_iter().find_map(|app| Some((app.pid, app.element_at(at)?)));
        hit.filter(|_| !is_covered)
    }

    fn bring_forward(&mut self, pid: u32) {
        self.front = pid;
        self.live(pid).into_iter().for_each(App::come_to_this_space);
    }
}

/// Makes the test's thread a Mac. When it is dropped, no reference may be left.
pub struct FakeMac {
    pub folder: tempfile::TempDir,
}

impl FakeMac {
    pub fn boot() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Platform::set_fake_mac(true);
        NOW.set(Duration::ZERO);
        WORLD.set(World {
            home: Home::under(folder.path()),
            front: TERMINAL,
            is_trusted: true,
            has_session: true,
            may_monitor_input: true,
            may_record_screen: true,
            responsible: Some("/Applications/iTerm.app/Contents/MacOS/iTerm2".into()),
            drops_one_in: 3,
            ..World::default()
        });
        Self { folder }
    }

    pub fn install(
        &self,
        name: &str,
        bundle_id: &str,
        on_launch: impl Fn(&mut App, &Launch) + 'static,
    ) -> Install {
        let bundle = self.folder.path().join(format!("{name}.app"));
        std::fs::create_dir_all(bundle.join("Contents/Resources")).unwrap();
        let version = ("CFBundleShortVersionString".to_owned(), plist::Value::from("1.20"));
        let info = plist::Value::Dictionary([version].into_iter().collect());
        info.to_file_binary(bundle.join("Contents/Info.plist")).unwrap();
        let name = name.to_owned();
        let bundle_id = bundle_id.to_owned();
        let install =
            Install { name, bundle_id, bundle, is_single: false, on_launch: Rc::new(on_launch) };
        world(|world| world.installed.push(install.clone()));
        install
    }

    /// An app that is running already, with these children. [`App::add`] says how they are written.
    pub fn run(&self, name: &str, bundle_id: &str, children: &[Json]) -> u32 {
        let children = children.to_vec();
        let fill = move |app: &mut App, _: &Launch| {
            children.iter().for_each(|child| _ = app.add(0, child))
        };
        self.open(&self.install(name, bundle_id, fill), &Launch::default())
    }

    /// Starts an app in the background, as if the user had opened it.
    pub fn open(&self, install: &Install, launch: &Launch) -> u32 {
        world(|world| {
            let app = world.start(install);
            (install.on_launch)(app, launch);
            app.pid
        })
    }

    pub fn references(&self) -> usize {
        heap::live()
    }
}

impl Drop for FakeMac {
    fn drop(&mut self) {
        Platform::set_fake_mac(false);
        if !std::thread::panicking() {
            assert_eq!(heap::live(), 0, "references have leaked");
            assert_eq!(WORLD.take().sources, [], "a source is still on the run loop");
        }
    }
}

#[cfg(test)]
#[allow(unsafe_code)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "leaked")]
    fn the_fake_notices_a_leak() {
        let _mac = FakeMac::boot();
        // SAFETY: the fake follows no pointer of its own.
        unsafe { sys::AXUIElementCreateSystemWide() };
    }

    #[test]
    #[should_panic(expected = "released")]
    fn the_fake_notices_a_double_release() {
        // SAFETY: the fake follows no pointer of its own.
        unsafe {
            let element = sys::AXUIElementCreateSystemWide();
            (0..2).for_each(|_| sys::CFRelease(element.cast()));
        }
    }
}
