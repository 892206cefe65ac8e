//! Records that only put the address of a place into a word.
//!
//! Nine in ten of a library's records are the loader's pointers, and nine in ten of an object's are its
//! debug information's. Nothing has to be undone to name their targets, and their values are one sum.

use super::Linker;
use crate::arch::{Addend, Combine, Howto, Isa, Term, ValueOrigin};
use crate::model::{Binding, Format, Home, Place, Referent, SectionKind, SymbolKind};
use crate::symbols::Index;

/// Up to here an address fits any word, with a sign or without.
const MAX_VALUE: i64 = i32::MAX as i64;

#[derive(Clone, Copy)]
pub struct PlainPointer {
    pub target: Place,
    /// `None` if the loader decides it.
    pub value: Option<u64>,
}

/// For each of an object's types, whether it writes S + A into a word and does nothing else.
pub(super) fn word_types(index: &Index<'_, '_>) -> Vec<bool> {
    let (binary, isa) = (index.binary, Isa::of(index.binary.arch));
    let has_rules = isa.has_thumb_bit || isa.address_table.is_some() || isa.chains_records;
    if binary.format() != Format::Elf || binary.is_linked() || has_rules {
        return Vec::new();
    }
    index.relocations.types().iter().map(|kind| is_word(&kind.howto)).collect()
}

fn is_word(howto: &Howto) -> bool {
    let Some(width @ (4 | 8)) = howto.field.whole_width() else { return false };
    let limits = howto.limits(width, 64);
    howto.term == Term::Symbol
        && howto.origin == ValueOrigin::Zero
        && howto.combine == Combine::Set
        && howto.addend == Addend::Whole
        && howto.align == 1
        && howto.adapt.is_none()
        && !howto.is_negated
        && limits.is_none_or(|limits| limits.contains(&0) && limits.contains(&MAX_VALUE))
}

impl Linker<'_, '_, '_> {
    /// All that [`Linker::row`] says of the record at `position`, if it is such a pointer.
    #[inline(always)]
    pub fn plain_pointer(&self, position: usize) -> Option<PlainPointer> {
        let record = &self.index.relocations.records[position];
        if self.resolver.is_left_to_loader(record) {
            return Some(PlainPointer { target: self.folder.pointed_place(record)?, value: None });
        }
        let is_word = *self.word_types.get(record.kind as usize)?;
        if is_word { self.word_from_section(position) } else { None }
    }

    #[inline(always)]
    fn word_from_section(&self, position: usize) -> Option<PlainPointer> {
        let (index, records) = (self.index, &self.index.relocations.records);
        let record = &records[position];
        let Referent::Symbol(id) = record.referent else { return None };
        let symbol = index.symbol(id);
        let Home::Section(section) = symbol.home else { return None };
        let is_plain = symbol.kind == SymbolKind::Section
            && symbol.binding == Binding::Local
            && symbol.name.is_empty()
            && !record.addend_is_lost
            && (0..=MAX_VALUE).contains(&record.addend)
            // Code may reach several variables from one address.
            && index.binary.region(record.site).kind != SectionKind::Code
            && records.get(position + 1).is_none_or(|next| next.site != record.site);
        let target = Place { region: section as u32, offset: symbol.value }.plus(record.addend);
        let value = self.resolver.layout.address(target);
        (is_plain && value <= MAX_VALUE as u64)
            .then_some(PlainPointer { target, value: Some(value) })
    }
}
