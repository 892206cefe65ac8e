//! What a scan reports.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::{Found, Mention, Origin, Package};
use crate::container::{NonBinary, Unopened};

/// One step of a scan's report. `T` is what the caller made of a binary.
pub enum Event<T> {
    Binary(T),
    Skipped(Origin, Mention, Skip),
    /// With the cause.
    Unreadable(Origin, String),
    /// Comes after the package's own binaries and faults, and after any packages inside it.
    Package(Arc<Package>),
    /// With `Options::report_packages`, this stands for so many skipped members of text or data.
    DataFiles(u64),
    /// The count of files looked at so far. It comes several times a second, even while one file is
    /// slow.
    Progress(u64),
}

/// Why a file gave no binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    NotBinary,
    /// Not a binary, since it has no bytes.
    Empty,
    /// Not a binary, but the text that Git LFS leaves in place of a file that it has not fetched.
    LfsPointer,
    /// A FIFO, socket or device, which is never opened.
    Special,
    /// A link that dangles, leads to a folder, or was not to be followed.
    Link,
    /// A package that a walk met and was not to open.
    Package,
    /// A package, or a folder in one, that was read and holds none.
    NoBinaries,
    /// The same, but a part of it was not opened.
    NoBinariesSeen,
    /// It may hold binaries, and cannot be looked into. If that is true of only a part of a file, the
    /// rest has events of its own.
    Unopened(Unopened),
}

impl Skip {
    /// In words, to follow the file's name.
    pub fn reason(self) -> String {
        let words = match self {
            Self::NotBinary | Self::Empty | Self::LfsPointer => "not a binary",
            Self::Special => "not a regular file",
            Self::Link => "link not followed",
            Self::Package => "package not opened",
            Self::NoBinaries => "holds no binaries",
            Self::NoBinariesSeen => "what could be opened holds no binaries",
            Self::Unopened(unopened) => return unopened.to_string(),
        };
        words.to_owned()
    }
}

impl From<NonBinary> for Skip {
    fn from(other: NonBinary) -> Self {
        match other {
            NonBinary::Empty => Self::Empty,
            NonBinary::LfsPointer => Self::LfsPointer,
            NonBinary::Unopened(unopened) => Self::Unopened(unopened),
            NonBinary::Plain => Self::NotBinary,
        }
    }
}

/// What is said of a file whose reading panicked.
pub const INTERNAL_ERROR: &str = "internal error: this is a bug in binspect";

impl<T> Event<T> {
    pub(super) fn unreadable(origin: Origin, cause: impl std::fmt::Display) -> Self {
        Self::Unreadable(origin, format!("{cause:#}"))
    }

    /// What `inspect` makes of a binary. A panic makes the binary unreadable, and ends nothing else.
    pub(super) fn inspected(found: Found, inspect: impl FnOnce(Found) -> T) -> Self {
        let origin = found.origin.clone();
        catch_panic(|| inspect(found)).map_or_else(|| Self::internal_error(origin), Self::Binary)
    }

    pub(super) fn internal_error(origin: Origin) -> Self {
        Self::unreadable(origin, INTERNAL_ERROR)
    }
}

/// `None` if `work` panics.
pub(super) fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}
