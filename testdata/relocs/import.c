// A program with one call of an import, through the PLT and through the GOT.
// Needs: gcc
// Build: gcc -Wl,-q import.c -o $out/import-plt
// Build: gcc -fno-plt -Wl,-q import.c -o $out/import-got
int puts(const char *);
int main(void) { return puts("hi") < 0; }
