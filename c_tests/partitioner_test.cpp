#include "support.hpp"

namespace {

using Positions = std::vector<int64_t>;

// The middle bin of a feature, and the raw value at which it ends.
struct Cut {
  size_t feature;
  size_t bin;
  double bound;

  Cut(const Dataset &data, size_t cut_feature) : feature(cut_feature) {
    const BinMapper mapper = data.bin_mapper(feature);
    bin = mapper.bin_count() / 2;
    bound = mapper.value(bin);
  }

  NodeSplit of(size_t node) const { return {node, feature, BinRule::at_most(bin, Missing::Right)}; }
  bool sends_left(const Table &table, size_t row) const { return table.at(row, feature) <= bound; }
};

Sizes rows_where(size_t rows, const std::function<bool(size_t)> &holds) {
  Sizes found;
  for (size_t row = 0; row < rows; ++row) {
    if (holds(row)) found.push_back(row);
  }
  return found;
}

Sizes offsets_of(Positions positions) {
  std::sort(positions.begin(), positions.end());
  return Partitioner::run_offsets(positions);
}

Partitioner split_root(const Dataset &data, const BinRule &rule) {
  Partitioner partitioner(data.rows(), 0);
  partitioner.apply(data, 0, {{0, 0, rule}});
  return partitioner;
}

// Rows 0 and 2 are in leaf 1, and rows 1 and 3 in leaf 2.
Partitioner alternating_leaves() {
  return split_root(Dataset(Table{1, {1, 2, 1, 2}, {}}.matrix()), BinRule::at_most(0, Missing::Right));
}

TEST(Partitioner, AllRowsStartInTheRootUnderTheirGlobalNumbers) {
  const size_t first = size_t{1} << 33;
  const Partitioner partitioner(3, first);
  EXPECT_EQ(partitioner.nodes(), 1u);
  EXPECT_EQ(partitioner.node_rows(0), (Sizes{first, first + 1, first + 2}));
}

TEST(Partitioner, ABatchOfSplitsSortsRowsByTheirRawValues) {
  const size_t rows = 70000;
  const Table table = random_table(rows, 3, 1);
  const Dataset data = table.dataset();
  const Cut root(data, 0), left(data, 1), right(data, 2);
  Partitioner partitioner(rows, 0);
  partitioner.apply(data, 0, {root.of(0)});
  partitioner.apply(data, 0, {right.of(2), left.of(1)});
  const auto leaf_of = [&](size_t row) -> size_t {
    if (root.sends_left(table, row)) return left.sends_left(table, row) ? 5 : 6;
    return right.sends_left(table, row) ? 3 : 4;
  };
  ASSERT_EQ(partitioner.nodes(), 7u);
  for (size_t leaf = 3; leaf < 7; ++leaf) {
    EXPECT_EQ(partitioner.node_rows(leaf), rows_where(rows, [&](size_t row) { return leaf_of(row) == leaf; }));
  }
  EXPECT_EQ(partitioner.node_rows(1), rows_where(rows, [&](size_t row) { return leaf_of(row) >= 5; }));
}

TEST(Partitioner, MissingValuesGoToTheStatedSide) {
  const Dataset data(Table{1, {2, kNan, 1, 2, kNan}, {}}.matrix());
  EXPECT_EQ(split_root(data, BinRule::at_most(0, Missing::Left)).node_rows(1), (Sizes{1, 2, 4}));
  EXPECT_EQ(split_root(data, BinRule::at_most(0, Missing::Right)).node_rows(2), (Sizes{0, 1, 3, 4}));
}

TEST(Partitioner, SplitsByASetOfCategories) {
  const Dataset data(Table{1, {30, 10, 20, kNan, 10, 40, 30}, {}}.matrix(), "categorical=0");
  const Sizes bins{data.bin_mapper(0).bin(30), data.bin_mapper(0).bin(20)};
  EXPECT_EQ(split_root(data, BinRule::among(bins, Missing::Right)).node_rows(1), (Sizes{0, 2, 6}));
  EXPECT_EQ(split_root(data, BinRule::among(bins, Missing::Left)).node_rows(2), (Sizes{1, 4, 5}));
}

TEST(Partitioner, WritesLeafPositionsAtItsOwnGlobalRowsOnly) {
  Positions positions(5, 99);
  Partitioner(2, 2).leaf_positions({1, 1, 0, 1, 1}, positions);
  EXPECT_EQ(positions, (Positions{99, 99, ~0, 0, 99}));
}

TEST(Partitioner, ARowIsLeftOutOnlyIfItsHessianIsZeroInEveryOutput) {
  Positions positions(4);
  alternating_leaves().leaf_positions({0, 0, 0, 0, 0, 1, 1, 0}, positions);
  EXPECT_EQ(positions, (Positions{~1, ~2, 1, 2}));
}

TEST(Partitioner, TakesHessiansFromGradientPairs) {
  Positions positions(4);
  alternating_leaves().leaf_positions_from_pairs({{0, 1}, {5, 0}, {0, 0}, {5, 1}}, positions);
  EXPECT_EQ(positions, (Positions{1, ~2, ~1, 2}));
}

TEST(Partitioner, RunOffsetsAreOneMoreThanTheDistinctLeaves) {
  EXPECT_EQ(Partitioner::run_offsets({0, 0, 3, 4, 4, 4}), (Sizes{0, 2, 3, 6}));
  EXPECT_EQ(Partitioner::run_offsets({~4, ~3, 3, 3, 4}), (Sizes{2, 4, 5}));
  EXPECT_EQ(Partitioner::run_offsets({~1, ~1}), Sizes{2});
  EXPECT_EQ(Partitioner::run_offsets({}), Sizes{0});
}

class EveryThirdRowLeftOut : public testing::TestWithParam<size_t> {};

TEST_P(EveryThirdRowLeftOut, TheLeftLeafHoldsTheSampledRowsLeftOfTheCut) {
  const size_t rows = GetParam();
  const Table table = random_table(rows, 16, 2);
  // One row has no cuts of its own, and no rows make no dataset.
  const Dataset reference = random_table(256, 16, 3).dataset();
  const Cut cut(reference, 0);
  Partitioner partitioner(rows, 0);
  if (rows > 0) partitioner.apply(table.binned_like(reference), 0, {cut.of(0)});

  Floats hessians(rows, 1);
  for (size_t row = 0; row < rows; row += 3) hessians[row] = 0;
  Positions positions(rows);
  partitioner.leaf_positions(hessians, positions);
  for (size_t row = 0; row < rows; ++row) {
    const int64_t leaf = cut.sends_left(table, row) ? 1 : 2;
    EXPECT_EQ(positions[row], row % 3 == 0 ? ~leaf : leaf) << "row " << row;
  }

  const size_t left_out = (rows + 2) / 3;
  const size_t left = rows_where(rows, [&](size_t row) { return row % 3 != 0 && cut.sends_left(table, row); }).size();
  EXPECT_EQ(offsets_of(positions), (rows > 1 ? Sizes{left_out, left_out + left, rows} : Sizes{rows}));
}

INSTANTIATE_TEST_SUITE_P(Partitioner, EveryThirdRowLeftOut, testing::Values(0, 1, 128, 256),
                         testing::PrintToStringParamName());

TEST(Partitioner, FourPagesShareOnePositionArray) {
  const Table table = random_table(256, 16, 4);
  const Dataset data = table.dataset("page_rows=64");
  const Cut cut(data, 5);
  ASSERT_EQ(data.pages(), 4u);
  Positions positions(256, 99);
  for (size_t page = 0; page < 4; ++page) {
    Partitioner partitioner(data.page_rows(page), 64 * page);
    partitioner.apply(data, page, {cut.of(0)});
    partitioner.leaf_positions(Floats(256, 1), positions);
  }
  const Sizes left = rows_where(256, [&](size_t row) { return cut.sends_left(table, row); });
  EXPECT_EQ(rows_where(256, [&](size_t row) { return positions[row] == 1; }), left);
  EXPECT_EQ(offsets_of(positions), (Sizes{0, left.size(), 256}));
}

TEST(Partitioner, OneBadSplitLeavesItsWholeBatchUnapplied) {
  const Dataset data = random_table(50, 2, 5).dataset();
  const Cut cut(data, 0);
  Partitioner partitioner(50, 0);
  partitioner.apply(data, 0, {cut.of(0)});
  const auto apply_after_a_good_one = [&](const NodeSplit &bad) {
    partitioner.apply(data, 0, {Cut(data, 1).of(1), bad});
  };
  EXPECT_REFUSED(ARGUMENT, "node 0 is already split", apply_after_a_good_one(cut.of(0)));
  EXPECT_REFUSED(ARGUMENT, "node 1 is already split", apply_after_a_good_one(cut.of(1)));
  EXPECT_REFUSED(ARGUMENT, "no node 3", apply_after_a_good_one(cut.of(3)));
  EXPECT_REFUSED(ARGUMENT, "no feature 2", apply_after_a_good_one({2, 2, BinRule::at_most(0, Missing::Left)}));
  EXPECT_REFUSED(ARGUMENT, "bin 200", apply_after_a_good_one({2, 0, BinRule::at_most(200, Missing::Left)}));
  EXPECT_EQ(partitioner.nodes(), 3u);
  partitioner.apply(data, 0, {Cut(data, 1).of(1)});
  EXPECT_EQ(partitioner.node_rows(3).size() + partitioner.node_rows(4).size(), partitioner.node_rows(1).size());
}

TEST(Partitioner, RefusesOtherRowsAndWrongLengths) {
  const Dataset data = random_table(8, 2, 6).dataset("page_rows=4");
  Partitioner partitioner(4, 4);
  Positions positions(8, 99);
  EXPECT_REFUSED(ARGUMENT, "the page has rows 0..4", partitioner.apply(data, 0, {Cut(data, 0).of(0)}));
  EXPECT_REFUSED(ARGUMENT, "no page 2", partitioner.apply(data, 2, {}));
  EXPECT_REFUSED(ARGUMENT, "no node 1", partitioner.node_rows(1));
  EXPECT_REFUSED(ARGUMENT, "9 hessians", partitioner.leaf_positions(Floats(9), positions));
  EXPECT_REFUSED(BUFFER, "8 are needed", partitioner.leaf_positions(Floats(7), {positions.data(), 7}));
  EXPECT_REFUSED(ARGUMENT, "not sorted: element 2", Partitioner::run_offsets({1, 2, 1}));
  EXPECT_REFUSED(ARGUMENT, "at most", Partitioner(SIZE_MAX, 0));
  EXPECT_EQ(positions, Positions(8, 99));
}

}  // namespace
