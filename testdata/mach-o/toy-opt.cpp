// A program without assertions, which links to the library.
namespace mlir {
int foldToy(int rank);
int runPass(int rank) { return foldToy(rank) + 1; }
} // namespace mlir

int main(int count, char **) { return mlir::runPass(count - 1); }
