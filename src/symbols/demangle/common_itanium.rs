//! The common names of the Itanium C++ ABI, spelt as `cpp_demangle` spells them.
//!
//! These are the names of classes, variables and plain functions, which virtual tables are made of.
//! Their text comes in the order of their codes, so no tree is needed. Left to the crate are function
//! templates, operators, local names, arrays and pointers to members. See section 5.1 of the ABI.

use std::ops::Range;

use smallvec::SmallVec;

use super::speller::Speller;

struct ItaniumName<'s> {
    speller: Speller<'s>,
    /// The parts of the text that `S_`, `S0_` and so on stand for.
    substitutions: SmallVec<[Range<usize>; 32]>,
}

/// `name` is what follows `_Z`.
pub fn write(name: &[u8], text: &mut Vec<u8>) -> Option<()> {
    let mut reader =
        ItaniumName { speller: Speller::new(name, text), substitutions: SmallVec::new() };
    if reader.speller.accept(b'T') {
        reader.special_name()?;
    } else {
        reader.function_or_variable()?;
    }
    reader.speller.rest().is_empty().then_some(())
}

impl<'s> ItaniumName<'s> {
    /// After its `T`.
    fn special_name(&mut self) -> Option<()> {
        let what = match self.speller.next()? {
            b'V' => "vtable for ",
            b'I' => "typeinfo for ",
            b'S' => "typeinfo name for ",
            b'h' => {
                self.speller.accept(b'n');
                self.speller.decimal()?;
                self.speller.expect(b'_')?;
                self.speller.write("non-virtual thunk to ");
                return self.function_or_variable();
            }
            _ => return None,
        };
        self.speller.write(what);
        self.any_type()
    }

    fn function_or_variable(&mut self) -> Option<()> {
        let mut is_const = false;
        if self.speller.accept(b'N') {
            is_const = self.speller.accept(b'K');
            self.nested_name()?;
        } else {
            // Internal linkage.
            self.speller.accept(b'L');
            self.source_name()?;
        }
        if self.speller.rest().is_empty() {
            return (!is_const).then_some(());
        }
        // A function template's return type comes next, and is written first.
        if self.speller.text.ends_with(b">") {
            return None;
        }
        self.parameters()?;
        if is_const {
            self.speller.write(" const");
        }
        Some(())
    }

    /// Up to an `E` or the end of the name.
    fn parameters(&mut self) -> Option<()> {
        self.speller.enter()?;
        self.speller.write("(");
        if !self.speller.accept(b'v') {
            self.any_type()?;
            while self.speller.peek().is_some_and(|code| code != b'E') {
                self.speller.write(", ");
                self.any_type()?;
            }
        }
        self.speller.write(")");
        self.speller.leave()
    }

    /// After its `F`. The `declarator` comes between the result and the parameters.
    fn function_type(&mut self, declarator: &str) -> Option<()> {
        self.inner_type()?;
        self.speller.write(declarator);
        self.parameters()?;
        self.speller.expect(b'E')
    }

    /// The first of its scope.
    fn lambda(&mut self) -> Option<()> {
        self.speller.position += 2;
        self.speller.write("::{lambda");
        self.parameters()?;
        self.speller.write("#1}");
        self.speller.expect(b'E')?;
        self.speller.expect(b'_')
    }

    /// After its `N`. Each part but the last ends a prefix that may be substituted.
    fn nested_name(&mut self) -> Option<()> {
        let start = self.speller.text.len();
        let mut class = None;
        let mut is_new_prefix = true;
        if !self.speller.accept(b'S') {
            class = Some(self.source_name()?);
        } else if self.speller.accept(b't') {
            self.speller.write("std::");
            class = Some(self.source_name()?);
        } else {
            self.substitution()?;
            is_new_prefix = false;
        }
        loop {
            if is_new_prefix {
                self.remember(start);
            }
            is_new_prefix = true;
            match self.speller.rest() {
                [b'I', ..] => self.template_arguments()?,
                [b'U', b'l', ..] => {
                    self.lambda()?;
                    class = None;
                }
                [b'C', b'1' | b'2', b'E', ..] => self.constructor("::", class?),
                [b'D', b'0'..=b'2', b'E', ..] => self.constructor("::~", class?),
                _ => {
                    self.speller.write("::");
                    class = Some(self.source_name()?);
                }
            }
            if self.speller.accept(b'E') {
                return Some(());
            }
        }
    }

    /// Or a destructor.
    fn constructor(&mut self, separator: &str, class: &[u8]) {
        self.speller.position += 2;
        self.speller.write(separator);
        self.speller.write(class);
    }

