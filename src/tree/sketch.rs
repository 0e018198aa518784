//! Trees for tests, drawn as indented lines: `role Label #identifier =value ?description !state`.
//! `@key=value` is an attribute, and `~Two_words` a translation.

use super::{Builder, Node, NodeId, Tree};

/// The lines become the children of an application. One space is one level.
pub fn sketch(lines: &str) -> Tree {
    let mut builder = Builder::default();
    let mut open = vec![builder.push(None, Node::new("application"))];
    let lines: Vec<&str> = lines.lines().filter(|line| !line.trim().is_empty()).collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    for line in &lines {
        let mut words = line.split_whitespace();
        let mut node = Node::new(words.next().unwrap());
        let mut name = Vec::new();
        let mut states = vec!["visible".to_owned(), "showing".to_owned()];
        for word in words {
            match word.split_at_checked(1) {
                Some(("#", rest)) => node.identifier = rest.to_owned(),
                Some(("=", rest)) => node.value = rest.to_owned(),
                Some(("?", rest)) => node.description = rest.to_owned(),
                Some(("@", rest)) => {
                    let (key, value) = rest.split_once('=').unwrap();
                    node.attributes.insert(key.to_owned(), value.to_owned());
                }
                Some(("~", rest)) => node.translations.push(rest.replace('_', " ")),
                Some(("!", "hidden")) => states.clear(),
                Some(("!", "cut")) => node.truncated = true,
                Some(("!", rest)) => states.push(rest.to_owned()),
                _ => name.push(word),
            }
        }
        node.name = name.join(" ");
        node.states = Some(states);
        open.truncate(indent(line) - indent(lines[0]) + 1);
        open.push(builder.push(open.last().copied(), node));
    }
    builder.finish()
}

/// The one node that has the state `!this`.
pub fn marked(tree: &Tree) -> Option<NodeId> {
    tree.ids().find(|&id| tree[id].has_state("this"))
}
