// Passes NULL for each pointer argument of a function. The names of both come from the header.

#pragma once

#include <algorithm>
#include <map>
#include <sstream>

#include "support.hpp"

using Names = std::vector<std::string>;

inline std::string last_word(const std::string &text) { return text.substr(text.find_last_of(" *") + 1); }

// The argument names of each function that takes a pointer.
inline std::map<std::string, Names> declared_functions() {
  const Bytes header = read_file(FERROBOOST_HEADER);
  std::istringstream lines(std::string(header.begin(), header.end()));
  std::stringstream code;
  for (std::string line; std::getline(lines, line);) code << line.substr(0, line.find("//")) << ' ';
  std::map<std::string, Names> functions;
  for (std::string statement; std::getline(code, statement, ';');) {
    const size_t open = statement.find('(');
    const std::string name = last_word(statement.substr(0, open));
    if (name.rfind("ferro_", 0) != 0 || statement.find('*', open) == std::string::npos) continue;
    std::istringstream arguments(statement.substr(open + 1, statement.rfind(')') - open - 1));
    for (std::string argument; std::getline(arguments, argument, ',');) functions[name].push_back(last_word(argument));
  }
  return functions;
}

// Receives handles from C, and frees them.
template <class Owner>
struct Out {
  typename Owner::Raw *raw = nullptr;

  ~Out() { Owner discarded(raw); }
  operator typename Owner::Raw **() {
    Owner discarded(std::exchange(raw, nullptr));
    return &raw;
  }
};

template <size_t... Places, class Function, class... Values>
int call_with_null_at(size_t nulled, std::index_sequence<Places...>, Function function, Values... values) {
  return function((Places == nulled ? Values{} : values)...);
}

class NullProbe {
 public:
  // Calls `function` with NULL for each pointer among `arguments` in turn, and then with them all as they are.
  template <class... Parameters, class... Arguments>
  void operator()(const std::string &name, int (*function)(Parameters...), Arguments &&...arguments) {
    probe(name, {std::is_pointer_v<Parameters>...}, [&](size_t nulled) {
      const auto places = std::index_sequence_for<Parameters...>();
      return call_with_null_at(nulled, places, function, static_cast<Parameters>(arguments)...);
    });
  }

  template <class Raw>
  void operator()(const std::string &name, void (*free)(Raw *), std::nullptr_t) {
    EXPECT_EQ(printed_by([&] { free(nullptr); }), "") << name;
    unprobed_.erase(name);
  }

  // Says that the functions whose names begin with `prefix` accept NULL as `argument`.
  void allow_null(const std::string &prefix, const std::string &argument) { optional_.emplace(argument, prefix); }

  const std::map<std::string, Names> &unprobed() const { return unprobed_; }

 private:
  bool may_be_null(const std::string &function, const std::string &argument) const {
    const auto [first, last] = optional_.equal_range(argument);
    return std::any_of(first, last, [&](const auto &allowed) { return function.rfind(allowed.second, 0) == 0; });
  }

  void probe(const std::string &name, const std::vector<bool> &is_pointer, const std::function<int(size_t)> &call) {
    const Names arguments = unprobed_.at(name);
    ASSERT_EQ(arguments.size(), is_pointer.size()) << name;
    for (size_t at = 0; at < arguments.size(); ++at) {
      if (!is_pointer[at]) continue;
      if (name == "ferro_query_new" && arguments[at] == "params") {
        // NULL is "", which names no ranking objective.
        EXPECT_REFUSED(PARAMETER, "does not rank", check(call(at)));
      } else if (may_be_null(name, arguments[at])) {
        EXPECT_EQ(call(at), FERRO_OK) << name << " without " << arguments[at];
      } else {
        EXPECT_REFUSED(ARGUMENT, "`" + arguments[at] + "` is NULL", check(call(at))) << name;
      }
    }
    EXPECT_EQ(call(arguments.size()), FERRO_OK) << name << ": " << ferro_last_error();
    unprobed_.erase(name);
  }

  std::map<std::string, Names> unprobed_ = declared_functions();
  std::multimap<std::string, std::string> optional_;
};

#define PROBE(function, ...) probe_(#function, function, __VA_ARGS__)

using ProbeGroup = void (*)(NullProbe &probe_);

inline std::vector<ProbeGroup> &probe_groups() {
  static std::vector<ProbeGroup> groups;
  return groups;
}

// A constant of this type adds another file's probes to those of null_test.cpp.
struct MoreProbes {
  explicit MoreProbes(ProbeGroup group) { probe_groups().push_back(group); }
};
