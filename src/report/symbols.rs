//! The listing of symbols, and the answers to queries.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::frames::{JsonFrame, frame_lines};
use super::json::{Hex, RecordSubject, write_line};
use super::location::JsonLocation;
use super::table::Table;
use super::{Palette, Tone};
use crate::debug::Frame;
use crate::model::{Binding, Home, Suffix, Symbol, SymbolKind, json_text, terminal_text};
use crate::scan::Origin;
use crate::symbols::{Answer, FrameNamer, Index, Label, Miss, Names, push_hex};

const ROWS_AT_ONCE: usize = 4096;
/// The frames of one C++ address may take kilobytes.
const FRAME_BYTES_AT_ONCE: usize = 32 << 10;

/// A symbol, or the answer to a query.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "Entry"))]
pub struct SymbolRecord<'a> {
    #[serde(flatten)]
    subject: RecordSubject<'a>,
    /// The query as it was given; absent from the listing.
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<Cow<'a, str>>,
    /// In hex. Null for an undefined symbol, and for a query that found nothing.
    address: Option<Hex>,
    /// In hex, from the start of the binary. Null where the file stores no bytes for the place.
    file_offset: Option<Hex>,
    /// Null for a query that found nothing.
    location: Option<JsonLocation<'a>>,
    /// The size of `location.symbol`, where the file records one.
    size: Option<u64>,
    /// `function`, `data`, `tls`, `label`, `stub`, `common`, `absolute` or `undefined`.
    kind: Option<&'static str>,
    /// `local`, `weak` or `global`.
    binding: Option<&'static str>,
    /// With `--lines`: the place's source line, and then the calls that it was inlined into.
    #[serde(skip_serializing_if = "Option::is_none")]
    frames: Option<Vec<JsonFrame>>,
}

/// A query with one of its answers, or with the reason why it has none.
pub struct Reply<'q, 'a> {
    pub query: &'q [u8],
    pub answer: Result<Answer<'a>, Miss>,
}

/// Writes the symbols of one binary.
pub struct Report<'r, 'a, 's, 'l> {
    pub index: &'r Index<'a, 's>,
    pub origin: &'r Origin,
    pub names: Names,
    pub lines: Option<&'r FrameNamer<'l>>,
    pub palette: Palette,
    pub is_json: bool,
}

/// What the symbol table says of an answer's symbol.
#[derive(Default)]
struct Attributes {
    size: Option<u64>,
    kind: Option<&'static str>,
    binding: Option<&'static str>,
}

