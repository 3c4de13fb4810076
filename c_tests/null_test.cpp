// NULL in each pointer argument of each function that the header declares.

#include "null_probe.hpp"

namespace {

// Another name for each call, as no two metrics may share one.
struct FreshName {
  std::string name;

  operator const char *() { return (name += 'x').c_str(); }
};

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

  void probe_dataset_copies() {
    const size_t rows[] = {1, 0};
    float floats[2];
    uint64_t ids[2];
    uint32_t positions[2];
    PROBE(ferro_dataset_labels, data_.get(), floats, 2, &size_);
    PROBE(ferro_dataset_weights, data_.get(), floats, 2, &size_);
    PROBE(ferro_dataset_base_scores, data_.get(), numbers_, 2, &size_);
    PROBE(ferro_dataset_query_ids, data_.get(), ids, 2, &size_);
    PROBE(ferro_dataset_positions, data_.get(), positions, 2, &size_);
    PROBE(ferro_dataset_feature_name, data_.get(), 0, text_, sizeof text_, &size_);
    PROBE(ferro_dataset_fingerprint, data_.get(), ids);
    PROBE(ferro_dataset_subset, data_.get(), rows, 2, Out<Dataset>());
    PROBE(ferro_dataset_copy, data_.get(), Out<Dataset>());
    PROBE(ferro_dataset_to_reference, data_.get(), Out<Dataset>());
    PROBE(ferro_dataset_save, data_.get(), path_);
    PROBE(ferro_dataset_load, path_, "", Out<Dataset>());
    PROBE(ferro_dataset_to_buffer, data_.get(), bytes_, sizeof bytes_, &size_);
    PROBE(ferro_dataset_from_buffer, bytes_, size_, "", Out<Dataset>());
  }

  void probe_dataset_builder() {
    DatasetBuilder builder(2, 1);
    PROBE(ferro_dataset_builder_new, 2, 1, "", Out<DatasetBuilder>());
    PROBE(ferro_dataset_builder_with_reference, 2, data_.get(), "", Out<DatasetBuilder>());
    PROBE(ferro_dataset_builder_sample, builder.get(), x_.get());
    PROBE(ferro_dataset_builder_push, builder.get(), x_.get());
    PROBE(ferro_dataset_builder_finish, builder.get(), Out<Dataset>());
    PROBE(ferro_dataset_builder_free, nullptr);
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
    PROBE(ferro_booster_model, booster.get(), Out<Model>());
    PROBE(ferro_booster_free, nullptr);
  }

  void probe_life_cycle() {
    Booster booster(data_);
    const Model model = trained(data_, "", 1);
    FerroCurveInfo info;
    PROBE(ferro_booster_add_validation_with_values, booster.get(), data_.get(), x_.get());
    PROBE(ferro_booster_set_objective, booster.get(), objective_, &flag_, release_);
    PROBE(ferro_booster_add_metric, booster.get(), FreshName(), 0, metric_, &flag_, release_);
    PROBE(ferro_booster_watch, booster.get(), 0, "rmse");
    PROBE(ferro_booster_set_params, booster.get(), "");
    PROBE(ferro_booster_params, booster.get(), text_, sizeof text_, &size_);
    PROBE(ferro_booster_outputs, booster.get(), &size_);
    PROBE(ferro_booster_scores, booster.get(), 0, numbers_, 2, &size_);
    PROBE(ferro_booster_scores_to_correct, booster.get(), numbers_, 2, &size_);
    PROBE(ferro_booster_train_on, booster.get(), x_.get(), x_.get(), &flag_);
    PROBE(ferro_booster_curves, booster.get(), &size_);
    PROBE(ferro_booster_curve_info, booster.get(), 0, &info);
    PROBE(ferro_booster_curve_metric, booster.get(), 0, text_, sizeof text_, &size_);
    PROBE(ferro_booster_curve_values, booster.get(), 0, numbers_, 2, &size_);
    PROBE(ferro_booster_stop_reason, booster.get(), &flag_);
    PROBE(ferro_booster_latest_model, booster.get(), Out<Model>());
    PROBE(ferro_booster_roll_back, booster.get(), 1);
    PROBE(ferro_booster_continuing, model.get(), data_.get(), x_.get(), "", Out<Booster>());
    PROBE(ferro_model_refit, model.get(), data_.get(), x_.get(), "", 0.5, objective_, &flag_, Out<Model>());
    PROBE(ferro_dataset_set_label_bounds, Dataset(x_).get(), floats_, floats_, 2);
  }

