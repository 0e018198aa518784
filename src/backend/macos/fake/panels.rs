//! The alert and the menu-bar list of the fake Mac.

use crate::backend::macos::outside::Switches;

pub fn alert(_: String, _: String, _: std::time::Duration) -> Option<bool> {
    super::world(|world| world.allows)
}

/// Acts as a user who opens the menu and picks its first item.
pub fn menu_bar(switches: Box<dyn Switches>) {
    let all = switches.list();
    switches.close();
    all.first().into_iter().for_each(|_| switches.flip(0));
}
