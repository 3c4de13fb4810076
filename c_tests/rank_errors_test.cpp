// What the ranking calls refuse, with which status and which words.

#include "support.hpp"

namespace {

const std::string kNdcg = "objective=rank_ndcg";

Dataset ungrouped(const Floats &labels) { return Table{1, Doubles(labels.size()), labels}.dataset(); }

Dataset one_query(const Floats &labels) {
  Dataset data = ungrouped(labels);
  data.set_query_sizes({labels.size()});
  return data;
}

void expect_labels_refused(const Floats &labels, const std::string &params, const std::string &words) {
  EXPECT_REFUSED(DATA, words, Booster(one_query(labels), params)) << params;
  EXPECT_REFUSED(DATA, words, Query(0, labels, Doubles(labels.size()), {}, params)) << params;
}

TEST(RankErrors, GroupSizesMustSumToTheRowsAndLeaveTheOldGroupsIfNot) {
  Dataset data = one_query({0, 1, 0, 0});
  EXPECT_REFUSED(ARGUMENT, "sum to 3, but there are 4 rows", data.set_query_sizes({1, 2}));
  EXPECT_REFUSED(ARGUMENT, "sum to 5, but there are 4 rows", data.set_query_sizes({3, 2}));
  EXPECT_REFUSED(ARGUMENT, "but there are 4 rows", data.set_query_sizes({SIZE_MAX, 5}));
  EXPECT_REFUSED(ARGUMENT, "query 1 has no rows", data.set_query_sizes({2, 0, 2}));
  EXPECT_EQ(data.evaluate("map", {1, 0, 1, 1}), 0.25);
}

TEST(RankErrors, IdsPositionsAndWeightsMustFitTheData) {
  Dataset data = ungrouped({0, 1, 0});
  EXPECT_REFUSED(ARGUMENT, "2 query ids were given for 3 rows", data.set_query_ids({1, 1}));
  EXPECT_REFUSED(ARGUMENT, "2 positions were given for 3 rows", data.set_positions({1, 2}));
  EXPECT_REFUSED(ARGUMENT, "query weights need queries", data.set_query_weights({1}));
  data.set_query_sizes({2, 1});
  EXPECT_REFUSED(ARGUMENT, "3 weights were given for 2 queries", data.set_query_weights({1, 1, 1}));
  EXPECT_REFUSED(DATA, "is -1", data.set_query_weights({1, -1}));
}

TEST(RankErrors, RankingNeedsQueries) {
  EXPECT_REFUSED(DATA, "objective=rank_ndcg needs queries", Booster(ungrouped({0, 1}), kNdcg));
  EXPECT_REFUSED(DATA, "ndcg@2 needs queries", ungrouped({0, 1}).evaluate("ndcg@2", {1, 2}));
}

TEST(RankErrors, ANegativeLabelIsNamedByItsRow) {
  for (const std::string objective : {"rank_ndcg", "rank_map", "rank_pairwise", "rank_xendcg"}) {
    expect_labels_refused({0, 1, -1}, "objective=" + objective, "label of row 2 is -1");
  }
  EXPECT_REFUSED(DATA, "label of row 2 is -1", one_query({0, 1, -1}).evaluate("ndcg@2", {1, 2, 3}));
}

TEST(RankErrors, TheRowNamedIsTheCallersEvenIfQueriesInterleave) {
  Dataset data = ungrouped({0, -1, 1, 0});
  data.set_query_ids({7, 3, 7, 3});
  EXPECT_REFUSED(DATA, "label of row 1 is -1", Booster(data, kNdcg));
}

TEST(RankErrors, MapTakesOnlyLabelsOfZeroAndOne) {
  expect_labels_refused({0, 2, 1}, "objective=rank_map", "label of row 1 is 2; it must be 0 or 1");
  expect_labels_refused({0, 1, 0.5}, "objective=rank_map", "label of row 2 is 0.5; it must be 0 or 1");
}

TEST(RankErrors, AGainThatOverflowsIsNamedByItsRowWithTheWayOut) {
  expect_labels_refused({0, 1024, 1}, kNdcg, "label of row 1 is 1024");
  expect_labels_refused({0, 1024, 1}, kNdcg, "rank_gain=linear");
  EXPECT_REFUSED(DATA, "label of row 1 is 1024", one_query({0, 1024}).evaluate("ndcg@2", {1, 2}));
  EXPECT_EQ(one_query({0, 1024}).evaluate("ndcg@2", {1, 2}, "rank_gain=linear"), 1);
}

TEST(RankErrors, GivenGainsMustCoverTheLabels) {
  expect_labels_refused({0, 1, 2}, kNdcg + " rank_gains=0,5", "label of row 2 is 2");
  EXPECT_REFUSED(PARAMETER, "`rank_gains`", Booster(one_query({0, 1}), kNdcg + " rank_gains=0,1e308"));
}

TEST(RankErrors, EvaluatingNeedsAKnownMetricAndAFinitePredictionForEachRow) {
  const Dataset data = one_query({0, 1});
  EXPECT_REFUSED(PARAMETER, "luck", data.evaluate("luck", {1, 2}));
  EXPECT_REFUSED(ARGUMENT, "3 predictions were given for 2 rows", data.evaluate("ndcg@2", {1, 2, 3}));
  EXPECT_REFUSED(DATA, "prediction of row 1 is NaN", data.evaluate("ndcg@2", {1, kNan}));
}

TEST(RankErrors, AQueryRefusesUnfitDocuments) {
  EXPECT_REFUSED(PARAMETER, "objective=logistic does not rank", Query(0, {0, 1}, {1, 2}, {}, "objective=logistic"));
  EXPECT_REFUSED(DATA, "score of row 1 is inf", Query(0, {0, 1}, {1, kInfinity}, {}, kNdcg));
  EXPECT_REFUSED(ARGUMENT, "`scores` and `labels` differ", Query(0, {0, 1}, {1}, {}, kNdcg));
  EXPECT_REFUSED(ARGUMENT, "`positions` and `labels` differ", Query(0, {0, 1}, {1, 2}, {1}, kNdcg));
  EXPECT_REFUSED(ARGUMENT, "no document 2", Query(0, {0, 1}, {1, 2}, {}, kNdcg).delta(0, 2));
}

TEST(RankErrors, RefusedGradientsAddNoCosts) {
  const Query query(0, {0, 1}, {1, 2}, {}, kNdcg);
  PositionRatios ratios(2);
  const FerroPositionRatios view = ratios.view();
  GradientPair too_few[1];
  EXPECT_REFUSED(BUFFER, "2", check(ferro_query_gradients(query.get(), 0, &view, too_few, 1)));
  ratios.unclicked[1] = -1;
  EXPECT_REFUSED(ARGUMENT, "not negative", query.gradients(0, ratios));
  ratios.unclicked.pop_back();
  EXPECT_REFUSED(ARGUMENT, "differ in length", query.gradients(0, ratios));
  EXPECT_EQ(ratios.clicked_costs, Doubles(2));
}

TEST(RankErrors, ARefusedUpdateLeavesTheRatios) {
  Doubles ratios{1, 0.5};
  EXPECT_REFUSED(ARGUMENT, "differ in length", rank::update_ratios(ratios, {1}, 1));
  EXPECT_REFUSED(ARGUMENT, "finite", rank::update_ratios(ratios, {1, kNan}, 1));
  EXPECT_REFUSED(ARGUMENT, "not negative", rank::update_ratios(ratios, {1, 2}, -1));
  EXPECT_EQ(ratios, (Doubles{1, 0.5}));
}

}  // namespace
