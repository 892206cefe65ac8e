# A package with location lists, and a program from which gold dropped a section of two functions.
# Needs: gcc dwp ld.gold llvm-symbolizer-19 llvm-objdump-19 llvm-readelf-19 python3
# Uses: src/calls.c src/inner.h src/frames.py
flags="-fdebug-prefix-map=$PWD=."
gcc $flags -O2 -gdwarf-4 -gsplit-dwarf -fPIC -c calls.c -o with-locations.o
gcc -nostdlib -pie -Wl,-e,entry with-locations.o -o with-locations
dwp -o with-locations.dwp with-locations.dwo
rm with-locations.dwo
llvm-readelf-19 -S with-locations.dwp | grep -c debug_loc >/dev/null
python3 frames.py with-locations | answer frames.tsv

echo 'void first(void) { __asm__(".skip 0x400"); } void second(void) { __asm__(".skip 0x3000"); }' >dead.c
echo 'int main(void) { return 0; }' >live.c
gcc $flags -g -fuse-ld=gold -Wl,--gc-sections dead.c live.c -o gold-collected
cp with-locations with-locations.dwp gold-collected "$out"
