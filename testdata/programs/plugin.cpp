// A pass plugin with one bug of each kind that Debian's builds cannot show. Each strikes at an `arith.muli`.
//   mlir-opt --load-pass-plugin=plugin.so --pass-pipeline='builtin.module(func.func(bug{kind=assert}))'
#undef NDEBUG
#include <atomic>
#include <cassert>
#include <cstring>
#include <ctime>
#include <link.h>
#include <malloc.h>
#include <mutex>
#include <random>
#include <stdexcept>
#include <thread>
#include <unistd.h>

#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using mlir::Operation;

namespace bugs {

std::mutex cacheLock;

void checkOperands(Operation *op) { assert(op->getNumOperands() == 1 && "expected a unary operation"); }

void fault(Operation *) { *static_cast<volatile int *>(nullptr) = 0; }

void otherFault(Operation *) { *static_cast<volatile int *>(nullptr) = 1; }

void loadModule(int depth);

void loadImports(int depth) { loadModule(depth + 1); }

void loadModule(int depth) {
  std::lock_guard<std::mutex> guard(cacheLock);
  if (depth == 0)
    loadImports(depth);
}

int descend(int depth) {
  volatile char frame[256] = {};
  return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

void hoard() {
  for (;;)
    memset(malloc(1 << 20), 1, 1 << 20);
}

void spin(double seconds) {
  for (clock_t start = clock(); clock() - start < seconds * CLOCKS_PER_SEC;) {
  }
}

// Returns once another thread holds the loader's lock, for good.
void jamLoader() {
  static std::atomic<bool> isJammed;
  auto hold = [](dl_phdr_info *, size_t, void *) { return isJammed = true, int(sleep(1000)); };
  std::thread([=] { dl_iterate_phdr(hold, nullptr); }).detach();
  while (!isJammed)
    usleep(100);
}

// While the runtime tells of it, another thread throws too.
struct Contested : std::exception {
  const char *what() const noexcept override {
    std::thread([] { throw std::runtime_error("the second"); }).detach();
    usleep(200000);
    return "the first";
  }
};

// glibc keeps its lists at the start of a freed block, and does not overwrite the last word under MALLOC_PERTURB_.
struct Node {
  long before[4];
  volatile int *count;
  long after[2];
};

void retire(Node *node) { delete node; }

volatile int *countOf(Node *node) { return node->count; }

void bump(volatile int *count) { ++*count; }

void clear(volatile int *count) { *count = 0; }

// Reads a pointer from a freed node. Unless `alwaysWrites`, it writes there only if the memory has been used again.
void useRetired(bool isReused, bool bumps, bool alwaysWrites = false) {
  static int count;
  Node *node = new Node{{}, &count, {}};
  // The allocator may have given it a larger block, which only a request of that size gets again.
  size_t size = malloc_usable_size(node);
  retire(node);
  // It may also hand out a few other blocks first.
  for (int blocks = 0; isReused && blocks < 64; ++blocks)
    memset(new char[size], 0x41, size);
  volatile int *stale = countOf(node);
  if (isReused || alwaysWrites)
    bumps ? bump(stale) : clear(stale);
}

// glibc notices only at exit.
void overrun() {
  static char *name;
  if (name)
    return;
  name = static_cast<char *>(malloc(2008));
  memset(name, 0x40, 2016 + 1);
  atexit([] { free(name); });
}

int countNamed(Operation *root, llvm::StringRef name) {
  int found = 0;
  root->walk([&](Operation *op) { found += op->getName().getStringRef() == name; });
  return found;
}

void strike(llvm::StringRef kind, Operation *op) {
  int additions = countNamed(op->getParentOp(), "arith.addi");
  if (kind == "assert")
    checkOperands(op);
  if (kind == "unreachable")
    llvm::llvm_unreachable_internal("unknown multiplication", __FILE__, __LINE__);
  if (kind == "throw")
    throw std::runtime_error("no such product");
  if (kind == "throw-twice")
    throw Contested();
  if (kind == "deadlock")
    loadModule(0);
  if (kind == "overflow")
    descend(0);
  if (kind == "wild")
    reinterpret_cast<void (*)()>(0x20)();
  if (kind == "hoard")
    hoard();
  if (kind == "sleep")
    sleep(1000);
  // Without an addition it is merely slow, in the same loop.
  if (kind == "slow")
    spin(additions ? 1000 : 0.7);
  // Without an addition it fails far less often.
  if (kind == "flaky" && std::random_device()() % 100 < (additions ? 60u : 3u))
    fault(op);
  // Only a worker thread shows it.
  if (kind == "race" && gettid() != getpid())
    fault(op);
  if (kind == "two")
    additions ? fault(op) : otherFault(op);
  // Where it crashes depends on what else there is, and without an addition it does not.
  if (kind == "stale")
    useRetired(additions, countNamed(op->getParentOp(), "arith.subi"));
  // In a small function the freed node keeps its content, unless the allocator is told to overwrite it.
  if (kind == "dangling")
    useRetired(additions >= 40, true, true);
  // Without an addition the misuse does no harm, and another bug strikes.
  if (kind == "mixed") {
    useRetired(additions, false);
    otherFault(op);
  }
  if (kind == "twice") {
    Node *node = new Node{};
    retire(node);
    retire(node);
  }
  if (kind == "overrun")
    overrun();
  if (kind == "harmless") {
    useRetired(false, false);
    if (additions)
      fault(op);
  }
  if (kind == "printed") {
    llvm::outs() << "about to fail\n";
    fault(op);
  }
  if (kind == "late") {
    spin(0.8);
    fault(op);
  }
  if (kind == "flood") {
    std::string line(1 << 20, 'x');
    for (int i = 0; i < 64; ++i)
      llvm::errs() << line << "\n";
    checkOperands(op);
  }
  if (kind == "loader") {
    jamLoader();
    fault(op);
  }
  if (kind == "litter") {
    if (fork() == 0)
      sleep(1000);
    fault(op);
  }
}

struct Bug : mlir::PassWrapper<Bug, mlir::OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Bug)
  Bug() = default;
  Bug(const Bug &other) : PassWrapper(other) {}
  llvm::StringRef getArgument() const override { return "bug"; }
  Option<std::string> kind{*this, "kind"};

  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      if (op->getName().getStringRef() == "arith.muli")
        strike(kind, op);
    });
  }
};

} // namespace bugs

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "bugs", "1", [] { mlir::PassRegistration<bugs::Bug>(); }};
}
