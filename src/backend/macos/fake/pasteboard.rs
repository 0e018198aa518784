//! The pasteboard of the fake Mac.

use std::cell::RefCell;

use crate::backend::macos::clipboard::Item;

thread_local!(static BOARD: RefCell<(Vec<Item>, isize)> = RefCell::default());

pub fn read() -> Option<Vec<Item>> {
    BOARD.with_borrow(|(items, _)| Some(items.clone()))
}

pub fn write(items: &[Item]) -> bool {
    BOARD.with_borrow_mut(|board| *board = (items.to_vec(), board.1 + 1));
    true
}

pub fn change_count() -> isize {
    BOARD.with_borrow(|(_, count)| *count)
}
