//! What demangling a C++ name of the Itanium ABI could cost.
//!
//! The demangler backtracks and counts no steps. It reads what follows some codes twice, such as
//! the arguments of `std::vector<…>` if they are malformed, so each such code that lies inside
//! another doubles the time, and 160 bytes can take hours. A limit on depth or length would not do:
//! real names are deeper and longer than that. This follows the brackets of the grammar in one pass,
//! and weighs each code by how often it may be read.

/// In codes read. Names from LLVM, Boost and the standard library stay below a tenth of this.
const MAX_COST: u64 = 1 << 18;

/// A part of the name that an `E` will end.
#[derive(Clone, Copy, PartialEq)]
enum OpenPart {
    /// The name itself, or the function around a local name.
    Symbol,
    /// `N`: a qualified name.
    Qualified,
    /// `L`: a type and then its value, whose digits are not the length of an identifier.
    Literal,
    Expression,
    /// Template arguments or parameter types.
    List,
}

#[derive(Clone, Copy)]
struct NestingLevel {
    bracket: OpenPart,
    /// What lies here may be read two to this power times.
    doublings: u32,
}

struct Scan<'a> {
    rest: &'a [u8],
    level: NestingLevel,
    outer: Vec<NestingLevel>,
    /// The last codes were a back-reference or `std::name`, whose template arguments are read again
    /// if they fail.
    is_after_reference: bool,
}

/// Whether the demangler is quick with `name`, which starts with `_Z`.
pub fn is_affordable(name: &[u8]) -> bool {
    cost(name) <= MAX_COST
}

fn cost(name: &[u8]) -> u64 {
    let mut scan = Scan {
        rest: name.get(2..).unwrap_or_default(),
        level: NestingLevel { bracket: OpenPart::Symbol, doublings: 0 },
        outer: Vec::new(),
        is_after_reference: false,
    };
    let mut cost = 0;
    while !scan.rest.is_empty() && cost <= MAX_COST {
        let length = scan.read_code();
        scan.rest = scan.rest.get(length..).unwrap_or_default();
        cost += 1 << scan.level.doublings.min(32);
    }
    cost
}

