//! The address of what a record names.

use super::Resolver;
use crate::arch::ArmState;
use crate::model::{
    Binding, Format, Home, Kind, Place, Referent, Reloc, SectionKind, Stage, Symbol, SymbolKind,
};
use crate::reloc::Status;

/// A referent with its address.
#[derive(Clone, Copy, Default)]
pub struct Bound {
    /// With the Thumb bit, for a Thumb function.
    pub address: u64,
    /// `None` for an address that the user gave.
    pub size: Option<u64>,
    /// `None` for a bare address.
    pub place: Option<Place>,
    /// Of an Arm function.
    pub state: Option<ArmState>,
    pub st_other: u8,
    pub is_indirect: bool,
}

impl Resolver<'_, '_, '_> {
    /// What the loader adds to addresses for a record of this stage.
    #[inline]
    pub fn slide(&self, stage: Stage) -> u64 {
        match stage {
            Stage::Link => 0,
            Stage::Load => self.layout.slide.unwrap_or(0),
        }
    }

    /// The address of a referent, or who else decides it.
    #[inline]
    pub fn bind(&self, referent: Referent, stage: Stage) -> Result<Bound, Status> {
        match referent {
            Referent::None => Ok(Bound { size: Some(0), ..Bound::default() }),
            Referent::Section(region) => Ok(self.bind_place(Place { region, offset: 0 }, stage)),
            Referent::Symbol(id) => self.bind_symbol(self.index.symbol(id), stage),
        }
    }

    #[inline]
    fn bind_place(&self, place: Place, stage: Stage) -> Bound {
        Bound {
            address: self.layout.address(place).wrapping_add(self.slide(stage)),
            size: Some(0),
            place: Some(place),
            ..Bound::default()
        }
    }

    #[inline]
    fn bind_symbol(&self, symbol: &Symbol<'_>, stage: Stage) -> Result<Bound, Status> {
        let binary = self.index.binary;
        if symbol.binding != Binding::Local
            && let Some(&address) = self.placement.symbols.get(symbol.name)
        {
            return Ok(Bound { address, ..Bound::default() });
        }
        if stage == Stage::Load && self.may_be_interposed(symbol) {
            return Err(Status::Runtime);
        }
        let is_got = || symbol.name == self.isa.got_symbol.as_bytes();
        let bound = match (binary.place_of(symbol), symbol.home) {
            (Some(place), _) => self.bind_place(place, stage),
            (None, Home::Absolute) if symbol.kind != SymbolKind::Bookkeeping => {
                Bound { address: symbol.value, ..Bound::default() }
            }
            (None, Home::Undefined) if !binary.is_linked() && !is_got() => {
                return Err(Status::Undefined);
            }
            _ => return Err(Status::Linker),
        };
        let state = self.arm_state(symbol);
        Ok(Bound {
            address: bound.address | u64::from(state == Some(ArmState::Thumb)),
            size: Some(symbol.size),
            state,
            st_other: symbol.st_other,
            is_indirect: symbol.is_indirect,
            ..bound
        })
    }

    fn arm_state(&self, symbol: &Symbol<'_>) -> Option<ArmState> {
        let has_state = self.isa.has_thumb_bit
            && symbol.kind == SymbolKind::Function
            && self.index.binary.format() == Format::Elf;
        has_state.then_some(if symbol.value & 1 == 1 { ArmState::Thumb } else { ArmState::Arm })
    }

    /// Whether the loader may find the symbol in another file.
    fn may_be_interposed(&self, symbol: &Symbol<'_>) -> bool {
        let binary = self.index.binary;
        let is_visible = symbol.binding != Binding::Local && symbol.st_other & 3 == 0;
        symbol.home == Home::Undefined
            || is_visible && binary.kind != Kind::Executable && !binary.binds_to_itself()
    }

    /// Where a branch to `callee` goes, less the record's addend.
    pub(super) fn entry(&self, record: &Reloc, callee: Bound) -> Result<u64, Status> {
        let binary = self.index.binary;
        if binary.format() != Format::Elf {
            return Ok(callee.address);
        }
        if let Some(place) = callee.place
            && self
                .isa
                .descriptor_table
                .is_some_and(|name| *binary.region(place).name == *name.as_bytes())
        {
            let code = self.code_behind(place.plus(record.addend))?;
            return Ok(code.wrapping_sub(record.addend as u64));
        }
        let number = self.index.relocations.type_of(record).number;
        let skipped = (self.isa.entry_offset)(number, callee.st_other).ok_or(Status::Linker)?;
        Ok(callee.address.wrapping_add(skipped))
    }

    /// The address that a function descriptor starts with.
    fn code_behind(&self, descriptor: Place) -> Result<u64, Status> {
        let (binary, relocations) = (self.index.binary, &self.index.relocations);
        if !binary.is_linked() {
            let position = relocations.at(descriptor).next().ok_or(Status::Linker)?;
            let record = &relocations.records[position];
            let code = self.bind(record.referent, Stage::Link)?;
            return Ok(code.address.wrapping_add_signed(record.addend));
        }
        if let Some(record) = relocations.loaded_at(descriptor)
            && record.referent == Referent::None
        {
            return Ok(record.addend as u64);
        }
        let bytes = binary.contents_from(descriptor);
        binary.byte_order.read(bytes, 0, binary.pointer_size).ok_or(Status::Linker)
    }

    /// From the start of the thread-local block. A record without a symbol has all of it in its addend.
    pub fn module_offset(&self, record: &Reloc) -> Result<i64, Status> {
        if record.referent == Referent::None {
            return Ok(0);
        }
        let place = self.bind(record.referent, record.stage)?.place;
        let (place, block) = place.zip(self.layout.thread_block).ok_or(Status::Linker)?;
        Ok(self.layout.address(place).wrapping_sub(block.start) as i64)
    }

    /// The address that the GOT's offsets count from.
    pub fn got(&self) -> Option<u64> {
        let given = self.placement.symbols.get(self.isa.got_symbol.as_bytes()).copied();
        given.or_else(|| self.quirks.got_address(self.index).map(|address| address.0))
    }

    /// The address of a symbol that the user gave or the linker defined.
    pub(super) fn named(&self, name: &str) -> Option<u64> {
        let given = self.placement.symbols.get(name.as_bytes()).copied();
        given.or_else(|| self.index.linker_symbol(name).map(|address| address.0))
    }

    /// The start of the output section that holds `target`. Go counts from `runtime.text` or
    /// `runtime.types`, whichever starts that section.
    pub(super) fn section_start(&self, record: &Reloc, target: u64) -> Option<u64> {
        let place = self.bind(record.referent, record.stage).ok()?.place;
        let is_loaded =
            place.is_none_or(|place| self.index.binary.region(place).kind != SectionKind::Unloaded);
        let given = ["runtime.text", "runtime.types"]
            .into_iter()
            .filter_map(|name| self.placement.symbols.get(name.as_bytes()).copied())
            .filter(|start| *start <= target);
        if is_loaded && let Some(start) = given.max() {
            return Some(start);
        }
        self.layout.group_start(place?.region)
    }
}
