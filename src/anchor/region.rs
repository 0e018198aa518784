//! The part of the window that an element was in, when that part has no label.
//!
//! A redesign changes these features, so each is required only while it still exists. If it does
//! exist, a candidate outside it is a lookalike.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::model::Region;
use super::naming::digest;
use super::view::View;
use crate::tree::{NodeId, Role, Tree, label};

const MAX_IDENTIFIERS: usize = 3;
const MAX_NEIGHBOURS: usize = 6;
const NEIGHBOUR_REACH: usize = 8;

/// The outermost header, footer or main landmark around the node, or "".
fn zone(tree: &Tree, id: NodeId) -> &'static str {
    let kind = |up: NodeId| {
        let node = &tree[up];
        [node.attribute("xml-roles"), node.attribute("tag"), &node.subrole].into_iter().find_map(
            |name| match name {
                "banner" | "header" | "AXLandmarkBanner" => Some("header"),
                "contentinfo" | "footer" | "AXLandmarkContentInfo" => Some("footer"),
                "main" | "AXLandmarkMain" => Some("main"),
                _ => None,
            },
        )
    };
    tree.ancestors(id).filter_map(kind).last().unwrap_or("")
}

/// The node's row if the node is that row's first member, or else the node itself.
fn listed_as(view: &View, id: NodeId) -> NodeId {
    let first = view.position(id).filter(|position| position.rank == 0);
    let parent = first.map(|position| view.groups[position.group].parent);
    parent.filter(|&row| view.tree[row].role.family() == &Role::Row).unwrap_or(id)
}

fn list_group(view: &View, id: NodeId) -> Option<usize> {
    view.position(listed_as(view, id)).map(|position| position.group)
}

fn name(view: &View, id: NodeId) -> Option<String> {
    let text = label::without_counter(view.tree.label(id));
    (label::is_wordy(text) && view.tree[id].role.is_control()).then(|| digest(&text.to_lowercase()))
}

pub(super) fn record(view: &View, id: NodeId) -> Region {
    let tree = view.tree;
    let identified = tree.ancestors(id).filter(|&up| view.has_unique_identifier(up));
    let member = listed_as(view, id);
    let near = (1..=NEIGHBOUR_REACH as i32).flat_map(|distance| [-distance, distance]);
    let near = near.filter_map(|offset| view.neighbour(member, offset));
    let lead = |other: NodeId| match member == id {
        true => Some(other),
        false => {
            tree.subtree(other).skip(1).take(16).find(|&inner| listed_as(view, inner) == other)
        }
    };
    let mut company: Vec<String> =
        near.filter_map(lead).filter_map(|peer| name(view, peer)).collect();
    // Every row has the same controls, so neighbours identify nothing there.
    let is_in_row = view.is_in_named_row(id);
    company.retain(|peer| !is_in_row && Some(peer) != name(view, id).as_ref());
    company.truncate(MAX_NEIGHBOURS);
    company.sort();
    company.dedup();
    Region {
        identifiers: identified
            .take(MAX_IDENTIFIERS)
            .map(|up| view.identifier(up).to_owned())
            .collect(),
        zone: zone(tree, id).to_owned(),
        company: company.join(" "),
    }
}

/// Which of a region's recorded features the tree still has.
struct InUse {
    holder: Option<NodeId>,
    zone: bool,
    company: HashMap<usize, usize>,
    most_neighbours: usize,
}

pub(super) struct Wanted<'a> {
    region: &'a Region,
    in_use: OnceCell<InUse>,
}

impl<'a> Wanted<'a> {
    pub fn new(region: &'a Region) -> Self {
        Self { region, in_use: OnceCell::new() }
    }

    fn survey(&self, view: &View, window: Option<NodeId>) -> InUse {
        let tree = view.tree;
        let region = self.region;
        let all = || tree.subtree(window.unwrap_or(0));
        let holder = |wanted: &String| {
            all().find(|&id| view.identifier(id) == wanted && view.has_unique_identifier(id))
        };
        let mut found: Vec<(usize, String)> = (all().filter(|_| !region.company.is_empty()))
            .filter(|&id| tree.is_shown(id))
            .filter_map(|id| Some((list_group(view, id)?, name(view, id)?)))
            .filter(|(_, name)| region.company.split(' ').any(|peer| peer == name))
            .collect();
        found.sort();
        found.dedup();
        let mut company = HashMap::new();
        found.iter().for_each(|(list_group, _)| *company.entry(*list_group).or_insert(0) += 1);
        InUse {
            holder: region.identifiers.iter().find_map(holder),
            zone: !region.zone.is_empty()
                && all().any(|id| tree[id].role.is_control() && zone(tree, id) == region.zone),

            most_neighbours: company.values().copied().max().unwrap_or(0),
            company,
        }
    }

    pub fn holds(&self, view: &View, id: NodeId) -> bool {
        let tree = view.tree;
        let region = self.region;
        let in_use = self.in_use.get_or_init(|| self.survey(view, view.window(id)));
        let company = list_group(view, id).and_then(|at| in_use.company.get(&at)).unwrap_or(&0);
        let live_zone = zone(tree, id);
        let is_in_zone = match (region.zone.as_str(), live_zone) {
            (recorded, live) if recorded == live => true,
            // Footers repeat a page's links, so require the same neighbours as proof of a move.
            ("", "footer") => *company >= 2,
            ("", _) => true,
            (_, "") => !in_use.zone,
            _ => false,
        };
        is_in_zone
            && in_use.holder.is_none_or(|holder| tree.subtree(holder).contains(&id))
            && (in_use.most_neighbours < 2 || 2 * company > in_use.most_neighbours)
    }
}
