//! Which back end compiled a binary's functions, from the habits that its unwind tables show.
//!
//! `strip` removes comments and symbols but must keep the unwind tables, and GCC, LLVM and
//! Microsoft's compiler each describe a function in their own way. So every sampled function votes
//! for one of them or abstains, and a vote weighs as much as the function's size.
//!
//! One function proves little. Hand-written assembly may resemble a compiler's work, and the
//! start-up code of every program is GCC's. So the rules abstain on whatever is not typical, and a
//! [`VoteTally`] names a back end only if its votes stand for a fair part of the code.

mod arm;
mod risc;
mod windows;
mod x86;

use std::ops::ControlFlow;

use super::detectors::BackEnd;
use crate::debug::unwind::{FrameTable, SampleSize, SampledFunction};
use crate::format::Binary;
use crate::model::{Arch, Format, Kind};

/// Enough to see whether all code is of one kind.
const QUICK: SampleSize = SampleSize { runs: 12, run_size: 256 };
/// Enough to estimate shares.
const THOROUGH: SampleSize = SampleSize { runs: 256, run_size: 512 };
/// With this part of the sampled code voting, leanings are not needed.
const FAIR_TURNOUT: f64 = 0.25;
/// With less, the voters may all be a library's.
const MIN_TURNOUT: f64 = 0.1;
/// One compiler made an object, so a few functions speak for all.
const VOTES_FOR_AN_OBJECT: u32 = 3;
/// No start-up function of glibc or GCC is larger.
const MAX_STARTUP_FUNCTION_SIZE: u64 = 160;
/// A return or a jump, perhaps after a landing pad for indirect branches.
const MAX_STUB_SIZE: u64 = 8;

/// The back ends that a function can vote for.
pub const CANDIDATES: [BackEnd; 3] = [BackEnd::Gcc, BackEnd::Llvm, BackEnd::Microsoft];

/// How closely to look.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// A small sample, unless it is divided or says too little.
    Quick,
    /// A sample from which shares can be estimated.
    Thorough,
}

/// What one function says.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Vote {
    For(BackEnd),
    /// A habit that another back end shows now and then. It counts only if firm votes are scarce.
    Leaning(BackEnd),
    Abstain,
}

/// Some functions.
#[derive(Clone, Copy, Default)]
struct Voters {
    count: u32,
    bytes: u64,
}

