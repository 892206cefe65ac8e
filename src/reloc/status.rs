//! What came of computing a record's value.

use crate::arch::{Howto, Term, ValueOrigin};

/// Whether a record has a value that fits, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It has a value that fits.
    Resolved,
    /// Its symbol has no address.
    Undefined,
    /// The value does not fit the field.
    Overflow,
    /// The value is not a multiple of what the field counts in.
    Misaligned,
    /// The loader decides the value.
    Runtime,
    /// It needs a slot, stub or address that only a link creates.
    Linker,
    /// It patches nothing.
    Marker,
    /// binspect has no formula for its type.
    Unsupported,
}

impl Status {
    /// In the order of the variants.
    pub(crate) const NAMES: [&str; 8] = [
        "resolved",
        "undefined",
        "overflow",
        "misaligned",
        "runtime",
        "linker",
        "marker",
        "unsupported",
    ];

    /// As binspect prints it.
    #[inline]
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Whether a linker would refuse the record.
    pub(crate) fn is_fault(self) -> bool {
        matches!(self, Self::Overflow | Self::Misaligned)
    }

    /// Why there is no value, or none that fits.
    pub(crate) fn lack(self) -> &'static str {
        match self {
            Self::Undefined => "the symbol is undefined; --defsym gives it an address",
            Self::Runtime => "the loader decides; --base and --defsym give addresses",
            Self::Linker => "it needs a slot, stub or address that only a link creates",
            Self::Overflow => "the value does not fit",
            Self::Misaligned => "the value is misaligned",
            Self::Unsupported => "binspect has no formula for this type",
            Self::Resolved | Self::Marker => "",
        }
    }
}

/// A record's status, with as much of its value as is known.
#[derive(Clone, Copy)]
pub struct Resolution {
    pub status: Status,
    pub sum: Option<Sum>,
}

impl From<Status> for Resolution {
    fn from(status: Status) -> Self {
        Self { status, sum: None }
    }
}

/// The numbers of a record's formula.
#[derive(Clone, Copy)]
pub struct Sum {
    pub howto: Howto,
    pub term: i64,
    pub addend: i64,
    pub origin: i64,
    /// Sign-extended from the width of an address.
    pub value: i64,
    /// The width of an address or, if that is more, of the field.
    pub bits: u8,
    /// `value` is that of all records at the site together.
    pub is_shared: bool,
    /// The record names a second symbol, which is subtracted.
    pub is_difference: bool,
}

impl Sum {
    /// An address has no sign, and a distance has one.
    pub fn shown_value(&self) -> i128 {
        let is_distance = self.howto.origin != ValueOrigin::Zero
            || self.is_shared
            || self.is_difference
            || self.howto.is_thread_offset()
            || self.howto.term == Term::Index;
        if is_distance {
            return self.value.into();
        }
        (self.value as u64 & u64::MAX >> (64 - self.bits)).into()
    }
}
