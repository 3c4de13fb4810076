#include "rank_reference.hpp"

#include <sstream>

std::string Recipe::params() const {
  std::ostringstream text;
  text << std::boolalpha << "objective=" << objective << " rank_gain=" << (linear_gain ? "linear" : "exponential")
       << " rank_score_norm=" << score_norm << " rank_query_norm=" << query_norm
       << " rank_hessian_factor=" << hessian_factor;
  if (partners > 0) text << " rank_pairs=mean rank_partners=" << partners;
  else text << " rank_pairs=topk rank_truncation=" << truncation;
  return text.str();
}

Documents random_documents(size_t count, size_t grades, uint64_t seed, double spread) {
  Random random(seed);
  Documents documents;
  while (documents.size() < count) {
    documents.scores.push_back(random.between(-spread, spread));
    documents.labels.push_back(static_cast<float>(random.below(grades)));
  }
  return documents;
}

Pairs pairs_of(const Query &query, size_t round) {
  Pairs pairs;
  for (const DocumentPair &pair : query.pairs(round)) pairs.emplace_back(pair.high, pair.low);
  std::sort(pairs.begin(), pairs.end());
  return pairs;
}

testing::AssertionResult all_close(const Doubles &actual, const Doubles &expected, double share) {
  double greatest = 0;
  for (double value : expected) greatest = std::max(greatest, std::abs(value));
  return all_near(actual, expected, share * greatest);
}

namespace reference {
namespace {

constexpr double kNegligible = 1e-16;

double sigmoid(double value) { return 1 / (1 + std::exp(-value)); }

size_t rank_of(const Sizes &ranking, size_t document) {
  return static_cast<size_t>(std::find(ranking.begin(), ranking.end(), document) - ranking.begin());
}

// The truncation cuts only the ideal DCG: ranks below it keep their discounts.
double metric(const Floats &ranked, const Recipe &recipe) {
  if (recipe.objective == "rank_map") return average_precision(ranked);
  return dcg(ranked, 0, recipe.linear_gain) / ideal_dcg(ranked, recipe.truncation, recipe.linear_gain);
}

double pair_weight(const Documents &documents, const Recipe &recipe, Pair pair) {
  const Doubles &scores = documents.scores;
  const double delta = swap_delta(documents, recipe, pair.first, pair.second);
  const bool all_equal = scores == Doubles(scores.size(), scores[0]);
  return recipe.score_norm && !all_equal ? delta / (std::abs(scores[pair.first] - scores[pair.second]) + 0.01) : delta;
}

// Books the cost of a pair shown at two positions, and returns what the pair is divided by.
double debias(PositionRatios &ratios, size_t high, size_t low, double cost) {
  if (std::max(high, low) >= ratios.clicked.size()) return 1;
  const double clicked = ratios.clicked[high], unclicked = ratios.unclicked[low];
  if (clicked < kNegligible || unclicked < kNegligible) return 1;
  ratios.clicked_costs[high] += cost / unclicked;
  ratios.unclicked_costs[low] += cost / clicked;
  return clicked * unclicked;
}

double query_factor(const Recipe &recipe, double pull) {
  if (!recipe.query_norm) return 1;
  if (recipe.partners > 0) return 1 / static_cast<double>(recipe.partners);
  return pull > 0 ? std::log2(1 + 2 * pull) / (2 * pull) : 1;
}

}  // namespace

Sizes order(const Doubles &scores) {
  Sizes ranking(scores.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::stable_sort(ranking.begin(), ranking.end(), [&](size_t a, size_t b) { return scores[a] > scores[b]; });
  return ranking;
}

Floats ranked_labels(const Documents &documents) {
  Floats ranked;
  for (size_t document : order(documents.scores)) ranked.push_back(documents.labels[document]);
  return ranked;
}

double dcg(const Floats &ranked, size_t cut, bool linear_gain) {
  double sum = 0;
  for (size_t at = 0; at < ranked.size() && (cut == 0 || at < cut); ++at) {
    const double label = ranked[at];
    sum += (linear_gain ? label : std::exp2(label) - 1) / std::log2(at + 2);
  }
  return sum;
}

double ideal_dcg(Floats labels, size_t cut, bool linear_gain) {
  std::sort(labels.rbegin(), labels.rend());
  return dcg(labels, cut, linear_gain);
}

double average_precision(const Floats &ranked) {
  double found = 0, precisions = 0;
  for (size_t at = 0; at < ranked.size(); ++at) {
    if (ranked[at] > 0) precisions += ++found / static_cast<double>(at + 1);
  }
  return precisions / found;
}

double swap_delta(const Documents &documents, const Recipe &recipe, size_t a, size_t b) {
  if (documents.labels[a] == documents.labels[b]) return 0;
  if (recipe.objective == "rank_pairwise") return 1;
  const Sizes ranking = order(documents.scores);
  Floats ranked = ranked_labels(documents);
  const double before = metric(ranked, recipe);
  std::swap(ranked[rank_of(ranking, a)], ranked[rank_of(ranking, b)]);
  return std::abs(metric(ranked, recipe) - before);
}

Pairs top_pairs(const Documents &documents, size_t truncation) {
  const Sizes ranking = order(documents.scores);
  const auto is_top = [&](size_t document) { return truncation == 0 || rank_of(ranking, document) < truncation; };
  Pairs pairs;
  for (size_t high = 0; high < documents.size(); ++high) {
    for (size_t low = 0; low < documents.size(); ++low) {
      const bool is_better = documents.labels[high] > documents.labels[low];
      if (is_better && (is_top(high) || is_top(low))) pairs.emplace_back(high, low);
    }
  }
  return pairs;
}

Lambdas lambdas(const Documents &documents, const Recipe &recipe, const Pairs &pairs, PositionRatios &ratios) {
  Lambdas sums{Doubles(documents.size()), Doubles(documents.size())};
  double pull = 0;
  for (const auto &[high, low] : pairs) {
    // q is 1 - p, without the cancellation.
    const double gap = documents.scores[high] - documents.scores[low], p = sigmoid(gap), q = sigmoid(-gap);
    double weight = pair_weight(documents, recipe, {high, low});
    weight /= debias(ratios, documents.position(high), documents.position(low), weight * std::log(1 / q));
    sums.gradients[high] -= q * weight;
    sums.gradients[low] += q * weight;
    for (size_t member : {high, low}) sums.hessians[member] += recipe.hessian_factor * weight * std::max(p * q, 1e-16);
    pull += q * weight;
  }
  for (Doubles *values : {&sums.gradients, &sums.hessians}) {
    for (double &value : *values) value *= query_factor(recipe, pull);
  }
  return sums;
}

Doubles ratios_from(const Doubles &costs, double norm) {
  Doubles ratios;
  for (double cost : costs) ratios.push_back(std::pow(cost / costs[0], 1 / (1 + norm)));
  return ratios;
}

}  // namespace reference
