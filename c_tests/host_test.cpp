// The library as a guest in its host's process.

#include <dirent.h>
#include <malloc.h>
#include <sys/wait.h>

#include <array>
#include <clocale>
#include <csignal>
#include <fstream>

#include "support.hpp"

namespace {

size_t entries_in(const char *path) {
  size_t entries = 0;
  DIR *folder = opendir(path);
  if (!folder) throw std::runtime_error(std::string("could not list ") + path);
  while (const dirent *entry = readdir(folder)) entries += entry->d_name[0] != '.';
  closedir(folder);
  return entries;
}

size_t threads_in_process() { return entries_in("/proc/self/task"); }

size_t mapped_pages() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages;
}

// Runs `checks` in a forked child, which must use threads of its own. The alarm turns a hang into a failure.
void expect_in_forked_child(const std::function<void()> &checks) {
  std::fflush(nullptr);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(120);
    EXPECT_NO_THROW(checks());
    EXPECT_GT(threads_in_process(), 1u) << "the data is too small to be worth two threads";
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure());
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  ASSERT_FALSE(WIFSIGNALED(status)) << (WTERMSIG(status) == SIGALRM ? "the child hung" : "the child crashed");
  EXPECT_EQ(WEXITSTATUS(status), 0);
}

TEST(Host, AForkedChildLoadsScoresAndTrainsAsItsParent) {
  const Table table = random_table(12000, 10, 1);
  const Model model = trained(table.dataset("threads=2"), "threads=2", 10);
  const Doubles scores = model.predict(table.matrix(), "threads=2");
  const TempFile file;
  model.save(file.path());
  expect_in_forked_child([&] {
    EXPECT_EQ(Model::load(file.path()).predict(table.matrix(), "threads=2"), scores);
    EXPECT_EQ(trained(table.dataset("threads=2"), "threads=2", 10).to_buffer(), model.to_buffer());
  });
}

TEST(Host, AForkedChildGoesOnWithTheHandlesThatItInherits) {
  const Table table = random_table(12000, 10, 2);
  const Matrix x = table.matrix();
  const Dataset data = table.dataset("threads=2");
  const Model finished = trained(data, "threads=2", 10);
  const Doubles scores = finished.predict(x, "threads=2");
  Booster halfway(data, "threads=2");
  halfway.train(5);
  const auto finish = [&] {
    halfway.train(5);
    EXPECT_EQ(halfway.model().to_buffer(), finished.to_buffer());
    EXPECT_EQ(trained(data, "threads=2", 10).to_buffer(), finished.to_buffer());
    EXPECT_EQ(finished.predict(x, "threads=2"), scores);
    halfway = Booster();
  };
  expect_in_forked_child(finish);
  finish();
}

class DecimalComma : public testing::Test {
 protected:
  void TearDown() override { std::setlocale(LC_ALL, "C"); }
};

TEST_F(DecimalComma, ChangesNothingAndIsLeftInPlace) {
  const Table table = random_table(300, 3, 3);
  const Model in_c_locale = trained(table.dataset(), "learning_rate=0.25", 5);
  ASSERT_NE(std::setlocale(LC_ALL, "de_DE.UTF-8"), nullptr) << "de_DE.UTF-8 is missing; scripts/test provides it";
  ASSERT_EQ(std::to_string(0.25), "0,250000");

  const TempFile file;
  trained(table.dataset(), "learning_rate=0.25", 5).save(file.path());
  EXPECT_EQ(read_file(file.path()), in_c_locale.to_buffer());
  EXPECT_EQ(Model::load(file.path()).predict(table.matrix()), in_c_locale.predict(table.matrix()));
  EXPECT_EQ(BinMapper::fit({0.5, 1.25}, 2).info(), "[0.5:1.25]");
  EXPECT_STREQ(std::setlocale(LC_ALL, nullptr), "de_DE.UTF-8");
  EXPECT_EQ(std::to_string(0.25), "0,250000");
}

TEST(Host, NothingIsPrintedFromTrainingToScoring) {
  ASSERT_EQ(printed_by([] { std::fputs("a", stderr), std::fputs("b", stdout); }), "ab");
  const Table table = random_table(12000, 10, 4);
  const TempFile file;
  const auto work = [&] {
    const Dataset data = table.dataset();
    Booster booster(data, "threads=2 early_stopping=1 min_gain=1e9");
    booster.add_validation(data);
    booster.train(5);
    booster.model().save(file.path());
    Model::load(file.path()).predict(table.matrix());
  };
  EXPECT_EQ(printed_by(work), "");
}

TEST(Host, HandlesAreFreedInAnyOrder) {
  const Table table = random_table(100, 2, 5);
  const Doubles expected = trained(table.dataset(), "", 2).predict(table.matrix());
  int order[] = {0, 1, 2, 3, 4};
  do {
    Matrix x = table.matrix();
    Dataset data = table.labelled(Dataset(x)), validation = table.labelled(Dataset(x, data));
    const BinMapper mapper = data.bin_mapper(0);
    Booster booster(data);
    booster.add_validation(validation);
    booster.train(2);
    Model model = booster.model();
    const std::function<void()> free[] = {[&] { x = {}; }, [&] { data = {}; }, [&] { validation = {}; },
                                          [&] { booster = {}; }, [&] { model = {}; }};
    for (int next : order) {
      free[next]();
      if (booster) booster.train(1);
      ASSERT_TRUE(!model || model.predict(table.matrix()) == expected);
      ASSERT_TRUE(!validation || validation.bin_mapper(0).is_aligned(mapper));
    }
  } while (std::next_permutation(std::begin(order), std::end(order)));
}

TEST(Host, CreatingAndFreeingHandlesKeepsMemoryFlat) {
  const Table table = random_table(200, 2, 5);
  const auto cycle = [&](int times) {
    while (times-- > 0) {
      const Dataset data = table.labelled(Dataset(table.matrix()));
      Booster booster(data);
      booster.add_validation(data);
      booster.train(1);
      const Checkpoint checkpoint = booster.checkpoint();
      const Model model = Model::from_buffer(booster.model().to_buffer());
      model.predict(table.matrix(), "engine=sliced");
      const Histogram histogram(column_of({1, 1, 0}, 2), {{1, 2, 3}});
      const BinMapper mapper = data.bin_mapper(0);
      EXPECT_NE(ferro_booster_set_params(booster.get(), "no_such_key=1"), FERRO_OK);
    }
    return std::array{mallinfo2().uordblks, mapped_pages(), entries_in("/proc/self/fd"), threads_in_process()};
  };
  // The slack is less than the least allocation, or the least mapping, for each cycle.
  const auto before = cycle(100), after = cycle(2000);
  EXPECT_LT(after[0], before[0] + 2000 * 16);
  EXPECT_LT(after[1], before[1] + 1000);
  EXPECT_LE(after[2], before[2]);
  EXPECT_LE(after[3], before[3]);
}

TEST(Host, BuildingBlocksOutliveWhatTheyWereMadeFrom) {
  const Histogram histogram(column_of({1, 1, 0}, 2), {{1, 2, 3}});
  Partitioner partitioner(3, 0);
  partitioner.apply(Dataset(Table{1, {5, 1, 5}, {}}.matrix()), 0, {{0, 0, BinRule::at_most(0, Missing::Right)}});
  EXPECT_EQ(histogram.bins()[1].rows, 2);
  EXPECT_EQ(partitioner.node_rows(2), (Sizes{0, 2}));
}

}  // namespace
