//! LLVM's bitstream: nested blocks of records, whose fields are packed bit by bit.
//!
//! Each block states its length, so a reader steps over those that it does not want. Abbreviations
//! from a `BLOCKINFO` block are not kept: LLVM has none there for the blocks that are read here.

use anyhow::{Context, Result, bail, ensure};

use crate::model::{FileOffset, FileRange};
use crate::source::Source;

const END_BLOCK: u64 = 0;
const ENTER_SUBBLOCK: u64 = 1;
const DEFINE_ABBREV: u64 = 2;
const UNABBREV_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How much of the file is held at a time.
const BUFFER_SIZE: u64 = 4 << 10;
/// LLVM's own have at most a few dozen. Literals take no bits, so they would cost time for nothing.
const MAX_ABBREVIATION_FIELDS: u64 = 64;
/// Enough for a triple or a producer. Further operands are read and dropped.
const MAX_KEPT_OPERANDS: usize = 256;

/// What a block holds.
pub enum BlockEntry {
    Block(BitcodeBlock),
    /// With its code. [`BlockReader::last_record`] has the rest.
    Record(u64),
}

/// The fields of a record, after its code.
pub struct BitRecord {
    /// The first of them, if it has very many.
    pub operands: Vec<u64>,
    pub blob: Option<FileRange>,
}

impl BitRecord {
    /// The operands as characters.
    pub fn text(&self) -> String {
        self.operands.iter().map(|operand| char::from(*operand as u8)).collect()
    }
}

/// How one field of an abbreviated record is stored.
#[derive(Clone, Copy)]
enum FieldEncoding {
    Literal(u64),
    Fixed(u64),
    Vbr(u64),
    Char6,
    /// The next encoding is that of the elements.
    Array,
    Blob,
}

/// A block whose entries have not been read.
pub struct BitcodeBlock {
    pub id: u64,
    pub range: FileRange,
    code_width: u64,
}

/// Reads the entries of one block.
pub struct BlockReader<'a> {
    bits: Bits<'a>,
    code_width: u64,
    abbreviations: Vec<Vec<FieldEncoding>>,
    /// Of the records whose arrays are read. Nearly all records are passed over.
    wanted_code: u64,
    /// The code and the operands of the last record.
    values: Vec<u64>,
    blob: Option<FileRange>,
}

impl<'a> BlockReader<'a> {
    /// The blocks that follow the magic number.
    pub fn outermost(source: &'a Source, range: FileRange) -> Self {
        Self::new(source, &BitcodeBlock { id: 0, range, code_width: 2 }, 0)
    }

    /// [`BlockReader::last_record`] is whole only for records with `wanted_code`.
    pub fn new(source: &'a Source, block: &BitcodeBlock, wanted_code: u64) -> Self {
        let bits = Bits::new(source, block.range);
        let (abbreviations, values) = Default::default();
        Self { bits, code_width: block.code_width, abbreviations, wanted_code, values, blob: None }
    }

    /// `None` at the end of the block.
    pub fn next_entry(&mut self) -> Result<Option<BlockEntry>> {
        loop {
            match self.bits.fixed(self.code_width)? {
                END_BLOCK => return Ok(None),
                ENTER_SUBBLOCK => return Ok(Some(BlockEntry::Block(self.step_over_block()?))),
                DEFINE_ABBREV => self.define_abbreviation()?,
                UNABBREV_RECORD => return Ok(Some(BlockEntry::Record(self.plain_record()?))),
                id => return Ok(Some(BlockEntry::Record(self.abbreviated_record(id)?))),
            }
        }
    }

    /// The record that [`BlockReader::next_entry`] has just announced.
    pub fn last_record(&self) -> BitRecord {
        BitRecord { operands: self.values.iter().skip(1).copied().collect(), blob: self.blob }
    }

    fn step_over_block(&mut self) -> Result<BitcodeBlock> {
        let (id, code_width) = (self.bits.vbr(8)?, self.bits.vbr(4)?);
        self.bits.align();
        let words = self.bits.fixed(32)?;
        Ok(BitcodeBlock { id, range: self.bits.step_over(4 * words)?, code_width })
    }

    fn define_abbreviation(&mut self) -> Result<()> {
        let count = self.bits.vbr(5)?;
        ensure!(
            (1..=MAX_ABBREVIATION_FIELDS).contains(&count),
            "an abbreviation of {count} fields"
        );
        let encodings = (0..count).map(|_| self.encoding()).collect::<Result<_>>()?;
        self.abbreviations.push(encodings);
        Ok(())
    }

    fn encoding(&mut self) -> Result<FieldEncoding> {
        if self.bits.fixed(1)? == 1 {
            return Ok(FieldEncoding::Literal(self.bits.vbr(8)?));
        }
        let encoding = match self.bits.fixed(3)? {
            1 => FieldEncoding::Fixed(self.bits.vbr(5)?),
            2 => FieldEncoding::Vbr(self.bits.vbr(5)?),
            3 => FieldEncoding::Array,
            4 => FieldEncoding::Char6,
            5 => FieldEncoding::Blob,
            other => bail!("unknown encoding {other}"),
        };
        let is_empty = matches!(encoding, FieldEncoding::Fixed(0) | FieldEncoding::Vbr(0));
        Ok(if is_empty { FieldEncoding::Literal(0) } else { encoding })
    }

    fn plain_record(&mut self) -> Result<u64> {
        let code = self.bits.vbr(6)?;
        self.values.clear();
        self.blob = None;
        self.values.push(code);
        let values = (code == self.wanted_code).then_some(&mut self.values);
        self.bits.array(FieldEncoding::Vbr(6), values)?;
        Ok(code)
    }

