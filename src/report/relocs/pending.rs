//! Rows that wait for the widths of their columns.
//!
//! A column's width depends on rows that are yet to come, so the usual way is to write each cell aside
//! and copy it later. Here a row is kept as numbers and borrowed labels, which know their widths, and
//! is written once.

use std::ops::Range;

use super::Listing;
use super::cells::{Remark, ValueCell};
use super::sites::SiteLabels;
use crate::arch::RelocType;
use crate::model::Reloc;
use crate::reloc::selection::Tally;
use crate::reloc::{Row, Status, Verification};
use crate::report::Tone;
use crate::report::frames::frame_lines;
use crate::symbols::{FrameNamer, Label, hex_width};

/// A longer cell pushes the rest of its own row along, and widens no other.
pub const MAX_WIDTH: usize = 48;

/// Of the columns that another may follow.
pub type Widths = [u8; 5];

pub struct PendingRows<'l> {
    pub rows: Vec<PendingRow<'l>>,
    /// Those of all rows, in order.
    pub remarks: Vec<Remark>,
    pub tally: Tally,
}

#[derive(Clone, Copy)]
pub struct PendingRow<'l> {
    pub region: u32,
    pub offset: u64,
    pub site: Label<'l>,
    pub kind: &'l RelocType,
    pub target: Label<'l>,
    pub has_target: bool,
    pub value: ValueCell,
    pub verdict: Option<Verification>,
    /// How many of the remarks follow it.
    pub remark_count: u32,
    /// Of its own cells. One more than [`MAX_WIDTH`] stands for any larger.
    pub widths: Widths,
}

impl<'l, 'a> Listing<'l, 'a, '_> {
    /// The selected rows among `positions`.
    pub(super) fn pending_rows(
        &self,
        positions: Range<usize>,
        lines: Option<&FrameNamer<'_>>,
    ) -> PendingRows<'l> {
        let mut rows = Vec::with_capacity(positions.len());
        let mut remarks = Vec::new();
        let options = self.selection.options;
        let is_plain_listing = lines.is_none()
            && !self.options.explains
            && !options.verifies
            && options.filter.is_empty();
        let mut sites = SiteLabels::new(self.index(), &self.selection.names);
        let mut rest = positions;
        let mut tally = Tally::default();
        while !rest.is_empty() {
            let mut others = rest.clone();
            if is_plain_listing {
                others.start += self.add_pointer_rows(rest.clone(), &mut sites, &mut rows);
                others.end = self.next_pointer(others.clone());
            }
            rest.start = others.end;
            tally.add(self.selection.for_each_row(others, |row| {
                let remark_count = self.gather_remarks(row, lines, &mut remarks);
                let (site, target) =
                    (self.selection.names.label(&row.site), self.target_label(row));
                let pending =
                    rows.push_mut(self.pending_row(row.record, site, target, ValueCell::of(row)));
                pending.has_target = row.target.is_some();
                pending.verdict = row.verdict;
                pending.remark_count = remark_count;
            }));
        }
        PendingRows { rows, remarks, tally }
    }

    /// Adds the loader's plain pointers with which `positions` starts, and counts them. A library has long
    /// runs of them, and making a whole [`Row`] of each would double their cost.
    #[inline(never)]
    fn add_pointer_rows(
        &self,
        positions: Range<usize>,
        sites: &mut SiteLabels<'l, 'a, '_>,
        rows: &mut Vec<PendingRow<'l>>,
    ) -> usize {
        let (linker, names) = (self.selection.linker, &self.selection.names);
        let earlier_rows = rows.len();
        for record in &self.index().relocations.records[positions] {
            let Some(place) = linker.runtime_pointer(record) else { break };
            let location = linker.folder.location_of_place(record, place);
            let target = match &location {
                Some(location) => names.label(location),
                None => Label::NONE,
            };
            let (site, value) = (sites.label(record.site), ValueCell::Lacking(Status::Runtime));
            rows.push_mut(self.pending_row(record, site, target, value)).has_target =
                location.is_some();
        }
        rows.len() - earlier_rows
    }

    /// The first of `positions` that is such a pointer, or else their end.
    fn next_pointer(&self, positions: Range<usize>) -> usize {
        let records = &self.index().relocations.records;
        let is_pointer =
            |position: &usize| self.selection.linker.runtime_pointer(&records[*position]).is_some();
        positions.clone().find(is_pointer).unwrap_or(positions.end)
    }

    /// Gives their count.
    #[inline]
    fn gather_remarks(
        &self,
        row: &Row<'_, 'a>,
        lines: Option<&FrameNamer<'_>>,
        remarks: &mut Vec<Remark>,
    ) -> u32 {
        let earlier_remarks = remarks.len();
        if let Some(lines) = lines {
            let texts = frame_lines(&self.frames(lines, row)).into_iter();
            remarks.extend(texts.map(|text| Remark { tone: Tone::Plain, text }));
        }
        if self.needs_explanation(row) {
            remarks.extend(self.explanation(row));
        }
        (remarks.len() - earlier_remarks) as u32
    }

    /// With a target, and without a verdict or remarks.
    #[inline(always)]
    fn pending_row(
        &self,
        record: &Reloc,
        site: Label<'l>,
        target: Label<'l>,
        value: ValueCell,
    ) -> PendingRow<'l> {
        let (offset, kind) = (self.offset(record.site), self.index().relocations.type_of(record));
        let widths =
            [hex_width(offset), site.width(), kind.name.len(), target.width(), value.width()];
        PendingRow {
            region: record.site.region,
            offset,
            site,
            kind,
            target,
            has_target: true,
            value,
            verdict: None,
            remark_count: 0,
            widths: widths.map(|width| width.min(MAX_WIDTH + 1) as u8),
        }
    }
}
