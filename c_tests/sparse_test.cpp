// Matrices in each format, and their products, reductions, stacking, selection and files.

#include "null_probe.hpp"

namespace {

using Indices = std::vector<int64_t>;

Doubles dense(const Matrix &matrix) { return matrix.to_dense().values(); }

// 0 0 0 2
// 1 0 0 0
// 0 0 3 4
Matrix example() { return Matrix::from_coo({1, 0, 2, 2}, {0, 3, 2, 3}, {1, 2, 3, 4}); }
const Doubles kExample{0, 0, 0, 2, 1, 0, 0, 0, 0, 0, 3, 4};

TEST(Sparse, EachFormatInfersItsShapeAndGivesBackItsArrays) {
  const Matrix coo = Matrix::from_coo({1, 0, 2}, {0, 3, 2});
  const Matrix csr = Matrix::from_csr(Rows{0, 1, 2, 3}, Rows{3, 0, 2});
  const Matrix csc = Matrix::from_csc(Indices{0, 1, 1, 2, 3}, Indices{1, 2, 0});
  for (const Matrix *matrix : {&coo, &csr, &csc}) {
    EXPECT_EQ(matrix->shape(), (MatrixShape{3, 4}));
    EXPECT_EQ(dense(*matrix), Doubles({0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 1, 0}));
  }
  EXPECT_EQ(coo.row_indices(), Indices({1, 0, 2}));
  EXPECT_EQ(csr.offsets(), Indices({0, 1, 2, 3}));
  EXPECT_EQ(csc.col_indices(), Indices({0, 2, 3}));
  EXPECT_EQ(csc.transpose().format(), MatrixFormat::Csr);
  EXPECT_REFUSED(TYPE, "only CSR and CSC", coo.offsets());
}

TEST(Sparse, ValuesKeepTheirTypeAndComponents) {
  const Matrix matrix = Matrix::from_dense(MatrixValues::vectors({0.0f, 0.5f, 0.0f, 0.0f}, 2), 1, 2);
  const Matrix sparse = matrix.convert(MatrixFormat::Csc);
  EXPECT_EQ(sparse.value_type(), ValueType::F32);
  EXPECT_EQ(sparse.components(), 2u);
  EXPECT_EQ(sparse.values<float>(), Floats({0, 0.5}));
  EXPECT_EQ(example().value_type(), ValueType::F64);
  double one = 7;
  size_t needed = 0;
  EXPECT_EQ(ferro_matrix_values(sparse.get(), FERRO_F64, &one, 1, &needed), FERRO_ERROR_BUFFER);
  EXPECT_EQ(needed, 2u);
  EXPECT_EQ(one, 7);
}

TEST(Sparse, EachKindOfErrorHasItsStatus) {
  EXPECT_REFUSED(SHAPE, "is 3, but there are 3 rows", Matrix::from_coo({3}, {0}, {}, MatrixShape{3, 4}));
  EXPECT_REFUSED(SHAPE, "2 row indices, but 1", Matrix::from_coo({0, 1}, {0}));
  EXPECT_REFUSED(SHAPE, "0 values for 1 entries", Matrix::from_coo({0}, {0}, Doubles()));
  EXPECT_REFUSED(SHAPE, "has 3 values, not 2", Matrix::from_diagonal({1, 2}, MatrixShape{3, 4}));
  EXPECT_REFUSED(SHAPE, "given a shape", Matrix::from_coo(Indices(), Indices()));
  EXPECT_REFUSED(VALUE, "is -1", Matrix::from_coo({0}, {-1}));
  EXPECT_REFUSED(VALUE, "fall", Matrix::from_csr({0, 2, 1}, {0}));
  EXPECT_REFUSED(PATTERN, "(1, 0) is off the diagonal", example().convert(MatrixFormat::Diagonal));
  EXPECT_REFUSED(ARGUMENT, "`format` is 0", example().convert(MatrixFormat{}));
  EXPECT_REFUSED(ARGUMENT, "same type", Matrix::from_coo(Rows{0}, Indices{0}));
  EXPECT_REFUSED(RESOURCES, "out of memory", Matrix::from_coo({INT32_MAX}, {INT32_MAX}).to_dense());
}

TEST(Sparse, DuplicatesAddUpAndAStoredZeroStaysUntilPruned) {
  const Matrix matrix = Matrix::from_csr({0, 3}, {2, 0, 2}, {1, 5, -1});
  EXPECT_TRUE(matrix.has_duplicates());
  EXPECT_FALSE(matrix.coalesce().has_duplicates());
  EXPECT_EQ(matrix.coalesce().values(), Doubles({5, 0}));
  EXPECT_EQ(matrix.reduce(Reduction::Mean, Per::Row).values(), Doubles({2.5}));
  EXPECT_EQ(matrix.prune().col_indices(), Indices({0}));
}

TEST(Sparse, ResultsOutliveTheirOperandsAndTheMemoryOfViews) {
  std::vector<int32_t> offsets{0, 1}, indices{1};
  Doubles values{4};
  Matrix view = Matrix::csr_view(offsets.data(), indices.data(), values.data(), 1, 2, 1);
  const Matrix results[] = {view.copy(), view.transpose(), view * 1, view.coalesce()};
  view = Matrix();
  offsets[1] = indices[0] = 0;
  values[0] = kNan;
  for (const Matrix &result : results) EXPECT_EQ(dense(result), Doubles({0, 4}));
}

TEST(Sparse, Products) {
  const Matrix a = example(), x = Matrix::from_dense({1, 2, 3, 4}, 4, 1);
  EXPECT_EQ(a.matmul(x, "threads=2").values(), Doubles({8, 1, 25}));
  EXPECT_EQ(dense(a.matmul(a.transpose())), Doubles({4, 0, 8, 0, 1, 0, 8, 0, 25}));
  EXPECT_EQ(a.sddmm(Matrix::from_dense({1, 10, 100}, 3, 1), x.transpose()).values(), Doubles({10, 8, 900, 1600}));
  EXPECT_REFUSED(SHAPE, "can't multiply", a.matmul(a));
}

TEST(Sparse, ReductionsSoftmaxAndNormalisation) {
  const Matrix a = example();
  EXPECT_EQ(a.reduce(Reduction::Sum, Per::Row).values(), Doubles({2, 1, 7}));
  EXPECT_EQ(a.reduce(Reduction::Min, Per::Column).values(), Doubles({1, 0, 3, 2}));
  EXPECT_EQ(a.reduce(Reduction::Max, Per::Column).values(), Doubles({1, 0, 3, 4}));
  EXPECT_EQ(a.reduce(Reduction::Product, Per::Matrix).values(), Doubles({24}));
  EXPECT_TRUE(all_near(a.softmax().values(), {1, 1, 0.26894, 0.73106}));
  EXPECT_TRUE(all_near(a.softmax(Per::Column).values(), {1, 0.11920, 1, 0.88080}));
  const Matrix path = Matrix::from_coo({0, 1, 1, 2}, {1, 0, 2, 1});
  const double third = 1 / 3.0, root = std::sqrt(0.5);
  EXPECT_TRUE(all_near(path.normalise(Normalisation::Rows, true).values(), {0.5, 0.5, third, third, third, 0.5, 0.5}));
  EXPECT_TRUE(all_near(path.normalise(Normalisation::Symmetric).values(), Doubles(4, root)));
  EXPECT_REFUSED(VALUE, "row 0 adds up to -1", (-path).normalise(Normalisation::Rows));
}

TEST(Sparse, StackingUndoesSelection) {
  const Matrix a = example(), top = a.slice_rows(0, 1), bottom = a.select_rows({1, 2});
  const Matrix left = a.select_cols({0}).to_dense(), right = a.slice_cols(1, 4);
  EXPECT_EQ(dense(Matrix::vstack({&top, &bottom})), kExample);
  EXPECT_EQ(dense(Matrix::hstack({&left, &right})), kExample);
  EXPECT_EQ(dense(a.select_cols({3, 0, 3})), Doubles({2, 0, 2, 0, 1, 0, 4, 0, 4}));
  EXPECT_REFUSED(SHAPE, "matrix 1 has 3 columns", Matrix::vstack({&a, &right}));
}

TEST(Sparse, MatrixMarketFiles) {
  const TempFile file, bad(Bytes{'\n', '1'});
  example().write_market(file.path());
  EXPECT_EQ(dense(Matrix::read_market(file.path())), kExample);
  EXPECT_REFUSED(FORMAT, "line 2", Matrix::read_market(bad.path()));
  EXPECT_REFUSED(IO, "missing", Matrix::read_market(file.path() + "missing"));
}

TEST(Sparse, EveryFormatTrainsAndScoresAlike) {
  const Table table = random_table(200, 3, 1);
  const Model expected = trained(table.dataset(), "", 3);
  for (MatrixFormat format : {MatrixFormat::Coo, MatrixFormat::Csr, MatrixFormat::Csc}) {
    const Matrix matrix = table.matrix().convert(format);
    EXPECT_EQ(trained(table.labelled(Dataset(matrix)), "", 3).predict(matrix), expected.predict(table.matrix()));
  }
}

void probe_matrix_formats(NullProbe &probe_) {
  const Matrix matrix = Matrix::identity(1, 1).convert(MatrixFormat::Csr);
  const FerroMatrix *m = matrix.get();
  const int64_t positions[] = {0, 1};
  const size_t shape[] = {1, 1};
  const TempFile file;
  double value = 1;
  int64_t indices[2];
  size_t size;
  int number;
  probe_.allow_null("ferro_matrix_from_", "shape");
  PROBE(ferro_matrix_from_coo, positions, 1, positions, 1, FERRO_I64, &value, FERRO_F64, 1, 1, shape, Out<Matrix>());
  PROBE(ferro_matrix_from_csr, positions, 2, positions, 1, FERRO_I64, &value, FERRO_F64, 1, 1, shape, Out<Matrix>());
  PROBE(ferro_matrix_from_csc, positions, 2, positions, 1, FERRO_I64, &value, FERRO_F64, 1, 1, shape, Out<Matrix>());
  PROBE(ferro_matrix_from_diagonal, &value, FERRO_F64, 1, 1, shape, Out<Matrix>());
  PROBE(ferro_matrix_from_dense, &value, FERRO_F64, 1, 1, 1, 1, Out<Matrix>());
  PROBE(ferro_matrix_identity, 1, 1, FERRO_F64, 1, Out<Matrix>());
  PROBE(ferro_matrix_with_values, m, &value, FERRO_F64, 1, 1, Out<Matrix>());
  PROBE(ferro_matrix_copy, m, Out<Matrix>());
  PROBE(ferro_matrix_nnz, m, &size);
  PROBE(ferro_matrix_components, m, &size);
  PROBE(ferro_matrix_format, m, &number);
  PROBE(ferro_matrix_value_type, m, &number);
  PROBE(ferro_matrix_has_duplicates, m, "", &number);
  PROBE(ferro_matrix_values, m, FERRO_F64, &value, 1, &size);
  PROBE(ferro_matrix_row_indices, m, indices, 2, &size);
  PROBE(ferro_matrix_col_indices, m, indices, 2, &size);
  PROBE(ferro_matrix_offsets, m, indices, 2, &size);
  PROBE(ferro_matrix_convert, m, FERRO_COO, "", Out<Matrix>());
  PROBE(ferro_matrix_cast, m, FERRO_F32, Out<Matrix>());
  PROBE(ferro_matrix_transpose, m, Out<Matrix>());
  PROBE(ferro_matrix_coalesce, m, "", Out<Matrix>());
  PROBE(ferro_matrix_prune, m, "", Out<Matrix>());
  PROBE(ferro_matrix_write_market, m, file.path().c_str());
  PROBE(ferro_matrix_read_market, file.path().c_str(), Out<Matrix>());
}

void probe_matrix_algebra(NullProbe &probe_) {
  const Matrix matrix = Matrix::from_dense({1}, 1, 1);
  const FerroMatrix *m = matrix.get();
  const int64_t first = 0;
  probe_.allow_null("ferro_matrix_elementwise", "left_scalar");
  probe_.allow_null("ferro_matrix_elementwise", "right_scalar");
  PROBE(ferro_matrix_elementwise, FERRO_ADD, m, nullptr, m, nullptr, "", Out<Matrix>());
  PROBE(ferro_matrix_negate, m, "", Out<Matrix>());
  PROBE(ferro_matrix_abs, m, "", Out<Matrix>());
  PROBE(ferro_matrix_matmul, m, m, "", Out<Matrix>());
  PROBE(ferro_matrix_sddmm, m, m, m, "", Out<Matrix>());
  PROBE(ferro_matrix_reduce, m, FERRO_SUM, FERRO_PER_ROW, "", Out<Matrix>());
  PROBE(ferro_matrix_softmax, m, FERRO_PER_ROW, "", Out<Matrix>());
  PROBE(ferro_matrix_normalise, m, FERRO_NORMALISE_ROWS, 0, "", Out<Matrix>());
  PROBE(ferro_matrix_hstack, &m, 1, "", Out<Matrix>());
  PROBE(ferro_matrix_vstack, &m, 1, "", Out<Matrix>());
  PROBE(ferro_matrix_select_rows, m, &first, 1, "", Out<Matrix>());
  PROBE(ferro_matrix_select_cols, m, &first, 1, "", Out<Matrix>());
  PROBE(ferro_matrix_slice_rows, m, 0, 1, "", Out<Matrix>());
  PROBE(ferro_matrix_slice_cols, m, 0, 1, "", Out<Matrix>());
}

const MoreProbes kFormatProbes(probe_matrix_formats), kAlgebraProbes(probe_matrix_algebra);

}  // namespace
