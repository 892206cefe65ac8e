#!/usr/bin/env bash
# One sample for each relocation container, and what reference tools say of them. It needs Go 1.26 and these
# Debian packages: clang-19 lld-19 llvm-19 mold gcc-aarch64-linux-gnu golang-1.19-go.
source ../common.sh
record() { python3 "$here/record.py" "$@"; }
cc() { t=$1 o=$2; shift 2; clang-19 --target="$t" -O2 -ffreestanding -fno-stack-protector "$@" -c sample.c -o "$o"; }

cc i386-linux-gnu rel.o -fPIC
cc x86_64-linux-gnu rela.o -fPIC
cc x86_64-linux-gnu crel.o -fPIC -Wa,--crel,--allow-experimental-crel
cc aarch64-linux-android android.o -fPIC
cc armv7a-linux-androideabi android32.o -fPIC
cc mips64el-linux-gnuabi64 mips64el.o -fPIC
cc mips64-linux-gnuabi64 mips64.o -fPIC
ld.lld-19 -shared rel.o -o rel.so
ld.lld-19 -shared rela.o -o rela.so
ld.lld-19 -shared -z rel rela.o -o rel64.so
ld.lld-19 -shared -z pack-relative-relocs rela.o -o relr.so
ld.lld-19 -shared android.o -o unpacked.so
ld.lld-19 -shared --pack-dyn-relocs=android android.o -o aps2.so
ld.lld-19 -shared --pack-dyn-relocs=android+relr --use-android-relr-tags android32.o -o aps2-relr32.so
ld.lld-19 -shared mips64el.o -o mips64el.so
llvm-objcopy-19 --strip-sections relr.so no-sections.so

cc x86_64-apple-macos13 macho-x86_64.o
cc arm64-apple-macos13 macho-arm64.o
cc i386-apple-macos10.13 macho-scattered.o
cc arm64e-apple-macos13 macho-arm64e.o -Xclang -fptrauth-calls
for a in x86_64 arm64; do
  ld64="ld64.lld-19 -arch $a -platform_version macos 13.0 13.0 -dylib -undefined dynamic_lookup macho-$a.o"
  $ld64 -no_fixup_chains -o opcodes-$a.dylib
  $ld64 -fixup_chains -o chained-$a.dylib
done

cc x86_64-pc-windows-msvc coff.obj
cc i686-pc-windows-msvc coff32.obj
cc aarch64-pc-windows-msvc coff-arm64.obj
printf '.data\n.rept 70000\n.quad target\n.endr\n' |
  clang-19 --target=x86_64-pc-windows-msvc -x assembler -c - -o coff-overflow.obj
printf 'LIBRARY dep.dll\nEXPORTS\next_func\nby_ordinal @7 NONAME\n' > dep.def
llvm-dlltool-19 -m i386:x86-64 -d dep.def -l dep.lib
echo 'int ext_data[8]; int by_ordinal(void); int use(void) { return by_ordinal(); }
void *__delayLoadHelper2(void *d, void *s) { return 0; }' |
  clang-19 --target=x86_64-pc-windows-msvc -O2 -x c -c - -o glue.obj
link="lld-link-19 /dll /noentry /nodefaultlib /export:entry /debug:symtab /opt:noref coff.obj glue.obj dep.lib"
$link /out:imports.dll
$link /delayload:dep.dll /out:delay.dll

cc wasm32 wasm.o
wasm-ld-19 --no-entry --export-all --allow-undefined --emit-relocs wasm.o -o linked.wasm
cc powerpc64-ibm-aix xcoff64.o
cc powerpc-ibm-aix xcoff32.o

kept=(*.o *.so *.obj *.dylib *.dll *.wasm)
record listed *.o coff{,32,-arm64}.obj linked.wasm {rel,rela,rel64,relr,aps2,aps2-relr32,mips64el}.so >"$here/listed.tsv"
for file in imports.dll delay.dll; do
  llvm-readobj-19 --coff-imports $file | sed -n "s/^ *Symbol: \(.*\) (\([0-9]*\))$/$file\t\1\t\2/p"
done >"$here/imports.tsv"
for file in *.dylib; do
  llvm-objdump-19 --macho --rebase --bind --lazy-bind --dyld-info $file | awk -v file=$file '/^__/ { print file "\t" tolower($3) }' | sort -u
done >"$here/fixups.tsv"
cp "${kept[@]}" "$out"
llvm-lipo-19 -create macho-x86_64.o macho-arm64.o -output "$out/universal.o"
llvm-ar-19 rcD "$out/library.a" rela.o crel.o

