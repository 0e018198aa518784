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
    "front_tab",
    "row",
    "beside",
    "needs",
    "twin",
    "ambiguous",
    "place",
    "region",
    "window",
    "chain",
];

/// The valid keys of the object under `key`, for the parts that people edit.
pub fn below(key: &str) -> Option<&'static [&'static str]> {
    match key {
        "within" | "front_tab" => {
            Some(&["role", "labels", "label_patterns", "identifier", "place"])
        }
        "row" => Some(&["texts", "others", "size", "reach", "spare"]),
        "chain" => Some(&["role", "subrole", "label", "identifier", "ordinal", "index"]),
        _ => None,
    }
}
