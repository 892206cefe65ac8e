//! Edge cases of ELF, built as tiny objects or by changing one field of a sample.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};
use object::write::{Object, SectionId};
use object::{Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, elf};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::{Binary, Relocations};
use crate::model::{Address, Stage};
use crate::source::{DecompressionLimits, Source};
use crate::testing::samples;

#[test]
fn reader_of_records_meets_the_full_symbol_table_before_the_loaders() {
    let mut bytes = samples::read("relocs/rela.so");
    let sound = Source::from_bytes(bytes.clone());
    for table in [".symtab", ".dynsym"] {
        let start = Binary::parse(&sound).unwrap().section(table).unwrap().file.offset.0 as usize;
        // The `st_name` of entry 1.
        bytes[start + size_of::<elf::Sym64<Endianness>>()..][..4].fill(0x7f);
    }
    let source = Source::from_bytes(bytes);
    let binary = Binary::parse(&source).unwrap();
    Relocations::read(&binary, Stage::Load);
    let warnings = binary.take_warnings();
    assert!(
        warnings[0].starts_with(".symtab entry 1") && warnings[1].starts_with(".dynsym entry 1")
    );
}

#[test]
fn reserved_first_section_header_is_no_section() {
    let mut bytes = samples::read("relocs/rela.o");
    let (header, _) = object::from_bytes::<elf::FileHeader64<Endianness>>(&bytes).unwrap();
    let table = header.e_shoff.get(Endianness::Little) as usize;
    bytes[table..][..size_of::<elf::SectionHeader64<Endianness>>()].fill(0x7f);

    let source = Source::from_bytes(bytes);
    let binary = Binary::parse(&source).unwrap();
    assert_eq!((binary.sections[0].name, binary.sections[0].size), (&b""[..], 0));
    assert_eq!(binary.take_warnings(), [""; 0]);
}

#[test]
fn records_can_be_limited_to_sections() {
    let source = Source::from_bytes(samples::read("relocs/rela.o"));
    let binary = Binary::parse(&source).unwrap();
    let all = Relocations::read(&binary, Stage::Link).records;
    let region = all[0].site.region;
    let expected: Vec<_> =
        all.iter().map(|record| record.site).filter(|site| site.region == region).collect();
    let some = Relocations::of_sections(&binary, [region]).records;
    assert_eq!(some.iter().map(|record| record.site).collect::<Vec<_>>(), expected);
    assert!(some.len() < all.len());
}

#[test]
fn relocated_pointers_are_the_relative_records_of_a_packed_table() {
    let source = Source::from_bytes(samples::read("relocs/aps2.so"));
    let binary = Binary::parse(&source).unwrap();
    let mut pointers = Vec::new();
    binary.for_each_relocated_pointer(|site, target| pointers.push((site, target))).unwrap();
    pointers.sort();

    let all = Relocations::read(&binary, Stage::Load);
    let relative =
        all.records.iter().filter(|record| all.type_of(record).name.ends_with("_RELATIVE"));
    let expected: Vec<_> = relative
        .map(|record| (binary.address_of(record.site), Address(record.addend as u64)))
        .collect();
    assert!(!expected.is_empty());
    assert_eq!(pointers, expected);
}

/// An object whose section 1 is zstd `frames` under a header that promises `size` bytes.
fn with_zstd_section(size: u64, frames: &[&[u8]]) -> Source {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let id: SectionId = object.add_section(Vec::new(), b".debug_str".to_vec(), SectionKind::Debug);
    let mut data = [elf::ELFCOMPRESS_ZSTD.0.into(), size, 1].map(u64::to_le_bytes).concat();
    for frame in frames {
        data.extend(compress_to_vec(*frame, CompressionLevel::Fastest));
    }
    object.set_section_data(id, data, 8);
    object.section_mut(id).flags =
        SectionFlags::Elf { sh_type: elf::SHT_PROGBITS, sh_flags: elf::SHF_COMPRESSED };
    Source::from_bytes(object.write().unwrap())
}

fn inflate(binary: &Binary<'_>) -> Result<String> {
    let mut text = String::new();
    binary.section_reader(1)?.read_to_string(&mut text)?;
    Ok(text)
}

#[test]
fn zstd_section_is_read_through_all_its_frames() {
    let source = with_zstd_section(11, &[b"first ", b"piece"]);
    assert_eq!(inflate(&Binary::parse(&source).unwrap()).unwrap(), "first piece");
}

#[test]
fn section_that_is_shorter_than_promised_is_damage() {
    let source = with_zstd_section(11, &[b"first "]);
    let cause = inflate(&Binary::parse(&source).unwrap()).unwrap_err();
    assert!(cause.to_string().contains("5 bytes less"), "{cause}");
}

#[test]
fn compressed_section_counts_once_against_the_limits() {
    struct TenBytes(AtomicU64);
    impl DecompressionLimits for TenBytes {
        fn spend_on_piece(&self, size: u64) -> Result<()> {
            ensure!(self.0.fetch_add(size, Ordering::Relaxed) + size <= 10, "over the limit");
            Ok(())
        }
    }
    let mut source = with_zstd_section(6, &[b"first "]);
    source.limit_decompression(Arc::new(TenBytes(AtomicU64::new(0))));
    let binary = Binary::parse(&source).unwrap();
    assert!(inflate(&binary).is_ok() && inflate(&binary).is_ok());

    let member = source.window(source.whole());
    let cause = inflate(&Binary::parse(&member).unwrap()).unwrap_err();
    assert_eq!(cause.to_string(), "over the limit");
}
