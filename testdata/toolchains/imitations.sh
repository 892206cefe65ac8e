# Imitations of marks whose compilers are not at hand, or whose real files are large.
# Needs: clang-19 lld-link-19 llvm-dlltool-19

# A DLL from Intel's Fortran compiler for Windows calls the runtime's DLL.
printf 'LIBRARY libifcoremd.dll\nEXPORTS\nfor_stop_core\n' >ifcore.def
llvm-dlltool-19 -m i386:x86-64 -d ifcore.def -l ifcore.lib
echo 'void for_stop_core(void); __declspec(dllexport) void HALT(void) { for_stop_core(); }' >halt.c
clang-19 --target=x86_64-windows-msvc -c halt.c -o halt.obj
lld-link-19 -brepro -dll -noentry -noimplib halt.obj ifcore.lib -out:"$out/intel-fortran.dll"
echo intel-fortran.dll compiler intel-fortran - | answer tools

# Stripped DLLs with libgfortran linked in. MinGW exports that too, unless it is given a list.
cat >static.c <<'END'
static const char strings[] = "GFORTRAN_STDIN_UNIT\0Fortran runtime error: ";
const char *greet_(void) { return strings; }
const char *_gfortran_st_write(void) { return strings; }
void __ieee_exceptions_MOD_ieee_get_flag(void) {}
END
clang-19 --target=x86_64-windows-msvc -c static.c -o static.obj
dll() { lld-link-19 -brepro -dll -noentry -noimplib static.obj -out:"$out/$1" "${@:2}"; }
dll static-fortran.dll -export:greet_
dll static-fortran-all.dll -export:greet_ -export:_gfortran_st_write
dll fortran-runtime.dll -export:_gfortran_st_write -export:__ieee_exceptions_MOD_ieee_get_flag
printf '%s compiler gfortran -\n' static-fortran.dll static-fortran-all.dll | answer tools
echo fortran-runtime.dll compiler - - | answer tools

# GHC names itself among a Wasm module's producers.
cat >ghc.s <<'END'
.section .custom_section.producers,"",@
.int8 1
.int8 12
.ascii "processed-by"
.int8 1
.int8 3
.ascii "ghc"
.int8 6
.ascii "9.12.2"
END
clang-19 --target=wasm32 -c ghc.s -o "$out/ghc-wasm.o"
echo ghc-wasm.o compiler ghc 9.12.2 | answer tools
