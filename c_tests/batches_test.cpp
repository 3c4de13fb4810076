// Datasets from batch callbacks, and pages on disk.

#include "null_probe.hpp"

namespace {

using MaybeBatch = std::optional<Batch<Matrix>>;

// The table in batches of `size` rows.
auto batches_of(const Table &table, size_t size) {
  return [&table, size](size_t index) -> MaybeBatch {
    const size_t first = index * size;
    if (first >= table.rows()) return {};
    const size_t rows = std::min(size, table.rows() - first);
    return Batch(Matrix::dense_view(&table.x[first * table.cols], rows, table.cols), {&table.y[first], rows});
  };
}

class OnDisk : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(mkdtemp(folder_.data())); }
  // Fails unless the folder is empty.
  void TearDown() override { EXPECT_EQ(rmdir(folder_.c_str()), 0); }

  std::string paged(size_t rows) const { return "cache_dir=\"" + folder_ + "\" page_rows=" + std::to_string(rows); }

  std::string folder_ = testing::TempDir() + "ferro pages XXXXXX";
};

TEST_F(OnDisk, FourPagesShareOnePositionArray) {
  const Table table = random_table(256, 16, 1);
  const Dataset data = dataset_from_batches(batches_of(table, 50), paged(64));
  ASSERT_EQ(data.pages(), 4u);
  const size_t feature = 5, bin = data.bin_mapper(feature).bin_count() / 2;
  std::vector<int64_t> positions(256, 99);
  for (size_t page = 0; page < 4; ++page) {
    Partitioner partitioner(data.page_rows(page), 64 * page);
    partitioner.apply(data, page, {{0, feature, BinRule::at_most(bin, Missing::Right)}});
    partitioner.leaf_positions(Floats(256, 1), positions);
  }
  size_t left = 0;
  for (size_t row = 0; row < 256; ++row) {
    const bool is_left = table.at(row, feature) <= data.bin_mapper(feature).value(bin);
    EXPECT_EQ(positions[row], is_left ? 1 : 2) << "row " << row;
    left += is_left;
  }
  std::sort(positions.begin(), positions.end());
  EXPECT_EQ(Partitioner::run_offsets(positions), (Sizes{0, left, 256}));
}

TEST_F(OnDisk, TrainsAndValidatesAsInMemory) {
  const Table table = random_table(900, 5, 2), held = random_table(300, 5, 3);
  const auto run = [](const Dataset &train, const Dataset &valid) {
    Booster booster(train, "subsample=0.7 seed=5");
    booster.add_validation(valid);
    booster.train(6);
    return std::pair(booster.model().to_buffer(), booster.curves().at(0).values);
  };
  const Dataset whole = table.dataset(), train = dataset_from_batches(batches_of(table, 77), paged(201));
  const Dataset valid = dataset_from_batches(batches_of(held, 120), paged(64), &train);
  EXPECT_EQ(run(train, valid), run(whole, held.binned_like(whole)));
}

TEST_F(OnDisk, AMissingFolderIsNamed) {
  const Table table = random_table(20, 2, 4);
  EXPECT_REFUSED(IO, "absent", dataset_from_batches(batches_of(table, 7), "cache_dir=\"" + folder_ + "/absent\""));
}

TEST(Batches, CarryEveryField) {
  const Table table = random_table(6, 2, 5);
  const Floats weights{1, 2, 3, 4, 5, 6};
  const Doubles scores{6, 5, 4, 3, 2, 1};
  const std::vector<uint64_t> ids{9, 9, 9, 4, 4, 7};
  const Rows positions{2, 0, 1, 1, 0, 0};
  const Dataset data = dataset_from_batches([&](size_t index) {
    MaybeBatch batch = batches_of(table, 2)(index);
    if (!batch) return batch;
    batch->weights = {&weights[2 * index], 2};
    batch->base_scores = {&scores[2 * index], 2};
    batch->query_ids = {&ids[2 * index], 2};
    batch->positions = {&positions[2 * index], 2};
    return batch;
  });
  EXPECT_EQ(std::tuple(data.labels(), data.weights(), data.base_scores(), data.query_ids(), data.positions()),
            std::tuple(table.y, weights, scores, ids, positions));
}

TEST(Batches, OfFramesMakeTheDatasetOfOneFrame) {
  const Table table = random_table(100, 2, 6);
  const auto frame_of = [&](size_t first, size_t rows) {
    Frame frame;
    frame.add_view("a", &table.x[2 * first], rows, 2);
    frame.add_view("b", &table.x[2 * first + 1], rows, 2);
    return frame;
  };
  const Dataset data = dataset_from_batches([&](size_t index) -> std::optional<Batch<Frame>> {
    if (index == 4) return {};
    return Batch(frame_of(25 * index, 25), {&table.y[25 * index], 25});
  });
  EXPECT_EQ(data.to_buffer(), table.labelled(frame_of(0, 100).to_dataset()).to_buffer());
}

TEST(Batches, ThatChangeBetweenPassesAreRefused) {
  const Table table = random_table(40, 2, 7), shorter = random_table(30, 2, 7), other = random_table(40, 2, 8);
  const auto then = [&](const Table &later) {
    return [&, passes = 0](size_t index) mutable {
      passes += index == 0;
      return batches_of(passes == 1 ? table : later, 10)(index);
    };
  };
  EXPECT_REFUSED(DATA, "pass 2 has 30 rows", dataset_from_batches(then(shorter)));
  EXPECT_REFUSED(DATA, "pass 2 has other values", dataset_from_batches(then(other)));
  EXPECT_REFUSED(DATA, "no rows", dataset_from_batches([](size_t) { return MaybeBatch(); }));
}

TEST(Batches, ACallbacksFailureEndsTheCall) {
  const FerroNextBatch failing = [](size_t, FerroBatch *, void *) { return 3; };
  EXPECT_REFUSED(CALLBACK, "batch 0 could not be read: its callback returned 3",
                 check(ferro_dataset_from_batches(failing, nullptr, nullptr, nullptr, "", Out<Dataset>())));
  EXPECT_THROW(dataset_from_batches([](size_t) -> MaybeBatch { throw std::range_error("unread"); }), std::range_error);
  EXPECT_REFUSED(ARGUMENT, "`x` is NULL", dataset_from_batches([](size_t) { return MaybeBatch(Matrix()); }));
}

const MoreProbes kProbes([](NullProbe &probe_) {
  static const double values[] = {1, 2};
  static const Matrix x = Matrix::dense_view(values, 2, 1);
  static Frame frame;
  frame.add_view("", values, 2);
  const FerroNextBatch next = [](size_t index, FerroBatch *batch, void *) {
    if (index == 0) batch->x = x.get(), batch->frame = frame.get();
    return 0;
  };
  const Dataset data(x);
  int user_data;
  probe_.allow_null("ferro_dataset_from_", "group");
  PROBE(ferro_dataset_from_batches, next, &user_data, data.get(), data.group().get(), "", Out<Dataset>());
  PROBE(ferro_dataset_from_frames, next, &user_data, data.get(), data.group().get(), "", Out<Dataset>());
});

}  // namespace
