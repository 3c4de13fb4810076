/* ferroboost: gradient-boosted trees. Generated from src/capi by cbindgen; do not edit. */

#ifndef FERROBOOST_H
#define FERROBOOST_H

#include <stddef.h>
#include <stdint.h>

// Rules for every call
//
// Status.    A call that can fail returns FERRO_OK or a FERRO_ERROR_* code, and ferro_last_error() has the message.
//            A failed call changes no handle and writes no result. No call throws or prints, and bad input
//            never aborts. A lack of memory is an error too, but for the few cases in docs/training.md.
// Pointers.  A handle is live or NULL. An array has the length given with it, and may be NULL if that is 0. A string
//            is UTF-8 and ends in NUL. NULL where it is not allowed is an error.
// Ownership. Arguments are borrowed for the call only, but for the memory behind a matrix view and the user data of a
//            callback that a handle keeps. Each handle that a call gives you is freed with its _free function, in any
//            order. Those accept NULL.
// Buffers.   A result of unknown length goes to (out, capacity, needed). Unless `needed` is NULL, it receives the
//            length, in elements and with a string's NUL, even if the buffer is too small. Pass NULL and 0 to ask for
//            just that.
// Threads.   Any number of threads may use a handle through const pointers. A call that takes it non-const must have
//            it to itself. A forked child may go on using the handles that it inherits.
// Params.    `key=value` pairs separated by spaces; NULL is the same as "". docs/parameters.md lists the keys.

#define FERRO_VERSION_MAJOR 0
#define FERRO_VERSION_MINOR 1
#define FERRO_VERSION_PATCH 0

// Stands for the training set where the number of a validation set is asked for.
#define FERRO_TRAINING_SET SIZE_MAX

// A dense or sparse matrix, which never changes. Datasets and scoring take one of scalars, in any format.
typedef struct FerroMatrix FerroMatrix;
// Named columns of numbers or categories, as a data frame has.
typedef struct FerroFrame FerroFrame;
// The structures of the Arrow C data and stream interfaces, which your Arrow library defines.
typedef struct ArrowSchema FerroArrowSchema;
typedef struct ArrowArray FerroArrowArray;
typedef struct ArrowArrayStream FerroArrowStream;
// Binned rows with their labels, to train or validate on.
typedef struct FerroDataset FerroDataset;
// A dataset that is being made from batches of rows.
typedef struct FerroDatasetBuilder FerroDatasetBuilder;
// Where a worker waits for its neighbour to connect.
typedef struct FerroListener FerroListener;
// One worker's end of a group that trains one model together.
typedef struct FerroGroup FerroGroup;
// A training run.
typedef struct FerroBooster FerroBooster;
// Stops training from any thread.
typedef struct FerroCancelToken FerroCancelToken;
// All that a booster needs, besides its data, to go on as if it had never stopped.
typedef struct FerroCheckpoint FerroCheckpoint;
// A booster for each fold of a dataset, trained in step.
typedef struct FerroCrossValidation FerroCrossValidation;
// A trained model, which never changes.
typedef struct FerroModel FerroModel;
// The bins of one feature.
typedef struct FerroBinMapper FerroBinMapper;
// A bin column that is being filled.
typedef struct FerroBinColumnBuilder FerroBinColumnBuilder;
// One bin for each row.
typedef struct FerroBinColumn FerroBinColumn;
// The rows of a bin column, in order, as one feature sees them.
typedef struct FerroBinIterator FerroBinIterator;
// The rows of a bin column that are outside its default bin, grouped by tree node.
typedef struct FerroOrderedBins FerroOrderedBins;
// The sums of gradients, hessians and rows in each bin of a column.
typedef struct FerroHistogram FerroHistogram;
// The rows of one page of a dataset, grouped by tree node.
typedef struct FerroPartitioner FerroPartitioner;
// One query's documents, ranked by score.
typedef struct FerroQuery FerroQuery;
// A node for graphs. Several handles and graphs may share one, and a change through any of them changes it for all.
typedef struct FerroModule FerroModule;
// Modules joined by edges.
typedef struct FerroGraph FerroGraph;
// The training of a graph on some data.
typedef struct FerroGraphTrainer FerroGraphTrainer;


// The call succeeded.
#define FERRO_OK 0

// An argument is NULL, out of range or of the wrong length.
#define FERRO_ERROR_ARGUMENT 1

// A parameter is unknown, malformed, out of range or at odds with another.
#define FERRO_ERROR_PARAMETER 2

// The data holds a value that can't be used.
#define FERRO_ERROR_DATA 3

// Stored bytes are cut, altered or of another kind.
#define FERRO_ERROR_FORMAT 4

// The request is understood, but this version can't honour it.
#define FERRO_ERROR_UNSUPPORTED 5

// The system refused memory or threads.
#define FERRO_ERROR_RESOURCES 6

// The output buffer is too small.
#define FERRO_ERROR_BUFFER 7

// A file could not be read or written.
#define FERRO_ERROR_IO 8

// A fault in the library. Free the handles that the call was changing, and please report the message.
#define FERRO_ERROR_INTERNAL 9

// The operation is not defined for operands of these kinds.
#define FERRO_ERROR_TYPE 10

// Sizes or nesting don't fit together.
#define FERRO_ERROR_SHAPE 11

// A sparse matrix stores other positions than the operation needs.
#define FERRO_ERROR_PATTERN 12

// A number in a matrix or a graph is outside what the operation allows.
#define FERRO_ERROR_VALUE 13

// The modules of a graph are not joined in a way that can run.
#define FERRO_ERROR_GRAPH 14

// The call needs another to come first.
#define FERRO_ERROR_STATE 15

// Your own objective, metric, module or source of batches reported a failure.
#define FERRO_ERROR_CALLBACK 16

// Another worker has failed, has gone, can't be reached or is not making the same calls.
#define FERRO_ERROR_GROUP 17

// The element type `float`.
#define FERRO_F32 1

// The element type `double`.
#define FERRO_F64 2

// The element type `int32_t`.
#define FERRO_I32 3

// The element type `int64_t`.
#define FERRO_I64 4

// The element type `int8_t`.
#define FERRO_I8 5

// The element type `int16_t`.
#define FERRO_I16 6

// The element type `uint8_t`.
#define FERRO_U8 7

// The element type `uint16_t`.
#define FERRO_U16 8

// The element type `uint32_t`.
#define FERRO_U32 9

// The element type `uint64_t`.
#define FERRO_U64 10

// The format with a row and a column for each entry.
#define FERRO_COO 1

// The format with row after row, and a column for each entry.
#define FERRO_CSR 2

// The format with column after column, and a row for each entry.
#define FERRO_CSC 3

// The format with every position of the main diagonal, and no other.
#define FERRO_DIAGONAL 4

// The format with every position, row after row.
#define FERRO_DENSE 5

// The sum of two matrices, on the union of their patterns.
#define FERRO_ADD 1

// The difference of two matrices, on the union of their patterns.
#define FERRO_SUB 2

// The product of two matrices, on the intersection of their patterns, or of a matrix and a scalar.
#define FERRO_MUL 3

// A matrix over a scalar, over a dense matrix, or over one with the same pattern.
#define FERRO_DIV 4

// A matrix's entries to the power of a scalar.
#define FERRO_POWER 5

// The reduction to the sum of the entries.
#define FERRO_SUM 1

// The reduction to the least entry, or NaN if any is.
#define FERRO_MIN 2

// The reduction to the greatest entry, or NaN if any is.
#define FERRO_MAX 3

// The reduction to the sum of the entries over their number.
#define FERRO_MEAN 4

// The reduction to the product of the entries.
#define FERRO_PRODUCT 5

// The entries of each row are taken together.
#define FERRO_PER_ROW 1

// The entries of each column are taken together.
#define FERRO_PER_COLUMN 2

// All the entries are taken together.
#define FERRO_PER_MATRIX 3

// Each entry is divided by its row's sum.
#define FERRO_NORMALISE_ROWS 1

// The entry at (i, j) is divided by the square roots of the sums of rows i and j.
#define FERRO_NORMALISE_SYMMETRIC 2

// Training may go on.
#define FERRO_STOP_NONE 0

// The watched metric has not improved for `early_stopping` rounds.
#define FERRO_STOP_EARLY_STOPPING 1

// `time_limit` is spent.
#define FERRO_STOP_TIME_LIMIT 2

// The cancel token is cancelled.
#define FERRO_STOP_CANCELLED 3

// The ratio t+ of `debias=pairwise`: the propensity of a click, relative to the first position.
#define FERRO_BIAS_CLICKED 0

// The ratio t- of `debias=pairwise`, for unclicked documents.
#define FERRO_BIAS_UNCLICKED 1

// The offset of `debias=additive`: what showing a document there adds to its score.
#define FERRO_BIAS_OFFSET 2

// A feature of ordered numbers; the infinities are ordinary values.
#define FERRO_NUMERIC 0

// A feature of whole numbers that name categories.
#define FERRO_CATEGORICAL 1

// Some rows, with what is known of each. Fields are as for the `ferro_dataset_set_` functions. One that is not given
// has the length 0, in every batch.
typedef struct FerroBatch {
  // The bytes of this struct, to which a later release may add fields.
  size_t size;
  // The features, for `ferro_dataset_from_batches`.
  const FerroMatrix *x;
  // The features, for `ferro_dataset_from_frames`.
  const FerroFrame *frame;
  // One or several for each row.
  const float *labels;
  // The length of `labels`.
  size_t labels_len;
  // One for each row.
  const float *weights;
  // The length of `weights`.
  size_t weights_len;
  // One for each row and output.
  const double *base_scores;
  // The length of `base_scores`.
  size_t base_scores_len;
  // One for each row. A query's rows must follow each other, but may lie in several batches.
  const uint64_t *query_ids;
  // The length of `query_ids`.
  size_t query_ids_len;
  // One for each row.
  const uint32_t *positions;
  // The length of `positions`.
  size_t positions_len;
} FerroBatch;

// Fills in `batch`, which is zeros but for its size, or leaves it so if the pass has no more. `index` counts the
// batches of a pass, so 0 means to start over. What it gives must stay valid until it is called again, or the dataset
// call returns.
//
// It runs on the thread of that call, and must not throw or jump out. It returns 0, or anything else to fail the call
// with FERRO_ERROR_CALLBACK.
typedef int (*FerroNextBatch)(size_t index, struct FerroBatch *batch, void *user_data);

// Replaces each of `values` by its sum over all the workers, as `MPI_Allreduce` does in place with `MPI_INT64_T` and
// `MPI_SUM`. Sums wrap round. `len` is the same on every worker, and fits an int.
//
// It runs on the thread that called the library, and must not call the library, throw or jump out. It returns 0, or
// anything else to fail the group. The time limit on its waits is yours to set.
typedef int (*FerroAllReduce)(int64_t *values, size_t len, void *user_data);

// Called once, when a handle no longer needs `user_data`: as it is freed, as the callback is replaced, or at once if
// the call that gave it fails. It must not use that handle, throw or jump out. NULL means that there is nothing to do.
typedef void (*FerroRelease)(void *user_data);

// Called on the training call's thread after each round. Returns 0 to go on, or anything else to end the call, which
// then succeeds. It may use the booster, and change it through a pointer of its own, but must not free it, throw or
// jump out.
typedef int (*FerroProgress)(const FerroBooster *booster, void *user_data);

// Where a curve is measured, and how to read it.
typedef struct FerroCurveInfo {
  // The number of a validation set, or FERRO_TRAINING_SET.
  size_t set;
  // 1 if a greater value means a better model; else 0.
  int higher_is_better;
} FerroCurveInfo;

