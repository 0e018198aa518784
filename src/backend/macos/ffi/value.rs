//! Attribute values as plain data. An app may answer with any type, so each one is checked.

use std::ptr;

use super::Element;
use super::object::Object;
use crate::backend::macos::sys::{self, CFIndex, CFRange};

/// A batch holds lists of elements. Deeper lists are not needed, and could be cyclic.
const MAX_NESTING: usize = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// Null, or a type that vent does not use.
    #[default]
    Absent,
    /// In a batch, the error of this one attribute.
    Failed(i32),
    Text(String),
    /// A boolean is 0 or 1, because apps give either type for the same attribute.
    Number(f64),
    /// A point or a size.
    Pair([f64; 2]),
    Element(Element),
    List(Vec<Value>),
}

pub enum Setting<'a> {
    Text(&'a str),
    Number(f64),
    Flag(bool),
    Point([f64; 2]),
    Size([f64; 2]),
    /// A range over this many UTF-16 units from the start of a text.
    Start(usize),
    Only(&'a Element),
}

impl Value {
    pub(super) fn of(object: Option<Object>) -> Self {
        Self::nested(object, 0)
    }

    fn nested(object: Option<Object>, depth: usize) -> Self {
        let Some(object) = object else { return Self::Absent };
        let kind = object.kind();
        // SAFETY: each function gets the type that it is for, and a place of the type that it writes.
        unsafe {
            if kind == sys::AXUIElementGetTypeID() {
                return Self::Element(Element(object));
            }
            if kind == sys::CFBooleanGetTypeID() {
                return Self::Number(u8::from(sys::CFBooleanGetValue(object.raw())).into());
            }
            if kind == sys::CFNumberGetTypeID() {
                let mut number = 0.0_f64;
                let wanted = sys::kCFNumberFloat64Type;
                sys::CFNumberGetValue(object.raw(), wanted, (&raw mut number).cast());
                return Self::Number(number);
            }
            if kind == sys::AXValueGetTypeID() {
                let inner = sys::AXValueGetType(object.raw());
                let mut pair = [0.0; 2];
                let mut code = 0;
                let is_pair = [sys::kAXValueTypeCGPoint, sys::kAXValueTypeCGSize].contains(&inner);
                if is_pair && sys::AXValueGetValue(object.raw(), inner, (&raw mut pair).cast()) {
                    return Self::Pair(pair);
                }
                let is_error = inner == sys::kAXValueTypeAXError
                    && sys::AXValueGetValue(object.raw(), inner, (&raw mut code).cast());
                return if is_error { Self::Failed(code) } else { Self::Absent };
            }
        }
        let list = || {
            let items = object.items().filter(|_| depth < MAX_NESTING)?.into_iter();
            Some(Self::List(items.map(|item| Self::nested(item, depth + 1)).collect()))
        };
        object.text().map(Self::Text).or_else(list).unwrap_or_default()
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn is_true(&self) -> bool {
        self.number().is_some_and(|number| number != 0.0)
    }

    pub fn pair(&self) -> Option<[f64; 2]> {
        if let Self::Pair(pair) = self { Some(*pair) } else { None }
    }

    pub fn element(self) -> Option<Element> {
        if let Self::Element(element) = self { Some(element) } else { None }
    }

    pub fn list(self) -> Vec<Self> {
        if let Self::List(items) = self { items } else { Vec::new() }
    }

    pub fn elements(self) -> Vec<Element> {
        self.list().into_iter().filter_map(Self::element).collect()
    }
}

impl Setting<'_> {
    pub(super) fn object(&self) -> Option<Object> {
        // SAFETY: each pointer is to a value of the type that is named, which is copied. `CGPoint`
        // and `CGSize` are two doubles. The results of `Create` calls are ours.
        unsafe {
            let wrapped = |kind, inner| Object::owned(sys::AXValueCreate(kind, inner).cast());
            match self {
                Self::Text(text) => Object::string(text),
                Self::Flag(flag) => Object::retained(sys::boolean(*flag)),
                Self::Number(number) => {
                    let kind = sys::kCFNumberFloat64Type;
                    let inner = ptr::from_ref(number).cast();
                    Object::owned(sys::CFNumberCreate(ptr::null(), kind, inner).cast())
                }
                Self::Point(pair) => wrapped(sys::kAXValueTypeCGPoint, pair.as_ptr().cast()),
                Self::Size(pair) => wrapped(sys::kAXValueTypeCGSize, pair.as_ptr().cast()),
                Self::Start(length) => {
                    let range = CFRange { location: 0, length: *length as CFIndex };
                    wrapped(sys::kAXValueTypeCFRange, (&raw const range).cast())
                }
                Self::Only(element) => Object::array(std::slice::from_ref(&element.0)),
            }
        }
    }
}
