// Finds one split by hand from the trainer's own parts: bin a feature, sum a histogram, and partition the rows.

#include <cstdio>

#include "ferroboost.hpp"

namespace fb = ferroboost;

namespace {

// The boilers that ran hotter than 70 degrees failed.
const std::vector<double> kDegrees{55, 81, 62, 90, 68, 74, 55, 62, 81, 49};
const std::vector<float> kFailed{0, 1, 0, 1, 0, 1, 0, 0, 1, 0};

fb::BinColumn bin_column(const fb::BinMapper &mapper) {
  const fb::BinColumnBuilder builder(kDegrees.size(), mapper.bin_count(), mapper.default_bin());
  for (size_t row = 0; row < kDegrees.size(); ++row) builder.push(row, mapper.bin(kDegrees[row]));
  return builder.finish();
}

double fit_of(double gradient, double hessian) { return hessian > 0 ? gradient * gradient / hessian : 0; }

// The last bin on the left of the split that most lowers the squared error.
size_t best_threshold(const std::vector<fb::BinSums> &bins) {
  double gradient = 0, hessian = 0, left_gradient = 0, left_hessian = 0, best_fit = 0;
  for (const fb::BinSums &bin : bins) {
    gradient += bin.gradient;
    hessian += bin.hessian;
  }
  size_t best = 0;
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    left_gradient += bins[bin].gradient;
    left_hessian += bins[bin].hessian;
    const double fit = fit_of(left_gradient, left_hessian) + fit_of(gradient - left_gradient, hessian - left_hessian);
    if (fit > best_fit) {
      best_fit = fit;
      best = bin;
    }
  }
  return best;
}

// The rows on the right of a split of the root.
std::vector<size_t> rows_above(const fb::BinMapper &mapper, size_t threshold) {
  const fb::Dataset data(fb::Matrix::dense_view(kDegrees.data(), kDegrees.size(), 1));
  if (!data.bin_mapper(0).is_aligned(mapper)) throw std::runtime_error("the dataset has other bins");
  constexpr size_t kPage = 0, kFirstRow = 0, kFeature = 0, kRoot = 0, kRightChild = 2;
  fb::Partitioner partitioner(data.page_rows(kPage), kFirstRow);
  partitioner.apply(data, kPage, {{kRoot, kFeature, fb::BinRule::at_most(threshold, fb::Missing::Right)}});
  return partitioner.node_rows(kRightChild);
}

}  // namespace

int main() try {
  const fb::BinMapper mapper = fb::BinMapper::fit(kDegrees, kDegrees.size());
  std::printf("%zu bins over %s\n", mapper.bin_count(), mapper.info().c_str());

  // At a score of 0, the squared error's gradient is minus the label, and its hessian is 1.
  std::vector<float> gradients;
  for (float label : kFailed) gradients.push_back(-label);
  const size_t threshold = best_threshold(fb::Histogram(bin_column(mapper), {gradients}).bins());

  const std::vector<size_t> hot = rows_above(mapper, threshold);
  std::printf("%zu rows lie above the best split, at %g degrees\n", hot.size(), mapper.value(threshold));
  if (hot != std::vector<size_t>{1, 3, 5, 8}) throw std::runtime_error("those are not the boilers that failed");
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
