//! A file's relocations, at the addresses that the caller chooses.

use std::borrow::Cow;
use std::fmt;

use super::Location;
use crate::arch::Patch;
use crate::reloc::{self, Linker, Status};

/// Where things are taken to lie. By default an object's sections follow one another from
/// `0x10000`, and a linked file's address is left to its loader.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub(super) inner: reloc::Placement,
}

impl Placement {
    /// Puts an object's section at an address.
    #[must_use]
    pub fn section(mut self, name: impl Into<Vec<u8>>, address: u64) -> Self {
        self.inner.section_starts.insert(name.into(), address);
        self
    }

    /// Gives a symbol an address. The name is as the file spells it.
    #[must_use]
    pub fn symbol(mut self, name: impl Into<Vec<u8>>, address: u64) -> Self {
        self.inner.symbols.insert(name.into(), address);
        self
    }

    /// Loads a linked file at an address. For a COFF object it is the image base.
    #[must_use]
    pub fn base(mut self, address: u64) -> Self {
        self.inner.base = Some(address);
        self
    }
}

/// One relocation record, with what a linker or loader makes of it.
#[derive(Clone, Debug)]
pub struct Relocation<'b> {
    type_name: Cow<'static, str>,
    site: Location<'b>,
    target: Option<Location<'b>>,
    file_offset: Option<u64>,
    addend: Option<i64>,
    status: Status,
    value: Option<i64>,
    bytes: Option<Patch>,
}

impl<'b> Relocation<'b> {
    pub(super) fn of(linker: &Linker<'_, 'b, '_>, position: usize) -> Self {
        let row = linker.row(position);
        Self {
            type_name: linker.index.relocations.type_of(row.record).name.clone(),
            site: Location::new(row.site, None),
            target: row.target.map(|target| Location::new(target, None)),
            file_offset: linker.index.binary.file_offset_of(row.record.site).map(|offset| offset.0),
            addend: linker.folder.addend(row.record),
            status: row.resolution.status,
            value: row.resolution.sum.map(|sum| sum.shown_value() as i64),
            bytes: linker.bytes(row.record, &row.resolution),
        }
    }

    /// The ABI's name of its type, such as `R_X86_64_PC32`, or the number where that is unknown.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// The field that is patched.
    pub fn site(&self) -> Location<'b> {
        self.site
    }

    /// The place that the source code meant, which is not always symbol + addend.
    pub fn target(&self) -> Option<Location<'b>> {
        self.target
    }

    /// Where the field is, from the start of its [`Part`](crate::Part). `None` if the file stores
    /// no bytes for it, or stores them compressed.
    pub fn file_offset(&self) -> Option<u64> {
        self.file_offset
    }

    /// As recorded, or decoded from the field. `None` where a link has overwritten it.
    pub fn addend(&self) -> Option<i64> {
        self.addend
    }

    /// Whether it has a value that fits, and if not, why.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The result of its formula, also where that does not fit. An address in the upper half of a
    /// 64-bit address space is negative.
    pub fn value(&self) -> Option<i64> {
        self.value
    }

    /// The field after patching.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.bytes.as_deref()
    }
}

/// `main+0x5 R_X86_64_PLT32 puts`, safe for a terminal.
impl fmt::Display for Relocation<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.site, self.type_name)?;
        self.target.iter().try_for_each(|target| write!(formatter, " {target}"))
    }
}
