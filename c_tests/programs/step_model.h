// What the programs share: a model of a step, trained on enough values to keep two threads busy.

#include <stdio.h>
#include <stdlib.h>

#include "ferroboost.h"

// How a program reaches a function of the library.
#ifndef API
#define API(function) function
#endif

#define REQUIRE(condition) require(condition, #condition)

enum { ROWS = 50000, COLS = 2 };

static void require(int holds, const char *condition) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", condition);
  exit(EXIT_FAILURE);
}

// The label is 10 where the first column is 50 or more, and 0 elsewhere.
static FerroModel *train_step_model(void) {
  static float x[ROWS][COLS], y[ROWS];
  for (int row = 0; row < ROWS; ++row) {
    x[row][0] = (float)(row % 100);
    x[row][1] = (float)(row % 7);
    y[row] = row % 100 >= 50 ? 10.0f : 0.0f;
  }
  const char *params = "learning_rate=1 l2=0 threads=2";
  FerroMatrix *matrix;
  FerroDataset *dataset;
  FerroBooster *booster;
  FerroModel *model;
  REQUIRE(API(ferro_matrix_dense_view)(x, FERRO_F32, ROWS, COLS, COLS, 1, &matrix) == FERRO_OK);
  REQUIRE(API(ferro_dataset_new)(matrix, NULL, params, &dataset) == FERRO_OK);
  REQUIRE(API(ferro_dataset_set_labels)(dataset, y, ROWS) == FERRO_OK);
  REQUIRE(API(ferro_booster_new)(dataset, params, &booster) == FERRO_OK);
  REQUIRE(API(ferro_booster_train)(booster, 3) == FERRO_OK);
  REQUIRE(API(ferro_booster_model)(booster, &model) == FERRO_OK);
  API(ferro_matrix_free)(matrix);
  API(ferro_dataset_free)(dataset);
  API(ferro_booster_free)(booster);
  return model;
}

static void require_step_scores(const FerroModel *model) {
  const float floats[] = {49, 3, 50, 3};
  const double doubles[] = {49, 3, 50, 3};
  double scores[4];
  REQUIRE(API(ferro_model_predict_rows)(model, floats, 2, COLS, scores, 2) == FERRO_OK);
  REQUIRE(API(ferro_model_predict_rows_f64)(model, doubles, 2, COLS, scores + 2, 2) == FERRO_OK);
  for (int at = 0; at < 4; ++at) {
    const double error = scores[at] - (at % 2 ? 10 : 0);
    REQUIRE(error > -1e-4 && error < 1e-4);
  }
}
