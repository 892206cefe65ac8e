//! Standard output, standard error and the exit status of one run.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};

use super::ci_log::CommandGuard;
use crate::model::terminal_text;
use crate::report::Palette;
use crate::scan::{Event, Mention};

/// A run shorter than this shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(700);
const BUFFER_SIZE: usize = 32 << 10;

/// The worst that happened decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    AllWell = 0,
    /// The answer is no.
    No = 1,
    /// Wrong usage, or input that could not be read whole.
    Trouble = 2,
}

/// Where a command's results and messages go, and the status that it has come to.
pub struct Console {
    pub out: BufWriter<Stdout>,
    /// For what is written to `out`.
    pub palette: Palette,
    pub status: Status,
    started: Instant,
}

/// Standard output, which takes the progress line off the terminal while it writes.
///
/// Once the reader has closed the pipe, writes are dropped and only a flush fails. A command thus
/// finishes the file that it is at, and a verdict that was printed always reaches the exit status.
pub struct Stdout {
    stream: Box<dyn Write>,
    guard: CommandGuard,
    is_closed: bool,
    progress: Option<ProgressBar>,
}

impl Console {
    /// For this process's standard output.
    pub fn new(color: clap::ColorChoice) -> Self {
        let coloured = match color {
            clap::ColorChoice::Auto => AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            choice => choice == clap::ColorChoice::Always,
        };
        let stream: Box<dyn Write> = if coloured {
            Box::new(AutoStream::always(io::stdout()))
        } else {
            Box::new(io::stdout())
        };
        let stdout =
            Stdout { stream, guard: CommandGuard::default(), is_closed: false, progress: None };
        Self {
            out: BufWriter::with_capacity(BUFFER_SIZE, stdout),
            palette: Palette::new(coloured),
            status: Status::AllWell,
            started: Instant::now(),
        }
    }

    /// Makes the exit status at least `status`.
    pub fn raise(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    /// Prints `subject: message` on standard error, after the results that came before it.
    pub fn message(
        &mut self,
        status: Status,
        subject: impl Display,
        message: impl Display,
    ) -> io::Result<()> {
        self.say(status, &format!("{subject}: {message:#}"))
    }

    /// Prints `line` on standard error, after the results that came before it.
    pub fn say(&mut self, status: Status, line: &str) -> io::Result<()> {
        self.raise(status);
        match self.out.flush() {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            flushed => flushed?,
        }
        let print = || print_error(&terminal_text(line.as_bytes()));
        without_progress(self.out.get_ref().progress.as_ref(), print);
        Ok(())
    }

    /// Reports input that could not be read whole.
    pub fn damage(
        &mut self,
        subject: impl Display,
        causes: impl IntoIterator<Item = impl Display>,
    ) -> io::Result<()> {
        causes.into_iter().try_for_each(|cause| self.message(Status::Trouble, &subject, cause))
    }

    /// Gives a scan's binaries back, and deals with its other events as every command does.
    pub fn binary_of<T>(&mut self, event: Event<T>) -> io::Result<Option<T>> {
        if self.out.get_ref().is_closed {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        match event {
            Event::Binary(binary) => return Ok(Some(binary)),
            Event::Skipped(origin, Mention::Named, skip) => {
                self.message(Status::No, origin, skip.reason())?
            }
            Event::Skipped(origin, _, skip) => {
                self.message(Status::AllWell, origin, skip.reason())?
            }
            Event::Unreadable(origin, cause) => self.damage(origin, [cause])?,
            Event::Package(_) | Event::DataFiles(_) => {}
            Event::Progress(files) => self.show_progress(files)?,
        }
        Ok(None)
    }

    /// Shows how many files a long run has looked at, if a person is watching.
    pub fn show_progress(&mut self, files: u64) -> io::Result<()> {
        self.out.flush()?;
        if self.started.elapsed() >= PROGRESS_DELAY && io::stderr().is_terminal() {
            // The total is unknown until the walk ends, so the bar counts up.
            let style = ProgressStyle::with_template("{spinner} {human_pos} files, {elapsed}")
                .expect("the template is valid");
            let new_bar = || {
                ProgressBar::new_spinner().with_style(style).with_elapsed(self.started.elapsed())
            };
            let bar = self.out.get_mut().progress.get_or_insert_with(new_bar);
            bar.set_position(files);
            bar.tick();
        }
        Ok(())
    }

    /// Clears the progress line and writes what is left.
    pub fn finish(&mut self) -> io::Result<()> {
        if let Some(bar) = self.out.get_mut().progress.take() {
            bar.finish_and_clear();
        }
        self.out.flush()
    }
}

/// In characters, if standard output is a terminal.
pub fn terminal_width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// Prints a message of binspect's own on standard error.
pub fn print_error(message: &str) {
    let line = format!("binspect: {message}\n");
    // If standard error is closed or full, there is nowhere left to say so.
    let _ = CommandGuard::default().write(&mut io::stderr(), line.as_bytes());
}

fn without_progress<T>(progress: Option<&ProgressBar>, write: impl FnOnce() -> T) -> T {
    match progress {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_closed {
            return Ok(bytes.len());
        }
        let write = || self.guard.write(&mut self.stream, bytes);
        match without_progress(self.progress.as_ref(), write) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.is_closed = true,
            written => written?,
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.is_closed {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        self.stream.flush()
    }
}
