//! What a partial capture must show, so that a backend may pass over the rest or take it from memory.

use crate::tree::Role;

/// The default leaves nothing out.
#[derive(Clone, Default)]
// Each backend heeds only the fields that its platform can use.
#[allow(dead_code)]
pub struct Scope {
    /// If the app says that a table holds none of these role families, its rows may be left out.
    pub sought: Option<Vec<Role>>,
    /// All that is sought is known to lie outside rows, so tables may be marked as truncated.
    pub skips_rows: bool,
    /// All that is sought is in a window, so a menu bar that is in none may be left empty.
    pub skips_menu_bar: bool,
    /// Hidden pages are left out anyway, so they need not be read.
    pub skips_hidden: bool,
    /// Only a cell's actions are needed.
    pub skips_actions: bool,
    /// The text of all that is shown is needed, and not only its labels.
    pub has_all_text: bool,
    /// Not finding an element can lead to an effect or a success.
    pub relies_on_absence: bool,
    /// Elements that have one of these, and their lookalikes, are never taken from memory.
    pub identifiers: Vec<String>,
    /// An anchor goes by a class, or by an identifier that is not yet known, so nothing is taken from memory.
    pub needs_fresh_attributes: bool,
    /// The order of siblings can decide which element is meant, or is read.
    pub needs_order: bool,
    /// The texts that an element must follow on screen, which only their bounds can show.
    pub captions: Vec<String>,
    /// The labels that are sought, which tell what language the pack is in.
    pub labels: Vec<String>,
    /// The caller has what events leave out read anew where it matters, so a mirror will do.
    pub accepts_mirror: bool,
}

pub fn is_table(role: &Role) -> bool {
    matches!(role, Role::Table | Role::Outline)
}
