//! Each detector on the samples of `testdata/toolchains`.
//!
//! A recipe answers `tools` with lines of `FILE ROLE NAME VERSION`. The version is the tool's own
//! word, and a dash stands for none.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{columns, recorded, samples, scratch, text};

/// A record's lines in the recipes' form. Of its compilers, only the one that is named first.
fn claims(record: &Value) -> Vec<String> {
    let path = text(&record["path"]);
    let tools = columns(record["tools"].as_array().unwrap(), "role name version");
    let mut lines: Vec<_> =
        tools.into_iter().filter(|tool| !tool.starts_with("compiler ")).collect();
    lines.push(format!("compiler {}", columns([record], "toolchain/name toolchain/version")[0]));
    lines.iter().map(|line| format!("{path} {line}")).collect()
}

fn all_claims() -> BTreeSet<String> {
    samples("toolchains").records("version .").iter().flat_map(claims).collect()
}

#[test]
fn each_sample_names_the_tools_that_made_it() {
    let found = all_claims();
    let expected = recorded("toolchains/tools");
    let missing: Vec<_> = expected.lines().filter(|line| !found.contains(*line)).collect();
    assert!(missing.is_empty(), "{missing:#?} are not among {found:#?}");
}

#[test]
fn runtime_with_nothing_bundled_names_no_bundler() {
    let expected = recorded("toolchains/tools");
    for claim in all_claims() {
        if claim.contains(" bundler ") || claim.contains(" generator ") {
            assert!(expected.lines().any(|line| line == claim), "{claim}");
        }
    }
}

#[test]
fn binspect_holds_every_bundlers_marks_and_is_no_bundle() {
    let program = std::fs::read(env!("CARGO_BIN_EXE_binspect")).unwrap();
    let records = scratch().with("binspect", program).records("version binspect");
    for tool in columns(records[0]["tools"].as_array().unwrap(), "role name") {
        assert!(!tool.starts_with("bundler") && !tool.starts_with("generator"), "{tool}");
    }
}

#[test]
fn bundle_is_printed_after_its_launchers_compiler() {
    let output = samples("toolchains/node").run("version node-elf").success();
    assert!(output.ends_with(" [node-sea, node 20.20.2]\n"), "{output}");
}

#[test]
fn marks_that_another_toolchain_could_leave_are_inferred() {
    let records = samples("toolchains").records("version flang-stripped zig-small zig-safe");
    assert_eq!(columns(&records, "toolchain/inferred"), ["true"; 3]);
}

#[test]
fn comment_of_the_startup_code_is_no_fact_about_code_without_unwind_tables() {
    let records = samples("toolchains/misleading").records("version unsigned-without-tables.so");
    assert_eq!(columns(&records, "toolchain/name toolchain/inferred"), ["gcc true"]);
}

#[test]
fn compiler_whose_code_has_no_unwind_tables_is_named_without_a_share() {
    let records = samples("toolchains/misleading").records("version clang-without-tables.so");
    let tools = records[0]["tools"].as_array().unwrap();
    assert_eq!(columns(tools, "name share"), ["gcc -", "clang -"]);
}

#[test]
fn annobins_notes_of_the_startup_code_give_no_version() {
    let folder = samples("toolchains/annobin");
    let records = folder.records("version annobin-startup-notes annobin-startup-strings");
    assert_eq!(columns(&records, "toolchain/version"), ["-"; 2]);
}

#[test]
fn bitcode_has_the_architecture_of_its_triple() {
    let records = samples("toolchains").records("version bitcode-clang.o bitcode-wrapped.o");
    assert_eq!(columns(&records, "format arch"), ["bitcode x86_64", "bitcode aarch64"]);
}

#[test]
fn debug_file_gives_a_stripped_program_its_version() {
    let folder = samples("toolchains/debug_files").within("separate");
    for flags in ["", "--components"] {
        let records = folder.records(&format!("version {flags} --debug-dir debug by-link by-id"));
        let found = columns(&records, "path toolchain/name toolchain/version");
        assert_eq!(found, Vec::from_iter(recorded("toolchains/with-debug-files").lines()));
    }
    let alone = folder.records("version by-link by-id");
    assert_eq!(columns(&alone, "toolchain/version"), ["-"; 2]);
}

#[test]
fn debug_file_of_another_build_is_refused() {
    let sound = samples("toolchains/debug_files").within("separate");
    let changed = [sound.read("debug/by-link.debug"), vec![0]].concat();
    let folder = scratch().with("app", sound.read("by-link")).with("debug/by-link.debug", changed);
    let run = folder.run("version --json --debug-dir debug app").ends(2).complains("is refused");
    assert_eq!(columns(&run.records(), "toolchain/version"), ["-"]);
}

#[test]
fn language_that_only_mini_debug_info_shows_is_not_named_without_it() {
    let records = samples("toolchains").records("version separate/no-names");
    assert_ne!(columns(&records, "toolchain/name"), ["rustc"]);
}
