//! LLVM bitcode, which `-flto` puts where an object would be. It has no sections and no machine code,
//! so it is no [`Binary`](super::Binary), and only its symbols and what tells of its making are read.

mod stream;
mod symbols;

use anyhow::{Context, Result, bail, ensure};

use crate::model::{Arch, ByteOrder, FileOffset, FileRange};
use crate::source::Source;
use stream::{BitRecord, BitcodeBlock, Bits, BlockEntry, BlockReader};

pub use symbols::BitcodeSymbols;

const MAGIC: &[u8] = b"BC\xc0\xde";
/// Apple's targets put a header first: this, a version, and the stream's offset and size.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

const MODULE_BLOCK_ID: u64 = 8;
const FUNCTION_BLOCK_ID: u64 = 12;
const IDENTIFICATION_BLOCK_ID: u64 = 13;
const METADATA_BLOCK_ID: u64 = 15;
const IDENTIFICATION_CODE_STRING: u64 = 1;
const MODULE_CODE_TRIPLE: u64 = 2;
const METADATA_STRINGS: u64 = 35;

/// The first module of a bitcode file.
pub struct Bitcode<'a> {
    source: &'a Source,
    /// The library that wrote it, such as `LLVM19.1.7`. Releases before 3.8 do not say.
    pub writer: Option<String>,
    pub arch: Arch,
    /// The bytes that the bodies of its functions take.
    pub code_size: u64,
    strings: Option<BitRecord>,
}

impl<'a> Bitcode<'a> {
    /// Whether a file with these first bytes is bitcode.
    pub fn recognises(head: &[u8]) -> bool {
        head.starts_with(MAGIC) || head.starts_with(WRAPPER_MAGIC)
    }

    /// The same for an open file.
    pub fn is_in(source: &Source) -> bool {
        source.bytes_up_to(FileOffset(0), MAGIC.len() as u64).is_ok_and(Self::recognises)
    }

    /// Reads the module's own records, and steps over its functions.
    pub fn parse(source: &'a Source) -> Result<Self> {
        let mut bitcode =
            Self { source, writer: None, arch: Arch::Unknown, code_size: 0, strings: None };
        let mut blocks = BlockReader::outermost(source, stream_range(source)?);
        while let Some(BlockEntry::Block(block)) = blocks.next_entry()? {
            if block.id == IDENTIFICATION_BLOCK_ID {
                let record = find_record(source, &block, IDENTIFICATION_CODE_STRING)?;
                bitcode.writer = record.map(|record| record.text());
            } else if block.id == MODULE_BLOCK_ID {
                bitcode.read_module(&block)?;
                return Ok(bitcode);
            }
        }
        bail!("it has no module")
    }

