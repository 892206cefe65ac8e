//! The listing and the summary, for any number of files.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};

use super::{Plan, check_placed};
use crate::cli::console::{Console, Status};
use crate::cli::lines::{DebugAccess, Message};
use crate::cli::parts::FoundPart;
use crate::format::Binary;
use crate::model::{Reloc, Stage};
use crate::reloc::Linker;
use crate::reloc::selection::{RelocSummary, Selection, Tally};
use crate::report::relocs::{Form, Listing, summary, write_verdicts};
use crate::scan::{Found, Origin, in_order};
use crate::symbols::{FrameNamer, Index, Names};

/// Small members of a library are listed side by side, up to this many bytes of them at once.
const BATCH_SIZE: u64 = 2 << 20;
const BATCH_PARTS: usize = 48;
/// A larger buffer is not used again, or all would grow to the size of the largest member's rows.
const SPARE_TEXT_SIZE: usize = 16 << 10;
const NOTHING_VERIFIED: &str = "nothing was verified: no chosen record says enough to be checked";

/// What is left to say once a part's rows are written.
#[derive(Default)]
struct Outcome {
    tally: Tally,
    summary: RelocSummary,
    placed_sections: BTreeSet<Vec<u8>>,
    messages: Vec<Message>,
}

/// A part whose rows wait for their turn. It goes back to the thread that read it, since freeing
/// another thread's memory makes both wait.
struct ListedPart {
    part: FoundPart,
    text: Vec<u8>,
    outcome: io::Result<Outcome>,
}

struct Lister<'a> {
    plan: &'a Plan<'a>,
    debug: DebugAccess,
    /// Those of the last large part. Freeing them takes a while, and is left until another part comes.
    spent_names: Mutex<ManuallyDrop<Option<Names>>>,
}

pub fn run(plan: &Plan<'_>, console: &mut Console) -> Result<()> {
    let args = plan.args;
    let debug = DebugAccess::new(&args.debug, &args.parts.open)?;
    let lister = Lister { plan, debug, spent_names: Mutex::default() };
    let mut total = Outcome::default();
    args.parts.open.for_each_binary(&args.files, console, |console, found| {
        lister.list_file(&found, &mut total, console)?;
        if args.summary {
            let counts = std::mem::take(&mut total.summary);
            summary::write(&mut console.out, &counts, &found.origin, &plan.listing)?;
        }
        Ok(())
    })?;
    if args.verify && !args.summary && plan.listing.form != Form::Json {
        write_verdicts(&mut console.out, &total.tally)?;
    }
    if console.status == Status::Trouble {
        return Ok(());
    }
    // A filter on verdicts may rightly leave none.
    let has_checked = !args.status.is_empty() || total.tally.has_verdicts();
    ensure!(!args.verify || has_checked, NOTHING_VERIFIED);
    check_placed(&plan.placement, &total.placed_sections)
}

impl Outcome {
    fn of_failure(cause: &anyhow::Error) -> Self {
        let mut outcome = Self::default();
        outcome.trouble(format!("{cause:#}"));
        outcome
    }

    fn trouble(&mut self, text: String) {
        self.messages.push(Message { status: Status::Trouble, text });
    }

    /// Says what there is to say of the part at `origin`, and adds the rest to `total`.
    fn finish(
        mut self,
        origin: &Origin,
        total: &mut Self,
        console: &mut Console,
    ) -> io::Result<()> {
        // At once, because a closed pipe ends the run before the next file.
        if !self.tally.is_sound() {
            console.raise(Status::No);
        }
        total.tally.add(self.tally);
        total.summary.add(self.summary);
        total.placed_sections.append(&mut self.placed_sections);
        for message in self.messages {
            console.message(message.status, origin, message.text)?;
        }
        Ok(())
    }
}

impl ListedPart {
    /// Gives the emptied text, to be used again.
    fn write(mut self, total: &mut Outcome, console: &mut Console) -> io::Result<Vec<u8>> {
        console.out.write_all(&self.text)?;
        self.outcome?.finish(&self.part.origin, total, console)?;
        self.text.clear();
        Ok(if self.text.capacity() <= SPARE_TEXT_SIZE { self.text } else { Vec::new() })
    }
}

