//! The value of one record: `term + addend - origin`, checked and encoded as its table entry says.

mod bind;

use anyhow::Result;

use super::layout::{Layout, Placement};
use super::pairs;
use super::quirks::Quirks;
use super::status::{Resolution, Status, Sum};
use crate::arch::{Addend, Combine, Howto, Isa, Patch, Term, ValueOrigin, sign_extend};
use crate::model::{Extra, Format, Kind, Place, Referent, Reloc, Stage, SymbolKind};
use crate::symbols::Index;
use bind::Bound;

const PAGE: i64 = !0xfff;

/// Computes values for one layout of one binary.
pub(super) struct Resolver<'i, 'a, 's> {
    index: &'i Index<'a, 's>,
    placement: &'i Placement,
    pub layout: Layout,
    pub isa: &'static Isa,
    pub quirks: Quirks,
}

/// The status of a value that only the record's own linker or loader can work out.
fn deferred(record: &Reloc) -> Status {
    match record.stage {
        Stage::Link => Status::Linker,
        Stage::Load => Status::Runtime,
    }
}

impl<'i, 'a, 's> Resolver<'i, 'a, 's> {
    /// Fails if the placement does not suit the binary.
    pub fn new(index: &'i Index<'a, 's>, placement: &'i Placement) -> Result<Self> {
        let layout = Layout::new(index.binary, placement)?;
        Ok(Self {
            index,
            placement,
            layout,
            isa: Isa::of(index.binary.arch),
            quirks: Quirks::of(index),
        })
    }

    /// The status and value of the record at `position`.
    #[inline(always)]
    pub fn resolve(&self, position: usize) -> Resolution {
        let record = &self.index.relocations.records[position];
        match self.index.relocations.howto(record).term {
            Term::Marker => return Status::Marker.into(),
            Term::Unsupported => return Status::Unsupported.into(),
            _ => {}
        }
        if self.is_left_to_loader(record) {
            return Status::Runtime.into();
        }
        if self.is_step_of_chain(record) {
            return Status::Unsupported.into();
        }
        let is_combined = pairs::is_combined(self.index, position);
        let sum = if is_combined { self.combined_sum(record) } else { self.sum(record) };
        match sum {
            Ok(sum) => self.check(record, sum),
            Err(status) => status.into(),
        }
    }

    /// Whether it is a loader's record, and nobody said where the file is loaded.
    #[inline]
    pub fn is_left_to_loader(&self, record: &Reloc) -> bool {
        record.stage == Stage::Load && self.layout.slide.is_none()
    }

    /// MIPS's n32 ABI gives each step of a formula a record, whose result is the next one's addend.
    pub fn is_step_of_chain(&self, record: &Reloc) -> bool {
        self.isa.chains_records
            && record.stage == Stage::Link
            && pairs::shares_its_site(self.index, record)
    }

    /// Records that add to and subtract from one field form one value, and each reports that.
    pub fn combined_sum(&self, record: &Reloc) -> Result<Sum, Status> {
        let (binary, relocations) = (self.index.binary, &self.index.relocations);
        // A linked file's field holds the result in place of what the assembler left.
        let mut value = 0;
        if !binary.is_linked() {
            let bytes = binary.contents_from(record.site);
            value = relocations.howto(record).stored(bytes, binary.byte_order).unwrap_or(0);
        }
        let group = &relocations.records[relocations.at(record.site)];
        for member in group.iter().filter(|member| relocations.howto(member).term != Term::Marker) {
            let sum = self.sum_out_of_line(member)?;
            value = match sum.howto.combine {
                Combine::Set => sum.value,
                Combine::Add => value.wrapping_add(sum.value),
                Combine::Subtract => value.wrapping_sub(sum.value),
            };
        }
        let own = self.sum_out_of_line(record)?;
        let howto = Howto { range: relocations.howto(&group[0]).range, ..own.howto };
        Ok(Sum { value, is_shared: true, howto, ..own })
    }

    /// [`Resolver::sum`] for its rare callers, which do not need a copy of it each.
    #[inline(never)]
    fn sum_out_of_line(&self, record: &Reloc) -> Result<Sum, Status> {
        self.sum(record)
    }

    #[inline(always)]
    fn sum(&self, record: &Reloc) -> Result<Sum, Status> {
        let howto = self.index.relocations.howto(record);
        match howto.term {
            Term::Load(_) => return Err(deferred(record)),
            Term::Slot(_) | Term::Link => return Err(Status::Linker),
            Term::Marker | Term::Unsupported => return Err(Status::Unsupported),
            Term::HighPart => return self.low_sum(record, howto),
            _ => {}
        }
        if record.addend_is_lost {
            return Err(Status::Linker);
        }
        let howto = self.adapted(record, *howto, record.site);
        let addend = if howto.addend == Addend::Hint { 0 } else { record.addend };
        self.complete(record, howto, record.site, self.term(record, &howto)?, addend)
    }

