//! Folding, computing, applying and verifying relocations.