impl<'a> Report<'_, 'a, '_, '_> {
    pub fn write_listing(&self, out: &mut impl Write) -> io::Result<()> {
        let answers = self.index.listing();
        self.prepare_lines(answers.iter());
        if self.is_json {
            return answers
                .iter()
                .try_for_each(|answer| write_line(out, &self.entry(Some(answer))));
        }
        if answers.is_empty() {
            return Ok(());
        }
        let mut table = Table::default();
        for title in ["ADDRESS", "SIZE", "KIND", "BINDING", "OUTER", "SYMBOL"] {
            table.text(Tone::Faint, title);
        }
        table.end_row();
        for answers in answers.chunks(ROWS_AT_ONCE) {
            for answer in answers {
                self.add_symbol(&mut table, answer);
            }
            self.flush(&mut table, out)?;
        }
        Ok(())
    }

    fn add_symbol(&self, table: &mut Table, answer: &Answer<'a>) {
        let Attributes { size, kind, binding } = self.attributes(answer);
        let address = answer.address.map(|address| address.0);
        table.cell(Tone::Faint, |out| push_optional_hex(out, address));
        table.text(Tone::Plain, &size.map_or("-".to_owned(), |size| size.to_string()));
        table.text(Tone::Plain, kind.unwrap_or_default());
        table.text(Tone::Plain, binding.unwrap_or_default());
        table.cell(Tone::Plain, |out| Label::of_outer(answer.location.outer).push(out));
        table.cell(Tone::Name, |out| self.names.label(&answer.location).push(out));
        table.end_row();
        for line in frame_lines(&self.frames(Some(answer)).unwrap_or_default()) {
            table.note(Tone::Plain, &format!("    {line}"));
        }
    }

    /// To be called before many answers are written with their source lines.
    pub fn prepare_lines<'e>(&self, answers: impl Iterator<Item = &'e Answer<'a>>)
    where
        'a: 'e,
    {
        if let Some(lines) = self.lines {
            let places: Vec<_> = answers.filter_map(|answer| answer.place).collect();
            lines.prepare(&self.names, &places);
        }
    }

    pub fn write_replies(&self, out: &mut impl Write, replies: &[Reply<'_, 'a>]) -> io::Result<()> {
        if self.is_json {
            return replies.iter().try_for_each(|reply| {
                let entry = self.entry(reply.answer.as_ref().ok());
                write_line(out, &SymbolRecord { query: Some(json_text(reply.query)), ..entry })
            });
        }
        let mut table = Table::default();
        for reply in replies {
            table.text(Tone::Plain, &terminal_text(reply.query));
            match &reply.answer {
                Ok(answer) => self.add_answer(&mut table, answer),
                Err(miss) => {
                    table.text(Tone::Error, miss_text(*miss));
                    table.end_row();
                }
            }
            if self.lines.is_some() && table.size() >= FRAME_BYTES_AT_ONCE {
                self.flush(&mut table, out)?;
            }
        }
        self.flush(&mut table, out)
    }

    fn add_answer(&self, table: &mut Table, answer: &Answer<'a>) {
        table.cell(Tone::Name, |out| self.names.label(&answer.location).push(out));
        table.cell(Tone::Plain, |out| Label::of_outer(answer.location.outer).push(out));
        let address = answer.address.map(|address| address.0);
        for (title, value) in [("address ", address), ("file offset ", self.file_offset(answer))] {
            table.cell(Tone::Faint, |out| {
                out.extend_from_slice(title.as_bytes());
                push_optional_hex(out, value);
            });
        }
        table.end_row();
        let Some(frames) = self.frames(Some(answer)) else { return };
        if frames.is_empty() {
            table.note(Tone::Faint, "    no source line is known");
        }
        for line in frame_lines(&frames) {
            table.note(Tone::Plain, &["    ", &line].concat());
        }
    }

    fn flush(&self, table: &mut Table, out: &mut impl Write) -> io::Result<()> {
        let mut text = Vec::new();
        table.drain_to(&mut text, 0, &self.palette);
        out.write_all(&text)
    }

    /// `None` without `--lines`.
    fn frames(&self, answer: Option<&Answer<'_>>) -> Option<Vec<Frame>> {
        let lines = self.lines?;
        let place = answer.and_then(|answer| answer.place);
        Some(place.map_or_else(Vec::new, |place| lines.frames(self.index, &self.names, place)))
    }

    fn file_offset(&self, answer: &Answer<'_>) -> Option<u64> {
        Some(self.index.binary.file_offset_of(answer.place?)?.0)
    }

    fn attributes(&self, answer: &Answer<'_>) -> Attributes {
        let Some(name) = answer.location.symbol else { return Attributes::default() };
        if name.suffix == Suffix::Stub {
            return Attributes { size: None, kind: Some("stub"), binding: Some("local") };
        }
        let symbol = self.index.symbol(name.id);
        let binding = match symbol.binding {
            Binding::Local => "local",
            Binding::Weak => "weak",
            Binding::Global => "global",
        };
        let size = (symbol.size > 0).then_some(symbol.size);
        Attributes { size, kind: Some(kind(symbol)), binding: Some(binding) }
    }

    fn entry<'e>(&'e self, answer: Option<&Answer<'a>>) -> SymbolRecord<'e> {
        let Attributes { size, kind, binding } =
            answer.map(|answer| self.attributes(answer)).unwrap_or_default();
        let address = answer.and_then(|answer| answer.address);
        let file_offset = answer.and_then(|answer| self.file_offset(answer));
        SymbolRecord {
            subject: RecordSubject::new(self.origin, Some(self.index.binary.arch)),
            query: None,
            address: address.map(|address| Hex(address.0.into())),
            file_offset: file_offset.map(|offset| Hex(offset.into())),
            location: answer.map(|answer| JsonLocation::new(&answer.location, &self.names)),
            size,
            kind,
            binding,
            frames: self.frames(answer).map(JsonFrame::list),
        }
    }
}

fn miss_text(miss: Miss) -> &'static str {
    match miss {
        Miss::NotFound => "not found",
        Miss::OtherFile => "not found: it names another file",
        Miss::OtherBuild => "not found: the function is larger in this build",
        Miss::OtherBuildId => "not found: it names another build ID",
    }
}

fn kind(symbol: &Symbol<'_>) -> &'static str {
    match (symbol.home, symbol.kind) {
        (Home::Undefined, _) => "undefined",
        (Home::Absolute, _) => "absolute",
        (Home::Common, _) => "common",
        (_, SymbolKind::Function) => "function",
        (_, SymbolKind::Data) => "data",
        (_, SymbolKind::Tls) => "tls",
        _ => "label",
    }
}

fn push_optional_hex(out: &mut Vec<u8>, value: Option<u64>) {
    match value {
        Some(value) => push_hex(out, value),
        None => out.push(b'-'),
    }
}
