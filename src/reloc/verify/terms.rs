//! The values that a linker may have used for a record's term: the symbol, a stub for it, or a slot
//! that holds it.

use super::Verifier;
use super::slots::Holds;
use crate::arch::{Howto, Slot, Term};
use crate::model::{Binding, Home, Referent, Reloc, SectionKind, Stage, Symbol, SymbolKind};

/// Many slots hold 0, one for each weak symbol that is missing. Past this many the answer is unknown.
pub const MAX_TERMS: usize = 1024;

impl<'a> Verifier<'_, 'a, '_> {
    /// `addend` is the part that a slot holds. `None` if binspect cannot tell the values.
    pub(super) fn terms(&self, record: &Reloc, howto: &Howto, addend: i64) -> Option<Vec<u64>> {
        let direct = self.resolver.term(record, howto).ok().map(|term| term as u64);
        match howto.term {
            Term::Symbol | Term::Branch => {
                let identities = self.identities(record, Slot::Address, 0);
                let stubs = identities.iter().flat_map(|holds| self.slots.stubs(*holds)).copied();
                let terms: Vec<u64> =
                    direct.into_iter().chain(stubs).chain(self.missing_value(record)).collect();
                // An import has no value but those, whereas a defined symbol's may be unknown.
                (self.undefined_symbol(record).is_some() || !terms.is_empty()).then_some(terms)
            }
            // A linker script may have put the GOT into a section of another name.
            Term::Slot(_) if self.slots.size == 0 => None,
            Term::Slot(slot) => Some(self.slot_addresses(record, slot, addend)),
            _ => direct.map(|term| vec![term]),
        }
    }

    fn slot_addresses(&self, record: &Reloc, slot: Slot, addend: i64) -> Vec<u64> {
        // LoongArch uses the type of a plain slot for the low part of a thread-local pair.
        let is_thread_local =
            self.symbol(record).is_some_and(|symbol| symbol.kind == SymbolKind::Tls);
        let slot =
            if slot == Slot::Address && is_thread_local { Slot::ModuleAndOffset } else { slot };
        let is_pair = matches!(slot, Slot::ModuleAndOffset | Slot::Module);
        let mut addresses = Vec::new();
        for holds in self.identities(record, slot, addend) {
            // A static program's pair is found by its second word.
            let is_second = is_pair && matches!(holds, Holds::Number(_));
            let back = if is_second { self.index.binary.pointer_size as u64 } else { 0 };
            let words = self.slots.words(holds).iter().take(MAX_TERMS + 1);
            addresses.extend(words.map(|address| address.wrapping_sub(back)));
        }
        addresses
    }

    /// The symbol that a record names, if it names one.
    pub(super) fn symbol(&self, record: &Reloc) -> Option<&Symbol<'a>> {
        let Referent::Symbol(id) = record.referent else { return None };
        Some(self.index.symbol(id))
    }

    fn undefined_symbol(&self, record: &Reloc) -> Option<&Symbol<'a>> {
        self.symbol(record).filter(|symbol| symbol.home == Home::Undefined)
    }

    /// A weak symbol that nothing defines is 0, and a program may fix an import's address at its PLT entry.
    fn missing_value(&self, record: &Reloc) -> Option<u64> {
        let symbol = self.undefined_symbol(record)?;
        (symbol.value != 0 || !self.must_reach_import(record, symbol)).then_some(symbol.value)
    }

    /// Whether code would crash if it reached 0 for this undefined symbol. The binding alone does not
    /// tell, since linkers change that of a missing weak one. So the loader must be asked for it too.
    fn must_reach_import(&self, record: &Reloc, symbol: &Symbol<'a>) -> bool {
        symbol.binding == Binding::Global
            && self.index.binary.region(record.site).kind == SectionKind::Code
            && !self.slots.words(Holds::named(self.index, Slot::Address, symbol.name)).is_empty()
            && self.index.relocations.loaded_at(record.site).is_none()
    }

    /// A word of the program that has this value.
    fn number(&self, value: i64) -> Holds<'a> {
        Holds::Number(value as u64 & u64::MAX >> (64 - 8 * self.index.binary.pointer_size))
    }

    /// What a slot of this kind may hold for the record's symbol plus `addend`.
    pub(super) fn identities(&self, record: &Reloc, slot: Slot, addend: i64) -> Vec<Holds<'a>> {
        if slot == Slot::Page {
            return self.page_identities(record, addend);
        }
        let mut identities = Vec::new();
        if let Some(symbol) = self.symbol(record)
            && !symbol.name.is_empty()
        {
            identities.push(Holds::named(self.index, slot, symbol.name));
        }
        if let Some(value) = self.missing_value(record) {
            identities.push(self.number(addend.wrapping_add_unsigned(value)));
        }
        match slot {
            Slot::Address => self.add_addresses(record, addend, &mut identities),
            Slot::Module => {
                identities.extend([Holds::ThreadLocal(Slot::ModuleAndOffset, 0), Holds::Number(0)]);
            }
            _ => identities
                .extend(self.thread_identities(record, slot, addend).into_iter().flatten()),
        }
        identities
    }

    fn add_addresses(&self, record: &Reloc, addend: i64, identities: &mut Vec<Holds<'a>>) {
        let Ok(bound) = self.resolver.bind(record.referent, Stage::Link) else { return };
        if !bound.is_indirect {
            return identities.push(self.number(addend.wrapping_add_unsigned(bound.address)));
        }
        // An IFUNC's address is what its resolver returns, or that of its stub.
        identities.push(Holds::Resolved(bound.address));
        let stubs = identities.iter().flat_map(|holds| self.slots.stubs(*holds));
        let stubs: Vec<Holds<'a>> =
            stubs.map(|stub| self.number(addend.wrapping_add_unsigned(*stub))).collect();
        identities.extend(stubs);
    }

    /// A local symbol shares the slot of its page with its neighbours. Any other may have its own.
    fn page_identities(&self, record: &Reloc, addend: i64) -> Vec<Holds<'a>> {
        let mut identities = Vec::new();
        if self.symbol(record).is_some_and(|symbol| symbol.binding != Binding::Local) {
            identities = self.identities(record, Slot::Address, 0);
        }
        if let Ok(bound) = self.resolver.bind(record.referent, Stage::Link) {
            let address = addend.wrapping_add_unsigned(bound.address);
            identities.push(self.number(address.wrapping_add(0x8000) & !0xffff));
        }
        identities
    }

    /// What the loader is asked for, and what a linker stores if it needs no loader.
    fn thread_identities(&self, record: &Reloc, slot: Slot, addend: i64) -> Option<[Holds<'a>; 2]> {
        let offset = self.resolver.module_offset(record).ok()?.wrapping_add(addend);
        if slot == Slot::ModuleAndOffset {
            let biased = offset.wrapping_sub(self.resolver.isa.module_bias);
            return Some([Holds::ThreadLocal(slot, biased), self.number(biased)]);
        }
        let pointer = self.resolver.layout.thread_block?.pointer;
        Some([Holds::ThreadLocal(slot, offset), self.number(offset.wrapping_sub(pointer))])
    }
}
