//! Keeps output from being taken for a command by the CI runner that logs it.
//!
//! GitHub's runner obeys `::name::` after any indentation and `##[name]` anywhere in a line. Azure
//! and TeamCity obey `##vso[` and `##teamcity[`. Escaping each name would not do, since two harmless
//! names can form a command side by side, so this watches the stream itself. It spells the last
//! character of such an opening as `\u003a` or `\u005b`. In JSON an opening can only lie inside a
//! string, where the escape means the same character.

use std::io::{self, Write};

/// So many bytes are tested at once for whether they need a closer look.
const BLOCK_SIZE: usize = 128;

/// How much of a command's opening the latest bytes are.
#[derive(Clone, Copy, Default, PartialEq)]
enum Seen {
    /// Only indentation since the line began.
    #[default]
    LineStart,
    FirstColon,
    OneHash,
    /// `##`, and any letters after it.
    Hashes,
    Nothing,
}

/// The state of one stream.
#[derive(Default)]
pub struct CommandGuard {
    seen: Seen,
}

impl CommandGuard {
    /// Writes the next `bytes` of the stream to `out`, with each command defused.
    pub fn write(&mut self, out: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
        let (mut written, mut position) = (0, 0);
        let mut suspect_end = 0;
        while position < bytes.len() {
            if self.seen == Seen::Nothing && position >= suspect_end {
                let harmless = &bytes[position..][..harmless_size(&bytes[position..])];
                suspect_end = position + harmless.len() + BLOCK_SIZE;
                position += memchr::memrchr(b'\n', harmless).unwrap_or(0);
            }
            if self.seen == Seen::Nothing {
                let Some(distance) = memchr::memchr2(b'\n', b'#', &bytes[position..]) else {
                    break;
                };
                position += distance;
            }
            let byte = bytes[position];
            if matches!((self.seen, byte), (Seen::FirstColon, b':') | (Seen::Hashes, b'[')) {
                out.write_all(&bytes[written..position])?;
                write!(out, "\\u{byte:04x}")?;
                written = position + 1;
            }
            self.seen = self.seen.after(byte);
            position += 1;
        }
        out.write_all(&bytes[written..])
    }
}

/// The size of the first blocks of `bytes` in which no colon follows indentation, and no hash a hash.
fn harmless_size(bytes: &[u8]) -> usize {
    // Without branches the compiler tests many bytes at once.
    let is_suspect = |(&before, &byte): (&u8, &u8)| {
        // With a sign, the bytes beyond ASCII come before the blanks, and a hash comes soon after those.
        let may_lead = before.cast_signed() <= b'#'.cast_signed();
        may_lead & ((byte == b':') | (byte == b'#'))
    };
    let blocks =
        bytes.as_chunks::<BLOCK_SIZE>().0.iter().zip(bytes[1..].as_chunks::<BLOCK_SIZE>().0);
    let harmless = blocks.take_while(|(before, block)| {
        !before.iter().zip(*block).fold(false, |any, pair| any | is_suspect(pair))
    });
    harmless.count() * BLOCK_SIZE
}

impl Seen {
    fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (_, b'\n') => Self::LineStart,
            // A runner trims Unicode's spaces too, and its comparisons skip invisible characters.
            (_, 0x80..) | (Self::LineStart, b' ' | b'\t') => self,
            (Self::LineStart, b':') => Self::FirstColon,
            (Self::OneHash | Self::Hashes, b'#') => Self::Hashes,
            (_, b'#') => Self::OneHash,
            (Self::Hashes, b'a'..=b'z' | b'A'..=b'Z') => Self::Hashes,
            _ => Self::Nothing,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn guarded(text: &str, piece_size: usize) -> String {
        let (mut guard, mut out) = (CommandGuard::default(), Vec::new());
        for piece in text.as_bytes().chunks(piece_size) {
            guard.write(&mut out, piece).unwrap();
        }
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn openings_are_defused_and_other_text_is_left() {
        assert_eq!(guarded("a\n \u{3000}::error::x", 64), "a\n \u{3000}:\\u003aerror::x");
        assert_eq!(guarded("a ###[error] ##vso[x]", 64), r"a ###\u005berror] ##vso\u005bx]");
        let harmless = "## Title\nstd::vector #[derive] a[0]\n: b\n";
        assert_eq!(guarded(harmless, 64), harmless);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn passing_over_blocks_changes_nothing(
            runs in prop::collection::vec(("[a\n]{0,300}", "[#\\[: \t\né]{0,6}"), 0..12),
        ) {
            let text: String = runs.into_iter().map(|(plain, odd)| plain + &odd).collect();
            prop_assert_eq!(guarded(&text, usize::MAX), guarded(&text, 1));
        }

        #[test]
        fn no_command_gets_through_however_the_text_is_cut(
            characters in prop::collection::vec(prop::sample::select(vec!['#', '[', ':', ' ', '\n', 'a']), 0..40),
            piece_size in 1..8usize,
        ) {
            let text = String::from_iter(characters);
            let log = guarded(&text, piece_size);
            prop_assert!(!log.contains("##["));
            prop_assert!(!log.lines().any(|line| line.trim_start().starts_with("::")));

            let json = guarded(&serde_json::to_string(&[&text]).unwrap(), piece_size);
            prop_assert_eq!(serde_json::from_str::<[String; 1]>(&json).unwrap(), [text]);
        }
    }
}
