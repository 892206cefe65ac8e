# Fortran that calls no runtime in a library, Fortran for Windows, and an imitation of the runtime's own C.
# Needs: gcc gfortran ld.gold x86_64-w64-mingw32-gcc x86_64-w64-mingw32-gfortran ar objcopy
printf 'subroutine twice(x)\n  x = 2 * x\nend subroutine\n' >twice.f90
gfortran -O2 -shared -fPIC twice.f90 -o "$out/plain-fortran.so"
echo "plain-fortran.so compiler gfortran $(gfortran -dumpfullversion)" | answer tools

printf 'subroutine greet()\n  print *, "hello"\nend subroutine\n' >greet.f90
x86_64-w64-mingw32-gfortran -s -shared greet.f90 -o "$out/greet.dll"
# The start-up code has another comment, so which is the compiler's stays open.
echo greet.dll compiler gfortran - | answer tools

# C that is only linked with the runtime, or with Fortran that the linker drops.
echo 'int CFI_is_contiguous(void *); int check(void *array) { return CFI_is_contiguous(array); }' >cfi.c
x86_64-w64-mingw32-gcc -s -shared cfi.c -lgfortran -o "$out/only-c.dll"
echo "only-c.dll compiler gcc $(x86_64-w64-mingw32-gcc -dumpversion)" | answer tools
echo 'int main(void) { return 0; }' >main.c && gfortran -c twice.f90
gcc -fuse-ld=gold -Wl,--gc-sections main.c twice.o -o "$out/dropped-fortran"
echo "dropped-fortran compiler gcc $(gcc -dumpfullversion)" | answer tools

cat >unit.c <<'END'
void _gfortran_abort(void), step(int);
int _gfortrani_close(int a, int b, int c) { while (a--) { step(b); step(c); } _gfortran_abort(); return b; }
int _gfortrani_open(int a, int b, int c) { while (a--) { step(c); step(b); step(a); } return c; }
END
gcc -O2 -c unit.c && gfortran -O2 -c greet.f90
for object in unit.o greet.o; do objcopy -R .comment $object; done
for copy in 1 2 3; do cp unit.o unit$copy.o; done
ar rcD "$out/fortran-runtime.a" unit?.o greet.o
echo fortran-runtime.a compiler gcc - | answer tools
