//! Records and matches a row by its text, never by its position.

use std::cell::OnceCell;
use std::collections::HashSet;

use fnv::FnvHashMap;

use super::model::{Anchor, Need, Row};
use super::naming::{digest, digests};
use super::row_text::{Reading, RowText, first_value};
use super::view::View;
use super::{columns, headings};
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
    let (_, texts) = view
        .card(id, 1, Reading::Identity)
        .filter(|_| is_card && (is_first || [-1, 1].into_iter().any(is_like)))?;
    let is_name = |text: &&RowText| {
        text.plain
            && text.text != view.tree.label(id)
            && !is_volatile(&text.text)
            && view.tree[text.node].role != Role::Link
    };
    let name = texts.iter().find(is_name).filter(|_| texts.len() <= MAX_CARD_TEXTS)?;
    Some(Row {
        texts: vec![name.text.to_string()],
        size: size(&texts),
        reach: 1,
        spare: true,
        ..Row::default()
    })
}

/// Two texts name the same thing if they differ only by a counter.
fn stem<'t>(text: &'t RowText) -> &'t str {
    label::without_counter(&text.text)
}

/// Whether the text is a time, date, size or percentage, which changes within the same row.
fn is_volatile(text: &str) -> bool {
    let is_iso_date = text.split('-').map(str::len).take(2).eq([4, 2]);
    let is_code =
        text.chars().all(|c| c.is_ascii_digit() || matches!(c, '-' | ' ')) && !is_iso_date;
    let has_time = text
        .as_bytes()
        .windows(3)
        .any(|run| run[0].is_ascii_digit() && run[1] == b':' && run[2].is_ascii_digit());
    (has_time || text.starts_with(|c: char| c.is_ascii_digit()))
        && !is_code
        && !label::names_a_file(text)
}

fn is_file_size(text: &str) -> bool {
    let unit =
        text.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | ' '));
    unit.len() < text.len()
        && ["b", "bytes", "byte", "kb", "kib", "mb", "mib", "gb", "gib"]
            .contains(&&*unit.to_lowercase())
}

fn leading_text<'t>(view: &View, texts: &'t [RowText<'t>]) -> Option<&'t RowText<'t>> {
    texts.iter().find(|text| text.naming && view.tree[text.node].role != Role::CheckBox)
}

fn header_digest(view: &View, text: &RowText) -> String {
    digest(
        &columns::header_of(view, text.node)
            .map_or_else(String::new, |header| headings::text(view.tree, header)),
    )
}

/// The text that names the row whatever its other cells say: a row header, a pinned column, a file's
/// name, or a number such as "INV-1042" of a kind that all rows have. A sender is unique only by chance.
fn key<'t>(view: &View, texts: &'t [RowText<'t>], rows: &[&[RowText]]) -> Option<&'t RowText<'t>> {
    let tree = view.tree;
    let name = leading_text(view, texts)?;
    let row = view.rows.of(name.node)?;
    let parts = view.rows.parts(row);
    let is_pinned = parts.len() > 1
        && tree[parts[0]].role == Role::Row
        && tree.subtree(parts[0]).contains(&name.node);
    let is_header = tree.lineage(name.node).take(3).any(|up| tree[up].role == Role::RowHeader);
    let is_file = (label::names_a_file(&name.text) || tree[name.node].role.is_field())
        && texts.iter().any(|text| is_file_size(&text.text));
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let is_like =
        |row: &&&[RowText]| row.iter().any(|text| letters(&text.text) == letters(&name.text));
    let is_code = !name.text.contains(' ')
        && name.text.len() >= letters(&name.text).len() + 3
        && !name.text.starts_with(|c: char| c.is_ascii_digit())
        && rows.iter().filter(is_like).nth(1).is_some();

    // A pinned column may hold only the row's position.
    let is_position = name.text.parse::<u16>().is_ok_and(|number| number < 1000);
    ((is_pinned || is_header || is_file || is_code) && !is_position).then_some(name)
}

/// Marks one of a row's other texts as the app's wording, which a translation may change.
const WORDING: char = '~';

