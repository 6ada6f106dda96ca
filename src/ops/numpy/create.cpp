// NumPy's arrays whose elements follow from their positions.
#include <algorithm>
#include <numbers>

#include "ops/index/positions.h"

namespace ebb {
namespace {

struct CreateParams {
  int64_t rows;
  std::optional<int64_t> length;
  int64_t k;
  Dims shape;
  double start;
  double stop;
  double base;
  int num;
  bool endpoint;
  std::string ctx;
  DType dtype = DType::unknown;

  DType type() const { return type_or(dtype, DType::float32); }
};

void stated_type(const CreateParams& p, Inference& node) { node.set_output(0, p.type()); }

// Adds the two parameters that these operators end with.
Definition<CreateParams>& typed(Definition<CreateParams>& definition) {
  return definition.param("ctx", &CreateParams::ctx, "")
      .param("dtype", &CreateParams::dtype, "float32")
      .types(stated_type);
}

Value ones_on_diagonal(int64_t rows, int64_t columns, int64_t k, DType dtype) {
  require(rows >= 0 && columns >= 0, "a matrix cannot be {} by {}", rows, columns);
  const Value row = expand_dims(iota(rows, DType::int64), 1);
  return cast(equal(iota(columns, DType::int64) - row, static_cast<double>(k)), dtype);
}

const Registered eye =
    typed(define<CreateParams>("_npi_eye", "Makes an N by M matrix with ones on diagonal k.")
              .param("N", &CreateParams::rows)
              .param("M", &CreateParams::length, "None")
              .param("k", &CreateParams::k, "0"))
        .lower([](const CreateParams& p, const Call& /*call*/) {
          return ones_on_diagonal(p.rows, p.length.value_or(p.rows), p.k, p.type());
        });

const Registered identity =
    typed(define<CreateParams>("_npi_identity", "Makes a matrix with ones on its main diagonal.")
              .param("shape", &CreateParams::shape, "[]"))
        .check([](const CreateParams& p) {
          require(p.shape.size() == 2, "{} is not the shape of a matrix", p.shape);
        })
        .lower([](const CreateParams& p, const Call& /*call*/) {
          return ones_on_diagonal(p.shape[0], p.shape[1], 0, p.type());
        });

const Registered indices =
    define<CreateParams>("_npi_indices",
                         "Gives the coordinates of every position in a grid, on a new first axis.")
        .param("dimensions", &CreateParams::shape)
        .param("dtype", &CreateParams::dtype, "int32")
        .param("ctx", &CreateParams::ctx, "")
        .check(
            [](const CreateParams& p) { require(Shape(p.shape).is_known(), "{} is not a shape", p.shape); })
        .types(stated_type)
        .lower([](const CreateParams& p, const Call& /*call*/) {
          const Shape grid = p.shape;
          return cast(coordinates_of(reshape(iota(grid.elements(), DType::int64), grid), grid, 0), p.type());
        });

const Registered logspace =
    typed(define<CreateParams>("_npi_logspace", "Raises base to num evenly spaced powers from start to stop.")
              .param("start", &CreateParams::start)
              .param("stop", &CreateParams::stop)
              .param("num", &CreateParams::num)
              .param("endpoint", &CreateParams::endpoint, "1")
              .param("base", &CreateParams::base, "10"))
        .check([](const CreateParams& p) { require(p.num >= 0, "num cannot be {}", p.num); })
        .lower([](const CreateParams& p, const Call& /*call*/) {
          const int gaps = p.endpoint ? p.num - 1 : p.num;
          const double step = gaps > 0 ? (p.stop - p.start) / gaps : 0;
          return cast(power(p.base, iota(p.num, DType::float64) * step + p.start), p.type());
        });

// terms[0] - terms[1] cos(t) + terms[2] cos(2 t), over one period.
struct CosineWindow {
  const char* name;
  const char* title;
  double terms[3];
};

constexpr CosineWindow window_table[] = {
    {"_npi_hanning", "Hann", {0.5, 0.5, 0}},
    {"_npi_hamming", "Hamming", {0.54, 0.46, 0}},
    {"_npi_blackman", "Blackman", {0.42, 0.5, 0.08}},
};

const Registered windows = define_each(window_table, [](const CosineWindow& row) {
  typed(define<CreateParams>(row.name, text("Gives the {} window of M points.", row.title))
            .param("M", &CreateParams::length, "None"))
      .check([](const CreateParams& p) { require(p.length.has_value(), "M must be given"); })
      .lower([&row](const CreateParams& p, const Call& /*call*/) {
        const int64_t points = std::max<int64_t>(p.length.value_or(0), 0);
        if (points < 2) return full({points}, 1, p.type());
        const Expr angle =
            iota(points, DType::float64) * (2 * std::numbers::pi / static_cast<double>(points - 1));
        return cast(row.terms[0] - row.terms[1] * cos(angle) + row.terms[2] * cos(2 * angle), p.type());
      });
});

}  // namespace
}  // namespace ebb
