// Replaces a model again and again while threads serve queries from it. No query waits for a load, each is scored by
// one whole model, and a damaged file leaves the old model serving.

#include <atomic>
#include <cstdio>
#include <fstream>
#include <future>
#include <memory>
#include <random>
#include <thread>

#include "ferroboost.hpp"

namespace fb = ferroboost;

namespace {

constexpr size_t kDocuments = 100, kCols = 8, kThreads = 3, kSwaps = 20;

// The model that is being served. A query holds its own reference, so the last query to use a model frees it.
class LiveModel {
 public:
  explicit LiveModel(const std::string &path) { reload(path); }

  std::shared_ptr<const fb::Model> current() const { return std::atomic_load(&model_); }

  // The file may be ferroboost's, XGBoost's or LightGBM's. If this throws, nothing has changed.
  void reload(const std::string &path) {
    auto fresh = std::make_shared<const fb::Model>(fb::Model::load(path));
    if (fresh->features() != kCols || fresh->predict_width() != 1) throw std::runtime_error(path + " has another shape");
    std::atomic_store(&model_, std::move(fresh));
  }

 private:
  std::shared_ptr<const fb::Model> model_;
};

std::vector<float> random_rows(size_t rows, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(rows * kCols);
  for (float &value : values) value = static_cast<float>(random() % 1000) / 1000;
  return values;
}

// Stands in for a training job that publishes a model in another library's format, and gives its scores for `query`.
std::vector<double> publish(size_t column, const std::string &format, const std::string &path,
                            const std::vector<float> &query) {
  const std::vector<float> rows = random_rows(2000, 1);
  std::vector<float> labels;
  for (size_t start = 0; start < rows.size(); start += kCols) labels.push_back(rows[start + column] * rows[start + 7]);
  fb::Dataset data(fb::Matrix::dense_view(rows.data(), labels.size(), kCols));
  data.set_labels(labels);
  fb::Booster booster(data);
  booster.train(30);
  booster.model().export_to(format, path);
  return fb::Model::load(path).predict(fb::Matrix::dense_view(query.data(), kDocuments, kCols));
}

}  // namespace

int main() try {
  const std::vector<float> query = random_rows(kDocuments, 2);
  const std::string paths[] = {"served.json", "served.txt"};
  const std::vector<double> expected[] = {publish(0, "xgboost-json", paths[0], query),
                                          publish(1, "lightgbm", paths[1], query)};
  std::ofstream("damaged.json") << R"({"learner": {"attributes": {)";

  LiveModel live(paths[0]);
  std::atomic<bool> serving{true};
  std::atomic<size_t> answered[2] = {0, 0}, mixed{0};
  const auto serve = [&] {
    std::vector<double> scores(kDocuments);
    while (serving) {
      live.current()->predict_rows(query, kCols, scores);
      ++(scores == expected[0] ? answered[0] : scores == expected[1] ? answered[1] : mixed);
    }
  };
  std::vector<std::future<void>> threads;
  for (size_t thread = 0; thread < kThreads; ++thread) threads.push_back(std::async(std::launch::async, serve));

  size_t refused = 0;
  for (size_t swap = 1; swap <= kSwaps; ++swap) {
    for (const std::string &path : {paths[swap % 2], std::string("damaged.json")}) {
      try {
        live.reload(path);
      } catch (const std::exception &error) {
        if (refused++ == 0) std::printf("still serving, after: %s\n", error.what());
      }
    }
    // Lets the new model answer a query or two, unless something is wrong.
    const size_t before = answered[swap % 2];
    while (answered[swap % 2] == before && mixed == 0 && refused == swap) std::this_thread::yield();
  }
  serving = false;
  for (std::future<void> &thread : threads) thread.get();

  if (mixed > 0 || refused != kSwaps) throw std::runtime_error("a query got wrong scores, or a load went wrong");
  std::printf("%zu and %zu queries were answered by the two models, over %zu swaps\n", answered[0].load(),
              answered[1].load(), kSwaps);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
