//! What one relocation type means: `term - origin`, checked against a range and put in a field.

use std::ops::RangeInclusive;

use super::field::{self, EMPTY, Field, ValuePart};
use crate::model::ByteOrder;

/// What a slot of the global offset table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Address,
    /// The nearest multiple of 64 KiB to the address (MIPS).
    Page,
    /// The offset from the thread pointer (initial exec).
    ThreadOffset,
    /// A module number and the symbol's offset in it (general dynamic).
    ModuleAndOffset,
    /// This module's number (local dynamic).
    Module,
    Descriptor,
}

/// A word that only the running loader knows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    /// What the resolver function at B + A returns.
    Resolver,
    Copy,
    Module,
    Descriptor,
    /// A pointer signed with a key of the process.
    Signed,
}

/// The quantity that a record refers to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term {
    /// S + A.
    Symbol,
    /// S + A, which a linker may reach through a PLT entry or a thunk.
    Branch,
    /// The address of the symbol's GOT slot, plus A.
    Slot(Slot),
    /// GOT + A.
    Got,
    /// The symbol's size plus A.
    Size,
    /// A alone.
    Addend,
    /// S + A, measured from the thread pointer.
    ThreadOffset,
    /// The negative of [`Term::ThreadOffset`].
    NegatedThreadOffset,
    /// S + A, measured from the start of the module's thread-local block.
    ModuleOffset,
    /// A number that the format's reader supplies: a Wasm index or offset, or Go's thread offset. Plus A.
    Index,
    /// S + A in Wasm's linear memory.
    Memory,
    /// The value of the record that this one's symbol labels: RISC-V's `%pcrel_lo`.
    HighPart,
    /// B + A: an address in the image, moved with it.
    Rebase,
    /// S in a GOT or import slot, whose old contents are no addend.
    Binding,
    Load(Load),
    /// Something else that only a link creates, such as a section number.
    Link,
    /// Patches nothing.
    Marker,
    /// The target is S + A, but binspect has no formula for the value.
    Unsupported,
}

/// What a value is measured from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueOrigin {
    Zero,
    /// P plus so many bytes.
    Place(u8),
    /// P rounded down to four bytes.
    AlignedPlace,
    /// Page(term) - Page(P), with pages of 4 KiB.
    Page,
    /// Page(term) - P: an `adrp` that became `adr`.
    PageFromPlace,
    /// The page difference for an instruction so many bytes before P, made up for the sign extension
    /// of the lower parts.
    SignedPage(u8),
    /// The low 12 bits from the term and the rest as [`ValueOrigin::Page`]: Go's two-instruction pairs.
    PlacePage,
    /// The start of the 256 MiB that hold the instruction after P, within which a MIPS jump stays.
    JumpRegion,
    Got,
    GotPage,
    /// The address of this symbol.
    Named(&'static str),
    /// The start of the target's output section.
    Section,
    /// The first function of the compilation unit.
    Unit,
    ImageBase,
}

/// The values that fit, by their number of bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    Any,
    Signed(u8),
    Unsigned(u8),
    Either(u8),
    /// A sign and so many bits of magnitude.
    Magnitude(u8),
}

/// How the value meets what the field holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    Set,
    Add,
    Subtract,
}

/// The place that the program adds a PC-relative value to, where the ABI leaves that to the addend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    /// So many bytes from P.
    Fixed(i8),
    /// In code, what the architecture's decoder finds; in data, the start of a table or P.
    Context,
    /// At an instruction that nothing marks, so the addend says nothing of the target.
    Unknown,
}

/// What a record's addend holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Addend {
    /// All of the distance from the symbol.
    Whole,
    /// The same, and it also stands for the [`Addend::Trailing`] records that follow.
    Leading,
    /// Only so many low bits of the distance, if it is kept in the field.
    Trailing(u8),
    /// All of the distance, but GNU ld takes the origin's address from it in the records that it emits.
    LessOrigin,
    /// A hint for the linker, which is no part of the value.
    Hint,
    /// A whole instruction, whose field holds the distance.
    Instruction,
}

