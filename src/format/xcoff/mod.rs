//! XCOFF, the format of AIX.

mod header;
pub(super) mod reloc;
mod symbol;

pub(super) use header::{parse, recognises};

pub struct Xcoff {
    pub is_64: bool,
}
