//! Where a binary's bytes go, as a table, as JSON and as a picture.

mod icicle;
mod json;
mod svg;
mod text;
mod treemap;

use super::Palette;
use crate::model::terminal_text;
use crate::size::{Account, Grouping, Keeper, SizeRow, Weight};
use crate::symbols::demangle;

#[cfg(test)]
pub use json::SizeRecord;

/// An account, and how to show it.
pub struct SizeReport<'a> {
    pub account: &'a Account,
    pub palette: Palette,
    pub demangles: bool,
}

/// One of a weight's sizes, with the word for it.
#[derive(Clone, Copy)]
struct SizeKind {
    name: &'static str,
    of: fn(Weight) -> u64,
}

const FLASH: SizeKind = SizeKind { name: "flash", of: |weight| weight.flash };
const RAM: SizeKind = SizeKind { name: "RAM", of: |weight| weight.ram };
const LOADED: SizeKind = SizeKind { name: "loaded", of: |weight| weight.memory };
const FILE: SizeKind = SizeKind { name: "file", of: |weight| weight.file };

impl SizeReport<'_> {
    /// What the target pays comes first.
    fn measures(&self) -> &'static [SizeKind] {
        if self.account.is_firmware { &[FLASH, RAM, FILE] } else { &[LOADED, FILE] }
    }

    /// `flash 32,108 (+14,456)   RAM 8,260 (+6,144)   file 90,112 (+20,480)`.
    fn headline(&self) -> String {
        let total = self.account.total();
        let spell = |measure: &SizeKind| {
            let size = (measure.of)(total);
            let change = match self.account.previous {
                Some(previous) => format!(" ({})", signed((measure.of)(previous), size)),
                None => String::new(),
            };
            format!("{} {}{change}", measure.name, grouped(size))
        };
        self.measures().iter().map(spell).collect::<Vec<_>>().join("   ")
    }

    fn demangled(&self, name: &[u8]) -> Option<String> {
        let is_symbol = self.account.grouping == Grouping::Symbol;
        if self.demangles && is_symbol { demangle(name) } else { None }
    }

    /// Safe for a terminal.
    fn shown(&self, name: &[u8]) -> String {
        let demangled = self.demangled(name);
        terminal_text(demangled.as_ref().map_or(name, String::as_bytes)).into_owned()
    }

    fn label(&self, row: &SizeRow) -> String {
        let mark = if row.is_guess { "?" } else { "" };
        self.shown(&row.name) + mark
    }

    /// What keeps a symbol. Empty for any other row.
    fn reason(&self, row: &SizeRow) -> String {
        match row.retention.as_ref().map(|retention| &retention.keeper) {
            Some(Keeper::Root) => "(a root)".to_owned(),
            Some(Keeper::Reference { from, offset: 0 }) => self.shown(from),
            Some(Keeper::Reference { from, offset }) => format!("{}+{offset:#x}", self.shown(from)),
            Some(Keeper::Neighbour(name)) => format!("(in one section with {})", self.shown(name)),
            None if row.id.is_none() => String::new(),
            None if !self.account.doubts.is_empty() => "(not known)".to_owned(),
            None if row.may_be_in_use => "(may be in use)".to_owned(),
            None => "(no root reaches it)".to_owned(),
        }
    }
}

/// `1,234,567`.
fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `+1,234`, `-56` or `0`.
fn signed(old: u64, new: u64) -> String {
    match new.cmp(&old) {
        std::cmp::Ordering::Greater => format!("+{}", grouped(new - old)),
        std::cmp::Ordering::Less => format!("-{}", grouped(old - new)),
        std::cmp::Ordering::Equal => "0".to_owned(),
    }
}

/// How a row differs from the earlier build: in memory, or in the file if it is never loaded.
fn change(row: &SizeRow) -> String {
    let Some(previous) = row.previous else { return "new".to_owned() };
    let is_loaded = previous.memory > 0 || row.weight.memory > 0;
    let measure = if is_loaded { LOADED } else { FILE };
    signed((measure.of)(previous), (measure.of)(row.weight))
}
