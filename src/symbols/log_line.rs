//! A frame as a crash log spells it, alone or with the rest of its line.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

#[derive(Debug, PartialEq)]
pub struct LogFrame<'q> {
    /// The file that the log names, or nothing.
    pub module: &'q str,
    pub position: Position<'q>,
    /// The slice of a universal file.
    pub arch: Option<&'q str>,
    /// In hex, as the sanitizers and Android add it.
    pub build_id: Option<&'q str>,
}

#[derive(Debug, PartialEq)]
pub enum Position<'q> {
    /// In the running process.
    Address(u64),
    /// From where the module was loaded.
    Loaded(u64),
    /// From the first byte of a Wasm module.
    WasmOffset(u64),
    Symbol {
        name: &'q str,
        offset: u64,
        size: Option<u64>,
    },
}

/// The first that matches counts. Which of the groups a pattern has says what kind of position it is.
static SPELLINGS: LazyLock<[Regex; 9]> = LazyLock::new(|| {
    [
        // Browsers and Node: `run (wasm://wasm/1c0f:wasm-function[2]:0x7c)`.
        r"wasm-function\[[^\]]*\]:0x(?<wasm>HEX)",
        // Linux: `RIP: 0010:f+0x1a3/0x1040 [ext4]`.
        r"(?<name>[\w.$]+)\+0x(?<offset>HEX)/0x(?<size>HEX)(?: \[(?<module>[\w-]+)[ \]])?",
        // glibc's backtrace: `./app(+0x1161)[0x55d0c8e41161]` and `./app(main+0x1a)`.
        r"(?<module>[^\s()]*)\(\+0x(?<loaded>HEX)\)",
        r"(?<module>[^\s()]+)\((?<name>[^\s()+]+)\+(?:0x)?(?<offset>HEX)\)",
        // Android: `#00 pc 000000000001a2b4  /system/lib64/libfoo.so`.
        r"\bpc +(?<loaded>HEX) +(?<module>\S+)",
        // The sanitizers: `#1 0x55d0c8e41161 (/bin/app+0x1161)` and `(app:arm64+0x100003f4c)`.
        r"(?:^|\s)\((?<module>[^()]+?)(?::(?<arch>\w+))?\+0x(?<loaded>HEX)\)",
        // Apple's crash reports: `3  app  0x104a03f4c 0x104a00000 + 16204`, or with `main + 28`.
        r"^\d+\s+(?<module>.+?)\s+0xHEX\s+0xHEX \+ (?<decimal>\d+)",
        r"^\d+\s+(?<module>.+?)\s+0xHEX\s+(?<name>.+) \+ (?<decimal>\d+)",
        // glibc's backtrace of a program at a fixed address: `./app[0x401136]`.
        r"(?<module>[^\s()\[]*)(?:\(\) ?)?\[0x(?<address>HEX)\]$",
    ]
    .map(|pattern| {
        Regex::new(&pattern.replace("HEX", "[0-9a-fA-F]{1,16}")).expect("the patterns are valid")
    })
});

impl<'q> LogFrame<'q> {
    pub fn parse(line: &'q str) -> Option<Self> {
        // Most queries are plain addresses or names.
        if !line.contains(['(', '[', '/', ' ']) {
            return None;
        }
        let groups = SPELLINGS.iter().find_map(|spelling| spelling.captures(line))?;
        let module = groups.name("module").map_or("", |module| module.as_str());
        let arch = groups.name("arch").map(|arch| arch.as_str());
        let build_id = line.split_once("(BuildId: ").and_then(|(_, rest)| rest.split_once(')'));
        Some(Self {
            module,
            position: position(&groups)?,
            arch,
            build_id: build_id.map(|(id, _)| id),
        })
    }
}

fn position<'q>(groups: &Captures<'q>) -> Option<Position<'q>> {
    let number = |group: &str| u64::from_str_radix(groups.name(group)?.as_str(), 16).ok();
    let decimal = groups.name("decimal").and_then(|digits| digits.as_str().parse().ok());
    if let Some(name) = groups.name("name") {
        let (name, offset, size) = (name.as_str(), number("offset").or(decimal)?, number("size"));
        return Some(Position::Symbol { name, offset, size });
    }
    (number("wasm").map(Position::WasmOffset))
        .or(number("loaded").or(decimal).map(Position::Loaded))
        .or(number("address").map(Position::Address))
}

