//! The search for markers: literal bytes that tell something, such as `/rustc/`.

use aho_corasick::{AhoCorasick, Input, MatchKind};
use foldhash::HashMap;

use super::places::merged;
use super::words::{self, WordSearcher};
use crate::format::Binary;
use crate::model::{FileOffset, FileRange};

/// Markers of at least this size are searched for faster.
pub const LONG_MARKER_SIZE: usize = words::MIN_TEXT_SIZE;
/// Later hits of one marker are not kept. This is enough for one from each object of a program.
const MAX_HITS: usize = 65_536;

/// A set of markers, prepared once for all files. They may overlap or contain one another.
///
/// The search is fastest if all have [`LONG_MARKER_SIZE`] bytes, and else with at most 64 whose first
/// four bytes are rare.
pub struct Markers {
    positions: HashMap<Vec<u8>, usize>,
    longest: usize,
    searcher: Searcher,
}

enum Searcher {
    Words(WordSearcher),
    Leftmost {
        automaton: AhoCorasick,
        /// For each marker, the positions of those that it starts with, its own among them.
        prefixes: Vec<Vec<usize>>,
    },
}

impl Searcher {
    fn new(list: &[Vec<u8>]) -> Self {
        // For a few, aho-corasick has faster ways of its own.
        if list.len() > 3
            && let Some(searcher) = WordSearcher::new(list)
        {
            return Self::Words(searcher);
        }
        let prefixes_of = |marker: &Vec<u8>| {
            (0..list.len()).filter(|other| marker.starts_with(&list[*other])).collect()
        };
        // Only leftmost matching can use the SIMD searcher.
        let automaton = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(list)
            .expect("the markers are few and short");
        Self::Leftmost { automaton, prefixes: list.iter().map(prefixes_of).collect() }
    }

    /// Gives `visit` the position in the list and the start of each marker that lies in `data`.
    fn search(&self, data: &[u8], mut visit: impl FnMut(usize, usize)) {
        match self {
            Self::Words(searcher) => searcher.search(data, visit),
            Self::Leftmost { automaton, prefixes } => {
                let mut from = 0;
                while let Some(hit) = automaton.find(Input::new(data).range(from..)) {
                    for marker in &prefixes[hit.pattern().as_usize()] {
                        visit(*marker, hit.start());
                    }
                    // Another marker may start inside this one.
                    from = hit.start() + 1;
                }
            }
        }
    }
}

impl Markers {
    /// Prepares a set. A marker that is given twice counts once.
    pub fn new(markers: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut list: Vec<Vec<u8>> =
            markers.into_iter().map(|marker| marker.as_ref().to_vec()).collect();
        list.sort();
        list.dedup();
        Self {
            longest: list.iter().map(Vec::len).max().unwrap_or(0),
            searcher: Searcher::new(&list),
            positions: list.into_iter().zip(0..).collect(),
        }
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
    let longest = sets.iter().map(|set| set.longest).max().unwrap_or(0);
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
        markers.searcher.search(chunk, |marker, distance| {
            self.offsets.resize_with(markers.positions.len(), Vec::new);
            let (known, offset) = (&mut self.offsets[marker], start.plus(distance as u64));
            // Chunks overlap, so a hit may come twice.
            if known.len() < MAX_HITS && known.last() < Some(&offset) {
                known.push(offset);
            }
        });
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
