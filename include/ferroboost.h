/* ferroboost: gradient-boosted trees. Generated from src/capi by cbindgen; do not edit. */

#ifndef FERROBOOST_H
#define FERROBOOST_H

#include <stddef.h>
#include <stdint.h>

// Rules for every call
//
// Status.    A call that can fail returns FERRO_OK or a FERRO_ERROR_* code, and ferro_last_error() has the message.
//            A failed call changes no handle and writes no result. No call aborts, throws or prints.
// Pointers.  A handle is live or NULL. An array has the length given with it, and may be NULL if that is 0. A string
//            is UTF-8 and ends in NUL. NULL where it is not allowed is an error.
// Ownership. Arguments are borrowed for the call only; the one exception is the memory behind a matrix view. Each
//            handle that a call gives you is freed with its _free function, in any order. Those accept NULL.
// Buffers.   A result of unknown length goes to (out, capacity, needed). Unless `needed` is NULL, it receives the
//            length, in elements and with a string's NUL, even if the buffer is too small. Pass NULL and 0 to ask for
//            just that.
// Threads.   Any number of threads may use a handle through const pointers. A call that takes it non-const must have
//            it to itself. A forked child may go on using the handles that it inherits.
// Params.    `key=value` pairs separated by spaces; NULL is the same as "". docs/parameters.md lists the keys.

#define FERRO_VERSION_MAJOR 0
#define FERRO_VERSION_MINOR 1
#define FERRO_VERSION_PATCH 0

// A table of feature values, dense or sparse.
typedef struct FerroMatrix FerroMatrix;
// Binned rows with their labels, to train or validate on.
typedef struct FerroDataset FerroDataset;
// A training run.
typedef struct FerroBooster FerroBooster;
// A trained model, which never changes.
typedef struct FerroModel FerroModel;
// The bins of one feature.
typedef struct FerroBinMapper FerroBinMapper;
// A bin column that is being filled.
typedef struct FerroBinColumnBuilder FerroBinColumnBuilder;
// One bin for each row.
typedef struct FerroBinColumn FerroBinColumn;
// The sums of gradients, hessians and rows in each bin of a column.
typedef struct FerroHistogram FerroHistogram;
// The rows of one page of a dataset, grouped by tree node.
typedef struct FerroPartitioner FerroPartitioner;
// One query's documents, ranked by score.
typedef struct FerroQuery FerroQuery;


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

// Called on the training call's thread after each round. Returns 0 to go on, or anything else to end the call, which
// then succeeds. It may use the booster, but must not free it, throw or jump out.
typedef int (*FerroProgress)(const FerroBooster *booster, void *user_data);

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

// Bins `x`, with the bins of `reference` unless that is NULL. `x` may be freed afterwards.
//
// A validation set needs the training set as its reference.
int ferro_dataset_new(const FerroMatrix *x, const FerroDataset *reference, const char *params, FerroDataset **out);

// Copies each row's label, which must be finite. Boosters that already have the dataset keep what it had then.
int ferro_dataset_set_labels(FerroDataset *dataset, const float *labels, size_t len);

// Copies each row's weight, which must be finite and not negative. A row of weight 0 takes no part in training.
int ferro_dataset_set_weights(FerroDataset *dataset, const float *weights, size_t len);

// Copies the raw score that each row starts from, in place of the objective's own starting score.
//
// The model then holds only what was learnt on top: add a row's base score to its prediction under `raw=true`.
int ferro_dataset_set_base_scores(FerroDataset *dataset, const double *scores, size_t len);

// Copies each row's query id. A query's rows may lie anywhere.
int ferro_dataset_set_query_ids(FerroDataset *dataset, const uint64_t *ids, size_t len);

// Groups the rows, in order, into queries of these sizes, with the ids 0, 1, 2, ...
int ferro_dataset_set_group_sizes(FerroDataset *dataset, const size_t *sizes, size_t len);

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

// A booster with no trees yet. `train` must have labels.
int ferro_booster_new(const FerroDataset *train, const char *params, FerroBooster **out);

