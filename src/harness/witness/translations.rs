//! Lists the entries of compiled gettext (`.mo`) and Qt (`.qm`) catalogues.
//!
//! The crates for these formats only look up a known key, and a label lacks its key's access mark.

use std::path::Path;

type Pairs = Vec<(String, String)>;

const QT_MAGIC: [u8; 4] = [0x3c, 0xb8, 0x64, 0x18];
const GETTEXT_MAGIC: u32 = 0x9504_12de;

pub fn read(path: &Path) -> Option<Pairs> {
    let bytes = std::fs::read(path).ok()?;
    if bytes.starts_with(&QT_MAGIC) { qt(bytes.get(16..)?) } else { gettext(&bytes) }
}

fn gettext(bytes: &[u8]) -> Option<Pairs> {
    let raw = |at: usize| bytes.get(at..)?.first_chunk::<4>().copied();
    let order = [u32::from_le_bytes, u32::from_be_bytes];
    let order = order.into_iter().find(|order| raw(0).map(order) == Some(GETTEXT_MAGIC))?;
    let number = |at: usize| Some(order(raw(at)?) as usize);
    let text = |table: usize, index: usize| {
        let length = number(table + 8 * index)?;
        let start = number(table + 8 * index + 4)?;
        let whole = String::from_utf8_lossy(bytes.get(start..start + length)?);
        // A context comes before \x04, and plural forms after \0.
        Some(whole.rsplit('\x04').next()?.split('\0').next()?.to_owned())
    };
    let originals = number(12)?;
    let translations = number(16)?;
    (0..number(8)?)
        .map(|index| Some((text(originals, index)?, text(translations, index)?)))
        .collect()
}

/// Splits off a field that starts with its length.
fn field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, tail) = rest.split_first_chunk::<4>()?;
    let length =
        Some(u32::from_be_bytes(*length)).filter(|&length| length != u32::MAX).unwrap_or(0);
    let (field, tail) = tail.split_at_checked(length as usize)?;
    *rest = tail;
    Some(field)
}

fn qt(mut rest: &[u8]) -> Option<Pairs> {
    const MESSAGES: u8 = 0x69;
    const END: u8 = 1;
    const TRANSLATION: u8 = 3;
    const SOURCE: u8 = 6;
    let mut messages = loop {
        let tag = *rest.split_off_first()?;
        let section = field(&mut rest)?;
        if tag == MESSAGES {
            break section;
        }
    };
    let mut pairs = Pairs::new();
    let mut source = None;
    let mut translation = None;
    while let Some(&tag) = messages.split_off_first() {
        match tag {
            END => pairs.extend(source.take().zip(translation.take())),
            SOURCE => source = Some(String::from_utf8_lossy(field(&mut messages)?).into_owned()),
            TRANSLATION => {
                let units = field(&mut messages)?
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .copied()
                    .map(u16::from_be_bytes);
                translation.get_or_insert(String::from_utf16_lossy(&units.collect::<Vec<_>>()));
            }
            _ => drop(field(&mut messages)?),
        }
    }
    Some(pairs)
}
