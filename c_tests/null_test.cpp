// NULL in each pointer argument of each function. The names of both come from the header, so none can be forgotten.

#include <map>
#include <set>
#include <sstream>

#include "support.hpp"

namespace {

using Names = std::vector<std::string>;

std::string last_word(const std::string &text) { return text.substr(text.find_last_of(" *") + 1); }

// The argument names of each function that takes a pointer.
std::map<std::string, Names> declared_functions() {
  const Bytes header = read_file(FERROBOOST_HEADER);
  std::istringstream lines(std::string(header.begin(), header.end()));
  std::stringstream code;
  for (std::string line; std::getline(lines, line);) code << line.substr(0, line.find("//")) << ' ';
  std::map<std::string, Names> functions;
  for (std::string statement; std::getline(code, statement, ';');) {
    const size_t open = statement.find('(');
    const std::string name = last_word(statement.substr(0, open));
    if (name.rfind("ferro_", 0) != 0 || statement.find('*', open) == std::string::npos) continue;
    std::istringstream arguments(statement.substr(open + 1, statement.rfind(')') - open - 1));
    for (std::string argument; std::getline(arguments, argument, ',');) functions[name].push_back(last_word(argument));
  }
  return functions;
}

bool may_be_null(const std::string &function, const std::string &argument) {
  if (function.rfind("ferro_histogram_", 0) == 0 && argument == "hessians") return true;
  if (function.rfind("ferro_query_", 0) == 0 && (argument == "positions" || argument == "ratios")) return true;
  return std::set<std::string>{"params", "needed", "reference", "user_data"}.count(argument) > 0;
}

// Receives handles from C, and frees them.
template <class Owner>
struct Out {
  typename Owner::Raw *raw = nullptr;

  ~Out() { Owner discarded(raw); }
  operator typename Owner::Raw **() {
    Owner discarded(std::exchange(raw, nullptr));
    return &raw;
  }
};

template <size_t... Places, class Function, class... Values>
int call_with_null_at(size_t nulled, std::index_sequence<Places...>, Function function, Values... values) {
  return function((Places == nulled ? Values{} : values)...);
}

class NullProbe {
 public:
  // Calls `function` with NULL for each pointer among `arguments` in turn, and then with them all as they are.
  template <class... Parameters, class... Arguments>
  void operator()(const std::string &name, int (*function)(Parameters...), Arguments &&...arguments) {
    probe(name, {std::is_pointer_v<Parameters>...}, [&](size_t nulled) {
      const auto places = std::index_sequence_for<Parameters...>();
      return call_with_null_at(nulled, places, function, static_cast<Parameters>(arguments)...);
    });
  }

  template <class Raw>
  void operator()(const std::string &name, void (*free)(Raw *), std::nullptr_t) {
    EXPECT_EQ(printed_by([&] { free(nullptr); }), "") << name;
    unprobed_.erase(name);
  }

  const std::map<std::string, Names> &unprobed() const { return unprobed_; }

 private:
  void probe(const std::string &name, const std::vector<bool> &is_pointer, const std::function<int(size_t)> &call) {
    const Names arguments = unprobed_.at(name);
    ASSERT_EQ(arguments.size(), is_pointer.size()) << name;
    for (size_t at = 0; at < arguments.size(); ++at) {
      if (!is_pointer[at]) continue;
      if (name == "ferro_query_new" && arguments[at] == "params") {
        // NULL is "", which names no ranking objective.
        EXPECT_REFUSED(PARAMETER, "does not rank", check(call(at)));
      } else if (may_be_null(name, arguments[at])) {
        EXPECT_EQ(call(at), FERRO_OK) << name << " without " << arguments[at];
      } else {
        EXPECT_REFUSED(ARGUMENT, "`" + arguments[at] + "` is NULL", check(call(at))) << name;
      }
    }
    EXPECT_EQ(call(arguments.size()), FERRO_OK) << name << ": " << ferro_last_error();
    unprobed_.erase(name);
  }

  std::map<std::string, Names> unprobed_ = declared_functions();
};

#define PROBE(function, ...) probe_(#function, function, __VA_ARGS__)

class NullPointers : public testing::Test {
 protected:
  void probe_matrix() {
    const int32_t offsets[] = {0, 1}, indices[] = {0};
    PROBE(ferro_matrix_dense_view, doubles_, FERRO_F64, 2, 1, 1, 1, Out<Matrix>());
    PROBE(ferro_matrix_csr_view, offsets, indices, FERRO_I32, doubles_, FERRO_F64, 1, 1, 1, Out<Matrix>());
    PROBE(ferro_matrix_rows, x_.get(), &size_);
    PROBE(ferro_matrix_cols, x_.get(), &size_);
    PROBE(ferro_matrix_free, nullptr);
  }

