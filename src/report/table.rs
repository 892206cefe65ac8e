//! Aligned columns.

use std::io::Write;

use super::{Palette, Tone};

/// A longer cell pushes the rest of its own row along, and widens no other.
const MAX_WIDTH: usize = 48;
const GAP: usize = 2;
const STRIDE: usize = 64;

/// Rows of cells that are already safe for a terminal.
#[derive(Default)]
pub struct Table {
    text: Vec<u8>,
    cells: Vec<Cell>,
    widths: Vec<usize>,
    column: usize,
}

struct Cell {
    end: usize,
    width: usize,
    tone: Tone,
    ends_row: bool,
}

impl Table {
    #[inline]
    pub fn cell(&mut self, tone: Tone, fill: impl FnOnce(&mut Vec<u8>)) {
        let start = self.text.len();
        fill(&mut self.text);
        let width = match &self.text[start..] {
            text if text.len() > 4 * MAX_WIDTH || text.is_ascii() => text.len(),
            text => text.iter().filter(|byte| **byte & 0xc0 != 0x80).count(),
        };
        if self.column == self.widths.len() {
            self.widths.push(0);
        }
        if width <= MAX_WIDTH {
            self.widths[self.column] = self.widths[self.column].max(width);
        }
        self.cells.push(Cell { end: self.text.len(), width, tone, ends_row: false });
        self.column += 1;
    }

    pub fn text(&mut self, tone: Tone, text: &str) {
        self.cell(tone, |out| out.extend_from_slice(text.as_bytes()));
    }

    pub fn end_row(&mut self) {
        self.cells.last_mut().into_iter().for_each(|last| last.ends_row = true);
        self.column = 0;
    }

    /// A row that stands outside the columns.
    pub fn note(&mut self, tone: Tone, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
        self.cells.push(Cell { end: self.text.len(), width: 0, tone, ends_row: true });
    }

    /// Appends the rows to `out` and starts afresh.
    pub fn drain_to(&mut self, out: &mut Vec<u8>, indent: usize, palette: &Palette) {
        const SPACES: [u8; STRIDE] = [b' '; STRIDE];
        out.reserve(2 * self.text.len() + STRIDE);
        self.text.extend_from_slice(&SPACES);
        let is_plain = palette.heading.is_plain();
        let (mut start, mut column) = (0, 0);
        for cell in self.cells.drain(..) {
            if column == 0 {
                push_start(out, &SPACES, indent);
            }
            if is_plain {
                push_start(out, &self.text[start..], cell.end - start);
            } else {
                let style = palette.style(cell.tone);
                let _ = write!(out, "{style}{}{style:#}", String::from_utf8_lossy(&self.text[start..cell.end]));
            }
            match cell.ends_row {
                true => out.push(b'\n'),
                false => push_start(out, &SPACES, self.widths[column].saturating_sub(cell.width) + GAP),
            }
            (start, column) = (cell.end, if cell.ends_row { 0 } else { column + 1 });
        }
        self.text.clear();
        self.widths.clear();
    }
}

/// Appends the first `count` of `bytes`. A copy of fixed size needs no call, and most cells are short.
#[inline]
fn push_start(out: &mut Vec<u8>, bytes: &[u8], count: usize) {
    match bytes.first_chunk::<STRIDE>().filter(|_| count <= STRIDE) {
        Some(stride) => {
            out.extend_from_slice(stride);
            out.truncate(out.len() - STRIDE + count);
        }
        None => out.extend_from_slice(&bytes[..count]),
    }
}
