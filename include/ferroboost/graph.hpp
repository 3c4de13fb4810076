// Graphs of modules, and their training.

#ifndef FERROBOOST_GRAPH_HPP
#define FERROBOOST_GRAPH_HPP

#include "booster.hpp"
#include "module.hpp"
#include "nested.hpp"

namespace ferroboost {

// Modules joined by edges. What one of your own modules throws comes out of the call that ran it.
class Graph : public Handle<FerroGraph, ferro_graph_free> {
  using Types = Span<const FerroModuleType *const>;

 public:
  using Handle::Handle;

  Graph() : Handle(detail::ask<FerroGraph *>(ferro_graph_new)) {}

  // The graph that `module` is.
  static Graph of(const Module &module) { return detail::create<Graph>(ferro_module_as_graph, module.get()); }

  // `types` are those of your own modules, as in `{module_type<Own>()}`.
  static Graph load(const std::string &path, Types types = {}) {
    FerroGraph *out = nullptr;
    detail::relay(ferro_graph_load, detail::c_string(path), types.data(), types.size(), &out);
    return Graph(out);
  }
  static Graph from_buffer(Span<const uint8_t> bytes, Types types = {}) {
    FerroGraph *out = nullptr;
    detail::relay(ferro_graph_from_buffer, bytes.data(), bytes.size(), types.data(), types.size(), &out);
    return Graph(out);
  }
  void save(const std::string &path) const { detail::relay(ferro_graph_save, get(), detail::c_string(path)); }
  std::vector<uint8_t> to_buffer() const {
    size_t needed = 0;
    detail::relay(ferro_graph_to_buffer, get(), nullptr, size_t{0}, &needed);
    std::vector<uint8_t> bytes(needed);
    detail::relay(ferro_graph_to_buffer, get(), bytes.data(), bytes.size(), nullptr);
    return bytes;
  }

  Module as_module() const { return detail::create<Module>(ferro_graph_as_module, get()); }

  void add_edge(const Module &from, const Module &to) { check(ferro_graph_add_edge(get(), from.get(), to.get())); }
  void set_input(const Nested<Module> &nodes) { set_ends(ferro_graph_set_input, nodes); }
  void set_output(const Nested<Module> &nodes) { set_ends(ferro_graph_set_output, nodes); }
  void set_threads(size_t threads) { check(ferro_graph_set_threads(get(), threads)); }

  size_t node_count() const { return detail::ask<size_t>(ferro_graph_node_count, get()); }
  Module node(size_t number) const { return detail::create<Module>(ferro_graph_node, get(), number); }
  Module find(const std::string &name) const {
    return detail::create<Module>(ferro_graph_find, get(), detail::c_string(name));
  }
  std::vector<size_t> order() const { return detail::collect<size_t>(ferro_graph_order, get()); }
  size_t input_count() const { return detail::ask<size_t>(ferro_graph_input_count, get()); }
  size_t output_count() const { return detail::ask<size_t>(ferro_graph_output_count, get()); }
  std::string input_nesting() const { return detail::collect_text(ferro_graph_input_nesting, get()); }
  std::string output_nesting() const { return detail::collect_text(ferro_graph_output_nesting, get()); }
  std::string print() const { return detail::collect_text(ferro_graph_print, get()); }
  std::string to_dot() const { return detail::collect_text(ferro_graph_to_dot, get()); }

  NestedResult<Matrix> forward(const Nested<Matrix> &inputs) {
    return {output_nesting(), run(ferro_graph_forward, get(), inputs, output_count())};
  }
  NestedResult<Matrix> backward(const Nested<Matrix> &gradients) {
    return {input_nesting(), run(ferro_graph_backward, get(), gradients, input_count())};
  }
  NestedResult<Matrix> predict(const Nested<Matrix> &inputs) const {
    return {output_nesting(), run(ferro_graph_predict, get(), inputs, output_count())};
  }
  Matrix predict_at(const Module &at, const Nested<Matrix> &inputs) const {
    const auto [nesting, handles] = inputs.spell();
    FerroMatrix *out = nullptr;
    detail::relay(ferro_graph_predict_at, get(), at.get(), detail::c_string(nesting), handles.data(), handles.size(),
                  &out);
    return Matrix(out);
  }
  Matrix value_at(const Module &at) const { return detail::create<Matrix>(ferro_graph_value_at, get(), at.get()); }
  Matrix gradient_at(const Module &at) const {
    return detail::create<Matrix>(ferro_graph_gradient_at, get(), at.get());
  }

