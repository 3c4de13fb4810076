// Preloaded, this tries refusing each great allocation that libferroboost makes, in a forked child, and goes on.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

// What the test sets and reads. A child must end with _exit, and its status is 0 if it got an error for memory.
size_t least_refused = SIZE_MAX, refusals, failures;
int is_child;

// Each chain of calls is tried once.
static int is_new(void) {
  static uintptr_t seen[1 << 12];
  static size_t count;
  void *frames[8];
  uintptr_t hash = 0;
  for (int depth = backtrace(frames, 8); depth > 0; --depth) hash = hash * 31 + (uintptr_t)frames[depth - 1];
  for (size_t at = 0; at < count; ++at) {
    if (seen[at] == hash) return 0;
  }
  seen[count++ % (1 << 12)] = hash;
  return 1;
}

static int is_refused(size_t size, void *caller) {
  Dl_info from;
  if (size < least_refused || is_child || !dladdr(caller, &from) || !strstr(from.dli_fname, "libferroboost")) return 0;
  if (!is_new()) return 0;
  const pid_t child = fork();
  if (child == 0) return is_child = 1;
  int status = 1;
  waitpid(child, &status, 0);
  ++refusals;
  failures += status != 0;
  return 0;
}

#define UNLESS_REFUSED(size, call) (is_refused(size, __builtin_return_address(0)) ? NULL : call)

void *malloc(size_t size) { return UNLESS_REFUSED(size, __libc_malloc(size)); }
void *calloc(size_t count, size_t size) { return UNLESS_REFUSED(count * size, __libc_calloc(count, size)); }
void *realloc(void *memory, size_t size) { return UNLESS_REFUSED(size, __libc_realloc(memory, size)); }

int posix_memalign(void **memory, size_t alignment, size_t size) {
  *memory = UNLESS_REFUSED(size, __libc_memalign(alignment, size));
  return *memory ? 0 : ENOMEM;
}
