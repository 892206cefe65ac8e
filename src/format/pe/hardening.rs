//! The marks that hardening leaves.
