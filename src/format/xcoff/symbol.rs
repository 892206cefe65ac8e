//! The symbol table.

use anyhow::{Result, ensure};
use object::read::xcoff::{CsectAux, FileAux, FileHeader, Symbol as _};
use object::{SymbolIndex, xcoff};

use super::Xcoff;
use crate::format::Binary;
use crate::model::{Binding, Home, Symbol, SymbolKind, TocRole};

impl Xcoff {
    pub(in crate::format) fn symbols<'a>(&self, binary: &Binary<'a>) -> Result<Vec<Symbol<'a>>> {
        if self.is_64 {
            convert::<xcoff::FileHeader64>(binary)
        } else {
            convert::<xcoff::FileHeader32>(binary)
        }
    }
}

fn convert<'a, Header: FileHeader>(binary: &Binary<'a>) -> Result<Vec<Symbol<'a>>> {
    let table = Header::parse(binary.source, &mut 0)?.symbols(binary.source)?;
    let convert = |index: SymbolIndex, entry: &'a Header::Symbol| -> Result<Symbol<'a>> {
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
        // The last auxiliary entry of a csect gives its length. That of a label gives its csect instead.
        let (mut size, mut toc_role) = (0, None);
        if entry.has_aux_csect() {
            let csect = table.aux_csect(index, entry.n_numaux().into())?;
            if matches!(csect.sym_type(), xcoff::XTY_SD | xcoff::XTY_CM) {
                size = csect.x_scnlen();
            }
            toc_role = match csect.x_smclas() {
                xcoff::XMC_TC0 => Some(TocRole::Anchor),
                xcoff::XMC_TC | xcoff::XMC_TE => Some(TocRole::Slot),
                _ => None,
            };
        }
        Ok(Symbol {
            name: binary.source.name(|| entry.name(table.strings()))?,
            value: entry.n_value().into(),
            size,
            home,
            kind: if entry.n_sclass() == xcoff::C_DWARF {
                SymbolKind::Section
            } else {
                SymbolKind::Label
            },
            binding,
            toc_role,
            ..Symbol::PLACEHOLDER
        })
    };
    let mut symbols = vec![Symbol::PLACEHOLDER; table.len()];
    for (index, entry) in table.iter() {
        symbols[index.0] = binary
            .warnings
            .keep(format_args!("symbol {}", index.0), convert(index, entry))
            .unwrap_or(Symbol::PLACEHOLDER);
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
