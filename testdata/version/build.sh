#!/usr/bin/env bash
# Builds the samples bin/ and go/ from src/. expected.tsv gets each compiler's own word for its version, and go-*.txt
# what `go version` prints. It needs Go 1.25 or later, Zig, UPX and these Debian packages: clang-19 lld-19
# llvm-19 mold gcc-mingw-w64-x86-64 gfortran gdc ldc nim fp-compiler ocaml-nox mono-mcs.
source ../common.sh
mkdir "$out/bin"
rm -f "$here/expected.tsv"

# keep FILE FORMAT TOOLCHAIN VERSION; a dash stands for none.
keep() {
  cp "$1" "$out/bin/"
  printf '%s\t%s\t%s\t%s\n' "$@" >>"$here/expected.tsv"
}
gcc=$(gcc -dumpfullversion) clang=$(clang-19 -dumpversion) rustc=$(rustc -V | number)
clang() { clang-19 -fdebug-prefix-map="$work"=. "$@"; }
bare() { clang -nostdlib -fuse-ld=lld "$@"; }

gcc hello.c -o gcc; keep gcc elf gcc "$gcc"
objcopy -R .comment gcc gcc-no-comment; keep gcc-no-comment elf - -
llvm-objcopy-19 --strip-sections gcc gcc-no-sections; keep gcc-no-sections elf - -
gcc -g -gz -fdebug-prefix-map="$work"=. hello.c -o gcc-dwarf; objcopy -R .comment gcc-dwarf
keep gcc-dwarf elf gcc "$gcc"
gcc decoy.c -o decoy; keep decoy elf gcc "$gcc"
gcc -c hello.c -o gcc.o; clang -c hello.c -o clang.o
ar rcD mixed.a clang.o; ar qD mixed.a gcc.o gcc.o; keep mixed.a archive gcc "$gcc"
for linker in bfd gold lld mold; do
  clang -fuse-ld=$linker hello.c -o clang-$linker; keep clang-$linker elf clang "$clang"
done
clang --target=mips-linux-gnu -c hello.c -o mips.o; keep mips.o elf clang "$clang"
clang --target=x86_64-pc-windows-msvc -g -gcodeview -gno-codeview-command-line -fdebug-compilation-dir=. -c hello.c -o clang.obj
keep clang.obj coff clang "$clang"
llvm-lib-19 /out:clang.lib clang.obj; keep clang.lib archive clang "$clang"
clang --target=arm64-apple-macos11 -g -c hello.c -o macho.o; keep macho.o macho clang "$clang"
llvm-ar-19 --format=darwin rcD bsd.a macho.o; keep bsd.a archive clang "$clang"
x86_64-w64-mingw32-gcc -s hello.c -o mingw.exe; keep mingw.exe pe gcc "$(x86_64-w64-mingw32-gcc -dumpversion)"

rustc -O -C prefer-dynamic -C strip=symbols hello.rs -o rustc; keep rustc elf rustc "$rustc"
objcopy -R .comment rustc rustc-no-comment; keep rustc-no-comment elf rustc "$rustc"
# Large constants on both sides hide the standard library's strings from a search of the ends.
echo '.section .rodata.pad,"aR"; .zero 400000' | as --noexecstack -o pad.o && cp pad.o pad2.o
printf '#!/bin/sh\nexec cc pad.o "$@" pad2.o\n' >padded-cc && chmod +x padded-cc
rustc -C opt-level=z -C lto -C panic=abort -C strip=symbols -C linker=./padded-cc -C link-arg=-fuse-ld=bfd hello.rs -o rustc-large
objcopy -R .comment rustc-large; keep rustc-large elf rustc "$rustc"
printf 'LIBRARY a.dll\nEXPORTS\nf\ng\nh\n' >a.def && x86_64-w64-mingw32-dlltool -d a.def -l imports.a
x86_64-w64-mingw32-gcc -c hello.c -o mingw.o && ar qD imports.a mingw.o
keep imports.a archive gcc "$(x86_64-w64-mingw32-gcc -dumpversion)"
touch crates; craft crates crates
objcopy --add-section .dep-v0=crates rustc rustc-auditable; keep rustc-auditable elf rustc "$rustc"
rustc --crate-type rlib -A dead_code hello.rs -o hello.rlib --remap-path-prefix "$work"=.
keep hello.rlib archive rustc "$rustc"

