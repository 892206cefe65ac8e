//! Finds one abbreviation in `.debug_abbrev`. gimli would parse and keep the unit's whole table.

use gimli::{AttributeSpecification, DwAt, DwForm, DwTag, Reader};

use super::sections::Bytes;

/// The tag of an entry, and the names and forms of its attributes.
pub struct Abbreviation {
    pub tag: DwTag,
    pub attributes: Vec<AttributeSpecification>,
}

/// Reads `table` up to the end of the abbreviation with this code, if it has one.
pub fn find(table: &mut Bytes<'_>, wanted: u64) -> gimli::Result<Option<Abbreviation>> {
    loop {
        let code = table.read_uleb128()?;
        if code == 0 {
            return Ok(None);
        }
        let tag = DwTag(table.read_uleb128_u16()?);
        let _has_children = table.read_u8()?;
        if code == wanted {
            let attributes = std::iter::from_fn(|| next_attribute(table).transpose());
            return Ok(Some(Abbreviation {
                tag,
                attributes: attributes.collect::<Result<_, _>>()?,
            }));
        }
        skip_plain_attributes(table)?;
        while next_attribute(table)?.is_some() {
            skip_plain_attributes(table)?;
        }
    }
}

/// Nearly all are a name and a form of one byte each. GCC puts a unit's own abbreviation after hundreds.
fn skip_plain_attributes(table: &mut Bytes<'_>) -> gimli::Result<()> {
    let is_plain = |pair: &&[u8; 2]| {
        matches!(pair, [1..0x80, 1..0x80])
            && DwForm(pair[1].into()) != gimli::DW_FORM_implicit_const
    };
    let count = table.slice().as_chunks().0.iter().take_while(is_plain).count();
    table.skip(2 * count)
}

fn next_attribute(table: &mut Bytes<'_>) -> gimli::Result<Option<AttributeSpecification>> {
    let name = DwAt(table.read_uleb128_u16()?);
    let form = DwForm(table.read_uleb128_u16()?);
    if name == gimli::DW_AT_null || form == gimli::DW_FORM_null {
        return Ok(None);
    }
    let constant =
        if form == gimli::DW_FORM_implicit_const { Some(table.read_sleb128()?) } else { None };
    Ok(Some(AttributeSpecification::new(name, form, constant)))
}
