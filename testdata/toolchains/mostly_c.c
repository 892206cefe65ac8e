// An imitation of a C program for macOS with a little Swift: its section, and one function with its mangling.
// Needs: clang-19 ld64.lld-19
// Build: clang-19 --target=arm64-apple-macos13 -nostdlib -fuse-ld=lld mostly_c.c -o $out/mostly-c
// Build: echo mostly-c compiler clang - | answer tools
// In a library, a function that is exported under a plain name may be in any language.
// Build: clang-19 --target=arm64-apple-macos13 -nostdlib -fuse-ld=lld -shared mostly_c.c -o $out/plain-exports.dylib
// Build: echo plain-exports.dylib compiler swift - | answer tools
__attribute__((section("__TEXT,__swift5_typeref"))) const char type[] = "Si";

void helper(void) __asm__("_$s3app6helperyyF");
void helper(void) { __asm__(".space 0x20000"); }
void engine(void) { __asm__(".space 0x120000"); }
int main(void) { return 0; }
