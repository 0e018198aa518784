//! One capture of an app's accessibility elements, and how its text is read.

pub mod area;
mod arena;
pub mod canvas;
pub mod file;
pub mod label;
pub mod listing;
mod node;
pub mod pool;
mod role;
pub mod run;
#[cfg(test)]
pub mod sketch;

pub use arena::{Builder, NodeId, Platform, Tree};
pub use node::{Bounds, LABELLED_BY, LOOP_ELEMENT, Node};
pub use role::Role;
