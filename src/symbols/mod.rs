//! Names for places, and places for names. Start with [`Index`].
//!
//! Go's linker folds a sub-symbol into its outer symbol and an offset. [`Index::locate`] walks that
//! relation both ways: outwards to the section or carrier, and inwards to the name that covers the
//! place. A carrier is one symbol that stands for many, as `go:string.*` does for all strings.

mod demangle;
mod extents;
mod finder;
mod frames;
mod go;
mod hex;
mod index;
mod label;
mod lasting;
mod listing;
mod literal;
mod locate;
mod log_line;
mod names;
mod pointee;
mod private;
mod recovered;
mod sink;
mod spans;
mod stray;
mod stubs;

pub use demangle::{demangle, demangled_spellings, without_parameters};
pub use finder::{Finder, Miss};
pub use frames::FrameNamer;
pub use hex::{hex_width, push_hex, push_offset};
pub use index::Index;
pub use label::Label;
pub use lasting::lasting_name;
pub use listing::Answer;
pub use names::Names;
pub use pointee::PointeeLabels;
pub use sink::{Blanks, TextSink};
pub use spans::Span;
