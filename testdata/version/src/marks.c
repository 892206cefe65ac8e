/* The marks of toolchains that Debian does not package, as they stand in published programs. */
#if defined SWIFT
__attribute__((used, section("__TEXT,__swift5_typeref"))) const char type_reference[] = "Si";
__attribute__((used, section("__DATA,__objc_imageinfo"))) const unsigned image_info[2] = {0, 0x05050740};
#elif defined EMSCRIPTEN
__attribute__((import_module("env"))) int emscripten_resize_heap(int);
int grow(void) { return emscripten_resize_heap(1); }
#elif defined GHC
__asm__(".ident \"GHC 9.0.2\"");
#endif

int main(void) { return 0; }
