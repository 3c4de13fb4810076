// What ferroboost.hpp adds to the C API. The other suites exercise its calls.

#include <array>
#include <memory>

#include "support.hpp"

namespace {

template <class... Owners>
constexpr bool kMoveOnly =
    ((std::is_nothrow_move_constructible_v<Owners> && std::is_nothrow_move_assignable_v<Owners> &&
      !std::is_copy_constructible_v<Owners> && !std::is_copy_assignable_v<Owners>)&&...);

static_assert(kMoveOnly<Matrix, Dataset, Booster, Model>);
static_assert(kMoveOnly<BinMapper, BinColumnBuilder, BinColumn, Histogram, Partitioner>);
static_assert(std::is_base_of_v<std::exception, Error>);
static_assert(!std::is_convertible_v<const Doubles &, Span<double>>);
static_assert(!std::is_convertible_v<Floats &, Span<const double>>);

void count_free(int *frees) {
  if (frees) ++*frees;
}

TEST(Wrapper, AHandleIsFreedOnceByItsLastOwner) {
  using Counted = Handle<int, count_free>;
  int moved = 0, replaced = 0, released = 0;
  {
    Counted first(&moved), last(&replaced), &alias = last;
    Counted second(std::move(first));
    last = std::move(second);
    last = std::move(alias);
    EXPECT_EQ(last.get(), &moved);
    EXPECT_EQ((std::array{moved, replaced}), (std::array{0, 1}));
    EXPECT_EQ(Counted(&released).release(), &released);
  }
  EXPECT_EQ((std::array{moved, replaced, released}), (std::array{1, 1, 0}));
}

TEST(Wrapper, UsingAMovedFromHandleThrows) {
  const Table table = random_table(10, 2, 1);
  Dataset first = table.dataset();
  const Dataset second = std::move(first);
  EXPECT_EQ(second.rows(), 10u);
  EXPECT_FALSE(first);
  EXPECT_REFUSED(ARGUMENT, "`dataset` is NULL", first.rows());
  EXPECT_REFUSED(ARGUMENT, "`reference` is NULL", Dataset(table.matrix(), first));
}

TEST(Wrapper, ASpanViewsAnyContiguousArray) {
  const auto copy = [](Span<const float> values) { return Floats(values.begin(), values.end()); };
  float plain[] = {1, 2, 3};
  const Floats expected{1, 2, 3};
  EXPECT_EQ(copy(plain), expected);
  EXPECT_EQ(copy(std::array{1.0f, 2.0f, 3.0f}), expected);
  EXPECT_EQ(copy({1, 2, 3}), expected);
  EXPECT_EQ(copy(Span<float>(plain)), expected);
  EXPECT_EQ(copy({plain + 1, 1}), Floats{2});
  EXPECT_EQ(Span<const float>(expected).data(), expected.data());
}

TEST(Wrapper, ACallbacksExceptionComesOutWithTheFinishedRoundsKept) {
  struct Cancelled {};
  const Dataset data = random_table(100, 2, 1).dataset();
  Booster booster(data);
  const auto cancel_at_two = [](const Booster &now) {
    if (now.rounds() == 2) throw Cancelled();
  };
  EXPECT_THROW(booster.train(10, cancel_at_two), Cancelled);
  EXPECT_REFUSED(ARGUMENT, "`auc`", booster.train(10, [](const Booster &now) { now.metric(0, "auc"); }));
  EXPECT_EQ(booster.model().to_buffer(), trained(data, "", 3).to_buffer());
}

TEST(Wrapper, ACallbackMayBeMoveOnlyAndKeepState) {
  Booster booster(random_table(100, 2, 1).dataset());
  booster.train(10, [left = std::make_unique<int>(4)](const Booster &) mutable {
    return --*left > 0 ? Training::Continue : Training::Stop;
  });
  EXPECT_EQ(booster.rounds(), 4u);
}

TEST(Wrapper, RefusesWhatCWouldSilentlyCutShort) {
  const Dataset data = random_table(100, 2, 1).dataset();
  Doubles out(9);
  EXPECT_REFUSED(ARGUMENT, "NUL character", Booster(data, std::string("l2=1\0 l1=1", 10)));
  EXPECT_REFUSED(ARGUMENT, "does not divide", trained(data, "", 1).predict_rows(Floats(5), 2, out));
  EXPECT_REFUSED(ARGUMENT, "does not divide", trained(data, "", 1).predict_rows(Floats(5), 0, out));
}

}  // namespace
