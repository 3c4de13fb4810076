// Threads that train as a group, over their own all-reduce and over TCP on the loopback address.

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "null_probe.hpp"

namespace {

const std::string kToken = "sixteen or more bytes", kParams = "subsample=0.7 seed=5";
constexpr double kTimeout = 60;

// An all-reduce among threads.
class Meeting {
 public:
  explicit Meeting(size_t size) : size_(size) {}

  void all_reduce(Span<int64_t> values) {
    std::unique_lock lock(mutex_);
    sums_.resize(values.size());
    for (size_t at = 0; at < values.size(); ++at) sums_[at] += static_cast<uint64_t>(values[at]);
    const size_t turn = arrivals_++ / size_;
    if (arrivals_ % size_ == 0) result_ = std::exchange(sums_, {}), all_here_.notify_all();
    if (!all_here_.wait_for(lock, std::chrono::duration<double>(kTimeout), [&] { return arrivals_ / size_ > turn; })) {
      throw std::runtime_error("a worker did not come");
    }
    std::copy(result_.begin(), result_.end(), values.begin());
  }

 private:
  const size_t size_;
  size_t arrivals_ = 0;
  std::vector<uint64_t> sums_, result_;
  std::mutex mutex_;
  std::condition_variable all_here_;
};

enum class Transport { Callback, Tcp };
using Messages = std::vector<std::string>;

// Runs `work` on each of `size` threads, and gives what each threw, or "".
Messages in_group(Transport transport, size_t size, const std::function<void(const Group &)> &work) {
  Meeting meeting(size);
  std::vector<Listener> listeners;
  Messages addresses, failures(size);
  for (size_t rank = 0; rank < size; ++rank) addresses.push_back(listeners.emplace_back("127.0.0.1:0").address());
  std::vector<std::thread> threads;
  for (size_t rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      try {
        const auto all_reduce = [&](Span<int64_t> values) { meeting.all_reduce(values); };
        work(transport == Transport::Tcp ? Group::join(listeners[rank], rank, addresses, kToken, kTimeout)
                                         : Group(rank, size, all_reduce));
      } catch (const std::exception &failure) {
        failures[rank] = failure.what();
      }
    });
  }
  for (std::thread &thread : threads) thread.join();
  return failures;
}

testing::AssertionResult all_say(const Messages &messages, const std::string &words) {
  for (const std::string &message : messages) {
    if (message.find(words) == std::string::npos) return testing::AssertionFailure() << "one says: " << message;
  }
  return testing::AssertionSuccess();
}

// A worker's rows. The later ranks have more.
Table part_of(const Table &table, const Group &group) {
  const auto start = [&](size_t rank) { return table.rows() * rank * rank / (group.size() * group.size()); };
  const size_t first = start(group.rank()), last = start(group.rank() + 1);
  return {table.cols, Doubles(table.x.data() + first * table.cols, table.x.data() + last * table.cols),
          Floats(table.y.data() + first, table.y.data() + last)};
}

Dataset shard_of(const Table &own, const Group &group, const std::string &params = "",
                 const Dataset *reference = nullptr) {
  DatasetBuilder builder = DatasetBuilder::for_shard(own.rows(), own.cols, group, params, reference);
  if (!reference) builder.sample(own.matrix());
  builder.push(own.matrix());
  return own.labelled(builder.finish());
}

class Groups : public testing::TestWithParam<Transport> {
 protected:
  const Table table_ = random_table(900, 4, 1);
};

TEST_P(Groups, GatherInOrderOfRank) {
  const auto work = [](const Group &group) {
    EXPECT_EQ(group.gather(Bytes(group.rank(), static_cast<uint8_t>(group.rank()))), (Bytes{1, 2, 2}));
  };
  EXPECT_EQ(in_group(GetParam(), 3, work), Messages(3));
}

