//! The outer-symbol index.
