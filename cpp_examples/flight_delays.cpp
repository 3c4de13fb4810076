// Trains a classifier of flight delays with early stopping, prints its AUC and saves it.
//
//   flight_delays data/flights.csv flights.ferro

#include <cstdio>

#include "csv.hpp"
#include "ferroboost.hpp"

namespace fb = ferroboost;

namespace {

constexpr size_t kHoldOutEvery = 5;
constexpr double kLeastAuc = 0.7;

using Columns = std::vector<csv::Column>;

// Row-major features, and a label for each row.
struct Flights {
  size_t cols;
  std::vector<double> x;
  std::vector<float> delayed;

  fb::Matrix matrix() const { return fb::Matrix::dense_view(x.data(), delayed.size(), cols); }
};

std::vector<double> take_column(Columns &columns, const std::string &name) {
  const auto found = std::find_if(columns.begin(), columns.end(), [&](const auto &it) { return it.name == name; });
  if (found == columns.end()) throw std::runtime_error("there is no column `" + name + "`");
  std::vector<double> values = std::move(found->values);
  columns.erase(found);
  return values;
}

Flights select_rows(const Columns &features, const std::vector<double> &labels, bool held_out) {
  Flights flights{features.size(), {}, {}};
  for (size_t row = 0; row < labels.size(); ++row) {
    if ((row % kHoldOutEvery == 0) != held_out) continue;
    for (const csv::Column &feature : features) flights.x.push_back(feature.values[row]);
    flights.delayed.push_back(static_cast<float>(labels[row]));
  }
  return flights;
}

std::string categorical_param(const Columns &features) {
  std::string list;
  for (size_t col = 0; col < features.size(); ++col) {
    if (!features[col].categories.empty()) list += (list.empty() ? "" : ",") + std::to_string(col);
  }
  return "categorical=" + list;
}

// The names travel in the model, so whoever serves it can turn "JFK" into its code.
fb::Dataset training_set(const Flights &flights, const Columns &features) {
  fb::Dataset data(flights.matrix(), categorical_param(features));
  data.set_labels(flights.delayed);
  std::vector<std::string> names;
  for (size_t col = 0; col < features.size(); ++col) {
    names.push_back(features[col].name);
    if (!features[col].categories.empty()) data.set_category_names(col, features[col].categories);
  }
  data.set_feature_names(names);
  return data;
}

fb::Model train(const fb::Dataset &training, const Flights &held_out) {
  fb::Dataset validation(held_out.matrix(), training);
  validation.set_labels(held_out.delayed);
  fb::Booster booster(training, "objective=logistic metrics=auc learning_rate=0.05 early_stopping=30");
  booster.add_validation(validation);
  std::vector<double> aucs;
  booster.train(1000, [&](const fb::Booster &now) {
    aucs.push_back(now.metric(0, "auc"));
    if (now.rounds() % 50 == 0) std::printf("round %4zu  AUC %.4f\n", now.rounds(), aucs.back());
  });
  const double auc = aucs.at(booster.best_round() - 1);
  std::printf("validation AUC %.4f at round %zu, the best of %zu\n", auc, booster.best_round(), booster.rounds());
  if (auc < kLeastAuc) throw std::runtime_error("the AUC is too low");
  return booster.model();
}

void run(const std::string &data_path, const std::string &model_path) {
  Columns features = csv::read(data_path);
  const std::vector<double> labels = take_column(features, "delayed");
  const Flights training = select_rows(features, labels, false), held_out = select_rows(features, labels, true);
  const fb::Model model = train(training_set(training, features), held_out);
  model.save(model_path);
  if (fb::Model::load(model_path).predict(held_out.matrix()) != model.predict(held_out.matrix())) {
    throw std::runtime_error("the saved model predicts differently");
  }
  std::printf("saved %zu trees to %s\n", model.trees(), model_path.c_str());
}

}  // namespace

int main(int argc, char **argv) try {
  if (argc != 3) throw std::runtime_error("usage: flight_delays DATA.csv MODEL");
  run(argv[1], argv[2]);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
