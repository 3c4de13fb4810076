// A host that loads the library as a plug-in, trains on two threads and unloads it, over and over.

#include "plugin.h"

#include <pthread.h>
#include <unistd.h>

#include "step_model.h"

static void *use_and_unload(void *path) {
  library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  REQUIRE(library != NULL);
  FerroModel *model = train_step_model();
  require_step_scores(model);
  API(ferro_model_free)(model);
  // A message gives this thread something to destroy when it ends, after the unloading.
  REQUIRE(API(ferro_model_load)(NULL, &model) == FERRO_ERROR_ARGUMENT);
  REQUIRE(dlclose(library) == 0);
  // The idle workers are still in the library's code, so it must not really have gone.
  void *remains = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
  REQUIRE(remains != NULL && dlclose(remains) == 0);
  return NULL;
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  // A hang becomes a failure.
  alarm(120);
  for (int cycle = 0; cycle < 5; ++cycle) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, use_and_unload, argv[1]) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
  }
  use_and_unload(argv[1]);
  return 0;
}
