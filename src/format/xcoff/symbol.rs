//! The symbol table.

use anyhow::{Result, ensure};
use object::read::xcoff::{FileAux, FileHeader, Symbol as _};
use object::xcoff;

use super::Xcoff;
use crate::format::Binary;
use crate::model::{Binding, Home, Symbol, SymbolKind};

impl Xcoff {
    pub(in crate::format) fn symbols<'a>(&self, binary: &Binary<'a>) -> Result<Vec<Symbol<'a>>> {
        if self.is_64 { convert::<xcoff::FileHeader64>(binary) } else { convert::<xcoff::FileHeader32>(binary) }
    }
}

fn convert<'a, Header: FileHeader>(binary: &Binary<'a>) -> Result<Vec<Symbol<'a>>> {
    let table = Header::parse(binary.source, &mut 0)?.symbols(binary.source)?;
    let convert = |entry: &'a Header::Symbol| -> Result<Symbol<'a>> {
        let binding = match entry.n_sclass() {
            xcoff::C_EXT => Binding::Global,
            xcoff::C_WEAKEXT => Binding::Weak,
            xcoff::C_HIDEXT | xcoff::C_DWARF => Binding::Local,
            _ => return Ok(Symbol::PLACEHOLDER),
        };
        let home = match entry.section() {
            Some(number) => {
                ensure!(number.0 <= binary.sections.len(), "section {} does not exist", number.0);
                Home::Section(number.0 - 1)
            }
            None if entry.is_undefined() => Home::Undefined,
            None => Home::Absolute,
        };
        Ok(Symbol {
            name: entry.name(table.strings())?,
            value: entry.n_value().into(),
            size: 0,
            home,
            kind: SymbolKind::Label,
            binding,
        })
    };
    let mut symbols = vec![Symbol::PLACEHOLDER; table.len()];
    for (index, entry) in table.iter() {
        symbols[index.0] =
            binary.warnings.keep(format_args!("symbol {}", index.0), convert(entry)).unwrap_or(Symbol::PLACEHOLDER);
        // A file symbol's auxiliary entries name the source file and the compiler.
        let aux_count = if entry.has_aux_file() { usize::from(entry.n_numaux()) } else { 0 };
        for position in 1..=aux_count {
            let aux = table.aux_file(index, position).and_then(|aux| aux.fname(table.strings()));
            if let Some(name) = binary.warnings.keep(format_args!("symbol {}", index.0), aux) {
                symbols[index.0 + position].name = name;
            }
        }
    }
    Ok(symbols)
}
