// Frames, from Arrow structures that are built here by hand, against the same values in a plain matrix.

#include <cstring>
#include <deque>
#include <optional>

#include "null_probe.hpp"

// As the Arrow C data and stream interfaces define them.
struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void **buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray *);
  void *private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream *, ArrowSchema *);
  int (*get_next)(ArrowArrayStream *, ArrowArray *);
  const char *(*get_last_error)(ArrowArrayStream *);
  void (*release)(ArrowArrayStream *);
  void *private_data;
};

namespace {

using Words = std::vector<std::optional<std::string>>;

struct Exported {
  ArrowSchema schema;
  ArrowArray array;

  Exported &sliced(int64_t offset, int64_t length) {
    array.offset = offset;
    array.length = length;
    return *this;
  }
  Frame frame() const { return Frame(schema, array); }
};

// Owns all that its arrays point to, and counts their releases.
class Producer {
 public:
  int released = 0;

  template <class T>
  Exported &numbers(const char *name, const char *format, const std::vector<T> &values,
                    const std::vector<bool> &present = {}) {
    return add(name, format, values.size(), {bits(present), keep(values)});
  }

  Exported &truths(const char *name, const std::vector<bool> &values, const std::vector<bool> &present = {}) {
    return add(name, "b", values.size(), {bits(present), bits(values)});
  }

  template <class Offset = int32_t>
  Exported &texts(const char *name, const Words &words) {
    std::vector<Offset> offsets{0};
    std::vector<char> bytes;
    for (const auto &word : words) {
      for (char letter : word.value_or("")) bytes.push_back(letter);
      offsets.push_back(static_cast<Offset>(bytes.size()));
    }
    return add(name, sizeof(Offset) == 4 ? "u" : "U", words.size(), {presence(words), keep(offsets), keep(bytes)});
  }

  Exported &text_views(const char *name, const Words &words) {
    std::vector<int32_t> views(4 * words.size());
    std::vector<char> bytes;
    for (size_t row = 0; row < words.size(); ++row) {
      const std::string word = words[row].value_or("");
      views[4 * row] = static_cast<int32_t>(word.size());
      std::memcpy(&views[4 * row + 1], word.data(), word.size() <= 12 ? word.size() : 4);
      if (word.size() <= 12) continue;
      views[4 * row + 3] = static_cast<int32_t>(bytes.size());
      bytes.insert(bytes.end(), word.begin(), word.end());
    }
    const std::vector<int64_t> sizes{static_cast<int64_t>(bytes.size())};
    return add(name, "vu", words.size(), {presence(words), keep(views), keep(bytes), keep(sizes)});
  }

  // A negative index is null.
  Exported &coded(const char *name, const std::vector<int8_t> &indices, Exported &dictionary) {
    std::vector<bool> present;
    for (int8_t index : indices) present.push_back(index >= 0);
    Exported &column = numbers(name, "c", indices, present);
    column.schema.dictionary = &dictionary.schema;
    column.array.dictionary = &dictionary.array;
    return column;
  }

  Exported &batch(const std::vector<Exported *> &columns, const std::vector<bool> &present = {}) {
    std::vector<ArrowSchema *> fields;
    std::vector<ArrowArray *> members;
    for (Exported *column : columns) {
      fields.push_back(&column->schema);
      members.push_back(&column->array);
    }
    Exported &table = add("", "+s", static_cast<size_t>(columns[0]->array.length), {bits(present)});
    table.schema.n_children = table.array.n_children = static_cast<int64_t>(columns.size());
    table.schema.children = keep(fields);
    table.array.children = keep(members);
    return table;
  }

  Exported &add(const char *name, const char *format, size_t rows, const std::vector<const void *> &buffers) {
    Exported &it = exported_.emplace_back();
    it.schema = {format, name, nullptr, 2, 0, nullptr, nullptr, [](ArrowSchema *own) { own->release = nullptr; }, nullptr};
    const auto release = [](ArrowArray *own) {
      ++static_cast<Producer *>(own->private_data)->released;
      own->release = nullptr;
    };
    const auto length = static_cast<int64_t>(rows), n_buffers = static_cast<int64_t>(buffers.size());
    it.array = {length, -1, 0, n_buffers, 0, keep(buffers), nullptr, nullptr, release, this};
    return it;
  }

  template <class T>
  T *keep(const std::vector<T> &values) {
    const auto copy = std::make_shared<std::vector<T>>(values);
    kept_.push_back(copy);
    return copy->data();
  }

