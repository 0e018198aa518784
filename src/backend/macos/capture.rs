//! Reads an app's tree, one element after another: an app answers on one thread anyway.

use std::collections::HashSet;

use super::client::{AppClient, is_unread};
use super::ffi::Element;
use super::{MacApp, element_of, handle_of, node};
use crate::backend::scope::is_table;
use crate::backend::walk::{FIRST_FEW, MAX_CHILDREN, Walk};
use crate::backend::{Capture, Error, Result, Scope};
use crate::tree::{Node, Role};

/// Each row costs about twenty messages, and makes the app build a view for it.
const MAX_ROWS: usize = 200;
const PAGE: usize = 100;

fn is_container(role: &Role) -> bool {
    *role != Role::Unknown
        && (role.is_layout()
            || matches!(
                role.family(),
                Role::List | Role::Window | Role::Dialog | Role::WebArea | Role::Toolbar
            ))
}

/// The children, and whether some were left out. A list may change while it is being paged.
fn paged(client: &AppClient, element: &Element, role: &Role) -> Result<(Vec<Element>, bool)> {
    let count = || client.call(|| element.count("AXChildren"));
    let Some(total) = count()? else {
        let all = client.get_or_error(element, "AXChildren")?;
        let is_cut = is_container(role) && is_unread(&all);
        return Ok((all.elements(), is_cut));
    };
    let is_list = role.family() == &Role::List;
    let is_long = total > if is_list { MAX_ROWS } else { MAX_CHILDREN };
    if is_long {
        let [rows, children, header] =
            client.get_all(element, ["AXVisibleRows", "AXVisibleChildren", "AXHeader"])?;
        let mut visible = Some(rows.elements())
            .filter(|rows| !rows.is_empty())
            .unwrap_or_else(|| children.elements());
        if (1..=MAX_ROWS).contains(&visible.len()) {
            visible.extend(header.element());
            return Ok((visible, true));
        }
    }
    let wanted = if is_long { FIRST_FEW } else { total };
    let mut found = Vec::new();
    for start in (0..wanted).step_by(PAGE) {
        let page = client.call(|| element.page("AXChildren", start..wanted.min(start + PAGE)))?;
        found.extend(page.into_iter().flatten());
    }
    let has_moved = found.len() != total || (total > PAGE && count()? != Some(total));
    Ok((found, is_long || has_moved))
}

/// Children are paged inside a scroll area, where lists can be long, and batched elsewhere.
fn visit(
    app: &MacApp,
    element: &Element,
    parent: Option<&Node>,
    scope: &Scope,
) -> Result<(Node, Vec<Element>)> {
    let parent_role = parent.map(|parent| &parent.role);
    let may_be_long = parent_role == Some(&Role::ScrollArea);
    let is_top = parent_role == Some(&Role::Application);
    let client = &app.client;
    let is_root = *element == app.client.root;
    let (mut node, listed) =
        node::read(client, element, (!may_be_long && !is_root).then_some("AXChildren"))?;
    // With these, the rows of a long table can be put together while it is scrolled.
    if node.role.family() == &Role::Row && parent.is_some_and(|table| table.truncated) {
        let index = client.get(element, "AXIndex")?.number();
        node.attributes
            .extend(index.map(|index| ("rowindex".to_owned(), (index + 1.0).to_string())));
    }
    let mut children = match node.role {
        // A column repeats the cells of the rows.
        Role::Column | Role::Password => Vec::new(),
        _ if is_root => app.top_level()?,
        Role::MenuBar if scope.skips_menu_bar && node.native_role == "AXMenuBar" && is_top => {
            Vec::new()
        }
        _ if scope.skips_rows && is_table(&node.role) => {
            node.truncated = true;
            Vec::new()
        }
        _ if may_be_long => {
            let found;
            (found, node.truncated) = paged(client, element, &node.role)?;
            if node.truncated
                && let Some(count) = client.call(|| element.count("AXRows"))?
            {
                node.attributes.insert("rowcount".to_owned(), count.to_string());
            }
            found
        }
        _ => {
            node.truncated = is_container(&node.role) && is_unread(&listed);
            listed.elements()
        }
    };
    if children.len() > MAX_CHILDREN {
        children.truncate(FIRST_FEW);
        node.truncated = true;
    }
    Ok((node, children))
}

pub fn capture(app: &MacApp, scope: &Scope) -> Result<Capture> {
    let client = &app.client;
    let mut walk = Walk::new(handle_of(client.root.clone()), super::sys::clock());
    // Web tables list their headers twice, which would make every anchor on them ambiguous.
    let mut seen = HashSet::from([client.root.clone()]);
    while let Some((at, handle)) = walk.next_unread() {
        let element = element_of(&handle)?;
        let parent = walk.parent_of(at);
        let visited = match visit(app, element, parent, scope) {
            // A view that another process draws can time out while its app still responds.
            Err(Error::Busy) if at > 0 && client.role(&client.root).is_ok() => {
                visit(app, element, parent, scope)
            }
            Err(Error::Busy) => return Err(Error::Busy),
            visited => visited,
        };
        match visited {
            Ok((node, mut children)) => {
                children.retain(|child| seen.insert(child.clone()));
                walk.record(at, node.finished().into(), children.into_iter().map(handle_of));
            }
            Err(Error::ElementGone) if at > 0 => {}
            Err(Error::Busy) => walk.give_up_on(at),
            // An app that is starting or quitting reports its root as gone.
            Err(Error::ElementGone) => return Err(Error::Busy),
            Err(error) => return Err(error),
        }
    }
    let mut capture = walk.finish();
    capture.is_partial =
        scope.skips_rows && capture.tree.ids().any(|id| is_table(&capture.tree[id].role));
    let tree = &capture.tree;
    let mut origin = [0, 0];
    capture.tree = tree.edited(|id, node| {
        if tree.parent(id) == Some(0) {
            let frame = node.bounds.filter(|_| node.native_role == "AXWindow");
            origin = frame.map_or([0, 0], |[x, y, ..]| [x, y]);
        }
        Some(Node { bounds: node::relative(node.bounds, origin), ..node.clone() })
    });
    Ok(capture)
}
