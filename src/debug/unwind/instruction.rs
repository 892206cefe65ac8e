//! Call-frame instructions, as far as they show a compiler's habits.
//!
//! gimli decodes them too, but a `/usr` has millions to look at, and there its general reader took a
//! twentieth of the whole scan. The tests hold this one against it.

use gimli::{DwCfa, LittleEndian, Register, leb128};

/// Some of gimli's `CallFrameInstruction`s, under the same names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrameInstruction {
    AdvanceLoc,
    DefCfa,
    DefCfaOffset { offset: u64 },
    DefCfaRegister { register: Register },
    Offset { register: Register, factored_offset: u64 },
    OffsetExtendedSf { factored_offset: i64 },
    Restore,
    Other,
}

/// Decodes instructions as they are asked for, up to the first that is unknown or cut short.
#[derive(Clone)]
pub struct FrameInstructions<'a> {
    rest: &'a [u8],
}

impl<'a> FrameInstructions<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// The instructions after a block of data, which starts with its size.
    pub(super) fn after_block(bytes: &'a [u8]) -> Option<Self> {
        let mut instructions = Self::new(bytes);
        instructions.skip_block()?;
        Some(instructions)
    }

    #[inline]
    fn unsigned(&mut self) -> Option<u64> {
        if let [small @ ..0x80, rest @ ..] = self.rest {
            self.rest = rest;
            return Some((*small).into());
        }
        let mut reader = gimli::EndianSlice::new(self.rest, LittleEndian);
        let number = leb128::read::unsigned(&mut reader).ok()?;
        self.rest = reader.slice();
        Some(number)
    }

    fn signed(&mut self) -> Option<i64> {
        let mut reader = gimli::EndianSlice::new(self.rest, LittleEndian);
        let number = leb128::read::signed(&mut reader).ok()?;
        self.rest = reader.slice();
        Some(number)
    }

    fn register(&mut self) -> Option<Register> {
        self.unsigned()?.try_into().ok().map(Register)
    }

    fn skip_bytes(&mut self, count: u64) -> Option<()> {
        self.rest = self.rest.get(usize::try_from(count).ok()?..)?;
        Some(())
    }

    #[inline]
    fn skip_block(&mut self) -> Option<()> {
        let size = self.unsigned()?;
        self.skip_bytes(size)
    }

    /// Those that have no operand in their first byte.
    fn extended(&mut self, code: DwCfa) -> Option<FrameInstruction> {
        match code {
            gimli::DW_CFA_advance_loc1 => self.skip_bytes(1).map(|()| FrameInstruction::AdvanceLoc),
            gimli::DW_CFA_advance_loc2 => self.skip_bytes(2).map(|()| FrameInstruction::AdvanceLoc),
            gimli::DW_CFA_advance_loc4 => self.skip_bytes(4).map(|()| FrameInstruction::AdvanceLoc),
            gimli::DW_CFA_def_cfa => {
                self.register()?;
                self.unsigned().map(|_| FrameInstruction::DefCfa)
            }
            gimli::DW_CFA_def_cfa_register => {
                Some(FrameInstruction::DefCfaRegister { register: self.register()? })
            }
            gimli::DW_CFA_offset_extended => {
                let register = self.register()?;
                Some(FrameInstruction::Offset { register, factored_offset: self.unsigned()? })
            }
            gimli::DW_CFA_offset_extended_sf => {
                self.register()?;
                Some(FrameInstruction::OffsetExtendedSf { factored_offset: self.signed()? })
            }
            gimli::DW_CFA_restore_extended => self.register().map(|_| FrameInstruction::Restore),
            _ => self.skip_operands(code).map(|()| FrameInstruction::Other),
        }
    }

    fn skip_operands(&mut self, code: DwCfa) -> Option<()> {
        match code {
            gimli::DW_CFA_nop
            | gimli::DW_CFA_remember_state
            | gimli::DW_CFA_restore_state
            | gimli::DW_CFA_AARCH64_negate_ra_state => Some(()),
            gimli::DW_CFA_undefined | gimli::DW_CFA_same_value => self.register().map(drop),
            gimli::DW_CFA_GNU_args_size => self.unsigned().map(drop),
            gimli::DW_CFA_def_cfa_offset_sf => self.signed().map(drop),
            gimli::DW_CFA_def_cfa_expression => self.skip_block(),
            gimli::DW_CFA_register => self.register().and_then(|_| self.register()).map(drop),
            gimli::DW_CFA_val_offset => self.register().and_then(|_| self.unsigned()).map(drop),
            gimli::DW_CFA_def_cfa_sf | gimli::DW_CFA_val_offset_sf => {
                self.register().and_then(|_| self.signed()).map(drop)
            }
            gimli::DW_CFA_expression | gimli::DW_CFA_val_expression => {
                self.register().and_then(|_| self.skip_block())
            }
            _ => None,
        }
    }
}