  void probe_dataset() {
    const char *names[] = {"name"};
    PROBE(ferro_dataset_new, x_.get(), data_.get(), "", Out<Dataset>());
    PROBE(ferro_dataset_set_labels, data_.get(), floats_, 2);
    PROBE(ferro_dataset_set_weights, data_.get(), floats_, 2);
    PROBE(ferro_dataset_set_base_scores, data_.get(), doubles_, 2);
    PROBE(ferro_dataset_set_feature_names, data_.get(), names, 1);
    PROBE(ferro_dataset_set_category_names, data_.get(), 0, names, 1);
    PROBE(ferro_dataset_rows, data_.get(), &size_);
    PROBE(ferro_dataset_features, data_.get(), &size_);
    PROBE(ferro_dataset_pages, data_.get(), &size_);
    PROBE(ferro_dataset_page_rows, data_.get(), 0, &size_);
    PROBE(ferro_dataset_bin_mapper, data_.get(), 0, Out<BinMapper>());
    PROBE(ferro_dataset_free, nullptr);
  }

  void probe_booster() {
    Booster booster(data_);
    const FerroProgress go_on = [](const FerroBooster *, void *) { return 0; };
    PROBE(ferro_booster_new, data_.get(), "", Out<Booster>());
    PROBE(ferro_booster_add_validation, booster.get(), data_.get());
    PROBE(ferro_booster_train, booster.get(), 1);
    PROBE(ferro_booster_train_with_progress, booster.get(), 1, go_on, &flag_);
    PROBE(ferro_booster_rounds, booster.get(), &size_);
    PROBE(ferro_booster_metric, booster.get(), 0, "rmse", numbers_);
    PROBE(ferro_booster_best_round, booster.get(), &size_);
    PROBE(ferro_booster_has_stopped_early, booster.get(), &flag_);
    PROBE(ferro_booster_model, booster.get(), Out<Model>());
    PROBE(ferro_booster_free, nullptr);
  }

  void probe_model() {
    const Model model = trained(data_, "", 1);
    PROBE(ferro_model_predict, model.get(), x_.get(), "", numbers_, 2);
    PROBE(ferro_model_predict_rows, model.get(), floats_, 2, 1, numbers_, 2);
    PROBE(ferro_model_predict_rows_f64, model.get(), doubles_, 2, 1, numbers_, 2);
    PROBE(ferro_model_save, model.get(), path_);
    PROBE(ferro_model_load, path_, Out<Model>());
    PROBE(ferro_model_to_buffer, model.get(), bytes_, sizeof bytes_, &size_);
    PROBE(ferro_model_from_buffer, bytes_, size_, Out<Model>());
    PROBE(ferro_model_features, model.get(), &size_);
    PROBE(ferro_model_outputs, model.get(), &size_);
    PROBE(ferro_model_trees, model.get(), &size_);
    PROBE(ferro_model_feature_name, model.get(), 0, text_, sizeof text_, &size_);
    PROBE(ferro_model_category_code, model.get(), 0, "name", numbers_);
    PROBE(ferro_model_free, nullptr);
  }

  void probe_bin_mapper() {
    const BinMapper mapper = data_.bin_mapper(0);
    PROBE(ferro_bin_mapper_fit, doubles_, 2, 2, FERRO_NUMERIC, 16, 1, 1, Out<BinMapper>());
    PROBE(ferro_bin_mapper_copy, mapper.get(), Out<BinMapper>());
    PROBE(ferro_bin_mapper_bin, mapper.get(), 1.0, &size_);
    PROBE(ferro_bin_mapper_value, mapper.get(), 0, numbers_);
    PROBE(ferro_bin_mapper_bin_count, mapper.get(), &size_);
    PROBE(ferro_bin_mapper_kind, mapper.get(), &flag_);
    PROBE(ferro_bin_mapper_default_bin, mapper.get(), &size_);
    PROBE(ferro_bin_mapper_sparse_rate, mapper.get(), numbers_);
    PROBE(ferro_bin_mapper_is_trivial, mapper.get(), &flag_);
    PROBE(ferro_bin_mapper_is_aligned, mapper.get(), mapper.get(), &flag_);
    PROBE(ferro_bin_mapper_info, mapper.get(), text_, sizeof text_, &size_);
    PROBE(ferro_bin_mapper_save, mapper.get(), path_);
    PROBE(ferro_bin_mapper_load, path_, Out<BinMapper>());
    PROBE(ferro_bin_mapper_to_buffer, mapper.get(), bytes_, sizeof bytes_, &size_);
    PROBE(ferro_bin_mapper_from_buffer, bytes_, size_, Out<BinMapper>());
    PROBE(ferro_bin_mapper_free, nullptr);
  }

