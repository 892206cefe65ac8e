// An object from DMD, whose list of modules has the name of LDC's. It needs no runtime's sources.
// Needs: dmd
// Build: dmd -I"$(dirname "$(command -v dmd)")/../lib/dmd/src/druntime/import" -c dmd.d -of$out/dmd.o
// Build: echo dmd.o compiler dmd - | answer tools
void first();
void second();
void both() { try first(); finally second(); }
