//! Where the text of a listing's cells goes.

/// A buffer that takes bytes at its end.
pub trait TextSink {
    fn put(&mut self, bytes: &[u8]);

    /// Takes the first `count` of `bytes`. A copy of fixed size needs no call.
    fn put_first(&mut self, bytes: [u8; 8], count: usize);

    fn put_spaces(&mut self, count: usize);
}

impl TextSink for Vec<u8> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn put_first(&mut self, bytes: [u8; 8], count: usize) {
        let end = self.len() + count;
        self.extend_from_slice(&bytes);
        self.truncate(end);
    }

    #[inline]
    fn put_spaces(&mut self, count: usize) {
        self.resize(self.len() + count, b' ');
    }
}

/// Spaces to write over, for text whose size is known. It is twice as fast as a `Vec`, which must be
/// ready to grow at each step.
pub struct Blanks<'a> {
    bytes: &'a mut [u8],
    used: usize,
}

impl Blanks<'_> {
    /// Appends what `fill` writes to `out`. That must be at most `size` bytes.
    #[inline(always)]
    pub fn append(out: &mut Vec<u8>, size: usize, fill: impl FnOnce(&mut Blanks<'_>)) {
        let start = out.len();
        // For what `put_first` writes past its end.
        out.resize(start + size + 8, b' ');
        let mut blanks = Blanks { bytes: &mut out[start..], used: 0 };
        fill(&mut blanks);
        let end = start + blanks.used;
        out.truncate(end);
    }
}

impl TextSink for Blanks<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        let (size, room) = (bytes.len(), &mut self.bytes[self.used..][..bytes.len()]);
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
        self.used += size;
    }

    #[inline(always)]
    fn put_first(&mut self, bytes: [u8; 8], count: usize) {
        self.bytes[self.used..][..8].copy_from_slice(&bytes);
        self.used += count;
        self.bytes[self.used..][..8].copy_from_slice(&[b' '; 8]);
    }

    #[inline(always)]
    fn put_spaces(&mut self, count: usize) {
        self.used += count;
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
                    blanks.put_first(*b"12345678", *count);
                    blanks.put_spaces(*spaces);
                }
            });
            prop_assert_eq!(String::from_utf8(out).unwrap(), format!("start{expected}"));
        }
    }
}
