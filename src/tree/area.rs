//! Cells of a table by their addresses, as in `B7` or `A1:C10`.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// The most cells that one step reads.
pub const MAX_CELLS: usize = 10_000;

/// Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Area {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Area {
    pub fn of_cell([row, column]: [usize; 2]) -> Self {
        Self { rows: row..row + 1, columns: column..column + 1 }
    }

    pub fn is_one_cell(&self) -> bool {
        self.rows.len() == 1 && self.columns.len() == 1
    }

    /// The part of it that a table with so many rows and columns has.
    pub fn within(&self, [rows, columns]: [usize; 2]) -> Self {
        let cut = |range: &Range<usize>, end: usize| range.start.min(end)..range.end.min(end);
        Self { rows: cut(&self.rows, rows), columns: cut(&self.columns, columns) }
    }
}

pub fn column_name(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.to_string() } else { format!("{}{last}", column_name(column / 26 - 1)) }
}

fn cell(address: &str) -> Option<[usize; 2]> {
    let address = address.trim().replace('$', "").to_ascii_uppercase();
    let (letters, digits) = address.split_at(address.find(|c: char| !c.is_ascii_uppercase())?);
    (letters.len() <= 4 && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(())?;
    let column = letters.bytes().fold(0, |sum, letter| sum * 26 + usize::from(letter - b'A') + 1);
    let row = usize::try_from(digits.parse::<i32>().ok()?).ok()?;
    Some([row.checked_sub(1)?, column.checked_sub(1)?])
}

impl FromStr for Area {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once(':').unwrap_or((text, text));
        let (from, to) = cell(from).zip(cell(to)).ok_or("write it like B7 or A1:C10")?;
        let [rows, columns] =
            [0, 1].map(|axis| from[axis].min(to[axis])..from[axis].max(to[axis]) + 1);
        if rows.len() * columns.len() > MAX_CELLS {
            return Err(format!("ask for at most {MAX_CELLS} cells at a time"));
        }
        Ok(Self { rows, columns })
    }
}

impl fmt::Display for Area {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", column_name(self.columns.start), self.rows.start + 1)?;
        if !self.is_one_cell() {
            write!(out, ":{}{}", column_name(self.columns.end.saturating_sub(1)), self.rows.end)?;
        }
        Ok(())
    }
}

#[test]
fn addresses_are_read_as_people_type_them() {
    for (typed, meant) in
        [("b7", "B7"), (" $AA$10 ", "AA10"), ("C10 : a1", "A1:C10"), ("XFD1048576", "XFD1048576")]
    {
        assert_eq!(typed.parse::<Area>().unwrap().to_string(), meant);
    }
    assert_eq!("AB3".parse(), Ok(Area::of_cell([2, 27])));
    for bad in ["", "7", "B", "B0", "B+1", "B1:", "A1:B2:C3", "É1", "A99999999999", "A1:Z1000"] {
        assert!(bad.parse::<Area>().is_err(), "{bad}");
    }
}
