// ferroboost for C++17: owning handles and exceptions over ferroboost.h, which documents each call.
//
// A method `Class::name` is the C function `ferro_class_name`. Handles move but don't copy, and const methods may be
// called from any number of threads. Every failure throws ferroboost::Error.

#ifndef FERROBOOST_HPP
#define FERROBOOST_HPP

#include <cstddef>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ferroboost.h"

namespace ferroboost {

// A failed call. what() is its message.
class Error : public std::runtime_error {
 public:
  Error(int status, const std::string &message) : std::runtime_error(message), status_(status) {}

  // One of the FERRO_ERROR_* codes.
  int status() const noexcept { return status_; }

 private:
  int status_;
};

// Throws unless `status`, the result of the C call just made, is FERRO_OK.
inline void check(int status) {
  if (status != FERRO_OK) throw Error(status, ferro_last_error());
}

// A borrowed array: a pointer and a length, any contiguous container, or a braced list in an argument.
template <class T>
class Span {
  template <class Container>
  using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;

 public:
  constexpr Span() noexcept = default;
  constexpr Span(T *data, size_t size) noexcept : data_(data), size_(size) {}
  constexpr Span(std::initializer_list<std::remove_const_t<T>> values) noexcept : Span(values.begin(), values.size()) {}
  template <class Container, class = std::enable_if_t<std::is_convertible_v<ElementOf<Container> (*)[], T (*)[]>>>
  constexpr Span(Container &&values) : Span(std::data(values), std::size(values)) {}

  constexpr T *data() const noexcept { return data_; }
  constexpr size_t size() const noexcept { return size_; }
  constexpr T *begin() const noexcept { return data_; }
  constexpr T *end() const noexcept { return data_ + size_; }

 private:
  T *data_ = nullptr;
  size_t size_ = 0;
};

// Owns a C handle. An empty or moved-from one is NULL, so using it throws.
template <class C, void (*Free)(C *)>
class Handle {
 public:
  using Raw = C;

  Handle() noexcept = default;
  explicit Handle(C *owned) noexcept : raw_(owned) {}
  Handle(Handle &&other) noexcept : raw_(other.release()) {}
  Handle &operator=(Handle &&other) noexcept {
    Free(std::exchange(raw_, other.release()));
    return *this;
  }
  ~Handle() { Free(raw_); }

  C *get() noexcept { return raw_; }
  const C *get() const noexcept { return raw_; }
  [[nodiscard]] C *release() noexcept { return std::exchange(raw_, nullptr); }
  explicit operator bool() const noexcept { return raw_ != nullptr; }

 private:
  C *raw_ = nullptr;
};

namespace detail {

inline void require(bool holds, const char *message) {
  if (!holds) throw Error(FERRO_ERROR_ARGUMENT, message);
}

// Calls a function whose last argument receives its result.
template <class Result, class Function, class... Arguments>
Result ask(Function function, Arguments... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

template <class Owner, class Function, class... Arguments>
Owner create(Function function, Arguments... arguments) {
  return Owner(ask<typename Owner::Raw *>(function, arguments...));
}

// Calls a function that ends in (out, capacity, needed): once for the length, and once for the elements.
template <class T, class Function, class... Arguments>
std::vector<T> collect(Function function, Arguments... arguments) {
  std::vector<T> result(ask<size_t>(function, arguments..., nullptr, size_t{0}));
  check(function(arguments..., result.data(), result.size(), nullptr));
  return result;
}

template <class Function, class... Arguments>
std::string collect_text(Function function, Arguments... arguments) {
  const std::vector<char> text = collect<char>(function, arguments...);
  return std::string(text.data(), text.size() - 1);
}

// C would silently stop reading at a NUL.
inline const char *c_string(const std::string &text) {
  require(text.find('\0') == std::string::npos, "a string holds a NUL character");
  return text.c_str();
}

inline std::vector<const char *> c_strings(Span<const std::string> texts) {
  std::vector<const char *> pointers;
  for (const std::string &text : texts) pointers.push_back(c_string(text));
  return pointers;
}

template <class T>
constexpr int element_type() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "elements are integers, floats or doubles");
  constexpr bool is_signed = std::is_signed_v<T>;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? FERRO_F32 : FERRO_F64;
  if (sizeof(T) == 1) return is_signed ? FERRO_I8 : FERRO_U8;
  if (sizeof(T) == 2) return is_signed ? FERRO_I16 : FERRO_U16;
  if (sizeof(T) == 4) return is_signed ? FERRO_I32 : FERRO_U32;
  return is_signed ? FERRO_I64 : FERRO_U64;
}

}  // namespace detail

