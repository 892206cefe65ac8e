//! Names are bytes from a file. These functions keep them text wherever they are shown.

use std::borrow::Cow;
use std::fmt::Write;

use super::is_plain;

/// The bytes before the first NUL, or all of them.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// Escapes whatever could move the cursor, start a line or reorder what a reader sees.
pub fn terminal_text(name: &[u8]) -> Cow<'_, str> {
    if is_plain(name)
        && let Ok(text) = str::from_utf8(name)
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_ascii_control() {
                text.extend((character as u8).escape_ascii().map(char::from));
            } else if character.is_control() || changes_layout(character) {
                text.extend(character.escape_unicode());
            } else {
                text.push(character);
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    Cow::Owned(text)
}

/// Unicode's line separators and bidirectional controls.
fn changes_layout(character: char) -> bool {
    matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Valid UTF-8 from which the bytes can be recovered: a stray byte becomes U+FFFD and its two hex
/// digits. A U+FFFD in the name is spelt as its three bytes, so no two names look the same.
pub fn json_text(name: &[u8]) -> Cow<'_, str> {
    const MARK: char = char::REPLACEMENT_CHARACTER;
    if let Ok(text) = str::from_utf8(name)
        && (text.is_ascii() || !text.contains(MARK))
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        text += &chunk.valid().replace(MARK, "\u{fffd}ef\u{fffd}bf\u{fffd}bd");
        for byte in chunk.invalid() {
            let _ = write!(text, "{MARK}{byte:02x}");
        }
    }
    Cow::Owned(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn controls_and_stray_bytes_are_escaped_for_a_terminal() {
        assert_eq!(terminal_text(b"a\x1b[2J\nb\xe9"), r"a\x1b[2J\nb\xe9");
        assert_eq!(terminal_text("é\u{9b}\u{202e}".as_bytes()), r"é\u{9b}\u{202e}");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn json_text_gives_the_bytes_back(pieces in prop::collection::vec(
            prop_oneof![Just("\u{fffd}".as_bytes().to_vec()), Just(b"e9".to_vec()), any::<[u8; 2]>().prop_map(Vec::from)],
            0..8,
        )) {
            let name = pieces.concat();
            let text = json_text(&name);
            let mut runs = text.split('\u{fffd}');
            let mut recovered = runs.next().unwrap().as_bytes().to_vec();
            for run in runs {
                recovered.push(u8::from_str_radix(&run[..2], 16).unwrap());
                recovered.extend(run[2..].bytes());
            }
            prop_assert_eq!(recovered, name);
        }
    }
}
