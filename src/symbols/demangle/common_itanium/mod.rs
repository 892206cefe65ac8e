//! C++ names without expressions, by section 5.1 of the Itanium ABI.
//!
//! `cpp_demangle` builds a tree, and misspells parameter packs, constructor templates and some nested
//! types. This writes the text as it reads, in that crate's style. A back-reference copies earlier
//! text, and what C++ writes out of order, such as a result type, is moved afterwards.

mod memory;
mod operators;
mod templates;
#[cfg(test)]
mod tests;
mod types;

use std::io::Write;
use std::ops::Range;

use super::speller::Speller;
use memory::Memory;

struct ItaniumName<'s> {
    speller: Speller<'s>,
    memory: Memory,
    /// The text has `<` or `>` that is no template's bracket.
    has_angle_operator: bool,
}

/// Whose name is being read. Only a symbol's own template arguments are what `T_` stands for.
#[derive(Clone, Copy, PartialEq)]
enum NameOf {
    Symbol,
    Type,
}

/// What a name says of the function that it may belong to.
#[derive(Default)]
struct Signature {
    /// A template's is mangled, unless it is a constructor or a destructor.
    has_result: bool,
    /// What follows a method's parameters, such as ` const &`.
    qualifiers: &'static str,
}

/// `name` is what follows `_Z`.
pub fn write(name: &[u8], text: &mut Vec<u8>) -> Option<()> {
    let speller = Speller::new(name, text);
    let mut reader = ItaniumName { speller, memory: Memory::default(), has_angle_operator: false };
    match reader.speller.peek()? {
        b'T' | b'G' => reader.special_name()?,
        _ => reader.function_or_variable()?,
    }
    while !reader.speller.rest().is_empty() {
        reader.clone_suffix()?;
    }
    reader.speller.check_size()
}

impl<'s> ItaniumName<'s> {
    fn special_name(&mut self) -> Option<()> {
        let what = match self.speller.take(2)? {
            b"TV" => "vtable for ",
            b"TI" => "typeinfo for ",
            b"TS" => "typeinfo name for ",
            b"GV" => {
                self.speller.write("guard variable for ");
                return self.name(NameOf::Symbol).map(drop);
            }
            b"Th" => {
                self.speller.accept(b'n');
                self.speller.decimal()?;
                self.speller.expect(b'_')?;
                self.speller.write("non-virtual thunk to ");
                return self.function_or_variable();
            }
            _ => return None,
        };
        self.speller.write(what);
        self.any_type().map(drop)
    }

    /// Such as `.constprop.0`, which an optimiser adds.
    fn clone_suffix(&mut self) -> Option<()> {
        let start = self.speller.position;
        self.speller.expect(b'.')?;
        self.speller.take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').first()?;
        while matches!(self.speller.rest(), [b'.', b'0'..=b'9', ..]) {
            self.speller.position += 1;
            self.speller.take_while(u8::is_ascii_digit);
        }
        let suffix = &self.speller.name[start..self.speller.position];
        self.speller.write([b" [clone ", suffix, b"]"].concat());
        Some(())
    }

    fn function_or_variable(&mut self) -> Option<()> {
        let start = self.speller.text.len();
        let signature = self.name(NameOf::Symbol)?;
        if self.is_at_end_of_list() {
            return signature.qualifiers.is_empty().then_some(());
        }
        if signature.has_result {
            let end = self.speller.text.len();
            self.plain_type()?;
            self.speller.write(" ");
            self.move_to_end(start..end);
        }
        self.parameters()?;
        self.speller.write(signature.qualifiers);
        Some(())
    }

    fn name(&mut self, of: NameOf) -> Option<Signature> {
        if self.speller.accept(b'N') {
            return self.nested_name(of);
        }
        if self.speller.accept(b'Z') {
            return self.local_name(of);
        }
        let start = self.mark();
        let is_new = self.first_part()?;
        let is_template = self.speller.peek() == Some(b'I');
        if is_template {
            if is_new {
                self.remember_prefix(start);
            }
            self.template_arguments(of)?;
        }
        (is_new || is_template).then_some(Signature { has_result: is_template, qualifiers: "" })
    }

    /// After its `N`. Each part but the last ends a prefix that may be referred to.
    fn nested_name(&mut self, of: NameOf) -> Option<Signature> {
        let mut signature = Signature { has_result: false, qualifiers: self.method_qualifiers() };
        let start = self.mark();
        let mut is_new = self.first_part()?;
        let mut is_constructor = false;
        while !self.speller.accept(b'E') {
            if is_new {
                self.remember_prefix(start);
            }
            is_new = true;
            signature.has_result = false;
            match self.speller.rest() {
                [b'I', ..] => {
                    self.template_arguments(of)?;
                    signature.has_result = !is_constructor;
                }
                [b'C', b'1'..=b'5', ..] | [b'D', b'0'..=b'2' | b'4' | b'5', ..] => {
                    self.constructor(start.text)?;
                    is_constructor = true;
                }
                _ => {
                    self.speller.write("::");
                    self.unqualified_name()?;
                    is_constructor = false;
                }
            }
        }
        is_new.then_some(signature)
    }

