//! Symbols and answers to queries as text and JSON.
