//! The general pasteboard, as items that each have data of several types.

use objc2::runtime::ProtocolObject;
use objc2_app_kit::{NSPasteboard, NSPasteboardItem};
use objc2_foundation::{NSArray, NSData, NSString};

use crate::backend::macos::clipboard::Item;

/// `None` if any of the data cannot be read.
pub fn read() -> Option<Vec<Item>> {
    let items = NSPasteboard::generalPasteboard().pasteboardItems()?;
    items
        .iter()
        .map(|item| {
            item.types()
                .iter()
                .map(|kind| Some((kind.to_string(), item.dataForType(&kind)?.to_vec())))
                .collect()
        })
        .collect()
}

pub fn write(items: &[Item]) -> bool {
    let build = |entries: &Item| {
        let item = NSPasteboardItem::new();
        for (kind, data) in entries {
            item.setData_forType(&NSData::with_bytes(data), &NSString::from_str(kind));
        }
        ProtocolObject::from_retained(item)
    };
    let objects: Vec<_> = items.iter().map(build).collect();
    let pasteboard = NSPasteboard::generalPasteboard();
    pasteboard.clearContents();
    objects.is_empty() || pasteboard.writeObjects(&NSArray::from_retained_slice(&objects))
}

pub fn change_count() -> isize {
    NSPasteboard::generalPasteboard().changeCount()
}
