//! The label of what a pointer leads to, without a [`Location`](crate::model::Location) in between.
//!
//! Most of a listing's targets are a sized symbol, a plain string or a nameless place. A location also
//! has the outer name and the symbol's spelling, and finding those would take most of a row's time.

use std::ops::Range;

use super::{Index, Label, Names, literal};
use crate::model::{Format, Place, SectionKind};

pub struct PointeeLabels<'l, 'a, 's> {
    index: &'l Index<'a, 's>,
    names: &'l Names,
    /// The nameless constants among which the last literal lay. Linkers keep strings together, so the
    /// next is likely to lie there too.
    pool_region: u32,
    pool_offsets: Range<u64>,
}

impl<'l, 'a, 's> PointeeLabels<'l, 'a, 's> {
    pub fn new(index: &'l Index<'a, 's>, names: &'l Names) -> Self {
        Self { index, names, pool_region: 0, pool_offsets: 0..0 }
    }

    /// The label of `target`, for a pointer at `site`. `None` where only its location can tell.
    #[inline(always)]
    pub fn label(&mut self, site: Place, target: Place) -> Option<Label<'l>> {
        let (index, binary) = (self.index, self.index.binary);
        let is_in_pool =
            target.region == self.pool_region && self.pool_offsets.contains(&target.offset);
        if !is_in_pool {
            if let Some(span) = index.name_at(target) {
                let mut label = self.names.of_symbol(index, span.id);
                label.offset = span.distance_to(target);
                return if span.is_guess() { None } else { Some(label) };
            }
            if self.may_be_stub(target) {
                return None;
            }
            if index.is_among_strings(target) {
                return literal::plain_at(binary, target).map(Label::of_plain_literal);
            }
            if !literal::may_hold_strings(binary, target) {
                return self.outer_label(target);
            }
        }
        let Some(mut label) = self.likely_literal(site, target) else {
            return self.outer_label(target);
        };
        if !is_in_pool {
            self.remember_pool(target);
        }
        label.guess = true;
        Some(label)
    }

    #[inline(always)]
    fn may_be_stub(&self, target: Place) -> bool {
        let binary = self.index.binary;
        self.index.stubs.at(target).is_some()
            || binary.format() == Format::Pe && binary.region(target).kind == SectionKind::Code
    }

    #[inline(always)]
    fn outer_label(&self, target: Place) -> Option<Label<'l>> {
        self.index.outer(target).map(|outer| Label::of_outer(Some(outer)))
    }

    #[inline(always)]
    fn likely_literal(&self, site: Place, target: Place) -> Option<Label<'l>> {
        let binary = self.index.binary;
        if self.index.has_counted_strings {
            return literal::counted(binary, site, target).map(Label::of_literal);
        }
        match literal::plain_at(binary, target) {
            Some(string) => Some(Label::of_plain_literal(string)),
            None => literal::likely_at(binary, target).map(Label::of_literal),
        }
    }

    fn remember_pool(&mut self, literal: Place) {
        let index = self.index;
        // Elsewhere one region has places of several kinds.
        if index.stubs.of_region(literal.region).is_empty() && index.string_segments.is_empty() {
            self.pool_region = literal.region;
            self.pool_offsets = index.extents.names.gap_around(literal);
        }
    }
}
