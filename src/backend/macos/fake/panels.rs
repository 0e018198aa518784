//! vent's own windows on the fake Mac.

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

pub fn pointer() -> Option<[i32; 2]> {
    super::world(|world| world.pointer)
}

pub fn replace_bars(places: Vec<crate::tree::Bounds>) {
    super::world(|world| world.outlines.push(places.clone()));
}
