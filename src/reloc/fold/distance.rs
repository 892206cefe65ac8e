//! How far from its symbol a record points, once all that is no offset is taken out of the addend.

use super::{Estimate, Namer, Target, bias};
use crate::arch::{Addend, Anchor, Howto, Load, Term, ValueOrigin, sign_extend};
use crate::model::{Extra, Format, Place, Referent, Reloc, SectionKind};
use crate::reloc::thunks;

impl Namer<'_, '_, '_> {
    /// From the referent of the record at `position` to the place that the source meant.
    pub(super) fn distance(&self, position: usize, record: &Reloc, howto: &Howto) -> Estimate {
        let (index, binary) = (self.index, self.index.binary);
        if self.means_symbol_itself(record, howto) {
            return Estimate::exact(0);
        }
        let Some(addend) = self.addend(record) else {
            // A call goes to the start of what it names, if only through the PLT.
            let is_call = self.has_name(record) && thunks::is_branch(binary, record, howto);
            return Estimate { distance: 0, is_guess: !is_call };
        };
        if let Some(Extra::Minus(referent, distance)) = index.relocations.extra(record) {
            return self.in_difference(record, referent, distance);
        }
        if let Some(origin) = howto.origin_distance() {
            return self.in_relative_field(position, record, howto, addend.wrapping_sub(origin));
        }
        if let Addend::Trailing(bits) = howto.addend
            && self.has_addends_in_fields()
        {
            return self.high_addends.complete(index, record, bits);
        }
        // Debug data gives a variable's own offset, so it adds what the formula takes away.
        if howto.term == Term::ModuleOffset
            && addend >= self.isa.module_bias
            && binary.region(record.site).kind == SectionKind::Unloaded
        {
            return Estimate::exact(addend - self.isa.module_bias);
        }
        if self.isa.has_pointer_tags
            && howto.origin == ValueOrigin::Zero
            && record.referent != Referent::None
        {
            return Estimate::exact(sign_extend(addend as u64, super::UNTAGGED_BITS));
        }
        Estimate::exact(addend)
    }

    /// Whether the addend has no say in the target.
    fn means_symbol_itself(&self, record: &Reloc, howto: &Howto) -> bool {
        match howto.term {
            // Go's marker for a method of an interface has the method's offset in that type.
            Term::Marker => self.index.binary.format() != Format::GoObject,
            Term::Got | Term::Size | Term::Addend | Term::Load(Load::Module) => true,
            Term::Slot(_) if self.isa.slot_addend_is_bias => true,
            _ => howto.addend == Addend::Hint || self.names_got(record),
        }
    }

    fn names_got(&self, record: &Reloc) -> bool {
        let Referent::Symbol(id) = record.referent else { return false };
        self.index.symbol(id).name == self.isa.got_symbol.as_bytes()
    }

    fn has_name(&self, record: &Reloc) -> bool {
        matches!(record.referent, Referent::Symbol(id) if self.index.is_name(self.index.symbol(id)))
    }

    /// Of the ABIs that split an addend, only the 64-bit ELF one always has explicit addends.
    fn has_addends_in_fields(&self) -> bool {
        let binary = self.index.binary;
        binary.format() != Format::Elf || binary.pointer_size == 4
    }

    /// Mach-O spells `x - .` as the difference from an earlier symbol, with the rest in the addend.
    /// `subtracted` plus `further` is that symbol.
    fn in_difference(&self, record: &Reloc, subtracted: Referent, further: i64) -> Estimate {
        if self.has_name(record) && bias::is_in_vtable(self.index, record.site) {
            return Estimate::exact(0);
        }
        // XCOFF names only the csect of a private label, such as that of a jump table. The label's
        // offset is then lost in the addend.
        if self.index.binary.format() == Format::Xcoff {
            let is_csect =
                matches!(subtracted, Referent::Symbol(id) if self.index.symbol(id).size > 0);
            return Estimate { distance: record.addend, is_guess: is_csect };
        }
        let from = match subtracted {
            Referent::Symbol(id) => self.place_of(Target::Symbol(id, further)),
            Referent::Section(region) => Some(Place { region, offset: further as u64 }),
            Referent::None => None,
        };
        let to_site = match from {
            Some(from) if from.region == record.site.region => {
                record.site.offset.wrapping_sub(from.offset) as i64
            }
            _ => 0,
        };
        let from_site = record.addend.wrapping_add(to_site);
        if from_site == 0 || bias::is_self_relative(self.index.binary.region(record.site)) {
            return Estimate::exact(from_site);
        }
        Estimate::exact(record.addend)
    }

    /// `from_field` is the distance if the program adds the value to the field's own address.
    fn in_relative_field(
        &self,
        position: usize,
        record: &Reloc,
        howto: &Howto,
        from_field: i64,
    ) -> Estimate {
        let (index, region) = (self.index, self.index.binary.region(record.site));
        match howto.anchor {
            Anchor::Fixed(anchor) => {
                return Estimate::exact(from_field.wrapping_add(anchor.into()));
            }
            Anchor::Unknown => return Estimate::guess(0),
            Anchor::Context => {}
        }
        let is_in_code = region.kind == SectionKind::Code;
        let is_in_table = !is_in_code && !bias::is_self_relative(region);
        // Nobody means the middle of a PLT entry or of a virtual function.
        if is_in_table
            && self.has_name(record)
            && (howto.term == Term::Branch || bias::is_in_vtable(index, record.site))
        {
            return Estimate::exact(0);
        }
        if let Some(anchor) = self.anchors.get(position).copied().flatten() {
            return Estimate::exact(from_field.wrapping_add(anchor.into()));
        }
        // Another file may use a named table, and count from its start.
        let may_count_from_name = is_in_table
            && !(from_field == 0 && self.has_name(record))
            && index
                .name_at(record.site)
                .is_some_and(|span| span.start != record.site.offset && !span.is_guess());
        let is_guess = bias::needs_context(howto) && (is_in_code || may_count_from_name);
        Estimate { distance: from_field, is_guess }
    }
}