inline std::string version() { return ferro_version(); }
inline std::string simd_level() { return detail::collect_text(ferro_simd_level); }

// A view of feature values. The memory must stay valid and unchanged for as long as the matrix is used.
class Matrix : public Handle<FerroMatrix, ferro_matrix_free> {
 public:
  using Handle::Handle;

  template <class T>
  static Matrix dense_view(const T *values, size_t rows, size_t cols, ptrdiff_t row_stride, ptrdiff_t col_stride) {
    constexpr int type = detail::element_type<T>();
    return detail::create<Matrix>(ferro_matrix_dense_view, values, type, rows, cols, row_stride, col_stride);
  }

  // Row-major, without gaps.
  template <class T>
  static Matrix dense_view(const T *values, size_t rows, size_t cols) {
    return dense_view(values, rows, cols, static_cast<ptrdiff_t>(cols), 1);
  }

  template <class Index, class T>
  static Matrix csr_view(const Index *offsets, const Index *indices, const T *values, size_t rows, size_t cols,
                         size_t entries) {
    return detail::create<Matrix>(ferro_matrix_csr_view, offsets, indices, detail::element_type<Index>(), values,
                                  detail::element_type<T>(), rows, cols, entries);
  }

  size_t rows() const { return detail::ask<size_t>(ferro_matrix_rows, get()); }
  size_t cols() const { return detail::ask<size_t>(ferro_matrix_cols, get()); }
};

enum class BinKind { Numeric = FERRO_NUMERIC, Categorical = FERRO_CATEGORICAL };

struct BinSettings {
  BinKind kind = BinKind::Numeric;
  size_t max_bins = 255;
  size_t min_bin_rows = 1;
  size_t min_split_rows = 1;
};

// The bins of one feature.
class BinMapper : public Handle<FerroBinMapper, ferro_bin_mapper_free> {
 public:
  using Handle::Handle;

  // `values` holds at least those of the `sample_rows` rows that are not 0.
  static BinMapper fit(Span<const double> values, size_t sample_rows, const BinSettings &settings = {}) {
    return detail::create<BinMapper>(ferro_bin_mapper_fit, values.data(), values.size(), sample_rows,
                                     static_cast<int>(settings.kind), settings.max_bins, settings.min_bin_rows,
                                     settings.min_split_rows);
  }
  static BinMapper load(const std::string &path) {
    return detail::create<BinMapper>(ferro_bin_mapper_load, detail::c_string(path));
  }
  static BinMapper from_buffer(Span<const uint8_t> bytes) {
    return detail::create<BinMapper>(ferro_bin_mapper_from_buffer, bytes.data(), bytes.size());
  }
  static size_t max_bytes(size_t bins) noexcept { return ferro_bin_mapper_max_bytes(bins); }

