/* A program written to LightGBM's documented C API. It prints what it finds, a line of numbers for each step, and the
   test compares that between the stock library and ours. */

#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Handle;
enum { FLOAT32, FLOAT64, INT32, INT64 };
enum { NORMAL, RAW, LEAVES, CONTRIBUTIONS };

const char *LGBM_GetLastError(void);
int LGBM_RegisterLogCallback(void (*)(const char *));
int LGBM_GetSampleCount(int32_t, const char *, int *);
int LGBM_SampleIndices(int32_t, const char *, void *, int32_t *);
int LGBM_DatasetCreateFromMat(const void *, int, int32_t, int32_t, int, const char *, Handle, Handle *);
int LGBM_DatasetCreateFromSampledColumn(double **, int **, int32_t, const int *, int32_t, int32_t, int64_t,
                                        const char *, Handle *);
int LGBM_DatasetCreateByReference(Handle, int64_t, Handle *);
int LGBM_DatasetSerializeReferenceToBinary(Handle, Handle *, int32_t *);
int LGBM_DatasetCreateFromSerializedReference(const void *, int32_t, int64_t, int32_t, const char *, Handle *);
int LGBM_ByteBufferGetAt(Handle, int32_t, uint8_t *);
int LGBM_ByteBufferFree(Handle);
int LGBM_DatasetInitStreaming(Handle, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t);
int LGBM_DatasetPushRows(Handle, const void *, int, int32_t, int32_t, int32_t);
int LGBM_DatasetPushRowsByCSR(Handle, const void *, int, const int32_t *, const void *, int, int64_t, int64_t, int64_t,
                              int64_t);
int LGBM_DatasetPushRowsWithMetadata(Handle, const void *, int, int32_t, int32_t, int32_t, const float *,
                                     const float *, const double *, const int32_t *, int32_t);
int LGBM_DatasetPushRowsByCSRWithMetadata(Handle, const void *, int, const int32_t *, const void *, int, int64_t,
                                          int64_t, int64_t, const float *, const float *, const double *,
                                          const int32_t *, int32_t);
int LGBM_DatasetMarkFinished(Handle);
int LGBM_DatasetSetField(Handle, const char *, const void *, int, int);
int LGBM_DatasetGetField(Handle, const char *, int *, const void **, int *);
int LGBM_DatasetFree(Handle);
int LGBM_BoosterCreate(Handle, const char *, Handle *);
int LGBM_BoosterAddValidData(Handle, Handle);
int LGBM_BoosterUpdateOneIter(Handle, int *);
int LGBM_BoosterGetEval(Handle, int, int *, double *);
int LGBM_BoosterGetEvalNames(Handle, int, int *, size_t, size_t *, char **);
int LGBM_BoosterGetPredict(Handle, int, int64_t *, double *);
int LGBM_BoosterSaveModelToString(Handle, int, int, int, int64_t, int64_t *, char *);
int LGBM_BoosterLoadModelFromString(const char *, int *, Handle *);
int LGBM_BoosterCalcNumPredict(Handle, int, int, int, int, int64_t *);
int LGBM_BoosterPredictForMats(Handle, const void **, int, int32_t, int32_t, int, int, int, const char *, int64_t *,
                               double *);
int LGBM_BoosterPredictForMatSingleRow(Handle, const void *, int, int, int, int, int, int, const char *, int64_t *,
                                       double *);
int LGBM_BoosterPredictForCSRSingleRow(Handle, const void *, int, const int32_t *, const void *, int, int64_t, int64_t,
                                       int64_t, int, int, int, const char *, int64_t *, double *);
int LGBM_BoosterPredictForMatSingleRowFastInit(Handle, int, int, int, int, int32_t, const char *, Handle *);
int LGBM_BoosterPredictForMatSingleRowFast(Handle, const void *, int64_t *, double *);
int LGBM_BoosterPredictForCSRSingleRowFastInit(Handle, int, int, int, int, int64_t, const char *, Handle *);
int LGBM_BoosterPredictForCSRSingleRowFast(Handle, const void *, int, const int32_t *, const void *, int64_t, int64_t,
                                           int64_t *, double *);
int LGBM_FastConfigFree(Handle);
int LGBM_BoosterFree(Handle);

#define REQUIRE(holds) \
    do { \
        if (!(holds)) { \
            fprintf(stderr, "line %d: %s\n", __LINE__, LGBM_GetLastError()); \
            exit(1); \
        } \
    } while (0)
#define OK(call) REQUIRE((call) == 0)

enum { ROWS = 400, HALF = ROWS / 2, COLS = 3, CLASSES = 3, SAMPLED = 150 };
static const char *PARAMS = "objective=multiclass num_class=3 num_leaves=4 metric=multi_logloss,multi_error "
                            "bin_construct_sample_cnt=150 num_threads=1 verbose=-1";

