// Datasets from batches that a callable gives.

#ifndef FERROBOOST_BATCHES_HPP
#define FERROBOOST_BATCHES_HPP

#include <optional>

#include "arrow.hpp"

namespace ferroboost {

// Some rows, as a Matrix or a Frame, with what is known of each. A field that is not given is empty in every batch.
template <class Features>
struct Batch {
  explicit Batch(Features features, Span<const float> row_labels = {}) : x(std::move(features)), labels(row_labels) {}

  Features x;
  Span<const float> labels;
  Span<const float> weights;
  Span<const double> base_scores;
  Span<const uint64_t> query_ids;
  Span<const uint32_t> positions;
};

namespace detail {

template <class Next>
struct BatchSource {
  using Given = std::invoke_result_t<Next &, size_t>;
  static constexpr bool has_frames = std::is_same_v<Given, std::optional<Batch<Frame>>>;

  Next &next;
  Given held;

  static int call(size_t index, FerroBatch *out, void *source) noexcept {
    return catching([&] { return static_cast<BatchSource *>(source)->fill(index, *out), 0; });
  }

  void fill(size_t index, FerroBatch &out) {
    held.reset();
    held = next(index);
    if (!held) return;
    // To C, an empty handle would mean that the pass is over.
    require(held->x.get(), "a batch's `x` is NULL");
    if constexpr (has_frames) {
      out.frame = held->x.get();
    } else {
      out.x = held->x.get();
    }
    const auto lend = [](auto field, auto &data, size_t &len) { data = field.data(), len = field.size(); };
    lend(held->labels, out.labels, out.labels_len);
    lend(held->weights, out.weights, out.weights_len);
    lend(held->base_scores, out.base_scores, out.base_scores_len);
    lend(held->query_ids, out.query_ids, out.query_ids_len);
    lend(held->positions, out.positions, out.positions_len);
  }
};

}  // namespace detail

// `next(size_t index)` returns a std::optional of a Batch<Matrix> or a Batch<Frame>, which is empty at a pass's end.
// What a batch views must stay valid until the next call. An exception comes out of this function.
template <class Next>
Dataset dataset_from_batches(Next next, const std::string &params = "", const Dataset *reference = nullptr,
                             const Group *group = nullptr) {
  using Source = detail::BatchSource<Next>;
  Source source{next, {}};
  FerroDataset *made = nullptr;
  detail::relay(Source::has_frames ? ferro_dataset_from_frames : ferro_dataset_from_batches, &Source::call, &source,
                detail::optional(reference, "`reference` is NULL"), detail::optional(group, "`group` is NULL"),
                detail::c_string(params), &made);
  return Dataset(made);
}

}  // namespace ferroboost

#endif  // FERROBOOST_BATCHES_HPP