// A set's raw scores, as your own objective or metric is given them. Its pointers are valid until that returns.
typedef struct FerroScored {
  // The bytes of this struct, to which a later release may add fields.
  size_t size;
  // The number of a validation set, or FERRO_TRAINING_SET.
  size_t set;
  // The set, to read its query ids and the like.
  const FerroDataset *data;
  // The number of rows.
  size_t rows;
  // The number of scores that a row has.
  size_t outputs;
  // What the link function would be applied to, rows by outputs.
  const double *scores;
  // The number of labels that a row has.
  size_t labels_per_row;
  // The labels, row by row.
  const float *labels;
  // Each row's weight, or NULL if the set has none.
  const float *weights;
} FerroScored;

// Writes the derivatives of each row's loss, rows by outputs, into arrays that start as 0. They must be finite and the
// hessians not negative. They may have any scale, and are used as they are, so apply any weights yourself.
//
// It runs once a round on the training call's thread, in the midst of that call: it must not use the handle that is
// being trained, throw or jump out. It returns 0, or anything else to fail the round with FERRO_ERROR_CALLBACK.
typedef int (*FerroObjective)(const struct FerroScored *at, double *gradients, double *hessians, void *user_data);

// Writes a metric's value on one set, which must not be NaN. It runs and returns as a `FerroObjective` does.
typedef int (*FerroMetric)(const struct FerroScored *at, double *value, void *user_data);

// Like `FerroProgress`, called after each round that every fold has.
typedef int (*FerroFoldProgress)(const FerroCrossValidation *validation, void *user_data);

// Which bins of a column a split sends left.
typedef struct FerroBinRule {
  // FERRO_NUMERIC or FERRO_CATEGORICAL.
  int kind;
  // For FERRO_NUMERIC, the bins from 0 to this one go left.
  size_t threshold;
  // For FERRO_CATEGORICAL, the `n_categories` bins listed here do.
  const size_t *categories;
  // The length of `categories`.
  size_t n_categories;
  // The last bin, that of missing values, goes left if this is not 0 and right if it is, whatever the above say.
  int missing_left;
} FerroBinRule;

// The part of a shared column that one feature owns: a raw bin, from `first` on, for each of its own but the default.
typedef struct FerroBinRange {
  // The first of its `bin_count - 1` raw bins.
  size_t first;
  // The number of the feature's own bins.
  size_t bin_count;
  // Its own bin wherever the raw one is outside the range.
  size_t default_bin;
} FerroBinRange;

// One row's bin.
typedef struct FerroRowBin {
  // As the column holds it.
  size_t raw;
  // As the iterator's feature numbers it.
  size_t own;
} FerroRowBin;

// The totals of the rows in one bin.
typedef struct FerroBinSums {
  // The sum of their gradients.
  double gradient;
  // The sum of their hessians.
  double hessian;
  // Their number.
  int64_t rows;
} FerroBinSums;

// A split of one node.
typedef struct FerroNodeSplit {
  // The leaf to split.
  size_t node;
  // The feature to split on.
  size_t feature;
  // Which of its bins go left.
  struct FerroBinRule rule;
} FerroNodeSplit;

// The first and second derivative of a row's loss.
typedef struct FerroGradientPair {
  // The first derivative.
  float gradient;
  // The second derivative.
  float hessian;
} FerroGradientPair;

// Two documents of a query, with different labels.
typedef struct FerroDocumentPair {
  // The one with the better label.
  size_t high;
  // The one with the worse.
  size_t low;
} FerroDocumentPair;

// The state of Unbiased LambdaMART during a round. Each array has a value for each tracked position.
typedef struct FerroPositionRatios {
  // The number of tracked positions.
  size_t positions;
  // t+, by which a pair is divided for the position of its document with the better label.
  const double *clicked;
  // t-, likewise for the worse.
  const double *unclicked;
  // The sums from which t+ is re-estimated.
  double *clicked_costs;
  // The sums from which t- is re-estimated.
  double *unclicked_costs;
} FerroPositionRatios;

// Row-major values that a callback is lent until it returns.
typedef struct FerroArray {
  // NULL if the array is not there or not wanted.
  double *values;
  // The number of rows.
  size_t rows;
  // The number of columns.
  size_t cols;
} FerroArray;

// What your own module is applied to. Only `forward` may write to any of it, and only to the output's values.
typedef struct FerroModuleCall {
  // The bytes of this struct, to which a later release may add fields.
  size_t size;
  // In the order of its edges. A sparse input is made dense.
  const struct FerroArray *inputs;
  // The number of inputs.
  size_t input_count;
  // The library keeps them, and so trains, saves and rolls them back.
  const struct FerroArray *parameters;
  // The number of parameters.
  size_t parameter_count;
  // Not there in `output_shape`.
  struct FerroArray output;
} FerroModuleCall;

// A type of module of your own. J stands for its Jacobian with respect to one input, and |J| for the magnitudes of that.
//
// The callbacks run on the thread that called the graph, and so on several at once if several call
// `ferro_graph_predict`. They must not throw or jump out. They return 0, or anything else to fail the call with
// FERRO_ERROR_CALLBACK. What they write starts as 0. Those from `destroy` on may be NULL.
typedef struct FerroModuleType {
  // sizeof(FerroModuleType).
  size_t size;
  // Names it in messages, pictures and saved graphs.
  const char *name;
  // The fewest inputs that it takes, at least 1.
  size_t min_inputs;
  // The most.
  size_t max_inputs;
  // Bit i is set if input i gets no gradient, as indices and labels don't.
  uint64_t constant_inputs;
  // Writes the rows and then the columns of the output.
  int (*output_shape)(void *user_data, const struct FerroModuleCall *call, size_t *shape);
  // Writes the output.
  int (*forward)(void *user_data, const struct FerroModuleCall *call);
  // Writes J transposed times `gradient`, which is shaped like the output, for each input and parameter that is wanted.
  int (*backward)(void *user_data,
                  const struct FerroModuleCall *call,
                  const double *gradient,
                  const struct FerroArray *input_gradients,
                  const struct FerroArray *parameter_gradients);
  // Called once, when no handle or graph holds the module any more, or at once if making it fails.
  void (*destroy)(void *user_data);
  // Writes the sum over the inputs of |J| times that input's reach, where one that is not there is 0.
  int (*abs_forward)(void *user_data,
                     const struct FerroModuleCall *call,
                     const struct FerroArray *input_reaches,
                     double *reach);
  // Writes |J| transposed times `curvature` for each input that is wanted. Give both `abs_` callbacks or neither.
  int (*abs_backward)(void *user_data,
                      const struct FerroModuleCall *call,
                      const double *curvature,
                      const struct FerroArray *input_curvatures);
  // Writes the number of bytes that `load` needs to `needed`, and if `capacity` is enough, the bytes to `out`.
  int (*save)(void *user_data, uint8_t *out, size_t capacity, size_t *needed);
  // Makes the user data of a module from what `save` wrote. If it fails, `destroy` is not called.
  int (*load)(void *context, const uint8_t *bytes, size_t len, void **user_data);
  // For `load`.
  void *context;
} FerroModuleType;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's last failed call, or "". Valid until this thread's next failed call, or its end.
const char *ferro_last_error(void);

// The version of the library that is running, as "major.minor.patch". The string is static.
const char *ferro_version(void);

// The instruction set that training uses here: "portable", "avx2" or "avx512".
int ferro_simd_level(char *out, size_t capacity, size_t *needed);

// Views a dense array: element (r, c) is `values[r * row_stride + c * col_stride]`. NaN is missing.
//
// Strides count elements and may be negative or 0. Nothing is copied: the memory must stay valid and unchanged for
// as long as the matrix is used.
int ferro_matrix_dense_view(const void *values,
                            int type,
                            size_t rows,
                            size_t cols,
                            ptrdiff_t row_stride,
                            ptrdiff_t col_stride,
                            FerroMatrix **out);

// Views compressed sparse rows: row r has the entries `offsets[r]` to `offsets[r + 1] - 1` of `indices` and `values`.
//
// `offsets` has `rows + 1` elements, from 0 to `entries`. It and `indices` are of `index_type`, an integer type of 32
// or 64 bits. An absent entry is 0 and NaN is missing. A row's entries may come in any order, and those of one column
// add up. Nothing is copied: the memory must stay valid and unchanged for as long as the matrix is used.
int ferro_matrix_csr_view(const void *offsets,
                          const void *indices,
                          int index_type,
                          const void *values,
                          int type,
                          size_t rows,
                          size_t cols,
                          size_t entries,
                          FerroMatrix **out);

// The number of rows.
int ferro_matrix_rows(const FerroMatrix *matrix, size_t *out);

// The number of columns.
int ferro_matrix_cols(const FerroMatrix *matrix, size_t *out);

// Frees the matrix, but not the memory that it views.
void ferro_matrix_free(FerroMatrix *matrix);

// Makes a COO matrix from copies of its arrays: entry e is at (`rows[e]`, `cols[e]`).
//
// The entries may come in any order, and those of one position add up. `index_type` is an integer type of 32 or 64
// bits. `values` has `values_len` numbers: `components` for each entry, which is 1 for scalars. FERRO_F32 values stay
// so, and all others become FERRO_F64. If `values` is NULL and `values_len` 0, they are ones. `shape` is the numbers
// of rows and columns, or NULL for the smallest that hold the entries.
int ferro_matrix_from_coo(const void *rows,
                          size_t rows_len,
                          const void *cols,
                          size_t cols_len,
                          int index_type,
                          const void *values,
                          int type,
                          size_t values_len,
                          size_t components,
                          const size_t *shape,
                          FerroMatrix **out);

// Makes a CSR matrix: row r has the entries `offsets[r]` to `offsets[r + 1] - 1`. Otherwise like COO.
int ferro_matrix_from_csr(const void *offsets,
                          size_t offsets_len,
                          const void *cols,
                          size_t cols_len,
                          int index_type,
                          const void *values,
                          int type,
                          size_t values_len,
                          size_t components,
                          const size_t *shape,
                          FerroMatrix **out);

// Makes a CSC matrix: column c has the entries `offsets[c]` to `offsets[c + 1] - 1`. Otherwise like COO.
int ferro_matrix_from_csc(const void *offsets,
                          size_t offsets_len,
                          const void *rows,
                          size_t rows_len,
                          int index_type,
                          const void *values,
                          int type,
                          size_t values_len,
                          size_t components,
                          const size_t *shape,
                          FerroMatrix **out);

// Makes a diagonal matrix, from a value for each position of its diagonal. If `shape` is NULL, it is square.
int ferro_matrix_from_diagonal(const void *values,
                               int type,
                               size_t values_len,
                               size_t components,
                               const size_t *shape,
                               FerroMatrix **out);

// Makes a dense matrix from a copy of its values, row by row.
int ferro_matrix_from_dense(const void *values,
                            int type,
                            size_t values_len,
                            size_t components,
                            size_t rows,
                            size_t cols,
                            FerroMatrix **out);

// Makes a diagonal matrix of ones. `type` is FERRO_F32 or FERRO_F64.
int ferro_matrix_identity(size_t rows, size_t cols, int type, size_t components, FerroMatrix **out);

// The same pattern, with a copy of other values for its entries in their order.
int ferro_matrix_with_values(const FerroMatrix *matrix,
                             const void *values,
                             int type,
                             size_t values_len,
                             size_t components,
                             FerroMatrix **out);

// Another handle to the same matrix, which views nothing: a view's memory is copied, and any other shared.
//
// The result of every operation is as independent.
int ferro_matrix_copy(const FerroMatrix *matrix, FerroMatrix **out);

