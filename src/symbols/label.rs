//! A place as text: `table+0x14`, `"good morning"` or `.rodata+0x20`, with `?` for a guess.
//!
//! A listing has millions of these, in columns. So a label knows its width before it is written, and
//! borrows its text.

use std::borrow::Cow;
use std::fmt;

use super::TextSink;
use crate::model::{Outer, terminal_text};

/// Text shows this much of a literal.
const SHOWN_LITERAL_SIZE: usize = 40;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

#[derive(Clone, Copy, PartialEq)]
pub struct Label<'a> {
    text: &'a [u8],
    /// Of `text` as it is shown, in characters.
    text_width: u32,
    /// Otherwise `text` is escaped as it is written.
    is_plain: bool,
    form: LabelForm,
    pub offset: i64,
    pub guess: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum LabelForm {
    Name,
    Literal,
    CutLiteral,
}

impl<'a> Label<'a> {
    /// What stands for no place.
    pub const NONE: Self = Self::plain(b"-");

    /// `text` is printable ASCII.
    pub(super) const fn plain(text: &'a [u8]) -> Self {
        let text_width = text.len() as u32;
        Self { text, text_width, is_plain: true, form: LabelForm::Name, offset: 0, guess: false }
    }

    /// `name` is as a file spells it.
    #[inline(always)]
    pub(super) fn escaped(name: &'a [u8]) -> Self {
        if is_plain(name) {
            return Self::plain(name);
        }
        let text_width = terminal_text(name).chars().count() as u32;
        Self { text_width, is_plain: false, ..Self::plain(name) }
    }

    /// Whether it takes as many bytes as characters.
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// The section or carrier with its offset, or a dash.
    #[inline(always)]
    pub fn of_outer(outer: Option<Outer<'a>>) -> Self {
        match outer {
            Some(outer) => Self { offset: outer.offset, ..Self::escaped(outer.name) },
            None => Self::NONE,
        }
    }

    #[inline(always)]
    pub(super) fn of_literal(string: &'a [u8]) -> Self {
        if string.len() <= SHOWN_LITERAL_SIZE {
            return Self { form: LabelForm::Literal, ..Self::escaped(string) };
        }
        // A character of UTF-8 is not cut in two.
        let following = string[SHOWN_LITERAL_SIZE..].iter().take(3);
        let end = SHOWN_LITERAL_SIZE + following.take_while(|byte| **byte & 0xc0 == 0x80).count();
        let form = if end < string.len() { LabelForm::CutLiteral } else { LabelForm::Literal };
        Self { form, ..Self::escaped(&string[..end]) }
    }

    /// The name without its offset. `None` for a literal.
    pub fn name(&self) -> Option<Cow<'_, str>> {
        (self.form == LabelForm::Name).then(|| terminal_text(self.text))
    }

    /// The count of characters that [`Label::push`] writes.
    #[inline]
    pub fn width(&self) -> usize {
        let quotes = match self.form {
            LabelForm::Name => 0,
            LabelForm::Literal => 2,
            LabelForm::CutLiteral => 5,
        };
        let offset = if self.offset == 0 { 0 } else { 1 + hex_width(self.offset.unsigned_abs()) };
        self.text_width as usize + quotes + offset + usize::from(self.guess)
    }

    #[inline(always)]
    pub fn push(&self, out: &mut impl TextSink) {
        if self.form != LabelForm::Name {
            out.put(b"\"");
        }
        if self.is_plain {
            out.put(self.text);
        } else {
            out.put(terminal_text(self.text).as_bytes());
        }
        match self.form {
            LabelForm::Name => push_offset(out, self.offset),
            LabelForm::Literal => out.put(b"\""),
            LabelForm::CutLiteral => out.put(b"\"..."),
        }
        if self.guess {
            out.put(b"?");
        }
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.push(&mut text);
        formatter.pad(&String::from_utf8_lossy(&text))
    }
}