  void probe_bin_column() {
    const BinColumnBuilder builder(2, 3, 0);
    PROBE(ferro_bin_column_builder_new, 2, 3, 0, Out<BinColumnBuilder>());
    PROBE(ferro_bin_column_builder_push, builder.get(), 0, 1);
    PROBE(ferro_bin_column_builder_finish, builder.get(), Out<BinColumn>());
    PROBE(ferro_bin_column_builder_free, nullptr);
    PROBE(ferro_bin_column_rows, column_.get(), &size_);
    PROBE(ferro_bin_column_bin_count, column_.get(), &size_);
    PROBE(ferro_bin_column_memory_bytes, column_.get(), &size_);
    PROBE(ferro_bin_column_bin, column_.get(), 0, &size_);
    PROBE(ferro_bin_column_resize, column_.get(), 2);
    PROBE(ferro_bin_column_subset, column_.get(), rows_, 2, Out<BinColumn>());
    PROBE(ferro_bin_column_split, column_.get(), &split_.rule, rows_, 2, &size_);
    PROBE(ferro_bin_column_save, column_.get(), path_);
    PROBE(ferro_bin_column_load, path_, Out<BinColumn>());
    PROBE(ferro_bin_column_load_subset, path_, rows_, 2, Out<BinColumn>());
    PROBE(ferro_bin_column_to_buffer, column_.get(), bytes_, sizeof bytes_, &size_);
    PROBE(ferro_bin_column_from_buffer, bytes_, size_, Out<BinColumn>());
    PROBE(ferro_bin_column_free, nullptr);
  }

  void probe_histogram() {
    Histogram histogram(column_, {floats_});
    BinSums sums[3];
    PROBE(ferro_histogram_new, column_.get(), floats_, floats_, 2, 0, Out<Histogram>());
    PROBE(ferro_histogram_of_rows, column_.get(), rows_, 2, floats_, floats_, 2, 0, Out<Histogram>());
    PROBE(ferro_histogram_bins, histogram.get(), sums, 3, &size_);
    PROBE(ferro_histogram_add, histogram.get(), histogram.get());
    PROBE(ferro_histogram_subtract, histogram.get(), histogram.get());
    PROBE(ferro_histogram_free, nullptr);
  }

  void probe_partitioner() {
    Partitioner partitioner(2, 0);
    const GradientPair pairs[] = {{1, 1}, {1, 1}};
    int64_t positions[2];
    size_t sizes[3];
    PROBE(ferro_partitioner_new, 2, 0, Out<Partitioner>());
    PROBE(ferro_partitioner_apply, partitioner.get(), data_.get(), 0, &split_, 1);
    PROBE(ferro_partitioner_nodes, partitioner.get(), &size_);
    PROBE(ferro_partitioner_node_rows, partitioner.get(), 0, sizes, 3, &size_);
    PROBE(ferro_partitioner_leaf_positions, partitioner.get(), floats_, 2, positions, 2);
    PROBE(ferro_partitioner_leaf_positions_from_pairs, partitioner.get(), pairs, 2, positions, 2);
    PROBE(ferro_partitioner_run_offsets, positions, 2, sizes, 3, &size_);
    PROBE(ferro_partitioner_free, nullptr);
  }

  void probe_ranking_data() {
    const uint64_t ids[] = {7, 7};
    const size_t sizes[] = {2};
    PROBE(ferro_dataset_set_query_ids, data_.get(), ids, 2);
    PROBE(ferro_dataset_set_group_sizes, data_.get(), sizes, 1);
    PROBE(ferro_dataset_set_query_weights, data_.get(), floats_, 1);
    PROBE(ferro_dataset_set_positions, data_.get(), rows_, 2);
    PROBE(ferro_dataset_evaluate, data_.get(), "ndcg@2", doubles_, 2, "", numbers_);
    const Model model = trained(data_, "objective=rank_ndcg debias=pairwise", 1);
    PROBE(ferro_model_position_bias, model.get(), FERRO_BIAS_CLICKED, numbers_, 2, &size_);
  }

