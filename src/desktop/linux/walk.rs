//! Reads an app's tree with many calls in flight.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, try_join};

use super::bus::{ACCESSIBLE, ACTION, Bus, COMPONENT, TEXT, VALUE};
use super::names;
use crate::desktop::walk::{self, Walk};
use crate::desktop::{CAPTURED_CHARACTERS, Capture, Error, Handle, Result};
use crate::tree::{Node, Role};

/// How many elements are being read at a time.
const IN_FLIGHT: usize = 16;
const MAX_CHILDREN: i32 = walk::MAX_CHILDREN as i32;
const FIRST_FEW: i32 = walk::FIRST_FEW as i32;
const MAX_ACTIONS: i32 = 32;
const MAX_TEXT: i32 = CAPTURED_CHARACTERS as i32;

/// An element may lack any property, and Qt calls a missing interface an unknown object.
pub fn optional<T: Default>(answer: Result<T>) -> Result<T> {
    match answer {
        Err(Error::Unsupported(_) | Error::Gone("element")) => Ok(T::default()),
        answer => answer,
    }
}

pub async fn interfaces(bus: &Bus, element: &Handle) -> Result<Vec<String>> {
    optional(bus.call(element, ACCESSIBLE, "GetInterfaces", &()).await)
}

pub async fn read(bus: &Bus, element: &Handle) -> Result<Node> {
    let text = async |name| optional(bus.text_property(element, ACCESSIBLE, name).await);
    let (role, states, attributes, interfaces) = try_join!(
        bus.call::<u32>(element, ACCESSIBLE, "GetRole", &()),
        async { optional(bus.call::<Vec<u32>>(element, ACCESSIBLE, "GetState", &()).await) },
        async {
            optional(
                bus.call::<BTreeMap<String, String>>(element, ACCESSIBLE, "GetAttributes", &())
                    .await,
            )
        },
        interfaces(bus, element),
    )?;
    let role = match names::role(role) {
        Some(name) => name.to_owned(),
        None => optional(bus.call(element, ACCESSIBLE, "GetRoleName", &()).await)?,
    };
    let mut node = Node::new(if role.is_empty() { "unknown" } else { &role });
    node.states = Some(names::states(&states));
    node.attributes = attributes;
    node.attributes
        .retain(|key, value| names::ATTRIBUTES.contains(&key.as_str()) && !value.is_empty());
    node.attributes.retain(|key, value| key != "display" || value == "inline");
    let mut node = node.finished();
    if node.role == Role::Password {
        return Ok(node);
    }
    let has = |interface: &str| interfaces.iter().any(|name| name == interface);
    let identifier;
    (node.name, node.description, identifier, node.value, node.actions, node.bounds) = try_join!(
        text("Name"),
        text("Description"),
        text("AccessibleId"),
        async { optional(value(bus, element, has(TEXT), has(VALUE)).await) },
        async { if has(ACTION) { optional(actions(bus, element).await) } else { Ok(Vec::new()) } },
        async { if has(COMPONENT) { optional(bounds(bus, element).await) } else { Ok(None) } },
    )?;
    // A browser gives the page's own id as an attribute, and may put a counter in AccessibleId.
    let is_web = node.attributes.contains_key("tag");
    node.identifier =
        node.attributes.remove("id").unwrap_or(if is_web { String::new() } else { identifier });
    Ok(node)
}

async fn value(bus: &Bus, element: &Handle, has_text: bool, has_value: bool) -> Result<String> {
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
    const IN_WINDOW: u32 = 1;
    let sides: (i32, i32, i32, i32) =
        bus.call(element, COMPONENT, "GetExtents", &(IN_WINDOW,)).await?;
    Ok(Some(sides.into()))
}

/// The children, and whether some were left out.
async fn children(bus: &Bus, element: &Handle) -> Result<(Vec<Handle>, bool)> {
    let count = optional(bus.property::<i32>(element, ACCESSIBLE, "ChildCount").await)?;
    let listed = match count {
        0 => return Ok((Vec::new(), false)),
        1..=MAX_CHILDREN => optional(bus.children(element).await)?,
        _ => Vec::new(),
    };
    if !listed.is_empty() {
        return Ok((listed, false));
    }
    let first =
        (0..count.min(FIRST_FEW)).map(async |index| optional(bus.child(element, index).await));
    Ok((
        try_join_all(first).await?.into_iter().flatten().collect(),
        !(0..=FIRST_FEW).contains(&count),
    ))
}

pub async fn surfaces(bus: &Bus, root: &Handle) -> Result<Vec<(Handle, Node)>> {
    let read =
        async |window: Handle| optional(read(bus, &window).await.map(|node| Some((window, node))));
    let all = try_join_all(children(bus, root).await?.0.into_iter().map(read)).await?;
    let is_surface = |node: &Node| {
        node.role == Role::Window || node.role.is_dialog() || node.native_role == "filler"
    };
    Ok(all
        .into_iter()
        .flatten()
        .filter(|(_, node)| is_surface(node) && node.has_state("visible"))
        .collect())
}

pub async fn capture(bus: &Bus, root: Handle) -> Result<Capture> {
    let (mut walk, mut reading) = (Walk::new(root), FuturesUnordered::new());
    loop {
        while reading.len() < IN_FLIGHT {
            let Some((at, handle)) = walk.next_unread() else { break };
            reading
                .push(async move { (at, try_join!(read(bus, &handle), children(bus, &handle))) });
        }
        let Some((at, answer)) = reading.next().await else { break };
        match answer {
            Ok((node, (found, cut_short))) => {
                walk.record(at, Node { cut_short, ..node }, found.into_iter())
            }
            Err(Error::Gone("element") | Error::Unsupported(_)) if at > 0 => {}
            Err(error) => return Err(error),
        }
    }
    Ok(walk.finish())
}
