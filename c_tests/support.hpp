// What the suites share: seeded data, one-call training, temporary files and checks of failures.

#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <numeric>

#include "ferroboost.hpp"

using namespace ferroboost;
using Bytes = std::vector<uint8_t>;
using Doubles = std::vector<double>;
using Floats = std::vector<float>;
using Rows = std::vector<uint32_t>;
using Sizes = std::vector<size_t>;

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// One round under these gives each leaf the mean of its labels.
inline const std::string kFitMeans = "learning_rate=1 l2=0 min_leaf_rows=1 min_leaf_hessian=0";

// The standard distributions differ between libraries; this is the same everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}
  double unit() {
    state_ = state_ * 6364136223846793005u + 1442695040888963407u;
    return static_cast<double>(state_ >> 11) * 0x1p-53;
  }
  double between(double low, double high) { return low + (high - low) * unit(); }
  size_t below(size_t limit) { return static_cast<size_t>(unit() * static_cast<double>(limit)); }

 private:
  uint64_t state_;
};

// Row-major values with a label for each row.
struct Table {
  size_t cols;
  Doubles x;
  Floats y;

  size_t rows() const { return x.size() / cols; }
  double at(size_t row, size_t col) const { return x[row * cols + col]; }
  Matrix matrix() const { return Matrix::dense_view(x.data(), rows(), cols); }
  Dataset dataset(const std::string &params = "") const { return labelled(Dataset(matrix(), params)); }
  Dataset binned_like(const Dataset &reference) const { return labelled(Dataset(matrix(), reference)); }
  Dataset labelled(Dataset data) const {
    data.set_labels(y);
    return data;
  }
};

// Values from -1 to 1, and noisy labels that depend on the first two columns.
Table random_table(size_t rows, size_t cols, uint64_t seed);

// The same, labelled 1 where the label was positive and 0 elsewhere.
Table random_classes(size_t rows, size_t cols, uint64_t seed);

// `times` of the first value, then of the second, and so on.
template <class T>
std::vector<T> each(size_t times, std::initializer_list<T> values) {
  std::vector<T> repeated;
  for (T value : values) repeated.insert(repeated.end(), times, value);
  return repeated;
}

Model trained(const Dataset &data, const std::string &params, size_t rounds);

// The predictions of a model of one feature.
Doubles predict_each(const Model &model, const Doubles &values);

BinColumn column_of(const Sizes &bins, size_t bin_count, size_t default_bin = 0);

testing::AssertionResult all_near(const Doubles &actual, const Doubles &expected, double tolerance = 1e-4);

// Whether `call` throws an Error of `status` whose message holds `words`, without printing anything.
testing::AssertionResult refuses(int status, const std::string &words, const std::function<void()> &call);

#define EXPECT_REFUSED(kind, words, ...) EXPECT_TRUE(refuses(FERRO_ERROR_##kind, words, [&] { __VA_ARGS__; }))

// Expects `read` to refuse `bytes` when cut at any byte, altered in any byte, or followed by another.
void expect_damage_is_refused(const Bytes &bytes, const std::function<void(const Bytes &)> &read);

// All that `call` writes to standard output and standard error.
std::string printed_by(const std::function<void()> &call);

Bytes read_file(const std::string &path);

// A file that is removed at the end of its scope.
class TempFile {
 public:
  explicit TempFile(const Bytes &contents = {});
  TempFile(const TempFile &) = delete;
  ~TempFile() { unlink(path_.c_str()); }
  const std::string &path() const { return path_; }

 private:
  std::string path_;
};
