// An allocator that, like those of macOS and musl, has never heard of MALLOC_PERTURB_.
#include <stddef.h>

extern "C" void *__libc_calloc(size_t, size_t);
extern "C" void *malloc(size_t size) { return __libc_calloc(1, size); }