    fn method_qualifiers(&mut self) -> &'static str {
        let (size, text) = match self.speller.rest() {
            [b'K', b'R', ..] => (2, " const &"),
            [b'K', b'O', ..] => (2, " const &&"),
            [b'K', ..] => (1, " const"),
            [b'R', ..] => (1, " &"),
            [b'O', ..] => (1, " &&"),
            _ => (0, ""),
        };
        self.speller.position += size;
        text
    }

    /// After its `Z`: a function, and a name within it.
    fn local_name(&mut self, of: NameOf) -> Option<Signature> {
        self.speller.enter()?;
        let outer_scope = self.memory.enter_scope();
        self.function_or_variable()?;
        self.speller.expect(b'E')?;
        self.speller.write("::");
        let signature = self.name(of)?;
        // A number tells apart those of one name, and is not shown.
        if matches!(self.speller.rest(), [b'_', b'0'..=b'9', ..]) {
            self.speller.position += 2;
        }
        if of == NameOf::Type {
            self.memory.leave_scope(outer_scope);
        }
        self.speller.leave()?;
        Some(signature)
    }

    /// Says whether it is new, and no back-reference.
    fn first_part(&mut self) -> Option<bool> {
        match self.speller.rest() {
            [b'S', b't', ..] => {
                self.speller.position += 2;
                self.speller.write("std::");
            }
            [b'S', ..] => return self.substitution().map(|_| false),
            [b'T', ..] => return self.any_type().map(|_| false),
            _ => {}
        }
        self.unqualified_name().map(|()| true)
    }

    #[inline]
    fn unqualified_name(&mut self) -> Option<()> {
        // Internal linkage.
        self.speller.accept(b'L');
        if self.speller.peek()?.is_ascii_digit() {
            match self.source_name()? {
                b"_GLOBAL__N_1" => self.speller.write("(anonymous namespace)"),
                name if name.starts_with(b"_GLOBAL_") => return None,
                name => self.speller.write(name),
            }
        } else {
            match self.speller.take(2)? {
                b"Ul" => self.lambda()?,
                b"li" => {
                    let suffix = self.source_name()?;
                    self.speller.write([b"operator\"\" ", suffix].concat());
                }
                code => {
                    let sign = operators::sign(code)?;
                    self.has_angle_operator |= sign.contains(['<', '>']);
                    self.speller.write("operator");
                    self.speller.write(sign);
                }
            }
        }
        self.abi_tags()
    }

    #[inline]
    fn source_name(&mut self) -> Option<&'s [u8]> {
        let size = self.speller.decimal().filter(|size| *size > 0)?;
        self.speller.take(size)
    }

    #[inline]
    fn abi_tags(&mut self) -> Option<()> {
        while self.speller.accept(b'B') {
            let tag = self.source_name()?;
            self.speller.write([b"[abi:", tag, b"]"].concat());
        }
        Some(())
    }

    /// After its `Ul`.
    fn lambda(&mut self) -> Option<()> {
        let start = self.mark();
        self.speller.write("{lambda");
        self.parameters()?;
        // Here `T_` would stand for `auto`.
        if self.memory.is_dependent_since(start) {
            return None;
        }
        self.speller.expect(b'E')?;
        let number = self.ordinal()?;
        write!(self.speller.text, "#{}}}", number.checked_add(1)?).ok()
    }

    /// `_` is 0, and `0_` is 1.
    fn ordinal(&mut self) -> Option<usize> {
        if self.speller.accept(b'_') {
            return Some(0);
        }
        let number = self.speller.decimal()?.checked_add(1)?;
        self.speller.expect(b'_').map(|()| number)
    }

    /// Or a destructor, of the class whose name is the text from `start` on.
    fn constructor(&mut self, start: usize) -> Option<()> {
        if self.has_angle_operator {
            return None;
        }
        let class = last_identifier(self.speller.text, start)?;
        let code = self.speller.take(2)?;
        self.speller.write(if code[0] == b'D' { "::~" } else { "::" });
        self.speller.repeat(class)?;
        self.abi_tags()
    }
}

/// Where `Box` lies in `ns::Box<ns::Key>`, which is the `text` from `start` on.
fn last_identifier(text: &[u8], start: usize) -> Option<Range<usize>> {
    let mut depth = 0;
    let last = text[start..].iter().rposition(|byte| {
        let is_outside = depth == 0 && *byte != b'>';
        depth += i32::from(*byte == b'>') - i32::from(*byte == b'<');
        is_outside
    })?;
    let is_in_identifier = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
    let end = start + last + 1;
    let size = text[start..end].iter().rev().take_while(is_in_identifier).count();
    // The ABI's abbreviations are aliases, and do not name their constructors.
    let is_alias = matches!(&text[start..], b"std::string" | b"std::ostream");
    (size > 0 && !is_alias).then_some(end - size..end)
}
