//! A tree on disk: one file of a recording.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Bounds, Builder, Node, NodeId, Platform, Role, Tree};
use crate::base::text::misspelling_of;
use crate::base::{ErrorKind, Problem, Result, files, json};

pub const VERSION: u32 = 1;
const KIND: ErrorKind = ErrorKind::RecordingInvalid;

/// Everything in a file but the tree.
#[derive(Clone, Debug, Serialize)]
pub struct Header {
    pub recording_version: u32,
    pub app: String,
    pub platform: Platform,
    pub state: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub round: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub app_version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub toolkit: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub truth_method: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub truth_unsure: Vec<String>,
    #[serde(flatten)]
    pub origin: Origin,
}

/// Where a recording was made. Each field is empty if it is not known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Origin {
    /// The id of the app that was running.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub bundle_id: String,
    /// The id of the pack that was verified or called.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub pack: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub os_version: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub locale: String,
}

/// The ground truth is kept outside the tree, so that the resolver cannot read it.
#[derive(Clone, Debug)]
pub struct TreeFile {
    pub header: Header,
    pub tree: Tree,
    pub truth: Vec<Option<String>>,
}

type Unknown = BTreeMap<String, serde::de::IgnoredAny>;

#[derive(Deserialize)]
struct StoredFile {
    recording_version: Option<u32>,
    app: Option<String>,
    platform: Option<Platform>,
    state: Option<String>,
    round: Option<String>,
    app_version: Option<String>,
    toolkit: Option<String>,
    truth_method: Option<String>,
    truth_unsure: Option<Vec<String>>,
    root: Option<StoredNode>,
    bundle_id: Option<String>,
    pack: Option<String>,
    os_version: Option<String>,
    locale: Option<String>,
    #[serde(flatten)]
    unknown: Unknown,
}

const FILE_KEYS: [&str; 11] = [
    "recording_version",
    "app",
    "platform",
    "state",
    "round",
    "app_version",
    "toolkit",
    "note",
    "truth_method",
    "truth_unsure",
    "root",
];

#[derive(Default, Deserialize, Serialize)]
pub(super) struct StoredNode {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subrole: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    states: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    actions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bounds: Option<[serde_json::Number; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    translations: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truth: Option<String>,
    #[serde(skip_serializing)]
    children: Option<Vec<StoredNode>>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

const NODE_KEYS: [&str; 13] = [
    "role",
    "subrole",
    "name",
    "description",
    "identifier",
    "attributes",
    "value",
    "states",
    "actions",
    "bounds",
    "truncated",
    "truth",
    "children",
];

impl TreeFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path)?, &path.display().to_string())
    }

    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let stored: StoredFile = json::parse(text, KIND, file)?;
        let version = stored.recording_version.unwrap_or(VERSION);
        if version > VERSION {
            let message =
                format!("{file} is a version {version} recording; this vent reads {VERSION}");
            return Err(Problem::invalid(KIND, message).hint("upgrade vent"));
        }
        check_spelling(&stored.unknown, &FILE_KEYS, file, || ".".to_owned())?;
        let missing = |key: &str| json::misread(KIND, file, ".", &format!("missing field `{key}`"));
        let header = Header {
            recording_version: VERSION,
            app: stored.app.ok_or_else(|| missing("app"))?,
            platform: stored.platform.ok_or_else(|| missing("platform"))?,
            state: stored.state.unwrap_or_default(),
            round: stored.round.unwrap_or_default(),
            app_version: stored.app_version.unwrap_or_default(),
            toolkit: stored.toolkit.unwrap_or_default(),
            truth_method: stored.truth_method.unwrap_or_default(),
            truth_unsure: stored.truth_unsure.unwrap_or_default(),
            origin: Origin {
                bundle_id: stored.bundle_id.unwrap_or_default(),
                pack: stored.pack.unwrap_or_default(),
                os_version: stored.os_version.unwrap_or_default(),
                locale: stored.locale.unwrap_or_default(),
            },
        };
        let (tree, truth) = flatten(stored.root.ok_or_else(|| missing("root"))?, file)?;
        Ok(Self { header, tree, truth })
    }

    /// One node a line, so that a changed recording makes a readable diff.
    pub fn to_json(&self) -> String {
        let header = json::compact(&self.header);
        let mut out = format!("{},\"root\":", &header[..header.len() - 1]);
        self.write_node(0, 0, &mut out);
        out + "}\n"
    }

    fn write_node(&self, id: NodeId, depth: usize, out: &mut String) {
        let node = json::compact(&stored(&self.tree[id], self.truth[id].clone()));
        out.push('\n');
        out.extend(std::iter::repeat_n(' ', depth));
        out.push_str(&node[..node.len() - 1]);
        for (index, child) in self.tree.children(id).enumerate() {
            out.push_str(if index == 0 { ",\"children\":[" } else { "," });
            self.write_node(child, depth + 1, out);
        }
        out.push_str(if self.tree.subtree(id).len() > 1 { "]}" } else { "}" });
    }
}

