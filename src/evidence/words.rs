//! A search for many long texts at once, which looks at only one position in `STRIDE`.
//!
//! Take a word of four bytes from the data at every eighth position. Wherever a text of eleven bytes
//! lies, it covers one of them. So each text is filed under its first eight words, and a word of the
//! data that no text has rules out eight positions. Half a gigabyte is searched for a `/usr`, and this
//! takes a quarter of aho-corasick's time.

use foldhash::HashMap;

const WORD_SIZE: usize = 4;
/// So many bytes are tested without a branch.
const BLOCK_SIZE: usize = 64;
/// The filter fits the processor's first cache.
const HASH_BITS: u32 = 15;

type Word = [u8; WORD_SIZE];

/// `STRIDE` divides [`BLOCK_SIZE`], and is at least a word's size.
pub struct WordSearcher<const STRIDE: usize> {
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

impl<const STRIDE: usize> WordSearcher<STRIDE> {
    /// The shortest text that can be found.
    pub const MIN_TEXT_SIZE: usize = STRIDE + WORD_SIZE - 1;

    /// For those of `texts` that are long enough. They keep their numbers.
    pub fn new(texts: &[Vec<u8>]) -> Self {
        let mut searcher =
            Self { filter: Box::new([false; 1 << HASH_BITS]), candidates: HashMap::default() };
        for (number, text) in texts.iter().enumerate() {
            let Some(start) = text.get(..Self::MIN_TEXT_SIZE) else { continue };
            // The furthest first, so that a text's hits ascend.
            for (distance, word) in start.array_windows().enumerate().rev() {
                searcher.filter[hash(word)] = true;
                let candidate = Candidate { number, text: text.clone(), distance };
                searcher.candidates.entry(*word).or_default().push(candidate);
            }
        }
        searcher
    }

    /// Gives `visit` the number and the start of each text that lies in `data`.
    pub fn search(&self, data: &[u8], mut visit: impl FnMut(usize, usize)) {
        let (blocks, rest) = data.as_chunks::<BLOCK_SIZE>();
        for (number, block) in blocks.iter().enumerate() {
            if Self::words(block).fold(false, |any, word| any | self.filter[hash(word)]) {
                self.search_closely(data, number * BLOCK_SIZE, block, &mut visit);
            }
        }
        self.search_closely(data, data.len() - rest.len(), rest, &mut visit);
    }

    #[inline]
    fn words(block: &[u8]) -> impl Iterator<Item = &Word> {
        block.chunks(STRIDE).filter_map(<[u8]>::first_chunk)
    }

    /// `block` lies at `block_start` in `data`.
    #[inline]
    fn search_closely(
        &self,
        data: &[u8],
        block_start: usize,
        block: &[u8],
        visit: &mut impl FnMut(usize, usize),
    ) {
        // A bit for each word, since a branch on each would be mispredicted.
        let bits =
            Self::words(block).zip(0..).map(|(word, n)| u32::from(self.filter[hash(word)]) << n);
        let mut suspects: u32 = bits.sum();
        while suspects != 0 {
            let position = block_start + suspects.trailing_zeros() as usize * STRIDE;
            suspects &= suspects - 1;
            let word = &data[position..][..WORD_SIZE];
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