/// The two instruction sets of 32-bit Arm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArmState {
    Arm,
    Thumb,
}

/// Picks the variant that suits the instruction word and, on Arm, the callee.
pub type Adapt = fn(Howto, u32, Option<ArmState>) -> Howto;

/// The meaning of one relocation type.
#[derive(Clone, Copy, Debug)]
pub struct Howto {
    pub term: Term,
    pub origin: ValueOrigin,
    pub field: &'static Field,
    pub range: Range,
    /// The value is a multiple of this power of two.
    pub align: u8,
    pub combine: Combine,
    /// The value is `origin - term`.
    pub is_negated: bool,
    pub anchor: Anchor,
    pub addend: Addend,
    /// Where an implicit addend is, if it is not encoded like the value.
    pub addend_field: Option<&'static Field>,
    /// The type of a later record whose field holds the low half of the implicit addend (MIPS).
    pub low_half: Option<u8>,
    pub adapt: Option<Adapt>,
}

pub const MARKER: Howto = Howto::new(Term::Marker, &EMPTY);
pub const UNSUPPORTED: Howto = Howto::new(Term::Unsupported, &EMPTY);

/// S + A.
pub(super) const fn absolute(field: &'static Field) -> Howto {
    Howto::new(Term::Symbol, field)
}

/// S + A - P.
pub(super) const fn relative(field: &'static Field) -> Howto {
    absolute(field).pc()
}

/// A call or jump of `bits` bits' reach.
pub(super) const fn branch(field: &'static Field, bits: u8, align: u8) -> Howto {
    Howto::new(Term::Branch, field).pc().signed(bits).aligned(align).anchored(0)
}

pub(super) const fn slot(slot: Slot, field: &'static Field) -> Howto {
    Howto::new(Term::Slot(slot), field)
}

pub(super) const fn thread_offset(field: &'static Field) -> Howto {
    Howto::new(Term::ThreadOffset, field)
}

pub(super) const fn module_offset(field: &'static Field) -> Howto {
    Howto::new(Term::ModuleOffset, field)
}

/// A data word of `width` bytes that takes a signed or an unsigned value.
pub(super) fn data(width: u8) -> Option<Howto> {
    Some(absolute(field::word(width)?).either(width * 8))
}

impl Howto {
    pub(super) const fn new(term: Term, field: &'static Field) -> Self {
        Self {
            term,
            origin: ValueOrigin::Zero,
            field,
            range: Range::Any,
            align: 1,
            combine: Combine::Set,
            is_negated: false,
            anchor: Anchor::Context,
            addend: Addend::Whole,
            addend_field: None,
            low_half: None,
            adapt: None,
        }
    }

    pub(super) const fn minus(self, origin: ValueOrigin) -> Self {
        Self { origin, ..self }
    }

    pub(super) const fn pc(self) -> Self {
        self.minus(ValueOrigin::Place(0))
    }

    /// The same field and origin for another quantity.
    pub const fn of(self, term: Term) -> Self {
        Self { term, ..self }
    }

    pub(super) const fn within(self, range: Range) -> Self {
        Self { range, ..self }
    }

    pub(super) const fn signed(self, bits: u8) -> Self {
        self.within(Range::Signed(bits))
    }

    pub(super) const fn unsigned(self, bits: u8) -> Self {
        self.within(Range::Unsigned(bits))
    }

    pub(super) const fn either(self, bits: u8) -> Self {
        self.within(Range::Either(bits))
    }

    pub(super) const fn aligned(self, align: u8) -> Self {
        Self { align, ..self }
    }

    pub(super) const fn adding(self) -> Self {
        Self { combine: Combine::Add, ..self }
    }

    pub(super) const fn subtracting(self) -> Self {
        Self { combine: Combine::Subtract, ..self }
    }

    pub(super) const fn negated(self) -> Self {
        Self { is_negated: true, ..self }
    }

    pub(super) const fn with_addend(self, addend: Addend) -> Self {
        Self { addend, ..self }
    }

