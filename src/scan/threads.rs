//! Starts rayon's threads: as many as are wanted, or as the system allows.

use std::num::NonZeroUsize;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use rayon::{ThreadBuilder, ThreadPoolBuilder};

use super::parallel::MAX_OPEN_FOLDERS;
use crate::source::{Allowance, os};

/// More threads than this only wait for one another.
pub const MAX_THREADS: usize = 256;

/// What the thread that starts the others will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Starter {
    /// It hands out jobs and waits for them.
    Waits,
    /// It is one of the pool, which saves waking a thread for each step of a short run.
    Works,
}

/// Starts `wanted` threads, or one for each core. Under a limit on processes it makes do with fewer.
///
/// rayon panics at its first use if it is refused a thread, and cannot be started twice. So the threads
/// are made first, and the pool is then built for as many as there are.
pub fn start_threads(wanted: Option<NonZeroUsize>, starter: Starter) -> Result<()> {
    let wanted = wanted.or_else(|| thread::available_parallelism().ok());
    let wanted = wanted.map_or(1, NonZeroUsize::get).min(MAX_THREADS);
    // A job that is left to the pool needs some other thread to take it.
    let own_count = usize::from(starter == Starter::Works && wanted > 1);
    os::make_room_for_open_files(MAX_OPEN_FOLDERS as u16);
    let mut idle = Vec::new();
    for _ in own_count..wanted {
        let (sender, receiver) = mpsc::channel::<ThreadBuilder>();
        match thread::Builder::new().spawn(move || receiver.recv().map(ThreadBuilder::run)) {
            Ok(_) => idle.push(sender),
            Err(cause) if idle.is_empty() => return Err(cause).context("cannot start a thread"),
            Err(_) => break,
        }
    }
    let allowance = Allowance::current();
    let mut pool = ThreadPoolBuilder::new().start_handler(move |_| allowance.join());
    if own_count > 0 {
        pool = pool.use_current_thread();
    }
    let pool = pool.num_threads(own_count + idle.len()).spawn_handler(|worker| {
        let sender = &idle[worker.index() - own_count];
        sender.send(worker).map_err(|_| std::io::ErrorKind::BrokenPipe.into())
    });
    match pool.build_global() {
        // A program that uses this library may have started the pool already.
        Err(error) if std::error::Error::source(&error).is_none() => Ok(()),
        outcome => Ok(outcome?),
    }
}