// The number of entries, with stored zeros and each duplicate.
int ferro_matrix_nnz(const FerroMatrix *matrix, size_t *out);

// How many numbers each entry holds: 1 for scalars.
int ferro_matrix_components(const FerroMatrix *matrix, size_t *out);

// FERRO_COO, FERRO_CSR, FERRO_CSC, FERRO_DIAGONAL or FERRO_DENSE.
int ferro_matrix_format(const FerroMatrix *matrix, int *out);

// The type that operations compute in: FERRO_F32 or FERRO_F64.
int ferro_matrix_value_type(const FerroMatrix *matrix, int *out);

// 1 if any position has more than one entry, and otherwise 0.
//
// Here and in the operations below, `params` takes `threads` and `simd`, which never change a result.
int ferro_matrix_has_duplicates(const FerroMatrix *matrix, const char *params, int *out);

// The components of each entry, in stored order, converted to `type`: FERRO_F32 or FERRO_F64.
int ferro_matrix_values(const FerroMatrix *matrix, int type, void *out, size_t capacity, size_t *needed);

// The row of each entry, in stored order, whatever the format.
int ferro_matrix_row_indices(const FerroMatrix *matrix, int64_t *out, size_t capacity, size_t *needed);

// The column of each entry, in stored order, whatever the format.
int ferro_matrix_col_indices(const FerroMatrix *matrix, int64_t *out, size_t capacity, size_t *needed);

// For CSR, the number of entries before each row, and then of all. For CSC, likewise by column.
int ferro_matrix_offsets(const FerroMatrix *matrix, int64_t *out, size_t capacity, size_t *needed);

// The matrix in `format`: as it is if that is its own, and otherwise coalesced.
//
// A dense matrix gives up its zeros. An entry off the diagonal is a pattern error for FERRO_DIAGONAL.
int ferro_matrix_convert(const FerroMatrix *matrix, int format, const char *params, FerroMatrix **out);

// The matrix with each value rounded to `type`: FERRO_F32 or FERRO_F64.
int ferro_matrix_cast(const FerroMatrix *matrix, int type, FerroMatrix **out);

// The transpose, with CSR and CSC swapped. A sparse one shares the entries, in their order.
int ferro_matrix_transpose(const FerroMatrix *matrix, FerroMatrix **out);

// Adds up duplicates, in stored order, and sorts by row and then column. CSC is sorted by column and then row.
int ferro_matrix_coalesce(const FerroMatrix *matrix, const char *params, FerroMatrix **out);

// Drops the entries that are 0 in every component, once duplicates are added up. Diagonal and dense become CSR.
int ferro_matrix_prune(const FerroMatrix *matrix, const char *params, FerroMatrix **out);

// Reads a Matrix Market file as FERRO_F64: `coordinate` as COO, and `array` as dense.
int ferro_matrix_read_market(const char *path, FerroMatrix **out);

// Replaces `path`, in one step, with a Matrix Market file of a matrix of scalars. Every value reads back exactly.
int ferro_matrix_write_market(const FerroMatrix *matrix, const char *path);

// Applies FERRO_ADD, FERRO_SUB, FERRO_MUL, FERRO_DIV or FERRO_POWER position by position.
//
// Each side is a matrix or a scalar, and the other pointer of its pair is NULL. Two matrices must be alike in shape,
// value type and components. An operation that would have to give absent entries a value, such as adding a scalar, is
// a type error. docs/sparse.md gives the pattern and format of each result.
int ferro_matrix_elementwise(int operation,
                             const FerroMatrix *left,
                             const double *left_scalar,
                             const FerroMatrix *right,
                             const double *right_scalar,
                             const char *params,
                             FerroMatrix **out);

// The matrix with each sign changed.
int ferro_matrix_negate(const FerroMatrix *matrix, const char *params, FerroMatrix **out);

// The magnitude of each entry, once duplicates are added up.
int ferro_matrix_abs(const FerroMatrix *matrix, const char *params, FerroMatrix **out);

// The matrix product. It is dense if either operand is, and then vector values multiply component by component.
//
// Two sparse matrices must hold scalars. Their product is coalesced CSR, or diagonal if both are.
int ferro_matrix_matmul(const FerroMatrix *left, const FerroMatrix *right, const char *params, FerroMatrix **out);

// Multiplies the entry at (i, j) by the product of row i of `u` and column j of `v`, which are dense.
int ferro_matrix_sddmm(const FerroMatrix *matrix,
                       const FerroMatrix *u,
                       const FerroMatrix *v,
                       const char *params,
                       FerroMatrix **out);

// The FERRO_SUM, FERRO_MIN, FERRO_MAX, FERRO_MEAN or FERRO_PRODUCT of the stored entries, or 0 where there are none.
//
// The result is dense: rows x 1 for FERRO_PER_ROW, 1 x cols for FERRO_PER_COLUMN, and 1 x 1 for FERRO_PER_MATRIX.
int ferro_matrix_reduce(const FerroMatrix *matrix, int reduction, int per, const char *params, FerroMatrix **out);

// The softmax of the stored entries, FERRO_PER_ROW, FERRO_PER_COLUMN or FERRO_PER_MATRIX.
int ferro_matrix_softmax(const FerroMatrix *matrix, int per, const char *params, FerroMatrix **out);

// Scales the matrix, or its sum with the identity if `add_identity` is not 0, by its row sums.
//
// `normalisation` is a FERRO_NORMALISE_* constant. A sum of 0 scales by 0, and a negative one is a value error.
int ferro_matrix_normalise(const FerroMatrix *matrix,
                           int normalisation,
                           int add_identity,
                           const char *params,
                           FerroMatrix **out);

// One or more matrices side by side: dense if all are, and otherwise coalesced CSR.
int ferro_matrix_hstack(const FerroMatrix *const *matrices, size_t len, const char *params, FerroMatrix **out);

// One or more matrices, one above another: dense if all are, and otherwise coalesced CSR.
int ferro_matrix_vstack(const FerroMatrix *const *matrices, size_t len, const char *params, FerroMatrix **out);

// The listed rows, in the list's order and with its repeats. The format is kept, but diagonal becomes CSR.
int ferro_matrix_select_rows(const FerroMatrix *matrix,
                             const int64_t *indices,
                             size_t len,
                             const char *params,
                             FerroMatrix **out);

// Likewise, the rows `start` to `end - 1`.
int ferro_matrix_slice_rows(const FerroMatrix *matrix, size_t start, size_t end, const char *params, FerroMatrix **out);

// The listed columns, in the list's order and with its repeats. The format is kept, but diagonal becomes CSR.
int ferro_matrix_select_cols(const FerroMatrix *matrix,
                             const int64_t *indices,
                             size_t len,
                             const char *params,
                             FerroMatrix **out);

// Likewise, the columns `start` to `end - 1`.
int ferro_matrix_slice_cols(const FerroMatrix *matrix, size_t start, size_t end, const char *params, FerroMatrix **out);

// Bins `x`, with the bins of `reference` unless that is NULL. `x` may be freed afterwards.
//
// A validation set needs the training set as its reference.
int ferro_dataset_new(const FerroMatrix *x, const FerroDataset *reference, const char *params, FerroDataset **out);

// Copies each row's label, which must be finite. For several outputs, give as many labels a row, row by row.
//
// Boosters that already have the dataset keep what it had then.
int ferro_dataset_set_labels(FerroDataset *dataset, const float *labels, size_t len);

// Copies the bounds of each row's survival time, for `objective=aft`, in place of any labels. Each array has `len`.
//
// Equal bounds are an exact time. A lower bound may be 0, and an upper one infinite. They become two labels a row, in
// which FLT_MAX stands for infinity.
int ferro_dataset_set_label_bounds(FerroDataset *dataset, const float *lower, const float *upper, size_t len);

// Copies each row's weight, which must be finite and not negative. A row of weight 0 takes no part in training.
int ferro_dataset_set_weights(FerroDataset *dataset, const float *weights, size_t len);

// Copies the raw score that each row starts from, in place of the objective's own starting score. A model with
// several outputs needs a score for each, row by row.
//
// The model then holds only what was learnt on top: add a row's base score to its prediction under `raw=true`.
int ferro_dataset_set_base_scores(FerroDataset *dataset, const double *scores, size_t len);

// Copies each row's query id. A query's rows may lie anywhere.
int ferro_dataset_set_query_ids(FerroDataset *dataset, const uint64_t *ids, size_t len);

// Groups the rows, in order, into queries of these sizes, with the ids 0, 1, 2, ...
int ferro_dataset_set_query_sizes(FerroDataset *dataset, const size_t *sizes, size_t len);

// Gives every row its query's weight, in place of any weights before. Queries are in increasing order of id.
int ferro_dataset_set_query_weights(FerroDataset *dataset, const float *weights, size_t len);

// Copies where each row was shown, from 0, for `debias`. Without them, a row's position is its place in its query.
int ferro_dataset_set_positions(FerroDataset *dataset, const uint32_t *positions, size_t len);

// Measures `predictions`, one for each row, by a metric such as "auc" or "ndcg@10".
//
// `params` gives the gains and rules of ranking metrics.
int ferro_dataset_evaluate(const FerroDataset *dataset,
                           const char *metric,
                           const double *predictions,
                           size_t len,
                           const char *params,
                           double *out);

// Copies a name for each feature. The names, which must differ, travel in the model.
int ferro_dataset_set_feature_names(FerroDataset *dataset, const char *const *names, size_t len);

// Copies names for the codes 0 to `len - 1` of a categorical feature. They must differ, and travel in the model.
int ferro_dataset_set_category_names(FerroDataset *dataset, size_t feature, const char *const *names, size_t len);

// The number of rows.
int ferro_dataset_rows(const FerroDataset *dataset, size_t *out);

// The number of features.
int ferro_dataset_features(const FerroDataset *dataset, size_t *out);

// The number of pages. There is one, unless `page_rows` asks for more.
int ferro_dataset_pages(const FerroDataset *dataset, size_t *out);

// The number of rows in a page. Pages hold the rows in order.
int ferro_dataset_page_rows(const FerroDataset *dataset, size_t page, size_t *out);

// A copy of one feature's bin mapper.
int ferro_dataset_bin_mapper(const FerroDataset *dataset, size_t feature, FerroBinMapper **out);

// Frees the dataset.
void ferro_dataset_free(FerroDataset *dataset);

// The labels, row by row. Like the other fields, they have no elements unless they were set.
int ferro_dataset_labels(const FerroDataset *dataset, float *out, size_t capacity, size_t *needed);

// Each row's weight.
int ferro_dataset_weights(const FerroDataset *dataset, float *out, size_t capacity, size_t *needed);

// The base scores, row by row.
int ferro_dataset_base_scores(const FerroDataset *dataset, double *out, size_t capacity, size_t *needed);

// Each row's query id.
int ferro_dataset_query_ids(const FerroDataset *dataset, uint64_t *out, size_t capacity, size_t *needed);

// Where each row was shown.
int ferro_dataset_positions(const FerroDataset *dataset, uint32_t *out, size_t capacity, size_t *needed);

// The name of `feature`, or "" if the features have none.
int ferro_dataset_feature_name(const FerroDataset *dataset, size_t feature, char *out, size_t capacity, size_t *needed);

// A hash of what each bin means, of every row's bins, and of its label, weight and the like. Names, kept values, pages
// and storage play no part.
int ferro_dataset_fingerprint(const FerroDataset *dataset, uint64_t *out);

// The listed rows, in their order and with any repeats, under the same bins. Each keeps its label, weight, query id
// and all else.
int ferro_dataset_subset(const FerroDataset *dataset, const size_t *rows, size_t n_rows, FerroDataset **out);