/// Other tools may add fields, so only a near miss of a known field is an error.
fn check_spelling(
    unknown: &Unknown,
    known: &[&str],
    file: &str,
    place: impl Fn() -> String,
) -> Result<()> {
    for key in unknown.keys() {
        if let Some(meant) = misspelling_of(key, known) {
            let message = format!("unknown field `{key}`, expected `{meant}`");
            return Err(json::misread(KIND, file, &place(), &message));
        }
    }
    Ok(())
}

fn flatten(root: StoredNode, file: &str) -> Result<(Tree, Vec<Option<String>>)> {
    let mut builder = Builder::default();
    let mut truth = Vec::new();
    let mut links: Vec<(Option<NodeId>, usize)> = Vec::new();
    let mut pending = vec![(None, 0, root)];
    while let Some((parent, index, mut stored)) = pending.pop() {
        links.push((parent, index));
        let place = || {
            let steps = std::iter::successors(Some((parent, index)), |(p, _)| p.map(|p| links[p]));
            let mut steps: Vec<String> = steps
                .filter(|(p, _)| p.is_some())
                .map(|(_, i)| format!(".children[{i}]"))
                .collect();
            steps.reverse();
            format!("root{}", steps.concat())
        };
        check_spelling(&stored.unknown, &NODE_KEYS, file, place)?;
        let Some(role) = stored.role.take().filter(|role| !role.trim().is_empty()) else {
            return Err(json::misread(KIND, file, &place(), "missing field `role`"));
        };
        let children = stored.children.take().unwrap_or_default();
        truth.push(stored.truth.take());
        let node = into_node(&role, stored).finished();
        let is_secret = node.role == Role::Password;
        let id = builder.push(parent, node);
        let children = children.into_iter().enumerate().rev().filter(|_| !is_secret);
        pending.extend(children.map(|(index, child)| (Some(id), index, child)));
    }
    Ok((builder.finish(), truth))
}

pub(super) fn into_node(role: &str, stored: StoredNode) -> Node {
    Node {
        subrole: stored.subrole.unwrap_or_default(),
        name: stored.name.unwrap_or_default(),
        description: stored.description.unwrap_or_default(),
        identifier: stored.identifier.unwrap_or_default(),
        attributes: stored.attributes.unwrap_or_default(),
        value: match stored.value {
            Some(serde_json::Value::String(text)) => text,
            Some(other) => other.to_string(),
            None => String::new(),
        },
        states: stored.states,
        actions: stored.actions.unwrap_or_default(),
        bounds: stored.bounds.map(|sides| sides.map(|n| n.as_f64().unwrap_or(0.0).round() as i32)),
        translations: stored.translations.unwrap_or_default(),
        truncated: stored.truncated.unwrap_or(false),
        ..Node::new(role)
    }
}

pub(super) fn stored(node: &Node, truth: Option<String>) -> StoredNode {
    let text = |text: &String| (!text.is_empty()).then(|| text.clone());
    StoredNode {
        role: Some(node.native_role.clone()),
        subrole: text(&node.subrole),
        name: text(&node.name),
        description: text(&node.description),
        identifier: text(&node.identifier),
        attributes: (!node.attributes.is_empty()).then(|| node.attributes.clone()),
        value: text(&node.value).map(Into::into),
        states: node.states.clone(),
        actions: (!node.actions.is_empty()).then(|| node.actions.clone()),
        bounds: node.bounds.map(|sides: Bounds| sides.map(Into::into)),
        translations: (!node.translations.is_empty()).then(|| node.translations.clone()),
        truncated: node.truncated.then_some(true),
        truth,
        ..StoredNode::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(root: &str) -> Result<TreeFile> {
        TreeFile::parse(&format!(r#"{{"app":"A","platform":"linux","root":{root}}}"#), "a.json")
    }

    #[test]
    fn a_file_reads_back_as_written() {
        let first = parse(
            r#"{"role":"frame","name":"W","bounds":[0,1,2.0,3],"extra":1,"children":[
            {"role":"text","value":"x","states":["multi line"],"truth":"t","truncated":true},
            {"role":"panel","children":[{"role":"push button","attributes":{"a":"b"}}]}]}"#,
        )
        .unwrap();
        let second = TreeFile::parse(&first.to_json(), "b.json").unwrap();
        assert_eq!(second.tree.len(), 4);
        assert!(first.tree.ids().all(|id| first.tree[id] == second.tree[id]));
        assert_eq!(second.truth, [None, Some("t".to_owned()), None, None]);
        assert_eq!(second.tree[1].role, Role::TextArea);
    }

    #[test]
    fn a_misspelled_key_is_named_with_its_place() {
        let problem =
            parse(r#"{"role":"frame","children":[{"role":"a"},{"role":"b","chidren":[]}]}"#);
        let text = problem.unwrap_err().to_string();
        assert!(
            text.contains("a.json at root.children[1]") && text.contains("`children`?"),
            "{text}"
        );
    }

    #[test]
    fn a_password_in_a_file_is_dropped_on_reading() {
        let file = parse(
            r#"{"role":"password text","value":"hunter2","children":[{"role":"static","name":"hunter2"}]}"#,
        );
        assert!(!file.unwrap().to_json().contains("hunter2"));
    }
}
