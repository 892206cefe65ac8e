//! Objects of Go's own compiler and assembler, which start with a line of text:
//! `go object linux amd64 go1.26.3 GOAMD64=v1 X:regabiwrappers`.

use anyhow::{Context, Result};

use super::binary::Headers;
use super::{Detail, HEAD_SIZE};
use crate::model::{Arch, ByteOrder, FileOffset, Kind};
use crate::source::Source;

pub struct GoObject<'a> {
    /// The release that wrote the object, such as `go1.26.3`.
    pub version: &'a str,
}

/// `GOARCH` and the version.
fn header_words(head: &[u8]) -> Option<(&str, &str)> {
    let line = head.strip_prefix(b"go object ")?.split(|byte| *byte == b'\n').next()?;
    let mut words = str::from_utf8(line).ok()?.split(' ').skip(1);
    let goarch = words.next()?;
    Some((goarch, words.take(2).find(|word| word.starts_with("go1"))?))
}

pub(super) fn recognises(head: &[u8]) -> bool {
    header_words(head).is_some()
}

pub(super) fn parse(source: &Source) -> Result<Headers<'_>> {
    let (goarch, version) =
        header_words(source.bytes_up_to(FileOffset(0), HEAD_SIZE as u64)?).context("not a Go object header")?;
    let (arch, byte_order, pointer_size) = match goarch {
        "386" => (Arch::I386, ByteOrder::Little, 4),
        "amd64" => (Arch::X86_64, ByteOrder::Little, 8),
        "arm" => (Arch::Arm, ByteOrder::Little, 4),
        "arm64" => (Arch::Aarch64, ByteOrder::Little, 8),
        "loong64" => (Arch::LoongArch64, ByteOrder::Little, 8),
        "mips" => (Arch::Mips, ByteOrder::Big, 4),
        "mipsle" => (Arch::Mips, ByteOrder::Little, 4),
        "mips64" => (Arch::Mips64, ByteOrder::Big, 8),
        "mips64le" => (Arch::Mips64, ByteOrder::Little, 8),
        "ppc64" => (Arch::PowerPc64, ByteOrder::Big, 8),
        "ppc64le" => (Arch::PowerPc64Le, ByteOrder::Little, 8),
        "riscv64" => (Arch::Riscv64, ByteOrder::Little, 8),
        "s390x" => (Arch::S390x, ByteOrder::Big, 8),
        "wasm" => (Arch::Wasm32, ByteOrder::Little, 8),
        _ => (Arch::Unknown, ByteOrder::Little, 8),
    };
    let detail = Detail::GoObject(GoObject { version });
    Ok(Headers {
        kind: Kind::Object,
        arch,
        byte_order,
        pointer_size,
        sections: Vec::new(),
        segments: Vec::new(),
        detail,
    })
}