// A dataset that shares the bins and the fields of `dataset`, and can be given other labels, weights or names.
int ferro_dataset_copy(const FerroDataset *dataset, FerroDataset **out);

// All that is needed of a reference, to be saved without its data: the bins and the names, with one row of absent
// entries.
int ferro_dataset_to_reference(const FerroDataset *dataset, FerroDataset **out);

// Writes the dataset to a file, atomically: its bins, names, labels and all else that it knows of each row.
int ferro_dataset_save(const FerroDataset *dataset, const char *path);

// Reads a dataset from a file. `params` says how to hold it, and may not ask for other bins.
int ferro_dataset_load(const char *path, const char *params, FerroDataset **out);

// The bytes that `ferro_dataset_save` would write.
int ferro_dataset_to_buffer(const FerroDataset *dataset, uint8_t *out, size_t capacity, size_t *needed);

// Reads a dataset from `len` bytes, as `ferro_dataset_load` does.
int ferro_dataset_from_buffer(const uint8_t *bytes, size_t len, const char *params, FerroDataset **out);

// Starts a dataset of `rows` rows in all, which will come in batches. It will be the very dataset that
// `ferro_dataset_new` makes from all the rows at once.
//
// Sample every row in order, push every row in order, and finish. Batches may be dense or sparse, of any size, and cut
// differently each time.
int ferro_dataset_builder_new(size_t rows, size_t cols, const char *params, FerroDatasetBuilder **out);

// Like `ferro_dataset_builder_new`, with the bins of `dataset`, so that there is nothing to sample.
int ferro_dataset_builder_with_reference(size_t rows,
                                         const FerroDataset *dataset,
                                         const char *params,
                                         FerroDatasetBuilder **out);

// Like `ferro_dataset_builder_new`, for this worker's `rows`, which follow those of the lower ranks in `group`. The
// bins are those of `reference`, or if that is NULL, those that one machine would choose from all the workers' rows.
//
// Every worker must make one and finish it. Each needs some rows, and a query must be whole on one. A booster on the
// shards then gives every worker the very model that one machine would train.
int ferro_dataset_builder_for_shard(size_t rows,
                                    size_t cols,
                                    const FerroDataset *reference,
                                    const FerroGroup *group,
                                    const char *params,
                                    FerroDatasetBuilder **out);

// The first pass: keeps those of the next rows that decide the bins.
int ferro_dataset_builder_sample(FerroDatasetBuilder *builder, const FerroMatrix *batch);

// The second pass: bins the next rows. `batch` may be freed afterwards.
int ferro_dataset_builder_push(FerroDatasetBuilder *builder, const FerroMatrix *batch);

// The dataset, once every row has been pushed. The builder can then only be freed.
int ferro_dataset_builder_finish(FerroDatasetBuilder *builder, FerroDataset **out);

// Frees the builder.
void ferro_dataset_builder_free(FerroDatasetBuilder *builder);

// A frame with no columns yet.
int ferro_frame_new(FerroFrame **out);

// Adds a column of numbers, in which row r is `values[r * stride]`. NaN is missing, and `name` may be "".
//
// Nothing is copied: the memory must stay valid and unchanged for as long as the frame, or a matrix from it, is used.
int ferro_frame_add_view(FerroFrame *frame, const char *name, const void *values, int type, size_t rows, size_t stride);

// Adds the columns of a record batch, or else one column, from the Arrow C data interface. Null is missing.
//
// Numbers, decimals and booleans are numeric. So are dates and times, in days; a date counts them from 30 December
// 1899, as it does in a CSV file. Strings and dictionaries are categories. Other types are refused if they are needed.
//
// Nothing is copied or released: keep the array for as long as the frame, or a matrix from it, is used.
int ferro_frame_add_arrow(FerroFrame *frame, const FerroArrowSchema *schema, const FerroArrowArray *array);

// Like `ferro_frame_add_arrow`, for all that remains of a stream, which is still yours to release.
//
// The frame keeps the batches, without copying them. They are released by the thread that frees the last of the frame
// and the matrices from it.
int ferro_frame_add_arrow_stream(FerroFrame *frame, FerroArrowStream *stream);

// The number of rows.
int ferro_frame_rows(const FerroFrame *frame, size_t *out);

// The number of columns.
int ferro_frame_cols(const FerroFrame *frame, size_t *out);

// The name of a column, or "" if it has none.
int ferro_frame_column_name(const FerroFrame *frame, size_t col, char *out, size_t capacity, size_t *needed);

// The numbers in a column, such as that of the labels.
int ferro_frame_column_values(const FerroFrame *frame, size_t col, double *out, size_t capacity, size_t *needed);

// Takes out a column that is no feature. Those after it move up.
int ferro_frame_remove_column(FerroFrame *frame, size_t col);

// Like `ferro_dataset_new`, and gives the dataset the names of the columns and of their categories.
//
// Without a reference, every column is a feature. Those that hold categories are added to `categorical`, and the
// names that occur are coded in byte order. With a reference, columns and categories are found as
// `ferro_frame_to_matrix` finds them.
int ferro_frame_to_dataset(const FerroFrame *frame,
                           const FerroDataset *reference,
                           const char *params,
                           FerroDataset **out);

// A dataset on which to continue or refit `model`. It has the model's columns and codes, and new categories get the
// next codes.
int ferro_frame_to_dataset_for_model(const FerroFrame *frame,
                                     const FerroModel *model,
                                     const char *params,
                                     FerroDataset **out);

// The matrix for `model` to score. `params` takes `threads`, and the frame may be freed afterwards.
//
// If both have names, each feature is the column of its name, and other columns are ignored; otherwise they go by
// position. Categories get the codes that their names have in the model, and an unseen one is missing.
int ferro_frame_to_matrix(const FerroFrame *frame, const FerroModel *model, const char *params, FerroMatrix **out);

// Frees the frame, but not the memory that it views.
void ferro_frame_free(FerroFrame *frame);

// The dataset that all the rows would make at once, from matrices that are never in memory together.
//
// It makes three passes, or two with a `reference`. Each must have the same rows, however they are cut. With the
// parameter `cache_dir`, the bins go to disk. Unless `group` is NULL, the result is this worker's shard, as from
// `ferro_dataset_builder_for_shard`.
int ferro_dataset_from_batches(FerroNextBatch next,
                               void *user_data,
                               const FerroDataset *reference,
                               const FerroGroup *group,
                               const char *params,
                               FerroDataset **out);

// Like `ferro_dataset_from_batches`, for frames with the same columns, as `ferro_frame_to_dataset` would bin them all.
//
// Without a `reference` it makes one more pass, so that a category has one code in every batch and on every worker.
int ferro_dataset_from_frames(FerroNextBatch next,
                              void *user_data,
                              const FerroDataset *reference,
                              const FerroGroup *group,
                              const char *params,
                              FerroDataset **out);

// This worker's end of a group of `size`, over your own transport. Ranks count from 0.
//
// Every worker must make the same calls in the same order on the group, on its shards and on their boosters, one call
// at a time. A failure to make a shard or a booster, or to train, reaches the others as FERRO_ERROR_GROUP, and is the
// end of the group. A worker that gives up for any other reason calls `ferro_group_fail`.
int ferro_group_new(size_t rank,
                    size_t size,
                    FerroAllReduce all_reduce,
                    void *user_data,
                    FerroRelease release,
                    FerroGroup **out);

// Listens at `address`, such as "10.0.0.5:7000" or "[::1]:0", and nowhere else. Port 0 is any that is free.
int ferro_listener_new(const char *address, FerroListener **out);

// Where it listens, with the port that it got.
int ferro_listener_address(const FerroListener *listener, char *out, size_t capacity, size_t *needed);

// Stops listening. A group that has been joined needs the listener no more.
void ferro_listener_free(FerroListener *listener);

// Like `ferro_group_new`, over TCP. `addresses` are those of all the `size` workers' listeners, in order of rank.
//
// Only workers that hold `token`, a secret of 16 bytes or more, are admitted. It is never sent; what follows
// is neither signed nor encrypted. `timeout`, in seconds, bounds the joining, and then each wait for another worker.
int ferro_group_join(const FerroListener *listener,
                     size_t rank,
                     const char *const *addresses,
                     size_t size,
                     const char *token,
                     double timeout,
                     FerroGroup **out);

// This worker's number, from 0.
int ferro_group_rank(const FerroGroup *group, size_t *out);

// The number of workers.
int ferro_group_size(const FerroGroup *group, size_t *out);

// Every worker's `bytes`, joined in order of rank. Asking for the length is a call too, which all must make.
int ferro_group_gather(const FerroGroup *group,
                       const uint8_t *bytes,
                       size_t len,
                       uint8_t *out,
                       size_t capacity,
                       size_t *needed);

// Ends the group for a failure of your own, so that the others get `message` from their next call instead of waiting.
// It returns when they have, and does nothing if the group has already failed.
int ferro_group_fail(const FerroGroup *group, const char *message);

// The group that `dataset` is a shard of. A whole dataset has a group of one.
int ferro_dataset_group(const FerroDataset *dataset, FerroGroup **out);

// The number that the first row of `dataset` has among all the workers' rows.
int ferro_dataset_first_row(const FerroDataset *dataset, size_t *out);

// The number of rows that all the workers have.
int ferro_dataset_all_rows(const FerroDataset *dataset, size_t *out);

// Frees the handle. The worker stays in the group for as long as it has a shard or a booster of it.
void ferro_group_free(FerroGroup *group);

// A booster with no trees yet. `train` must have labels.
int ferro_booster_new(const FerroDataset *train, const char *params, FerroBooster **out);

// Adds a set to be measured after every round. It must have labels and the training set's bins, and be added
// before the first round. Sets are numbered from 0 as they are added.
int ferro_booster_add_validation(FerroBooster *booster, const FerroDataset *validation);

// Trains `rounds` more rounds, or fewer if there comes to be a `ferro_booster_stop_reason`, which is no error. If a
// round fails, those before it remain.
int ferro_booster_train(FerroBooster *booster, size_t rounds);

// Like `ferro_booster_train`, calling `progress` with `user_data` after each round.
int ferro_booster_train_with_progress(FerroBooster *booster, size_t rounds, FerroProgress progress, void *user_data);

// Changes the parameters that `params` names, from the next round on, and keeps the others. Those that say what the
// model is, what is measured or what the dataset holds can't change.
int ferro_booster_set_params(FerroBooster *booster, const char *params);

// Every parameter that the next round will use, as `key=value` pairs.
int ferro_booster_params(const FerroBooster *booster, char *out, size_t capacity, size_t *needed);

// The number of raw scores that a row has.
int ferro_booster_outputs(const FerroBooster *booster, size_t *out);

// The raw scores after the last round, rows by outputs, of a validation set or of FERRO_TRAINING_SET.
int ferro_booster_scores(const FerroBooster *booster, size_t set, double *out, size_t capacity, size_t *needed);

// The number of rounds trained, with those of a model that is being continued.
int ferro_booster_rounds(const FerroBooster *booster, size_t *out);

// The value of the named metric after the last round, on a validation set or, under `training_metrics=true`, on
// FERRO_TRAINING_SET.
int ferro_booster_metric(const FerroBooster *booster, size_t set, const char *metric, double *out);

// The number of rounds after which the watched metric was best; 0 if there is none.
int ferro_booster_best_round(const FerroBooster *booster, size_t *out);

// A snapshot of the model, safe on any thread. With `early_stopping`, it ends at the best round.
int ferro_booster_model(const FerroBooster *booster, FerroModel **out);

// A snapshot of the model after the last round, whether or not that was the best.
int ferro_booster_latest_model(const FerroBooster *booster, FerroModel **out);

