//! Damage is named, the rest is still reported, and nothing panics.

use std::fs;
use std::path::PathBuf;

use object::elf::{
    FileHeader64, R_X86_64_64, Rela64, SHT_PROGBITS, SectionHeader64, Sym64, SymbolSection,
};
use object::{
    Architecture, BinaryFormat, Endianness, File, LittleEndian as LE, Object, ObjectSection, Pod,
    RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, pod, write,
};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::loader::entries;
use crate::support::{samples, scratch};

#[test]
fn cut_file_is_named_and_the_walk_goes_on() {
    let program = samples("version").read("bin/gcc");
    let folder = scratch().with("cut", &program[..program.len() / 2]).with("whole", &program);
    folder
        .run("version .")
        .ends(2)
        .complains("cut: ")
        .complains("past the end")
        .prints("whole: gcc");
}

#[test]
fn bad_entry_is_named_and_the_other_records_are_listed() {
    let mut bytes = elf_object(Counts { records: 3, ..Counts::ONE_OF_EACH }, "target");
    let records = table::<Rela64<LE>>(&mut bytes, ".rela.data");
    records[1].set_r_info(LE, false, 9000, R_X86_64_64);
    let run = scratch()
        .with("a.o", bytes)
        .run("relocs --json a.o")
        .ends(2)
        .complains("a.o: .rela.data entry 1: symbol 9000");
    assert_eq!(run.records().len(), 2);
}

/// Records that follow a sound one of their type are checked in a shorter way.
#[test]
fn field_past_the_end_of_its_section_is_named_after_sound_records() {
    let mut bytes = elf_object(Counts { records: 20, ..Counts::ONE_OF_EACH }, "target");
    let records = table::<Rela64<LE>>(&mut bytes, ".rela.data");
    records[5].r_offset.set(LE, 20 * 8 - 7);
    records[9].r_offset.set(LE, u64::MAX);
    let run = scratch().with("a.o", bytes).run("relocs --json a.o").ends(2);
    assert_eq!(run.complains("entry 5: ").complains("entry 9: ").records().len(), 18);
}

/// The two tables are read side by side, and a megabyte of symbols by several threads.
#[test]
fn damage_to_symbols_is_named_before_damage_to_records() {
    let mut bytes = elf_object(Counts { symbols: 50_000, ..Counts::ONE_OF_EACH }, "target");
    table::<Rela64<LE>>(&mut bytes, ".rela.data")[0].r_offset.set(LE, 9000);
    table::<Rela64<LE>>(&mut bytes, ".rela.data")[0].set_r_info(LE, false, 0, R_X86_64_64);
    table::<Sym64<LE>>(&mut bytes, ".symtab")[40_000].st_name.set(LE, 0xfff_ffff);
    scratch().with("a.o", bytes).run("relocs a.o").ends(2).complains(
        "entry 40000: its name at 0xfffffff does not end within the string table\n\
         binspect: a.o: .rela.data entry 0",
    );
}

#[test]
fn no_command_panics_on_damaged_samples() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut folder = scratch();
    for (number, whole) in small_samples().iter().enumerate() {
        for severity in 0..4 {
            let bytes = damaged(whole, severity, &mut random);
            folder = folder.with(format!("{number}-{severity}"), bytes);
        }
    }
    for words in [
        "version -mz",
        "relocs",
        "symbols",
        "deps --bindings",
        "refs",
        "audit -W all",
        "sbom",
        "diff .",
    ] {
        folder.run(&format!("{words} .")).ends(2);
    }
}

#[test]
fn huge_name_that_many_entries_share_is_refused() {
    let folder = scratch().with("a.o", sharing_a_huge_name(Counts::ONE_OF_EACH));
    folder.run("relocs a.o").ends(0).prints("R_X86_64_64");

    for counts in [
        Counts { symbols: 9000, ..Counts::ONE_OF_EACH },
        Counts { sections: 9000, ..Counts::ONE_OF_EACH },
        Counts { records: 9000, ..Counts::ONE_OF_EACH },
    ] {
        let folder = scratch().with("a.o", sharing_a_huge_name(counts));
        folder.run("relocs a.o").ends(2).complains("add up to more than the limit of 64 MiB");
    }
}

#[test]
fn sections_that_all_claim_the_same_bytes_are_refused() {
    // The long name makes the file large enough for the overlap to matter.
    let mut bytes = elf_object(Counts { sections: 30, ..Counts::ONE_OF_EACH }, &huge_name());
    let file_size = bytes.len() as u64;
    for header in section_headers(&mut bytes) {
        if header.sh_type.get(LE) == SHT_PROGBITS {
            header.sh_size.set(LE, file_size - header.sh_offset.get(LE));
        }
    }
    scratch().with("a.o", bytes).run("refs a.o").ends(2).complains("its sections overlap");
}

