//! What the two readers of common names share: a place in the mangled name, and the text so far.

use std::ops::Range;

/// Common names nest less deeply.
const MAX_DEPTH: u32 = 64;
/// Text that is taken back does not count against the limit on size, so the parts are counted too.
const MAX_PARTS: u32 = 4096;

/// Each method that gives `None` means that the name is left to a full demangler.
pub struct Speller<'s> {
    /// Printable ASCII.
    pub name: &'s [u8],
    pub position: usize,
    pub text: &'s mut Vec<u8>,
    depth: u32,
    part_count: u32,
}

impl<'s> Speller<'s> {
    pub fn new(name: &'s [u8], text: &'s mut Vec<u8>) -> Self {
        Self { name, position: 0, text, depth: 0, part_count: 0 }
    }

    #[inline]
    pub fn rest(&self) -> &'s [u8] {
        &self.name[self.position..]
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.name.get(self.position).copied()
    }

    #[inline]
    pub fn next(&mut self) -> Option<u8> {
        let code = self.peek()?;
        self.position += 1;
        Some(code)
    }

    /// Passes over `code` if it comes next.
    #[inline]
    pub fn accept(&mut self, code: u8) -> bool {
        let is_next = self.peek() == Some(code);
        self.position += usize::from(is_next);
        is_next
    }

    #[inline]
    pub fn expect(&mut self, code: u8) -> Option<()> {
        self.accept(code).then_some(())
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Option<&'s [u8]> {
        let bytes = self.rest().get(..count)?;
        self.position += count;
        Some(bytes)
    }

    #[inline]
    pub fn take_while(&mut self, is_wanted: impl Fn(&u8) -> bool) -> &'s [u8] {
        let rest = self.rest();
        let count = rest.iter().take_while(|byte| is_wanted(byte)).count();
        self.position += count;
        &rest[..count]
    }

    /// A decimal number. A 0 is a whole number, whatever follows it.
    #[inline]
    pub fn decimal(&mut self) -> Option<usize> {
        let mut number = usize::from(self.next().filter(u8::is_ascii_digit)? - b'0');
        while number > 0
            && let Some(digit @ b'0'..=b'9') = self.peek()
        {
            number = number.checked_mul(10)?.checked_add((digit - b'0').into())?;
            self.position += 1;
        }
        Some(number)
    }

    #[inline(always)]
    pub fn write(&mut self, text: impl AsRef<[u8]>) {
        self.text.extend_from_slice(text.as_ref());
    }

    /// Writes an earlier part of the text again.
    pub fn repeat(&mut self, earlier: Range<usize>) -> Option<()> {
        self.text.extend_from_within(earlier);
        self.check_size()
    }

    /// To be called before a part that may hold others, and [`Speller::leave`] after it.
    #[inline]
    pub fn enter(&mut self) -> Option<()> {
        self.depth += 1;
        self.part_count += 1;
        if self.depth > MAX_DEPTH || self.part_count > MAX_PARTS { None } else { self.check_size() }
    }

    #[inline]
    pub fn leave(&mut self) -> Option<()> {
        self.depth -= 1;
        self.check_size()
    }

    #[inline]
    pub fn check_size(&self) -> Option<()> {
        (self.text.len() <= super::MAX_DEMANGLED_SIZE).then_some(())
    }
}