// Frees the booster.
void ferro_booster_free(FerroBooster *booster);

// The number of curves: one for each metric on each set that is measured. They are numbered from 0 by set, with the
// training set last, and within a set those of `metrics` come before your own.
int ferro_booster_curves(const FerroBooster *booster, size_t *out);

// The set and the direction of `curve`.
int ferro_booster_curve_info(const FerroBooster *booster, size_t curve, struct FerroCurveInfo *out);

// The name of the metric of `curve`.
int ferro_booster_curve_metric(const FerroBooster *booster, size_t curve, char *out, size_t capacity, size_t *needed);

// The value of `curve` after each round, but for those of a model that is being continued.
int ferro_booster_curve_values(const FerroBooster *booster, size_t curve, double *out, size_t capacity, size_t *needed);

// Lets `metric` on `set` decide the best round, and so early stopping, in place of the first metric on set 0. Choose
// before the first round.
int ferro_booster_watch(FerroBooster *booster, size_t set, const char *metric);

// Why more training calls would do nothing: one of the FERRO_STOP_* codes.
int ferro_booster_stop_reason(const FerroBooster *booster, int *out);

// A handle to the token that the booster obeys. Get it before training; any thread may then use it during training,
// and it may outlive the booster.
int ferro_booster_cancel_token(const FerroBooster *booster, FerroCancelToken **out);

// Makes the booster obey `token` in place of the one before. Several boosters may share a token.
int ferro_booster_set_cancel_token(FerroBooster *booster, const FerroCancelToken *token);

// A token that is not cancelled, and that no booster obeys yet.
int ferro_cancel_token_new(FerroCancelToken **out);

// Makes training return before its next tree, until the token is reset. A round that is not complete leaves no trace.
// Given a token, it neither locks nor allocates, so a signal handler may call it.
int ferro_cancel_token_cancel(const FerroCancelToken *token);

// Lets training go on again.
int ferro_cancel_token_reset(const FerroCancelToken *token);

// 1 if the token has been cancelled since it was last reset; else 0.
int ferro_cancel_token_is_cancelled(const FerroCancelToken *token, int *out);

// Frees the handle. Boosters that obey the token go on doing so.
void ferro_cancel_token_free(FerroCancelToken *token);

// Trains on the derivatives that `objective` writes. The parameter `objective` still gives the starting scores and the
// link function; `custom` gives 0 and none.
int ferro_booster_set_objective(FerroBooster *booster, FerroObjective objective, void *user_data, FerroRelease release);

// Measures `metric` wherever those of the parameter `metrics` are. Add it before the first round, and again after
// resuming a checkpoint.
int ferro_booster_add_metric(FerroBooster *booster,
                             const char *name,
                             int higher_is_better,
                             FerroMetric metric,
                             void *user_data,
                             FerroRelease release);

// The raw training scores that the next round corrects, rows by outputs: where to take its derivatives. They differ
// from `ferro_booster_scores` under dropout and `average_rounds`.
int ferro_booster_scores_to_correct(FerroBooster *booster, double *out, size_t capacity, size_t *needed);

// Trains one round on derivatives such as a `FerroObjective` writes, in dense matrices of rows by outputs. `out`
// receives FERRO_STOP_NONE if the round was trained, and otherwise the reason why not.
int ferro_booster_train_on(FerroBooster *booster, const FerroMatrix *gradients, const FerroMatrix *hessians, int *out);

// The booster's state after the last round.
int ferro_booster_checkpoint(const FerroBooster *booster, FerroCheckpoint **out);

// A booster that goes on, bit for bit, as the one that took `checkpoint` would have. It needs the same training set
// and the same `n_validation` validation sets, in order, and any objective or metrics of your own must be given again.
//
// `params` change the checkpoint's as in `ferro_booster_set_params`. `threads`, `simd`, `device` and `time_limit` are
// not recorded, so give them here.
int ferro_booster_resume(const FerroCheckpoint *checkpoint,
                         const FerroDataset *train,
                         const FerroDataset *const *validation,
                         size_t n_validation,
                         const char *params,
                         FerroBooster **out);

// The number of rounds trained.
int ferro_checkpoint_rounds(const FerroCheckpoint *checkpoint, size_t *out);

// Every parameter that was in force, as `key=value` pairs, with the defaults for those that are not recorded.
int ferro_checkpoint_params(const FerroCheckpoint *checkpoint, char *out, size_t capacity, size_t *needed);

// Writes the checkpoint to a file, atomically.
int ferro_checkpoint_save(const FerroCheckpoint *checkpoint, const char *path);

// Reads a checkpoint from a file.
int ferro_checkpoint_load(const char *path, FerroCheckpoint **out);

// The bytes that `ferro_checkpoint_save` would write.
int ferro_checkpoint_to_buffer(const FerroCheckpoint *checkpoint, uint8_t *out, size_t capacity, size_t *needed);

// Reads a checkpoint from `len` bytes.
int ferro_checkpoint_from_buffer(const uint8_t *bytes, size_t len, FerroCheckpoint **out);

// Frees the checkpoint.
void ferro_checkpoint_free(FerroCheckpoint *checkpoint);

// A booster that adds rounds to `model`, which may be another library's.
//
// The model is scored from the bins if they decide all its splits exactly, as they do for the data that it was trained
// on here. Otherwise `train` needs `keep_values=true`, or the `values` that it was made from, which may else be NULL.
int ferro_booster_continuing(const FerroModel *model,
                             const FerroDataset *train,
                             const FerroMatrix *values,
                             const char *params,
                             FerroBooster **out);

// Like `ferro_booster_add_validation`, with the `values` that the set was made from, to score a continued model by.
int ferro_booster_add_validation_with_values(FerroBooster *booster,
                                             const FerroDataset *validation,
                                             const FerroMatrix *values);

// Undoes the booster's own last `rounds` exactly, with their metrics. It replays those that remain.
int ferro_booster_roll_back(FerroBooster *booster, size_t rounds);

// A model with the same splits, in which each leaf is `decay` times the old plus 1 - `decay` times what training on
// `data` would give it. `params` give the objective, the learning rate and the penalties.
//
// `values` are as for `ferro_booster_continuing`. Unless `objective` is NULL, it gives the derivatives.
int ferro_model_refit(const FerroModel *model,
                      const FerroDataset *data,
                      const FerroMatrix *values,
                      const char *params,
                      double decay,
                      FerroObjective objective,
                      void *user_data,
                      FerroModel **out);

// Deals the rows, or the queries if there are any, into `count` folds at random, and gives each row's fold. Unless
// `stratified` is 0, the folds share each class or range of labels evenly.
int ferro_dataset_folds(const FerroDataset *dataset,
                        size_t count,
                        int stratified,
                        uint64_t seed,
                        size_t *out,
                        size_t capacity,
                        size_t *needed);

// A booster for each fold, which is validated on the rows that the fold holds out. `folds` has the fold of each of the
// `len` rows, from 0. There are 2 to 1024 folds, which may not split a query.
//
// `early_stopping` watches the mean over the folds, and `time_limit` is for all of them together.
int ferro_cross_validation_new(const FerroDataset *data,
                               const size_t *folds,
                               size_t len,
                               const char *params,
                               FerroCrossValidation **out);

// `ferro_booster_set_objective` for every fold. The callback sees one fold's rows at a time.
int ferro_cross_validation_set_objective(FerroCrossValidation *validation,
                                         FerroObjective objective,
                                         void *user_data,
                                         FerroRelease release);

// `ferro_booster_add_metric` for every fold.
int ferro_cross_validation_add_metric(FerroCrossValidation *validation,
                                      const char *name,
                                      int higher_is_better,
                                      FerroMetric metric,
                                      void *user_data,
                                      FerroRelease release);

// `ferro_booster_watch` for the mean over the folds. Set 0 is the rows that each holds out.
int ferro_cross_validation_watch(FerroCrossValidation *validation, size_t set, const char *metric);

// Trains every fold `rounds` more rounds, or fewer if there comes to be a stop reason.
int ferro_cross_validation_train(FerroCrossValidation *validation, size_t rounds);

// Like `ferro_cross_validation_train`, calling `progress` with `user_data` after each round.
int ferro_cross_validation_train_with_progress(FerroCrossValidation *validation,
                                               size_t rounds,
                                               FerroFoldProgress progress,
                                               void *user_data);

// The number of folds.
int ferro_cross_validation_folds(const FerroCrossValidation *validation, size_t *out);

// The number of rounds that every fold has.
int ferro_cross_validation_rounds(const FerroCrossValidation *validation, size_t *out);

// The number of rounds after which the mean of the watched metric was best; 0 if there is none.
int ferro_cross_validation_best_round(const FerroCrossValidation *validation, size_t *out);

// Why more training calls would do nothing: one of the FERRO_STOP_* codes.
int ferro_cross_validation_stop_reason(const FerroCrossValidation *validation, int *out);

// Like `ferro_booster_cancel_token`, for all the folds.
int ferro_cross_validation_cancel_token(const FerroCrossValidation *validation, FerroCancelToken **out);

// The number of curves, in the order of `ferro_booster_curves`. There are none before the first round.
int ferro_cross_validation_curves(const FerroCrossValidation *validation, size_t *out);

// The set and the direction of `curve`.
int ferro_cross_validation_curve_info(const FerroCrossValidation *validation, size_t curve, struct FerroCurveInfo *out);

// The name of the metric of `curve`.
int ferro_cross_validation_curve_metric(const FerroCrossValidation *validation,
                                        size_t curve,
                                        char *out,
                                        size_t capacity,
                                        size_t *needed);

// The mean of `curve` over the folds, after each round.
int ferro_cross_validation_curve_mean(const FerroCrossValidation *validation,
                                      size_t curve,
                                      double *out,
                                      size_t capacity,
                                      size_t *needed);

// The standard deviation of `curve` among the folds, dividing by their number, after each round.
int ferro_cross_validation_curve_spread(const FerroCrossValidation *validation,
                                        size_t curve,
                                        double *out,
                                        size_t capacity,
                                        size_t *needed);

// A snapshot of each fold's model, which you must free. With `early_stopping`, they end at the best round of the mean.
// `out` needs room for `ferro_cross_validation_folds` handles.
int ferro_cross_validation_models(const FerroCrossValidation *validation, FerroModel **out, size_t capacity);

// Frees the cross-validation.
void ferro_cross_validation_free(FerroCrossValidation *validation);

// Writes the predictions for `x`: rows by outputs, row-major, after the link function.
//
// `params` takes `threads`, and `raw=true` for the scores before the link function.
int ferro_model_predict(const FerroModel *model,
                        const FerroMatrix *x,
                        const char *params,
                        double *out,
                        size_t capacity);

// Writes the predictions for `n_rows` row-major rows of `cols` values, as `ferro_model_predict` does.
//
// It runs on the calling thread, and neither allocates nor locks.
int ferro_model_predict_rows(const FerroModel *model,
                             const float *rows,
                             size_t n_rows,
                             size_t cols,
                             double *out,
                             size_t capacity);

// Like `ferro_model_predict_rows`, for rows of doubles.
int ferro_model_predict_rows_f64(const FerroModel *model,
                                 const double *rows,
                                 size_t n_rows,
                                 size_t cols,
                                 double *out,
                                 size_t capacity);

// The number of values that `ferro_model_predict` writes for a row, given `params`. It is `ferro_model_outputs`,
// unless the model predicts the number of the best class.
int ferro_model_predict_width(const FerroModel *model, const char *params, size_t *out);