{
  record folded x86_64-linux-gnu "$out/fold-x86_64.o" -fPIE
  record folded i386-linux-gnu "$out/fold-i386.o" -fPIE
  record folded aarch64-linux-gnu "$out/fold-aarch64.o" -fPIE -mno-global-merge
  record folded armv7a-linux-gnueabihf "$out/fold-arm.o" -fPIE -mno-global-merge
  record folded thumbv7a-linux-gnueabihf "$out/fold-thumb.o" -fno-pic -mno-global-merge
  record folded riscv64-linux-gnu "$out/fold-riscv64.o" -fPIE
  record folded powerpc64le-linux-gnu "$out/fold-ppc64le.o" -fPIE -mllvm -ppc-merge-string-pool=false
  record folded s390x-linux-gnu "$out/fold-s390x.o" -fPIE
  record folded loongarch64-linux-gnu "$out/fold-loongarch64.o" -fPIE
} >"$here/folded.tsv"
clang-19 -c names.s -o "$out/names.o"
cc x86_64-linux-gnu "$out/fixed.o" -fno-pic -fno-asynchronous-unwind-tables
printf '.section .s%d,"a"\n.byte 0\n' $(seq 66000) >many.s
printf '.section .last,"a"\n.long 0\nfar: .long 0\n.size far, 4\n.data\n.quad far\n' >>many.s
clang-19 -c many.s -o "$out/many-sections.o"
echo 'namespace ns { int add(int a, int b) { return a + b; } } int (*f)(int, int) = ns::add;' |
  clang-19 -O2 -x c++ -c - -o "$out/mangled.o"
echo 'V1 { global: f; }; V2 { global: f; } V1;' >versions.map
echo 'int old(void) { return 1; } int new(void) { return 2; } __asm__(".symver old,f@V1\n.symver new,f@@V2");' |
  gcc -x c -O2 -s -shared -fPIC -nostdlib -Wl,--version-script=versions.map - -o "$out/versions.so"

# Finished programs, for --verify.
ln -s "$(command -v ld.lld-19)" ld.lld
for linker in bfd lld mold; do
  gcc -B. -fuse-ld=$linker -O2 -fPIC -DTHREADS -pie -nostdlib -Wl,-e,entry,--emit-relocs sample.c kinds.c ext.c -o "$out/emitted-$linker"
done
aarch64-linux-gnu-gcc -B. -fuse-ld=lld -O2 -fPIC -DTHREADS -pie -nostdlib -Wl,-e,entry,--emit-relocs sample.c kinds.c ext.c -o "$out/emitted-aarch64"

# The graph: what `--gc-sections` drops, and linked files to decode.
echo 'int replaced(void) { return 2; } int from_library(void) { return 4; }' >used.c
echo 'int middle(int); int unused(void) { return middle(0); }' >unused.c
gcc -O0 -fcommon -ffunction-sections -fdata-sections -c calls.c used.c unused.c
ar rcD "$out/libcalls.a" unused.o used.o && cp calls.o "$out"
gcc calls.o "$out/libcalls.a" -Wl,--gc-sections -o collected
functions() { nm --defined-only "$@" | awk '$2 ~ /[TtW]/ { print $3 }' | sort -u; }
comm -23 <(functions calls.o unused.o used.o) <(functions collected) >"$here/collected.txt"
gcc -O0 calls.c used.c -o "$out/calls-pie"
gcc -O0 -fno-pic -no-pie calls.c used.c -o "$out/calls-fixed"
aarch64-linux-gnu-gcc -O0 calls.c used.c -o "$out/calls-aarch64"
clang-19 --target=arm64-apple-macos13 -O0 -nostdlib -fuse-ld=lld -Wl,-undefined,dynamic_lookup calls.c -o "$out/calls-macho"

for go in go /usr/lib/go-1.19/bin/go; do
  name=$($go env GOVERSION | cut -d. -f1,2).o
  $go tool compile -trimpath "$PWD" -p main -S -o "$out/$name" main.go | record go $name
done >"$here/go.tsv"
go build -trimpath -ldflags=-w -o "$out/go-program" main.go
go tool nm -size "$out/go-program" | grep -E ' (main\.(pick|main)|go:string\.\*)$' | awk '{ print $4 "\t0x" $1 }' >"$here/go-symbols.tsv"
llvm-objcopy-19 --strip-all "$out/go-program" "$out/go-stripped"
pack