    fn low_sum(&self, record: &Reloc, howto: &Howto) -> Result<Sum, Status> {
        let high = pairs::high_part(self.index, record).ok_or(Status::Unsupported)?;
        let sum = self.sum_out_of_line(high.record)?;
        Ok(Sum {
            howto: Howto { origin: sum.howto.origin, ..*howto },
            addend: sum.addend.wrapping_add(high.beyond),
            value: sum.value.wrapping_add(high.beyond),
            ..sum
        })
    }

    /// The variant of `howto` for the instruction at `field` and for what `record` names.
    #[inline(always)]
    pub fn adapted(&self, record: &Reloc, howto: Howto, field: Place) -> Howto {
        if howto.adapt.is_none() {
            return howto;
        }
        let binary = self.index.binary;
        let callee = self.bind(record.referent, record.stage).ok().and_then(|bound| bound.state);
        howto.for_instruction(binary.contents_from(field), binary.byte_order, callee)
    }

    /// The quantity that the addend is added to.
    #[inline(always)]
    pub fn term(&self, record: &Reloc, howto: &Howto) -> Result<i64, Status> {
        let deferred = deferred(record);
        Ok(match howto.term {
            // clang 19 asks for this in RISC-V's debug data. GNU ld writes an address, and lld an offset.
            Term::Symbol if self.is_thread_local(record.referent) => return Err(deferred),
            Term::Rebase if record.referent == Referent::None => {
                self.layout.slide.ok_or(deferred)? as i64
            }
            Term::Symbol | Term::Binding | Term::Rebase => self.direct(record)?.address as i64,
            Term::Branch => self.entry(record, self.direct(record)?)? as i64,
            Term::Got => self.got().ok_or(deferred)? as i64,
            Term::Size => {
                self.bind(record.referent, record.stage)?.size.ok_or(Status::Undefined)? as i64
            }
            Term::Addend => 0,
            Term::ThreadOffset => self.thread_offset(record)?,
            Term::NegatedThreadOffset => self.thread_offset(record)?.wrapping_neg(),
            Term::ModuleOffset => self.module_offset(record)?.wrapping_sub(self.isa.module_bias),
            Term::Index => self.number(record).ok_or(deferred)?,
            Term::Memory => self.memory_address(record)?,
            Term::Slot(_)
            | Term::HighPart
            | Term::Load(_)
            | Term::Link
            | Term::Marker
            | Term::Unsupported => return Err(deferred),
        })
    }

    /// An IFUNC's own address is that of its resolver, which no record means.
    #[inline(always)]
    fn direct(&self, record: &Reloc) -> Result<Bound, Status> {
        let bound = self.bind(record.referent, record.stage)?;
        if bound.is_indirect { Err(deferred(record)) } else { Ok(bound) }
    }

    fn number(&self, record: &Reloc) -> Option<i64> {
        match self.index.relocations.extra(record) {
            Some(Extra::Number(number)) => Some(number),
            _ => None,
        }
    }

    fn thread_offset(&self, record: &Reloc) -> Result<i64, Status> {
        // Only a program's own block lies at a distance that is known before it runs.
        if record.stage == Stage::Load && self.index.binary.kind != Kind::Executable {
            return Err(Status::Runtime);
        }
        let offset = self.module_offset(record)?;
        let block = self.layout.thread_block.ok_or(deferred(record))?;
        Ok(offset.wrapping_sub(block.pointer))
    }

    /// In Wasm's linear memory, where the data section starts at 0 unless the user moved it.
    fn memory_address(&self, record: &Reloc) -> Result<i64, Status> {
        let bound = self.bind(record.referent, record.stage)?;
        if bound.size.is_none() {
            return Ok(bound.address as i64);
        }
        let offset = self.number(record).ok_or(deferred(record))?;
        let start =
            bound.place.map_or(0, |place| self.layout.address(Place { offset: 0, ..place }));
        Ok(offset.wrapping_add_unsigned(start))
    }

    fn is_thread_local(&self, referent: Referent) -> bool {
        let Referent::Symbol(id) = referent else { return false };
        self.index.symbol(id).kind == SymbolKind::Tls && self.index.binary.format() == Format::Elf
    }

