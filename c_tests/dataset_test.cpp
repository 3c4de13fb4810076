#include "support.hpp"

namespace {

TEST(Dataset, ReportsItsShapeAndPages) {
  const Table table = random_table(250, 4, 1);
  const Dataset whole = table.dataset(), paged = table.dataset("page_rows=100");
  EXPECT_EQ((Sizes{whole.rows(), whole.features(), whole.pages(), whole.page_rows(0)}), (Sizes{250, 4, 1, 250}));
  EXPECT_EQ((Sizes{paged.rows(), paged.pages(), paged.page_rows(1), paged.page_rows(2)}), (Sizes{250, 3, 100, 50}));
}

TEST(Dataset, PagesDoNotChangeTheModel) {
  const Table table = random_table(500, 4, 2);
  const Bytes expected = trained(table.dataset(), "subsample=0.7", 5).to_buffer();
  EXPECT_EQ(trained(table.dataset("page_rows=77"), "subsample=0.7", 5).to_buffer(), expected);
}

TEST(Dataset, BinsAsAMapperFittedToTheColumnDoes) {
  const Table table = random_table(500, 2, 3);
  Doubles column;
  for (size_t row = 0; row < 500; ++row) column.push_back(table.at(row, 1));
  const BinMapper alone = BinMapper::fit(column, 500, {BinKind::Numeric, 16});
  const Dataset data = table.dataset("max_bins=16");
  EXPECT_TRUE(data.bin_mapper(1).is_aligned(alone));
  EXPECT_FALSE(data.bin_mapper(0).is_aligned(alone));
  EXPECT_TRUE(random_table(9, 2, 4).binned_like(data).bin_mapper(1).is_aligned(alone));
}

TEST(Dataset, KeepsNothingOfTheCallersMemory) {
  Table table = random_table(200, 2, 5);
  const Bytes expected = trained(table.dataset(), "", 3).to_buffer();
  const Dataset data = table.dataset();
  std::fill(table.x.begin(), table.x.end(), 0);
  std::fill(table.y.begin(), table.y.end(), 0);
  EXPECT_EQ(trained(data, "", 3).to_buffer(), expected);
}

TEST(Dataset, ABoosterKeepsTheLabelsThatItStartedWith) {
  Dataset data = Table{1, {0, 1}, {3, 4}}.dataset();
  Booster earlier(data, kFitMeans);
  data.set_labels({7, 9});
  earlier.train(1);
  EXPECT_TRUE(all_near(predict_each(earlier.model(), {0, 1}), {3, 4}));
  EXPECT_TRUE(all_near(predict_each(trained(data, kFitMeans, 1), {0, 1}), {7, 9}));
}

TEST(Dataset, WeightsGiveWeightedMeans) {
  Dataset data = Table{1, {0, 0, 1, 1}, {0, 4, 10, 500}}.dataset();
  data.set_weights({1, 3, 2, 0});
  EXPECT_TRUE(all_near(predict_each(trained(data, kFitMeans, 1), {0, 1}), {3, 10}));
}

TEST(Dataset, AModelHoldsOnlyWhatItLearntOnTopOfBaseScores) {
  Dataset data = Table{1, {0, 0, 1, 1}, {11, 21, 35, 45}}.dataset();
  data.set_base_scores({10, 20, 30, 40});
  EXPECT_TRUE(all_near(predict_each(trained(data, kFitMeans, 1), {0, 1}), {1, 5}));
}

TEST(Dataset, ANanLabelIsRefusedByItsRowForTrainingAndValidation) {
  const Table table{1, {0, 1, 2, 3}, {1, 1, NAN, 3}};
  EXPECT_REFUSED(DATA, "label of row 2 is NaN", table.dataset());
  EXPECT_REFUSED(DATA, "label of row 2 is NaN", table.binned_like(Dataset(table.matrix())));
}

TEST(Dataset, RefusesBadValuesAndStaysAsItWas) {
  Dataset data = Table{2, {0, 0, 1, 1, 2, 0}, {1, 2, 4}}.dataset("categorical=1");
  data.set_weights({1, 2, 3});
  data.set_feature_names({"a", "b"});
  data.set_category_names(1, {"no", "yes"});
  const Bytes before = trained(data, "min_leaf_rows=1", 2).to_buffer();
  EXPECT_REFUSED(ARGUMENT, "2 labels were given for 3 rows", data.set_labels({9, 9}));
  EXPECT_REFUSED(DATA, "label of row 2 is inf", data.set_labels({9, 9, INFINITY}));
  EXPECT_REFUSED(ARGUMENT, "4 weights were given for 3 rows", data.set_weights({9, 9, 9, 9}));
  EXPECT_REFUSED(DATA, "weight of row 1 is -1", data.set_weights({9, -1, 9}));
  EXPECT_REFUSED(DATA, "weight of row 2 is NaN", data.set_weights({9, 9, NAN}));
  EXPECT_REFUSED(DATA, "every weight is 0", data.set_weights({0, 0, 0}));
  EXPECT_REFUSED(ARGUMENT, "0 base scores", data.set_base_scores({}));
  EXPECT_REFUSED(DATA, "base score of row 1", data.set_base_scores({9, kNan, 9}));
  EXPECT_REFUSED(ARGUMENT, "1 names were given for 2 features", data.set_feature_names({"c"}));
  EXPECT_REFUSED(ARGUMENT, "\"c\" is given twice", data.set_feature_names({"c", "c"}));
  EXPECT_REFUSED(ARGUMENT, "`names[1]` is not UTF-8", data.set_feature_names({"c", "\xff"}));
  EXPECT_REFUSED(ARGUMENT, "feature 0 is not categorical", data.set_category_names(0, {"c"}));
  EXPECT_REFUSED(ARGUMENT, "\"c\" is given twice", data.set_category_names(1, {"c", "c"}));
  EXPECT_REFUSED(ARGUMENT, "no feature 2", data.bin_mapper(2));
  EXPECT_REFUSED(ARGUMENT, "no page 1", data.page_rows(1));
  EXPECT_EQ(trained(data, "min_leaf_rows=1", 2).to_buffer(), before);
}

TEST(Dataset, RefusesMatricesThatItCannotBin) {
  const Table table{2, {0, 1, 2, 3.5}, {0, 1}};
  EXPECT_REFUSED(DATA, "no rows", Dataset(Matrix::dense_view(table.x.data(), 0, 2)));
  EXPECT_REFUSED(DATA, "no columns", Dataset(Matrix::dense_view(table.x.data(), 2, 0)));
  EXPECT_REFUSED(DATA, "3.5", table.dataset("categorical=1"));
  EXPECT_REFUSED(PARAMETER, "names column 2", table.dataset("categorical=2"));
  EXPECT_REFUSED(PARAMETER, "max_bins=65537", table.dataset("max_bins=65537"));
  EXPECT_REFUSED(ARGUMENT, "3 columns, but the reference has 2", random_table(5, 3, 1).binned_like(table.dataset()));
}

}  // namespace
