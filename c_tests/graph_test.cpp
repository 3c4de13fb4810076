// Modules and graphs, through C++ and C.

#include <pthread.h>

#include "null_probe.hpp"

namespace {

using Mask = std::vector<uint8_t>;

Matrix column(const Doubles &values) { return Matrix::from_dense(values, values.size(), 1); }

// One node that is both the input and the output.
Graph holding(const Module &node) {
  Graph graph;
  graph.set_input(node);
  graph.set_output(node);
  return graph;
}

TEST(Graph, NestsDataAndResultsLikeItsInputsAndOutputs) {
  const Module a = Module::input(), b = Module::input(), rows = Module::input();
  const Module product = Module::mul(), picked = Module::gather();
  Graph graph;
  graph.add_edge(a, product);
  graph.add_edge(b, product);
  graph.add_edge(product, picked);
  graph.add_edge(rows, picked);
  graph.set_input({{"pair", {a, b}}, {"r\"o\\ws", rows}});
  graph.set_output({picked, {{"same", a}}});
  EXPECT_EQ(graph.input_nesting(), R"({"pair":[0,1],"r\"o\\ws":2})");
  EXPECT_EQ(graph.order(), (Sizes{0, 2, 4, 1, 3}));
  EXPECT_EQ(graph.print(), "#1 -> input\n#2 -> input\n#3 -> input\n#4 -> mul\n#5 -> gather\n");
  EXPECT_REFUSED(STATE, "no forward", graph.backward(std::nullopt));

  const auto result = graph.forward({{"r\"o\\ws", column({1, 1})}, {"pair", {column({2, 3}), column({4, 5})}}});
  EXPECT_EQ(result[0]->values(), (Doubles{15, 15}));
  EXPECT_EQ(result[1]["same"]->values(), (Doubles{2, 3}));
  EXPECT_EQ(graph.value_at(product).values(), (Doubles{8, 15}));
  const auto gradients = graph.backward({column({1, 2}), std::nullopt});
  EXPECT_EQ(gradients["pair"][0]->values(), (Doubles{0, 15}));
  EXPECT_EQ(gradients["pair"][1]->values(), (Doubles{0, 9}));
  EXPECT_FALSE(*gradients["r\"o\\ws"]);
  EXPECT_EQ(graph.gradient_at(product).values(), (Doubles{0, 3}));
  EXPECT_REFUSED(SHAPE, "no field `other`", gradients["other"]);
  EXPECT_REFUSED(SHAPE, "input.pair is one value", graph.forward({{"pair", column({1})}}));
}

TEST(Graph, TakesFlatArraysFromCAndRefusesNestingThatDoesNotFit) {
  Doubles values{1, 2};
  const Module a = Module::input(), b = Module::input();
  const Matrix view = Matrix::dense_view(values.data(), 2, 1), other = column({3});
  const FerroModule *nodes[] = {a.get(), b.get()};
  const FerroMatrix *inputs[] = {view.get(), other.get()};
  FerroMatrix *out[2] = {};
  Graph graph;
  check(ferro_graph_set_input(graph.get(), nullptr, nodes, 2));
  check(ferro_graph_set_output(graph.get(), "[1, 0]", nodes, 2));
  const auto forward = [&](const char *nesting, size_t len, size_t capacity) {
    check(ferro_graph_forward(graph.get(), nesting, inputs, len, out, capacity));
  };
  EXPECT_REFUSED(SHAPE, "`inputs` has 1", forward(nullptr, 1, 2));
  EXPECT_REFUSED(BUFFER, "2", forward(nullptr, 2, 1));
  EXPECT_REFUSED(ARGUMENT, "the index 2", forward("[0, 2]", 2, 2));
  EXPECT_REFUSED(ARGUMENT, "nesting can't be read", forward("[0, -1]", 2, 2));
  EXPECT_REFUSED(ARGUMENT, "nesting can't be read", forward(std::string(100000, '[').c_str(), 2, 2));
  EXPECT_EQ(out[0], nullptr);
  forward(nullptr, 2, 2);
  values = {7, 7};
  EXPECT_EQ(Matrix(out[0]).values(), Doubles{3});
  EXPECT_EQ(Matrix(out[1]).values(), (Doubles{1, 2}));
}

