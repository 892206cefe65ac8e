#!/usr/bin/env bash
# A failing (.bad) and a passing (.ok) sample for each audit rule; the flags that build them are the expected answer.
# It needs Go, git and these Debian packages: gcc-aarch64-linux-gnu
# musl-tools gcc-mingw-w64-x86-64 clang-19 lld-19 llvm-19 golang-1.19-go.
source ../common.sh
O=$out
echo '#include <stdio.h>
#include <string.h>
int main(int c,char**v){char b[64];strcpy(b,v[0]);printf("%s %d\n",b,c);return 0;}' > a.c
echo 'int main(void){return 0;}' > e.c
echo 'int g;int f(void){return g;}' > l.c
echo 'int f(void);int main(void){return f();}' > m.c
echo 'int h(void){return 1;}' > h.c
echo 'int f(void);int k(void){return f();}' > k.c
echo 'int k(void);int main(void){return k();}' > n.c
echo 'void _start(void){for(;;);}' > s.c
echo 'fn main(){println!("{}",std::env::args().nth(1).unwrap());}' > r.rs
H='-O2 -fPIE -pie -fstack-protector-strong -D_FORTIFY_SOURCE=2 -Wl,-z,relro,-z,now'
gcc $H a.c -o $O/hard.ok
gcc $H -no-pie a.c -o $O/pie.bad
gcc $H -z execstack a.c -o $O/stack.bad
gcc -nostdlib -static -Wl,-N s.c -o $O/wx.bad
gcc $H -Wl,-z,norelro a.c -o $O/relro.bad
gcc $H -Wl,-z,lazy a.c -o $O/now.bad
gcc $H -fno-stack-protector a.c -o $O/canary.bad
gcc $H -U_FORTIFY_SOURCE a.c -o $O/fortify.bad
gcc $H e.c -o $O/nobuffers.ok
gcc $H -fcf-protection=full a.c -o $O/cet.bad
gcc $H -fcf-protection=full -Wl,-z,ibt,-z,shstk a.c -o $O/cet.ok
aarch64-linux-gnu-gcc -shared -fPIC -nostdlib l.c -o $O/bti.bad
aarch64-linux-gnu-gcc -shared -fPIC -nostdlib -mbranch-protection=standard l.c -o $O/bti.ok
aarch64-linux-gnu-gcc $H a.c -o $O/arm64-hard.ok
aarch64-linux-gnu-gcc -shared -fPIC -Wl,-z,max-page-size=4096 l.c -o $O/page.bad
aarch64-linux-gnu-gcc -shared -fPIC -Wl,-z,max-page-size=16384 l.c -o $O/page.ok
gcc -shared -fno-pic -mcmodel=large -Wl,-z,notext l.c -o $O/textrel.bad
gcc -shared -fPIC l.c -o $O/textrel.ok
gcc $H -Wl,-rpath,/tmp/build/lib a.c -o $O/rpath-tmp.bad
gcc $H -Wl,-rpath,lib a.c -o $O/rpath-rel.bad
gcc $H -Wl,-rpath,'$ORIGIN/../lib:' a.c -o $O/rpath-empty.bad
gcc $H -Wl,-rpath,'$ORIGIN/../lib' a.c -o $O/rpath.ok
gcc -O2 -fPIE -static-pie -nostdlib -Wl,-z,now -s s.c -o $O/staticpie-stripped.ok
musl-gcc -O2 -static -s -fno-stack-protector a.c -o $O/static-nocanary.bad
musl-gcc $H a.c -o $O/musl.ok
gcc $H -g -ffile-prefix-map="$PWD"=/home/ci/app a.c -o $O/paths.bad
gcc $H -g -ffile-prefix-map="$PWD"=. a.c -o $O/paths.ok
objcopy --only-keep-debug $O/paths.ok $O/debugonly.ok
cp $O/hard.ok $O/nosections.ok && llvm-objcopy-19 --strip-sections $O/nosections.ok
gcc $H -c a.c -o $O/object.ok
gcc $H -Wl,--build-id=none a.c -o $O/buildid.bad
gcc $H -fsanitize=undefined a.c -o $O/sanitizer.bad
gcc $H -Wl,-z,x86-64-v3 a.c -o $O/isa.bad
gcc $H -Wl,-z,pack-relative-relocs a.c -o $O/relr.bad
gcc $H -Wl,--dynamic-linker=/opt/build/ld.so a.c -o $O/interp.bad
clang-19 $H -fuse-ld=lld a.c -o $O/clang.ok
echo '.ident "clang version 21.1.0-rc2"' > rc.s
gcc $H -Wa,--noexecstack a.c rc.s -o $O/prerelease.bad
echo '.globl z
z: ret' > z.s
gcc -shared -fPIC l.c z.s -o $O/stack-asm.bad
gcc -shared -nostdlib z.s -o $O/stack-absent.bad
gcc -nostdlib -Wl,-e,z,--dynamic-linker=/lib/amd64/ld.so.1 z.s -o $O/solaris.ok
gcc -shared -nostdlib -Wa,--noexecstack z.s -o $O/stack-asm.ok
echo '__asm__(".symver old,memcpy@GLIBC_2.2.5");void*old(void*,void*,long);void c(char*a,long n){old(a,a+n,n);}' > v.c
gcc -shared -fPIC v.c -o $O/glibc.ok
head -c 9000 $O/hard.ok > $O/truncated.bad
# dependency trees: complete, library absent, symbol absent, RUNPATH not inherited
for d in dep.ok dep-missing.bad dep-symbol.bad dep-runpath.bad dep-rpath.ok; do mkdir -p $O/$d/{bin,lib}; done
gcc -shared -fPIC -Wl,-soname,libf.so l.c -o libf.so
gcc -shared -fPIC -Wl,-soname,libk.so k.c -L. -lf -o libk.so
for d in dep.ok dep-missing.bad; do gcc $H m.c -L. -lf -Wl,-rpath,'$ORIGIN/../lib' -o $O/$d/bin/app; done
cp libf.so $O/dep.ok/lib/
# without libc the whole closure is in the folder, so the absence of f is certain
gcc $H -nostdlib -Wl,-e,main m.c -L. -lf -Wl,-rpath,'$ORIGIN/../lib' -o $O/dep-symbol.bad/bin/app
gcc -shared -fPIC -nostdlib -Wl,-soname,libf.so h.c -o $O/dep-symbol.bad/lib/libf.so
gcc $H n.c -L. -lk -Wl,-rpath-link,.,--enable-new-dtags,-rpath,'$ORIGIN/../lib' -o $O/dep-runpath.bad/bin/app
gcc $H n.c -L. -lk -Wl,-rpath-link,.,--disable-new-dtags,-rpath,'$ORIGIN/../lib' -o $O/dep-rpath.ok/bin/app
cp libf.so libk.so $O/dep-runpath.bad/lib/; cp libf.so libk.so $O/dep-rpath.ok/lib/
gcc -shared -fPIC l.c -o libnoname.so && gcc $H m.c "$PWD/libnoname.so" -o $O/needed-path.bad
mkdir -p $O/dep-staged.ok/usr/{bin,lib} && cp libf.so $O/dep-staged.ok/usr/lib && gcc $H m.c -L. -lf -o $O/dep-staged.ok/usr/bin/app
# wheels: same library under a false and a true platform tag
for t in 17:bad 34:ok; do d=wheel-${t#*:}; mkdir -p $d/p; cp $O/hard.ok $d/p/tool
  (cd $d && python3 -m zipfile -c $O/p${t#*:}-1-py3-none-manylinux_2_${t%:*}_x86_64.whl p); done
cp $O/pok-*.whl $O/pcpu-1-py3-none-manylinux_2_34_aarch64.whl
cp $O/pok-*.whl $O/plibc-1-py3-none-musllinux_1_2_x86_64.whl
# what is not a plain program
echo notes > $O/notes.txt
clang-19 --target=thumbv7m-none-eabi -nostdlib -fuse-ld=lld -Wl,-N s.c -o $O/firmware.ok
gcc -c z.s && ar rcD $O/stack-member.bad $O/object.ok z.o
cp -r $O/dep-symbol.bad $O/dep-whole.ok && cp libf.so $O/dep-whole.ok/lib/
mkdir -p root/{bin,etc} && cp $O/hard.ok root/bin/sh && echo ID=test > root/etc/os-release
tarball -C root -cf $O/image.bad.tar bin etc
gcc $H a.c -Xlinker --package-metadata='{"type":"deb","os":"debian","osVersion":"12","name":"hello","version":"1:2.0","architecture":"amd64"}' -o $O/packaged.ok
# PE
W=x86_64-w64-mingw32-gcc
$W -O2 -s a.c -o $O/pe.ok.exe
$W -O2 -s a.c -Wl,--disable-dynamicbase -o $O/pe-aslr.bad.exe
$W -O2 -s a.c -Wl,--disable-high-entropy-va -o $O/pe-heva.bad.exe
$W -O2 -s a.c -Wl,--disable-nxcompat -o $O/pe-dep.bad.exe
$W -O2 -s a.c -o t.exe && x86_64-w64-mingw32-objcopy -R .reloc t.exe $O/pe-noreloc.bad.exe
echo 'void(*__guard_check_icall_fptr)(void),(*__guard_dispatch_icall_fptr)(void);int main(void){return 0;}' > w.c
echo '.section .rdata,"dr"
.globl _load_config_used
.p2align 3
_load_config_used: .long 256
.fill 108,1,0
.quad __guard_check_icall_fptr,__guard_dispatch_icall_fptr,__guard_fids_table,__guard_fids_count
.long __guard_flags
.fill 108,1,0' > lc.s
clang-19 --target=x86_64-pc-windows-msvc -Xclang -cfguard -c w.c -o w.obj; clang-19 --target=x86_64-pc-windows-msvc -c lc.s -o lc.obj
K='lld-link-19 /entry:main /subsystem:console /nodefaultlib w.obj'
$K lc.obj /guard:cf /cetcompat /debug /pdb:w.pdb /pdbaltpath:w.pdb /out:$O/pe-cfg.ok.exe
$K /guard:cf /out:$O/pe-cfg-flagonly.bad.exe
$K /debug /pdb:w.pdb '/pdbaltpath:C:\Users\ci\app\w.pdb' /out:$O/pe-cfg.bad.exe
# Mach-O
for a in arm64 x86_64; do clang-19 --target=$a-apple-macos11 -c e.c -o e-$a.o; done
A='ld64.lld-19 -arch arm64 e-arm64.o -platform_version macos'; X='ld64.lld-19 -arch x86_64 e-x86_64.o -platform_version macos'
$A 11.0 11.0 -rpath @loader_path/../lib -o $O/macho.ok
$A 11.0 11.0 -no_adhoc_codesign -o $O/macho-sign.bad
$A 14.0 14.0 -o $O/macho-floor.bad
$A 11.0 11.0 -rpath /Users/ci/build -o $O/macho-rpath.bad
$X 11.0 11.0 -no_pie -o $O/macho-pie.bad
cp $O/macho.ok $O/macho-stale.bad
printf X | dd of=$O/macho-stale.bad bs=1 seek=2000 conv=notrunc status=none
llvm-lipo-19 -create $O/macho.ok $O/macho-pie.bad -output $O/macho-fat.bad
clang-19 --target=arm64-apple-ios15-simulator -c e.c -o e-simulator.o
ld64.lld-19 -arch arm64 e-simulator.o -dylib -platform_version ios-simulator 15.0 15.0 -o $O/macho-simulator.ok
mkdir one each && cp $O/textrel.ok one/x.so && cp one/x.so each && cp $O/macho-simulator.ok each/x.dylib
for d in one each; do python3 -m zipfile -c $O/p$d-1-py3-none-any.whl $d; done
# Rust and Go
rustc -O -C prefer-dynamic r.rs -o $O/rust.ok
rustc -C prefer-dynamic "$PWD/r.rs" --remap-path-prefix "$PWD"=/home/ci/app -o $O/rust-paths.bad
rustc -O -C prefer-dynamic -C relocation-model=static -C relro-level=off r.rs -o $O/rust-pie-relro.bad
rustc -C prefer-dynamic "$PWD/r.rs" --remap-path-prefix "$PWD"=. --remap-path-prefix "$(rustc --print sysroot)"=/rust -o $O/rust-paths.ok
rm -rf g && mkdir g && cd g && git init -q . && printf 'module example.com/g\ngo 1.21\n' > go.mod
echo 'package main
func main(){println(1)}' > m.go
git add . && git -c user.name=t -c user.email=t@example.com commit -qm one
go build -trimpath -ldflags="-s -w" -o $O/go.ok .
go build -ldflags="-s -w" -gcflags="-trimpath=$PWD=>/home/ci/app" -o $O/go-paths.bad .
go build -trimpath -ldflags="-s -w" -buildvcs=false -o $O/go-novcs.bad .
mkdir $O/mixed.bad && cp $O/go.ok $O/mixed.bad/
/usr/lib/go-1.19/bin/go build -trimpath -ldflags="-s -w" -o $O/mixed.bad/older . && craft hollow $O/mixed.bad/older
echo '// edit' >> m.go && go build -trimpath -ldflags="-s -w" -o $O/go-dirty.bad .
pack
