/* What Go before 1.18 leaves in a program. With -DHEADER it is that of 1.13 to 1.17, else of earlier releases. */
struct string { const char *text; unsigned long length; };

/* Go's strings have no terminator. */
static const char strings[] = VERSION "helpgo1.26.go";
struct string version __asm__("runtime.buildVersion") = {strings, sizeof VERSION - 1};
__attribute__((section(".gopclntab"))) const unsigned line_table[2] = {0xfffffffb};

#ifdef HEADER
static const char module_text[] = "\x30\x77\xaf\x0c\x92\x74\x08\x02\x41\xe1\xc1\x07\xe6\xd6\x18\xe6"
                                  "path\texample.com/old\nmod\texample.com/old\t(devel)\t\n"
                                  "\xf9\x32\x43\x31\x86\x18\x20\x72\x00\x82\x42\x10\x41\x16\xd8\xf2";
struct string modules = {module_text, sizeof module_text - 1};
__attribute__((section(".go.buildinfo"), aligned(16))) struct {
    char magic[14], pointer_size, is_big_endian;
    struct string *version, *modules, *padding[2];
} header = {"\xff Go buildinf:", sizeof(void *), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, &version, &modules};
#endif

void _start(void) {}
