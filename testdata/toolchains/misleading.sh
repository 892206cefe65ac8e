# Files whose plainest marks mislead: quoted strings, code without unwind tables, and languages that leave little.
# Needs: gcc gfortran clang-19 ocamlopt strip python3
# Uses: ../common/hollow.py
gcc_version=$(gcc -dumpfullversion)

cat >quotes.c <<'END'
const char *marks[] = {"GHC version", "9.4.7", " [(\"GHC RTS\", \"YES\")", "fatal Fortran runtime error"};
int main(int count, char **words) { return *marks[count]; }
END
gcc -O2 quotes.c -o "$out/quotes-runtimes"
echo "quotes-runtimes compiler gcc $gcc_version" | answer tools

# Prints 200 functions whose names start with $1.
functions() {
  for n in $(seq 200); do
    echo "int puts(const char *); int $1$n(int a, int b) { while (a--) b += puts(\"x\") * $n; return b + puts(\"y\"); }"
  done
}
functions first >first.c && functions second >second.c
gcc -O2 -fPIC -c first.c
clang-19 -O2 -fPIC -fno-asynchronous-unwind-tables -c second.c
gcc -s -shared first.o second.o -o "$out/clang-without-tables.so"
clang-19 -O2 -fPIC -fno-asynchronous-unwind-tables -fno-ident -c second.c -o unsigned.o
gcc -s -shared unsigned.o -o "$out/unsigned-without-tables.so"

# Fortran that calls no runtime: among 400 KiB of names, and as a sliver without debug information.
printf 'subroutine twice(x)\n  x = 2 * x\nend subroutine\n' >twice.f90 && gfortran -O2 -fPIC -c twice.f90
python3 -c 'for n in range(100): print("static char %s%d __attribute__((used));" % ("n" * 4096, n))' >names.c
# As OpenBLAS does, it has its own copy of one of the runtime's functions.
echo 'void _gfortran_concat_string(void) {}' >>names.c
gcc -shared -fPIC names.c twice.o -o "$out/fortran-among-many-names.so"
echo "fortran-among-many-names.so compiler gfortran $gcc_version" | answer tools
gcc -O2 -g -fdebug-prefix-map="$PWD"=. -shared -fPIC first.c twice.o -o "$out/fortran-sliver.so"
echo "fortran-sliver.so compiler gcc $gcc_version" | answer tools

echo 'let () = print_endline "hello"' >hello.ml
ocamlopt -ccopt -static hello.ml -o hello 2>/dev/null && strip hello -o "$out/ocaml-static"
python3 hollow.py "$out/ocaml-static" OCAMLRUNPARAM 8CamlinternalFormatBasics
echo ocaml-static compiler ocaml - | answer tools
