//! One JSON record for each relocation.

use std::borrow::Cow;
use std::ops::Range;

use serde::Serialize;

use super::{Chunk, Listing};
use crate::model::{Referent, Stage, SymbolKind, json_text};
use crate::reloc::Row;
use crate::reloc::selection::Selection;
use crate::report::frames::JsonFrame;
use crate::report::json::{Hex, RecordSubject, write_line};
use crate::report::location::JsonLocation;
use crate::symbols::FrameNamer;

/// One relocation.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Relocation<'a> {
    #[serde(flatten)]
    subject: RecordSubject<'a>,
    /// The section of the patched field.
    section: Cow<'a, str>,
    /// In hex: an offset into the section in an object, an address in a linked file.
    offset: Hex,
    /// The ABI's name, or the number where that is unknown.
    r#type: &'a str,
    /// Who acts on the record: `link` or `load`.
    stage: &'static str,
    /// The symbol or section that the record names.
    symbol: Option<Cow<'a, str>>,
    /// As recorded, or decoded from the field. Null where a link has overwritten it.
    addend: Option<i64>,
    /// The patched field.
    site: JsonLocation<'a>,
    /// The place that the source code meant.
    target: Option<JsonLocation<'a>>,
    /// The computed value in hex, with a `-` if a distance is negative.
    value: Option<Hex>,
    /// The field's bytes after patching, in hex.
    bytes: Option<String>,
    /// `resolved`, `undefined`, `overflow`, `misaligned`, `runtime`, `linker`, `marker` or `unsupported`.
    status: &'static str,
    /// With `--verify`, unless the record is a marker: `match`, `relaxed`, `mismatch` or `unknown`.
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'static str>,
    /// With `--explain`: the formula with its numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    formula: Option<String>,
    /// Why the value does not fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
    /// The usual cure for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    /// With `--lines`: the site's source line, and then the calls that it was inlined into.
    #[serde(skip_serializing_if = "Option::is_none")]
    frames: Option<Vec<JsonFrame>>,
}

impl<'a> Listing<'_, 'a, '_> {
    pub(super) fn write_json(
        &self,
        positions: Range<usize>,
        lines: Option<&FrameNamer<'_>>,
        chunk: &mut Chunk,
    ) {
        let subject = RecordSubject::new(self.origin, Some(self.index().binary.arch));
        chunk.tally = self.selection.for_each_row(positions, |row| {
            let mut record = self.record(subject.clone(), row);
            record.frames = lines.map(|lines| JsonFrame::list(self.frames(lines, row)));
            write_line(&mut chunk.bytes, &record).expect("memory takes every write");
        });
    }

    fn record<'r>(&'r self, subject: RecordSubject<'r>, row: &Row<'_, 'a>) -> Relocation<'r> {
        let Selection { linker, names, .. } = self.selection;
        let (index, record) = (self.index(), row.record);
        let (problem, fix) =
            linker.problem(row).map(|problem| (problem.cause, problem.cure)).unzip();
        Relocation {
            subject,
            section: json_text(&index.binary.region(record.site).name),
            offset: Hex(self.offset(row.record.site).into()),
            r#type: &index.relocations.type_of(record).name,
            stage: if record.stage == Stage::Link { "link" } else { "load" },
            symbol: self.referent_name(record.referent).map(json_text),
            addend: linker.folder.addend(record),
            site: JsonLocation::new(&row.site, names),
            target: row.target.as_ref().map(|target| JsonLocation::new(target, names)),
            value: row.resolution.sum.map(|sum| Hex(sum.shown_value())),
            bytes: linker.bytes(record, &row.resolution).map(|bytes| hex::encode(&*bytes)),
            status: row.resolution.status.name(),
            verdict: row.verdict.map(|verdict| verdict.name()),
            formula: self.options.explains.then(|| linker.formula(row)),
            problem,
            fix,
            frames: None,
        }
    }

    fn referent_name(&self, referent: Referent) -> Option<&'a [u8]> {
        let binary = self.index().binary;
        let region = match referent {
            Referent::None => return None,
            Referent::Section(region) => region,
            Referent::Symbol(id) => {
                let symbol = self.index().symbol(id);
                if symbol.kind != SymbolKind::Section {
                    return Some(symbol.name);
                }
                binary.place_of(symbol)?.region
            }
        };
        Some(&binary.regions()[region as usize].name)
    }
}