 private:
  const void *bits(const std::vector<bool> &flags) {
    Bytes bytes((flags.size() + 7) / 8);
    for (size_t at = 0; at < flags.size(); ++at) bytes[at / 8] |= static_cast<uint8_t>(flags[at] << (at % 8));
    return flags.empty() ? nullptr : keep(bytes);
  }

  const void *presence(const Words &words) {
    std::vector<bool> present;
    for (const auto &word : words) present.push_back(word.has_value());
    return bits(present);
  }

  std::deque<Exported> exported_;
  std::vector<std::shared_ptr<void>> kept_;
};

// Gives its batches, and then ends or fails.
struct Stream : ArrowArrayStream {
  std::vector<Exported *> batches;
  size_t given = 0;
  int last_status;

  explicit Stream(std::vector<Exported *> all, int status = 0) : batches(std::move(all)), last_status(status) {
    get_schema = [](ArrowArrayStream *own, ArrowSchema *out) {
      *out = static_cast<Stream *>(own)->batches[0]->schema;
      return 0;
    };
    get_next = [](ArrowArrayStream *own, ArrowArray *out) {
      Stream &it = *static_cast<Stream *>(own);
      out->release = nullptr;
      if (it.given == it.batches.size()) return it.last_status;
      *out = it.batches[it.given++]->array;
      return 0;
    };
    get_last_error = [](ArrowArrayStream *) { return "the disk is on fire"; };
    release = [](ArrowArrayStream *own) { own->release = nullptr; };
  }
};

testing::AssertionResult holds(const Exported &column, const Doubles &expected) {
  const Doubles found = column.frame().column_values(0);
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  if (std::equal(found.begin(), found.end(), expected.begin(), expected.end(), same)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << column.schema.format << " holds " << testing::PrintToString(found);
}

Model fitted(Dataset data, const Floats &labels) {
  data.set_labels(labels);
  return trained(data, kFitMeans, 1);
}

const std::string kLong = "a name of more than twelve bytes";

// Predicts 1, 2 and 4 for the cities, and 8 where there is none.
Model city_model(Producer &make) {
  Exported &table = make.batch({&make.numbers<float>("size", "f", {0, 0, 0, 0}),
                                &make.texts("city", {"Oslo", "Bern", kLong, std::nullopt})});
  return fitted(table.frame().to_dataset(), {1, 2, 4, 8});
}

TEST(Arrow, ReadsEveryTypeOfNumber) {
  Producer make;
  EXPECT_TRUE(holds(make.numbers<int8_t>("", "c", {-128, 127}), {-128, 127}));
  EXPECT_TRUE(holds(make.numbers<uint8_t>("", "C", {0, 255}), {0, 255}));
  EXPECT_TRUE(holds(make.numbers<int16_t>("", "s", {-300, 7}), {-300, 7}));
  EXPECT_TRUE(holds(make.numbers<uint16_t>("", "S", {65535, 7}), {65535, 7}));
  EXPECT_TRUE(holds(make.numbers<int32_t>("", "i", {-20180131, 7}), {-20180131, 7}));
  EXPECT_TRUE(holds(make.numbers<uint32_t>("", "I", {4000000000, 7}), {4e9, 7}));
  EXPECT_TRUE(holds(make.numbers<int64_t>("", "l", {-5000000000, 7}), {-5e9, 7}));
  EXPECT_TRUE(holds(make.numbers<uint64_t>("", "L", {uint64_t{1} << 63, 7}), {0x1p63, 7}));
  EXPECT_TRUE(holds(make.numbers<float>("", "f", {0.5f, -3}), {0.5, -3}));
  EXPECT_TRUE(holds(make.numbers<double>("", "g", {0.1, kInfinity}), {0.1, kInfinity}));
  EXPECT_TRUE(holds(make.numbers<uint16_t>("", "e", {0x3e00, 0xfbff, 1, 0x7c00, 0x7e00}),
                    {1.5, -65504, 0x1p-24, kInfinity, kNan}));
  EXPECT_TRUE(holds(make.numbers<int64_t>("", "d:9,2", {1234, 0, -5, -1}).sliced(0, 2), {12.34, -0.05}));
  EXPECT_TRUE(holds(make.numbers<int32_t>("", "d:9,-2,32", {7}), {700}));
  EXPECT_TRUE(holds(make.truths("", {true, false}), {1, 0}));
  EXPECT_TRUE(holds(make.add("", "n", 2, {}), {kNan, kNan}));
}

TEST(Arrow, AMomentIsItsDayNumberInEveryUnit) {
  Producer make;
  // Noon on 1 January 2000, which a spreadsheet calls 36526.5.
  const int64_t seconds = 946728000;
  EXPECT_TRUE(holds(make.numbers<int32_t>("", "tdD", {10957}), {36526}));
  EXPECT_TRUE(holds(make.numbers<int64_t>("", "tss:", {seconds}), {36526.5}));
  EXPECT_TRUE(holds(make.numbers<int64_t>("", "tsn:Europe/Oslo", {seconds * 1000000000}), {36526.5}));
  EXPECT_TRUE(holds(make.numbers<int64_t>("", "tDu", {-43200000000}), {-0.5}));
  EXPECT_TRUE(holds(make.numbers<int32_t>("", "ttm", {21600000}), {0.25}));
}

TEST(Arrow, NullsAndOffsetsOfAColumnAndOfItsBatchAddUp) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Producer make;
    std::vector<int32_t> values(60);
    std::vector<bool> truths(60), present(60), row_present(60);
    for (size_t at = 0; at < 60; ++at) {
      values[at] = static_cast<int32_t>(random.below(100));
      truths[at] = random.below(2);
      present[at] = random.below(3);
      row_present[at] = random.below(5);
    }
    const size_t own = random.below(20), outer = random.below(20), rows = random.below(20);
    Exported &table = make.batch({&make.numbers("n", "i", values, present).sliced(own, 40),
                                  &make.truths("t", truths, present).sliced(own, 40)},
                                 row_present);
    const Frame frame = table.sliced(outer, rows).frame();
    ASSERT_EQ(frame.rows(), rows);
    const Doubles numbers = frame.column_values(0), flags = frame.column_values(1);
    for (size_t row = 0; row < rows; ++row) {
      const size_t at = own + outer + row;
      if (present[at] && row_present[outer + row]) {
        ASSERT_EQ(numbers[row], values[at]);
        ASSERT_EQ(flags[row], truths[at]);
      } else {
        ASSERT_TRUE(std::isnan(numbers[row]) && std::isnan(flags[row]));
      }
    }
  }
}

