use object::write::{self, StandardSection};
use object::{
    Architecture, BinaryFormat, Endianness, Object, ObjectSection, ObjectSymbol, SymbolFlags,
    SymbolKind, SymbolScope,
};

use crate::support::{columns, rows, samples, scratch};

#[test]
fn address_and_name_lead_to_each_other_and_to_the_file_offset() {
    let (folder, bytes) = (samples("relocs"), samples("relocs").read("calls-fixed"));
    let file = object::File::parse(&*bytes).unwrap();
    let (address, text) = (
        file.symbol_by_name("middle").unwrap().address() + 5,
        file.section_by_name(".text").unwrap(),
    );
    let (distance, start) = (address - text.address(), text.file_range().unwrap().0);
    let expected = format!("{address:#x} {:#x} middle 5 .text {distance}", start + distance);
    let run = folder
        .feed("symbols --json calls-fixed -", format!("\u{feff}{address:#X}\r\n\r\nmiddle+5\r\n"))
        .ends(0);
    let fields =
        "address file_offset location/symbol location/offset location/outer location/outer_offset";
    assert_eq!(columns(&run.records(), fields), [&*expected, &expected]);
}

#[test]
fn offset_that_leaves_its_symbol_names_what_lies_there() {
    let (folder, bytes) = (samples("relocs"), samples("relocs").read("calls-fixed"));
    let file = object::File::parse(&*bytes).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let sized = || file.symbols().filter(|symbol| symbol.size() > 1 && symbol.is_definition());
    let code = || sized().filter(|symbol| symbol.section_index() == Some(text.index()));
    let first = code().min_by_key(ObjectSymbol::address).unwrap();
    let last = code().max_by_key(ObjectSymbol::address).unwrap();
    let data = sized().max_by_key(ObjectSymbol::address).unwrap();
    assert!(data.address() > text.address() + text.size());
    for other in [last, data] {
        let distance = other.address() + 1 - first.address();
        let query = format!("symbols calls-fixed {}+{distance:#x}", first.name().unwrap());
        let found = columns(&folder.records(&query), "location/symbol location/offset");
        assert_eq!(found, [format!("{} 1", other.name().unwrap())]);
    }
    let kernel_frame = format!("{}+{:#x}/0x1000", first.name().unwrap(), first.size() + 2);
    let past_comment = format!(".comment+{:#x}", text.address());
    for query in ["main+0xffffff", ".text+0xffffff", &kernel_frame, &past_comment] {
        folder.run(&format!("symbols calls-fixed {query}")).ends(1).prints("not found");
    }
}

/// An object whose sections have 64 bytes, with symbols given by section, name, offset and size.
fn object_with(symbols: &[(StandardSection, &str, u64, u64)]) -> Vec<u8> {
    let mut object =
        write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    for section in [StandardSection::Text, StandardSection::Tls, StandardSection::Data] {
        let section = object.section_id(section);
        object.append_section_data(section, &[0; 64], 1);
    }
    for &(section, name, value, size) in symbols {
        let section_id = object.section_id(section);
        object.add_symbol(write::Symbol {
            name: name.into(),
            value,
            size,
            kind: if section == StandardSection::Tls { SymbolKind::Tls } else { SymbolKind::Text },
            scope: SymbolScope::Compilation,
            weak: false,
            section: write::SymbolSection::Section(section_id),
            flags: SymbolFlags::None,
        });
    }
    object.write().unwrap()
}

#[test]
fn offset_is_held_against_namesakes_sizeless_symbols_and_thread_local_sections() {
    let (text, thread_local) = (StandardSection::Text, StandardSection::Tls);
    let object = object_with(&[
        (text, "twin", 0, 4),
        (text, "between", 4, 12),
        (text, "twin", 16, 16),
        (text, "sizeless", 32, 0),
        (text, "last", 40, 24),
        (thread_local, "counter", 0, 8),
    ]);
    let folder = scratch().with("a.o", object);
    for (query, expected) in
        [("twin+8", "twin 8 24"), ("sizeless+4", "sizeless 4 36"), ("sizeless+9", "last 1 41")]
    {
        let records = folder.records(&format!("symbols a.o {query}"));
        let fields = "location/symbol location/offset location/outer_offset";
        assert_eq!(columns(&records, fields), [expected]);
    }
    folder.run("symbols a.o counter+0x50").ends(1).prints("not found");
}