TEST(Graph, IsAModuleThatOutlivesItsHandlesButCannotContainItself) {
  Graph outer;
  {
    Module dense = Module::linear(column({3}));
    dense.set_name("dense");
    outer = holding(holding(dense).as_module());
  }
  Graph inner = Graph::of(outer.node(0));
  EXPECT_EQ(inner.node(0), outer.find("dense"));
  EXPECT_REFUSED(GRAPH, "contain itself", inner.add_edge(inner.node(0), outer.as_module()));
  EXPECT_REFUSED(TYPE, "not a graph", Graph::of(inner.node(0)));
  EXPECT_NE(outer.to_dot().find("subgraph cluster_0"), std::string::npos);

  Module whole = outer.as_module();
  whole.set_parameter(1, column({10}));
  EXPECT_EQ(outer.forward(column({2}))->values(), Doubles{16});
  EXPECT_EQ(outer.backward(column({5}))->values(), Doubles{15});
  EXPECT_EQ(whole.parameter_gradient(0).values(), Doubles{10});
  whole.zero_grad();
  EXPECT_EQ(whole.parameter_gradient(0).values(), Doubles{0});
  EXPECT_REFUSED(ARGUMENT, "no parameter 2", whole.parameter(whole.parameter_count()));
  inner.add_edge(inner.node(0), inner.node(0));
  EXPECT_REFUSED(GRAPH, "cycle", outer.order());
}

// A booster, perhaps another node, and a squared loss.
struct Regression {
  Table table = random_table(200, 2, 1);
  Module trees = Module::booster("learning_rate=0.5 min_leaf_rows=2"), y = Module::input(), loss = Module::loss();
  Graph graph;

  explicit Regression(const Module &between = Module::input()) {
    graph.add_edge(trees, between);
    graph.add_edge(between, loss);
    graph.add_edge(y, loss);
    graph.set_input({{"x", trees}, {"y", y}});
    graph.set_output(between);
  }
  GraphTrainer trainer(const std::string &params = "") {
    return GraphTrainer(graph, {{"x", table.matrix()}, {"y", Matrix::from_dense(table.y, 200, 1)}}, params);
  }
  Doubles predictions(const Graph &of) const { return of.predict({{"x", table.matrix()}})->values(); }
};

TEST(GraphTrainer, TrainsTheOrdinaryTreesAndStopsEarly) {
  Regression fit;
  Mask train(200), validate(200);
  for (size_t row = 0; row < 200; ++row) (row % 4 ? train : validate)[row] = 7;
  fit.loss.set_mask(train);
  GraphTrainer trainer = fit.trainer("early_stopping=3");
  trainer.add_validation(fit.loss, validate);
  EXPECT_EQ(trainer.derivatives(fit.trees).second.values()[1], 1.0);
  trainer.train(100);
  EXPECT_EQ(trainer.stop_reason(), Stop::EarlyStopping);
  EXPECT_EQ(trainer.rounds(), trainer.best_round());
  EXPECT_EQ(trainer.curves().at(0).metric, "rmse");
  EXPECT_EQ(trainer.curves().at(0).values.size(), trainer.rounds() + 3);

  Dataset data = fit.table.dataset();
  Floats flags;
  for (uint8_t flag : train) flags.push_back(flag != 0);
  data.set_weights(flags);
  const Model ordinary = trained(data, "learning_rate=0.5 min_leaf_rows=2 starting_score=0", trainer.rounds());
  EXPECT_EQ(fit.predictions(fit.graph), ordinary.predict(fit.table.matrix()));
  EXPECT_EQ(fit.trees.model().predict(fit.table.matrix()), ordinary.predict(fit.table.matrix()));
  EXPECT_REFUSED(VALUE, "selects nothing", fit.loss.set_mask(Mask(200)));
}

TEST(Graph, IsSavedAndLoadedAndRefusesDamage) {
  Regression fit(Module::activation("tanh"));
  fit.trainer().train(1);
  const TempFile file;
  fit.graph.save(file.path());
  EXPECT_EQ(fit.predictions(Graph::load(file.path())), fit.predictions(fit.graph));
  EXPECT_EQ(read_file(file.path()), fit.graph.to_buffer());
  expect_damage_is_refused(fit.graph.to_buffer(), [](const Bytes &bytes) { Graph::from_buffer(bytes); });
}

// Its input, times a constant and its one parameter.
struct Scale {
  static constexpr const char *name = "scale";
  static constexpr size_t min_inputs = 1, max_inputs = 1;
  uint8_t constant;

  double factor(const ModuleCall &call) const { return constant * call.parameters[0].values[0]; }
  static void scale(const ModuleCall &call, double by, const double *values, double *out) {
    for (size_t at = 0; out && at < call.output.rows * call.output.cols; ++at) out[at] = by * values[at];
  }

