//! Plain data that every other module shares. Nothing here reads a file.

mod address;
mod arch;
mod byte_order;
mod layout;
mod name;
mod symbol;

pub use address::{Address, FileOffset, FileRange};
pub use arch::Arch;
pub use byte_order::ByteOrder;
pub use layout::{Format, Kind, Section, SectionKind, Segment};
pub use name::{json_text, terminal_text, until_nul};
pub use symbol::{Binding, Home, Symbol, SymbolKind};
