//! Damage is named, the rest is still reported, and nothing panics.

use object::{Object, ObjectSection};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::{samples, scratch};

#[test]
fn cut_file_is_named_and_the_walk_goes_on() {
    let program = samples("version").read("bin/gcc");
    let folder = scratch().with("cut", &program[..program.len() / 2]).with("whole", &program);
    folder.run("version .").ends(2).complains("cut: ").complains("past the end").prints("whole: gcc");
}

#[test]
fn bad_entry_is_named_and_the_other_records_are_listed() {
    let mut bytes = samples("relocs").read("rela.o");
    let table = object::File::parse(&*bytes).unwrap().section_by_name(".rela.text").unwrap().file_range().unwrap().0;
    bytes[table as usize + 24 + 12..][..4].copy_from_slice(&9000u32.to_le_bytes());
    let run =
        scratch().with("a.o", bytes).run("relocs --json a.o").ends(2).complains("a.o: .rela.text entry 1: symbol 9000");
    assert_eq!(run.records().len() + 1, samples("relocs").records("relocs rela.o").len());
}

#[test]
fn no_command_panics_on_damaged_samples() {
    let (mut random, mut folder) = (TestRng::deterministic_rng(RngAlgorithm::ChaCha), scratch());
    let sets = [samples("relocs"), samples("version").within("bin"), samples("packages"), samples("audit")];
    let files = sets.iter().flat_map(|set| set.path.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = files.filter(|path| path.is_file() && path.metadata().unwrap().len() < 40_000).collect();
    files.sort();
    for (number, path) in files.iter().enumerate() {
        let whole = std::fs::read(path).unwrap();
        for copy in 0..4 {
            let mut bytes = whole.clone();
            for _ in 0..4 << copy {
                // Headers and tables are at the two ends.
                let (draw, size) = (random.next_u32() as usize, bytes.len());
                let distance = (draw >> 10) % size.min(300 << copy);
                bytes[if draw & 0x100 == 0 { distance } else { size - 1 - distance }] = draw as u8;
            }
            folder = folder.with(format!("{number}-{copy}"), bytes);
        }
    }
    for words in ["version -mz", "relocs", "symbols", "deps --bindings", "refs", "audit -W all", "sbom", "diff ."] {
        folder.run(&format!("{words} .")).ends(2);
    }
}
