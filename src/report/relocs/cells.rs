//! What both kinds of text say of a row.

use super::Listing;
use crate::reloc::{Resolution, Row, Status, Verification};
use crate::report::Tone;
use crate::symbols::{Label, TextSink, hex_width, push_hex};

/// The computed value, or why there is none.
#[derive(Clone, Copy)]
pub enum ValueCell {
    Number { is_negative: bool, magnitude: u64 },
    Lacking(Status),
}

impl ValueCell {
    #[inline(always)]
    pub fn of(resolution: &Resolution) -> Self {
        match (resolution.status, &resolution.sum) {
            (Status::Resolved, Some(sum)) => {
                let value = sum.shown_value();
                Self::Number { is_negative: value < 0, magnitude: value.unsigned_abs() as u64 }
            }
            (status, _) => Self::Lacking(status),
        }
    }

    #[inline(always)]
    pub fn width(self) -> usize {
        match self {
            Self::Number { is_negative, magnitude } => {
                usize::from(is_negative) + hex_width(magnitude)
            }
            Self::Lacking(status) => status.name().len(),
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Number { .. } => Tone::Plain,
            Self::Lacking(status) if status.is_fault() => Tone::Error,
            Self::Lacking(_) => Tone::Faint,
        }
    }

    #[inline(always)]
    pub fn push(self, out: &mut impl TextSink) {
        match self {
            Self::Number { is_negative, magnitude } => {
                if is_negative {
                    out.put(b"-");
                }
                push_hex(out, magnitude);
            }
            Self::Lacking(status) => out.put(status.name().as_bytes()),
        }
    }
}

pub fn verdict_tone(verdict: Verification) -> Tone {
    match verdict {
        Verification::Match | Verification::Relaxed => Tone::Good,
        Verification::Mismatch => Tone::Error,
        Verification::Unknown => Tone::Faint,
    }
}

/// A line under a row.
pub struct Remark {
    pub tone: Tone,
    pub text: String,
}

impl<'l, 'a> Listing<'l, 'a, '_> {
    #[inline(always)]
    pub(super) fn target_label(&self, row: &Row<'_, 'a>) -> Label<'l> {
        match &row.target {
            Some(target) => self.selection.names.label(target),
            None => Label::NONE,
        }
    }

    #[inline]
    pub(super) fn needs_explanation(&self, row: &Row<'_, '_>) -> bool {
        self.options.explains
            || row.resolution.status.is_fault()
            || row.verdict == Some(Verification::Mismatch)
    }

    /// The formula with its numbers, and what is wrong.
    pub(super) fn explanation(&self, row: &Row<'_, 'a>) -> Vec<Remark> {
        let (linker, index) = (self.selection.linker, self.index());
        let mut remarks = Vec::new();
        let mut add = |tone, title: &str, text: &str| {
            remarks.push(Remark { tone, text: format!("{title:8} {text}") });
        };
        add(Tone::Plain, "formula:", &linker.formula(row));
        if let Some(problem) = linker.problem(row) {
            add(Tone::Error, "problem:", &problem.cause);
            add(Tone::Plain, "cure:", &problem.cure);
        }
        if let Some(bytes) = linker.bytes(row.record, &row.resolution) {
            add(Tone::Plain, "bytes:", &hex::encode(&*bytes));
        }
        if row.verdict == Some(Verification::Mismatch) {
            let field = index.relocations.howto(row.record).field;
            let found = field.cut(index.binary.contents_from(row.record.site));
            add(Tone::Error, "found:", &hex::encode(found.unwrap_or_default()));
        }
        remarks
    }
}
