//! Records that mean something only together with another.

use crate::arch::{Combine, Term, ValueOrigin, ValuePart};
use crate::model::{Referent, Reloc};
use crate::symbols::Index;

/// The record that a RISC-V `%pcrel_lo` labels, from which it takes its target and its place.
pub struct HighPart<'i> {
    pub position: usize,
    pub record: &'i Reloc,
    /// How much further the low part reaches, as with `%pcrel_lo(label+4)`.
    pub beyond: i64,
}

/// `None` if no high part lies at the label.
pub fn high_part<'i>(index: &'i Index<'_, '_>, low: &Reloc) -> Option<HighPart<'i>> {
    let Referent::Symbol(id) = low.referent else { return None };
    let (symbol, relocations) = (index.symbol(id), &index.relocations);
    let start = index.binary.place_of(symbol)?;
    // mold names the label by its section and the addend.
    let (label, beyond) =
        if symbol.name.is_empty() { (start.plus(low.addend), 0) } else { (start, low.addend) };
    relocations.at(label).find_map(|position| {
        let record = &relocations.records[position];
        let howto = relocations.howto(record);
        let is_high = howto.part() == ValuePart::High && howto.origin == ValueOrigin::Place(0);
        is_high.then_some(HighPart { position, record, beyond })
    })
}

/// Whether bits that a high part has no room for are set two instructions on. The largest code
/// models use the same type for their high part as the small ones, where it must hold all the rest.
pub fn has_upper_part(index: &Index<'_, '_>, record: &Reloc) -> bool {
    let relocations = &index.relocations;
    let continues = |other: &Reloc| {
        other.referent == record.referent && relocations.howto(other).part() == ValuePart::Upper
    };
    relocations.howto(record).part() == ValuePart::High
        && relocations.records[relocations.at(record.site.plus(8))].iter().any(continues)
}

/// Whether the record at `position` is one of several that add to and subtract from one field.
#[inline]
pub fn is_combined(index: &Index<'_, '_>, position: usize) -> bool {
    let relocations = &index.relocations;
    let record = &relocations.records[position];
    let combines = |record: &Reloc| relocations.howto(record).combine != Combine::Set;
    let next = relocations.records.get(position + 1);
    combines(record) || next.is_some_and(|next| next.site == record.site && combines(next))
}

/// Whether another record of the same stage sets the same field.
pub fn shares_its_site(index: &Index<'_, '_>, record: &Reloc) -> bool {
    let relocations = &index.relocations;
    let sets = |other: &&Reloc| {
        let howto = relocations.howto(other);
        other.stage == record.stage && howto.term != Term::Marker && howto.combine == Combine::Set
    };
    relocations.records[relocations.at(record.site)].iter().filter(sets).count() > 1
}
