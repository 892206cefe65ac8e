//! Arguments that shape a scan. Commands flatten them into their own.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::console::Console;
use crate::container::{Limits, Size};
use crate::scan::{self, Event, Excludes, Found, Mention, Root};

const LIMITS: &str = "Limits for packages";

/// For every command that opens files.
#[derive(clap::Args)]
pub struct OpenArgs {
    /// How deep packages may lie within packages
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.nesting, help_heading = LIMITS,
          value_parser = clap::value_parser!(u8).range(1..=Limits::DEEPEST_NESTING))]
    max_nesting: u8,

    /// The largest binary or inner package, once decompressed
    #[arg(long, value_name = "SIZE", default_value_t = Limits::DEFAULT.member_size, help_heading = LIMITS)]
    max_member_size: Size,

    /// The most that one package may unpack to, with all that is inside it
    #[arg(long, value_name = "SIZE", default_value_t = Limits::DEFAULT.unpacked_size, help_heading = LIMITS)]
    max_unpacked_size: Size,

    /// The most members in one package, with all that is inside it
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.members, help_heading = LIMITS)]
    max_members: u64,
}

impl OpenArgs {
    /// The scan that these arguments ask for.
    pub fn options(&self) -> scan::Options {
        let limits = Limits {
            nesting: self.max_nesting,
            member_size: self.max_member_size,
            unpacked_size: self.max_unpacked_size,
            members: self.max_members,
        };
        scan::Options { limits, ..scan::Options::default() }
    }

    /// Visits each binary of `paths` in turn, and reports whatever else is found there.
    pub fn for_each_binary(
        &self,
        paths: &[PathBuf],
        console: &mut Console,
        mut visit: impl FnMut(&mut Console, Found) -> io::Result<()>,
    ) -> io::Result<()> {
        scan::in_turn(Root::named(paths), &self.options(), |event| {
            match console.binary_of(event)? {
                Some(found) => visit(console, found),
                None => Ok(()),
            }
        })
    }
}

/// For commands that walk folders.
#[derive(clap::Args)]
pub struct WalkArgs {
    /// Leave out files and folders whose path ends in a match, such as '*.debug' or 'pkg/testdata'
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    #[command(flatten)]
    open: OpenArgs,
}

impl WalkArgs {
    /// The scan that these arguments ask for.
    pub fn options(&self) -> Result<scan::Options> {
        Ok(scan::Options {
            excludes: Excludes::new(&self.exclude).context("--exclude")?,
            ..self.open.options()
        })
    }
}

/// For commands that take any number of trees.
#[derive(clap::Args)]
pub struct TreeArgs {
    /// Files and folders to inspect
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Read more paths from FILE ('-' for standard input), one a line or separated by NUL
    #[arg(long, value_name = "FILE")]
    files_from: Option<PathBuf>,

    #[command(flatten)]
    walk: WalkArgs,
}

impl TreeArgs {
    /// The paths on the command line, with the list of further ones.
    pub fn named_files(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().chain(&self.files_from).map(PathBuf::as_path)
    }

    /// What the user named, as a title.
    pub fn description(&self) -> String {
        let names: Vec<_> = self.named_files().map(Path::to_string_lossy).collect();
        names.join(", ")
    }

    /// Whether the user named nothing to inspect.
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.files_from.is_none()
    }

    /// The scan that these arguments ask for.
    pub fn options(&self) -> Result<scan::Options> {
        self.walk.options()
    }

    /// Inspects the named paths and then the listed ones.
    pub fn scan<T: Send>(
        &self,
        options: &scan::Options,
        inspect: impl Fn(Found) -> T + Sync,
        report: impl FnMut(Event<T>) -> io::Result<()>,
    ) -> Result<()> {
        let list_name =
            || format!("--files-from {}", self.files_from.clone().unwrap_or_default().display());
        let list = self.open_list().and_then(scan::read_list).with_context(list_name)?;
        let mut failure = Ok(());
        let listed = list.map_while(|path| path.map_err(|error| failure = Err(error)).ok());
        let roots = Root::named(&self.paths)
            .chain(listed.map(|path| Root { path, mention: Mention::Listed }));
        scan::in_parallel(roots, options, inspect, report)?;
        failure.with_context(list_name)
    }

    fn open_list(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.files_from {
            None => Box::new(io::empty()),
            Some(path) if path.as_os_str() == "-" => Box::new(io::stdin()),
            Some(path) => Box::new(File::open(path)?),
        })
    }
}
