//! Inspects files on rayon's threads and reports them in the walk's order.
//!
//! A worker that has finished a batch lists further folders, and the calling thread puts the results
//! back in order. If that thread listed them, it would compete for a core, and workers would run dry.
//!
//! Workers never wait for their turn, so an inspection may use rayon itself without risk of deadlock. Two
//! bounds keep the cost independent of the tree's size: few batches are open at once, since they
//! hold folders open, and only so many results may wait behind a slow file.

use std::collections::BTreeMap;
use std::io;
use std::iter::Fuse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::ScopeFifo;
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

/// What the threads of one scan share.
struct Scan<'a, Roots, Inspect, T> {
    options: &'a Options,
    limits: BatchLimits,
    inspect: Inspect,
    batches: Mutex<Batches<'a, Roots>>,
    open_batches: AtomicUsize,
    reported_batches: AtomicUsize,
    finished: Sender<FinishedBatch<T>>,
}

/// The rest of the walk.
struct Batches<'a, Roots> {
    walk: Fuse<Walk<'a, Roots>>,
    started: usize,
}

/// Runs `inspect` on each binary under `roots`, and gives its results to `report` on the calling thread.
pub fn in_parallel<T: Send>(
    roots: impl Iterator<Item = Root> + Send,
    options: &Options,
    inspect: impl Fn(Found) -> T + Sync,
    report: impl FnMut(Event<T>) -> io::Result<()>,
) -> io::Result<()> {
    let (sender, receiver) = mpsc::channel();
    let scan = Scan {
        options,
        limits: BatchLimits::new(options),
        inspect,
        batches: Mutex::new(Batches { walk: Walk::new(roots, options).fuse(), started: 0 }),
        open_batches: AtomicUsize::new(0),
        reported_batches: AtomicUsize::new(0),
        finished: sender,
    };
    rayon::in_place_scope_fifo(|scope| scan.report_in_order(receiver, report, scope))
}

impl<'a, Roots, Inspect, T> Scan<'a, Roots, Inspect, T>
where
    Roots: Iterator<Item = Root> + Send,
    Inspect: Fn(Found) -> T + Sync,
    T: Send,
{
    fn report_in_order<'s>(
        &'s self,
        receiver: Receiver<FinishedBatch<T>>,
        mut report: impl FnMut(Event<T>) -> io::Result<()>,
        scope: &ScopeFifo<'s>,
    ) -> io::Result<()> {
        let mut waiting = BTreeMap::new();
        let mut files_seen = 0;
        let mut last_progress = Instant::now();
        loop {
            // So it is at the start, at the end, and after a slow file has held up the workers.
            if self.open_batches.load(Ordering::SeqCst) <= self.limits.open / 2 {
                let mut batches = self.batches.lock().unwrap_or_else(PoisonError::into_inner);
                self.start_batches(&mut batches, scope);
                if batches.started == self.reported() {
                    return Ok(());
                }
            }
            if let Ok(finished) = receiver.recv_timeout(PROGRESS_INTERVAL) {
                waiting.insert(finished.number, finished.events);
                files_seen += finished.file_count as u64;
            }
            while let Some(events) = waiting.remove(&self.reported()) {
                events.into_iter().try_for_each(&mut report)?;
                self.reported_batches.fetch_add(1, Ordering::SeqCst);
            }
            if last_progress.elapsed() >= PROGRESS_INTERVAL {
                last_progress = Instant::now();
                report(Event::Progress(files_seen))?;
            }
        }
    }

    fn reported(&self) -> usize {
        self.reported_batches.load(Ordering::SeqCst)
    }

    /// Starts as many as the bounds allow.
    fn start_batches<'s>(&'s self, batches: &mut Batches<'a, Roots>, scope: &ScopeFifo<'s>) {
        while self.open_batches.load(Ordering::SeqCst) < self.limits.open
            && batches.started < self.reported() + MAX_WAITING_BATCHES
        {
            let batch = next_batch(&mut batches.walk, &self.limits);
            if batch.is_empty() {
                return;
            }
            let number = batches.started;
            batches.started += 1;
            self.open_batches.fetch_add(1, Ordering::SeqCst);
            scope.spawn_fifo(move |scope| self.finish_batch(batch, number, scope));
        }
    }

    fn finish_batch<'s>(&'s self, batch: Vec<Step>, number: usize, scope: &ScopeFifo<'s>) {
        let finished = work_on(batch, number, self.options, &self.inspect);
        self.open_batches.fetch_sub(1, Ordering::SeqCst);
        // Sending fails only if output has failed, and then nobody wants the rest.
        if self.finished.send(finished).is_ok()
            && let Ok(mut batches) = self.batches.try_lock()
        {
            self.start_batches(&mut batches, scope);
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::Mention;

    /// Each gives one event, since a listed file must exist.
    fn missing_files() -> impl Iterator<Item = Root> + Send {
        (0..).map(|number| Root {
            path: format!("missing-{number}").into(),
            mention: Mention::Listed,
        })
    }

    #[test]
    fn more_batches_than_may_wait_are_all_reported_in_order() {
        let count = 2 * MAX_WAITING_BATCHES * BATCH_FILES_WITH_PACKAGES + 1;
        let options = Options { open_packages: true, ..Options::default() };
        let mut paths = Vec::new();
        let keep = |event| {
            if let Event::Unreadable(origin, _) = event {
                // The workers reach their bound meanwhile.
                if paths.is_empty() {
                    std::thread::sleep(Duration::from_millis(300));
                }
                paths.push(origin.path);
            }
            Ok(())
        };
        in_parallel(missing_files().take(count), &options, drop, keep).unwrap();
        assert!(paths.into_iter().eq(missing_files().take(count).map(|root| root.path)));
    }

    #[test]
    fn failed_output_ends_a_walk_that_has_no_end() {
        let fail = |_| Err(io::ErrorKind::BrokenPipe.into());
        let outcome = in_parallel(missing_files(), &Options::default(), drop, fail);
        assert_eq!(outcome.unwrap_err().kind(), io::ErrorKind::BrokenPipe);
    }
}