TEST(Arrow, NumbersAreReadWhereTheyLieUnlessTheyAreNotAligned) {
  Producer make;
  double *values = make.keep(Doubles{1, 2});
  const Frame frame = make.add("x", "g", 2, {nullptr, values}).frame();
  values[1] = 5;
  EXPECT_EQ(frame.column_values(0), (Doubles{1, 5}));

  uint8_t *shifted = make.keep(Bytes(17)) + 1;
  std::memcpy(shifted, values, 16);
  EXPECT_TRUE(holds(make.add("x", "g", 2, {nullptr, shifted}), {1, 5}));
}

TEST(Arrow, AStreamTrainsAndScoresAsTheSameMatrixDoes) {
  Table table = random_table(3000, 2, 5);
  Doubles first, second;
  std::vector<bool> present;
  for (size_t row = 0; row < table.rows(); ++row) {
    first.push_back(table.at(row, 0));
    second.push_back(table.at(row, 1));
    present.push_back(row % 7 != 0);
    if (!present.back()) table.x[2 * row] = kNan;
  }
  Producer make;
  Exported &a = make.numbers("a", "g", first, present), &b = make.numbers("b", "g", second);
  Stream stream({&make.batch({&a, &b}).sliced(0, 1001), &make.batch({&a, &b}).sliced(1001, 0),
                 &make.batch({&a, &b}).sliced(1001, 1999)});
  Dataset plain = table.dataset();
  plain.set_feature_names({"a", "b"});
  const Model model = trained(plain, "", 10);

  Frame frame(stream);
  EXPECT_EQ(trained(table.labelled(frame.to_dataset()), "", 10).to_buffer(), model.to_buffer());
  Matrix x = frame.to_matrix(model);
  frame = Frame();
  EXPECT_EQ(make.released, 0);
  for (const char *engine : {"engine=sliced", "engine=lockstep"}) {
    EXPECT_EQ(model.predict(x, engine), model.predict(table.matrix()));
  }
  x = Matrix();
  EXPECT_EQ(make.released, 3);
  EXPECT_NE(stream.release, nullptr);
}

TEST(Arrow, AFailingStreamGivesItsReasonAndItsBatchesAreReleased) {
  Producer make;
  Stream stream({&make.batch({&make.numbers<float>("x", "f", {1})})}, 5);
  Frame frame;
  EXPECT_REFUSED(DATA, "code 5: the disk is on fire", frame.add_arrow_stream(stream));
  EXPECT_EQ(make.released, 1);
  EXPECT_EQ(frame.cols(), 0u);
}

