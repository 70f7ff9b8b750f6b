// Stands in for the builds that no distribution has: static ones, and those with a sanitizer.
// It reads the file that its last argument names, and goes wrong if that holds `muli`.
#include <climits>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>

namespace toy {

int shared;

int foldProduct(int *operand, int factor) { return *operand * factor; }

// It has a name, as a race is reported in whichever thread comes second.
void overwrite() { shared = 1; }

int rewrite(const std::string &how) {
  int *operand = new int(INT_MAX);
  if (how == "--use-after-free")
    delete operand;
  if (how == "--race") {
    std::thread other(overwrite);
    int product = foldProduct(&shared, 0);
    other.join();
    return product;
  }
  return foldProduct(how == "--null" ? nullptr : operand, 2) * 0;
}

} // namespace toy

int main(int argc, char **argv) {
  std::ifstream file(argv[argc - 1]);
  std::string text(std::istreambuf_iterator<char>(file), {});
  return argc > 2 && text.find("muli") != std::string::npos ? toy::rewrite(argv[1]) : 0;
}
