// Serves one model from several threads, a row a call. A model never changes, so they need no lock and no copy.

#include <cstdio>
#include <future>
#include <random>

#include "ferroboost.hpp"

namespace fb = ferroboost;

namespace {

constexpr size_t kRows = 20000, kCols = 8, kThreads = 4;

std::vector<float> random_rows(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> rows(kRows * kCols);
  for (float &value : rows) value = static_cast<float>(random() % 1000) / 1000;
  return rows;
}

// Stands in for fb::Model::load(path).
fb::Model make_model() {
  const std::vector<float> rows = random_rows(1);
  std::vector<float> labels;
  for (size_t start = 0; start < rows.size(); start += kCols) labels.push_back(rows[start] > rows[start + 1] ? 1 : 0);
  fb::Dataset data(fb::Matrix::dense_view(rows.data(), kRows, kCols));
  data.set_labels(labels);
  fb::Booster booster(data, "objective=logistic");
  booster.train(50);
  return booster.model();
}

std::vector<double> serve(const fb::Model &model, const std::vector<float> &requests) {
  std::vector<double> answers(kRows);
  const auto answer_from = [&](size_t first) {
    for (size_t row = first; row < kRows; row += kThreads) {
      answers[row] = model.predict_row({&requests[row * kCols], kCols});
    }
  };
  std::vector<std::future<void>> threads;
  for (size_t first = 0; first < kThreads; ++first) {
    threads.push_back(std::async(std::launch::async, answer_from, first));
  }
  for (std::future<void> &thread : threads) thread.get();
  return answers;
}

}  // namespace

int main() try {
  const fb::Model model = make_model();
  const std::vector<float> requests = random_rows(2);
  if (serve(model, requests) != model.predict(fb::Matrix::dense_view(requests.data(), kRows, kCols))) {
    throw std::runtime_error("the threads' answers differ from the batch's");
  }
  std::printf("%zu threads answered %zu requests exactly as one batch does\n", kThreads, kRows);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
