// Element-wise operations on matrices, by operator and by function.

#include "support.hpp"

namespace {

using Indices = std::vector<int64_t>;

constexpr MatrixShape kShape{3, 4};
constexpr MatrixFormat kListed[] = {MatrixFormat::Coo, MatrixFormat::Csr, MatrixFormat::Csc};

Doubles dense(const Matrix &matrix) { return matrix.to_dense().values(); }

template <class Combine>
Doubles zipped(Doubles left, const Doubles &right, Combine combine) {
  std::transform(left.begin(), left.end(), right.begin(), left.begin(), combine);
  return left;
}

// The parameter is the number of components of a value.
class SparseElementwise : public testing::TestWithParam<size_t> {
 protected:
  Matrix randomised(const Matrix &pattern) {
    Doubles numbers(pattern.nnz() * GetParam());
    for (double &number : numbers) number = random_.between(-2, 2);
    return pattern.with_values(MatrixValues::vectors(numbers, GetParam()));
  }
  Matrix a(MatrixFormat format) { return randomised(Matrix::from_coo({1, 0, 2}, {0, 3, 2}).convert(format)); }
  Matrix b(MatrixFormat format) { return randomised(Matrix::from_coo({1, 0}, {0, 2}, {}, kShape).convert(format)); }
  Matrix diagonal() { return randomised(Matrix::identity(3, 4)); }

  static void expect_dense_sum_and_difference(const Matrix &left, const Matrix &right, MatrixFormat format) {
    const Doubles sum = zipped(dense(left), dense(right), std::plus<>());
    const Doubles difference = zipped(dense(left), dense(right), std::minus<>());
    const Matrix results[] = {left + right, add(left, right), left - right, sub(left, right)};
    for (size_t at = 0; at < 4; ++at) {
      EXPECT_EQ(dense(results[at]), at < 2 ? sum : difference);
      EXPECT_EQ(results[at].shape(), kShape);
      EXPECT_EQ(results[at].format(), format);
    }
  }

