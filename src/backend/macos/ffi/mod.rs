//! Safe types over the C functions. No raw pointer leaves this module.
//!
//! A reference from a `Create` or `Copy` call goes into an [`object::Object`] at once, which
//! releases it. One from a `Get` call is retained first, or used while its owner is borrowed.

#![allow(unsafe_code)]

mod element;
pub mod input;
mod object;
pub mod run_loop;
pub mod screen;
pub mod tap;
mod value;

pub use element::{AxResult, Element, is_trusted};
pub use value::{Setting, Value};
