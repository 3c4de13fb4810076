#include "support.hpp"

namespace {

constexpr size_t kRows = 200, kCols = 3;

// Whole numbers from 0 to 100, which every element type holds; about half are 0.
Table small_numbers() {
  Table table = random_table(kRows, kCols, 1);
  for (double &value : table.x) value = std::max(0.0, std::round(100 * value));
  return table;
}

// Expects `x` to train and to score exactly as the table's own row-major doubles do.
void expect_reads_as(const Table &table, const Matrix &x) {
  EXPECT_EQ(x.rows(), table.rows());
  EXPECT_EQ(x.cols(), table.cols);
  const Model expected = trained(table.dataset(), "min_leaf_rows=1", 3);
  EXPECT_EQ(trained(table.labelled(Dataset(x)), "min_leaf_rows=1", 3).to_buffer(), expected.to_buffer());
  EXPECT_EQ(expected.predict(x), expected.predict(table.matrix()));
}

template <class Index, class T>
struct Csr {
  size_t cols;
  std::vector<Index> offsets{0}, indices;
  std::vector<T> values;

  explicit Csr(const Table &table, bool store_zeros = false) : cols(table.cols) {
    for (size_t row = 0; row < table.rows(); ++row) {
      for (size_t col = 0; col < cols; ++col) {
        if (table.at(row, col) == 0 && !store_zeros) continue;
        indices.push_back(static_cast<Index>(col));
        values.push_back(static_cast<T>(table.at(row, col)));
      }
      offsets.push_back(static_cast<Index>(values.size()));
    }
  }

