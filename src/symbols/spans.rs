//! Nested and overlapping extents, flattened so that one binary search finds the innermost.

use std::ops::Range;

use crate::model::{Place, SymbolId};

/// Why a name is taken to reach as far as it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtentBasis {
    Size,
    /// The format has no sizes, and gives everything a symbol.
    NextSymbol,
    /// A label without a size, in a format that has them or that leaves some data unnamed.
    Guess,
    /// The same inside XCOFF's csect, which has a size but only holds what the labels name.
    GuessInCsect,
}

/// The bytes that one symbol claims. There may be millions to sort, so the place is spelt out
/// to save its padding.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub region: u32,
    pub start: u64,
    pub end: u64,
    pub id: SymbolId,
    pub basis: ExtentBasis,
}

impl Extent {
    pub fn new(start: Place, end: u64, id: SymbolId, basis: ExtentBasis) -> Self {
        Self { region: start.region, start: start.offset, end, id, basis }
    }

    pub fn place(&self) -> Place {
        Place { region: self.region, offset: self.start }
    }
}

/// A run of one symbol's bytes that nothing further in claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub from: Place,
    pub end: u64,
    /// Where the symbol starts, which is before `from` when a nested symbol came between.
    pub start: u64,
    pub id: SymbolId,
    basis: ExtentBasis,
}

impl Span {
    /// Whether the file proves only where the symbol starts.
    pub fn is_guess(&self) -> bool {
        matches!(self.basis, ExtentBasis::Guess | ExtentBasis::GuessInCsect)
    }

    /// From the start of the symbol.
    pub fn distance_to(&self, place: Place) -> i64 {
        place.offset.wrapping_sub(self.start) as i64
    }
}

#[derive(Default)]
pub struct Spans {
    spans: Vec<Span>,
    /// By region, up to the last that has a span.
    regions: Vec<RegionSpans>,
    /// A binary search of a large region would miss the processor's cache at every step. So a region
    /// is cut into as many equal buckets as it has spans, and this has the first span to start in each.
    buckets: Vec<u32>,
}

/// One region's part of `spans` and of `buckets`.
struct RegionSpans {
    positions: Range<usize>,
    /// An offset shifted right by this much is its bucket.
    shift: u32,
}

impl Spans {
    /// `extents` ascend by their starts. Of those that cover a place, the last wins. A guess never
    /// takes bytes from a symbol that has a size.
    pub fn flatten(extents: &[Extent]) -> Self {
        let mut all = Self::default();
        all.spans.reserve(extents.len());
        all.buckets.reserve(extents.len());
        for own in extents.chunk_by(|one, other| one.region == other.region) {
            let first = all.spans.len();
            flatten_region(own, &mut all.spans);
            let shift = add_buckets(&all.spans[first..], &mut all.buckets);
            all.regions
                .resize_with(own[0].region as usize, || RegionSpans { positions: 0..0, shift: 0 });
            all.regions.push(RegionSpans { positions: first..all.spans.len(), shift });
        }
        all
    }

    pub fn all(&self) -> &[Span] {
        &self.spans
    }

    pub fn of_region(&self, region: u32) -> &[Span] {
        self.regions.get(region as usize).map_or(&[], |own| &self.spans[own.positions.clone()])
    }

    #[inline(always)]
    pub fn at(&self, place: Place) -> Option<&Span> {
        let own = self.regions.get(place.region as usize)?;
        if own.positions.is_empty() {
            return None;
        }
        self.split(own, place).0.last().filter(|span| place.offset < span.end)
    }

    /// The offsets around `place` that no span holds. It is empty if one holds `place`.
    pub fn gap_around(&self, place: Place) -> Range<u64> {
        let own = self.regions.get(place.region as usize);
        let Some(own) = own.filter(|own| !own.positions.is_empty()) else { return 0..u64::MAX };
        let (earlier, later) = self.split(own, place);
        let start = earlier.last().map_or(0, |span| span.end);
        if place.offset < start {
            return 0..0;
        }
        start..later.first().map_or(u64::MAX, |next| next.from.offset)
    }

