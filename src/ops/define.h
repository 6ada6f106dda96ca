// The builder that declares an operator. docs/adding-an-operator.md walks through it.
#pragma once

#include <type_traits>

#include "base/error.h"
#include "ops/numpy_mode.h"
#include "ops/operator.h"
#include "trace/arrays.h"
#include "trace/gradient.h"

namespace ebb {

struct NoParams {};

namespace detail {

// The type strings from which front ends generate their bindings.
// clang-format off
template <class Field> inline constexpr const char* type_name = nullptr;
template <> inline constexpr const char* type_name<bool> = "boolean";
template <> inline constexpr const char* type_name<int> = "int";
template <> inline constexpr const char* type_name<int64_t> = "long";
template <> inline constexpr const char* type_name<double> = "float";
template <> inline constexpr const char* type_name<std::string> = "string";
template <> inline constexpr const char* type_name<DType> =
    "{'bfloat16', 'bool', 'float16', 'float32', 'float64', 'int32', 'int64', 'int8', 'uint8'}";
template <> inline constexpr const char* type_name<Dims> = "Shape(tuple)";
template <> inline constexpr const char* type_name<Reals> = "tuple of <float>";
template <> inline constexpr const char* type_name<OptionalDims> = "Shape(tuple)";
template <> inline constexpr const char* type_name<std::optional<bool>> = "boolean or None";
template <> inline constexpr const char* type_name<std::optional<int>> = "int or None";
template <> inline constexpr const char* type_name<std::optional<int64_t>> = "long or None";
template <> inline constexpr const char* type_name<std::optional<double>> = "float or None";
template <> inline constexpr const char* type_name<std::optional<Dims>> = "Shape or None";
template <> inline constexpr const char* type_name<std::optional<Reals>> = "tuple of <float>";
// clang-format on

template <class Field>
void parse_field(const Parameter& /*self*/, std::string_view text, void* field) {
  parse_attribute(text, *static_cast<Field*>(field));
}

template <class Params>
std::shared_ptr<void> make_params(const void* model) {
  return std::make_shared<Params>(model != nullptr ? *static_cast<const Params*>(model) : Params());
}

// Writes the choice's position as an int.
void parse_choice(const Parameter& self, std::string_view text, void* field);

inline Values as_values(Values values) { return values; }
inline Values as_values(Value value) { return {std::move(value)}; }
inline Values as_values(const Expr& expr) { return {Value(expr)}; }

// Calls function(params, arguments...), or function(arguments...) if it has no use for the parameters.
template <class Params, class Function, class... Arguments>
decltype(auto) call_with(const Function& function, const void* params, Arguments&... arguments) {
  if constexpr (std::is_invocable_v<Function, const Params&, Arguments&...>) {
    return function(*static_cast<const Params*>(params), arguments...);
  } else {
    return function(arguments...);
  }
}

template <class Params, class Function, class... Arguments>
concept Takes = std::is_invocable_v<Function, const Params&, const Arguments&...> ||
                std::is_invocable_v<Function, const Arguments&...>;

}  // namespace detail

// What a finished declaration returns, so that it can initialise a constant at namespace scope.
struct Registered {};

// Every callback may take `const Params&` first, or leave it out.
template <class Params>
class Definition {
 public:
  explicit Definition(std::string name) : op_(register_operator(std::move(name))) {
    op_.make_params = detail::make_params<Params>;
  }

  Definition& summary(std::string sentence) {
    op_.summary = std::move(sentence);
    return *this;
  }

  template <class... Strings>
  Definition& alias(const Strings&... names) {
    (register_alias(op_, names), ...);
    return *this;
  }

  // Every input that the operator can have, in order.
  template <class... Strings>
  Definition& inputs(const Strings&... names) {
    op_.input_names = {names...};
    return *this;
  }

  Definition& inputs_named(Names names) {
    op_.input_names = std::move(names);
    return *this;
  }

  // For an operator whose parameters decide which inputs it has: returns their Names.
  template <class Function>
  Definition& list_inputs(Function function) {
    op_.list_inputs = [function = std::move(function)](const void* params) {
      return detail::call_with<Params>(function, params);
    };
    return *this;
  }

  // Any number of inputs, named arg0, arg1 and so on. `count` is also declared as a parameter.
  Definition& variadic(const char* input, const char* count, int Params::* field) {
    op_.input_names = {input};
    op_.count_parameter = count;
    return param(count, field);
  }

  Definition& auxiliary(int input) {
    op_.auxiliary_inputs |= 1U << input;
    return *this;
  }

  // The same where the parameters decide: function(input) returns whether that input is state.
  template <class Function>
  Definition& auxiliary_if(Function function) {
    op_.is_auxiliary = [function = std::move(function)](const void* params, size_t input) {
      return detail::call_with<Params>(function, params, input);
    };
    return *this;
  }

  Definition& eager() {
    op_.is_eager = true;
    return *this;
  }