  BinMapper copy() const { return detail::create<BinMapper>(ferro_bin_mapper_copy, get()); }
  size_t bin(double value) const { return detail::ask<size_t>(ferro_bin_mapper_bin, get(), value); }
  double value(size_t bin) const { return detail::ask<double>(ferro_bin_mapper_value, get(), bin); }
  size_t bin_count() const { return detail::ask<size_t>(ferro_bin_mapper_bin_count, get()); }
  BinKind kind() const { return static_cast<BinKind>(detail::ask<int>(ferro_bin_mapper_kind, get())); }
  size_t default_bin() const { return detail::ask<size_t>(ferro_bin_mapper_default_bin, get()); }
  double sparse_rate() const { return detail::ask<double>(ferro_bin_mapper_sparse_rate, get()); }
  bool is_trivial() const { return detail::ask<int>(ferro_bin_mapper_is_trivial, get()) != 0; }
  bool is_aligned(const BinMapper &other) const {
    return detail::ask<int>(ferro_bin_mapper_is_aligned, get(), other.get()) != 0;
  }
  std::string info() const { return detail::collect_text(ferro_bin_mapper_info, get()); }
  void save(const std::string &path) const { check(ferro_bin_mapper_save(get(), detail::c_string(path))); }
  std::vector<uint8_t> to_buffer() const { return detail::collect<uint8_t>(ferro_bin_mapper_to_buffer, get()); }
};

// Binned rows with their labels, to train or validate on.
class Dataset : public Handle<FerroDataset, ferro_dataset_free> {
 public:
  using Handle::Handle;

  explicit Dataset(const Matrix &x, const std::string &params = "") : Handle(bin(x, nullptr, params)) {}

  // Uses the bins of `reference`, as a validation set must.
  Dataset(const Matrix &x, const Dataset &reference, const std::string &params = "")
      : Handle(bin(x, &reference, params)) {}

  void set_labels(Span<const float> labels) { check(ferro_dataset_set_labels(get(), labels.data(), labels.size())); }
  void set_weights(Span<const float> weights) {
    check(ferro_dataset_set_weights(get(), weights.data(), weights.size()));
  }
  void set_base_scores(Span<const double> scores) {
    check(ferro_dataset_set_base_scores(get(), scores.data(), scores.size()));
  }
  void set_query_ids(Span<const uint64_t> ids) { check(ferro_dataset_set_query_ids(get(), ids.data(), ids.size())); }
  void set_group_sizes(Span<const size_t> sizes) {
    check(ferro_dataset_set_group_sizes(get(), sizes.data(), sizes.size()));
  }
  void set_query_weights(Span<const float> weights) {
    check(ferro_dataset_set_query_weights(get(), weights.data(), weights.size()));
  }
  void set_positions(Span<const uint32_t> positions) {
    check(ferro_dataset_set_positions(get(), positions.data(), positions.size()));
  }
  void set_feature_names(const std::vector<std::string> &names) {
    check(ferro_dataset_set_feature_names(get(), detail::c_strings(names).data(), names.size()));
  }
  void set_category_names(size_t feature, const std::vector<std::string> &names) {
    check(ferro_dataset_set_category_names(get(), feature, detail::c_strings(names).data(), names.size()));
  }

  size_t rows() const { return detail::ask<size_t>(ferro_dataset_rows, get()); }
  size_t features() const { return detail::ask<size_t>(ferro_dataset_features, get()); }
  size_t pages() const { return detail::ask<size_t>(ferro_dataset_pages, get()); }
  size_t page_rows(size_t page) const { return detail::ask<size_t>(ferro_dataset_page_rows, get(), page); }
  BinMapper bin_mapper(size_t feature) const {
    return detail::create<BinMapper>(ferro_dataset_bin_mapper, get(), feature);
  }
  double evaluate(const std::string &metric, Span<const double> predictions, const std::string &params = "") const {
    return detail::ask<double>(ferro_dataset_evaluate, get(), detail::c_string(metric), predictions.data(),
                               predictions.size(), detail::c_string(params));
  }

 private:
  static FerroDataset *bin(const Matrix &x, const Dataset *reference, const std::string &params) {
    // To C, an empty reference would mean that there is none.
    detail::require(!reference || reference->get(), "`reference` is NULL");
    return detail::ask<FerroDataset *>(ferro_dataset_new, x.get(), reference ? reference->get() : nullptr,
                                       detail::c_string(params));
  }
};

// What a ranker learns of a position: t+ and t- under debias=pairwise, or an offset under debias=additive.
enum class Bias { Clicked = FERRO_BIAS_CLICKED, Unclicked = FERRO_BIAS_UNCLICKED, Offset = FERRO_BIAS_OFFSET };

