//! Entries of a symbol table, the same for every format.

/// Where a symbol is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Undefined,
    Absolute,
    Common,
    /// A position in `Binary::sections`.
    Section(usize),
    /// Defined at an address, in a file whose section headers are gone.
    Image,
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Data,
    Tls,
    Section,
    /// A label whose kind the file does not record.
    Label,
    /// A file name, debug entry or auxiliary record: it fills an index and names no place.
    Bookkeeping,
}

/// Who may refer to a symbol, and whether another definition may replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Weak,
    Global,
}

/// What an XCOFF symbol is to the TOC, the table through which code reaches data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TocRole {
    /// The address that offsets into the table count from. It has no bytes.
    Anchor,
    /// An entry that holds the address of something else.
    Slot,
}

/// One entry of a symbol table.
#[derive(Clone, Debug)]
pub struct Symbol<'a> {
    pub name: &'a [u8],
    /// For a symbol in a section, on the same scale as that section's address.
    pub value: u64,
    /// Zero where the format records none.
    pub size: u64,
    pub home: Home,
    pub kind: SymbolKind,
    pub binding: Binding,
    /// ELF's visibility, and on PowerPC the distance to the local entry.
    pub st_other: u8,
    /// An IFUNC: its address is that of a resolver, which picks the code at load time.
    pub is_indirect: bool,
    /// Mach-O's `alt_entry`: a name inside the atom before it.
    pub is_alt_entry: bool,
    pub toc_role: Option<TocRole>,
}

impl Symbol<'_> {
    /// Keeps the indices of later entries right.
    pub const PLACEHOLDER: Self = Self {
        name: b"",
        value: 0,
        size: 0,
        home: Home::Absolute,
        kind: SymbolKind::Bookkeeping,
        binding: Binding::Local,
        st_other: 0,
        is_indirect: false,
        is_alt_entry: false,
        toc_role: None,
    };
}

impl<'a> Symbol<'a> {
    /// A reference to a global symbol of another file.
    pub fn undefined(name: &'a [u8]) -> Self {
        Self {
            name,
            home: Home::Undefined,
            kind: SymbolKind::Label,
            binding: Binding::Global,
            ..Symbol::PLACEHOLDER
        }
    }
}

/// Numbers all of a binary's symbols: the full table, the dynamic one, the imports, and then the
/// names that the index finds elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub u32);

/// The version of an ELF dynamic symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolVersion<'a> {
    pub name: &'a [u8],
    /// The definition that a new link gets, written `@@`.
    pub is_default: bool,
}
