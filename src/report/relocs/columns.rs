//! Relocations as a table for each section, with whole names.

use std::io::Write;
use std::ops::Range;

use super::cells::{Remark, verdict_tone};
use super::pending::{MAX_WIDTH, PendingRow, PendingRows, Widths};
use super::{Chunk, Listing};
use crate::model::terminal_text;
use crate::report::{Palette, Tone};
use crate::symbols::{Blanks, FrameNamer, Label, TextSink, push_hex};

const TITLES: [&str; 6] = ["OFFSET", "SITE", "TYPE", "TARGET", "VALUE", "VERDICT"];
const GAP: usize = 2;

impl Listing<'_, '_, '_> {
    pub(super) fn write_columns(
        &self,
        positions: Range<usize>,
        lines: Option<&FrameNamer<'_>>,
        chunk: &mut Chunk,
    ) {
        let PendingRows { rows, remarks, tally } = self.pending_rows(positions, lines);
        chunk.tally = tally;
        let mut remarks = remarks.iter();
        for section in rows.chunk_by(|one, other| one.region == other.region) {
            let shape = Shape::of(section);
            self.write_heading(section[0].region, &shape.widths, chunk);
            if shape.is_plain && self.options.palette.heading.is_plain() {
                write_plain_rows(section, &shape, &mut chunk.bytes);
            } else {
                self.write_rows(section, &shape.widths, &mut remarks, &mut chunk.bytes);
            }
        }
    }

    fn write_heading(&self, region: u32, widths: &Widths, chunk: &mut Chunk) {
        let (palette, out) = (&self.options.palette, &mut chunk.bytes);
        let name = terminal_text(&self.index().binary.regions()[region as usize].name);
        if palette.heading.is_plain() {
            out.extend_from_slice(name.as_bytes());
        } else {
            let _ = write!(out, "{}{name}{:#}", palette.heading, palette.heading);
        }
        out.push(b'\n');
        let title_count = if self.selection.options.verifies { 6 } else { 5 };
        let mut padding = GAP;
        for (column, title) in TITLES[..title_count].iter().enumerate() {
            out.put_spaces(padding);
            push_text(out, Some(palette), Tone::Faint, title);
            padding = widths.get(column).map_or(0, |width| usize::from(*width) - title.len() + GAP);
        }
        out.push(b'\n');
        if chunk.first_region.is_none() {
            chunk.first_region = Some(region);
            chunk.heading_size = out.len();
        }
        chunk.last_region = Some(region);
    }

    fn write_rows<'r>(
        &self,
        rows: &[PendingRow<'_>],
        widths: &Widths,
        remarks: &mut impl Iterator<Item = &'r Remark>,
        out: &mut Vec<u8>,
    ) {
        let palette = Some(&self.options.palette);
        for row in rows {
            row.write(out, widths, palette);
            for Remark { tone, text } in remarks.take(row.remark_count as usize) {
                out.put_spaces(GAP + 4);
                push_text(out, palette, *tone, text);
                out.push(b'\n');
            }
        }
    }
}

/// What the rows of one section need.
struct Shape {
    widths: Widths,
    /// The size of the cells that are too wide for their columns.
    excess_size: usize,
    /// Each row is one line without a verdict, of as many bytes as characters.
    is_plain: bool,
}

impl Shape {
    fn of(rows: &[PendingRow<'_>]) -> Self {
        const TOO_WIDE: u64 = 1 << (MAX_WIDTH + 1);
        // For each column, a bit for each width that occurs in it.
        let mut seen: [u64; 5] = std::array::from_fn(|column| 1 << TITLES[column].len());
        let (mut excess_size, mut is_plain) = (0, true);
        for row in rows {
            for (bits, width) in seen.iter_mut().zip(&row.widths) {
                *bits |= 1 << width;
            }
            excess_size += row.excess_size;
            is_plain &= row.site.is_plain() & row.target.is_plain();
            is_plain &= (row.remark_count == 0) & row.verdict.is_none();
        }
        Self { widths: seen.map(|bits| (bits & !TOO_WIDE).ilog2() as u8), excess_size, is_plain }
    }
}

#[inline(never)]
fn write_plain_rows(rows: &[PendingRow<'_>], shape: &Shape, out: &mut Vec<u8>) {
    let cells_size: usize = shape.widths.iter().map(|width| GAP + usize::from(*width)).sum();
    let size = rows.len() * (cells_size + "\n".len()) + shape.excess_size;
    Blanks::append(out, size, |blanks| {
        for row in rows {
            row.write(blanks, &shape.widths, None);
        }
    });
}

impl PendingRow<'_> {
    /// Without a palette, the row must be plain.
    #[inline(always)]
    fn write(&self, out: &mut impl TextSink, widths: &Widths, palette: Option<&Palette>) {
        let padding =
            |column: usize| usize::from(widths[column].saturating_sub(self.widths[column])) + GAP;
        let target_tone = if self.has_target { Tone::Name } else { Tone::Faint };
        out.put_spaces(GAP);
        start_style(out, palette, Tone::Faint);
        push_hex(out, self.offset);
        end_style(out, palette, Tone::Faint);
        out.put_spaces(padding(0));
        push_label(out, palette, &self.site);
        out.put_spaces(padding(1));
        push_text(out, palette, Tone::Faint, &self.kind.name);
        out.put_spaces(padding(2));
        start_style(out, palette, target_tone);
        push_label(out, palette, &self.target);
        end_style(out, palette, target_tone);
        out.put_spaces(padding(3));
        start_style(out, palette, self.value.tone());
        self.value.push(out);
        end_style(out, palette, self.value.tone());
        if let (Some(verdict), Some(_)) = (self.verdict, palette) {
            out.put_spaces(padding(4));
            push_text(out, palette, verdict_tone(verdict), verdict.name());
        }
        out.put(b"\n");
    }
}

#[inline(always)]
fn push_label(out: &mut impl TextSink, palette: Option<&Palette>, label: &Label<'_>) {
    if palette.is_some() { label.push(out) } else { label.push_plain(out) }
}

#[inline(always)]
fn push_text(out: &mut impl TextSink, palette: Option<&Palette>, tone: Tone, text: &str) {
    start_style(out, palette, tone);
    out.put(text.as_bytes());
    end_style(out, palette, tone);
}

#[inline(always)]
fn start_style(out: &mut impl TextSink, palette: Option<&Palette>, tone: Tone) {
    if let Some(style) = style_of(palette, tone) {
        out.put(format!("{style}").as_bytes());
    }
}

#[inline(always)]
fn end_style(out: &mut impl TextSink, palette: Option<&Palette>, tone: Tone) {
    if let Some(style) = style_of(palette, tone) {
        out.put(format!("{style:#}").as_bytes());
    }
}

#[inline(always)]
fn style_of(palette: Option<&Palette>, tone: Tone) -> Option<anstyle::Style> {
    palette.map(|palette| palette.style(tone)).filter(|style| !style.is_plain())
}
