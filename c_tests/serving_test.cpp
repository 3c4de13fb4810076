// Other libraries' formats, and all that a model gives besides predictions.

#include "support.hpp"

namespace {

// A step of 10 between 1 and 2 in the first column, of 4 rows in all, and a constant second column.
Model step_model() {
  return trained(Table{2, {0, 5, 1, 5, 2, 5, 3, 5}, {0, 0, 10, 10}}.dataset(), kFitMeans + " max_leaves=2", 1);
}

TEST(Serving, AModelComesBackFromEachFormatThatIsRead) {
  const Table table = random_classes(300, 3, 1);
  const Floats x(table.x.begin(), table.x.end());
  const Matrix matrix = Matrix::dense_view(x.data(), 300, 3);
  const Model model = trained(table.dataset(), "objective=logistic", 5);
  for (const char *format : {"native", "xgboost-json", "xgboost-ubjson", "lightgbm"}) {
    const TempFile file;
    model.export_to(format, file.path());
    EXPECT_EQ(read_file(file.path()), model.export_to_buffer(format));
    EXPECT_TRUE(all_near(Model::load(file.path()).predict(matrix), model.predict(matrix), 1e-6)) << format;
  }
}

TEST(Serving, AFailedExportLeavesTheFileAsItWas) {
  const Table table{1, each(20, {-3.0, -1.0}), each(20, {0.0f, 1.0f})};
  const Model model = trained(table.dataset("categorical=0"), kFitMeans, 1);
  const TempFile file(Bytes{'o', 'l', 'd'});
  EXPECT_REFUSED(PARAMETER, "xgboost-json", model.export_to("xgboost", file.path()));
  EXPECT_REFUSED(UNSUPPORTED, "LightGBM", model.export_to("lightgbm", file.path()));
  EXPECT_EQ(read_file(file.path()), (Bytes{'o', 'l', 'd'}));
}

TEST(Serving, RoundsAddUpAndANarrowedModelKeepsThem) {
  const Table table = random_classes(200, 3, 2);
  const Model model = trained(table.dataset(), "objective=logistic", 6);
  const Doubles start = model.predict(table.matrix(), "raw=true rounds=0");
  const Doubles tail = model.predict(table.matrix(), "raw=true first_round=4");
  Doubles sums = model.predict(table.matrix(), "raw=true rounds=4"), scores(200);
  for (size_t row = 0; row < 200; ++row) sums[row] += tail[row] - start[row];
  EXPECT_TRUE(all_near(sums, model.predict(table.matrix(), "raw=true"), 1e-12));

  const Model narrowed = model.narrowed("raw=true first_round=4");
  narrowed.predict_rows(table.x, 3, scores);
  EXPECT_EQ(scores, tail);
  EXPECT_EQ((Sizes{model.rounds(), narrowed.rounds()}), (Sizes{6, 2}));
  EXPECT_REFUSED(PARAMETER, "the model has 6", model.narrowed("rounds=7"));
}

TEST(Serving, AStepIsExplainedByItsColumn) {
  const Model model = step_model();
  const Table rows{2, {0, 5, 3, 5}, {}};
  EXPECT_EQ(model.predict_leaves(rows.matrix()), (Rows{1, 2}));
  EXPECT_TRUE(all_near(model.shap(rows.matrix()), {-5, 0, 5, 5, 0, 5}));
  EXPECT_TRUE(all_near(model.shap_interactions(Table{2, {3, 5}, {}}.matrix()), {5, 0, 0, 0, 0, 0, 0, 0, 5}));
  EXPECT_EQ(model.importance("count"), (Doubles{1, 0}));
  EXPECT_EQ(model.importance("cover"), (Doubles{4, 0}));
  EXPECT_NE(model.dump_tree(0, "dot").find("digraph"), std::string::npos);
  EXPECT_NE(model.summary().find("\"leaves\":2"), std::string::npos);
  EXPECT_REFUSED(PARAMETER, "mean_gain", model.importance("weight"));
  EXPECT_REFUSED(ARGUMENT, "tree 1", model.dump_tree(1));
}

TEST(Serving, ASmallBufferIsRefusedAndUntouched) {
  const Model model = step_model();
  const Table rows{2, {0, 5, 3, 5}, {}};
  const Matrix x = rows.matrix();
  Doubles out(5, -7);
  uint32_t leaf = 7;
  EXPECT_REFUSED(BUFFER, "but 6", check(ferro_model_shap(model.get(), x.get(), "", out.data(), 5)));
  EXPECT_REFUSED(BUFFER, "but 18", check(ferro_model_shap_interactions(model.get(), x.get(), "", out.data(), 5)));
  EXPECT_REFUSED(BUFFER, "but 2", check(ferro_model_predict_leaves(model.get(), x.get(), "", &leaf, 1)));
  EXPECT_EQ(out, Doubles(5, -7));
  EXPECT_EQ(leaf, 7u);
}

}  // namespace
