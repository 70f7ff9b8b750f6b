// Preloaded, it makes the kernel look like one before Linux 6.13, which lacks MADV_GUARD_INSTALL.
#include <cerrno>
#include <cstddef>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" int madvise(void *start, size_t length, int advice) {
  if (advice == 102)
    return errno = EINVAL, -1;
  return syscall(SYS_madvise, start, length, advice);
}
