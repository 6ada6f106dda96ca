// The operators that apply an optimizer's rule to one weight or to several. They return the new weights, and
// write their states.
#include <algorithm>

#include "base/limits.h"
#include "ops/optimizer/rules.h"

namespace ebb {
namespace {

using P = UpdateParams;

// ---- Parameters

// A parameter's name, its default, and its field, which is the one of the five that is not null.
struct Option {
  constexpr Option() = default;
  constexpr Option(const char* key, double P::* field, const char* fallback = nullptr)
      : name(key), default_text(fallback), real(field) {}
  constexpr Option(const char* key, int P::* field, const char* fallback = nullptr)
      : name(key), default_text(fallback), integer(field) {}
  constexpr Option(const char* key, bool P::* field, const char* fallback)
      : name(key), default_text(fallback), flag(field) {}
  constexpr Option(const char* key, Reals P::* field) : name(key), reals(field) {}
  constexpr Option(const char* key, Dims P::* field) : name(key), integers(field) {}

  void declare(Definition<P>& definition) const {
    if (real != nullptr) definition.param(name, real, default_text);
    if (integer != nullptr) definition.param(name, integer, default_text);
    if (flag != nullptr) definition.param(name, flag, default_text);
    if (reals != nullptr) definition.param(name, reals);
    if (integers != nullptr) definition.param(name, integers);
  }

  void check(const P& p) const {
    if (reals == nullptr && integers == nullptr) return;
    const size_t entries = reals != nullptr ? (p.*reals).size() : (p.*integers).size();
    require(entries == static_cast<size_t>(p.count), "{} has {} entries for {} weights", name, entries,
            p.count);
  }

