#include "support.hpp"

namespace {

BinMapper numeric(const Doubles &sample, size_t max_bins = 255, size_t min_bin_rows = 1) {
  return BinMapper::fit(sample, sample.size(), {BinKind::Numeric, max_bins, min_bin_rows});
}

BinMapper categorical(const Doubles &sample, size_t max_bins = 255, size_t min_bin_rows = 1) {
  return BinMapper::fit(sample, sample.size(), {BinKind::Categorical, max_bins, min_bin_rows});
}

Doubles uniform(size_t count, double low, double high) {
  Random random(count);
  Doubles sample(count);
  for (double &value : sample) value = random.between(low, high);
  return sample;
}

// The bound or category of every bin but the last.
Doubles values_of(const BinMapper &mapper) {
  Doubles values;
  for (size_t bin = 0; bin + 1 < mapper.bin_count(); ++bin) values.push_back(mapper.value(bin));
  return values;
}

// The sample's rows in every bin but the last.
Sizes rows_in_bins(const BinMapper &mapper, const Doubles &sample) {
  Sizes rows(mapper.bin_count() - 1);
  for (double value : sample) ++rows.at(mapper.bin(value));
  return rows;
}

TEST(BinMapper, TheSampleSizeImpliesTheZeros) {
  const BinMapper implied = BinMapper::fit({-2, 3, 3}, 10);
  EXPECT_EQ(implied.to_buffer(), numeric({0, 0, -2, 0, 3, 0, 0, 3, 0, 0}).to_buffer());
  EXPECT_EQ(implied.bin_count(), 4u);
  EXPECT_EQ(implied.kind(), BinKind::Numeric);
  EXPECT_EQ(implied.default_bin(), 1u);
  EXPECT_EQ(implied.sparse_rate(), 0.7);
}

TEST(BinMapper, BoundsIncreaseToInfinityWithinTheMostBins) {
  for (size_t max_bins : {3, 16, 255, 256}) {
    const Doubles bounds = values_of(numeric(uniform(3000, -5, 5), max_bins));
    EXPECT_EQ(bounds.size(), std::min<size_t>(max_bins, 255));
    EXPECT_EQ(std::adjacent_find(bounds.begin(), bounds.end(), std::greater_equal<>()), bounds.end());
    EXPECT_EQ(bounds.back(), kInfinity);
  }
}

TEST(BinMapper, AValueIsInTheFirstBinWhoseBoundIsNotBelowIt) {
  const BinMapper mapper = numeric(uniform(1000, -5, 5), 40);
  const Doubles bounds = values_of(mapper);
  Doubles probes = uniform(500, -6, 6);
  for (double bound : bounds) {
    probes.insert(probes.end(), {std::nextafter(bound, -kInfinity), bound, std::nextafter(bound, kInfinity)});
  }
  for (double probe : probes) {
    size_t first = 0;
    while (bounds.at(first) < probe) ++first;
    EXPECT_EQ(mapper.bin(probe), first) << probe;
  }
}

TEST(BinMapper, FewDistinctValuesGetABinEach) {
  const Doubles sample{7, -1.5, 7, 1, std::nextafter(1.0, 2.0), 7, 1e300, -1.5};
  EXPECT_EQ(rows_in_bins(numeric(sample, 5), sample), (Sizes{2, 1, 1, 3, 1}));
}

TEST(BinMapper, ManyValuesFillBinsAboutEqually) {
  Doubles skewed = uniform(4000, 0, 12);
  for (double &value : skewed) value = std::exp(value);
  const Sizes rows = rows_in_bins(numeric(skewed, 20), skewed);
  ASSERT_EQ(rows.size(), 20u);
  for (size_t count : rows) EXPECT_NEAR(static_cast<double>(count), 200, 10);
}

TEST(BinMapper, AHeavyValueGetsItsOwnBin) {
  Doubles sample = uniform(1000, 1, 9);
  sample.insert(sample.end(), 400, 4.5);
  const BinMapper mapper = numeric(sample, 10);
  EXPECT_EQ(rows_in_bins(mapper, sample)[mapper.bin(4.5)], 400u);
}

TEST(BinMapper, ZeroIsNeverMergedWithItsNeighbours) {
  Doubles sample = uniform(1000, -1, 1);
  sample.insert(sample.end(), {0.0, -0.0, 5e-324, -5e-324});
  for (size_t max_bins : {2, 3, 8, 255}) {
    const BinMapper mapper = numeric(sample, max_bins, 50);
    EXPECT_EQ(mapper.default_bin(), mapper.bin(0));
    EXPECT_EQ(rows_in_bins(mapper, sample)[mapper.default_bin()], 2u) << max_bins << " bins";
  }
}

TEST(BinMapper, NoBinHasFewerThanTheFewestRows) {
  const Doubles sample = uniform(1000, 1, 2);
  const Sizes rows = rows_in_bins(numeric(sample, 255, 70), sample);
  EXPECT_GE(rows.size(), 12u);
  EXPECT_GE(*std::min_element(rows.begin(), rows.end()), 70u);
}

TEST(BinMapper, NanHasItsOwnBinAndInfinitiesAreOrdinary) {
  const BinMapper mapper = numeric({kInfinity, 1, kNan, -kInfinity, 2});
  ASSERT_EQ(mapper.bin_count(), 5u);
  const Sizes bins{mapper.bin(-kInfinity), mapper.bin(1), mapper.bin(2), mapper.bin(kInfinity), mapper.bin(kNan)};
  EXPECT_EQ(bins, (Sizes{0, 1, 2, 3, 4}));
  EXPECT_TRUE(std::isnan(mapper.value(4)));
  EXPECT_EQ(numeric({1, 2}).bin(kNan), 2u);
}

TEST(BinMapper, CategoriesAreBinnedByFallingFrequency) {
  const BinMapper mapper = BinMapper::fit({5, 9, 9, 9, 9, 2, 2}, 10, {BinKind::Categorical});
  EXPECT_EQ(mapper.kind(), BinKind::Categorical);
  EXPECT_EQ(values_of(mapper), (Doubles{9, 0, 2, 5}));
  EXPECT_EQ((Sizes{mapper.bin(9), mapper.bin(0), mapper.bin(2), mapper.bin(5)}), (Sizes{0, 1, 2, 3}));
  EXPECT_EQ(mapper.default_bin(), 1u);
  EXPECT_EQ(mapper.sparse_rate(), 0.3);
  EXPECT_EQ(mapper.info(), "9:0:2:5");
}

TEST(BinMapper, UnseenAndRareCategoriesShareTheLastBinWithNan) {
  const Doubles sample{1, 1, 1, 2, 2, 3};
  for (const BinMapper &mapper : {categorical(sample, 255, 2), categorical(sample, 2)}) {
    ASSERT_EQ(mapper.bin_count(), 3u);
    for (double other : {3.0, 4.0, 0.0, -1.0, 1.5, kInfinity, kNan}) EXPECT_EQ(mapper.bin(other), 2u) << other;
  }
}

TEST(BinMapper, CategoryCodesMayBeLargeAndFarApart) {
  const BinMapper mapper = categorical({0x1p52 + 1, 0x1p52 + 1, 0x1p52 + 1, 0x1p52, 0x1p52, 3});
  EXPECT_EQ(mapper.info(), "4503599627370497:4503599627370496:3");
  EXPECT_EQ(mapper.bin(0x1p52), 1u);
  EXPECT_EQ(mapper.bin(0x1p32 + 3), 3u);
}

TEST(BinMapper, IsTrivialWithOneBinOrNoSplitOfEnoughRows) {
  EXPECT_TRUE(numeric({4, 4, 4}).is_trivial());
  EXPECT_TRUE(BinMapper::fit({}, 100).is_trivial());
  for (BinKind kind : {BinKind::Numeric, BinKind::Categorical}) {
    EXPECT_FALSE(BinMapper::fit({1, 1, 1}, 100, {kind, 255, 1, 3}).is_trivial());
    EXPECT_TRUE(BinMapper::fit({1, 1, 1}, 100, {kind, 255, 1, 4}).is_trivial());
  }
}

TEST(BinMapper, InfoGivesTheRangeInDigitsThatReadBackExactly) {
  const double low = -0.1 - 0.2, high = 1e22 / 3;
  const std::string info = numeric({high, 1, low}).info();
  double read_low = 0, read_high = 0;
  ASSERT_EQ(std::sscanf(info.c_str(), "[%lf:%lf]", &read_low, &read_high), 2) << info;
  EXPECT_EQ(read_low, low);
  EXPECT_EQ(read_high, high);
  EXPECT_EQ(numeric({2.5, -0.25}).info(), "[-0.25:2.5]");
}

TEST(BinMapper, AlignmentMeansTheSameBoundsOrCategories) {
  EXPECT_TRUE(numeric({1, 2, 3}).is_aligned(numeric({3, 3, 1, 2})));
  EXPECT_FALSE(numeric({1, 2, 3}).is_aligned(numeric({1, 2, 4})));
  EXPECT_TRUE(categorical({1, 1, 2}).is_aligned(categorical({1, 1, 1, 2})));
  EXPECT_FALSE(categorical({1, 1, 2}).is_aligned(categorical({1, 2, 2})));
  EXPECT_FALSE(categorical({1, 2}).is_aligned(numeric({1, 2})));
}

TEST(BinMapper, CopiesBuffersAndFilesKeepEverything) {
  for (const BinMapper &original : {numeric(uniform(300, -1, 1), 16), categorical({0, 0, 7, 1e12})}) {
    const TempFile file;
    original.save(file.path());
    const Bytes bytes = original.to_buffer();
    EXPECT_EQ(read_file(file.path()), bytes);
    for (const BinMapper &twin : {original.copy(), BinMapper::from_buffer(bytes), BinMapper::load(file.path())}) {
      EXPECT_TRUE(twin.is_aligned(original));
      EXPECT_EQ(values_of(twin), values_of(original));
      EXPECT_EQ(twin.info(), original.info());
      EXPECT_EQ(twin.sparse_rate(), original.sparse_rate());
    }
  }
}

TEST(BinMapper, NeverTakesMoreThanTheMostBytesForItsBins) {
  Doubles large_codes(300);
  std::iota(large_codes.begin(), large_codes.end(), 0x1p52);
  for (size_t max_bins : {2, 17, 255}) {
    for (const BinMapper &mapper : {numeric(large_codes, max_bins), categorical(large_codes, max_bins)}) {
      const size_t bytes = mapper.to_buffer().size(), most = BinMapper::max_bytes(mapper.bin_count());
      EXPECT_LE(bytes, most);
      EXPECT_LT(most, 2 * bytes);
    }
  }
}

TEST(BinMapper, RefusesDamagedBytes) {
  expect_damage_is_refused(numeric({1, 2, 3}).to_buffer(), [](const Bytes &bytes) { BinMapper::from_buffer(bytes); });
}

TEST(BinMapper, RefusesBadSamplesAndSettings) {
  EXPECT_REFUSED(ARGUMENT, "max_bins is 1", numeric({1, 2}, 1));
  EXPECT_REFUSED(ARGUMENT, "max_bins is 65537", numeric({1, 2}, 65537));
  EXPECT_REFUSED(ARGUMENT, "3 values exceed the sample's 2 rows", BinMapper::fit({1, 2, 3}, 2));
  EXPECT_REFUSED(ARGUMENT, "`kind` is 7", BinMapper::fit({1}, 2, {static_cast<BinKind>(7)}));
  EXPECT_REFUSED(DATA, "element 1 of the sample is 2.5", categorical({1, 2.5}));
  EXPECT_REFUSED(ARGUMENT, "no bin 3", numeric({1, 2}).value(3));
}

}  // namespace
