//! Takes a file apart that counts as one binary and is made of several.

use anyhow::{Error, Result};

use super::Unopened;
use super::kinds::{ContainerKind, KINDS};
use crate::format::{self, Magic};
use crate::model::terminal_text;
use crate::source::Source;

/// Most of a part is wanted, so one up to this size is read at once.
const SMALL_PART_SIZE: u64 = 96 << 10;

/// One executable, library or object of a file, ready for `Binary::parse`.
pub struct Part {
    /// Its name in a static library, or its place in a Wasm component.
    pub member: Option<Vec<u8>>,
    pub source: Source,
}

/// Visits the file itself, or each slice of a universal file, member of a static library and
/// module of a Wasm component.
///
/// Damage to a container is visited in its place. So is code that cannot be read, such as bitcode:
/// that error is an [`Unopened`].
pub fn for_each_part<E>(
    source: &Source,
    visit: &mut impl FnMut(Result<Part>) -> Result<(), E>,
) -> Result<(), E> {
    split(Part { member: None, source: source.window(source.whole()) }, KINDS, visit)
}

/// Only the kinds after a part's own are tried on its parts, so a file cannot contain itself for ever.
fn split<E>(
    part: Part,
    kinds: &[ContainerKind],
    visit: &mut impl FnMut(Result<Part>) -> Result<(), E>,
) -> Result<(), E> {
    let own_magic = match Magic::of(&part.source) {
        Ok(magic) => magic,
        Err(cause) => return visit(Err(cause)),
    };
    let composites = kinds.iter().map_while(|kind| match kind {
        ContainerKind::Composite { magic, parts } => Some((*magic, parts)),
        _ => None,
    });
    for (position, (magic, parts)) in composites.enumerate() {
        if own_magic != Some(magic) {
            continue;
        }
        let outer = part.source.for_hopping_lightly();
        return parts(&outer).try_for_each(|inner| match inner {
            Ok(mut inner) => {
                if inner.source.size() <= SMALL_PART_SIZE {
                    inner.source = inner.source.into_memory();
                }
                split(inner, &kinds[position + 1..], visit)
            }
            Err(cause) => visit(Err(cause)),
        });
    }
    if format::is_slim_lto(&part.source) {
        let cause = Error::new(Unopened::SlimLto);
        visit(Err(match &part.member {
            Some(name) => cause.context(format!("member {}", terminal_text(name))),
            None => cause,
        }))?;
    }
    visit(Ok(part))
}
