//! Core Foundation's strings, numbers and collections.

pub use core_foundation_sys::array::{CFArrayCallBacks, CFArrayRef};
pub use core_foundation_sys::base::{CFAllocatorRef, CFIndex, CFRange, CFTypeID, CFTypeRef};
use core_foundation_sys::data::CFDataRef;
use core_foundation_sys::dictionary::CFDictionaryRef;
pub use core_foundation_sys::number::{CFBooleanRef, CFNumberRef, kCFNumberFloat64Type};
pub use core_foundation_sys::string::{CFStringRef, kCFStringEncodingUTF8};

use super::*;

pub trait Type {}
impl<T> Type for T {}

/// An owned reference, as in objc2-core-foundation. `T` has no size, so any address is valid for it.
pub struct CFRetained<T>(NonNull<T>);

impl<T> CFRetained<T> {
    pub(super) fn new(object: Object) -> Option<Self> {
        NonNull::new(heap::make(object) as *mut T).map(Self)
    }

    pub fn into_raw(this: Self) -> NonNull<T> {
        std::mem::ManuallyDrop::new(this).0
    }
}

impl<T> std::ops::Deref for CFRetained<T> {
    type Target = T;

    fn deref(&self) -> &T {
        const { assert!(size_of::<T>() == 0) };
        // SAFETY: `T` has no size, and the address is not null.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Drop for CFRetained<T> {
    fn drop(&mut self) {
        heap::release(self.0.as_ptr() as usize);
    }
}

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
    open!(dictionary, Object::Dictionary(all) => all.iter().find(|(name, _)| *name == key).map_or(0, |entry| entry.1) as _)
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
