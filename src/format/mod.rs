//! File formats. Start with [`Magic`] to learn what a file is, and [`Binary`] to read it.
//! `questions.rs` has what other modules ask of a binary, so that they need not know its format.
//!
//! A reader returns what it understood and records damage with [`Binary::warn`]. Only a file whose
//! first header is unreadable fails outright.

mod address_map;
mod binary;
mod bitcode;
pub mod coff;
mod collector;
mod compressed;
mod contents;
pub mod elf;
pub mod goobj;
mod intermediate;
mod keeping;
pub mod loading;
mod lto;
pub mod macho;
mod magic;
mod overlay;
pub mod pe;
mod plan9;
mod questions;
mod regions;
mod relocations;
mod tables;
#[cfg(test)]
mod tests;
mod warnings;
pub mod wasm;
pub mod xcoff;

pub use binary::Binary;
use binary::Detail;
pub use bitcode::{Bitcode, BitcodeSymbols};
pub use contents::PEEK_SIZE;
pub use intermediate::{IntermediateState, IntermediateSymbol};
pub use lto::is_slim_lto;
pub use magic::{HEAD_SIZE, Magic, START_SIZE};
pub use overlay::Overlay;
pub use questions::ThreadTemplate;
pub use regions::{Region, RegionContent};
pub use relocations::Relocations;
pub use warnings::Warnings;

use crate::model::ByteOrder;

fn byte_order(endian: object::Endianness) -> ByteOrder {
    match endian {
        object::Endianness::Little => ByteOrder::Little,
        object::Endianness::Big => ByteOrder::Big,
    }
}
