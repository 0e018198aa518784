//! Reads one element: first what it is, and then only the parts that are asked for.

use std::collections::BTreeMap;

use atspi_common::RelationType;
use futures_util::future::try_join_all;
use futures_util::try_join;

use super::bus::{ACCESSIBLE, ACTION, Bus, COMPONENT, TEXT, VALUE};
use super::items::{Item, Offers};
use super::names;
use super::subtree::Description;
use crate::backend::{CAPTURED_CHARACTERS, Error, Handle, Result};
use crate::tree::{Bounds, LABELLED_BY, Node, Role};

pub const ON_SCREEN: u32 = 0;
pub const IN_WINDOW: u32 = 1;
pub const TOOLKIT: &str = "toolkit";
const MAX_ACTIONS: i32 = 32;
const MAX_TEXT: i32 = CAPTURED_CHARACTERS as i32;

/// With its names, a cell has actions and bounds too: they show that it is a toggle, and in which row.
#[derive(Clone, Copy)]
pub struct Parts {
    /// The name, description and identifier.
    pub names: bool,
    pub value: bool,
    pub actions: bool,
    pub bounds: bool,
    /// The attribute of this name, which no tree keeps.
    pub toolkit: bool,
}

impl Parts {
    pub const NONE: Self =
        Self { names: false, value: false, actions: false, bounds: false, toolkit: false };
    pub const ACTIONS: Self = Self { actions: true, ..Self::NONE };
    pub const VALUE: Self = Self { value: true, ..Self::NONE };
    pub const ALL: Self =
        Self { names: true, value: true, actions: true, bounds: true, toolkit: false };
}

/// An element may lack any property, and Qt calls a missing interface an unknown object.
pub fn optional<T: Default>(answer: Result<T>) -> Result<T> {
    match answer {
        Err(Error::Unsupported(_) | Error::ElementGone) => Ok(T::default()),
        answer => answer,
    }
}

pub async fn interfaces(bus: &Bus, element: &Handle) -> Result<Vec<String>> {
    optional(bus.call(element, ACCESSIBLE, "GetInterfaces", &()).await)
}

/// -1 if the app refuses to say.
pub async fn child_count(bus: &Bus, element: &Handle) -> Result<i32> {
    match bus.property(element, ACCESSIBLE, "ChildCount").await {
        Err(Error::Unsupported(_)) => Ok(-1),
        answer => optional(answer),
    }
}

async fn named_role(bus: &Bus, element: &Handle, role: u32) -> Result<Node> {
    let role = match names::role(role) {
        Some(name) => name.to_owned(),
        None => optional(bus.call(element, ACCESSIBLE, "GetRoleName", &()).await)?,
    };
    Ok(Node::new(if role.is_empty() { "unknown" } else { &role }))
}

pub async fn role_and_states(bus: &Bus, element: &Handle) -> Result<(u32, Vec<u32>)> {
    let states = async { optional(bus.call(element, ACCESSIBLE, "GetState", &()).await) };
    let (role, states): (u32, Vec<u32>) =
        try_join!(bus.call(element, ACCESSIBLE, "GetRole", &()), states)?;
    // Chromium goes on answering for an element that it has destroyed.
    match bus.is_chromium && names::has_state(&states, atspi_common::State::Defunct) {
        true => Err(Error::ElementGone),
        false => Ok((role, states)),
    }
}

/// Only the role and the states.
pub async fn read_basics(bus: &Bus, element: &Handle) -> Result<Node> {
    let (role, states) = role_and_states(bus, element).await?;
    Ok(Node { states: Some(names::states(&states)), ..named_role(bus, element, role).await? })
}

/// `item` is what the app has just said of the element, if it did.
pub async fn read(bus: &Bus, element: &Handle, parts: Parts, item: Option<&Item>) -> Result<Node> {
    read_rest(bus, element, parts, item, None).await
}

