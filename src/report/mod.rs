//! Output formats. The JSON types live here, apart from the data that they are made from, because
//! their fields are a promise.

pub mod audit;
pub mod deps;
pub mod diff;
pub mod dot;
mod frames;
pub mod json;
pub mod link;
mod location;
mod markdown;
mod palette;
pub mod refs;
pub mod relocs;
pub mod sbom;
mod shorten;
pub mod size;
pub mod symbols;
mod table;
pub mod version;

pub use palette::Palette;
use palette::Tone;

/// `1 file`, `2 files`, `3 binaries`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match (count.try_into().unwrap_or(u64::MAX), noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (count, Some(stem)) => format!("{count} {stem}ies"),
        (count, None) => format!("{count} {noun}s"),
    }
}
