// Scoring rows allocates nothing in a program that links the library.

#include "allocations.h"

int main(void) {
  require_scoring_without_allocations();
  return 0;
}