 private:
  template <class Function>
  void set_ends(Function function, const Nested<Module> &nodes) {
    const auto [nesting, handles] = nodes.spell();
    check(function(get(), detail::c_string(nesting), handles.data(), handles.size()));
  }

  template <class Function, class Self>
  static std::vector<Matrix> run(Function function, Self *self, const Nested<Matrix> &given, size_t count) {
    const auto [nesting, handles] = given.spell();
    std::vector<FerroMatrix *> out(count);
    std::vector<Matrix> owned;
    owned.reserve(count);
    detail::relay(function, self, detail::c_string(nesting), handles.data(), handles.size(), out.data(), count);
    for (FerroMatrix *matrix : out) owned.emplace_back(matrix);
    return owned;
  }
};

// The training of a graph on some data. The graph's modules are up to date after each round.
class GraphTrainer : public Handle<FerroGraphTrainer, ferro_graph_trainer_free> {
 public:
  using Handle::Handle;

  GraphTrainer(Graph &graph, const Nested<Matrix> &inputs, const std::string &params = "")
      : Handle(start(graph, inputs, params)) {}

  void add_validation(const Module &loss, Span<const uint8_t> mask) {
    check(ferro_graph_trainer_add_validation(get(), loss.get(), mask.data(), mask.size()));
  }
  void watch(size_t set, const std::string &metric) {
    check(ferro_graph_trainer_watch(get(), set, detail::c_string(metric)));
  }
  void set_cancel_token(const CancelToken &token) { check(ferro_graph_trainer_set_cancel_token(get(), token.get())); }

  void train(size_t more_rounds) { detail::relay(ferro_graph_trainer_train, get(), more_rounds); }
  void keep_best() { check(ferro_graph_trainer_keep_best(get())); }

  size_t rounds() const { return detail::ask<size_t>(ferro_graph_trainer_rounds, get()); }
  // 0 if no round has been measured.
  size_t best_round() const { return detail::ask<size_t>(ferro_graph_trainer_best_round, get()); }
  Stop stop_reason() const { return static_cast<Stop>(detail::ask<int>(ferro_graph_trainer_stop_reason, get())); }

  std::vector<Curve> curves() const {
    std::vector<Curve> all(detail::ask<size_t>(ferro_graph_trainer_curves, get()));
    for (size_t at = 0; at < all.size(); ++at) {
      const auto info = detail::ask<FerroCurveInfo>(ferro_graph_trainer_curve_info, get(), at);
      all[at] = {info.set, detail::collect_text(ferro_graph_trainer_curve_metric, get(), at), info.higher_is_better != 0,
                 detail::collect<double>(ferro_graph_trainer_curve_values, get(), at)};
    }
    return all;
  }

  // The gradients, and the hessians.
  std::pair<Matrix, Matrix> derivatives(const Module &booster) {
    FerroMatrix *gradients = nullptr, *hessians = nullptr;
    detail::relay(ferro_graph_trainer_derivatives, get(), booster.get(), &gradients, &hessians);
    return {Matrix(gradients), Matrix(hessians)};
  }

 private:
  static FerroGraphTrainer *start(Graph &graph, const Nested<Matrix> &inputs, const std::string &params) {
    const auto [nesting, handles] = inputs.spell();
    FerroGraphTrainer *out = nullptr;
    detail::relay(ferro_graph_trainer_new, graph.get(), detail::c_string(nesting), handles.data(), handles.size(),
                  detail::c_string(params), &out);
    return out;
  }
};

}  // namespace ferroboost

#endif  // FERROBOOST_GRAPH_HPP
