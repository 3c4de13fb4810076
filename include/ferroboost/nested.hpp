// Lists and named fields of nodes or of matrices.

#ifndef FERROBOOST_NESTED_HPP
#define FERROBOOST_NESTED_HPP

#include <optional>

#include "base.hpp"

namespace ferroboost {

// An argument that borrows one handle, a braced list of them, or named ones: `x`, `{x, {y, z}}`, `{{"x", x}, {"y", y}}`.
// `std::nullopt` is one that is absent. It is meant to last for one call, as the handles in it may be temporaries.
template <class Owner>
class Nested {
 public:
  Nested(const Owner &leaf) : leaf_(leaf.get()) { detail::require(leaf_, "a nested handle is NULL"); }
  Nested(std::nullopt_t) {}
  Nested(std::string name, Nested value) : Nested(std::move(value)) {
    detail::require(!name_, "a field has two names; put the inner field in a list of its own");
    name_ = std::move(name);
  }
  Nested(std::initializer_list<Nested> parts) : Nested(std::vector<Nested>(parts)) {}
  Nested(std::vector<Nested> parts) : is_several_(true), parts_(std::move(parts)) {}

  // Its C form: JSON, and the handles that the numbers in that stand for.
  struct Spelled {
    std::string nesting;
    std::vector<const typename Owner::Raw *> handles;
  };

  Spelled spell() const {
    Spelled out;
    if (name_) {
      Nested(std::vector<Nested>(1, *this)).write(out);
    } else {
      write(out);
    }
    return out;
  }

 private:
  void write(Spelled &out) const {
    if (!is_several_) {
      out.nesting += leaf_ ? std::to_string(out.handles.size()) : "null";
      if (leaf_) out.handles.push_back(leaf_);
      return;
    }
    const bool has_names = !parts_.empty() && parts_[0].name_;
    out.nesting += has_names ? '{' : '[';
    for (const Nested &part : parts_) {
      detail::require(part.name_.has_value() == has_names, "a list has names for only some of its parts");
      if (&part != parts_.data()) out.nesting += ',';
      if (has_names) write_name(*part.name_, out.nesting);
      part.write(out);
    }
    out.nesting += has_names ? '}' : ']';
  }

  static void write_name(const std::string &name, std::string &out) {
    out += '"';
    for (char letter : name) {
      if (letter == '"' || letter == '\\') out += '\\';
      out += letter;
    }
    out += "\":";
  }

  const typename Owner::Raw *leaf_ = nullptr;
  std::optional<std::string> name_;
  bool is_several_ = false;
  std::vector<Nested> parts_;
};

// A result that owns one handle, a list of results, or named ones.
template <class Owner>
class NestedResult {
 public:
  // From JSON that the library wrote, whose leaves are indices into `leaves`.
  NestedResult(const std::string &nesting, std::vector<Owner> leaves) {
    const char *next = nesting.c_str();
    read(next, leaves);
  }

  // The one handle that it is. That is empty for the gradient of an input that gets none.
  const Owner &operator*() const {
    if (!parts_.empty()) throw Error(FERRO_ERROR_SHAPE, "the result is not one value");
    return leaf_;
  }
  const Owner *operator->() const { return &**this; }

  // The number of its items or fields; 0 if it is one handle.
  size_t size() const noexcept { return parts_.size(); }
  // The names of its fields, if it has any.
  const std::vector<std::string> &names() const noexcept { return names_; }

  const NestedResult &operator[](size_t at) const {
    if (at >= size()) throw Error(FERRO_ERROR_SHAPE, "the result has no item " + std::to_string(at));
    return parts_[at];
  }
  const NestedResult &operator[](const std::string &name) const {
    for (size_t at = 0; at < names_.size(); ++at) {
      if (names_[at] == name) return parts_[at];
    }
    throw Error(FERRO_ERROR_SHAPE, "the result has no field `" + name + "`");
  }

 private:
  NestedResult() = default;

  // The text has no spaces, no empty list and no escapes but of quotes and backslashes.
  void read(const char *&next, std::vector<Owner> &leaves) {
    if (*next != '[' && *next != '{') {
      size_t index = 0;
      while (*next >= '0' && *next <= '9') index = 10 * index + static_cast<size_t>(*next++ - '0');
      leaf_ = std::move(leaves.at(index));
      return;
    }
    const bool has_names = *next++ == '{';
    do {
      if (has_names) names_.push_back(read_name(next));
      parts_.push_back(NestedResult());
      parts_.back().read(next, leaves);
    } while (*next++ == ',');
  }

  static std::string read_name(const char *&next) {
    std::string name;
    for (++next; *next != '"'; ++next) name += *next == '\\' ? *++next : *next;
    next += 2;
    return name;
  }

  Owner leaf_;
  std::vector<std::string> names_;
  std::vector<NestedResult> parts_;
};

}  // namespace ferroboost

#endif  // FERROBOOST_NESTED_HPP
