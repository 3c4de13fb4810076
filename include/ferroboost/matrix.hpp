// Matrices.

#ifndef FERROBOOST_MATRIX_HPP
#define FERROBOOST_MATRIX_HPP

#include <array>
#include <optional>

#include "base.hpp"

namespace ferroboost {

enum class MatrixFormat {
  Coo = FERRO_COO,
  Csr = FERRO_CSR,
  Csc = FERRO_CSC,
  Diagonal = FERRO_DIAGONAL,
  Dense = FERRO_DENSE,
};
enum class ValueType { F32 = FERRO_F32, F64 = FERRO_F64 };
enum class Reduction { Sum = FERRO_SUM, Min = FERRO_MIN, Max = FERRO_MAX, Mean = FERRO_MEAN, Product = FERRO_PRODUCT };
enum class Per { Row = FERRO_PER_ROW, Column = FERRO_PER_COLUMN, Matrix = FERRO_PER_MATRIX };
enum class Normalisation { Rows = FERRO_NORMALISE_ROWS, Symmetric = FERRO_NORMALISE_SYMMETRIC };

// The numbers of rows and of columns.
using MatrixShape = std::array<size_t, 2>;

// Borrowed numbers of any type: a pointer and a length, any contiguous container, or a braced list in an argument.
struct Numbers {
  const void *data;
  int type;
  size_t size;

  // An empty array is not NULL, which to C would mean omitted values.
  template <class T>
  Numbers(const T *first, size_t length)
      : data(length ? static_cast<const void *>(first) : ""), type(detail::element_type<T>()), size(length) {}
  template <class T>
  Numbers(std::initializer_list<T> numbers) : Numbers(numbers.begin(), numbers.size()) {}
  template <class Container, class = decltype(std::data(std::declval<const Container &>()))>
  Numbers(const Container &numbers) : Numbers(std::data(numbers), std::size(numbers)) {}
};

// The values of a matrix's entries: a number for each, or `components` numbers side by side. By default, ones.
struct MatrixValues : Numbers {
  size_t components = 1;

  using Numbers::Numbers;
  MatrixValues() : Numbers(static_cast<const double *>(nullptr), 0) { data = nullptr; }

  static MatrixValues vectors(Numbers numbers, size_t components) {
    MatrixValues values;
    static_cast<Numbers &>(values) = numbers;
    values.components = components;
    return values;
  }
};

// A dense or sparse matrix, which never changes. docs/sparse.md gives the rules of each operation, and `params` takes
// `threads`.
class Matrix : public Handle<FerroMatrix, ferro_matrix_free> {
  using Params = const std::string &;
  using Shape = const std::optional<MatrixShape> &;

 public:
  using Handle::Handle;

  // A view copies nothing: the memory must stay valid and unchanged for as long as the matrix is used.
  template <class T>
  static Matrix dense_view(const T *values, size_t rows, size_t cols, ptrdiff_t row_stride, ptrdiff_t col_stride) {
    constexpr int type = detail::element_type<T>();
    return detail::create<Matrix>(ferro_matrix_dense_view, values, type, rows, cols, row_stride, col_stride);
  }

  // Row-major, without gaps.
  template <class T>
  static Matrix dense_view(const T *values, size_t rows, size_t cols) {
    return dense_view(values, rows, cols, static_cast<ptrdiff_t>(cols), 1);
  }

  template <class Index, class T>
  static Matrix csr_view(const Index *offsets, const Index *indices, const T *values, size_t rows, size_t cols,
                         size_t entries) {
    return detail::create<Matrix>(ferro_matrix_csr_view, offsets, indices, detail::element_type<Index>(), values,
                                  detail::element_type<T>(), rows, cols, entries);
  }