TEST_P(Groups, TrainAndValidateToOneMachinesBytes) {
  const Table held = random_table(200, 4, 2);
  const auto run = [](const Dataset &train, const Dataset &valid) {
    Booster booster(train, kParams);
    booster.add_validation(valid);
    booster.train(6);
    return std::pair(booster.model().to_buffer(), booster.curves().at(0).values);
  };
  const Dataset whole = table_.dataset();
  const auto expected = run(whole, held.binned_like(whole));
  for (size_t size = 1; size <= 3; ++size) {
    const auto work = [&](const Group &group) {
      const Dataset train = shard_of(part_of(table_, group), group);
      EXPECT_EQ((Sizes{train.first_row(), train.all_rows(), train.group().size()}),
                (Sizes{900 * group.rank() * group.rank() / (size * size), 900, size}));
      EXPECT_EQ(run(train, shard_of(part_of(held, group), group, "", &train)), expected);
    };
    EXPECT_EQ(in_group(GetParam(), size, work), Messages(size));
  }
}

TEST_P(Groups, TakeShardsFromBatches) {
  const Bytes expected = trained(table_.dataset(), kParams, 4).to_buffer();
  const auto work = [&](const Group &group) {
    const Table own = part_of(table_, group);
    const auto next = [&](size_t index) { return index ? std::nullopt : std::optional(Batch(own.matrix(), own.y)); };
    EXPECT_EQ(trained(dataset_from_batches(next, "", nullptr, &group), kParams, 4).to_buffer(), expected);
  };
  EXPECT_EQ(in_group(GetParam(), 2, work), Messages(2));
}

TEST_P(Groups, ResumeACheckpointOnAnotherNumberOfWorkers) {
  Bytes stored;
  const auto start = [&](const Group &group) {
    Booster booster(shard_of(part_of(table_, group), group), kParams);
    booster.train(3);
    const Checkpoint checkpoint = booster.checkpoint();
    if (group.rank() == 0) stored = checkpoint.to_buffer();
  };
  const auto go_on = [&](const Group &group) {
    Booster booster = Booster::resume(Checkpoint::from_buffer(stored), shard_of(part_of(table_, group), group));
    booster.train(3);
    EXPECT_EQ(booster.model().to_buffer(), trained(table_.dataset(), kParams, 6).to_buffer());
  };
  ASSERT_EQ(in_group(GetParam(), 3, start), Messages(3));
  EXPECT_EQ(in_group(GetParam(), 2, go_on), Messages(2));
}

TEST_P(Groups, TellEveryWorkerOfOneThatDiffers) {
  const auto with_odd = [&](const Table &odd, const std::string &for_bins, const std::string &for_training = "") {
    return in_group(GetParam(), 3, [&](const Group &group) {
      const bool is_odd = group.rank() == 1;
      trained(shard_of(is_odd ? odd : table_, group, is_odd ? for_bins : ""), is_odd ? for_training : "", 2);
    });
  };
  EXPECT_TRUE(all_say(with_odd(random_table(50, 3, 3), ""), "worker 1 has 3 columns"));
  EXPECT_TRUE(all_say(with_odd(Table{4, {}, {}}, ""), "worker 1 of 3 has no rows"));
  EXPECT_TRUE(all_say(with_odd(table_, "max_bins=9"), "worker 1 has max_bins=9"));
  EXPECT_TRUE(all_say(with_odd(table_, "max_bin=9"), "unknown parameter `max_bin`"));
  EXPECT_TRUE(all_say(with_odd(table_, "", "seed=3"), "worker 1 has seed=3"));
  EXPECT_TRUE(all_say(with_odd(table_, "", "sed=3"), "unknown parameter `sed`"));
}

TEST_P(Groups, PassOnAWorkersOwnFailure) {
  const auto work = [&](const Group &group) {
    Booster booster(shard_of(table_, group));
    booster.train(2);
    if (group.rank() == 2) group.fail("the power is going");
    booster.train(2);
  };
  EXPECT_TRUE(all_say(in_group(GetParam(), 3, work), "worker 2 failed: the power is going"));
}