  const char* name = nullptr;
  const char* default_text = nullptr;
  double P::* real = nullptr;
  int P::* integer = nullptr;
  bool P::* flag = nullptr;
  Reals P::* reals = nullptr;
  Dims P::* integers = nullptr;
};

constexpr Option lr{"lr", &P::lr};
constexpr Option wd{"wd", &P::wd, "0"};
constexpr Option momentum{"momentum", &P::momentum, "0"};
constexpr Option rescale{"rescale_grad", &P::rescale_grad, "1"};
constexpr Option clip{"clip_gradient", &P::clip_gradient, "-1"};
constexpr Option clip_weights{"clip_weights", &P::clip_weights, "-1"};
constexpr Option lazy{"lazy_update", &P::lazy_update, "1"};
constexpr Option beta1{"beta1", &P::beta1, "0.899999976"};
constexpr Option beta2{"beta2", &P::beta2, "0.999000013"};
constexpr Option gamma1{"gamma1", &P::beta1, "0.949999988"};
constexpr Option epsilon{"epsilon", &P::epsilon, "9.99999994e-09"};
constexpr Option lamb_epsilon{"epsilon", &P::epsilon, "9.99999997e-07"};
constexpr Option step_number{"t", &P::t};
constexpr Option correction{"bias_correction", &P::bias_correction, "1"};
constexpr Option lower{"lower_bound", &P::lower_bound, "-1"};
constexpr Option upper{"upper_bound", &P::upper_bound, "-1"};
constexpr Option lrs{"lrs", &P::lrs};
constexpr Option wds{"wds", &P::wds};
constexpr Option weights{"num_weights", &P::count, "1"};

// ---- The table

enum class Form : uint8_t {
  one,        // updates one weight
  direction,  // the same, but gives a direction and leaves the weight alone
  several,
};

// Inputs that follow those of all the weights.
enum class Shared : uint8_t { none, scale, rates };

struct Update {
  const char* title;
  Value (*rule)(Step& step);
  Form form;
  const char* names;
  // The variant for a weight of low precision, which has a float32 master copy after its states.
  const char* mixed_names;
  const char* states;
  Option options[12];
  Shared shared = Shared::none;
};

// clang-format off
constexpr Update updates[] = {
  {"SGD", update::sgd, Form::one, "sgd_update _sparse_sgd_update", "mp_sgd_update", "",
   {lr, wd, rescale, clip, lazy}},
  {"SGD with momentum", update::sgd_momentum, Form::one, "sgd_mom_update _sparse_sgd_mom_update", "mp_sgd_mom_update",
   "mom", {lr, momentum, wd, rescale, clip, lazy}},
  {"SGD with Nesterov's momentum", update::nesterov, Form::one, "nag_mom_update", "mp_nag_mom_update", "mom",
   {lr, momentum, wd, rescale, clip}},
  {"SignSGD", update::sign_sgd, Form::one, "signsgd_update", nullptr, "", {lr, wd, rescale, clip}},
  {"Signum", update::signum, Form::one, "signum_update", nullptr, "mom",
   {lr, momentum, wd, rescale, clip, {"wd_lh", &P::weight_decay_after, "0"}}},
  {"Adam", update::adam, Form::one, "adam_update _sparse_adam_update", nullptr, "mean var",
   {lr, beta1, beta2, epsilon, wd, rescale, clip, lazy}},
  {"AdamW", update::adamw, Form::one, "_adamw_update", "_mp_adamw_update", "mean var",
   {lr, beta1, beta2, epsilon, wd, {"eta", &P::eta}, clip}, Shared::scale},
  {"FTML", update::ftml, Form::one, "ftml_update", nullptr, "d v z",
   {lr, {"beta1", &P::beta1, "0.600000024"}, beta2, epsilon, step_number, wd, rescale,
    {"clip_grad", &P::clip_gradient, "-1"}}},
  {"FTRL", update::ftrl, Form::one, "ftrl_update _sparse_ftrl_update", nullptr, "z n",
   {lr, {"lamda1", &P::lambda1, "0.00999999978"}, {"beta", &P::beta1, "1"}, wd, rescale, clip}},
  {"AdaGrad", update::adagrad, Form::one, "_sparse_adagrad_update", nullptr, "history",
   {lr, {"epsilon", &P::epsilon, "1.00000001e-07"}, wd, rescale, clip}},
  {"RMSProp", update::rmsprop, Form::one, "rmsprop_update", nullptr, "n",
   {lr, gamma1, epsilon, wd, rescale, clip, clip_weights}},
  {"centered RMSProp", update::centered_rmsprop, Form::one, "rmspropalex_update", nullptr, "n g delta",
   {lr, gamma1, {"gamma2", &P::beta2, "0.899999976"}, epsilon, wd, rescale, clip, clip_weights}},
  {"LAMB", update::lamb_direction, Form::direction, "lamb_update_phase1", "mp_lamb_update_phase1", "mean var",
   {beta1, beta2, lamb_epsilon, step_number, correction, {"wd", &P::wd}, rescale, clip}},

  {"SGD", update::sgd, Form::several, "multi_sgd_update", "multi_mp_sgd_update", "",
   {lrs, wds, rescale, clip, weights}},
  {"SGD with momentum", update::sgd_momentum, Form::several, "multi_sgd_mom_update", "multi_mp_sgd_mom_update", "mom",
   {lrs, wds, momentum, rescale, clip, weights}},
  {"SGD", update::sgd, Form::several, "preloaded_multi_sgd_update", "preloaded_multi_mp_sgd_update", "",
   {rescale, clip, weights}, Shared::rates},
  {"SGD with momentum", update::sgd_momentum, Form::several, "preloaded_multi_sgd_mom_update",
   "preloaded_multi_mp_sgd_mom_update", "mom", {momentum, rescale, clip, weights}, Shared::rates},
  {"AdamW", update::adamw, Form::several, "_multi_adamw_update", "_multi_mp_adamw_update", "mean var",
   {lrs, beta1, beta2, epsilon, wds, {"etas", &P::etas}, clip, weights}, Shared::scale},
  {"LAMB", update::lamb, Form::several, "_multi_lamb_update", "_multi_mp_lamb_update", "mean var",
   {{"learning_rates", &P::lrs}, beta1, beta2, lamb_epsilon, wds, rescale, lower, upper, clip, correction,
    {"step_count", &P::steps}, {"num_tensors", &P::count, "1"}}},
};
// clang-format on

// ---- Applying a row

// Element `index` of a vector that has one for each weight.
Value entry(const Value& vector, int64_t index, int64_t count, DType dtype, const char* name) {
  require(vector.elements() == count, "{} must have {} elements, but has shape {}", name, count,
          vector.shape());
  return cast(reshape(slice_axis(flatten(vector), 0, index, index + 1), {}), dtype);
}

// Each weight has a group of inputs: itself, its gradient, its states, and perhaps its master copy.
class Variant {
 public:
  Variant(const Update& row, bool is_mixed)
      : row_(row),
        is_mixed_(is_mixed),
        states_(split_words(row.states).size()),
        group_(2 + states_ + size_t{is_mixed}) {}

