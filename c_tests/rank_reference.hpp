// LambdaRank as it is defined, slowly and in plain double, for the suites to compare the library with.

#pragma once

#include "support.hpp"

// The document with the better label, then the one with the worse.
using Pair = std::pair<size_t, size_t>;
using Pairs = std::vector<Pair>;

// Every choice that LambdaRank leaves open.
struct Recipe {
  std::string objective = "rank_ndcg";
  bool linear_gain = false;
  // 0 is no limit.
  size_t truncation = 0;
  // 0 is rank_pairs=topk.
  size_t partners = 0;
  bool score_norm = false;
  bool query_norm = false;
  int hessian_factor = 1;

  std::string params() const;
};

// One query.
struct Documents {
  Floats labels;
  Doubles scores;
  Rows positions = {};

  size_t size() const { return labels.size(); }
  size_t position(size_t document) const { return positions.empty() ? document : positions[document]; }
  Query query(const Recipe &recipe) const { return Query(0, labels, scores, positions, recipe.params()); }
};

struct Lambdas {
  Doubles gradients;
  Doubles hessians;
};

// Whole labels below `grades`, and scores from -`spread` to `spread`.
Documents random_documents(size_t count, size_t grades, uint64_t seed, double spread = 2);

Pairs pairs_of(const Query &query, size_t round = 0);

// Like all_near, within a share of the greatest expected magnitude.
testing::AssertionResult all_close(const Doubles &actual, const Doubles &expected, double share = 1e-4);

namespace reference {

Sizes order(const Doubles &scores);
Floats ranked_labels(const Documents &documents);

// A `cut` of 0 is no limit.
double dcg(const Floats &ranked, size_t cut, bool linear_gain = false);
double ideal_dcg(Floats labels, size_t cut, bool linear_gain = false);
double average_precision(const Floats &ranked);

// Measures the ranking, really swaps the two documents, and measures it again.
double swap_delta(const Documents &documents, const Recipe &recipe, size_t a, size_t b);

// In increasing order.
Pairs top_pairs(const Documents &documents, size_t truncation);

// Adds the pairs' costs to `ratios`, which corrects nothing if it tracks no position.
Lambdas lambdas(const Documents &documents, const Recipe &recipe, const Pairs &pairs, PositionRatios &ratios);

Doubles ratios_from(const Doubles &costs, double norm);

}  // namespace reference
