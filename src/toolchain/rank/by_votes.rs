//! Measuring each compiler's code by the votes of the unwind tables.
//!
//! The votes divide the code among back ends. A back end's code then goes to the compilers that use
//! it: LLVM's to rustc and clang, for instance, where rustc measures its own part.

use super::{Contribution, PartSize, elected, support};
use crate::model::{Arch, Format};
use crate::toolchain::Language;
use crate::toolchain::detectors::{self, BackEnd};
use crate::toolchain::measure::Measure;
use crate::toolchain::probe::Probe;
use crate::toolchain::votes::{self, CANDIDATES, Effort, VoteTally};

/// `_start` and its helpers, and the stubs for calls into libraries, in the smallest program.
const CODE_WITHOUT_VOTES: u64 = 768;
/// Unwind tables take a byte for each five to twenty of code.
const MAX_CODE_PER_TABLE_BYTE: u64 = 64;
/// A compiler that left no mark is named beside a language only with this much code.
const MIN_UNSIGNED_SIZE_BESIDE_A_LANGUAGE: u64 = 1 << 20;

/// Sizes the parts, marks those that are start-up code, and with `may_infer` adds the C compilers
/// that only the votes show.
pub fn measure(probe: &Probe<'_, '_>, parts: &mut Vec<Contribution>, may_infer: bool) {
    // Of several versions of a C compiler, the older are taken for those of prebuilt libraries.
    for versions in parts.chunk_by_mut(|left, right| left.tool.name == right.tool.name) {
        for older in &mut versions[1..] {
            older.tool.startup = true;
        }
    }
    let candidates = parts.iter().filter(|part| !part.tool.startup).count();
    let effort = if candidates > 1 { Effort::Thorough } else { Effort::Quick };
    let tally = votes::tally(probe.binary, effort);
    let mut scale = Scale { probe, parts, tally: tally.as_ref(), may_infer };
    match &tally {
        Some(tally) if scale.stands_for_the_code(tally) => {
            scale.divide_by_votes(tally);
            scale.withhold_doubtful_shares(tally);
        }
        _ => {
            scale.divide_without_votes();
            scale.doubt_lone_comment();
        }
    }
    scale.mark_startup();
}

struct Scale<'s, 'b, 'a> {
    probe: &'s Probe<'b, 'a>,
    parts: &'s mut Vec<Contribution>,
    tally: Option<&'s VoteTally>,
    may_infer: bool,
}

