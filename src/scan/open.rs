//! Opens one step of the walk, if it is a regular file, and looks at its first bytes.

use std::fs::File;
use std::io::Read;

use anyhow::Result;

use super::walk::Step;
use super::{Event, Found, Mention, Options, Origin, Skip};
use crate::format::{HEAD_SIZE, Magic};
use crate::source::Source;
use crate::source::os::{self, FileId};

enum Content {
    Binary(Source, Option<FileId>),
    Skipped(Skip),
}

pub fn examine(step: Step, options: &Options) -> Option<Event<Found>> {
    let mention = match &step {
        Step::Root(root) => root.mention,
        _ => Mention::Walked,
    };
    let content = open(&step, options);
    if matches!(content, Ok(Content::Skipped(_))) && mention != Mention::Named && !options.report_skipped {
        return None;
    }
    let origin = Origin::file(match step {
        Step::Root(root) => root.path,
        Step::Entry { folder, name, .. } => folder.path_of(&name),
        Step::Failed(path, _) => path,
    });
    Some(match content {
        Ok(Content::Binary(source, file_id)) => Event::Binary(Found { origin, mention, source, file_id }),
        Ok(Content::Skipped(skip)) => Event::Skipped(origin, mention, skip),
        Err(cause) => Event::Unreadable(origin, format!("{cause:#}")),
    })
}

fn open(step: &Step, options: &Options) -> Result<Content> {
    let (file_type, target) = match step {
        Step::Failed(_, error) => anyhow::bail!("{error}"),
        Step::Root(root) if root.mention == Mention::Named => (walkdir::metadata(&root.path)?.file_type(), None),
        Step::Root(root) => (walkdir::symlink_metadata(&root.path)?.file_type(), Some(walkdir::metadata(&root.path))),
        Step::Entry { folder, name, file_type } => {
            (*file_type, file_type.is_symlink().then(|| folder.dir().metadata(name)))
        }
    };
    if file_type.is_symlink() {
        if options.no_links || !target.is_some_and(|target| target.is_ok_and(|target| target.is_file())) {
            return Ok(Content::Skipped(Skip::Link));
        }
    } else if !file_type.is_file() {
        return Ok(Content::Skipped(Skip::Special));
    }
    sniff(match step {
        Step::Entry { folder, name, .. } => folder.dir().open_file_with(name, &os::open_options())?,
        Step::Root(super::Root { path, .. }) | Step::Failed(path, _) => os::open_options().open(path)?,
    })
}

/// Most files end here, after one read and without a `stat`.
fn sniff(mut file: File) -> Result<Content> {
    let mut head = [0; HEAD_SIZE];
    let count = file.read(&mut head)?;
    if Magic::of_head(&head[..count]).is_none() {
        return Ok(Content::Skipped(Skip::NotBinary));
    }
    let metadata = file.metadata()?;
    let source = Source::from_file(file, metadata.len());
    Ok(match Magic::of(&source)? {
        Some(_) => Content::Binary(source, os::file_id(&metadata)),
        None => Content::Skipped(Skip::NotBinary),
    })
}