// A trained model, which never changes.
class Model : public Handle<FerroModel, ferro_model_free> {
 public:
  using Handle::Handle;

  static Model load(const std::string &path) { return detail::create<Model>(ferro_model_load, detail::c_string(path)); }
  static Model from_buffer(Span<const uint8_t> bytes) {
    return detail::create<Model>(ferro_model_from_buffer, bytes.data(), bytes.size());
  }

  // Rows by outputs, row-major.
  std::vector<double> predict(const Matrix &x, const std::string &params = "") const {
    std::vector<double> out(x.rows() * outputs());
    predict_into(x, out, params);
    return out;
  }
  void predict_into(const Matrix &x, Span<double> out, const std::string &params = "") const {
    check(ferro_model_predict(get(), x.get(), detail::c_string(params), out.data(), out.size()));
  }

  // These score on the calling thread, and neither allocate nor lock. `rows` is row-major.
  void predict_rows(Span<const float> rows, size_t cols, Span<double> out) const {
    check(ferro_model_predict_rows(get(), rows.data(), whole_rows(rows.size(), cols), cols, out.data(), out.size()));
  }
  void predict_rows(Span<const double> rows, size_t cols, Span<double> out) const {
    const size_t n_rows = whole_rows(rows.size(), cols);
    check(ferro_model_predict_rows_f64(get(), rows.data(), n_rows, cols, out.data(), out.size()));
  }

  // Like predict_rows, for one row and a model with one output.
  double predict_row(Span<const float> row) const { return predict_one(row); }
  double predict_row(Span<const double> row) const { return predict_one(row); }

  void save(const std::string &path) const { check(ferro_model_save(get(), detail::c_string(path))); }
  std::vector<uint8_t> to_buffer() const { return detail::collect<uint8_t>(ferro_model_to_buffer, get()); }
  size_t features() const { return detail::ask<size_t>(ferro_model_features, get()); }
  size_t outputs() const { return detail::ask<size_t>(ferro_model_outputs, get()); }
  size_t trees() const { return detail::ask<size_t>(ferro_model_trees, get()); }
  std::string feature_name(size_t feature) const {
    return detail::collect_text(ferro_model_feature_name, get(), feature);
  }
  double category_code(size_t feature, const std::string &name) const {
    return detail::ask<double>(ferro_model_category_code, get(), feature, detail::c_string(name));
  }
  std::vector<double> position_bias(Bias kind) const {
    return detail::collect<double>(ferro_model_position_bias, get(), static_cast<int>(kind));
  }

 private:
  static size_t whole_rows(size_t values, size_t cols) {
    detail::require(cols > 0 && values % cols == 0, "`rows` does not divide into rows of `cols` values");
    return values / cols;
  }

  template <class T>
  double predict_one(Span<const T> row) const {
    double score = 0;
    predict_rows(row, row.size(), Span<double>(&score, 1));
    return score;
  }
};

// What a progress callback asks for.
enum class Training { Continue, Stop };

// A training run.
class Booster : public Handle<FerroBooster, ferro_booster_free> {
 public:
  using Handle::Handle;

  explicit Booster(const Dataset &data, const std::string &params = "")
      : Handle(detail::ask<FerroBooster *>(ferro_booster_new, data.get(), detail::c_string(params))) {}

  void add_validation(const Dataset &validation) { check(ferro_booster_add_validation(get(), validation.get())); }
  void train(size_t more_rounds) { check(ferro_booster_train(get(), more_rounds)); }

  // Calls `progress(const Booster &)` after each round. It returns nothing or a Training. If it throws, training
  // ends, the finished rounds remain, and the exception comes out of this call.
  template <class Progress>
  void train(size_t more_rounds, Progress &&progress) {
    Relay<Progress> relay{*this, progress, nullptr};
    const int status = ferro_booster_train_with_progress(get(), more_rounds, &Relay<Progress>::after_round, &relay);
    if (relay.thrown) std::rethrow_exception(relay.thrown);
    check(status);
  }

