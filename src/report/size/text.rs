//! The table of `size`.

use std::io::{self, Write};

use super::{FILE, LOADED, SizeReport, change, grouped};
use crate::report::shorten::shorten;
use crate::report::table::Table;
use crate::report::{Tone, counted};
use crate::size::{Grouping, SizeRow, Weight};

const BAR_WIDTH: u64 = 10;
/// No name is shortened to fewer characters, however narrow the terminal.
const MIN_NAME_WIDTH: usize = 24;
/// [`Table`] aligns no wider column.
const MAX_ALIGNED_WIDTH: usize = 48;

/// One column of numbers, with its heading first.
type NumberColumn = Vec<String>;

impl SizeReport<'_> {
    /// The totals, the first `limit` rows, and a line for the others. On a terminal of `width`
    /// columns, names are shortened to fit.
    pub fn write_text(
        &self,
        out: &mut impl Write,
        limit: usize,
        width: Option<usize>,
    ) -> io::Result<()> {
        let (heading, faint) = (self.palette.heading, self.palette.faint);
        writeln!(out, "{heading}{}{heading:#}", self.headline())?;
        let (shown, others) = self.account.rows.split_at(limit.min(self.account.rows.len()));
        let mut text = Vec::new();
        self.table(shown, width).drain_to(&mut text, 0, &self.palette);
        out.write_all(&text)?;
        if !others.is_empty() {
            let weight = others.iter().map(|row| row.weight).fold(Weight::default(), Weight::plus);
            writeln!(
                out,
                "{faint}{} with {} bytes loaded and {} in the file; --top shows more{faint:#}",
                counted(others.len(), "more row"),
                grouped(weight.memory),
                grouped(weight.file),
            )?;
        }
        Ok(())
    }

    fn table(&self, rows: &[SizeRow], width: Option<usize>) -> Table {
        let columns = self.number_columns(rows);
        let widths: Vec<usize> = columns
            .iter()
            .map(|column| column.iter().map(String::len).max().unwrap_or(0))
            .collect();
        let room = width.map(|width| width.saturating_sub(widths.iter().map(|own| own + 2).sum()));
        let total = self.account.total();
        let mut table = Table::default();
        for line in 0..=rows.len() {
            let tone = if line == 0 { Tone::Faint } else { Tone::Plain };
            for (column, width) in columns.iter().zip(&widths) {
                table.text(tone, &format!("{:>width$}", column[line]));
            }
            match line.checked_sub(1) {
                None => self.add_name_headings(&mut table),
                Some(row) if self.is_by_symbol() => self.add_symbol(&mut table, &rows[row], room),
                Some(row) => self.add_group(&mut table, &rows[row], total, room),
            }
            table.end_row();
        }
        table
    }

    fn is_by_symbol(&self) -> bool {
        self.account.grouping == Grouping::Symbol
    }

    fn number_columns(&self, rows: &[SizeRow]) -> Vec<NumberColumn> {
        let column = |heading: &str, cell: &dyn Fn(&SizeRow) -> String| -> NumberColumn {
            std::iter::once(heading.to_uppercase()).chain(rows.iter().map(cell)).collect()
        };
        let mut columns = Vec::new();
        if self.is_by_symbol() {
            columns.push(column("retained", &|row| row.retained().map_or("-".to_owned(), grouped)));
            columns.push(column("own", &|row| grouped((LOADED.of)(row.weight))));
            columns.push(column("file", &|row| grouped((FILE.of)(row.weight))));
        } else {
            for measure in self.measures() {
                columns.push(column(measure.name, &|row| grouped((measure.of)(row.weight))));
            }
        }
        if self.account.previous.is_some() {
            columns.push(column("change", &change));
        }
        columns
    }

    fn add_name_headings(&self, table: &mut Table) {
        let headings = match self.account.grouping {
            Grouping::Symbol => ["SYMBOL", "BECAUSE"],
            Grouping::Section => ["SHARE", "SECTION"],
            Grouping::Package => ["SHARE", "PACKAGE"],
            Grouping::Source => ["SHARE", "SOURCE"],
        };
        for heading in headings {
            table.text(Tone::Faint, heading);
        }
    }

    fn add_symbol(&self, table: &mut Table, row: &SizeRow, room: Option<usize>) {
        let mut label = self.label(row);
        let mut reason = if row.is_gone { "(gone)".to_owned() } else { self.reason(row) };
        if let Some(room) = room {
            let label_width = (room * 3 / 5).clamp(MIN_NAME_WIDTH, MAX_ALIGNED_WIDTH);
            label = shorten(&label, label_width);
            reason = shorten(&reason, room.saturating_sub(label_width + 2).max(MIN_NAME_WIDTH));
        }
        table.text(name_tone(row), &label);
        if !reason.is_empty() {
            table.text(Tone::Faint, &reason);
        }
    }

    fn add_group(&self, table: &mut Table, row: &SizeRow, total: Weight, room: Option<usize>) {
        let share = share_bar(row.weight.memory, total.memory);
        table.text(Tone::Faint, &share);
        let mut label = self.label(row);
        if let Some(room) = room {
            let share_width = BAR_WIDTH as usize + "100% ".len() + 2;
            label = shorten(&label, room.saturating_sub(share_width).max(MIN_NAME_WIDTH));
        }
        table.text(name_tone(row), &label);
    }
}

fn name_tone(row: &SizeRow) -> Tone {
    if row.is_remainder { Tone::Plain } else { Tone::Name }
}

/// Of what is loaded, as in ` 42% ████`.
fn share_bar(size: u64, total: u64) -> String {
    if size == 0 {
        return String::new();
    }
    let share = size as f64 / total as f64;
    format!("{:>3.0}% {}", share * 100.0, "█".repeat((share * BAR_WIDTH as f64).round() as usize))
}
