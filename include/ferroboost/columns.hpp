// Bin columns, histograms and the row partitioner.

#ifndef FERROBOOST_COLUMNS_HPP
#define FERROBOOST_COLUMNS_HPP

#include "dataset.hpp"

namespace ferroboost {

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

using BinRange = FerroBinRange;
using RowBin = FerroRowBin;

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

  // One column for mutually exclusive features, and the range of each in it.
  static std::pair<BinColumn, std::vector<BinRange>> share(Span<const BinColumn *const> features) {
    std::vector<BinRange> ranges(features.size());
    const auto handles = detail::raw_handles(features);
    BinColumn shared = detail::create<BinColumn>(ferro_bin_column_share, handles.data(), ranges.size(), ranges.data());
    return {std::move(shared), std::move(ranges)};
  }

  size_t rows() const { return detail::ask<size_t>(ferro_bin_column_rows, get()); }
  size_t bin_count() const { return detail::ask<size_t>(ferro_bin_column_bin_count, get()); }
  size_t default_bin() const { return detail::ask<size_t>(ferro_bin_column_default_bin, get()); }
  bool is_sparse() const { return detail::ask<int>(ferro_bin_column_is_sparse, get()) != 0; }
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
  size_t split_feature(const BinRange &range, const BinRule &rule, Span<uint32_t> listed) const {
    const FerroBinRule view = rule.view();
    return detail::ask<size_t>(ferro_bin_column_split_feature, get(), &range, &view, listed.data(), listed.size());
  }

  void save(const std::string &path) const { check(ferro_bin_column_save(get(), detail::c_string(path))); }
  std::vector<uint8_t> to_buffer() const { return detail::collect<uint8_t>(ferro_bin_column_to_buffer, get()); }
};

// A bin column that is being filled.
class BinColumnBuilder : public Handle<FerroBinColumnBuilder, ferro_bin_column_builder_free> {
 public:
  using Handle::Handle;

  // For a dense column.
  BinColumnBuilder(size_t rows, size_t bin_count, size_t default_bin)
      : Handle(detail::ask<FerroBinColumnBuilder *>(ferro_bin_column_builder_new, rows, bin_count, default_bin)) {}

  static BinColumnBuilder sparse(size_t rows, size_t bin_count, size_t default_bin) {
    return detail::create<BinColumnBuilder>(ferro_bin_column_builder_sparse, rows, bin_count, default_bin);
  }

  // Sparse if `sparse_rate` reaches `threshold`, and otherwise dense.
  static BinColumnBuilder by_rate(size_t rows, size_t bin_count, size_t default_bin, double sparse_rate,
                                  double threshold) {
    return detail::create<BinColumnBuilder>(ferro_bin_column_builder_by_rate, rows, bin_count, default_bin, sparse_rate,
                                            threshold);
  }

  bool is_sparse() const { return detail::ask<int>(ferro_bin_column_builder_is_sparse, get()) != 0; }

  // Several threads may push at once.
  void push(size_t row, size_t bin) const { check(ferro_bin_column_builder_push(get(), row, bin)); }
  BinColumn finish() const { return detail::create<BinColumn>(ferro_bin_column_builder_finish, get()); }
};

// The rows of a column, in order, as one feature sees them.
class BinIterator : public Handle<FerroBinIterator, ferro_bin_iterator_free> {
 public:
  using Handle::Handle;

  explicit BinIterator(const BinColumn &column)
      : Handle(detail::ask<Raw *>(ferro_bin_iterator_new, column.get(), nullptr)) {}

  // For the feature that has `range` of a shared column.
  BinIterator(const BinColumn &column, const BinRange &range)
      : Handle(detail::ask<Raw *>(ferro_bin_iterator_new, column.get(), &range)) {}

  RowBin next() { return detail::ask<RowBin>(ferro_bin_iterator_next, get()); }
  void reset(size_t row) { check(ferro_bin_iterator_reset(get(), row)); }
};

// The rows of a column that are outside its default bin, grouped by tree node. The root is node 0.
class OrderedBins : public Handle<FerroOrderedBins, ferro_ordered_bins_free> {
 public:
  using Handle::Handle;

  explicit OrderedBins(const BinColumn &column) : Handle(detail::ask<Raw *>(ferro_ordered_bins_new, column.get())) {}

  // Of the listed rows alone.
  OrderedBins(const BinColumn &column, Span<const uint32_t> rows)
      : Handle(detail::ask<Raw *>(ferro_ordered_bins_of_rows, column.get(), rows.data(), rows.size())) {}

  // Returns the left child. The right one is the next node.
  size_t split(size_t leaf, Span<const uint32_t> left_rows) {
    return detail::ask<size_t>(ferro_ordered_bins_split, get(), leaf, left_rows.data(), left_rows.size());
  }
  size_t nodes() const { return detail::ask<size_t>(ferro_ordered_bins_nodes, get()); }
  size_t non_zeros(size_t node) const { return detail::ask<size_t>(ferro_ordered_bins_non_zeros, get(), node); }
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

  // Over a node's entries. The default bin is empty until complete() fills it.
  Histogram(const OrderedBins &ordered, size_t node, const Derivatives &values)
      : Handle(sum(ferro_histogram_of_node, values, ordered.get(), node)) {}

  void complete(size_t bin, const Histogram &whole) { check(ferro_histogram_complete(get(), bin, whole.get())); }
  Histogram of_feature(const BinRange &range) const {
    return detail::create<Histogram>(ferro_histogram_of_feature, get(), &range);
  }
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

}  // namespace ferroboost

#endif  // FERROBOOST_COLUMNS_HPP
