//! The questions that one executable, library or object answers.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use super::{Answer, Error, ErrorKind, Placement, Relocation, Result, Symbols, Toolchain};
use crate::evidence::Evidence;
use crate::format;
use crate::model::{Arch, ByteOrder, Format, Kind, Stage};
use crate::reloc::{Linker, Status};
use crate::scan::Origin;
use crate::source::Source;
use crate::symbols::Index;
use crate::toolchain::Summary;

/// An executable, library or object whose headers have been read. [`Part::parse`] makes one.
///
/// [`Part::parse`]: crate::Part::parse
pub struct Binary<'a> {
    origin: &'a Origin,
    inner: format::Binary<'a>,
    /// A table is read once and warns once, but every later answer rests on it too.
    warnings: Mutex<Vec<String>>,
}

impl<'a> Binary<'a> {
    pub(super) fn parse(origin: &'a Origin, source: &'a Source) -> Result<Self> {
        match format::Binary::parse(source) {
            Ok(inner) => Ok(Self { origin, inner, warnings: Mutex::default() }),
            Err(cause) => Err(Error::about(origin, ErrorKind::Unreadable, cause)),
        }
    }

    /// Its file format.
    pub fn format(&self) -> Format {
        self.inner.format()
    }

    /// The processor that it is for.
    pub fn arch(&self) -> Arch {
        self.inner.arch
    }

    /// Whether it is an executable, a library, an object or a debug file.
    pub fn kind(&self) -> Kind {
        self.inner.kind
    }

    /// The order of the bytes in its integers.
    pub fn byte_order(&self) -> ByteOrder {
        self.inner.byte_order
    }

    /// What built it.
    pub fn toolchain(&self) -> Answer<Toolchain> {
        let summary = Summary::of_binary(&Evidence::new(&self.inner, &[]));
        self.answer(Toolchain::of(summary))
    }

    /// Reads and sorts its symbols. Keep the result for as many lookups as you have.
    pub fn symbols(&self) -> Answer<Symbols<'_, 'a>> {
        self.answer(Symbols::of(Index::new(&self.inner, Some(Stage::Load))))
    }

    /// Every relocation, with both of its ends named and its value at the addresses of `placement`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidArgument`] if the placement does not suit this kind of file, or names a
    /// section that it lacks.
    pub fn relocations(&self, placement: &Placement) -> Result<Answer<Vec<Relocation<'_>>>> {
        let index = Index::new(&self.inner, Some(Stage::Link));
        let linker = self.linker(&index, placement)?;
        let positions = 0..index.relocations.records.len();
        let relocations = positions.map(|position| Relocation::of(&linker, position)).collect();
        Ok(self.answer(relocations))
    }

    /// A copy of the file with its fields patched. An object gets what a linker writes, and a linked
    /// file, which needs [`Placement::base`], what its loader writes. A record without a value in a
    /// section that is not loaded leaves its field as it is.
    ///
    /// # Errors
    ///
    /// Those of [`Binary::relocations`]; [`ErrorKind::Unreadable`] for any damage; and
    /// [`ErrorKind::Overflow`], [`ErrorKind::Misaligned`] or [`ErrorKind::Unresolved`] for the first
    /// record that cannot be applied.
    pub fn relocated(&self, placement: &Placement) -> Result<Vec<u8>> {
        if self.inner.is_linked() && placement.inner.base.is_none() {
            return Err(
                self.error(ErrorKind::InvalidArgument, "a linked file needs a base address")
            );
        }
        let mut index = Index::new(&self.inner, Some(Stage::Link));
        index.relocations.add_implied(&self.inner);
        let linker = self.linker(&index, placement)?;
        let patches = self.answer(linker.patches()).whole()?;
        if let Some(&position) = patches.obstacles.first() {
            let relocation = Relocation::of(&linker, position);
            let kind = match relocation.status() {
                Status::Overflow => ErrorKind::Overflow,
                Status::Misaligned => ErrorKind::Misaligned,
                _ => ErrorKind::Unresolved,
            };
            let status = relocation.status().name();
            return Err(self.error(kind, format_args!("{relocation} cannot be applied ({status})")));
        }
        let mut copy = Vec::new();
        match patches.write(self.inner.source, &mut copy) {
            Ok(()) => Ok(copy),
            Err(cause) => Err(Error::io(format_args!("{}: cannot read it", self.origin), cause)),
        }
    }

    fn linker<'i, 'b>(
        &self,
        index: &'i Index<'b, 'a>,
        placement: &'i Placement,
    ) -> Result<Linker<'i, 'b, 'a>> {
        let placed = placement.inner.placed_in(&self.inner);
        if let Some(name) =
            placement.inner.section_starts.keys().find(|name| !placed.contains(*name))
        {
            let cause = format_args!("it has no section {}", String::from_utf8_lossy(name));
            return Err(self.error(ErrorKind::InvalidArgument, cause));
        }
        Linker::new(index, &placement.inner)
            .map_err(|cause| self.error(ErrorKind::InvalidArgument, cause))
    }

    fn error(&self, kind: ErrorKind, cause: impl fmt::Display) -> Error {
        Error::about(self.origin, kind, cause)
    }

    fn answer<T>(&self, value: T) -> Answer<T> {
        let mut known = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        for cause in self.inner.take_warnings() {
            let warning = self.error(ErrorKind::Unreadable, cause).to_string();
            if !known.contains(&warning) {
                known.push(warning);
            }
        }
        Answer::new(value, known.clone())
    }
}

impl fmt::Debug for Binary<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Binary({})", self.origin)
    }
}
