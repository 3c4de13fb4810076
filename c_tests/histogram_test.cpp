#include "support.hpp"

namespace {

constexpr size_t kBins = 37;

// Random bins, gradients and hessians.
struct Sample {
  Sizes bins;
  Floats gradients;
  Floats hessians;

  explicit Sample(size_t rows) {
    Random random(rows);
    for (size_t row = 0; row < rows; ++row) {
      bins.push_back(random.below(kBins));
      gradients.push_back(static_cast<float>(random.between(-3, 3)));
      hessians.push_back(static_cast<float>(random.unit()));
    }
  }

  BinColumn column() const { return column_of(bins, kBins); }
  Derivatives derivatives() const { return {gradients, hessians}; }

  Rows every(uint32_t step, uint32_t first = 0) const {
    Rows rows;
    for (uint32_t row = first; row < bins.size(); row += step) rows.push_back(row);
    return rows;
  }

  // Gradient, hessian and count for each bin in turn.
  Doubles plain_sums(const Rows &rows) const {
    Doubles sums(3 * kBins);
    for (uint32_t row : rows) {
      sums[3 * bins[row]] += gradients[row];
      sums[3 * bins[row] + 1] += hessians[row];
      sums[3 * bins[row] + 2] += 1;
    }
    return sums;
  }
};

Doubles sums_of(const Histogram &histogram) {
  Doubles sums;
  for (const BinSums &bin : histogram.bins()) {
    sums.insert(sums.end(), {bin.gradient, bin.hessian, static_cast<double>(bin.rows)});
  }
  return sums;
}

TEST(Histogram, SumsAllRows) {
  for (size_t rows : {0, 1, 31, 1000, 70000}) {
    const Sample sample(rows);
    const Histogram histogram(sample.column(), sample.derivatives());
    EXPECT_TRUE(all_near(sums_of(histogram), sample.plain_sums(sample.every(1)), 1e-6)) << rows << " rows";
  }
}

TEST(Histogram, SumsAListOfRows) {
  const Sample sample(5000);
  for (const Rows &rows : {sample.every(3), Rows{4999, 2, 2, 70}, Rows{}}) {
    const Histogram histogram(sample.column(), rows, sample.derivatives());
    EXPECT_TRUE(all_near(sums_of(histogram), sample.plain_sums(rows), 1e-6)) << rows.size() << " rows";
  }
}

TEST(Histogram, WithoutHessiansEachIsOne) {
  Sample sample(2000);
  const Histogram all(sample.column(), {sample.gradients}), some(sample.column(), sample.every(7), {sample.gradients});
  sample.hessians.assign(2000, 1);
  EXPECT_TRUE(all_near(sums_of(all), sample.plain_sums(sample.every(1)), 1e-6));
  EXPECT_TRUE(all_near(sums_of(some), sample.plain_sums(sample.every(7)), 1e-6));
}

TEST(Histogram, AParentLessOneChildIsExactlyTheOther) {
  const Sample sample(3000);
  Histogram parent(sample.column(), sample.derivatives());
  parent.subtract(Histogram(sample.column(), sample.every(2), sample.derivatives()));
  EXPECT_EQ(sums_of(parent), sums_of(Histogram(sample.column(), sample.every(2, 1), sample.derivatives())));
}

TEST(Histogram, WorkersSharesAddUpExactlyUnderOneBound) {
  const Sample sample(3000);
  const auto share = [&](size_t first, size_t rows) {
    const BinColumn column = column_of(Sizes(&sample.bins[first], &sample.bins[first] + rows), kBins);
    return Histogram(column, {{&sample.gradients[first], rows}, {&sample.hessians[first], rows}, 4});
  };
  Histogram total = share(2990, 10);
  total.add(share(0, 1234));
  total.add(share(1234, 1756));
  EXPECT_EQ(sums_of(total), sums_of(share(0, 3000)));
  EXPECT_TRUE(all_near(sums_of(total), sample.plain_sums(sample.every(1)), 1e-6));
}

TEST(Histogram, CombinesWithItself) {
  Histogram histogram(column_of({0, 1, 1}, 2), {{1, 2, -0.5}});
  histogram.add(histogram);
  EXPECT_TRUE(all_near(sums_of(histogram), {2, 2, 2, 3, 4, 4}, 1e-8));
  histogram.subtract(histogram);
  EXPECT_EQ(sums_of(histogram), Doubles(6));
}

TEST(Histogram, RefusesBadValues) {
  const BinColumn column = column_of({0, 1}, 2);
  EXPECT_REFUSED(ARGUMENT, "3 gradients", Histogram(column, {{1, 2, 3}}));
  EXPECT_REFUSED(ARGUMENT, "differ in length", Histogram(column, {{1, 2}, {1}}));
  EXPECT_REFUSED(ARGUMENT, "no row 2", Histogram(column, {2}, {{1, 2}}));
  EXPECT_REFUSED(ARGUMENT, "the bound is 1.5", Histogram(column, {{1, 2}, {1, 1}, 1.5}));
  EXPECT_REFUSED(DATA, "row 1", Histogram(column, {{1, NAN}}));
  EXPECT_REFUSED(DATA, "negative hessian", Histogram(column, {{1, 2}, {-1, 1}}));
}

TEST(Histogram, RefusesAnUnlikeOneAndStaysAsItWas) {
  Histogram histogram(column_of({0, 1}, 2), {{1, 2}});
  const Doubles before = sums_of(histogram);
  EXPECT_REFUSED(ARGUMENT, "2 and 3 bins", histogram.add(Histogram(column_of({0, 1}, 3), {{1, 2}})));
  EXPECT_REFUSED(ARGUMENT, "different scales", histogram.subtract(Histogram(column_of({0, 1}, 2), {{1, 900}})));
  EXPECT_EQ(sums_of(histogram), before);
}

}  // namespace