  std::array<size_t, 2> output_shape(const ModuleCall &call) const {
    if (call.inputs[0].cols != 1) throw std::length_error("one column, please");
    return {call.inputs[0].rows, 1};
  }
  void forward(const ModuleCall &call) const { scale(call, factor(call), call.inputs[0].values, call.output.values); }
  void backward(const ModuleCall &call, const double *gradient, const Array *inputs, const Array *parameters) const {
    scale(call, factor(call), gradient, inputs[0].values);
    const double sum = std::inner_product(gradient, gradient + call.output.rows, call.inputs[0].values, 0.0);
    if (parameters[0].values) parameters[0].values[0] = constant * sum;
  }
  void abs_forward(const ModuleCall &call, const Array *reaches, double *reach) const {
    scale(call, std::abs(factor(call)), reaches[0].values, reach);
  }
  void abs_backward(const ModuleCall &call, const double *curvature, const Array *inputs) const {
    scale(call, std::abs(factor(call)), curvature, inputs[0].values);
  }
  Bytes save() const { return {constant}; }
  static Scale load(Span<const uint8_t> bytes) { return {bytes[0]}; }
};

Module scale_by(uint8_t constant) {
  const Matrix start = column({-1});
  return Module::custom(Scale{constant}, {&start});
}

TEST(OwnModule, PassesGradientsAndHessiansLearnsAndIsSaved) {
  const Module own = scale_by(3);
  Regression fit(own);
  GraphTrainer trainer = fit.trainer();
  const auto [gradients, hessians] = trainer.derivatives(fit.trees);
  EXPECT_EQ(gradients.values()[0], 3.0 * fit.table.y[0]);
  EXPECT_EQ(hessians.values(), Doubles(200, 9));
  trainer.train(3);
  EXPECT_LT(own.parameter(0).values()[0], -1);

  const Bytes bytes = fit.graph.to_buffer();
  EXPECT_REFUSED(STATE, "`scale`, which is not registered", Graph::from_buffer(bytes));
  EXPECT_EQ(fit.predictions(Graph::from_buffer(bytes, {module_type<Scale>()})), fit.predictions(fit.graph));
  EXPECT_THROW(holding(own).forward(fit.table.matrix()), std::length_error);
}

// The user data of a module in plain C, which gives a column of zeros.
struct Log {
  int destroyed = 0, status = 0;
  pthread_t thread{};
};

FerroModuleType plain_type() {
  FerroModuleType type{};
  type.size = sizeof type;
  type.name = "plain";
  type.min_inputs = type.max_inputs = 1;
  type.output_shape = [](void *, const ModuleCall *call, size_t *shape) {
    shape[0] = call->inputs[0].rows;
    shape[1] = 1;
    return 0;
  };
  type.forward = [](void *log, const ModuleCall *) {
    static_cast<Log *>(log)->thread = pthread_self();
    return static_cast<Log *>(log)->status;
  };
  type.backward = [](void *log, const ModuleCall *, const double *, const Array *, const Array *) {
    return static_cast<Log *>(log)->status;
  };
  type.destroy = [](void *log) { ++static_cast<Log *>(log)->destroyed; };
  return type;
}

Module plain_module(const FerroModuleType &type, Log &log) {
  return detail::create<Module>(ferro_module_custom, &type, &log, nullptr, size_t{0});
}

TEST(OwnModule, RunsOnTheCallersThreadFailsByNameAndIsDestroyedOnce) {
  Log log;
  {
    Graph graph = holding(plain_module(plain_type(), log));
    graph.set_threads(4);
    graph.node(0).set_name("mine");
    graph.forward(column(Doubles(100000, 1)));
    EXPECT_TRUE(pthread_equal(log.thread, pthread_self()));
    log.status = 42;
    EXPECT_REFUSED(CALLBACK, "node 0 (plain `mine`): its `forward` callback returned 42", graph.forward(column({1})));
    EXPECT_REFUSED(CALLBACK, "`backward` callback returned 42", graph.backward(column(Doubles(100000, 1))));
    EXPECT_REFUSED(UNSUPPORTED, "no `save` callback", graph.to_buffer());
    EXPECT_REFUSED(GRAPH, "hessian=one", Regression(graph.node(0)).trainer());
    EXPECT_EQ(log.destroyed, 0);
  }
  EXPECT_EQ(log.destroyed, 1);
}

