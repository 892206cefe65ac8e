//! Split DWARF. With `-gsplit-dwarf` a program keeps its line tables, but the functions and inlined
//! calls of each unit stay in a `.dwo` file, or are gathered in one `.dwp` package.

use std::cell::{OnceCell, RefCell};

use addr2line::SplitDwarfLoad;
use anyhow::{Context, Result, bail};
use gimli::{Dwarf, DwarfPackage, Reader, Section, SectionId};

use super::loader::{DwarfReader, LoadedSections};
use super::{DebugNote, DebugSources};
use crate::debug::files::{Request, file_name};
use crate::debug::paths::is_absolute;
use crate::debug::sections::{DwarfSections, SectionSet};
use crate::format::Binary;
use crate::source::Source;

type WantedUnit<'l> = SplitDwarfLoad<DwarfReader<'l>>;

pub struct SplitUnits<'l> {
    sources: &'l DebugSources<'l>,
    /// An object that was compiled with `-gsplit-dwarf=single` has both halves.
    own: Option<LoadedSections<'l>>,
    package: OnceCell<Option<DwarfPackage<DwarfReader<'l>>>>,
}

impl<'l> SplitUnits<'l> {
    pub fn new(file: &Binary<'_>, sources: &'l DebugSources<'l>) -> Result<Self> {
        let own = match DwarfSections::of(file).first(SectionSet::Split, SectionId::DebugInfo) {
            Some(_) => Some(sources.loader.load(file, SectionSet::Split)?),
            None => None,
        };
        Ok(Self { sources, own, package: OnceCell::new() })
    }

    /// `None`, with a note, if the unit is nowhere to be found.
    pub fn load(&self, wanted: &WantedUnit<'l>) -> Option<Dwarf<DwarfReader<'l>>> {
        if let Some(own) = &self.own
            && let Ok(unit) = unit_of(own, wanted)
        {
            return Some(unit);
        }
        if let Some(package) = self.package.get_or_init(|| self.find_package()) {
            match package.find_cu(wanted.dwo_id, &wanted.parent) {
                Ok(Some(unit)) => return Some(unit),
                Ok(None) => {}
                Err(cause) => {
                    self.sources.note(DebugNote::Damaged(format!("its .dwp package: {cause}")))
                }
            }
        }
        self.find_file(wanted)
    }

    /// A package has the program's name. Its units are found by their IDs, so a stale one gives none.
    fn find_package(&self) -> Option<DwarfPackage<DwarfReader<'l>>> {
        let program = self.sources.origin.spelling();
        let name = [file_name(&program), b".dwp"].concat();
        let found = RefCell::new(None);
        let request = Request::for_path(&name, |source| {
            let sections = self.sections_of(source)?;
            // This one is never loaded.
            let empty = sections.reader(SectionId::DebugFrame);
            found.replace(Some(DwarfPackage::load(|id| anyhow::Ok(sections.reader(id)), empty)?));
            Ok(())
        });
        for refusal in self.sources.finder.search(&request, self.sources.origin).refusals {
            self.sources.note(DebugNote::Missing(refusal));
        }
        found.take()
    }

    fn find_file(&self, wanted: &WantedUnit<'l>) -> Option<Dwarf<DwarfReader<'l>>> {
        let bytes = |text: &Option<DwarfReader<'l>>| text.as_ref().map(|text| text.inner().slice());
        let name = bytes(&wanted.path).unwrap_or_default();
        let path = match bytes(&wanted.comp_dir) {
            Some(folder) if !is_absolute(name) && !folder.is_empty() => {
                [folder, b"/", name].concat()
            }
            _ => name.to_vec(),
        };
        let found = RefCell::new(None);
        let request = Request::for_path(&path, |source| {
            found.replace(Some(unit_of(&self.sections_of(source)?, wanted)?));
            Ok(())
        });
        let search = self.sources.finder.search(&request.or_at(name), self.sources.origin);
        if search.file.is_none() {
            let what = format!("{}, which has the inlined calls,", String::from_utf8_lossy(name));
            self.sources.note(DebugNote::Missing(search.failure(&what)));
        }
        found.take()
    }

    fn sections_of(&self, source: &Source) -> Result<LoadedSections<'l>> {
        self.sources.loader.load(&Binary::parse(source)?, SectionSet::Split)
    }
}

/// The sections from the wanted unit on: addr2line takes the first unit, and types may come before.
fn unit_of<'l>(
    sections: &LoadedSections<'l>,
    wanted: &WantedUnit<'l>,
) -> Result<Dwarf<DwarfReader<'l>>> {
    let mut dwarf = sections.dwarf()?;
    dwarf.make_dwo(&wanted.parent);
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let offset = header.offset().0;
        let unit = dwarf.unit(header).with_context(|| format!("unit at {offset:#x}"))?;
        if unit.dwo_id == Some(wanted.dwo_id) {
            let mut rest = dwarf.debug_info.reader().clone();
            rest.skip(offset)?;
            dwarf.debug_info = rest.into();
            return Ok(dwarf);
        }
    }
    bail!("it has no unit with the ID {:016x}", wanted.dwo_id.0)
}
