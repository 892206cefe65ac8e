//! One file for each toolchain. To add one, write its [`Detector`] and list it here.

mod android;
mod apple;
mod bun;
mod clang;
mod crystal;
mod cuda;
mod cython;
mod dart;
mod delphi;
mod deno;
mod dmd;
mod dotnet;
mod dotnet_bundle;
mod elf_linkers;
mod emscripten;
mod flang;
mod fpc;
pub mod gcc;
mod gccgo;
mod gdc;
mod gfortran;
mod ghc;
mod gnat;
pub mod go;
mod graalvm;
mod intel;
mod ldc;
mod mingw;
mod msvc;
mod nim;
mod node;
mod nuitka;
mod ocaml;
mod payload;
mod pcc;
mod pyinstaller;
mod rustc;
mod swift;
mod tinygo;
mod upx;
mod wasm_tools;
mod zig;

use super::measure::Measure;
use super::probe::Signature;
use super::{Probe, Tool};

/// In order of precedence: a packer hides everything, and a language's marks outrank those of the
/// C compilers that built its runtime and start-up code.
pub static DETECTORS: &[Detector] = &[
    upx::DETECTOR,
    dotnet::DETECTOR,
    graalvm::DETECTOR,
    dart::DETECTOR,
    go::DETECTOR,
    tinygo::DETECTOR,
    rustc::DETECTOR,
    zig::DETECTOR,
    swift::DETECTOR,
    ghc::DETECTOR,
    ocaml::DETECTOR,
    dmd::DETECTOR,
    ldc::DETECTOR,
    gdc::DETECTOR,
    nim::DETECTOR,
    fpc::DETECTOR,
    delphi::DETECTOR,
    crystal::DETECTOR,
    gccgo::DETECTOR,
    gnat::DETECTOR,
    flang::DETECTOR,
    intel::FORTRAN_DETECTOR,
    gfortran::DETECTOR,
    emscripten::DETECTOR,
    intel::C_DETECTOR,
    pcc::DETECTOR,
    clang::DETECTOR,
    android::DETECTOR,
    gcc::DETECTOR,
    msvc::DETECTOR,
    apple::DETECTOR,
    mingw::DETECTOR,
    elf_linkers::DETECTOR,
    wasm_tools::DETECTOR,
    cuda::DETECTOR,
    cython::DETECTOR,
    nuitka::DETECTOR,
    pyinstaller::DETECTOR,
    node::DETECTOR,
    bun::DETECTOR,
    deno::DETECTOR,
    dotnet_bundle::DETECTOR,
];

/// How to recognise one toolchain. A detector sees the binary, and never what others have found.
pub struct Detector {
    /// None for a tool that compiles nothing, such as a linker.
    pub compiler: Option<Compiler>,
    /// The hints that it passes to `Probe::symbol`. Nearly all must have seven bytes or more.
    pub symbols: &'static [&'static str],
    /// What it passes to `Probe::find`. One of under eleven bytes costs an ELF file a second pass,
    /// as any hit does, so ask for it only once something else has hinted at the tool.
    pub markers: &'static [&'static [u8]],
    pub detect: fn(&Probe<'_, '_>) -> Vec<Tool>,
    /// Parts of its `DW_AT_producer`, by which compilation units are counted as its own.
    pub producers: &'static [&'static str],
    /// For a compiler that can write LLVM bitcode: its claim, if it wrote this line of the metadata.
    pub signer: fn(&Signature) -> Option<Tool>,
    /// For a language: the size of its own code, in a file that also has C from the same back end.
    pub measure: fn(&Probe<'_, '_>) -> Option<Measure>,
    /// For a language with a code generator of its own: the most bytes of C that its runtime brings.
    pub c_runtime_size: u64,
}

/// What is known of a compiler before any file is read.
#[derive(Clone, Copy)]
pub struct Compiler {
    pub name: &'static str,
    pub language: Language,
    pub back_end: BackEnd,
}

/// Whose flags and conventions apply to a compiler's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// C, C++ and Objective-C.
    C,
    Go,
    Rust,
    Other,
}

/// What turns a compiler's programs into machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackEnd {
    Gcc,
    Llvm,
    Microsoft,
    /// A code generator that no other compiler shares.
    Own,
    /// A C compiler, which it runs.
    C,
}

impl Detector {
    /// The detector of a tool that is no compiler.
    const fn new(detect: fn(&Probe<'_, '_>) -> Vec<Tool>) -> Self {
        Self {
            compiler: None,
            symbols: &[],
            markers: &[],
            detect,
            producers: &[],
            signer: |_| None,
            measure: |_| None,
            c_runtime_size: 1 << 20,
        }
    }

    /// The detector of a compiler.
    const fn of(
        name: &'static str,
        language: Language,
        back_end: BackEnd,
        detect: fn(&Probe<'_, '_>) -> Vec<Tool>,
    ) -> Self {
        Self { compiler: Some(Compiler { name, language, back_end }), ..Self::new(detect) }
    }
}

/// Every compiler that has a detector, in order of precedence.
pub fn compilers() -> impl Iterator<Item = Compiler> {
    DETECTORS.iter().filter_map(|detector| detector.compiler)
}

/// The detector of the compiler with this name.
pub fn of_compiler(name: &str) -> Option<&'static Detector> {
    DETECTORS
        .iter()
        .find(|detector| detector.compiler.is_some_and(|compiler| compiler.name == name))
}

/// The compiler to name where only a back end shows.
pub fn usual_c_compiler(back_end: BackEnd) -> Option<&'static str> {
    match back_end {
        BackEnd::Gcc => Some(gcc::NAME),
        BackEnd::Llvm => Some(clang::NAME),
        BackEnd::Microsoft => Some(msvc::NAME),
        BackEnd::Own | BackEnd::C => None,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// One shorter text would slow the search for all.
    #[test]
    fn each_marker_and_hint_has_at_least_four_bytes() {
        for detector in DETECTORS {
            let hints = detector.symbols.iter().map(|hint| hint.as_bytes());
            for text in hints.chain(detector.markers.iter().copied()) {
                assert!(text.len() >= 4, "{}", text.escape_ascii());
            }
        }
    }

    /// A fourth would halve the speed of the search: see `Markers`.
    #[test]
    fn at_most_three_hints_are_short() {
        let hints = DETECTORS.iter().flat_map(|detector| detector.symbols);
        assert!(hints.filter(|hint| hint.len() < 7).count() <= 3);
    }

    #[test]
    fn each_compiler_has_one_detector() {
        let names: BTreeSet<_> = compilers().map(|compiler| compiler.name).collect();
        assert_eq!(names.len(), compilers().count());
    }
}
