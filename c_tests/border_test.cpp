// The header's rules for statuses, messages and buffers.

#include <thread>

#include "support.hpp"

namespace {

// Checks a call that ends in (out, capacity, needed), whose result has `length` elements.
template <class T, class Function, class... Arguments>
void expect_buffer_rule(size_t length, Function function, Arguments... arguments) {
  size_t needed = 0;
  EXPECT_EQ(function(arguments..., nullptr, 0, &needed), FERRO_OK);
  ASSERT_EQ(needed, length);

  const Bytes untouched((length + 1) * sizeof(T), 0xaa);
  Bytes memory = untouched;
  T *out = reinterpret_cast<T *>(memory.data());
  needed = 0;
  const std::string shortfall = std::to_string(length) + " are needed";
  EXPECT_REFUSED(BUFFER, shortfall, check(function(arguments..., out, length - 1, &needed)));
  EXPECT_EQ(needed, length);
  EXPECT_EQ(memory, untouched);

  EXPECT_EQ(function(arguments..., out, length, nullptr), FERRO_OK);
  EXPECT_NE(memory, untouched);
  EXPECT_EQ(Bytes(memory.end() - sizeof(T), memory.end()), Bytes(sizeof(T), 0xaa)) << "it wrote past the capacity";
}

template <class Stored>
size_t file_bytes(const Stored &stored) {
  const TempFile file;
  stored.save(file.path());
  return read_file(file.path()).size();
}

TEST(Border, AShortBufferIsLeftAloneAndItsRightLengthGiven) {
  Dataset data = Table{1, {0.5, 1.5}, {0, 1}}.dataset();
  data.set_feature_names({"height"});
  const Model model = trained(data, "", 1);
  const BinMapper mapper = data.bin_mapper(0);
  const BinColumn column = column_of({0, 2}, 3);
  const int64_t positions[] = {1, 1, 2};
  expect_buffer_rule<char>(simd_level().size() + 1, ferro_simd_level);
  expect_buffer_rule<char>(sizeof "height", ferro_model_feature_name, model.get(), 0);
  expect_buffer_rule<char>(sizeof "[0.5:1.5]", ferro_bin_mapper_info, mapper.get());
  expect_buffer_rule<uint8_t>(file_bytes(model), ferro_model_to_buffer, model.get());
  expect_buffer_rule<uint8_t>(file_bytes(mapper), ferro_bin_mapper_to_buffer, mapper.get());
  expect_buffer_rule<uint8_t>(file_bytes(column), ferro_bin_column_to_buffer, column.get());
  expect_buffer_rule<BinSums>(3, ferro_histogram_bins, Histogram(column, {{1, 2}}).get());
  expect_buffer_rule<size_t>(5, ferro_partitioner_node_rows, Partitioner(5, 0).get(), 0);
  expect_buffer_rule<size_t>(3, ferro_partitioner_run_offsets, positions, 3);
}

TEST(Border, AFailedCallWritesNoResult) {
  Dataset data = random_table(10, 2, 1).dataset();
  size_t rows = 77;
  EXPECT_EQ(ferro_dataset_page_rows(data.get(), 5, &rows), FERRO_ERROR_ARGUMENT);
  EXPECT_EQ(rows, 77u);
  FerroDataset *out = data.get();
  EXPECT_EQ(ferro_dataset_new(random_table(10, 2, 1).matrix().get(), nullptr, "?", &out), FERRO_ERROR_PARAMETER);
  EXPECT_EQ(out, data.get());
}

TEST(Border, ALengthBeyondAnyMemoryIsRefused) {
  Dataset data = random_table(10, 2, 1).dataset();
  const Model model = trained(data, "", 1);
  const float values[2] = {};
  double score = 0;
  EXPECT_REFUSED(ARGUMENT, "`labels` can't have", data.set_labels({values, SIZE_MAX}));
  // Times the two columns, this would wrap round to one row.
  const size_t rows = SIZE_MAX / 2 + 2;
  EXPECT_REFUSED(ARGUMENT, "`rows` can't", check(ferro_model_predict_rows(model.get(), values, rows, 2, &score, 1)));
}

TEST(Border, AStringThatIsNotUtf8IsRefused) {
  EXPECT_REFUSED(ARGUMENT, "`params` is not UTF-8", random_table(10, 2, 1).dataset("seed=\xff"));
  EXPECT_REFUSED(ARGUMENT, "`path` is not UTF-8", Model::load("\xff"));
}

TEST(Border, EachThreadKeepsItsOwnLastMessage) {
  size_t size = 0;
  ASSERT_EQ(ferro_matrix_rows(nullptr, &size), FERRO_ERROR_ARGUMENT);
  const char *message = ferro_last_error();
  std::thread([&] {
    EXPECT_STREQ(ferro_last_error(), "");
    ferro_model_trees(nullptr, &size);
    EXPECT_STREQ(ferro_last_error(), "`model` is NULL");
  }).join();
  EXPECT_EQ(Partitioner(1, 0).nodes(), 1u);
  EXPECT_STREQ(message, "`matrix` is NULL");
  EXPECT_STREQ(ferro_last_error(), message);
}

TEST(Border, TheLibraryHasTheHeadersVersionAndANamedInstructionSet) {
  EXPECT_EQ(version(), std::to_string(FERRO_VERSION_MAJOR) + "." + std::to_string(FERRO_VERSION_MINOR) + "." +
                           std::to_string(FERRO_VERSION_PATCH));
  const std::string level = simd_level();
  EXPECT_TRUE(level == "portable" || level == "avx2" || level == "avx512") << level;
}

}  // namespace
