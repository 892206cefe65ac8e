//! Everything that differs between operating systems.

use std::fs::{File, Metadata};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use walkdir::OpenOptions;

/// The same for every link to one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    /// Identities for `count` files that lie on no device, such as a package's members.
    pub fn reserve(count: usize) -> impl Fn(usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let first = NEXT.fetch_add(count as u64, Ordering::Relaxed);
        move |index| Self { device: u64::MAX, inode: first + index as u64 }
    }
}

pub use imp::{
    address_space_limit, file_id, make_room_for_open_files, open_file_limit, open_options,
    path_from_bytes, read_exact_at, read_start, read_to_capacity, with_slashes,
};

#[cfg(unix)]
mod imp {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{FileExt, MetadataExt};

    use walkdir::os::unix::OpenOptionsExt;

    use super::*;

    /// Opens without blocking, in case a file was replaced by a FIFO after it was listed.
    pub fn open_options() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
        options
    }

    pub fn open_file_limit() -> Option<u64> {
        rustix::process::getrlimit(rustix::process::Resource::Nofile).current
    }

    pub fn address_space_limit() -> Option<u64> {
        rustix::process::getrlimit(rustix::process::Resource::As).current
    }

    /// Grows the table of descriptors. Once a process has threads, Linux pauses it for some
    /// milliseconds each time that the table doubles.
    pub fn make_room_for_open_files(count: u16) {
        let count = open_file_limit().unwrap_or(u64::MAX).min(count.into());
        // The copy is closed at once. Without it the table only grows later.
        let _ = rustix::io::fcntl_dupfd_cloexec(io::stderr(), count as i32 - 1);
    }

    /// One read, which gives its count. With an offset it does not lock the file's position.
    pub fn read_start(file: &File, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(rustix::io::pread(file, buffer, 0)?)
    }

    pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        file.read_exact_at(buffer, offset)
    }

    /// Fills `bytes` up to `size`, which it has room for. Clearing that room first would cost as much as the read.
    pub fn read_to_capacity(
        file: &File,
        bytes: &mut Vec<u8>,
        size: usize,
        offset: u64,
    ) -> io::Result<()> {
        while bytes.len() < size {
            let position = offset + bytes.len() as u64;
            match rustix::io::retry_on_intr(|| {
                rustix::io::pread(file, rustix::buffer::spare_capacity(bytes), position)
            })? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                _ => bytes.truncate(size),
            }
        }
        Ok(())
    }

    pub fn file_id(metadata: &Metadata) -> Option<FileId> {
        Some(FileId { device: metadata.dev(), inode: metadata.ino() })
    }

    pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
        OsStr::from_bytes(bytes).into()
    }

    pub fn with_slashes(path: PathBuf) -> PathBuf {
        path
    }
}

#[cfg(windows)]
mod imp {
    use std::os::windows::fs::FileExt;

    use super::*;

    pub fn open_options() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.read(true);
        options
    }

    pub fn open_file_limit() -> Option<u64> {
        None
    }

    pub fn address_space_limit() -> Option<u64> {
        None
    }

    /// Windows has no such table.
    pub fn make_room_for_open_files(_: u16) {}

    pub fn read_start(file: &File, buffer: &mut [u8]) -> io::Result<usize> {
        file.seek_read(buffer, 0)
    }

    pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let mut filled = 0;
        while filled < buffer.len() {
            match file.seek_read(&mut buffer[filled..], offset + filled as u64)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                count => filled += count,
            }
        }
        Ok(())
    }

    pub fn read_to_capacity(
        file: &File,
        bytes: &mut Vec<u8>,
        size: usize,
        offset: u64,
    ) -> io::Result<()> {
        bytes.resize(size, 0);
        read_exact_at(file, bytes, offset)
    }

    /// The standard library has no stable way to ask for it.
    pub fn file_id(_: &Metadata) -> Option<FileId> {
        None
    }

    pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
        String::from_utf8_lossy(bytes).into_owned().into()
    }

    /// Windows takes either separator, except after the `\\?\` that `canonicalize` puts first.
    pub fn with_slashes(path: PathBuf) -> PathBuf {
        let Some(text) = path.to_str() else { return path };
        let plain = match text.strip_prefix(r"\\?\") {
            None => text.to_owned(),
            Some(rest) if rest.get(1..2) == Some(":") => rest.to_owned(),
            Some(rest) if rest.starts_with(r"UNC\") => rest.replacen("UNC", r"\", 1),
            Some(_) => return path,
        };
        plain.replace('\\', "/").into()
    }
}
