// Learns to rank from a click log in which the top of the page gets clicks for being the top.
//
// The old ranker put promoted documents first, so they were clicked most, although promotion says nothing of quality.

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>

#include "ferroboost.hpp"

namespace fb = ferroboost;

namespace {

constexpr size_t kQueries = 3000, kShown = 6;

// A row is a document's quality and then its promotion, both from 0 to 1.
constexpr size_t kCols = 2;

struct ClickLog {
  std::vector<float> rows, clicks;
  std::vector<uint64_t> query_ids;
  std::vector<uint32_t> positions;
};

double chance_of_a_look(size_t position) { return 1 / static_cast<double>(position + 1); }

std::vector<size_t> best_first(const std::vector<double> &scores) {
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return scores[a] > scores[b]; });
  return order;
}

ClickLog simulate_clicks() {
  std::mt19937 random(1);
  const auto unit = [&] { return static_cast<double>(random()) * 0x1p-32; };
  ClickLog log;
  for (uint64_t query = 0; query < kQueries; ++query) {
    std::vector<double> promotions(kShown), old_scores(kShown);
    for (size_t document = 0; document < kShown; ++document) {
      promotions[document] = unit();
      // Without some noise, no learner could tell promotion from position.
      old_scores[document] = promotions[document] + unit() / 2;
    }
    uint32_t position = 0;
    for (size_t document : best_first(old_scores)) {
      const double quality = unit();
      log.rows.insert(log.rows.end(), {static_cast<float>(quality), static_cast<float>(promotions[document])});
      log.clicks.push_back(unit() < quality * chance_of_a_look(position) ? 1 : 0);
      log.query_ids.push_back(query);
      log.positions.push_back(position++);
    }
  }
  return log;
}

fb::Model train(const ClickLog &log, const std::string &debias) {
  fb::Dataset data(fb::Matrix::dense_view(log.rows.data(), log.clicks.size(), kCols));
  data.set_labels(log.clicks);
  data.set_query_ids(log.query_ids);
  data.set_positions(log.positions);
  fb::Booster booster(data, "objective=rank_ndcg max_leaves=4 min_leaf_rows=200 debias=" + debias);
  booster.train(60);
  return booster.model();
}

void print_offsets(const std::vector<double> &offsets) {
  std::printf("position  chance of a look  learnt offset\n");
  for (size_t position = 0; position < offsets.size(); ++position) {
    std::printf("%8zu  %16.2f  %+13.2f\n", position, chance_of_a_look(position), offsets[position]);
  }
}

// Prints the candidates' qualities from the first rank down, and returns their order. Scoring needs no positions.
std::vector<size_t> rerank(const char *title, const fb::Model &model, const std::vector<float> &candidates) {
  std::vector<double> scores(candidates.size() / kCols);
  model.predict_rows(candidates, kCols, scores);
  const std::vector<size_t> order = best_first(scores);
  std::printf("qualities as ranked %s:", title);
  for (size_t document : order) std::printf(" %.2f", candidates[document * kCols]);
  std::printf("\n");
  return order;
}

void require(bool holds, const char *failure) {
  if (!holds) throw std::runtime_error(failure);
}

}  // namespace

int main() try {
  const ClickLog log = simulate_clicks();
  const fb::Model naive = train(log, "none"), debiased = train(log, "additive");

  const std::vector<double> offsets = debiased.position_bias(fb::Bias::Offset);
  print_offsets(offsets);
  require(offsets.size() == kShown && offsets[0] > offsets[1] && offsets[1] > offsets.back(),
          "the offsets do not fall down the page");

  // The better a candidate, the less it is promoted.
  const std::vector<float> candidates{0.9f, 0.1f, 0.55f, 0.5f, 0.3f, 0.95f};
  const std::vector<size_t> by_quality{0, 1, 2};
  require(rerank("without debiasing", naive, candidates) != by_quality, "the log has too little bias to mislead");
  require(rerank("with debiasing", debiased, candidates) == by_quality, "the debiased ranker was misled");
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
