#include <thread>

#include "support.hpp"

namespace {

Model small_model() { return trained(random_table(200, 3, 1).dataset(), "max_leaves=4", 3); }

TEST(Model, FilesAndBuffersHoldTheSameModel) {
  const Model model = small_model();
  const Table table = random_table(100, 3, 2);
  const TempFile file(Bytes(100000, 'x'));
  model.save(file.path());
  EXPECT_EQ(read_file(file.path()), model.to_buffer());
  for (const Model &twin : {Model::load(file.path()), Model::from_buffer(model.to_buffer())}) {
    EXPECT_EQ((Sizes{twin.features(), twin.outputs(), twin.trees()}), (Sizes{3, 1, 3}));
    EXPECT_EQ(twin.predict(table.matrix()), model.predict(table.matrix()));
    EXPECT_EQ(twin.to_buffer(), model.to_buffer());
  }
}

TEST(Model, RefusesABufferCutOrAlteredAtAnyByte) {
  expect_damage_is_refused(small_model().to_buffer(), [](const Bytes &bytes) { Model::from_buffer(bytes); });
}

TEST(Model, RefusesAFileCutOrAlteredAtAnyByte) {
  expect_damage_is_refused(small_model().to_buffer(), [](const Bytes &bytes) { Model::load(TempFile(bytes).path()); });
}

TEST(Model, NamesTheFileThatItCannotUse) {
  const TempFile mapper(BinMapper::fit({1, 2}, 2).to_buffer());
  const std::string nowhere = mapper.path() + "-absent/model.ferro";
  EXPECT_REFUSED(FORMAT, mapper.path(), Model::load(mapper.path()));
  EXPECT_REFUSED(IO, nowhere, Model::load(nowhere));
  EXPECT_REFUSED(IO, nowhere, small_model().save(nowhere));
}

TEST(Model, WithoutTreesPredictsTheMeanLabel) {
  EXPECT_TRUE(all_near(predict_each(trained(Table{1, {0, 1}, {2, 5}}.dataset(), "", 0), {0, kNan}), {3.5, 3.5}));
}

TEST(Model, RowsOfFloatsAndOfDoublesScoreAsABatchDoes) {
  const Model model = small_model();
  Table table = random_table(100, 3, 3);
  table.x[0] = table.x[4] = kNan;
  const Floats floats(table.x.begin(), table.x.end());
  Doubles scores(100);
  model.predict_rows(table.x, 3, scores);
  EXPECT_EQ(scores, model.predict(table.matrix()));
  model.predict_rows(floats, 3, scores);
  EXPECT_EQ(scores, model.predict(Matrix::dense_view(floats.data(), 100, 3)));
}

TEST(Model, EightThreadsScoringARowACallMatchTheBatch) {
  constexpr size_t kThreads = 8, kRows = 8000, kCols = 5;
  const Table table = random_classes(kRows, kCols, 4);
  const Floats x(table.x.begin(), table.x.end());
  const Model model = trained(table.dataset(), "objective=logistic", 20);
  Doubles scores(kRows);
  std::vector<std::thread> threads;
  for (size_t first = 0; first < kThreads; ++first) {
    threads.emplace_back([&, first] {
      for (size_t row = first; row < kRows; row += kThreads) scores[row] = model.predict_row({&x[row * kCols], kCols});
    });
  }
  for (std::thread &thread : threads) thread.join();
  EXPECT_EQ(scores, model.predict(Matrix::dense_view(x.data(), kRows, kCols), "threads=2"));
}

TEST(Model, AWrongWidthIsRefusedWithBothWidths) {
  const Model model = small_model();
  for (size_t cols : {2, 4}) {
    const std::string widths = std::to_string(cols) + " columns, but the model was trained on 3";
    EXPECT_REFUSED(ARGUMENT, widths, model.predict(random_table(6, cols, 1).matrix()));
    EXPECT_REFUSED(ARGUMENT, widths, model.predict_row(Floats(cols)));
    EXPECT_REFUSED(ARGUMENT, widths, model.predict_row(Doubles(cols)));
  }
}

TEST(Model, AFailedPredictionWritesNothing) {
  const Model model = small_model();
  const Table table = random_table(5, 3, 1);
  Doubles out(4, -7);
  EXPECT_REFUSED(BUFFER, "holds 4 elements, but 5", model.predict_into(table.matrix(), out));
  EXPECT_REFUSED(BUFFER, "holds 4 elements, but 5", model.predict_rows(table.x, 3, out));
  EXPECT_REFUSED(BUFFER, "holds 4 elements, but 5", model.predict_rows(Floats(15), 3, out));
  EXPECT_REFUSED(PARAMETER, "`l2`", model.predict_into(random_table(4, 3, 1).matrix(), out, "l2=1"));
  EXPECT_EQ(out, Doubles(4, -7));
}

TEST(Model, UnseenCategoriesTakeTheRouteOfMissingOnes) {
  const Table table{1, each(30, {0.0, 1.0, 2.0}), each(30, {10.0f, 5.0f, 5.0f})};
  const Model model = trained(table.dataset("categorical=0"), kFitMeans, 1);
  EXPECT_TRUE(all_near(predict_each(model, {0, 1}), {10, 5}));
  const Doubles unseen = predict_each(model, {7, 0x1p32, kNan});
  EXPECT_EQ(unseen, Doubles(3, unseen[0]));
  EXPECT_NEAR(unseen[0], 5, 1e-4) << "they were read as code 0";
}

TEST(Model, LargeCategoryCodesStayApartInASmallFile) {
  const Table table{1, each(20, {0.0, 100000000.0, 100000001.0}), each(20, {0.0f, 1.0f, 5.0f})};
  const Bytes bytes = trained(table.dataset("categorical=0"), kFitMeans, 1).to_buffer();
  EXPECT_LT(bytes.size(), 10000u);
  EXPECT_TRUE(all_near(predict_each(Model::from_buffer(bytes), {0, 100000000, 100000001}), {0, 1, 5}));
}

TEST(Model, DoublesThatAreOneFloatStayApart) {
  const Table table{1, each(20, {20180131.0, 20180132.0}), each(20, {0.0f, 1.0f})};
  const Model model = trained(table.dataset(), kFitMeans, 1);
  const TempFile file;
  model.save(file.path());
  EXPECT_TRUE(all_near(predict_each(model, {20180131, 20180132}), {0, 1}));
  EXPECT_TRUE(all_near(predict_each(Model::load(file.path()), {20180131, 20180132}), {0, 1}));
}

TEST(Model, NamesTravelInIt) {
  Dataset data = Table{2, {0, 0, 1, 1}, {0, 1}}.dataset("categorical=1");
  EXPECT_EQ(trained(data, "", 1).feature_name(0), "");
  data.set_feature_names({"größe [m], \"net\"", "都市"});
  data.set_category_names(1, {"Zürich", "東京"});
  const Model model = Model::from_buffer(trained(data, "", 1).to_buffer());
  EXPECT_EQ(model.feature_name(0), "größe [m], \"net\"");
  EXPECT_EQ(model.feature_name(1), "都市");
  EXPECT_EQ(model.category_code(1, "東京"), 1);
  EXPECT_TRUE(std::isnan(model.category_code(1, "Oslo")));
  EXPECT_REFUSED(ARGUMENT, "no feature 2", model.feature_name(2));
  EXPECT_REFUSED(ARGUMENT, "no feature 2", model.category_code(2, "Oslo"));
}

}  // namespace