    /// Measures `term + addend` from the origin that `howto` names, with P at `site`.
    #[inline(always)]
    pub fn complete(
        &self,
        record: &Reloc,
        howto: Howto,
        site: Place,
        term: i64,
        addend: i64,
    ) -> Result<Sum, Status> {
        let place = self.layout.address(site).wrapping_add(self.slide(record.stage)) as i64;
        let total = term.wrapping_add(addend);
        let mut origin = self.origin(record, howto.origin, place, total)?;
        let mut is_difference = false;
        if let Some(Extra::Minus(referent, distance)) = self.index.relocations.extra(record) {
            let subtrahend = self.bind(referent, record.stage)?.address;
            origin = origin.wrapping_add_unsigned(subtrahend).wrapping_add(distance);
            is_difference = true;
        }
        let mut value = paged(total, howto.origin, origin).wrapping_sub(origin);
        if howto.is_negated {
            value = value.wrapping_neg();
        }
        let width = self.index.binary.pointer_size.max(howto.field.whole_width().unwrap_or(0));
        let bits = 8 * width as u8;
        let value = sign_extend(value as u64, bits);
        Ok(Sum { howto, term, addend, origin, value, bits, is_shared: false, is_difference })
    }

    #[inline(always)]
    fn origin(
        &self,
        record: &Reloc,
        origin: ValueOrigin,
        place: i64,
        total: i64,
    ) -> Result<i64, Status> {
        let known = |address: Option<u64>| Ok(address.ok_or(Status::Linker)? as i64);
        match origin {
            ValueOrigin::Got => known(self.got()),
            ValueOrigin::GotPage => Ok(known(self.got())? & PAGE),
            ValueOrigin::Named(name) => known(self.named(name)),
            ValueOrigin::Section => known(self.section_start(record, total as u64)),
            ValueOrigin::Unit => {
                let target = self.bind(record.referent, record.stage)?.place;
                known(target.and_then(|target| self.layout.group_start(target.region)))
            }
            ValueOrigin::ImageBase => Ok(self.layout.image_base as i64),
            near => origin_near(near, place).ok_or(Status::Linker),
        }
    }

    /// Whether the value of `record` suits a field of `width` bytes.
    #[inline(always)]
    pub fn status_of(&self, record: &Reloc, sum: &Sum, width: usize) -> Status {
        let limits = sum.howto.limits(width, sum.bits);
        let fits = limits.is_none_or(|limits| limits.contains(&sum.value));
        if !fits && !pairs::has_upper_part(self.index, record) {
            Status::Overflow
        } else if sum.value.trailing_zeros() < sum.howto.align.trailing_zeros() {
            Status::Misaligned
        } else {
            Status::Resolved
        }
    }

    #[inline(always)]
    fn check(&self, record: &Reloc, sum: Sum) -> Resolution {
        let Some(old) = self.old_bytes(record, &sum) else { return Status::Unsupported.into() };
        Resolution { status: self.status_of(record, &sum, old.len()), sum: Some(sum) }
    }

    /// The field's bytes after patching, if the value fits.
    pub fn bytes(&self, record: &Reloc, resolution: &Resolution) -> Option<Patch> {
        let sum = resolution.sum.as_ref().filter(|_| resolution.status == Status::Resolved)?;
        let old = self.old_bytes(record, sum)?;
        Some(sum.howto.field.encode(old, sum.value, self.index.binary.byte_order))
    }

    #[inline]
    fn old_bytes(&self, record: &Reloc, sum: &Sum) -> Option<&[u8]> {
        // A whole word is overwritten, so the section need not be read for it.
        match sum.howto.field.whole_width() {
            Some(width) => Some(&[0; 8][..width]),
            None => sum.howto.field.cut(self.index.binary.contents_from(record.site)),
        }
    }
}

/// The address of an origin that follows from P alone.
pub(super) fn origin_near(origin: ValueOrigin, place: i64) -> Option<i64> {
    match origin {
        ValueOrigin::Zero => Some(0),
        ValueOrigin::Place(distance) => Some(place.wrapping_add(distance.into())),
        ValueOrigin::AlignedPlace => Some(place & !3),
        ValueOrigin::Page | ValueOrigin::PlacePage => Some(place & PAGE),
        ValueOrigin::PageFromPlace => Some(place),
        ValueOrigin::SignedPage(distance) => Some(place.wrapping_sub(distance.into()) & PAGE),
        ValueOrigin::JumpRegion => Some(place.wrapping_add(4) & !0x0fff_ffff),
        _ => None,
    }
}

/// `total`, or its page if the origin counts in pages. `from` is the origin's address.
pub(super) fn paged(total: i64, origin: ValueOrigin, from: i64) -> i64 {
    match origin {
        ValueOrigin::Page | ValueOrigin::PageFromPlace => total & PAGE,
        ValueOrigin::SignedPage(0) => total.wrapping_add(0x800) & PAGE,
        // The upper parts make up for the signs of both lower ones.
        ValueOrigin::SignedPage(_) => {
            let page = total.wrapping_add(0x800) & PAGE;
            let high_is_negative = page.wrapping_sub(from) & 1 << 31 != 0;
            let low_is_negative = total & 0x800 != 0;
            page.wrapping_add((i64::from(high_is_negative) - i64::from(low_is_negative)) << 32)
        }
        _ => total,
    }
}
