# XCOFF, Wasm and Go objects in which a target is easily taken for its neighbour, with the lines of
# each compiler's assembly that say what is meant.
# Needs: clang-19 go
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

echo 'package p; type I interface { A(); B() }; func F(i I) { i.B() }' >p.go
go tool compile -trimpath "$PWD" -p p -S -o "$out/go-method.o" p.go |
  grep -B99 -m1 -E '^p\.I\.A' | grep -o 'R_USEIFACEMETHOD .*' | answer go-method