  // The same where the parameters decide.
  template <class Function>
  Definition& eager_if(Function function) {
    op_.is_eager_with = [function = std::move(function)](const void* params) {
      return detail::call_with<Params>(function, params);
    };
    return eager();
  }

  Definition& subgraphs(int count) {
    op_.subgraph_count = count;
    return *this;
  }

  Definition& compares_memory() {
    op_.compares_memory = true;
    return *this;
  }

  Definition& reads_destinations() {
    op_.reads_destinations = true;
    return *this;
  }

  Definition& assignment() {
    op_.is_assignment = true;
    return *this;
  }

  // For an operator that takes attributes of any name: function(params, attributes) sees them all.
  template <class Function>
  Definition& any_attributes(Function function) {
    op_.read_attributes = [function = std::move(function)](void* params, const Attributes& attributes) {
      function(*static_cast<Params*>(params), attributes);
    };
    return *this;
  }

  Definition& label(int input) {
    op_.label_inputs |= 1U << input;
    return *this;
  }

  Definition& loss() {
    op_.is_loss = true;
    return *this;
  }

  template <class... Strings>
  Definition& outputs(const Strings&... names) {
    op_.output_names = {names...};
    return *this;
  }

  template <class Function>
  Definition& list_outputs(Function function) {
    op_.list_outputs = [function = std::move(function)](const void* params) {
      return detail::call_with<Params>(function, params);
    };
    return *this;
  }

  // Returns how many leading outputs a front end shows. Without this it shows all.
  template <class Function>
  Definition& visible_outputs(Function function) {
    op_.count_visible_outputs = [function = std::move(function)](const void* params) {
      return detail::call_with<Params>(function, params);
    };
    return *this;
  }

  // A parameter with no default is required. Defaults are text, spelled as MXNet documents them.
  template <class Field, class Owner>
  Definition& param(const char* name, Field Owner::* field, const char* default_text = nullptr) {
    static_assert(detail::type_name<Field> != nullptr, "no attribute has this type");
    op_.parameters.push_back(
        {name, default_text, detail::type_name<Field>, {}, offset_of(field), detail::parse_field<Field>});
    return *this;
  }

  // One of `choices`, which are in the order of the enumeration's values. "None" may be one of them.
  template <class Enum, class Owner>
  Definition& choice(const char* name, Enum Owner::* field, std::vector<const char*> choices,
                     const char* default_text = nullptr) {
    static_assert(sizeof(Enum) == sizeof(int));
    op_.parameters.push_back(
        {name, default_text, "", std::move(choices), offset_of(field), detail::parse_choice});
    return *this;
  }

  // For the choice that was just declared.
  Definition& later_choices(size_t count) {
    op_.parameters.back().later_choices = count;
    return *this;
  }

  // Refuses parameters that no input could satisfy. It runs once, when they have been read.
  template <class Function>
  Definition& check(Function function) {
    op_.check = [function = std::move(function)](const void* params) {
      detail::call_with<Params>(function, params);
    };
    return *this;
  }

  // A rule over an Inference. An operator needs one only if shapes flow to its inputs, or flow before all
  // inputs are known; otherwise its lowering gives the outputs' shapes.
  template <class Function>
  Definition& infer(Function function) {
    op_.infer_shapes = [function = std::move(function)](const void* params, Inference& node) {
      detail::call_with<Params>(function, params, node);
    };
    return *this;
  }

  // A rule for element types, in place of same_type.
  template <class Function>
  Definition& types(Function function) {
    op_.infer_types = [function = std::move(function)](const void* params, Inference& node) {
      detail::call_with<Params>(function, params, node);
    };
    return *this;
  }

  // Takes a Call, or one to three Values. Returns a Value, an Expr, or Values for every output.
  template <class Function>
  Registered lower(Function function) {
    op_.lower = [function = std::move(function)](const void* params, const Call& call) {
      using detail::as_values, detail::call_with, detail::Takes;
      if constexpr (Takes<Params, Function, Call>) {
        return as_values(call_with<Params>(function, params, call));
      } else if constexpr (Takes<Params, Function, Value>) {
        return as_values(call_with<Params>(function, params, call[0]));
      } else if constexpr (Takes<Params, Function, Value, Value>) {
        return as_values(call_with<Params>(function, params, call[0], call[1]));
      } else {
        return as_values(call_with<Params>(function, params, call[0], call[1], call[2]));
      }
    };
    finish_operator(op_);
    return {};
  }

 private:
  template <class Field, class Owner>
  static size_t offset_of(Field Owner::* field) {
    const Params sample{};
    return static_cast<size_t>(reinterpret_cast<const char*>(&(sample.*field)) -
                               reinterpret_cast<const char*>(&sample));
  }

  Operator& op_;
};

template <class Params = NoParams>
Definition<Params> define(std::string name) {
  return Definition<Params>(std::move(name));
}

}  // namespace ebb