  void probe_cancel_token() {
    Booster booster(data_);
    const CancelToken token = CancelToken();
    PROBE(ferro_booster_cancel_token, booster.get(), Out<CancelToken>());
    PROBE(ferro_booster_set_cancel_token, booster.get(), token.get());
    PROBE(ferro_cancel_token_new, Out<CancelToken>());
    PROBE(ferro_cancel_token_cancel, token.get());
    PROBE(ferro_cancel_token_reset, token.get());
    PROBE(ferro_cancel_token_is_cancelled, token.get(), &flag_);
    PROBE(ferro_cancel_token_free, nullptr);
  }

  void probe_checkpoint() {
    Booster booster(data_);
    booster.add_validation(data_);
    const Checkpoint checkpoint = booster.checkpoint();
    const FerroDataset *sets[] = {data_.get()};
    PROBE(ferro_booster_checkpoint, booster.get(), Out<Checkpoint>());
    PROBE(ferro_booster_resume, checkpoint.get(), data_.get(), sets, 1, "", Out<Booster>());
    PROBE(ferro_checkpoint_rounds, checkpoint.get(), &size_);
    PROBE(ferro_checkpoint_params, checkpoint.get(), text_, sizeof text_, &size_);
    PROBE(ferro_checkpoint_save, checkpoint.get(), path_);
    PROBE(ferro_checkpoint_load, path_, Out<Checkpoint>());
    PROBE(ferro_checkpoint_to_buffer, checkpoint.get(), bytes_, sizeof bytes_, &size_);
    PROBE(ferro_checkpoint_from_buffer, bytes_, size_, Out<Checkpoint>());
    PROBE(ferro_checkpoint_free, nullptr);
  }

  void probe_cross_validation() {
    size_t fold_of_row[] = {0, 1};
    CrossValidation folds(data_, fold_of_row);
    const FerroFoldProgress stop = [](const FerroCrossValidation *, void *) { return 1; };
    FerroCurveInfo info;
    FerroModel *models[2] = {};
    PROBE(ferro_dataset_folds, data_.get(), 2, 0, 0, fold_of_row, 2, &size_);
    PROBE(ferro_cross_validation_new, data_.get(), fold_of_row, 2, "", Out<CrossValidation>());
    PROBE(ferro_cross_validation_set_objective, folds.get(), objective_, &flag_, release_);
    PROBE(ferro_cross_validation_add_metric, folds.get(), FreshName(), 0, metric_, &flag_, release_);
    PROBE(ferro_cross_validation_watch, folds.get(), 0, "rmse");
    PROBE(ferro_cross_validation_train, folds.get(), 1);
    PROBE(ferro_cross_validation_folds, folds.get(), &size_);
    PROBE(ferro_cross_validation_rounds, folds.get(), &size_);
    PROBE(ferro_cross_validation_best_round, folds.get(), &size_);
    PROBE(ferro_cross_validation_stop_reason, folds.get(), &flag_);
    PROBE(ferro_cross_validation_cancel_token, folds.get(), Out<CancelToken>());
    PROBE(ferro_cross_validation_curves, folds.get(), &size_);
    PROBE(ferro_cross_validation_curve_info, folds.get(), 0, &info);
    PROBE(ferro_cross_validation_curve_metric, folds.get(), 0, text_, sizeof text_, &size_);
    PROBE(ferro_cross_validation_curve_mean, folds.get(), 0, numbers_, 2, &size_);
    PROBE(ferro_cross_validation_curve_spread, folds.get(), 0, numbers_, 2, &size_);
    PROBE(ferro_cross_validation_train_with_progress, folds.get(), 1, stop, &flag_);
    PROBE(ferro_cross_validation_models, folds.get(), models, 2);
    PROBE(ferro_cross_validation_free, nullptr);
    for (FerroModel *model : models) ferro_model_free(model);
  }

