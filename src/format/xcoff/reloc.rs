//! The relocation records of each section.

use anyhow::{Context, Result};
use object::pod;
use object::read::xcoff::{FileHeader, Rel, SectionHeader};
use object::xcoff;

use super::{Xcoff, loader};
use crate::arch::{Numbering, Term, sign_extend};
use crate::format::Binary;
use crate::format::collector::{Collector, Entry};
use crate::model::{Extra, FileRange, Place, Stage, terminal_text};

/// In a 32-bit file, this count sends the reader to an overflow section.
const OVERFLOWED: u64 = 0xffff;
const STYP_OVRFLO: u32 = 0x8000;

pub fn read(xcoff: &Xcoff, collector: &mut Collector<'_, '_>) {
    if collector.first_stage == Stage::Link {
        collector.table("section headers", |collector| {
            if xcoff.is_64 {
                read_sections::<xcoff::FileHeader64>(collector)
            } else {
                read_sections::<xcoff::FileHeader32>(collector)
            }
        });
    }
    if collector.wants_loader_records()
        && let Some(section) = collector.binary.section(".loader")
    {
        collector.table(".loader", |collector| loader::read(xcoff, section.file, collector));
    }
}

fn read_sections<Header: FileHeader>(collector: &mut Collector<'_, '_>) -> Result<()> {
    let binary = collector.binary;
    let mut offset = 0;
    let header = Header::parse(binary.source, &mut offset)?;
    offset += u64::from(header.f_opthdr());
    let sections = header.sections(binary.source, &mut offset)?;
    let is_overflow = |section: &&Header::SectionHeader| section.s_flags().0 & STYP_OVRFLO != 0;
    let true_counts: foldhash::HashMap<u64, u64> = sections
        .iter()
        .filter(is_overflow)
        .map(|section| (section.s_nreloc().into().into(), section.s_paddr().into()))
        .collect();
    for (section, region) in
        sections.iter().zip(0u32..).filter(|(section, _)| !is_overflow(section))
    {
        if !collector.wants_linker_records(region) {
            continue;
        }
        let name = format!("relocations of {}", terminal_text(section.name()));
        collector.table(&name, |collector| {
            let mut count: u64 = section.s_nreloc().into().into();
            if count == OVERFLOWED && !header.is_type_64() {
                count = *true_counts
                    .get(&(u64::from(region) + 1))
                    .context("its overflow section is missing")?;
            }
            let range = FileRange::new(section.s_relptr(), count * size_of::<Header::Rel>() as u64);
            let entries: &[Header::Rel] =
                pod::slice_from_all_bytes(binary.source.bytes(range)?).unwrap_or_default();
            for (index, entry) in entries.iter().enumerate() {
                let offset = entry.r_vaddr().into().wrapping_sub(section.s_vaddr().into());
                let (site, subtracted) =
                    (Place { region, offset }, subtracted_from(entries, index));
                collector
                    .entry(&name, index, |collector| add(entry, site, subtracted, collector))?;
            }
            Ok(())
        });
    }
    Ok(())
}

/// A difference is two records side by side at one field. Gives the number of the symbol that is
/// taken from that of the record at `index`.
fn subtracted_from(entries: &[impl Rel], index: usize) -> Option<u32> {
    let own = entries.get(index).filter(|own| own.r_rtype() == xcoff::R_POS)?;
    let neighbours =
        [index + 1, index.wrapping_sub(1)].into_iter().filter_map(|at| entries.get(at));
    let mut at_field = neighbours.filter(|other| other.r_vaddr().into() == own.r_vaddr().into());
    at_field.find(|other| other.r_rtype() == xcoff::R_NEG).map(Rel::r_symndx)
}

fn add(
    entry: &impl Rel,
    site: Place,
    subtracted: Option<u32>,
    collector: &mut Collector<'_, '_>,
) -> Result<()> {
    let binary = collector.binary;
    let number = u32::from(entry.r_rtype().0) | u32::from(entry.r_rsize()) << 8;
    let mut record =
        Entry::new(site, Numbering::Xcoff, number, collector.symbol(entry.r_symndx())?);
    let value_of = |symbol: u32| binary.symbols()[symbol as usize].value;
    // A field holds what the symbols' present addresses give, so only the rest is the addend.
    let mut present = value_of(entry.r_symndx());
    if let Some(symbol) = subtracted {
        record.extra = Some(Extra::Minus(collector.symbol(symbol)?, 0));
        present = present.wrapping_sub(value_of(symbol));
    }
    // A linker turns a thread-local address into an offset from a place of its choice.
    let is_thread_address = !binary.is_linked()
        && matches!(
            entry.r_rtype(),
            xcoff::R_TLS | xcoff::R_TLS_IE | xcoff::R_TLS_LD | xcoff::R_TLS_LE
        );
    let mut addend = 0;
    if is_thread_address || collector.howto(Numbering::Xcoff, number).term == Term::Symbol {
        let bits = (entry.r_rsize() & 0x3f) + 1;
        let stored = binary.byte_order.read(binary.contents_from(site), 0, bits.div_ceil(8).into());
        let mut stored = stored.context("its field is outside the section")?;
        if is_thread_address && bits == 16 {
            stored &= !opcode_bits(binary, site, stored);
        }
        addend = sign_extend(stored.wrapping_sub(present), bits);
    }
    collector.add(record.with_addend(addend))
}

/// The bits of the displacement `field` at `site` that are part of its instruction's opcode: two in
/// Power's DS form, and four in the DQ form.
fn opcode_bits(binary: &Binary<'_>, site: Place, field: u64) -> u64 {
    match binary.contents_from(site.plus(-2)).first().map(|byte| byte >> 2) {
        Some(61) if field & 3 == 1 => 0xf,
        Some(56) => 0xf,
        Some(57 | 58 | 61 | 62) => 3,
        _ => 0,
    }
}
