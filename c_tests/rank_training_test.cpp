// Ranking through datasets and boosters.

#include "rank_reference.hpp"

namespace {

using Ids = std::vector<uint64_t>;

constexpr uint64_t kPast32Bits = (uint64_t{1} << 32) + 1;
constexpr size_t kShown = 6;
const std::string kNdcg = "objective=rank_ndcg " + kFitMeans;

Dataset with_ids(const Table &table, const Ids &ids) {
  Dataset data = table.dataset();
  data.set_query_ids(ids);
  return data;
}

Dataset in_queries_of(size_t size, Dataset data) {
  data.set_query_sizes(Sizes(data.rows() / size, size));
  return data;
}

// Queries of kShown rows in the order shown, clicked by the first column and ever less often down the page.
Table click_log(size_t queries, uint64_t seed) {
  Table log = random_table(queries * kShown, 3, seed);
  Random random(seed + 1000);
  for (size_t row = 0; row < log.rows(); ++row) {
    const double appeal = (log.at(row, 0) + 1) / 2, looked_at = 1 / static_cast<double>(row % kShown + 1);
    log.y[row] = random.unit() < appeal * looked_at ? 1.0f : 0.0f;
  }
  return log;
}

// Queries of kShown documents whose one feature is their place, so that a tree can give each place a leaf.
struct WeightedQueries {
  std::vector<Documents> queries;
  Floats weights;

  Dataset dataset() const {
    Table table{1, {}, {}};
    Doubles scores;
    Rows positions;
    for (const Documents &query : queries) {
      for (size_t place = 0; place < kShown; ++place) {
        table.x.push_back(static_cast<double>(place));
        table.y.push_back(query.labels[place]);
        scores.push_back(query.scores[place]);
      }
      positions.insert(positions.end(), query.positions.begin(), query.positions.end());
    }
    Dataset data = in_queries_of(kShown, table.dataset());
    data.set_base_scores(scores);
    data.set_query_weights(weights);
    if (!positions.empty()) data.set_positions(positions);
    return data;
  }

