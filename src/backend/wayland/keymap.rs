//! The virtual keyboard's own layout: the US one, and a spare key for any other symbol.
//!
//! Chromium knows some keys by their code and not their symbol, so the codes must be the real ones.

use xkeysym::key;

const SHIFT: u32 = 42;
/// The key beside the left Shift, which US keyboards lack.
const SPARE: u32 = 86;

/// Each run of keys: its first evdev code, and its characters without and with Shift.
const ROWS: [(u32, &str, &str); 5] = [
    (2, "1234567890-=", "!@#$%^&*()_+"),
    (16, "qwertyuiop[]", "QWERTYUIOP{}"),
    (30, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (43, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
    (57, " ", ""),
];

fn named(symbol: u32) -> Option<u32> {
    Some(match symbol {
        key::Escape => 1,
        key::BackSpace => 14,
        key::Tab => 15,
        key::Return => 28,
        key::Control_L => 29,
        key::Shift_L => SHIFT,
        key::Alt_L => 56,
        key::F1..=key::F10 => 59 + symbol - key::F1,
        key::F11..=key::F12 => 87 + symbol - key::F11,
        key::Home => 102,
        key::Up => 103,
        key::Page_Up => 104,
        key::Left => 105,
        key::Right => 106,
        key::End => 107,
        key::Down => 108,
        key::Page_Down => 109,
        key::Delete => 111,
        key::Super_L => 125,
        _ => return None,
    })
}

/// Its bit among the modifiers.
pub fn modifier(code: u32) -> Option<u32> {
    [(SHIFT, 1), (29, 4), (56, 8), (125, 64)]
        .into_iter()
        .find(|&(own, _)| own == code)
        .map(|(_, mask)| mask)
}

/// The keys to press in order, and the symbol that the spare key must have for them.
pub fn codes(symbols: &[u32]) -> (Vec<u32>, Option<u32>) {
    let mut codes = Vec::new();
    let mut spare = None;
    for &symbol in symbols {
        let in_row = |first: u32, row: &str| {
            Some(first + row.chars().position(|c| u32::from(c) == symbol)? as u32)
        };
        let plain =
            named(symbol).or_else(|| ROWS.iter().find_map(|&(first, row, _)| in_row(first, row)));
        match (plain, ROWS.iter().find_map(|&(first, _, row)| in_row(first, row))) {
            (Some(code), _) => codes.push(code),
            (None, Some(code)) if codes.contains(&SHIFT) => codes.push(code),
            (None, Some(code)) => codes.extend([SHIFT, code]),
            (None, None) => {
                spare = Some(symbol);
                codes.push(SPARE);
            }
        }
    }
    (codes, spare)
}

pub fn text(spare: Option<u32>) -> String {
    let spare = spare
        .map(|symbol| format!("replace key <LSGT> {{ type = \"ONE_LEVEL\", [ {symbol:#x} ] }};"));
    format!(
        "xkb_keymap {{ xkb_keycodes {{ include \"evdev\" }}; xkb_types {{ include \"complete\" }}; \
         xkb_compat {{ include \"complete\" }}; xkb_symbols {{ include \"pc+us\" {} }}; }};",
        spare.unwrap_or_default()
    )
}
