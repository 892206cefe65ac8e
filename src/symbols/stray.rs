//! Queries whose offset leads out of their symbol, as when a debugger knows only the exports.

use super::{Answer, Index};
use crate::format::RegionContent;
use crate::model::{Place, SectionKind};

impl<'a> Index<'a, '_> {
    /// Whether an answer lies outside the symbol or section that it is named by. The very end still
    /// counts as inside, because a call that never returns can come last.
    pub(super) fn strays(&self, answer: &Answer<'a>) -> bool {
        let (Some(place), location) = (answer.place, answer.location) else { return false };
        let has_left_section = self.is_past_its_section(place);
        let Some(name) = location.symbol else { return has_left_section };
        let Ok(distance) = u64::try_from(location.offset) else { return true };
        if distance == 0 {
            return false;
        }
        let has_left_symbol = match self.symbol(name.id).size {
            // Without a size it ends where another name starts.
            0 => self
                .name_at(place)
                .is_some_and(|span| (1..location.offset).contains(&span.distance_to(place))),
            size => distance > size,
        };
        has_left_section || has_left_symbol
    }

    /// The same place under its own name. `None` if the file has nothing there.
    pub(super) fn where_it_lies(&self, stray: &Answer<'a>) -> Option<Answer<'a>> {
        let (binary, place) = (self.binary, stray.place?);
        let region = binary.region(place);
        if !self.is_past_its_section(place) {
            return Some(self.answer_at(place));
        }
        // Only memory goes on past a section's end, and each thread's variables lie apart.
        if region.kind == SectionKind::Unloaded || region.content == RegionContent::ThreadLocal {
            return None;
        }
        Some(self.answer_at(binary.place_at(binary.address_of(place))?))
    }

    fn is_past_its_section(&self, place: Place) -> bool {
        let region = self.binary.region(place);
        let inflated = || self.binary.inflated_size(place.region as usize).unwrap_or(0);
        place.offset > if region.is_compressed { inflated() } else { region.size }
    }
}