    pub(super) const fn anchored(self, distance: i8) -> Self {
        Self { anchor: Anchor::Fixed(distance), ..self }
    }

    pub(super) const fn addend_in(self, field: &'static Field) -> Self {
        Self { addend_field: Some(field), ..self }
    }

    pub(super) const fn adapted(self, adapt: Adapt) -> Self {
        Self { adapt: Some(adapt), ..self }
    }

    /// The variant for the instruction at the start of `bytes`.
    pub fn for_instruction(self, bytes: &[u8], order: ByteOrder, callee: Option<ArmState>) -> Self {
        match (self.adapt, self.field.cut(bytes)) {
            (Some(adapt), Some(bytes)) => adapt(self, self.field.load(bytes, order) as u32, callee),
            _ => self,
        }
    }

    /// The values that fit a field of `width` bytes, or `None` if every value does.
    pub fn limits(&self, width: usize, address_bits: u8) -> Option<RangeInclusive<i64>> {
        let reach = |bits: u8| if self.field.is_leb() { bits.min(width as u8 * 7) } else { bits };
        let (low, high) = match self.range {
            Range::Any => return None,
            // Arithmetic wraps around in the address space, so a field as wide reaches all of it.
            Range::Signed(bits) | Range::Unsigned(bits) | Range::Either(bits)
                if reach(bits) >= address_bits =>
            {
                return None;
            }
            Range::Signed(bits) => (-1 << (reach(bits) - 1), !(-1 << (reach(bits) - 1))),
            Range::Unsigned(bits) => (0, !(-1 << reach(bits))),
            Range::Either(bits) => (-1 << (reach(bits) - 1), !(-1 << reach(bits))),
            Range::Magnitude(bits) => ((-1 << bits) + 1, !(-1 << bits)),
        };
        Some(low - self.field.rounding()..=high - self.field.rounding())
    }

    /// The value that the start of `bytes` holds.
    pub fn stored(&self, bytes: &[u8], order: ByteOrder) -> Option<i64> {
        let signed = !matches!(self.range, Range::Unsigned(_));
        Some(self.field.decode(self.field.cut(bytes)?, signed, order))
    }

    /// The addend that the start of `bytes` holds, in a format without explicit addends.
    pub fn implicit_addend(&self, bytes: &[u8], order: ByteOrder) -> Option<i64> {
        let howto = self.for_instruction(bytes, order, None);
        let field = howto.addend_field.unwrap_or(howto.field);
        Some(field.decode(field.cut(bytes)?, !field.is_unsigned(), order))
    }

    /// Whether the field is read for an implicit addend.
    pub fn takes_addend(&self) -> bool {
        !matches!(
            self.term,
            Term::Marker | Term::Binding | Term::Load(Load::Copy | Load::Module | Load::Descriptor)
        )
    }

    /// Which share of the value the field holds. Only a whole value can be read back.
    pub fn part(&self) -> ValuePart {
        self.field.part()
    }

    /// Whether the value is an offset from the thread pointer or into a thread-local block.
    pub fn is_thread_offset(&self) -> bool {
        matches!(self.term, Term::ThreadOffset | Term::NegatedThreadOffset | Term::ModuleOffset)
    }

    /// How far from P the value is measured, if it is measured from near there.
    pub fn origin_distance(&self) -> Option<i64> {
        match self.origin {
            ValueOrigin::Place(distance) => Some(distance.into()),
            ValueOrigin::AlignedPlace => Some(0),
            _ => None,
        }
    }

    /// What a branch's addend lacks, because the processor counts from elsewhere than the formula.
    /// A call to the start of a function has the negative of this: -4 on x86, and -8 on Arm.
    pub fn branch_bias(&self) -> i64 {
        let Some(origin) = self.origin_distance() else { return 0 };
        match self.anchor {
            Anchor::Fixed(anchor) => i64::from(anchor) - origin,
            Anchor::Context | Anchor::Unknown => self.field.width() as i64 - origin,
        }
    }
}
