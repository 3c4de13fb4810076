// Workers that train one model together.

#ifndef FERROBOOST_GROUP_HPP
#define FERROBOOST_GROUP_HPP

#include "callbacks.hpp"

namespace ferroboost {

// Where a worker waits for its neighbour.
class Listener : public Handle<FerroListener, ferro_listener_free> {
 public:
  using Handle::Handle;

  explicit Listener(const std::string &at) : Handle(detail::ask<Raw *>(ferro_listener_new, detail::c_string(at))) {}

  std::string address() const { return detail::collect_text(ferro_listener_address, get()); }
};

// One worker's end of a group. All must make the same calls on it, on its shards and on their boosters.
class Group : public Handle<FerroGroup, ferro_group_free> {
 public:
  using Handle::Handle;

  // Keeps `all_reduce(Span<int64_t>)`, which replaces each value by its sum over the workers. It fails the group by
  // throwing. The exception goes no further, and the call that needed the sum throws FERRO_ERROR_GROUP.
  template <class AllReduce>
  Group(size_t own_rank, size_t workers, AllReduce all_reduce)
      : Handle(detail::ask<Raw *>(ferro_group_new, own_rank, workers, &call<AllReduce>,
                                  new AllReduce(std::move(all_reduce)), &detail::destroy<AllReduce>)) {}

  static Group join(const Listener &listener, size_t own_rank, const std::vector<std::string> &addresses,
                    const std::string &token, double timeout = 600) {
    return detail::create<Group>(ferro_group_join, listener.get(), own_rank, detail::c_strings(addresses).data(),
                                 addresses.size(), detail::c_string(token), timeout);
  }

  size_t rank() const { return detail::ask<size_t>(ferro_group_rank, get()); }
  size_t size() const { return detail::ask<size_t>(ferro_group_size, get()); }
  std::vector<uint8_t> gather(Span<const uint8_t> bytes) const {
    return detail::collect<uint8_t>(ferro_group_gather, get(), bytes.data(), bytes.size());
  }
  void fail(const std::string &message) const { check(ferro_group_fail(get(), detail::c_string(message))); }

 private:
  template <class AllReduce>
  static int call(int64_t *values, size_t len, void *all_reduce) noexcept {
    try {
      (*static_cast<AllReduce *>(all_reduce))(Span<int64_t>(values, len));
      return 0;
    } catch (...) {
      return 1;
    }
  }
};

}  // namespace ferroboost

#endif  // FERROBOOST_GROUP_HPP