/// Picks the fewest of `texts` that none of the other `rows` has all of.
pub(super) fn record(view: &View, target: NodeId, texts: &[RowText], rows: &[&[RowText]]) -> Row {
    let tree = view.tree;
    let own_label = tree.label(target);
    let size = size(texts);
    let mut shared: FnvHashMap<&str, usize> =
        texts.iter().map(|text| &*text.text).chain([own_label]).map(|text| (text, 0)).collect();
    rows.iter()
        .copied()
        .flatten()
        .for_each(|text| shared.get_mut(&*text.text).into_iter().for_each(|count| *count += 1));
    let sharers = |text: &RowText| shared[&*text.text];
    if let Some(key) = key(view, texts, rows).filter(|key| sharers(key) == 0) {
        // A list of search results has files of one name in several folders.
        let is_path = |text: &&RowText| {
            text.node != key.node
                && text.text.contains('/')
                && label::is_wordy(&text.text)
                && !is_volatile(&text.text)
        };
        let others = digests(texts.iter().filter(is_path).map(stem));
        let texts = (key.text != own_label).then(|| key.text.to_string()).into_iter().collect();
        return Row { texts, others, key: header_digest(view, key), size, ..Row::default() };
    }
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
    // Of the controls, only one that leads the row may be named after it.
    let leads = |text: &RowText| {
        text.node == texts[0].node
            && !tree[text.node].role.is_field()
            && tree[text.node].role.is_control()
    };
    let is_nameless = texts.iter().all(|text| !text.naming);
    let may_name = |text: &RowText| text.naming || (is_nameless && leads(text));
    let is_usable = |text: &RowText| {
        !is_own(text)
            && (may_name(text)
                || shared[own_label] > 0
                || (own_label.is_empty() && !rows.is_empty()))
    };
    let mut pool: Vec<&RowText> = texts.iter().filter(|text| is_usable(text)).collect();
    let mut chosen: Vec<String> = Vec::new();
    loop {
        let mut counts: FnvHashMap<&str, usize> = pool.iter().map(|t| (&*t.text, 0)).collect();
        for text in lookalikes.iter().copied().flatten() {
            counts.get_mut(&*text.text).into_iter().for_each(|count| *count += 1);
        }
        // Even a single row needs a name, because similar rows may be added later.
        let lacks_name = chosen.is_empty() && !is_self_named;
        let helps = |t: &RowText| {
            counts[&*t.text] < lookalikes.len()
                || (lacks_name && (t.naming || (may_name(t) && counts[&*t.text] == 0)))
        };
        let rank = |t: &RowText| {
            let shared = counts[&*t.text];
            let useless = shared == lookalikes.len() && shared > 0;
            (useless, !t.naming, is_volatile(&t.text), shared, !label::names_a_file(&t.text))
        };
        let best = (0..pool.len()).filter(|&at| helps(pool[at])).min_by_key(|&at| rank(pool[at]));
        let Some(best) = best.map(|at| pool.remove(at)) else { break };
        lookalikes.retain(|row| has(row, &best.text));
        chosen.push(best.text.to_string());
    }
    let is_file = is_key || chosen.iter().any(|text| label::names_a_file(text));

    // A field at the start of a row holds the row's name. Only its digest is stored.
    let own_name =
        texts.first().filter(|text| text.node == target && text.naming && own_label.is_empty());
    let others: Vec<&RowText> = (own_name.into_iter().chain(pool))
        .filter(|text| text.plain || (text.naming && sharers(text) == 0))
        .filter(|text| !(is_key && is_volatile(&text.text)))
        .take(if size > MAX_CARD_TEXTS && view.rows.of(target).is_none() { 0 } else { MAX_OTHERS })
        .collect();
    let is_kept = |text: &&RowText| {
        chosen.iter().any(|name| *name == text.text)
            || text.text == own_label
            || others.iter().any(|other| other.node == text.node)
    };
    let in_order: Vec<&str> =
        texts.iter().filter(|text| text.naming).filter(is_kept).map(stem).collect();
    let (order, headers) = match in_order.len() {
        0 | 1 => Default::default(),
        _ => (digests(in_order), columns::layout(view, target)),
    };
    let others = others.into_iter().map(|text| {
        let is_wording =
            is_file || !text.plain || text.text.contains(char::is_numeric) || sharers(text) > 0;
        is_wording.then_some(WORDING).into_iter().chain(digest(stem(text)).chars()).collect()
    });
    let others = others.collect::<Vec<String>>().join(" ");
    Row { texts: chosen, others, order, headers, size, ..Row::default() }
}

/// A digest of the value that leads a row or card of fields, or "" if it has none.
pub(super) fn value_digest(view: &View, parts: &[NodeId]) -> String {
    Some(first_value(view.tree, parts))
        .filter(|value| !value.is_empty())
        .map_or_else(String::new, |value| digest(&value))
}

/// A recorded row, ready to be compared with live ones.
pub(super) struct Wanted<'a> {
    row: &'a Row,
    texts: Vec<String>,
    exact: bool,
    is_typed: bool,
    is_filled: bool,
    reading: Reading,
    widest: OnceCell<usize>,
    fewest_missing: OnceCell<usize>,
}

