//! Brings one element of a mirror up to date, in as few messages as will do.

use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::try_join_all;
use futures_util::try_join;

use super::bus::{ACCESSIBLE, Bus};
use super::cache::CachedNode;
use super::events::Stale;
use super::walk::Reader;
use super::{names, node};
use crate::backend::{Handle, Result, Scope};
use crate::tree::{Node, Role};

/// GTK takes quadratic time to list a container, so a larger one is only counted.
const MAX_LISTED: usize = 64;

/// Reads the parts that are stale, and keeps the rest.
pub async fn refresh(
    bus: &Bus,
    reader: &Reader<'_>,
    element: &Handle,
    known: &CachedNode,
    stale: Stale,
) -> Result<CachedNode> {
    let mut now = known.clone();
    let text = async |name, is_stale: bool| match is_stale && known.node.role != Role::Password {
        true => bus.text_property(element, ACCESSIBLE, name).await.map(Some),
        false => Ok(None),
    };
    let head = async {
        if stale.states { node::role_and_states(bus, element).await.map(Some) } else { Ok(None) }
    };
    let lists_at_once = bus.is_chromium && !known.node.truncated;
    let children = async {
        match (stale.children, lists_at_once) {
            (false, _) => Ok((None, None)),
            (true, true) => Ok((Some(bus.counted_children(element).await?), None)),
            (true, false) => Ok((None, Some(node::child_count(bus, element).await?))),
        }
    };
    let (head, (children, count), name, description) = try_join!(
        head,
        children,
        text("Name", stale.names || stale.layout),
        text("Description", stale.names)
    )?;
    let item = Arc::make_mut(&mut now.item);
    head.into_iter().for_each(|head| (item.role, item.states) = head);
    name.into_iter().for_each(|name| item.name = name);
    description.into_iter().for_each(|description| item.description = description);
    if stale.names || stale.details || !now.item.is_like(&known.item) {
        (now.node, now.is_widget) = reader.read(element, &now.item, None).await?;
        Arc::make_mut(&mut now.node).truncated = known.node.truncated;
    } else if now.item.states != known.item.states {
        let states = Some(names::states(&now.item.states));
        now.node = Arc::new(Node { states, ..Node::clone(&known.node) }.finished());
    }
    if let Some(children) = children {
        return Ok(CachedNode { children: children.into(), ..now });
    }
    let Some(count) = count else { return Ok(now) };
    Arc::make_mut(&mut now.item).children = count;
    reader.with_children(element, CachedNode { children: Rc::default(), ..now }).await
}

/// Checks the children of one of GTK's containers, in one message if they are unchanged.
pub async fn list(
    bus: &Bus,
    reader: &Reader<'_>,
    element: &Handle,
    known: &CachedNode,
    scope: &Scope,
) -> Result<CachedNode> {
    let is_unchanged = match known.children.len() {
        count if count > MAX_LISTED && !scope.needs_order => {
            usize::try_from(node::child_count(bus, element).await?) == Ok(count)
        }
        _ => bus.counted_children(element).await? == *known.children,
    };
    match is_unchanged {
        true => Ok(known.clone()),
        false => {
            refresh(bus, reader, element, known, Stale { children: true, ..Stale::default() }).await
        }
    }
}

/// Whether none of an element and its ancestors has lost its name, and no ancestor has lost a child.
pub async fn is_lineage_intact(bus: &Bus, lineage: &[(&Handle, CachedNode)]) -> Result<bool> {
    let is_intact = async |(height, (element, known)): (usize, &(&Handle, CachedNode))| {
        let has_name = async {
            if known.item.name.is_empty() || known.node.role == Role::Password {
                return Ok(true);
            }
            let name = node::optional(bus.text_property(element, ACCESSIBLE, "Name").await)?;
            Ok(!name.is_empty())
        };
        let has_children = async {
            if height == 0 {
                return Ok(true);
            }
            let count = node::child_count(bus, element).await?;
            Ok(usize::try_from(count).is_ok_and(|count| count >= known.children.len()))
        };
        try_join!(has_name, has_children).map(|(has_name, has_children)| has_name && has_children)
    };
    let answers: Result<Vec<bool>> = try_join_all(lineage.iter().enumerate().map(is_intact)).await;
    Ok(!answers?.contains(&false))
}
