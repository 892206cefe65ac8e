//! Rust, C++ and MSVC names as their source spells them.
//!
//! Three crates know the three schemes. A library's listing has tens of thousands of names, and the
//! crates would take a quarter of its time. The one for C++ also misspells some frequent forms. So the
//! common forms of C++ and Rust are read here, in one pass, and the crates get the rest.

mod common_itanium;
mod common_rust;
mod itanium_cost;
mod msvc_cost;
mod speller;

use std::fmt::{self, Write};

use crate::model::{is_plain, terminal_text};

/// Back-references let a short name stand for an enormous one. Past this it stays mangled.
const MAX_DEMANGLED_SIZE: usize = 32 << 10;
/// MSVC hashes any name that would be longer.
const MAX_MSVC_SIZE: usize = 4096;

/// `None` for a name that is not mangled, is mangled wrongly, or would cost too much.
pub fn demangle(name: &[u8]) -> Option<String> {
    let name = mangled_part(name)?;
    let mut text = Vec::with_capacity(2 * name.len());
    match write_common(name, &mut text) {
        Some(()) => String::from_utf8(text).ok(),
        None => by_crate(name),
    }
}

/// The same into an empty buffer, and escaped for a terminal. Without a result the buffer stays empty.
pub(super) fn write_demangled(name: &[u8], text: &mut Vec<u8>) {
    let Some(name) = mangled_part(name) else { return };
    if write_common(name, text).is_none() {
        text.clear();
        let demangled = by_crate(name).unwrap_or_default();
        text.extend_from_slice(terminal_text(demangled.as_bytes()).as_bytes());
    }
}

fn mangled_part(name: &[u8]) -> Option<&[u8]> {
    // Mach-O and 32-bit Windows put another underscore first.
    let name = match name {
        [b'_', b'_', b'Z' | b'R', ..] => &name[1..],
        [b'_', b'Z' | b'R', ..] | [b'?', ..] => name,
        _ => return None,
    };
    (name.len() <= MAX_DEMANGLED_SIZE).then_some(name)
}

fn write_common(name: &[u8], text: &mut Vec<u8>) -> Option<()> {
    if !is_plain(name) {
        return None;
    }
    match name {
        [b'_', b'R', rest @ ..] => common_rust::write(rest, text),
        [b'_', b'Z', rest @ ..] if !has_rust_hash(name) => common_itanium::write(rest, text),
        _ => None,
    }
}

fn by_crate(name: &[u8]) -> Option<String> {
    let name = str::from_utf8(name).ok()?;
    let mut text = Bounded(String::with_capacity(2 * name.len()));
    if name.starts_with('?') {
        write_msvc(name, &mut text)?;
    } else if (name.starts_with("_R") || has_rust_hash(name.as_bytes()))
        && let Ok(rust) = rustc_demangle::try_demangle(name)
    {
        // Rust's demangler reads a name once and prints at each step, so the size bounds its time.
        write!(text, "{rust:#}").ok()?;
    } else {
        write_itanium(name, &mut text)?;
    }
    Some(text.0)
}

fn write_msvc(name: &str, text: &mut Bounded) -> Option<()> {
    if name.len() > MAX_MSVC_SIZE || !msvc_cost::is_affordable(name.as_bytes()) {
        return None;
    }
    if has_damaged_escape(name) {
        return None;
    }
    let demangled = msvc_demangler::demangle(name, msvc_demangler::DemangleFlags::llvm()).ok()?;
    text.write_str(&demangled).ok()
}

/// In a string's name, `?$` comes before two letters. The crate overflows on other characters.
fn has_damaged_escape(name: &str) -> bool {
    let strings = ["@_0", "@_1"].into_iter().filter_map(|start| name.split_once(start));
    let mut escapes = strings.flat_map(|(_, string)| string.split("?$").skip(1));
    escapes.any(|escape| {
        !escape
            .as_bytes()
            .first_chunk::<2>()
            .is_some_and(|pair| pair.iter().all(u8::is_ascii_uppercase))
    })
}

fn write_itanium(name: &str, text: &mut Bounded) -> Option<()> {
    if !itanium_cost::is_affordable(name.as_bytes()) {
        return None;
    }
    cpp_demangle::Symbol::new(name).ok()?.structured_demangle(text, &Default::default()).ok()?;
    // The crate writes a comma before a pack of template arguments, even if that is empty.
    if name.contains("JE") {
        text.0 = text.0.replace(", >", ">").replace(", )", ")");
    }
    Some(())
}

/// What a user may type for a mangled name: its demangled form, without and with its parameters.
pub fn demangled_spellings(name: &[u8]) -> Vec<Vec<u8>> {
    let Some(whole) = demangle(name) else { return Vec::new() };
    let mut spellings = vec![without_parameters(&whole).into(), whole.into_bytes()];
    spellings.dedup();
    spellings
}

/// `ns::add` of `ns::add(int, int) const`.
pub fn without_parameters(demangled: &str) -> &str {
    let Some(close) = demangled.rfind(')').filter(|close| !demangled[*close..].contains(':'))
    else {
        return demangled;
    };
    let mut depth = 0;
    let open = demangled.as_bytes()[..=close].iter().rposition(|byte| {
        depth += i32::from(*byte == b')') - i32::from(*byte == b'(');
        depth == 0
    });
    &demangled[..open.unwrap_or(demangled.len())]
}

/// Rust's older scheme is valid C++ too, and differs by the hash at its end.
fn has_rust_hash(name: &[u8]) -> bool {
    let is_hash = |hash: &[u8]| hash[16] == b'E' && hash[..16].iter().all(u8::is_ascii_hexdigit);
    let mut marks = memchr::memrchr_iter(b'h', name);
    let mark = marks.find(|at| name[..*at].ends_with(b"17"));
    mark.and_then(|at| name.get(at + 1..at + 18)).is_some_and(is_hash)
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        if self.0.len() + piece.len() > MAX_DEMANGLED_SIZE {
            return Err(fmt::Error);
        }
        self.0.write_str(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected names are those of `llvm-cxxfilt` and `llvm-undname`, less Rust's hash.
    #[test]
    fn each_scheme_is_demangled_and_other_names_are_left() {
        for (name, expected) in [
            ("_ZN2ns3addEii", Some("ns::add(int, int)")),
            ("__ZN2ns3addEii", Some("ns::add(int, int)")),
            ("_Z3runR7ManagerIiJEE", Some("run(Manager<int>&)")),
            ("_ZN4core3fmt5write17h0123456789abcdefE", Some("core::fmt::write")),
            ("_RNvC6_123foo3bar", Some("123foo::bar")),
            ("?add@ns@@YAHHH@Z", Some("int __cdecl ns::add(int, int)")),
            ("_Zebra", None),
            ("main", None),
        ] {
            assert_eq!(demangle(name.as_bytes()).as_deref(), expected);
        }
    }

    /// `llvm-undname` reads the first as "a", and refuses the second.
    #[test]
    fn string_with_a_damaged_escape_stays_mangled() {
        assert!(demangle(b"??_C@_01MCMALHOG@a?$AA@").is_some());
        assert_eq!(demangle(b"??_C@_01MCMALHOG@a?$A1@"), None);
    }

    #[test]
    fn name_that_would_take_hours_stays_mangled() {
        let conversions = format!("_ZN1a{}i{}Ev", "cvT_I".repeat(26), "E".repeat(26));
        assert_eq!(demangle(conversions.as_bytes()), None);
    }
}
