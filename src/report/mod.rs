//! Output formats. The JSON types live here, apart from the data that they are made from, because
//! their fields are a promise.

pub mod audit;
pub mod deps;
pub mod dot;
pub mod json;
mod palette;
pub mod refs;
pub mod relocs;
pub mod symbols;
pub mod version;

pub use palette::Palette;