static double x[ROWS][COLS], out[ROWS * CLASSES];
static float labels[ROWS], weights[ROWS];
static int32_t queries[ROWS], indices[ROWS * COLS];
static int64_t offsets[ROWS + 1];
static Handle streamed;
static char logged[256];

static void show(const char *step, const double *values, int64_t len) {
    printf("%s", step);
    for (int64_t at = 0; at < len; at++) printf(" %.12g", values[at]);
    printf("\n");
}

static void make_rows(void) {
    uint32_t state = 1;
    for (int row = 0; row < ROWS; row++) {
        for (int col = 0; col < COLS; col++) {
            state = state * 1664525 + 1013904223;
            x[row][col] = (state >> 8) / 8388608.0 - 1;
            indices[row * COLS + col] = col;
        }
        labels[row] = (x[row][0] > 0.2) + (x[row][1] + x[row][2] * (row % 3) > 0);
        weights[row] = 0.5f + (state >> 4 & 1023) / 1024.0f;
        queries[row] = 9 - row / 50;
        offsets[row + 1] = (row + 1) * COLS;
    }
}

static Handle from_samples(void) {
    static double values[COLS][SAMPLED];
    int32_t rows[SAMPLED], len;
    int count, places[SAMPLED], counts[COLS], *each_places[COLS];
    double *each_values[COLS];
    OK(LGBM_GetSampleCount(ROWS, PARAMS, &count));
    OK(LGBM_SampleIndices(ROWS, PARAMS, rows, &len));
    REQUIRE(count == SAMPLED && len == SAMPLED);
    for (int col = 0; col < COLS; col++) {
        for (int at = 0; at < SAMPLED; at++) values[col][at] = x[rows[at]][col], places[at] = at;
        each_values[col] = values[col], each_places[col] = places, counts[col] = SAMPLED;
    }
    Handle data;
    OK(LGBM_DatasetCreateFromSampledColumn(each_values, each_places, COLS, counts, SAMPLED, ROWS, ROWS, PARAMS, &data));
    OK(LGBM_DatasetPushRows(data, x, FLOAT64, HALF, COLS, 0));
    OK(LGBM_DatasetPushRowsByCSR(data, offsets + HALF, INT64, indices, x, FLOAT64, HALF + 1, ROWS * COLS, COLS, HALF));
    OK(LGBM_DatasetSetField(data, "label", labels, ROWS, FLOAT32));
    OK(LGBM_DatasetSetField(data, "weight", weights, ROWS, FLOAT32));
    return data;
}

static void *push_second_half(void *scores) {
    OK(LGBM_DatasetPushRowsByCSRWithMetadata(streamed, offsets + HALF, INT64, indices, x, FLOAT64, HALF + 1,
                                             ROWS * COLS, HALF, labels + HALF, weights + HALF, scores, queries + HALF,
                                             1));
    return NULL;
}

/* The second half comes first, from another thread. */
static void stream(Handle reference) {
    Handle buffer;
    int32_t len;
    OK(LGBM_DatasetSerializeReferenceToBinary(reference, &buffer, &len));
    uint8_t *bytes = malloc(len);
    for (int32_t at = 0; at < len; at++) OK(LGBM_ByteBufferGetAt(buffer, at, bytes + at));
    OK(LGBM_DatasetCreateFromSerializedReference(bytes, len, ROWS, CLASSES, PARAMS, &streamed));
    OK(LGBM_ByteBufferFree(buffer));
    free(bytes);

    double scores[HALF * CLASSES];
    for (int at = 0; at < HALF * CLASSES; at++) scores[at] = sin(at) / 4;
    OK(LGBM_DatasetInitStreaming(streamed, 1, 0, 1, CLASSES, 2, -1));
    pthread_t thread;
    OK(pthread_create(&thread, NULL, push_second_half, scores) || pthread_join(thread, NULL));
    OK(LGBM_DatasetPushRowsWithMetadata(streamed, x, FLOAT64, HALF, COLS, 0, labels, weights, scores, queries, 0));
    OK(LGBM_DatasetMarkFinished(streamed));

    int groups, type;
    const int32_t *boundaries;
    OK(LGBM_DatasetGetField(streamed, "group", &groups, (const void **)&boundaries, &type));
    REQUIRE(type == INT32 && groups == 9 && boundaries[1] == 50 && boundaries[8] == ROWS);
}

