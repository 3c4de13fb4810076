// Scoring rows allocates nothing under dlopen either, where a thread's first use of thread-local storage would.

#include "plugin.h"

#include "allocations.h"

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  REQUIRE(library != NULL);
  require_scoring_without_allocations();
  return 0;
}
