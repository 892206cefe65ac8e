//! Needed libraries and bindings as text, JSON and DOT.
