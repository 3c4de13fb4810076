// Trained models.

#ifndef FERROBOOST_MODEL_HPP
#define FERROBOOST_MODEL_HPP

#include "callbacks.hpp"
#include "dataset.hpp"

namespace ferroboost {

// What a ranker learns of a position: t+ and t- under debias=pairwise, or an offset under debias=additive.
enum class Bias { Clicked = FERRO_BIAS_CLICKED, Unclicked = FERRO_BIAS_UNCLICKED, Offset = FERRO_BIAS_OFFSET };

// A trained model, which never changes.
class Model : public Handle<FerroModel, ferro_model_free> {
 public:
  using Handle::Handle;

  static Model load(const std::string &path) { return detail::create<Model>(ferro_model_load, detail::c_string(path)); }
  static Model from_buffer(Span<const uint8_t> bytes) {
    return detail::create<Model>(ferro_model_from_buffer, bytes.data(), bytes.size());
  }

  Model narrowed(const std::string &params) const {
    return detail::create<Model>(ferro_model_narrowed, get(), detail::c_string(params));
  }
  Model slice(size_t begin, size_t end, size_t step = 1) const {
    return detail::create<Model>(ferro_model_slice, get(), begin, end, step);
  }
  Model select_rounds(Span<const size_t> listed) const {
    return detail::create<Model>(ferro_model_select_rounds, get(), listed.data(), listed.size());
  }
  [[nodiscard]] Model append(const Model &later) const {
    return detail::create<Model>(ferro_model_append, get(), later.get());
  }
  static Model blend(Span<const Model *const> models, Span<const double> weights) {
    detail::require(weights.size() == models.size(), "`weights` and `models` differ in length");
    return detail::create<Model>(ferro_model_blend, detail::raw_handles(models).data(), weights.data(), models.size());
  }

  [[nodiscard]] Model refit(const Dataset &data, const std::string &params, double decay,
                            const Matrix *values = nullptr) const {
    return refit_by(data, params, decay, values, nullptr, nullptr);
  }
  // With the derivatives of `objective`, as for Booster::set_objective.
  template <class Objective>
  [[nodiscard]] Model refit(const Dataset &data, const std::string &params, double decay, const Matrix *values,
                            Objective objective) const {
    return refit_by(data, params, decay, values, &detail::call_objective<Objective>, &objective);
  }

  size_t predict_width(const std::string &params = "") const {
    return detail::ask<size_t>(ferro_model_predict_width, get(), detail::c_string(params));
  }

  // Rows by predict_width(), row-major.
  std::vector<double> predict(const Matrix &x, const std::string &params = "") const {
    std::vector<double> out(detail::product({x.rows(), predict_width(params)}));
    predict_into(x, out, params);
    return out;
  }
  void predict_into(const Matrix &x, Span<double> out, const std::string &params = "") const {
    check(ferro_model_predict(get(), x.get(), detail::c_string(params), out.data(), out.size()));
  }

  // These score on the calling thread, and neither allocate nor lock. `rows` is row-major.
  void predict_rows(Span<const float> rows, size_t cols, Span<double> out) const {
    check(ferro_model_predict_rows(get(), rows.data(), whole_rows(rows.size(), cols), cols, out.data(), out.size()));
  }
  void predict_rows(Span<const double> rows, size_t cols, Span<double> out) const {
    const size_t n_rows = whole_rows(rows.size(), cols);
    check(ferro_model_predict_rows_f64(get(), rows.data(), n_rows, cols, out.data(), out.size()));
  }

  // Like predict_rows, for one row and a model with one output.
  double predict_row(Span<const float> row) const { return predict_one(row); }
  double predict_row(Span<const double> row) const { return predict_one(row); }

  // Rows by the trees of the rounds that `params` choose.
  std::vector<uint32_t> predict_leaves(const Matrix &x, const std::string &params = "") const {
    const size_t width = params.empty() ? trees() : narrowed(params).trees();
    return for_rows<uint32_t>(ferro_model_predict_leaves, x, params, {width});
  }
  // Rows by outputs by (features + 1).
  std::vector<double> shap(const Matrix &x, const std::string &params = "") const {
    return for_rows<double>(ferro_model_shap, x, params, {outputs(), features() + 1});
  }
  // Rows by outputs by (features + 1) by (features + 1).
  std::vector<double> shap_interactions(const Matrix &x, const std::string &params = "") const {
    return for_rows<double>(ferro_model_shap_interactions, x, params, {outputs(), features() + 1, features() + 1});
  }
  std::vector<double> importance(const std::string &kind = "gain") const {
    return detail::collect<double>(ferro_model_importance, get(), detail::c_string(kind));
  }
  std::string dump_tree(size_t tree, const std::string &style = "text") const {
    return detail::collect_text(ferro_model_dump_tree, get(), tree, detail::c_string(style));
  }
  std::string summary() const { return detail::collect_text(ferro_model_summary, get()); }

  // `export` is a keyword.
  void export_to(const std::string &format, const std::string &path) const {
    check(ferro_model_export(get(), detail::c_string(format), detail::c_string(path)));
  }
  std::vector<uint8_t> export_to_buffer(const std::string &format) const {
    return detail::collect<uint8_t>(ferro_model_export_to_buffer, get(), detail::c_string(format));
  }
  void save(const std::string &path) const { check(ferro_model_save(get(), detail::c_string(path))); }
  std::vector<uint8_t> to_buffer() const { return detail::collect<uint8_t>(ferro_model_to_buffer, get()); }
  size_t features() const { return detail::ask<size_t>(ferro_model_features, get()); }
  size_t outputs() const { return detail::ask<size_t>(ferro_model_outputs, get()); }
  size_t rounds() const { return detail::ask<size_t>(ferro_model_rounds, get()); }
  size_t trees() const { return detail::ask<size_t>(ferro_model_trees, get()); }
  std::string feature_name(size_t feature) const {
    return detail::collect_text(ferro_model_feature_name, get(), feature);
  }
  double category_code(size_t feature, const std::string &name) const {
    return detail::ask<double>(ferro_model_category_code, get(), feature, detail::c_string(name));
  }
  std::vector<double> position_bias(Bias kind) const {
    return detail::collect<double>(ferro_model_position_bias, get(), static_cast<int>(kind));
  }

 private:
  Model refit_by(const Dataset &data, const std::string &params, double decay, const Matrix *values,
                 FerroObjective objective, void *user_data) const {
    Raw *refitted = nullptr;
    detail::relay(ferro_model_refit, get(), data.get(), detail::optional_values(values), detail::c_string(params),
                  decay, objective, user_data, &refitted);
    return Model(refitted);
  }

  template <class T, class Function>
  std::vector<T> for_rows(Function function, const Matrix &x, const std::string &params,
                          std::initializer_list<size_t> row_shape) const {
    std::vector<T> out(detail::product({x.rows(), detail::product(row_shape)}));
    check(function(get(), x.get(), detail::c_string(params), out.data(), out.size()));
    return out;
  }

  static size_t whole_rows(size_t values, size_t cols) {
    detail::require(cols > 0 && values % cols == 0, "`rows` does not divide into rows of `cols` values");
    return values / cols;
  }

  template <class T>
  double predict_one(Span<const T> row) const {
    double score = 0;
    predict_rows(row, row.size(), Span<double>(&score, 1));
    return score;
  }
};

}  // namespace ferroboost

#endif  // FERROBOOST_MODEL_HPP
