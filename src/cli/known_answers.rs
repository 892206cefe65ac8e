//! Answers by file, since a library or a program often has several links.
//!
//! Links lie side by side in a folder, so one thread meets the second while another still reads the
//! first. It does not wait there: only whoever prints the answer does.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use crate::scan::Found;
use crate::source::os::FileId;

/// A smaller file is as quickly read again.
const MIN_FILE_SIZE: u64 = 12 << 10;
/// Starting afresh at this count keeps memory independent of the tree's size.
const MAX_ENTRIES: usize = 8192;

pub struct KnownAnswers<T>(Mutex<HashMap<FileId, SharedAnswer<T>>>);

/// An answer that another thread may still be working out. That thread holds the lock meanwhile.
pub struct SharedAnswer<T>(Arc<Mutex<Option<T>>>);

impl<T> KnownAnswers<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// The answer for any link to the same file, or else what `read` gives.
    pub fn answer(&self, found: &Found, read: impl FnOnce() -> T) -> SharedAnswer<T> {
        match found.file_id {
            Some(id) if found.source.size() >= MIN_FILE_SIZE => self.answer_by_id(id, read),
            _ => SharedAnswer::ready(read()),
        }
    }

    fn answer_by_id(&self, id: FileId, read: impl FnOnce() -> T) -> SharedAnswer<T> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = entries.get(&id) {
            return SharedAnswer(known.0.clone());
        }
        if entries.len() == MAX_ENTRIES {
            entries.clear();
        }
        let shared = Arc::new(Mutex::new(None));
        let mut answer = shared.lock().unwrap_or_else(PoisonError::into_inner);
        entries.insert(id, SharedAnswer(shared.clone()));
        drop(entries);
        *answer = Some(read());
        SharedAnswer(shared.clone())
    }
}

impl<T> SharedAnswer<T> {
    pub fn ready(answer: T) -> Self {
        Self(Arc::new(Mutex::new(Some(answer))))
    }

    /// Waits for the answer, and shows it to `look`. `None` if the thread that read the file panicked.
    pub fn with<R>(&self, look: impl FnOnce(Option<&T>) -> R) -> R {
        look(self.0.lock().unwrap_or_else(PoisonError::into_inner).as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn second_link_gets_the_firsts_answer_without_waiting_for_it() {
        let (known, id) = (KnownAnswers::new(), FileId::reserve(1)(0));
        let mut second = None;
        known.answer_by_id(id, || {
            second = Some(known.answer_by_id(id, || "read twice"));
            "read once"
        });
        assert_eq!(second.unwrap().with(|answer| answer.copied()), Some("read once"));
    }
}
