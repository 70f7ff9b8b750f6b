// Preloaded, it makes the kernel look like one with version VERSION of Landlock. With 0 it has none.
#include <cerrno>
#include <dlfcn.h>

extern "C" long syscall(long number, long a, long b, long c, long d, long e, long f) {
  static auto real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  const long createRuleset = 444, askForVersion = 1;
  if (number != createRuleset)
    return real(number, a, b, c, d, e, f);
  if (VERSION == 0)
    return errno = ENOSYS, -1;
  if ((int)c == askForVersion)
    return VERSION;
  // The first version knows 13 rights, and each of the next two one more. None of them has other kinds of rule.
  auto *handled = (const unsigned long *)a;
  if (handled[0] >> (12 + VERSION) || (b > 8 && handled[1]) || (b > 16 && handled[2]))
    return errno = EINVAL, -1;
  return real(number, a, b, c);
}
