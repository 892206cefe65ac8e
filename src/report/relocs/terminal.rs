//! Relocations for a terminal. A site's name is written once, above its records, and the target comes
//! last, where it is shortened to the room that is left.

use std::io::{self, Write};
use std::ops::ControlFlow;

use super::Listing;
use super::cells::{ValueCell, verdict_tone};
use crate::model::{Location, Outer, SymbolId, terminal_text};
use crate::reloc::Row;
use crate::reloc::selection::Tally;
use crate::report::Tone;
use crate::report::frames::{function_name, position};
use crate::report::shorten::{shorten, shorten_path};
use crate::symbols::{FrameNamer, Label, hex_width};

/// A narrower target would say nothing, so the line wraps.
const MIN_TARGET_WIDTH: usize = 20;
const SITE_INDENT: usize = 2;
const ROW_INDENT: usize = 4;
const REMARK_INDENT: usize = 8;
const GAP: usize = 2;
/// Of `mismatch`.
const VERDICT_WIDTH: usize = 8;

/// The columns of one section.
struct SectionColumns {
    offset: usize,
    within: usize,
    kind: usize,
    value: usize,
    /// Of the whole line.
    line: usize,
}

/// What the rows under one heading share: a symbol, or else a carrier or the section.
#[derive(PartialEq)]
enum SiteKey<'a> {
    Symbol(SymbolId),
    Outer(&'a [u8]),
}

impl<'a> Listing<'_, 'a, '_> {
    pub(super) fn write_for_terminal(
        &self,
        out: &mut impl Write,
        line_width: usize,
        mut title: Option<String>,
        lines: Option<&FrameNamer<'_>>,
    ) -> io::Result<Tally> {
        let mut tally = Tally::default();
        for positions in self.index().relocations.by_region() {
            // Columns that moved from page to page would be hard to follow, so a first pass measures.
            let mut widths = SectionColumns::of_titles(line_width);
            tally.add(
                self.selection
                    .for_each_row(positions.clone(), |row| self.measure(row, &mut widths)),
            );
            let mut last_site = None;
            let written = self.selection.try_for_each_row(positions, |row| {
                let mut text = title.take().unwrap_or_default();
                self.add_headings(&mut text, row, &widths, &mut last_site);
                self.add_row(&mut text, row, &widths);
                self.add_remarks(&mut text, row, line_width, lines);
                out.write_all(text.as_bytes())
                    .map_or_else(ControlFlow::Break, ControlFlow::Continue)
            });
            if let ControlFlow::Break(error) = written {
                return Err(error);
            }
        }
        Ok(tally)
    }

    fn measure(&self, row: &Row<'_, 'a>, widths: &mut SectionColumns) {
        widths.offset = widths.offset.max(hex_width(self.offset(row.record.site)));
        widths.within = widths.within.max(within_site(&row.site).len());
        widths.kind = widths.kind.max(self.index().relocations.type_of(row.record).name.len());
        widths.value = widths.value.max(ValueCell::of(&row.resolution).width());
    }

    fn add_headings(
        &self,
        text: &mut String,
        row: &Row<'_, 'a>,
        widths: &SectionColumns,
        last_site: &mut Option<SiteKey<'a>>,
    ) {
        let section = &*self.index().binary.region(row.record.site).name;
        if last_site.is_none() {
            let (style, name) = (self.options.palette.heading, terminal_text(section));
            *text += &format!("{style}{}{style:#}\n", shorten(&name, widths.line));
            let SectionColumns { offset, within, kind, value, .. } = *widths;
            let verdict = if self.selection.options.verifies { "VERDICT   " } else { "" };
            let titles = format!(
                "{:offset$}  {:within$}  {:kind$}  {:value$}  {verdict}TARGET",
                "OFFSET", "SITE", "TYPE", "VALUE"
            );
            self.add_line(text, ROW_INDENT, Tone::Faint, &titles);
            *last_site = Some(SiteKey::Outer(section));
        }
        let Location { symbol, outer, .. } = row.site;
        let site = match symbol {
            Some(name) => SiteKey::Symbol(name.id),
            None => SiteKey::Outer(outer.map_or(section, |outer| outer.name)),
        };
        if last_site.as_ref() != Some(&site) {
            let outer = outer.map(|outer| Outer { offset: 0, ..outer });
            let start = Location { symbol, outer, ..Location::default() };
            let name = fitted(&self.selection.names.label(&start), widths.line - SITE_INDENT);
            let tone = if symbol.is_some() { Tone::Plain } else { Tone::Faint };
            self.add_line(text, SITE_INDENT, tone, &name);
            *last_site = Some(site);
        }
    }