gfortran -s hello.f90 -o gfortran; keep gfortran elf gfortran "$(gfortran -dumpfullversion)"
gdc -s hello.d -o gdc; keep gdc elf gdc "$(gdc -dumpfullversion)"
ldc2 hello.d -of ldc; keep ldc elf ldc "$(ldc2 --version | number)"
nim c --hints:off --nimcache:cache -d:danger --opt:size --passL:-s -o:nim hello.nim; keep nim elf nim -
fpc -v0 -Xs -XX hello.pas -ofpc >/dev/null; keep fpc elf fpc "$(fpc -iW)"
ocamlopt hello.ml -o ocaml; strip ocaml; keep ocaml elf ocaml "$(ocamlopt -version)"
mcs hello.cs -out:dotnet.exe; keep dotnet.exe pe dotnet -
zig build-obj -OReleaseFast -fno-compiler-rt hello.zig -femit-bin=zig.o; keep zig.o elf zig "$(zig version)"
zig cc -O2 -s hello.c -o zig-cc; keep zig-cc elf clang "$(zig cc -dumpversion)"
upx -qq -o upx fpc >/dev/null; keep upx elf - -
upx -qq -o upx.exe mingw.exe >/dev/null; keep upx.exe pe - -
upx --version | number >"$here/upx-version.txt"

bare --target=wasm32 -Wl,--no-entry,--export-all hello.c -o clang.wasm; keep clang.wasm wasm clang "$clang"
cp clang.wasm component.wasm; craft crates component.wasm; craft component component.wasm
keep component.wasm wasm clang "$clang"

# Imitations, whose versions are the ones written into them.
bare --target=x86_64-pc-windows-msvc -Wl,/entry:main hello.c -o msvc.exe; craft rich msvc.exe
keep msvc.exe pe msvc 19.29.30153
clang --target=arm64-apple-macos11 -DSWIFT -c marks.c -o swift.o; keep swift.o macho swift 5.5
bare --target=wasm32 -Wl,--no-entry,--export-all,--strip-all,--allow-undefined -DEMSCRIPTEN marks.c -o emscripten.wasm
keep emscripten.wasm wasm emscripten -
bare --target=wasm32 -Wl,--no-entry,--strip-all hello.c -o tinygo.wasm; craft tinygo tinygo.wasm
keep tinygo.wasm wasm tinygo 0.42.0
gcc -DGHC marks.c -o ghc; keep ghc elf ghc 9.0.2
bare -static -DVERSION='"go1.10.2"' old_go.c -o go1.10; keep go1.10 elf go go1.10.2
strip go1.10 -o go1.10-stripped; keep go1.10-stripped elf go go1.10.2

# Go programs that `go version` can read go to go/, with its answers.
mkdir read
bare -static -DHEADER -DVERSION='"go1.16.15"' old_go.c -o read/pointers
bare -static -DHEADER -DVERSION='"go1.14.2"' --target=powerpc-linux-gnu old_go.c -o read/pointers-big-endian
build() { (cd go && env "${@:3}" go build -buildvcs=false -trimpath ${2:+"$2"} -o "../$1") && craft hollow "$1"; }
build read/linux -gcflags='-N -l' GOEXPERIMENT=nodwarf5
build read/vendor -ldflags='-s -w -X "runtime.buildVersion=go1.25.3 X:boringcrypto"' GOARCH=s390x
build read/quoted '-gcflags=-D "<a	b>"'
build read/windows.exe -ldflags=-s GOOS=windows GOARCH=386
build read/windows.dll -ldflags=-s GOFLAGS=-buildmode=c-shared GOOS=windows CGO_ENABLED=1 CC=x86_64-w64-mingw32-gcc
build read/plan9 '' GOOS=plan9
build read/darwin '' GOOS=darwin GOARCH=arm64
build darwin-x86 '' GOOS=darwin GOARCH=amd64
llvm-lipo-19 -create read/darwin darwin-x86 -output read/universal
cp -r read "$out/go"
(cd read && go version . >"$here/go-version.txt" && go version -m . >"$here/go-modules.txt")
(cd read && go version -m -json . >"$here/go-json.txt")

go=$(go env GOVERSION)
build go-aix -ldflags=-s GOOS=aix GOARCH=ppc64; keep go-aix xcoff go "$go"
build go.wasm '' GOOS=js GOARCH=wasm; keep go.wasm wasm go "$go"
pack