impl Lister<'_> {
    fn list_file(
        &self,
        found: &Found,
        total: &mut Outcome,
        console: &mut Console,
    ) -> io::Result<()> {
        in_order(
            |(part, text)| self.list_aside(part, text),
            |queue| {
                let mut pending_size = 0;
                let mut spare_text = Vec::new();
                self.plan.args.parts.for_each_part(found, console, |console, part| {
                    let size = part.source.size();
                    let is_alone =
                        size > BATCH_SIZE || size == found.source.size() || self.debug.is_used();
                    while (is_alone
                        || pending_size + size > BATCH_SIZE
                        || queue.pending() == BATCH_PARTS)
                        && let Some(listed) = queue.pop()
                    {
                        pending_size -= listed.part.source.size();
                        spare_text = listed.write(total, console)?;
                    }
                    if is_alone {
                        let outcome = self.list_part(&part, &mut console.out)?;
                        return outcome.finish(&part.origin, total, console);
                    }
                    pending_size += size;
                    queue.push((part, std::mem::take(&mut spare_text)));
                    Ok(())
                })?;
                std::iter::from_fn(|| queue.pop())
                    .try_for_each(|listed| listed.write(total, console).map(drop))
            },
        )
    }

    fn list_aside(&self, part: FoundPart, mut text: Vec<u8>) -> ListedPart {
        let outcome = self.list_part(&part, &mut text);
        ListedPart { part, text, outcome }
    }

    fn list_part(&self, part: &FoundPart, out: &mut impl Write) -> io::Result<Outcome> {
        self.replace_spent_names(None);
        let binary = match Binary::parse(&part.source) {
            Ok(binary) => binary,
            Err(cause) => return Ok(Outcome::of_failure(&cause)),
        };
        let make_index = |debug_file: Option<&Binary<'_>>| {
            let mut index = Index::with_debug_file(&binary, Some(Stage::Link), debug_file);
            if self.plan.placement.base.is_some() {
                index.relocations.add_implied(&binary);
            }
            index
        };
        let mut messages = Vec::new();
        let mut outcome = self.debug.with_index(
            &part.origin,
            &binary,
            &mut messages,
            make_index,
            |index, lines| self.list_rows(part, index, lines, out),
        )?;
        outcome.messages.append(&mut messages);
        outcome.placed_sections = self.plan.placement.placed_in(&binary);
        if let Some(object) = binary.as_go_object()
            && object.release.is_none()
        {
            let text = format!(
                "binspect has no table of the types of {}, so they are shown by number",
                object.version
            );
            outcome.messages.push(Message { status: Status::AllWell, text });
        }
        for warning in binary.take_warnings() {
            outcome.trouble(warning);
        }
        Ok(outcome)
    }

    fn list_rows(
        &self,
        part: &FoundPart,
        index: &Index<'_, '_>,
        lines: Option<&FrameNamer<'_>>,
        out: &mut impl Write,
    ) -> io::Result<Outcome> {
        let Plan { args, rows, listing, .. } = *self.plan;
        let linker = match self.linker(index) {
            Ok(linker) => linker,
            Err(cause) => return Ok(Outcome::of_failure(&cause)),
        };
        let selection = Selection::new(&linker, rows);
        let mut outcome = Outcome::default();
        if args.summary {
            (outcome.summary, outcome.tally) = selection.summarise();
        } else {
            let title = part.title(index.binary, &args.files);
            let listing = Listing::new(&selection, &part.origin, listing);
            outcome.tally = listing.write(out, title.as_deref(), lines)?;
        }
        if part.source.size() > BATCH_SIZE {
            self.replace_spent_names(Some(selection.names));
        }
        let is_wanted = |record: &Reloc| rows.filter.admits_record(index, record);
        if args.verify && !linker.verifies_any(is_wanted) {
            outcome.trouble(NOTHING_VERIFIED.into());
        }
        Ok(outcome)
    }

    fn replace_spent_names(&self, names: Option<Names>) {
        **self.spent_names.lock().unwrap_or_else(PoisonError::into_inner) = names;
    }

    fn linker<'i, 'a, 's>(&'i self, index: &'i Index<'a, 's>) -> Result<Linker<'i, 'a, 's>> {
        if self.plan.args.verify {
            let mut records = index.relocations.records.iter();
            ensure!(
                index.binary.is_linked() && records.any(|record| record.stage == Stage::Link),
                "there is nothing to verify: that takes a program linked with --emit-relocs"
            );
        }
        Linker::new(index, &self.plan.placement)
    }
}