/// Whether a log's `module` may be the file at `path`. A trace has frames of many files, and an offset
/// into one of the others would get a wrong name. `libz.so.1` is `libz.so.1.3`, `app` is `app.debug`,
/// and Linux's `snd_pcm` is `snd-pcm.ko`.
pub fn names_file(module: &[u8], path: &[u8]) -> bool {
    const ENDINGS: [&str; 8] = ["dll", "dylib", "elf", "exe", "ko", "so", "sys", "wasm"];
    let tidy = |path: &[u8]| {
        let name = path.rsplit(|byte| matches!(byte, b'/' | b'\\')).next().unwrap_or(path);
        String::from_utf8_lossy(name).to_lowercase().replace('-', "_") + "."
    };
    let (module, name) = (tidy(module), tidy(path));
    // `app.cgi` and `app.helper.so` are other files than `app`.
    let adds_nothing = |rest: &str| {
        let is_version =
            |part: &str| part.bytes().next().is_none_or(|first| first.is_ascii_digit());
        rest.split('.').all(|part| is_version(part) || ENDINGS.contains(&part))
    };
    name.starts_with(&module) || module.strip_prefix(&name).is_some_and(adds_nothing)
}

/// A log may cut a build ID short, and on macOS the sanitizers print 16 further bytes after it.
pub fn may_be_same_id(stated: &str, own: &[u8]) -> bool {
    let (stated, own) = (stated.to_ascii_lowercase(), hex::encode(own));
    stated.starts_with(&own) || own.starts_with(&stated)
}

#[cfg(test)]
mod tests {
    use super::Position::{Address, Loaded, Symbol, WasmOffset};
    use super::*;

    #[test]
    fn each_spelling_gives_its_module_and_position() {
        let symbol = |name, offset, size| Symbol { name, offset, size };
        for (line, module, position) in [
            ("./app(+0x1161)", "./app", Loaded(0x1161)),
            ("./app(+0x1161) [0x555555555161]", "./app", Loaded(0x1161)),
            ("./app(main+0x1a)[0x555555555161]", "./app", symbol("main", 0x1a, None)),
            ("./app(main+0)[0x555555555147]", "./app", symbol("main", 0, None)),
            ("./app[0x401136]", "./app", Address(0x401136)),
            ("./app() [0x401136]", "./app", Address(0x401136)),
            ("f+0x1a3/0x1040", "", symbol("f", 0x1a3, Some(0x1040))),
            ("[ 1.5] RIP: 0010:f.cold+0x3/0x40 [ext4]", "ext4", symbol("f.cold", 3, Some(0x40))),
            (
                "#1 0x55d0c8e41161  (/my bin/app+0x1161) (BuildId: 12)",
                "/my bin/app",
                Loaded(0x1161),
            ),
            ("#0 0x1f4c in main+0x2c (app:arm64+0x100003f4c)", "app", Loaded(0x1_0000_3f4c)),
            ("3   My App \t0x104a03f4c 0x104a00000 + 16204", "My App", Loaded(16204)),
            ("3   app  0x104a03f4c main + 28 (a.c:3)", "app", symbol("main", 28, None)),
            ("#00 pc 0001a2b4  /lib/libfoo.so (f+20)", "/lib/libfoo.so", Loaded(0x1a2b4)),
            ("at run (wasm://wasm/1c0f:wasm-function[2]:0x7c)", "", WasmOffset(0x7c)),
        ] {
            let frame = LogFrame::parse(line).unwrap();
            assert_eq!((frame.module, frame.position), (module, position), "{line}");
        }
    }

    #[test]
    fn demangled_name_is_no_log_line() {
        for name in ["ns::add(int, int)+0x10", "operator[](int)", "f(int (&) [16])", "main+0x10"] {
            assert_eq!(LogFrame::parse(name), None, "{name}");
        }
    }

    #[test]
    fn module_is_known_by_its_name_without_version_or_ending() {
        assert!(names_file(b"/lib/libz.so.1", b"out/libz.so.1.3"));
        assert!(names_file(b"snd_pcm", b"snd-pcm.ko"));
        assert!(names_file(b"libssl.so.1.0.2k", b"libssl.so"));
        assert!(names_file(b"app.exe", b"app"));
        assert!(!names_file(b"app.helper.so", b"app"));
        assert!(!names_file(b"/lib/libc.so.6", b"libcrypt.so.1"));
    }
}