// Writes the index of the leaf that each row reaches in each tree: rows by trees, row-major. A model from another
// library numbers its leaves as that library does. `params` takes `threads`, `first_round` and `rounds`.
int ferro_model_predict_leaves(const FerroModel *model,
                               const FerroMatrix *x,
                               const char *params,
                               uint32_t *out,
                               size_t capacity);

// A new model that by default predicts what this one does under the `raw`, `first_round` and `rounds` of `params`.
// That is the way to give them to `ferro_model_predict_rows`.
int ferro_model_narrowed(const FerroModel *model, const char *params, FerroModel **out);

// Writes the model to a file, atomically.
int ferro_model_save(const FerroModel *model, const char *path);

// Writes the model to a file in another format, atomically. `format` is `native`, `xgboost-json`, `xgboost-ubjson`,
// `lightgbm`, `onnx`, `elasticsearch` (OpenSearch too) or `solr`. A model that the format can't express is
// FERRO_ERROR_UNSUPPORTED, and the message says why.
int ferro_model_export(const FerroModel *model, const char *format, const char *path);

// The bytes that `ferro_model_export` would write.
int ferro_model_export_to_buffer(const FerroModel *model,
                                 const char *format,
                                 uint8_t *out,
                                 size_t capacity,
                                 size_t *needed);

// Reads a model from a file: ours, XGBoost's JSON or UBJSON, or LightGBM's text, told apart by their content.
int ferro_model_load(const char *path, FerroModel **out);

// The bytes that `ferro_model_save` would write.
int ferro_model_to_buffer(const FerroModel *model, uint8_t *out, size_t capacity, size_t *needed);

// Reads a model from `len` bytes.
int ferro_model_from_buffer(const uint8_t *bytes, size_t len, FerroModel **out);

// The number of columns that the model scores.
int ferro_model_features(const FerroModel *model, size_t *out);

// The number of raw scores that a row has.
int ferro_model_outputs(const FerroModel *model, size_t *out);

// The number of trees.
int ferro_model_trees(const FerroModel *model, size_t *out);

// The number of boosting rounds.
int ferro_model_rounds(const FerroModel *model, size_t *out);

// The name of a feature, or "" if the features have none.
int ferro_model_feature_name(const FerroModel *model, size_t feature, char *out, size_t capacity, size_t *needed);

// The code to score for the category `name` of a feature; NaN, which is always safe to score, if it has none.
int ferro_model_category_code(const FerroModel *model, size_t feature, const char *name, double *out);

// What a ranker has learnt of each position, from 0. `kind` is FERRO_BIAS_*; the result is empty if the model has none
// of that kind.
int ferro_model_position_bias(const FerroModel *model, int kind, double *out, size_t capacity, size_t *needed);

// Frees the model.
void ferro_model_free(FerroModel *model);

// The model of every `step`th round from `begin` up to but not including `end`. It keeps the starting scores.
int ferro_model_slice(const FerroModel *model, size_t begin, size_t end, size_t step, FerroModel **out);

// The model of the listed rounds, in any order and with any repeats. It keeps the starting scores.
int ferro_model_select_rounds(const FerroModel *model, const size_t *rounds, size_t n_rounds, FerroModel **out);

// `model`, followed by the rounds of `later`.
//
// The starting scores count once. Those of `later` must be 0, as when it was trained on base scores from `model`, or
// the same, as when both are slices of one model.
int ferro_model_append(const FerroModel *model, const FerroModel *later, FerroModel **out);

// The model whose scores before the link are the sum of those of `len` models, each times its weight.
int ferro_model_blend(const FerroModel *const *models, const double *weights, size_t len, FerroModel **out);

// The importance of each feature. `kind` is `gain`, `cover` or `count`, summed over the feature's splits, or
// `mean_gain` or `mean_cover`. Cover is in rows, or in hessians for a model from XGBoost. A linear model has no
// splits, and is FERRO_ERROR_UNSUPPORTED.
int ferro_model_importance(const FerroModel *model, const char *kind, double *out, size_t capacity, size_t *needed);

// One tree, counted from 0, as a string. `style` is `text`, `json` or `dot`, which is for Graphviz.
int ferro_model_dump_tree(const FerroModel *model,
                          size_t tree,
                          const char *style,
                          char *out,
                          size_t capacity,
                          size_t *needed);

// The model's kind and size, as a JSON object: `origin`, `objective`, `link`, `averages_rounds`, `features`,
// `categorical_features`, `outputs`, `rounds`, `trees`, `leaves`, `greatest_depth`, `leaf_kind`, `coefficients` and
// `attributes`.
int ferro_model_summary(const FerroModel *model, char *out, size_t capacity, size_t *needed);

// Writes the exact path-dependent TreeSHAP values for `x`: rows by outputs by (features + 1), row-major, with the
// expected value last. They add up to the raw score, before the link function.
//
// `params` takes `threads`, `first_round` and `rounds`. A model with linear leaves is FERRO_ERROR_UNSUPPORTED.
int ferro_model_shap(const FerroModel *model, const FerroMatrix *x, const char *params, double *out, size_t capacity);

// Like `ferro_model_shap`, for interaction values: rows by outputs by (features + 1) by (features + 1).
//
// Each square is symmetric, and its lines add up to the SHAP values: a pair's interaction is halved between its two
// places, the diagonal has the rest, and the expected value is in the last corner.
int ferro_model_shap_interactions(const FerroModel *model,
                                  const FerroMatrix *x,
                                  const char *params,
                                  double *out,
                                  size_t capacity);

// Fits bins to a sample of `sample_rows` rows of one feature, of which `values` holds at least those that are not 0.
//
// There are at most `max_bins` bins for values, from 2 to 65,536, and a last one for NaN and for categories that are
// unseen or too rare. 256 and 65,536 count that one too.
// Zero always keeps its own bin, and other bins have at least `min_bin_rows` rows
// unless zero cuts them off. The feature is trivial unless a split can leave `min_split_rows` on each side.
int ferro_bin_mapper_fit(const double *values,
                         size_t len,
                         size_t sample_rows,
                         int kind,
                         size_t max_bins,
                         size_t min_bin_rows,
                         size_t min_split_rows,
                         FerroBinMapper **out);

// A copy of the mapper.
int ferro_bin_mapper_copy(const FerroBinMapper *mapper, FerroBinMapper **out);

// The bin of `value`: for a number, the first whose upper bound is not below it.
int ferro_bin_mapper_bin(const FerroBinMapper *mapper, double value, size_t *out);

// The upper bound or the category of `bin`; NaN for the last bin.
int ferro_bin_mapper_value(const FerroBinMapper *mapper, size_t bin, double *out);

// The number of bins, the last one included.
int ferro_bin_mapper_bin_count(const FerroBinMapper *mapper, size_t *out);

// FERRO_NUMERIC or FERRO_CATEGORICAL.
int ferro_bin_mapper_kind(const FerroBinMapper *mapper, int *out);

// The bin of 0.
int ferro_bin_mapper_default_bin(const FerroBinMapper *mapper, size_t *out);

// The share of the sample in the default bin.
int ferro_bin_mapper_sparse_rate(const FerroBinMapper *mapper, double *out);

// 1 if no split leaves `min_split_rows` of the sample on each side; else 0.
int ferro_bin_mapper_is_trivial(const FerroBinMapper *mapper, int *out);

// 1 if both mappers have the same bounds or categories; else 0.
int ferro_bin_mapper_is_aligned(const FerroBinMapper *mapper, const FerroBinMapper *other, int *out);

// "[min:max]" of the sample, in digits that read back exactly, or the categories in bin order, joined by ":".
int ferro_bin_mapper_info(const FerroBinMapper *mapper, char *out, size_t capacity, size_t *needed);

// Writes the bin mapper to a file, atomically.
int ferro_bin_mapper_save(const FerroBinMapper *mapper, const char *path);

// Reads a bin mapper from a file.
int ferro_bin_mapper_load(const char *path, FerroBinMapper **out);

// The bytes that `ferro_bin_mapper_save` would write.
int ferro_bin_mapper_to_buffer(const FerroBinMapper *mapper, uint8_t *out, size_t capacity, size_t *needed);

// Reads a bin mapper from `len` bytes.
int ferro_bin_mapper_from_buffer(const uint8_t *bytes, size_t len, FerroBinMapper **out);

// The most bytes that `ferro_bin_mapper_to_buffer` gives for a mapper of `bins` bins.
size_t ferro_bin_mapper_max_bytes(size_t bins);

// Frees the bin mapper.
void ferro_bin_mapper_free(FerroBinMapper *mapper);

// Starts a dense column of `rows` rows and at most 65,536 bins, with every row in `default_bin`.
int ferro_bin_column_builder_new(size_t rows, size_t bin_count, size_t default_bin, FerroBinColumnBuilder **out);

// Like `ferro_bin_column_builder_new`, for a sparse column: one that holds only the rows outside `default_bin`.
int ferro_bin_column_builder_sparse(size_t rows, size_t bin_count, size_t default_bin, FerroBinColumnBuilder **out);

// Starts a sparse column if `sparse_rate`, the expected share of rows in `default_bin`, reaches `threshold`, and
// otherwise a dense one. Above a rate of 0.8 the sparse one is smaller.
int ferro_bin_column_builder_by_rate(size_t rows,
                                     size_t bin_count,
                                     size_t default_bin,
                                     double sparse_rate,
                                     double threshold,
                                     FerroBinColumnBuilder **out);

// 1 if the column will be sparse, and 0 if dense.
int ferro_bin_column_builder_is_sparse(const FerroBinColumnBuilder *builder, int *out);

// Puts `row` in `bin`. Several threads may push at once. Of two pushes to one row, the later counts.
int ferro_bin_column_builder_push(const FerroBinColumnBuilder *builder, size_t row, size_t bin);

// The column as it has been filled. The builder must still be freed.
int ferro_bin_column_builder_finish(const FerroBinColumnBuilder *builder, FerroBinColumn **out);

// Frees the builder.
void ferro_bin_column_builder_free(FerroBinColumnBuilder *builder);

// The number of rows.
int ferro_bin_column_rows(const FerroBinColumn *column, size_t *out);

// The number of bins.
int ferro_bin_column_bin_count(const FerroBinColumn *column, size_t *out);

// The bin of the rows that were not pushed.
int ferro_bin_column_default_bin(const FerroBinColumn *column, size_t *out);

// 1 if the column is sparse, and 0 if dense.
int ferro_bin_column_is_sparse(const FerroBinColumn *column, int *out);

// The bytes of memory that the rows take.
int ferro_bin_column_memory_bytes(const FerroBinColumn *column, size_t *out);

// The bin of `row`.
int ferro_bin_column_bin(const FerroBinColumn *column, size_t row, size_t *out);

// Drops rows from the end, or adds rows in the default bin.
int ferro_bin_column_resize(FerroBinColumn *column, size_t rows);

// A column of the listed rows, in their order.
int ferro_bin_column_subset(const FerroBinColumn *column, const uint32_t *rows, size_t n_rows, FerroBinColumn **out);

// Moves the listed rows that go left before the others, keeping their order, and says how many they are.
int ferro_bin_column_split(const FerroBinColumn *column,
                           const struct FerroBinRule *rule,
                           uint32_t *rows,
                           size_t n_rows,
                           size_t *n_left);

// Writes the bin column to a file, atomically.
int ferro_bin_column_save(const FerroBinColumn *column, const char *path);

// Reads a bin column from a file.
int ferro_bin_column_load(const char *path, FerroBinColumn **out);

// The bytes that `ferro_bin_column_save` would write.
int ferro_bin_column_to_buffer(const FerroBinColumn *column, uint8_t *out, size_t capacity, size_t *needed);

