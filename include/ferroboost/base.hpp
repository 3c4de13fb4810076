// Errors, spans and owning handles.

#ifndef FERROBOOST_BASE_HPP
#define FERROBOOST_BASE_HPP

#include <cstddef>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "../ferroboost.h"

namespace ferroboost {

// A failed call. what() is its message.
class Error : public std::runtime_error {
 public:
  Error(int status, const std::string &message) : std::runtime_error(message), status_(status) {}

  // One of the FERRO_ERROR_* codes.
  int status() const noexcept { return status_; }

 private:
  int status_;
};

// Throws unless `status`, the result of the C call just made, is FERRO_OK.
inline void check(int status) {
  if (status != FERRO_OK) throw Error(status, ferro_last_error());
}

// A borrowed array: a pointer and a length, any contiguous container, or a braced list in an argument.
template <class T>
class Span {
  template <class Container>
  using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;

 public:
  constexpr Span() noexcept = default;
  constexpr Span(T *data, size_t size) noexcept : data_(data), size_(size) {}
  constexpr Span(std::initializer_list<std::remove_const_t<T>> values) noexcept : Span(values.begin(), values.size()) {}
  template <class Container, class = std::enable_if_t<std::is_convertible_v<ElementOf<Container> (*)[], T (*)[]>>>
  constexpr Span(Container &&values) : Span(std::data(values), std::size(values)) {}

  constexpr T *data() const noexcept { return data_; }
  constexpr size_t size() const noexcept { return size_; }
  constexpr T &operator[](size_t at) const noexcept { return data_[at]; }
  constexpr T *begin() const noexcept { return data_; }
  constexpr T *end() const noexcept { return data_ + size_; }

 private:
  T *data_ = nullptr;
  size_t size_ = 0;
};

// Owns a C handle. An empty or moved-from one is NULL, so using it throws.
template <class C, void (*Free)(C *)>
class Handle {
 public:
  using Raw = C;

  Handle() noexcept = default;
  explicit Handle(C *owned) noexcept : raw_(owned) {}
  Handle(Handle &&other) noexcept : raw_(other.release()) {}
  Handle &operator=(Handle &&other) noexcept {
    Free(std::exchange(raw_, other.release()));
    return *this;
  }
  ~Handle() { Free(raw_); }

  C *get() noexcept { return raw_; }
  const C *get() const noexcept { return raw_; }
  [[nodiscard]] C *release() noexcept { return std::exchange(raw_, nullptr); }
  explicit operator bool() const noexcept { return raw_ != nullptr; }

 private:
  C *raw_ = nullptr;
};

namespace detail {

inline void require(bool holds, const char *message) {
  if (!holds) throw Error(FERRO_ERROR_ARGUMENT, message);
}

inline size_t product(std::initializer_list<size_t> lengths) {
  size_t result = 1;
  for (size_t length : lengths) {
    require(length == 0 || result <= SIZE_MAX / length, "the result has too many elements");
    result *= length;
  }
  return result;
}

// Calls a function whose last argument receives its result.
template <class Result, class Function, class... Arguments>
Result ask(Function function, Arguments... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

template <class Owner, class Function, class... Arguments>
Owner create(Function function, Arguments... arguments) {
  return Owner(ask<typename Owner::Raw *>(function, arguments...));
}

// Calls a function that ends in (out, capacity, needed): once for the length, and once for the elements.
template <class T, class Function, class... Arguments>
std::vector<T> collect(Function function, Arguments... arguments) {
  std::vector<T> result(ask<size_t>(function, arguments..., nullptr, size_t{0}));
  check(function(arguments..., result.data(), result.size(), nullptr));
  return result;
}

template <class Function, class... Arguments>
std::string collect_text(Function function, Arguments... arguments) {
  const std::vector<char> text = collect<char>(function, arguments...);
  return std::string(text.data(), text.size() - 1);
}

// C would silently stop reading at a NUL.
inline const char *c_string(const std::string &text) {
  require(text.find('\0') == std::string::npos, "a string holds a NUL character");
  return text.c_str();
}

inline std::vector<const char *> c_strings(Span<const std::string> texts) {
  std::vector<const char *> pointers;
  for (const std::string &text : texts) pointers.push_back(c_string(text));
  return pointers;
}

template <class Owner>
std::vector<const typename Owner::Raw *> raw_handles(Span<const Owner *const> owners) {
  std::vector<const typename Owner::Raw *> handles;
  for (const Owner *owner : owners) handles.push_back(owner ? owner->get() : nullptr);
  return handles;
}

// To C, an empty handle would mean that there is none, so it is refused with `message`.
template <class Owner>
const typename Owner::Raw *optional(const Owner *owner, const char *message) {
  require(!owner || owner->get(), message);
  return owner ? owner->get() : nullptr;
}

template <class T>
constexpr int element_type() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "elements are integers, floats or doubles");
  constexpr bool is_signed = std::is_signed_v<T>;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? FERRO_F32 : FERRO_F64;
  if (sizeof(T) == 1) return is_signed ? FERRO_I8 : FERRO_U8;
  if (sizeof(T) == 2) return is_signed ? FERRO_I16 : FERRO_U16;
  if (sizeof(T) == 4) return is_signed ? FERRO_I32 : FERRO_U32;
  return is_signed ? FERRO_I64 : FERRO_U64;
}

}  // namespace detail

inline std::string version() { return ferro_version(); }
inline std::string simd_level() { return detail::collect_text(ferro_simd_level); }

}  // namespace ferroboost

#endif  // FERROBOOST_BASE_HPP