    fn abbreviated_record(&mut self, id: u64) -> Result<u64> {
        let abbreviation = self.abbreviations.get((id - FIRST_ABBREVIATION) as usize);
        let mut encodings = abbreviation.with_context(|| format!("no abbreviation {id}"))?.iter();
        self.values.clear();
        self.blob = None;
        while let Some(encoding) = encodings.next() {
            match encoding {
                FieldEncoding::Array => {
                    let element = encodings.next().context("an array without elements")?;
                    let is_wanted =
                        self.values.first().is_none_or(|code| *code == self.wanted_code);
                    self.bits.array(*element, is_wanted.then_some(&mut self.values))?;
                }
                FieldEncoding::Blob => self.blob = Some(self.bits.blob()?),
                scalar => self.values.push(self.bits.scalar(*scalar)?),
            }
        }
        self.values.first().copied().context("a record without a code")
    }
}

/// The bits of a range of the file, the lowest of each byte first.
pub struct Bits<'a> {
    source: &'a Source,
    range: FileRange,
    /// In bits, from the start of `range`.
    position: u64,
    buffer: Vec<u8>,
    /// In bytes, from the start of `range`.
    buffer_start: u64,
}

impl<'a> Bits<'a> {
    pub fn new(source: &'a Source, range: FileRange) -> Self {
        Self { source, range, position: 0, buffer: Vec::new(), buffer_start: 0 }
    }

    fn offset(&self) -> FileOffset {
        self.range.offset.plus(self.position / 8)
    }

    fn current_byte(&mut self) -> Result<u8> {
        let index = self.position / 8;
        if index - self.buffer_start >= self.buffer.len() as u64 {
            ensure!(index < self.range.size, "a block is cut short at offset {}", self.offset());
            let next = self.range.skip(index).take(BUFFER_SIZE);
            self.buffer.resize(next.size as usize, 0);
            self.source.read_into(next.offset, &mut self.buffer)?;
            self.buffer_start = index;
        }
        Ok(self.buffer[(index - self.buffer_start) as usize])
    }

    #[inline]
    fn fixed(&mut self, width: u64) -> Result<u64> {
        let rest = self.buffer.get((self.position / 8 - self.buffer_start) as usize..);
        match rest.and_then(<[u8]>::first_chunk) {
            Some(word) if width <= 32 => {
                let bits = u64::from_le_bytes(*word) >> (self.position % 8);
                self.position += width;
                Ok(bits & ((1 << width) - 1))
            }
            _ => self.fixed_by_bytes(width),
        }
    }

    /// The same near the end of the buffer.
    #[cold]
    fn fixed_by_bytes(&mut self, width: u64) -> Result<u64> {
        ensure!(width <= 32, "a field of {width} bits");
        let (mut value, mut filled) = (0, 0);
        while filled < width {
            let used = self.position % 8;
            let count = (8 - used).min(width - filled);
            let bits = u64::from(self.current_byte()?) >> used & ((1 << count) - 1);
            value |= bits << filled;
            filled += count;
            self.position += count;
        }
        Ok(value)
    }

    /// A number in chunks of `width` bits, whose highest bit says that another chunk follows.
    #[inline]
    pub fn vbr(&mut self, width: u64) -> Result<u64> {
        ensure!((2..=32).contains(&width), "chunks of {width} bits");
        let continues = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        while shift < 64 {
            let chunk = self.fixed(width)?;
            value |= (chunk & !continues) << shift;
            if chunk & continues == 0 {
                return Ok(value);
            }
            shift += width - 1;
        }
        bail!("a number of over 64 bits at offset {}", self.offset())
    }

    #[inline]
    fn scalar(&mut self, encoding: FieldEncoding) -> Result<u64> {
        match encoding {
            FieldEncoding::Literal(value) => Ok(value),
            FieldEncoding::Fixed(width) => self.fixed(width),
            FieldEncoding::Vbr(width) => self.vbr(width),
            FieldEncoding::Char6 => Ok(CHAR6[self.fixed(6)? as usize].into()),
            FieldEncoding::Array | FieldEncoding::Blob => bail!("an array of arrays"),
        }
    }

    /// Without `values` the elements are passed over.
    fn array(&mut self, element: FieldEncoding, mut values: Option<&mut Vec<u64>>) -> Result<()> {
        // Elements that take no bits could be as many as the count claims.
        ensure!(!matches!(element, FieldEncoding::Literal(_)), "an array of literals");
        let mut count = self.vbr(6)?;
        if values.is_none() && matches!(element, FieldEncoding::Vbr(6)) {
            count = self.pass_over_most_numbers(count)?;
        }
        for _ in 0..count {
            let value = self.scalar(element)?;
            if let Some(values) = values.as_mut().filter(|values| values.len() < MAX_KEPT_OPERANDS)
            {
                values.push(value);
            }
        }
        Ok(())
    }

    /// Passes over numbers in chunks of six bits, five chunks at a time, and says how many of `count`
    /// are left. The first of those may have lost its start.
    fn pass_over_most_numbers(&mut self, mut count: u64) -> Result<u64> {
        const CONTINUES: u64 = 0b100000_100000_100000_100000_100000;
        while count >= 5 {
            count -= u64::from((!self.fixed(30)? & CONTINUES).count_ones());
        }
        Ok(count)
    }

    fn blob(&mut self) -> Result<FileRange> {
        let size = self.vbr(6)?;
        self.align();
        let blob = self.step_over(size)?;
        self.align();
        Ok(blob)
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    fn step_over(&mut self, size: u64) -> Result<FileRange> {
        let rest = self.range.skip(self.position / 8);
        ensure!(size <= rest.size, "it is cut short: {size} bytes at {} do not fit", self.offset());
        self.position += 8 * size;
        Ok(rest.take(size))
    }
}
