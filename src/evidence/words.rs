//! A search for many long texts at once, which looks at only every fourth position.
//!
//! Wherever a text of seven bytes lies, it covers one aligned word of four. So each text is filed under
//! its first four such words, and a word of the data that no text has rules out four positions. Half a
//! gigabyte is searched for a `/usr`, and on some processors this takes half of aho-corasick's time.

use foldhash::HashMap;

const WORD_SIZE: usize = 4;
/// The shortest text that can be found.
pub const MIN_TEXT_SIZE: usize = 2 * WORD_SIZE - 1;
/// So many bytes are tested without a branch.
const BLOCK_SIZE: usize = 8 * WORD_SIZE;
/// The filter fits the processor's first cache.
const HASH_BITS: u32 = 15;

type Word = [u8; WORD_SIZE];

pub struct WordSearcher {
    /// By a word's hash: whether some text may have it.
    filter: Box<[bool; 1 << HASH_BITS]>,
    candidates: HashMap<Word, Vec<Candidate>>,
}

/// A text that has a certain word.
struct Candidate {
    number: usize,
    text: Vec<u8>,
    /// Where it has the word.
    distance: usize,
}

impl WordSearcher {
    /// `None` if a text is shorter than [`MIN_TEXT_SIZE`].
    pub fn new(texts: &[Vec<u8>]) -> Option<Self> {
        let mut searcher =
            Self { filter: Box::new([false; 1 << HASH_BITS]), candidates: HashMap::default() };
        for (number, text) in texts.iter().enumerate() {
            // The furthest first, so that a text's hits ascend.
            for distance in (0..WORD_SIZE).rev() {
                let word: Word = *text.get(distance..)?.first_chunk()?;
                searcher.filter[hash(&word)] = true;
                let candidate = Candidate { number, text: text.clone(), distance };
                searcher.candidates.entry(word).or_default().push(candidate);
            }
        }
        Some(searcher)
    }

    /// Gives `visit` the number and the start of each text that lies in `data`.
    pub fn search(&self, data: &[u8], mut visit: impl FnMut(usize, usize)) {
        let (blocks, rest) = data.as_chunks::<BLOCK_SIZE>();
        for (number, block) in blocks.iter().enumerate() {
            let words = block.as_chunks().0.iter();
            if words.fold(false, |any, word| any | self.filter[hash(word)]) {
                self.search_closely(data, number * BLOCK_SIZE, block, &mut visit);
            }
        }
        self.search_closely(data, data.len() - rest.len(), rest, &mut visit);
    }

    /// `block` lies at `block_start` in `data`.
    #[inline(never)]
    fn search_closely(
        &self,
        data: &[u8],
        block_start: usize,
        block: &[u8],
        visit: &mut impl FnMut(usize, usize),
    ) {
        for (word, position) in block.as_chunks().0.iter().zip((block_start..).step_by(WORD_SIZE)) {
            if !self.filter[hash(word)] {
                continue;
            }
            for Candidate { number, text, distance } in
                self.candidates.get(word).into_iter().flatten()
            {
                if let Some(start) = position.checked_sub(*distance)
                    && data[start..].starts_with(text)
                {
                    visit(*number, start);
                }
            }
        }
    }
}

/// Knuth's multiplicative hash.
#[inline]
fn hash(word: &Word) -> usize {
    (u32::from_le_bytes(*word).wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_of_six_bytes_is_refused() {
        assert!(WordSearcher::new(&[b"/rustc".to_vec()]).is_none());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn each_text_is_found_wherever_it_lies_and_in_order(
            texts in prop::collection::vec("[ab]{7,9}", 1..20),
            data in "(a{0,12}[ab]{0,12}){0,12}",
        ) {
            let texts: Vec<Vec<u8>> = texts.into_iter().map(String::into_bytes).collect();
            let mut found = vec![Vec::new(); texts.len()];
            let searcher = WordSearcher::new(&texts).unwrap();
            searcher.search(data.as_bytes(), |number, start| found[number].push(start));
            for (text, found) in texts.iter().zip(found) {
                let is_start = |start: &usize| data.as_bytes()[*start..].starts_with(text);
                prop_assert_eq!(found, Vec::from_iter((0..data.len()).filter(is_start)));
            }
        }
    }
}