// Reads a bin column from `len` bytes.
int ferro_bin_column_from_buffer(const uint8_t *bytes, size_t len, FerroBinColumn **out);

// Reads the listed rows of a bin column from a file.
int ferro_bin_column_load_subset(const char *path, const uint32_t *rows, size_t n_rows, FerroBinColumn **out);

// Frees the bin column.
void ferro_bin_column_free(FerroBinColumn *column);

// One column for `len` features of which no row has two outside their default bins. `ranges` receives the range of
// each. The column's default bin is 0, where all are in theirs. It is sparse if they all are.
int ferro_bin_column_share(const FerroBinColumn *const *features,
                           size_t len,
                           struct FerroBinRange *ranges,
                           FerroBinColumn **out);

// Like `ferro_bin_column_split`, by the own bins of the feature that has `range` of a shared column.
int ferro_bin_column_split_feature(const FerroBinColumn *column,
                                   const struct FerroBinRange *range,
                                   const struct FerroBinRule *rule,
                                   uint32_t *rows,
                                   size_t n_rows,
                                   size_t *n_left);

// An iterator at row 0, for the feature that has `range` of a shared column, or for the whole column if that is NULL.
// It goes on reading the column as that is now.
int ferro_bin_iterator_new(const FerroBinColumn *column, const struct FerroBinRange *range, FerroBinIterator **out);

// The bin of the next row, in constant time. After the last row it fails.
int ferro_bin_iterator_next(FerroBinIterator *iterator, struct FerroRowBin *out);

// Makes `row` the next.
int ferro_bin_iterator_reset(FerroBinIterator *iterator, size_t row);

// Frees the iterator.
void ferro_bin_iterator_free(FerroBinIterator *iterator);

// The histogram of all the rows of `column`.
//
// `gradients` and `hessians` have `len` values, one for each row of the column; if `hessians` is NULL, each is 1.
// Values are rounded to about 2^-32 of `bound`, which no magnitude may exceed; 0 takes the greatest. The sums are
// then exact, so histograms add and subtract if they were made with the same bound, or from the same values.
int ferro_histogram_new(const FerroBinColumn *column,
                        const float *gradients,
                        const float *hessians,
                        size_t len,
                        float bound,
                        FerroHistogram **out);

// Like `ferro_histogram_new`, for the listed rows alone. `len` is still the number of rows in the column.
int ferro_histogram_of_rows(const FerroBinColumn *column,
                            const uint32_t *rows,
                            size_t n_rows,
                            const float *gradients,
                            const float *hessians,
                            size_t len,
                            float bound,
                            FerroHistogram **out);

// The sums of each bin.
int ferro_histogram_bins(const FerroHistogram *histogram, struct FerroBinSums *out, size_t capacity, size_t *needed);

// Adds `other` to `histogram`, as when workers combine their rows.
int ferro_histogram_add(FerroHistogram *histogram, const FerroHistogram *other);

// Subtracts `other` from `histogram`, as when a child is taken from its parent.
int ferro_histogram_subtract(FerroHistogram *histogram, const FerroHistogram *other);

// Gives `bin` all that `whole` has and the other bins lack. `whole` is any column's histogram of the same rows.
int ferro_histogram_complete(FerroHistogram *histogram, size_t bin, const FerroHistogram *whole);

// The histogram of one feature, from that of the column which it shares.
int ferro_histogram_of_feature(const FerroHistogram *histogram,
                               const struct FerroBinRange *range,
                               FerroHistogram **out);

// Frees the histogram.
void ferro_histogram_free(FerroHistogram *histogram);

// The entries of `column`, its rows outside the default bin, all in the root, which is node 0.
int ferro_ordered_bins_new(const FerroBinColumn *column, FerroOrderedBins **out);

// Like `ferro_ordered_bins_new`, for the listed rows alone. Repeats count once.
int ferro_ordered_bins_of_rows(const FerroBinColumn *column,
                               const uint32_t *rows,
                               size_t n_rows,
                               FerroOrderedBins **out);

// Regroups the entries of `leaf`: those of the listed rows go to its left child, and the rest to its right one. The
// children get the next two unused node numbers, and `out` receives the left one's.
int ferro_ordered_bins_split(FerroOrderedBins *ordered,
                             size_t leaf,
                             const uint32_t *left_rows,
                             size_t n_left,
                             size_t *out);

// The number of nodes.
int ferro_ordered_bins_nodes(const FerroOrderedBins *ordered, size_t *out);

// How many rows of `node` are outside the default bin.
int ferro_ordered_bins_non_zeros(const FerroOrderedBins *ordered, size_t node, size_t *out);

// Like `ferro_histogram_new`, for the entries of `node`. The default bin is empty until `ferro_histogram_complete`
// fills it.
int ferro_histogram_of_node(const FerroOrderedBins *ordered,
                            size_t node,
                            const float *gradients,
                            const float *hessians,
                            size_t len,
                            float bound,
                            FerroHistogram **out);

// Frees the ordered bins.
void ferro_ordered_bins_free(FerroOrderedBins *ordered);

// A partitioner for `rows` rows, the first of which has the global number `first_row`. All start in node 0.
int ferro_partitioner_new(size_t rows, size_t first_row, FerroPartitioner **out);

// Splits some leaves by their rows' bins in a page of `dataset`, which must hold the partitioner's rows.
//
// Each split, in turn, numbers its left and its right child with the next two unused node numbers.
int ferro_partitioner_apply(FerroPartitioner *partitioner,
                            const FerroDataset *dataset,
                            size_t page,
                            const struct FerroNodeSplit *splits,
                            size_t n_splits);

// The number of nodes so far.
int ferro_partitioner_nodes(const FerroPartitioner *partitioner, size_t *out);

// The global numbers of the rows in `node`, in increasing order.
int ferro_partitioner_node_rows(const FerroPartitioner *partitioner,
                                size_t node,
                                size_t *out,
                                size_t capacity,
                                size_t *needed);

// Writes each of the partitioner's rows' leaves into `positions`, at the row's global number.
//
// `hessians` holds the same number of values, one for each output, for each element of `positions`, row by row. A row
// whose hessians are all 0 was left out by sampling, and gets `~leaf`, which is negative.
int ferro_partitioner_leaf_positions(const FerroPartitioner *partitioner,
                                     const float *hessians,
                                     size_t n_hessians,
                                     int64_t *positions,
                                     size_t n_positions);

// Like `ferro_partitioner_leaf_positions`, with the hessians in gradient pairs.
int ferro_partitioner_leaf_positions_from_pairs(const FerroPartitioner *partitioner,
                                                const struct FerroGradientPair *pairs,
                                                size_t n_pairs,
                                                int64_t *positions,
                                                size_t n_positions);

// Run-length encodes sorted leaf positions: where each leaf's rows start, and then where the last one's end.
//
// Rows that were left out sort first, and the offsets start after them.
int ferro_partitioner_run_offsets(const int64_t *sorted_positions,
                                  size_t len,
                                  size_t *out,
                                  size_t capacity,
                                  size_t *needed);

// Frees the partitioner.
void ferro_partitioner_free(FerroPartitioner *partitioner);

// Copies one query's `len` documents and ranks them by score. Documents are numbered in their given order.
//
// `params` must name a ranking objective. If `positions` is NULL, each document's is its own number. `id` keys the
// random draws.
int ferro_query_new(uint64_t id,
                    const float *labels,
                    const double *scores,
                    const uint32_t *positions,
                    size_t len,
                    const char *params,
                    FerroQuery **out);

// The document at each rank: by falling score, compared as 32-bit distances from the best. Ties keep their order.
int ferro_query_order(const FerroQuery *query, size_t *out, size_t capacity, size_t *needed);

// By how much the objective's metric changes, up or down, if documents `a` and `b` swap ranks. Takes constant time.
//
// That is the change of NDCG for rank_ndcg, whose ideal DCG is cut at `rank_truncation` under `rank_pairs=topk`; of
// average precision for rank_map; and 1 for rank_pairwise. It is 0 if their labels are equal.
int ferro_query_delta(const FerroQuery *query, size_t a, size_t b, double *out);

// The pairs that `round`, counted from 0, compares.
int ferro_query_pairs(const FerroQuery *query,
                      size_t round,
                      struct FerroDocumentPair *out,
                      size_t capacity,
                      size_t *needed);

// Writes each document's gradient and hessian in `round`, before any weight.
//
// Unless `ratios` is NULL, the pairs are corrected by it, and their costs are added to its sums.
int ferro_query_gradients(const FerroQuery *query,
                          size_t round,
                          const struct FerroPositionRatios *ratios,
                          struct FerroGradientPair *out,
                          size_t capacity);

// Frees the query.
void ferro_query_free(FerroQuery *query);

// For each of `len` ranks, writes the number of relevant documents up to it, and the sum of 1 / rank over those, with
// ranks counted from 1. A document is relevant if its label is above 0.
int ferro_rank_map_prefix_sums(const float *ranked_labels, size_t len, double *relevant, double *reciprocal_ranks);

// Re-estimates t+ or t- from a round's costs: each of the `len` ratios becomes (its cost / the first position's) to
// the power 1 / (1 + `norm`). If the first position's cost is below 1e-16, nothing changes.
int ferro_rank_update_ratios(double *ratios, const double *costs, size_t len, double norm);

// A node that gives its data, unchanged. docs/graph.md describes modules and graphs.
int ferro_module_input(FerroModule **out);

// Trees on its one input: for each row, `starting_score` plus the sum of the trees, in `outputs` columns. It takes the
// parameters of binning and of trees. With `hessian=one`, every row has a hessian of 1.
int ferro_module_booster(const char *params, FerroModule **out);

// A booster that gives the raw scores of `model`. Unless it is frozen, training adds to its trees.
int ferro_module_booster_from_model(const FerroModel *model, const char *params, FerroModule **out);

// X * `weights` + `bias`, where X may be sparse. The bias is one row, and starts as 0 if it is NULL.
int ferro_module_linear(const FerroMatrix *weights, const FerroMatrix *bias, FerroModule **out);

// A function of each value: "relu", "tanh", "sigmoid", "softplus" or "exp".
int ferro_module_activation(const char *name, FerroModule **out);

// The sum of two or more inputs of one shape.
int ferro_module_add(FerroModule **out);

// The product, value by value, of two or more inputs of one shape.
int ferro_module_mul(FerroModule **out);

// The columns of its inputs, side by side.
int ferro_module_concat(FerroModule **out);

// One column: the inner product of each row of one input with that row of another.
int ferro_module_dot(FerroModule **out);

// The rows of its first input that its second, one column of whole numbers, lists.
int ferro_module_gather(FerroModule **out);

// From inputs X and S: Z = X, and then `steps` times Z = (1 - alpha) * S * Z + alpha * X. S need not be square if there
// is one step and `alpha` is 0.
int ferro_module_propagate(size_t steps, double alpha, FerroModule **out);

// The summed loss of its first input, the raw scores, against its second, the labels, as a 1 x 1 value. It takes
// `objective` and that objective's parameters, `metrics` and `seed`.
int ferro_module_loss(const char *params, FerroModule **out);

// A loss on two columns of scores: the mean and the log variance of a normal distribution.
int ferro_module_gaussian_nll(FerroModule **out);

// Another handle to the same module. A module lives as long as any handle or graph holds it.
int ferro_module_clone(const FerroModule *module, FerroModule **out);

// A number that no other module of this process has, by which to tell whether two handles are of one module.
int ferro_module_id(const FerroModule *module, uint64_t *out);

// What it is: "linear", "tanh", "booster", "graph", a loss's objective, the name of your own type, and so on.
int ferro_module_kind(const FerroModule *module, char *out, size_t capacity, size_t *needed);