  Names input_names(int count) const {
    Names group = split_words(text("weight grad {}", row_.states));
    if (is_mixed_) group.emplace_back("weight32");
    Names names;
    for (int i = 0; i < count; ++i) {
      for (const std::string& name : group) {
        names.push_back(row_.form == Form::several ? name + "_" + std::to_string(i) : name);
      }
    }
    if (row_.shared == Shared::scale) names.emplace_back("rescale_grad");
    if (row_.shared == Shared::rates) names.insert(names.end(), {"lrs", "wds"});
    return names;
  }

  bool is_written(const P& p, size_t input) const {
    const size_t end = row_.form == Form::direction ? 2 + states_ : group_;
    return input < group_ * p.count && input % group_ >= 2 && input % group_ < end;
  }

  void infer_shapes(Inference& node) const {
    for (size_t i = 0; i < node.output_count(); ++i) {
      node.set_input(i * group_, node.output(i).shape);
      for (size_t k = 1; k < group_; ++k) node.set_input(i * group_ + k, node.input(i * group_).shape);
      node.set_output(i, node.input(i * group_).shape);
    }
  }

  void infer_types(Inference& node) const {
    for (size_t i = 0; i < node.output_count(); ++i) {
      const DType weight = node.input(i * group_).dtype;
      const DType working = is_mixed_ ? DType::float32 : weight;
      for (size_t k = 1; k < group_; ++k) node.set_input(i * group_ + k, k == 1 ? weight : working);
      node.set_output(i, row_.form == Form::direction ? working : weight);
    }
  }

  Values lower(const P& p, const Call& call) const {
    Values results;
    for (size_t i = 0; i < static_cast<size_t>(p.count); ++i) {
      const size_t first = i * group_;
      Step step = prepare(p, call, i);
      const Value result = row_.rule(step);
      for (size_t k = 0; k < states_; ++k) call.write(static_cast<int>(first + 2 + k), step.states[k]);
      const bool is_weight = row_.form != Form::direction;
      if (is_mixed_ && is_weight) call.write(static_cast<int>(first + group_ - 1), result);
      results.push_back(is_weight ? cast(result, call[first].dtype()) : result);
    }
    return results;
  }

 private:
  Step prepare(const P& p, const Call& call, size_t index) const {
    const std::span<const Value> group = call.inputs.subspan(index * group_, group_);
    const Value& weight = is_mixed_ ? group.back() : group[0];
    const DType dtype = weight.dtype();
    require(is_float(dtype), "a weight must have a float type, not {}", dtype);
    Step step{p,
              weight,
              cast(group[1], dtype),
              Values(group.begin() + 2, group.begin() + 2 + static_cast<ptrdiff_t>(states_)),
              p.lrs.empty() ? p.lr : p.lrs[index],
              p.wds.empty() ? p.wd : p.wds[index],
              p.rescale_grad,
              p.etas.empty() ? p.eta : p.etas[index],
              p.steps.empty() ? p.t : p.steps[index]};
    if (row_.shared == Shared::scale) step.rescale = entry(call.inputs.back(), 0, 1, dtype, "rescale_grad");
    if (row_.shared == Shared::rates) {
      step.lr = entry(call[call.size() - 2], static_cast<int64_t>(index), p.count, dtype, "lrs");
      step.wd = entry(call[call.size() - 1], static_cast<int64_t>(index), p.count, dtype, "wds");
    }
    return step;
  }

