//! Reads an app's tree with many calls in flight.

use std::collections::HashMap;

use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, try_join};

use super::bus::{ACCESSIBLE, Bus, TEXT, VALUE};
use super::items::{Items, holds_any};
use super::memory::Memory;
use super::node::{self, Parts, optional};
use crate::desktop::scope::is_table;
use crate::desktop::walk::{self, Walk};
use crate::desktop::{Capture, Error, Handle, Result, Scope};
use crate::tree::{Node, Role};

/// How many elements are being read at a time: over the bus, and over a line.
const IN_FLIGHT: [usize; 2] = [16, 96];
const MAX_CHILDREN: i32 = walk::MAX_CHILDREN as i32;
const FIRST_FEW: i32 = walk::FIRST_FEW as i32;

/// The children, and whether some were left out.
async fn children(bus: &Bus, element: &Handle, count: Option<i32>) -> Result<(Vec<Handle>, bool)> {
    let count = match count {
        Some(count) => count,
        None => optional(bus.property::<i32>(element, ACCESSIBLE, "ChildCount").await)?,
    };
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

/// Each has only its role, name and states.
pub async fn surfaces(bus: &Bus, root: &Handle) -> Result<Vec<(Handle, Node)>> {
    let read = async |window: Handle| {
        let name = async { optional(bus.text_property(&window, ACCESSIBLE, "Name").await) };
        let both = try_join!(node::outline(bus, &window), name);
        optional(both.map(|(node, name)| Some((window, Node { name, ..node }))))
    };
    let all = try_join_all(children(bus, root, None).await?.0.into_iter().map(read)).await?;
    let is_surface = |node: &Node| {
        node.role == Role::Window || node.role.is_dialog() || node.native_role == "filler"
    };
    Ok(all
        .into_iter()
        .flatten()
        .filter(|(_, node)| is_surface(node) && node.has_state("visible"))
        .collect())
}

struct Reader<'a> {
    bus: &'a Bus,
    items: &'a Items,
    memory: &'a Memory,
    watched: Vec<(&'a Handle, &'a Node)>,
    scope: &'a Scope,
    parts: Parts,
}

impl Reader<'_> {
    async fn node(&self, element: &Handle) -> Result<Node> {
        let item = self.items.get(element);
        let Some((item, mut node)) =
            item.and_then(|item| Some((item, self.memory.node(element, item, &self.watched)?)))
        else {
            return Box::pin(node::read(self.bus, element, self.parts, item)).await;
        };
        if self.scope.has_all_text && node.role != Role::Password {
            let has = |interface: &str| item.interfaces.iter().any(|name| name == interface);
            node.value = Box::pin(node::value(self.bus, element, has(TEXT), has(VALUE))).await?;
        }
        Ok(node)
    }

    async fn visit(&self, element: &Handle) -> Result<(Node, Vec<Handle>)> {
        let (mut node, item) = (self.node(element).await?, self.items.get(element));
        if let Some(known) = item.and_then(|item| self.memory.children(element, item, self.items)) {
            return Ok((node, known));
        }
        let count = item.map(|item| item.children).filter(|&count| count >= 0);
        // Rows that are made on demand would have to be read one by one.
        if let Some(sought) =
            self.scope.sought.as_ref().filter(|_| count.is_none() && is_table(&node.role))
        {
            let holds = if self.scope.skips_rows {
                None
            } else {
                holds_any(self.bus, element, sought).await?
            };
            if self.scope.skips_rows || holds == Some(false) {
                return Ok((Node { cut_short: self.scope.skips_rows, ..node }, Vec::new()));
            }
        }
        let found;
        (found, node.cut_short) = Box::pin(children(self.bus, element, count)).await?;
        Ok((node, found))
    }

    /// `keep` is shown each element that was read.
    async fn walk(
        &self,
        root: &Handle,
        mut keep: impl FnMut(&Handle, &Node, &[Handle]),
    ) -> Result<Capture> {
        let (mut walk, mut reading) = (Walk::new(root.clone()), FuturesUnordered::new());
        loop {
            while reading.len() < IN_FLIGHT[usize::from(self.bus.has_line())] {
                let Some((at, handle)) = walk.next_unread() else { break };
                reading.push(async move { (at, self.visit(&handle).await, handle) });
            }
            let Some((at, answer, handle)) = reading.next().await else { break };
            match answer {
                Ok((node, found)) => {
                    keep(&handle, &node, &found);
                    walk.record(at, node, found.into_iter());
                }
                Err(Error::Gone("element") | Error::Unsupported(_)) if at > 0 => {}
                Err(error) => return Err(error),
            }
        }
        Ok(walk.finish())
    }
}

pub async fn capture(bus: &Bus, root: &Handle) -> Result<Capture> {
    let (items, memory, scope) =
        (&Items::of(bus, &root.owner).await?, &Memory::default(), &Scope::default());
    Reader { bus, items, memory, watched: Vec::new(), scope, parts: Parts::ALL }
        .walk(root, |_, _, _| ())
        .await
}

/// Returns the capture, and what to remember of it.
pub async fn glance(
    bus: &Bus,
    root: &Handle,
    scope: &Scope,
    memory: &Memory,
) -> Result<(Capture, Memory)> {
    let (items, mut elements) = (Items::of(bus, &root.owner).await?, HashMap::new());
    let reader = Reader {
        bus,
        items: &items,
        memory,
        watched: memory.watched(scope),
        scope,
        parts: Parts { bounds: false, ..Parts::ALL },
    };
    let keep = |handle: &Handle, node: &Node, children: &[Handle]| {
        elements
            .extend(items.get(handle).map(|_| (handle.clone(), (node.clone(), children.to_vec()))));
    };
    let seen = reader.walk(root, keep).await?;
    // An identifier that has left one element may have gone to any other.
    if reader.watched.iter().any(|(handle, then)| {
        elements.get(*handle).is_some_and(|(now, _)| now.identifier != then.identifier)
    }) {
        return Box::pin(glance(bus, root, scope, &Memory::default())).await;
    }
    Ok((Capture { is_glance: true, ..seen }, Memory { items, elements }))
}
