// Datasets subset, stored and made from batches, and models sliced and merged.

#include "support.hpp"

namespace {

Matrix batch(const Table &table, size_t first, size_t end) {
  return Matrix::dense_view(table.x.data() + first * table.cols, end - first, table.cols);
}

TEST(DatasetCopies, ASubsetKeepsEveryField) {
  Dataset data = Table{1, {5, 6, 7}, {0, 1, 2}}.dataset();
  EXPECT_EQ(data.weights(), Floats());
  EXPECT_EQ(data.feature_name(0), "");
  data.set_weights({3, 4, 5});
  data.set_base_scores({0.5, 1.5, 2.5});
  data.set_query_ids({9, 8, 9});
  data.set_positions({0, 0, 1});
  data.set_feature_names({"price"});
  const Dataset subset = data.subset({2, 1});
  EXPECT_EQ(subset.labels(), (Floats{2, 1}));
  EXPECT_EQ(subset.weights(), (Floats{5, 4}));
  EXPECT_EQ(subset.base_scores(), (Doubles{2.5, 1.5}));
  EXPECT_EQ(subset.query_ids(), (std::vector<uint64_t>{9, 8}));
  EXPECT_EQ(subset.positions(), (Rows{1, 0}));
  EXPECT_EQ(subset.feature_name(0), "price");
  EXPECT_EQ(data.subset({0, 1, 2}).fingerprint(), data.fingerprint());
  EXPECT_NE(subset.fingerprint(), data.fingerprint());
  EXPECT_REFUSED(ARGUMENT, "no row 3", data.subset({3}));
}

TEST(DatasetCopies, ALoadedDatasetTrainsTheSameModel) {
  const Dataset data = random_table(300, 4, 1).dataset("max_bins=30");
  const TempFile file;
  data.save(file.path());
  EXPECT_EQ(read_file(file.path()), data.to_buffer());
  const Dataset loaded = Dataset::load(file.path(), "page_rows=100");
  EXPECT_EQ(loaded.pages(), 3u);
  EXPECT_EQ(trained(loaded, "", 3).to_buffer(), trained(data, "", 3).to_buffer());
  EXPECT_REFUSED(PARAMETER, "max_bins=30", Dataset::load(file.path(), "max_bins=31"));
  const Bytes small = random_table(3, 2, 1).dataset().to_buffer();
  expect_damage_is_refused(small, [](const Bytes &bytes) { Dataset::from_buffer(bytes); });
}

TEST(DatasetCopies, BatchesEqualTheWhole) {
  const Table table = random_table(500, 3, 2);
  const Dataset whole = table.dataset("bin_sample_rows=90");
  DatasetBuilder builder(500, 3, "bin_sample_rows=90");
  for (size_t first = 0; first < 500; first += 100) builder.sample(batch(table, first, first + 100));
  builder.push(batch(table, 0, 1));
  EXPECT_REFUSED(ARGUMENT, "only 1 of the 500", builder.finish());
  builder.push(batch(table, 1, 500));
  EXPECT_EQ(table.labelled(builder.finish()).to_buffer(), whole.to_buffer());

  DatasetBuilder referred(500, Dataset::from_buffer(whole.to_reference().to_buffer()));
  for (size_t first = 0; first < 500; first += 250) referred.push(batch(table, first, first + 250));
  EXPECT_EQ(table.labelled(referred.finish()).to_buffer(), whole.to_buffer());
}

TEST(ModelCopies, SlicesAppendToTheWholeAndBlendToTheirMean) {
  const Table table = random_table(300, 3, 3);
  const Model model = trained(table.dataset(), "", 6), early = model.slice(0, 2);
  EXPECT_EQ(early.append(model.slice(2, 6)).to_buffer(), model.to_buffer());
  EXPECT_EQ(model.slice(1, 6, 2).to_buffer(), model.select_rounds({1, 3, 5}).to_buffer());
  Doubles mean = model.predict(table.matrix());
  const Doubles other = early.predict(table.matrix());
  for (size_t row = 0; row < mean.size(); ++row) mean[row] = (mean[row] + other[row]) / 2;
  EXPECT_TRUE(all_near(Model::blend({&model, &early}, {0.5, 0.5}).predict(table.matrix()), mean, 1e-12));
  EXPECT_REFUSED(ARGUMENT, "has 6 rounds", model.slice(0, 7));
  EXPECT_REFUSED(ARGUMENT, "differ in length", Model::blend({&model}, {0.5, 0.5}));
  EXPECT_REFUSED(ARGUMENT, "2 features, not 3", (void)model.append(trained(random_table(50, 2, 1).dataset(), "", 1)));
}

}  // namespace
