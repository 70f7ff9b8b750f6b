#include <cassert>

[[gnu::always_inline]] inline int checkedCast(int kind) {
  assert(kind == 1 && "cast of an incompatible type");
  return kind;
}
