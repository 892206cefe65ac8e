//! The walk: every entry under the roots, in the order and spelling of `go version`.
//!
//! That is depth first, with a folder's entries sorted by their bytes and paths cleaned as by Go's
//! `filepath.Clean`. Entries are opened relative to their folder, which spares the kernel a path
//! lookup for each and sets no limit on a path's length.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{io, vec};

use walkdir::FileType;
use walkdir::cursor::{Dir, ReadDir, ReadDirBuffer};

use super::links::{LinkAction, LinkPolicy};
use super::{Mention, Options, Root, select};

/// A folder with all of these is an OCI image layout.
const LAYOUT_NAMES: [&str; 3] = ["oci-layout", "index.json", "blobs"];
/// Most folders are listed without growing a buffer.
const USUAL_ENTRY_COUNT: usize = 32;
const USUAL_NAME_SIZE: usize = 24;

/// A folder whose entries are still to be opened.
pub struct OpenFolder {
    listing: ReadDir<ReadDirBuffer>,
    path: PathBuf,
    names: EntryNames,
}

/// The names in one folder, end to end. An allocation for each would be made on one thread and freed
/// on another, which is slow.
struct EntryNames(String);

/// A name that [`OpenFolder::name`] spells out.
pub enum EntryName {
    /// A part of the folder's [`EntryNames`].
    Text(Range<usize>),
    /// An `OsString` cannot be sliced, so a name that is not UTF-8 stands alone.
    Other(OsString),
}

impl EntryNames {
    fn add(&mut self, name: &OsStr) -> EntryName {
        let Some(text) = name.to_str() else { return EntryName::Other(name.to_owned()) };
        let start = self.0.len();
        self.0.push_str(text);
        EntryName::Text(start..self.0.len())
    }

    /// Slicing bytes is quicker than slicing text.
    fn bytes<'n>(&'n self, name: &'n EntryName) -> &'n [u8] {
        match name {
            EntryName::Text(range) => &self.0.as_bytes()[range.clone()],
            EntryName::Other(name) => name.as_encoded_bytes(),
        }
    }

    fn get<'n>(&'n self, name: &'n EntryName) -> &'n OsStr {
        match name {
            EntryName::Text(range) => self.0[range.clone()].as_ref(),
            EntryName::Other(name) => name,
        }
    }
}

impl OpenFolder {
    /// What its entries are opened relative to.
    pub fn dir(&self) -> &Dir {
        self.listing.dir()
    }

    /// The name of one of its entries.
    pub fn name<'n>(&'n self, name: &'n EntryName) -> &'n OsStr {
        self.names.get(name)
    }

    fn path_of(&self, name: &EntryName) -> PathBuf {
        // `Path::join` would allocate twice.
        let name = self.name(name);
        let mut path = PathBuf::with_capacity(self.path.as_os_str().len() + 1 + name.len());
        path.extend([self.path.as_os_str(), name]);
        path
    }
}

/// One thing that the walk has come to.
pub enum Step {
    /// A root that is not a folder.
    Root(Root),
    /// An entry that is not a folder.
    Entry {
        folder: Arc<OpenFolder>,
        name: EntryName,
        file_type: FileType,
    },
    /// A link out of the folder being walked, with the file that it stands for.
    Link {
        path: PathBuf,
        target: PathBuf,
    },
    /// A root that is spelt `file!/member`.
    Member(Root, Vec<u8>),
    /// A folder that is an OCI image layout, with what is wanted from it; empty for everything.
    Layout(Root, Vec<u8>),
    Failed(PathBuf, io::Error),
}

impl Step {
    pub fn mention(&self) -> Mention {
        match self {
            Self::Root(root) | Self::Member(root, _) | Self::Layout(root, _) => root.mention,
            Self::Entry { .. } | Self::Link { .. } | Self::Failed(..) => Mention::Walked,
        }
    }

    /// The path to report it under.
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Root(root) | Self::Member(root, _) | Self::Layout(root, _) => root.path.clone(),
            Self::Entry { folder, name, .. } => folder.path_of(name),
            Self::Link { path, .. } | Self::Failed(path, _) => path.clone(),
        }
    }

    /// The member that was asked for; empty for everything.
    pub fn into_wanted(self) -> Vec<u8> {
        match self {
            Self::Member(_, wanted) | Self::Layout(_, wanted) => wanted,
            _ => Vec::new(),
        }
    }
}

struct WalkLevel {
    folder: Arc<OpenFolder>,
    entries: vec::IntoIter<(EntryName, FileType)>,
}

/// The steps under some roots.
pub struct Walk<'a, Roots> {
    roots: Roots,
    options: &'a Options,
    levels: Vec<WalkLevel>,
    links: LinkPolicy,
    spare_buffer: Option<ReadDirBuffer>,
}

