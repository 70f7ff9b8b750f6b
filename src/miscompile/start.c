/* Starts a program that a runner has compiled. ENTRY is what the runner would call, with a list of arguments. */

#include <inttypes.h>
#include <stdio.h>

void ENTRY(void **arguments);

/* The program may have a `main` of its own, which returns nothing. */
int __wrap_main(void) {
  ENTRY(NULL);
  return 0;
}

/* What `vector.print` calls. MLIR's library of these loads all of LLVM, which takes Valgrind seconds. */
#define WEAK __attribute__((weak))
WEAK void printI64(int64_t value) { printf("%" PRId64, value); }
WEAK void printU64(uint64_t value) { printf("%" PRIu64, value); }
WEAK void printF32(float value) { printf("%g", value); }
WEAK void printF64(double value) { printf("%g", value); }
WEAK void printString(const char *text) { printf("%s", text); }
WEAK void printOpen(void) { printf("( "); }
WEAK void printClose(void) { printf(" )"); }
WEAK void printComma(void) { printf(", "); }
WEAK void printNewline(void) { printf("\n"); }
