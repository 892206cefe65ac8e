//! Finds printable ASCII, and the ends of names, a word at a time.
//!
//! Most names and literals are a few words long, and a call to `memchr` would cost more than the search.

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const TOP_BITS: u64 = 0x80 * EACH_BYTE;

/// The lowest top bit that this sets is that of the first byte that is not printable ASCII. A byte that is
/// too low borrows, and one that is too high carries or has its top bit already.
#[inline(always)]
fn unprintable_bits(word: u64) -> u64 {
    let too_low = word.wrapping_sub(u64::from(b' ') * EACH_BYTE);
    (too_low | word | word.wrapping_add(EACH_BYTE)) & TOP_BITS
}

fn is_plain_byte(byte: &u8) -> bool {
    (b' '..=b'~').contains(byte)
}

/// Whether all bytes are printable ASCII.
#[inline]
pub fn is_plain(text: &[u8]) -> bool {
    if let Some(last) = text.last_chunk::<16>() {
        // Without an early exit the compiler tests all of a block's bytes at once.
        let are_plain =
            |block: &[u8; 16]| block.iter().fold(true, |all, byte| all & is_plain_byte(byte));
        return are_plain(last) && text.as_chunks().0.iter().all(are_plain);
    }
    if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        let [first, last] = [first, last].map(|word| unprintable_bits(u64::from_le_bytes(*word)));
        return first | last == 0;
    }
    if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        let [first, last] = [first, last].map(|half| u64::from(u32::from_le_bytes(*half)));
        return unprintable_bits(first << 32 | last) == 0;
    }
    text.iter().all(is_plain_byte)
}

/// The printable ASCII with which `bytes` start.
#[inline]
pub fn plain_start(bytes: &[u8]) -> &[u8] {
    let (words, rest) = bytes.as_chunks();
    for (position, word) in words.iter().enumerate() {
        let bits = unprintable_bits(u64::from_le_bytes(*word));
        if bits != 0 {
            return &bytes[..8 * position + bits.trailing_zeros() as usize / 8];
        }
    }
    &bytes[..8 * words.len() + rest.iter().take_while(|byte| is_plain_byte(byte)).count()]
}

/// The position of the first NUL, which is likely to be among the first bytes.
#[inline(always)]
pub fn first_nul(bytes: &[u8]) -> Option<usize> {
    if let Some(word) = bytes.first_chunk() {
        let word = u64::from_le_bytes(*word);
        let zero_bits = word.wrapping_sub(EACH_BYTE) & !word & TOP_BITS;
        if zero_bits != 0 {
            return Some(zero_bits.trailing_zeros() as usize / 8);
        }
    }
    memchr::memchr(0, bytes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn words_give_the_answers_of_single_bytes(
            before in "[ ~]{0,24}",
            byte in prop_oneof![any::<u8>(), 0..=1u8, 0x1e..=0x21u8, 0x7d..=0x80u8],
            after in "[ ~]{0,10}|[\\x00\\x01é~]{0,10}",
        ) {
            let text = [before.as_bytes(), &[byte], after.as_bytes()].concat();
            let plain_count = text.iter().take_while(|byte| is_plain_byte(byte)).count();
            prop_assert_eq!(plain_start(&text).len(), plain_count);
            prop_assert_eq!(is_plain(&text), plain_count == text.len());
            prop_assert_eq!(first_nul(&text), text.iter().position(|byte| *byte == 0));
        }
    }
}
