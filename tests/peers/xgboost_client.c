/* A program written to XGBoost's C API, with the calls that its Python package never makes. It prints what it finds, which
 * must be the same on either library. */

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef void *Handle;
typedef struct {
  size_t rows, cols;
  int64_t *offsets;
  float *labels, *weights;
  int *indices;
  float *values;
} Batch;

const char *XGBGetLastError(void);
int XGDMatrixCreateFromMat(const float *, uint64_t, uint64_t, float, Handle *);
int XGDMatrixCreateFromDataIter(void *, int (*)(void *, int (*)(void *, Batch), void *), const char *, float, Handle *);
int XGDMatrixSetFloatInfo(Handle, const char *, const float *, uint64_t);
int XGDMatrixSetUIntInfo(Handle, const char *, const unsigned *, uint64_t);
int XGDMatrixSetDenseInfo(Handle, const char *, const void *, uint64_t, int);
int XGDMatrixGetFloatInfo(Handle, const char *, uint64_t *, const float **);
int XGDMatrixGetUIntInfo(Handle, const char *, uint64_t *, const unsigned **);
int XGDMatrixSliceDMatrix(Handle, const int *, uint64_t, Handle *);
int XGDMatrixNumNonMissing(Handle, uint64_t *);
int XGDMatrixFree(Handle);
int XGBoosterCreate(const Handle *, uint64_t, Handle *);
int XGBoosterSetParam(Handle, const char *, const char *);
int XGBoosterUpdateOneIter(Handle, int, Handle);
int XGBoosterBoostOneIter(Handle, Handle, float *, float *, uint64_t);
int XGBoosterEvalOneIter(Handle, int, Handle *, const char **, uint64_t, const char **);
int XGBoosterPredict(Handle, Handle, int, unsigned, int, uint64_t *, const float **);
int XGBoosterDumpModelWithFeatures(Handle, int, const char **, const char **, int, uint64_t *, const char ***);
int XGBoosterSlice(Handle, int, int, int, Handle *);
int XGBoosterSaveModel(Handle, const char *);
int XGBoosterLoadModel(Handle, const char *);
int XGBoosterFree(Handle);

#define CHECK(call) \
  if (call) fprintf(stderr, "line %d: %s\n", __LINE__, XGBGetLastError()), exit(1)

enum { ROWS = 60, COLS = 3 };
static float x[ROWS * COLS], y[ROWS];

static void print(const char *name, const float *values, uint64_t len) {
  printf("%s", name);
  for (uint64_t at = 0; at < len; at++) printf(" %.6f", values[at]);
  printf("\n");
}

/* Gives the rows in two batches. */
static int next_batch(void *done, int (*take)(void *, Batch), void *holder) {
  int64_t offsets[ROWS / 2 + 1];
  int indices[ROWS / 2 * COLS], first = *(int *)done;
  if (first == ROWS) return 0;
  for (int row = 0; row <= ROWS / 2; row++) offsets[row] = row * COLS;
  for (int at = 0; at < ROWS / 2 * COLS; at++) indices[at] = at % COLS;
  CHECK(take(holder, (Batch){ROWS / 2, COLS, offsets, y + first, NULL, indices, x + first * COLS}));
  *(int *)done += ROWS / 2;
  return 1;
}

int main(int argc, char **argv) {
  Handle train, batched, part, booster, loaded, slice;
  const float *values;
  const char *text, **dumps;
  const unsigned *starts, sizes[] = {2, 1};
  uint64_t len;
  int done = 0;
  float gradients[ROWS], hessians[ROWS];
  if (argc != 2) return 2;

  for (int at = 0; at < ROWS * COLS; at++) x[at] = at % 13 == 5 ? -1 : (at * at + 3 * at) % (7 + 4 * (at % COLS));
  for (int row = 0; row < ROWS; row++) y[row] = x[row * COLS] * 0.7f + x[row * COLS + 2] * 0.31f + sinf(row);
  CHECK(XGDMatrixCreateFromMat(x, ROWS, COLS, -1, &train));
  CHECK(XGDMatrixSetFloatInfo(train, "label", y, ROWS));
  CHECK(XGDMatrixCreateFromDataIter(&done, next_batch, NULL, -1, &batched));
  CHECK(XGDMatrixNumNonMissing(batched, &len));
  printf("present %d\n", (int)len);

  CHECK(XGDMatrixSliceDMatrix(train, (int[]){7, 7, 0}, 3, &part));
  CHECK(XGDMatrixSetUIntInfo(part, "group", sizes, 2));
  CHECK(XGDMatrixSetDenseInfo(part, "base_margin", (double[]){1, 2, 3}, 3, 2));
  CHECK(XGDMatrixGetUIntInfo(part, "group_ptr", &len, &starts));
  printf("groups %d %u\n", (int)len, starts[1]);
  CHECK(XGDMatrixGetFloatInfo(part, "label", &len, &values));
  print("labels", values, len);

  CHECK(XGBoosterCreate(&train, 1, &booster));
  CHECK(XGBoosterSetParam(booster, "max_depth", "2"));
  for (int round = 0; round < 3; round++) CHECK(XGBoosterUpdateOneIter(booster, round, train));
  CHECK(XGBoosterPredict(booster, train, 1, 0, 1, &len, &values));
  for (int row = 0; row < ROWS; row++) gradients[row] = values[row] - y[row], hessians[row] = 2;
  CHECK(XGBoosterBoostOneIter(booster, train, gradients, hessians, ROWS));
  CHECK(XGDMatrixFree(train));
  CHECK(XGBoosterEvalOneIter(booster, 3, &batched, (const char *[]){"batched"}, 1, &text));
  printf("%s\n", text);

  CHECK(XGBoosterSaveModel(booster, argv[1]));
  CHECK(XGBoosterCreate(NULL, 0, &loaded));
  CHECK(XGBoosterLoadModel(loaded, argv[1]));
  for (int kind = 0; kind < 6; kind++) {
    CHECK(XGBoosterPredict(loaded, part, (int[]){0, 1, 2, 4, 12, 16}[kind], 3, 0, &len, &values));
    print("predicted", values, len);
  }
  const char *names[] = {"a", "b", "c"}, *types[] = {"int", "q", "float"};
  CHECK(XGBoosterDumpModelWithFeatures(loaded, COLS, names, types, 1, &len, &dumps));
  printf("%s", dumps[len - 1]);

  printf("past the end %d\n", XGBoosterSlice(loaded, 2, 9, 1, &slice));
  printf("no handle %d\n", XGBoosterUpdateOneIter(NULL, 0, part));
  CHECK(XGBoosterFree(booster) || XGBoosterFree(loaded) || XGDMatrixFree(part) || XGDMatrixFree(batched));
  return 0;
}
