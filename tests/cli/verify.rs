//! `relocs --verify` on a recorded link for each architecture, from lld and from GNU ld.

use std::collections::BTreeSet;
use std::ops::Range;

use object::{Object, ObjectSection, ObjectSymbol};
use serde_json::Value;

use crate::support::{columns, hex, rows, samples, scratch, text};

fn programs() -> Vec<String> {
    let paths = crate::loader::entries(&samples("relocs/linked").path);
    assert!(paths.len() > 20);
    paths.iter().map(|path| path.file_name().unwrap().to_string_lossy().into_owned()).collect()
}

fn read(program: &str) -> Vec<u8> {
    samples("relocs/linked").read(program)
}

/// The linker's records that have a verdict.
fn verified(bytes: Vec<u8>) -> Vec<Value> {
    let mut records = scratch().with("a", bytes).run("relocs --verify --json a").records();
    records.retain(|record| record["stage"] == "link" && !record["verdict"].is_null());
    records
}

/// The symbols of the records that get one of these verdicts.
fn symbols_with(records: &[Value], verdicts: &[&str]) -> BTreeSet<String> {
    let chosen = records.iter().filter(|record| verdicts.contains(&&*text(&record["verdict"])));
    columns(chosen, "symbol").into_iter().collect()
}

/// The callees of `routes.c` that a program has, two of each kind.
fn callees(program: &str) -> Vec<[&'static str; 2]> {
    let mut pairs = vec![["import_a", "import_b"], ["far_a", "far_b"]];
    // MIPS has no IFUNCs. The other links give such a symbol another value than its resolver's.
    let exceptions = ["mips", "riscv32-lld", "riscv64-lld", "ppc-gnu"];
    if !exceptions.iter().any(|part| program.contains(part)) {
        pairs.push(["ifunc_a", "ifunc_b"]);
    }
    pairs
}

/// Makes each record of one symbol name the other, while the code stays as it was.
fn swap_symbols(bytes: &mut [u8], names: [&str; 2]) {
    let file = object::File::parse(&*bytes).unwrap();
    let table = file.section_by_name(".symtab").unwrap().file_range().unwrap().0 as usize;
    let size = if file.is_64() { 24 } else { 16 };
    let [first, second]: [Range<usize>; 2] = names.map(|name| {
        let start = table + size * file.symbol_by_name(name).unwrap().index().0;
        start..start + size
    });
    for (left, right) in first.zip(second) {
        bytes.swap(left, right);
    }
}

#[test]
fn sound_link_has_no_mismatch_and_each_indirect_call_is_proved() {
    for program in programs() {
        let records = verified(read(&program));
        assert_eq!(symbols_with(&records, &["mismatch"]), BTreeSet::new(), "{program}");
        let proved = symbols_with(&records, &["match", "relaxed"]);
        for callee in callees(&program).concat() {
            assert!(proved.contains(callee), "{program}: {callee}");
        }
    }
}

#[test]
fn call_that_reaches_another_stub_thunk_or_ifunc_is_a_mismatch() {
    for program in programs() {
        let mut bytes = read(&program);
        for pair in callees(&program) {
            swap_symbols(&mut bytes, pair);
        }
        let records = verified(bytes);
        for callee in callees(&program).concat() {
            // PowerPC's stubs lie in no table, so it is not known that an IFUNC has no other.
            let is_powerpc = program.contains("ppc") || program.contains("power");
            let verdict =
                if is_powerpc && callee.starts_with("ifunc") { "unknown" } else { "mismatch" };
            assert!(symbols_with(&records, &[verdict]).contains(callee), "{program}: {callee}");
        }
    }
}

/// The objects are position-independent, so in a program each linker rewrites their accesses.
#[test]
fn relaxed_thread_local_access_is_followed_to_its_variable() {
    for arch in ["x86_64", "aarch64", "ppc64le", "ppc64", "power10", "ppc", "s390x"] {
        let records = verified(read(&format!("linked-{arch}-lld")));
        assert!(symbols_with(&records, &["relaxed"]).contains("per_thread"), "{arch}");
    }
}

#[test]
fn changed_difference_of_two_labels_is_a_mismatch_of_both_records() {
    for program in ["linked-riscv64-lld", "linked-riscv32-gnu"] {
        let mut bytes = read(program);
        let records = verified(bytes.clone());
        let first = records.iter().find(|record| record["type"] == "R_RISCV_ADD32").unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let section = file.section_by_name(&text(&first["section"])).unwrap();
        let field =
            section.file_range().unwrap().0 + hex(&text(&first["offset"])) - section.address();
        bytes[field as usize] ^= 2;
        let mut blamed = verified(bytes);
        blamed.retain(|record| record["verdict"] == "mismatch");
        assert_eq!(columns(&blamed, "type"), ["R_RISCV_ADD32", "R_RISCV_SUB32"], "{program}");
    }
}

#[test]
fn plt_entries_have_the_names_that_objdump_gives_them() {
    for row in rows("relocs/linked/plt.tsv") {
        samples("relocs/linked")
            .run(&format!("symbols {} {}", row[0], row[1]))
            .ends(0)
            .prints(&row[2]);
    }
}

#[test]
fn riscv_call_that_became_another_jump_is_relaxed() {
    for (linker, callee) in [("gnu", "missing"), ("mold", "near")] {
        let records =
            verified(samples("relocs/relaxed-riscv").read(&format!("relaxed-riscv-{linker}")));
        assert_eq!(symbols_with(&records, &["relaxed"]), [callee.to_owned()].into(), "{linker}");
    }
}

/// The GOT's second word holds 0 until the loader fills it.
#[test]
fn call_of_an_import_that_leads_to_zero_is_a_mismatch() {
    for (program, section) in [("import-plt", None), ("import-got", Some(".got.plt"))] {
        let mut bytes = samples("relocs/import").read(program);
        let call = |bytes: &[u8]| {
            let mut records = verified(bytes.to_vec()).into_iter();
            records.find(|record| text(&record["symbol"]).starts_with("puts")).unwrap()
        };
        let sound = call(&bytes);
        assert_eq!(sound["verdict"], "match");
        let file = object::File::parse(&*bytes).unwrap();
        let target = section.map_or(0, |name| file.section_by_name(name).unwrap().address() + 8);
        // In this program addresses are file offsets.
        let site = hex(&text(&sound["offset"]));
        let distance = target.wrapping_sub(site + 4) as u32;
        bytes[site as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        assert_eq!(call(&bytes)["verdict"], "mismatch", "{program}");
    }
}

#[test]
fn filter_that_leaves_no_record_verifies_nothing() {
    let folder = samples("relocs/import");
    folder
        .run("relocs --verify --site absent import-plt")
        .ends(2)
        .complains("nothing was verified");
    folder.run("relocs --verify --status mismatch import-plt").ends(0);
}