    #[inline]
    fn source_name(&mut self) -> Option<&'s [u8]> {
        let size = self.speller.decimal().filter(|size| *size > 0)?;
        let name = self.speller.take(size)?;
        if name == b"_GLOBAL__N_1" {
            self.speller.write("(anonymous namespace)");
        } else if name.starts_with(b"_GLOBAL_") {
            return None;
        } else {
            self.speller.write(name);
        }
        while self.speller.accept(b'B') {
            let size = self.speller.decimal().filter(|size| *size > 0)?;
            let tag = self.speller.take(size)?;
            self.speller.write([b"[abi:", tag, b"]"].concat());
        }
        Some(name)
    }

    fn any_type(&mut self) -> Option<()> {
        let (start, code) = (self.speller.text.len(), self.speller.peek()?);
        if code.is_ascii_digit() {
            self.source_name()?;
            self.remember(start);
            return self.arguments_if_any(start);
        }
        self.speller.position += 1;
        match code {
            b'N' => self.nested_name()?,
            b'K' if self.speller.peek() != Some(b'K') => self.type_before(" const")?,
            b'F' => self.function_type(" ")?,
            b'P' if self.speller.accept(b'F') => {
                self.function_type(" (*)")?;
                // The function's type alone is nowhere in the text.
                self.substitutions.push(0..0);
            }
            b'P' => self.type_before("*")?,
            b'R' => self.type_before("&")?,
            b'O' => self.type_before("&&")?,
            b'S' => return self.abbreviated_type(start),
            _ => {
                self.speller.write(builtin_type(code)?);
                return self.speller.check_size();
            }
        }
        self.remember(start);
        Some(())
    }

    /// After its `S`.
    fn abbreviated_type(&mut self, start: usize) -> Option<()> {
        if self.speller.accept(b't') {
            self.speller.write("std::");
            self.source_name()?;
            self.remember(start);
        } else {
            self.substitution()?;
        }
        self.arguments_if_any(start)
    }

    fn type_before(&mut self, suffix: &str) -> Option<()> {
        self.inner_type()?;
        // References to references collapse.
        if self.speller.text.ends_with(b"&") {
            return None;
        }
        self.speller.write(suffix);
        Some(())
    }

    /// A type that more text will follow. That of a function would need it in its middle.
    fn inner_type(&mut self) -> Option<()> {
        self.speller.enter()?;
        self.any_type()?;
        if self.speller.text.ends_with(b")") { None } else { self.speller.leave() }
    }

    /// Of the template whose name is the text from `start` on.
    fn arguments_if_any(&mut self, start: usize) -> Option<()> {
        if self.speller.peek() == Some(b'I') {
            self.template_arguments()?;
            self.remember(start);
        }
        Some(())
    }

    fn template_arguments(&mut self) -> Option<()> {
        self.speller.expect(b'I')?;
        self.speller.write("<");
        self.arguments()?;
        // An empty pack may come last.
        if self.speller.rest().starts_with(b"JE") {
            self.speller.position += 2;
        } else if self.speller.text.ends_with(b">") {
            self.speller.write(" ");
        }
        self.speller.write(">");
        self.speller.expect(b'E')
    }

    /// At least one, up to the end of their list or an empty pack.
    fn arguments(&mut self) -> Option<()> {
        self.speller.enter()?;
        loop {
            if self.speller.accept(b'L') {
                self.literal()?;
            } else if self.speller.accept(b'J') {
                self.arguments()?;
                self.speller.expect(b'E')?;
            } else {
                self.any_type()?;
            }
            if matches!(self.speller.rest(), [b'E', ..] | [b'J', b'E', ..]) {
                return self.speller.leave();
            }
            self.speller.write(", ");
        }
    }

    /// After its `L`.
    fn literal(&mut self) -> Option<()> {
        if self.speller.accept(b'b') {
            let word = match self.speller.next()? {
                b'0' => "false",
                b'1' => "true",
                _ => return None,
            };
            self.speller.write(word);
            return self.speller.expect(b'E');
        }
        if !self.speller.accept(b'i') {
            self.speller.peek().filter(|code| b"Njlm".contains(code))?;
            self.speller.write("(");
            self.any_type()?;
            self.speller.write(")");
        }
        let digits = self.speller.take_while(u8::is_ascii_digit);
        if digits.is_empty() {
            return None;
        }
        self.speller.write(digits);
        self.speller.expect(b'E')
    }

    /// After its `S`. The numbers are in base 36, and `S_` comes before `S0_`.
    fn substitution(&mut self) -> Option<()> {
        if self.speller.accept(b'a') {
            self.speller.write("std::allocator");
            return Some(());
        }
        let position = match self.speller.next()? {
            b'_' => 0,
            digit @ b'0'..=b'9' => digit - b'0' + 1,
            letter @ b'A'..=b'Z' => letter - b'A' + 11,
            _ => return None,
        };
        if position > 0 {
            self.speller.expect(b'_')?;
        }
        let earlier = self.substitutions.get(usize::from(position)).filter(|text| !text.is_empty());
        self.speller.repeat(earlier?.clone())
    }

    /// Makes the text from `start` on the next substitution.
    #[inline]
    fn remember(&mut self, start: usize) {
        self.substitutions.push(start..self.speller.text.len());
    }
}

fn builtin_type(code: u8) -> Option<&'static str> {
    Some(match code {
        b'a' => "signed char",
        b'b' => "bool",
        b'c' => "char",
        b'd' => "double",
        b'e' => "long double",
        b'f' => "float",
        b'h' => "unsigned char",
        b'i' => "int",
        b'j' => "unsigned int",
        b'l' => "long",
        b'm' => "unsigned long",
        b's' => "short",
        b't' => "unsigned short",
        b'v' => "void",
        b'w' => "wchar_t",
        b'x' => "long long",
        b'y' => "unsigned long long",
        _ => return None,
    })
}
