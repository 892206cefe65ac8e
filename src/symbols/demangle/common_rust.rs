//! The common names of Rust's v0 scheme, spelt as `rustc_demangle` spells them.
//!
//! The grammar is in the rustc book, under "v0 Symbol Format". Left to the crate are named lifetimes,
//! function pointers, associated types, Unicode, and constants other than unsigned numbers and `bool`.

use std::io::Write;

use super::speller::Speller;

/// Generic arguments follow `::` in the path of a value.
#[derive(Clone, Copy, PartialEq)]
enum PathOf {
    Value,
    Type,
}

struct RustName<'s> {
    speller: Speller<'s>,
    /// Within a path that is read only to find its end.
    is_hidden: bool,
}

/// `name` is what follows `_R`.
pub fn write(name: &[u8], text: &mut Vec<u8>) -> Option<()> {
    let mut reader = RustName { speller: Speller::new(name, text), is_hidden: false };
    reader.path(PathOf::Value)?;
    // The crate that instantiated it.
    if reader.speller.peek().is_some_and(|code| code.is_ascii_uppercase()) {
        reader.hidden_path()?;
    }
    let rest = reader.speller.rest();
    let is_added_by_lto = |number: &[u8]| number.iter().all(u8::is_ascii_digit);
    (rest.is_empty() || rest.strip_prefix(b".llvm.").is_some_and(is_added_by_lto)).then_some(())
}

impl<'s> RustName<'s> {
    fn path(&mut self, of: PathOf) -> Option<()> {
        self.speller.enter()?;
        match self.speller.next()? {
            b'C' => {
                self.disambiguator()?;
                let name = self.identifier()?;
                self.speller.write(name);
            }
            b'N' => {
                let namespace = self.speller.next()?;
                self.path(of)?;
                self.last_segment(namespace)?;
            }
            kind @ (b'M' | b'X' | b'Y') => self.implementation(kind)?,
            b'I' => {
                self.path(of)?;
                if of == PathOf::Value {
                    self.speller.write("::");
                }
                self.speller.write("<");
                self.list(", ", Self::argument)?;
                self.speller.write(">");
            }
            b'B' => self.back_reference(|reader| reader.path(of))?,
            _ => return None,
        }
        self.speller.leave()
    }

    fn hidden_path(&mut self) -> Option<()> {
        let (was_hidden, size) = (self.is_hidden, self.speller.text.len());
        self.is_hidden = true;
        self.path(PathOf::Type)?;
        self.is_hidden = was_hidden;
        self.speller.text.truncate(size);
        Some(())
    }

    #[inline]
    fn last_segment(&mut self, namespace: u8) -> Option<()> {
        let disambiguator = self.disambiguator()?;
        let name = self.identifier()?;
        let kind = match namespace {
            b'a'..=b'z' if name.is_empty() => return Some(()),
            b'a'..=b'z' => {
                self.speller.write("::");
                self.speller.write(name);
                return Some(());
            }
            b'C' => "::{closure",
            b'S' => "::{shim",
            b'K' => "::{K",
            _ => return None,
        };
        self.speller.write(kind);
        if !name.is_empty() {
            self.speller.write(":");
            self.speller.write(name);
        }
        write!(self.speller.text, "#{disambiguator}}}").ok()
    }

    /// `M` is `<Type>`. `X` and `Y` are `<Type as Trait>`, in an `impl` block and in the trait itself.
    fn implementation(&mut self, kind: u8) -> Option<()> {
        if kind != b'Y' {
            self.disambiguator()?;
            self.hidden_path()?;
        }
        self.speller.write("<");
        self.any_type()?;
        if kind != b'M' {
            self.speller.write(" as ");
            self.path(PathOf::Type)?;
        }
        self.speller.write(">");
        Some(())
    }

    fn argument(&mut self) -> Option<()> {
        if self.speller.accept(b'K') { self.constant() } else { self.any_type() }
    }

    fn any_type(&mut self) -> Option<()> {
        let code = self.speller.peek()?;
        if matches!(code, b'C' | b'N' | b'M' | b'X' | b'Y' | b'I') {
            return self.path(PathOf::Type);
        }
        self.speller.position += 1;
        self.speller.enter()?;
        match code {
            b'R' => self.type_between("&", "")?,
            b'Q' => self.type_between("&mut ", "")?,
            b'P' => self.type_between("*const ", "")?,
            b'O' => self.type_between("*mut ", "")?,
            b'S' => self.type_between("[", "]")?,
            b'A' => {
                self.type_between("[", "; ")?;
                self.constant()?;
                self.speller.write("]");
            }
            b'T' => {
                self.speller.write("(");
                let count = self.list(", ", Self::any_type)?;
                self.speller.write(if count == 1 { ",)" } else { ")" });
            }
            b'D' => {
                self.speller.write("dyn ");
                self.list(" + ", |reader| reader.path(PathOf::Type))?;
                // An erased lifetime.
                self.speller.expect(b'L')?;
                self.speller.expect(b'_')?;
            }
            b'B' => self.back_reference(Self::any_type)?,
            _ => self.speller.write(basic_type(code)?),
        }
        self.speller.leave()
    }

    fn type_between(&mut self, before: &str, after: &str) -> Option<()> {
        self.speller.write(before);
        self.any_type()?;
        self.speller.write(after);
        Some(())
    }