 private:
  Random random_{1};
};

INSTANTIATE_TEST_SUITE_P(ScalarsAndVectors, SparseElementwise, testing::Values(1, 2));

TEST_P(SparseElementwise, SumsAndDifferencesOfEveryPairMatchTheDenseOnes) {
  for (MatrixFormat left : kListed) {
    for (MatrixFormat right : kListed) expect_dense_sum_and_difference(a(left), b(right), left);
    expect_dense_sum_and_difference(a(left), diagonal(), left);
    expect_dense_sum_and_difference(diagonal(), a(left), left);
    expect_dense_sum_and_difference(a(left), b(MatrixFormat::Dense), MatrixFormat::Dense);
  }
  expect_dense_sum_and_difference(diagonal(), diagonal(), MatrixFormat::Diagonal);
}

TEST_P(SparseElementwise, WhatWouldFillInAbsentEntriesIsATypeError) {
  const Matrix d = diagonal();
  for (const Matrix &matrix : {a(kListed[0]), a(kListed[1]), a(kListed[2]), a(MatrixFormat::Dense), diagonal()}) {
    for (double scalar : {2.0, 2.5, 0.0}) {
      EXPECT_REFUSED(TYPE, "matrix + scalar", matrix + scalar);
      EXPECT_REFUSED(TYPE, "scalar + matrix", add(scalar, matrix));
      EXPECT_REFUSED(TYPE, "matrix - scalar", sub(matrix, scalar));
      EXPECT_REFUSED(TYPE, "scalar - matrix", scalar - matrix);
      EXPECT_REFUSED(TYPE, "scalar / matrix", scalar / matrix);
      EXPECT_REFUSED(TYPE, "scalar ** matrix", power(scalar, matrix));
    }
    EXPECT_REFUSED(TYPE, "matrix ** matrix", power(matrix, d));
    EXPECT_REFUSED(TYPE, "matrix ** matrix", power(d, matrix));
  }
}

TEST_P(SparseElementwise, APatternFollowsFromTheOperandsPatterns) {
  for (MatrixFormat format : kListed) {
    const Matrix left = a(format), right = b(format);
    EXPECT_EQ((left + right).nnz(), 4u);
    EXPECT_EQ((left * right).nnz(), 1u);
    EXPECT_EQ(dense(mul(left, right)), zipped(dense(left), dense(right), std::multiplies<>()));
    EXPECT_EQ((left - left).values(), Doubles(3 * GetParam(), 0.0));
    EXPECT_EQ(power(left, 0).values(), Doubles(3 * GetParam(), 1.0));
    EXPECT_REFUSED(PATTERN, "equal patterns", left / right);
    EXPECT_REFUSED(PATTERN, "equal patterns", left / diagonal());
    EXPECT_REFUSED(PATTERN, "stores 3 of 12", b(MatrixFormat::Dense) / left);
  }
}

TEST(SparseDiagonals, CombineValueByValue) {
  const Matrix d = Matrix::from_diagonal({1, 2, 3}, kShape), e = Matrix::from_diagonal({10, 11, 12}, kShape);
  const Matrix results[] = {d + e, d - e, d * e, d / e};
  const Doubles expected[] = {{11, 13, 15}, {-9, -9, -9}, {10, 22, 36}, {1 / 10.0, 2 / 11.0, 1 / 4.0}};
  for (size_t at = 0; at < 4; ++at) {
    EXPECT_EQ(results[at].values(), expected[at]);
    EXPECT_EQ(results[at].shape(), kShape);
    EXPECT_EQ(results[at].format(), MatrixFormat::Diagonal);
  }
}

template <class Scalar>
void expect_scalar_acts_on_the_values(Scalar scalar) {
  const double s = scalar;
  const Matrix d = Matrix::from_diagonal({1, 2, 3}, kShape), square = Matrix::from_diagonal({1, 2, 3});
  EXPECT_EQ((d * scalar).values(), Doubles({s, 2 * s, 3 * s}));
  EXPECT_EQ((scalar * d).values(), Doubles({s, 2 * s, 3 * s}));
  EXPECT_EQ((d / scalar).values(), Doubles({1 / s, 2 / s, 3 / s}));
  EXPECT_TRUE(all_near(power(square, scalar).values(), {1, std::pow(2, s), std::pow(3, s)}));
  EXPECT_EQ((d * scalar).shape(), kShape);
}

TEST(SparseDiagonals, TakeIntegerAndRealScalars) {
  expect_scalar_acts_on_the_values(2);
  expect_scalar_acts_on_the_values(2.5);
}

TEST(SparseScalars, KeepTheOrderUnlessThereAreDuplicatesToAddFirst) {
  const Matrix unsorted = Matrix::from_coo({1, 0}, {0, 3}, {-4, 6});
  EXPECT_EQ((unsorted / 0).values(), Doubles({-kInfinity, kInfinity}));
  EXPECT_EQ((-unsorted).values(), Doubles({4, -6}));
  EXPECT_EQ(unsorted.abs().row_indices(), Indices({1, 0}));
  const Matrix repeated = Matrix::from_coo({1, 0, 1}, {0, 3, 0}, {1, 5, 2});
  EXPECT_EQ(power(repeated, 2).values(), Doubles({25, 9}));
  EXPECT_EQ((repeated * repeated).values(), Doubles({25, 9}));
}

TEST(SparseQuotients, KeepTheLeftOperandsOrder) {
  const Matrix left = Matrix::from_coo({1, 0, 2}, {0, 3, 2}, {6, 8, 1});
  const Matrix quotient = div(left, Matrix::from_csc({0, 1, 1, 2, 3}, {1, 2, 0}, {3, 4, 2}));
  EXPECT_EQ(quotient.col_indices(), Indices({0, 3, 2}));
  EXPECT_EQ(quotient.values(), Doubles({2, 4, 0.25}));
}

TEST(SparseOperands, MustBeAlikeAndGivenOnce) {
  const Matrix matrix = Matrix::identity(3, 4);
  EXPECT_REFUSED(SHAPE, "3 x 4, and the other 4 x 3", matrix + matrix.transpose());
  EXPECT_REFUSED(SHAPE, "components", matrix * Matrix::identity(3, 4, ValueType::F64, 2));
  EXPECT_REFUSED(TYPE, "f64 and another f32", matrix - matrix.cast(ValueType::F32));
  EXPECT_REFUSED(ARGUMENT, "`right` is NULL", matrix * Matrix());
  EXPECT_REFUSED(PARAMETER, "`threads`", add(matrix, matrix, "thread=2"));
  EXPECT_REFUSED(ARGUMENT, "`operation` is 6", Operand(matrix).apply(6, matrix, ""));
  const double two = 2;
  FerroMatrix *out = nullptr;
  EXPECT_REFUSED(ARGUMENT, "both given",
                 check(ferro_matrix_elementwise(FERRO_MUL, matrix.get(), &two, nullptr, &two, nullptr, &out)));
  EXPECT_EQ(out, nullptr);
  EXPECT_EQ(matrix.values(), Doubles(3, 1.0));
}

}  // namespace