  size_t rounds() const { return detail::ask<size_t>(ferro_booster_rounds, get()); }
  double metric(size_t set, const std::string &name) const {
    return detail::ask<double>(ferro_booster_metric, get(), set, detail::c_string(name));
  }
  size_t best_round() const { return detail::ask<size_t>(ferro_booster_best_round, get()); }
  bool has_stopped_early() const { return detail::ask<int>(ferro_booster_has_stopped_early, get()) != 0; }
  Model model() const { return detail::create<Model>(ferro_booster_model, get()); }

 private:
  // Carries a callable into the library, and its exception round it: none may unwind through C.
  template <class Progress>
  struct Relay {
    const Booster &booster;
    Progress &progress;
    std::exception_ptr thrown;

    static int after_round(const FerroBooster *, void *user_data) noexcept {
      Relay &relay = *static_cast<Relay *>(user_data);
      try {
        return relay.ask() == Training::Stop;
      } catch (...) {
        relay.thrown = std::current_exception();
        return 1;
      }
    }

    Training ask() {
      if constexpr (std::is_void_v<decltype(progress(booster))>) {
        progress(booster);
        return Training::Continue;
      } else {
        return progress(booster);
      }
    }
  };
};

// The side that a split sends the last bin to, that of missing values.
enum class Missing { Right, Left };

// Which bins of a column a split sends left.
class BinRule {
 public:
  static BinRule at_most(size_t threshold, Missing missing) { return {BinKind::Numeric, threshold, {}, missing}; }
  static BinRule among(std::vector<size_t> bins, Missing missing) {
    return {BinKind::Categorical, 0, std::move(bins), missing};
  }

  // The C form, which points into this rule.
  FerroBinRule view() const {
    return {static_cast<int>(kind_), threshold_, categories_.data(), categories_.size(), missing_ == Missing::Left};
  }

 private:
  BinRule(BinKind kind, size_t threshold, std::vector<size_t> categories, Missing missing)
      : kind_(kind), threshold_(threshold), categories_(std::move(categories)), missing_(missing) {}

  BinKind kind_;
  size_t threshold_;
  std::vector<size_t> categories_;
  Missing missing_;
};

// One bin for each row.
class BinColumn : public Handle<FerroBinColumn, ferro_bin_column_free> {
 public:
  using Handle::Handle;

  static BinColumn load(const std::string &path) {
    return detail::create<BinColumn>(ferro_bin_column_load, detail::c_string(path));
  }
  static BinColumn load_subset(const std::string &path, Span<const uint32_t> listed) {
    const char *file = detail::c_string(path);
    return detail::create<BinColumn>(ferro_bin_column_load_subset, file, listed.data(), listed.size());
  }
  static BinColumn from_buffer(Span<const uint8_t> bytes) {
    return detail::create<BinColumn>(ferro_bin_column_from_buffer, bytes.data(), bytes.size());
  }

  size_t rows() const { return detail::ask<size_t>(ferro_bin_column_rows, get()); }
  size_t bin_count() const { return detail::ask<size_t>(ferro_bin_column_bin_count, get()); }
  size_t memory_bytes() const { return detail::ask<size_t>(ferro_bin_column_memory_bytes, get()); }
  size_t bin(size_t row) const { return detail::ask<size_t>(ferro_bin_column_bin, get(), row); }
  void resize(size_t new_rows) { check(ferro_bin_column_resize(get(), new_rows)); }
  BinColumn subset(Span<const uint32_t> listed) const {
    return detail::create<BinColumn>(ferro_bin_column_subset, get(), listed.data(), listed.size());
  }

  // Moves the listed rows that go left before the others, keeping their order, and returns how many they are.
  size_t split(const BinRule &rule, Span<uint32_t> listed) const {
    const FerroBinRule view = rule.view();
    return detail::ask<size_t>(ferro_bin_column_split, get(), &view, listed.data(), listed.size());
  }

