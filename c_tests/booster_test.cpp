#include "support.hpp"

namespace {

double mean_loss(const Doubles &scores, const Floats &labels, double (*loss)(double score, double label)) {
  double total = 0;
  for (size_t row = 0; row < scores.size(); ++row) total += loss(scores[row], labels[row]);
  return total / static_cast<double>(scores.size());
}

double rmse(const Doubles &scores, const Floats &labels) {
  return std::sqrt(mean_loss(scores, labels, [](double score, double label) { return std::pow(score - label, 2); }));
}

double log_loss(const Doubles &scores, const Floats &labels) {
  return mean_loss(scores, labels, [](double p, double label) { return -std::log(label == 1 ? p : 1 - p); });
}

double auc_over_all_pairs(const Doubles &scores, const Floats &labels) {
  double won = 0, pairs = 0;
  for (size_t high = 0; high < scores.size(); ++high) {
    for (size_t low = 0; low < scores.size(); ++low) {
      if (labels[high] <= labels[low]) continue;
      pairs += 1;
      won += scores[high] == scores[low] ? 0.5 : scores[high] > scores[low];
    }
  }
  return won / pairs;
}

TEST(Booster, EachRoundClosesTheLearningRatesShareOfTheGap) {
  const Dataset data = Table{1, {0, 1}, {0, 16}}.dataset();
  const Model model = trained(data, "learning_rate=0.5 l2=0 min_leaf_rows=1", 3);
  EXPECT_TRUE(all_near(predict_each(model, {0, 1}), {1, 15}));
}

TEST(Booster, ALogisticRoundTakesANewtonStep) {
  const Dataset data = Table{1, each(4, {0.0, 1.0}), {0, 0, 0, 1, 0, 1, 1, 1}}.dataset();
  const Model model = trained(data, "objective=logistic " + kFitMeans, 1);
  // From a score of 0, each leaf's gradients sum to 1 or -1 and its hessians to 1.
  const Table probes{1, {0, 1}, {}};
  EXPECT_TRUE(all_near(model.predict(probes.matrix(), "raw=true"), {-1, 1}));
  EXPECT_TRUE(all_near(model.predict(probes.matrix()), {1 / (1 + std::exp(1)), 1 / (1 + std::exp(-1))}));
}

TEST(Booster, ThreadsDoNotChangeTheModelButTheSeedDoes) {
  for (size_t rows : {5000, 12000}) {
    const Table table = random_table(rows, 10, 1);
    const auto bytes = [&](const std::string &params) {
      return trained(table.dataset(params), "subsample=0.5 " + params, 20).to_buffer();
    };
    const Bytes expected = bytes("seed=3 threads=1");
    EXPECT_EQ(bytes("seed=3 threads=2"), expected);
    EXPECT_EQ(bytes("seed=3 threads=7"), expected);
    EXPECT_NE(bytes("seed=4 threads=1"), expected);
  }
}

TEST(Booster, SeveralCallsTrainAsOneAndSnapshotsStayAsTheyWere) {
  const Dataset data = random_table(300, 3, 2).dataset();
  Booster booster(data, "subsample=0.5");
  booster.train(4);
  const Model snapshot = booster.model();
  booster.train(6);
  EXPECT_EQ(booster.rounds(), 10u);
  EXPECT_EQ(booster.model().to_buffer(), trained(data, "subsample=0.5", 10).to_buffer());
  EXPECT_EQ(snapshot.to_buffer(), trained(data, "subsample=0.5", 4).to_buffer());
}

TEST(Booster, TheFewestRowsInALeafCountsRowsAndNotWeights) {
  Table table{1, Doubles(100), Floats(100)};
  std::iota(table.x.begin(), table.x.end(), 0);
  Floats weights(100, 1);
  table.y[98] = table.y[99] = 1;
  weights[98] = weights[99] = 1000;
  Dataset data = table.dataset();
  data.set_weights(weights);
  const Model model = trained(data, "learning_rate=1 l2=0 min_leaf_hessian=0 min_leaf_rows=20 max_leaves=2", 1);
  Doubles expected(80, 0);
  expected.resize(100, 2000.0 / 2018);
  EXPECT_TRUE(all_near(model.predict(table.matrix()), expected));
}

TEST(Booster, MetricsEqualThoseOfThePredictionsOnEachSet) {
  const Dataset data = random_classes(600, 3, 3).dataset();
  const Table sets[] = {random_classes(200, 3, 4), random_classes(90, 3, 5)};
  Booster booster(data, "objective=logistic metrics=auc,log_loss,rmse max_leaves=4");
  for (const Table &set : sets) booster.add_validation(set.binned_like(data));
  booster.train(8);
  for (size_t set = 0; set < 2; ++set) {
    const Doubles scores = booster.model().predict(sets[set].matrix());
    EXPECT_NEAR(booster.metric(set, "auc"), auc_over_all_pairs(scores, sets[set].y), 1e-9);
    EXPECT_NEAR(booster.metric(set, "log_loss"), log_loss(scores, sets[set].y), 1e-9);
    EXPECT_NEAR(booster.metric(set, "rmse"), rmse(scores, sets[set].y), 1e-9);
    EXPECT_GT(booster.metric(set, "auc"), 0.8);
  }
}

TEST(Booster, EarlyStoppingServesTheBestRound) {
  const Dataset data = random_table(200, 3, 6).dataset();
  const Table held_out = random_table(200, 3, 7);
  Booster booster(data, "learning_rate=0.3 min_leaf_rows=1 early_stopping=5");
  booster.add_validation(held_out.binned_like(data));
  Doubles errors;
  booster.train(500, [&](const Booster &now) { errors.push_back(now.metric(0, "rmse")); });
  const auto best = static_cast<size_t>(std::min_element(errors.begin(), errors.end()) - errors.begin()) + 1;
  EXPECT_EQ(booster.stop_reason(), ferroboost::Stop::EarlyStopping);
  EXPECT_EQ(booster.best_round(), best);
  booster.train(10);
  EXPECT_EQ(booster.rounds(), best + 5);
  const Model served = Model::from_buffer(booster.model().to_buffer());
  EXPECT_EQ(served.trees(), best);
  EXPECT_NEAR(rmse(served.predict(held_out.matrix()), held_out.y), errors[best - 1], 1e-9);
}

TEST(Booster, ProgressSeesEachRoundAndMayEndTheCall) {
  const Dataset data = random_table(200, 3, 8).dataset();
  Booster booster(data);
  Sizes seen;
  booster.train(100, [&](const Booster &now) {
    seen.push_back(now.model().trees());
    return now.rounds() == 3 ? Training::Stop : Training::Continue;
  });
  EXPECT_EQ(seen, (Sizes{1, 2, 3}));
  EXPECT_NE(booster.stop_reason(), ferroboost::Stop::EarlyStopping);
  EXPECT_EQ(booster.best_round(), 0u);
  booster.train(2);
  EXPECT_EQ(booster.model().to_buffer(), trained(data, "", 5).to_buffer());
}

TEST(Booster, ProgressRunsOnTheCallersThreadWithItsHandleAndData) {
  struct Seen {
    const FerroBooster *booster;
    pthread_t thread;
  } seen{};
  const FerroProgress note = [](const FerroBooster *booster, void *user_data) {
    *static_cast<Seen *>(user_data) = {booster, pthread_self()};
    return 0;
  };
  Booster booster(random_table(10000, 10, 9).dataset(), "threads=2");
  ASSERT_EQ(ferro_booster_train_with_progress(booster.get(), 2, note, &seen), FERRO_OK);
  EXPECT_EQ(seen.booster, booster.get());
  EXPECT_TRUE(pthread_equal(seen.thread, pthread_self()));
}

TEST(Booster, AMisspeltKeyIsNamedWithTheNearestOne) {
  const Dataset data = random_table(50, 2, 1).dataset();
  EXPECT_REFUSED(PARAMETER, "`learning_rat`", Booster(data, "learning_rat=0.5"));
  EXPECT_REFUSED(PARAMETER, "`learning_rate`", Booster(data, "learning_rat=0.5"));
}

TEST(Booster, RefusesBadParameters) {
  const Dataset data = random_table(50, 2, 1).dataset();
  for (const char *pair : {"learning_rate=0", "learning_rate=NaN", "learning_rate=0,5", "l2=-1", "subsample=1.5",
                           "max_leaves=-3", "threads=99999", "objective=best", "metrics=rmse,luck", "seed=", "seed"}) {
    EXPECT_REFUSED(PARAMETER, pair, Booster(data, pair));
  }
  EXPECT_REFUSED(PARAMETER, "`l2` is given twice", Booster(data, "l2=1 l2=2"));
  EXPECT_REFUSED(PARAMETER, "max_bins=16 comes too late", Booster(data, "max_bins=16"));
  EXPECT_REFUSED(PARAMETER, "needs a validation set", Booster(data, "early_stopping=3").train(1));
}

TEST(Booster, RefusesLabelsThatAreAbsentOrOutsideTheObjectivesRange) {
  const Table table{1, {0, 1, 2}, {0, 1, 2}};
  EXPECT_REFUSED(DATA, "training set has no labels", Booster(Dataset(table.matrix())));
  EXPECT_REFUSED(DATA, "label of row 2 is 2", Booster(table.dataset(), "objective=logistic"));
}

TEST(Booster, RefusesUnfitValidationSetsAndStaysAsItWas) {
  const Dataset data = random_table(100, 2, 1).dataset();
  const Table held_out = random_table(100, 2, 2);
  Booster booster(data);
  EXPECT_REFUSED(DATA, "not aligned", booster.add_validation(held_out.dataset()));
  EXPECT_REFUSED(DATA, "3 columns", booster.add_validation(random_table(100, 3, 2).dataset()));
  EXPECT_REFUSED(DATA, "validation set has no labels", booster.add_validation(Dataset(held_out.matrix(), data)));
  booster.train(2);
  EXPECT_REFUSED(ARGUMENT, "before training", booster.add_validation(held_out.binned_like(data)));
  booster.train(1);
  EXPECT_REFUSED(ARGUMENT, "`rmse` has not been measured on validation set 0", booster.metric(0, "rmse"));
  EXPECT_EQ(booster.model().to_buffer(), trained(data, "", 3).to_buffer());
}

}  // namespace