impl<'a> Wanted<'a> {
    pub fn new(row: &'a Row, anchor: &Anchor) -> Self {
        let exact = anchor.needs(Need::ExactRow);
        let is_typed = anchor.is_hand_written();
        let texts = row.texts.iter().map(|text| label::fold(text)).collect();
        Self {
            row,
            texts,
            exact,
            is_typed,
            is_filled: anchor.is_filled,
            reading: if anchor.is_current() && !anchor.is_filled {
                Reading::Identity
            } else {
                Reading::Shown
            },
            widest: OnceCell::new(),
            fewest_missing: OnceCell::new(),
        }
    }

    /// The nodes for which it could hold, if its text narrows them down.
    pub fn candidates(&self, view: &View) -> Option<Vec<NodeId>> {
        let text = self
            .texts
            .first()
            .filter(|_| self.row.reach == 0 && !self.row.spare && !self.is_typed)?;
        Some(view.in_rows_with(text, self.reading))
    }

    pub fn holds(&self, view: &View, id: NodeId, translated: bool) -> bool {
        if self.row.spare && translated {
            return true;
        }
        if self.row.reach > 0 {
            return view.card(id, self.row.reach, self.reading).is_some_and(|(card, texts)| {
                size(&texts) <= self.row.size.saturating_add(CARD_GROWTH)
                    && self.fits(&texts, translated)
                    && self.is_arranged(view, id, &[card], &texts)
            });
        }
        let Some(row) = view.rows.of(id) else {
            // The author of a hand-written anchor cannot know whether the toolkit has row roles.
            let is_card = || {
                view.card(id, 1, self.reading).is_some_and(|(_, texts)| {
                    texts.len() <= MAX_CARD_TEXTS && self.fits(&texts, false)
                })
            };
            return (self.is_typed && is_card())
                || (self.texts.is_empty()
                    && self.row.others.is_empty()
                    && self.row.value.is_empty()
                    && !self.exact);
        };
        let texts = self.texts_of(view, row);
        self.fits(texts, translated)
            && self.is_arranged(view, id, view.rows.parts(row), texts)
            && self.has_key(view, id, row)
    }

    /// Another row may mention the key, as in "replaces INV-1042".
    fn has_key(&self, view: &View, id: NodeId, row: usize) -> bool {
        if self.row.key.is_empty() {
            return true;
        }
        let wanted =
            label::without_glyphs(self.texts.first().map_or(view.tree.label(id), String::as_str));
        let texts = view.rows.texts(view.tree, row, Reading::Identity);
        let is_key = |text: &RowText| {
            stem(text) == label::without_counter(&wanted) || text.whole() == wanted
        };
        leading_text(view, texts).is_some_and(is_key)
            || (self.row.key != digest("")
                && texts
                    .iter()
                    .any(|text| is_key(text) && header_digest(view, text) == self.row.key))
    }

    fn texts_of<'v>(&self, view: &'v View, row: usize) -> &'v [RowText<'v>] {
        view.rows.texts(view.tree, row, self.reading)
    }

    /// "From Ada to Bob" is not "from Bob to Ada", unless the columns have moved.
    fn is_arranged(&self, view: &View, id: NodeId, parts: &[NodeId], live: &[RowText]) -> bool {
        let live: Vec<String> = live.iter().map(|text| digest(stem(text))).collect();
        let mut rest = live.iter();
        let mut present =
            self.row.order.split_whitespace().filter(|&text| live.iter().any(|it| it == text));
        let has_moved =
            || !self.row.headers.is_empty() && columns::layout(view, id) != self.row.headers;
        (present.all(|text| rest.any(|it| it == text)) || has_moved())
            && (self.row.value.is_empty() || value_digest(view, parts) == self.row.value)
    }

    pub fn has_duplicate(&self, view: &View, id: NodeId) -> bool {
        let list = |row: usize| view.list_of(view.rows.first_node(row));
        view.rows.of(id).is_some_and(|current| {
            (0..view.rows.len()).any(|row| {
                row != current
                    && self.fits(self.texts_of(view, row), false)
                    && list(row) == list(current)
            })
        })
    }

    /// False if another row matches better, even one that no longer contains the element.
    pub fn fits_best(&self, view: &View, id: NodeId) -> bool {
        let missing = |row: usize| self.missing(self.texts_of(view, row), true);
        let fewest = || (0..view.rows.len()).filter_map(missing).min().unwrap_or(0);
        let lacking = view.rows.of(id).filter(|_| self.row.reach == 0).and_then(missing);
        // A dropped column disappears from every row, so a single short row is a different row.
        let is_narrowed = || {
            view.rows.of(id).is_none_or(|row| {
                let width = |row| size(self.texts_of(view, row));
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
                return text.whole() == wanted;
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
