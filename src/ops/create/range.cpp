// Operators whose elements follow from their positions.
#include <algorithm>
#include <cmath>

#include "base/limits.h"
#include "ops/family.h"

namespace ebb {
namespace {

struct TypedParams {
  std::string ctx;
  DType dtype = DType::unknown;

  DType type() const { return type_or(dtype, DType::float32); }
};

void stated_type(const TypedParams& p, Inference& node) { node.set_output(0, p.type()); }

// Adds the two parameters that these operators end with.
template <class Params>
Definition<Params>& typed(Definition<Params>& definition) {
  return definition.param("ctx", &Params::ctx, "")
      .param("dtype", &Params::dtype, "float32")
      .types(stated_type);
}

// ---- Ranges

struct RangeParams : TypedParams {
  double start;
  std::optional<double> stop;
  double step;
  int repeat;
  bool infer_range;
  std::optional<int> axis;
};

void check_repeat(const RangeParams& p) {
  require(p.repeat > 0, "repeat must be positive, not {}", p.repeat);
}

// MXNet quirk: for an integer type, start and step are truncated first.
Value progression(int64_t count, double start, const RangeParams& p, DType dtype) {
  Value position = iota(count, DType::int64);
  if (p.repeat > 1) position = position / p.repeat;
  return cast(cast(position, is_float(dtype) ? working_type(dtype) : DType::int64) * p.step + start, dtype);
}

int64_t range_length(const RangeParams& p) {
  // As in Python, a lone bound is the stop.
  const double start = p.stop ? p.start : 0;
  const double stop = p.stop.value_or(p.start);
  const double count = std::ceil((stop - start) / p.step) * p.repeat;
  require(p.step != 0 && count <= static_cast<double>(limits::elements),
          "the range from {} to {} by {} is past the limit of {} elements", start, stop, p.step,
          limits::elements);
  return static_cast<int64_t>(std::max(count, 0.0));
}

Value arange(const RangeParams& p, const Call& call) {
  if (p.infer_range && !p.stop) {
    const Shape shape = call.inferred_outputs.empty() ? Shape::unknown() : call.inferred_outputs[0].shape;
    require(shape.is_known() && shape.rank() == 1,
            "infer_range needs the graph to decide a length, not shape {}", shape);
    return progression(shape[0], p.start, p, p.type());
  }
  return progression(range_length(p), p.stop ? p.start : 0, p, p.type());
}

const Registered aranges = define_each<const char*>({"_arange", "_npi_arange"}, [](const char* names) {
  typed(define<RangeParams>(names, "Counts from start up to stop, repeating each number.")
            .param("start", &RangeParams::start)
            .param("stop", &RangeParams::stop, "None")
            .param("step", &RangeParams::step, "1")
            .param("repeat", &RangeParams::repeat, "1")
            .param("infer_range", &RangeParams::infer_range, "0"))
      .check([](const RangeParams& p) {
        require(p.step != 0, "step cannot be 0");
        check_repeat(p);
      })
      .infer([](const RangeParams& p, Inference& node) {
        node.set_output(0, Shape{p.infer_range && !p.stop ? unknown_dim : range_length(p)});
      })
      .lower(arange);
});

const Registered arange_like =
    define<RangeParams>("_contrib_arange_like _npx_arange_like",
                        "Counts over an array's elements, or one axis.")
        .inputs("data")
        .param("start", &RangeParams::start, "0")
        .param("step", &RangeParams::step, "1")
        .param("repeat", &RangeParams::repeat, "1")
        .param("ctx", &RangeParams::ctx, "")
        .param("axis", &RangeParams::axis, "None")
        .check(check_repeat)
        .lower([](const RangeParams& p, const Value& x) {
          const Shape shape = p.axis ? Shape{x.dim(*p.axis)} : x.shape();
          return reshape(progression(shape.elements(), p.start, p, x.dtype()), shape);
        });

struct LinspaceParams : TypedParams {
  double start;
  double stop;
  int num;
  bool endpoint;
};

const Registered linspace =
    typed(define<LinspaceParams>("_linspace _npi_linspace",
                                 "Gives num evenly spaced numbers from start to stop.")
              .param("start", &LinspaceParams::start)
              .param("stop", &LinspaceParams::stop)
              .param("num", &LinspaceParams::num)
              .param("endpoint", &LinspaceParams::endpoint, "1"))
        .check([](const LinspaceParams& p) { require(p.num >= 0, "num cannot be {}", p.num); })
        .lower([](const LinspaceParams& p, const Call& /*call*/) {
          const int gaps = p.endpoint ? p.num - 1 : p.num;
          const double step = gaps > 0 ? (p.stop - p.start) / gaps : 0;
          return cast(iota(p.num, DType::float64) * step + p.start, p.type());
        });

// ---- Diagonals

// For each element of a matrix, how far it is above the main diagonal.
Expr diagonal_number(int64_t rows, int64_t columns) {
  return iota(columns, DType::int64) - expand_dims(iota(rows, DType::int64), 1);
}

struct EyeParams : TypedParams {
  int64_t rows;
  int64_t columns;
  int64_t k;
};

const Registered eye =
    typed(
        define<EyeParams>("_eye", "Makes an N by M matrix with ones on diagonal k. If M is 0, it is square.")
            .param("N", &EyeParams::rows)
            .param("M", &EyeParams::columns, "0")
            .param("k", &EyeParams::k, "0"))
        .check([](const EyeParams& p) {
          require(p.rows >= 0 && p.columns >= 0, "a matrix cannot be {} by {}", p.rows, p.columns);
        })
        .lower([](const EyeParams& p, const Call& /*call*/) {
          const Expr diagonal = diagonal_number(p.rows, p.columns > 0 ? p.columns : p.rows);
          return cast(equal(diagonal, static_cast<double>(p.k)), p.type());
        });

struct TriangleParams {
  int k;
};

const Registered tril = define<TriangleParams>("_npi_tril", "Zeroes the elements above diagonal k.")
                            .inputs("data")
                            .param("k", &TriangleParams::k, "0")
                            .lower([](const TriangleParams& p, const Value& x) {
                              const Expr diagonal = diagonal_number(x.dim(x.rank() > 1 ? -2 : -1), x.dim(-1));
                              return where(cast(diagonal <= p.k, x.dtype()), x, 0);
                            });

}  // namespace
}  // namespace ebb
