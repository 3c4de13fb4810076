// Fills in a map of air quality from sensors in a third of its cells.
//
// Each cell's traffic and industry emit something, and the wind spreads that over the neighbouring cells. So a reading
// depends on the features of the cells around it, which plain boosting never sees.

#include <cmath>
#include <cstdio>
#include <random>

#include "ferroboost.hpp"

namespace fb = ferroboost;

namespace {

constexpr size_t kSide = 60, kCells = kSide * kSide;
using Mask = std::vector<uint8_t>;

// Takes the mean of each cell and those beside it.
fb::Matrix neighbour_means() {
  std::vector<size_t> from, to;
  for (size_t cell = 0; cell < kCells; ++cell) {
    for (size_t next : {cell % kSide + 1 < kSide ? cell + 1 : kCells, cell + kSide}) {
      if (next >= kCells) continue;
      from.insert(from.end(), {cell, next});
      to.insert(to.end(), {next, cell});
    }
  }
  return fb::Matrix::from_coo(from, to).normalise(fb::Normalisation::Rows, true);
}

// Trains booster -> `spread` -> squared error, and returns the error in the cells that have no sensor.
double test_error(const char *title, const fb::Module &spread, const fb::Matrix &features, const fb::Matrix &wind,
                  const std::vector<double> &readings) {
  const fb::Module trees = fb::Module::booster("learning_rate=0.2 max_leaves=8 min_leaf_rows=5");
  const fb::Module neighbours = fb::Module::input(), labels = fb::Module::input();
  fb::Module loss = fb::Module::loss("objective=squared_error");
  fb::Graph graph;
  graph.add_edge(trees, spread);
  graph.add_edge(neighbours, spread);
  graph.add_edge(spread, loss);
  graph.add_edge(labels, loss);
  graph.set_input({{"features", trees}, {"wind", neighbours}, {"readings", labels}});
  graph.set_output(spread);

  Mask train(kCells), validate(kCells);
  for (size_t cell = 0; cell < kCells; cell += 3) (cell % 7 ? train : validate)[cell] = 1;
  loss.set_mask(train);
  const fb::Matrix known = fb::Matrix::dense_view(readings.data(), kCells, 1);
  fb::GraphTrainer trainer(graph, {{"features", features}, {"wind", wind}, {"readings", known}}, "early_stopping=20");
  trainer.add_validation(loss, validate);
  trainer.train(1000);

  // A saved graph holds no data, and predicts without labels.
  const fb::Graph loaded = fb::Graph::from_buffer(graph.to_buffer());
  const std::vector<double> map = loaded.predict({{"features", features}, {"wind", wind}})->values();
  double squares = 0;
  for (size_t cell = 0; cell < kCells; ++cell) squares += cell % 3 ? std::pow(map[cell] - readings[cell], 2) : 0;
  const double error = std::sqrt(squares / (kCells - kCells / 3));
  std::printf("%-18s %4zu rounds, RMSE %.3f\n", title, trainer.rounds(), error);
  return error;
}

}  // namespace

int main() try {
  std::mt19937 random(1);
  const auto unit = [&] { return static_cast<double>(random()) * 0x1p-32; };
  std::vector<double> values, emissions;
  for (size_t cell = 0; cell < kCells; ++cell) {
    const double traffic = unit(), industry = unit();
    values.insert(values.end(), {traffic, industry});
    emissions.push_back(4 * traffic * traffic + (industry > 0.9 ? 10 : 0));
  }
  const fb::Matrix features = fb::Matrix::dense_view(values.data(), kCells, 2), wind = neighbour_means();
  std::vector<double> readings = wind.matmul(wind.matmul(fb::Matrix::from_dense(emissions, kCells, 1))).values();
  for (double &reading : readings) reading += (unit() - 0.5) / 2;

  // With an alpha of 1, each cell keeps its own score.
  const double plain = test_error("plain boosting", fb::Module::propagate(1, 1), features, wind, readings);
  const double spread = test_error("through the graph", fb::Module::propagate(2, 0), features, wind, readings);
  return spread < plain / 2 ? 0 : 1;
} catch (const fb::Error &error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