  // One round by the definition: moves each place's scores by its Newton step, and returns the steps.
  Doubles step(const Recipe &recipe, PositionRatios &ratios) {
    Doubles steps(kShown), hessians(kShown);
    for (size_t at = 0; at < queries.size(); ++at) {
      const Pairs pairs = reference::top_pairs(queries[at], recipe.truncation);
      const Lambdas lambdas = reference::lambdas(queries[at], recipe, pairs, ratios);
      for (size_t place = 0; place < kShown; ++place) {
        steps[place] -= weights[at] * lambdas.gradients[place];
        hessians[place] += weights[at] * lambdas.hessians[place];
      }
    }
    for (size_t place = 0; place < kShown; ++place) {
      steps[place] /= hessians[place];
      for (Documents &query : queries) query.scores[place] += steps[place];
    }
    return steps;
  }
};

WeightedQueries random_queries(const Floats &weights, size_t grades) {
  WeightedQueries set{{}, weights};
  for (size_t seed = 0; seed < weights.size(); ++seed) set.queries.push_back(random_documents(kShown, grades, seed));
  return set;
}

void expect_ratios_as_defined(WeightedQueries set) {
  const Recipe recipe{"rank_ndcg", false, 0, 0, true, true, 2};
  Booster booster(set.dataset(), recipe.params() + " debias=pairwise debias_norm=0.5 " + kFitMeans);
  PositionRatios ratios(kShown);
  for (int round = 0; round < 3; ++round) {
    const Model before = booster.model();
    EXPECT_TRUE(all_close(before.position_bias(Bias::Clicked), ratios.clicked)) << round << " rounds";
    EXPECT_TRUE(all_close(before.position_bias(Bias::Unclicked), ratios.unclicked)) << round << " rounds";
    booster.train(1);
    set.step(recipe, ratios);
    ratios.clicked = reference::ratios_from(std::exchange(ratios.clicked_costs, Doubles(kShown)), 0.5);
    ratios.unclicked = reference::ratios_from(std::exchange(ratios.unclicked_costs, Doubles(kShown)), 0.5);
  }
}

void expect_ones_rank_above_zeros(size_t rows, float label_of_one) {
  Table table{1, {}, {}};
  for (size_t row = 0; row < rows; ++row) {
    table.x.push_back(static_cast<double>(row % 2));
    table.y.push_back(row % 2 ? label_of_one : 0);
  }
  const Doubles scores = predict_each(trained(in_queries_of(rows, table.dataset()), kNdcg, 1), {0, 1});
  EXPECT_TRUE(std::isfinite(scores[0]) && std::isfinite(scores[1]));
  EXPECT_GT(scores[1], scores[0]);
}

void expect_bias_survives_saving(const Model &model) {
  const TempFile file;
  model.save(file.path());
  const Model loaded = Model::load(file.path());
  for (Bias kind : {Bias::Clicked, Bias::Unclicked, Bias::Offset}) {
    EXPECT_EQ(loaded.position_bias(kind), model.position_bias(kind));
  }
}

TEST(RankTraining, InterleavedQueriesTrainAsTheirSortedCopyDoes) {
  const Table interleaved{1, {0, 1, 2, 3}, {0, 1, 2, 3}}, sorted{1, {1, 3, 0, 2}, {1, 3, 0, 2}};
  const Model model = trained(with_ids(interleaved, {7, 3, 7, 3}), kNdcg, 1);
  EXPECT_EQ(model.to_buffer(), trained(with_ids(sorted, {3, 3, 7, 7}), kNdcg, 1).to_buffer());
  // Each row is in just one tied pair, whose Newton step is 0.5 / 0.25.
  EXPECT_TRUE(all_near(predict_each(model, {0, 1, 2, 3}), {-2, -2, 2, 2}));
}

TEST(RankTraining, IdsThatDifferOnlyPast32BitsAreTwoQueries) {
  const Dataset data = with_ids({1, {0, 1, 2, 3}, {0, 1, 2, 3}}, {1, 1, kPast32Bits, kPast32Bits});
  EXPECT_TRUE(all_near(predict_each(trained(data, kNdcg, 1), {0, 1, 2, 3}), {-2, 2, -2, 2}));
}

TEST(RankTraining, TakesLargeLabels) { expect_ones_rank_above_zeros(50, 40); }

TEST(RankTraining, TakesFractionalLabels) { expect_ones_rank_above_zeros(50, 0.5); }

TEST(RankTraining, TakesAQueryOfOverTenThousandRows) { expect_ones_rank_above_zeros(10002, 1); }

TEST(RankTraining, ARoundTakesTheNewtonStepOfTheWeightedQueries) {
  for (const char *objective : {"rank_ndcg", "rank_map", "rank_pairwise"}) {
    const Recipe recipe{objective, false, 3, 0, true, true, 2};
    WeightedQueries set = random_queries({1, 5, 0.25, 0, 2}, recipe.objective == "rank_map" ? 2 : 4);
    const Model model = trained(set.dataset(), recipe.params() + " " + kFitMeans, 1);
    PositionRatios none(0);
    EXPECT_TRUE(all_close(predict_each(model, {0, 1, 2, 3, 4, 5}), set.step(recipe, none))) << objective;
  }
}

TEST(RankTraining, EarlyStoppingServesTheRoundWithTheHighestNdcg) {
  const Dataset data = in_queries_of(kShown, click_log(60, 1).dataset());
  const Table held_out = click_log(100, 2);
  const Dataset validation = in_queries_of(kShown, held_out.binned_like(data));
  Booster booster(data, "objective=rank_ndcg metrics=ndcg@3 min_leaf_rows=2 early_stopping=5");
  booster.add_validation(validation);
  Doubles values;
  booster.train(500, [&](const Booster &now) { values.push_back(now.metric(0, "ndcg@3")); });
  const auto best = static_cast<size_t>(std::max_element(values.begin(), values.end()) - values.begin()) + 1;
  EXPECT_GT(best, 1u);
  EXPECT_EQ(booster.stop_reason(), ferroboost::Stop::EarlyStopping);
  EXPECT_EQ(booster.best_round(), best);
  EXPECT_EQ(booster.rounds(), best + 5);
  const Model served = Model::from_buffer(booster.model().to_buffer());
  EXPECT_EQ(served.trees(), best);
  EXPECT_NEAR(validation.evaluate("ndcg@3", served.predict(held_out.matrix())), values[best - 1], 1e-12);
}

TEST(RankMetric, TiedScoresGiveTheMeanOverTheirOrders) {
  for (const Floats &labels : {Floats{1, 0, 0}, Floats{0, 0, 1}}) {
    const Dataset data = in_queries_of(3, Table{1, {0, 0, 0}, labels}.dataset());
    EXPECT_NEAR(data.evaluate("ndcg@3", {2, 2, 2}), (1 + 1 / std::log2(3) + 0.5) / 3, 1e-12);
  }
}

TEST(RankMetric, NdcgAndMapFollowTheirDefinitions) {
  const Documents documents = random_documents(25, 4, 6);
  const Dataset data = in_queries_of(25, Table{1, documents.scores, documents.labels}.dataset());
  const Floats ranked = reference::ranked_labels(documents);
  const auto ndcg = [&](bool linear) {
    return reference::dcg(ranked, 5, linear) / reference::ideal_dcg(ranked, 5, linear);
  };
  EXPECT_NEAR(data.evaluate("ndcg@5", documents.scores), ndcg(false), 1e-12);
  EXPECT_NEAR(data.evaluate("ndcg@5", documents.scores, "rank_gain=linear"), ndcg(true), 1e-12);
  EXPECT_NEAR(data.evaluate("map", documents.scores), reference::average_precision(ranked), 1e-12);
}

TEST(RankMetric, QueryWeightsComeInIncreasingOrderOfId) {
  Dataset data = with_ids({1, {0, 0, 0, 0}, {1, 0, 1, 0}}, {9, 9, 4, 4});
  data.set_query_weights({1, 3});
  // Query 9 is in order, and query 4 has its relevant row second.
  EXPECT_NEAR(data.evaluate("map", {1, 0, 0, 1}), (3 * 1 + 1 * 0.5) / 4, 1e-12);
}

TEST(PositionBias, RatiosStartAtOneAndFollowEachRoundsCosts) {
  expect_ratios_as_defined(random_queries(Floats(12, 1), 3));
}

TEST(PositionBias, RatiosFollowGivenPositions) {
  WeightedQueries set = random_queries(Floats(12, 1), 3);
  Rows positions{3, 0, 5, 1, 4, 2};
  for (Documents &query : set.queries) {
    std::rotate(positions.begin(), positions.begin() + 1, positions.end());
    query.positions = positions;
  }
  expect_ratios_as_defined(set);
}

TEST(PositionBias, LearntRatiosFallDownThePageAndSurviveSaving) {
  const Dataset data = in_queries_of(kShown, click_log(1000, 3).dataset());
  const Model model = trained(data, "objective=rank_ndcg debias=pairwise debias_positions=4 max_leaves=4", 10);
  const Doubles clicked = model.position_bias(Bias::Clicked);
  ASSERT_EQ(clicked.size(), 4u);
  EXPECT_EQ(clicked[0], 1);
  EXPECT_TRUE(std::is_sorted(clicked.rbegin(), clicked.rend())) << testing::PrintToString(clicked);
  EXPECT_LT(clicked[3], 0.7);
  EXPECT_EQ(model.position_bias(Bias::Unclicked).size(), 4u);
  EXPECT_EQ(model.position_bias(Bias::Offset), Doubles());
  expect_bias_survives_saving(model);
}

TEST(PositionBias, LearntOffsetsFallDownThePageAndSurviveSaving) {
  const Dataset data = in_queries_of(kShown, click_log(1000, 3).dataset());
  const Model model = trained(data, "objective=rank_ndcg debias=additive debias_positions=4 max_leaves=4", 20);
  const Doubles offsets = model.position_bias(Bias::Offset);
  ASSERT_EQ(offsets.size(), 4u);
  EXPECT_TRUE(std::is_sorted(offsets.rbegin(), offsets.rend())) << testing::PrintToString(offsets);
  EXPECT_GT(offsets[0] - offsets[3], 0.3);
  EXPECT_EQ(model.position_bias(Bias::Clicked), Doubles());
  expect_bias_survives_saving(model);
}

TEST(PositionBias, IsEmptyWithoutDebiasing) {
  const Model model = trained(in_queries_of(kShown, click_log(10, 4).dataset()), kNdcg, 1);
  for (Bias kind : {Bias::Clicked, Bias::Unclicked, Bias::Offset}) EXPECT_EQ(model.position_bias(kind), Doubles());
  EXPECT_REFUSED(ARGUMENT, "`kind` is 7", model.position_bias(static_cast<Bias>(7)));
}

}  // namespace
