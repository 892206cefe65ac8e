//! How far a PC-relative record's S + A is from the place that the source meant.
//!
//! A linker writes S + A - P, but the program adds that to some other place than P: the end of an x86
//! instruction, the start of a jump table, or an Arm `add pc`. The assembler hid the difference in the
//! addend. Adding 4 to every record is the obvious cure, and names the wrong variable whenever an
//! immediate follows the field. So that other place, the anchor, is worked out for each record.

use std::ops::Range;

use rayon::prelude::*;

use crate::arch::{Anchor, AnchorQuery, ArmState, Howto, Isa, Term, ValueOrigin};
use crate::format::Region;
use crate::model::{Place, Referent, Reloc, SectionKind, Stage};
use crate::symbols::Index;

/// A smaller section is decoded sooner than another thread wakes.
const PARALLEL_RECORDS: usize = 4096;

/// The distance from a record's field to its anchor, if that was found.
pub type ToAnchor = Option<i32>;

/// Whether only the bytes around the field tell its anchor.
pub fn needs_context(howto: &Howto) -> bool {
    matches!(howto.origin, ValueOrigin::Place(_))
        && howto.anchor == Anchor::Context
        && matches!(howto.term, Term::Symbol | Term::Branch)
}

/// The anchors of the records in code that `is_wanted` picks, by the records' positions.
pub fn in_code(index: &Index<'_, '_>, is_wanted: fn(&Howto) -> bool) -> Vec<ToAnchor> {
    let (binary, records) = (index.binary, &index.relocations.records);
    let mut distances = vec![None; records.len()];
    let Some(find) = Isa::of(binary.arch).anchors else { return distances };
    let states = ArmStates::read(index);
    let is_asked =
        |record: &Reloc| record.stage == Stage::Link && is_wanted(index.relocations.howto(record));
    let query = |record: &Reloc| AnchorQuery {
        kind: index.relocations.type_of(record).number,
        field: record.site.offset as usize,
        function: record.site.offset.wrapping_sub(index.distance_into_name(record.site)) as usize,
        state: states.before(record.site),
        anchor: None,
    };
    let of_section = |(records, distances): (&[Reloc], &mut [ToAnchor])| {
        let mut queries: Vec<AnchorQuery> =
            records.iter().filter(|record| is_asked(record)).map(query).collect();
        if !queries.is_empty() {
            find(binary.contents(records[0].site.region), &mut queries);
        }
        let asked = distances.iter_mut().zip(records).filter(|(_, record)| is_asked(record));
        for ((distance, _), query) in asked.zip(queries) {
            *distance = query.anchor.map(|anchor| anchor.wrapping_sub(query.field) as i32);
        }
    };
    let mut rest = &mut distances[..];
    let sections = index.relocations.by_region().map(|positions| &records[positions]);
    let sections =
        sections.filter_map(|records| Some((records, rest.split_off_mut(..records.len())?)));
    let code =
        sections.filter(|(records, _)| binary.region(records[0].site).kind == SectionKind::Code);
    if records.len() < PARALLEL_RECORDS {
        code.for_each(of_section);
    } else {
        code.collect::<Vec<_>>().into_par_iter().for_each(of_section);
    }
    distances
}

/// Where the mapping symbols `$a` and `$t` start Arm and Thumb code, ascending.
struct ArmStates(Vec<(Place, ArmState)>);

impl ArmStates {
    fn read(index: &Index<'_, '_>) -> Self {
        let (binary, mut starts) = (index.binary, Vec::new());
        if !Isa::of(binary.arch).has_thumb_bit {
            return Self(starts);
        }
        for (_, symbol) in index.symbols() {
            let state = match symbol.name {
                [b'$', b'a'] | [b'$', b'a', b'.', ..] => ArmState::Arm,
                [b'$', b't'] | [b'$', b't', b'.', ..] => ArmState::Thumb,
                _ => continue,
            };
            starts.extend(binary.place_of(symbol).map(|start| (start, state)));
        }
        starts.sort_by_key(|(start, _)| *start);
        Self(starts)
    }

    fn before(&self, place: Place) -> Option<ArmState> {
        let (start, state) =
            self.0[..self.0.partition_point(|(start, _)| *start <= place)].last()?;
        (start.region == place.region).then_some(*state)
    }
}

/// Unwind and exception tables count from each field itself, although other tables point into them.
pub fn is_self_relative(region: &Region<'_>) -> bool {
    region.kind == SectionKind::Unloaded
        || region.name.ends_with(b"eh_frame")
        || region.name.starts_with(b".gcc_except_table")
        || region.name.starts_with(b".sframe")
}

/// Whether `site` lies in a C++ virtual table or construction table.
pub fn is_in_vtable(index: &Index<'_, '_>, site: Place) -> bool {
    index.name_at(site).is_some_and(|span| {
        // Mach-O puts one more underscore before each name.
        let name = index.symbol(span.id).name;
        let name = name.strip_prefix(b"__").or(name.strip_prefix(b"_")).unwrap_or_default();
        name.starts_with(b"ZTV") || name.starts_with(b"ZTC")
    })
}

/// The positions of the records whose regions are not self-relative.
pub fn outside_self_relative(index: &Index<'_, '_>) -> impl Iterator<Item = usize> {
    let (binary, relocations) = (index.binary, &index.relocations);
    let is_outside = |positions: &Range<usize>| {
        !is_self_relative(binary.region(relocations.records[positions.start].site))
    };
    relocations.by_region().filter(is_outside).flatten()
}

/// Whether one of those records may be an entry of a table whose values count from the table's start.
#[inline]
pub fn may_be_in_table(index: &Index<'_, '_>, record: &Reloc, distance: ToAnchor) -> bool {
    distance.is_none() && needs_context(index.relocations.howto(record))
}

/// A run of adjacent fields.
#[derive(Clone, Copy)]
struct FieldRun {
    /// What its values count from.
    anchor: Place,
    end: Place,
}

/// Fills in the anchors of table entries. A table is a run of adjacent fields from one of `starts`,
/// which are the sorted places that other records refer to.
pub fn in_tables(index: &Index<'_, '_>, starts: &[Place], distances: &mut [ToAnchor]) {
    let mut run: Option<FieldRun> = None;
    for position in outside_self_relative(index) {
        let (record, distance) = (&index.relocations.records[position], &mut distances[position]);
        if !may_be_in_table(index, record, *distance) {
            continue;
        }
        let howto = index.relocations.howto(record);
        let end = record.site.plus(howto.field.width() as i64);
        let continued = run.filter(|run| run.end == record.site).map(|run| run.anchor);
        let anchor = if is_in_vtable(index, record.site) {
            // Each base's part counts from its first function, which follows the type's information.
            continued.or(Some(if howto.term == Term::Branch { record.site } else { end }))
        } else if starts.binary_search(&record.site).is_ok() {
            Some(record.site)
        } else {
            continued
        };
        run = anchor.map(|anchor| FieldRun { anchor, end });
        if let Some(anchor) = anchor
            && !reaches_start_of_name(index, record, howto)
        {
            *distance = Some(anchor.offset.wrapping_sub(record.site.offset) as i32);
        }
    }
}

/// `.long name - .` needs no table to reach the very start of a name.
fn reaches_start_of_name(index: &Index<'_, '_>, record: &Reloc, howto: &Howto) -> bool {
    let Referent::Symbol(id) = record.referent else { return false };
    index.is_name(index.symbol(id)) && howto.origin_distance() == Some(record.addend)
}
