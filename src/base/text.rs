//! Text helpers: escaping, truncation, spelling suggestions, patterns and hashing.

use std::hash::Hasher;

use sha2::{Digest, Sha256};
use wildcard::WildcardBuilder;

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Escapes the characters that could control a terminal or reorder a line.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

/// Control characters, line separators and the controls that override writing direction.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most `limit` characters, ending in `...` when cut.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(3)).chain("...".chars()).collect()
}

/// The known word that `typed` most likely meant.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = shortened(typed, 100).to_lowercase();
    known
        .into_iter()
        .map(|word| (strsim::jaro_winkler(&typed, &word.to_lowercase()), word))
        .filter(|(similarity, _)| *similarity > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, word)| word)
}

/// The known word that is one typo away from `typed`.
pub fn misspelling_of<'a>(typed: &str, known: &[&'a str]) -> Option<&'a str> {
    // Nearly every word is spelled right, and the search is slow.
    if known.contains(&typed) {
        return None;
    }
    let lower = typed.to_lowercase();
    nearest(typed, known.iter().copied())
        .filter(|word| *word != typed && strsim::osa_distance(&lower, word) <= 1)
}

/// A hint that offers the nearest spelling, or else lists the choices.
pub fn choices_hint(typed: &str, known: &[&str]) -> String {
    match nearest(typed, known.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

/// Whether `text` matches a pattern in which `*` is any text and `\` escapes the next character.
pub fn fits_pattern(pattern: &str, text: &str) -> bool {
    let compiled = WildcardBuilder::new(pattern.as_bytes()).without_one_metasymbol().build();
    compiled.is_ok_and(|pattern| pattern.is_match(text.as_bytes()))
}

/// Escapes `text` into a pattern that matches only itself.
pub fn as_pattern(text: &str) -> String {
    text.replace('\\', "\\\\").replace('*', "\\*")
}

/// A hash that is stable across machines, because packs and reports store values derived from it.
pub fn hash(text: &str) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

/// "1 trial", "2 trials".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How many examples stand for a longer list.
pub const EXAMPLES: usize = 3;

/// "a, b, c and 9 more".
pub fn first_few(all: impl IntoIterator<Item = String>) -> String {
    let mut all = all.into_iter();
    let first = all.by_ref().take(EXAMPLES).collect::<Vec<_>>().join(", ");
    match all.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_overrides_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), "a\\u{1b}[2J\\n\\u{202e}é");
    }

    #[test]
    fn a_star_in_quoted_text_is_only_a_star() {
        let pattern = format!("{} (*)", as_pattern("a*\\?"));
        assert!(fits_pattern(&pattern, "a*\\? (3 new)") && !fits_pattern(&pattern, "ab\\? (3)"));
    }

    #[test]
    fn only_long_text_is_cut() {
        assert_eq!(shortened("ééééé", 5), "ééééé");
        assert_eq!(shortened("éééééé", 5), "éé...");
    }

    #[test]
    fn a_far_word_is_not_offered() {
        assert_eq!(nearest("Comand", ["name", "command"]), Some("command"));
        assert_eq!(nearest("zebra", ["name", "command"]), None);
    }
}
