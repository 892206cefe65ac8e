//! Relocation records as text and JSON.