  Matrix matrix() const {
    return Matrix::csr_view(offsets.data(), indices.data(), values.data(), offsets.size() - 1, cols, values.size());
  }
};

template <class T>
void expect_type_reads_as_doubles() {
  SCOPED_TRACE(detail::element_type<T>());
  Table table = small_numbers();
  // Values that the type of the other signedness would misread.
  const double extreme = std::is_signed_v<T> ? -100 : std::ldexp(1, 8 * sizeof(T) - 1);
  for (size_t row = 0; row < kRows; row += 5) table.x[row * kCols] = extreme;
  const std::vector<T> values(table.x.begin(), table.x.end());
  expect_reads_as(table, Matrix::dense_view(values.data(), kRows, kCols));
  expect_reads_as(table, Csr<int32_t, T>(table).matrix());
}

TEST(Matrix, FloatsGiveTheSameModel) {
  expect_type_reads_as_doubles<float>();
  expect_type_reads_as_doubles<double>();
}

TEST(Matrix, SignedIntegersGiveTheSameModel) {
  expect_type_reads_as_doubles<int8_t>();
  expect_type_reads_as_doubles<int16_t>();
  expect_type_reads_as_doubles<int32_t>();
  expect_type_reads_as_doubles<int64_t>();
}

TEST(Matrix, UnsignedIntegersGiveTheSameModel) {
  expect_type_reads_as_doubles<uint8_t>();
  expect_type_reads_as_doubles<uint16_t>();
  expect_type_reads_as_doubles<uint32_t>();
  expect_type_reads_as_doubles<uint64_t>();
}

TEST(Matrix, ColumnMajorPaddedAndNegativeStridesGiveTheSameModel) {
  const Table table = small_numbers();
  const ptrdiff_t strides[][2] = {{1, 200}, {8, 2}, {-3, 1}, {3, -1}, {-3, -1}, {-1, -207}};
  for (const auto &[row_stride, col_stride] : strides) {
    SCOPED_TRACE(std::to_string(row_stride) + ", " + std::to_string(col_stride));
    Doubles memory(4000, kNan);
    double *origin = &memory[2000];
    for (size_t at = 0; at < table.x.size(); ++at) {
      origin[ptrdiff_t(at / kCols) * row_stride + ptrdiff_t(at % kCols) * col_stride] = table.x[at];
    }
    expect_reads_as(table, Matrix::dense_view(origin, kRows, kCols, row_stride, col_stride));
  }
}

TEST(Matrix, AZeroStrideRepeatsAColumnOrARow) {
  const Table source = small_numbers();
  Table same_columns = source, same_rows = source;
  for (size_t at = 0; at < source.x.size(); ++at) {
    same_columns.x[at] = source.at(at / kCols, 0);
    same_rows.x[at] = source.at(0, at % kCols);
  }
  expect_reads_as(same_columns, Matrix::dense_view(source.x.data(), kRows, kCols, kCols, 0));
  const Matrix first_row = Matrix::dense_view(source.x.data(), kRows, kCols, 0, 1);
  expect_reads_as(same_rows, first_row);
  const Model model = trained(source.dataset(), "", 3);
  EXPECT_EQ(model.predict(first_row), Doubles(kRows, model.predict(source.matrix())[0]));
}

TEST(Matrix, EveryIndexTypeGivesTheSameModelWithMissingValues) {
  Table table = small_numbers();
  for (size_t at = 0; at < table.x.size(); at += 7) table.x[at] = kNan;
  expect_reads_as(table, Csr<int32_t, double>(table).matrix());
  expect_reads_as(table, Csr<uint32_t, double>(table).matrix());
  expect_reads_as(table, Csr<int64_t, double>(table).matrix());
  expect_reads_as(table, Csr<uint64_t, double>(table).matrix());
}

TEST(Matrix, SparseEntriesComeInAnyOrderAndAddUp) {
  const int32_t offsets[] = {0, 3, 3, 5}, indices[] = {1, 0, 1, 0, 0};
  const double values[] = {2, 7, 3, 4, -1};
  expect_reads_as({2, {7, 5, 0, 0, 3, 0}, {1, 2, 4}}, Matrix::csr_view(offsets, indices, values, 3, 2, 5));
}

TEST(Matrix, AnAbsentEntryIsZeroInTrainingAndInScoring) {
  const Table table{1, each(10, {-1.0, 0.0, 1.0}), each(10, {0.0f, 5.0f, 10.0f})};
  const Csr<int32_t, double> without_zeros(table), with_zeros(table, true);
  const Matrix layouts[] = {table.matrix(), without_zeros.matrix(), with_zeros.matrix()};
  for (const Matrix &training : layouts) {
    const Model model = trained(table.labelled(Dataset(training)), kFitMeans, 1);
    for (const Matrix &scored : layouts) EXPECT_TRUE(all_near(model.predict(scored), each(10, {0.0, 5.0, 10.0})));
  }
}

TEST(Matrix, RefusesBadDenseViews) {
  const double values[4] = {};
  const char *misaligned = reinterpret_cast<const char *>(values) + 1;
  FerroMatrix *out = nullptr;
  EXPECT_REFUSED(ARGUMENT, "`type` is 0", check(ferro_matrix_dense_view(values, 0, 2, 2, 2, 1, &out)));
  EXPECT_REFUSED(ARGUMENT, "not aligned", check(ferro_matrix_dense_view(misaligned, FERRO_F64, 1, 1, 1, 1, &out)));
  EXPECT_REFUSED(ARGUMENT, "can't be", Matrix::dense_view(values, SIZE_MAX, 2));
  EXPECT_REFUSED(ARGUMENT, "strides", Matrix::dense_view(values, 2, 2, PTRDIFF_MIN, 1));
  EXPECT_EQ(out, nullptr);
}

TEST(Matrix, RefusesBadSparseViews) {
  const double values[2] = {};
  const auto view = [&](std::vector<int32_t> offsets, std::vector<int32_t> indices) {
    Matrix::csr_view(offsets.data(), indices.data(), values, offsets.size() - 1, 3, 2);
  };
  EXPECT_REFUSED(ARGUMENT, "first offset is 1", view({1, 2}, {0, 1}));
  EXPECT_REFUSED(ARGUMENT, "last offset is 1", view({0, 1}, {0, 1}));
  EXPECT_REFUSED(ARGUMENT, "row 1 has the offsets 2 to 1", view({0, 2, 1, 2}, {0, 1}));
  EXPECT_REFUSED(ARGUMENT, "row 1 has the column index 3", view({0, 1, 2}, {0, 3}));
  EXPECT_REFUSED(ARGUMENT, "column index -1", view({0, 2}, {-1, 0}));
  const int16_t narrow[] = {0, 0};
  EXPECT_REFUSED(ARGUMENT, "`index_type`", Matrix::csr_view(narrow, narrow, values, 1, 3, 0));
}

}  // namespace
