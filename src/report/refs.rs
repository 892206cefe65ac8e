//! The reports of `refs` and `why`.
