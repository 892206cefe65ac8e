//! Habits on x86. Both back ends push the registers that a function must preserve, but in different
//! orders. GCC lists each in the table as it pushes it, and LLVM lists them all after the last push,
//! lowest address first.

use gimli::{Register, X86, X86_64};
use smallvec::SmallVec;

use super::{BackEnd, Vote, follows_order};
use crate::debug::unwind::{FrameInstruction as Instruction, SampledFunction};
use crate::format::Binary;

/// The orders in which the back ends push.
struct PushOrders {
    frame_pointer: Register,
    gcc: &'static [Register],
    llvm: &'static [Register],
}

const ORDERS_64: PushOrders = PushOrders {
    frame_pointer: X86_64::RBP,
    gcc: &[X86_64::R15, X86_64::R14, X86_64::R13, X86_64::R12, X86_64::RBP, X86_64::RBX],
    llvm: &[X86_64::RBP, X86_64::R15, X86_64::R14, X86_64::R13, X86_64::R12, X86_64::RBX],
};
const ORDERS_32: PushOrders = PushOrders {
    frame_pointer: X86::EBP,
    gcc: &[X86::EBP, X86::EDI, X86::ESI, X86::EBX],
    llvm: &[X86::EBP, X86::EBX, X86::EDI, X86::ESI],
};

/// A register that the prologue stores.
#[derive(Clone, Copy)]
struct Save {
    register: Register,
    /// In words from the caller's stack pointer. The return address is at 1.
    depth: u64,
    /// How often the stack had grown when the table listed it.
    growths_before: u32,
}

#[derive(Default)]
struct Prologue {
    /// In the table's order, without a frame pointer.
    saves: SmallVec<[Save; 8]>,
    has_frame_pointer: bool,
    growths: u32,
    /// The table goes on to describe how the frame is given up.
    has_epilogue: bool,
}

impl Prologue {
    /// None for a function's `.cold` part, which starts in a frame that is set up already.
    #[inline]
    fn of(function: &SampledFunction<'_>, orders: &PushOrders) -> Option<Self> {
        let mut instructions = function.instructions.clone();
        if instructions.next()? != Instruction::AdvanceLoc {
            return None;
        }
        let mut prologue = Self::default();
        let mut frame_size = 0;
        for instruction in instructions {
            match instruction {
                Instruction::AdvanceLoc => {}
                Instruction::DefCfaOffset { offset } if offset > frame_size => {
                    frame_size = offset;
                    prologue.growths += 1;
                }
                Instruction::Offset { register, factored_offset } => prologue.saves.push(Save {
                    register,
                    depth: factored_offset,
                    growths_before: prologue.growths,
                }),
                Instruction::DefCfaRegister { register } if register == orders.frame_pointer => {
                    prologue.has_frame_pointer = true;
                    prologue.saves.retain(|save| save.register != register);
                }
                Instruction::DefCfa | Instruction::DefCfaOffset { .. } => {
                    prologue.has_epilogue = true;
                    break;
                }
                _ => break,
            }
        }
        Some(prologue)
    }

    /// Whether `saves` lie directly below the return address and any frame pointer, as pushes do.
    fn are_pushed<'s>(&self, saves: impl Iterator<Item = &'s Save>) -> bool {
        let first_depth = if self.has_frame_pointer { 3 } else { 2 };
        saves.zip(first_depth..).all(|(save, depth)| save.depth == depth)
    }

    fn registers(&self) -> impl DoubleEndedIterator<Item = Register> {
        self.saves.iter().map(|save| save.register)
    }

    /// Hand-written assembly lists its pushes as GCC does, but seldom makes them in GCC's order.
    fn is_gccs(&self, orders: &PushOrders) -> bool {
        self.saves.len() >= 2
            && self.are_pushed(self.saves.iter())
            && follows_order(self.registers(), orders.gcc)
    }

    fn is_listed_as_llvm_does(&self, orders: &PushOrders) -> bool {
        let [first, _, ..] = self.saves[..] else { return false };
        let follows_all_pushes =
            self.has_frame_pointer || first.growths_before as usize >= self.saves.len();
        follows_all_pushes
            && self.are_pushed(self.saves.iter().rev())
            && follows_order(self.registers().rev(), orders.llvm)
    }
}

/// The vote of an x86-64 function.
pub fn vote_64(function: &SampledFunction<'_>) -> Vote {
    let Some(prologue) = Prologue::of(function, &ORDERS_64) else { return Vote::Abstain };
    if prologue.is_gccs(&ORDERS_64) {
        return Vote::For(BackEnd::Gcc);
    }
    if prologue.is_listed_as_llvm_does(&ORDERS_64) {
        // Up to 4.4 GCC listed like that too. It took the registers in turn, from rbx upwards, and
        // described no epilogue.
        let in_turn = (ORDERS_64.gcc.iter().rev().copied())
            .filter(|register| !prologue.has_frame_pointer || *register != X86_64::RBP);
        let could_be_old_gccs =
            !prologue.has_epilogue && prologue.registers().eq(in_turn.take(prologue.saves.len()));
        return if could_be_old_gccs { Vote::Abstain } else { Vote::For(BackEnd::Llvm) };
    }
    // GCC lists a single push before it makes room for local variables, and LLVM after that.
    match prologue.saves[..] {
        [Save { depth: 2, growths_before: 1, .. }] if prologue.growths > 1 => {
            Vote::Leaning(BackEnd::Gcc)
        }
        _ => Vote::Abstain,
    }
}

