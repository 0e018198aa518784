//! The valid keys of an anchor's JSON, used to report unknown keys.

pub const ANCHOR_KEYS: &[&str] = &[
    "format",
    "role",
    "subrole",
    "identifier",
    "labels",
    "label_patterns",
    "description",
    "attributes",
    "window_title",
    "within",
    "path",
    "front_tab",
    "row",
    "has",
    "column",
    "under",
    "after",
    "class",
    "nth",
    "inside",
    "shown_only",
    "beside",
    "needs",
    "twin",
    "ambiguous",
    "unique_label",
    "place",
    "region",
    "window",
    "chain",
];

/// The keys that came with pack format 5.
pub const RELATIONS: [&str; 8] =
    ["has", "column", "under", "after", "class", "nth", "inside", "shown_only"];

/// The valid keys of the object under `key`, for the parts that people edit.
pub fn below(key: &str) -> Option<&'static [&'static str]> {
    match key {
        "within" => {
            Some(&["role", "labels", "label_patterns", "identifier", "class", "place", "has"])
        }
        "front_tab" | "has" | "column" | "under" | "after" => {
            Some(&["role", "labels", "label_patterns", "identifier", "class", "place"])
        }
        "row" => Some(&[
            "texts", "others", "key", "order", "headers", "value", "peers", "size", "reach",
            "spare",
        ]),
        "chain" => Some(&["role", "subrole", "label", "identifier", "ordinal", "index"]),
        _ => None,
    }
}