#[test]
fn unknown_query_gives_status_1() {
    samples("relocs")
        .run("symbols calls-fixed absent main")
        .ends(1)
        .prints("not found")
        .prints(".text");
}

#[test]
fn stripped_go_program_is_named_from_its_line_table() {
    for row in rows("relocs/go-symbols.tsv").iter().filter(|row| row[0].starts_with("main.")) {
        let records = samples("relocs").records(&format!("symbols go-stripped {}", row[1]));
        assert_eq!(columns(&records, "location/symbol location/offset"), [format!("{} 0", row[0])]);
    }
}

#[test]
fn go_carrier_is_an_outer_symbol() {
    let row =
        rows("relocs/go-symbols.tsv").into_iter().find(|row| row[0] == "go:string.*").unwrap();
    let records = samples("relocs")
        .records(&format!("symbols go-program {:#x}", crate::support::hex(&row[1]) + 9));
    assert_eq!(
        columns(&records, "location/symbol location/outer location/outer_offset"),
        ["- go:string.* 9"]
    );
}

#[test]
fn each_version_of_a_symbol_is_listed() {
    let listed = columns(
        &samples("relocs").records("symbols versions.so"),
        "location/symbol location/version",
    );
    assert!(
        listed.contains(&"f @V1".to_owned()) && listed.contains(&"f @@V2".to_owned()),
        "{listed:?}"
    );
}

/// BOLT renumbers the sections and leaves the loader's table as it was.
#[test]
fn stale_section_number_in_the_dynamic_table_is_no_damage() {
    let mut bytes = samples("relocs").read("versions.so");
    let file = object::File::parse(&*bytes).unwrap();
    let (table, symbol) = (
        file.section_by_name(".dynsym").unwrap(),
        file.dynamic_symbols().find(|symbol| symbol.name() == Ok("old")).unwrap(),
    );
    let (st_shndx, address) =
        (table.file_range().unwrap().0 as usize + 24 * symbol.index().0 + 6, symbol.address());
    bytes[st_shndx] = 200;
    let records =
        scratch().with("bolted.so", bytes).records(&format!("symbols bolted.so {address:#x}"));
    assert_eq!(columns(&records, "location/symbol"), ["old"]);
}

/// Those of MiniDebugInfo, of overlays that share an address, and of code behind a descriptor.
#[test]
fn names_that_no_table_gives_plainly_are_found() {
    for row in rows("relocs/hidden-names.tsv") {
        let records = samples("relocs").records(&format!("symbols {} {}", row[0], row[1]));
        let found = columns(&records, "location/symbol location/offset");
        assert!(found.contains(&format!("{} 0", row[2])), "{row:?}: {found:?}");
    }
}

/// The value of such a symbol is an offset into the thread's block, whatever section BOLT left it.
#[test]
fn thread_local_name_with_a_stale_section_covers_no_ordinary_data() {
    let mut bytes = samples("relocs").read("thread-local.so");
    let file = object::File::parse(&*bytes).unwrap();
    let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok("scratch")).unwrap();
    let table = file.section_by_name(".dynsym").unwrap().file_range().unwrap().0 as usize;
    let st_shndx = table + 24 * symbol.index().0 + 6;
    bytes[st_shndx] = file.section_by_name(".text").unwrap().index().0 as u8;
    let records = scratch().with("bolted.so", bytes).records("relocs bolted.so");
    assert_eq!(columns(&records, "site/symbol site/offset"), ["handlers 0", "handlers 8"]);
}

#[test]
fn label_within_a_go_carrier_is_folded_into_it() {
    let records = samples("relocs").records("relocs go-label.o");
    let fields = "target/symbol target/outer target/outer_offset";
    assert_eq!(columns(&records, fields), ["- _go:string.* 67"]);
}
