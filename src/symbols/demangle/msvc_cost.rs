//! What demangling an MSVC name would cost.
//!
//! The demangler recurses without a limit and copies whatever a back-reference stands for, so 200 bytes can ask for
//! more memory than there is. A digit refers to a name or type of the same template, which bounds its size. This follows
//! that nesting through the common part of the grammar. In the rest, any digit may stand for all that came before it.

/// In characters. Each takes the demangler some tens of bytes.
const MAX_EXPANDED_SIZE: u64 = 1 << 20;
/// The standard library's longest names have about 150 pointers and templates.
const MAX_LEVELS: usize = 400;

/// A template's arguments, or the symbol itself.
#[derive(Default)]
struct NameScope {
    size: u64,
    largest_name: u64,
    largest_type: u64,
    /// The size when the qualified name that is being read began.
    name_start: Option<u64>,
}

impl NameScope {
    fn add_name(&mut self, size: u64) {
        self.size = self.size.saturating_add(size);
        self.largest_name = self.largest_name.max(size);
    }
}

pub fn is_affordable(name: &[u8]) -> bool {
    let levels = name
        .split(|byte| *byte == b'@')
        .flat_map(codes)
        .filter(|code| b"PQRSABY?".contains(code))
        .count();
    levels <= MAX_LEVELS && expanded_size(name) <= MAX_EXPANDED_SIZE
}

/// Codes have no small letters, so one shows that an identifier has begun.
fn codes(run: &[u8]) -> &[u8] {
    run.split(u8::is_ascii_lowercase).next().unwrap_or_default()
}

fn expanded_size(name: &[u8]) -> u64 {
    let mut rest = match name {
        [b'?', b'?', operator, rest @ ..] if operator.is_ascii_alphanumeric() => rest,
        _ => name.get(1..).unwrap_or_default(),
    };
    let (mut scope, mut outer) =
        (NameScope { name_start: Some(0), ..NameScope::default() }, Vec::new());
    loop {
        let word = || memchr::memchr(b'@', rest).map_or(rest.len(), |end| end + 1);
        let length = match (scope.name_start, rest) {
            (Some(_), [b'?', b'$', first, ..]) if *first != b'?' => {
                outer.push(std::mem::take(&mut scope));
                scope.add_name(word() as u64);
                word()
            }
            (Some(start), [b'@', ..]) => {
                (scope.largest_type, scope.name_start) =
                    (scope.largest_type.max(scope.size - start), None);
                // A letter for its access follows the symbol's own name.
                1 + usize::from(start == 0)
            }
            (_, [b'0'..=b'9', ..]) => {
                let copied = if scope.name_start.is_some() {
                    scope.largest_name
                } else {
                    scope.largest_type
                };
                scope.size = scope.size.saturating_add(copied);
                1
            }
            (Some(_), [first, ..]) if *first != b'?' || rest.starts_with(b"?A0x") => {
                scope.add_name(word() as u64);
                word()
            }
            (None, [b'@', ..]) => {
                let Some(parent) = outer.pop() else { break };
                let template = std::mem::replace(&mut scope, parent);
                scope.add_name(template.size);
                1
            }
            (None, [b'V' | b'U' | b'T', ..] | [b'W', b'4', ..]) => {
                scope.size = scope.size.saturating_add(1);
                scope.name_start = Some(scope.size);
                1 + usize::from(rest[0] == b'W')
            }
            (None, [b'$', b'0', b'0'..=b'9', ..] | [b'$', b'$', b'C' | b'Q', ..]) => 3,
            (None, [b'$', b'0', b'A'..=b'P', ..]) => word(),
            (None, [b'_', _, ..] | [b'?', b'A' | b'B', ..]) => 2,
            (Some(_), _)
            | (None, [] | [b'$' | b'?' | b'Y', ..] | [b'P' | b'Q' | b'A', b'6' | b'8', ..]) => {
                break;
            }
            (None, _) => 1,
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    let so_far = outer.iter().fold(scope.size, |size, scope| size.saturating_add(scope.size));
    rest.split(|byte| matches!(byte, b'@' | b'Z')).fold(so_far, |size, run| {
        let copies = codes(run).iter().filter(|code| code.is_ascii_digit()).count();
        size.saturating_add(run.len() as u64).saturating_mul(1 + copies as u64)
    })
}

#[cfg(test)]
mod tests {
    use super::is_affordable;

    fn nested(count: usize, innermost: &str, wrap: impl Fn(usize, String) -> String) -> String {
        (0..count).fold(innermost.to_owned(), |inner, level| wrap(level, inner))
    }

    #[test]
    fn containers_of_strings_are_affordable() {
        let string = "V?$basic_string@DU?$char_traits@D@std@@V?$allocator@D@2@@std@@";
        let vector =
            nested(5, string, |_, item| format!("V?$vector@{item}V?$allocator@{item}@2@@std@@"));
        assert!(is_affordable(format!("?f@@YAXAEB{vector}0@Z").as_bytes()));
    }

    #[test]
    fn deep_or_exponential_name_is_not() {
        let templates = nested(12, "V?$A@H@@", |level, inner| {
            format!("V?$B{level}@{inner}{}@@", "V1@".repeat(9))
        });
        let functions = nested(10, "PAH", |level, inner| {
            format!("P6AX{inner}{}@Z", level.to_string().repeat(9))
        });
        for kind in [templates, functions, "PA".repeat(2000) + "H"] {
            assert!(!is_affordable(format!("?x@@3{kind}A").as_bytes()), "{kind}");
        }
    }
}
