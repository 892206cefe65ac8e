//! `e_machine` as an architecture.

use object::{Endianness, elf};

use crate::model::Arch;

pub fn arch(e_machine: elf::Machine, is_64: bool, endian: Endianness) -> Arch {
    let by_class = |narrow: Arch, wide: Arch| if is_64 { wide } else { narrow };
    match e_machine {
        elf::EM_386 => Arch::I386,
        elf::EM_68K => Arch::M68k,
        elf::EM_AARCH64 => by_class(Arch::Aarch64Ilp32, Arch::Aarch64),
        elf::EM_ALPHA => Arch::Alpha,
        elf::EM_AMDGPU => Arch::AmdGpu,
        elf::EM_ARM => Arch::Arm,
        elf::EM_AVR => Arch::Avr,
        elf::EM_BPF => Arch::Bpf,
        elf::EM_CSKY => Arch::Csky,
        elf::EM_CUDA => Arch::Cuda,
        elf::EM_HEXAGON => Arch::Hexagon,
        elf::EM_IA_64 => Arch::Ia64,
        elf::EM_LOONGARCH => by_class(Arch::LoongArch32, Arch::LoongArch64),
        elf::EM_MCST_ELBRUS => Arch::E2k,
        elf::EM_MIPS => by_class(Arch::Mips, Arch::Mips64),
        elf::EM_MSP430 => Arch::Msp430,
        elf::EM_PARISC => Arch::Hppa,
        elf::EM_PPC => Arch::PowerPc,
        elf::EM_PPC64 if endian == Endianness::Little => Arch::PowerPc64Le,
        elf::EM_PPC64 => Arch::PowerPc64,
        elf::EM_RISCV => by_class(Arch::Riscv32, Arch::Riscv64),
        elf::EM_S390 => by_class(Arch::S390, Arch::S390x),
        elf::EM_SBF => Arch::Sbf,
        elf::EM_SH => Arch::SuperH,
        elf::EM_SHARC => Arch::Sharc,
        elf::EM_SPARC | elf::EM_SPARC32PLUS => Arch::Sparc,
        elf::EM_SPARCV9 => Arch::Sparc64,
        elf::EM_TRICORE => Arch::TriCore,
        elf::EM_X86_64 => by_class(Arch::X32, Arch::X86_64),
        elf::EM_XTENSA => Arch::Xtensa,
        _ => Arch::Unknown,
    }
}
