//! What a package's reader fills in: the members in the order stored, and the damage met.

use std::io::Read;

use anyhow::{Context, Result, ensure};

use super::content::Deferred;
use super::glance::read_head;
use super::package::{self, Nature, PayloadSearch};
use super::{Budget, Claims, Content, Glance, Unopened, archive, claims, image, payload};
use crate::model::{FileOffset, terminal_text};
use crate::source::{Source, Spool};

/// Linux's `PATH_MAX`: a longer name cannot be unpacked.
pub const MAX_NAME_SIZE: u64 = 4096;
/// A long name takes the memory of several members, and is counted so.
const NAME_BYTES_PER_MEMBER: usize = 256;

/// What a member is.
pub enum Item {
    Folder,
    File(Content),
    SymbolicLink(Vec<u8>),
    /// To an earlier member, by its path from the top.
    HardLink(Vec<u8>),
    /// A device, FIFO or socket.
    Special,
}

/// The members of one package, or of one layer. Its fields become those of an `Archive`.
pub struct MemberList<'a> {
    pub budget: &'a Budget,
    /// Each with its path.
    pub members: Vec<(Vec<u8>, Item)>,
    pub claims: Option<Claims>,
    /// What an rpm's header or an image's manifest says, under names such as "version".
    pub header_fields: Vec<(&'static str, String)>,
    pub library_path: Option<String>,
    pub faults: Vec<String>,
    pub unopened: Vec<Unopened>,
    spool: Spool,
}

impl<'a> MemberList<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self {
            budget,
            members: Vec::new(),
            claims: None,
            header_fields: Vec::new(),
            library_path: None,
            faults: Vec::new(),
            unopened: Vec::new(),
            spool: Spool::default(),
        }
    }

    /// Adds a member, unless that passes a limit.
    pub fn add(&mut self, path: Vec<u8>, item: Item) -> Result<()> {
        let target_size = match &item {
            Item::SymbolicLink(target) | Item::HardLink(target) => target.len(),
            _ => 0,
        };
        ensure!(
            path.len().max(target_size) as u64 <= MAX_NAME_SIZE,
            "a member's name is over the limit of {MAX_NAME_SIZE} bytes"
        );
        let weight = 1 + (path.len() + target_size) / NAME_BYTES_PER_MEMBER;
        self.budget.spend_members(weight as u64)?;
        self.members.push((path, item));
        Ok(())
    }

    /// Adds a symbolic link whose target is all that `data` gives.
    pub fn add_link(&mut self, path: Vec<u8>, data: impl Read) -> Result<()> {
        let mut target = Vec::new();
        data.take(MAX_NAME_SIZE + 1).read_to_end(&mut target)?;
        self.add(path, Item::SymbolicLink(target))
    }

    /// Adds a file that is decompressed only when it is asked for.
    pub fn add_deferred(&mut self, path: Vec<u8>, member: impl Deferred + 'static) -> Result<()> {
        self.budget.spend_bytes(member.size())?;
        self.add(path, Item::File(Content::Deferred(Box::new(member))))
    }

    /// Adds a file of `size` bytes that lies in the package as it is. `bytes` is shorter if it is cut.
    pub fn add_stored(&mut self, path: Vec<u8>, size: u64, bytes: Source) -> Result<()> {
        let head = read_head(bytes.reader(bytes.whole()))?;
        let content = match Glance::of(&path, &head) {
            Glance::Other(other) if !self.is_consulted(&path) => Content::Dropped(other),
            _ => {
                let name = terminal_text(&path);
                ensure!(bytes.size() == size, "{name}: the archive is cut short");
                Content::Held(Box::new(bytes))
            }
        };
        self.add(path, Item::File(content))
    }

    /// Adds a file that is passing by: see [`Self::content`].
    pub fn add_streamed(&mut self, path: Vec<u8>, size: u64, data: impl Read) -> Result<()> {
        let content =
            self.content(&path, size, data).with_context(|| terminal_text(&path).into_owned())?;
        self.add(path, Item::File(content))
    }

    /// Holds on to a file that is passing by, if anything will ask for it. Otherwise only its first
    /// bytes are read.
    pub fn content(&mut self, path: &[u8], size: u64, mut data: impl Read) -> Result<Content> {
        let head = read_head(&mut data)?;
        let glance = Glance::of(path, &head);
        let is_consulted = self.is_consulted(path);
        if let Glance::Other(other) = glance
            && !is_consulted
        {
            return Ok(Content::Dropped(other));
        }
        self.budget.limits.check_member_size(size)?;
        let source = self.spool.hold(head.chain(data), Some(size))?;
        ensure!(source.size() == size, "the archive is cut short");
        // Most scripts carry nothing, and need not take memory until the package has been listed.
        if glance == Glance::Unsure
            && !is_consulted
            && let Nature::Other(other) = package::nature(&source, path, PayloadSearch::Everywhere)?
        {
            return Ok(Content::Dropped(other));
        }
        Ok(Content::Held(Box::new(source)))
    }

    /// For a package that states its own length: names what follows it in `file`, if that is much.
    pub fn note_what_follows(&mut self, file: &Source, end: FileOffset) -> Result<()> {
        self.unopened.extend(payload::unexplained(file, file.whole().skip(end.0))?);
        Ok(())
    }

    /// Records damage or an [`Unopened`], after which other parts of the package may still be read.
    pub fn keep(&mut self, outcome: Result<()>) {
        let Err(cause) = outcome else { return };
        match cause.downcast_ref::<Unopened>() {
            Some(unopened) if self.unopened.contains(unopened) => {}
            Some(unopened) => self.unopened.push(*unopened),
            None => self.faults.push(format!("{cause:#}")),
        }
    }

    /// Whether a member will be asked for, whatever its first bytes are.
    fn is_consulted(&self, path: &[u8]) -> bool {
        claims::is_metadata(path)
            || image::is_part(path)
            || archive::is_loader_setting(path)
            || self.budget.holds_pdbs && is_named_like_a_pdb(path)
    }
}

/// Windows does not tell capitals from small letters.
pub fn is_named_like_a_pdb(path: &[u8]) -> bool {
    path.last_chunk::<4>().is_some_and(|ending| ending.eq_ignore_ascii_case(b".pdb"))
}