INSTANTIATE_TEST_SUITE_P(Over, Groups, testing::Values(Transport::Callback, Transport::Tcp),
                         [](const auto &it) { return it.param == Transport::Tcp ? "Tcp" : "Callback"; });

TEST(Group, AWorkerThatLeavesEndsTheOthersWait) {
  const Table table = random_table(100, 2, 4);
  const Messages failures = in_group(Transport::Tcp, 2, [&](const Group &group) {
    Booster booster(shard_of(table, group));
    booster.train(1);
    if (group.rank() == 0) booster.train(1);
  });
  EXPECT_TRUE(all_say({failures[0]}, "worker 0 lost touch with a neighbour"));
  EXPECT_EQ(failures[1], "");
}

TEST(Group, AFailingAllReduceEndsTheGroupAndIsReleased) {
  auto calls = std::make_shared<int>(0);
  const Group group(0, 2, [calls](Span<int64_t>) { throw std::range_error(std::to_string(++*calls)); });
  EXPECT_REFUSED(GROUP, "its callback returned 1", group.gather({1}));
  EXPECT_REFUSED(GROUP, "its callback returned 1", group.gather({1}));
  EXPECT_REFUSED(ARGUMENT, "no rank 2 among 2", Group(2, 2, [calls](Span<int64_t>) {}));
  EXPECT_EQ(std::pair(*calls, calls.use_count()), std::pair(1, 1L));
}

TEST(Group, JoiningIsRefusedOrTimesOut) {
  const Listener own("127.0.0.1:0"), silent("127.0.0.1:0");
  const Messages addresses{own.address(), silent.address()};
  EXPECT_EQ(own.address().rfind("127.0.0.1:", 0), 0u);
  EXPECT_REFUSED(GROUP, "can't listen at " + own.address(), Listener(own.address()));
  EXPECT_REFUSED(ARGUMENT, "a port", Listener("127.0.0.1"));
  EXPECT_REFUSED(ARGUMENT, "no rank 2 among 2", Group::join(own, 2, addresses, kToken));
  EXPECT_REFUSED(ARGUMENT, "16 or more", Group::join(own, 0, addresses, "short"));
  EXPECT_REFUSED(ARGUMENT, "`timeout` is inf", Group::join(own, 0, addresses, kToken, kInfinity));
  EXPECT_REFUSED(GROUP, "timed out", Group::join(own, 0, addresses, kToken, 0.05));
}

const MoreProbes kProbes([](NullProbe &probe_) {
  const Dataset data = random_table(2, 2, 5).dataset();
  const Group group = data.group();
  const Listener listener("127.0.0.1:0");
  const std::string address = listener.address();
  const char *addresses[] = {address.c_str()};
  const FerroAllReduce all_reduce = [](int64_t *, size_t, void *) { return 0; };
  const FerroRelease release = [](void *) {};
  uint8_t bytes[2] = {};
  char text[32];
  size_t size;
  PROBE(ferro_listener_new, "127.0.0.1:0", Out<Listener>());
  PROBE(ferro_listener_address, listener.get(), text, sizeof text, &size);
  PROBE(ferro_listener_free, nullptr);
  PROBE(ferro_group_new, 0, 1, all_reduce, &size, release, Out<Group>());
  PROBE(ferro_group_join, listener.get(), 0, addresses, 1, kToken.c_str(), 1.0, Out<Group>());
  PROBE(ferro_group_rank, group.get(), &size);
  PROBE(ferro_group_size, group.get(), &size);
  PROBE(ferro_group_gather, group.get(), bytes, 1, bytes + 1, 1, &size);
  PROBE(ferro_group_fail, group.get(), "");
  PROBE(ferro_group_free, nullptr);
  PROBE(ferro_dataset_group, data.get(), Out<Group>());
  PROBE(ferro_dataset_first_row, data.get(), &size);
  PROBE(ferro_dataset_all_rows, data.get(), &size);
  PROBE(ferro_dataset_builder_for_shard, 2, 2, data.get(), group.get(), "", Out<DatasetBuilder>());
});

}  // namespace
