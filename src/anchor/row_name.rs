//! Records and matches a row by its text, never by its position.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::model::{Anchor, Need, Row};
use super::naming::digest;
use super::rows::RowText;
use super::view::View;
use crate::tree::{NodeId, Role, label};

/// How many of a row's further texts an anchor remembers.
const MAX_OTHERS: usize = 6;
/// With more texts than this, a group is a pane, whose content changes.
pub(super) const MAX_CARD_TEXTS: usize = 8;
/// How many texts a card may gain before it counts as something larger.
const CARD_GROWTH: usize = 2;

/// Records the node's card if it is among cards of the same shape. Another card may get the node's
/// label or identifier later, as when "Install" turns into "Uninstall".
pub(super) fn spare_card(view: &View, id: NodeId) -> Option<Row> {
    let group = &view.groups[view.position(id)?.group];
    let is_like = |offset| {
        let first = view.neighbour(group.parent, offset).and_then(|next| {
            view.tree.subtree(next).skip(1).take(32).find_map(|id| view.position(id))
        });
        first.is_some_and(|position| view.groups[position.group].shape == group.shape)
    };
    let is_card =
        view.tree[group.parent].role.is_layout() && view.tree.label(group.parent).is_empty();
    // One short text with a button or two may be the first card of a list.
    let role = |member: &NodeId| view.tree[*member].role.family();
    let is_first = matches!(&group.members[..], [name, buttons @ ..]
        if matches!(role(name), Role::Text | Role::Heading)
            && view.tree.label(*name).split(' ').count() <= 3
            && buttons.len() <= 2
            && buttons.iter().all(|button| role(button) == &Role::Button));
    let (_, texts) =
        view.card(id, 1).filter(|_| is_card && (is_first || [-1, 1].into_iter().any(is_like)))?;
    let is_name = |text: &&RowText| {
        text.plain
            && text.text != view.tree.label(id)
            && !is_volatile(&text.text)
            && view.tree[text.node].role != Role::Link
    };
    let name = texts.iter().find(is_name).filter(|_| texts.len() <= MAX_CARD_TEXTS)?;
    Some(Row {
        texts: vec![name.text.clone()],
        size: size(&texts),
        reach: 1,
        spare: true,
        ..Row::default()
    })
}

/// Two texts name the same thing if they differ only by a counter.
fn stem(text: &RowText) -> &str {
    label::without_counter(&text.text)
}

/// Whether the text is a time, date, size or percentage, which changes within the same row.
fn is_volatile(text: &str) -> bool {
    let is_iso_date = text.split('-').map(str::len).take(2).eq([4, 2]);
    let is_code =
        text.chars().all(|c| c.is_ascii_digit() || matches!(c, '-' | ' ')) && !is_iso_date;
    text.starts_with(|c: char| c.is_ascii_digit()) && !is_code && !label::names_a_file(text)
}

/// Marks one of a row's other texts as the app's wording, which a translation may change.
const WORDING: char = '~';

/// Picks the fewest of `texts` that none of the other `rows` has all of.
pub(super) fn record(view: &View, target: NodeId, texts: &[RowText], rows: &[&[RowText]]) -> Row {
    let tree = view.tree;
    let own_label = tree.label(target);
    let has = |row: &[RowText], text: &str| row.iter().any(|other| other.text == text);
    let plain = || texts.iter().filter(|text| text.plain);
    let is_self_named = !own_label.is_empty() && plain().any(|text| text.text == own_label);
    let mut lookalikes: Vec<&[RowText]> =
        rows.iter().copied().filter(|row| !is_self_named || has(row, own_label)).collect();
    let is_key = is_self_named
        && lookalikes.is_empty()
        && plain().next().is_some_and(|t| t.text == own_label);
    let is_own = |text: &RowText| {
        text.text == own_label || (tree[target].role.is_field() && text.node == target)
    };
    let mut pool: Vec<&RowText> = texts.iter().filter(|text| !is_own(text)).collect();
    let mut chosen: Vec<String> = Vec::new();
    loop {
        let mut counts: HashMap<&str, usize> = pool.iter().map(|t| (t.text.as_str(), 0)).collect();
        for text in lookalikes.iter().copied().flatten() {
            counts.entry(&text.text).and_modify(|count| *count += 1);
        }
        // Even a single row needs a name, because similar rows may be added later.
        let lacks_name = chosen.is_empty() && !is_self_named;
        let helps =
            |t: &RowText| counts[t.text.as_str()] < lookalikes.len() || (lacks_name && t.naming);
        let rank = |t: &RowText| {
            let shared = counts[t.text.as_str()];
            let useless = shared == lookalikes.len() && shared > 0;
            (useless, !t.naming, is_volatile(&t.text), shared, !label::names_a_file(&t.text))
        };
        let best = (0..pool.len()).filter(|&at| helps(pool[at])).min_by_key(|&at| rank(pool[at]));
        let Some(best) = best.map(|at| pool.remove(at)) else { break };
        lookalikes.retain(|row| has(row, &best.text));
        chosen.push(best.text.clone());
    }
    let is_file = is_key || chosen.iter().any(|text| label::names_a_file(text));
    let sharers = |text: &RowText| rows.iter().filter(|row| has(row, &text.text)).count();
    // A field at the start of a row holds the row's name. Only its digest is stored.
    let own_name =
        texts.first().filter(|text| text.node == target && text.naming && own_label.is_empty());
    let others = (own_name.into_iter().chain(pool))
        .filter(|text| text.plain || (text.naming && sharers(text) == 0))
        .filter(|text| !(is_key && is_volatile(&text.text)))
        .take(MAX_OTHERS)
        .map(|text| {
            let is_wording =
                is_file || !text.plain || text.text.contains(char::is_numeric) || sharers(text) > 0;
            is_wording.then_some(WORDING).into_iter().chain(digest(stem(text)).chars()).collect()
        });
    let others = others.collect::<Vec<String>>().join(" ");
    Row { texts: chosen, others, size: plain().count(), ..Row::default() }
}

