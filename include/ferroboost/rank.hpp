// LambdaRank, a query at a time.

#ifndef FERROBOOST_RANK_HPP
#define FERROBOOST_RANK_HPP

#include "columns.hpp"

namespace ferroboost {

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

#endif  // FERROBOOST_RANK_HPP