/// The same, for an element that may have been described with its subtree.
pub async fn read_rest(
    bus: &Bus,
    element: &Handle,
    parts: Parts,
    item: Option<&Item>,
    described: Option<Description>,
) -> Result<Node> {
    let (given, given_id) = described.map(|all| (all.attributes, all.accessible_id)).unzip();
    let head = async {
        let Some(item) = item else {
            return try_join!(read_basics(bus, element), interfaces(bus, element))
                .map(|(node, all)| (node, Offers::among(&all)));
        };
        Ok((
            Node {
                states: Some(names::states(&item.states)),
                ..named_role(bus, element, item.role).await?
            },
            item.offers,
        ))
    };
    let is_plain = bus.is_gtk_3
        && item
            .and_then(|item| names::role(item.role))
            .is_some_and(|role| role.contains("menu") || role == "separator");
    let attributes = async {
        if let Some(given) = given {
            return Ok(given);
        }
        // GTK 3 gives these no attribute but its own name, and they are most of a small app.
        if is_plain {
            return Ok(BTreeMap::from([(TOOLKIT.to_owned(), "gtk".to_owned())]));
        }
        optional(
            bus.call::<BTreeMap<String, String>>(element, ACCESSIBLE, "GetAttributes", &()).await,
        )
    };
    let ((mut node, offers), mut attributes) = try_join!(head, attributes)?;
    // Chromium can keep a number field's old text until the next key. This attribute follows at once.
    let is_number_field = is_number_field(&attributes);
    let number_text = attributes.remove("valuetext").filter(|_| is_number_field && parts.value);
    attributes.retain(|key, value| {
        (names::ATTRIBUTES.contains(&key.as_str()) || (parts.toolkit && key == TOOLKIT))
            && !value.is_empty()
            && (key != "display" || value == "inline")
    });
    node = Node { attributes, ..node }.finished();
    if node.role == Role::Password {
        return Ok(node);
    }
    let text = async |name, known: Option<&String>| match known {
        Some(known) => Ok(known.clone()),
        None if parts.names => optional(bus.text_property(element, ACCESSIBLE, name).await),
        None => Ok(String::new()),
    };
    // A browser gives the page's own id as an attribute, and may put a counter in AccessibleId.
    let is_web = node.attributes.contains_key("tag");
    let identifier = node.attributes.remove("id").or(is_web.then(String::new)).or(given_id);
    let is_cell =
        parts.names && (node.role == Role::Cell || (is_web && node.role == Role::ColumnHeader));
    // A page gives 0 as the number of an empty field, and a spreadsheet as that of an empty cell.
    let has_number = offers.value
        && !(offers.text && (node.role == Role::Cell || (is_web && node.has_state("editable"))));
    if bus.is_qt && node.role == Role::ColumnHeader && !offers.bounds {
        // Its column is hidden.
        node.states.iter_mut().for_each(|states| states.retain(|state| state != "visible"));
    }
    let is_editable = node.has_state("editable");
    let is_static = node.native_role == "static" && !is_web;
    let has_actions = offers.actions && (parts.actions || is_cell);
    let has_bounds = offers.bounds && (parts.bounds || is_cell);
    (node.name, node.description, node.identifier, node.value, node.actions, node.bounds) = try_join!(
        text("Name", item.map(|item| &item.name)),
        text("Description", item.map(|item| &item.description)),
        text("AccessibleId", identifier.as_ref()),
        async {
            match item.filter(|_| {
                bus.is_chromium && parts.value && offers.text && !has_number && !is_editable
            }) {
                Some(item) if is_static && item.children == 0 => {
                    Ok(item.name.chars().take(CAPTURED_CHARACTERS).collect())
                }
                Some(_) if is_web => optional(whole_text(bus, element).await),
                _ => {
                    value(bus, element, parts.value && offers.text, parts.value && has_number).await
                }
            }
        },
        async { if has_actions { optional(actions(bus, element).await) } else { Ok(Vec::new()) } },
        async { if has_bounds { optional(bounds(bus, element).await) } else { Ok(None) } },
    )?;
    if let Some(text) = number_text {
        node.value = text;
    }
    if bus.is_qt && node.is_item_of_view() && offers.bounds {
        place_item(bus, element, &mut node).await?;
    }
    // A browser has already put the label into the name.
    if parts.names && !is_web && node.may_have_label_element() {
        let text = optional(label_element_text(bus, element).await)?;
        node.attributes.extend((!text.is_empty()).then(|| (LABELLED_BY.to_owned(), text)));
    }
    Ok(node)
}

