//! Thin archives, which hold the headers of their members and no data.
//!
//! A member's name is the path of its file. GNU ar can also take in the members of an ordinary
//! archive: such a name ends in `:OFFSET`, which is where the member's header lies in that archive.
//! The object crate does not know this form.

use anyhow::{Context, Result, ensure};
use object::read::archive::{ArchiveFile, ArchiveOffset};

use super::{
    MAGIC_SIZE, MEMBER_HEADER_SIZE, check_not_cut, is_object, last_offset_of_gnu_index,
    refuse_container, unreadable,
};
use crate::container::Part;
use crate::model::{FileRange, terminal_text};
use crate::source::Source;

const NAME_FIELD: std::ops::Range<usize> = 0..16;
const SIZE_FIELD: std::ops::Range<usize> = 48..58;
const TERMINATOR: &[u8] = b"`\n";

/// The members, and damage.
pub struct ThinMembers<'a> {
    library: &'a Source,
    /// Of the next header. `None` after the last, and after one that is damaged.
    offset: Option<u64>,
    long_names: &'a [u8],
    /// The ordinary archive that the last such member lay in, with its path.
    inner: Option<(&'a [u8], Source)>,
}

/// Where a member's bytes are.
struct MemberPath<'a> {
    path: &'a [u8],
    header_offset: Option<u64>,
}

impl<'a> ThinMembers<'a> {
    pub fn new(library: &'a Source) -> Self {
        Self { library, offset: Some(MAGIC_SIZE), long_names: b"", inner: None }
    }

    /// Passes over the index and the table of names, which alone are stored in the archive.
    fn next_path(&mut self, mut offset: u64) -> Result<Option<MemberPath<'a>>> {
        while offset < self.library.size() {
            let header = self.library.bytes(FileRange::new(offset, MEMBER_HEADER_SIZE))?;
            ensure!(header.ends_with(TERMINATOR), "a member's header is damaged");
            offset += MEMBER_HEADER_SIZE;
            let name = header[NAME_FIELD].trim_ascii_end();
            if !matches!(name, b"/" | b"/SYM64/" | b"//") {
                let path = self.path_of(name)?;
                self.offset = Some(offset);
                return Ok(Some(path));
            }
            let table = FileRange::new(offset, decimal(&header[SIZE_FIELD])?);
            self.library.check(table)?;
            if name == b"//" {
                self.long_names = self.library.bytes(table)?;
            }
            offset += table.size.next_multiple_of(2);
        }
        check_not_cut(self.library, last_offset_of_gnu_index(self.library)?)?;
        Ok(None)
    }

    fn path_of(&self, name: &'a [u8]) -> Result<MemberPath<'a>> {
        let without_slash = |name: &'a [u8]| name.strip_suffix(b"/").unwrap_or(name);
        let Some(numbers) = name.strip_prefix(b"/") else {
            return Ok(MemberPath { path: without_slash(name), header_offset: None });
        };
        // GNU ar may leave the end of a longer name in the field, after a space.
        let numbers = numbers.split(|&byte| byte == b' ').next().unwrap_or_default();
        let mut numbers = numbers.split(|&byte| byte == b':');
        let start = decimal(numbers.next().unwrap_or_default())?;
        let names = self.long_names.get(start as usize..).context("a member's name is missing")?;
        let line = self
            .library
            .name(|| anyhow::Ok(&names[..memchr::memchr(b'\n', names).unwrap_or(names.len())]))?;
        let header_offset = numbers.next().map(decimal).transpose()?;
        Ok(MemberPath { path: without_slash(line), header_offset })
    }

    fn open(&mut self, member: &MemberPath<'a>) -> Result<Part> {
        let (name, source) = match member.header_offset {
            None => (member.path.to_vec(), self.library.companion(member.path)?),
            Some(offset) => self.open_within(member.path, offset)?,
        };
        if !is_object(&source)? {
            refuse_container(&source)?;
            return Err(unreadable(&source));
        }
        Ok(Part { member: Some(name), source })
    }

    /// Gives it the name `inner.a(member.o)`, as linkers do.
    fn open_within(&mut self, path: &'a [u8], header_offset: u64) -> Result<(Vec<u8>, Source)> {
        let inner = match self.inner.take() {
            Some((known, inner)) if known == path => inner,
            _ => self.library.companion(path)?,
        };
        let (_, inner) = &*self.inner.insert((path, inner));
        let member = ArchiveFile::parse(inner)?.member(ArchiveOffset(header_offset))?;
        let (offset, size) = member.file_range();
        let range = FileRange::new(offset, size);
        inner.check(range)?;
        Ok(([path, b"(", member.name(), b")"].concat(), inner.window(range)))
    }
}

impl Iterator for ThinMembers<'_> {
    type Item = Result<Part>;

    fn next(&mut self) -> Option<Result<Part>> {
        let offset = self.offset.take()?;
        let member = self.next_path(offset).context("thin archive").transpose()?;
        Some(member.and_then(|member| {
            self.open(&member).with_context(|| format!("member {}", terminal_text(member.path)))
        }))
    }
}

fn decimal(digits: &[u8]) -> Result<u64> {
    String::from_utf8_lossy(digits).trim().parse().context("a member's header is damaged")
}
