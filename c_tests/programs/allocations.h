// Checks that scoring rows allocates nothing, even in a thread's first call. Its allocator replaces glibc's.

#include <errno.h>
#include <pthread.h>

#include "step_model.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

// For each thread, as the library's idle workers are free to allocate.
static __thread size_t allocations;

static void *counted(void *memory) {
  ++allocations;
  return memory;
}

void *malloc(size_t size) { return counted(__libc_malloc(size)); }
void *calloc(size_t count, size_t size) { return counted(__libc_calloc(count, size)); }
void *realloc(void *memory, size_t size) { return counted(__libc_realloc(memory, size)); }

int posix_memalign(void **memory, size_t alignment, size_t size) {
  *memory = counted(__libc_memalign(alignment, size));
  return *memory ? 0 : ENOMEM;
}

static void *score_without_allocating(void *model) {
  // Under dlopen this is a look-up, and a thread's first one may allocate for the loader itself.
  (void)API(ferro_version);
  const size_t before = allocations;
  for (int call = 0; call < 100; ++call) require_step_scores(model);
  // So many rows take the other engine.
  enum { MANY = 600 };
  float rows[MANY][COLS] = {{0}};
  double scores[MANY];
  rows[MANY - 1][0] = 50;
  REQUIRE(API(ferro_model_predict_rows)(model, &rows[0][0], MANY, COLS, scores, MANY) == FERRO_OK);
  REQUIRE(scores[0] < 1 && scores[MANY - 1] > 9);
  REQUIRE(allocations == before);
  return NULL;
}

static void require_scoring_without_allocations(void) {
  const size_t before = allocations;
  FerroModel *model = train_step_model();
  // Otherwise the library's allocations are not being seen at all.
  REQUIRE(allocations > before + 20);
  score_without_allocating(model);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, score_without_allocating, model) == 0);
  REQUIRE(pthread_join(thread, NULL) == 0);
  API(ferro_model_free)(model);
}
