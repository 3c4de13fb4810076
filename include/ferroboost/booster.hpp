// Training, checkpoints and cross-validation.

#ifndef FERROBOOST_BOOSTER_HPP
#define FERROBOOST_BOOSTER_HPP

#include "model.hpp"

namespace ferroboost {

// Why training starts no more rounds.
enum class Stop {
  None = FERRO_STOP_NONE,
  EarlyStopping = FERRO_STOP_EARLY_STOPPING,
  TimeLimit = FERRO_STOP_TIME_LIMIT,
  Cancelled = FERRO_STOP_CANCELLED,
};

// Stops training from any thread.
class CancelToken : public Handle<FerroCancelToken, ferro_cancel_token_free> {
 public:
  using Handle::Handle;

  // One that no booster obeys yet.
  CancelToken() : Handle(detail::ask<FerroCancelToken *>(ferro_cancel_token_new)) {}

  void cancel() const { check(ferro_cancel_token_cancel(get())); }
  void reset() const { check(ferro_cancel_token_reset(get())); }
  bool is_cancelled() const { return detail::ask<int>(ferro_cancel_token_is_cancelled, get()) != 0; }
};

// All that a booster needs, besides its data, to go on as if it had never stopped.
class Checkpoint : public Handle<FerroCheckpoint, ferro_checkpoint_free> {
 public:
  using Handle::Handle;

  static Checkpoint load(const std::string &path) {
    return detail::create<Checkpoint>(ferro_checkpoint_load, detail::c_string(path));
  }
  static Checkpoint from_buffer(Span<const uint8_t> bytes) {
    return detail::create<Checkpoint>(ferro_checkpoint_from_buffer, bytes.data(), bytes.size());
  }

  size_t rounds() const { return detail::ask<size_t>(ferro_checkpoint_rounds, get()); }
  std::string params() const { return detail::collect_text(ferro_checkpoint_params, get()); }
  void save(const std::string &path) const { check(ferro_checkpoint_save(get(), detail::c_string(path))); }
  std::vector<uint8_t> to_buffer() const { return detail::collect<uint8_t>(ferro_checkpoint_to_buffer, get()); }
};

// One metric on one set, round by round.
struct Curve {
  size_t set;
  std::string metric;
  bool higher_is_better;
  std::vector<double> values;
};

// A training run. If a callback throws, training ends, the finished rounds remain, and the exception comes out of the
// call that was training.
class Booster : public Handle<FerroBooster, ferro_booster_free> {
 public:
  using Handle::Handle;

  explicit Booster(const Dataset &data, const std::string &params = "")
      : Handle(detail::ask<FerroBooster *>(ferro_booster_new, data.get(), detail::c_string(params))) {}

  static Booster continuing(const Model &model, const Dataset &data, const std::string &params = "",
                            const Matrix *values = nullptr) {
    return detail::create<Booster>(ferro_booster_continuing, model.get(), data.get(), detail::optional_values(values),
                                   detail::c_string(params));
  }
  static Booster resume(const Checkpoint &checkpoint, const Dataset &data, Span<const Dataset *const> validation = {},
                        const std::string &params = "") {
    return detail::create<Booster>(ferro_booster_resume, checkpoint.get(), data.get(),
                                   detail::raw_handles(validation).data(), validation.size(), detail::c_string(params));
  }

  void add_validation(const Dataset &validation) { check(ferro_booster_add_validation(get(), validation.get())); }
  void add_validation(const Dataset &validation, const Matrix &values) {
    check(ferro_booster_add_validation_with_values(get(), validation.get(), values.get()));
  }

  // Keeps `objective(const Scored &, Span<double> gradients, Span<double> hessians)`, which must not use this booster.
  template <class Objective>
  void set_objective(Objective objective) {
    detail::set_objective(ferro_booster_set_objective, get(), std::move(objective));
  }

  // Keeps `double metric(const Scored &)`, which must not use this booster.
  template <class Metric>
  void add_metric(const std::string &name, bool higher_is_better, Metric metric) {
    detail::add_metric(ferro_booster_add_metric, get(), name, higher_is_better, std::move(metric));
  }

  void watch(size_t set, const std::string &name) { check(ferro_booster_watch(get(), set, detail::c_string(name))); }
  void set_params(const std::string &changes) { check(ferro_booster_set_params(get(), detail::c_string(changes))); }
  void set_cancel_token(const CancelToken &token) { check(ferro_booster_set_cancel_token(get(), token.get())); }

  void train(size_t more_rounds) { detail::relay(ferro_booster_train, get(), more_rounds); }

  // Calls `progress(const Booster &)` after each round. It returns nothing or a Training.
  template <class Progress>
  void train(size_t more_rounds, Progress &&progress) {
    detail::train_with_progress(ferro_booster_train_with_progress, *this, more_rounds, progress);
  }

  std::vector<double> scores_to_correct() {
    std::vector<double> out(detail::ask<size_t>(ferro_booster_scores, get(), training_set, nullptr, size_t{0}));
    check(ferro_booster_scores_to_correct(get(), out.data(), out.size(), nullptr));
    return out;
  }

