// Your own objectives, metrics and progress reports.

#ifndef FERROBOOST_CALLBACKS_HPP
#define FERROBOOST_CALLBACKS_HPP

#include "matrix.hpp"

namespace ferroboost {

// Stands for the training set where the number of a validation set is asked for.
inline constexpr size_t training_set = FERRO_TRAINING_SET;

// What your own objective or metric is given.
using Scored = FerroScored;

// What a progress callback asks for.
enum class Training { Continue, Stop };

// These carry callables into the library, and their exceptions round it: none may unwind through C.
namespace detail {

// A callback runs on the thread of the call that it ends, which finds its exception here.
inline thread_local std::exception_ptr thrown;

template <class Body>
int catching(Body body) noexcept {
  try {
    return body();
  } catch (...) {
    thrown = std::current_exception();
    return 1;
  }
}

// Calls a function that may run callbacks.
template <class Function, class... Arguments>
void relay(Function function, Arguments... arguments) {
  thrown = nullptr;
  const int status = function(arguments...);
  if (thrown) std::rethrow_exception(std::exchange(thrown, nullptr));
  check(status);
}

template <class Objective>
int call_objective(const Scored *at, double *gradients, double *hessians, void *objective) noexcept {
  return catching([&] {
    const size_t size = at->rows * at->outputs;
    (*static_cast<Objective *>(objective))(*at, Span<double>(gradients, size), Span<double>(hessians, size));
    return 0;
  });
}

template <class Metric>
int call_metric(const Scored *at, double *value, void *metric) noexcept {
  return catching([&] {
    *value = (*static_cast<Metric *>(metric))(*at);
    return 0;
  });
}

template <class Callable>
void destroy(void *callable) noexcept {
  delete static_cast<Callable *>(callable);
}

// The C handle owns the callables, so they follow it through moves and release().
template <class Function, class Raw, class Objective>
void set_objective(Function function, Raw *handle, Objective objective) {
  check(function(handle, &call_objective<Objective>, new Objective(std::move(objective)), &destroy<Objective>));
}

template <class Function, class Raw, class Metric>
void add_metric(Function function, Raw *handle, const std::string &name, bool higher_is_better, Metric metric) {
  const char *text = c_string(name);
  check(function(handle, text, higher_is_better, &call_metric<Metric>, new Metric(std::move(metric)),
                 &destroy<Metric>));
}

template <class Function, class Owner, class Progress>
void train_with_progress(Function function, Owner &owner, size_t rounds, Progress &progress) {
  auto stops = [&]() -> int {
    if constexpr (std::is_void_v<decltype(progress(std::as_const(owner)))>) {
      progress(std::as_const(owner));
      return 0;
    } else {
      return progress(std::as_const(owner)) == Training::Stop;
    }
  };
  using Stops = decltype(stops);
  const auto after_round = [](const typename Owner::Raw *, void *it) { return catching(*static_cast<Stops *>(it)); };
  relay(function, owner.get(), rounds, +after_round, &stops);
}

inline const FerroMatrix *optional_values(const Matrix *values) { return optional(values, "`values` is NULL"); }

}  // namespace detail

}  // namespace ferroboost

#endif  // FERROBOOST_CALLBACKS_HPP