    /// The first offset after `place` for which [`Spans::at`] has another answer.
    pub fn next_change(&self, place: Place) -> u64 {
        let own = self.regions.get(place.region as usize);
        let Some(own) = own.filter(|own| !own.positions.is_empty()) else { return u64::MAX };
        match self.split(own, place) {
            ([.., span], _) if place.offset < span.end => span.end,
            (_, later) => later.first().map_or(u64::MAX, |next| next.from.offset),
        }
    }

    /// A region's spans, of which there is at least one: those that start up to `place`, and the rest.
    #[inline(always)]
    fn split(&self, own: &RegionSpans, place: Place) -> (&[Span], &[Span]) {
        let spans = &self.spans[own.positions.clone()];
        let buckets = &self.buckets[own.positions.clone()];
        let bucket = (place.offset >> own.shift).min(spans.len() as u64 - 1) as usize;
        let low = buckets[bucket] as usize;
        let high = buckets.get(bucket + 1).map_or(spans.len(), |next| *next as usize);
        let after = low + spans[low..high].partition_point(|span| span.from.offset <= place.offset);
        spans.split_at(after)
    }
}

fn flatten_region(extents: &[Extent], spans: &mut Vec<Span>) {
    // The extents around the position reached, with the innermost last.
    let mut open: Vec<&Extent> = Vec::new();
    let mut reached = 0;
    for next in extents {
        close_until(next.start, reached, &mut open, spans);
        reached = next.start;
        let is_inside_sized = open.last().is_some_and(|inner| inner.basis == ExtentBasis::Size);
        if next.basis != ExtentBasis::Guess || !is_inside_sized {
            open.push(next);
        }
    }
    close_until(u64::MAX, reached, &mut open, spans);
}

/// Gives the bytes from `reached` to `limit` to the open extents, and drops those that end there.
fn close_until(limit: u64, mut reached: u64, open: &mut Vec<&Extent>, spans: &mut Vec<Span>) {
    while let Some(&&Extent { region, start, end, id, basis }) = open.last() {
        if end.min(limit) > reached {
            let from = Place { region, offset: reached };
            reached = end.min(limit);
            spans.push(Span { from, end: reached, start, id, basis });
        }
        if end > limit {
            return;
        }
        open.pop();
    }
}

/// Appends the buckets for one region's `spans`, and gives their shift.
fn add_buckets(spans: &[Span], buckets: &mut Vec<u32>) -> u32 {
    let Some(last) = spans.last() else { return 0 };
    let mean_size = last.from.offset / spans.len() as u64;
    let shift = mean_size.checked_ilog2().map_or(0, |log| (log + 1).min(63));
    let first = buckets.len();
    for (span, position) in spans.iter().zip(0..) {
        let bucket = ((span.from.offset >> shift) as usize).min(spans.len() - 1);
        buckets.resize(first + bucket + 1, position);
    }
    buckets.resize(first + spans.len(), spans.len() as u32);
    shift
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn place_belongs_to_the_last_extent_that_covers_it(
            mut drawn in prop::collection::vec((0..3u32, 0..20u64, 1..12u64), 0..10),
        ) {
            drawn.sort();
            let extent = |(&(region, start, size), id)| {
                Extent { region, start, end: start + size, id: SymbolId(id), basis: ExtentBasis::Size }
            };
            let extents: Vec<Extent> = drawn.iter().zip(0..).map(extent).collect();
            let spans = Spans::flatten(&extents);
            for region in 0..4 {
                for offset in 0..33 {
                    let expected = extents.iter().rfind(|extent| {
                        extent.region == region && (extent.start..extent.end).contains(&offset)
                    });
                    prop_assert_eq!(
                        spans.at(Place { region, offset }).map(|span| (span.id, span.start)),
                        expected.map(|extent| (extent.id, extent.start))
                    );
                    let at = |offset| spans.at(Place { region, offset });
                    let gap = spans.gap_around(Place { region, offset });
                    prop_assert_eq!(gap.contains(&offset), expected.is_none());
                    prop_assert!(gap.take(33).all(|inside| at(inside).is_none()));
                    prop_assert_eq!(
                        spans.next_change(Place { region, offset }),
                        (offset..33).find(|later| at(*later) != at(offset)).unwrap_or(u64::MAX)
                    );
                }
            }
        }
    }
}