  void probe_model() {
    const Model model = trained(data_, "", 1);
    uint32_t leaves[2];
    double shap[8];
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
    PROBE(ferro_model_rounds, model.get(), &size_);
    PROBE(ferro_model_predict_width, model.get(), "", &size_);
    PROBE(ferro_model_predict_leaves, model.get(), x_.get(), "", leaves, 2);
    PROBE(ferro_model_narrowed, model.get(), "", Out<Model>());
    PROBE(ferro_model_export, model.get(), "native", path_);
    PROBE(ferro_model_export_to_buffer, model.get(), "native", bytes_, sizeof bytes_, &size_);
    PROBE(ferro_model_shap, model.get(), x_.get(), "", shap, 8);
    PROBE(ferro_model_shap_interactions, model.get(), x_.get(), "", shap, 8);
    PROBE(ferro_model_importance, model.get(), "gain", numbers_, 2, &size_);
    PROBE(ferro_model_dump_tree, model.get(), 0, "text", text_, sizeof text_, &size_);
    PROBE(ferro_model_summary, model.get(), text_, sizeof text_, &size_);
    PROBE(ferro_model_free, nullptr);
  }

  void probe_merging() {
    const Model model = trained(data_, "", 1);
    const FerroModel *models[] = {model.get(), model.get()};
    const size_t rounds[] = {0};
    PROBE(ferro_model_slice, model.get(), 0, 1, 1, Out<Model>());
    PROBE(ferro_model_select_rounds, model.get(), rounds, 1, Out<Model>());
    PROBE(ferro_model_append, model.get(), model.get(), Out<Model>());
    PROBE(ferro_model_blend, models, doubles_, 2, Out<Model>());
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
    PROBE(ferro_bin_column_builder_sparse, 2, 3, 0, Out<BinColumnBuilder>());
    PROBE(ferro_bin_column_builder_by_rate, 2, 3, 0, 0.5, 0.8, Out<BinColumnBuilder>());
    PROBE(ferro_bin_column_builder_is_sparse, builder.get(), &flag_);
    PROBE(ferro_bin_column_builder_push, builder.get(), 0, 1);
    PROBE(ferro_bin_column_builder_finish, builder.get(), Out<BinColumn>());
    PROBE(ferro_bin_column_builder_free, nullptr);
    PROBE(ferro_bin_column_rows, column_.get(), &size_);
    PROBE(ferro_bin_column_bin_count, column_.get(), &size_);
    PROBE(ferro_bin_column_default_bin, column_.get(), &size_);
    PROBE(ferro_bin_column_is_sparse, column_.get(), &flag_);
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

  void probe_shared_column() {
    const FerroBinColumn *features[] = {column_.get()};
    BinRange range{};
    BinIterator iterator(column_);
    RowBin bin{};
    PROBE(ferro_bin_column_share, features, 1, &range, Out<BinColumn>());
    PROBE(ferro_bin_column_split_feature, column_.get(), &range, &split_.rule, rows_, 2, &size_);
    PROBE(ferro_histogram_of_feature, Histogram(column_, {floats_}).get(), &range, Out<Histogram>());
    PROBE(ferro_bin_iterator_new, column_.get(), &range, Out<BinIterator>());
    PROBE(ferro_bin_iterator_next, iterator.get(), &bin);
    PROBE(ferro_bin_iterator_reset, iterator.get(), 0);
    PROBE(ferro_bin_iterator_free, nullptr);
  }

  void probe_ordered_bins() {
    OrderedBins ordered(column_);
    PROBE(ferro_ordered_bins_new, column_.get(), Out<OrderedBins>());
    PROBE(ferro_ordered_bins_of_rows, column_.get(), rows_, 2, Out<OrderedBins>());
    PROBE(ferro_ordered_bins_split, ordered.get(), 0, rows_, 1, &size_);
    PROBE(ferro_ordered_bins_nodes, ordered.get(), &size_);
    PROBE(ferro_ordered_bins_non_zeros, ordered.get(), 0, &size_);
    PROBE(ferro_histogram_of_node, ordered.get(), 0, floats_, floats_, 2, 0, Out<Histogram>());
    PROBE(ferro_ordered_bins_free, nullptr);
  }

  void probe_histogram() {
    Histogram histogram(column_, {floats_});
    BinSums sums[3];
    PROBE(ferro_histogram_new, column_.get(), floats_, floats_, 2, 0, Out<Histogram>());
    PROBE(ferro_histogram_of_rows, column_.get(), rows_, 2, floats_, floats_, 2, 0, Out<Histogram>());
    PROBE(ferro_histogram_bins, histogram.get(), sums, 3, &size_);
    PROBE(ferro_histogram_add, histogram.get(), histogram.get());
    PROBE(ferro_histogram_subtract, histogram.get(), histogram.get());
    PROBE(ferro_histogram_complete, histogram.get(), 0, histogram.get());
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
    PROBE(ferro_dataset_set_query_sizes, data_.get(), sizes, 1);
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
  const FerroObjective objective_ = [](const FerroScored *, double *, double *, void *) { return 0; };
  const FerroMetric metric_ = [](const FerroScored *, double *value, void *) { return *value = 1, 0; };
  const FerroRelease release_ = [](void *) {};
  const TempFile file_;
  const char *path_ = file_.path().c_str();
  const Matrix x_ = Matrix::dense_view(doubles_, 2, 1);
  Dataset data_{x_, "categorical=0"};
  BinColumn column_ = column_of({0, 1}, 3);
  uint32_t rows_[2] = {0, 1};

  int flag_ = 0;
  size_t size_ = 0;
  double numbers_[2] = {};
  char text_[10000] = {};
  uint8_t bytes_[1000] = {};
};

TEST_F(NullPointers, AreRefusedByNameInEveryFunctionUnlessOptional) {
  for (const char *name : {"params", "needed", "reference", "user_data", "release"}) probe_.allow_null("ferro_", name);
  probe_.allow_null("ferro_histogram_", "hessians");
  probe_.allow_null("ferro_query_", "positions");
  probe_.allow_null("ferro_query_", "ratios");
  probe_.allow_null("ferro_bin_iterator_new", "range");
  probe_.allow_null("ferro_booster_continuing", "values");
  probe_.allow_null("ferro_model_refit", "values");
  probe_.allow_null("ferro_model_refit", "objective");
  PROBE(ferro_simd_level, text_, sizeof text_, &size_);
  probe_matrix();
  probe_dataset();
  probe_booster();
  probe_life_cycle();
  probe_cancel_token();
  probe_checkpoint();
  probe_cross_validation();
  probe_model();
  probe_merging();
  probe_bin_mapper();
  probe_bin_column();
  probe_shared_column();
  probe_ordered_bins();
  probe_histogram();
  probe_partitioner();
  probe_ranking_data();
  probe_dataset_copies();
  probe_dataset_builder();
  probe_query();
  for (const ProbeGroup group : probe_groups()) group(probe_);
  for (const auto &function : probe_.unprobed()) ADD_FAILURE() << function.first << " has no PROBE";
}

TEST_F(NullPointers, AreRefusedInsideAnArrayOfNames) {
  const char *names[] = {nullptr};
  EXPECT_REFUSED(ARGUMENT, "`names[0]` is NULL", check(ferro_dataset_set_feature_names(data_.get(), names, 1)));
  EXPECT_REFUSED(ARGUMENT, "`names[0]` is NULL", check(ferro_dataset_set_category_names(data_.get(), 0, names, 1)));
}

TEST_F(NullPointers, AreRefusedInsideAnArrayOfHandles) {
  EXPECT_REFUSED(ARGUMENT, "`models[0]` is NULL", Model::blend({nullptr}, {1.0}));
  EXPECT_REFUSED(ARGUMENT, "`features[1]` is NULL", BinColumn::share({&column_, nullptr}));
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