/// A recorded row, ready to be compared with live ones.
pub(super) struct Wanted<'a> {
    row: &'a Row,
    texts: Vec<String>,
    exact: bool,
    is_typed: bool,
    is_filled: bool,
    widest: OnceCell<usize>,
    fewest_missing: OnceCell<usize>,
}

impl<'a> Wanted<'a> {
    pub fn new(row: &'a Row, anchor: &Anchor) -> Self {
        let exact = anchor.needs(Need::ExactRow);
        let is_typed = !anchor.is_recorded() && anchor.chain.is_empty();
        let texts = row.texts.iter().map(|text| label::fold(text)).collect();
        Self {
            row,
            texts,
            exact,
            is_typed,
            is_filled: anchor.is_filled,
            widest: OnceCell::new(),
            fewest_missing: OnceCell::new(),
        }
    }

    pub fn holds(&self, view: &View, id: NodeId, translated: bool) -> bool {
        if self.row.spare && translated {
            return true;
        }
        if self.row.reach > 0 {
            return view.card(id, self.row.reach).is_some_and(|(_, texts)| {
                size(&texts) <= self.row.size.saturating_add(CARD_GROWTH)
                    && self.fits(&texts, translated)
            });
        }
        let Some(row) = view.rows.of(id) else {
            // The author of a hand-written anchor cannot know whether the toolkit has row roles.
            let is_card = || {
                view.card(id, 1).is_some_and(|(_, texts)| {
                    texts.len() <= MAX_CARD_TEXTS && self.fits(&texts, false)
                })
            };
            return (self.is_typed && is_card())
                || (self.texts.is_empty() && self.row.others.is_empty() && !self.exact);
        };
        self.fits(view.rows.texts(view.tree, row), translated)
    }

    pub fn has_duplicate(&self, view: &View, id: NodeId) -> bool {
        let list = |row: usize| view.list_of(view.rows.first_node(row));
        view.rows.of(id).is_some_and(|current| {
            (0..view.rows.len()).any(|row| {
                row != current
                    && self.fits(view.rows.texts(view.tree, row), false)
                    && list(row) == list(current)
            })
        })
    }

    /// False if another row matches better, even one that no longer contains the element.
    pub fn fits_best(&self, view: &View, id: NodeId) -> bool {
        let missing = |row: usize| self.missing(view.rows.texts(view.tree, row), true);
        let fewest = || (0..view.rows.len()).filter_map(missing).min().unwrap_or(0);
        let lacking = view.rows.of(id).filter(|_| self.row.reach == 0).and_then(missing);
        // A dropped column disappears from every row, so a single short row is a different row.
        let is_narrowed = || {
            view.rows.of(id).is_none_or(|row| {
                let width = |row| size(view.rows.texts(view.tree, row));
                let list = |row| view.tree.parent(view.rows.first_node(row));
                let same_list = (0..view.rows.len()).filter(|&other| list(other) == list(row));
                let widest = || same_list.map(width).max().unwrap_or(0);
                width(row) >= self.row.size || *self.widest.get_or_init(widest) < self.row.size
            })
        };
        lacking.is_none_or(|count| {
            count == 0 || (count <= *self.fewest_missing.get_or_init(fewest) && is_narrowed())
        })
    }

    /// How many of the row's other texts are missing. `None` if an identifying text is missing.
    fn missing(&self, live: &[RowText], with_wording: bool) -> Option<usize> {
        let is_same = |wanted: &str, text: &RowText| {
            // "Report (2)" is a copy of "Report", so a counter may change but not appear.
            let has_counter = label::without_counter(wanted) != wanted;
            if self.is_filled {
                return text.whole == wanted;
            }
            text.text == wanted
                || (has_counter && !self.exact && stem(text) == label::without_counter(wanted))
        };
        self.texts.iter().all(|wanted| live.iter().any(|text| is_same(wanted, text))).then(|| {
            let present: HashSet<String> = live.iter().map(|text| digest(stem(text))).collect();
            let others = self.row.others.split_whitespace();
            let others = others.filter(|other| with_wording || !other.starts_with(WORDING));
            others.filter(|other| !present.contains(other.trim_start_matches(WORDING))).count()
        })
    }

    fn fits(&self, live: &[RowText], translated: bool) -> bool {
        self.missing(live, !translated).is_some_and(|missing| {
            let only_dropped = missing == 0 || size(live) + missing <= self.row.size;
            only_dropped && (!self.exact || size(live) == self.row.size)
        })
    }
}

fn size(texts: &[RowText]) -> usize {
    texts.iter().filter(|text| text.plain).count()
}
