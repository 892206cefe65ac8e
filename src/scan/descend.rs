//! Goes down into one package and the packages inside it.
//!
//! A package is first listed whole, because only its end tells what its links lead to and which of
//! its files a later member or layer replaces. Its binaries are then opened and inspected in
//! parallel, and reported in the order of a walk on disk. Inner packages are opened one at a time:
//! they share the outer one's limits, and which of them reaches a limit must not depend on timing.

use std::fmt::Display;
use std::io;
use std::sync::Arc;

use rayon::prelude::*;

use super::event::catch_panic;
use super::members::{Look, OpenPackage};
use super::open::{OpenFile, Packed, PackedForm};
use super::select::{self, Selected};
use super::{Event, Found, Mention, Options, Origin, Package, Skip};
use crate::container::package::{self, Assembly, Nature, Opened, PayloadSearch};
use crate::container::{self, Archive, Budget, Payload, image};
use crate::model::terminal_text;

/// More faults than this in one package say nothing new.
const MAX_FAULTS: usize = 20;
const NO_MEMBERS: &str = "not a package, so it has no members";

struct Descent<'a, T> {
    options: &'a Options,
    budget: &'a Arc<Budget>,
    /// How many members are opened before the first of them is reported.
    group_size: usize,
    inspect: &'a (dyn Fn(Found) -> T + Sync),
    report: &'a mut dyn FnMut(Event<T>) -> io::Result<()>,
    /// Binaries and failures reported so far.
    answers: u64,
    /// Things that were named as not opened so far.
    unopened: u64,
}

/// What is asked of one file on the way down.
#[derive(Clone, Copy)]
struct Quest<'a> {
    /// The member that was asked for; empty for everything.
    wanted: &'a [u8],
    /// How many packages lie around the file.
    depth: usize,
}

/// Reports all that is wanted from one package on disk.
pub fn descend<T: Send>(
    Packed { origin, mention, form, wanted }: Packed,
    options: &Options,
    group_size: usize,
    inspect: &(dyn Fn(Found) -> T + Sync),
    report: &mut dyn FnMut(Event<T>) -> io::Result<()>,
) -> io::Result<()> {
    let mut budget = Budget::new(options.limits);
    budget.holds_pdbs = options.finds_pdbs;
    let budget = &Arc::new(budget);
    let mut descent =
        Descent { options, budget, group_size, inspect, report, answers: 0, unopened: 0 };
    let quest = Quest { wanted: &wanted, depth: 0 };
    let outcome = catch_panic(|| match form {
        PackedForm::File(OpenFile { source, id }) => {
            descent.file(Found::alone(origin.clone(), mention, *source, id), quest)
        }
        PackedForm::Layout => match image::layout_folder(&origin.path, budget) {
            Ok(archive) => descent.archive(&origin, mention, archive, quest),
            Err(cause) => descent.fail(&origin, cause),
        },
    });
    outcome.unwrap_or_else(|| descent.emit(Event::internal_error(origin)))
}

