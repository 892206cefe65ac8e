//! Symbol names as they are shown. Each is demangled and escaped once, however many records have it.

use std::sync::OnceLock;

use super::Index;
use super::label::{Label, is_plain};
use super::type_names::SharingDemangler;
use crate::model::{Location, Name, Suffix, terminal_text};

const PAGE_SLOTS: usize = 64;

pub struct Names {
    demangles: bool,
    demangler: SharingDemangler,
    symbol_count: usize,
    /// A slot for each symbol, and after those one for each symbol's stub. Most files use few of
    /// them, so they come in pages.
    pages: Vec<OnceLock<Box<[OnceLock<Shown>; PAGE_SLOTS]>>>,
}

struct Shown {
    /// With the version or `@plt`.
    text: Box<str>,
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
        Self { demangles, demangler: SharingDemangler::default(), symbol_count, pages }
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
        (shown.demangled_size > 0).then(|| &shown.text[..shown.demangled_size as usize])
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
        let shown = self.shown(name);
        let text = shown.text.as_bytes();
        if shown.is_plain { Label::plain(text) } else { Label::escaped(text) }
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
        let demangled = if self.demangles { self.demangler.demangle(name.text) } else { None };
        let is_demangled = demangled.is_some();
        let mut text = match demangled {
            Some(text) if is_plain(text.as_bytes()) => text,
            Some(text) => terminal_text(text.as_bytes()).into_owned(),
            None => terminal_text(name.text).into_owned(),
        };
        let demangled_size = if is_demangled { text.len() as u32 } else { 0 };
        let (separator, word) = name.suffix.parts();
        text += separator;
        text += &terminal_text(word);
        Shown { is_plain: text.is_ascii(), text: text.into(), demangled_size }
    }
}

fn may_be_mangled(name: &[u8]) -> bool {
    matches!(name, [b'_', b'Z' | b'R', ..] | [b'_', b'_', b'Z' | b'R', ..] | [b'?', ..])
}
