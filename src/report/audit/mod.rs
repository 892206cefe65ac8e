//! The reports of `audit`.
