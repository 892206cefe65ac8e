//! `--lines` and `--debug-dir`, which `symbols` and `relocs` share.

use std::path::PathBuf;

use anyhow::Result;

use super::console::Status;
use super::inputs::OpenArgs;
use crate::debug::{DebugFinder, DebugNote, DebugSources, Lines};
use crate::format::Binary;
use crate::scan::Origin;
use crate::symbols::{FrameNamer, Index};

#[derive(clap::Args)]
pub struct LineArgs {
    /// Show source files, lines and inlined calls
    #[arg(long)]
    pub lines: bool,

    /// Also seek debug files in this folder or package; may be repeated
    #[arg(long, value_name = "DIR")]
    debug_dir: Vec<PathBuf>,
}

/// What is to be said of a binary once its results are written.
pub struct Message {
    pub status: Status,
    pub text: String,
}

impl From<DebugNote> for Message {
    fn from(note: DebugNote) -> Self {
        match note {
            DebugNote::Missing(text) => Self { status: Status::No, text },
            DebugNote::Damaged(text) => Self { status: Status::Trouble, text },
        }
    }
}

/// Opens binaries with as much of their debug information as the user asked for.
pub struct DebugAccess {
    /// `None` if that is none.
    finder: Option<DebugFinder>,
    wants_lines: bool,
}

impl DebugAccess {
    pub fn new(args: &LineArgs, open: &OpenArgs) -> Result<Self> {
        let mut finder = None;
        if args.lines || !args.debug_dir.is_empty() {
            finder = Some(DebugFinder::for_lines(&args.debug_dir, open.options())?);
        }
        Ok(Self { finder, wants_lines: args.lines })
    }

    /// Whether debug files are sought. That may read a package, so binaries are then taken in turn.
    pub fn is_used(&self) -> bool {
        self.finder.is_some()
    }

    /// Runs `work` on the index that `make_index` gives for the binary's debug file, and on the
    /// source lines. Adds what was missing or damaged to `messages`.
    pub fn with_index<'a, 's, T>(
        &self,
        origin: &Origin,
        binary: &'a Binary<'s>,
        messages: &mut Vec<Message>,
        make_index: impl FnOnce(Option<&Binary<'_>>) -> Index<'a, 's>,
        work: impl FnOnce(&Index<'a, 's>, Option<&FrameNamer<'_>>) -> T,
    ) -> T {
        let Some(finder) = &self.finder else { return work(&make_index(None), None) };
        let sources = DebugSources::find(binary, origin, finder);
        let index = index_with(&sources, binary, make_index);
        let result = if self.wants_lines {
            work(&index, Some(&FrameNamer::new(Lines::new(binary, &index.relocations, &sources))))
        } else {
            sources.note_refusals();
            work(&index, None)
        };
        messages.extend(sources.take_notes().into_iter().map(Message::from));
        result
    }
}

/// The index that `make_index` gives for the binary's debug file, with the functions of its PDB.
pub fn index_with<'a, 's>(
    sources: &DebugSources<'_>,
    binary: &'a Binary<'s>,
    make_index: impl FnOnce(Option<&Binary<'_>>) -> Index<'a, 's>,
) -> Index<'a, 's> {
    let mut index = sources.with_debug_file(make_index);
    index.add_symbols(sources.pdb_functions(binary));
    index
}
