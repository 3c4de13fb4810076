// The bins of one feature.

#ifndef FERROBOOST_BIN_MAPPER_HPP
#define FERROBOOST_BIN_MAPPER_HPP

#include "base.hpp"

namespace ferroboost {

enum class BinKind { Numeric = FERRO_NUMERIC, Categorical = FERRO_CATEGORICAL };

struct BinSettings {
  BinKind kind = BinKind::Numeric;
  size_t max_bins = 255;
  size_t min_bin_rows = 1;
  size_t min_split_rows = 1;
};

// The bins of one feature.
class BinMapper : public Handle<FerroBinMapper, ferro_bin_mapper_free> {
 public:
  using Handle::Handle;

  // `values` holds at least those of the `sample_rows` rows that are not 0.
  static BinMapper fit(Span<const double> values, size_t sample_rows, const BinSettings &settings = {}) {
    return detail::create<BinMapper>(ferro_bin_mapper_fit, values.data(), values.size(), sample_rows,
                                     static_cast<int>(settings.kind), settings.max_bins, settings.min_bin_rows,
                                     settings.min_split_rows);
  }
  static BinMapper load(const std::string &path) {
    return detail::create<BinMapper>(ferro_bin_mapper_load, detail::c_string(path));
  }
  static BinMapper from_buffer(Span<const uint8_t> bytes) {
    return detail::create<BinMapper>(ferro_bin_mapper_from_buffer, bytes.data(), bytes.size());
  }
  static size_t max_bytes(size_t bins) noexcept { return ferro_bin_mapper_max_bytes(bins); }

  BinMapper copy() const { return detail::create<BinMapper>(ferro_bin_mapper_copy, get()); }
  size_t bin(double value) const { return detail::ask<size_t>(ferro_bin_mapper_bin, get(), value); }
  double value(size_t bin) const { return detail::ask<double>(ferro_bin_mapper_value, get(), bin); }
  size_t bin_count() const { return detail::ask<size_t>(ferro_bin_mapper_bin_count, get()); }
  BinKind kind() const { return static_cast<BinKind>(detail::ask<int>(ferro_bin_mapper_kind, get())); }
  size_t default_bin() const { return detail::ask<size_t>(ferro_bin_mapper_default_bin, get()); }
  double sparse_rate() const { return detail::ask<double>(ferro_bin_mapper_sparse_rate, get()); }
  bool is_trivial() const { return detail::ask<int>(ferro_bin_mapper_is_trivial, get()) != 0; }
  bool is_aligned(const BinMapper &other) const {
    return detail::ask<int>(ferro_bin_mapper_is_aligned, get(), other.get()) != 0;
  }
  std::string info() const { return detail::collect_text(ferro_bin_mapper_info, get()); }
  void save(const std::string &path) const { check(ferro_bin_mapper_save(get(), detail::c_string(path))); }
  std::vector<uint8_t> to_buffer() const { return detail::collect<uint8_t>(ferro_bin_mapper_to_buffer, get()); }
};

}  // namespace ferroboost

#endif  // FERROBOOST_BIN_MAPPER_HPP
