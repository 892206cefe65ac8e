//! Graphviz's DOT language.
