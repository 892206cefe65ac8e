//! The listing of one binary's relocations.
//!
//! For a pipe, records are folded and written in chunks of a fixed size, several at once. So memory
//! does not grow with the output, and the output does not depend on the number of threads.

mod cells;
mod columns;
pub mod json;
mod pending;
mod sites;
pub mod summary;
mod terminal;

use std::io::{self, Write};
use std::ops::Range;

use super::Palette;
use crate::debug::Frame;
use crate::model::Place;
use crate::reloc::selection::{Selection, Tally};
use crate::reloc::{Row, Status, Verification};
use crate::scan::{Origin, in_order};
use crate::symbols::{FrameNamer, Index};

const CHUNK_RECORDS: usize = 512;
const CHUNKS_PER_THREAD: usize = 4;
/// Fewer are written sooner than another thread wakes.
const PARALLEL_CHUNKS: usize = 8;

/// How rows are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// One line for each record, with whole names.
    Columns,
    /// Under a heading for each site, in lines of at most so many characters.
    Terminal(usize),
    Json,
}

#[derive(Clone, Copy)]
pub struct ListingOptions {
    pub form: Form,
    pub palette: Palette,
    pub explains: bool,
}

pub struct Listing<'l, 'a, 's> {
    selection: &'l Selection<'l, 'a, 's>,
    origin: &'l Origin,
    options: ListingOptions,
}

/// Some rows, written out.
#[derive(Default)]
struct Chunk {
    bytes: Vec<u8>,
    /// Text starts with its section's heading, which the chunk before may have shown.
    heading_size: usize,
    first_region: Option<u32>,
    last_region: Option<u32>,
    tally: Tally,
}

/// Joins chunks.
struct ChunkWriter<'w, W> {
    out: &'w mut W,
    /// Comes before the first row, if there is one.
    title: Option<String>,
    last_region: Option<u32>,
    tally: Tally,
}

impl<'l, 'a, 's> Listing<'l, 'a, 's> {
    pub fn new(
        selection: &'l Selection<'l, 'a, 's>,
        origin: &'l Origin,
        mut options: ListingOptions,
    ) -> Self {
        // Whoever narrows a file down to one record wants to know all about it.
        if options.form != Form::Json && origin.member.is_none() && !options.explains {
            options.explains = selection.is_narrowed_to_one();
        }
        Self { selection, origin, options }
    }

    /// Writes the selected rows, with their sites' source lines if there is a `lines`. In text,
    /// `title` comes before the first row.
    pub fn write(
        &self,
        out: &mut impl Write,
        title: Option<&str>,
        lines: Option<&FrameNamer<'_>>,
    ) -> io::Result<Tally> {
        let style = self.options.palette.heading;
        let title = title.map(|title| format!("\n{style}{title}:{style:#}\n"));
        if let Form::Terminal(width) = self.options.form {
            return self.write_for_terminal(out, width, title, lines);
        }
        let mut writer = ChunkWriter { out, title, last_region: None, tally: Tally::default() };
        let count = self.selection.positions().end;
        let starts = (0..count).step_by(CHUNK_RECORDS);
        let ranges: Vec<_> = starts.map(|start| start..count.min(start + CHUNK_RECORDS)).collect();
        if lines.is_some() || ranges.len() < PARALLEL_CHUNKS {
            let mut chunk = Chunk::default();
            for positions in &ranges {
                self.render(positions, lines, &mut chunk);
                writer.write(&chunk)?;
            }
        } else {
            self.write_side_by_side(&ranges, &mut writer)?;
        }
        Ok(writer.tally)
    }

    /// The chunks are used again, because fresh memory costs more than filling it does.
    fn write_side_by_side(
        &self,
        ranges: &[Range<usize>],
        writer: &mut ChunkWriter<'_, impl Write>,
    ) -> io::Result<()> {
        let render = |(positions, mut chunk)| {
            self.render(positions, None, &mut chunk);
            chunk
        };
        in_order(render, |queue| {
            let mut ranges = ranges.iter();
            for positions in ranges.by_ref().take(CHUNKS_PER_THREAD * rayon::current_num_threads())
            {
                queue.push((positions, Chunk::default()));
            }
            while let Some(chunk) = queue.pop() {
                writer.write(&chunk)?;
                if let Some(positions) = ranges.next() {
                    queue.push((positions, chunk));
                }
            }
            Ok(())
        })
    }

    fn render(&self, positions: &Range<usize>, lines: Option<&FrameNamer<'_>>, chunk: &mut Chunk) {
        chunk.bytes.clear();
        (chunk.first_region, chunk.last_region) = (None, None);
        if self.options.form == Form::Json {
            self.write_json(positions.clone(), lines, chunk);
        } else {
            self.write_columns(positions.clone(), lines, chunk);
        }
    }

    /// One line on a record that `--apply` could not write.
    pub fn obstacle(&self, position: usize) -> String {
        let Selection { linker, names, .. } = self.selection;
        let row = linker.row(position);
        let cause = match (linker.problem(&row), row.resolution.status) {
            (Some(problem), _) => format!("{}; {}", problem.cause, problem.cure),
            (None, Status::Resolved) => "the file stores no bytes there".to_owned(),
            (None, status) => status.lack().to_owned(),
        };
        let site = names.label(&row.site);
        let kind = &self.index().relocations.type_of(row.record).name;
        format!("{site}: {kind} to {}: {cause}", self.target_label(&row))
    }

    fn index(&self) -> &'l Index<'a, 's> {
        self.selection.linker.index
    }

    fn frames(&self, lines: &FrameNamer<'_>, row: &Row<'_, '_>) -> Vec<Frame> {
        lines.frames(self.index(), &self.selection.names, row.record.site)
    }

    /// An offset into its section in an object, and an address in a linked file.
    #[inline(always)]
    fn offset(&self, site: Place) -> u64 {
        let binary = self.index().binary;
        if binary.is_linked() { binary.address_of(site).0 } else { site.offset }
    }
}

impl<W: Write> ChunkWriter<'_, W> {
    fn write(&mut self, chunk: &Chunk) -> io::Result<()> {
        self.tally.add(chunk.tally);
        let mut bytes = &chunk.bytes[..];
        if chunk.first_region.is_some() {
            self.out.write_all(self.title.take().unwrap_or_default().as_bytes())?;
            if chunk.first_region == self.last_region {
                bytes = &bytes[chunk.heading_size..];
            }
            self.last_region = chunk.last_region;
        }
        self.out.write_all(bytes)
    }
}

/// The closing line of `--verify`.
pub fn write_verdicts(out: &mut impl Write, tally: &Tally) -> io::Result<()> {
    let counts = tally.verdicts.iter().zip(Verification::NAMES);
    let counts: Vec<String> = counts.map(|(count, name)| format!("{count} {name}")).collect();
    writeln!(out, "\n{}", counts.join(", "))
}