    fn add_row(&self, text: &mut String, row: &Row<'_, 'a>, widths: &SectionColumns) {
        let value = ValueCell::of(&row.resolution);
        let mut value_text = Vec::new();
        value.push(&mut value_text);
        let mut used = ROW_INDENT;
        *text += &" ".repeat(ROW_INDENT);
        let mut add_cell = |tone, cell: &str, width: usize| {
            let style = self.options.palette.style(tone);
            *text += &format!("{style}{cell:width$}{style:#}{:GAP$}", "");
            used += width + GAP;
        };
        add_cell(Tone::Faint, &format!("{:#x}", self.offset(row.record.site)), widths.offset);
        add_cell(Tone::Plain, &within_site(&row.site), widths.within);
        add_cell(Tone::Faint, &self.index().relocations.type_of(row.record).name, widths.kind);
        add_cell(value.tone(), &String::from_utf8_lossy(&value_text), widths.value);
        if let Some(verdict) = row.verdict {
            add_cell(verdict_tone(verdict), verdict.name(), VERDICT_WIDTH);
        } else if self.selection.options.verifies {
            add_cell(Tone::Plain, "", VERDICT_WIDTH);
        }
        let room = widths.line.saturating_sub(used).max(MIN_TARGET_WIDTH);
        let tone = if row.target.is_some() { Tone::Name } else { Tone::Faint };
        self.add_line(text, 0, tone, &fitted(&self.target_label(row), room));
    }

    fn add_remarks(
        &self,
        text: &mut String,
        row: &Row<'_, 'a>,
        line_width: usize,
        lines: Option<&FrameNamer<'_>>,
    ) {
        let frames = lines.map(|lines| self.frames(lines, row)).unwrap_or_default();
        let room = line_width.saturating_sub(REMARK_INDENT + GAP).max(2 * MIN_TARGET_WIDTH);
        for (depth, frame) in frames.iter().enumerate() {
            let name = function_name(frame);
            let name_share = name.chars().count().min(room / 2);
            let position = shorten_path(&position(&frames, depth), room - name_share);
            let name = shorten(&name, room.saturating_sub(position.chars().count()));
            self.add_line(text, REMARK_INDENT, Tone::Faint, &format!("{name}  {position}"));
        }
        if self.needs_explanation(row) {
            for remark in self.explanation(row) {
                self.add_line(text, REMARK_INDENT, remark.tone, &remark.text);
            }
        }
    }

    fn add_line(&self, text: &mut String, indent: usize, tone: Tone, line: &str) {
        let style = self.options.palette.style(tone);
        *text += &format!("{:indent$}{style}{line}{style:#}\n", "");
    }
}

impl SectionColumns {
    fn of_titles(line: usize) -> Self {
        let [offset, within, kind, value] = ["OFFSET", "SITE", "TYPE", "VALUE"].map(str::len);
        Self { offset, within, kind, value, line: line.max(2 * MIN_TARGET_WIDTH) }
    }
}

/// The site's distance from its heading: `+0x8`.
fn within_site(site: &Location<'_>) -> String {
    let offset = match (site.symbol, site.outer) {
        (None, Some(outer)) => outer.offset,
        _ => site.offset,
    };
    let sign = if offset < 0 { '-' } else { '+' };
    format!("{sign}{:#x}{}", offset.unsigned_abs(), if site.guess { "?" } else { "" })
}

/// The label in at most `room` characters. Its offset and its `?` are always kept.
fn fitted(label: &Label<'_>, room: usize) -> String {
    let whole = label.to_string();
    if label.width() <= room {
        return whole;
    }
    let ending = match label.name() {
        Some(name) => &whole[name.len()..],
        None if label.guess => "\"...?",
        None => "\"...",
    };
    let room = room.saturating_sub(ending.len());
    match label.name() {
        Some(name) => shorten(&name, room) + ending,
        None => whole.chars().take(room).chain(ending.chars()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Form, ListingOptions};
    use super::*;
    use crate::format::Binary;
    use crate::model::Stage;
    use crate::reloc::selection::{Filter, FilterPatterns, RowOptions, Selection};
    use crate::reloc::{Linker, Placement};
    use crate::report::Palette;
    use crate::scan::Origin;
    use crate::source::Source;
    use crate::symbols::Index;

    fn listing(sample: &str, width: usize) -> String {
        let source = Source::from_bytes(crate::testing::samples::read(sample));
        let binary = Binary::parse(&source).unwrap();
        let (index, placement) = (Index::new(&binary, Some(Stage::Link)), Placement::default());
        let linker = Linker::new(&index, &placement).unwrap();
        let filter = Filter::new(&FilterPatterns::default()).unwrap();
        let rows = RowOptions { filter: &filter, demangles: true, verifies: false };
        let (selection, origin) = (Selection::new(&linker, rows), Origin::file(sample.into()));
        let form = Form::Terminal(width);
        let options = ListingOptions { form, palette: Palette::default(), explains: false };
        let mut text = Vec::new();
        Listing::new(&selection, &origin, options).write(&mut text, None, None).unwrap();
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn site_is_written_once_above_all_its_records() {
        let text = listing("relocs/startup.so", 80);
        assert_eq!(text.lines().filter(|line| line.contains("dense")).count(), 1);
        let below = text.lines().skip_while(|line| *line != "  dense").skip(1);
        assert_eq!(below.take_while(|line| line.starts_with("    0x")).count(), 700);
    }

    #[test]
    fn shortened_label_keeps_its_offset_and_its_doubt() {
        let outer = Outer { name: b"std::vector<std::pair<int, long>>::cells", offset: 0x18 };
        let mut label = Label::of_outer(Some(outer));
        label.guess = true;
        assert_eq!(fitted(&label, 30), "std::vector<…>::cells+0x18?");
    }
}
