//! Plain data that every other module shares. Nothing here reads a file.

mod address;
mod arch;
mod byte_order;
mod layout;
mod location;
mod name;
mod plain;
mod prefetch;
mod reloc;
mod symbol;

pub use address::{Address, FileOffset, FileRange};
pub use arch::Arch;
pub use byte_order::ByteOrder;
pub use layout::{Format, Kind, Section, SectionKind, Segment};
pub use location::{Location, Name, Outer, Place, Suffix};
pub use name::{json_text, terminal_text, until_nul};
pub use plain::{first_nul, is_plain, plain_start};
pub use prefetch::{PREFETCH_COUNT, prefetch};
pub use reloc::{Extra, Referent, Reloc, Stage};
pub use symbol::{Binding, Home, Symbol, SymbolId, SymbolKind, SymbolVersion, TocRole};
