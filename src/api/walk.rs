//! The parallel walk of a tree.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, thread};

use rayon::ThreadPoolBuilder;

use super::{Error, ErrorKind, Input, Result};
use crate::scan::{self, Event, Excludes, Root};
use crate::source::Allowance;

/// Finds the binaries in a folder, a package or a container image.
///
/// Each walk has its own threads and its own bounds on memory, and the default limits of the
/// command line.
#[derive(Clone, Debug)]
pub struct Walk {
    root: PathBuf,
    excludes: Vec<String>,
    opens_packages: bool,
    threads: Option<NonZeroUsize>,
}

impl Walk {
    /// A walk from `root`. If that is a package, it is opened.
    pub fn new(root: impl AsRef<Path>) -> Self {
        let root = root.as_ref().to_owned();
        Self { root, excludes: Vec::new(), opens_packages: false, threads: None }
    }

    /// Also opens the packages that the walk meets, and those that binaries carry.
    #[must_use]
    pub fn open_packages(self, opens_packages: bool) -> Self {
        Self { opens_packages, ..self }
    }

    /// Leaves out the files and folders whose path ends in a match of `glob`, such as `*.debug`.
    #[must_use]
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.excludes.push(glob.into());
        self
    }

    /// How many files are read at once. The default is one for each core.
    #[must_use]
    pub fn threads(self, count: NonZeroUsize) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// Calls `inspect` on each binary, from several threads, and gives the results in a fixed order.
    /// What could not be read or opened is an error in its place, and so is a panic of `inspect`.
    ///
    /// An [`Input`] holds its file open, so keep what you learn of it and not the input itself.
    ///
    /// # Errors
    ///
    /// The walk as a whole fails only for a malformed glob, or if it is refused its threads.
    pub fn map<T: Send>(&self, inspect: impl Fn(Input) -> T + Sync) -> Result<Vec<Result<T>>> {
        let options = scan::Options {
            excludes: Excludes::new(&self.excludes)
                .map_err(|cause| Error::new(ErrorKind::InvalidArgument, cause))?,
            open_packages: self.opens_packages,
            ..scan::Options::default()
        };
        let mut results = Vec::new();
        let keep = |event| {
            results.extend(result_of(event));
            Ok(())
        };
        let roots = Root::named(std::slice::from_ref(&self.root));
        let inspect = |found| inspect(Input::of(found));
        let scanned = self.pool()?.install(|| scan::in_parallel(roots, &options, inspect, keep));
        scanned.map_err(|cause| Error::io("the walk was stopped", cause))?;
        Ok(results)
    }

    fn pool(&self) -> Result<rayon::ThreadPool> {
        let readers = self.threads.or_else(|| thread::available_parallelism().ok());
        let allowance = Arc::<Allowance>::default();
        // One more thread waits for the readers, and keeps their results.
        let builder = ThreadPoolBuilder::new()
            .num_threads(readers.map_or(1, NonZeroUsize::get).min(scan::MAX_THREADS) + 1)
            .start_handler(move |_| allowance.join());
        builder.build().map_err(|cause| Error::io("cannot start a thread", io::Error::other(cause)))
    }
}

fn result_of<T>(event: Event<T>) -> Option<Result<T>> {
    match event {
        Event::Binary(result) => Some(Ok(result)),
        Event::Skipped(origin, _, skip) => Some(Err(Error::skipped(&origin, skip))),
        Event::Unreadable(origin, cause) => {
            Some(Err(Error::about(&origin, ErrorKind::Unreadable, cause)))
        }
        Event::Package(_) | Event::DataFiles(_) | Event::Progress(_) => None,
    }
}
