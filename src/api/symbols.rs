//! Addresses to symbols, and back.

use std::fmt;
use std::sync::OnceLock;

use foldhash::HashMap;

use crate::model::{self, Address, Arch, Format, Place, terminal_text};
use crate::symbols::{self, Index, demangle, demangled_spellings};

/// The names of one binary. [`Binary::symbols`] reads them.
///
/// Addresses are those of the file. For one of a running process, subtract what the loader added.
///
/// [`Binary::symbols`]: crate::Binary::symbols
pub struct Symbols<'b, 'a> {
    index: Index<'b, 'a>,
    /// Under each spelling, made at the first lookup by name.
    by_name: OnceLock<HashMap<Vec<u8>, Vec<Location<'b>>>>,
}

/// A place, named from the inside as symbol + offset and from the outside as outer symbol + offset.
///
/// Names are the file's own bytes, and may hold anything. [`Display`](fmt::Display) demangles and
/// escapes them.
#[derive(Clone, Copy, Debug)]
pub struct Location<'b> {
    inner: model::Location<'b>,
    address: Option<u64>,
}

impl<'b, 'a> Symbols<'b, 'a> {
    pub(super) fn of(index: Index<'b, 'a>) -> Self {
        Self { index, by_name: OnceLock::new() }
    }

    /// What lies at an address. `None` outside the image, and in a file whose sections share
    /// addresses, as those of most objects and of Wasm do: use [`Symbols::in_section`] there.
    pub fn at(&self, address: u64) -> Option<Location<'b>> {
        let place = self.index.binary.place_at(Address(address))?;
        Some(Location::new(self.index.locate(place), Some(address)))
    }

    /// What lies `offset` bytes into the first section of that name, such as `.text` or `__text`.
    pub fn in_section(&self, section: impl AsRef<[u8]>, offset: u64) -> Option<Location<'b>> {
        let binary = self.index.binary;
        let position = binary.sections.iter().position(|own| own.name == section.as_ref())?;
        if offset >= binary.sections[position].size {
            return None;
        }
        let place = Place { region: position as u32, offset };
        let address = binary.has_addresses().then(|| binary.address_of(place).0);
        Some(Location::new(self.index.locate(place), address))
    }

    /// The symbols of this name, of which static functions and overloads may be several. The name
    /// is mangled or not, and needs no parameters. Nor does it need the underscore that Mach-O and
    /// 32-bit Windows put before a C name.
    pub fn named(&self, name: impl AsRef<[u8]>) -> &[Location<'b>] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::default();
            for location in self.all() {
                let name = location.symbol().unwrap_or_default();
                by_name.entry(name.to_vec()).or_default().push(location);
                for spelling in demangled_spellings(name) {
                    by_name.entry(spelling).or_default().push(location);
                }
            }
            by_name
        });
        let name = name.as_ref();
        let with_underscore =
            || by_name.get(&[b"_", name].concat()).filter(|_| self.adds_underscore());
        by_name.get(name).or_else(with_underscore).map_or(&[], Vec::as_slice)
    }

    fn adds_underscore(&self) -> bool {
        let binary = self.index.binary;
        matches!(
            (binary.format(), binary.arch),
            (Format::MachO, _) | (Format::Pe | Format::Coff, Arch::I386)
        )
    }

    /// Every symbol by its place, and then the undefined and absolute ones. Stubs are left out.
    pub fn all(&self) -> Vec<Location<'b>> {
        let has_addresses = self.index.binary.has_addresses();
        let convert = |answer: symbols::Answer<'b>| {
            let address = answer.address.filter(|_| has_addresses || answer.place.is_none());
            Location::new(answer.location, address.map(|address| address.0))
        };
        let mut all: Vec<_> = self.index.listing().into_iter().map(convert).collect();
        all.retain(|location| !location.is_stub());
        all
    }
}

impl<'b> Location<'b> {
    pub(super) fn new(inner: model::Location<'b>, address: Option<u64>) -> Self {
        Self { inner, address }
    }

    /// The innermost symbol that covers the place, as the file spells it.
    pub fn symbol(&self) -> Option<&'b [u8]> {
        self.inner.symbol.map(|name| name.text)
    }

    /// That symbol as its source spells it, if it is mangled.
    pub fn demangled(&self) -> Option<String> {
        demangle(self.symbol()?)
    }

    /// The distance from the start of that symbol.
    pub fn offset(&self) -> Option<i64> {
        self.inner.symbol.map(|_| self.inner.offset)
    }

    /// The section, or the carrier symbol that Go's linker put the place in, and the distance from
    /// its start. `None` for an undefined or absolute symbol.
    pub fn outer(&self) -> Option<(&'b [u8], i64)> {
        self.inner.outer.map(|outer| (outer.name, outer.offset))
    }

    /// `None` for an undefined symbol, in a file whose sections share addresses, and for the ends
    /// of a [`Relocation`](crate::Relocation).
    pub fn address(&self) -> Option<u64> {
        self.address
    }

    /// The string literal that starts at the place.
    pub fn string(&self) -> Option<&'b [u8]> {
        self.inner.string
    }

    /// Whether the place is in a PLT entry or an import stub, which jumps to [`Location::symbol`].
    pub fn is_stub(&self) -> bool {
        self.inner.symbol.is_some_and(|name| name.suffix == model::Suffix::Stub)
    }

    /// Whether the file does not prove the symbol or the literal.
    pub fn is_guess(&self) -> bool {
        self.inner.guess
    }
}

/// `main+0x10`, `puts@plt` or `.rodata+0x40`, with a `?` after a guess. It is safe for a terminal.
impl fmt::Display for Location<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let demangled = self.demangled();
        let symbol = demangled.as_deref().map(str::as_bytes).or(self.symbol());
        let (name, offset) = symbol.zip(self.offset()).or(self.outer()).unwrap_or_default();
        let mut text = terminal_text(name).into_owned().into_bytes();
        if self.is_stub() {
            text.extend(b"@plt");
        }
        symbols::push_offset(&mut text, offset);
        if self.is_guess() {
            text.push(b'?');
        }
        formatter.write_str(&String::from_utf8_lossy(&text))
    }
}

impl fmt::Debug for Symbols<'_, '_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Symbols").finish_non_exhaustive()
    }
}
