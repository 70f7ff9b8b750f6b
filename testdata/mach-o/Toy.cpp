// A library with one assertion, as macOS's assert.h would write it.
extern "C" [[noreturn]] void __assert_rtn(const char *function, const char *file, int line, const char *expression);

namespace mlir {
int foldToy(int rank) {
  if (rank <= 0)
    __assert_rtn(__func__, "Toy.cpp", __LINE__, "rank > 0 && \"a rank is positive\"");
  return rank;
}
} // namespace mlir