  // These copy. Without a shape, it is the smallest that holds the entries.
  static Matrix from_coo(Numbers rows, Numbers cols, MatrixValues values = {}, Shape shape = {}) {
    return sparse(ferro_matrix_from_coo, rows, cols, values, shape);
  }
  static Matrix from_csr(Numbers offsets, Numbers cols, MatrixValues values = {}, Shape shape = {}) {
    return sparse(ferro_matrix_from_csr, offsets, cols, values, shape);
  }
  static Matrix from_csc(Numbers offsets, Numbers rows, MatrixValues values = {}, Shape shape = {}) {
    return sparse(ferro_matrix_from_csc, offsets, rows, values, shape);
  }
  static Matrix from_diagonal(MatrixValues values, Shape shape = {}) {
    return detail::create<Matrix>(ferro_matrix_from_diagonal, values.data, values.type, values.size, values.components,
                                  shape ? shape->data() : nullptr);
  }
  static Matrix from_dense(MatrixValues values, size_t rows, size_t cols) {
    return detail::create<Matrix>(ferro_matrix_from_dense, values.data, values.type, values.size, values.components,
                                  rows, cols);
  }
  static Matrix identity(size_t rows, size_t cols, ValueType type = ValueType::F64, size_t components = 1) {
    return detail::create<Matrix>(ferro_matrix_identity, rows, cols, static_cast<int>(type), components);
  }
  Matrix with_values(MatrixValues values) const {
    return derive(ferro_matrix_with_values, values.data, values.type, values.size, values.components);
  }
  // Copies the memory of a view, and shares any other.
  Matrix copy() const { return derive(ferro_matrix_copy); }

  static Matrix read_market(const std::string &path) {
    return detail::create<Matrix>(ferro_matrix_read_market, detail::c_string(path));
  }
  void write_market(const std::string &path) const { check(ferro_matrix_write_market(get(), detail::c_string(path))); }

  size_t rows() const { return detail::ask<size_t>(ferro_matrix_rows, get()); }
  size_t cols() const { return detail::ask<size_t>(ferro_matrix_cols, get()); }
  MatrixShape shape() const { return {rows(), cols()}; }
  size_t nnz() const { return detail::ask<size_t>(ferro_matrix_nnz, get()); }
  size_t components() const { return detail::ask<size_t>(ferro_matrix_components, get()); }
  MatrixFormat format() const { return static_cast<MatrixFormat>(detail::ask<int>(ferro_matrix_format, get())); }
  ValueType value_type() const { return static_cast<ValueType>(detail::ask<int>(ferro_matrix_value_type, get())); }
  bool has_duplicates(Params params = "") const {
    return detail::ask<int>(ferro_matrix_has_duplicates, get(), detail::c_string(params)) != 0;
  }

  // In stored order, as float or double.
  template <class T = double>
  std::vector<T> values() const {
    static_assert(std::is_floating_point_v<T>, "values are floats or doubles");
    return detail::collect<T>(ferro_matrix_values, get(), detail::element_type<T>());
  }
  std::vector<int64_t> row_indices() const { return detail::collect<int64_t>(ferro_matrix_row_indices, get()); }
  std::vector<int64_t> col_indices() const { return detail::collect<int64_t>(ferro_matrix_col_indices, get()); }
  std::vector<int64_t> offsets() const { return detail::collect<int64_t>(ferro_matrix_offsets, get()); }

  Matrix convert(MatrixFormat format, Params params = "") const {
    return derive(ferro_matrix_convert, static_cast<int>(format), detail::c_string(params));
  }
  Matrix to_dense(Params params = "") const { return convert(MatrixFormat::Dense, params); }
  Matrix cast(ValueType type) const { return derive(ferro_matrix_cast, static_cast<int>(type)); }
  Matrix transpose() const { return derive(ferro_matrix_transpose); }
  Matrix coalesce(Params params = "") const { return derive(ferro_matrix_coalesce, detail::c_string(params)); }
  Matrix prune(Params params = "") const { return derive(ferro_matrix_prune, detail::c_string(params)); }
  Matrix negate(Params params = "") const { return derive(ferro_matrix_negate, detail::c_string(params)); }
  Matrix abs(Params params = "") const { return derive(ferro_matrix_abs, detail::c_string(params)); }

  Matrix matmul(const Matrix &right, Params params = "") const {
    return derive(ferro_matrix_matmul, right.get(), detail::c_string(params));
  }
  Matrix sddmm(const Matrix &u, const Matrix &v, Params params = "") const {
    return derive(ferro_matrix_sddmm, u.get(), v.get(), detail::c_string(params));
  }
  Matrix reduce(Reduction reduction, Per per, Params params = "") const {
    return derive(ferro_matrix_reduce, static_cast<int>(reduction), static_cast<int>(per), detail::c_string(params));
  }
  Matrix softmax(Per per = Per::Row, Params params = "") const {
    return derive(ferro_matrix_softmax, static_cast<int>(per), detail::c_string(params));
  }
  Matrix normalise(Normalisation how, bool add_identity = false, Params params = "") const {
    return derive(ferro_matrix_normalise, static_cast<int>(how), int{add_identity}, detail::c_string(params));
  }

