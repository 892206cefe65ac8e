//! Inspects files on rayon's threads and reports them in the walk's order.
//!
//! The calling thread lists folders, hands out batches and puts their results back in order. Workers
//! never wait for their turn, so an inspection may use rayon itself without risk of deadlock. Two
//! bounds keep the cost independent of the tree's size: few batches are open at once, since they
//! hold folders open, and only so many results may wait behind a slow file.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::open::Examined;
use super::walk::{Step, Walk};
use super::{Event, Found, Options, Root, descend, open};
use crate::source::os;

const BATCH_FILES: usize = 512;
/// A package may have very many events, and a batch keeps them all until its last file is done.
const BATCH_FILES_WITH_PACKAGES: usize = 16;
const BATCH_FOLDERS: usize = 32;
/// Other threads may take a share of a batch, down to this fraction of it.
const BATCH_PARTS: usize = 32;
const MAX_OPEN_BATCHES: usize = 64;
pub(super) const MAX_OPEN_FOLDERS: usize = MAX_OPEN_BATCHES * BATCH_FOLDERS;
const MAX_WAITING_BATCHES: usize = 512;
/// How many members of a package are shared out among the threads at once.
const MEMBER_GROUP: usize = 16 << 10;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

struct BatchLimits {
    /// How many batches may be in work at once.
    open: usize,
    /// How many folders one batch may hold open.
    folders: usize,
    /// How many files one batch may have.
    files: usize,
}

impl BatchLimits {
    fn new(options: &Options) -> Self {
        // Half of the descriptors are left for files, and for the folders above the current one.
        let all_folders = match os::open_file_limit() {
            Some(limit) => (limit as usize / 2).saturating_sub(4).max(2),
            None => usize::MAX,
        };
        let open = (16 * rayon::current_num_threads()).min(MAX_OPEN_BATCHES).min(all_folders / 2);
        let files = if options.open_packages { BATCH_FILES_WITH_PACKAGES } else { BATCH_FILES };
        Self { open, folders: (all_folders / open).min(BATCH_FOLDERS), files }
    }
}

struct FinishedBatch<T> {
    number: usize,
    file_count: usize,
    events: Vec<Event<T>>,
}

/// Runs `inspect` on each binary under `roots`, and gives its results to `report` on the calling thread.
pub fn in_parallel<T: Send>(
    roots: impl Iterator<Item = Root>,
    options: &Options,
    inspect: impl Fn(Found) -> T + Sync,
    mut report: impl FnMut(Event<T>) -> io::Result<()>,
) -> io::Result<()> {
    let mut walk = Walk::new(roots, options).fuse();
    let limits = BatchLimits::new(options);
    let (sender, receiver) = mpsc::channel();
    let inspect = &inspect;

    rayon::in_place_scope(|scope| {
        // The results of the batches from number `reported` on; `None` while a batch is open.
        let mut waiting: VecDeque<Option<Vec<Event<T>>>> = VecDeque::new();
        let mut reported = 0;
        let mut open = 0;
        let mut files_seen = 0;
        let mut last_progress = Instant::now();
        loop {
            while open < limits.open && waiting.len() < MAX_WAITING_BATCHES {
                let batch = next_batch(&mut walk, &limits);
                if batch.is_empty() {
                    break;
                }
                let number = reported + waiting.len();
                let sender = sender.clone();
                scope.spawn(move |_| {
                    // Sending fails only if output has failed, and then nobody wants the rest.
                    let _ = sender.send(work_on(batch, number, options, inspect));
                });
                waiting.push_back(None);
                open += 1;
            }
            if open == 0 {
                return Ok(());
            }
            if let Ok(finished) = receiver.recv_timeout(PROGRESS_INTERVAL) {
                waiting[finished.number - reported] = Some(finished.events);
                open -= 1;
                files_seen += finished.file_count as u64;
            }
            while let Some(events) = waiting.pop_front_if(|events| events.is_some()) {
                reported += 1;
                events.into_iter().flatten().try_for_each(&mut report)?;
            }
            if last_progress.elapsed() >= PROGRESS_INTERVAL {
                last_progress = Instant::now();
                report(Event::Progress(files_seen))?;
            }
        }
    })
}

fn next_batch(walk: &mut impl Iterator<Item = Step>, limits: &BatchLimits) -> Vec<Step> {
    let mut batch = Vec::with_capacity(limits.files);
    let mut folders = 1;
    while batch.len() < limits.files && folders < limits.folders {
        let Some(step) = walk.next() else { break };
        if let Step::Entry { folder, .. } = &step
            && let Some(Step::Entry { folder: last, .. }) = batch.last()
            && !Arc::ptr_eq(last, folder)
        {
            folders += 1;
        }
        batch.push(step);
    }
    batch
}

fn work_on<T: Send>(
    batch: Vec<Step>,
    number: usize,
    options: &Options,
    inspect: &(impl Fn(Found) -> T + Sync),
) -> FinishedBatch<T> {
    let file_count = batch.len();
    let events = batch
        .into_par_iter()
        .with_max_len(file_count.div_ceil(BATCH_PARTS))
        .flat_map_iter(|step| events_of(step, options, inspect))
        .collect();
    FinishedBatch { number, file_count, events }
}

fn events_of<T: Send>(
    step: Step,
    options: &Options,
    inspect: &(impl Fn(Found) -> T + Sync),
) -> Vec<Event<T>> {
    match open::examine(step, options, inspect) {
        Examined::Nothing => Vec::new(),
        Examined::Event(event) => vec![event],
        Examined::Packed(packed) => {
            let mut events = Vec::new();
            let mut keep = |event| {
                events.push(event);
                Ok(())
            };
            descend::descend(packed, options, MEMBER_GROUP, inspect, &mut keep)
                .expect("keeping an event cannot fail");
            events
        }
    }
}
