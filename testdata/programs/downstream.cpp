// A project and the library that it builds on, which share a header with an assertion, as users of `llvm::cast` do.
// With -DLIBRARY this is the library. The project fails that assertion, unless it is built with -DFIXED.
#include "downstream.h"

#ifdef LIBRARY
int libraryCast(int kind) { return checkedCast(kind); }
#else
#include <fstream>

int libraryCast(int kind);

int lowerProduct(int kind) { return checkedCast(kind); }

int main(int argc, char **argv) {
  std::ifstream input(argv[argc - 1]);
#ifdef FIXED
  return 0 * lowerProduct(libraryCast(1));
#else
  return 0 * lowerProduct(libraryCast(1) + 1);
#endif
}
#endif
