//! The search for markers: literal bytes that tell something, such as `/rustc/`.

use aho_corasick::{AhoCorasick, Input, MatchKind};
use foldhash::HashMap;
use memchr::memmem::Finder;

use super::places::merged;
use super::words::WordSearcher;
use crate::format::Binary;
use crate::model::{FileOffset, FileRange};

/// Markers of at least this size are searched for faster.
pub const LONG_MARKER_SIZE: usize = WordSearcher::<8>::MIN_TEXT_SIZE;
/// So many passes for one marker each are faster than one of aho-corasick's.
const MAX_SINGLE_PASSES: usize = 3;
/// Later hits of one marker are not kept. This is enough for one from each object of a program.
const MAX_HITS: usize = 65_536;

/// A set of markers, prepared once for all files. They may overlap or contain one another.
///
/// The search is fastest if all have [`LONG_MARKER_SIZE`] bytes, and next if nearly all have seven. Else
/// it is best to have at most 64, whose first four bytes are rare.
pub struct Markers {
    positions: HashMap<Vec<u8>, usize>,
    longest: usize,
    searcher: Searcher,
}

enum Searcher {
    Long(WordSearcher<8>),
    Medium {
        words: WordSearcher<4>,
        /// The markers that are too short for it, with their positions.
        short: Vec<(usize, Finder<'static>)>,
    },
    Leftmost {
        automaton: AhoCorasick,
        /// For each marker, the positions of those that it starts with, its own among them.
        prefixes: Vec<Vec<usize>>,
    },
}

impl Searcher {
    fn new(list: &[Vec<u8>]) -> Self {
        // For a few, aho-corasick has faster ways of its own.
        if list.len() <= MAX_SINGLE_PASSES {
            return Self::leftmost(list);
        }
        if list.iter().all(|marker| marker.len() >= LONG_MARKER_SIZE) {
            return Self::Long(WordSearcher::new(list));
        }
        let short: Vec<_> = (list.iter().enumerate())
            .filter(|(_, marker)| marker.len() < WordSearcher::<4>::MIN_TEXT_SIZE)
            .map(|(position, marker)| (position, Finder::new(marker).into_owned()))
            .collect();
        if short.len() > MAX_SINGLE_PASSES {
            return Self::leftmost(list);
        }
        Self::Medium { words: WordSearcher::new(list), short }
    }

    fn leftmost(list: &[Vec<u8>]) -> Self {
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
            Self::Long(words) => words.search(data, visit),
            Self::Medium { words, short } => {
                words.search(data, &mut visit);
                for (marker, finder) in short {
                    let mut from = 0;
                    // A marker may overlap itself.
                    while let Some(distance) = finder.find(&data[from..]) {
                        visit(*marker, from + distance);
                        from += distance + 1;
                    }
                }
            }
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
        fn each_kind_of_search_finds_each_marker_wherever_it_lies_and_in_order(
            list in prop_oneof![
                prop::collection::vec("[ab]{11,13}", 4..20),
                prop::collection::vec("[ab]{6,9}", 4..12),
            ],
            pieces in prop::collection::vec(("a{0,12}[ab]{0,12}", any::<prop::sample::Index>()), 0..12),
        ) {
            let data: String = pieces.iter().map(|(gap, pick)| format!("{gap}{}", pick.get(&list))).collect();
            let markers = Markers::new(&list);
            let mut found = vec![Vec::new(); markers.positions.len()];
            markers.searcher.search(data.as_bytes(), |marker, start| found[marker].push(start));
            for (marker, position) in &markers.positions {
                let is_start = |start: &usize| data.as_bytes()[*start..].starts_with(marker);
                prop_assert_eq!(&found[*position], &Vec::from_iter((0..data.len()).filter(is_start)));
            }
        }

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
