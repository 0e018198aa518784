//! Decides whether a field shows the value that was sent.
//!
//! A format may add to a value. It may not drop or change a sign, a separator or a digit, and it may
//! not add anything that could make it another value. What cannot be decided counts as different.

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

#[derive(Debug, PartialEq, Eq)]
pub enum Match {
    Same,
    Reformatted,
    Different,
}

/// With `is_number`, both sides are quantities, so `03` is `3`. `groups_with_commas` tells whether
/// `1,250` is a whole number in the app's language.
pub fn compare(
    sent: &str,
    shown: &str,
    is_number: bool,
    groups_with_commas: impl Fn() -> bool,
) -> Match {
    // A page keeps runs of spaces as no-break ones, and an empty editor as one line break.
    let plain = |text: &str| {
        text.replace("\r\n", "\n").trim_end_matches('\n').replace(['\u{a0}', '\u{202f}'], " ")
    };
    let sent = plain(sent);
    let shown = plain(shown);
    if sent == shown {
        return Match::Same;
    }
    if sent.contains('\n') || shown.contains('\n') {
        return Match::Different;
    }
    let sent = sent.trim();
    let shown = shown.trim();
    let is_same_value = shown == sent
        || shown == sent.to_uppercase()
        || shown == sent.to_lowercase()
        || Decimal::parse(sent).is_some_and(|number| {
            number.is_shown_as(shown, is_number, &groups_with_commas)
                || (is_number
                    && has_decimal_comma(shown)
                    && !groups_with_commas()
                    && number.is_shown_as(&shown.replace(',', "."), true, || false))
        })
        || (!is_number && is_masked(sent, shown));
    if is_same_value { Match::Reformatted } else { Match::Different }
}

/// A comma before three digits could group them.
fn has_decimal_comma(shown: &str) -> bool {
    !shown.contains('.')
        && shown
            .split_once(',')
            .is_some_and(|(_, rest)| rest.chars().take_while(char::is_ascii_digit).count() != 3)
}

/// Kept as digits, because a float would take two long numbers for one.
struct Decimal<'a> {
    is_negative: bool,
    whole: &'a str,
    fraction: &'a str,
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_decimal(text: &str) -> bool {
    Decimal::parse(text.trim()).is_some()
}

impl<'a> Decimal<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '\u{2212}']);
        let digits = unsigned.unwrap_or(text);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let is_valid = is_digits(whole) && is_digits(fraction) && whole.len() + fraction.len() > 0;
        is_valid.then_some(Self { is_negative: unsigned.is_some(), whole, fraction })
    }

    fn is_shown_as(
        &self,
        shown: &str,
        is_number: bool,
        groups_with_commas: impl Fn() -> bool,
    ) -> bool {
        let is_unit = |c: char| {
            c == ' ' || c == '%' || c.general_category() == GeneralCategory::CurrencySymbol
        };
        let unsigned = shown.strip_prefix(['-', '\u{2212}']);
        let bare = format!(
            "{}{}",
            if unsigned.is_some() { "-" } else { "" },
            unsigned.unwrap_or(shown).trim_matches(is_unit)
        );
        let (whole, rest) = bare.split_at(bare.find('.').unwrap_or(bare.len()));
        let groups: Vec<&str> = whole.split([',', ' ', '\'']).collect();
        let is_grouped = groups[1..].iter().all(|group| group.len() == 3)
            && (1..=3).contains(&groups[0].trim_start_matches('-').len())
            && !groups[0].trim_start_matches('-').starts_with('0');
        // In many languages one comma marks the decimals, and one point groups.
        let is_doubtful = (groups.len() == 2 && whole.contains(',') && rest.is_empty())
            || (rest.len() == 4 && self.fraction.len() < 3);
        let ungrouped = groups.concat() + rest;
        let Some(other) = Decimal::parse(&ungrouped).filter(|_| groups.len() == 1 || is_grouped)
        else {
            return false;
        };
        let keeps_digits =
            other.whole.len() >= self.whole.len() && other.fraction.len() >= self.fraction.len();
        self.is_negative == other.is_negative
            && self.whole.trim_start_matches('0') == other.whole.trim_start_matches('0')
            && self.fraction.trim_end_matches('0') == other.fraction.trim_end_matches('0')
            && (is_number || keeps_digits)
            && (!is_doubtful || groups_with_commas())
    }
}

