//! Symbol names as they are shown. Each is demangled and escaped once, however many records have it.

use std::sync::OnceLock;

use crate::model::{Name, SymbolId, terminal_text};
use crate::symbols::{Index, demangle};

pub struct Names {
    demangles: bool,
    shown: Vec<OnceLock<Shown>>,
}

enum Shown {
    AsSpelt,
    Escaped(Box<str>),
    Demangled(Box<str>),
}

impl Names {
    pub fn new(index: &Index<'_, '_>, demangles: bool) -> Self {
        Self { demangles, shown: (0..index.symbol_count()).map(|_| OnceLock::new()).collect() }
    }

    fn shown(&self, SymbolId(id): SymbolId, text: &[u8]) -> &Shown {
        self.shown[id as usize].get_or_init(|| match self.demangles.then(|| demangle(text)).flatten() {
            Some(demangled) => Shown::Demangled(terminal_text(demangled.as_bytes()).into()),
            None => match terminal_text(text) {
                escaped if escaped.as_bytes() == text => Shown::AsSpelt,
                escaped => Shown::Escaped(escaped.into()),
            },
        })
    }

    pub fn demangled(&self, name: &Name<'_>) -> Option<&str> {
        match self.shown(name.id, name.text) {
            Shown::Demangled(demangled) => Some(demangled),
            _ => None,
        }
    }

    /// Appends the name with its version or `@plt`, safe for a terminal.
    pub fn push(&self, out: &mut Vec<u8>, name: &Name<'_>) {
        out.extend_from_slice(match self.shown(name.id, name.text) {
            Shown::AsSpelt => name.text,
            Shown::Escaped(text) | Shown::Demangled(text) => text.as_bytes(),
        });
        let (separator, word) = name.suffix.parts();
        if !separator.is_empty() {
            out.extend_from_slice(separator.as_bytes());
            out.extend_from_slice(terminal_text(word).as_bytes());
        }
    }
}
