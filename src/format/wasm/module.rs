//! Where a module's functions and data lie, and how it numbers them.

use std::ops::Range;

use anyhow::{Context, Result};
use foldhash::HashMap;
use wasmparser::{
    BinaryReader, CodeSectionReader, ConstExpr, DataKind, DataSectionReader, ElementItems,
    ElementKind, ElementSectionReader, ImportSectionReader, Linking, LinkingSectionReader, Segment,
    SegmentFlags, SymbolInfo, TypeRef,
};

use super::{CODE, DATA, ELEMENT, IMPORT, Wasm};
use crate::format::Binary;

/// A function's body or a segment's bytes, within the payload of its section.
#[derive(Clone, Copy)]
pub struct PayloadRange {
    pub offset: u64,
    pub size: u64,
}

pub struct DataSegment {
    pub extent: PayloadRange,
    /// Its address in memory, unless that is chosen at run time.
    pub address: Option<i64>,
    /// For a thread-local segment, its offset in the block that a linker makes of them all.
    pub thread_offset: Option<u64>,
    holds_strings: bool,
}

#[derive(Default)]
pub struct ModuleLayout<'a> {
    pub imported_functions: Vec<&'a str>,
    pub imported_globals: Vec<&'a str>,
    pub imported_tables: Vec<&'a str>,
    pub imported_tags: Vec<&'a str>,
    pub bodies: Vec<PayloadRange>,
    pub segments: Vec<DataSegment>,
    /// Each function's place in the table of function pointers.
    pub table_slots: HashMap<u32, i64>,
    /// The linking section's symbol table.
    pub symbols: Vec<SymbolInfo<'a>>,
}

impl Wasm {
    /// The parts of an object's data section that hold only C strings, in ascending order.
    pub fn string_segments(&self, binary: &Binary<'_>) -> Vec<Range<u64>> {
        if binary.section("linking").is_none() {
            return Vec::new();
        }
        // Damage is reported with the symbols, which come from the same sections.
        let segments = ModuleLayout::read(self, binary).unwrap_or_default().segments.into_iter();
        let extents =
            segments.filter(|segment| segment.holds_strings).map(|segment| segment.extent);
        extents.map(|extent| extent.offset..extent.offset + extent.size).collect()
    }

    pub(super) fn index_of(&self, id: u8) -> Option<usize> {
        self.section_ids.iter().position(|known| *known == id)
    }

    pub(super) fn reader<'a>(
        &self,
        binary: &Binary<'a>,
        id: u8,
    ) -> Result<Option<BinaryReader<'a>>> {
        self.payload(binary, id)
            .map(|range| Ok(BinaryReader::new(binary.source.bytes(range)?, 0)))
            .transpose()
    }
}

pub(super) fn custom<'a>(binary: &Binary<'a>, name: &str) -> Result<Option<BinaryReader<'a>>> {
    binary
        .section(name)
        .map(|section| Ok(BinaryReader::new(binary.source.bytes(section.file)?, 0)))
        .transpose()
}

impl<'a> ModuleLayout<'a> {
    pub fn read(wasm: &Wasm, binary: &Binary<'a>) -> Result<Self> {
        let mut module = Self::default();
        if let Some(reader) = wasm.reader(binary, IMPORT)? {
            module.read_imports(reader).context("import section")?;
        }
        if let Some(reader) = wasm.reader(binary, CODE)? {
            for body in CodeSectionReader::new(reader)? {
                let range = body.context("code section")?.range();
                module
                    .bodies
                    .push(PayloadRange { offset: range.start, size: range.end - range.start });
            }
        }
        if let Some(reader) = wasm.reader(binary, DATA)? {
            module.read_data(reader).context("data section")?;
        }
        if let Some(reader) = custom(binary, "linking")? {
            module.read_linking(reader).context("linking section")?;
            if let Some(reader) = wasm.reader(binary, ELEMENT)? {
                module.read_elements(reader).context("element section")?;
            }
        }
        Ok(module)
    }

    fn read_imports(&mut self, reader: BinaryReader<'a>) -> Result<()> {
        for import in ImportSectionReader::new(reader)?.into_imports() {
            let import = import?;
            match import.ty {
                TypeRef::Memory(_) => {}
                TypeRef::Global(_) => self.imported_globals.push(import.name),
                TypeRef::Table(_) => self.imported_tables.push(import.name),
                TypeRef::Tag(_) => self.imported_tags.push(import.name),
                TypeRef::Func(_) | TypeRef::FuncExact(_) => {
                    self.imported_functions.push(import.name)
                }
            }
        }
        Ok(())
    }

    fn read_data(&mut self, reader: BinaryReader<'a>) -> Result<()> {
        for segment in DataSectionReader::new(reader)? {
            let segment = segment?;
            let size = segment.data.len() as u64;
            let address = match &segment.kind {
                DataKind::Active { offset_expr, .. } => constant(offset_expr),
                DataKind::Passive => None,
            };
            let extent = PayloadRange { offset: segment.range.end - size, size };
            self.segments.push(DataSegment {
                extent,
                address,
                thread_offset: None,
                holds_strings: false,
            });
        }
        Ok(())
    }

    fn read_linking(&mut self, reader: BinaryReader<'a>) -> Result<()> {
        for subsection in LinkingSectionReader::new(reader)?.subsections() {
            match subsection? {
                Linking::SymbolTable(table) => {
                    for symbol in table {
                        self.symbols.push(symbol?);
                    }
                }
                Linking::SegmentInfo(table) => {
                    let mut block_size = 0u64;
                    for (info, segment) in table.into_iter().zip(&mut self.segments) {
                        let Segment { flags, alignment, .. } = info?;
                        if flags.contains(SegmentFlags::TLS) {
                            let start = block_size.next_multiple_of(1 << alignment.min(31));
                            segment.thread_offset = Some(start);
                            block_size = start + segment.extent.size;
                        }
                        // Wide strings have the flag too, and are aligned for their characters.
                        segment.holds_strings =
                            flags.contains(SegmentFlags::STRINGS) && alignment == 0;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_elements(&mut self, reader: BinaryReader<'a>) -> Result<()> {
        for element in ElementSectionReader::new(reader)? {
            let element = element?;
            if let (ElementKind::Active { offset_expr, .. }, ElementItems::Functions(functions)) =
                (element.kind, element.items)
                && let Some(first) = constant(&offset_expr)
            {
                for (function, position) in functions.into_iter().zip(0..) {
                    self.table_slots.entry(function?).or_insert(first.wrapping_add(position));
                }
            }
        }
        Ok(())
    }

    pub fn body(&self, function: u32) -> Option<PayloadRange> {
        self.bodies.get((function as usize).checked_sub(self.imported_functions.len())?).copied()
    }
}

/// The value of an expression that is one `i32.const` or `i64.const`.
fn constant(expression: &ConstExpr<'_>) -> Option<i64> {
    let mut reader = expression.get_binary_reader();
    let value = match reader.read_u8().ok()? {
        0x41 => (reader.read_var_i32().ok()? as u32).into(),
        0x42 => reader.read_var_i64().ok()?,
        _ => return None,
    };
    (reader.read_u8().ok()? == 0x0b).then_some(value)
}
