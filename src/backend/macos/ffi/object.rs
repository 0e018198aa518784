//! One counted reference to a Core Foundation object.

use std::hash::{Hash, Hasher};
use std::ptr::{self, NonNull};

use crate::backend::macos::sys::{self, CFIndex, CFRange, CFTypeID, CFTypeRef};

#[derive(Debug)]
pub struct Object(NonNull<std::ffi::c_void>);

impl Object {
    /// # Safety
    /// `raw` is null, or a reference that the caller owns and gives up.
    pub unsafe fn owned(raw: CFTypeRef) -> Option<Self> {
        NonNull::new(raw.cast_mut()).map(Self)
    }

    /// # Safety
    /// `raw` is null, or an object that is alive.
    pub unsafe fn retained(raw: CFTypeRef) -> Option<Self> {
        // SAFETY: the object is alive, and the count that is added here is ours.
        NonNull::new(raw.cast_mut()).and_then(|_| unsafe { Self::owned(sys::CFRetain(raw)) })
    }

    pub fn adopt<T: sys::Type>(object: sys::CFRetained<T>) -> Self {
        Self(sys::CFRetained::into_raw(object).cast())
    }

    /// The pointer, as the type that a function takes. It is valid while `self` is.
    pub fn raw<T>(&self) -> *mut T {
        self.0.as_ptr().cast()
    }

    pub fn kind(&self) -> CFTypeID {
        // SAFETY: the object is alive.
        unsafe { sys::CFGetTypeID(self.raw()) }
    }

    pub fn string(text: &str) -> Option<Self> {
        let bytes = text.as_ptr();
        let length = text.len() as CFIndex;
        // SAFETY: the bytes are copied, and the result of a `Create` call is ours.
        unsafe {
            let utf8 = sys::kCFStringEncodingUTF8;
            Self::owned(sys::CFStringCreateWithBytes(ptr::null(), bytes, length, utf8, 0).cast())
        }
    }

    pub fn array(items: &[Self]) -> Option<Self> {
        let items: Vec<CFTypeRef> = items.iter().map(|item| item.0.as_ptr().cast_const()).collect();
        let count = items.len() as CFIndex;
        let callbacks = sys::array_callbacks();
        // SAFETY: the items are alive and the callbacks retain them. The result of `Create` is ours.
        unsafe {
            Self::owned(sys::CFArrayCreate(ptr::null(), items.as_ptr(), count, callbacks).cast())
        }
    }

    /// An app's text may hold half a surrogate pair, which has no UTF-8, so it is read as UTF-16.
    pub fn text(&self) -> Option<String> {
        // SAFETY: it is checked to be a string, and the buffer has room for the range.
        unsafe {
            (self.kind() == sys::CFStringGetTypeID()).then_some(())?;
            let length = sys::CFStringGetLength(self.raw());
            let mut units = vec![0; length as usize];
            let whole = CFRange { location: 0, length };
            sys::CFStringGetCharacters(self.raw(), whole, units.as_mut_ptr());
            Some(String::from_utf16_lossy(&units))
        }
    }

    /// An item is `None` where the array holds a null pointer.
    pub fn items(&self) -> Option<Vec<Option<Self>>> {
        // SAFETY: it is checked to be an array, which keeps its items alive until they are retained.
        unsafe {
            (self.kind() == sys::CFArrayGetTypeID()).then_some(())?;
            let item = |index| Self::retained(sys::CFArrayGetValueAtIndex(self.raw(), index));
            Some((0..sys::CFArrayGetCount(self.raw())).map(item).collect())
        }
    }

    pub fn entry(&self, key: &str) -> Option<Self> {
        let key = Self::string(key)?;
        // SAFETY: it is checked to be a dictionary, which keeps the value alive until it is retained.
        unsafe {
            (self.kind() == sys::CFDictionaryGetTypeID()).then_some(())?;
            Self::retained(sys::CFDictionaryGetValue(self.raw(), key.raw()))
        }
    }
}

impl Clone for Object {
    fn clone(&self) -> Self {
        // SAFETY: the object is alive, and the copy owns the added count.
        unsafe { sys::CFRetain(self.raw()) };
        Self(self.0)
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this gives up the one count that is ours.
        unsafe { sys::CFRelease(self.raw()) }
    }
}

/// Each read returns a new reference, so pointers cannot be compared. This does not contact the app.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: both are alive.
        unsafe { sys::CFEqual(self.raw(), other.raw()) != 0 }
    }
}

impl Eq for Object {}

impl Hash for Object {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // SAFETY: the object is alive.
        unsafe { sys::CFHash(self.raw()) }.hash(hasher);
    }
}
