//! rustc. Since 1.73 it signs ELF files; older and stripped files have only the paths of the standard
//! library's sources, which panic messages quote and which hold the compiler's commit.

mod locations;

use memchr::memmem;

use super::{BackEnd, Detector, Language};
use crate::model::{Address, Format, Home};
use crate::toolchain::measure;
use crate::toolchain::probe::Signature;
use crate::toolchain::tool::newest_first;
use crate::toolchain::version::{leading_numbers, leading_version};
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &SYMBOL_HINTS,
    markers: &MARKERS,
    producers: &["(rustc version "],
    signer: from_signature,
    measure: |probe| measure::by_symbols(probe, is_rust_name).or_else(|| locations::measure(probe)),
    ..Detector::of("rustc", Language::Rust, BackEnd::Llvm, detect)
};

/// A release and its commit on each line. `cargo xtask rustc-commits` writes it.
const COMMITS: &str = include_str!("../rustc-commits.tsv");

const SYMBOL_HINTS: [&str; 3] = ["ZN4core", "4core9panicking", "rust_eh_personality"];
const STANDARD_CRATES: [&str; 6] = [
    "library/core/src/",
    "library/alloc/src/",
    "library/std/src/",
    "src/libcore/",
    "src/liballoc/",
    "src/libstd/",
];
const COMMIT_FOLDER: &[u8] = b"/rustc/";
/// How the folders of the standard crates start. Windows may have either separator at each step of a path.
const MARKERS: [&[u8]; 15] = [
    COMMIT_FOLDER,
    b"library/core",
    br"library\core",
    b"library/alloc",
    br"library\alloc",
    b"library/std",
    br"library\std",
    b"src/libcore",
    br"src\libcore",
    b"src/liballoc",
    br"src\liballoc",
    b"src/libstd/",
    br"src/libstd\",
    br"src\libstd/",
    br"src\libstd\",
];
const PATH_MARKERS: &[&[u8]] = MARKERS.split_at(1).1;
const MAX_PATH_SIZE: u64 = 400;

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let signed = newest_first(probe.signed(from_signature));
    if !signed.is_empty() {
        return signed;
    }
    Vec::from_iter(
        from_metadata(probe)
            .or_else(|| from_paths(probe))
            .or_else(|| from_library(probe))
            .or_else(|| from_symbols(probe)),
    )
}

fn from_signature(signature: &Signature) -> Option<Tool> {
    let text = signature.text.trim_start_matches("clang LLVM (");
    Some(
        Tool::compiler("rustc", signature)
            .with_version(leading_version(text.strip_prefix("rustc version ")?)),
    )
}

/// Crate metadata, in rlibs and Rust dylibs, starts with the compiler's version line.
fn from_metadata(probe: &Probe<'_, '_>) -> Option<Tool> {
    let name = probe.section(|name| matches!(name, b".rmeta" | b".rustc"))?;
    let head = probe.binary.surviving_bytes(probe.binary.section(name)?.file.take(128));
    let line = String::from_utf8_lossy(
        head.strip_prefix(b"rust\0").and_then(|rest| rest.get(memmem::find(rest, b"rustc ")?..))?,
    );
    let version = leading_version(&line["rustc ".len()..])?;
    Some(
        Tool::compiler("rustc", format_args!("section {name}: rustc {version}"))
            .with_version(Some(version)),
    )
}

fn from_paths(probe: &Probe<'_, '_>) -> Option<Tool> {
    let offsets: Vec<_> = PATH_MARKERS.iter().flat_map(|marker| probe.find(marker)).collect();
    if offsets.is_empty() {
        return None;
    }
    let Some(image) = probe.evidence.image() else {
        // An object has no addresses yet, but its symbols have shown a runtime.
        let texts = probe.find(COMMIT_FOLDER).map(|offset| probe.evidence.string_at(offset));
        let paths = texts.filter_map(|text| Some(text[..text.find(".rs")? + 3].to_owned()));
        return from_all_paths(&paths.collect::<Vec<_>>());
    };
    // A Wasm module's memory is not laid out as its file is.
    let mut places: Vec<Address> = if probe.binary.format() == Format::Wasm {
        PATH_MARKERS.iter().flat_map(|marker| image.find(marker)).collect()
    } else {
        image.addresses_of(offsets)
    };
    places.sort();
    let strings = image.strings_at(&places, MAX_PATH_SIZE, 12..=MAX_PATH_SIZE).into_iter();
    let paths = strings.filter(|path| path.ends_with(b".rs"));
    from_all_paths(
        &paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect::<Vec<_>>(),
    )
}

/// With `-C prefer-dynamic` the standard library is `libstd-HASH.so`.
fn from_library(probe: &Probe<'_, '_>) -> Option<Tool> {
    let name = probe.needed("libstd-")?;
    let hash = name["libstd-".len()..].strip_suffix(".so")?;
    is_hash(hash).then(|| Tool::compiler("rustc", format_args!("needs {name}")))
}

