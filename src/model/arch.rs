//! Processor architectures, named the same in every format.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arch {
    Aarch64,
    /// AArch64 with 32-bit pointers.
    Aarch64Ilp32,
    Alpha,
    AmdGpu,
    Arm,
    /// Apple's AArch64 with signed pointers.
    Arm64e,
    /// Windows's AArch64 that links with x86-64 code.
    Arm64Ec,
    Avr,
    Bpf,
    Csky,
    Cuda,
    E2k,
    Hexagon,
    Hppa,
    I386,
    Ia64,
    LoongArch32,
    LoongArch64,
    M68k,
    Mips,
    Mips64,
    Msp430,
    PowerPc,
    PowerPc64,
    PowerPc64Le,
    Riscv32,
    Riscv64,
    S390,
    S390x,
    Sbf,
    Sharc,
    Sparc,
    Sparc64,
    SuperH,
    TriCore,
    Wasm32,
    Wasm64,
    /// x86-64 with 32-bit pointers.
    X32,
    X86_64,
    Xtensa,
    Unknown,
}

impl Arch {
    /// Whether a user who types `text` means this. Other tools' names count too.
    pub fn is_called(self, text: &str) -> bool {
        let aliases: &[&str] = match self {
            Self::Aarch64 => &["arm64"],
            Self::X86_64 => &["amd64", "x64", "x86-64"],
            Self::I386 => &["x86", "386", "i686"],
            _ => &[],
        };
        aliases.iter().chain([&self.name()]).any(|name| name.eq_ignore_ascii_case(text))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Aarch64 => "aarch64",
            Self::Aarch64Ilp32 => "aarch64_32",
            Self::Alpha => "alpha",
            Self::AmdGpu => "amdgpu",
            Self::Arm => "arm",
            Self::Arm64e => "arm64e",
            Self::Arm64Ec => "arm64ec",
            Self::Avr => "avr",
            Self::Bpf => "bpf",
            Self::Csky => "csky",
            Self::Cuda => "cuda",
            Self::E2k => "e2k",
            Self::Hexagon => "hexagon",
            Self::Hppa => "hppa",
            Self::I386 => "i386",
            Self::Ia64 => "ia64",
            Self::LoongArch32 => "loongarch32",
            Self::LoongArch64 => "loongarch64",
            Self::M68k => "m68k",
            Self::Mips => "mips",
            Self::Mips64 => "mips64",
            Self::Msp430 => "msp430",
            Self::PowerPc => "ppc",
            Self::PowerPc64 => "ppc64",
            Self::PowerPc64Le => "ppc64le",
            Self::Riscv32 => "riscv32",
            Self::Riscv64 => "riscv64",
            Self::S390 => "s390",
            Self::S390x => "s390x",
            Self::Sbf => "sbf",
            Self::Sharc => "sharc",
            Self::Sparc => "sparc",
            Self::Sparc64 => "sparc64",
            Self::SuperH => "sh",
            Self::TriCore => "tricore",
            Self::Wasm32 => "wasm32",
            Self::Wasm64 => "wasm64",
            Self::X32 => "x32",
            Self::X86_64 => "x86_64",
            Self::Xtensa => "xtensa",
            Self::Unknown => "unknown",
        }
    }
}