  void probe_query() {
    const Query query(0, floats_, doubles_, {}, "objective=rank_ndcg");
    PositionRatios ratios(2);
    const FerroPositionRatios view = ratios.view();
    size_t order[2];
    DocumentPair pairs[1];
    GradientPair gradients[2];
    PROBE(ferro_query_new, 0, floats_, doubles_, rows_, 2, "objective=rank_ndcg", Out<Query>());
    PROBE(ferro_query_order, query.get(), order, 2, &size_);
    PROBE(ferro_query_delta, query.get(), 0, 1, numbers_);
    PROBE(ferro_query_pairs, query.get(), 0, pairs, 1, &size_);
    PROBE(ferro_query_gradients, query.get(), 0, &view, gradients, 2);
    PROBE(ferro_query_free, nullptr);
    PROBE(ferro_rank_map_prefix_sums, floats_, 2, numbers_, ratios.clicked_costs.data());
    PROBE(ferro_rank_update_ratios, numbers_, doubles_, 2, 1.0);
  }

  NullProbe probe_;

  const double doubles_[2] = {0, 1};
  const float floats_[2] = {1, 2};
  const FerroNodeSplit split_{};
  const TempFile file_;
  const char *path_ = file_.path().c_str();
  const Matrix x_ = Matrix::dense_view(doubles_, 2, 1);
  Dataset data_{x_, "categorical=0"};
  BinColumn column_ = column_of({0, 1}, 3);
  uint32_t rows_[2] = {0, 1};

  int flag_ = 0;
  size_t size_ = 0;
  double numbers_[2] = {};
  char text_[100] = {};
  uint8_t bytes_[1000] = {};
};

TEST_F(NullPointers, AreRefusedByNameInEveryFunctionUnlessOptional) {
  PROBE(ferro_simd_level, text_, sizeof text_, &size_);
  probe_matrix();
  probe_dataset();
  probe_booster();
  probe_model();
  probe_bin_mapper();
  probe_bin_column();
  probe_histogram();
  probe_partitioner();
  probe_ranking_data();
  probe_query();
  for (const auto &function : probe_.unprobed()) ADD_FAILURE() << function.first << " has no PROBE";
}

TEST_F(NullPointers, AreRefusedInsideAnArrayOfNames) {
  const char *names[] = {nullptr};
  EXPECT_REFUSED(ARGUMENT, "`names[0]` is NULL", check(ferro_dataset_set_feature_names(data_.get(), names, 1)));
  EXPECT_REFUSED(ARGUMENT, "`names[0]` is NULL", check(ferro_dataset_set_category_names(data_.get(), 0, names, 1)));
}

TEST_F(NullPointers, AreRefusedInsideThePositionRatios) {
  const Query query(0, floats_, doubles_, {}, "objective=rank_ndcg");
  const auto derive = [&](const FerroPositionRatios &ratios) {
    GradientPair gradients[2];
    check(ferro_query_gradients(query.get(), 0, &ratios, gradients, 2));
  };
  const double one = 1;
  EXPECT_REFUSED(ARGUMENT, "`clicked` is NULL", derive({1, nullptr, &one, numbers_, numbers_ + 1}));
  EXPECT_REFUSED(ARGUMENT, "`unclicked` is NULL", derive({1, &one, nullptr, numbers_, numbers_ + 1}));
  EXPECT_REFUSED(ARGUMENT, "`clicked_costs` is NULL", derive({1, &one, &one, nullptr, numbers_}));
  EXPECT_REFUSED(ARGUMENT, "`unclicked_costs` is NULL", derive({1, &one, &one, numbers_, nullptr}));
}

TEST_F(NullPointers, StandForEmptyArrays) {
  data_.set_labels(floats_);
  const Model model = trained(data_, "", 1);
  EXPECT_EQ(ferro_model_predict_rows(model.get(), nullptr, 0, 1, nullptr, 0), FERRO_OK);
  EXPECT_EQ(model.predict(Matrix::dense_view<float>(nullptr, 0, 1)), Doubles());
  EXPECT_EQ(Histogram(column_, Span<const uint32_t>(), {floats_}).bins()[0].rows, 0);
}

}  // namespace