// Its name, or "".
int ferro_module_name(const FerroModule *module, char *out, size_t capacity, size_t *needed);

// Names it, for messages, pictures and `ferro_graph_find`: at most 256 bytes, with no control characters.
int ferro_module_set_name(FerroModule *module, const char *name);

// Unless `frozen` is 0, training and backward leave its trees and parameters alone, and those of the modules that are
// now within it.
int ferro_module_set_frozen(FerroModule *module, int frozen);

// 1 if it is frozen; else 0.
int ferro_module_is_frozen(const FerroModule *module, int *out);

// A snapshot of a booster's trees, as a model that predicts the node's output.
int ferro_module_model(const FerroModule *module, FerroModel **out);

// The number of its parameters, frozen or not. A linear module has its weights and then its bias. A graph has those of
// its nodes, once each and in the order of registration.
int ferro_module_parameter_count(const FerroModule *module, size_t *out);

// A copy of a parameter's values.
int ferro_module_parameter(const FerroModule *module, size_t parameter, FerroMatrix **out);

// The sum of the gradients that backward has given a parameter since `ferro_module_zero_grad`.
int ferro_module_parameter_gradient(const FerroModule *module, size_t parameter, FerroMatrix **out);

// Replaces a parameter's values by others of the same shape.
int ferro_module_set_parameter(FerroModule *module, size_t parameter, const FerroMatrix *values);

// Sets the gradient of each of its parameters to 0.
int ferro_module_zero_grad(FerroModule *module);

// Gives a loss a flag for each row or, if it ranks, for each query in increasing order of id. Those that are 0 weigh 0,
// and their labels are never read.
//
// Here and in the next three, a `len` of 0 removes what was set. None of the four is saved, so a loss that is loaded
// refuses to train until those that it had are set or removed.
int ferro_module_set_mask(FerroModule *module, const uint8_t *mask, size_t len);

// Gives a loss a weight for each row, which must be finite and not negative.
int ferro_module_set_weights(FerroModule *module, const float *weights, size_t len);

// Gives a loss each row's query id. A query's rows may lie anywhere.
int ferro_module_set_query_ids(FerroModule *module, const uint64_t *ids, size_t len);

// Tells a loss where each row was shown, from 0, for `debias`.
int ferro_module_set_positions(FerroModule *module, const uint32_t *positions, size_t len);

// A handle to the graph that the module is.
int ferro_module_as_graph(const FerroModule *module, FerroGraph **out);

// Frees the handle. Graphs that hold the module keep it.
void ferro_module_free(FerroModule *module);

// A module of your own `type`, which is copied. Its parameters start as copies of `parameters`.
//
// Unless `type` is NULL or has the wrong size, `destroy` is called once with `user_data`, even if this call fails.
int ferro_module_custom(const struct FerroModuleType *type,
                        void *user_data,
                        const FerroMatrix *const *parameters,
                        size_t len,
                        FerroModule **out);

// A graph with no nodes.
int ferro_graph_new(FerroGraph **out);

// A handle to the module that the graph is: to put it in another graph, name it, freeze it or reach its parameters.
int ferro_graph_as_module(const FerroGraph *graph, FerroModule **out);

// Makes the output of `from` the next input of `to`. Whichever is new becomes a node, numbered from 0 in that order.
int ferro_graph_add_edge(FerroGraph *graph, const FerroModule *from, const FerroModule *to);

// Says which nodes take the data, and registers those that are new.
//
// `nesting` is JSON whose leaves are indices into `nodes`, such as `0`, `[0, [1, 2]]` or `{"x": 0, "y": 1}`. NULL is the
// one node if `len` is 1, and otherwise a flat list.
int ferro_graph_set_input(FerroGraph *graph,
                          const char *nesting,
                          const FerroModule *const *nodes,
                          size_t len);

// Says which nodes give the result, as `ferro_graph_set_input` does.
int ferro_graph_set_output(FerroGraph *graph, const char *nesting, const FerroModule *const *nodes, size_t len);

// The most threads that it uses, in training too; 0, the default, is the cores that the process may use.
int ferro_graph_set_threads(FerroGraph *graph, size_t threads);

// The number of nodes.
int ferro_graph_node_count(const FerroGraph *graph, size_t *out);

// A handle to a node, by its number.
int ferro_graph_node(const FerroGraph *graph, size_t node, FerroModule **out);

// A handle to the one module within the graph, at any depth, that has this name.
int ferro_graph_find(const FerroGraph *graph, const char *name, FerroModule **out);

// The nodes' numbers in the order that they run in: by longest distance from an input, and then by number.
int ferro_graph_order(const FerroGraph *graph, size_t *out, size_t capacity, size_t *needed);

// The number of matrices in its data.
int ferro_graph_input_count(const FerroGraph *graph, size_t *out);

// How its data is nested, as JSON whose leaves count from 0.
int ferro_graph_input_nesting(const FerroGraph *graph, char *out, size_t capacity, size_t *needed);

// The number of matrices in its result.
int ferro_graph_output_count(const FerroGraph *graph, size_t *out);

// How its result is nested, as JSON whose leaves count from 0.
int ferro_graph_output_nesting(const FerroGraph *graph, char *out, size_t capacity, size_t *needed);

// A line for each node, in the order that they run in, such as `#1 -> linear`.
int ferro_graph_print(const FerroGraph *graph, char *out, size_t capacity, size_t *needed);

// The graph as Graphviz text.
int ferro_graph_to_dot(const FerroGraph *graph, char *out, size_t capacity, size_t *needed);

// Runs each node once, and keeps the values for backward. The matrices may be freed afterwards.
//
// `nesting` arranges `inputs` as in `ferro_graph_set_input`, and must give them the nesting of the graph's inputs. With
// NULL, they are its leaves in order. `out` receives a new handle for each leaf of the outputs, of which there are
// `ferro_graph_output_count`.
int ferro_graph_forward(FerroGraph *graph,
                        const char *nesting,
                        const FerroMatrix *const *inputs,
                        size_t len,
                        FerroMatrix **out,
                        size_t capacity);

// Takes gradients nested like the outputs, of which one that is NULL or left out is 0, and adds to the gradients of the
// parameters. `out` receives the gradient of each leaf of the inputs, `ferro_graph_input_count` in all.
// It is NULL for sparse data, and for data that serves only as features, indices, labels or a matrix.
int ferro_graph_backward(FerroGraph *graph,
                         const char *nesting,
                         const FerroMatrix *const *gradients,
                         size_t len,
                         FerroMatrix **out,
                         size_t capacity);

// Like `ferro_graph_forward`, but it runs only the nodes that the outputs need, and keeps nothing. Other inputs, such as
// labels, may be NULL or left out.
int ferro_graph_predict(const FerroGraph *graph,
                        const char *nesting,
                        const FerroMatrix *const *inputs,
                        size_t len,
                        FerroMatrix **out,
                        size_t capacity);

// Like `ferro_graph_predict`, for the output of any one `node`, at any depth.
int ferro_graph_predict_at(const FerroGraph *graph,
                           const FerroModule *node,
                           const char *nesting,
                           const FerroMatrix *const *inputs,
                           size_t len,
                           FerroMatrix **out);

// The output of `node` in the last forward pass.
int ferro_graph_value_at(const FerroGraph *graph, const FerroModule *node, FerroMatrix **out);

// The gradient at the output of `node` in the backward pass that followed it.
int ferro_graph_gradient_at(const FerroGraph *graph, const FerroModule *node, FerroMatrix **out);

// Writes its nodes, edges, parameters and trees, but no data, to a file, atomically.
int ferro_graph_save(const FerroGraph *graph, const char *path);

// The bytes that `ferro_graph_save` would write.
int ferro_graph_to_buffer(const FerroGraph *graph, uint8_t *out, size_t capacity, size_t *needed);

// Reads a saved graph into new modules. `types` must have the type of each module of your own in it.
int ferro_graph_load(const char *path, const struct FerroModuleType *const *types, size_t types_len, FerroGraph **out);

// Like `ferro_graph_load`, from memory.
int ferro_graph_from_buffer(const uint8_t *bytes,
                            size_t len,
                            const struct FerroModuleType *const *types,
                            size_t types_len,
                            FerroGraph **out);

// Frees the handle. Graphs and trainers that hold the graph keep it.
void ferro_graph_free(FerroGraph *graph);

// Readies the training of the graph's boosters and parameters, to lower the sum of all its losses. The data is as for
// `ferro_graph_forward`, and docs/graph.md lists the keys of `params`.
//
// The graph's modules are up to date after each round. After any other change to them, or an edit of the graph, the
// trainer refuses to go on; a new one goes on from where they are.
int ferro_graph_trainer_new(FerroGraph *graph,
                            const char *nesting,
                            const FerroMatrix *const *inputs,
                            size_t len,
                            const char *params,
                            FerroGraphTrainer **out);

// Measures the `metrics` of `loss` after every round, on the rows or queries that `mask` selects. Sets are numbered from
// 0 as they are added, which must be before the first round.
int ferro_graph_trainer_add_validation(FerroGraphTrainer *trainer,
                                       const FerroModule *loss,
                                       const uint8_t *mask,
                                       size_t len);

// Lets `metric` on `set` decide the best round, and so early stopping, in place of the first metric on set 0.
int ferro_graph_trainer_watch(FerroGraphTrainer *trainer, size_t set, const char *metric);

// Makes the trainer obey `token`.
int ferro_graph_trainer_set_cancel_token(FerroGraphTrainer *trainer, const FerroCancelToken *token);

// Trains `rounds` more rounds, or fewer if there comes to be a reason to stop. Stopping early rolls all the boosters and
// parameters back to the best round. If a round fails, the rounds before it remain.
int ferro_graph_trainer_train(FerroGraphTrainer *trainer,
                              size_t rounds);

// Rolls all the boosters and parameters back to the best round. Training may go on from there.
int ferro_graph_trainer_keep_best(FerroGraphTrainer *trainer);

// The number of this trainer's rounds that the graph has.
int ferro_graph_trainer_rounds(const FerroGraphTrainer *trainer, size_t *out);

// The number of rounds after which the watched metric was best, or 0 if none has been measured.
int ferro_graph_trainer_best_round(const FerroGraphTrainer *trainer, size_t *out);

// Why more training calls would do nothing: one of the FERRO_STOP_* codes.
int ferro_graph_trainer_stop_reason(const FerroGraphTrainer *trainer, int *out);

// The number of curves: one for each metric on each validation set, numbered from 0 by set.
int ferro_graph_trainer_curves(const FerroGraphTrainer *trainer, size_t *out);

// The set and the direction of `curve`.
int ferro_graph_trainer_curve_info(const FerroGraphTrainer *trainer, size_t curve, struct FerroCurveInfo *out);

// The name of the metric of `curve`.
int ferro_graph_trainer_curve_metric(const FerroGraphTrainer *trainer,
                                     size_t curve,
                                     char *out,
                                     size_t capacity,
                                     size_t *needed);

// The value of `curve` after each round. Rounds that were rolled back stay in it until training goes on.
int ferro_graph_trainer_curve_values(const FerroGraphTrainer *trainer,
                                     size_t curve,
                                     double *out,
                                     size_t capacity,
                                     size_t *needed);

// The gradients and hessians, rows by outputs, that the next round would grow the trees of `booster` on.
int ferro_graph_trainer_derivatives(FerroGraphTrainer *trainer,
                                    const FerroModule *booster,
                                    FerroMatrix **gradients,
                                    FerroMatrix **hessians);

// Frees the trainer. The graph keeps what it has learnt.
void ferro_graph_trainer_free(FerroGraphTrainer *trainer);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FERROBOOST_H */
