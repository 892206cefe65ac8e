//! Opens one step of the walk, if it is a regular file, and looks at its first bytes.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::walk::Step;
use super::{Event, Found, Mention, Options, Origin, Root, Skip};
use crate::container::Budget;
use crate::container::package::{self, Nature};
use crate::format::{Bitcode, HEAD_SIZE, Magic, START_SIZE};
use crate::source::Source;
use crate::source::os::{self, FileId};

/// What came of one step.
pub enum Examined<T> {
    /// A skipped file that nobody asked about.
    Nothing,
    Event(Event<T>),
    Packed(Packed),
}

/// Something on disk that holds further files, or is compressed.
pub struct Packed {
    pub origin: Origin,
    pub mention: Mention,
    pub form: PackedForm,
    /// The member that was asked for; empty for everything.
    pub wanted: Vec<u8>,
}

pub enum PackedForm {
    File(OpenFile),
    /// The folder of an OCI image.
    Layout,
}

pub struct OpenFile {
    pub source: Box<Source>,
    pub id: Option<FileId>,
}

enum Sniffed {
    Binary(OpenFile),
    Packed(PackedForm),
    Skipped(Skip),
}

/// Gives a binary to `inspect`. Descending into a package is left to the caller.
pub fn examine<T>(step: Step, options: &Options, inspect: impl FnOnce(Found) -> T) -> Examined<T> {
    let mention = step.mention();
    let sniffed = open(&step, options);
    if let Ok(Sniffed::Skipped(skip)) = sniffed
        && !options.reports(mention, skip)
    {
        return Examined::Nothing;
    }
    let origin = Origin::file(step.path());
    let event = match sniffed {
        Ok(Sniffed::Packed(form)) => {
            return Examined::Packed(Packed { origin, mention, form, wanted: step.into_wanted() });
        }
        Ok(Sniffed::Binary(OpenFile { source, id })) => {
            let found = Found::alone(origin, mention, *source, id);
            Event::inspected(
                found.prepared(options, Arc::new(Budget::new(options.limits))),
                inspect,
            )
        }
        Ok(Sniffed::Skipped(skip)) => Event::Skipped(origin, mention, skip),
        Err(cause) => Event::unreadable(origin, cause),
    };
    Examined::Event(event)
}

fn open(step: &Step, options: &Options) -> Result<Sniffed> {
    let (file, name) = match step {
        Step::Failed(_, error) => bail!("{error}"),
        Step::Layout(..) => return Ok(Sniffed::Packed(PackedForm::Layout)),
        Step::Member(root, _) => {
            let file = OpenFile::new(os::open_options().open(&root.path)?)?;
            return Ok(Sniffed::Packed(PackedForm::File(file)));
        }
        Step::Link { path, target } => (os::open_options().open(target)?, &**path),
        Step::Root(Root { path, mention }) => {
            let metadata = match mention {
                Mention::Named => walkdir::metadata(path)?,
                _ => walkdir::symlink_metadata(path)?,
            };
            if let Some(skip) = reason_to_skip(metadata.file_type(), || path.is_file(), options) {
                return Ok(Sniffed::Skipped(skip));
            }
            (os::open_options().open(path)?, &**path)
        }
        Step::Entry { folder, name, file_type } => {
            let name = folder.name(name);
            let leads_to_file = || folder.dir().metadata(name).is_ok_and(|target| target.is_file());
            if let Some(skip) = reason_to_skip(*file_type, leads_to_file, options) {
                return Ok(Sniffed::Skipped(skip));
            }
            (folder.dir().open_file_with(name, &os::open_options())?, Path::new(name))
        }
    };
    sniff(file, name, step.mention(), options)
}

fn reason_to_skip(
    file_type: walkdir::FileType,
    leads_to_file: impl Fn() -> bool,
    options: &Options,
) -> Option<Skip> {
    if file_type.is_symlink() {
        let is_followed = !options.no_links && leads_to_file();
        return if is_followed { None } else { Some(Skip::Link) };
    }
    if file_type.is_file() { None } else { Some(Skip::Special) }
}

/// Unless packages are sought, most files end here after one read and without a `stat`.
fn sniff(file: File, name: &Path, mention: Mention, options: &Options) -> Result<Sniffed> {
    let mut head = [0; HEAD_SIZE];
    let seeks_packages = options.opens_package(mention) || options.report_skipped;
    let wanted = if seeks_packages { HEAD_SIZE } else { START_SIZE };
    let count = os::read_start(&file, &mut head[..wanted])?;
    let head = &head[..count];
    if options.finds_bitcode && Bitcode::recognises(head) {
        return Ok(Sniffed::Binary(OpenFile::new(file)?));
    }
    if options.opens_package(mention) {
        return sniff_for_packages(OpenFile::new(file)?, name, head, options);
    }
    if options.report_skipped && package::recognises(head) {
        return Ok(Sniffed::Skipped(Skip::Package));
    }
    if !Magic::may_start_with(head) {
        return Ok(Sniffed::Skipped(Skip::NotBinary));
    }
    let file = OpenFile::new(file)?;
    Ok(match Magic::of(&file.source)? {
        Some(_) => Sniffed::Binary(file),
        None => Sniffed::Skipped(Skip::NotBinary),
    })
}

fn sniff_for_packages(
    file: OpenFile,
    name: &Path,
    head: &[u8],
    options: &Options,
) -> Result<Sniffed> {
    if package::recognises(head) {
        return Ok(Sniffed::Packed(PackedForm::File(file)));
    }
    let name = name.as_os_str().as_encoded_bytes();
    Ok(match package::nature(&file.source, name, options.payload_search())? {
        Nature::Binary(None) => Sniffed::Binary(file),
        Nature::Binary(Some(_)) | Nature::Prefixed(_) => Sniffed::Packed(PackedForm::File(file)),
        Nature::Other(other) => Sniffed::Skipped(other.into()),
    })
}

impl OpenFile {
    fn new(file: File) -> Result<Self> {
        let metadata = file.metadata()?;
        let source = Box::new(Source::from_file(file, metadata.len()));
        Ok(Self { source, id: os::file_id(&metadata) })
    }
}