impl Scan<'_> {
    /// Takes in the next code, and gives its length.
    fn read_code(&mut self) -> usize {
        let is_after_reference = std::mem::take(&mut self.is_after_reference);
        let (rest, bracket) = (self.rest, self.level.bracket);
        match rest {
            [b'0'..=b'9', ..] if bracket == OpenPart::Literal => digit_count(rest),
            [b'0'..=b'9', ..] => identifier_length(rest),
            [b'E', after @ ..] => {
                self.level = self.outer.pop().unwrap_or(self.level);
                // The number of a lambda follows its parameters.
                let digits = digit_count(after);
                if after.get(digits) == Some(&b'_') && bracket == OpenPart::Expression {
                    return 1 + digits;
                }
                1
            }
            [b'S', b't', after @ ..] => {
                self.is_after_reference = true;
                2 + identifier_length(after)
            }
            [b'S', b'a'..=b'z', ..] => {
                self.is_after_reference = true;
                2
            }
            [b'S', after @ ..] => {
                self.is_after_reference = true;
                let is_index = |byte: &&u8| byte.is_ascii_digit() || byte.is_ascii_uppercase();
                1 + after.iter().take_while(is_index).count()
            }
            [b'T', b'_' | b'0'..=b'9', ..] => {
                self.is_after_reference = true;
                2 + digit_count(&rest[1..])
            }
            [b'_', ..] => {
                self.is_after_reference = is_after_reference;
                1
            }
            [b'I', ..] => {
                let is_read_again = is_after_reference && bracket != OpenPart::Qualified;
                self.open(OpenPart::List, is_read_again.into(), 1)
            }
            [b'N', ..] => self.open(OpenPart::Qualified, 0, 1),
            [b'J' | b'F', ..] => self.open(OpenPart::List, 0, 1),
            [b'Z', ..] => self.open(OpenPart::Symbol, 1, 1),
            // Before an identifier in a name, `L` marks internal linkage.
            [b'L', b'0'..=b'9', ..]
                if matches!(bracket, OpenPart::Symbol | OpenPart::Qualified) =>
            {
                1
            }
            [b'L', b'_', b'Z', ..] => self.open(OpenPart::Symbol, 1, 3),
            [b'L', after @ ..] => self.open(OpenPart::Literal, 1, 1 + identifier_length(after)),
            [b'X', ..] => self.open(OpenPart::Expression, 0, 1),
            [b'D', b't' | b'T' | b'O' | b'w', ..] => self.open(OpenPart::Expression, 0, 2),
            [b'U', b'l', ..] => self.open(OpenPart::Expression, 1, 2),
            // Sizes, numbers and kinds of constructor are not lengths.
            [b'A', b'0'..=b'9', ..] => 1 + digit_count(&rest[1..]),
            [b'A', b'a'..=b'z', ..] | [b'D', b'v', b'_' | b'a'..=b'z', ..] => {
                // A size is an expression, and no bracket says where it ends.
                self.level.bracket = OpenPart::Expression;
                1
            }
            [b'D', b'v' | b'F' | b'B' | b'U', b'0'..=b'9', ..]
            | [b'U', b't', ..]
            | [b'T', b'h' | b'v', ..] => 2 + digit_count(&rest[2..]),
            [b'C', b'0'..=b'9', b'I', ..] if bracket != OpenPart::Qualified => self.repeat(1, 2),
            [b'C' | b'D', b'0'..=b'9', ..] => 2,
            // An inherited constructor and a conversion operator are followed by a type.
            [b'C', b'I', ..] => self.repeat(2, 3),
            [b'c', b'v', ..] => self.repeat(1, 2),
            _ if bracket == OpenPart::Expression => self.read_operator(),
            _ => 1,
        }
    }

    fn read_operator(&mut self) -> usize {
        match self.rest {
            [b'n', b'w' | b'a', ..] => self.open(OpenPart::Expression, 1, 2),
            [b'c', b'l' | b'p', ..]
            | [b'i' | b't', b'l', ..]
            | [b's', b'P' | b'o', ..]
            | [b'p', b'i', ..] => self.open(OpenPart::Expression, 0, 2),
            [b's', b'r', b'0'..=b'9', ..] => self.open(OpenPart::Expression, 0, 2),
            [b'f', b'p' | b'L', after @ ..] => 2 + digit_count(after),
            [b's', b'Z', ..] | [b'v', b'0'..=b'9', ..] => 2,
            _ => 1,
        }
    }

    fn open(&mut self, bracket: OpenPart, doublings: u32, length: usize) -> usize {
        self.outer.push(self.level);
        self.level = NestingLevel { bracket, doublings: self.level.doublings + doublings };
        length
    }

    /// For a code that no `E` ends: all up to the end of the enclosing bracket may be read again.
    fn repeat(&mut self, doublings: u32, length: usize) -> usize {
        self.level.doublings += doublings;
        length
    }
}

fn digit_count(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// Of `6vector`, 7. Zero if `text` does not start with a digit.
fn identifier_length(text: &[u8]) -> usize {
    let digits = &text[..digit_count(text)];
    let add_digit = |length: usize, digit: &u8| {
        length.saturating_mul(10).saturating_add(usize::from(digit - b'0'))
    };
    let whole = digits.iter().fold(0, add_digit).saturating_add(digits.len());
    // Digits that promise more than there is are something else, which the demangler may read past.
    if whole <= text.len() { whole } else { digits.len() }
}

#[cfg(test)]
mod tests {
    use super::is_affordable;

    fn nested(start: &str, open: &str, core: &str, close: &str, depth: usize) -> Vec<u8> {
        format!("{start}{}{core}{}", open.repeat(depth), close.repeat(depth)).into_bytes()
    }

    #[test]
    fn deep_and_wide_names_of_real_shapes_are_affordable() {
        assert!(is_affordable(&nested("_Z1f", "St6vectorI", "i", "SaIS0_EE", 10)));
        assert!(is_affordable(&nested("_Z1f", "N5boost6spiritI", "i", "Li5EEE", 30)));
        assert!(is_affordable(&nested("_Z1f", "St6vectorIiSaIiEE", "", "", 500)));
    }

    #[test]
    fn name_that_would_be_read_again_at_each_level_is_not() {
        for (start, open, close) in [
            ("_ZN1a", "cvT_I", "E"),
            ("_ZN1acv", "T_I", "E"),
            ("_Z1f", "St6vectorI", ""),
            ("_Z1fIiE", "S_I", ""),
            ("_Z1fI", "CI1", ""),
            ("_Z1fDT", "nw", ""),
            ("_Z1fDT", "LDt", "E"),
            ("_ZN1a", "cvZ", "E1a"),
        ] {
            assert!(!is_affordable(&nested(start, open, "i", close, 26)), "{open}");
        }
    }
}