  const Update& row_;
  bool is_mixed_;
  size_t states_;
  size_t group_;
};

void define_variant(const Update& row, bool is_mixed) {
  const Variant variant(row, is_mixed);
  const char* summary = row.form == Form::one       ? "Takes a step of {}{}."
                        : row.form == Form::several ? "Takes a step of {} for each of several weights{}."
                                                    : "Gives the direction of a step of {}{}.";
  auto definition = define<P>(is_mixed ? row.mixed_names : row.names,
                              text(summary, row.title, is_mixed ? ", by a master copy in float32" : ""));
  if (row.form == Form::several) {
    definition.inputs("data[]")
        .list_inputs([variant](const P& p) { return variant.input_names(p.count); })
        .list_outputs([](const P& p) { return default_outputs(p.count); });
  } else {
    definition.inputs_named(variant.input_names(1));
  }
  for (const Option& option : row.options) option.declare(definition);
  definition
      .check([&row](const P& p) {
        constexpr int most = limits::node_operands / 8;
        require(p.count >= 1 && p.count <= most, "the number of weights must be from 1 to {}, not {}", most,
                p.count);
        for (const Option& option : row.options) option.check(p);
      })
      .auxiliary_if([variant](const P& p, size_t input) { return variant.is_written(p, input); })
      .infer([variant](Inference& node) { variant.infer_shapes(node); })
      .types([variant](Inference& node) { variant.infer_types(node); })
      .lower([variant](const P& p, const Call& call) { return variant.lower(p, call); });
}

const Registered update_operators = define_each(updates, [](const Update& row) {
  define_variant(row, false);
  if (row.mixed_names != nullptr) define_variant(row, true);
});

// ---- Updates whose operands do not all have the weight's shape

// MXNet quirk: the mixed variant reads the master copy, and does not write it.
void define_lamb_move(bool is_mixed) {
  auto definition = define<P>(is_mixed ? "mp_lamb_update_phase2" : "lamb_update_phase2",
                              "Moves a weight against g, by lr times the ratio of the norms r1 and r2.");
  is_mixed ? definition.inputs("weight", "g", "r1", "r2", "weight32")
           : definition.inputs("weight", "g", "r1", "r2");
  if (is_mixed) definition.auxiliary(4);
  for (const Option& option : {lr, lower, upper}) option.declare(definition);
  definition
      .infer([is_mixed](Inference& node) {
        shape_of_first(node);
        node.set_input(1, node.output().shape);
        if (is_mixed) node.set_input(4, node.output().shape);
      })
      .types(type_of_first)
      .lower([is_mixed](const P& p, const Call& call) {
        const Step step{p, call[is_mixed ? 4 : 0], {}, {}, p.lr, 0, 1, 0, 0};
        const DType dtype = step.weight.dtype();
        return cast(update::lamb_move(step, cast(call[1], dtype), entry(call[2], 0, 1, dtype, "r1"),
                                      entry(call[3], 0, 1, dtype, "r2")),
                    call[0].dtype());
      });
}

const Registered lamb_moves = define_each({false, true}, define_lamb_move);

const Registered group_adagrad =
    define<P>("_contrib_group_adagrad_update", "Takes a step of AdaGrad with one learning rate for each row.")
        .inputs("weight", "grad", "history")
        .auxiliary(2)
        .param("lr", &P::lr)
        .param("rescale_grad", &P::rescale_grad, "1")
        .param("clip_gradient", &P::clip_gradient, "-1")
        .param("epsilon", &P::epsilon, "9.99999975e-06")
        .infer([](Inference& node) {
          shape_of_first(node);
          const Shape& shape = node.output().shape;
          node.set_input(1, shape);
          if (shape.rank() > 0 && node.input(2).shape != Shape{shape[0]})
            node.set_input(2, Shape{shape[0], 1});
        })
        .lower([](const P& p, const Call& call) {
          require(is_float(call[0].dtype()), "a weight must have a float type, not {}", call[0].dtype());
          Step step{p, call[0], call[1], {call[2]}, p.lr, 0, p.rescale_grad, 0, 0};
          Value weight = update::group_adagrad(step);
          call.write(2, step.states[0]);
          return weight;
        });

const Registered multi_lars =
    define<P>("multi_lars",
              "Scales each learning rate by LARS, from the squared norms of weights and gradients.")
        .inputs("lrs", "weights_sum_sq", "grads_sum_sq", "wds")
        .param("eta", &P::eta)
        .param("eps", &P::epsilon)
        .param("rescale_grad", &P::rescale_grad, "1")
        .infer(same_shape)
        .lower([](const P& p, const Call& call) {
          const Expr weight_norm = sqrt(call[1]);
          const Expr move_norm = sqrt(call[2]) * p.rescale_grad + call[3] * weight_norm + p.epsilon;
          return where((call[1] > 0) * (call[2] > 0), call[0] * p.eta * weight_norm / move_norm, call[0]);
        });

}  // namespace
}  // namespace ebb
