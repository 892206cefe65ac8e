//! From paths to binaries: the walk, the reading of what it finds, and the descent into packages.
//!
//! [`in_parallel`] inspects many files at once and [`in_turn`] one after another. Both report in the
//! same fixed order, and neither stops for a file that it cannot read.

mod data_files;
mod descend;
mod event;
mod exclude;
mod found;
mod glob;
mod in_order;
mod links;
mod list;
mod members;
mod open;
mod origin;
mod package;
mod parallel;
mod select;
mod threads;
mod walk;

use std::io;
use std::path::PathBuf;

use crate::container::Limits;
use crate::container::package::PayloadSearch;
use open::Examined;

pub use data_files::is_named_like_a_binary;
pub use event::{Event, INTERNAL_ERROR, Skip};
pub use exclude::Excludes;
pub use found::Found;
pub use glob::path_globs;
pub use in_order::in_order;
pub use list::read_list;
pub use origin::Origin;
pub use package::{Contents, Package, PackagePath};
pub use parallel::in_parallel;
pub use threads::{MAX_THREADS, Starter, start_threads};
pub use walk::clean;

/// How a path came to be scanned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mention {
    /// On the command line: the user expects a binary.
    Named,
    /// In a list of files, which may be anything but must exist.
    Listed,
    Walked,
}

/// A path that a scan starts from.
pub struct Root {
    pub path: PathBuf,
    pub mention: Mention,
}

impl Root {
    /// The paths of a command line.
    pub fn named(paths: &[PathBuf]) -> impl Iterator<Item = Root> {
        paths.iter().map(|path| Root { path: path.clone(), mention: Mention::Named })
    }
}

/// What a scan opens and reports.
#[derive(Default)]
pub struct Options {
    pub excludes: Excludes,
    /// Pass over symbolic links, unless they are named.
    pub no_links: bool,
    /// Follow a link that leads out of the folder being walked, even with `no_links`, and also to a
    /// folder: what it leads to has no other name in the scan.
    pub follows_links_out: bool,
    /// A folder that stands for another system's root. A thin archive below it finds its members only
    /// there.
    pub root: Option<PathBuf>,
    /// Open the packages that a walk meets, and those that binaries carry. Named packages are always
    /// opened.
    pub open_packages: bool,
    /// Report every skipped file, not only the named ones.
    pub report_skipped: bool,
    /// Send [`Event::Package`].
    pub report_packages: bool,
    /// Take a file of LLVM bitcode on disk for a binary.
    pub finds_bitcode: bool,
    /// Take a PDB in a package for a binary.
    pub finds_pdbs: bool,
    pub limits: Limits,
}

impl Options {
    fn reports(&self, mention: Mention, skip: Skip) -> bool {
        mention == Mention::Named || self.report_skipped || matches!(skip, Skip::Unopened(_))
    }

    fn opens_package(&self, mention: Mention) -> bool {
        mention == Mention::Named || self.open_packages
    }

    fn payload_search(&self) -> PayloadSearch {
        if self.open_packages { PayloadSearch::Everywhere } else { PayloadSearch::OutsideBinaries }
    }
}

/// Visits the binaries under `roots` on the calling thread, for commands that stream a long answer
/// for each.
pub fn in_turn(
    roots: impl Iterator<Item = Root>,
    options: &Options,
    mut visit: impl FnMut(Event<Found>) -> io::Result<()>,
) -> io::Result<()> {
    let mut visit = |event: Event<Found>| {
        let Event::Binary(found) = event else { return visit(event) };
        let origin = found.origin.clone();
        match event::catch_panic(|| visit(Event::Binary(found))) {
            Some(written) => written,
            None => visit(Event::internal_error(origin)),
        }
    };
    for step in walk::Walk::new(roots, options) {
        match open::examine(step, options, |found| found) {
            Examined::Nothing => {}
            Examined::Event(event) => visit(event)?,
            Examined::Packed(packed) => {
                let group_size = rayon::current_num_threads();
                descend::descend(packed, options, group_size, &|found| found, &mut visit)?;
            }
        }
    }
    Ok(())
}