  // Stop::None if the round was trained.
  Stop train_on(const Matrix &gradients, const Matrix &hessians) {
    int stop = FERRO_STOP_NONE;
    detail::relay(ferro_booster_train_on, get(), gradients.get(), hessians.get(), &stop);
    return static_cast<Stop>(stop);
  }
  // Rows by outputs, row-major.
  Stop train_on(Span<const double> gradients, Span<const double> hessians) {
    const size_t width = outputs();
    detail::require(gradients.size() == hessians.size(), "`gradients` and `hessians` differ in length");
    detail::require(gradients.size() % width == 0, "`gradients` does not divide into rows of outputs() values");
    const size_t rows = gradients.size() / width;
    return train_on(Matrix::dense_view(gradients.data(), rows, width),
                    Matrix::dense_view(hessians.data(), rows, width));
  }

  void roll_back(size_t last_rounds) { check(ferro_booster_roll_back(get(), last_rounds)); }

  std::string params() const { return detail::collect_text(ferro_booster_params, get()); }
  size_t rounds() const { return detail::ask<size_t>(ferro_booster_rounds, get()); }
  size_t outputs() const { return detail::ask<size_t>(ferro_booster_outputs, get()); }
  std::vector<double> scores(size_t set) const { return detail::collect<double>(ferro_booster_scores, get(), set); }
  double metric(size_t set, const std::string &name) const {
    return detail::ask<double>(ferro_booster_metric, get(), set, detail::c_string(name));
  }
  std::vector<Curve> curves() const {
    std::vector<Curve> all(detail::ask<size_t>(ferro_booster_curves, get()));
    for (size_t at = 0; at < all.size(); ++at) {
      const auto info = detail::ask<FerroCurveInfo>(ferro_booster_curve_info, get(), at);
      all[at] = {info.set, detail::collect_text(ferro_booster_curve_metric, get(), at), info.higher_is_better != 0,
                 detail::collect<double>(ferro_booster_curve_values, get(), at)};
    }
    return all;
  }
  size_t best_round() const { return detail::ask<size_t>(ferro_booster_best_round, get()); }
  Stop stop_reason() const { return static_cast<Stop>(detail::ask<int>(ferro_booster_stop_reason, get())); }
  CancelToken cancel_token() const { return detail::create<CancelToken>(ferro_booster_cancel_token, get()); }
  Checkpoint checkpoint() const { return detail::create<Checkpoint>(ferro_booster_checkpoint, get()); }
  Model model() const { return detail::create<Model>(ferro_booster_model, get()); }
  Model latest_model() const { return detail::create<Model>(ferro_booster_latest_model, get()); }
};

// One metric over all the folds, round by round.
struct FoldCurve {
  Curve mean;
  std::vector<double> spread;
};

// A booster for each fold, trained in step. Its callbacks are like a Booster's.
class CrossValidation : public Handle<FerroCrossValidation, ferro_cross_validation_free> {
 public:
  using Handle::Handle;

  CrossValidation(const Dataset &data, Span<const size_t> fold_of_row, const std::string &params = "")
      : Handle(detail::ask<Raw *>(ferro_cross_validation_new, data.get(), fold_of_row.data(), fold_of_row.size(),
                                  detail::c_string(params))) {}

  template <class Objective>
  void set_objective(Objective objective) {
    detail::set_objective(ferro_cross_validation_set_objective, get(), std::move(objective));
  }
  template <class Metric>
  void add_metric(const std::string &name, bool higher_is_better, Metric metric) {
    detail::add_metric(ferro_cross_validation_add_metric, get(), name, higher_is_better, std::move(metric));
  }
  void watch(size_t set, const std::string &name) {
    check(ferro_cross_validation_watch(get(), set, detail::c_string(name)));
  }

  void train(size_t more_rounds) { detail::relay(ferro_cross_validation_train, get(), more_rounds); }
  template <class Progress>
  void train(size_t more_rounds, Progress &&progress) {
    detail::train_with_progress(ferro_cross_validation_train_with_progress, *this, more_rounds, progress);
  }

  size_t folds() const { return detail::ask<size_t>(ferro_cross_validation_folds, get()); }
  size_t rounds() const { return detail::ask<size_t>(ferro_cross_validation_rounds, get()); }
  size_t best_round() const { return detail::ask<size_t>(ferro_cross_validation_best_round, get()); }
  Stop stop_reason() const { return static_cast<Stop>(detail::ask<int>(ferro_cross_validation_stop_reason, get())); }
  CancelToken cancel_token() const { return detail::create<CancelToken>(ferro_cross_validation_cancel_token, get()); }
  std::vector<FoldCurve> curves() const {
    std::vector<FoldCurve> all(detail::ask<size_t>(ferro_cross_validation_curves, get()));
    for (size_t at = 0; at < all.size(); ++at) {
      const auto info = detail::ask<FerroCurveInfo>(ferro_cross_validation_curve_info, get(), at);
      all[at].mean = {info.set, detail::collect_text(ferro_cross_validation_curve_metric, get(), at),
                      info.higher_is_better != 0,
                      detail::collect<double>(ferro_cross_validation_curve_mean, get(), at)};
      all[at].spread = detail::collect<double>(ferro_cross_validation_curve_spread, get(), at);
    }
    return all;
  }
  std::vector<Model> models() const {
    std::vector<Model> owners(folds());
    std::vector<FerroModel *> handles(owners.size());
    check(ferro_cross_validation_models(get(), handles.data(), handles.size()));
    for (size_t at = 0; at < owners.size(); ++at) owners[at] = Model(handles[at]);
    return owners;
  }
};

}  // namespace ferroboost

#endif  // FERROBOOST_BOOSTER_HPP
