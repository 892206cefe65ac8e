//! A place as text: `table+0x14`, `"good morning"` or `.rodata+0x20`, with `?` for a guess.
//!
//! A listing has millions of these, in columns. So a label knows its width before it is written, and
//! borrows its text.

use std::borrow::Cow;
use std::fmt;

use super::{TextSink, hex_width, push_offset};
use crate::model::{Outer, is_plain, terminal_text};

/// Text shows this much of a literal.
const SHOWN_LITERAL_SIZE: usize = 40;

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
        if is_plain(name) { Self::plain(name) } else { Self::unusual(name) }
    }

    #[cold]
    fn unusual(name: &'a [u8]) -> Self {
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

    /// The same for a string of printable ASCII.
    #[inline(always)]
    pub(super) fn of_plain_literal(string: &'a [u8]) -> Self {
        match string.split_at_checked(SHOWN_LITERAL_SIZE) {
            Some((shown, [_, ..])) => Self { form: LabelForm::CutLiteral, ..Self::plain(shown) },
            _ => Self { form: LabelForm::Literal, ..Self::plain(string) },
        }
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
        if self.is_plain {
            self.push_around(self.text, out);
        } else {
            self.push_around(terminal_text(self.text).as_bytes(), out);
        }
    }

    /// The same for a label that is known to be plain.
    #[inline(always)]
    pub fn push_plain(&self, out: &mut impl TextSink) {
        self.push_around(self.text, out);
    }

    #[inline(always)]
    fn push_around(&self, text: &[u8], out: &mut impl TextSink) {
        if self.form != LabelForm::Name {
            out.put(b"\"");
        }
        out.put(text);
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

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