impl<T: Send> Descent<'_, T> {
    fn emit(&mut self, event: Event<T>) -> io::Result<()> {
        if !matches!(
            event,
            Event::Package(_) | Event::DataFiles(_) | Event::Skipped(_, Mention::Walked, _)
        ) {
            self.answers += 1;
        }
        if matches!(event, Event::Skipped(_, _, Skip::Unopened(_))) {
            self.unopened += 1;
        }
        (self.report)(event)
    }

    fn fail(&mut self, origin: &Origin, cause: impl Display) -> io::Result<()> {
        self.emit(Event::unreadable(origin.clone(), cause))
    }

    fn prepared(&self, found: Found) -> Found {
        found.prepared(self.options, self.budget.clone())
    }

    fn skip(&mut self, origin: &Origin, mention: Mention, skip: Skip) -> io::Result<()> {
        if !self.options.reports(mention, skip) {
            return Ok(());
        }
        self.emit(Event::Skipped(origin.clone(), mention, skip))
    }

    /// `found` is not yet known to be a binary.
    fn file(&mut self, found: Found, quest: Quest<'_>) -> io::Result<()> {
        match package::open(&found.source, found.origin.last_name(), quest.depth, self.budget) {
            Ok(Opened::Archive(archive)) => {
                drop(found.source);
                self.archive(&found.origin, found.mention, archive, quest)
            }
            Ok(Opened::Single(source)) => self.single(Found { source, ..found }, quest),
            Ok(Opened::Other(other)) => self.other(&found, other.into(), quest),
            Err(cause) => self.fail(&found.origin, cause),
        }
    }

    /// A file that does not start like a package.
    fn single(&mut self, found: Found, quest: Quest<'_>) -> io::Result<()> {
        let wants_all = quest.wanted.is_empty();
        let search =
            if wants_all { self.options.payload_search() } else { PayloadSearch::Everywhere };
        match package::nature(&found.source, found.origin.last_name(), search) {
            Ok(Nature::Binary(payload)) if wants_all => self.binary(found, payload, quest),
            Ok(Nature::Binary(Some(payload)) | Nature::Prefixed(payload))
                if wants_all || payload.has_package() =>
            {
                self.payload(&found, &payload, quest)
            }
            Ok(Nature::Binary(_)) => self.parts(&self.prepared(found), quest.wanted),
            Ok(Nature::Prefixed(_)) => self.fail(&found.origin, NO_MEMBERS),
            Ok(Nature::Other(other)) => self.other(&found, other.into(), quest),
            Err(cause) => self.fail(&found.origin, cause),
        }
    }

    fn other(&mut self, found: &Found, skip: Skip, quest: Quest<'_>) -> io::Result<()> {
        match skip {
            _ if quest.wanted.is_empty() => self.skip(&found.origin, found.mention, skip),
            Skip::Unopened(unopened) => self.fail(&found.origin, unopened),
            _ => self.fail(&found.origin, NO_MEMBERS),
        }
    }

    /// Reports a binary, and then what it carries.
    fn binary(
        &mut self,
        found: Found,
        payload: Option<Payload>,
        quest: Quest<'_>,
    ) -> io::Result<()> {
        // The binary itself is the answer to having been named.
        let whole = found.source.window(found.source.whole());
        let carrier = Found::alone(found.origin.clone(), Mention::Walked, whole, None);
        self.emit(Event::inspected(self.prepared(found), self.inspect))?;
        match payload {
            Some(payload) => self.payload(&carrier, &payload, quest),
            None => Ok(()),
        }
    }

    fn payload(&mut self, file: &Found, payload: &Payload, quest: Quest<'_>) -> io::Result<()> {
        match payload.open(&file.source, quest.depth, self.budget) {
            Ok(archive) => self.archive(&file.origin, file.mention, archive, quest),
            Err(cause) => self.fail(&file.origin, cause),
        }
    }

    /// The members of a static library that are named `wanted`: there may be several.
    fn parts(&mut self, whole: &Found, wanted: &[u8]) -> io::Result<()> {
        let answers = self.answers;
        container::for_each_part(&whole.source, &mut |part| match part {
            Ok(part) if part.member.as_deref() == Some(wanted) => {
                let origin = whole.origin.join(wanted);
                let found = Found::alone(origin, Mention::Named, part.source, None);
                self.emit(Event::inspected(found, self.inspect))
            }
            Err(cause) if !cause.is::<container::Unopened>() => self.fail(&whole.origin, cause),
            _ => Ok(()),
        })?;
        if self.answers > answers {
            return Ok(());
        }
        self.fail(&whole.origin, format_args!("no member is named {}", terminal_text(wanted)))
    }

    fn archive(
        &mut self,
        origin: &Origin,
        mention: Mention,
        mut archive: Archive,
        quest: Quest<'_>,
    ) -> io::Result<()> {
        if archive.tree.is_empty()
            && archive.faults.is_empty()
            && let [unopened] = archive.unopened[..]
        {
            return self.skip(origin, mention, Skip::Unopened(unopened));
        }
        let (answers, unopened) = (self.answers, self.unopened);
        let installations = match package::take_installations(&mut archive, self.budget) {
            Ok(installations) => installations,
            Err(cause) => {
                archive.faults.push(format!("{cause:#}"));
                Vec::new()
            }
        };
        if installations.is_empty() {
            self.package(origin.clone(), archive, quest)?;
        } else {
            self.installations(origin, &archive, &installations, quest)?;
            if quest.wanted.is_empty() {
                // Beside an image there is seldom anything else, and what there is makes no package.
                self.members(origin.clone(), archive, quest)?;
            } else {
                archive.faults.iter().try_for_each(|fault| self.fail(origin, fault))?;
            }
        }
        if self.answers > answers {
            return Ok(());
        }
        let skip = if self.unopened > unopened { Skip::NoBinariesSeen } else { Skip::NoBinaries };
        match quest.wanted {
            b"" => self.skip(origin, mention, skip),
            folder => self.skip(&origin.join(folder), mention, skip),
        }
    }

    /// Where there are several, each one's label is a level of the path.
    fn installations(
        &mut self,
        origin: &Origin,
        outer: &Archive,
        installations: &[Assembly],
        quest: Quest<'_>,
    ) -> io::Result<()> {
        let mut is_any_chosen = false;
        for Assembly { label, assemble } in installations {
            let (origin, wanted) = if installations.len() == 1 {
                (origin.clone(), quest.wanted)
            } else if let Some(rest) = select::below(label.as_bytes(), quest.wanted) {
                (origin.join(label.as_bytes()), rest)
            } else {
                continue;
            };
            is_any_chosen = true;
            match assemble(outer, self.budget) {
                Ok(archive) => self.package(origin, archive, Quest { wanted, ..quest })?,
                Err(cause) => return self.fail(&origin, cause),
            }
        }
        if is_any_chosen {
            return Ok(());
        }
        let labels: Vec<_> = installations.iter().map(|each| each.label.as_str()).collect();
        let labels = labels.join(", ");
        self.fail(origin, format_args!("it holds several images, so name one first: {labels}"))
    }

    fn package(&mut self, origin: Origin, archive: Archive, quest: Quest<'_>) -> io::Result<()> {
        let package = self.members(origin, archive, quest)?;
        if self.options.report_packages { self.emit(Event::Package(package)) } else { Ok(()) }
    }

    /// Reports the wanted members, and then what could not be read.
    fn members(
        &mut self,
        origin: Origin,
        mut archive: Archive,
        quest: Quest<'_>,
    ) -> io::Result<Arc<Package>> {
        let unopened = std::mem::take(&mut archive.unopened);
        let (open, mut faults) = OpenPackage::new(origin, archive, self.options, self.budget);
        let package = &open.package;
        match select::members(&open, quest.wanted, self.options) {
            Ok(members) => {
                let mut data_files = 0;
                let others = members.filter(|member| {
                    let is_data_file = open.is_data_file(member);
                    data_files += u64::from(is_data_file);
                    !is_data_file
                });
                self.visit(&open, others, quest.depth, &mut faults)?;
                if data_files > 0 {
                    self.emit(Event::DataFiles(data_files))?;
                }
            }
            Err(cause) => faults.push(cause.to_string()),
        }
        if faults.len() > MAX_FAULTS {
            let left_out = faults.drain(MAX_FAULTS..).len();
            faults.push(format!("{left_out} more faults are not shown"));
        }
        for fault in faults {
            self.fail(&package.origin, fault)?;
        }
        for unopened in unopened {
            self.skip(&package.origin, Mention::Walked, Skip::Unopened(unopened))?;
        }
        Ok(package.clone())
    }

    fn visit<'m>(
        &mut self,
        open: &OpenPackage,
        mut members: impl Iterator<Item = Selected<'m>>,
        depth: usize,
        faults: &mut Vec<String>,
    ) -> io::Result<()> {
        let mut is_seen = vec![false; open.contents.len()];
        loop {
            let mut group = Vec::new();
            for member in members.by_ref().take(self.group_size) {
                if let Err(limit) = open.count_further_name(&member, &mut is_seen, self.budget) {
                    faults.push(limit.to_string());
                    break;
                }
                group.push(member);
            }
            self.visit_group(open, &group, depth)?;
            if group.len() < self.group_size {
                return Ok(());
            }
        }
    }

    fn visit_group(
        &mut self,
        open: &OpenPackage,
        group: &[Selected<'_>],
        depth: usize,
    ) -> io::Result<()> {
        let (options, inspect) = (self.options, self.inspect);
        let looks: Vec<_> = group
            .par_iter()
            .with_max_len(1)
            .map(|member| open.look(member, options, inspect))
            .collect();
        for (member, look) in group.iter().zip(looks) {
            match look {
                Look::Nothing => {}
                Look::Event(event) => self.emit(event)?,
                // A limit was reported where it was passed.
                Look::HoldsMore(_) if self.budget.check().is_err() => {}
                Look::HoldsMore(file) => match open.found(member, file, options) {
                    Ok(found) => {
                        self.file(found, Quest { wanted: member.wanted, depth: depth + 1 })?
                    }
                    Err(cause) => self.fail(&open.package.origin.join(&member.path), cause)?,
                },
            }
        }
        Ok(())
    }
}