// Adds a set to be measured after every round. It must have labels and the training set's bins, and be added
// before the first round. Sets are numbered from 0 as they are added.
int ferro_booster_add_validation(FerroBooster *booster, const FerroDataset *validation);

// Trains `rounds` more rounds, or fewer if early stopping ends training. If a round fails, those before it remain.
int ferro_booster_train(FerroBooster *booster, size_t rounds);

// Like `ferro_booster_train`, calling `progress` with `user_data` after each round.
int ferro_booster_train_with_progress(FerroBooster *booster, size_t rounds, FerroProgress progress, void *user_data);

// The number of rounds trained.
int ferro_booster_rounds(const FerroBooster *booster, size_t *out);

// The value of the named metric on a validation set, after the last round.
int ferro_booster_metric(const FerroBooster *booster, size_t set, const char *metric, double *out);

// The number of rounds after which the first metric on the first validation set was best; 0 if there is none.
int ferro_booster_best_round(const FerroBooster *booster, size_t *out);

// 1 if early stopping has ended training, so that more training calls do nothing; else 0.
int ferro_booster_has_stopped_early(const FerroBooster *booster, int *out);

// A snapshot of the model, safe on any thread. With `early_stopping`, it ends at the best round.
int ferro_booster_model(const FerroBooster *booster, FerroModel **out);

// Frees the booster.
void ferro_booster_free(FerroBooster *booster);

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

// Writes the model to a file, atomically.
int ferro_model_save(const FerroModel *model, const char *path);

// Reads a model from a file.
int ferro_model_load(const char *path, FerroModel **out);

// The bytes that `ferro_model_save` would write.
int ferro_model_to_buffer(const FerroModel *model, uint8_t *out, size_t capacity, size_t *needed);

// Reads a model from `len` bytes.
int ferro_model_from_buffer(const uint8_t *bytes, size_t len, FerroModel **out);

// The number of columns that the model scores.
int ferro_model_features(const FerroModel *model, size_t *out);

// The number of values that it predicts for a row.
int ferro_model_outputs(const FerroModel *model, size_t *out);

// The number of trees.
int ferro_model_trees(const FerroModel *model, size_t *out);

// The name of a feature, or "" if the features have none.
int ferro_model_feature_name(const FerroModel *model, size_t feature, char *out, size_t capacity, size_t *needed);

// The code to score for the category `name` of a feature; NaN, which is always safe to score, if it has none.
int ferro_model_category_code(const FerroModel *model, size_t feature, const char *name, double *out);

// What a ranker has learnt of each position, from 0. `kind` is FERRO_BIAS_*; the result is empty if the model has none
// of that kind.
int ferro_model_position_bias(const FerroModel *model, int kind, double *out, size_t capacity, size_t *needed);

// Frees the model.
void ferro_model_free(FerroModel *model);

// Fits bins to a sample of `sample_rows` rows of one feature, of which `values` holds at least those that are not 0.
//
// There are at most `max_bins` bins for values, from 2 to 256, and a last one for NaN and for categories that are
// unseen or too rare; 256 in all. Zero always keeps its own bin, and other bins have at least `min_bin_rows` rows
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

// Starts a dense column of `rows` rows and at most 256 bins, with every row in `default_bin`.
int ferro_bin_column_builder_new(size_t rows, size_t bin_count, size_t default_bin, FerroBinColumnBuilder **out);

// Puts `row` in `bin`. Several threads may push at once.
int ferro_bin_column_builder_push(const FerroBinColumnBuilder *builder, size_t row, size_t bin);

// The column as it has been filled. The builder must still be freed.
int ferro_bin_column_builder_finish(const FerroBinColumnBuilder *builder, FerroBinColumn **out);

// Frees the builder.
void ferro_bin_column_builder_free(FerroBinColumnBuilder *builder);

// The number of rows.
int ferro_bin_column_rows(const FerroBinColumn *column, size_t *out);

// The number of bins.
int ferro_bin_column_bin_count(const FerroBinColumn *column, size_t *out);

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

// Frees the histogram.
void ferro_histogram_free(FerroHistogram *histogram);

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

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FERROBOOST_H */