  void save(const std::string &path) const { check(ferro_bin_column_save(get(), detail::c_string(path))); }
  std::vector<uint8_t> to_buffer() const { return detail::collect<uint8_t>(ferro_bin_column_to_buffer, get()); }
};

// A bin column that is being filled.
class BinColumnBuilder : public Handle<FerroBinColumnBuilder, ferro_bin_column_builder_free> {
 public:
  using Handle::Handle;

  BinColumnBuilder(size_t rows, size_t bin_count, size_t default_bin)
      : Handle(detail::ask<FerroBinColumnBuilder *>(ferro_bin_column_builder_new, rows, bin_count, default_bin)) {}

  // Several threads may push at once.
  void push(size_t row, size_t bin) const { check(ferro_bin_column_builder_push(get(), row, bin)); }
  BinColumn finish() const { return detail::create<BinColumn>(ferro_bin_column_builder_finish, get()); }
};

using BinSums = FerroBinSums;

// What a histogram sums: a value for each row of the column.
struct Derivatives {
  Span<const float> gradients;
  // If there are none, each is 1.
  Span<const float> hessians = {};
  // No magnitude may exceed it; 0 takes the greatest. Histograms of different values combine under one bound.
  float bound = 0;
};

// The sums of gradients, hessians and rows in each bin of a column.
class Histogram : public Handle<FerroHistogram, ferro_histogram_free> {
 public:
  using Handle::Handle;

  // Over all rows.
  Histogram(const BinColumn &column, const Derivatives &values)
      : Handle(sum(ferro_histogram_new, values, column.get())) {}

  // Over the listed rows.
  Histogram(const BinColumn &column, Span<const uint32_t> rows, const Derivatives &values)
      : Handle(sum(ferro_histogram_of_rows, values, column.get(), rows.data(), rows.size())) {}

  std::vector<BinSums> bins() const { return detail::collect<BinSums>(ferro_histogram_bins, get()); }
  void add(const Histogram &other) { check(ferro_histogram_add(get(), other.get())); }
  void subtract(const Histogram &other) { check(ferro_histogram_subtract(get(), other.get())); }

 private:
  template <class Function, class... Leading>
  static FerroHistogram *sum(Function function, const Derivatives &values, Leading... leading) {
    const auto &[gradients, hessians, bound] = values;
    const bool constant = hessians.size() == 0;
    detail::require(constant || hessians.size() == gradients.size(), "`hessians` and `gradients` differ in length");
    return detail::ask<FerroHistogram *>(function, leading..., gradients.data(), constant ? nullptr : hessians.data(),
                                         gradients.size(), bound);
  }
};

using GradientPair = FerroGradientPair;

struct NodeSplit {
  size_t node;
  size_t feature;
  BinRule rule;
};

// The rows of one page of a dataset, grouped by tree node.
class Partitioner : public Handle<FerroPartitioner, ferro_partitioner_free> {
 public:
  using Handle::Handle;

  Partitioner(size_t rows, size_t first_row)
      : Handle(detail::ask<FerroPartitioner *>(ferro_partitioner_new, rows, first_row)) {}

  // Each split, in turn, numbers its left and its right child with the next two unused node numbers.
  void apply(const Dataset &dataset, size_t page, Span<const NodeSplit> splits) {
    std::vector<FerroNodeSplit> views;
    for (const NodeSplit &split : splits) views.push_back({split.node, split.feature, split.rule.view()});
    check(ferro_partitioner_apply(get(), dataset.get(), page, views.data(), views.size()));
  }

  size_t nodes() const { return detail::ask<size_t>(ferro_partitioner_nodes, get()); }
  std::vector<size_t> node_rows(size_t node) const {
    return detail::collect<size_t>(ferro_partitioner_node_rows, get(), node);
  }
  void leaf_positions(Span<const float> hessians, Span<int64_t> positions) const {
    check(ferro_partitioner_leaf_positions(get(), hessians.data(), hessians.size(), positions.data(),
                                           positions.size()));
  }
  void leaf_positions_from_pairs(Span<const GradientPair> pairs, Span<int64_t> positions) const {
    check(ferro_partitioner_leaf_positions_from_pairs(get(), pairs.data(), pairs.size(), positions.data(),
                                                      positions.size()));
  }
  static std::vector<size_t> run_offsets(Span<const int64_t> sorted_positions) {
    return detail::collect<size_t>(ferro_partitioner_run_offsets, sorted_positions.data(), sorted_positions.size());
  }
};

