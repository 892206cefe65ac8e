//! Demangling for many names of one file.
//!
//! A C++ class has three symbols that differ only in their first letters: its virtual table, its
//! `type_info` and its name. They are most of what a library's relocations point at, so the class is
//! demangled once for all three.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::demangle;

/// How each of those symbols starts, mangled and demangled.
const STARTS: [(&[u8], &str); 3] =
    [(b"_ZTV", "vtable for "), (b"_ZTI", "typeinfo for "), (b"_ZTS", "typeinfo name for ")];

type Types = HashMap<Box<[u8]>, Box<str>>;

#[derive(Default)]
pub struct SharingDemangler {
    types: Mutex<Types>,
}

impl SharingDemangler {
    /// The same as [`demangle`].
    pub fn demangle(&self, name: &[u8]) -> Option<String> {
        let split = |(mangled, shown)| Some((shown, name.strip_prefix(mangled)?));
        let Some((start, mangled_type)) = STARTS.into_iter().find_map(split) else {
            return demangle(name);
        };
        if let Some(shown_type) = self.types().get(mangled_type) {
            return Some([start, shown_type].concat());
        }
        let text = demangle(name)?;
        if let Some(shown_type) = text.strip_prefix(start) {
            self.types().insert(mangled_type.into(), shown_type.into());
        }
        Some(text)
    }

    fn types(&self) -> MutexGuard<'_, Types> {
        self.types.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As `c++filt` prints them.
    #[test]
    fn symbols_of_one_class_keep_their_own_words() {
        let demangler = SharingDemangler::default();
        for (name, expected) in [
            ("_ZTIN2ns3BoxIiEE", "typeinfo for ns::Box<int>"),
            ("_ZTVN2ns3BoxIiEE", "vtable for ns::Box<int>"),
            ("_ZTSN2ns3BoxIiEE", "typeinfo name for ns::Box<int>"),
            ("_ZTIN2ns3BoxIiEE", "typeinfo for ns::Box<int>"),
            ("_ZTVN2ns3BoxIcEE", "vtable for ns::Box<char>"),
        ] {
            assert_eq!(demangler.demangle(name.as_bytes()).as_deref(), Some(expected));
        }
    }
}
