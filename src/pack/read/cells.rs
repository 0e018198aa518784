//! Reads which cells of a table a step is for.

use super::anchors::operand;
use super::fields::Fields;
use crate::pack::{CellChoice, Operand, Param};
use crate::tree::area::Area;

/// Ignoring the key would turn the step on the whole table, so a stray one is an error.
pub fn read(fields: &Fields, op: &str, params: &[Param]) -> Option<CellChoice> {
    let own_key = match op {
        "read_rows" => "range",
        "read_value" | "set_value" => "cell",
        "select" if fields.get("add").is_none() => "cell",
        _ => "",
    };
    for key in
        ["cell", "range"].into_iter().filter(|key| *key != own_key && fields.get(key).is_some())
    {
        fields.error(
            key,
            format!("this step takes no `{key}`"),
            "`read_value`, `set_value` and `select` take a `cell`, and `read_rows` a `range`",
        );
    }
    let value = fields.get(Some(own_key).filter(|key| !key.is_empty())?)?;
    let path = fields.at(own_key);
    if own_key == "cell" && ["row", "column"].iter().any(|key| value.get(key).is_some()) {
        let headers = fields.reader.object(value, &path, &[("row", 5), ("column", 5)])?;
        let [row, column] = ["row", "column"].map(|key| {
            headers
                .require(key)
                .then(|| operand(fields.reader, headers.get(key)?, &headers.at(key), params))?
        });
        return Some(CellChoice::Headers { row: row?, column: column? });
    }
    let address = operand(fields.reader, value, &path, params)?;
    if let Operand::Literal(literal) = &address {
        match literal.text.parse::<Area>() {
            Err(hint) => fields.error(own_key, "it is not an address", hint),
            Ok(area) if own_key == "cell" && !area.is_one_cell() => {
                fields.error(own_key, "it is a range", "give one cell, as in B7")
            }
            Ok(_) => {}
        }
    }
    Some(CellChoice::Address(address))
}