  static Matrix hstack(Span<const Matrix *const> parts, Params params = "") {
    const auto handles = detail::raw_handles(parts);
    return detail::create<Matrix>(ferro_matrix_hstack, handles.data(), handles.size(), detail::c_string(params));
  }
  static Matrix vstack(Span<const Matrix *const> parts, Params params = "") {
    const auto handles = detail::raw_handles(parts);
    return detail::create<Matrix>(ferro_matrix_vstack, handles.data(), handles.size(), detail::c_string(params));
  }
  Matrix select_rows(Span<const int64_t> indices, Params params = "") const {
    return derive(ferro_matrix_select_rows, indices.data(), indices.size(), detail::c_string(params));
  }
  Matrix select_cols(Span<const int64_t> indices, Params params = "") const {
    return derive(ferro_matrix_select_cols, indices.data(), indices.size(), detail::c_string(params));
  }
  // From `start` to `end - 1`.
  Matrix slice_rows(size_t start, size_t end, Params params = "") const {
    return derive(ferro_matrix_slice_rows, start, end, detail::c_string(params));
  }
  Matrix slice_cols(size_t start, size_t end, Params params = "") const {
    return derive(ferro_matrix_slice_cols, start, end, detail::c_string(params));
  }

 private:
  template <class Function, class... Arguments>
  Matrix derive(Function function, Arguments... arguments) const {
    return detail::create<Matrix>(function, get(), arguments...);
  }

  template <class Function>
  static Matrix sparse(Function function, Numbers first, Numbers second, MatrixValues values, Shape shape) {
    detail::require(first.type == second.type, "both arrays of positions must have the same type");
    return detail::create<Matrix>(function, first.data, first.size, second.data, second.size, first.type, values.data,
                                  values.type, values.size, values.components, shape ? shape->data() : nullptr);
  }
};

// One side of an element-wise operation: a matrix, which is borrowed, or a scalar.
class Operand {
 public:
  Operand(const Matrix &matrix) : matrix_(matrix.get()) {}
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Operand(T scalar) : scalar_(static_cast<double>(scalar)) {}

  // `operation` is one of FERRO_ADD to FERRO_POWER.
  Matrix apply(int operation, const Operand &right, const std::string &params) const {
    return detail::create<Matrix>(ferro_matrix_elementwise, operation, matrix_, scalar(), right.matrix_, right.scalar(),
                                  detail::c_string(params));
  }

 private:
  const double *scalar() const { return scalar_ ? &*scalar_ : nullptr; }

  const FerroMatrix *matrix_ = nullptr;
  std::optional<double> scalar_;
};

// Element by element. Operands that an operation is not defined for, as in `matrix + 2`, throw FERRO_ERROR_TYPE.
inline Matrix add(Operand a, Operand b, const std::string &params = "") { return a.apply(FERRO_ADD, b, params); }
inline Matrix sub(Operand a, Operand b, const std::string &params = "") { return a.apply(FERRO_SUB, b, params); }
inline Matrix mul(Operand a, Operand b, const std::string &params = "") { return a.apply(FERRO_MUL, b, params); }
inline Matrix div(Operand a, Operand b, const std::string &params = "") { return a.apply(FERRO_DIV, b, params); }
inline Matrix power(Operand a, Operand b, const std::string &params = "") { return a.apply(FERRO_POWER, b, params); }

inline Matrix operator+(Operand a, Operand b) { return add(a, b); }
inline Matrix operator-(Operand a, Operand b) { return sub(a, b); }
inline Matrix operator*(Operand a, Operand b) { return mul(a, b); }
inline Matrix operator/(Operand a, Operand b) { return div(a, b); }
inline Matrix operator-(const Matrix &matrix) { return matrix.negate(); }

}  // namespace ferroboost

#endif  // FERROBOOST_MATRIX_HPP
