//! The first look at each member of an open package, which many threads take at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::data_files::Glances;
use super::select::{Selected, SelectedFile};
use super::{Contents, Event, Found, Mention, Options, Origin, Package, PackagePath, Skip};
use crate::container::package::{self, Nature};
use crate::container::{Archive, Budget, Glance, Tree, is_named_like_a_pdb};
use crate::source::os::FileId;

/// A package, with its members' bytes.
pub struct OpenPackage {
    pub package: Arc<Package>,
    pub contents: Contents,
    budget: Arc<Budget>,
    /// Only if the package's own tree leaves data files out.
    whole_tree: Option<Tree>,
    glances: Glances,
    file_id: Box<dyn Fn(usize) -> FileId + Sync>,
}

/// What a first look at a member shows.
pub enum Look<'m, T> {
    /// A skipped file that nobody asked about.
    Nothing,
    Event(Event<T>),
    /// A package, or a file that carries one.
    HoldsMore(&'m SelectedFile),
}

impl OpenPackage {
    /// Also gives the archive's faults.
    pub fn new(
        origin: Origin,
        mut archive: Archive,
        options: &Options,
        budget: &Arc<Budget>,
    ) -> (Self, Vec<String>) {
        let mut faults = std::mem::take(&mut archive.faults);
        let mut keep = |files: Result<BTreeMap<_, _>>| {
            files.unwrap_or_else(|cause| {
                // After other damage, or a limit, this would only repeat it.
                if faults.is_empty() {
                    faults.push(format!("{cause:#}"));
                }
                BTreeMap::new()
            })
        };
        let loader_settings = keep(budget.check().and_then(|()| archive.loader_settings(budget)));
        let mut metadata = BTreeMap::new();
        if options.report_packages {
            metadata = keep(archive.descriptions(budget));
        }
        let (mut tree, mut whole_tree, mut glances) = (archive.tree, None, Glances::default());
        if options.report_packages && budget.check().is_ok() {
            glances = Glances::at_all(&tree, &archive.files, &options.limits);
            let lasting_tree = tree.with_only_files(|number| !glances.is_data(number));
            whole_tree = Some(std::mem::replace(&mut tree, lasting_tree));
        }
        let package = Arc::new(Package {
            origin,
            claims: archive.claims,
            tree,
            loader_settings,
            metadata,
            header_fields: archive.header_fields,
            library_path: archive.library_path,
            is_whole: faults.is_empty(),
        });
        let file_id = Box::new(FileId::reserve(archive.files.len()));
        let (contents, budget) = (Arc::new(archive.files), budget.clone());
        (Self { package, contents, budget, whole_tree, glances, file_id }, faults)
    }

    /// All its names.
    pub fn tree(&self) -> &Tree {
        self.whole_tree.as_ref().unwrap_or(&self.package.tree)
    }

    /// Whether it is enough to count the member, in [`Event::DataFiles`].
    pub fn is_data_file(&self, member: &Selected<'_>) -> bool {
        member.mention == Mention::Walked
            && member.file.as_ref().is_ok_and(|file| self.glances.is_data(file.number))
    }

    /// Each further name of a file costs as much to inspect as a copy would, and is counted so.
    pub fn count_further_name(
        &self,
        member: &Selected<'_>,
        is_seen: &mut [bool],
        budget: &Budget,
    ) -> Result<()> {
        let Ok(SelectedFile { number, .. }) = member.file else { return Ok(()) };
        if is_seen[number] && budget.check().is_ok() {
            return budget.spend_bytes(self.contents[number].size());
        }
        is_seen[number] = true;
        Ok(())
    }

    /// Inspects the member, if it is a binary and nothing more.
    pub fn look<'m, T>(
        &self,
        member: &'m Selected<'_>,
        options: &Options,
        inspect: impl FnOnce(Found) -> T,
    ) -> Look<'m, T> {
        let looked = match &member.file {
            Ok(file) => self.look_at_file(member, file, options, inspect),
            Err(skip) => Ok(self.skipped(member, *skip, options)),
        };
        looked.unwrap_or_else(|cause| Look::Event(Event::unreadable(self.origin_of(member), cause)))
    }

    fn look_at_file<'m, T>(
        &self,
        member: &Selected<'_>,
        file: &'m SelectedFile,
        options: &Options,
        inspect: impl FnOnce(Found) -> T,
    ) -> Result<Look<'m, T>> {
        if !member.wanted.is_empty() {
            return Ok(Look::HoldsMore(file));
        }
        if options.finds_pdbs && is_named_like_a_pdb(&member.path) {
            return Ok(Look::Event(Event::inspected(self.found(member, file, options)?, inspect)));
        }
        let glance = match self.glances.of(file.number) {
            Some(glance) => glance,
            None => self.contents[file.number].glance(&member.path, &options.limits)?,
        };
        let found = match glance {
            Glance::Package => return Ok(Look::HoldsMore(file)),
            Glance::Other(other) => return Ok(self.skipped(member, other.into(), options)),
            Glance::Binary | Glance::Unsure => self.found(member, file, options)?,
        };
        Ok(match package::nature(&found.source, &member.path, options.payload_search())? {
            Nature::Binary(None) => {
                Look::Event(Event::inspected(found.prepared(options, self.budget.clone()), inspect))
            }
            Nature::Binary(Some(_)) | Nature::Prefixed(_) => Look::HoldsMore(file),
            Nature::Other(other) => self.skipped(member, other.into(), options),
        })
    }

    fn skipped<'m, T>(&self, member: &Selected<'_>, skip: Skip, options: &Options) -> Look<'m, T> {
        if !options.reports(member.mention, skip) {
            return Look::Nothing;
        }
        Look::Event(Event::Skipped(self.origin_of(member), member.mention, skip))
    }

    fn origin_of(&self, member: &Selected<'_>) -> Origin {
        self.package.origin.join(&member.path)
    }

    /// Opens the member.
    pub fn found(
        &self,
        member: &Selected<'_>,
        file: &SelectedFile,
        options: &Options,
    ) -> Result<Found> {
        let content = &self.contents[file.number];
        Ok(Found {
            origin: self.origin_of(member),
            mention: member.mention,
            source: content.open(&options.limits)?,
            file_id: Some((self.file_id)(file.number)),
            place: Some(PackagePath {
                package: self.package.clone(),
                path: member.path.clone(),
                real_path: file.real_path.clone(),
                stored_at: content.stored_at(),
            }),
            neighbours: Some(self.contents.clone()),
        })
    }
}
