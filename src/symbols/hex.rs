//! Numbers as text. A listing has three on each line, and `write!` would double its time.

use super::TextSink;

/// The two digits of each byte.
const DIGIT_PAIRS: [[u8; 2]; 256] = {
    let digits = b"0123456789abcdef";
    let mut pairs = [[0; 2]; 256];
    let mut byte = 0;
    while byte < pairs.len() {
        pairs[byte] = [digits[byte >> 4], digits[byte & 0xf]];
        byte += 1;
    }
    pairs
};

/// Appends `+0x14` or `-0x4`, and nothing for zero.
#[inline(always)]
pub fn push_offset(out: &mut impl TextSink, offset: i64) {
    if offset != 0 {
        out.put_with(|room| {
            room[0] = if offset < 0 { b'-' } else { b'+' };
            1 + write_hex(&mut room[1..], offset.unsigned_abs())
        });
    }
}

/// Appends `0x1c`.
#[inline(always)]
pub fn push_hex(out: &mut impl TextSink, value: u64) {
    out.put_with(|room| write_hex(room, value));
}

/// The count of characters that [`push_hex`] writes.
#[inline]
pub fn hex_width(value: u64) -> usize {
    "0x".len() + digit_count(value)
}

#[inline]
fn digit_count(value: u64) -> usize {
    (value | 1).ilog2() as usize / 4 + 1
}

/// Gives the number's width. Digits are written eight at a time, and those too many are blanked again.
#[inline(always)]
fn write_hex(room: &mut [u8], value: u64) -> usize {
    let count = digit_count(value);
    let bytes = (value << (64 - 4 * count)).to_be_bytes();
    let (prefix, digits) = room.split_at_mut(2);
    prefix.copy_from_slice(b"0x");
    write_digits(digits, &bytes[..4]);
    if count > 8 {
        write_digits(&mut digits[8..], &bytes[4..]);
    }
    digits[count..][..8].copy_from_slice(&[b' '; 8]);
    prefix.len() + count
}

#[inline(always)]
fn write_digits(room: &mut [u8], bytes: &[u8]) {
    for (pair, byte) in room.as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = DIGIT_PAIRS[usize::from(*byte)];
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::symbols::Blanks;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn hex_is_that_of_the_standard_library(value: u64, shift in 0..64) {
            let mut text = Vec::new();
            Blanks::append(&mut text, 40, |blanks| {
                push_hex(blanks, value >> shift);
                blanks.put_spaces(20);
            });
            prop_assert_eq!(text, format!("{:#x}{:20}", value >> shift, "").into_bytes());
        }
    }
}
