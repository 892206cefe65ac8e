//! The files with debug information in a folder or a package, whatever their layout.

use std::path::Path;

use foldhash::HashMap;

use super::identity::build_id;
use super::request::{Request, file_name, has_debug_data};
use crate::container::{is_named_like_a_pdb, universal};
use crate::debug::sections::has_dwarf;
use crate::format::Binary;
use crate::scan::{self, Event, Found, Mention, Origin, Root, Skip};
use crate::source::Source;

/// A message names no more of a damaged store's faults.
const MAX_FAULTS: usize = 3;

#[derive(Default)]
pub struct Catalogue {
    entries: Vec<CatalogueFile>,
    by_build_id: HashMap<Vec<u8>, Vec<usize>>,
    by_name: HashMap<Vec<u8>, Vec<usize>>,
    /// What could not be read, and so may have been the wanted file.
    pub faults: Vec<String>,
}

pub struct CatalogueFile {
    pub origin: Origin,
    /// A file on disk is opened again when it is wanted.
    pub member: Option<Source>,
    has_dwarf: bool,
}

impl Catalogue {
    pub fn read(path: &Path, options: &scan::Options) -> Self {
        let mut catalogue = Self::default();
        let root = Root { path: path.to_owned(), mention: Mention::Named };
        let scanned = scan::in_turn([root].into_iter(), options, |event| {
            match event {
                Event::Binary(found) if is_pdb(&found.origin) => {
                    catalogue.add_pdb(found.origin, Some(found.source));
                }
                Event::Binary(found) => catalogue.add(found),
                Event::Skipped(origin, _, Skip::NotBinary)
                    if is_pdb(&origin) && origin.member.is_none() =>
                {
                    catalogue.add_pdb(origin, None);
                }
                Event::Unreadable(origin, cause) if catalogue.faults.len() < MAX_FAULTS => {
                    catalogue.faults.push(format!("{origin}: {cause}"));
                }
                _ => {}
            }
            Ok(())
        });
        catalogue.faults.extend(scanned.err().map(|error| format!("{}: {error}", path.display())));
        catalogue
    }

    fn add(&mut self, found: Found) {
        let position = self.entries.len();
        let (mut is_useful, mut any_has_dwarf) = (false, false);
        for slice in universal::slices(&found.source).into_iter().flatten() {
            let Ok(binary) = Binary::parse(&slice) else { continue };
            if !has_debug_data(&binary) {
                continue;
            }
            is_useful = true;
            any_has_dwarf |= has_dwarf(&binary);
            if let Some(id) = build_id(&binary) {
                self.by_build_id.entry(id.to_vec()).or_default().push(position);
            }
        }
        if is_useful {
            let name = file_name(&found.origin.spelling()).to_vec();
            self.by_name.entry(name).or_default().push(position);
            let member = found.origin.member.is_some().then_some(found.source);
            self.entries.push(CatalogueFile {
                origin: found.origin,
                member,
                has_dwarf: any_has_dwarf,
            });
        }
    }

    fn add_pdb(&mut self, origin: Origin, member: Option<Source>) {
        let name = file_name(&origin.spelling()).to_ascii_lowercase();
        self.by_name.entry(name).or_default().push(self.entries.len());
        self.entries.push(CatalogueFile { origin, member, has_dwarf: false });
    }

    /// Those with the wanted build ID or name. DWARF comes before a mere symbol table.
    pub fn candidates(&self, request: &Request<'_>) -> Vec<&CatalogueFile> {
        let by_build_id = request.build_id.and_then(|id| self.by_build_id.get(id));
        let by_name = request.name.as_ref().and_then(|name| self.by_name.get(name));
        let positions = by_build_id.into_iter().chain(by_name).flatten();
        let mut entries: Vec<&CatalogueFile> =
            positions.map(|position| &self.entries[*position]).collect();
        entries.sort_by_key(|entry| !entry.has_dwarf);
        entries
    }
}

fn is_pdb(origin: &Origin) -> bool {
    is_named_like_a_pdb(&origin.spelling())
}
