//! vent's own windows. The prompt and the menu-bar list block the main thread, so each runs in its own process.

use std::cell::RefCell;
use std::sync::mpsc;
use std::time::Duration;

use objc2::rc::Retained;
use objc2::runtime::ProtocolObject;
use objc2::{DefinedClass, MainThreadMarker, MainThreadOnly, define_class, msg_send, sel};
use objc2_app_kit::{
    NSAlert, NSAlertSecondButtonReturn, NSApplication, NSApplicationActivationPolicy,
    NSBackingStoreType, NSColor, NSMenu, NSMenuDelegate, NSMenuItem, NSScreen, NSStatusBar,
    NSVariableStatusItemLength, NSWindow, NSWindowStyleMask,
};
use objc2_core_graphics::CGEvent;
use objc2_foundation::{NSObject, NSObjectProtocol, NSPoint, NSRect, NSSize, NSString, ns_string};

use super::host::on_main_thread;
use crate::backend::macos::outside::Switches;
use crate::tree::Bounds;

fn application(main: MainThreadMarker) -> Retained<NSApplication> {
    let app = NSApplication::sharedApplication(main);
    app.setActivationPolicy(NSApplicationActivationPolicy::Accessory);
    app
}

/// `None` on timeout. The alert then stays open until the process exits.
pub fn alert(question: String, detail: String, limit: Duration) -> Option<bool> {
    let (sender, answer) = mpsc::channel();
    on_main_thread(move || {
        let Some(main) = MainThreadMarker::new() else { return };
        #[allow(deprecated)]
        application(main).activateIgnoringOtherApps(true);
        let alert = NSAlert::new(main);
        alert.setMessageText(&NSString::from_str(&question));
        alert.setInformativeText(&NSString::from_str(&detail));
        // By default, Return would press the first button.
        alert.addButtonWithTitle(ns_string!("Deny")).setKeyEquivalent(ns_string!("\u{1b}"));
        let allow = alert.addButtonWithTitle(ns_string!("Allow"));
        allow.setKeyEquivalent(ns_string!(""));
        allow.setRefusesFirstResponder(true);
        let _ = sender.send(alert.runModal() == NSAlertSecondButtonReturn);
    });
    answer.recv_timeout(limit).ok()
}

define_class!(
    // SAFETY: `NSObject` asks nothing of a subclass, and this one has no `Drop`.
    #[unsafe(super(NSObject))]
    #[thread_kind = MainThreadOnly]
    #[ivars = Box<dyn Switches>]
    struct List;

    // SAFETY: the protocol has no method that must be given.
    unsafe impl NSObjectProtocol for List {}

    // SAFETY: the method has the protocol's signature.
    unsafe impl NSMenuDelegate for List {
        #[unsafe(method(menuNeedsUpdate:))]
        fn fill(&self, menu: &NSMenu) {
            menu.removeAllItems();
            for ((title, is_on), tag) in self.ivars().list().into_iter().zip(0..) {
                // SAFETY: this class has that action, and the object outlives the menu.
                let item = unsafe {
                    let item = NSMenuItem::initWithTitle_action_keyEquivalent(NSMenuItem::alloc(self.mtm()), &NSString::from_str(&title), Some(sel!(flip:)), ns_string!(""));
                    item.setTarget(Some(self));
                    item
                };
                item.setTag(tag);
                item.setState(is_on.into());
                menu.addItem(&item);
            }
        }
    }

    impl List {
        #[unsafe(method(menuDidClose:))]
        fn close(&self, _menu: &NSMenu) {
            self.ivars().close();
        }

        #[unsafe(method(flip:))]
        fn flip(&self, item: &NSMenuItem) {
            self.ivars().flip(item.tag() as usize);
        }
    }
);

/// Shows the menu-bar item until the process exits.
pub fn menu_bar(switches: Box<dyn Switches>) {
    on_main_thread(move || {
        let Some(main) = MainThreadMarker::new() else { return };
        let app = application(main);
        let menu = NSMenu::new(main);
        // SAFETY: that is `NSObject`'s initialiser.
        let list: Retained<List> =
            unsafe { msg_send![super(List::alloc(main).set_ivars(switches)), init] };
        menu.setDelegate(Some(ProtocolObject::from_ref(&*list)));
        let item = NSStatusBar::systemStatusBar().statusItemWithLength(NSVariableStatusItemLength);
        item.button(main).iter().for_each(|button| button.setTitle(ns_string!("vent")));
        item.setMenu(Some(&menu));
        app.run();
    });
}

/// From the top left of the main screen, as accessibility counts.
pub fn pointer() -> Option<[i32; 2]> {
    let at = CGEvent::location(Some(&*CGEvent::new(None)?));
    Some([at.x as i32, at.y as i32])
}

/// Shows a red window at each place, above menus, and closes those of the last call.
pub fn replace_bars(places: Vec<Bounds>) {
    const ABOVE_MENUS: isize = 102;
    thread_local!(static BARS: RefCell<Vec<Retained<NSWindow>>> = const { RefCell::new(Vec::new()) });
    on_main_thread(move || {
        let Some(main) = MainThreadMarker::new() else { return };
        application(main);
        // AppKit counts from the bottom of the first screen.
        let Some(screen) = NSScreen::screens(main).firstObject() else { return };
        let show = |place: Bounds| {
            let [x, y, width, height] = place.map(f64::from);
            let corner = NSPoint::new(x, screen.frame().size.height - y - height);
            // SAFETY: closing does not release it, so the reference that is kept here stays valid.
            let window = unsafe {
                let window = NSWindow::initWithContentRect_styleMask_backing_defer(
                    NSWindow::alloc(main),
                    NSRect::new(corner, NSSize::new(width, height)),
                    NSWindowStyleMask::Borderless,
                    NSBackingStoreType::Buffered,
                    false,
                );
                window.setReleasedWhenClosed(false);
                window
            };
            window.setBackgroundColor(Some(&NSColor::redColor()));
            window.setIgnoresMouseEvents(true);
            window.setLevel(ABOVE_MENUS);
            window.orderFrontRegardless();
            window
        };
        BARS.replace(places.into_iter().map(show).collect())
            .iter()
            .for_each(|window| window.close());
    });
}
