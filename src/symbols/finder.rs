//! The places that a query means: an address, a name with an optional offset, or a frame of a log.

use std::cell::OnceCell;

use anyhow::{Result, ensure};
use foldhash::HashMap;

use super::log_line::{LogFrame, Position, may_be_same_id, names_file};
use super::{Answer, Index, demangled_spellings};
use crate::debug::build_id;
use crate::model::{
    Address, Arch, FileOffset, Format, Place, SectionKind, Suffix, SymbolId, SymbolKind,
};

type ByName<T> = HashMap<Vec<u8>, Vec<T>>;

/// Why a query has no answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Miss {
    NotFound,
    /// It is a log's frame in another program or library.
    OtherFile,
    /// It states a size that the function does not have.
    OtherBuild,
    /// It states a build ID that the file does not have.
    OtherBuildId,
}

/// Answers queries about one binary. Each table of names is made when it is first needed.
pub struct Finder<'i, 'a, 's> {
    index: &'i Index<'a, 's>,
    /// Of the binary, which a log's frames are held against.
    path: Vec<u8>,
    /// What the loader added to the file's addresses.
    slide: u64,
    wants_only_code: bool,
    spelt: OnceCell<ByName<SymbolId>>,
    demangled: OnceCell<ByName<SymbolId>>,
    /// The starts of sections, and of stubs under `NAME@plt`.
    starts: OnceCell<ByName<Place>>,
}

impl<'i, 'a, 's> Finder<'i, 'a, 's> {
    pub fn new(index: &'i Index<'a, 's>, path: Vec<u8>) -> Self {
        let (spelt, demangled, starts) = Default::default();
        Self { index, path, slide: 0, wants_only_code: false, spelt, demangled, starts }
    }

    /// Takes addresses for those of a process that has the image at `base`.
    pub fn load_at(&mut self, base: u64) -> Result<()> {
        let binary = self.index.binary;
        ensure!(binary.is_linked(), "--base is for linked files");
        let own = binary.image_base();
        ensure!(binary.is_movable() || base == own.0, "it can only be loaded at {own}");
        self.slide = base.wrapping_sub(own.0);
        Ok(())
    }

    /// Where a number may be an offset into several sections, answers only with code if any is.
    pub fn prefer_code(&mut self) {
        self.wants_only_code = true;
    }

