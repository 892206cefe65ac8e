//! A picture that needs no script and no other file. Each box has its name as a tooltip.

use std::io::{self, Write};

use quick_xml::escape::escape;

use super::{FILE, LOADED, SizeReport, change, grouped, icicle, treemap};
use crate::report::shorten::{shorten, shorten_path};
use crate::scan::Origin;
use crate::size::{Grouping, SizeRow};

/// In pixels, as is all of the layout.
pub const WIDTH: f64 = 1200.0;
const TREEMAP_HEIGHT: f64 = 640.0;
const HEADING_HEIGHT: f64 = 52.0;
const MARGIN: f64 = 8.0;
/// Of the monospaced font at 12 pixels.
const CHARACTER_WIDTH: f64 = 7.3;
const LINE_HEIGHT: f64 = 15.0;
const MAX_TOOLTIP_NAME: usize = 400;

const GREY: &str = "#d9d9d9";
const GROWN: &str = "#f4a582";
const SHRUNK: &str = "#92c5de";
const COLOURS: [&str; 6] = ["#a6cee3", "#b2df8a", "#fdbf6f", "#cab2d6", "#fbb4ae", "#ffed9f"];

/// Where a box lies, from the top left corner of the drawing.
#[derive(Clone, Copy, Debug)]
pub struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// One box of a layout.
pub struct Tile<'r> {
    pub rectangle: Rectangle,
    pub content: TileContent<'r>,
    /// The bytes that its area stands for.
    pub size: u64,
}

/// What a box stands for.
pub enum TileContent<'r> {
    Row(&'r SizeRow),
    /// Several things at once, with the words for them.
    Rest(String),
}

impl SizeReport<'_> {
    /// The dominator tree by symbol, and otherwise a treemap. `file` is what the account is of.
    pub fn write_svg(&self, out: &mut impl Write, file: &Origin) -> io::Result<()> {
        let account = self.account;
        let (tiles, legend) = if account.grouping == Grouping::Symbol {
            (
                icicle::tiles(account),
                "each symbol is as wide as what it retains, which lies below it",
            )
        } else {
            let measure = if account.total().memory > 0 { LOADED } else { FILE };
            let area = Rectangle { x: 0.0, y: 0.0, width: WIDTH, height: TREEMAP_HEIGHT };
            (treemap::tiles(&account.rows, measure.of, area), "areas show what is loaded")
        };
        let bottoms = tiles.iter().map(|tile| tile.rectangle.y + tile.rectangle.height);
        let height = bottoms.fold(0.0, f64::max) + HEADING_HEIGHT + MARGIN;
        let width = WIDTH + 2.0 * MARGIN;
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height:.0}" viewBox="0 0 {width} {height:.0}" font-family="monospace" font-size="12">"#
        )?;
        writeln!(out, "<style>g g:hover rect {{ stroke: #000 }}</style>")?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        let name = xml_text(&shorten_path(&file.to_string(), 120));
        writeln!(
            out,
            r#"<text x="{MARGIN}" y="20" font-size="15" font-weight="bold">{name}</text>"#
        )?;
        let colours = if account.previous.is_some() { "; orange grew, blue shrank" } else { "" };
        writeln!(
            out,
            r#"<text x="{MARGIN}" y="40" xml:space="preserve">{}   ({legend}{colours})</text>"#,
            self.headline()
        )?;
        writeln!(out, r#"<g transform="translate({MARGIN} {HEADING_HEIGHT})">"#)?;
        for tile in &tiles {
            self.write_tile(out, tile)?;
        }
        writeln!(out, "</g>\n</svg>")
    }

    fn write_tile(&self, out: &mut impl Write, tile: &Tile<'_>) -> io::Result<()> {
        let Rectangle { x, y, width, height } = tile.rectangle;
        let (label, details, colour) = match &tile.content {
            TileContent::Row(row) => (self.label(row), self.details(row), self.colour(row)),
            TileContent::Rest(words) => {
                (words.clone(), format!("{} bytes", grouped(tile.size)), GREY)
            }
        };
        let tooltip = xml_text(&format!("{}\n{details}", shorten(&label, MAX_TOOLTIP_NAME)));
        write!(
            out,
            r#"<g><title>{tooltip}</title><rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}" stroke="white" stroke-width="0.5"/>"#
        )?;
        let room = ((width - 6.0) / CHARACTER_WIDTH) as usize;
        let lines = [label, grouped(tile.size)];
        let fitting = if room >= 4 { (height / LINE_HEIGHT) as usize } else { 0 };
        for (line, number) in lines.iter().take(fitting).zip(1..) {
            // Half a number would mislead.
            if number == 1 || line.len() <= room {
                let baseline = y + f64::from(number) * LINE_HEIGHT - 2.0;
                let text = xml_text(&shorten(line, room));
                write!(out, r#"<text x="{:.1}" y="{baseline:.1}">{text}</text>"#, x + 3.0)?;
            }
        }
        writeln!(out, "</g>")
    }

    fn details(&self, row: &SizeRow) -> String {
        let mut parts = Vec::new();
        parts.extend(row.retained().map(|size| format!("retained {}", grouped(size))));
        for measure in self.measures() {
            parts.push(format!("{} {}", measure.name, grouped((measure.of)(row.weight))));
        }
        if self.account.previous.is_some() {
            parts.push(format!("change {}", change(row)));
        }
        let mut details = parts.join(", ");
        if row.retention.is_some() {
            details += &format!("\nbecause {}", shorten(&self.reason(row), MAX_TOOLTIP_NAME));
        }
        details
    }

    /// A name has the same colour in every picture.
    fn colour(&self, row: &SizeRow) -> &'static str {
        if self.account.previous.is_some() {
            return match row.weight.cmp(&row.previous.unwrap_or_default()) {
                std::cmp::Ordering::Greater => GROWN,
                std::cmp::Ordering::Less => SHRUNK,
                std::cmp::Ordering::Equal => GREY,
            };
        }
        if row.is_remainder {
            return GREY;
        }
        let sum = row.name.iter().fold(0usize, |sum, byte| sum.wrapping_add((*byte).into()));
        COLOURS[sum % COLOURS.len()]
    }
}

/// `text` is already safe for a terminal. XML forbids two more characters, even as references.
fn xml_text(text: &str) -> String {
    escape(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}
