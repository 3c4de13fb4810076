// The nodes of graphs: the built-in ones, and your own.

#ifndef FERROBOOST_MODULE_HPP
#define FERROBOOST_MODULE_HPP

#include <algorithm>
#include <array>

#include "callbacks.hpp"
#include "model.hpp"

namespace ferroboost {

// What your own module is applied to, and the row-major arrays in that.
using ModuleCall = FerroModuleCall;
using Array = FerroArray;

namespace detail {

// Whether `Own` has the member that `Of` names.
template <class Own, template <class> class Of, class = void>
struct Has : std::false_type {};
template <class Own, template <class> class Of>
struct Has<Own, Of, std::void_t<Of<Own>>> : std::true_type {};

template <class Own>
using ConstantInputsOf = decltype(Own::constant_inputs);
template <class Own>
using AbsOf = decltype(&Own::abs_forward);
template <class Own>
using SaveOf = decltype(&Own::save);

// Calls `body` on the module behind `user_data`.
template <class Own, class Body>
int on_own(void *user_data, Body body) noexcept {
  return catching([&] {
    body(*static_cast<Own *>(user_data));
    return 0;
  });
}

}  // namespace detail

// The C table of a class of your own modules, whose members are named as the table's are:
//
//   static constexpr const char *name;  static constexpr size_t min_inputs, max_inputs;
//   std::array<size_t, 2> output_shape(const ModuleCall &);
//   void forward(const ModuleCall &);
//   void backward(const ModuleCall &, const double *gradient, const Array *inputs, const Array *parameters);
//
// It may also have `constant_inputs`, and either pair of these:
//
//   void abs_forward(const ModuleCall &, const Array *input_reaches, double *reach);
//   void abs_backward(const ModuleCall &, const double *curvature, const Array *inputs);
//   std::vector<uint8_t> save();
//   static Own load(Span<const uint8_t>);
//
// What they throw comes out of the call that ran them.
template <class Own>
const FerroModuleType *module_type() {
  static const FerroModuleType type = [] {
    using detail::on_own;
    FerroModuleType it{};
    it.size = sizeof it;
    it.name = Own::name;
    it.min_inputs = Own::min_inputs;
    it.max_inputs = Own::max_inputs;
    it.destroy = &detail::destroy<Own>;
    it.output_shape = [](void *data, const ModuleCall *call, size_t *shape) {
      return on_own<Own>(data, [&](Own &own) {
        const std::array<size_t, 2> given = own.output_shape(*call);
        std::copy(given.begin(), given.end(), shape);
      });
    };
    it.forward = [](void *data, const ModuleCall *call) {
      return on_own<Own>(data, [&](Own &own) { own.forward(*call); });
    };
    it.backward = [](void *data, const ModuleCall *call, const double *gradient, const Array *inputs,
                     const Array *parameters) {
      return on_own<Own>(data, [&](Own &own) { own.backward(*call, gradient, inputs, parameters); });
    };
    if constexpr (detail::Has<Own, detail::ConstantInputsOf>::value) it.constant_inputs = Own::constant_inputs;
    if constexpr (detail::Has<Own, detail::AbsOf>::value) {
      it.abs_forward = [](void *data, const ModuleCall *call, const Array *reaches, double *reach) {
        return on_own<Own>(data, [&](Own &own) { own.abs_forward(*call, reaches, reach); });
      };
      it.abs_backward = [](void *data, const ModuleCall *call, const double *curvature, const Array *inputs) {
        return on_own<Own>(data, [&](Own &own) { own.abs_backward(*call, curvature, inputs); });
      };
    }
    if constexpr (detail::Has<Own, detail::SaveOf>::value) {
      it.save = [](void *data, uint8_t *out, size_t capacity, size_t *needed) {
        return on_own<Own>(data, [&](Own &own) {
          const std::vector<uint8_t> bytes = own.save();
          *needed = bytes.size();
          if (bytes.size() <= capacity) std::copy(bytes.begin(), bytes.end(), out);
        });
      };
      it.load = [](void *, const uint8_t *bytes, size_t len, void **data) {
        return detail::catching([&] {
          *data = new Own(Own::load(Span<const uint8_t>(bytes, len)));
          return 0;
        });
      };
    }
    return it;
  }();
  return &type;
}

// A node for graphs. Graphs share it with its handles, and two handles to one module are equal.
class Module : public Handle<FerroModule, ferro_module_free> {
 public:
  using Handle::Handle;