    /// Every place that the query may mean: static functions share names, and an object's sections
    /// share addresses.
    pub fn find(&self, query: &[u8]) -> Result<Vec<Answer<'a>>, Miss> {
        let answers = match str::from_utf8(query).ok().and_then(LogFrame::parse) {
            Some(frame) => self.of_log_frame(&frame)?,
            None => self.of_typed(query),
        };
        // Of several static functions of one name, only those that are long enough can be meant.
        let (mut answers, strays): (Vec<_>, Vec<_>) =
            answers.into_iter().partition(|answer| !self.index.strays(answer));
        if answers.is_empty() {
            answers.extend(strays.iter().filter_map(|stray| self.index.where_it_lies(stray)));
        }
        if answers.is_empty() { Err(Miss::NotFound) } else { Ok(answers) }
    }

    fn of_typed(&self, query: &[u8]) -> Vec<Answer<'a>> {
        let address = number(query, 16);
        if let (Some(address), [b'0', b'x' | b'X', ..]) = (address, query) {
            return self.at_running_address(address);
        }
        let with_offset = split_offset(query);
        // Demangling every name costs more than all else here, so it is tried last.
        for lookup in [Self::spelt_as, Self::demangled_as] {
            for (name, distance) in [(query, 0)].into_iter().chain(with_offset) {
                if let Some(answers) = lookup(self, name, distance) {
                    return answers;
                }
            }
        }
        match (address, with_offset) {
            // A bare number is hexadecimal, as for addr2line, but a name such as `add` came first.
            (Some(address), _) => self.at_running_address(address),
            (_, Some((name, distance))) => self.in_own_module(name, distance),
            _ => Vec::new(),
        }
    }

    /// Windows writes `app.exe+0x1161` and `app!main+0x1a`.
    fn in_own_module(&self, name: &[u8], distance: i64) -> Vec<Answer<'a>> {
        match memchr::memchr(b'!', name) {
            Some(at) if names_file(&name[..at], &self.path) => {
                self.named(&name[at + 1..], distance)
            }
            // A missing function `app` must not be taken for the module `app.exe`.
            None if name.contains(&b'.') && names_file(name, &self.path) => {
                self.at_loaded_offset(distance as u64)
            }
            _ => Vec::new(),
        }
    }

    fn of_log_frame(&self, frame: &LogFrame<'_>) -> Result<Vec<Answer<'a>>, Miss> {
        let binary = self.index.binary;
        let is_other_slice =
            frame.arch.and_then(Arch::called).is_some_and(|arch| arch != binary.arch);
        if is_other_slice
            || !frame.module.is_empty() && !names_file(frame.module.as_bytes(), &self.path)
        {
            return Err(Miss::OtherFile);
        }
        if let Some((stated, own)) = frame.build_id.zip(build_id(binary))
            && !may_be_same_id(stated, own)
        {
            return Err(Miss::OtherBuildId);
        }
        Ok(match frame.position {
            Position::Address(address) => self.at_running_address(address),
            Position::Loaded(offset) => self.at_loaded_offset(offset),
            Position::WasmOffset(offset) => self.at_places(self.in_wasm_code(offset)),
            Position::Symbol { name, offset, size } => {
                let answers = self.named(name.as_bytes(), offset as i64);
                match size {
                    Some(size) if !answers.is_empty() => self.of_size(answers, size)?,
                    _ => answers,
                }
            }
        })
    }

    /// Linux states the distance to the next symbol, so the function is the largest that fits in it.
    fn of_size(&self, mut answers: Vec<Answer<'a>>, stated: u64) -> Result<Vec<Answer<'a>>, Miss> {
        let size = |answer: &Answer<'a>| {
            answer.location.symbol.map_or(0, |name| self.index.symbol(name.id).size)
        };
        let best = answers.iter().map(size).filter(|size| *size <= stated).max();
        let best = best.ok_or(Miss::OtherBuild)?;
        // The frame says that no other symbol starts before its offset.
        answers.retain(|answer| size(answer) == best && !self.index.strays(answer));
        Ok(answers)
    }

    /// Logs give ELF's own addresses. For other formats some count from the image's start.
    fn at_loaded_offset(&self, offset: u64) -> Vec<Answer<'a>> {
        let base = self.index.binary.image_base();
        let counts_from_base = self.index.binary.format() != Format::Elf && offset < base.0;
        self.at_address(if counts_from_base { base.plus(offset) } else { Address(offset) })
    }

    fn at_running_address(&self, address: u64) -> Vec<Answer<'a>> {
        self.at_address(Address(address.wrapping_sub(self.slide)))
    }

    fn at_address(&self, address: Address) -> Vec<Answer<'a>> {
        let binary = self.index.binary;
        if binary.has_addresses() {
            let mut places = self.places_in(self.index.overlays().iter().copied(), address);
            places.extend(binary.place_at(address).filter(|place| !places.contains(place)));
            return self.at_places(places);
        }
        let mut places = Vec::from_iter(self.in_wasm_code(address.0));
        if !self.wants_only_code || places.is_empty() {
            places.extend(self.places_in(0..binary.regions().len() as u32, address));
        }
        let is_code = |place: &Place| binary.region(*place).kind == SectionKind::Code;
        if self.wants_only_code && places.iter().any(is_code) {
            places.retain(is_code);
        }
        self.at_places(places)
    }

    fn places_in(&self, regions: impl Iterator<Item = u32>, address: Address) -> Vec<Place> {
        let binary = self.index.binary;
        let place_in = |region: u32| {
            let own = &binary.regions()[region as usize];
            let start = if binary.has_addresses() { own.address.0 } else { 0 };
            let offset = address.0.checked_sub(start)?;
            (offset < own.size && own.kind != SectionKind::Unloaded)
                .then_some(Place { region, offset })
        };
        regions.filter_map(place_in).collect()
    }

    /// Wasm code has no addresses, so engines name it by its offset in the module.
    fn in_wasm_code(&self, offset: u64) -> Option<Place> {
        let binary = self.index.binary;
        if binary.format() != Format::Wasm || !binary.is_linked() {
            return None;
        }
        let region =
            binary.sections.iter().position(|section| section.kind == SectionKind::Code)?;
        let offset = binary.sections[region].file.position_of(FileOffset(offset))?;
        Some(Place { region: region as u32, offset })
    }

    fn at_places(&self, places: impl IntoIterator<Item = Place>) -> Vec<Answer<'a>> {
        places.into_iter().map(|place| self.index.answer_at(place)).collect()
    }

    fn named(&self, name: &[u8], distance: i64) -> Vec<Answer<'a>> {
        let answers = self.spelt_as(name, distance).or_else(|| self.demangled_as(name, distance));
        answers.unwrap_or_default()
    }

    fn spelt_as(&self, name: &[u8], distance: i64) -> Option<Vec<Answer<'a>>> {
        if let Some(ids) = self.spelt.get_or_init(|| self.by_name(spellings)).get(name) {
            return Some(self.of_symbols(ids, distance));
        }
        let starts = self.starts.get_or_init(|| starts_by_name(self.index)).get(name)?;
        Some(self.at_places(starts.iter().map(|start| start.plus(distance))))
    }

    fn demangled_as(&self, name: &[u8], distance: i64) -> Option<Vec<Answer<'a>>> {
        if name.first()?.is_ascii_digit() {
            return None;
        }
        let ids = self.demangled.get_or_init(|| self.by_name(source_spellings)).get(name)?;
        Some(self.of_symbols(ids, distance))
    }

    fn by_name(&self, spell: fn(&Index<'_, '_>, SymbolId) -> Vec<Vec<u8>>) -> ByName<SymbolId> {
        let mut by_name = ByName::default();
        for (id, symbol) in self.index.symbols() {
            if symbol.kind != SymbolKind::Bookkeeping && !symbol.name.is_empty() {
                for name in spell(self.index, id) {
                    by_name.entry(name).or_default().push(id);
                }
            }
        }
        by_name
    }

    /// One answer for each place, although both symbol tables list it.
    fn of_symbols(&self, ids: &[SymbolId], distance: i64) -> Vec<Answer<'a>> {
        let mut answers: Vec<Answer<'a>> =
            ids.iter().rev().map(|id| self.index.answer(*id, distance)).collect();
        answers.sort_by_key(|answer| answer.place);
        answers.dedup_by_key(|answer| answer.place);
        answers
    }
}

