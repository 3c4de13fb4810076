// What can be done with a booster beyond training it: callbacks, stopping, checkpoints, continuing and folds.

#include <atomic>
#include <memory>
#include <thread>

#include "support.hpp"

namespace {

const std::string kSampled = "subsample=0.5 min_leaf_rows=5";

void squared_error(const Scored &at, Span<double> gradients, Span<double> hessians) {
  for (size_t cell = 0; cell < gradients.size(); ++cell) {
    gradients[cell] = at.scores[cell] - at.labels[cell];
    hessians[cell] = 1;
  }
}

double mean_error(const Scored &at) {
  double sum = 0;
  for (size_t row = 0; row < at.rows; ++row) sum += std::abs(at.scores[row] - at.labels[row]);
  return sum / static_cast<double>(at.rows);
}

struct Broken {};

class LifeCycle : public testing::Test {
 protected:
  Booster validated(const std::string &params) const {
    Booster booster(data_, params);
    booster.add_validation(valid_);
    return booster;
  }

  const Table table_ = random_table(300, 3, 1), other_ = random_table(200, 3, 2);
  const Dataset data_ = table_.dataset(), valid_ = other_.binned_like(data_);
};

// Two rows of x = 0 and two of x = 1.
Dataset four_rows() {
  const Doubles x{0, 0, 1, 1};
  return Dataset(Matrix::dense_view(x.data(), 4, 1));
}

TEST_F(LifeCycle, AnObjectiveOfOnesOwnTrainsAsGivenDerivativesAndTheBuiltInOneDo) {
  Booster called(data_, "objective=custom"), driven(data_, "objective=custom");
  called.set_objective(squared_error);
  called.train(5);
  for (int round = 0; round < 5; ++round) {
    Doubles gradients = driven.scores_to_correct();
    for (size_t row = 0; row < gradients.size(); ++row) gradients[row] -= table_.y[row];
    ASSERT_EQ(driven.train_on(gradients, Doubles(300, 1)), Stop::None);
  }
  EXPECT_EQ(called.model().to_buffer(), driven.model().to_buffer());
  const Model built_in = trained(data_, "starting_score=0", 5);
  EXPECT_TRUE(all_near(called.scores(training_set), built_in.predict(table_.matrix()), 1e-2));
}

TEST_F(LifeCycle, BadDerivativesAreRefused) {
  Booster booster(data_, "objective=custom");
  Doubles hessians(300, 1);
  hessians[7] = -1;
  EXPECT_REFUSED(DATA, "hessian of row 7", booster.train_on(Doubles(300), hessians));
  EXPECT_REFUSED(ARGUMENT, "300 rows", booster.train_on(Doubles(3), Doubles(3)));
  EXPECT_EQ(booster.rounds(), 0u);
}

TEST_F(LifeCycle, SeveralValuesARowLieRowByRow) {
  Dataset data = four_rows();
  data.set_labels({1, 10, 1, 10, 2, 20, 2, 20});
  data.set_base_scores({1, 2, 1, 2, 3, 4, 3, 4});
  data.set_weights({1, 1, 1, 2});
  Booster booster(data, kFitMeans);
  booster.set_objective([](const Scored &at, Span<double> gradients, Span<double> hessians) {
    EXPECT_EQ((Sizes{at.set, at.rows, at.outputs, at.labels_per_row}), (Sizes{training_set, 4, 2, 2}));
    EXPECT_EQ(Doubles(at.scores, at.scores + 8), (Doubles{1, 2, 1, 2, 3, 4, 3, 4}));
    EXPECT_EQ(at.weights[3], 2);
    size_t rows = 0;
    check(ferro_dataset_rows(at.data, &rows));
    EXPECT_EQ(rows, 4u);
    squared_error(at, gradients, hessians);
  });
  booster.train(1);
  EXPECT_EQ(booster.outputs(), 2u);
  EXPECT_TRUE(all_near(booster.scores(training_set), {1, 10, 1, 10, 2, 20, 2, 20}, 1e-2));
}

TEST_F(LifeCycle, LabelBoundsTrainASurvivalModel) {
  Dataset data = four_rows();
  const float never = std::numeric_limits<float>::infinity();
  EXPECT_REFUSED(DATA, "row 1", data.set_label_bounds({1, 3, 1, 1}, {1, 2, 1, 1}));
  data.set_label_bounds({1, 0, 50, 40}, {1, 2, 60, never});
  EXPECT_EQ(data.labels(), (Floats{1, 1, 0, 2, 50, 60, 40, std::numeric_limits<float>::max()}));
  const Doubles times = predict_each(trained(data, "objective=aft " + kFitMeans, 10), {0, 1});
  EXPECT_LT(times[0], 2);
  EXPECT_GT(times[1], 40);
}

TEST_F(LifeCycle, AMetricOfOnesOwnHasCurvesAndCanBeWatched) {
  Booster booster = validated("metrics=mae training_metrics=true early_stopping=3");
  booster.add_metric("own", true, mean_error);
  booster.watch(0, "own");
  booster.train(50);
  EXPECT_EQ(booster.stop_reason(), Stop::EarlyStopping);
  EXPECT_EQ((Sizes{booster.model().rounds(), booster.latest_model().rounds()}), (Sizes{1, 4}));
  const std::vector<Curve> curves = booster.curves();
  ASSERT_EQ(curves.size(), 4u);
  for (size_t at = 0; at < 4; ++at) {
    EXPECT_EQ(curves[at].set, at < 2 ? 0 : training_set);
    EXPECT_EQ(curves[at].metric, at % 2 ? "own" : "mae");
    EXPECT_EQ(curves[at].higher_is_better, at % 2 == 1);
    EXPECT_TRUE(all_near(curves[at].values, curves[at ^ 1].values, 1e-6));
  }
  EXPECT_EQ(booster.metric(training_set, "own"), curves[3].values.at(3));
  EXPECT_EQ(booster.scores(0), booster.latest_model().predict(other_.matrix()));
  EXPECT_REFUSED(ARGUMENT, "no validation set 1", booster.scores(1));
  FerroCurveInfo info;
  EXPECT_REFUSED(ARGUMENT, "no curve 4", check(ferro_booster_curve_info(booster.get(), 4, &info)));
}

TEST_F(LifeCycle, ACallbacksExceptionComesOutAndLeavesTheFinishedRounds) {
  Booster booster = validated(kSampled);
  booster.add_metric("own", false, [calls = 0](const Scored &at) mutable {
    if (++calls == 3) throw Broken();
    return mean_error(at);
  });
  EXPECT_THROW(booster.train(5), Broken);
  EXPECT_EQ(booster.rounds(), 2u);
  booster.train(3);
  EXPECT_EQ(booster.model().to_buffer(), trained(data_, kSampled, 5).to_buffer());

  const auto broken = [](const Scored &, Span<double>, Span<double>) { throw Broken(); };
  booster.set_objective(broken);
  EXPECT_THROW(booster.train(1, [](const Booster &) {}), Broken);
  EXPECT_THROW((void)booster.model().refit(data_, "", 0, nullptr, broken), Broken);
  EXPECT_REFUSED(CALLBACK, "the objective failed", check(ferro_booster_train(booster.get(), 1)));
  EXPECT_NO_THROW(booster.train(0));
  EXPECT_EQ(booster.rounds(), 5u);
}

TEST_F(LifeCycle, CallbacksRunOnTheCallersThread) {
  const Dataset large = random_table(1 << 16, 8, 3).dataset();
  Booster booster(large, "threads=4 training_metrics=true");
  std::vector<std::thread::id> seen;
  booster.set_objective([&](const Scored &at, Span<double> gradients, Span<double> hessians) {
    seen.push_back(std::this_thread::get_id());
    squared_error(at, gradients, hessians);
  });
  booster.add_metric("own", false, [&](const Scored &) { return seen.push_back(std::this_thread::get_id()), 0.0; });
  booster.train(1);
  EXPECT_EQ(seen, std::vector<std::thread::id>(2, std::this_thread::get_id()));
}

TEST_F(LifeCycle, ACallbackIsReleasedWhenReplacedRefusedOrFreed) {
  const auto held = std::make_shared<int>();
  const auto objective = [held](const Scored &, Span<double>, Span<double>) {};
  const auto metric = [held](const Scored &) { return 0.0; };
  const long before = held.use_count();
  {
    Booster booster(data_);
    booster.set_objective(objective);
    booster.set_objective(objective);
    EXPECT_REFUSED(ARGUMENT, "already a metric", booster.add_metric("rmse", false, metric));
    EXPECT_REFUSED(ARGUMENT, "NULL", Booster().set_objective(objective));
    CrossValidation folds(data_, data_.random_folds(3));
    folds.add_metric("own", false, metric);
    EXPECT_EQ(held.use_count(), before + 2);
  }
  EXPECT_EQ(held.use_count(), before);
}

TEST_F(LifeCycle, AProgressCallbackMayChangeParameters) {
  Booster booster(data_, "learning_rate=0.5 max_leaves=4");
  booster.train(3, [&](const Booster &) { booster.set_params("learning_rate=0.25"); });
  const Model scheduled = trained(data_, "learning_rates=0.5,0.25 max_leaves=4", 3);
  EXPECT_EQ(booster.model().predict(table_.matrix()), scheduled.predict(table_.matrix()));
  const std::string params = booster.params();
  EXPECT_NE(params.find("learning_rate=0.25 "), std::string::npos);
  EXPECT_REFUSED(PARAMETER, "objective=huber", booster.set_params("l2=3 objective=huber"));
  EXPECT_EQ(booster.params(), params);
  EXPECT_EQ(Booster(data_, params).params(), params);
}

TEST_F(LifeCycle, AnotherThreadCancels) {
  Booster booster(data_, kSampled);
  const CancelToken token = booster.cancel_token();
  std::atomic<size_t> reported{0};
  std::thread other([&] {
    while (reported < 3) std::this_thread::yield();
    token.cancel();
  });
  booster.train(SIZE_MAX, [&](const Booster &) { ++reported; });
  other.join();
  EXPECT_TRUE(token.is_cancelled());
  EXPECT_EQ(booster.stop_reason(), Stop::Cancelled);
  EXPECT_EQ(booster.train_on(Doubles(300), Doubles(300)), Stop::Cancelled);
  EXPECT_EQ(booster.rounds(), reported);
  token.reset();
  booster.train(2);
  EXPECT_EQ(booster.model().to_buffer(), trained(data_, kSampled, reported + 2).to_buffer());
}

TEST_F(LifeCycle, ARoundThatASharedTokenCancelsIsNotReported) {
  const CancelToken token = CancelToken();
  Booster one(data_), two(data_);
  one.set_cancel_token(token);
  two.set_cancel_token(token);
  one.set_objective([&](const Scored &, Span<double>, Span<double>) { token.cancel(); });
  one.train(5, [](const Booster &) { ADD_FAILURE(); });
  EXPECT_EQ(one.rounds(), 0u);
  EXPECT_EQ(two.stop_reason(), Stop::Cancelled);
}

TEST_F(LifeCycle, TheTimeLimitEndsTrainingWithProgress) {
  Booster booster(data_, "time_limit=1e-9");
  size_t reported = 0;
  booster.train(100, [&](const Booster &) { ++reported; });
  EXPECT_EQ((Sizes{reported, booster.rounds()}), (Sizes{1, 1}));
  EXPECT_EQ(booster.stop_reason(), Stop::TimeLimit);
}

void expect_resuming_equals_never_stopping(const Dataset &data, const std::string &params) {
  Booster first(data, params);
  first.train(5);
  const TempFile file;
  first.checkpoint().save(file.path());
  const Bytes bytes = first.checkpoint().to_buffer();
  EXPECT_EQ(read_file(file.path()), bytes);
  for (const Checkpoint &checkpoint : {Checkpoint::load(file.path()), Checkpoint::from_buffer(bytes)}) {
    EXPECT_EQ(checkpoint.rounds(), 5u);
    EXPECT_EQ(checkpoint.params(), first.params());
    Booster second = Booster::resume(checkpoint, data, {}, "threads=2");
    second.train(5);
    EXPECT_EQ(second.model().to_buffer(), trained(data, params, 10).to_buffer());
  }
}

TEST_F(LifeCycle, ResumingEqualsNeverStopping) {
  expect_resuming_equals_never_stopping(data_, kSampled);
  Dataset clicks = random_classes(200, 3, 4).dataset();
  clicks.set_query_sizes(Sizes(20, 10));
  expect_resuming_equals_never_stopping(clicks, "objective=rank_ndcg debias=pairwise " + kSampled);
  expect_resuming_equals_never_stopping(clicks, "objective=rank_ndcg debias=additive " + kSampled);
}

TEST_F(LifeCycle, ACheckpointNeedsItsSetsAndCallbacksAndAllItsBytes) {
  Booster booster = validated("max_leaves=2");
  booster.add_metric("own", false, mean_error);
  booster.train(1);
  const Checkpoint checkpoint = booster.checkpoint();
  EXPECT_REFUSED(ARGUMENT, "1 validation sets", Booster::resume(checkpoint, data_));
  EXPECT_REFUSED(DATA, "does not belong", Booster::resume(checkpoint, valid_, {&valid_}));
  Booster resumed = Booster::resume(checkpoint, data_, {&valid_});
  EXPECT_REFUSED(ARGUMENT, "add it again", resumed.train(1));
  resumed.add_metric("own", false, mean_error);
  resumed.train(1);
  booster.train(1);
  EXPECT_EQ(resumed.curves().at(1).values, booster.curves().at(1).values);
  expect_damage_is_refused(checkpoint.to_buffer(), [](const Bytes &bytes) { Checkpoint::from_buffer(bytes); });
}

TEST_F(LifeCycle, ContinuingAndRollingBackAreExact) {
  Booster booster = Booster::continuing(trained(data_, kSampled, 3), data_, kSampled);
  booster.train(4);
  EXPECT_EQ(booster.model().to_buffer(), trained(data_, kSampled, 7).to_buffer());
  EXPECT_REFUSED(ARGUMENT, "has trained 4", booster.roll_back(5));
  booster.roll_back(2);
  EXPECT_EQ(booster.model().to_buffer(), trained(data_, kSampled, 5).to_buffer());
}

TEST_F(LifeCycle, AModelOfOtherBinsIsContinuedByValues) {
  const Model model = trained(other_.dataset(), "", 3);
  const Matrix values = table_.matrix();
  EXPECT_THROW(Booster::continuing(model, data_), Error);
  Booster booster = Booster::continuing(model, data_, "", &values);
  booster.add_validation(valid_, other_.matrix());
  EXPECT_EQ(booster.scores(training_set), model.predict(values));
  EXPECT_EQ(booster.scores(0), model.predict(other_.matrix()));
}

TEST_F(LifeCycle, ARefitBlendsOldLeavesWithNew) {
  const Table before{1, {0, 0, 1, 1}, {0, 0, 10, 10}}, after{1, before.x, {4, 4, 2, 2}};
  const Model model = trained(before.dataset(), kFitMeans, 1);
  const Matrix values = after.matrix();
  EXPECT_TRUE(all_near(predict_each(model.refit(after.dataset(), kFitMeans, 0), {0, 1}), {4, 2}));
  const Model own = model.refit(after.dataset(), kFitMeans, 0, &values, squared_error);
  EXPECT_TRUE(all_near(predict_each(own, {0, 1}), {4, 2}, 1e-3));
  EXPECT_TRUE(all_near(predict_each(model.refit(after.dataset(), kFitMeans, 1), {0, 1}), {0, 10}));
  EXPECT_REFUSED(ARGUMENT, "decay", (void)model.refit(after.dataset(), "", 2));
}

TEST_F(LifeCycle, CrossValidationEqualsABoosterForEachFold) {
  const Sizes fold_of_row = data_.stratified_folds(2, 7);
  CrossValidation folds(data_, fold_of_row);
  folds.train(9, [](const CrossValidation &it) { return it.rounds() == 3 ? Training::Stop : Training::Continue; });
  ASSERT_EQ((Sizes{folds.folds(), folds.rounds(), folds.best_round()}), (Sizes{2, 3, 3}));
  Doubles errors;
  for (size_t fold = 0; fold < 2; ++fold) {
    Sizes kept, held;
    for (size_t row = 0; row < 300; ++row) (fold_of_row[row] == fold ? held : kept).push_back(row);
    Booster booster(data_.subset(kept));
    booster.add_validation(data_.subset(held));
    booster.train(3);
    EXPECT_EQ(folds.models().at(fold).to_buffer(), booster.model().to_buffer());
    errors.push_back(booster.metric(0, "rmse"));
  }
  const FoldCurve curve = folds.curves().at(0);
  EXPECT_EQ(curve.mean.metric, "rmse");
  EXPECT_NEAR(curve.mean.values.at(2), (errors[0] + errors[1]) / 2, 1e-12);
  EXPECT_NEAR(curve.spread.at(2), std::abs(errors[0] - errors[1]) / 2, 1e-12);
  folds.cancel_token().cancel();
  folds.train(1);
  EXPECT_EQ(folds.stop_reason(), Stop::Cancelled);
  EXPECT_EQ(folds.rounds(), 3u);
}

TEST_F(LifeCycle, CrossValidationTakesCallbacks) {
  CrossValidation folds(data_, data_.random_folds(3), "objective=custom early_stopping=2");
  folds.set_objective(squared_error);
  folds.add_metric("lower", false, mean_error);
  folds.add_metric("higher", true, mean_error);
  folds.watch(0, "higher");
  folds.train(50);
  EXPECT_EQ(folds.stop_reason(), Stop::EarlyStopping);
  EXPECT_EQ((Sizes{folds.rounds(), folds.models().at(2).rounds()}), (Sizes{3, 1}));
  EXPECT_REFUSED(ARGUMENT, "", CrossValidation(data_, {0, 1}));
}

}  // namespace