/// The vote of an i386 function.
pub fn vote_32(function: &SampledFunction<'_>) -> Vote {
    let Some(prologue) = Prologue::of(function, &ORDERS_32) else { return Vote::Abstain };
    if prologue.is_gccs(&ORDERS_32) {
        return Vote::For(BackEnd::Gcc);
    }
    // Up to 4.4 GCC listed as LLVM does, so only the order of the pushes tells.
    if prologue.is_listed_as_llvm_does(&ORDERS_32)
        && !follows_order(prologue.registers().rev(), ORDERS_32.gcc)
    {
        return Vote::For(BackEnd::Llvm);
    }
    // GCC also lists each pop.
    if prologue.saves.len() <= 1 && function.has(Instruction::Restore) {
        return Vote::Leaning(BackEnd::Gcc);
    }
    Vote::Abstain
}

/// For an x86-64 function that saves only a frame pointer, as all do at `-O0`. The entries are then
/// alike, but GCC drops a frame with `leave`, which LLVM never writes.
pub fn vote_by_last_instructions(binary: &Binary<'_>, function: &SampledFunction<'_>) -> Vote {
    const ADD_BYTE_TO_RSP: [u8; 3] = [0x48, 0x83, 0xc4];
    const ADD_WORD_TO_RSP: [u8; 3] = [0x48, 0x81, 0xc4];
    const POP_RBP_AND_RETURN: [u8; 2] = [0x5d, 0xc3];
    const LEAVE_AND_RETURN: [u8; 2] = [0xc9, 0xc3];
    const TAIL_SIZE: u64 = 9;

    let has_plain_frame = Prologue::of(function, &ORDERS_64)
        .is_some_and(|prologue| prologue.has_frame_pointer && prologue.saves.len() <= 1);
    if !has_plain_frame || function.size < TAIL_SIZE {
        return Vote::Abstain;
    }
    let tail_start = function.start.plus(function.size - TAIL_SIZE);
    let Some(tail) = binary.bytes_at(tail_start, TAIL_SIZE) else { return Vote::Abstain };
    if tail.ends_with(&LEAVE_AND_RETURN) {
        return Vote::Leaning(BackEnd::Gcc);
    }
    let adds_to_rsp = tail.starts_with(&ADD_WORD_TO_RSP) || tail[3..].starts_with(&ADD_BYTE_TO_RSP);
    if adds_to_rsp && tail.ends_with(&POP_RBP_AND_RETURN) {
        return Vote::Leaning(BackEnd::Llvm);
    }
    Vote::Abstain
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::debug::unwind::FrameInstructions;
    use crate::model::Address;

    const STEP: [u8; 2] = [gimli::DW_CFA_advance_loc1.0, 1];

    fn grow(offset: u8) -> [u8; 2] {
        [gimli::DW_CFA_def_cfa_offset.0, offset]
    }

    fn save(register: Register, factored_offset: u8) -> [u8; 2] {
        [gimli::DW_CFA_offset.0 | register.0 as u8, factored_offset]
    }

    fn vote(instructions: &[[u8; 2]]) -> Vote {
        let (start, size) = (Address(0), 100);
        vote_64(&SampledFunction {
            start,
            size,
            code_alignment: 1,
            data_alignment: -8,
            instructions: FrameInstructions::new(&instructions.concat()),
        })
    }

    #[test]
    fn pushes_in_another_order_than_gccs_are_hand_written() {
        let pushes = |first, second| {
            vote(&[STEP, grow(16), save(first, 2), STEP, grow(24), save(second, 3)])
        };
        assert_eq!(pushes(X86_64::RBP, X86_64::RBX), Vote::For(BackEnd::Gcc));
        assert_eq!(pushes(X86_64::RBX, X86_64::RBP), Vote::Abstain);
    }

    #[test]
    fn late_listing_is_llvms_only_with_registers_that_gcc_would_not_take() {
        let listed_late =
            |first| vote(&[STEP, grow(16), STEP, grow(24), save(X86_64::RBX, 3), save(first, 2)]);
        assert_eq!(listed_late(X86_64::R14), Vote::For(BackEnd::Llvm));
        assert_eq!(listed_late(X86_64::RBP), Vote::Abstain);
    }

    #[test]
    fn cold_part_has_no_vote() {
        assert_eq!(vote(&[grow(32), save(X86_64::RBX, 3), save(X86_64::R14, 2)]), Vote::Abstain);
    }
}
