//! Symbol names as they are shown. Each is demangled and escaped once, however many records have it.

use std::cell::RefCell;
use std::sync::OnceLock;

use super::Index;
use super::demangle::write_demangled;
use super::label::Label;
use crate::model::{Location, Name, Suffix, SymbolId, is_plain, terminal_text};

const PAGE_SLOTS: usize = 64;

thread_local! {
    /// A name is put together here, so that it is allocated once and at its size.
    static DRAFT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

pub struct Names {
    demangles: bool,
    symbol_count: usize,
    /// A slot for each symbol, and after those one for each symbol's stub. Most files use few of
    /// them, so they come in pages.
    pages: Vec<OnceLock<Box<[OnceLock<Shown>; PAGE_SLOTS]>>>,
}

struct Shown {
    /// With the version or `@plt`.
    text: Box<[u8]>,
    /// It is all printable ASCII.
    is_plain: bool,
    /// The size of the text before that suffix, or 0 if the name was not demangled.
    demangled_size: u32,
}

impl Names {
    /// Unless it `demangles`, names stay as the file spells them.
    pub fn new(index: &Index<'_, '_>, demangles: bool) -> Self {
        let symbol_count = index.symbol_count();
        let pages = (0..(2 * symbol_count).div_ceil(PAGE_SLOTS)).map(|_| OnceLock::new()).collect();
        Self { demangles, symbol_count, pages }
    }

    /// Whether names are shown as their source spells them.
    pub fn demangles(&self) -> bool {
        self.demangles
    }

    /// The name as its source spells it, if it is mangled.
    pub fn demangled(&self, name: &Name<'_>) -> Option<&str> {
        if !may_be_mangled(name.text) {
            return None;
        }
        let shown = self.shown(name);
        let text = str::from_utf8(&shown.text[..shown.demangled_size as usize]).ok();
        text.filter(|text| !text.is_empty())
    }

    /// The best of a location's names: its symbol, its literal, or its section.
    #[inline(always)]
    pub fn label<'n>(&'n self, location: &Location<'n>) -> Label<'n> {
        let mut label = match (&location.symbol, location.string) {
            (Some(_), Some(string)) if location.guess => Label::of_literal(string),
            (None, Some(string)) => Label::of_literal(string),
            (None, None) => Label::of_outer(location.outer),
            (Some(name), _) => {
                let mut label = self.of_name(name);
                label.offset = location.offset;
                label
            }
        };
        label.guess = location.guess;
        label
    }

    #[inline(always)]
    fn of_name<'n>(&'n self, name: &Name<'n>) -> Label<'n> {
        // Most names of C are plain, and keeping them would cost more than checking them again.
        if matches!(name.suffix, Suffix::None) && !may_be_mangled(name.text) {
            return Label::escaped(name.text);
        }
        self.shown(name).label()
    }

    /// The label of a symbol's start. Once it has been shown, its table is not read again.
    #[inline(always)]
    pub(super) fn of_symbol<'n, 'a: 'n>(
        &'n self,
        index: &Index<'a, '_>,
        id: SymbolId,
    ) -> Label<'n> {
        let slot = id.0 as usize;
        match self.pages[slot / PAGE_SLOTS].get().and_then(|page| page[slot % PAGE_SLOTS].get()) {
            Some(shown) => shown.label(),
            None => self.of_name(&index.name(id)),
        }
    }

    #[inline]
    fn shown(&self, name: &Name<'_>) -> &Shown {
        let first_slot = if matches!(name.suffix, Suffix::Stub) { self.symbol_count } else { 0 };
        let slot = first_slot + name.id.0 as usize;
        let page = self.pages[slot / PAGE_SLOTS]
            .get_or_init(|| Box::new([const { OnceLock::new() }; PAGE_SLOTS]));
        page[slot % PAGE_SLOTS].get_or_init(|| self.show(name))
    }

    fn show(&self, name: &Name<'_>) -> Shown {
        DRAFT.with_borrow_mut(|text| {
            text.clear();
            if self.demangles {
                write_demangled(name.text, text);
            }
            let demangled_size = text.len() as u32;
            if text.is_empty() {
                push_escaped(text, name.text);
            }
            let (separator, word) = name.suffix.parts();
            text.extend_from_slice(separator.as_bytes());
            push_escaped(text, word);
            Shown { is_plain: text.is_ascii(), text: text[..].into(), demangled_size }
        })
    }
}

impl Shown {
    #[inline(always)]
    fn label(&self) -> Label<'_> {
        if self.is_plain { Label::plain(&self.text) } else { Label::escaped(&self.text) }
    }
}

fn push_escaped(text: &mut Vec<u8>, name: &[u8]) {
    if is_plain(name) {
        text.extend_from_slice(name);
    } else {
        text.extend_from_slice(terminal_text(name).as_bytes());
    }
}

fn may_be_mangled(name: &[u8]) -> bool {
    matches!(name, [b'_', b'Z' | b'R', ..] | [b'_', b'_', b'Z' | b'R', ..] | [b'?', ..])
}
