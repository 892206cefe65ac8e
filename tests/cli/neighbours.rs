//! Targets that are easily taken for what lies beside them. The right ones are those in the assembly
//! that `testdata/relocs/built/neighbours.txt` records.

use crate::support::{columns, samples};

const TARGET: &str = "target/symbol target/offset target/guess";

fn found(words: &str, fields: &str) -> Vec<String> {
    columns(&samples("relocs/neighbours").records(&format!("relocs {words}")), fields)
}

#[test]
fn xcoff_function_ends_with_its_csect() {
    assert_eq!(found("--type R_TOC aix-string.o", "target/symbol target/string"), ["- hello"]);
}

#[test]
fn xcoff_label_is_a_guess_over_the_private_data_after_it() {
    let sites = found("--section .data aix-one-csect.o", "site/symbol site/offset site/guess");
    assert_eq!(sites[..3], ["a 8 true", "a 16 true", "a 24 true"]);
}

#[test]
fn xcoff_variable_in_the_toc_is_no_slot_and_keeps_its_name() {
    assert_eq!(found("--type R_TOC aix-variable-in-toc.o", TARGET), ["p 0 -"]);
    assert_eq!(found("--target x aix-variable-in-toc.o", "site/symbol"), ["p"]);
}

#[test]
fn xcoff_difference_from_the_toc_has_no_addend() {
    let targets = found("--no-demangle --section .text --type R_POS aix-catch.o", TARGET);
    assert_eq!(targets, ["__ehinfo.0 0 -", "_ZTIi 0 -"]);
}

#[test]
fn xcoff_jump_table_leads_to_each_case() {
    // Each case is one call.
    let case = |callee| found(&format!("--target {callee} aix-jumps.o"), "site/offset").remove(0);
    let expected = [".a", ".b", ".c", ".d"].map(|callee| format!(".f {} true", case(callee)));
    assert_eq!(found("--section .text --type R_POS aix-jumps.o", TARGET), expected);
}

#[test]
fn xcoff_thread_local_offset_leaves_out_the_opcodes_bits() {
    assert_eq!(found("--type R_TLS_LE aix-thread.o", TARGET), ["a 20 -"]);
}

#[test]
fn coff_variable_ends_at_a_private_one() {
    let fields = "target/symbol target/outer target/outer_offset";
    assert_eq!(found("coff-compound-literal.o", fields), ["- .data 16"]);
}

#[test]
fn coff_place_past_a_name_is_a_guess_if_the_record_names_only_the_section() {
    let targets = found("--section .text coff-dropped-name.o", TARGET);
    assert_eq!(targets, ["first 0 -", "first 4 true"]);
}

#[test]
fn coff_anchor_for_several_variables_is_a_guess() {
    assert_eq!(found("--site set coff-anchor.o", TARGET), ["x 0 true", "x 0 true"]);
}

#[test]
fn coff_offset_into_a_group_counts_only_its_own_parts() {
    let values = found("--no-demangle --type *SECREL coff-thread.o", "symbol value");
    assert_eq!(values, ["?u@@3HA 0x4", "?t@@3HA 0x0"]);
}

#[test]
fn wasm_offset_outside_a_string_keeps_its_label() {
    assert_eq!(found("--site f wasm-before-string.o", TARGET), [".L.str.1 -12 -"]);
}

#[test]
fn wasm_wide_string_is_not_cut_at_its_first_zero() {
    assert_eq!(found("wasm-wide-string.o", "target/outer target/string"), ["DATA -"]);
}

#[test]
fn go_marker_says_which_method_is_used() {
    assert_eq!(found("--type R_USEIFACEMETHOD --site p.F go-method.o", TARGET), ["type:p.I 104 -"]);
}