TEST(OwnModule, IsRefusedAndDestroyedIfItsTypeIsNotWhole) {
  Log log;
  const auto make = [&](void (*change)(FerroModuleType &)) {
    FerroModuleType type = plain_type();
    change(type);
    holding(plain_module(type, log)).forward(column({1}));
  };
  EXPECT_REFUSED(ARGUMENT, "`backward` is NULL", make([](auto &type) { type.backward = nullptr; }));
  EXPECT_REFUSED(ARGUMENT, "`name` is NULL", make([](auto &type) { type.name = nullptr; }));
  EXPECT_REFUSED(ARGUMENT, "2 to 1 inputs", make([](auto &type) { type.min_inputs = 2; }));
  EXPECT_REFUSED(ARGUMENT, "or neither", make([](auto &type) { type.abs_forward = module_type<Scale>()->abs_forward; }));
  const auto vast = [](FerroModuleType &type) {
    type.output_shape = [](void *, const ModuleCall *, size_t *shape) {
      shape[0] = shape[1] = SIZE_MAX;
      return 0;
    };
  };
  EXPECT_REFUSED(RESOURCES, "out of memory", make(vast));
  EXPECT_EQ(log.destroyed, 5);
  EXPECT_REFUSED(ARGUMENT, "sizeof(FerroModuleType)", make([](auto &type) { type.size = 8; }));
  EXPECT_EQ(log.destroyed, 5);
}

void probe_modules(NullProbe &probe_) {
  const Matrix one = column({1});
  const Model model = trained(random_table(50, 2, 1).dataset(), "", 1);
  Module dense = Module::linear(one), loss = Module::loss(), trees = Module::booster_from_model(model);
  const Module graph = Graph().as_module();
  Out<Module> module;
  Out<Matrix> matrix;
  Out<Model> model_out;
  Out<Graph> graph_out;
  char text[64];
  size_t count;
  uint64_t id = 1;
  int flag;
  const uint8_t mask = 1;
  const float weight = 1;
  const uint32_t position = 0;
  probe_.allow_null("ferro_module_linear", "bias");
  probe_.allow_null("ferro_module_custom", "user_data");
  PROBE(ferro_module_input, module);
  PROBE(ferro_module_booster, "", module);
  PROBE(ferro_module_booster_from_model, model.get(), "", module);
  PROBE(ferro_module_linear, one.get(), one.get(), module);
  PROBE(ferro_module_activation, "relu", module);
  PROBE(ferro_module_add, module);
  PROBE(ferro_module_mul, module);
  PROBE(ferro_module_concat, module);
  PROBE(ferro_module_dot, module);
  PROBE(ferro_module_gather, module);
  PROBE(ferro_module_propagate, 1, 0.5, module);
  PROBE(ferro_module_loss, "", module);
  PROBE(ferro_module_gaussian_nll, module);
  PROBE(ferro_module_clone, dense.get(), module);
  PROBE(ferro_module_id, dense.get(), &id);
  PROBE(ferro_module_kind, dense.get(), text, sizeof text, &count);
  PROBE(ferro_module_name, dense.get(), text, sizeof text, &count);
  PROBE(ferro_module_set_name, dense.get(), "dense");
  PROBE(ferro_module_set_frozen, dense.get(), 1);
  PROBE(ferro_module_is_frozen, dense.get(), &flag);
  PROBE(ferro_module_model, trees.get(), model_out);
  PROBE(ferro_module_parameter_count, dense.get(), &count);
  PROBE(ferro_module_parameter, dense.get(), 0, matrix);
  PROBE(ferro_module_parameter_gradient, dense.get(), 0, matrix);
  PROBE(ferro_module_set_parameter, dense.get(), 0, one.get());
  PROBE(ferro_module_zero_grad, dense.get());
  PROBE(ferro_module_set_mask, loss.get(), &mask, 1);
  PROBE(ferro_module_set_weights, loss.get(), &weight, 1);
  PROBE(ferro_module_set_query_ids, loss.get(), &id, 1);
  PROBE(ferro_module_set_positions, loss.get(), &position, 1);
  PROBE(ferro_module_as_graph, graph.get(), graph_out);
  PROBE(ferro_module_free, nullptr);

  FerroModuleType type = plain_type();
  type.destroy = nullptr;
  const FerroMatrix *parameter = one.get();
  PROBE(ferro_module_custom, &type, &count, &parameter, 1, module);
}

