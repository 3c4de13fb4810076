// Datasets, whole or from batches.

#ifndef FERROBOOST_DATASET_HPP
#define FERROBOOST_DATASET_HPP

#include "bin_mapper.hpp"
#include "group.hpp"
#include "matrix.hpp"

namespace ferroboost {

// Binned rows with their labels, to train or validate on.
class Dataset : public Handle<FerroDataset, ferro_dataset_free> {
 public:
  using Handle::Handle;

  explicit Dataset(const Matrix &x, const std::string &params = "") : Handle(bin(x, nullptr, params)) {}

  // Uses the bins of `reference`, as a validation set must.
  Dataset(const Matrix &x, const Dataset &reference, const std::string &params = "")
      : Handle(bin(x, &reference, params)) {}

  static Dataset load(const std::string &path, const std::string &params = "") {
    return detail::create<Dataset>(ferro_dataset_load, detail::c_string(path), detail::c_string(params));
  }
  static Dataset from_buffer(Span<const uint8_t> bytes, const std::string &params = "") {
    return detail::create<Dataset>(ferro_dataset_from_buffer, bytes.data(), bytes.size(), detail::c_string(params));
  }

  void set_labels(Span<const float> labels) { check(ferro_dataset_set_labels(get(), labels.data(), labels.size())); }
  void set_label_bounds(Span<const float> lower, Span<const float> upper) {
    detail::require(lower.size() == upper.size(), "`lower` and `upper` differ in length");
    check(ferro_dataset_set_label_bounds(get(), lower.data(), upper.data(), lower.size()));
  }
  void set_weights(Span<const float> weights) {
    check(ferro_dataset_set_weights(get(), weights.data(), weights.size()));
  }
  void set_base_scores(Span<const double> scores) {
    check(ferro_dataset_set_base_scores(get(), scores.data(), scores.size()));
  }
  void set_query_ids(Span<const uint64_t> ids) { check(ferro_dataset_set_query_ids(get(), ids.data(), ids.size())); }
  void set_query_sizes(Span<const size_t> sizes) {
    check(ferro_dataset_set_query_sizes(get(), sizes.data(), sizes.size()));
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
  Group group() const { return detail::create<Group>(ferro_dataset_group, get()); }
  size_t first_row() const { return detail::ask<size_t>(ferro_dataset_first_row, get()); }
  size_t all_rows() const { return detail::ask<size_t>(ferro_dataset_all_rows, get()); }
  BinMapper bin_mapper(size_t feature) const {
    return detail::create<BinMapper>(ferro_dataset_bin_mapper, get(), feature);
  }
  double evaluate(const std::string &metric, Span<const double> predictions, const std::string &params = "") const {
    return detail::ask<double>(ferro_dataset_evaluate, get(), detail::c_string(metric), predictions.data(),
                               predictions.size(), detail::c_string(params));
  }

  // Each is empty unless it was set.
  std::vector<float> labels() const { return detail::collect<float>(ferro_dataset_labels, get()); }
  std::vector<float> weights() const { return detail::collect<float>(ferro_dataset_weights, get()); }
  std::vector<double> base_scores() const { return detail::collect<double>(ferro_dataset_base_scores, get()); }
  std::vector<uint64_t> query_ids() const { return detail::collect<uint64_t>(ferro_dataset_query_ids, get()); }
  std::vector<uint32_t> positions() const { return detail::collect<uint32_t>(ferro_dataset_positions, get()); }
  std::string feature_name(size_t feature) const {
    return detail::collect_text(ferro_dataset_feature_name, get(), feature);
  }

  uint64_t fingerprint() const { return detail::ask<uint64_t>(ferro_dataset_fingerprint, get()); }
  Dataset subset(Span<const size_t> listed) const {
    return detail::create<Dataset>(ferro_dataset_subset, get(), listed.data(), listed.size());
  }
  // Each row's fold, for a CrossValidation.
  std::vector<size_t> random_folds(size_t count, uint64_t seed = 0) const { return folds(count, false, seed); }
  std::vector<size_t> stratified_folds(size_t count, uint64_t seed = 0) const { return folds(count, true, seed); }
  Dataset copy() const { return detail::create<Dataset>(ferro_dataset_copy, get()); }
  Dataset to_reference() const { return detail::create<Dataset>(ferro_dataset_to_reference, get()); }
  void save(const std::string &path) const { check(ferro_dataset_save(get(), detail::c_string(path))); }
  std::vector<uint8_t> to_buffer() const { return detail::collect<uint8_t>(ferro_dataset_to_buffer, get()); }

 private:
  std::vector<size_t> folds(size_t count, bool stratified, uint64_t seed) const {
    std::vector<size_t> of_row(rows());
    check(ferro_dataset_folds(get(), count, stratified, seed, of_row.data(), of_row.size(), nullptr));
    return of_row;
  }

  static FerroDataset *bin(const Matrix &x, const Dataset *reference, const std::string &params) {
    return detail::ask<FerroDataset *>(ferro_dataset_new, x.get(), detail::optional(reference, "`reference` is NULL"),
                                       detail::c_string(params));
  }
};

// A dataset that is being made from batches: sample() every row in order, push() every row in order, and finish().
class DatasetBuilder : public Handle<FerroDatasetBuilder, ferro_dataset_builder_free> {
 public:
  using Handle::Handle;

  DatasetBuilder(size_t rows, size_t cols, const std::string &params = "")
      : Handle(detail::ask<Raw *>(ferro_dataset_builder_new, rows, cols, detail::c_string(params))) {}

  // Uses the bins of `reference`, so there is nothing to sample.
  DatasetBuilder(size_t rows, const Dataset &reference, const std::string &params = "")
      : Handle(detail::ask<Raw *>(ferro_dataset_builder_with_reference, rows, reference.get(),
                                  detail::c_string(params))) {}

  // For this worker's rows, which follow those of the lower ranks.
  static DatasetBuilder for_shard(size_t rows, size_t cols, const Group &group, const std::string &params = "",
                                  const Dataset *reference = nullptr) {
    return detail::create<DatasetBuilder>(ferro_dataset_builder_for_shard, rows, cols,
                                          detail::optional(reference, "`reference` is NULL"), group.get(),
                                          detail::c_string(params));
  }

  void sample(const Matrix &batch) { check(ferro_dataset_builder_sample(get(), batch.get())); }
  void push(const Matrix &batch) { check(ferro_dataset_builder_push(get(), batch.get())); }
  Dataset finish() { return detail::create<Dataset>(ferro_dataset_builder_finish, get()); }
};

}  // namespace ferroboost

#endif  // FERROBOOST_DATASET_HPP
