//! References between symbols.
