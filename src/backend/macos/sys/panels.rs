//! The prompt and the menu-bar list. Each blocks the main thread, so each runs in its own process.

use std::sync::mpsc;
use std::time::Duration;

use objc2::rc::Retained;
use objc2::runtime::ProtocolObject;
use objc2::{DefinedClass, MainThreadMarker, MainThreadOnly, define_class, msg_send, sel};
use objc2_app_kit::{
    NSAlert, NSAlertSecondButtonReturn, NSApplication, NSApplicationActivationPolicy, NSMenu,
    NSMenuDelegate, NSMenuItem, NSStatusBar, NSVariableStatusItemLength,
};
use objc2_foundation::{NSObject, NSObjectProtocol, NSString, ns_string};

use super::host::on_main_thread;
use crate::backend::macos::outside::Switches;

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
