//! Counted objects. A pointer is only a number, so a mistake with one is a panic and not a crash.

use std::cell::RefCell;
use std::collections::HashMap;

use super::Datum;

/// Objects that Core Foundation never frees.
pub const FALSE: usize = 16;
pub const TRUE: usize = 32;
pub const RUN_LOOP: usize = 48;
pub const DEFAULT_MODE: usize = 64;
const FIRST: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Object {
    String(Vec<u16>),
    Number(f64),
    Boolean(bool),
    Null,
    Array(Vec<usize>),
    Dictionary(Vec<(&'static str, usize)>),
    /// An `AXValue` of this type.
    Wrapped(u32, [f64; 2]),
    Element {
        pid: u32,
        token: usize,
    },
    /// An observer or an input source, which owns the object that a `Get` call gives out.
    Owner {
        pid: u32,
        owned: usize,
    },
    Event {
        key: u16,
        is_down: bool,
        flags: u64,
        text: Vec<u16>,
    },
    Opaque(u32),
}

#[derive(Default)]
struct Heap {
    made: usize,
    objects: HashMap<usize, (Object, usize)>,
}

thread_local!(static HEAP: RefCell<Heap> = RefCell::default());

pub fn live() -> usize {
    HEAP.with_borrow(|heap| heap.objects.len())
}

pub fn make(object: Object) -> usize {
    HEAP.with_borrow_mut(|heap| {
        heap.made += 16;
        heap.objects.insert(FIRST + heap.made, (object, 1));
        FIRST + heap.made
    })
}

pub fn edit<T>(at: usize, work: impl FnOnce(&mut Object, &mut usize) -> T) -> T {
    match at {
        0 => panic!("a null pointer was passed to Core Foundation"),
        FALSE | TRUE => work(&mut Object::Boolean(at == TRUE), &mut 2),
        RUN_LOOP => work(&mut Object::Opaque(0), &mut 2),
        DEFAULT_MODE => work(&mut Object::String(Vec::new()), &mut 2),
        _ => HEAP.with_borrow_mut(|heap| {
            let (object, count) =
                heap.objects.get_mut(&at).expect("the object was already released");
            work(object, count)
        }),
    }
}

pub fn get(at: usize) -> Object {
    edit(at, |object, _| object.clone())
}

pub fn retain(at: usize) -> usize {
    edit(at, |_, count| *count += 1);
    at
}

pub fn release(at: usize) {
    let left = edit(at, |_, count| {
        *count -= 1;
        *count
    });
    if left == 0 {
        match HEAP.with_borrow_mut(|heap| heap.objects.remove(&at)).unwrap().0 {
            Object::Array(items) => items.into_iter().for_each(release),
            Object::Dictionary(entries) => {
                entries.into_iter().for_each(|(_, value)| release(value))
            }
            Object::Owner { owned, .. } => release(owned),
            _ => {}
        }
    }
}

pub fn text(at: usize) -> String {
    let Object::String(units) = get(at) else { panic!("a string was wanted") };
    String::from_utf16_lossy(&units)
}

/// Allocates a value from the app with this pid, with a reference count of one.
pub fn store(pid: u32, datum: &Datum) -> usize {
    make(match datum {
        Datum::Flag(flag) => return if *flag { TRUE } else { FALSE },
        Datum::Null => Object::Null,
        Datum::Text(text) => Object::String(text.encode_utf16().collect()),
        Datum::Units(units) => Object::String(units.clone()),
        Datum::Number(number) => Object::Number(*number),
        Datum::Wrapped(kind, pair) => Object::Wrapped(*kind, *pair),
        Datum::Element(token) => Object::Element { pid, token: *token },
        Datum::List(items) => Object::Array(items.iter().map(|item| store(pid, item)).collect()),
    })
}

pub fn load(at: usize) -> Datum {
    match get(at) {
        Object::String(_) => Datum::Text(text(at)),
        Object::Number(number) => Datum::Number(number),
        Object::Boolean(flag) => Datum::Flag(flag),
        Object::Wrapped(kind, pair) => Datum::Wrapped(kind, pair),
        Object::Element { token, .. } => Datum::Element(token),
        Object::Array(items) => Datum::List(items.into_iter().map(load).collect()),
        other => panic!("{other:?} cannot be sent to an app"),
    }
}
