#!/usr/bin/env bash
# Programs whose libraries each loader finds in its own way. expected.tsv gets what the ELF loaders do when
# the programs run. It needs these Debian packages: musl-tools gcc-aarch64-linux-gnu clang-19 lld-19 llvm-19.
source ../common.sh
echo 'int inner(void) { return 0; } int shared(void) { return 1; }' >inner.c
echo 'int inner(void), shared(void); int outer(void) { return inner() + shared() - 1; } int shared(void) { return 1; }' >outer.c
echo 'int outer(void); int shared(void) { return 1; } int main(void) { return outer(); }' >main.c

# The program's run path leads to both libraries, but only the outer one needs the inner.
for compiler in gcc musl-gcc; do
  for tags in enable disable; do
    top=$out/$compiler-$tags-new-dtags && mkdir -p "$top"/{bin,lib}
    $compiler -s -shared -fPIC -Wl,-soname,libinner.so inner.c -o "$top/lib/libinner.so"
    $compiler -s -shared -fPIC -Wl,-soname,libouter.so outer.c -L"$top/lib" -linner -o "$top/lib/libouter.so"
    $compiler -s main.c -L"$top/lib" -louter -Wl,-rpath-link,"$top/lib",--$tags-new-dtags,-rpath,'$ORIGIN/../lib' -o "$top/bin/app"
    "$top/bin/app" 2>/dev/null && starts=starts || starts=fails
    printf '%s\t%s\n' "${top#"$out/"}" $starts
  done
done >"$here/expected.tsv"

# A root with a cache, a library for another CPU, a cycle, an absolute link and a missing version.
root=$out/root && mkdir -p "$root"/{etc,bin,lib64,opt/cached,opt/foreign,opt/real,usr/lib}
bare() { gcc -s -nostdlib -fPIC "$@"; }
echo 'V1 { global: *; };' >1.map && echo 'V2 { global: *; };' >2.map
bare -shared -Wl,-soname,ld-linux-x86-64.so.2 -x c /dev/null -o "$root/opt/real/ld.so"
ln -s /opt/real/ld.so "$root/lib64/ld-linux-x86-64.so.2"
bare -shared -Wl,-soname,libinner.so.1 inner.c -o libinner.so
bare -shared -Wl,-soname,libouter.so.1,--version-script=2.map outer.c -L. -linner -o libouter.so
bare -Wl,-e,main,-rpath-link,.,-rpath,/opt/foreign,--allow-shlib-undefined main.c -L. -louter -o "$root/bin/newer" 2>/dev/null
bare -shared -Wl,-soname,libouter.so.1,--version-script=1.map outer.c -L. -linner -o libouter.so
bare -Wl,-e,main,-rpath,/opt/foreign,--allow-shlib-undefined -rdynamic main.c -L. -louter -o "$root/bin/app" 2>/dev/null
cp libouter.so "$root/opt/cached/libouter.so.1"
bare -shared -Wl,-soname,libinner.so.1,--no-as-needed inner.c -L. -louter -o "$root/usr/lib/libinner.so.1"
aarch64-linux-gnu-gcc -s -nostdlib -shared -Wl,-soname,libouter.so.1 outer.c -o "$root/opt/foreign/libouter.so.1"
echo /opt/cached >"$root/etc/ld.so.conf" && PATH=$PATH:/sbin ldconfig -X -r "$root"
rm -rf "$root/var"
ln -s /usr/lib/x86_64-linux-gnu/libc.so.6 "$root/usr/lib/libc.so.6"
gcc -s -x c - -o "$root/bin/needs-libc" <<<'int main(void) { return 0; }'

mac=$out/mac && mkdir -p "$mac"/{bin,lib}
ld64() { clang-19 --target=arm64-apple-macos13 -nostdlib -fuse-ld=lld -Wl,-fixup_chains "$@"; }
echo 'int inner(void), outer(void); int main(void) { return inner() + outer(); }' >both.c
ld64 -shared inner.c -install_name @loader_path/libinner.dylib -o "$mac/lib/libinner.dylib"
ld64 -shared outer.c -install_name @rpath/libouter.dylib -Wl,-reexport_library,"$mac/lib/libinner.dylib" -o "$mac/lib/libouter.dylib"
ld64 -shared -x c /dev/null -install_name @executable_path/liboptional.dylib -o optional.dylib
ld64 -shared -x c /dev/null -install_name /usr/lib/libSystem.B.dylib -o system.dylib
ld64 both.c "$mac/lib/libouter.dylib" -Wl,-weak_library,optional.dylib system.dylib -Wl,-rpath,/nowhere,-rpath,@executable_path/../lib -o "$mac/bin/app"

windows=$out/windows && mkdir "$windows"
for name in inner outer both; do clang-19 --target=x86_64-pc-windows-msvc -c $name.c -o $name.obj; done
echo 'void *__delayLoadHelper2(void *d, void *s) { return 0; } int late(void), Sleep(void), now(void); int use(void) { return late() + Sleep() + now(); }' |
  clang-19 --target=x86_64-pc-windows-msvc -x c -c - -o glue.obj
import() { printf 'LIBRARY %s\nEXPORTS\n%s\n' "$1" "$2" >x.def && llvm-dlltool-19 -m i386:x86-64 -d x.def -l "$2.lib"; }
import late.dll late && import KERNEL32.dll Sleep && import api-ms-win-crt-time-l1-1-0.dll now
link() { lld-link-19 /nodefaultlib /brepro "$@"; }
link /dll /noentry /export:inner,@7,NONAME inner.obj /out:inner.dll
link /dll /noentry /export:outer outer.obj inner.lib /out:outer.dll
link /entry:main /subsystem:console /opt:noref both.obj glue.obj {outer,inner,late,Sleep,now}.lib /delayload:late.dll /out:"$windows/app.exe"
cp inner.dll "$windows/INNER.DLL" && cp outer.dll "$windows"
pack
