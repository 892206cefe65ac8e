//! The search for markers: literal bytes that tell something, such as `/rustc/`.

use aho_corasick::{AhoCorasick, Input, MatchKind};
use foldhash::HashMap;

use super::places::merged;
use crate::format::Binary;
use crate::model::{FileOffset, FileRange};

/// Later hits of one marker are not kept. This is enough for one from each object of a program.
const MAX_HITS: usize = 65_536;

/// A set of markers, prepared once for all files. They may overlap or contain one another.
///
/// The search is fastest with at most 32 markers whose first four bytes are rare, and slow with
/// more than 64.
pub struct Markers {
    list: Vec<Vec<u8>>,
    positions: HashMap<Vec<u8>, usize>,
    /// For each marker, the positions of those that it starts with, its own among them.
    prefixes: Vec<Vec<usize>>,
    searcher: AhoCorasick,
}

impl Markers {
    /// Prepares a set. A marker that is given twice counts once.
    pub fn new(markers: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut list: Vec<Vec<u8>> =
            markers.into_iter().map(|marker| marker.as_ref().to_vec()).collect();
        list.sort();
        list.dedup();
        let positions = list.iter().cloned().zip(0..).collect();
        let prefixes_of = |marker: &Vec<u8>| {
            (0..list.len()).filter(|other| marker.starts_with(&list[*other])).collect()
        };
        let prefixes = list.iter().map(prefixes_of).collect();
        // Only leftmost matching can use the SIMD searcher.
        let searcher = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(&list)
            .expect("the markers are few and short");
        Self { list, positions, prefixes, searcher }
    }

    /// Whether `marker` is one of the set.
    pub fn has(&self, marker: &[u8]) -> bool {
        self.positions.contains_key(marker)
    }

    /// Searches ranges of the caller's choice. [`super::Evidence::find`] searches the data.
    pub fn search(&'static self, binary: &Binary<'_>, ranges: Vec<FileRange>) -> Hits {
        search(&[self], binary, ranges).remove(0)
    }
}

/// Reads `ranges` once, and gives the hits of each set in the order of `sets`.
pub(super) fn search(
    sets: &[&'static Markers],
    binary: &Binary<'_>,
    ranges: Vec<FileRange>,
) -> Vec<Hits> {
    let mut found: Vec<Hits> = sets.iter().map(|markers| Hits::none(markers)).collect();
    let longest = sets.iter().map(|set| set.searcher.max_pattern_len()).max().unwrap_or(0);
    for range in merged(ranges.into_iter().map(|range| binary.source.clip(range))) {
        // The range is within the file, so a failure is the source's own, which it reports.
        let _ = binary.source.scan(range, longest as u64, |start, chunk| {
            for hits in &mut found {
                hits.add_chunk(start, chunk);
            }
        });
    }
    found
}

/// Where a binary holds the markers of one set.
pub struct Hits {
    markers: &'static Markers,
    /// By the marker's position in the set. Empty until something is found.
    offsets: Vec<Vec<FileOffset>>,
}

impl Hits {
    fn none(markers: &'static Markers) -> Self {
        Self { markers, offsets: Vec::new() }
    }

    pub(super) fn are_of(&self, markers: &Markers) -> bool {
        std::ptr::eq(self.markers, markers)
    }

    fn add_chunk(&mut self, start: FileOffset, chunk: &[u8]) {
        let markers = self.markers;
        let mut from = 0;
        while let Some(hit) = markers.searcher.find(Input::new(chunk).range(from..)) {
            self.offsets.resize_with(markers.list.len(), Vec::new);
            let offset = start.plus(hit.start() as u64);
            for marker in &markers.prefixes[hit.pattern().as_usize()] {
                let known = &mut self.offsets[*marker];
                // Chunks overlap, so a hit may come twice.
                if known.len() < MAX_HITS && known.last() < Some(&offset) {
                    known.push(offset);
                }
            }
            // Another marker may start inside this one.
            from = hit.start() + 1;
        }
    }

    /// Whether no marker of the set was found.
    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    /// The offsets of `marker`, in ascending order. It must be one of the set.
    pub fn of(&self, marker: &[u8]) -> &[FileOffset] {
        if self.is_empty() {
            return &[];
        }
        let position = self.markers.positions.get(marker).expect("only markers are looked up");
        &self.offsets[*position]
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;

    use super::*;

    const OVERLAPPING: [&str; 5] = ["ab", "abab", "bab", "abc", "ca"];
    static MARKERS: LazyLock<Markers> = LazyLock::new(|| Markers::new(OVERLAPPING));

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_occurrence_is_found_once_wherever_a_chunk_ends(
            text in "[abc]{8,40}",
            cut in 0..4usize,
        ) {
            let mut hits = Hits::none(&MARKERS);
            hits.add_chunk(FileOffset(0), &text.as_bytes()[..cut + 4]);
            hits.add_chunk(FileOffset(cut as u64), &text.as_bytes()[cut..]);
            for marker in OVERLAPPING {
                let starts = (0..text.len()).filter(|start| text[*start..].starts_with(marker));
                let expected: Vec<_> = starts.map(|start| FileOffset(start as u64)).collect();
                prop_assert_eq!(hits.of(marker.as_bytes()), expected);
            }
        }
    }
}
