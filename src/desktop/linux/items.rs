//! What an app says of many elements in one answer. It reads them as it answers, so none is stale.

use std::collections::HashMap;

use super::bus::{Bus, COLLECTION};
use super::names;
use super::node::optional;
use crate::desktop::{Handle, Result};
use crate::tree::Role;
use zbus::zvariant::OwnedObjectPath;

type Reference = (String, OwnedObjectPath);
type Entry =
    (Reference, Reference, Reference, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

pub struct Item {
    pub parent: String,
    /// Its place in its parent, and its own children. Both are -1 where the toolkit makes them on demand.
    pub index: i32,
    pub children: i32,
    pub interfaces: Vec<String>,
    pub name: String,
    pub role: u32,
    pub description: String,
    pub states: Vec<u32>,
}

/// By object path. Some of an app's elements, such as the cells of a table, are never among them.
#[derive(Default)]
pub struct Items {
    owner: String,
    all: HashMap<String, Item>,
}

impl Item {
    /// Whether it is the same element in the same place. Its states may differ.
    pub fn is_like(&self, other: &Self) -> bool {
        self.is_placed_like(other)
            && (self.role, &self.name, &self.description, &self.interfaces)
                == (other.role, &other.name, &other.description, &other.interfaces)
    }

    pub fn is_placed_like(&self, other: &Self) -> bool {
        (&self.parent, self.index) == (&other.parent, other.index)
    }
}

impl Items {
    /// Only apps with a line of their own are known to answer this truly.
    pub async fn of(bus: &Bus, owner: &str) -> Result<Self> {
        let cache = Handle::named(owner, "/org/a11y/atspi/cache");
        let entries: Vec<Entry> = match bus.has_line() {
            true => optional(bus.call(&cache, "org.a11y.atspi.Cache", "GetItems", &()).await)?,
            false => Vec::new(),
        };
        let item = |(
            (_, path),
            _,
            (_, parent),
            index,
            children,
            interfaces,
            name,
            role,
            description,
            states,
        ): Entry| {
            (
                path.to_string(),
                Item {
                    parent: parent.to_string(),
                    index,
                    children,
                    interfaces,
                    name,
                    role,
                    description,
                    states,
                },
            )
        };
        Ok(Self { owner: owner.to_owned(), all: entries.into_iter().map(item).collect() })
    }

    pub fn get(&self, element: &Handle) -> Option<&Item> {
        self.all.get(&element.object).filter(|_| element.owner == self.owner)
    }
}

/// Has the app search below an element. There is no answer if it cannot.
pub async fn holds_any(bus: &Bus, element: &Handle, families: &[Role]) -> Result<Option<bool>> {
    const ALL: i32 = 1;
    const ANY: i32 = 2;
    const IN_TREE_ORDER: u32 = 1;
    let Some(roles) = names::role_set(families).filter(|_| bus.has_line()) else { return Ok(None) };
    let rule = (
        Vec::<i32>::new(),
        ALL,
        HashMap::<&str, &str>::new(),
        ALL,
        roles,
        ANY,
        Vec::<&str>::new(),
        ALL,
        false,
    );
    let found = bus
        .call::<Vec<Reference>>(element, COLLECTION, "GetMatches", &(rule, IN_TREE_ORDER, 1, true))
        .await;
    optional(found.map(|found| Some(!found.is_empty())))
}
