//! The names of AT-SPI's numbered roles and states.

use atspi_common::{Role as NativeRole, State, StateSet};

use crate::tree::Role;

/// The attributes that say what an element is. The rest are about looks.
pub const ATTRIBUTES: [&str; 15] = [
    "id",
    "tag",
    "class",
    "name",
    "xml-roles",
    "placeholder",
    "placeholder-text",
    "text-input-type",
    "level",
    "posinset",
    "setsize",
    "rowcount",
    "rowindex",
    "colindex",
    "display",
];

/// `None` for a role that only the app can name.
pub fn role(number: u32) -> Option<&'static str> {
    match NativeRole::try_from(number).ok()? {
        NativeRole::Extended | NativeRole::Invalid => None,
        // Recordings and anchors hold the name that it had before at-spi2-core 2.53.
        NativeRole::Button => Some("push button"),
        role => Some(role.name()),
    }
}

/// The native roles of these families, as bits. There are none if a role does not tell the family.
pub fn role_set(families: &[Role]) -> Option<Vec<i32>> {
    let is_unsure = |role: &Role| matches!(role, Role::Group | Role::Unknown | Role::Other(_));
    let mut words = vec![0; 5];
    for number in (0..).take_while(|&number| NativeRole::try_from(number).is_ok()) {
        let is_sought =
            role(number).is_none_or(|name| families.contains(Role::parse(name).family()));
        words[number as usize / 32] |= i32::from(is_sought) << (number % 32);
    }
    Some(words).filter(|_| !families.iter().any(is_unsure))
}

pub fn has_state(words: &[u32], state: State) -> bool {
    bits(words) & state as u64 != 0
}

fn bits(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

pub fn states(words: &[u32]) -> Vec<String> {
    let bits = bits(words);
    // One at a time, so that a state from a later protocol does not hide the others.
    let known = (0..64).filter_map(|bit| StateSet::from_bits(bits & 1 << bit).ok());
    known.flat_map(StateSet::iter).map(|state| state.to_static_str().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_match_the_protocol() {
        assert_eq!(
            [role(40), role(43), role(95)],
            ["password text", "push button", "document web"].map(Some)
        );
        assert_eq!(states(&[1 << 25 | 1 << 30, 1 << 9]), ["showing", "visible", "checkable"]);
    }
}
