/* A C program that quotes what other toolchains leave behind. */
const char *const quoted[] = {
    "rustc version 1.80.0 (051478957 2024-07-21)",
    "/rustc/051478957371ee0084a7c0913941d2a8c4757bb9/library/core/src/fmt/mod.rs",
    "clang version 19.1.7",
    "go1.21.3",
    "runtime.goexit",
    "UPX!",
    ".dep-v0",
    "tinygonehtml",
    "ZIG_PROGRESS",
    "fatal.nim",
    "Stdlib.Sys.Break",
    "GHC version",
    "FPC 3.2.2 [2021/05/15] for x86_64 - Linux",
};
_Alignas(16) char header[64] = "\xff Go buildinf:\x08\x02" "0123456789abcdef" "\x08go1.21.3";

int main(int argc, char **argv) { return quoted[argc][0] + header[argc]; }
