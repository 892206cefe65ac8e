//! Relocations as a table for each section, with whole names.

use std::io::Write;
use std::ops::Range;

use super::cells::{Remark, verdict_tone};
use super::pending::{MAX_WIDTH, PendingRow, PendingRows, Widths};
use super::{Chunk, Listing};
use crate::model::terminal_text;
use crate::report::{Palette, Tone};
use crate::symbols::{Blanks, FrameNamer, TextSink, push_hex};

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
            let widths = column_widths(section);
            self.write_heading(section[0].region, &widths, chunk);
            self.write_rows(section, &widths, &mut remarks, &mut chunk.bytes);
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
        if self.options.palette.heading.is_plain() && rows.iter().all(PendingRow::is_plain) {
            return write_plain_rows(rows, widths, out);
        }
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

#[inline(never)]
fn write_plain_rows(rows: &[PendingRow<'_>], widths: &Widths, out: &mut Vec<u8>) {
    let usual_size: usize = widths.iter().map(|width| usize::from(*width) + GAP).sum();
    let size_of = |row: &PendingRow<'_>| {
        let verdict = row.verdict.map_or(0, |verdict| verdict.name().len());
        GAP + usual_size + row.excess_size() + verdict + 1
    };
    Blanks::append(out, rows.iter().map(size_of).sum(), |blanks| {
        for row in rows {
            row.write(blanks, widths, None);
        }
    });
}

fn column_widths(rows: &[PendingRow<'_>]) -> Widths {
    const TOO_WIDE: u64 = 1 << (MAX_WIDTH + 1);
    // For each column, a bit for each width that occurs in it.
    let mut seen: [u64; 5] = std::array::from_fn(|column| 1 << TITLES[column].len());
    for row in rows {
        for (bits, width) in seen.iter_mut().zip(&row.widths) {
            *bits |= 1 << width;
        }
    }
    seen.map(|bits| (bits & !TOO_WIDE).ilog2() as u8)
}

impl PendingRow<'_> {
    /// Whether it is one line, of as many bytes as characters.
    fn is_plain(&self) -> bool {
        self.remark_count == 0 && self.site.is_plain() && self.target.is_plain()
    }

    /// The size of the cells that are too wide for a column.
    fn excess_size(&self) -> usize {
        if self.widths.iter().all(|width| usize::from(*width) <= MAX_WIDTH) {
            return 0;
        }
        self.site.width() + self.kind.name.len() + self.target.width()
    }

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
        self.site.push(out);
        out.put_spaces(padding(1));
        push_text(out, palette, Tone::Faint, &self.kind.name);
        out.put_spaces(padding(2));
        start_style(out, palette, target_tone);
        self.target.push(out);
        end_style(out, palette, target_tone);
        out.put_spaces(padding(3));
        start_style(out, palette, self.value.tone());
        self.value.push(out);
        end_style(out, palette, self.value.tone());
        if let Some(verdict) = self.verdict {
            out.put_spaces(padding(4));
            push_text(out, palette, verdict_tone(verdict), verdict.name());
        }
        out.put(b"\n");
    }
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
