//! GHC, by its comment, its libraries or the table that `+RTS --info` prints.

use std::collections::BTreeSet;

use super::{BackEnd, Detector, Language};
use crate::model::FileOffset;
use crate::toolchain::version::{leading_numbers, leading_version};
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &SYMBOL_HINTS,
    markers: &[INFO_START, VERSION_LABEL, MESSAGE_END, PATH_PART],
    ..Detector::of("ghc", Language::Other, BackEnd::Own, detect)
};

const SYMBOL_HINTS: [&str; 2] = ["ghczmprim_GHCzi", "stg_upd_frame_info"];
const INFO_START: &[u8] = b"[(\"GHC RTS\", \"YES\")";
const VERSION_LABEL: &[u8] = b"GHC version\0";
const MESSAGE_END: &[u8] = b"GHC version %s for %s)\n\0";
const PATH_PART: &[u8] = b"ghc-";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let stated = probe.signatures().iter().find_map(|signature| {
        // The second is in a Wasm module's list of producers.
        let text = &signature.text;
        let version = text.strip_prefix("GHC ").or(text.strip_prefix("ghc version "))?;
        Some(Tool::compiler("ghc", signature).with_version(Some(leading_version(version)?)))
    });
    Vec::from_iter(
        stated
            .or_else(|| from_library(probe))
            .or_else(|| from_runtime(probe).map(Tool::quotable))
            .or_else(|| from_symbols(probe)),
    )
}

/// `libHSbase-4.15.1.0-ghc9.0.2.so`
fn from_library(probe: &Probe<'_, '_>) -> Option<Tool> {
    let name = probe.needed("libHS")?;
    Some(
        Tool::compiler("ghc", format_args!("needs {name}"))
            .with_version(leading_numbers(name.rsplit_once("-ghc")?.1)),
    )
}

fn from_runtime(probe: &Probe<'_, '_>) -> Option<Tool> {
    let label = probe.find(VERSION_LABEL).next()?;
    if !probe.contains(INFO_START) || probe.is_unstripped() && from_symbols(probe).is_none() {
        return None;
    }
    // The C compiler puts the value beside its label, and beside the message for internal errors.
    // A linker that merges equal strings keeps only one of the two.
    let mut neighbours = Vec::from(strings_around(probe, label));
    if let Some(message) = probe.find(MESSAGE_END).next() {
        neighbours.extend(strings_around(probe, message));
    }
    let is_version = |text: &String| leading_numbers(text) == Some(text);
    if let Some(version) = neighbours.into_iter().flatten().find(is_version) {
        let evidence = format_args!("the runtime's table: GHC version {version}");
        return Some(Tool::compiler("ghc", evidence).with_version(Some(&version)));
    }

    let versions: BTreeSet<String> =
        probe.find(PATH_PART).filter_map(|offset| version_in_path(probe, offset)).collect();
    let [version] = &Vec::from_iter(versions)[..] else {
        return Some(Tool::compiler("ghc", "the runtime's table: GHC RTS"));
    };
    let evidence = format_args!("the runtime's table, and a path through ghc-{version}");
    Some(Tool::compiler("ghc", evidence).with_version(Some(version)).inferred())
}

/// The strings before and after the one that `offset` lies in.
fn strings_around(probe: &Probe<'_, '_>, offset: FileOffset) -> [Option<String>; 2] {
    let is_nul = |byte: &u8| *byte == 0;
    let mut before = probe.evidence.bytes_before(offset, 48).rsplit(is_nul).skip(1);
    let mut after = probe.evidence.bytes_from(offset, 64).split(is_nul).skip(1);
    [before.find(|text| !text.is_empty()), after.find(|text| !text.is_empty())]
        .map(|text| Some(String::from_utf8_lossy(text?).into_owned()))
}

/// Cabal's folders are named `ghc-9.0.2`, and lately `ghc-9.10.3-fe9c`.
fn version_in_path(probe: &Probe<'_, '_>, offset: FileOffset) -> Option<String> {
    let path = probe.evidence.string_at(offset.plus(PATH_PART.len() as u64));
    let (folder, _) = path.split_once('/')?;
    let version = folder.split('-').next()?;
    (leading_numbers(version) == Some(version)).then(|| version.to_owned())
}

fn from_symbols(probe: &Probe<'_, '_>) -> Option<Tool> {
    let name = SYMBOL_HINTS
        .iter()
        .find_map(|hint| probe.symbol(hint, |name, _| name.starts_with(hint)))?;
    Some(Tool::compiler("ghc", format_args!("symbol {name}")))
}
