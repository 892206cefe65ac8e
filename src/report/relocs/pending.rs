//! Rows that wait for the widths of their columns.
//!
//! A column's width depends on rows that are yet to come, so the usual way is to write each cell aside
//! and copy it later. Here a row is kept as numbers and borrowed labels, which know their widths, and
//! is written once.
//!
//! A listing without filters or remarks needs only part of a whole [`Row`], and a plain pointer needs
//! less still. Each has its own loop, and all three give the same columns.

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
use crate::symbols::{FrameNamer, Label, PointeeLabels, hex_width};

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
    /// The size of its cells that are too wide for a column.
    pub excess_size: usize,
}

impl<'l, 'a> Listing<'l, 'a, '_> {
    /// The selected rows among `positions`.
    pub(super) fn pending_rows(
        &self,
        positions: Range<usize>,
        lines: Option<&FrameNamer<'_>>,
    ) -> PendingRows<'l> {
        let mut pending = PendingRows {
            rows: Vec::with_capacity(positions.len()),
            remarks: Vec::new(),
            tally: Tally::default(),
        };
        let options = self.selection.options;
        let is_plain_listing = lines.is_none()
            && !self.options.explains
            && !options.verifies
            && options.filter.is_empty();
        if !is_plain_listing {
            self.add_whole_rows(positions, lines, &mut pending);
            return pending;
        }
        let mut sites = SiteLabels::new(self.index(), &self.selection.names);
        let mut pointees = PointeeLabels::new(self.index(), &self.selection.names);
        let mut rest = positions;
        loop {
            rest.start +=
                self.add_pointer_rows(rest.clone(), &mut sites, &mut pointees, &mut pending.rows);
            let Some(position) = rest.next() else { return pending };
            self.add_plain_row(position, &mut sites, &mut pending);
        }
    }

    /// Adds the plain pointers with which `positions` starts, and counts them. They come in long runs.
    #[inline(never)]
    fn add_pointer_rows(
        &self,
        positions: Range<usize>,
        sites: &mut SiteLabels<'l, 'a, '_>,
        pointees: &mut PointeeLabels<'l, 'a, '_>,
        rows: &mut Vec<PendingRow<'l>>,
    ) -> usize {
        let earlier_rows = rows.len();
        for position in positions {
            let record = &self.index().relocations.records[position];
            let Some(pointer) = self.selection.linker.plain_pointer(position) else { break };
            let Some(target) = pointees.label(record.site, pointer.target) else { break };
            let value = match pointer.value {
                Some(magnitude) => ValueCell::Number { is_negative: false, magnitude },
                None => ValueCell::Lacking(Status::Runtime),
            };
            rows.push(self.pending_row(record, sites.label(record.site), target, value));
        }
        rows.len() - earlier_rows
    }

    /// Adds a record of any kind, when no more is asked than its columns.
    #[inline(never)]
    fn add_plain_row(
        &self,
        position: usize,
        sites: &mut SiteLabels<'l, 'a, '_>,
        pending: &mut PendingRows<'l>,
    ) {
        let (linker, names) = (self.selection.linker, &self.selection.names);
        let resolution = linker.resolve(position);
        if resolution.status.is_fault() {
            return self.add_whole_rows(position..position + 1, None, pending);
        }
        let value = ValueCell::of(&resolution);
        let record = &self.index().relocations.records[position];
        let location = linker.folder.location(position);
        let target = location.as_ref().map_or(Label::NONE, |location| names.label(location));
        let row = self.pending_row(record, sites.label(record.site), target, value);
        pending.rows.push(PendingRow { has_target: location.is_some(), ..row });
    }

    /// Adds the selected records, with their verdicts and remarks.
    #[inline(never)]
    fn add_whole_rows(
        &self,
        positions: Range<usize>,
        lines: Option<&FrameNamer<'_>>,
        pending: &mut PendingRows<'l>,
    ) {
        let tally = self.selection.for_each_row(positions, |row| {
            let (site, target) = (self.selection.names.label(&row.site), self.target_label(row));
            pending.rows.push(PendingRow {
                has_target: row.target.is_some(),
                verdict: row.verdict,
                remark_count: self.gather_remarks(row, lines, &mut pending.remarks),
                ..self.pending_row(row.record, site, target, ValueCell::of(&row.resolution))
            });
        });
        pending.tally.add(tally);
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
        let too_wide = widths.iter().filter(|width| **width > MAX_WIDTH);
        PendingRow {
            excess_size: too_wide.sum(),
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
