//! Types. C++ writes a pointer to a function or an array in the middle of that type: `int (*)(char)`.

use super::{ItaniumName, NameOf};

/// Where a qualifier or a pointer goes in a type's text. Each size is that of the text after the place.
#[derive(Clone, Copy, PartialEq)]
pub enum TypeShape {
    /// At its end.
    Plain,
    Function(usize),
    Array(usize),
    /// Before the bracket that an earlier pointer closed.
    Bracketed(usize),
}

impl TypeShape {
    fn tail_size(self) -> usize {
        match self {
            Self::Plain => 0,
            Self::Function(size) | Self::Array(size) | Self::Bracketed(size) => size,
        }
    }
}

impl ItaniumName<'_> {
    pub(super) fn any_type(&mut self) -> Option<TypeShape> {
        let start = self.mark();
        let shape = match self.speller.rest() {
            [b'N' | b'Z' | b'0'..=b'9', ..] | [b'S', b't', ..] => {
                let signature = self.name(NameOf::Type)?;
                signature.qualifiers.is_empty().then_some(TypeShape::Plain)?
            }
            [b'S', ..] => {
                let shape = self.substitution()?;
                if self.speller.peek() != Some(b'I') {
                    return Some(shape);
                }
                self.template_arguments(NameOf::Type)?;
                shape
            }
            [code @ b'a'..=b'z', ..] => {
                self.speller.position += 1;
                self.speller.write(builtin_type(*code)?);
                return Some(TypeShape::Plain);
            }
            [b'D', code @ (b'i' | b'n' | b's' | b'u'), ..] => {
                self.speller.position += 2;
                self.speller.write(newer_builtin_type(*code)?);
                return Some(TypeShape::Plain);
            }
            _ => self.compound_type()?,
        };
        self.remember_type(start, shape);
        Some(shape)
    }

    pub(super) fn inner_type(&mut self) -> Option<TypeShape> {
        self.speller.enter()?;
        let shape = self.any_type()?;
        self.speller.leave().map(|()| shape)
    }

    /// A type that more text can follow.
    pub(super) fn plain_type(&mut self) -> Option<()> {
        (self.inner_type()? == TypeShape::Plain).then_some(())
    }

    fn compound_type(&mut self) -> Option<TypeShape> {
        match self.speller.next()? {
            b'K' if self.speller.accept(b'F') => self.function_type(" const"),
            b'F' => self.function_type(""),
            b'K' => self.const_type(),
            b'P' => self.pointer_type("*"),
            b'R' => self.pointer_type("&"),
            b'O' => self.pointer_type("&&"),
            b'M' => self.member_pointer_type(),
            b'A' => self.array_type(),
            b'T' => self.template_parameter(),
            b'D' if self.speller.accept(b'p') => self.pack_expansion().map(|()| TypeShape::Plain),
            _ => None,
        }
    }

    fn function_type(&mut self, qualifier: &str) -> Option<TypeShape> {
        self.plain_type()?;
        self.speller.write(" ");
        let tail_start = self.speller.text.len();
        self.parameters()?;
        self.speller.write(qualifier);
        self.speller.expect(b'E')?;
        Some(TypeShape::Function(self.speller.text.len() - tail_start))
    }

    fn array_type(&mut self) -> Option<TypeShape> {
        let length = self.speller.take_while(u8::is_ascii_digit);
        self.speller.expect(b'_')?;
        self.plain_type()?;
        let tail = [b" [", length, b"]"].concat();
        self.speller.write(&tail);
        Some(TypeShape::Array(tail.len()))
    }

    fn const_type(&mut self) -> Option<TypeShape> {
        let shape = self.inner_type()?;
        // An argument may be constant already, and a reference or a function cannot be.
        let head = self.head(shape);
        let stays = head.ends_with(b" const")
            || head.ends_with(b"&")
            || matches!(shape, TypeShape::Function(_));
        if !stays {
            self.insert(shape.tail_size(), " const");
        }
        Some(shape)
    }

    /// Or a reference.
    fn pointer_type(&mut self, sign: &str) -> Option<TypeShape> {
        let shape = self.inner_type()?;
        if !self.head(shape).ends_with(b"&") {
            let shape = self.bracket(shape);
            self.insert(shape.tail_size(), sign);
            return Some(shape);
        }
        // A reference to a reference is `&&` only if both are.
        if sign == "&" && self.head(shape).ends_with(b"&&") {
            let end = self.head(shape).len();
            self.move_to_end(end - 1..end);
            self.truncate(self.speller.text.len() - 1);
        }
        (sign != "*").then_some(shape)
    }

    fn member_pointer_type(&mut self) -> Option<TypeShape> {
        let start = self.speller.text.len();
        self.plain_type()?;
        self.speller.write("::*");
        let class = start..self.speller.text.len();
        let shape = self.inner_type()?;
        if shape == TypeShape::Plain {
            self.speller.write(" ");
        }
        let shape = self.bracket(shape);
        let tail_end = self.speller.text.len() - class.len();
        self.move_to_end(class);
        self.move_to_end(tail_end - shape.tail_size()..tail_end);
        Some(shape)
    }

    /// Makes room for a pointer in the type that was written last.
    fn bracket(&mut self, shape: TypeShape) -> TypeShape {
        match shape {
            TypeShape::Function(size) => self.insert(size, "()"),
            TypeShape::Array(size) => self.insert(size, " ()"),
            TypeShape::Plain | TypeShape::Bracketed(_) => return shape,
        }
        TypeShape::Bracketed(shape.tail_size() + ")".len())
    }

    /// The text before the tail of the type that was written last.
    fn head(&self, shape: TypeShape) -> &[u8] {
        &self.speller.text[..self.speller.text.len() - shape.tail_size()]
    }

    #[inline]
    fn insert(&mut self, tail_size: usize, text: &str) {
        let end = self.speller.text.len();
        self.speller.write(text);
        if tail_size > 0 {
            self.move_to_end(end - tail_size..end);
        }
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
        b'n' => "__int128",
        b'o' => "unsigned __int128",
        b's' => "short",
        b't' => "unsigned short",
        b'v' => "void",
        b'w' => "wchar_t",
        b'x' => "long long",
        b'y' => "unsigned long long",
        b'z' => "...",
        _ => return None,
    })
}

/// By the letter after `D`.
fn newer_builtin_type(code: u8) -> Option<&'static str> {
    Some(match code {
        b'i' => "char32_t",
        b'n' => "std::nullptr_t",
        b's' => "char16_t",
        b'u' => "char8_t",
        _ => return None,
    })
}
