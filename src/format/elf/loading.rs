//! What the loader reads to find libraries and bind symbols.
