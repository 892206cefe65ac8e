//! Debug information that lies outside its binary. Start with [`DebugFinder`].
//!
//! A file of the right name proves nothing: it may be left from an earlier build, and would then give
//! wrong lines without any sign. So each candidate is held against the binary's build ID or checksum.

mod catalogue;
mod identity;
mod mini;
mod request;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result};

use crate::container::universal;
use crate::format::Binary;
use crate::scan::{self, Origin};
use crate::source::{Source, os};
use catalogue::Catalogue;

pub use identity::{PdbReference, SupplementReference, build_id};
pub use mini::mini_debug_info;
pub use request::{Request, file_name};

/// Where distributions install debug files.
const SYSTEM_FOLDER: &str = "/usr/lib/debug";

/// Looks beside a binary, in each `--debug-dir`, and for a file on this host in the system's folder.
#[derive(Default)]
pub struct DebugFinder {
    stores: Vec<Store>,
    options: scan::Options,
    /// `None` unless a member's own package is searched. Members of one package come in a row.
    own_package: Option<Mutex<Option<Arc<Store>>>>,
}

/// A folder or a package.
struct Store {
    path: PathBuf,
    is_folder: bool,
    /// A folder is read through only if nothing lies at the usual paths in it.
    catalogue: OnceLock<Catalogue>,
}

/// A file that belongs to the binary. Of a universal file, the slice that does.
pub struct DebugFile {
    pub origin: Origin,
    pub source: Source,
}

/// How a search went.
#[derive(Default)]
pub struct DebugSearch {
    pub file: Option<DebugFile>,
    /// The paths that were tried, and the folders and packages that were read through.
    pub places: Vec<String>,
    /// For each file that was passed over, its name and the reason.
    pub refusals: Vec<String>,
}

impl DebugFinder {
    /// Fails if one of `debug_dirs` does not exist. `options` has the limits for packages.
    pub fn new(debug_dirs: &[PathBuf], mut options: scan::Options) -> Result<Self> {
        // A scan skips a PDB on disk, which is no binary.
        options.report_skipped = true;
        let mut stores = Vec::new();
        for path in debug_dirs {
            let metadata =
                path.metadata().with_context(|| format!("--debug-dir {}", path.display()))?;
            let store = Store::new(path, metadata.is_dir());
            if !store.is_folder {
                store.catalogue(&options);
            }
            stores.push(store);
        }
        Ok(Self { stores, options, own_package: None })
    }

    /// Also finds PDBs in packages, and looks in the package that holds a binary, at the cost of
    /// reading that once more.
    pub fn for_lines(debug_dirs: &[PathBuf], mut options: scan::Options) -> Result<Self> {
        options.finds_pdbs = true;
        Ok(Self { own_package: Some(Mutex::default()), ..Self::new(debug_dirs, options)? })
    }

    /// The file that has the DWARF and symbols which were stripped from `binary`: by build ID, debug
    /// link or dSYM bundle. Nothing is opened for a binary that has neither an ID nor a link.
    pub fn debug_file(&self, binary: &Binary<'_>, origin: &Origin) -> DebugSearch {
        match Request::for_debug_file(binary, origin) {
            Some(request) => self.search(&request, origin),
            None => DebugSearch::default(),
        }
    }

    /// Tries the places of `request` for the binary at `origin`, and ends at the first file that fits.
    pub fn search(&self, request: &Request<'_>, origin: &Origin) -> DebugSearch {
        let mut search = DebugSearch::default();
        for path in self.paths(request, origin) {
            let candidate = Origin::file(path);
            if search.is_new_place(&candidate) && search.try_path(request, candidate, origin) {
                return search;
            }
        }
        let own_package = self.own_package(origin);
        for store in self.stores.iter().chain(own_package.as_deref()) {
            let catalogue = store.catalogue(&self.options);
            search.is_new_place(&Origin::file(store.path.clone()));
            search.refusals.extend(catalogue.faults.iter().cloned());
            for entry in catalogue.candidates(request) {
                let is_done = match &entry.member {
                    Some(source) => search.try_source(request, &entry.origin, source),
                    None => search.try_path(request, entry.origin.clone(), origin),
                };
                if is_done {
                    return search;
                }
            }
        }
        search
    }

    fn paths(&self, request: &Request<'_>, origin: &Origin) -> Vec<PathBuf> {
        let is_on_host = origin.member.is_none();
        let mut paths = Vec::new();
        // A link such as `libz.so.1` leads to the file that the debug file lies beside.
        let real_path = origin.path.is_symlink().then(|| origin.path.canonicalize().ok()).flatten();
        for folder in [&origin.path].into_iter().chain(&real_path).filter_map(|path| path.parent())
        {
            paths.extend(request.beside.iter().map(|path| folder.join(path)));
        }
        for store in self.stores.iter().filter(|store| store.is_folder) {
            paths.extend(request.in_stores.iter().map(|path| store.path.join(path)));
        }
        if is_on_host {
            paths.extend(request.on_host.iter().cloned());
        }
        paths
    }

    fn own_package(&self, origin: &Origin) -> Option<Arc<Store>> {
        origin.member.as_ref()?;
        let mut last = self.own_package.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|store| store.path != origin.path);
        Some(last.get_or_insert_with(|| Arc::new(Store::new(&origin.path, false))).clone())
    }
}

impl Store {
    fn new(path: &Path, is_folder: bool) -> Self {
        Self { path: path.to_owned(), is_folder, catalogue: OnceLock::new() }
    }

    fn catalogue(&self, options: &scan::Options) -> &Catalogue {
        self.catalogue.get_or_init(|| Catalogue::read(&self.path, options))
    }
}

impl DebugSearch {
    /// Why `what` was not found, as one line.
    pub fn failure(&self, what: &str) -> String {
        let mut text = format!("{what} is not found");
        for refusal in &self.refusals {
            text += &format!("; {refusal}");
        }
        if !self.places.is_empty() {
            text += &format!("; looked at {}", self.places.join(", "));
        }
        text
    }

    fn is_new_place(&mut self, place: &Origin) -> bool {
        let place = place.to_string();
        let is_new = !self.places.contains(&place);
        if is_new {
            self.places.push(place);
        }
        is_new
    }

    fn try_path(&mut self, request: &Request<'_>, candidate: Origin, binary: &Origin) -> bool {
        // A FIFO or a device is never opened.
        if candidate == *binary || !candidate.path.is_file() {
            return false;
        }
        let opened = os::open_options().open(&candidate.path).and_then(|file| {
            let size = file.metadata()?.len();
            Ok(Source::from_file(file, size))
        });
        match opened {
            Ok(source) => self.try_source(request, &candidate, &source),
            Err(error) => {
                self.refuse(&candidate, &error.into());
                false
            }
        }
    }

    fn try_source(&mut self, request: &Request<'_>, origin: &Origin, source: &Source) -> bool {
        let mut last_reason = None;
        for slice in universal::slices(source) {
            match slice.and_then(|slice| (request.check)(&slice).map(|()| slice)) {
                Ok(source) => {
                    self.file = Some(DebugFile { origin: origin.clone(), source });
                    return true;
                }
                Err(reason) => last_reason = Some(reason),
            }
        }
        if let Some(reason) = last_reason {
            self.refuse(origin, &reason);
        }
        false
    }

    fn refuse(&mut self, origin: &Origin, reason: &anyhow::Error) {
        let refusal = format!("{origin} is refused: {reason:#}");
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
    }
}
