// Sparse columns, shared columns and ordered bins, each against the dense column of the same rows.

#include <thread>
#include <tuple>

#include "support.hpp"

namespace {

constexpr size_t kBins = 9, kDefault = 3;

// Four rows of five are in the default bin.
Sizes rare_bins(size_t rows, uint64_t seed = 1) {
  Random random(seed);
  Sizes bins(rows);
  for (size_t &bin : bins) bin = random.below(5) == 0 ? random.below(kBins) : kDefault;
  return bins;
}

BinColumn sparse_of(const Sizes &bins, size_t bin_count = kBins, size_t default_bin = kDefault) {
  const auto builder = BinColumnBuilder::sparse(bins.size(), bin_count, default_bin);
  for (size_t row = bins.size(); row-- > 0;) builder.push(row, bins[row]);
  return builder.finish();
}

Sizes bins_of(const BinColumn &column) {
  Sizes bins(column.rows());
  for (size_t row = 0; row < bins.size(); ++row) bins[row] = column.bin(row);
  return bins;
}

Floats random_floats(size_t rows, double low, uint64_t seed) {
  Random random(seed);
  Floats values(rows);
  for (float &value : values) value = static_cast<float>(random.between(low, 2));
  return values;
}

// About two rows of three, in increasing order.
Rows bagged(size_t rows) {
  Random random(5);
  Rows bag;
  for (uint32_t row = 0; row < rows; ++row) {
    if (random.below(3) > 0) bag.push_back(row);
  }
  return bag;
}

// In no order, and with repeats.
Rows drawn(size_t rows) {
  Random random(6);
  Rows listed(rows);
  for (uint32_t &row : listed) row = static_cast<uint32_t>(random.below(rows));
  return listed;
}

std::vector<std::tuple<double, double, int64_t>> sums(const Histogram &histogram) {
  std::vector<std::tuple<double, double, int64_t>> all;
  for (const BinSums &bin : histogram.bins()) all.emplace_back(bin.gradient, bin.hessian, bin.rows);
  return all;
}

// Between them they send the default and the missing bin each way.
const BinRule kRules[] = {BinRule::at_most(1, Missing::Left), BinRule::at_most(3, Missing::Right),
                          BinRule::among({0, 3}, Missing::Left), BinRule::among({2}, Missing::Right)};

TEST(SparseColumn, TheFactoryChoosesByRateAndSaysWhich) {
  for (const auto &[rate, is_sparse] : {std::pair{0.0, false}, {0.79, false}, {0.8, true}, {1.0, true}}) {
    const auto builder = BinColumnBuilder::by_rate(10, kBins, kDefault, rate, 0.8);
    EXPECT_EQ(builder.is_sparse(), is_sparse);
    EXPECT_EQ(builder.finish().is_sparse(), is_sparse);
  }
  EXPECT_FALSE(BinColumnBuilder(10, kBins, kDefault).is_sparse());
  EXPECT_TRUE(BinColumnBuilder::sparse(10, kBins, kDefault).is_sparse());
  EXPECT_REFUSED(ARGUMENT, "sparse rate is NaN", BinColumnBuilder::by_rate(10, kBins, kDefault, kNan, 0.8));
  EXPECT_REFUSED(ARGUMENT, "threshold is 2", BinColumnBuilder::by_rate(10, kBins, kDefault, 0.5, 2));
}

TEST(SparseColumn, HoldsOnlyTheRowsOutsideTheDefaultBinAndTheLastPushCounts) {
  const auto builder = BinColumnBuilder::sparse(4000000000, kBins, kDefault);
  for (size_t bin : {8, 1}) builder.push(3999999999, bin);
  for (size_t bin : {size_t{0}, kDefault}) builder.push(7, bin);
  EXPECT_REFUSED(ARGUMENT, "no bin 9", builder.push(0, kBins));
  const BinColumn column = builder.finish();
  EXPECT_EQ(bins_of(column.subset({7, 3999999999, 0})), (Sizes{kDefault, 1, kDefault}));
  EXPECT_EQ(column.default_bin(), kDefault);
  EXPECT_EQ(column.memory_bytes(), 6u);
  EXPECT_LT(column.to_buffer().size(), 50u);
}

TEST(SparseColumn, SeveralThreadsPushNeighbouringRows) {
  constexpr size_t kThreads = 4;
  const Sizes bins = rare_bins(30000);
  const auto builder = BinColumnBuilder::sparse(bins.size(), kBins, kDefault);
  std::vector<std::thread> threads;
  for (size_t first = 0; first < kThreads; ++first) {
    threads.emplace_back([&, first] {
      for (size_t row = first; row < bins.size(); row += kThreads) builder.push(row, bins[row]);
    });
  }
  for (std::thread &thread : threads) thread.join();
  EXPECT_EQ(bins_of(builder.finish()), bins);
}

TEST(SparseColumn, StaysSparseWhenResizedSubsetOrLoaded) {
  BinColumn column = sparse_of({1, 3, 8, 0});
  const TempFile file;
  column.save(file.path());
  column.resize(3);
  column.resize(5);
  const auto sparse_bins = [](const BinColumn &found) { return found.is_sparse() ? bins_of(found) : Sizes(); };
  EXPECT_EQ(sparse_bins(BinColumn::load(file.path())), (Sizes{1, 3, 8, 0}));
  EXPECT_EQ(sparse_bins(BinColumn::load_subset(file.path(), {3, 1, 3})), (Sizes{0, 3, 0}));
  EXPECT_EQ(sparse_bins(BinColumn::from_buffer(column.to_buffer())), (Sizes{1, 3, 8, 3, 3}));
  EXPECT_EQ(sparse_bins(column.subset({2, 4, 0})), (Sizes{8, 3, 1}));
  expect_damage_is_refused(column.to_buffer(), [](const Bytes &bytes) { BinColumn::from_buffer(bytes); });
}

TEST(SparseColumn, GivesTheDenseColumnsHistogramsAndSplits) {
  for (size_t rows : {0, 1, 100, 140000}) {
    SCOPED_TRACE(rows);
    const Sizes bins = rare_bins(rows);
    const BinColumn dense = column_of(bins, kBins, kDefault), sparse = sparse_of(bins);
    const Floats gradients = random_floats(rows, -2, 2), hessians = random_floats(rows, 0, 3);
    for (const Derivatives &values : {Derivatives{gradients, hessians}, Derivatives{gradients}}) {
      EXPECT_EQ(sums(Histogram(sparse, values)), sums(Histogram(dense, values)));
    }
    for (const Rows &listed : {bagged(rows), drawn(rows)}) {
      EXPECT_EQ(sums(Histogram(sparse, listed, {gradients})), sums(Histogram(dense, listed, {gradients})));
      for (const BinRule &rule : kRules) {
        Rows found = listed, expected = listed;
        EXPECT_EQ(sparse.split(rule, found), dense.split(rule, expected));
        EXPECT_EQ(found, expected);
      }
    }
  }
}

TEST(SharedColumn, EachFeatureOwnsARangeOfBins) {
  const BinColumn a = column_of({0, 2, 1, 1, 1}, 3, 1), b = sparse_of({0, 0, 0, 3, 1}, 4, 0);
  const auto [shared, ranges] = BinColumn::share({&a, &b});
  EXPECT_EQ(bins_of(shared), (Sizes{1, 2, 0, 5, 3}));
  EXPECT_EQ(shared.bin_count(), 6u);
  EXPECT_FALSE(shared.is_sparse());
  EXPECT_EQ((Sizes{ranges[1].first, ranges[1].bin_count, ranges[1].default_bin}), (Sizes{3, 4, 0}));
}

TEST(SharedColumn, AFeatureIsReadSummedAndSplitAsIfItStoodAlone) {
  constexpr size_t kRows = 900;
  const Floats gradients = random_floats(kRows, -2, 2), hessians = random_floats(kRows, 0, 3);
  for (bool sparse : {false, true}) {
    std::vector<BinColumn> features;
    for (size_t default_bin : {0, 4, 8}) {
      Random random(default_bin);
      Sizes bins(kRows, default_bin);
      for (size_t row = features.size(); row < kRows; row += 4) bins[row] = random.below(kBins);
      features.push_back(sparse ? sparse_of(bins, kBins, default_bin) : column_of(bins, kBins, default_bin));
    }
    const auto [shared, ranges] = BinColumn::share({&features[0], &features[1], &features[2]});
    EXPECT_EQ(shared.is_sparse(), sparse);
    for (size_t at = 0; at < features.size(); ++at) {
      BinIterator iterator(shared, ranges[at]);
      for (size_t first : {0, 701, 13}) {
        iterator.reset(first);
        for (size_t row = first; row < kRows; ++row) {
          const RowBin bin = iterator.next();
          ASSERT_EQ((Sizes{bin.raw, bin.own}), (Sizes{shared.bin(row), features[at].bin(row)})) << row;
        }
      }
      const Rows bag = bagged(kRows);
      EXPECT_EQ(sums(Histogram(shared, bag, {gradients, hessians}).of_feature(ranges[at])),
                sums(Histogram(features[at], bag, {gradients, hessians})));
      for (const BinRule &rule : kRules) {
        Rows found = bag, expected = bag;
        EXPECT_EQ(shared.split_feature(ranges[at], rule, found), features[at].split(rule, expected));
        EXPECT_EQ(found, expected);
      }
    }
  }
}

TEST(SharedColumn, RefusesFeaturesThatCannotShare) {
  const BinColumn a = column_of({0, 1, 1}, 2), blank = column_of({0, 0, 0}, 1), b = column_of({1, 0, 1}, 2);
  const BinColumn shorter = column_of({0}, 2), wide = column_of({0, 0, 0}, 65536);
  EXPECT_REFUSED(DATA, "columns 0 and 2 are both outside their default bins in row 2",
                 BinColumn::share({&a, &blank, &b}));
  EXPECT_REFUSED(ARGUMENT, "column 1 has 1 rows, not 3", BinColumn::share({&a, &shorter}));
  EXPECT_REFUSED(ARGUMENT, "need 65537 bins", BinColumn::share({&a, &wide}));
  EXPECT_REFUSED(ARGUMENT, "no columns", BinColumn::share({}));
  EXPECT_REFUSED(ARGUMENT, "outside the column's 2", BinIterator(a, {1, 3, 0}));
  EXPECT_REFUSED(ARGUMENT, "outside the column's 2", BinIterator(a, {SIZE_MAX, 2, 0}));
  EXPECT_REFUSED(ARGUMENT, "default bin", BinIterator(a, {1, 0, 0}));
}

TEST(BinIterator, OutlivesItsColumnAndStopsAtTheEnd) {
  BinIterator iterator(sparse_of({3, 7}));
  EXPECT_EQ(iterator.next().own, 3u);
  EXPECT_REFUSED(ARGUMENT, "no row 3", iterator.reset(3));
  EXPECT_EQ(iterator.next().own, 7u);
  EXPECT_REFUSED(ARGUMENT, "past the last row", iterator.next());
}

TEST(OrderedBins, EveryNodeOfATreeHasTheDenseColumnsHistogram) {
  constexpr size_t kRows = 3000;
  const Sizes bins = rare_bins(kRows);
  const BinColumn dense = column_of(bins, kBins, kDefault), other = sparse_of(rare_bins(kRows, 9));
  const Floats gradients = random_floats(kRows, -2, 2), hessians = random_floats(kRows, 0, 3);
  Rows all(kRows);
  std::iota(all.begin(), all.end(), 0);
  for (const Rows &root : {all, bagged(kRows)}) {
    OrderedBins ordered = root == all ? OrderedBins(sparse_of(bins)) : OrderedBins(dense, root);
    std::vector<Rows> nodes{root};
    for (size_t leaf = 0; leaf < 4; ++leaf) {
      Rows rows = nodes[leaf];
      const size_t left = (leaf % 2 == 0 ? other : dense).split(kRules[leaf], rows);
      nodes.emplace_back(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(left));
      nodes.emplace_back(rows.begin() + static_cast<ptrdiff_t>(left), rows.end());
      EXPECT_EQ(ordered.split(leaf, nodes[nodes.size() - 2]), nodes.size() - 2);
    }
    ASSERT_EQ(ordered.nodes(), nodes.size());
    for (size_t node = 0; node < nodes.size(); ++node) {
      const Rows &rows = nodes[node];
      const auto non_zeros = std::count_if(rows.begin(), rows.end(), [&](size_t row) { return bins[row] != kDefault; });
      EXPECT_EQ(ordered.non_zeros(node), static_cast<size_t>(non_zeros));
      Histogram histogram(ordered, node, {gradients, hessians});
      EXPECT_EQ(histogram.bins()[kDefault].rows, 0);
      histogram.complete(kDefault, Histogram(other, rows, {gradients, hessians}));
      EXPECT_EQ(sums(histogram), sums(Histogram(dense, rows, {gradients, hessians})));
    }
  }
}

TEST(OrderedBins, RefusesWhatIsOutOfRangeAndStaysAsItWas) {
  const BinColumn column = sparse_of({1, 3, 8});
  EXPECT_REFUSED(ARGUMENT, "no row 3", OrderedBins(column, {3}));
  OrderedBins ordered(column);
  EXPECT_REFUSED(ARGUMENT, "no row 3", ordered.split(0, {0, 3}));
  EXPECT_REFUSED(ARGUMENT, "no node 1", ordered.split(1, {0}));
  EXPECT_REFUSED(ARGUMENT, "no node 1", ordered.non_zeros(1));
  EXPECT_EQ(ordered.split(0, {2}), 1u);
  EXPECT_REFUSED(ARGUMENT, "already split", ordered.split(0, {0}));
  EXPECT_EQ((Sizes{ordered.nodes(), ordered.non_zeros(1), ordered.non_zeros(2)}), (Sizes{3, 1, 1}));
  const Floats small{1, 1, 1}, large{900, 1, 1};
  Histogram histogram(ordered, 1, {small});
  EXPECT_REFUSED(ARGUMENT, "different scales", histogram.complete(kDefault, Histogram(column, {large})));
  EXPECT_REFUSED(ARGUMENT, "no bin 9", histogram.complete(kBins, histogram));
}

}  // namespace
