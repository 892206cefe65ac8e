//! `--summary`: a file's records, counted.

use std::io::{self, Write};

use serde::Serialize;

use super::{Form, ListingOptions};
use crate::reloc::selection::{CountedGroup, RelocSummary, StartupCost};
use crate::report::json::{RecordSubject, write_line};
use crate::report::shorten::shorten;
use crate::report::table::Table;
use crate::report::{Tone, counted};
use crate::scan::Origin;

/// Text lists this many of a group, and JSON all.
const SHOWN: usize = 12;
const BAR_WIDTH: usize = 20;
const INDENT: usize = 2;

/// With `--summary`: how many of a file's records share something, or a figure of its start-up.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Count<'a> {
    #[serde(flatten)]
    subject: RecordSubject<'a>,
    /// `type`, `section`, `site`, `target`, `status` or `startup`.
    group: &'static str,
    /// What the records share, as text shows it. For `startup`: `pages-written`, `private-bytes`,
    /// `symbols-looked-up`, `own-symbols-looked-up` or `relr-saving`, which is in bytes.
    name: &'a str,
    /// How many they are.
    count: u64,
}

pub fn write(
    out: &mut impl Write,
    summary: &RelocSummary,
    origin: &Origin,
    options: &ListingOptions,
) -> io::Result<()> {
    if options.form == Form::Json {
        return write_json(out, summary, origin);
    }
    let heading = options.palette.heading;
    writeln!(out, "{heading}{origin}{heading:#}: {}", counted(summary.total(), "relocation"))?;
    let mut write_table = |title: &str, mut table: Table| {
        let mut text = Vec::new();
        table.drain_to(&mut text, INDENT, &options.palette);
        writeln!(out, "\n{heading}{title}{heading:#}")?;
        out.write_all(&text)
    };
    for group in CountedGroup::ALL {
        let counts = summary.counts(group);
        if !counts.is_empty() {
            write_table(&format!("By {}", group.name()), bars(&counts, options.form))?;
        }
    }
    match &summary.startup {
        Some(cost) => write_table("At start-up", startup_table(cost)),
        None => Ok(()),
    }
}

/// `counts` has the largest first.
fn bars(counts: &[(&str, u64)], form: Form) -> Table {
    let mut table = Table::default();
    let most = counts[0].1;
    let digits = most.to_string().len();
    let room = match form {
        Form::Terminal(width) => {
            width.saturating_sub(3 * INDENT + digits + BAR_WIDTH).max(BAR_WIDTH)
        }
        _ => usize::MAX,
    };
    for (name, count) in counts.iter().take(SHOWN) {
        table.text(Tone::Plain, &format!("{count:>digits$}"));
        table.text(Tone::Good, &"█".repeat((count * BAR_WIDTH as u64).div_ceil(most) as usize));
        table.text(Tone::Name, &shorten(name, room));
        table.end_row();
    }
    if counts.len() > SHOWN {
        table.note(Tone::Faint, &format!("and {} more", counts.len() - SHOWN));
    }
    table
}

fn startup_table(cost: &StartupCost) -> Table {
    let mut table = Table::default();
    let mut add = |title: &str, figure: String| {
        table.text(Tone::Faint, title);
        table.text(Tone::Plain, &figure);
        table.end_row();
    };
    let StartupCost { pages_written, symbols_looked_up, own_symbols_looked_up, .. } = cost;
    add(
        "pages written",
        format!("{pages_written} ({} KiB in each process)", cost.private_bytes >> 10),
    );
    add(
        "symbols looked up",
        format!("{symbols_looked_up} ({own_symbols_looked_up} of them its own)"),
    );
    if let Some(saving) = cost.relr_saving.filter(|saving| *saving > 0) {
        add("RELR would save", format!("{saving} bytes (link with -z pack-relative-relocs)"));
    }
    table
}

fn write_json(out: &mut impl Write, summary: &RelocSummary, origin: &Origin) -> io::Result<()> {
    let mut write = |group, name: &str, count| {
        write_line(
            out,
            &Count { subject: RecordSubject::new(origin, summary.arch()), group, name, count },
        )
    };
    for group in CountedGroup::ALL {
        for (name, count) in summary.counts(group) {
            write(group.name(), name, count)?;
        }
    }
    let Some(cost) = &summary.startup else { return Ok(()) };
    write("startup", "pages-written", cost.pages_written)?;
    write("startup", "private-bytes", cost.private_bytes)?;
    write("startup", "symbols-looked-up", cost.symbols_looked_up)?;
    write("startup", "own-symbols-looked-up", cost.own_symbols_looked_up)?;
    cost.relr_saving.map_or(Ok(()), |saving| write("startup", "relr-saving", saving))
}
