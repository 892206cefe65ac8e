//! Turns the entries of relocation tables into records with a place, a symbol and a whole addend.

use anyhow::{Result, ensure};
use foldhash::HashMap;

use super::Elf;
use super::reloc_run::SoundRun;
use super::reloc_table::{RawReloc, RelocTable, TableEncoding, TableUse};
use crate::arch::{Addend, Isa, Numbering, Term, ValueOrigin};
use crate::format::collector::{Collector, Entry};
use crate::model::{Address, Arch, Binding, Place, Referent, Stage};

pub fn read(file: &Elf, collector: &mut Collector<'_, '_>) {
    let binary = collector.binary;
    let tables = file.tables_in_sections(binary);
    let is_wanted = |table: &&RelocTable<'_>| match table.table_use {
        TableUse::Linker(section) => collector.wants_linker_records(section),
        TableUse::Loader | TableUse::Calls => collector.wants_loader_records(),
    };
    let wanted: Vec<_> = tables.iter().filter(is_wanted).collect();
    let counts = wanted.iter().filter_map(|table| table.entry_count(binary));
    // Room for all at once spares moving the records. A table that does not fit says so itself.
    let _ = collector.reserve(counts.fold(0, u64::saturating_add) as usize);
    for table in wanted {
        collector.table(&table.name, |collector| read_table(file, table, collector));
    }
    if file.is_relocatable() {
        return;
    }
    if binary.is_linked() && collector.first_stage == Stage::Link {
        restore_addends(collector);
    }
    let has_loader_table = tables.iter().any(|table| table.table_use == TableUse::Loader);
    if !has_loader_table && collector.wants_loader_records() {
        collector.wait_for_symbols();
        for table in file.tables_in_segment(binary) {
            collector.table(&table.name, |collector| read_table(file, &table, collector));
        }
    }
}

fn read_table(file: &Elf, table: &RelocTable<'_>, collector: &mut Collector<'_, '_>) -> Result<()> {
    let binary = collector.binary;
    binary.source.check(table.file)?;
    if let TableUse::Linker(section) = table.table_use {
        ensure!(
            (section as usize) < binary.sections.len(),
            "it patches section {section}, which does not exist"
        );
    }
    collector.reserve(table.entry_count(binary).unwrap_or(0) as usize)?;
    let first = collector.records().0.len();
    let mut run = SoundRun::NONE;
    let mut count = 0;
    let outcome = table.for_each(
        file,
        binary,
        #[inline(always)]
        |entry| {
            count += 1;
            if let Some(record) = run.record(entry)
                && collector.add_sound(record)
            {
                return Ok(());
            }
            add_with_checks(file, table, entry, count - 1, &mut run, collector)
        },
    );
    if table.encoding == TableEncoding::Rel && binary.arch == Arch::Mips {
        join_halves(collector, first);
    }
    outcome
}

/// Adds the table's entry at `index` or warns of it. A sound one starts a new `run`.
#[inline(never)]
fn add_with_checks(
    file: &Elf,
    table: &RelocTable<'_>,
    entry: RawReloc,
    index: usize,
    run: &mut SoundRun,
    collector: &mut Collector<'_, '_>,
) -> Result<()> {
    let binary = collector.binary;
    collector.entry(&table.name, index, |collector| {
        add(file, table, entry, collector)?;
        if let (Some(record), Some(_)) = (collector.records().0.last(), entry.r_addend) {
            run.follow(binary, table, entry, record);
        }
        Ok(())
    })
}

#[inline]
fn add(
    file: &Elf,
    table: &RelocTable<'_>,
    entry: RawReloc,
    collector: &mut Collector<'_, '_>,
) -> Result<()> {
    let binary = collector.binary;
    let numbering = Numbering::Elf(file.e_machine);
    let (site, stage) = match table.table_use {
        TableUse::Linker(region) => {
            let section = &binary.sections[region as usize];
            let start = if file.is_relocatable() { 0 } else { section.address.0 };
            (Place { region, offset: entry.r_offset.wrapping_sub(start) }, Stage::Link)
        }
        TableUse::Loader | TableUse::Calls => {
            let address = Address(entry.r_offset);
            let site = match collector.place_at(address) {
                Err(_) if collector.howto(numbering, entry.r_type).term == Term::Marker => {
                    binary.nowhere(address)
                }
                site => site?,
            };
            (site, Stage::Load)
        }
    };
    let referent = match entry.r_sym {
        0 => Referent::None,
        index if table.uses_dynamic_symbols => collector.dynamic_symbol(index)?,
        index => collector.symbol(index)?,
    };
    let addend = entry.r_addend;
    collector.add(Entry { addend, stage, ..Entry::new(site, numbering, entry.r_type, referent) })
}

/// GNU ld takes the global pointer from the addend of some records that count from it, and emits
/// what is left. Other linkers and other records keep the addend, which is never as far below zero.
fn restore_addends(collector: &mut Collector<'_, '_>) {
    /// MIPS's `_gp` is this far into the GOT, and so at least this far past all code.
    const LEAST_POINTER: i64 = 0x7ff0;
    let binary = collector.binary;
    let (records, types) = collector.records();
    let Some(kind) = types.iter().find(|kind| kind.howto.addend == Addend::LessOrigin) else {
        return;
    };
    let name = match kind.howto.origin {
        ValueOrigin::Named(name) => name,
        _ => Isa::of(binary.arch).got_symbol,
    };
    let mut symbols = binary.symbols().iter();
    let Some(pointer) = symbols.find(|symbol| symbol.name == name.as_bytes()) else { return };
    for record in records {
        if types[record.kind as usize].howto.addend != Addend::LessOrigin {
            continue;
        }
        let whole = record.addend.wrapping_add_unsigned(pointer.value);
        if record.addend <= -LEAST_POINTER || whole.unsigned_abs() < record.addend.unsigned_abs() {
            record.addend = whole;
        }
    }
}

/// MIPS splits an implicit addend between a high record and the next low one for the same symbol.
fn join_halves(collector: &mut Collector<'_, '_>, first: usize) {
    let symbols = collector.binary.symbols();
    let (records, types) = collector.records();
    let mut next_low = HashMap::default();
    let mut whole_addends = Vec::new();
    for (index, record) in records.iter().enumerate().skip(first).rev() {
        let Referent::Symbol(id) = record.referent else { continue };
        let kind = &types[record.kind as usize];
        let is_local =
            symbols.get(id.0 as usize).is_some_and(|symbol| symbol.binding == Binding::Local);
        match kind.howto.low_half {
            // A global symbol has a GOT slot to itself, and so no low half.
            Some(_) if matches!(kind.howto.term, Term::Slot(_)) && !is_local => {}
            Some(low_type) => {
                if let Some(&(low, addend)) = next_low.get(&(id, low_type.into())) {
                    let whole = record.addend.wrapping_add(addend);
                    whole_addends.extend([(index, whole), (low, whole)]);
                }
            }
            None => {
                next_low.insert((id, kind.number), (index, record.addend));
            }
        }
    }
    for (index, addend) in whole_addends {
        records[index].addend = addend;
    }
}
