//! The numbered listing that `inspect` prints. `act` and `anchor` take its numbers.

use serde::Serialize;

use super::{NodeId, Role, Tree};
use crate::base::text::{counted, printable, shortened};

/// Some toolkits put these actions on every element, so they are not listed.
const GENERIC_ACTIONS: [&str; 6] = [
    "AXShowMenu",
    "AXScrollToVisible",
    "showContextMenu",
    "clickAncestor",
    "doDefault",
    "SetFocus",
];

pub struct Options {
    pub depth: usize,
    pub max_nodes: usize,
    pub menus: bool,
    /// Only this window, and what is in no window.
    pub window: Option<NodeId>,
}

#[derive(Serialize)]
pub struct Entry {
    pub id: usize,
    #[serde(skip)]
    pub node: NodeId,
    pub at: String,
    /// The number of listed ancestors.
    pub depth: usize,
    pub role: String,
    pub native_role: String,
    pub label: String,
    pub identifier: String,
    pub value: String,
    pub actions: Vec<String>,
    /// Inside a text field, so its label is part of what the user typed.
    #[serde(skip)]
    pub is_in_field: bool,
}

pub struct Listing {
    pub entries: Vec<Entry>,
    /// Some elements were left out, by the options or by the capture.
    pub truncated: bool,
}

pub fn list(tree: &Tree, options: &Options) -> Listing {
    let mut listing = Listing { entries: Vec::new(), truncated: tree.is_truncated() };
    // For each node: its depth in the tree, and the depth at which its children are listed.
    let mut depths = vec![(0, 0); tree.len()];
    let mut id = 0;
    while id < tree.len() {
        let node = &tree[id];
        let (level, depth) = tree.parent(id).map_or((0, 0), |p| (depths[p].0 + 1, depths[p].1));
        let is_skipped = !tree.is_shown(id)
            || node.role == Role::Password
            || (level == 1
                && node.role != Role::MenuBar
                && options.window.is_some_and(|window| window != id))
            || (node.role == Role::MenuBar && !options.menus);
        if is_skipped || level > options.depth {
            listing.truncated |= !is_skipped;
            id = tree.subtree(id).end;
            continue;
        }
        let is_listed = is_listed(tree, id);
        if is_listed && listing.entries.len() == options.max_nodes {
            listing.truncated = true;
            break;
        }
        if is_listed {
            listing.entries.push(Entry { id: listing.entries.len(), depth, ..Entry::of(tree, id) });
        }
        depths[id] = (level, depth + usize::from(is_listed));
        id += 1;
    }
    listing
}

fn actions(tree: &Tree, id: NodeId) -> impl Iterator<Item = &str> {
    (tree[id].actions.iter().map(String::as_str))
        .filter(|action| !action.is_empty() && !GENERIC_ACTIONS.contains(action))
}

pub fn repeats_parent(tree: &Tree, id: NodeId) -> bool {
    tree[id].role == Role::Text
        && tree.ancestors(id).take(2).any(|up| tree.label(up) == tree.label(id))
}

fn is_listed(tree: &Tree, id: NodeId) -> bool {
    let role = &tree[id].role;
    if role.is_layout() || *role == Role::Application {
        return false;
    }
    (role.is_control() && *role != Role::Menu)
        || matches!(role.family(), Role::List | Role::WebArea)
        || (!repeats_parent(tree, id)
            && (!tree.label(id).is_empty() || actions(tree, id).next().is_some()))
}

impl Entry {
    pub fn of(tree: &Tree, id: NodeId) -> Self {
        let node = &tree[id];
        Self {
            id: 0,
            node: id,
            at: tree.path(id),
            depth: 0,
            role: node.role.name().to_owned(),
            native_role: node.native_role.clone(),
            label: tree.label(id).to_owned(),
            identifier: node.identifier.clone(),
            // A drop-down that a label element names may have its choice only in its own name.
            value: match &*node.value {
                "" if node.role == Role::ComboBox && tree.own_label(id) != tree.label(id) => {
                    tree.own_label(id)
                }
                value => value,
            }
            .to_owned(),
            actions: actions(tree, id).map(str::to_owned).collect(),
            is_in_field: node.is_edited_text()
                || tree.ancestors(id).any(|up| tree[up].role.is_field()),
        }
    }

    /// The value as ` = 'text'`, or only its length. Empty if it is blank or repeats the label.
    pub fn held(&self, with_value: bool) -> String {
        match with_value {
            _ if self.value.is_empty() || self.value == self.label => String::new(),
            true => format!(" = '{}'", shortened(&self.value, 80)),
            false => format!(" = ({})", counted(self.value.chars().count(), "character")),
        }
    }

    /// As in `#3 TextField 'Search' id=search = 'text' [Press,Confirm]`.
    pub fn line(&self, with_value: bool) -> String {
        self.line_as(&format!("#{}", self.id), with_value)
    }

    pub fn line_as(&self, name: &str, with_value: bool) -> String {
        let role = match self.native_role.strip_prefix("AX") {
            Some(native) => native.to_owned(),
            None => self.role.split(' ').map(capitalised).collect(),
        };
        let mut line = format!("{}{name} {role}", "  ".repeat(self.depth));
        if !self.label.is_empty() && (with_value || !self.is_in_field) {
            line += &format!(" '{}'", shortened(&self.label, 200));
        }
        if !self.identifier.is_empty() {
            line += &format!(" id={}", self.identifier);
        }
        line += &self.held(with_value);
        if !self.actions.is_empty() {
            let names: Vec<&str> =
                self.actions.iter().map(|name| name.strip_prefix("AX").unwrap_or(name)).collect();
            line += &format!(" [{}]", names.join(","));
        }
        printable(&line)
    }
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch::sketch;

    fn lines(menus: bool, max_nodes: usize) -> (Vec<String>, bool) {
        let tree = sketch(
            "frame Mail
              \n menubar\n  menu File\n   menuitem Open !hidden\n panel\n  entry Search #search =te\x1bxt\n  passwordtext PIN\n  button Gone !hidden",
        );
        let listing = list(&tree, &Options { depth: 50, max_nodes, menus, window: None });
        (listing.entries.iter().map(|entry| entry.line(true)).collect(), listing.truncated)
    }

    #[test]
    fn wrappers_passwords_and_hidden_elements_are_left_out() {
        let expected = ["#0 Window 'Mail'", "  #1 TextField 'Search' id=search = 'te\\u{1b}xt'"];
        assert_eq!(lines(false, 800), (expected.map(str::to_owned).to_vec(), false));
    }

    #[test]
    fn closed_menus_are_listed_on_request_and_a_cap_is_flagged() {
        let expected = ["#0 Window 'Mail'", "  #1 Menu 'File'", "    #2 MenuItem 'Open'"];
        assert_eq!(lines(true, 3), (expected.map(str::to_owned).to_vec(), true));
    }
}
