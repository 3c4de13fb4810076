// The library from plain C.

#include "step_model.h"

int main(void) {
  FerroModel *model = train_step_model();
  require_step_scores(model);
  ferro_model_free(model);
  return 0;
}
