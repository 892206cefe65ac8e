"""Records what reference tools say of the samples, as tab-separated rows on standard output."""

import re
import subprocess
import sys
from pathlib import Path


def tool(*command: str, text: str | None = None) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def readobj(path: str) -> list[tuple[str, int, str, str]]:
    """The table, offset, type and symbol of each record."""
    rows, table = [], ""
    for line in tool("llvm-readobj-19", "-r", path).splitlines():
        if heading := re.match(r"\s+Section (?:\(.*?\) )?(\S+) \{", line):
            table = heading[1]
        elif row := re.match(r"\s+(0x[0-9A-F]+) (?:\d \d \S+ )?(\S+) ?(\S*)", line):
            rows.append((table, int(row[1], 16), row[2], row[3]))
    return rows


def listed(*paths: str) -> None:
    """The offset and type of each record. A Mach-O pair is one."""
    for path in paths:
        if "xcoff" in path:
            rows = [(int(at, 16), kind) for at, kind in re.findall(r"^([0-9a-f]{8,}) (\S+)", tool("llvm-objdump-19", "-r", path), re.M)]
        else:
            records = readobj(path)
            follows = lambda n: n > 0 and records[n - 1][2].endswith("_SUBTRACTOR")
            rows = [(at, kind) for n, (_, at, kind, _) in enumerate(records) if not kind.endswith(("_PAIR", "_RELOC_ADDEND")) and not follows(n)]
        for offset, kind in rows:
            print(Path(path).name, hex(offset), kind, sep="\t")


def folded(target: str, plain: str, *flags: str) -> None:
    """Made global, the compiler's own names stay in the records of a twin whose code is the same."""
    compiler = ["clang-19", f"--target={target}", "-w", "-mrelax-all", *flags]
    assembly = tool(*compiler, "-O2", "-ffreestanding", "-S", "sample.c", "-o", "-")
    zeroed = r".pushsection .bss\n.balign \2\n\1: .zero \2\n.size \1, \2\n.popsection"
    assembly = re.sub(r"(?:\.local\s+\w+.*\n\s+\.comm|\.lcomm)\s+(\w+),(\d+).*", zeroed, assembly)
    cases = set(re.findall(r"\.(?:long|word|4byte)\s+(\.LBB\w+)(?:-\.LJTI|@GOTOFF|$)", assembly, re.M))
    names = set(re.findall(r"^\s+\.type\s+(\w+),", assembly, re.M))
    twin = re.sub(r"\.LBB\w+", lambda label: label[0][1:] if label[0] in cases else label[0], assembly)
    cases = {label[1:] for label in cases}
    twin += "".join(f"\n.globl {name}\n.hidden {name}\n" for name in sorted(names | cases))
    for text, path in ((assembly, plain), (twin, "twin.o")):
        tool(*compiler, "-x", "assembler", "-c", "-", "-o", path, text=text)
    symbols = lambda path: {name: int(at, 16) for at, _, name in map(str.split, tool("llvm-nm-19", "--defined-only", "--special-syms", path).replace(" \n", "\n").splitlines())}
    places, own = symbols("twin.o"), symbols(plain)
    assert all(places[name] == own[name] for name in names), "the twin's code moved"
    present = {(table, at) for table, at, _, _ in readobj(plain)}
    for table, at, kind, name in readobj("twin.o"):
        if (table, at) in present and name in names | cases and "eh_frame" not in table and "_SUB" not in kind and kind != "R_ARM_NONE":
            meant = f"dispatch+{(places[name] & ~1 if 'thumb' in target else places[name]) - places['dispatch']}" if name in cases else name
            print(Path(plain).name, re.sub(r"^\.rela?", "", table), hex(at), meant, sep="\t")


def go_records(name: str) -> None:
    """From the `rel` lines of `go tool compile -S` on standard input: symbol, offset, size and target."""
    for line in sys.stdin:
        if not line.startswith("\t"):
            symbol = line.split(" ")[0]
        elif (row := re.match(r"\trel (\d+)\+(\d+) t=\S+ (main\.\w+|runtime\.\w+)\+(-?\d+)$", line)) and symbol.startswith("main."):
            print(name, symbol, hex(int(row[1])), row[3], row[4], sep="\t")


{"listed": listed, "folded": folded, "go": go_records}[sys.argv[1]](*sys.argv[2:])
