//! What a binary records about its own source and functions: DWARF, PDB and Go's line table.
//!
//! [`compilation_units`] says which compiler built which source file, and [`for_each_source_path`]
//! gives the paths that DWARF holds. Neither keeps `.debug_info` in memory. [`DebugFinder`] finds
//! separate debug files, and [`Lines`] turns a place into its source lines.

mod abbreviation;
mod budget;
mod code_size;
mod files;
pub mod go_line_table;
mod go_module;
mod lines;
mod paths;
mod relocate;
mod root_entry;
mod sections;
mod units;
pub mod unwind;
mod window;

pub use files::{DebugFinder, build_id, mini_debug_info};
pub use go_module::GoModule;
pub use lines::{DebugNote, DebugSources, Frame, Lines};
pub use paths::for_each_source_path;
pub use units::{CompilationUnit, DebugInfo, compilation_units};