/// Whether all bytes are printable ASCII.
#[inline]
pub(super) fn is_plain(text: &[u8]) -> bool {
    // A byte that is too low borrows, and one that is too high carries or has its top bit already.
    let is_plain_word = |word: u64| {
        let too_low = word.wrapping_sub(u64::from(b' ') * EACH_BYTE);
        (too_low | word | word.wrapping_add(EACH_BYTE)) & (0x80 * EACH_BYTE) == 0
    };
    if let Some(last) = text.last_chunk() {
        let are_plain = |bytes: &[u8; 8]| is_plain_word(u64::from_le_bytes(*bytes));
        return are_plain(last) && text.as_chunks().0.iter().all(are_plain);
    }
    match (text.first_chunk(), text.last_chunk()) {
        (Some(first), Some(last)) => {
            let [first, last] = [first, last].map(|half| u64::from(u32::from_le_bytes(*half)));
            is_plain_word(first << 32 | last)
        }
        _ => text.iter().all(|byte| (b' '..=b'~').contains(byte)),
    }
}

/// Appends `+0x14` or `-0x4`, and nothing for zero.
#[inline(always)]
pub fn push_offset(out: &mut impl TextSink, offset: i64) {
    if offset != 0 {
        out.put(&[if offset < 0 { b'-' } else { b'+' }]);
        push_hex(out, offset.unsigned_abs());
    }
}

/// The count of characters that [`push_hex`] writes.
#[inline]
pub fn hex_width(value: u64) -> usize {
    "0x".len() + (value | 1).ilog2() as usize / 4 + 1
}

/// Appends `0x1c`. A listing has three numbers on each line, and `write!` would double its time.
#[inline(always)]
pub fn push_hex(out: &mut impl TextSink, value: u64) {
    let digit_count = hex_width(value) - "0x".len();
    let leading = value << (64 - 4 * digit_count);
    out.put(b"0x");
    out.put_first(hex_digits((leading >> 32) as u32), digit_count.min(8));
    if digit_count > 8 {
        out.put_first(hex_digits(leading as u32), digit_count - 8);
    }
}

/// Spreads the eight nibbles over eight bytes, and turns them all into digits at once.
#[inline]
fn hex_digits(value: u32) -> [u8; 8] {
    let mut nibbles = u64::from(value);
    nibbles = (nibbles | nibbles << 16) & 0x0000_ffff_0000_ffff;
    nibbles = (nibbles | nibbles << 8) & 0x00ff_00ff_00ff_00ff;
    nibbles = (nibbles | nibbles << 4) & 0x0f0f_0f0f_0f0f_0f0f;
    let letters = (nibbles + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    (nibbles + u64::from(b'0') * EACH_BYTE + u64::from(b'a' - b'9' - 1) * letters).to_be_bytes()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn hex_is_that_of_the_standard_library(value: u64, shift in 0..64) {
            let mut text = Vec::new();
            push_hex(&mut text, value >> shift);
            prop_assert_eq!(text, format!("{:#x}", value >> shift).into_bytes());
        }

        #[test]
        fn one_byte_anywhere_decides_whether_text_is_plain(
            before in "[ ~]{0,10}",
            byte in prop_oneof![any::<u8>(), 0x1e..=0x21u8, 0x7d..=0x80u8],
            after in "[ ~]{0,10}",
        ) {
            let text = [before.as_bytes(), &[byte], after.as_bytes()].concat();
            prop_assert_eq!(is_plain(&text), byte == b' ' || byte.is_ascii_graphic());
        }

        #[test]
        fn width_counts_the_characters_written(
            text in "[ -~é\\x00-\\x1f]{0,60}",
            offset: i64,
            guess: bool,
        ) {
            let name = Label { offset, guess, ..Label::escaped(text.as_bytes()) };
            for label in [name, Label::of_literal(text.as_bytes())] {
                let written = label.to_string();
                prop_assert_eq!(label.width(), written.chars().count());
                prop_assert!(!written.contains(char::is_control));
            }
        }
    }
}
