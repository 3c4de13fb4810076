// One query's gradients, with and without position ratios, and the update of those.

#include "rank_reference.hpp"

namespace {

constexpr size_t kRound = 3;

Lambdas unzipped(const std::vector<GradientPair> &pairs) {
  Lambdas lambdas;
  for (const GradientPair &pair : pairs) {
    lambdas.gradients.push_back(pair.gradient);
    lambdas.hessians.push_back(pair.hessian);
  }
  return lambdas;
}

void expect_as_defined(const Documents &documents, const Recipe &recipe, PositionRatios ratios = PositionRatios(0)) {
  SCOPED_TRACE(std::to_string(documents.size()) + " documents, " + recipe.params());
  const Query query = documents.query(recipe);
  // Only the library knows its draws, which have tests of their own.
  const Pairs pairs = recipe.partners ? pairs_of(query, kRound) : reference::top_pairs(documents, recipe.truncation);
  PositionRatios expected_ratios = ratios;
  const Lambdas expected = reference::lambdas(documents, recipe, pairs, expected_ratios);
  const Lambdas actual = unzipped(ratios.clicked.empty() ? query.gradients(kRound) : query.gradients(kRound, ratios));
  EXPECT_TRUE(all_close(actual.gradients, expected.gradients));
  EXPECT_TRUE(all_close(actual.hessians, expected.hessians));
  EXPECT_TRUE(all_close(ratios.clicked_costs, expected_ratios.clicked_costs));
  EXPECT_TRUE(all_close(ratios.unclicked_costs, expected_ratios.unclicked_costs));
}

PositionRatios random_ratios(size_t positions) {
  Random random(positions);
  PositionRatios ratios(positions);
  for (double &ratio : ratios.clicked) ratio = random.between(0.1, 1);
  for (double &ratio : ratios.unclicked) ratio = random.between(0.5, 2);
  return ratios;
}

// Runs for each objective that makes pairs.
class RankGradients : public testing::TestWithParam<std::string> {
 protected:
  Documents sample(size_t count, double spread = 2) const {
    return random_documents(count, GetParam() == "rank_map" ? 2 : 5, count, spread);
  }

  // Both hessian factors, each with neither, either and both normalisations.
  std::vector<Recipe> recipes(size_t truncation, size_t partners = 0) const {
    std::vector<Recipe> all;
    for (int factor : {1, 2}) {
      for (int norms : {0, 1, 2, 3}) {
        all.push_back({GetParam(), false, truncation, partners, norms % 2 == 1, norms / 2 == 1, factor});
      }
    }
    return all;
  }
};

INSTANTIATE_TEST_SUITE_P(, RankGradients, testing::Values("rank_ndcg", "rank_map", "rank_pairwise"),
                         [](const auto &objective) { return objective.param; });

TEST_P(RankGradients, FollowTheDefinitionOverTopPairs) {
  // The kernel takes 16 ranks at a time.
  for (size_t count : {0, 1, 2, 16, 17, 35}) {
    for (size_t truncation : {0, 3, 17}) {
      for (const Recipe &recipe : recipes(truncation)) expect_as_defined(sample(count), recipe);
    }
  }
}

TEST_P(RankGradients, FollowTheDefinitionOverDrawnPairs) {
  for (size_t partners : {1, 3}) {
    for (const Recipe &recipe : recipes(0, partners)) expect_as_defined(sample(21), recipe);
  }
}

TEST_P(RankGradients, SkipScoreNormalisationOnlyIfAllScoresAreEqual) {
  Documents documents = sample(12);
  documents.scores.assign(12, 0.7);
  for (const Recipe &recipe : recipes(0)) expect_as_defined(documents, recipe);
  documents.scores[5] = 1;
  for (const Recipe &recipe : recipes(0)) expect_as_defined(documents, recipe);
}

TEST_P(RankGradients, FollowTheDefinitionForScoresFarApart) {
  for (double spread : {25, 150}) {
    for (const Recipe &recipe : recipes(0)) {
      expect_as_defined(sample(18, spread), recipe);
      expect_as_defined(sample(18, spread), recipe, random_ratios(18));
    }
  }
}

TEST_P(RankGradients, AreDividedByTheRatiosOfTrackedPositionsWhoseCostsAddUp) {
  for (size_t tracked : {6, 20}) {
    for (const Recipe &recipe : recipes(8)) expect_as_defined(sample(20), recipe, random_ratios(tracked));
    for (const Recipe &recipe : recipes(0, 2)) expect_as_defined(sample(20), recipe, random_ratios(tracked));
  }
}

TEST_P(RankGradients, TakeGivenPositionsOverPlaces) {
  Documents documents = sample(10);
  documents.positions = {4, 0, 9, 2, 2, 4000000000, 1, 3, 0, 5};
  for (const Recipe &recipe : recipes(0)) expect_as_defined(documents, recipe, random_ratios(6));
}

TEST_P(RankGradients, AreNotDividedByANegligibleRatio) {
  PositionRatios ratios = random_ratios(12);
  for (size_t position : {0, 1, 2}) ratios.clicked[position] = 0.9e-16;
  for (size_t position : {3, 4, 5}) ratios.unclicked[position] = 0;
  for (const Recipe &recipe : recipes(0)) expect_as_defined(sample(12), recipe, ratios);
}

TEST_P(RankGradients, AddTheirCostsToThoseOfEarlierQueries) {
  PositionRatios ratios = random_ratios(8);
  ratios.clicked_costs.assign(8, 0.5);
  ratios.unclicked_costs.assign(8, 0.25);
  expect_as_defined(sample(8), {GetParam()}, ratios);
}

TEST(RankPair, ATiedOneHasTheseGradients) {
  Recipe recipe{"rank_pairwise"};
  recipe.hessian_factor = 2;
  const Lambdas lambdas = unzipped(Documents{{0, 1}, {3, 3}}.query(recipe).gradients(0));
  EXPECT_TRUE(all_near(lambdas.gradients, {0.5, -0.5}, 1e-7));
  EXPECT_TRUE(all_near(lambdas.hessians, {0.5, 0.5}, 1e-7));
}

TEST(RankPair, ASettledOneKeepsTheLeastHessian) {
  for (double gap : {50, -50, 500}) {
    const Lambdas lambdas = unzipped(Documents{{1, 0}, {gap, 0}}.query({"rank_pairwise"}).gradients(0));
    EXPECT_TRUE(all_close(lambdas.hessians, {1e-16, 1e-16})) << gap;
  }
}

TEST(RatioUpdate, TakesEachCostOverTheFirstToTheRegularisersPower) {
  Doubles ratios{1, 7, 7, 7};
  rank::update_ratios(ratios, {8, 2, 32, 0}, 0);
  EXPECT_TRUE(all_near(ratios, {1, 0.25, 4, 0}, 1e-15));
  rank::update_ratios(ratios, {8, 2, 32, 0}, 1);
  EXPECT_TRUE(all_near(ratios, {1, 0.5, 2, 0}, 1e-15));
  rank::update_ratios(ratios, {8, 1, 64, 27}, 0.5);
  EXPECT_TRUE(all_near(ratios, {1, 0.25, 4, 2.25}, 1e-14));
}

TEST(RatioUpdate, ChangesNothingIfTheFirstCostIsNegligible) {
  Doubles ratios{1, 0.5};
  rank::update_ratios(ratios, {0.9e-16, 3}, 1);
  EXPECT_EQ(ratios, (Doubles{1, 0.5}));
}

}  // namespace