impl Voters {
    fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

/// The votes of a sample of functions.
#[derive(Default)]
pub struct VoteTally {
    /// In the order of [`CANDIDATES`].
    firm: [Voters; 3],
    leaning: [Voters; 3],
    /// Every sampled function but those of the start-up code.
    sampled: Voters,
    /// The part of the table that the sample is, from 0 to 1.
    sampled_part: f64,
    /// A larger sample would have the same functions.
    is_complete: bool,
    /// The first firm vote. A program's own objects come before its libraries in `.eh_frame`.
    first_vote: Option<BackEnd>,
    /// Where the votes were read.
    place: &'static str,
    /// LLVM shows only by a habit that it lacks, which GCC's functions also do if they never return.
    llvm_shows_by_absence: bool,
}

/// None if the binary has no table, or too few of its functions vote.
pub fn tally(binary: &Binary<'_>, effort: Effort) -> Option<VoteTally> {
    if binary.arch == Arch::Arm {
        return arm::tally(binary);
    }
    let count = |size| match (binary.format(), binary.arch) {
        (Format::Pe | Format::Coff, Arch::X86_64) => windows::count(binary, size),
        _ => count_frames(binary, size, Leanings::Cheap),
    };
    let mut tally = count(if effort == Effort::Quick { QUICK } else { THOROUGH })?;
    let is_settled = tally.is_complete || tally.turnout() >= FAIR_TURNOUT && tally.is_unanimous();
    if effort == Effort::Quick && !is_settled {
        tally = count(THOROUGH)?;
    }
    if tally.turnout() < FAIR_TURNOUT {
        if binary.arch == Arch::X86_64 && binary.format() == Format::Elf && binary.is_linked() {
            tally = count_frames(binary, QUICK, Leanings::AlsoFromCode)?;
        }
        tally.count_leanings();
    }
    (tally.turnout() >= MIN_TURNOUT).then_some(tally)
}

/// Whether a function that its table says little of has its code read too.
#[derive(Clone, Copy, PartialEq)]
enum Leanings {
    Cheap,
    AlsoFromCode,
}

fn count_frames(binary: &Binary<'_>, size: SampleSize, leanings: Leanings) -> Option<VoteTally> {
    let rule: fn(&SampledFunction<'_>) -> Vote = match binary.arch {
        Arch::X86_64 => x86::vote_64,
        Arch::I386 => x86::vote_32,
        Arch::Aarch64 | Arch::Arm64e => risc::vote_aarch64,
        Arch::Riscv64 => risc::vote_riscv64,
        arch if risc::goes_by_epilogue(arch) => risc::vote_by_epilogue,
        _ => return None,
    };
    let is_object = binary.kind == Kind::Object;
    let mut tally = VoteTally {
        place: ".eh_frame",
        llvm_shows_by_absence: risc::goes_by_epilogue(binary.arch),
        ..VoteTally::default()
    };
    // A function is counted when the next has been seen.
    let mut pending: Option<(Vote, u64)> = None;
    let sampled_part = FrameTable::of(binary)?.sample(size, |function| {
        let mut vote = rule(function);
        if !is_object {
            if vote == Vote::Abstain && leanings == Leanings::AlsoFromCode {
                vote = x86::vote_by_last_instructions(binary, function);
            }
            if is_support_function(binary, function) {
                vote = Vote::Abstain;
            }
        }
        if let Vote::For(back_end) = vote {
            tally.first_vote.get_or_insert(back_end);
        }
        if let Some((earlier_vote, earlier_size)) = pending.replace((vote, function.size)) {
            // `__libc_csu_init` and `__do_global_dtors_aux` are each followed by a stub.
            let is_startup = !is_object
                && earlier_vote == Vote::For(BackEnd::Gcc)
                && earlier_size <= MAX_STARTUP_FUNCTION_SIZE
                && function.size <= MAX_STUB_SIZE;
            if !is_startup {
                tally.add(earlier_vote, earlier_size);
            }
        }
        if is_object && tally.voters().count >= VOTES_FOR_AN_OBJECT {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    if let Some((vote, size)) = pending {
        tally.add(vote, size);
    }
    let is_complete =
        sampled_part >= 1.0 || is_object && tally.voters().count >= VOTES_FOR_AN_OBJECT;
    Some(VoteTally { sampled_part, is_complete, ..tally })
}

/// On processors other than x86, GCC's start-up files and libgcc's small helpers have entries that
/// would vote.
fn is_support_function(binary: &Binary<'_>, function: &SampledFunction<'_>) -> bool {
    !matches!(binary.arch, Arch::X86_64 | Arch::I386) && function.size <= 96
}

fn position_of(back_end: BackEnd) -> Option<usize> {
    CANDIDATES.iter().position(|candidate| *candidate == back_end)
}

impl VoteTally {
    fn add(&mut self, vote: Vote, size: u64) {
        let function = Voters { count: 1, bytes: size.max(1) };
        self.sampled.add(function);
        let (voters, back_end) = match vote {
            Vote::For(back_end) => (&mut self.firm, back_end),
            Vote::Leaning(back_end) => (&mut self.leaning, back_end),
            Vote::Abstain => return,
        };
        voters[position_of(back_end).expect("votes are for candidates")].add(function);
    }

    fn count_leanings(&mut self) {
        for (firm, leaning) in self.firm.iter_mut().zip(std::mem::take(&mut self.leaning)) {
            firm.add(leaning);
        }
    }

    fn voters(&self) -> Voters {
        let mut all = Voters::default();
        for voters in self.firm {
            all.add(voters);
        }
        all
    }

    fn voters_for(&self, back_end: BackEnd) -> Voters {
        position_of(back_end).map(|position| self.firm[position]).unwrap_or_default()
    }

    /// The part of the sampled code that voted.
    fn turnout(&self) -> f64 {
        self.voters().bytes as f64 / self.sampled.bytes.max(1) as f64
    }

    fn is_unanimous(&self) -> bool {
        self.firm.iter().filter(|voters| voters.count > 0).count() == 1
    }

    /// The part of the votes that `back_end` has, by size.
    pub fn part_of(&self, back_end: BackEnd) -> f64 {
        self.voters_for(back_end).bytes as f64 / self.voters().bytes.max(1) as f64
    }

    /// An estimate of the bytes of code that the whole table describes.
    pub fn described_bytes(&self) -> u64 {
        (self.sampled.bytes as f64 / self.sampled_part) as u64
    }

    /// The same for the functions that would vote.
    pub fn voting_bytes(&self) -> u64 {
        (self.voters().bytes as f64 / self.sampled_part) as u64
    }

    /// Whether the votes for `back_end` are more than a few functions that merely look like its.
    pub fn supports(&self, back_end: BackEnd) -> bool {
        let (count, part) = (self.voters_for(back_end).count, self.part_of(back_end));
        if back_end == BackEnd::Llvm && self.llvm_shows_by_absence {
            return count >= 3 && part >= 0.9;
        }
        // A static C library outweighs a small program, but is GCC's work.
        let is_programs_own = back_end == BackEnd::Llvm && self.first_vote == Some(back_end);
        is_programs_own || part >= 0.75 || count >= 3 && part >= 0.02
    }

    /// `.eh_frame: 41 of 44 functions that vote have GCC's habits`
    pub fn evidence_for(&self, back_end: BackEnd) -> String {
        let owner = match back_end {
            BackEnd::Gcc => "GCC's",
            BackEnd::Llvm => "LLVM's",
            _ => "MSVC's",
        };
        if self.place == arm::SECTION {
            return format!("{}: {owner} choice of tags", self.place);
        }
        let (own, all) = (self.voters_for(back_end).count, self.voters().count);
        let sample = if self.sampled_part < 1.0 { "sampled " } else { "" };
        format!("{}: {own} of {all} {sample}functions that vote have {owner} habits", self.place)
    }
}

/// Whether `items` are some of `order`, in that order.
fn follows_order<T: PartialEq>(items: impl IntoIterator<Item = T>, order: &[T]) -> bool {
    let mut remaining = order.iter();
    items.into_iter().all(|item| remaining.any(|known| *known == item))
}
