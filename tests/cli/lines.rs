//! `--lines`, and the search for debug files. Expected frames are llvm-symbolizer's.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, ObjectSymbol};
use serde_json::Value;

use crate::support::{Folder, columns, rows, samples, scratch, tar_of, text};

/// A record's frames as the recipes write them: `inner@inner.h:4 entry@calls.c:18`.
fn frames(record: &Value) -> String {
    let describe = |frame: &Value| {
        let file = text(&frame["file"]);
        let file = file.rsplit(['/', '\\']).next().unwrap();
        format!("{}@{file}:{}", text(&frame["function"]), frame["line"])
    };
    record["frames"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(" ")
}

/// For each sample, the frames at some of its addresses.
fn recorded_frames() -> BTreeMap<String, BTreeMap<String, String>> {
    let mut by_file = BTreeMap::<_, BTreeMap<_, _>>::new();
    for row in rows("lines/frames.tsv") {
        by_file.entry(row[0].clone()).or_default().insert(row[1].clone(), row[2].clone());
    }
    by_file
}

#[track_caller]
fn assert_frames(folder: &Folder, words: &str, expected: &BTreeMap<String, String>) {
    let addresses = expected.keys().cloned().collect::<Vec<_>>().join(" ");
    let records = folder.records(&format!("symbols --lines {words} {addresses}"));
    let found = records.iter().map(|record| (text(&record["query"]), frames(record)));
    assert_eq!(&found.collect::<BTreeMap<_, _>>(), expected, "{words}");
}

fn sample(name: &str) -> Vec<u8> {
    samples("lines").read(name)
}

/// A folder with the stripped program alone, as `app`.
fn stripped() -> Folder {
    scratch().with("app", sample("apart/stripped"))
}

fn address_of(file: &str, symbol: &str) -> u64 {
    object::File::parse(&*sample(file)).unwrap().symbol_by_name(symbol).unwrap().address()
}

#[test]
fn every_kind_of_debug_information_gives_its_frames() {
    for (file, expected) in recorded_frames() {
        assert_frames(&samples("lines"), &file, &expected);
    }
}

#[test]
fn line_table_of_a_stripped_go_program_gives_the_frames_of_its_dwarf() {
    let rows = rows("relocs/go-frames.tsv").into_iter();
    let expected: BTreeMap<_, _> = rows.map(|row| (row[0].clone(), row[1].clone())).collect();
    assert!(expected.values().any(|frames| frames.contains(' ')), "some call is inlined");
    assert_frames(&samples("relocs"), "go-stripped", &expected);
}

#[test]
fn site_of_a_relocation_has_the_frames_of_its_instruction() {
    let recorded = &recorded_frames()["riscv64.o"];
    let records = samples("lines").records("relocs --lines --section .text riscv64.o");
    let mut compared = 0;
    for record in &records {
        if let Some(expected) = recorded.get(&text(&record["offset"])) {
            assert_eq!(&frames(record), expected);
            compared += 1;
        }
    }
    assert!(compared > 0);
}

#[test]
fn function_that_the_linker_dropped_lends_no_lines_to_live_code() {
    let queries: Vec<_> = (0..30).map(|offset| format!("entry+{offset}")).collect();
    let records =
        samples("lines").records(&format!("symbols --lines collected {}", queries.join(" ")));
    for frames in records.iter().map(frames) {
        assert!(frames.contains("entry@calls.c") && !frames.contains("unused"), "{frames}");
    }
}

#[test]
fn debug_file_is_found_by_link_by_build_id_and_in_a_package() {
    let (expected, debug) = (&recorded_frames()["dwarf4"], sample("apart/app.debug"));
    let id = hex::encode(object::File::parse(&*debug).unwrap().build_id().unwrap().unwrap());
    let by_id = format!("store/.build-id/{}/{}.debug", &id[..2], &id[2..]);
    assert_frames(&samples("lines"), "apart/stripped", expected);
    assert_frames(&samples("lines"), "apart/linked-only", expected);
    assert_frames(&stripped().with(".debug/app.debug", &debug), "app", expected);
    assert_frames(&stripped().with(by_id, &debug), "--debug-dir store app", expected);
    let package = tar_of(&[("any/name", &debug)]);
    assert_frames(&stripped().with("debug.tar", package), "--debug-dir debug.tar app", expected);
}

#[test]
fn debug_file_names_the_local_functions() {
    let address = address_of("dwarf4", "local");
    let records =
        samples("lines").records(&format!("symbols --debug-dir apart apart/stripped {address:#x}"));
    assert_eq!(columns(&records, "location/symbol location/offset"), ["local 0"]);
}

#[test]
fn debug_file_of_another_build_is_refused() {
    let query = format!("symbols --lines app {:#x}", address_of("dwarf4", "entry"));
    for (program, reason) in
        [("apart/stripped", "its build ID is"), ("apart/linked-only", "its checksum is")]
    {
        let folder =
            scratch().with("app", sample(program)).with("app.debug", sample("apart/other.debug"));
        folder
            .run(&query)
            .ends(1)
            .complains("app.debug is refused")
            .complains(reason)
            .prints("no source line");
    }
    let folder =
        scratch().with("calls.exe", sample("calls.exe")).with("calls.pdb", sample("other.pdb"));
    folder.run("symbols --lines calls.exe 0x140001000").ends(1).complains("its GUID is");
}

#[test]
fn missing_debug_information_is_reported_with_the_places_tried() {
    let query = format!("symbols --lines app {:#x}", address_of("dwarf4", "entry"));
    stripped().run(&query).ends(1).complains("looked at app.debug").complains(".build-id");
    let alone = |name| scratch().with(name, sample(name));
    alone("split")
        .run("symbols --lines split entry")
        .ends(1)
        .complains("split.dwo")
        .prints("calls.c:");
    alone("shrunk").run("symbols --lines shrunk entry").ends(1).complains("common.debug");
}

#[test]
fn damaged_dwarf_is_trouble_and_not_an_absence_of_lines() {
    let mut bytes = sample("dwarf4");
    let file = object::File::parse(&*bytes).unwrap();
    let start = file.section_by_name(".debug_info").unwrap().file_range().unwrap().0 as usize;
    let debug_abbrev_offset = start + 6;
    bytes[debug_abbrev_offset + 3] = 0x7f;
    let folder = scratch().with("app", bytes);
    folder.run("symbols --lines app entry").ends(2).complains("debug information");
}

#[test]
fn frames_of_a_log_and_addresses_of_a_process_name_the_same_place() {
    let address = address_of("dwarf4", "entry") + 4;
    let running = 0x5555_5555_4000 + address;
    let log = format!(
        "{running:#x}\n./dwarf4(+{address:#x})[{running:#x}]\n./dwarf4(entry+0x4)\nRIP: 0010:entry+0x4/0x1040\n"
    );
    let run = samples("lines").feed("symbols --json --base 0x555555554000 dwarf4 -", log).ends(0);
    assert_eq!(columns(&run.records(), "location/symbol location/offset"), ["entry 4"; 4]);
}

#[test]
fn frame_of_another_file_or_build_gets_no_name() {
    let other_file =
        format!("symbols dwarf4 /lib/libc.so.6(+{:#x})", address_of("dwarf4", "entry"));
    samples("lines").run(&other_file).ends(1).prints("it names another file");
    samples("lines").run("symbols dwarf4 entry+0x1/0x2").ends(1).prints("larger in this build");
}

#[test]
fn sanitizers_frame_is_held_against_the_build_id_and_the_processor() {
    let bytes = sample("dwarf4");
    let id = hex::encode(object::File::parse(&*bytes).unwrap().build_id().unwrap().unwrap());
    let answer = |module: &str, id: &str| {
        let frame =
            format!("#0 0x1 ({module}+{:#x}) (BuildId: {id})\n", address_of("dwarf4", "entry"));
        samples("lines").feed("symbols dwarf4 -", &frame)
    };
    answer("/bin/dwarf4", &id).ends(0).prints("entry");
    answer("/bin/dwarf4", &format!("{id}32000000")).ends(0).prints("entry");
    answer("/bin/dwarf4", &id[..8]).ends(0).prints("entry");
    answer("/bin/dwarf4", "deadbeef").ends(1).prints("it names another build ID");
    answer("dwarf4:arm64", &id).ends(1).prints("it names another file");
}

#[test]
fn function_that_gold_dropped_lends_no_name_to_start_up_code() {
    let records = samples("lines").records("symbols --lines gold-collected _start+4 main");
    assert_eq!(Vec::from_iter(records.iter().map(frames)), ["", "main@live.c:1"]);
}

#[test]
fn pdb_names_functions_and_is_found_anywhere_in_a_folder() {
    let folder = scratch().with("calls.exe", sample("calls.exe"));
    let folder = folder.with("store/x64/Calls.PDB", sample("calls.pdb"));
    let records = folder.records("symbols --debug-dir store calls.exe calls!local+6");
    let address = text(&records[0]["address"]);
    assert_eq!(recorded_frames()["calls.exe"][&address], "middle@calls.c:7 local@calls.c:12");
}

#[test]
fn pdb_with_more_lines_than_their_block_holds_is_damage() {
    let mut pdb = sample("calls.pdb");
    // By llvm-pdbutil the first function has 4 lines, and so a block of 44 bytes.
    let count = memchr::memmem::find(&pdb, &[4, 0, 0, 0, 44, 0, 0, 0]).unwrap();
    pdb[count] = 200;
    let folder = scratch().with("calls.exe", sample("calls.exe")).with("calls.pdb", pdb);
    let run = folder.run("symbols --lines calls.exe 0x140001000").ends(2).prints("entry");
    let run =
        run.complains("calls.pdb: debug information: a size or an index in it is out of range");
    assert!(!run.stderr.contains("panicked"));
}

#[test]
fn pdb_is_read_inside_a_package() {
    let (program, pdb) = (sample("calls.exe"), sample("calls.pdb"));
    let folder = scratch()
        .with("app.tar", tar_of(&[("calls.exe", &program), ("calls.pdb", &pdb)]))
        .with("symbols.tar", tar_of(&[("x64/Calls.PDB", &pdb)]))
        .with("calls.exe", program);
    for files in ["app.tar!/calls.exe", "--debug-dir symbols.tar calls.exe"] {
        let records = folder.records(&format!("symbols {files} --lines calls!local+6"));
        let address = text(&records[0]["address"]);
        assert_eq!(recorded_frames()["calls.exe"][&address], "middle@calls.c:7 local@calls.c:12");
        let frames = records[0]["frames"].as_array().unwrap();
        assert_eq!(columns(frames, "function line"), ["middle 7", "local 12"]);
    }
}

#[test]
fn frame_of_an_apple_crash_report_names_a_function_without_its_underscore() {
    let line = "0   calls.dylib   0x104a002e8 entry + 24\n";
    let records = samples("lines").feed("symbols --json calls.dylib -", line).ends(0).records();
    assert_eq!(columns(&records, "location/symbol location/offset"), ["_entry 24"]);
}
