//! Long names, made to fit a line. What goes first is what tells least: nested template arguments,
//! then the outer ones, then the parameters, then namespaces, and only then the middle of the name.

use std::ops::Range;

const ELLIPSIS: &str = "…";
/// Their brackets and arrows are no brackets.
const OPERATORS: [&str; 11] = ["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"];

/// What lies between a pair of brackets that may be left out.
struct Inside {
    bytes: Range<usize>,
    /// Those of a higher rank go first.
    rank: usize,
}

#[derive(PartialEq)]
enum Bracket {
    Arguments,
    Parameters,
    Kept,
}

/// `name` in at most `room` characters.
pub fn shorten(name: &str, room: usize) -> String {
    let fits = |text: &str| text.chars().count() <= room;
    if fits(name) {
        return name.to_owned();
    }
    let insides = insides(name);
    let highest = insides.iter().map(|inside| inside.rank).max().unwrap_or(0);
    let mut shortest = name.to_owned();
    // No line has room for deeper nesting.
    for rank in (0..=highest.min(8)).rev() {
        shortest = without(name, insides.iter().filter(|inside| inside.rank >= rank));
        if fits(&shortest) {
            return shortest;
        }
    }
    for kept in [2, 1] {
        shortest = without_namespaces(&shortest, kept);
        if fits(&shortest) {
            return shortest;
        }
    }
    // The end of a qualified name says more than its start.
    let characters: Vec<char> = shortest.chars().collect();
    let kept = room.saturating_sub(1);
    let (head, tail) =
        (&characters[..kept / 3], &characters[characters.len() - (kept - kept / 3)..]);
    format!("{}{ELLIPSIS}{}", String::from_iter(head), String::from_iter(tail))
}

/// The end of `path`, in at most `room` characters.
pub fn shorten_path(path: &str, room: usize) -> String {
    let count = path.chars().count();
    if count <= room {
        return path.to_owned();
    }
    let end: String = path.chars().skip(count + 1 - room).collect();
    format!("{ELLIPSIS}{}", &end[end.find(['/', '\\']).unwrap_or(0)..])
}

/// Cuts each path such as `alloc::vec::Vec` down to its last `kept` parts.
fn without_namespaces(name: &str, kept: usize) -> String {
    let ends_path = |character: char| !character.is_alphanumeric() && !"_:~…".contains(character);
    let shorten_piece = |piece: &str| match piece.rmatch_indices("::").nth(kept - 1) {
        // After a bracket, as in `>::from_iter`, a piece starts with the separator.
        Some((at, _)) if at > 0 => format!("{ELLIPSIS}{}", &piece[at..]),
        _ => piece.to_owned(),
    };
    name.split_inclusive(ends_path).map(shorten_piece).collect()
}

/// In the order of their starts.
fn insides(name: &str) -> Vec<Inside> {
    let bytes = name.as_bytes();
    let (mut insides, mut open) = (Vec::new(), Vec::new());
    let (mut position, mut depth) = (0, 0);
    while position < bytes.len() {
        if bytes[..position].ends_with(b"operator")
            && let Some(operator) = OPERATORS.iter().find(|own| name[position..].starts_with(**own))
        {
            position += operator.len();
            continue;
        }
        let before = position.checked_sub(1).map(|before| bytes[before]);
        match bytes[position] {
            b'<' | b'(' => {
                // Rust's `<T as Trait>::f` starts with the bracket, and has its subject inside.
                let follows_name = before.is_some_and(|byte| !b" <(&*,".contains(&byte));
                let bracket = match bytes[position] {
                    b'<' if follows_name => Bracket::Arguments,
                    b'(' if follows_name => Bracket::Parameters,
                    _ => Bracket::Kept,
                };
                depth += usize::from(bracket == Bracket::Arguments);
                open.push((position + 1, bracket));
            }
            b'>' if before == Some(b'-') => {}
            b'>' | b')' => match open.pop() {
                Some((start, Bracket::Arguments)) => {
                    insides.push(Inside { bytes: start..position, rank: depth });
                    depth -= 1;
                }
                Some((start, Bracket::Parameters)) => {
                    insides.push(Inside { bytes: start..position, rank: 0 });
                }
                _ => {}
            },
            _ => {}
        }
        position += 1;
    }
    insides.retain(|inside| inside.bytes.len() > 1);
    insides.sort_by_key(|inside| inside.bytes.start);
    insides
}

fn without<'i>(name: &str, insides: impl Iterator<Item = &'i Inside>) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for inside in insides {
        if inside.bytes.start >= copied {
            text += &name[copied..inside.bytes.start];
            text += ELLIPSIS;
            copied = inside.bytes.end;
        }
    }
    text + &name[copied..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn nested_arguments_go_first_then_outer_ones_then_parameters() {
        let name = "std::vector<std::pair<int, long>>::insert(long, unsigned long)";
        assert_eq!(shorten(name, 62), name);
        assert_eq!(shorten(name, 60), "std::vector<std::pair<…>>::insert(long, unsigned long)");
        assert_eq!(shorten(name, 50), "std::vector<…>::insert(long, unsigned long)");
        assert_eq!(shorten(name, 30), "std::vector<…>::insert(…)");
        assert_eq!(shorten(name, 23), "…::vector<…>::insert(…)");
        assert_eq!(shorten(name, 16), "…::ve…:insert(…)");
    }

    #[test]
    fn operators_and_rust_impls_keep_their_brackets() {
        assert_eq!(shorten("box<long>::operator<<(int)", 23), "box<…>::operator<<(int)");
        assert_eq!(shorten("<Vec<fn() -> u8> as Drop>::drop", 25), "<Vec<…> as Drop>::drop");
    }

    #[test]
    fn namespaces_go_before_a_word_is_cut() {
        let name = "<std::thread::Hooks as core::ops::drop::Drop>::drop";
        assert_eq!(shorten(name, 44), "<…::thread::Hooks as …::drop::Drop>::drop");
        assert_eq!(shorten(name, 30), "<…::Hooks as …::Drop>::drop");
        assert_eq!(shorten_path("/rustc/0123abcd/library/mod.rs:7", 22), "…/library/mod.rs:7");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_name_fits(name in "([<>()é: -]|operator|a{1,9}){0,40}", room in 1..60usize) {
            prop_assert!(shorten(&name, room).chars().count() <= room);
            prop_assert!(shorten_path(&name, room).chars().count() <= room);
        }
    }
}
