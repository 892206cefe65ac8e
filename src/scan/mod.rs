//! From paths to binaries: the walk, and the reading of what it finds.
//!
//! [`in_parallel`] inspects many files at once and [`in_turn`] one after another. Both report in the
//! same fixed order, and neither stops for a file that it cannot read.

mod exclude;
mod list;
mod open;
mod origin;
mod parallel;
mod walk;

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use crate::source::Source;
use crate::source::os::FileId;

pub use exclude::Excludes;
pub use list::read_list;
pub use origin::Origin;
pub use parallel::in_parallel;

/// How a path came to be scanned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mention {
    /// On the command line: the user expects a binary.
    Named,
    /// In a list of files, which may be anything but must exist.
    Listed,
    Walked,
}

pub struct Root {
    pub path: PathBuf,
    pub mention: Mention,
}

impl Root {
    pub fn named(paths: &[PathBuf]) -> impl Iterator<Item = Root> {
        paths.iter().map(|path| Root { path: path.clone(), mention: Mention::Named })
    }
}

#[derive(Default)]
pub struct Options {
    pub excludes: Excludes,
    /// Pass over symbolic links, unless they are named.
    pub no_links: bool,
    /// Open the packages that a walk meets. Named ones are always opened.
    pub open_packages: bool,
    /// Report every skipped file, not only the named ones.
    pub report_skipped: bool,
}

/// A file for which `Magic::of` has an answer.
pub struct Found {
    pub origin: Origin,
    pub mention: Mention,
    pub source: Source,
    pub file_id: Option<FileId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    NotBinary,
    /// A FIFO, socket or device, which is never opened.
    Special,
    /// A link that dangles, leads to a folder, or was not to be followed.
    Link,
}

impl Skip {
    pub fn reason(self) -> &'static str {
        match self {
            Self::NotBinary => "not a binary",
            Self::Special => "not a regular file",
            Self::Link => "link not followed",
        }
    }
}

pub enum Event<T> {
    Binary(T),
    Skipped(Origin, Mention, Skip),
    Unreadable(Origin, String),
    /// The count of files looked at so far. It comes several times a second, even while one file is slow.
    Progress(u64),
}

/// Visits the binaries under `roots` on the calling thread, for commands that stream a long answer for each.
pub fn in_turn(
    roots: impl Iterator<Item = Root>,
    options: &Options,
    mut visit: impl FnMut(Event<Found>) -> io::Result<()>,
) -> io::Result<()> {
    for step in walk::Walk::new(roots, options) {
        let Some(event) = open::examine(step, options) else { continue };
        match guarded(event, |found| visit(Event::Binary(found))) {
            Ok(written) => written?,
            Err(other) => visit(other)?,
        }
    }
    Ok(())
}

/// Runs `inspect` on a binary. Any other event comes back as the error, and so does a panic.
fn guarded<T, Other>(event: Event<Found>, inspect: impl FnOnce(Found) -> T) -> Result<T, Event<Other>> {
    match event {
        Event::Binary(found) => {
            let origin = found.origin.clone();
            panic::catch_unwind(AssertUnwindSafe(|| inspect(found)))
                .map_err(|_| Event::Unreadable(origin, "internal error: this is a bug in binspect".to_owned()))
        }
        Event::Skipped(origin, mention, skip) => Err(Event::Skipped(origin, mention, skip)),
        Event::Unreadable(origin, cause) => Err(Event::Unreadable(origin, cause)),
        Event::Progress(files) => Err(Event::Progress(files)),
    }
}