impl Scale<'_, '_, '_> {
    fn position(&self, wanted: impl Fn(&Contribution) -> bool) -> Option<usize> {
        self.parts.iter().position(|part| !part.tool.startup && wanted(part))
    }

    /// Whether some language's code generator is neither GCC nor LLVM.
    fn has_own_back_end(&self) -> bool {
        self.position(|part| part.tool.back_end() == BackEnd::Own).is_some()
    }

    /// Code that was built without unwind tables leaves only its libraries to vote.
    fn stands_for_the_code(&self, tally: &VoteTally) -> bool {
        let own_code = self.probe.code_size().saturating_sub(CODE_WITHOUT_VOTES);
        tally.described_bytes() >= own_code / 3 || self.has_own_back_end()
    }

    fn divide_by_votes(&mut self, tally: &VoteTally) {
        let code_size = self.probe.code_size();
        // What abstains is shared out in proportion, unless it may be a language's own code.
        let divided =
            if self.has_own_back_end() { tally.voting_bytes().min(code_size) } else { code_size };
        for back_end in CANDIDATES {
            let bytes = (tally.part_of(back_end) * divided as f64) as u64;
            let uses_it = |part: &Contribution| part.tool.back_end() == back_end;
            let language = self.position(|part| uses_it(part) && !part.is_c_compiler());
            let mut c_compiler = self.position(|part| uses_it(part) && part.is_c_compiler());
            if c_compiler.is_none() && self.may_elect(tally, back_end, language.is_some()) {
                let tool = elected(tally, back_end).map(|tool| tool.last_resort());
                c_compiler = tool.is_some().then_some(self.parts.len());
                self.parts.extend(tool.map(|tool| Contribution { tool, size: PartSize::Unknown }));
            }
            self.divide(bytes, language, c_compiler);
        }
    }

    /// A compiler that signed and got no votes may have built all the code that has no unwind tables.
    fn withhold_doubtful_shares(&mut self, tally: &VoteTally) {
        let undescribed = self.probe.code_size().saturating_sub(tally.described_bytes());
        let is_unseen = |position: usize| {
            let part = &self.parts[position];
            part.is_c_compiler()
                && part.size == PartSize::Estimated(0)
                && self.is_signed_beside_startup(position)
        };
        if undescribed <= support::allowance(self.probe) || !(0..self.parts.len()).any(is_unseen) {
            return;
        }
        for part in self.parts.iter_mut() {
            if let PartSize::Estimated(bytes) = part.size {
                part.size = PartSize::Rough(bytes);
            }
        }
    }

    /// On x86-64, GCC writes unwind tables unless it is told not to. Code without them may be that of a
    /// compiler that does not sign, such as tcc, and the comment that of the start-up files.
    fn doubt_lone_comment(&mut self) {
        let (probe, binary) = (self.probe, self.probe.binary);
        let [Contribution { tool, .. }] = &mut self.parts[..] else { return };
        let table_size = binary.section(".eh_frame").map_or(0, |table| table.size);
        let has_startup_code = binary.section(".init").is_some();
        let is_doubtful = binary.arch == Arch::X86_64
            && table_size < probe.code_size() / MAX_CODE_PER_TABLE_BYTE
            && tool.language() == Language::C
            && tool.back_end() == BackEnd::Gcc
            && has_startup_code
            && probe.debug_producers().is_empty();
        if is_doubtful && !tool.inferred {
            tool.inferred = true;
            tool.evidence += "; no unwind tables show that it built more than start-up code";
        }
    }

    /// Whether votes alone may name the C compiler of `back_end`.
    fn may_elect(&self, tally: &VoteTally, back_end: BackEnd, has_language: bool) -> bool {
        let binary = self.probe.binary;
        // Where comments survive, a C compiler beside the language would have left one.
        let would_have_signed = has_language && binary.section(".comment").is_some();
        // Microsoft's compiler comes with Microsoft's linker, and GCC never does.
        let fits_linker = match back_end {
            BackEnd::Microsoft => !binary.rich_entries().is_empty(),
            BackEnd::Gcc => binary.rich_entries().is_empty(),
            _ => true,
        };
        self.may_infer
            && tally.supports(back_end)
            && fits_linker
            && !would_have_signed
            && !self.has_own_back_end()
    }

    /// With no votes, what a language does not measure as its own is the first C compiler's.
    fn divide_without_votes(&mut self) {
        let language = self.position(|part| !part.is_c_compiler());
        let c_compiler = self.position(Contribution::is_c_compiler);
        if let (Some(language), Some(c_compiler)) = (language, c_compiler) {
            self.split(self.probe.code_size(), language, c_compiler);
        }
    }

    /// Gives `bytes` of one back end's code to the parts at these positions.
    fn divide(&mut self, bytes: u64, language: Option<usize>, c_compiler: Option<usize>) {
        match (language, c_compiler) {
            (None, None) => {}
            // The votes missed its code, perhaps because an older release had another back end.
            (Some(only), None) if bytes == 0 && self.parts[only].tool.inferred => {
                self.parts[only].size = PartSize::Rough(0);
            }
            (Some(only), None) | (None, Some(only)) => {
                self.parts[only].size = PartSize::Estimated(bytes);
            }
            (Some(language), Some(c_compiler)) => {
                self.parts[language].size = PartSize::Rough(bytes);
                self.split(bytes, language, c_compiler);
            }
        }
    }

    /// Lets a language measure its own part of `bytes`. The rest is the C compiler's.
    fn split(&mut self, bytes: u64, language: usize, c_compiler: usize) {
        let is_unsigned = self.parts[c_compiler].is_last_resort();
        if is_unsigned && bytes < MIN_UNSIGNED_SIZE_BESIDE_A_LANGUAGE {
            return;
        }
        let detector = detectors::of_compiler(&self.parts[language].tool.name);
        let measure = detector.and_then(|detector| (detector.measure)(self.probe));
        let (own, rest) = match measure {
            Some(Measure::About { bytes: own, error }) => {
                let rest = bytes.saturating_sub(own);
                let is_beyond_doubt = rest as f64 > error * self.probe.code_size() as f64;
                if is_beyond_doubt {
                    (PartSize::Estimated(bytes - rest), PartSize::Estimated(rest))
                } else if self.is_signed_beside_startup(c_compiler) {
                    // A language's own releases bring a few objects of C.
                    let signer = &mut self.parts[c_compiler].tool;
                    signer.inferred = true;
                    signer.evidence += "; its part is too small to measure";
                    (PartSize::Estimated(bytes - rest), PartSize::Rough(0))
                } else {
                    (PartSize::Estimated(bytes), PartSize::Rough(0))
                }
            }
            Some(Measure::AtLeast(own)) if !is_unsigned => {
                (PartSize::Rough(own), PartSize::Rough(bytes.saturating_sub(own)))
            }
            _ => return,
        };
        self.parts[language].size = own;
        self.parts[c_compiler].size = rest;
    }

    /// The compiler that may have built nothing but start-up code: GCC or Microsoft's if it is
    /// there, and else the one C compiler, as on FreeBSD.
    fn platform_compiler(&self) -> Option<usize> {
        let is_platforms = |part: &Contribution| {
            part.is_c_compiler()
                && matches!(part.tool.back_end(), BackEnd::Gcc | BackEnd::Microsoft)
        };
        self.position(is_platforms).or_else(|| self.position(Contribution::is_c_compiler))
    }

    /// A second C compiler signs only if the program has code of its.
    fn is_signed_beside_startup(&self, c_compiler: usize) -> bool {
        !self.parts[c_compiler].is_last_resort() && self.platform_compiler() != Some(c_compiler)
    }

    /// Whether the C compiler at `position` built a real part, given that another compiler did.
    fn is_real_beside_others(&self, position: usize) -> bool {
        let part = &self.parts[position];
        if self.is_signed_beside_startup(position) && !self.has_own_back_end() {
            return true;
        }
        // What Nim or Emscripten writes, the C compiler compiles.
        if self.position(|part| part.tool.back_end() == BackEnd::C).is_some() {
            return !part.is_last_resort();
        }
        let Some(bytes) = part.size.bytes() else {
            // Nothing tells clang's code from that of another language on LLVM.
            return part.tool.back_end() == BackEnd::Llvm
                && !part.is_last_resort()
                && self.probe.binary.format() == Format::Elf
                && !self.has_own_back_end();
        };
        // No platform's C library makes clang's habits in a file that GCC or Microsoft's signed.
        if part.tool.back_end() == BackEnd::Llvm
            && self.position(|part| !part.is_c_compiler()).is_none()
            && self.platform_compiler() != Some(position)
        {
            return true;
        }
        bytes
            > support::allowance(self.probe)
                .saturating_add(support::language_runtime_size(self.parts))
    }

    fn mark_startup(&mut self) {
        self.drop_outvoted();
        let candidates: Vec<usize> =
            (0..self.parts.len()).filter(|position| !self.parts[*position].tool.startup).collect();
        let is_real = |position: &usize| {
            !self.parts[*position].is_c_compiler() || self.is_real_beside_others(*position)
        };
        let (real, mut minor): (Vec<usize>, Vec<usize>) = candidates.into_iter().partition(is_real);
        // Some compiler built the program, however small it is.
        if real.is_empty() {
            let largest = minor.iter().rev().copied().max_by_key(|position| {
                (self.parts[*position].size.bytes(), !self.parts[*position].is_last_resort())
            });
            minor.retain(|position| Some(*position) != largest || self.is_contradicted(*position));
        }
        for position in minor {
            self.parts[position].tool.startup = true;
        }
        self.parts.retain(|part| !(part.tool.startup && part.is_last_resort()));
    }

    /// A guess gives way to votes that are all for another back end.
    fn drop_outvoted(&mut self) {
        let Some(tally) = self.tally else { return };
        self.parts.retain(|part| {
            let was_counted = part.size != PartSize::Unknown;
            !(part.is_last_resort() && was_counted && !tally.supports(part.tool.back_end()))
        });
    }

    /// Whether the votes give most of the code to another back end than this compiler's.
    fn is_contradicted(&self, position: usize) -> bool {
        let part = &self.parts[position];
        let Some(tally) = self.tally else { return false };
        let wins = |back_end: &BackEnd| tally.supports(*back_end) && tally.part_of(*back_end) > 0.5;
        let winner = CANDIDATES.into_iter().find(wins);
        part.size != PartSize::Unknown && winner.is_some_and(|other| other != part.tool.back_end())
    }
}
