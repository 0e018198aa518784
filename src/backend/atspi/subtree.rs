//! What Chromium says of a whole subtree in one answer.
//!
//! A page that has been loaded since accessibility was turned on is missing from the app's items.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use fnv::FnvHashMap;

use zbus::zvariant::serialized::{Context, Data};
use zbus::zvariant::{LE, Type, as_value};

use super::bus::{Bus, COLLECTION};
use super::items::{Item, Offers, match_rule};
use super::names;
use super::node;
use crate::backend::{Error, Handle, Result};
use crate::tree::Role;

const SIGNATURE: &str = "a((so)a{sv})";
const PROPERTIES: [&str; 5] = ["Name", "Description", "ChildCount", "Attributes", "AccessibleId"];

#[derive(serde::Deserialize, Type)]
#[serde(rename_all = "PascalCase")]
#[zvariant(signature = "a{sv}")]
pub struct Description {
    #[serde(with = "as_value")]
    name: String,
    #[serde(with = "as_value")]
    description: String,
    #[serde(with = "as_value")]
    child_count: i32,
    #[serde(with = "as_value")]
    pub attributes: BTreeMap<String, String>,
    #[serde(with = "as_value", default)]
    pub accessible_id: String,
    #[serde(skip)]
    pub children: Vec<Handle>,
}

/// The descriptions that one capture has been given, and has not used yet.
#[derive(Default)]
pub struct Subtrees {
    unused: RefCell<FnvHashMap<Handle, Description>>,
    were_withheld: Cell<bool>,
}

impl Subtrees {
    pub fn take(&self, element: &Handle) -> Option<Description> {
        self.unused.borrow_mut().remove(element)
    }

    pub fn are_given(&self) -> bool {
        !self.were_withheld.get()
    }

    /// `GetTree` is not documented, so any other answer is taken for none.
    pub async fn ask(&self, bus: &Bus, root: &Handle) -> Result<Option<Description>> {
        let request = (match_rule(Vec::new()), &PROPERTIES[..]);
        let reply = match bus.call_on_peer(root, COLLECTION, "GetTree", &request).await {
            Err(Error::Unsupported(_)) => Default::default(),
            reply => reply?,
        };
        let data = Data::new(&reply.body[..], Context::new_dbus(LE, 0));
        let entries: Vec<((&str, &str), Description)> = (reply.signature == SIGNATURE)
            .then(|| data.deserialize_for_signature(SIGNATURE).ok())
            .flatten()
            .map_or_else(Vec::new, |(all, _)| all);
        let mut all = Vec::new();
        // They come in preorder, so backwards each one's children are the last that are still without a parent.
        let mut orphans: Vec<Handle> = Vec::new();
        for ((_, path), mut described) in entries.into_iter().rev() {
            let count = usize::try_from(described.child_count).ok();
            let Some(first) = count.and_then(|count| orphans.len().checked_sub(count)) else {
                orphans.clear();
                break;
            };
            described.children = orphans.drain(first..).rev().collect();
            orphans.push(root.sibling(path));
            all.push((root.sibling(path), described));
        }
        if orphans == [root.clone()] {
            self.unused.borrow_mut().extend(all);
        } else {
            self.were_withheld.set(true);
        }
        Ok(self.take(root))
    }
}

impl Description {
    /// It lacks the role, the states and the interfaces.
    pub async fn item(&self, bus: &Bus, element: &Handle) -> Result<Item> {
        let (role, states) = node::role_and_states(bus, element).await?;
        let kind = Role::parse(names::role(role).unwrap_or_default());
        // On a page, the most common kinds of element always have the same interfaces.
        let is_plain = matches!(
            kind.family(),
            Role::Text
                | Role::Button
                | Role::Link
                | Role::Heading
                | Role::Paragraph
                | Role::Row
                | Role::Cell
                | Role::Tab
                | Role::Group
        );
        let offers = match is_plain && self.is_on_page(role) {
            true => Offers { text: true, value: false, actions: true, bounds: true },
            false => Offers::among(&node::interfaces(bus, element).await?),
        };
        let is_secret = kind == Role::Password;
        let [name, description] = [&self.name, &self.description]
            .map(|text| if is_secret { String::new() } else { text.clone() });
        Ok(Item {
            parent: String::new(),
            index: -1,
            children: self.child_count,
            offers,
            name,
            role,
            description,
            states,
        })
    }

    fn is_on_page(&self, role: u32) -> bool {
        self.attributes.contains_key("tag") || names::role(role) == Some("static")
    }
}