  static Module input() { return detail::create<Module>(ferro_module_input); }
  static Module booster(const std::string &params = "") {
    return detail::create<Module>(ferro_module_booster, detail::c_string(params));
  }
  static Module booster_from_model(const Model &model, const std::string &params = "") {
    return detail::create<Module>(ferro_module_booster_from_model, model.get(), detail::c_string(params));
  }
  static Module linear(const Matrix &weights, const Matrix *bias = nullptr) {
    detail::require(!bias || bias->get(), "`bias` is NULL");
    return detail::create<Module>(ferro_module_linear, weights.get(), bias ? bias->get() : nullptr);
  }
  static Module activation(const std::string &function) {
    return detail::create<Module>(ferro_module_activation, detail::c_string(function));
  }
  static Module add() { return detail::create<Module>(ferro_module_add); }
  static Module mul() { return detail::create<Module>(ferro_module_mul); }
  static Module concat() { return detail::create<Module>(ferro_module_concat); }
  static Module dot() { return detail::create<Module>(ferro_module_dot); }
  static Module gather() { return detail::create<Module>(ferro_module_gather); }
  static Module propagate(size_t steps, double alpha) {
    return detail::create<Module>(ferro_module_propagate, steps, alpha);
  }
  static Module loss(const std::string &params = "") {
    return detail::create<Module>(ferro_module_loss, detail::c_string(params));
  }
  static Module gaussian_nll() { return detail::create<Module>(ferro_module_gaussian_nll); }

  // Keeps `own`, whose class is as module_type() describes.
  template <class Own>
  static Module custom(Own own, Span<const Matrix *const> parameters = {}) {
    const auto handles = detail::raw_handles(parameters);
    return detail::create<Module>(ferro_module_custom, module_type<Own>(), new Own(std::move(own)), handles.data(),
                                  handles.size());
  }

  // Another handle to the same module.
  Module clone() const { return detail::create<Module>(ferro_module_clone, get()); }
  uint64_t id() const { return detail::ask<uint64_t>(ferro_module_id, get()); }
  friend bool operator==(const Module &a, const Module &b) { return a.id() == b.id(); }
  friend bool operator!=(const Module &a, const Module &b) { return !(a == b); }

  std::string kind() const { return detail::collect_text(ferro_module_kind, get()); }
  std::string name() const { return detail::collect_text(ferro_module_name, get()); }
  void set_name(const std::string &text) { check(ferro_module_set_name(get(), detail::c_string(text))); }
  bool is_frozen() const { return detail::ask<int>(ferro_module_is_frozen, get()) != 0; }
  void set_frozen(bool frozen) { check(ferro_module_set_frozen(get(), frozen)); }
  Model model() const { return detail::create<Model>(ferro_module_model, get()); }

  size_t parameter_count() const { return detail::ask<size_t>(ferro_module_parameter_count, get()); }
  Matrix parameter(size_t at) const { return detail::create<Matrix>(ferro_module_parameter, get(), at); }
  Matrix parameter_gradient(size_t at) const {
    return detail::create<Matrix>(ferro_module_parameter_gradient, get(), at);
  }
  void set_parameter(size_t at, const Matrix &values) { check(ferro_module_set_parameter(get(), at, values.get())); }
  void zero_grad() { check(ferro_module_zero_grad(get())); }

  void set_mask(Span<const uint8_t> mask) { check(ferro_module_set_mask(get(), mask.data(), mask.size())); }
  void set_weights(Span<const float> weights) {
    check(ferro_module_set_weights(get(), weights.data(), weights.size()));
  }
  void set_query_ids(Span<const uint64_t> ids) { check(ferro_module_set_query_ids(get(), ids.data(), ids.size())); }
  void set_positions(Span<const uint32_t> positions) {
    check(ferro_module_set_positions(get(), positions.data(), positions.size()));
  }
};

}  // namespace ferroboost

#endif  // FERROBOOST_MODULE_HPP