using DocumentPair = FerroDocumentPair;

// The state of Unbiased LambdaMART during a round. Each vector has a value for each tracked position.
struct PositionRatios {
  // No bias and no costs yet.
  explicit PositionRatios(size_t positions)
      : clicked(positions, 1), unclicked(positions, 1), clicked_costs(positions), unclicked_costs(positions) {}

  // The C form, which points into these vectors.
  FerroPositionRatios view() {
    const size_t positions = clicked.size();
    detail::require(
        unclicked.size() == positions && clicked_costs.size() == positions && unclicked_costs.size() == positions,
        "the ratios and their costs differ in length");
    return {positions, clicked.data(), unclicked.data(), clicked_costs.data(), unclicked_costs.data()};
  }

  std::vector<double> clicked, unclicked, clicked_costs, unclicked_costs;
};

// One query's documents, ranked by score. They are numbered in their given order.
class Query : public Handle<FerroQuery, ferro_query_free> {
 public:
  using Handle::Handle;

  // If there are no `positions`, each document's is its own number.
  Query(uint64_t id, Span<const float> labels, Span<const double> scores, Span<const uint32_t> positions,
        const std::string &params) {
    const bool placed = positions.size() > 0;
    detail::require(scores.size() == labels.size(), "`scores` and `labels` differ in length");
    detail::require(!placed || positions.size() == labels.size(), "`positions` and `labels` differ in length");
    *this = detail::create<Query>(ferro_query_new, id, labels.data(), scores.data(),
                                  placed ? positions.data() : nullptr, labels.size(), detail::c_string(params));
  }

  std::vector<size_t> order() const { return detail::collect<size_t>(ferro_query_order, get()); }
  double delta(size_t a, size_t b) const { return detail::ask<double>(ferro_query_delta, get(), a, b); }
  std::vector<DocumentPair> pairs(size_t round) const {
    return detail::collect<DocumentPair>(ferro_query_pairs, get(), round);
  }
  std::vector<GradientPair> gradients(size_t round) const { return derive(round, nullptr); }

  // Corrects the pairs by `ratios`, and adds their costs to its sums.
  std::vector<GradientPair> gradients(size_t round, PositionRatios &ratios) const {
    const FerroPositionRatios view = ratios.view();
    return derive(round, &view);
  }

 private:
  std::vector<GradientPair> derive(size_t round, const FerroPositionRatios *ratios) const {
    const size_t documents = detail::ask<size_t>(ferro_query_order, get(), nullptr, size_t{0});
    std::vector<GradientPair> out(documents);
    check(ferro_query_gradients(get(), round, ratios, out.data(), out.size()));
    return out;
  }
};

namespace rank {

// For each rank: the number of relevant documents up to it, and the sum of 1 / rank over those.
struct MapPrefixSums {
  std::vector<double> relevant, reciprocal_ranks;
};

inline MapPrefixSums map_prefix_sums(Span<const float> ranked_labels) {
  const size_t len = ranked_labels.size();
  MapPrefixSums sums{std::vector<double>(len), std::vector<double>(len)};
  check(ferro_rank_map_prefix_sums(ranked_labels.data(), len, sums.relevant.data(), sums.reciprocal_ranks.data()));
  return sums;
}

inline void update_ratios(Span<double> ratios, Span<const double> costs, double norm) {
  detail::require(costs.size() == ratios.size(), "`costs` and `ratios` differ in length");
  check(ferro_rank_update_ratios(ratios.data(), costs.data(), ratios.size(), norm));
}

}  // namespace rank

}  // namespace ferroboost

#endif  // FERROBOOST_HPP
