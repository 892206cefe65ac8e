//! Template arguments, the parameters that stand for them, and packs.

use super::memory::{Argument, Parameter};
use super::types::TypeShape;
use super::{ItaniumName, NameOf};

impl ItaniumName<'_> {
    /// From its `I` on.
    pub(super) fn template_arguments(&mut self, of: NameOf) -> Option<()> {
        self.speller.expect(b'I')?;
        let follows_operator = self.speller.text.ends_with(b"<");
        self.speller.write(if follows_operator { " <" } else { "<" });
        let mut parameters = Vec::new();
        let is_last_empty = self.list(|reader| match of {
            NameOf::Symbol => reader.own_argument().map(|parameter| parameters.push(parameter)),
            NameOf::Type => reader.argument().map(drop),
        })?;
        if of == NameOf::Symbol {
            self.memory.leave_scope(parameters);
        }
        let needs_space = self.speller.text.ends_with(b">") && !is_last_empty;
        self.speller.write(if needs_space { " >" } else { ">" });
        self.speller.expect(b'E')
    }

    /// An argument of the symbol itself, which is kept.
    fn own_argument(&mut self) -> Option<Parameter> {
        if !self.speller.accept(b'J') {
            return self.kept_argument().map(Parameter::Single);
        }
        let mut elements = Vec::new();
        self.list(|reader| reader.kept_argument().map(|number| elements.push(number)))?;
        self.speller.expect(b'E')?;
        Some(Parameter::Pack(elements))
    }

    /// Gives its number among the kept ones.
    fn kept_argument(&mut self) -> Option<usize> {
        let start = self.speller.text.len();
        let shape = self.argument()?;
        self.memory.arguments.push(Argument { text: start..self.speller.text.len(), shape });
        Some(self.memory.arguments.len() - 1)
    }

    fn argument(&mut self) -> Option<TypeShape> {
        if self.speller.accept(b'L') {
            self.literal()?;
        } else if self.speller.accept(b'J') {
            self.list(|reader| reader.argument().map(drop))?;
        } else {
            return self.any_type();
        }
        self.speller.expect(b'E').map(|()| TypeShape::Plain)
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
            return Some(());
        }
        if !self.speller.accept(b'i') {
            self.speller.peek().filter(|code| b"NShjlmtxy0123456789".contains(code))?;
            self.speller.write("(");
            self.plain_type()?;
            self.speller.write(")");
        }
        if self.speller.accept(b'n') {
            self.speller.write("-");
        }
        let digits = self.speller.take_while(u8::is_ascii_digit);
        self.speller.write(digits);
        digits.first().map(drop)
    }

    /// After its `T`.
    pub(super) fn template_parameter(&mut self) -> Option<TypeShape> {
        let number = self.ordinal()?;
        let memory = &mut self.memory;
        memory.parameter_uses += 1;
        let number = match memory.parameters.get(number)? {
            Parameter::Single(number) => *number,
            Parameter::Pack(elements) => {
                memory.pack_size = Some(elements.len());
                // What is spelt for an empty pack is taken back.
                let Some(number) = elements.get(memory.pack_position?) else {
                    return elements.is_empty().then_some(TypeShape::Plain);
                };
                *number
            }
        };
        let Argument { text, shape } = memory.arguments[number].clone();
        if text.is_empty() { None } else { self.speller.repeat(text).map(|()| shape) }
    }

    /// After its `Dp`: a type with a pack in it, once for each element.
    pub(super) fn pack_expansion(&mut self) -> Option<()> {
        let (pattern, start) = (self.speller.position, self.speller.text.len());
        if self.memory.pack_position.is_some() {
            return None;
        }
        self.choose_element(Some(0));
        self.inner_type()?;
        let size = self.memory.pack_size?;
        if size == 0 {
            self.truncate(start);
        }
        for position in 1..size {
            self.speller.write(", ");
            self.choose_element(Some(position));
            self.reread_type(pattern)?;
        }
        self.choose_element(None);
        Some(())
    }

    fn choose_element(&mut self, position: Option<usize>) {
        self.memory.meaning += 1;
        (self.memory.pack_position, self.memory.pack_size) = (position, None);
    }

    /// A function's, with their brackets.
    pub(super) fn parameters(&mut self) -> Option<()> {
        self.speller.write("(");
        if !self.speller.accept(b'v') {
            self.list(|reader| reader.any_type().map(drop))?;
        }
        self.speller.write(")");
        Some(())
    }

    pub(super) fn is_at_end_of_list(&self) -> bool {
        matches!(self.speller.peek(), None | Some(b'E' | b'.'))
    }

    /// Writes items with commas between them. Says whether the last was an empty pack.
    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<bool> {
        self.speller.enter()?;
        let start = self.speller.text.len();
        let mut is_empty = false;
        while !self.is_at_end_of_list() {
            let end = self.speller.text.len();
            if end > start {
                self.speller.write(", ");
            }
            let item_start = self.speller.text.len();
            item(self)?;
            is_empty = self.speller.text.len() == item_start;
            if is_empty {
                self.truncate(end);
            }
        }
        self.speller.leave().map(|()| is_empty)
    }
}
