#include <thread>

#include "support.hpp"

namespace {

Sizes random_bins(size_t rows, size_t bin_count) {
  Random random(rows);
  Sizes bins(rows);
  for (size_t &bin : bins) bin = random.below(bin_count);
  return bins;
}

Sizes bins_of(const BinColumn &column) {
  Sizes bins(column.rows());
  for (size_t row = 0; row < bins.size(); ++row) bins[row] = column.bin(row);
  return bins;
}

// Splits rows drawn in no order, and compares with the standard library's stable partition.
void expect_split(const Sizes &bins, size_t bin_count, const BinRule &rule, const std::function<bool(size_t)> &left) {
  Random random(7);
  Rows rows(bins.size());
  for (uint32_t &row : rows) row = static_cast<uint32_t>(random.below(bins.size()));
  Rows expected = rows;
  const auto goes_left = [&](uint32_t row) { return left(bins[row]); };
  const auto middle = std::stable_partition(expected.begin(), expected.end(), goes_left);
  EXPECT_EQ(column_of(bins, bin_count).split(rule, rows), static_cast<size_t>(middle - expected.begin()));
  EXPECT_EQ(rows, expected);
}

TEST(BinColumn, RowsThatAreNotPushedStayInTheDefaultBin) {
  const BinColumnBuilder builder(5, 9, 4);
  builder.push(3, 8);
  builder.push(0, 0);
  const BinColumn column = builder.finish();
  EXPECT_EQ(bins_of(column), (Sizes{0, 4, 4, 8, 4}));
  EXPECT_EQ(column.bin_count(), 9u);
}

TEST(BinColumn, HoldsAllOf256BinsInAByteARow) {
  Sizes bins(256);
  std::iota(bins.begin(), bins.end(), 0);
  const BinColumn column = column_of(bins, 256);
  EXPECT_EQ(bins_of(column), bins);
  EXPECT_EQ(column.memory_bytes(), 256u);
}

TEST(BinColumn, TakesTwoBytesARowForMoreBins) {
  const Sizes bins{0, 256, 65535};
  const BinColumn column = column_of(bins, 65536);
  EXPECT_EQ(bins_of(column), bins);
  EXPECT_EQ(column.memory_bytes(), 6u);
}

TEST(BinColumn, SeveralThreadsPushNeighbouringRows) {
  constexpr size_t kThreads = 4;
  const Sizes bins = random_bins(50000, 13);
  const BinColumnBuilder builder(bins.size(), 13, 0);
  std::vector<std::thread> threads;
  for (size_t first = 0; first < kThreads; ++first) {
    threads.emplace_back([&, first] {
      for (size_t row = first; row < bins.size(); row += kThreads) builder.push(row, bins[row]);
    });
  }
  for (std::thread &thread : threads) thread.join();
  EXPECT_EQ(bins_of(builder.finish()), bins);
}

TEST(BinColumn, ResizingDropsRowsOrAddsDefaultOnes) {
  BinColumn column = column_of({1, 2, 3, 4}, 6, 5);
  column.resize(2);
  EXPECT_EQ(bins_of(column), (Sizes{1, 2}));
  column.resize(5);
  EXPECT_EQ(bins_of(column), (Sizes{1, 2, 5, 5, 5}));
  EXPECT_EQ(column.memory_bytes(), 5u);
}

TEST(BinColumn, ASubsetHasTheListedRowsInTheirOrder) {
  const BinColumn column = column_of({10, 11, 12, 13}, 20);
  EXPECT_EQ(bins_of(column.subset({3, 0, 3, 1})), (Sizes{13, 10, 13, 11}));
  EXPECT_EQ(column.subset({}).rows(), 0u);
}

TEST(BinColumn, LoadsWholeOrForASubset) {
  const Sizes bins = random_bins(500, 200);
  const BinColumn column = column_of(bins, 200, 17);
  const TempFile file;
  column.save(file.path());
  EXPECT_EQ(read_file(file.path()), column.to_buffer());
  EXPECT_EQ(bins_of(BinColumn::load(file.path())), bins);
  EXPECT_EQ(bins_of(BinColumn::from_buffer(column.to_buffer())), bins);
  BinColumn part = BinColumn::load_subset(file.path(), {499, 7});
  part.resize(3);
  EXPECT_EQ(bins_of(part), (Sizes{bins[499], bins[7], 17}));
}

TEST(BinColumn, SplitsAtAThresholdKeepingTheOrder) {
  for (size_t rows : {0, 1, 15, 63, 64, 65, 129, 70000}) {
    SCOPED_TRACE(rows);
    const auto left = [](size_t bin) { return bin <= 140; };
    expect_split(random_bins(rows, 256), 256, BinRule::at_most(140, Missing::Right), left);
  }
}

TEST(BinColumn, SplitsByASetOfCategories) {
  const Sizes bins = random_bins(3000, 256);
  const auto left = [](size_t bin) { return bin == 0 || bin == 64 || bin == 131 || bin == 254; };
  expect_split(bins, 256, BinRule::among({131, 0, 254, 64}, Missing::Right), left);
  expect_split(bins, 256, BinRule::among({}, Missing::Right), [](size_t) { return false; });
}

TEST(BinColumn, TheMissingBinGoesToItsStatedSide) {
  const Sizes bins = random_bins(300, 5);
  expect_split(bins, 5, BinRule::at_most(1, Missing::Left), [](size_t bin) { return bin <= 1 || bin == 4; });
  expect_split(bins, 5, BinRule::at_most(4, Missing::Right), [](size_t bin) { return bin != 4; });
  expect_split(bins, 5, BinRule::among({2}, Missing::Left), [](size_t bin) { return bin == 2 || bin == 4; });
  expect_split(bins, 5, BinRule::among({2, 4}, Missing::Right), [](size_t bin) { return bin == 2; });
}

TEST(BinColumn, RefusesDamagedBytes) {
  const Bytes stored = column_of({1, 0, 2}, 3).to_buffer();
  expect_damage_is_refused(stored, [](const Bytes &bytes) { BinColumn::from_buffer(bytes); });
}

TEST(BinColumn, ARulesKindAloneSaysWhichOfItsFieldsCount) {
  const BinColumn column = column_of({0, 1, 2}, 4);
  const auto rows_sent_left = [&](const FerroBinRule &rule) {
    Rows rows{0, 1, 2};
    size_t n_left = 0;
    check(ferro_bin_column_split(column.get(), &rule, rows.data(), rows.size(), &n_left));
    rows.resize(n_left);
    return rows;
  };
  const size_t listed[] = {2};
  EXPECT_EQ(rows_sent_left({FERRO_NUMERIC, 1, listed, 1, 0}), (Rows{0, 1}));
  EXPECT_EQ(rows_sent_left({FERRO_CATEGORICAL, 1, listed, 1, 0}), Rows{2});
  EXPECT_EQ(rows_sent_left({FERRO_CATEGORICAL, 1, nullptr, 0, 0}), Rows{});
  EXPECT_REFUSED(ARGUMENT, "`kind` is 7", rows_sent_left({7, 1, nullptr, 0, 0}));
}

TEST(BinColumn, ABuilderRefusesWhatIsOutOfRangeAndStaysAsItWas) {
  EXPECT_REFUSED(ARGUMENT, "65537 bins", BinColumnBuilder(3, 65537, 0));
  EXPECT_REFUSED(ARGUMENT, "default", BinColumnBuilder(3, 4, 4));
  EXPECT_REFUSED(ARGUMENT, "rows", BinColumnBuilder(SIZE_MAX, 4, 0));
  const BinColumnBuilder builder(3, 4, 1);
  EXPECT_REFUSED(ARGUMENT, "no row 3", builder.push(3, 0));
  EXPECT_REFUSED(ARGUMENT, "no bin 4", builder.push(0, 4));
  EXPECT_REFUSED(ARGUMENT, "no bin 256", builder.push(0, 256));
  EXPECT_EQ(bins_of(builder.finish()), (Sizes{1, 1, 1}));
}

TEST(BinColumn, RefusesWhatIsOutOfRangeAndStaysAsItWas) {
  BinColumn column = column_of({2, 0, 1}, 4);
  Rows rows{0, 1, 3};
  EXPECT_REFUSED(ARGUMENT, "no row 3", column.bin(3));
  EXPECT_REFUSED(ARGUMENT, "no row 3", column.subset(rows));
  EXPECT_REFUSED(ARGUMENT, "no row 3", column.split(BinRule::at_most(0, Missing::Right), rows));
  EXPECT_REFUSED(ARGUMENT, "bin 4", column.split(BinRule::at_most(4, Missing::Right), {rows.data(), 2}));
  EXPECT_REFUSED(ARGUMENT, "bin 256", column.split(BinRule::among({256}, Missing::Right), {rows.data(), 2}));
  EXPECT_REFUSED(ARGUMENT, "rows", column.resize(SIZE_MAX));
  EXPECT_EQ(rows, (Rows{0, 1, 3}));
  EXPECT_EQ(bins_of(column), (Sizes{2, 0, 1}));
}

}  // namespace