void probe_graphs(NullProbe &probe_) {
  Module node = Module::input();
  node.set_name("x");
  const Matrix one = column({1});
  const FerroModule *nodes = node.get();
  const FerroMatrix *data = one.get();
  const FerroModuleType *types = module_type<Scale>();
  const TempFile file;
  Graph graph;
  Out<Graph> graph_out;
  Out<Module> module;
  Out<Matrix> matrix;
  char text[1024];
  uint8_t bytes[256];
  size_t count, order[2];
  probe_.allow_null("ferro_graph", "nesting");
  PROBE(ferro_graph_new, graph_out);
  PROBE(ferro_graph_as_module, graph.get(), module);
  PROBE(ferro_graph_add_edge, graph.get(), node.get(), Module::input().get());
  PROBE(ferro_graph_set_input, graph.get(), "0", &nodes, 1);
  PROBE(ferro_graph_set_output, graph.get(), "0", &nodes, 1);
  PROBE(ferro_graph_set_threads, graph.get(), 1);
  PROBE(ferro_graph_node_count, graph.get(), &count);
  PROBE(ferro_graph_node, graph.get(), 0, module);
  PROBE(ferro_graph_find, graph.get(), "x", module);
  PROBE(ferro_graph_order, graph.get(), order, 2, &count);
  PROBE(ferro_graph_input_count, graph.get(), &count);
  PROBE(ferro_graph_output_count, graph.get(), &count);
  PROBE(ferro_graph_input_nesting, graph.get(), text, sizeof text, &count);
  PROBE(ferro_graph_output_nesting, graph.get(), text, sizeof text, &count);
  PROBE(ferro_graph_print, graph.get(), text, sizeof text, &count);
  PROBE(ferro_graph_to_dot, graph.get(), text, sizeof text, &count);
  PROBE(ferro_graph_forward, graph.get(), "0", &data, 1, matrix, 1);
  PROBE(ferro_graph_backward, graph.get(), "0", &data, 1, matrix, 1);
  PROBE(ferro_graph_predict, graph.get(), "0", &data, 1, matrix, 1);
  PROBE(ferro_graph_predict_at, graph.get(), node.get(), "0", &data, 1, matrix);
  PROBE(ferro_graph_value_at, graph.get(), node.get(), matrix);
  PROBE(ferro_graph_gradient_at, graph.get(), node.get(), matrix);
  PROBE(ferro_graph_save, graph.get(), file.path().c_str());
  PROBE(ferro_graph_load, file.path().c_str(), &types, 1, graph_out);
  PROBE(ferro_graph_to_buffer, graph.get(), bytes, sizeof bytes, &count);
  PROBE(ferro_graph_from_buffer, bytes, count, &types, 1, graph_out);
  PROBE(ferro_graph_free, nullptr);
}

void probe_trainers(NullProbe &probe_) {
  Regression fit;
  GraphTrainer trainer = fit.trainer();
  const Matrix x = fit.table.matrix(), y = Matrix::from_dense(fit.table.y, 200, 1);
  const FerroMatrix *data[] = {x.get(), y.get()};
  const Mask mask(200, 1);
  const CancelToken token = CancelToken();
  Out<GraphTrainer> trainer_out;
  Out<Matrix> gradients, hessians;
  FerroCurveInfo info;
  char text[64];
  double value;
  size_t count;
  int stop;
  probe_.allow_null("ferro_graph", "nesting");
  PROBE(ferro_graph_trainer_new, fit.graph.get(), R"({"x": 0, "y": 1})", data, 2, "", trainer_out);
  PROBE(ferro_graph_trainer_add_validation, trainer.get(), fit.loss.get(), mask.data(), 200);
  PROBE(ferro_graph_trainer_watch, trainer.get(), 0, "rmse");
  PROBE(ferro_graph_trainer_set_cancel_token, trainer.get(), token.get());
  PROBE(ferro_graph_trainer_train, trainer.get(), 1);
  PROBE(ferro_graph_trainer_keep_best, trainer.get());
  PROBE(ferro_graph_trainer_rounds, trainer.get(), &count);
  PROBE(ferro_graph_trainer_best_round, trainer.get(), &count);
  PROBE(ferro_graph_trainer_stop_reason, trainer.get(), &stop);
  PROBE(ferro_graph_trainer_curves, trainer.get(), &count);
  PROBE(ferro_graph_trainer_curve_info, trainer.get(), 0, &info);
  PROBE(ferro_graph_trainer_curve_metric, trainer.get(), 0, text, sizeof text, &count);
  PROBE(ferro_graph_trainer_curve_values, trainer.get(), 0, &value, 1, &count);
  PROBE(ferro_graph_trainer_derivatives, trainer.get(), fit.trees.get(), gradients, hessians);
  PROBE(ferro_graph_trainer_free, nullptr);
}

const MoreProbes kModules(probe_modules), kGraphs(probe_graphs), kTrainers(probe_trainers);

}  // namespace