fn starts_by_name(index: &Index<'_, '_>) -> ByName<Place> {
    let mut by_name = ByName::default();
    for (own, region) in index.binary.regions().iter().zip(0..) {
        if !own.name.is_empty() {
            by_name.entry(own.name.to_vec()).or_default().push(Place { region, offset: 0 });
        }
    }
    for stub in index.stub_spans() {
        by_name.entry([index.symbol(stub.id).name, b"@plt"].concat()).or_default().push(stub.from);
    }
    by_name
}

/// The name as the file has it, with and without its version.
fn spellings(index: &Index<'_, '_>, id: SymbolId) -> Vec<Vec<u8>> {
    let name = index.name(id);
    let mut spellings = vec![name.text.to_vec()];
    if let Suffix::Version(version) = name.suffix {
        spellings.push([name.text, b"@", version.name].concat());
        if version.is_default {
            spellings.push([name.text, b"@@", version.name].concat());
        }
    }
    spellings
}

/// The demangled name with and without its parameters, or a C name without Mach-O's underscore.
fn source_spellings(index: &Index<'_, '_>, id: SymbolId) -> Vec<Vec<u8>> {
    let name = index.symbol(id).name;
    let demangled = demangled_spellings(name);
    match (index.binary.format(), name) {
        (Format::MachO, [b'_', rest @ ..]) if demangled.is_empty() => vec![rest.to_vec()],
        _ => demangled,
    }
}

/// `main` and 16 of `main+0x10`.
fn split_offset(query: &[u8]) -> Option<(&[u8], i64)> {
    let sign = query.iter().rposition(|byte| matches!(byte, b'+' | b'-'))?;
    let distance = number(query[sign + 1..].trim_ascii(), 10)? as i64;
    let distance = if query[sign] == b'-' { distance.wrapping_neg() } else { distance };
    Some((query[..sign].trim_ascii(), distance))
}

/// In hex after `0x`, and otherwise in `radix`.
fn number(text: &[u8], radix: u32) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => u64::from_str_radix(text, radix).ok(),
    }
}