fn is_hash(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// In either of Rust's manglings. The older is that of C++, with a hash as its last part.
fn is_rust_name(name: &str) -> bool {
    let ends_in_hash = |(_, last): (&str, &str)| last.get(..16).is_some_and(is_hash);
    name.starts_with("_RN")
        || name.starts_with("_RI")
        || name.starts_with("_ZN") && name.rsplit_once("17h").is_some_and(ends_in_hash)
}

/// One compiler may show twice: by its commit, and by the folder of rustup's copy of its sources.
/// The commit is the more exact, but only the folder dates a nightly.
fn from_all_paths(paths: &[String]) -> Option<Tool> {
    let (with_commit, without): (Vec<&String>, Vec<&String>) =
        paths.iter().partition(|path| commit_in(path).is_some());
    let best = |paths: Vec<&String>| {
        let (exact, vague): (Vec<Tool>, Vec<Tool>) = (paths.into_iter())
            .filter_map(|path| from_path(path))
            .partition(|tool| tool.version.is_some() || tool.commit.is_some());
        newest_first(exact).into_iter().chain(vague).next()
    };
    match (best(with_commit), best(without)) {
        (Some(Tool { commit: Some(commit), .. }), Some(folder)) if folder.version.is_some() => {
            Some(Tool { commit: Some(commit), ..folder })
        }
        (by_commit, by_folder) => by_commit.or(by_folder),
    }
}

fn commit_in(path: &str) -> Option<&str> {
    let commit = path.rsplit_once("/rustc/")?.1.split(['/', '\\']).next()?;
    (commit.len() == 40 && commit.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(commit)
}

fn from_path(path: &str) -> Option<Tool> {
    let forward = path.replace('\\', "/");
    let root = &forward[..STANDARD_CRATES.iter().find_map(|folder| forward.find(folder))?];
    let tool = Tool::compiler("rustc", format_args!("source path {path}"));
    let after =
        |mark: &str| root.rsplit_once(mark).map(|(_, rest)| rest.split('/').next().unwrap_or(rest));

    if let Some(commit) = commit_in(root) {
        return Some(match release_of(commit) {
            None => Tool { commit: Some(commit.to_owned()), ..tool },
            release => tool.with_version(release),
        });
    }
    // Distributions build from `rustc-1.63.0`, and `-Z build-std` from rustup's copy of the sources.
    let nightly = |name: &str| {
        name.get(.."nightly-2023-10-10".len())
            .filter(|name| name.starts_with("nightly-20"))
            .map(str::to_owned)
    };
    let from_rustup = after("/toolchains/")
        .and_then(|name| nightly(name).or(leading_numbers(name).map(str::to_owned)));
    Some(tool.with_version(
        after("/rustc-").and_then(leading_numbers).map(str::to_owned).or(from_rustup),
    ))
}

/// For recent releases the table may have only the start of the hash.
fn release_of(commit: &str) -> Option<&'static str> {
    COMMITS
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .find(|(_, known)| commit.starts_with(known))
        .map(|(release, _)| release)
}

fn from_symbols(probe: &Probe<'_, '_>) -> Option<Tool> {
    // C++ may have a namespace `core` too, but its names have no hash.
    let is_from_core = |name: &str| {
        is_rust_name(name) && (name.starts_with("_ZN4core") || name.contains("4core9panicking"))
    };
    let name = SYMBOL_HINTS.iter().find_map(|hint| {
        probe.symbol(hint, |name, symbol| {
            is_from_core(name) || name == "rust_eh_personality" && symbol.home != Home::Undefined
        })
    })?;
    Some(Tool::compiler("rustc", format_args!("symbol {name}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(path: &str) -> Option<String> {
        from_path(path).map(|tool| tool.to_string())
    }

    #[test]
    fn source_paths_give_the_release_or_the_commit() {
        for (path, expected) in [
            // `rustc -vV` of 1.95.0 prints this commit.
            (
                r"/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860\library\core\src\fmt\mod.rs",
                "rustc 1.95.0",
            ),
            (
                "/rustc/0123456789012345678901234567890123456789/src/libcore/str/mod.rs",
                "rustc (commit 0123456789012345678901234567890123456789)",
            ),
            ("/usr/src/rustc-1.63.0/library/std/src/io/mod.rs", "rustc 1.63.0"),
            (
                r"C:\u\.rustup\toolchains\nightly-2023-10-10-x86_64-pc-windows-msvc\lib\rustlib\src\rust\library\core\src\a.rs",
                "rustc nightly-2023-10-10",
            ),
            (r"C:\projects\rust\src\libcore\fmt\mod.rs", "rustc"),
        ] {
            assert_eq!(claim(path).as_deref(), Some(expected));
        }
    }

    /// Rust 1.100 for Windows has `library/core\src\option.rs`.
    #[test]
    fn standard_folder_has_a_marker_with_any_mix_of_separators() {
        for folder in STANDARD_CRATES {
            let mut spellings = vec![String::new()];
            for part in folder.split_terminator('/') {
                let extended =
                    |start: &String| ['/', '\\'].map(|end| format!("{start}{part}{end}"));
                spellings = spellings.iter().flat_map(extended).collect();
            }
            for spelling in spellings {
                let is_marked = |marker: &&[u8]| spelling.as_bytes().starts_with(marker);
                assert!(PATH_MARKERS.iter().any(is_marked), "{spelling}");
                assert_eq!(claim(&format!("{spelling}lib.rs")).as_deref(), Some("rustc"));
            }
        }
    }

    #[test]
    fn commit_and_rustup_folder_are_one_compiler() {
        let claim = |commit: &str, folder: &str| {
            let roots = [
                format!("/rustc/{commit}"),
                format!("/toolchains/{folder}-x86_64/lib/rustlib/src/rust"),
            ];
            let tool = from_all_paths(&roots.map(|root| root + "/library/std/src/rt.rs")).unwrap();
            (tool.to_string(), tool.inferred)
        };
        assert_eq!(
            claim("59807616e1fa2540724bfbac14d7976d7e4a3860", "1.95"),
            ("rustc 1.95.0".to_owned(), false)
        );
        assert_eq!(
            claim(&"0".repeat(40), "nightly-2025-07-25"),
            ("rustc nightly-2025-07-25".to_owned(), false)
        );
    }

    #[test]
    fn crate_named_like_the_compiler_is_no_evidence() {
        assert_eq!(claim("/cargo/registry/src/rustc-demangle-0.1.23/src/lib.rs"), None);
    }
}