TEST(Arrow, EveryFormOfTextTrainsTheSameModel) {
  Producer make;
  const Model model = city_model(make);
  EXPECT_EQ(model.category_code(1, "Bern"), 0);
  EXPECT_EQ(model.category_code(1, kLong), 2);

  const Words words{"skipped", "Oslo", "Bern", kLong, std::nullopt};
  Exported &dictionary = make.texts("", {"skipped", kLong, "unused", "Oslo", std::nullopt, "Bern"}).sliced(1, 5);
  for (Exported *city : {&make.texts<int64_t>("city", words), &make.text_views("city", words),
                         &make.coded("city", {1, 2, 4, 0, -1}, dictionary),
                         &make.coded("city", {1, 2, 4, 0, 3}, dictionary)}) {
    Exported &table = make.batch({&make.numbers<float>("size", "f", {0, 0, 0, 0}), &city->sliced(1, 4)});
    EXPECT_EQ(fitted(table.frame().to_dataset(), {1, 2, 4, 8}).to_buffer(), model.to_buffer());
  }
}

TEST(Arrow, ColumnsAreFoundByNameAndCategoriesRecodedInEachBatch) {
  Producer make;
  const Model model = city_model(make);
  const auto batch = [&](const std::vector<int8_t> &indices, const Words &words) {
    return &make.batch({&make.coded("city", indices, make.texts("", words)), &make.add("ignored", "+l", 2, {}),
                        &make.numbers<int8_t>("size", "c", {3, 4})});
  };
  Stream stream({batch({1, 0}, {"Oslo", kLong}), batch({1, 0}, {"Bern", "Lima"})});
  const Frame frame(stream);
  EXPECT_TRUE(all_near(model.predict(frame.to_matrix(model)), {4, 1, 8, 2}));
  EXPECT_REFUSED(TYPE, "column \"ignored\" holds Arrow values of the format \"+l\"", frame.to_dataset());
}

TEST(Arrow, ValidationKeepsTheCodesAndContinuingAddsToThem) {
  Producer make;
  const Frame old = make.texts("city", {"Oslo", "Bern"}).frame(), fresh = make.texts("city", {"Oslo", "Aden"}).frame();
  const Model model = fitted(old.to_dataset(), {1, 2});

  Dataset train = old.to_dataset(), valid = fresh.to_dataset(train);
  train.set_labels({1, 2});
  valid.set_labels({0, 0});
  Booster validated(train, kFitMeans);
  validated.add_validation(valid);
  validated.train(1);
  EXPECT_EQ(validated.scores(0), model.predict(fresh.to_matrix(model)));

  Dataset more = fresh.to_dataset_for_model(model, "keep_values=true");
  more.set_labels({1, 9});
  Booster booster = Booster::continuing(model, more, kFitMeans);
  booster.train(1);
  const Model later = booster.model();
  EXPECT_EQ(later.category_code(0, "Oslo"), 1);
  EXPECT_EQ(later.category_code(0, "Aden"), 2);
  EXPECT_TRUE(all_near(later.predict(fresh.to_matrix(later)), {1, 9}));
}

TEST(Arrow, NumbersAndCategoriesOfNumbersStandForEachOther) {
  Producer make;
  const Frame coded = make.coded("zip", {1, 0}, make.numbers<int32_t>("", "i", {9, 10})).frame();
  const Frame plain = make.numbers<double>("zip", "g", {10, 9}).frame();
  const Model by_name = fitted(coded.to_dataset(), {1, 2}), by_number = fitted(plain.to_dataset(), {1, 2});
  EXPECT_TRUE(all_near(by_name.predict(plain.to_matrix(by_name)), {1, 2}));
  EXPECT_TRUE(all_near(by_number.predict(coded.to_matrix(by_number)), {1, 2}));
}

TEST(Arrow, CategoriesOfLongIntegersKeepEveryDigit) {
  Producer make;
  Exported &hashes = make.numbers<uint64_t>("id", "L", {UINT64_MAX, UINT64_MAX - 1});
  const Model model = fitted(make.coded("id", {0, 1}, hashes).frame().to_dataset(), {1, 2});
  EXPECT_EQ(model.category_code(0, "18446744073709551614"), 0);
  EXPECT_TRUE(all_near(model.predict(hashes.frame().to_matrix(model)), {1, 2}));
}