static Handle trained(Handle data, Handle *others, int count) {
    Handle booster;
    OK(LGBM_BoosterCreate(data, PARAMS, &booster));
    for (int at = 0; at < count; at++) OK(LGBM_BoosterAddValidData(booster, others[at]));
    int is_barren, metrics;
    for (int round = 0; round < 6; round++) OK(LGBM_BoosterUpdateOneIter(booster, &is_barren) || is_barren);
    for (int set = 0; set <= count; set++) {
        int64_t len;
        OK(LGBM_BoosterGetEval(booster, set, &metrics, out));
        show("metrics", out, metrics);
        OK(LGBM_BoosterGetPredict(booster, set, &len, out));
        show("scores", out, len);
    }
    char name[8], *slots[] = {name};
    size_t longest;
    OK(LGBM_BoosterGetEvalNames(booster, 1, &metrics, sizeof name, &longest, slots));
    REQUIRE(metrics == 2 && longest == sizeof "multi_logloss" && strcmp(name, "multi_l") == 0);
    return booster;
}

static Handle reloaded(Handle booster) {
    int64_t len;
    char untouched = '?';
    OK(LGBM_BoosterSaveModelToString(booster, 0, -1, 0, 1, &len, &untouched));
    char *text = malloc(len);
    OK(LGBM_BoosterSaveModelToString(booster, 0, -1, 0, len, &len, text));
    REQUIRE(untouched == '?' && (int64_t)strlen(text) + 1 == len);
    Handle loaded;
    int rounds;
    OK(LGBM_BoosterLoadModelFromString(text, &rounds, &loaded) || rounds != 6);
    free(text);
    return loaded;
}

static void predict(Handle booster) {
    const void *rows[] = {x[7], x[3]};
    int64_t len, expected;
    Handle fast;
    for (int type = NORMAL; type <= CONTRIBUTIONS; type++) {
        OK(LGBM_BoosterCalcNumPredict(booster, 2, type, 1, 3, &expected));
        OK(LGBM_BoosterPredictForMats(booster, rows, FLOAT64, 2, COLS, type, 1, 3, "", &len, out) || len != expected);
        show("rows", out, len);
        OK(LGBM_BoosterPredictForMatSingleRow(booster, x[5], FLOAT64, COLS, 1, type, 1, 3, "", &len, out));
        show("row", out, len);
        OK(LGBM_BoosterPredictForCSRSingleRow(booster, offsets + 9, INT64, indices, x, FLOAT64, 2, ROWS * COLS, COLS,
                                              type, 1, 3, "", &len, out));
        show("sparse-row", out, len);
        OK(LGBM_BoosterPredictForMatSingleRowFastInit(booster, type, 1, 3, FLOAT32, COLS, "", &fast));
        OK(LGBM_BoosterPredictForMatSingleRowFast(fast, weights, &len, out) || LGBM_FastConfigFree(fast));
        show("fast-row", out, len);
    }
    /* Stock mixes up these three arguments, so they are all alike. */
    OK(LGBM_BoosterPredictForCSRSingleRowFastInit(booster, RAW, 1, 1, FLOAT64, COLS, "", &fast));
    OK(LGBM_BoosterPredictForCSRSingleRowFast(fast, offsets, INT64, indices, x, 2, COLS, &len, out));
    OK(LGBM_FastConfigFree(fast));
    show("fast-sparse-row", out, len);
    OK(LGBM_BoosterPredictForMats(booster, rows, FLOAT64, 2, 1, RAW, 0, 0, "predict_disable_shape_check=true", &len, out));
    show("narrow-rows", out, len);
    REQUIRE(LGBM_BoosterPredictForMats(booster, rows, FLOAT64, 2, 1, RAW, 0, 0, "", &len, out) == -1);
    REQUIRE(strstr(LGBM_GetLastError(), "The number of features in data (1)"));
}

static void note(const char *piece) {
    size_t len = strlen(logged);
    snprintf(logged + len, sizeof logged - len, "<%s>", piece);
}

int main(void) {
    make_rows();
    Handle data = from_samples(), others[3];
    OK(LGBM_DatasetCreateFromMat(x, FLOAT64, ROWS, COLS, 1, PARAMS, NULL, &others[0]));
    OK(LGBM_DatasetCreateByReference(others[0], HALF, &others[1]));
    OK(LGBM_DatasetPushRows(others[1], x[HALF], FLOAT64, HALF, COLS, 0));
    stream(data);
    others[2] = streamed;
    Handle booster = trained(data, others, 3), loaded = reloaded(booster);
    predict(loaded);
    OK(LGBM_BoosterFree(booster) || LGBM_BoosterFree(loaded) || LGBM_DatasetFree(data));
    for (int at = 0; at < 3; at++) OK(LGBM_DatasetFree(others[at]));

    int count;
    OK(LGBM_RegisterLogCallback(note) || LGBM_GetSampleCount(5, "verbose=0 colour=red", &count));
    REQUIRE(strcmp(logged, "<[LightGBM] [Warning] ><Unknown parameter: colour><\n>") == 0);
    return 0;
}
