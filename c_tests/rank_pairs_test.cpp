// One query's order, the worth of swapping two of its documents, and which of them are paired.

#include <map>

#include "rank_reference.hpp"

namespace {

void expect_deltas_of_real_swaps(const Documents &documents, const Recipe &recipe) {
  const Query query = documents.query(recipe);
  Doubles actual, expected;
  for (size_t a = 0; a < documents.size(); ++a) {
    for (size_t b = 0; b < documents.size(); ++b) {
      actual.push_back(query.delta(a, b));
      expected.push_back(reference::swap_delta(documents, recipe, a, b));
    }
  }
  EXPECT_TRUE(all_near(actual, expected, 1e-6)) << documents.size() << " documents, " << recipe.params();
}

Recipe drawing(size_t partners) {
  Recipe recipe;
  recipe.partners = partners;
  return recipe;
}

TEST(RankOrder, FallsWithTheScoreAndKeepsTiesAsGiven) {
  EXPECT_EQ((Documents{{0, 1, 2, 0, 1}, {-0.0, 3, 0.0, 3, -1}}.query({}).order()), (Sizes{1, 3, 0, 2, 4}));
  const Documents documents = random_documents(200, 3, 1);
  EXPECT_EQ(documents.query({}).order(), reference::order(documents.scores));
}

TEST(RankDelta, ForNdcgIsTheChangeOnReallySwapping) {
  for (size_t count : {2, 17, 35}) {
    for (bool linear_gain : {false, true}) {
      expect_deltas_of_real_swaps(random_documents(count, 5, count), {"rank_ndcg", linear_gain});
    }
  }
  expect_deltas_of_real_swaps({{0.5, 0, 2.25, 0.125}, {1, 1, 0, 2}}, {"rank_ndcg"});
}

TEST(RankDelta, ForNdcgDividesByAnIdealCutAtTheTruncation) {
  for (size_t truncation : {1, 5, 50}) {
    expect_deltas_of_real_swaps(random_documents(20, 5, 2), {"rank_ndcg", false, truncation});
  }
}

TEST(RankDelta, ForMapIsTheChangeOnReallySwapping) {
  // Every ranking of six documents, and then long ones.
  for (unsigned pattern = 0; pattern < 64; ++pattern) {
    Documents documents{{}, {6, 5, 4, 3, 2, 1}};
    for (unsigned bit = 0; bit < 6; ++bit) documents.labels.push_back(static_cast<float>(pattern >> bit & 1));
    expect_deltas_of_real_swaps(documents, {"rank_map"});
  }
  for (size_t count : {17, 40}) expect_deltas_of_real_swaps(random_documents(count, 2, count), {"rank_map"});
}

TEST(RankDelta, ForPairwiseIsOneUnlessTheLabelsAreEqual) {
  const Query query = Documents{{0, 3, 3}, {1, 2, 0}}.query({"rank_pairwise"});
  EXPECT_EQ((Doubles{query.delta(0, 1), query.delta(2, 0), query.delta(1, 2)}), (Doubles{1, 1, 0}));
}

TEST(MapPrefixSums, CountTheRelevantAndSumTheirReciprocalRanks) {
  const rank::MapPrefixSums sums = rank::map_prefix_sums({0, 1, 0, 1, 1, 0});
  EXPECT_EQ(sums.relevant, (Doubles{0, 1, 1, 2, 3, 3}));
  EXPECT_TRUE(all_near(sums.reciprocal_ranks, {0, 0.5, 0.5, 0.75, 0.95, 0.95}, 1e-15));
  EXPECT_EQ(rank::map_prefix_sums({}).relevant, Doubles());
}

TEST(RankPairs, TopKMakesEachPairWithAMemberInTheFirstRanksOnce) {
  const Documents documents = random_documents(40, 4, 3);
  for (size_t truncation : {0, 1, 3, 16, 39, 100}) {
    EXPECT_EQ(pairs_of(documents.query({"rank_ndcg", false, truncation})), reference::top_pairs(documents, truncation))
        << truncation;
  }
}

TEST(RankPairs, EqualLabelsMakeNone) {
  const Documents documents{{2, 2, 2}, {1, 3, 2}};
  EXPECT_EQ(pairs_of(documents.query({})), Pairs());
  EXPECT_EQ(pairs_of(documents.query(drawing(3))), Pairs());
}

TEST(RankPairs, MeanGivesEachDocumentItsPartnersOfOtherLabels) {
  const Documents documents = random_documents(30, 3, 4);
  for (size_t partners : {1, 4}) {
    const Pairs pairs = pairs_of(documents.query(drawing(partners)));
    EXPECT_EQ(pairs.size(), 30 * partners);
    Sizes appearances(30);
    for (const auto &[high, low] : pairs) {
      EXPECT_GT(documents.labels[high], documents.labels[low]);
      ++appearances[high];
      ++appearances[low];
    }
    EXPECT_GE(*std::min_element(appearances.begin(), appearances.end()), partners);
  }
}

TEST(RankPairs, MeanDrawsUniformly) {
  constexpr size_t kPartners = 5000;
  const Documents documents{{1, 0, 2, 0, 1, 0, 0}, {3, 1, 4, 1, 5, 9, 2}};
  const auto chance_for = [&](size_t drawer) {
    const Floats &labels = documents.labels;
    return 1 / static_cast<double>(7 - std::count(labels.begin(), labels.end(), labels[drawer]));
  };
  std::map<Pair, double> seen;
  for (const Pair &pair : pairs_of(documents.query(drawing(kPartners)))) ++seen[pair];
  for (const Pair &pair : reference::top_pairs(documents, 0)) {
    // Either member may draw the other.
    const double expected = kPartners * (chance_for(pair.first) + chance_for(pair.second));
    EXPECT_NEAR(seen[pair], expected, 4 * std::sqrt(expected)) << pair.first << " over " << pair.second;
  }
}

TEST(RankPairs, MeanDrawsFollowTheSeedTheRoundAndTheQuery) {
  const Documents documents = random_documents(30, 3, 5);
  const auto drawn = [&](const std::string &seed, size_t round, uint64_t id) {
    return pairs_of(Query(id, documents.labels, documents.scores, {}, drawing(2).params() + " seed=" + seed), round);
  };
  const Pairs pairs = drawn("1", 2, 3);
  EXPECT_EQ(drawn("1", 2, 3), pairs);
  EXPECT_NE(drawn("2", 2, 3), pairs);
  EXPECT_NE(drawn("1", 3, 3), pairs);
  EXPECT_NE(drawn("1", 2, 4), pairs);
  EXPECT_NE(drawn("1", 2, (uint64_t{1} << 32) + 3), pairs);
}

}  // namespace