TEST(Arrow, AFrameThatDoesNotFitTheModelIsRefused) {
  Producer make;
  const Model model = city_model(make);
  Exported &size = make.numbers<float>("size", "f", {1}), &city = make.texts("city", {"Oslo"});
  const auto score = [&](const std::vector<Exported *> &columns) { make.batch(columns).frame().to_matrix(model); };
  EXPECT_REFUSED(DATA, "lacks the model's feature \"city\"; its columns are \"size\"", score({&size}));
  EXPECT_REFUSED(DATA, "several columns are named \"city\"", score({&size, &city, &city}));
  EXPECT_REFUSED(DATA, "\"size\" holds text such as \"big\"", score({&make.texts("size", {"big"}), &city}));
  EXPECT_REFUSED(DATA, "\"city\" holds numbers such as 1", score({&size, &make.numbers<int8_t>("city", "c", {1})}));
  EXPECT_REFUSED(ARGUMENT, "has 1 columns, but the model has 2", score({&make.numbers<float>("", "f", {1})}));
}

TEST(Arrow, MalformedArraysAreRefused) {
  Producer make;
  const auto column = [&]() -> Exported & { return make.numbers<float>("x", "f", {1, 2}); };
  EXPECT_REFUSED(ARGUMENT, "`offset` is -1", column().sliced(-1, 2).frame());
  EXPECT_REFUSED(ARGUMENT, "\"x\" is malformed: it has 2 rows, but 3", make.batch({&column()}).sliced(1, 2).frame());
  EXPECT_REFUSED(ARGUMENT, "too few buffers", make.add("x", "f", 2, {nullptr}).frame());
  EXPECT_REFUSED(ARGUMENT, "`buffers[1]` is NULL", make.add("x", "f", 2, {nullptr, nullptr}).frame());
  Exported &released = column();
  released.array.release = nullptr;
  EXPECT_REFUSED(ARGUMENT, "has been released", released.frame());
  EXPECT_REFUSED(DATA, "row 1 of column \"x\" has the index 1, in a dictionary of 1",
                 make.coded("x", {0, 1}, make.texts("", {"a"})).frame().to_dataset());
  EXPECT_REFUSED(DATA, "row 1 of column \"x\" is not UTF-8", make.texts("x", {"a", "\xff"}).frame().to_dataset());
  Exported &falling = make.add("x", "u", 2, {nullptr, make.keep<int32_t>({0, 9, 2}), "ab"});
  EXPECT_REFUSED(DATA, "row 0 of column \"x\" lies outside its buffer", falling.frame().to_dataset());
}

TEST(Frame, TakesStridedViewsAndGivesUpItsLabels) {
  const Doubles rows{1, 10, 2, 20, 3, 30};
  Frame frame;
  frame.add_view("label", rows.data() + 1, 3, 2);
  frame.add_view("x", rows.data(), 3, 2);
  EXPECT_REFUSED(ARGUMENT, "2 rows can't join a frame of 3", frame.add_view("short", rows.data(), 2));
  EXPECT_EQ(frame.column_values(0), (Doubles{10, 20, 30}));
  frame.remove_column(0);
  EXPECT_EQ(frame.column_name(0), "x");
  EXPECT_REFUSED(ARGUMENT, "there is no column 1", frame.remove_column(1));
  EXPECT_TRUE(all_near(predict_each(fitted(frame.to_dataset(), {10, 20, 30}), {1, 2, 3}), {10, 20, 30}));
}

const MoreProbes kProbes([](NullProbe &probe_) {
  Producer make;
  Exported &column = make.numbers<float>("x", "f", {1, 2});
  Stream stream({&column});
  Frame frame = column.frame(), growing;
  const Dataset data = frame.to_dataset();
  const Model model = fitted(frame.to_dataset(), {1, 2});
  double numbers[] = {1, 2};
  char text[8];
  size_t size;
  PROBE(ferro_frame_new, Out<Frame>());
  PROBE(ferro_frame_add_view, growing.get(), "y", numbers, FERRO_F64, 2, 1);
  PROBE(ferro_frame_add_arrow, growing.get(), &column.schema, &column.array);
  PROBE(ferro_frame_add_arrow_stream, growing.get(), &stream);
  PROBE(ferro_frame_rows, frame.get(), &size);
  PROBE(ferro_frame_cols, frame.get(), &size);
  PROBE(ferro_frame_column_name, frame.get(), 0, text, sizeof text, &size);
  PROBE(ferro_frame_column_values, frame.get(), 0, numbers, 2, &size);
  PROBE(ferro_frame_remove_column, growing.get(), 0);
  PROBE(ferro_frame_to_dataset, frame.get(), data.get(), "", Out<Dataset>());
  PROBE(ferro_frame_to_dataset_for_model, frame.get(), model.get(), "", Out<Dataset>());
  PROBE(ferro_frame_to_matrix, frame.get(), model.get(), "", Out<Matrix>());
  PROBE(ferro_frame_free, nullptr);
});

}  // namespace
