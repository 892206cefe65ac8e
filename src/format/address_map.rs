//! From an address to the region that holds it. Each relocation of a linked file asks.

use crate::model::{Address, Place};

/// So many that most hold no region's start, and need no search.
const BUCKET_BITS: u32 = 8;

pub struct AddressRange {
    pub start: Address,
    pub size: u64,
    pub region: u32,
}

#[derive(Default)]
pub struct AddressMap {
    /// In ascending order.
    ranges: Vec<AddressRange>,
    /// The addresses from the first start to the last are cut into equal buckets. For each, and for the
    /// end of the last, this counts the ranges that start before it.
    counts: Vec<u32>,
    /// A distance from the first start, shifted right by this much, is its bucket.
    shift: u32,
}

impl AddressMap {
    pub fn new(mut ranges: Vec<AddressRange>) -> Self {
        ranges.sort_by_key(|range| range.start);
        let (Some(first), Some(last)) = (ranges.first(), ranges.last()) else {
            return Self::default();
        };
        let span = last.start.0 - first.start.0;
        let shift = (u64::BITS - span.leading_zeros()).saturating_sub(BUCKET_BITS);
        let mut counts = Vec::new();
        for (range, count) in ranges.iter().zip(0..) {
            counts.resize(((range.start.0 - first.start.0) >> shift) as usize + 1, count);
        }
        counts.push(ranges.len() as u32);
        Self { ranges, counts, shift }
    }

    /// In the last range that starts at or before `address`, if that reaches so far.
    #[inline(always)]
    pub fn place_at(&self, address: Address) -> Option<Place> {
        let distance = address.0.checked_sub(self.ranges.first()?.start.0)?;
        let bucket = (distance >> self.shift).min(self.counts.len() as u64 - 2) as usize;
        let (low, high) = (self.counts[bucket] as usize, self.counts[bucket + 1] as usize);
        let after = low + self.ranges[low..high].partition_point(|range| range.start <= address);
        let range = self.ranges[..after].last()?;
        let offset = address.0 - range.start.0;
        (offset < range.size).then_some(Place { region: range.region, offset })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn address_belongs_to_the_last_range_that_starts_before_it(
            drawn in prop::collection::btree_map(0..1000u64, 1..200u64, 0..12),
            scale in prop_oneof![Just(1), Just(u64::MAX / 1200)],
        ) {
            let ranges = || drawn.iter().zip(0..).map(|((start, size), region)| {
                AddressRange { start: Address(start * scale), size: size * scale, region }
            });
            let map = AddressMap::new(ranges().collect());
            for address in (0..1200).map(|step| Address(step * scale)) {
                let last = ranges().filter(|range| range.start <= address).last();
                let place = last.and_then(|range| {
                    let offset = address.0 - range.start.0;
                    (offset < range.size).then_some(Place { region: range.region, offset })
                });
                prop_assert_eq!(map.place_at(address), place);
            }
        }
    }
}
