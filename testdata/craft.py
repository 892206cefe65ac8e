"""Edits that no installed tool makes: `craft.py COMMAND FILE` changes FILE in place."""

import json
import re
import struct
import sys
import zlib
from pathlib import Path
from typing import Iterator

GO_MARKS = re.compile(rb"\xff Go buildinf:|\x30\x77\xaf\x0c\x92\x74|\xf9\x32\x43\x31\x86\x18|\.shstrtab|\.goexit\0")
CRATES = {"packages": [{"name": "app", "version": "1.0.0", "source": "local", "dependencies": [1, 2], "root": True},
                       {"name": "cc", "version": "1.2.3", "source": "crates.io", "kind": "build"},
                       {"name": "libc", "version": "0.2.150", "source": "crates.io"}]}


def leb(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + leb(number >> 7)


def sized(content: bytes) -> bytes:
    return leb(len(content)) + content


def read_leb(data: bytes, at: int) -> tuple[int, int]:
    end = next(index for index in range(at, len(data)) if data[index] < 128) + 1
    return sum((byte & 127) << 7 * place for place, byte in enumerate(data[at:end])), end


def wasm_sections(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 8
    while at < len(data):
        size, start = read_leb(data, at + 1)
        yield data[at], data[start:start + size]
        at = start + size


def hollow(data: bytes) -> bytes:
    """Zeroes a Go program but for its headers and build info, so that it compresses to a few kilobytes."""
    if data.startswith(b"\0asm"):
        return data[:8] + b"".join(bytes([number]) + sized(hollow_data(content) if number == 11 else content)
                                   for number, content in wasm_sections(data) if number not in (3, 9, 10))
    kept = bytearray(len(data))
    for at in [0, 1024, 2048, 3072, len(data) - 1024] + [mark.start() for mark in GO_MARKS.finditer(data)]:
        kept[max(at - 1024, 0):at + 1024] = data[max(at - 1024, 0):at + 1024]
    if data.startswith(b"MZ"):
        # The runtime's own version string, and the data that points at it.
        for at, size in [(data.find(b"\xff Go buildinf:"), 32768)] + [(text.start(), 64) for text in re.finditer(rb"go1\.\d", data)]:
            kept[at:at + size] = data[at:at + size]
    return bytes(kept)


def hollow_data(section: bytes) -> bytes:
    count, at = read_leb(section, 0)
    kept = []
    for _ in range(count):
        size, start = read_leb(section, read_leb(section, at + 2)[1] + 1)
        if GO_MARKS.search(section[start:start + size]):
            kept.append(section[at:start + size])
        at = start + size
    return leb(len(kept)) + b"".join(kept)


def rich(data: bytes) -> bytes:
    """Gives a PE file the Rich header and linker version of Visual Studio 2019 16.11, with an older runtime."""
    entries = [0x104 << 16 | 30034, 90, 0x101 << 16 | 33145, 5, 0x104 << 16 | 30153, 1, 0x102 << 16 | 30153, 1]
    key = 0x1234ABCD
    header = b"".join(struct.pack("<I", word ^ key) for word in [0x536E6144, 0, 0, 0, *entries])
    stub = data[:0x3C] + struct.pack("<I", 0xC0) + bytes(0x40) + header + b"Rich" + struct.pack("<I", key)
    start = struct.unpack_from("<I", data, 0x3C)[0]
    headers = data[start:start + 26] + bytes([14, 29]) + data[start + 28:start + 0x340]
    return stub.ljust(0xC0, b"\0") + headers + data[0x400:]


def tinygo(data: bytes) -> bytes:
    tools = sized(b"clang") + sized(b"19.1.2") + sized(b"TinyGo") + sized(b"0.42.0")
    return data + b"\0" + sized(sized(b"producers") + leb(1) + sized(b"processed-by") + leb(2) + tools)


def crates(data: bytes) -> bytes:
    """cargo-auditable's section: alone if the file is empty, else added to a Wasm module."""
    section = zlib.compress(json.dumps(CRATES).encode())
    return data + b"\0" + sized(sized(b".dep-v0") + section) if data else section


def component(module: bytes) -> bytes:
    return b"\0asm\x0d\0\x01\0" + b"\x01" + sized(module)


if __name__ == "__main__":
    file = Path(sys.argv[2])
    file.write_bytes(globals()[sys.argv[1]](file.read_bytes()))