impl<'a, Roots: Iterator<Item = Root>> Walk<'a, Roots> {
    pub fn new(roots: Roots, options: &'a Options) -> Self {
        Self {
            roots,
            options,
            levels: Vec::new(),
            links: LinkPolicy::default(),
            spare_buffer: None,
        }
    }

    fn start(&mut self, root: Root) -> Option<Step> {
        if let Some((path, member)) = select::split_path(&root.path) {
            let root = Root { path, ..root };
            if root.path.is_dir() {
                return Some(Step::Layout(root, member));
            }
            return Some(Step::Member(root, member));
        }
        let is_named = root.mention == Mention::Named;
        // Only a link that is named is followed to a folder.
        let metadata = if is_named { root.path.metadata() } else { root.path.symlink_metadata() };
        let is_folder = metadata.is_ok_and(|metadata| metadata.is_dir());
        // A folder that is named is walked, whatever the patterns say.
        if !(is_folder && is_named) && self.options.excludes.matches_or_is_within(&root.path) {
            return None;
        }
        if !is_folder {
            return Some(Step::Root(root));
        }
        self.links = LinkPolicy::new(&root.path, self.options);
        self.enter(Dir::open(&root.path), clean(&root.path), root.mention)
    }

    /// Lists a folder and makes it the current one. Gives a step only if that fails, or if it is an
    /// image.
    fn enter(&mut self, dir: io::Result<Dir>, path: PathBuf, mention: Mention) -> Option<Step> {
        let own_path = || if path.as_os_str().is_empty() { ".".into() } else { path.clone() };
        let buffer = self.spare_buffer.take().unwrap_or_default();
        let mut listing = match dir.and_then(|dir| dir.read_dir(buffer)) {
            Ok(listing) => listing,
            Err(error) => return Some(Step::Failed(own_path(), error)),
        };
        let mut names = EntryNames(String::with_capacity(USUAL_ENTRY_COUNT * USUAL_NAME_SIZE));
        let mut entries = Vec::with_capacity(USUAL_ENTRY_COUNT);
        let mut step = loop {
            match listing.next() {
                Some(Ok(entry)) => entries.push((names.add(entry.file_name()), entry.file_type())),
                Some(Err(error)) => break Some(Step::Failed(own_path(), error)),
                None => break None,
            }
        };
        self.spare_buffer = listing.take_buffer();
        let has = |wanted| entries.iter().any(|(name, _)| names.get(name) == wanted);
        if self.options.opens_package(mention) && LAYOUT_NAMES.into_iter().all(has) {
            // Other files may lie beside the image's, and are walked as usual.
            step = Some(Step::Layout(Root { path: own_path(), mention }, Vec::new()));
            entries.retain(|(name, _)| names.get(name) != "blobs");
        }
        if !self.options.excludes.is_empty() {
            entries.retain(|(name, _)| !self.options.excludes.matches(&path.join(names.get(name))));
        }
        entries.sort_unstable_by(|(left, _), (right, _)| names.bytes(left).cmp(names.bytes(right)));
        if !entries.is_empty() {
            let folder = Arc::new(OpenFolder { listing, path, names });
            self.levels.push(WalkLevel { folder, entries: entries.into_iter() });
        }
        step
    }

    fn descend(&mut self) -> Option<Step> {
        let level = self.levels.last_mut()?;
        let (name, file_type) = level.entries.next()?;
        let folder = level.folder.clone();
        // Leaving a folder before its last entry keeps a long chain of folders from holding a
        // descriptor each.
        if level.entries.len() == 0 {
            self.levels.pop();
        }
        if file_type.is_dir() {
            let dir = folder.dir().open_dir(folder.name(&name));
            return self.enter(dir, folder.path_of(&name), Mention::Walked);
        }
        if file_type.is_symlink() && !self.links.is_plain() {
            let path = folder.path_of(&name);
            match self.links.action(&path) {
                LinkAction::Usual => {}
                LinkAction::Read(target) => return Some(Step::Link { path, target }),
                LinkAction::Enter(target) => {
                    return self.enter(Dir::open(&target), path, Mention::Walked);
                }
            }
        }
        Some(Step::Entry { folder, name, file_type })
    }
}

impl<Roots: Iterator<Item = Root>> Iterator for Walk<'_, Roots> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            let step = if self.levels.is_empty() {
                let root = self.roots.next()?;
                self.start(root)
            } else {
                self.descend()
            };
            if step.is_some() {
                return step;
            }
        }
    }
}

/// Drops `.` and resolves `..` by the text alone. The working folder becomes the empty path.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        match (component, cleaned.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                cleaned.pop();
            }
            _ => cleaned.push(component),
        }
    }
    cleaned
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_spelt_as_gos_filepath_join_spells_them() {
        for (root, joined) in [
            (".", "x"),
            ("./a/", "a/x"),
            ("a//b/../c", "a/c/x"),
            ("../../a", "../../a/x"),
            ("/../a", "/a/x"),
        ] {
            assert_eq!(clean(Path::new(root)).join("x").to_str(), Some(joined));
        }
    }
}