    fn read_module(&mut self, module: &BitcodeBlock) -> Result<()> {
        let mut entries = BlockReader::new(self.source, module, MODULE_CODE_TRIPLE);
        while let Some(entry) = entries.next_entry()? {
            match entry {
                BlockEntry::Record(MODULE_CODE_TRIPLE) => {
                    self.arch = arch_of_triple(&entries.last_record().text());
                }
                BlockEntry::Block(block) if block.id == FUNCTION_BLOCK_ID => {
                    self.code_size += block.range.size;
                }
                BlockEntry::Block(block)
                    if block.id == METADATA_BLOCK_ID && self.strings.is_none() =>
                {
                    self.strings = find_record(self.source, &block, METADATA_STRINGS)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Visits the strings of the module's metadata, among which are `llvm.ident` and the producers of
    /// its debug information. The program's own constants are not.
    pub fn for_each_metadata_string(&self, mut visit: impl FnMut(&[u8])) -> Result<()> {
        let Some(record) = &self.strings else { return Ok(()) };
        // The blob has all the lengths first, and then all the characters.
        let (Some(blob), [count, lengths_size]) = (record.blob, &record.operands[..]) else {
            bail!("the record of metadata strings has the wrong fields");
        };
        let mut lengths = Bits::new(self.source, blob.take(*lengths_size));
        let mut characters = self.source.bytes(blob.skip(*lengths_size))?;
        for _ in 0..*count {
            let split = characters.split_at_checked(lengths.vbr(6)? as usize);
            let (string, rest) = split.context("a metadata string is cut short")?;
            visit(string);
            characters = rest;
        }
        Ok(())
    }
}

/// The stream after its magic number.
fn stream_range(source: &Source) -> Result<FileRange> {
    let head = source.bytes_up_to(FileOffset(0), 16)?;
    let mut range = source.whole();
    if head.starts_with(WRAPPER_MAGIC) {
        let word = |at| ByteOrder::Little.read(head, at, 4).context("its wrapper is cut short");
        range = FileRange::new(word(8)?, word(12)?);
        source.check(range)?;
    }
    ensure!(source.bytes(range.take(4))? == MAGIC, "its wrapper holds no bitcode");
    Ok(range.skip(4))
}

fn find_record(source: &Source, block: &BitcodeBlock, code: u64) -> Result<Option<BitRecord>> {
    let mut entries = BlockReader::new(source, block, code);
    while let Some(entry) = entries.next_entry()? {
        if matches!(entry, BlockEntry::Record(found) if found == code) {
            return Ok(Some(entries.last_record()));
        }
    }
    Ok(None)
}

fn arch_of_triple(triple: &str) -> Arch {
    match triple.split('-').next().unwrap_or_default() {
        "x86_64" if triple.ends_with("x32") => Arch::X32,
        "x86_64h" => Arch::X86_64,
        "i486" | "i586" => Arch::I386,
        "aarch64_be" => Arch::Aarch64,
        "arm64_32" => Arch::Aarch64Ilp32,
        "powerpc" | "powerpcle" => Arch::PowerPc,
        "powerpc64" => Arch::PowerPc64,
        "powerpc64le" => Arch::PowerPc64Le,
        "mipsel" => Arch::Mips,
        "mips64el" => Arch::Mips64,
        "sparcv9" => Arch::Sparc64,
        "bpfel" | "bpfeb" => Arch::Bpf,
        "amdgcn" => Arch::AmdGpu,
        "nvptx" | "nvptx64" => Arch::Cuda,
        name if ["armv", "armeb", "thumb"].iter().any(|start| name.starts_with(start)) => Arch::Arm,
        name => Arch::called(name).unwrap_or(Arch::Unknown),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::testing::{samples, seeded};

    fn sample() -> Vec<u8> {
        std::fs::read(samples::unpacked("toolchains/bitcode").join("bitcode-clang.o")).unwrap()
    }

    fn strings(bytes: Vec<u8>) -> Result<Vec<String>> {
        let mut strings = Vec::new();
        Bitcode::parse(&Source::from_bytes(bytes))?
            .for_each_metadata_string(|string| strings.push(string.escape_ascii().to_string()))?;
        Ok(strings)
    }

    #[test]
    fn metadata_strings_are_those_that_llvm_bcanalyzer_lists() {
        let expected = samples::recorded("toolchains/bitcode/strings");
        assert_eq!(strings(sample()).unwrap(), Vec::from_iter(expected.lines()));
    }

    #[test]
    fn module_that_is_cut_short_is_refused() {
        let error = strings(sample()[..600].to_vec()).unwrap_err();
        assert!(error.to_string().contains("cut short"), "{error}");
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn damage_yields_no_more_text_than_the_file_has(edits: [(Index, u8); 4]) {
            let mut bytes = sample();
            for (index, byte) in edits {
                *index.get_mut(&mut bytes) = byte;
            }
            let (size, mut text_size) = (bytes.len(), 0);
            let _ = Bitcode::parse(&Source::from_bytes(bytes))
                .and_then(|file| file.for_each_metadata_string(|string| text_size += string.len()));
            prop_assert!(text_size < size);
        }
    }
}
