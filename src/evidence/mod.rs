//! What a binary's strings, pointers and debug information say, for toolchains, components and
//! audit rules alike.
//!
//! [`Evidence`] is lazy: each answer is worked out when it is first wanted, and kept. No answer
//! depends on which questions came before it.

mod image;
mod markers;
mod places;
mod words;

use std::cell::OnceCell;

use elsa::FrozenVec;

use crate::debug::{self, DebugInfo};
use crate::format::Binary;
use crate::model::{FileOffset, FileRange, Kind, until_nul};
use crate::source::Source;

pub use image::MemoryImage;
pub use markers::{Hits, LONG_MARKER_SIZE, Markers};

/// Longer than any version line or label that is looked for.
const MAX_STRING_SIZE: u64 = 256;

/// The questions that may be asked of one open binary.
pub struct Evidence<'b, 'a> {
    pub binary: &'b Binary<'a>,
    expected: &'b [&'static Markers],
    searched: FrozenVec<Box<Hits>>,
    wasm_memory: OnceCell<Option<Source>>,
    debug_info: OnceCell<DebugInfo>,
    needed_libraries: OnceCell<Vec<&'a str>>,
}

impl<'b, 'a> Evidence<'b, 'a> {
    /// `expected` lists the sets that [`Evidence::find`] will be asked for, so that one pass over
    /// the data serves them all. A set that is not listed costs a pass of its own.
    pub fn new(binary: &'b Binary<'a>, expected: &'b [&'static Markers]) -> Self {
        Self {
            binary,
            expected,
            searched: FrozenVec::new(),
            wasm_memory: OnceCell::new(),
            debug_info: OnceCell::new(),
            needed_libraries: OnceCell::new(),
        }
    }

    /// Where the constants and the initialised data hold each of `markers`.
    pub fn find(&self, markers: &'static Markers) -> &Hits {
        if let Some(hits) = self.searched.iter().find(|hits| hits.are_of(markers)) {
            return hits;
        }
        let mut sets = vec![markers];
        if self.searched.is_empty() {
            sets.extend(self.expected.iter().filter(|set| !std::ptr::eq(**set, markers)));
        }
        let position = self.searched.len();
        for hits in markers::search(&sets, self.binary, places::string_data(self.binary)) {
            self.searched.push(Box::new(hits));
        }
        &self.searched[position]
    }

    /// The parts of the file that [`Evidence::find`] searches.
    pub fn data_ranges(&self) -> Vec<FileRange> {
        let ranges = places::string_data(self.binary).into_iter();
        places::merged(ranges.map(|range| self.binary.source.clip(range)))
    }

    /// The program's memory as it starts. None for a file that has no addresses.
    pub fn image(&self) -> Option<MemoryImage<'_, 'a>> {
        if matches!(self.binary.kind, Kind::Object | Kind::Debug) {
            return None;
        }
        let Some(module) = self.binary.as_wasm() else {
            return Some(MemoryImage::of_file(self.binary));
        };
        let memory = self.wasm_memory.get_or_init(|| {
            // Memory that is too sparse to assemble is no damage, and a cut has been reported.
            let bytes = module.initial_memory(self.binary).ok()?;
            (!bytes.is_empty()).then(|| Source::from_bytes(bytes))
        });
        Some(MemoryImage::of_wasm(self.binary, memory.as_ref()?))
    }

    /// The compilation units of the binary's DWARF.
    pub fn debug_info(&self) -> &DebugInfo {
        self.debug_info.get_or_init(|| debug::compilation_units(self.binary))
    }

    /// The `DT_NEEDED` names of an ELF file.
    pub fn needed_libraries(&self) -> &[&'a str] {
        self.needed_libraries.get_or_init(|| {
            let names = self.binary.needed_names();
            names.into_iter().filter_map(|name| str::from_utf8(name).ok()).collect()
        })
    }

    /// Up to `count` bytes that end at `offset`.
    pub fn bytes_before(&self, offset: FileOffset, count: u64) -> &'a [u8] {
        let count = count.min(offset.0);
        self.binary.surviving_bytes(FileRange::new(offset.0 - count, count))
    }

    /// Up to `count` bytes that start at `offset`.
    pub fn bytes_from(&self, offset: FileOffset, count: u64) -> &'a [u8] {
        self.binary.surviving_bytes(FileRange { offset, size: count })
    }

    /// The C string at `offset`, or its first 256 bytes.
    pub fn string_at(&self, offset: FileOffset) -> String {
        String::from_utf8_lossy(until_nul(self.bytes_from(offset, MAX_STRING_SIZE))).into_owned()
    }
}