    fn constant(&mut self) -> Option<()> {
        self.speller.enter()?;
        match self.speller.next()? {
            b'B' => self.back_reference(Self::constant)?,
            b'b' => match self.hexadecimal()? {
                0 => self.speller.write("false"),
                1 => self.speller.write("true"),
                _ => return None,
            },
            b'h' | b't' | b'm' | b'y' | b'j' => {
                let number = self.hexadecimal()?;
                write!(self.speller.text, "{number}").ok()?;
            }
            _ => return None,
        }
        self.speller.leave()
    }

    /// Reads items up to an `E`, and counts them.
    fn list(&mut self, separator: &str, item: impl Fn(&mut Self) -> Option<()>) -> Option<usize> {
        let mut count = 0;
        while !self.speller.accept(b'E') {
            if count > 0 {
                self.speller.write(separator);
            }
            item(self)?;
            count += 1;
        }
        Some(count)
    }

    /// Reads an earlier `item` again, after a `B`.
    fn back_reference(&mut self, item: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let own_position = self.speller.position - 1;
        let earlier = usize::try_from(self.base_62()?).ok().filter(|at| *at < own_position)?;
        if !self.is_hidden {
            let after = std::mem::replace(&mut self.speller.position, earlier);
            item(self)?;
            self.speller.position = after;
        }
        Some(())
    }

    #[inline]
    fn identifier(&mut self) -> Option<&'s [u8]> {
        let size = self.speller.decimal()?;
        self.speller.accept(b'_');
        self.speller.take(size)
    }

    #[inline]
    fn disambiguator(&mut self) -> Option<u64> {
        if self.speller.accept(b's') { self.base_62()?.checked_add(1) } else { Some(0) }
    }

    /// `_` is 0, and digits before it stand for one more than their value.
    #[inline]
    fn base_62(&mut self) -> Option<u64> {
        let mut number: u64 = 0;
        for (count, byte) in self.speller.rest().iter().enumerate() {
            let Some(digit) = BASE_62_DIGITS[usize::from(*byte)] else {
                self.speller.position += count;
                self.speller.expect(b'_')?;
                return number.checked_add((count > 0).into());
            };
            number = number.checked_mul(62)?.checked_add(digit.into())?;
        }
        None
    }

    fn hexadecimal(&mut self) -> Option<u64> {
        let digits = self.speller.take_while(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        self.speller.expect(b'_')?;
        u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    }
}

/// By their bytes. A crate's hash has eleven random digits, and a `match` would guess each one wrongly.
const BASE_62_DIGITS: [Option<u8>; 256] = {
    let digits = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let mut values = [None; 256];
    let mut value = 0;
    while value < digits.len() {
        values[digits[value] as usize] = Some(value as u8);
        value += 1;
    }
    values
};

fn basic_type(code: u8) -> Option<&'static str> {
    Some(match code {
        b'a' => "i8",
        b'b' => "bool",
        b'c' => "char",
        b'd' => "f64",
        b'e' => "str",
        b'f' => "f32",
        b'h' => "u8",
        b'i' => "isize",
        b'j' => "usize",
        b'l' => "i32",
        b'm' => "u32",
        b'n' => "i128",
        b'o' => "u128",
        b'p' => "_",
        b's' => "i16",
        b't' => "u16",
        b'u' => "()",
        b'x' => "i64",
        b'y' => "u64",
        b'z' => "!",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    /// The names are rustc's, and the spellings those of `llvm-cxxfilt`.
    const SPELLINGS: &[(&str, &str)] = &[
        (
            "_RINvCs2OpA4fNwd7R_1r4takeDNtB2_4DrawNtNtCsgEmfK2I1SDS_4core6marker4SendEL_EB2_",
            "r::take::<dyn r::Draw + core::marker::Send>",
        ),
        (
            "_RINvCs2OpA4fNwd7R_1r4takeTQShPAlj4_TcEEEB2_",
            "r::take::<(&mut [u8], *const [i32; 4], (char,))>",
        ),
        (
            "_RNCNvMs_Cs2OpA4fNwd7R_1rINtB6_4GridhKj3_Kb1_E3get0B6_",
            "<r::Grid<u8, 3, true>>::get::{closure#0}",
        ),
        (
            "_RNvYINtCs2OpA4fNwd7R_1r4GridhKj3_Kb1_ENtB5_4Draw4drawB5_",
            "<r::Grid<u8, 3, true> as r::Draw>::draw",
        ),
    ];

    fn spelling(name: &str) -> Option<String> {
        let mut text = Vec::new();
        super::write(&name.as_bytes()["_R".len()..], &mut text)?;
        Some(String::from_utf8(text).unwrap())
    }

    #[test]
    fn names_are_spelt_as_llvm_spells_them() {
        for (name, expected) in SPELLINGS {
            assert_eq!(spelling(name).as_deref(), Some(*expected));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, ..crate::testing::seeded() })]

        #[test]
        fn changed_name_is_refused_or_spelt_as_the_crate_spells_it(
            (name, _) in prop::sample::select(SPELLINGS),
            start in any::<prop::sample::Index>(),
            removed in 0..3usize,
            added in "[A-Za-z0-9_]{0,2}",
        ) {
            let mut name = name.to_owned();
            let start = "_R".len() + start.index(name.len() - "_R".len());
            name.replace_range(start..name.len().min(start + removed), &added);
            if let Some(text) = spelling(&name) {
                prop_assert_eq!(text, format!("{:#}", rustc_demangle::demangle(&name)));
            }
        }
    }
}