/// Qt calls an item invisible that is scrolled away, as it does one in a hidden column. Only the first
/// has a size, and only on the screen are its bounds right.
async fn place_item(bus: &Bus, element: &Handle, node: &mut Node) -> Result<()> {
    node.bounds = optional(extents(bus, element, ON_SCREEN).await.map(Some))?;
    if node.placed().is_some() && !node.has_state("visible") {
        node.states.iter_mut().for_each(|states| states.push("visible".to_owned()));
    }
    Ok(())
}

/// An item of one of Qt's views, of which a table has thousands. It has no children, attributes or text.
pub async fn read_item_of_view(bus: &Bus, element: &Handle, item: &Item) -> Result<Node> {
    let mut node = Node {
        name: item.name.clone(),
        description: item.description.clone(),
        states: Some(names::states(&item.states)),
        actions: vec!["Toggle".to_owned()],
        ..named_role(bus, element, item.role).await?
    };
    place_item(bus, element, &mut node).await.map(|()| node)
}

async fn label_element_text(bus: &Bus, element: &Handle) -> Result<String> {
    for label in bus.related(element, RelationType::LabelledBy).await? {
        // Qt also relates a field to the group box around it.
        if read_basics(bus, &label).await?.role == Role::Text {
            return bus.text_property(&label, ACCESSIBLE, "Name").await;
        }
    }
    Ok(String::new())
}

pub async fn value(bus: &Bus, element: &Handle, has_text: bool, has_value: bool) -> Result<String> {
    optional(text_or_number(bus, element, has_text, has_value).await)
}

/// In one message, for a text that is no longer than its children's names, which are read anyway.
async fn whole_text(bus: &Bus, element: &Handle) -> Result<String> {
    let text: String = bus.call(element, TEXT, "GetText", &(0, -1)).await?;
    Ok(text.chars().take(CAPTURED_CHARACTERS).filter(|&c| c != '\u{fffc}').collect())
}

async fn text_or_number(
    bus: &Bus,
    element: &Handle,
    has_text: bool,
    has_value: bool,
) -> Result<String> {
    if has_text {
        let length = bus.property::<i32>(element, TEXT, "CharacterCount").await?.min(MAX_TEXT);
        if length > 0 {
            let text: String = bus.call(element, TEXT, "GetText", &(0, length)).await?;
            // Containers stand in a replacement character for each child.
            return Ok(text.replace('\u{fffc}', ""));
        }
    }
    if has_value {
        return Ok(bus.property::<f64>(element, VALUE, "CurrentValue").await?.to_string());
    }
    Ok(String::new())
}

/// Asks for each name, because `GetActions` gives translated ones.
async fn actions(bus: &Bus, element: &Handle) -> Result<Vec<String>> {
    let count = bus.property::<i32>(element, ACTION, "NActions").await?.min(MAX_ACTIONS);
    try_join_all(
        (0..count).map(async |index| bus.call(element, ACTION, "GetName", &(index,)).await),
    )
    .await
}

async fn bounds(bus: &Bus, element: &Handle) -> Result<Option<[i32; 4]>> {
    // Wayland keeps screen positions from apps, so positions are relative to the window.
    extents(bus, element, IN_WINDOW).await.map(Some)
}

pub async fn extents(bus: &Bus, element: &Handle, origin: u32) -> Result<Bounds> {
    let sides: (i32, i32, i32, i32) =
        bus.call(element, COMPONENT, "GetExtents", &(origin,)).await?;
    Ok(sides.into())
}

pub fn is_number_field(attributes: &BTreeMap<String, String>) -> bool {
    attributes.get("text-input-type").is_some_and(|kind| kind == "number")
}
