//! The short cuts of a plain listing give what the general way gives.

use object::elf::R_X86_64_64;
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, write};

use crate::support::{columns, samples, scratch};

/// A filter turns the short cuts off, even one that admits every record.
#[test]
fn plain_listing_has_the_rows_of_a_filtered_one() {
    for recipes in ["relocs", "conformance", "audit"] {
        let folder = samples(recipes);
        let (plain, filtered) = (folder.run("relocs ."), folder.run("relocs --type * ."));
        assert!(plain.stdout.lines().count() > 1000, "{recipes}: {}", plain.stderr);
        let rows = |listing: &str| -> Vec<String> {
            // A file's only record is explained, in lines that are indented further.
            listing.lines().filter(|line| !line.starts_with("      ")).map(str::to_owned).collect()
        };
        let (plain, filtered) = (rows(&plain.stdout), rows(&filtered.stdout));
        for (plain, filtered) in plain.iter().zip(&filtered) {
            assert_eq!(plain, filtered, "{recipes}");
        }
        assert_eq!(plain.len(), filtered.len(), "{recipes}");
    }
}

/// A section of a megabyte is read in pages of 8 KiB.
#[test]
fn string_across_two_pages_is_whole() {
    let strings = [(0x2000 - 3, "short one".to_owned()), (0x4000 - 3, "long ".repeat(600))];
    let mut constants = vec![0; 1 << 20];
    for (offset, string) in &strings {
        constants[*offset..][..string.len()].copy_from_slice(string.as_bytes());
    }
    let mut object =
        write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let rodata = object.section_id(write::StandardSection::ReadOnlyData);
    object.append_section_data(rodata, &constants, 8);
    let (data, symbol) =
        (object.section_id(write::StandardSection::Data), object.section_symbol(rodata));
    for (addend, _) in &strings {
        let offset = object.append_section_data(data, &[0; 8], 8);
        let flags = RelocationFlags::Elf { r_type: R_X86_64_64 };
        let record = write::Relocation { offset, symbol, addend: *addend as i64, flags };
        object.add_relocation(data, record).unwrap();
    }

    let folder = scratch().with("a.o", object.write().unwrap());
    folder.run("relocs a.o").prints("\"short one\"").prints("\"long long ");
    let found = columns(&folder.records("relocs a.o"), "target/string");
    assert_eq!(found, strings.map(|(_, string)| string));
}
