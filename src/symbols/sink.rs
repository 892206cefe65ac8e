//! Where the text of a listing's cells goes.

/// Holds any number with its sign.
pub const ROOM_SIZE: usize = 32;

/// A buffer that takes bytes at its end.
pub trait TextSink {
    fn put(&mut self, bytes: &[u8]);

    /// Lends spaces to `fill`, which says how many bytes it wrote and leaves spaces after those.
    /// Their count is fixed, so writing into them needs no checks.
    fn put_with(&mut self, fill: impl FnOnce(&mut [u8; ROOM_SIZE]) -> usize);

    fn put_spaces(&mut self, count: usize);
}

impl TextSink for Vec<u8> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn put_with(&mut self, fill: impl FnOnce(&mut [u8; ROOM_SIZE]) -> usize) {
        let mut room = [b' '; ROOM_SIZE];
        let size = fill(&mut room);
        self.extend_from_slice(&room[..size]);
    }

    #[inline]
    fn put_spaces(&mut self, count: usize) {
        self.resize(self.len() + count, b' ');
    }
}

/// Spaces to write over, for text whose size is known. It is twice as fast as a `Vec`, which must be
/// ready to grow at each step.
pub struct Blanks<'a> {
    unused: &'a mut [u8],
}

impl<'a> Blanks<'a> {
    /// Appends what `fill` writes to `out`. That must be at most `size` bytes.
    #[inline(always)]
    pub fn append(out: &mut Vec<u8>, size: usize, fill: impl FnOnce(&mut Blanks<'_>)) {
        let start = out.len();
        out.resize(start + size + ROOM_SIZE, b' ');
        let mut blanks = Blanks { unused: &mut out[start..] };
        fill(&mut blanks);
        let unused_size = blanks.unused.len();
        out.truncate(out.len() - unused_size);
    }

    #[inline(always)]
    fn take(&mut self, size: usize) -> &'a mut [u8] {
        let (taken, rest) = std::mem::take(&mut self.unused).split_at_mut(size);
        self.unused = rest;
        taken
    }
}

impl TextSink for Blanks<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        let (size, room) = (bytes.len(), self.take(bytes.len()));
        // Two copies of fixed size that overlap take less time than a call.
        match size {
            16..=32 => {
                room[..16].copy_from_slice(&bytes[..16]);
                room[size - 16..].copy_from_slice(&bytes[size - 16..]);
            }
            8..16 => {
                room[..8].copy_from_slice(&bytes[..8]);
                room[size - 8..].copy_from_slice(&bytes[size - 8..]);
            }
            4..8 => {
                room[..4].copy_from_slice(&bytes[..4]);
                room[size - 4..].copy_from_slice(&bytes[size - 4..]);
            }
            _ => room.copy_from_slice(bytes),
        }
    }

    #[inline(always)]
    fn put_with(&mut self, fill: impl FnOnce(&mut [u8; ROOM_SIZE]) -> usize) {
        let size = fill(self.unused.first_chunk_mut().expect("there is room past the text"));
        self.take(size);
    }

    #[inline(always)]
    fn put_spaces(&mut self, count: usize) {
        self.take(count);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn blanks_hold_what_was_put(
            pieces in prop::collection::vec(("[a-z]{0,40}", 0..=8usize, 0..12usize), 0..5),
        ) {
            let spelt = |(text, count, spaces): &(String, usize, usize)| {
                format!("{text}{}{:spaces$}", &"12345678"[..*count], "")
            };
            let expected: String = pieces.iter().map(spelt).collect();
            let mut out = b"start".to_vec();
            Blanks::append(&mut out, expected.len(), |blanks| {
                for (text, count, spaces) in &pieces {
                    blanks.put(text.as_bytes());
                    blanks.put_with(|room| {
                        room[..*count].copy_from_slice(&b"12345678"[..*count]);
                        *count
                    });
                    blanks.put_spaces(*spaces);
                }
            });
            prop_assert_eq!(String::from_utf8(out).unwrap(), format!("start{expected}"));
        }
    }
}
