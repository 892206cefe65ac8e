//! What a name may refer back to: earlier types and prefixes (`S_`), and template arguments (`T_`).
//!
//! Copying the earlier text is right only if that text has not been taken apart since, and still means
//! the same. A type with a `T_` in it means another one in another function, and for each element of
//! a pack. Such a type is read again from its codes.

use std::ops::Range;

use smallvec::SmallVec;

use super::ItaniumName;
use super::types::TypeShape;

#[derive(Default)]
pub struct Memory {
    substitutions: SmallVec<[Substitution; 16]>,
    /// The template arguments of every function so far. A pack has an entry for each element.
    pub arguments: Vec<Argument>,
    /// For `T_`, `T0_` and so on, which of those they stand for.
    pub parameters: Vec<Parameter>,
    /// Which element of a pack is being spelt.
    pub pack_position: Option<usize>,
    /// The size of the pack that was met last.
    pub pack_size: Option<usize>,
    /// It changes whenever a `T_` may come to mean something else.
    pub meaning: u32,
    /// How often a `T_` has been spelt.
    pub parameter_uses: u32,
    /// Codes that are read again add no substitutions.
    pub is_rereading: bool,
}

#[derive(Clone)]
pub struct Argument {
    pub text: Range<usize>,
    pub shape: TypeShape,
}

#[derive(Clone)]
pub enum Parameter {
    Single(usize),
    Pack(Vec<usize>),
}

#[derive(Clone)]
struct Substitution {
    /// `None` once it has been taken apart.
    text: Option<Range<usize>>,
    shape: TypeShape,
    /// Where its codes start, if it is a whole type.
    position: Option<usize>,
    /// [`Memory::meaning`] at its time, if it has a `T_`.
    meaning: Option<u32>,
}

/// Where something starts.
#[derive(Clone, Copy)]
pub struct Mark {
    pub text: usize,
    position: usize,
    parameter_uses: u32,
}

impl Memory {
    pub fn is_dependent_since(&self, start: Mark) -> bool {
        self.parameter_uses > start.parameter_uses
    }

    /// For the function around a local name, which has parameters of its own. Gives the outer ones.
    pub fn enter_scope(&mut self) -> Vec<Parameter> {
        self.meaning += 1;
        std::mem::take(&mut self.parameters)
    }

    pub fn leave_scope(&mut self, outer: Vec<Parameter>) {
        self.meaning += 1;
        self.parameters = outer;
    }
}

impl ItaniumName<'_> {
    #[inline]
    pub(super) fn mark(&self) -> Mark {
        let parameter_uses = self.memory.parameter_uses;
        Mark { text: self.speller.text.len(), position: self.speller.position, parameter_uses }
    }

    #[inline]
    pub(super) fn remember_prefix(&mut self, start: Mark) {
        self.remember(start, TypeShape::Plain, None);
    }

    #[inline]
    pub(super) fn remember_type(&mut self, start: Mark, shape: TypeShape) {
        self.remember(start, shape, Some(start.position));
    }

    #[inline]
    fn remember(&mut self, start: Mark, shape: TypeShape, position: Option<usize>) {
        let memory = &mut self.memory;
        if !memory.is_rereading {
            let text = Some(start.text..self.speller.text.len());
            let meaning = memory.is_dependent_since(start).then_some(memory.meaning);
            memory.substitutions.push(Substitution { text, shape, position, meaning });
        }
    }

    /// From its `S` on.
    pub(super) fn substitution(&mut self) -> Option<TypeShape> {
        self.speller.expect(b'S')?;
        if self.speller.peek()?.is_ascii_lowercase() {
            let code = self.speller.next()?;
            self.speller.write(abbreviation(code)?);
            return Some(TypeShape::Plain);
        }
        let number = self.substitution_number()?;
        let earlier = self.memory.substitutions.get(number)?.clone();
        if let Some(text) = earlier.text
            && earlier.meaning.is_none_or(|meaning| meaning == self.memory.meaning)
        {
            self.memory.parameter_uses += u32::from(earlier.meaning.is_some());
            return self.speller.repeat(text).map(|()| earlier.shape);
        }
        self.reread_type(earlier.position?)
    }

    /// `_` is 0, and digits in base 36 before it stand for one more than their value.
    fn substitution_number(&mut self) -> Option<usize> {
        let digits = self.speller.take_while(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'Z'));
        self.speller.expect(b'_')?;
        let value = |digit: &u8| char::from(*digit).to_digit(36).map(|value| value as usize);
        match digits {
            [] => Some(0),
            [only] => Some(value(only)? + 1),
            [high, low] => Some(36 * value(high)? + value(low)? + 1),
            _ => None,
        }
    }

    pub(super) fn reread_type(&mut self, position: usize) -> Option<TypeShape> {
        self.speller.enter()?;
        let after = std::mem::replace(&mut self.speller.position, position);
        let was_rereading = std::mem::replace(&mut self.memory.is_rereading, true);
        let shape = self.any_type()?;
        (self.speller.position, self.memory.is_rereading) = (after, was_rereading);
        self.speller.leave().map(|()| shape)
    }

    /// Moves `part` of the text behind what follows it.
    pub(super) fn move_to_end(&mut self, part: Range<usize>) {
        let later_size = self.speller.text.len() - part.end;
        self.speller.text[part.start..].rotate_left(part.len());
        let moved = |text: &Range<usize>| {
            if text.end <= part.start {
                Some(text.clone())
            } else if text.start >= part.end {
                Some(text.start - part.len()..text.end - part.len())
            } else if text.start >= part.start && text.end <= part.end {
                Some(text.start + later_size..text.end + later_size)
            } else {
                None
            }
        };
        self.update_texts(moved);
    }

    /// Takes back the text from `end` on.
    pub(super) fn truncate(&mut self, end: usize) {
        self.speller.text.truncate(end);
        self.update_texts(|text| (text.end <= end).then(|| text.clone()));
    }

    fn update_texts(&mut self, updated: impl Fn(&Range<usize>) -> Option<Range<usize>>) {
        for substitution in &mut self.memory.substitutions {
            substitution.text = substitution.text.as_ref().and_then(&updated);
        }
        for argument in &mut self.memory.arguments {
            argument.text = updated(&argument.text).unwrap_or_default();
        }
    }
}

fn abbreviation(code: u8) -> Option<&'static str> {
    Some(match code {
        b'a' => "std::allocator",
        b'b' => "std::basic_string",
        b's' => "std::string",
        b'o' => "std::ostream",
        _ => return None,
    })
}
