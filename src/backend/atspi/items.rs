//! What an app says of many elements in one answer. It reads them as it answers, so none is stale.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use atspi_common::State;
use fnv::FnvHashMap;
use futures_util::try_join;
use zbus::zvariant::serialized::{Context, Data};
use zbus::zvariant::{LE, OwnedObjectPath};

use super::bus::{ACCESSIBLE, ACTION, Bus, COLLECTION, COMPONENT, TEXT, VALUE};
use super::names;
use super::node::{self, optional};
use crate::backend::{Handle, Result};
use crate::tree::Role;

const SIGNATURE: &str = "a((so)(so)(so)iiassusau)";
type Reference<'a> = (&'a str, &'a str);
type Entry<'a> = (
    Reference<'a>,
    Reference<'a>,
    Reference<'a>,
    i32,
    i32,
    Vec<&'a str>,
    &'a str,
    u32,
    &'a str,
    Vec<u32>,
);

/// Which of the interfaces that a read uses an element has.
#[derive(Clone, Copy, PartialEq)]
pub struct Offers {
    pub text: bool,
    pub value: bool,
    pub actions: bool,
    pub bounds: bool,
}

impl Offers {
    pub fn among(interfaces: &[impl AsRef<str>]) -> Self {
        let [text, value, actions, bounds] = [TEXT, VALUE, ACTION, COMPONENT]
            .map(|name| interfaces.iter().any(|interface| interface.as_ref() == name));
        Self { text, value, actions, bounds }
    }
}

#[derive(Clone)]
pub struct Item {
    pub parent: String,
    /// Its place in its parent, and how many children it has. Either is -1 if the app does not say.
    pub index: i32,
    pub children: i32,
    pub offers: Offers,
    pub name: String,
    pub role: u32,
    pub description: String,
    pub states: Vec<u32>,
}

/// By object path. Some of an app's elements, such as the cells of a table, are never among them.
#[derive(Default)]
pub struct Items {
    owner: String,
    answer: Vec<u8>,
    all: FnvHashMap<String, Arc<Item>>,
    /// How many of them name each parent.
    child_counts: FnvHashMap<String, usize>,
}

/// Only a view that manages its descendants marks them so.
pub fn is_item_of_view(role: u32, states: &[u32]) -> bool {
    let role = Role::parse(names::role(role).unwrap_or_default());
    matches!(role, Role::Cell | Role::ListItem | Role::TreeItem)
        && names::has_state(states, State::Transient)
}

impl Item {
    /// For an element that is not among the items.
    pub async fn ask(bus: &Bus, element: &Handle, earlier: Option<&Self>) -> Result<Self> {
        let (role, states) = node::role_and_states(bus, element).await?;
        let is_secret = names::role(role).is_some_and(|name| Role::parse(name) == Role::Password);
        let text = async |name| {
            if is_secret {
                Ok(String::new())
            } else {
                optional(bus.text_property(element, ACCESSIBLE, name).await)
            }
        };
        let is_bare = bus.is_qt && is_item_of_view(role, &states);
        let offers = async {
            if is_bare {
                return Ok(Offers::among(&[ACTION, COMPONENT]));
            }
            match earlier.filter(|earlier| earlier.role == role) {
                Some(earlier) => Ok(earlier.offers),
                None => node::interfaces(bus, element).await.map(|all| Offers::among(&all)),
            }
        };
        let count = async { if is_bare { Ok(0) } else { node::child_count(bus, element).await } };
        let (name, description, children, offers) =
            try_join!(text("Name"), text("Description"), count, offers)?;
        Ok(Self {
            parent: String::new(),
            index: -1,
            children,
            offers,
            name,
            role,
            description,
            states,
        })
    }

    /// Whether it is the same element in the same place. Its states may differ.
    pub fn is_like(&self, other: &Self) -> bool {
        self.is_placed_like(other)
            && (self.role, &self.name, &self.description, self.offers)
                == (other.role, &other.name, &other.description, other.offers)
    }

    pub fn is_placed_like(&self, other: &Self) -> bool {
        (&self.parent, self.index) == (&other.parent, other.index)
    }
}

impl Items {
    /// Only apps with a peer connection of their own are known to answer this truly.
    pub async fn of(bus: &Bus, owner: &str, earlier: &Rc<Self>) -> Result<Rc<Self>> {
        let cache = Handle::named(owner, "/org/a11y/atspi/cache");
        let reply = match bus.has_peer() {
            true => {
                optional(bus.call_on_peer(&cache, "org.a11y.atspi.Cache", "GetItems", &()).await)?
            }
            false => Default::default(),
        };
        if reply.signature != SIGNATURE {
            return Ok(Rc::default());
        }
        if reply.body == earlier.answer {
            return Ok(Rc::clone(earlier));
        }
        let data = Data::new(&reply.body[..], Context::new_dbus(LE, 0));
        let mut items = Self::default();
        let entries: Vec<Entry> =
            data.deserialize_for_signature(SIGNATURE).map(|(all, _)| all).unwrap_or_default();
        for (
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
        ) in entries
        {
            let [path, parent, name, description] =
                [path, parent, name, description].map(str::to_owned);
            *items.child_counts.entry(parent.clone()).or_default() += 1;
            items.all.insert(
                path,
                Arc::new(Item {
                    parent,
                    index,
                    children,
                    offers: Offers::among(&interfaces),
                    name,
                    role,
                    description,
                    states,
                }),
            );
        }
        Ok(Rc::new(Self { owner: owner.to_owned(), answer: reply.body.clone(), ..items }))
    }

    pub fn get(&self, element: &Handle) -> Option<&Arc<Item>> {
        self.all.get(&*element.object).filter(|_| *element.owner == self.owner)
    }

    pub fn child_count_of(&self, element: &Handle) -> usize {
        self.child_counts.get(&*element.object).copied().unwrap_or(0)
    }
}

pub type MatchRule = (
    Vec<i32>,
    i32,
    HashMap<&'static str, &'static str>,
    i32,
    Vec<i32>,
    i32,
    Vec<&'static str>,
    i32,
    bool,
);
pub const IN_TREE_ORDER: u32 = 1;

/// It fits the elements that have any of these roles, or with none given, all.
pub fn match_rule(roles: Vec<i32>) -> MatchRule {
    const ALL: i32 = 1;
    const ANY: i32 = 2;
    let of_roles = if roles.is_empty() { ALL } else { ANY };
    (Vec::new(), ALL, HashMap::new(), ALL, roles, of_roles, Vec::new(), ALL, false)
}

/// Has the app search below an element. There is no answer if it cannot.
pub async fn holds_any(bus: &Bus, element: &Handle, families: &[Role]) -> Result<Option<bool>> {
    let Some(roles) = names::role_set(families).filter(|_| bus.has_peer()) else { return Ok(None) };
    let rule = match_rule(roles);
    let found = bus
        .call::<Vec<(String, OwnedObjectPath)>>(
            element,
            COLLECTION,
            "GetMatches",
            &(rule, IN_TREE_ORDER, 1, true),
        )
        .await;
    optional(found.map(|found| Some(!found.is_empty())))
}
