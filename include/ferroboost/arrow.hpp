// Frames: named columns, from Arrow or from plain arrays.

#ifndef FERROBOOST_ARROW_HPP
#define FERROBOOST_ARROW_HPP

#include "dataset.hpp"
#include "model.hpp"

namespace ferroboost {

// Named columns of numbers or categories. What they view must stay valid and unchanged for as long as the frame, or a
// matrix from it, is used.
class Frame : public Handle<FerroFrame, ferro_frame_free> {
 public:
  using Handle::Handle;

  Frame() : Handle(detail::ask<Raw *>(ferro_frame_new)) {}
  Frame(const ArrowSchema &schema, const ArrowArray &array) : Frame() { add_arrow(schema, array); }
  explicit Frame(ArrowArrayStream &stream) : Frame() { add_arrow_stream(stream); }

  template <class T>
  void add_view(const std::string &name, const T *values, size_t rows, size_t stride = 1) {
    check(ferro_frame_add_view(get(), detail::c_string(name), values, detail::element_type<T>(), rows, stride));
  }
  void add_arrow(const ArrowSchema &schema, const ArrowArray &array) {
    check(ferro_frame_add_arrow(get(), &schema, &array));
  }
  void add_arrow_stream(ArrowArrayStream &stream) { check(ferro_frame_add_arrow_stream(get(), &stream)); }
  void remove_column(size_t col) { check(ferro_frame_remove_column(get(), col)); }

  size_t rows() const { return detail::ask<size_t>(ferro_frame_rows, get()); }
  size_t cols() const { return detail::ask<size_t>(ferro_frame_cols, get()); }
  std::string column_name(size_t col) const { return detail::collect_text(ferro_frame_column_name, get(), col); }
  std::vector<double> column_values(size_t col) const {
    std::vector<double> values(rows());
    check(ferro_frame_column_values(get(), col, values.data(), values.size(), nullptr));
    return values;
  }

  Dataset to_dataset(const std::string &params = "") const {
    return detail::create<Dataset>(ferro_frame_to_dataset, get(), nullptr, detail::c_string(params));
  }
  Dataset to_dataset(const Dataset &reference, const std::string &params = "") const {
    // To C, an empty reference would mean that there is none.
    detail::require(reference.get(), "`reference` is NULL");
    return detail::create<Dataset>(ferro_frame_to_dataset, get(), reference.get(), detail::c_string(params));
  }
  Dataset to_dataset_for_model(const Model &model, const std::string &params = "") const {
    return detail::create<Dataset>(ferro_frame_to_dataset_for_model, get(), model.get(), detail::c_string(params));
  }
  Matrix to_matrix(const Model &model, const std::string &params = "") const {
    return detail::create<Matrix>(ferro_frame_to_matrix, get(), model.get(), detail::c_string(params));
  }
};

}  // namespace ferroboost

#endif  // FERROBOOST_ARROW_HPP
