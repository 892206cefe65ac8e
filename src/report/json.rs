//! What every JSON Lines record shares.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use crate::model::{Arch, json_text};
use crate::scan::Origin;

/// The fields that say which binary a record is about.
#[derive(Serialize)]
pub struct Subject<'a> {
    pub path: Cow<'a, str>,
    pub member: Option<Cow<'a, str>>,
    pub arch: Option<&'static str>,
}

impl<'a> Subject<'a> {
    pub fn new(origin: &'a Origin, arch: Option<Arch>) -> Self {
        Self {
            path: json_text(origin.path_bytes()),
            member: origin.member.as_deref().map(json_text),
            arch: arch.map(Arch::name),
        }
    }
}

pub fn write_line(out: &mut impl Write, record: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, record)?;
    out.write_all(b"\n")
}
