# XCOFF, COFF, Wasm and Go objects in which a target is easily taken for its neighbour, with the lines of
# each compiler's assembly that say what is meant.
# Needs: clang-19 lld-link-19 llvm-objdump-19 x86_64-w64-mingw32-gcc go
# compile NAME TARGET PATTERN FLAG...: the source is standard input.
compile() {
  cat >"$1.c"
  clang-19 "--target=$2" -O2 -w -fintegrated-as "${@:4}" -c "$1.c" -o "$out/$1.o"
  clang-19 "--target=$2" -O2 -w "${@:4}" -S "$1.c" -o - | grep -E "$3" | answer "$1"
}
aix=powerpc64-ibm-aix

compile aix-string $aix 'str' <<<'const char *f(void) { return "hello"; }'
compile aix-variable-in-toc $aix 'TD' -mtocdata=p <<<'int x, *p = &x; int **f(void) { return &p; }'
compile aix-catch $aix 'vbyte.*-TOC' -x c++ <<<'void g(); void f() { try { g(); } catch (int) {} }'
compile aix-thread $aix '@le' -ftls-model=local-exec -maix-small-local-exec-tls <<'END'
__thread int a[10] = {1};
int f(void) { return a[5]; }
END
compile aix-jumps $aix 'vbyte.*JTI' -mllvm -ppc-min-jump-table-entries=3 <<'END'
void a(void), b(void), c(void), d(void);
void f(int i) { switch (i) { case 0: a(); break; case 1: b(); break; case 2: c(); break; case 3: d(); } }
END
compile aix-one-csect $aix '^(a|L..switch.*):' -fno-data-sections <<'END'
int a = 1;
const char *f(int i) { switch (i) { case 0: return "zero"; case 1: return "one"; case 2: return "two"; } return 0; }
END
compile wasm-before-string wasm32 'const.*str' <<'END'
const char *g(void) { return "other string"; }
char f(int i) { return "wanted"[i - 12]; }
END
compile wasm-wide-string wasm32 'int32' <<<'const void *wide = L"wide";'

compile coff-compound-literal x86_64-windows-msvc 'quad' <<<'int first[4] = {1}, *p = (int[]){7, 8, 9};'
compile coff-anchor aarch64-windows-msvc 'Merged.*(\+|lo12)' -O3 <<'END'
static int x, y, z;
void set(int a) { x = a; y = a + 1; z = a + 2; }
int *get(int i) { return i > 1 ? &x : i ? &y : &z; }
END
compile coff-thread x86_64-windows-msvc 'SECREL' -x c++ <<'END'
thread_local int t = 1;
extern const char big[4096] = {1};
inline thread_local int u = 2;
extern "C" { int _tls_index; int f() { return t + u; } }
END
lld-link-19 /entry:f /subsystem:console /out:thread.exe "$out/coff-thread.o"
llvm-objdump-19 -d thread.exe | grep -o '0x[0-9a-f]*(%r.x), %eax' | answer coff-thread-linked

echo 'static int first = 1, Limit = 5; int *a(void) { return &first; } int *b(void) { return &Limit; }' >m.c
x86_64-w64-mingw32-gcc -c m.c -o "$out/coff-dropped-name.o"
x86_64-w64-mingw32-gcc -S m.c -o - | grep lea | answer coff-dropped-name

echo 'package p; type I interface { A(); B() }; func F(i I) { i.B() }' >p.go
go tool compile -trimpath "$PWD" -p p -S -o "$out/go-method.o" p.go |
  grep -B99 -m1 -E '^p\.I\.A' | grep -o 'R_USEIFACEMETHOD .*' | answer go-method