/// Whether `shown` is `sent` with the punctuation of a serial number, a phone number, a date or a time put in.
fn is_masked(sent: &str, shown: &str) -> bool {
    let mut wanted = sent.chars().peekable();
    let added: Vec<char> = shown
        .chars()
        .filter(|c| wanted.next_if(|next| next.eq_ignore_ascii_case(c)).is_none())
        .collect();
    let count = |mark: char| added.iter().filter(|&&c| c == mark).count();
    let shortest_run = shown
        .split(|c: char| !c.is_alphanumeric())
        .filter(|run| !run.is_empty())
        .map(str::len)
        .min();
    let is_safe = |&mark: &char| match mark {
        ' ' | '-' => true,
        '(' | ')' => count('(') == count(')'),
        // `1/2` and `1:2` are quantities of their own.
        '/' | ':' => shortest_run >= Some(2),
        // A single one would be a decimal point.
        '.' => count('.') > 1 && shortest_run >= Some(2),
        _ => false,
    };
    // A dash or a pair of brackets at the ends is a minus sign.
    let keeps_ends = |ends: fn(&str) -> Option<char>| {
        ends(shown).zip(ends(sent)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(&b))
    };
    wanted.next().is_none()
        && sent.contains(|c: char| c.is_ascii_digit())
        // A space or a dash would make `11/2`, `-5` or `1e5` another number.
 && !sent.contains(['.', ',', '/'])
 && !sent.starts_with('-')
 && !(sent.contains(['e', 'E']) && sent.parse::<f64>().is_ok())
        && added.iter().all(is_safe)
        && keeps_ends(|text| text.trim_start_matches('(').chars().next())
        && keeps_ends(|text| text.chars().last())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn accepts(sent: &str, shown: &str) -> bool {
        compare(sent, shown, false, || true) != Match::Different
    }

    #[test]
    fn a_format_may_add_to_a_value() {
        for (sent, shown) in [
            ("123456789", "123-456-789"),
            ("5551234567", "(555) 123-4567"),
            ("12.5", "$12.50"),
            ("-1234.5", "-€1,234.50"),
            ("1250", "1,250"),
            ("50", "50 %"),
            ("de89370400", "DE89 3704 00"),
            ("09032031", "09.03.2031"),
            ("1405", "14:05"),
            ("7", "007"),
        ] {
            assert!(accepts(sent, shown), "{sent} as {shown}");
        }
    }

    #[test]
    fn another_value_is_no_format() {
        for (sent, shown) in [
            ("12,50", "1250"),
            ("12.50", "1250"),
            ("1250", "12.50"),
            ("1250", "12,50"),
            ("-5", "5"),
            ("5", "-5"),
            ("5", "5-"),
            ("5", "(5)"),
            ("5", "5k"),
            ("12", "1/2"),
            ("007", "7"),
            ("+41", "41"),
            ("=\"ripe\"", "=\"ripe\"="),
            ("Ann", "Anna"),
            ("a b", "ab"),
            ("a\n b", "a\n  b"),
            ("123", "123-___"),
            ("9007199254740993", "9007199254740992"),
            ("5", ""),
            ("11/2", "1 1/2"),
            ("1e5", "1e-5"),
            ("-5", "--5"),
            ("125", "0,125"),
        ] {
            assert!(!accepts(sent, shown), "{sent} as {shown}");
        }
    }

    #[test]
    fn a_lone_comma_or_point_before_three_digits_depends_on_the_language() {
        assert_eq!(compare("1250", "1,250", false, || false), Match::Different);
        assert_eq!(compare("1.25", "1.250", false, || false), Match::Different);
        assert_eq!(compare("03", "3", true, || false), Match::Reformatted);
    }

    #[test]
    fn a_number_field_may_show_a_decimal_comma_and_no_mask() {
        assert_eq!(compare("12.5", "12,50", true, || false), Match::Reformatted);
        for (sent, shown, is_number, is_english) in [
            ("12.5", "12,50", true, true),
            ("12.5", "12,50", false, false),
            ("1.25", "1,250", true, false),
            ("1250", "12,50", true, false),
            ("1000", "10:00", true, true),
        ] {
            assert_eq!(
                compare(sent, shown, is_number, || is_english),
                Match::Different,
                "{sent} as {shown}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded(4000))]

        #[test]
        fn no_digit_sign_or_separator_may_be_dropped_or_changed(sent in "-?[0-9]{1,4}([.,:/][0-9]{1,3})?", place: prop::sample::Index, other in "[0-9.,:/-]?") {
            let mut shown = sent.clone();
            let at = place.index(sent.len());
            shown.replace_range(at..=at, &other);
            prop_assert_eq!(accepts(&sent, &shown), sent == shown);
        }

        #[test]
        fn a_plain_number_is_accepted_only_as_the_same_quantity(sent in "-?[0-9]{1,3}(\\.[0-9]{1,2})?", shown in "-?[015]{1,3}(\\.[05]{1,3})?") {
            let is_equal = sent.parse::<f64>().ok().map(f64::to_bits) == shown.parse::<f64>().ok().map(f64::to_bits);
            prop_assert_eq!(compare(&sent, &shown, true, || true) != Match::Different, is_equal);
        }

        #[test]
        fn whatever_is_accepted_has_every_character_that_was_sent_in_order(sent in "[0-9a., -]{1,5}", shown in "[0-9a.,() $-]{0,7}") {
            let mut rest = shown.chars();
            prop_assert!(!accepts(&sent, &shown) || sent.trim().trim_end_matches('.').chars().all(|c| rest.any(|other| other == c)));
        }
    }
}
