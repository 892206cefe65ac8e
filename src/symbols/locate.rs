//! From a place to its two names, and to the literal that lies there.

use super::{Index, literal};
use crate::format::RegionContent;
use crate::model::{Location, Name, Outer, Place, Suffix, SymbolId};

impl<'a> Index<'a, '_> {
    /// The Go carrier that holds `place`, or else its section.
    #[inline(always)]
    pub fn outer(&self, place: Place) -> Option<Outer<'a>> {
        if let Some(carrier) = self.extents.carriers.at(place) {
            let name = self.symbol(carrier.id).name;
            return Some(Outer { name, offset: carrier.distance_to(place) });
        }
        // The last region stands for no place at all.
        let (_, regions) = self.binary.regions().split_last()?;
        let region = regions.get(place.region as usize)?;
        Some(Outer { name: &region.name, offset: place.offset as i64 })
    }

    /// Both names of a place, and no literal.
    #[inline(always)]
    pub fn locate_site(&self, place: Place) -> Location<'a> {
        let mut location = Location { outer: self.outer(place), ..Location::default() };
        if let Some(span) = self.name_at(place) {
            location.symbol = Some(self.name(span.id));
            location.offset = span.distance_to(place);
            location.guess = span.is_guess() && location.offset > 0;
        } else if let Some(stub) = self.stubs.at(place) {
            location.symbol = Some(self.stub_name(stub.id));
            location.offset = stub.distance_to(place);
        }
        location
    }

    /// Up to this offset, [`Index::locate_site`] gives the places after `place` the same names.
    pub fn end_of_same_names(&self, place: Place) -> u64 {
        // Only past its start is a name a guess.
        if self.name_at(place).is_some_and(|span| span.is_guess() && span.start == place.offset) {
            return place.offset.saturating_add(1);
        }
        let all = [&self.extents.names, &self.extents.carriers, &self.stubs];
        all.iter().map(|spans| spans.next_change(place)).fold(u64::MAX, u64::min)
    }

    /// Both names of a place, and the literal that lies there.
    #[inline(always)]
    pub fn locate(&self, place: Place) -> Location<'a> {
        let mut location = self.locate_site(place);
        if self.is_among_strings(place) {
            location.string = literal::at(self.binary, place);
        } else if location.symbol.is_none() || location.guess {
            self.improve_guess(place, &mut location);
        }
        location
    }

    /// A place without a proven name may be one of PE's import stubs, or a string.
    #[inline(always)]
    fn improve_guess(&self, place: Place, location: &mut Location<'a>) {
        if let Some(id) = self.import_stub_at(place) {
            location.symbol = Some(self.stub_name(id));
            location.offset = 0;
            location.guess = false;
        } else if !self.has_counted_strings {
            location.string = literal::likely_at(self.binary, place);
            location.guess |= location.string.is_some();
        }
    }

    /// The place `distance` bytes into a symbol, under that symbol's name if it is one.
    pub fn locate_from(&self, id: SymbolId, distance: i64) -> Location<'a> {
        let symbol = self.symbol(id);
        let mut location = Location { offset: distance, ..Location::default() };
        if let Some(start) = self.binary.place_of(symbol) {
            let place = start.plus(distance);
            if !self.is_name(symbol) {
                return self.locate(place);
            }
            location.outer = self.outer(place);
            if self.is_among_strings(place) {
                location.string = literal::at(self.binary, place);
            }
        }
        if !symbol.name.is_empty() {
            location.symbol = Some(self.name(id));
        }
        location
    }

    /// The string that a pointer at `site` and the length after it may describe.
    #[inline]
    pub fn counted_string(&self, site: Place, target: Place) -> Option<&'a [u8]> {
        if !self.has_counted_strings {
            return None;
        }
        literal::counted(self.binary, site, target)
    }

    #[inline]
    pub(super) fn is_among_strings(&self, place: Place) -> bool {
        let region = self.binary.region(place);
        if self.string_segments.is_empty() {
            return region.content == RegionContent::Strings;
        }
        let after = self.string_segments.partition_point(|segment| segment.start <= place.offset);
        let segment = self.string_segments[..after].last();
        *region.name == *b"DATA" && segment.is_some_and(|segment| place.offset < segment.end)
    }

    fn stub_name(&self, id: SymbolId) -> Name<'a> {
        Name { id, text: self.symbol(id).name, suffix: Suffix::Stub }
    }
}
