//! Entries of a symbol table, the same for every format.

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Weak,
    Global,
}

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
    };
}
