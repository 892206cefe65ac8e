//! Strings, which have no name of their own.

use std::ops::Range;

use memchr::memmem;

use super::Index;
use crate::format::{Binary, PEEK_SIZE};
use crate::model::{Format, Place, SectionKind, is_plain, plain_start, until_nul};

/// A longer literal is cut here, or many references to one would fill the output.
const MAX_SIZE: usize = PEEK_SIZE;
/// Shorter runs of text turn up by chance in other data.
const MIN_LIKELY_SIZE: usize = 4;

/// The string at `place`, in a section that holds only strings.
pub fn at<'a>(binary: &'a Binary<'_>, place: Place) -> Option<&'a [u8]> {
    let near = binary.glance(place);
    (!near.is_empty()).then(|| c_string(binary, place, near))
}

/// The string at `place` among other constants, if the bytes look like one.
pub fn likely_at<'a>(binary: &'a Binary<'_>, place: Place) -> Option<&'a [u8]> {
    if !may_hold_strings(binary, place) {
        return None;
    }
    let near = binary.glance(place);
    if !near.first_chunk::<MIN_LIKELY_SIZE>()?.iter().all(is_printable) {
        return None;
    }
    Some(c_string(binary, place, near)).filter(|string| is_text(string))
}

/// What both of those give for the usual string: short, of printable ASCII and ended by NUL.
#[inline(always)]
pub fn plain_at<'a>(binary: &'a Binary<'_>, place: Place) -> Option<&'a [u8]> {
    let near = binary.glance(place);
    let string = plain_start(&near[..near.len().min(MAX_SIZE)]);
    (near.get(string.len()) == Some(&0) && string.len() >= MIN_LIKELY_SIZE).then_some(string)
}

/// The text at `target`, if the word after the pointer at `site` may be its length.
pub fn counted<'a>(binary: &'a Binary<'_>, site: Place, target: Place) -> Option<&'a [u8]> {
    if binary.region(site).kind == SectionKind::Code || !may_hold_strings(binary, target) {
        return None;
    }
    let word = binary.pointer_size;
    let length = binary.byte_order.read(binary.glance(site), word, word)?;
    if !(1..=MAX_SIZE as u64).contains(&length) {
        return None;
    }
    let near = binary.glance(target).get(..length as usize);
    near.or_else(|| binary.peek(target).get(..length as usize)).filter(|string| is_text(string))
}

/// Whether Go or Rust built the file.
pub fn has_counted_strings(index: &Index<'_, '_>) -> bool {
    let binary = index.binary;
    let comment = binary.section(".comment").map(|section| section.file.take(MAX_SIZE as u64));
    let comment = binary.surviving_bytes(comment.unwrap_or_default());
    !index.extents.carriers.all().is_empty()
        || binary.sections.iter().any(|section| section.name.ends_with(b"gopclntab"))
        || memmem::find(comment, b"rustc version").is_some()
}

/// The parts of a Wasm object's data that hold only strings.
pub fn string_segments(binary: &Binary<'_>) -> Vec<Range<u64>> {
    binary.as_wasm().map(|module| module.string_segments(binary)).unwrap_or_default()
}

/// `near` is what a glance at `place` shows.
fn c_string<'a>(binary: &'a Binary<'_>, place: Place, near: &'a [u8]) -> &'a [u8] {
    let start = |bytes: &'a [u8]| until_nul(&bytes[..bytes.len().min(MAX_SIZE)]);
    let string = start(near);
    if string.len() < near.len() { string } else { start(binary.peek(place)) }
}

#[inline(always)]
pub fn may_hold_strings(binary: &Binary<'_>, place: Place) -> bool {
    let region = binary.region(place);
    match binary.format() {
        Format::Wasm => region.kind == SectionKind::Writable,
        // Constants follow the code, all of which has names until it is linked.
        Format::Xcoff => region.kind == SectionKind::Code && !binary.is_linked(),
        _ => region.kind == SectionKind::ReadOnly && !region.name.starts_with(b".eh_frame"),
    }
}

fn is_printable(byte: &u8) -> bool {
    *byte >= b' ' && *byte != 0x7f || matches!(byte, b'\t' | b'\n' | b'\r' | 0x1b)
}

fn is_text(bytes: &[u8]) -> bool {
    is_plain(bytes) || bytes.iter().all(is_printable) && str::from_utf8(bytes).is_ok()
}