/// The bytes of each sample that is quick to read.
fn small_samples() -> Vec<Vec<u8>> {
    let folders = [
        samples("relocs"),
        samples("version").within("bin"),
        samples("packages"),
        samples("audit"),
    ];
    let paths = folders.iter().flat_map(|folder| entries(&folder.path));
    let is_small = |path: &PathBuf| (1..40_000).contains(&path.metadata().unwrap().len());
    paths
        .filter(|path| path.is_file() && is_small(path))
        .map(|path| fs::read(path).unwrap())
        .collect()
}

/// A copy with random bytes near its two ends, where headers and tables are. Each step of
/// `severity` doubles their number and their reach.
fn damaged(whole: &[u8], severity: u32, random: &mut TestRng) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    let reach = whole.len().min(300 << severity);
    for _ in 0..4 << severity {
        let distance = random.next_u32() as usize % reach;
        let from_start = random.next_u32().is_multiple_of(2);
        let place = if from_start { distance } else { whole.len() - 1 - distance };
        bytes[place] = random.next_u32() as u8;
    }
    bytes
}

/// How much an [`elf_object`] holds.
#[derive(Clone, Copy)]
struct Counts {
    symbols: usize,
    sections: usize,
    records: usize,
}

impl Counts {
    const ONE_OF_EACH: Self = Self { symbols: 1, sections: 1, records: 1 };
}

/// A sound x86-64 object. Its records are in `.data`, and point at a symbol named `target`.
fn elf_object(counts: Counts, target: &str) -> Vec<u8> {
    let mut object =
        write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let data = object.section_id(write::StandardSection::Data);
    object.append_section_data(data, &vec![0; 8 * counts.records], 8);
    for _ in 1..counts.sections {
        object.add_section(Vec::new(), b".more".to_vec(), SectionKind::Data);
    }

    let variable = |name: &str| write::Symbol {
        name: name.into(),
        value: 0,
        size: 8,
        kind: SymbolKind::Data,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: write::SymbolSection::Section(data),
        flags: SymbolFlags::None,
    };
    let symbol = object.add_symbol(variable(target));
    for number in 1..counts.symbols {
        object.add_symbol(variable(&format!("other{number}")));
    }

    for number in 0..counts.records as u64 {
        let flags = RelocationFlags::Elf { r_type: R_X86_64_64 };
        let record = write::Relocation { offset: 8 * number, symbol, addend: 0, flags };
        object.add_relocation(data, record).unwrap();
    }
    object.write().unwrap()
}

fn huge_name() -> String {
    "a".repeat(1 << 20)
}

/// An object whose symbols and sections of data all have the same name of a megabyte, stored once.
fn sharing_a_huge_name(counts: Counts) -> Vec<u8> {
    let mut bytes = elf_object(counts, &huge_name());
    let symbols = &mut table::<Sym64<LE>>(&mut bytes, ".symtab")[1..];
    let name = symbols[0].st_name;
    for symbol in symbols {
        symbol.st_name = name;
    }

    // Sections can have that name too, once they take their names from the symbols' strings.
    let strings = File::parse(&*bytes).unwrap().section_by_name(".strtab").unwrap().index();
    file_header(&mut bytes).e_shstrndx.set(LE, SymbolSection(strings.0 as u16));
    for header in section_headers(&mut bytes) {
        let holds_data = header.sh_type.get(LE) == SHT_PROGBITS;
        header.sh_name.set(LE, if holds_data { name.get(LE) } else { 0 });
    }
    bytes
}

fn file_header(bytes: &mut [u8]) -> &mut FileHeader64<LE> {
    pod::from_bytes_mut(bytes).unwrap().0
}

fn section_headers(bytes: &mut [u8]) -> &mut [SectionHeader64<LE>] {
    let header = file_header(bytes);
    let (start, count) = (header.e_shoff.get(LE) as usize, header.e_shnum.get(LE).into());
    pod::slice_from_bytes_mut(&mut bytes[start..], count).unwrap().0
}

/// The entries of the section called `name`.
fn table<'a, Entry: Pod>(bytes: &'a mut [u8], name: &str) -> &'a mut [Entry] {
    let file = File::parse(&*bytes).unwrap();
    let (start, size) = file.section_by_name(name).unwrap().file_range().unwrap();
    pod::slice_from_all_bytes_mut(&mut bytes[start as usize..][..size as usize]).unwrap()
}
