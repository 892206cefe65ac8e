//! Habits on processors that store registers into a frame and do not push them.
//!
//! The alignment factors of a table show the assembler, which also assembles hand-written code. So
//! they count only together with a habit of the compiler's.

use super::{BackEnd, Vote};
use crate::debug::unwind::{FrameInstruction as Instruction, SampledFunction};
use crate::model::Arch;

/// How deep in the frame each register lies that the table lists, in its order.
fn save_depths<'s>(function: &SampledFunction<'s>) -> impl Iterator<Item = i64> + use<'s> {
    function.instructions.clone().filter_map(|instruction| match instruction {
        Instruction::Offset { factored_offset, .. } => Some(factored_offset as i64),
        Instruction::OffsetExtendedSf { factored_offset } => Some(factored_offset),
        _ => None,
    })
}

/// A function's `.cold` part starts in a frame that is set up already.
fn sets_up_a_frame(function: &SampledFunction<'_>) -> bool {
    function.instructions.clone().next() == Some(Instruction::AdvanceLoc)
        && save_depths(function).next().is_some()
}

/// GCC lists a pair of registers from the lower address, and LLVM from the higher.
pub fn vote_aarch64(function: &SampledFunction<'_>) -> Vote {
    let mut depths = save_depths(function);
    let (Some(first), Some(second)) = (depths.next(), depths.next()) else { return Vote::Abstain };
    if !sets_up_a_frame(function) {
        return Vote::Abstain;
    }
    let is_from_gnu_as = (function.code_alignment, function.data_alignment) == (4, -8);
    if is_from_gnu_as && first > second {
        Vote::For(BackEnd::Gcc)
    } else if !is_from_gnu_as && first < second {
        Vote::For(BackEnd::Llvm)
    } else {
        Vote::Abstain
    }
}

/// GNU as counts offsets in units of 4 bytes and LLVM in units of 8. GCC describes its epilogues.
pub fn vote_riscv64(function: &SampledFunction<'_>) -> Vote {
    if !sets_up_a_frame(function) {
        return Vote::Abstain;
    }
    match function.data_alignment {
        -4 if function.has(Instruction::Restore) => Vote::For(BackEnd::Gcc),
        -8 => Vote::For(BackEnd::Llvm),
        _ => Vote::Abstain,
    }
}

/// Whether [`vote_by_epilogue`] holds for a processor.
pub fn goes_by_epilogue(arch: Arch) -> bool {
    matches!(arch, Arch::S390x | Arch::PowerPc64 | Arch::PowerPc64Le | Arch::Mips64)
}

/// GCC describes how a function gives up its frame, and LLVM does not.
pub fn vote_by_epilogue(function: &SampledFunction<'_>) -> Vote {
    if !sets_up_a_frame(function) {
        return Vote::Abstain;
    }
    // At `-O0` for PowerPC, GCC only goes back to the stack pointer.
    if function.has(Instruction::Restore) || function.has(Instruction::DefCfa) {
        Vote::For(BackEnd::Gcc)
    } else {
        Vote::For(BackEnd::Llvm)
    }
}
