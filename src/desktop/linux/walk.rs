//! Reads an app's tree with many calls in flight.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, try_join};

use super::bus::{ACCESSIBLE, ACTION, Bus, COMPONENT, TEXT, VALUE};
use super::names;
use crate::base::json::MAX_NESTING;
use crate::desktop::{CAPTURED_CHARACTERS, Capture, Error, Handle, Result};
use crate::tree::{Builder, Node, Role};

/// How many elements are being read at a time.
const IN_FLIGHT: usize = 16;
const MAX_NODES: usize = 50_000;
/// Shallow enough for any capture to be saved and read again.
const MAX_DEPTH: usize = MAX_NESTING / 2 - 10;
/// A spreadsheet claims billions of cells. Past this count, only the first few are read.
const MAX_CHILDREN: i32 = 20_000;
const FIRST_FEW: i32 = 200;
const MAX_ACTIONS: i32 = 32;
const MAX_TEXT: i32 = CAPTURED_CHARACTERS as i32;
const CAPTURE_LIMIT: Duration = Duration::from_secs(30);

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

struct Slot {
    handle: Handle,
    parent: Option<usize>,
    depth: usize,
    /// `None` until it is read, and for good if it vanished first.
    node: Option<Node>,
    children: Vec<usize>,
}

/// Breadth first, so that a capture which is cut short still has something of every window.
pub async fn capture(bus: &Bus, root: Handle) -> Result<Capture> {
    let started = Instant::now();
    let mut slots =
        vec![Slot { handle: root, parent: None, depth: 0, node: None, children: Vec::new() }];
    let (mut waiting, mut reading) = (VecDeque::from([0]), FuturesUnordered::new());
    loop {
        while reading.len() < IN_FLIGHT && started.elapsed() < CAPTURE_LIMIT {
            let Some(at) = waiting.pop_front() else { break };
            let handle = slots[at].handle.clone();
            reading
                .push(async move { (at, try_join!(read(bus, &handle), children(bus, &handle))) });
        }
        let Some((at, answer)) = reading.next().await else { break };
        let (mut node, (found, is_cut)) = match answer {
            Ok(read) => read,
            Err(Error::Gone("element") | Error::Unsupported(_)) if at > 0 => continue,
            Err(error) => return Err(error),
        };
        node.cut_short = is_cut;
        let depth = slots[at].depth + 1;
        for handle in found.into_iter().filter(|_| node.role != Role::Password) {
            // Some toolkits list an ancestor among an element's children.
            let mut line = std::iter::successors(Some(at), |&up| slots[up].parent);
            if line.any(|up| slots[up].handle == handle) {
                continue;
            }
            if slots.len() >= MAX_NODES || depth > MAX_DEPTH {
                node.cut_short = true;
                break;
            }
            let child = slots.len();
            slots.push(Slot { handle, parent: Some(at), depth, node: None, children: Vec::new() });
            slots[at].children.push(child);
            waiting.push_back(child);
        }
        slots[at].node = Some(node);
    }
    for unread in waiting {
        if let Some(parent) = slots[unread].parent.and_then(|parent| slots[parent].node.as_mut()) {
            parent.cut_short = true;
        }
    }
    Ok(in_preorder(slots))
}

fn in_preorder(mut slots: Vec<Slot>) -> Capture {
    let (mut builder, mut handles, mut torn) = (Builder::default(), Vec::new(), Vec::new());
    let mut pending = vec![(None, 0)];
    while let Some((parent, at)) = pending.pop() {
        let Some(node) = slots[at].node.take() else {
            torn.extend(parent.filter(|parent| torn.last() != Some(parent)));
            continue;
        };
        let id = builder.push(parent, node);
        handles.push(slots[at].handle.clone());
        pending.extend(slots[at].children.iter().rev().map(|&child| (Some(id), child)));
    }
    Capture { tree: builder.finish(), handles, torn }
}