impl Iterator for FrameInstructions<'_> {
    type Item = FrameInstruction;

    #[inline]
    fn next(&mut self) -> Option<FrameInstruction> {
        const OPERAND_BITS: u8 = 0x3f;
        let byte = *self.rest.split_off_first()?;
        match DwCfa(byte & !OPERAND_BITS) {
            gimli::DW_CFA_advance_loc => Some(FrameInstruction::AdvanceLoc),
            gimli::DW_CFA_offset => {
                let register = Register((byte & OPERAND_BITS).into());
                Some(FrameInstruction::Offset { register, factored_offset: self.unsigned()? })
            }
            gimli::DW_CFA_restore => Some(FrameInstruction::Restore),
            _ if DwCfa(byte) == gimli::DW_CFA_def_cfa_offset => {
                Some(FrameInstruction::DefCfaOffset { offset: self.unsigned()? })
            }
            _ => self.extended(DwCfa(byte)),
        }
    }
}

#[cfg(test)]
mod tests {
    use gimli::{BaseAddresses, CallFrameInstruction, EhFrame, EhFrameOffset, UnwindSection};
    use proptest::prelude::*;

    use super::*;

    fn converted(instruction: CallFrameInstruction<usize>) -> FrameInstruction {
        match instruction {
            CallFrameInstruction::AdvanceLoc { .. } => FrameInstruction::AdvanceLoc,
            CallFrameInstruction::DefCfa { .. } => FrameInstruction::DefCfa,
            CallFrameInstruction::DefCfaOffset { offset } => {
                FrameInstruction::DefCfaOffset { offset }
            }
            CallFrameInstruction::DefCfaRegister { register } => {
                FrameInstruction::DefCfaRegister { register }
            }
            CallFrameInstruction::Offset { register, factored_offset } => {
                FrameInstruction::Offset { register, factored_offset }
            }
            CallFrameInstruction::OffsetExtendedSf { factored_offset, .. } => {
                FrameInstruction::OffsetExtendedSf { factored_offset }
            }
            CallFrameInstruction::Restore { .. } => FrameInstruction::Restore,
            _ => FrameInstruction::Other,
        }
    }

    fn decoded_by_gimli(instructions: &[u8]) -> Vec<FrameInstruction> {
        let cie = [&hex::decode("000000000100017810").unwrap(), instructions].concat();
        let bytes = [&(cie.len() as u32).to_le_bytes(), &cie[..]].concat();
        let (mut table, bases) = (EhFrame::new(&bytes, LittleEndian), BaseAddresses::default());
        table.set_vendor(gimli::Vendor::AArch64);
        let cie = table.cie_from_offset(&bases, EhFrameOffset(0)).unwrap();
        let mut instructions = cie.instructions(&table, &bases);
        std::iter::from_fn(|| instructions.next().ok()?.map(converted)).collect()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        /// Without `DW_CFA_set_loc`, which is 1: no assembler writes it.
        #[test]
        fn instructions_are_those_that_gimli_reads(
            bytes in prop::collection::vec(
                prop_oneof![1 => Just(0u8), 8 => 2..=0x16u8, 1 => 0x2d..=0x2eu8, 4 => 0x40..=0xffu8],
                0..40,
            ),
        ) {
            prop_assert_eq!(Vec::from_iter(FrameInstructions::new(&bytes)), decoded_by_gimli(&bytes));
        }
    }
}
