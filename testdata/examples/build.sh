#!/usr/bin/env bash
# The files that the examples in the README and docs run on. It needs Go and these Debian packages: gfortran
# gcc-mingw-w64-x86-64 clang-19 lld-19.
source ../common.sh
cp -r "$here"/../{version,relocs}/src/* .
mkdir "$out"/{bin,dist}

(cd go && go mod edit -go="$(go env GOVERSION | number)" && go build -buildvcs=false -trimpath -o "$out/bin/api") && craft hollow "$out/bin/api"
rustc -O -C prefer-dynamic -C strip=symbols hello.rs -o "$out/bin/cli"
clang-19 -s -fuse-ld=lld hello.c -o "$out/bin/daemon"
gfortran -s hello.f90 -o "$out/bin/solver"
x86_64-w64-mingw32-gcc -s hello.c -o "$out/bin/setup.exe"
gcc -s hello.c -o plain && objcopy -R .comment plain "$out/bin/stripped"

clang-19 -O2 -fno-pic -ffreestanding -fno-asynchronous-unwind-tables -c sample.c -o "$out/sample.o"
gcc -O2 -fPIC -pie -nostdlib -Wl,-e,entry,--emit-relocs sample.c ext.c -o "$out/emitted"
gcc -O0 -ffunction-sections -fdata-sections -c calls.c -o "$out/calls.o"

# Release 1.1 drops an export, gains an assembly file without a stack note, and keeps a build folder's run path.
release() {
  mkdir -p "app-$1"/{bin,lib}
  gcc -O2 -s -shared -fPIC -Wl,-z,now,-soname,libshape.so.1 "${@:3}" -o "app-$1/lib/libshape.so.1"
  gcc -O2 -s app.c "app-$1/lib/libshape.so.1" -Wl,-z,now,-rpath,"$2" -o "app-$1/bin/app"
  tarball -czf "$out/dist/app-$1.tar.gz" "app-$1"
}
echo 'int area(int); int main(int count, char **words) { return area(count); }' >app.c
echo 'int area(int side) { return side * side; }' >area.c
echo 'int perimeter(int side) { return 4 * side; }' >perimeter.c
printf '.globl fast_area\nfast_area: ret\n' >fast.s
release 1.0 '$ORIGIN/../lib' area.c perimeter.c && mv "$out/dist/app-1.0.tar.gz" "$out"
release 1.1 '$ORIGIN/../lib:/tmp/build/lib' area.c fast.s
pack
