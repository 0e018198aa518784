//! Runs of text on a web page, which styling splits into several nodes: "Ann" and "abel".

use std::ops::Range;

use super::{NodeId, Role, Tree};

/// A bullet or number that the browser puts before a list item.
pub fn is_marker(tree: &Tree, id: NodeId) -> bool {
    let sign = tree[id].name.strip_suffix(' ').unwrap_or("-");
    let is_number = sign.strip_suffix('.').is_some_and(|number| number.parse::<u32>().is_ok());
    tree.parent(id).is_some_and(|item| item + 1 == id && tree[item].role == Role::ListItem)
        && (is_number || matches!(sign, "•" | "◦" | "▪" | "■"))
}

fn is_inline(tree: &Tree, id: NodeId) -> bool {
    let flows = |id: NodeId| {
        let node = &tree[id];
        let is_styled = node.attribute("display") == "inline"
            && (!node.role.is_control() || node.role == Role::Link);
        // A label element has this role too, and may be a block.
        let is_text =
            node.role == Role::Text && node.native_role != "label" && node.native_role != "caption";
        (is_text || is_styled)
            && node.role != Role::Image
            && tree.is_shown(id)
            && !is_marker(tree, id)
    };
    tree.subtree(id).all(flows)
}

/// The nodes of the run that starts at this node, if it is inline text on a page.
pub fn starting_at(tree: &Tree, id: NodeId) -> Option<Range<NodeId>> {
    let parent = tree.parent(id).filter(|_| is_inline(tree, id))?;
    tree.ancestors(id).find(|&up| tree[up].role == Role::WebArea)?;
    let mut end = id;
    while end < tree.subtree(parent).end && is_inline(tree, end) {
        end = tree.subtree(end).end;
    }
    Some(id..end)
}

/// The run that a piece of text is part of.
pub fn around(tree: &Tree, id: NodeId) -> Option<Range<NodeId>> {
    let outermost = tree.lineage(id).take_while(|&up| is_inline(tree, up)).last()?;
    let earlier = tree.children(tree.parent(outermost)?).take_while(|&sibling| sibling < outermost);
    let after_block = earlier
        .filter(|&sibling| !is_inline(tree, sibling))
        .last()
        .map(|block| tree.subtree(block).end);
    starting_at(tree, after_block.unwrap_or(tree.parent(outermost)? + 1))
}

pub fn text(tree: &Tree, run: Range<NodeId>) -> String {
    let leaves = run.filter(|&id| tree.subtree(id).len() == 1).map(|id| &tree[id]);
    // On macOS static text is in the value.
    leaves.map(|leaf| if leaf.name.is_empty() { leaf.value.as_str() } else { &leaf.name }).collect()
}
