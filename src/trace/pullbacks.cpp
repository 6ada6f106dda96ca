#include "trace/pullbacks.h"

#include "base/error.h"
#include "trace/arrays.h"
#include "trace/layers.h"
#include "trace/tape.h"

namespace ebb {
namespace {

class SliceNode final : public TapeNode {
 public:
  SliceNode(const Value& input, primitive::Slice slice)
      : TapeNode({input.edge()}, 1), part_{std::move(slice), input.shape()} {}
  const Part* part() const override { return &part_; }

 private:
  Part part_;
};

// A class of its own, so that a product can tell that its operand is stored the other way round.
class TransposeNode final : public TapeNode {
 public:
  TransposeNode(const Value& input, const Dims& axes) : TapeNode({input.edge()}, 1), inverse_(axes.size()) {
    for (size_t i = 0; i < axes.size(); ++i) inverse_[axes[i]] = static_cast<int64_t>(i);
  }
  Values differentiate(const Backward& backward, const std::shared_ptr<TapeNode>& /*self*/) override {
    return {transpose(backward.gradient(), inverse_)};
  }

 private:
  Dims inverse_;
};

Value transposed(const Value& x) { return swap_axes(x, -2, -1); }

Value as_matrix(const Value& x) { return reshape(x, {x.shape().product(0, x.rank() - 1), x.dim(-1)}); }

Value scan_backwards(const Value& x, int axis) {
  return flip(scan(Reduction::sum, flip(x, axis), axis), axis);
}

// The gradient of an operand of `shape` is left^T times right. It is laid out as the operand is.
Value operand_gradient(const Value& left, const Value& right, const Shape& shape, bool is_transposed) {
  const Value product =
      is_transposed ? transposed(matmul(transposed(right), left)) : matmul(transposed(left), right);
  return product.rank() < shape.rank() ? reshape(product, shape) : sum_to(product, shape);
}

// For each window, the element of `values` where x has its first maximum.
Value at_maxima(const primitive::Pool& pool, const Value& x, const Value& values) {
  const Value maxima = ebb::apply(pool, {x});
  const auto rank = static_cast<size_t>(x.rank());
  Dims before(rank, 0);
  Dims after(rank, 0);
  Dims step(rank, 1);
  for (size_t axis = 2; axis < rank; ++axis) {
    before[axis] = pool.window.pad[axis - 2];
    step[axis] = pool.window.stride[axis - 2];
    const int64_t reach = (pool.output[axis - 2] - 1) * step[axis] + pool.kernel[axis - 2];
    after[axis] = std::max<int64_t>(reach - before[axis] - x.shape()[axis], 0);
  }
  const Value padded_x = pad(x, before, after, std::numeric_limits<double>::quiet_NaN());
  const Value padded_values = pad(values, before, after, 0);
  Value result = full_like(maxima, 0);
  for (int64_t tap = Shape(pool.kernel).elements(); tap-- > 0;) {
    Dims start(rank, 0);
    int64_t rest = tap;
    for (size_t axis = rank; axis-- > 2; rest /= pool.kernel[axis - 2])
      start[axis] = rest % pool.kernel[axis - 2];
    const Value candidates = slice(padded_x, start, step, maxima.shape());
    result = where(equal(candidates, maxima), slice(padded_values, start, step, maxima.shape()), result);
  }
  return result;
}

// One method for each primitive. Inside a rule, `back.saved` is the list that was given to rule().
class Pullbacks {
 public:
  Pullbacks(std::span<const Value> inputs, std::span<const Value> outputs) : in_(inputs), out_(outputs) {}

  Values operator()(const primitive::Reshape& /*unused*/) const {
    return rule({}, [shape = in_[0].shape()](const Backward& back) {
      return Values{reshape(back.gradient(), shape)};
    });
  }

  Values operator()(const primitive::Transpose& p) const {
    return {out_[0].with_edge({std::make_shared<TransposeNode>(in_[0], p.axes)})};
  }

  Values operator()(const primitive::Slice& p) const {
    return {out_[0].with_edge({std::make_shared<SliceNode>(in_[0], p)})};
  }

  Values operator()(const primitive::Broadcast& /*unused*/) const {
    return rule({}, [shape = in_[0].shape()](const Backward& back) {
      return Values{sum_to(back.gradient(), shape)};
    });
  }

  Values operator()(const primitive::Cast& /*unused*/) const {
    return rule(
        {}, [dtype = in_[0].dtype()](const Backward& back) { return Values{cast(back.gradient(), dtype)}; });
  }

  Values operator()(const primitive::Concat& p) const {
    Dims ends;
    for (const Value& part : in_) ends.push_back((ends.empty() ? 0 : ends.back()) + part.dim(p.axis));
    return rule({}, [ends, axis = p.axis](const Backward& back) {
      Values parts(ends.size());
      for (size_t i = 0; i < ends.size(); ++i) {
        if (back.wants(i)) parts[i] = slice_axis(back.gradient(), axis, i == 0 ? 0 : ends[i - 1], ends[i]);
      }
      return parts;
    });
  }

  Values operator()(const primitive::Pad& p) const {
    Dims step = p.between;
    for (int64_t& gap : step) ++gap;
    return rule({}, [start = p.before, step, shape = in_[0].shape()](const Backward& back) {
      return shape.elements() == 0 ? Values() : Values{slice(back.gradient(), start, step, shape)};
    });
  }

  Values operator()(const primitive::Map& p) const { return with_map_gradient(p.expression, in_, out_[0]); }

  Values operator()(const primitive::Reduce& p) const {
    if (p.reduction == Reduction::sum) {
      return rule({}, [shape = in_[0].shape()](const Backward& back) {
        return Values{broadcast_to(back.gradient(), shape)};
      });
    }
    // MXNet quirk: every element that ties for the extreme gets the whole gradient.
    return rule({in_[0], out_[0]}, [is_product = p.reduction == Reduction::product](const Backward& back) {
      const Value& x = back.saved[0];
      const Value& y = back.saved[1];
      return Values{is_product ? back.gradient() * (y / x) : where(equal(x, y), back.gradient(), 0)};
    });
  }

  Values operator()(const primitive::Scan& p) const {
    if (p.reduction == Reduction::sum) {
      return rule({}, [axis = p.axis](const Backward& back) {
        return Values{scan_backwards(back.gradient(), axis)};
      });
    }
    if (p.reduction != Reduction::product) return unknown("a running extreme");
    return rule({in_[0], out_[0]}, [axis = p.axis](const Backward& back) {
      return Values{scan_backwards(back.gradient() * back.saved[1], axis) / back.saved[0]};
    });
  }

  Values operator()(const primitive::Gather& p) const {
    return {with_gradient(
        {in_[0]}, out_[0], {stop_gradient(in_[1])},
        [axis = p.axis, shape = in_[0].shape()](const Backward& back) {
          const Value& gradient = back.gradient();
          const Value zeros = full(gradient.shape().with(axis, shape[axis]), 0, gradient.dtype());
          return Values{sum_to(put_along_axis(zeros, back.saved[0], gradient, axis, true), shape)};
        })};
  }

  Values operator()(const primitive::Scatter& p) const {
    return {with_gradient({in_[0], in_[2]}, out_[0], {stop_gradient(in_[1])},
                          [p, shape = in_[2].shape()](const Backward& back) {
                            const Value& gradient = back.gradient();
                            const Value& indices = back.saved[0];
                            Values result = {gradient, Value()};
                            if (back.wants(0) && !p.accumulate) {
                              result[0] = put_along_axis(gradient, indices, full(shape, 0, gradient.dtype()),
                                                         p.axis, false);
                            }
                            if (back.wants(1))
                              result[1] = broadcast_to(take_along_axis(gradient, indices, p.axis), shape);
                            return result;
                          })};
  }

  Values operator()(const primitive::MatMul& p) const {
    require_plain(p.epilogue);
    const auto is_transposed = [](const Value& x) {
      return dynamic_cast<const TransposeNode*>(x.edge().node.get()) != nullptr;
    };
    return bilinear([a = in_[0].shape(), b = in_[1].shape(), a_turned = is_transposed(in_[0]),
                     b_turned = is_transposed(in_[1])](const Backward& back) {
      const Value& gradient = back.gradient();
      Values result(back.wanted.size());
      if (result.size() > 2 && back.wants(2)) result[2] = sum_to(gradient, {b.back()});
      if (back.wants(1)) {
        // One matrix for the whole batch makes one long sum.
        const bool shared = b.rank() > 2 && b.product(0, b.rank() - 2) == 1;
        result[1] = shared ? operand_gradient(as_matrix(back.saved[0]), as_matrix(gradient), b, b_turned)
                           : operand_gradient(back.saved[0], gradient, b, b_turned);
      }
      if (back.wants(0)) {
        result[0] = sum_to(a_turned ? transposed(matmul(back.saved[1], transposed(gradient)))
                                    : matmul(gradient, transposed(back.saved[1])),
                           a);
      }
      return result;
    });
  }

  Values operator()(const primitive::Conv& p) const {
    require_plain(p.epilogue);
    return bilinear([p, x = in_[0].shape(), weight = in_[1].shape()](const Backward& back) {
      const Value& gradient = back.gradient();
      Values result(back.wanted.size());
      if (result.size() > 2 && back.wants(2)) {
        Dims axes = all_axes(x.rank());
        axes.erase(axes.begin() + 1);
        result[2] = reshape(sum(gradient, axes), {weight[0]});
      }
      // The weight's comes first, so that a plan can put the input's gradient where the input was.
      if (back.wants(1))
        result[1] = conv_weight_gradient(back.saved[0], gradient, p.window, p.groups, weight);
      if (back.wants(0)) result[0] = conv_input_gradient(gradient, back.saved[1], p.window, p.groups, x);
      return result;
    });
  }

  Values operator()(const primitive::ConvInputGradient& p) const {
    return bilinear([p, x = in_[0].shape(), weight = in_[1].shape()](const Backward& back) {
      // A deconvolution's result may be so large that the window fits it more often than its input has
      // pixels.
      Value gradient = back.gradient();
      for (int axis = 2; axis < x.rank(); ++axis) {
        const int64_t reach = (weight[axis] - 1) * p.window.dilation[axis - 2] - 2 * p.window.pad[axis - 2];
        const int64_t most = x[axis] * p.window.stride[axis - 2] + reach;
        if (gradient.dim(axis) > most) gradient = slice_axis(gradient, axis, 0, most);
      }
      Values result(2);
      if (back.wants(1))
        result[1] = conv_weight_gradient(gradient, back.saved[0], p.window, p.groups, weight);
      if (back.wants(0)) result[0] = conv(gradient, back.saved[1], p.window, p.groups);
      return result;
    });
  }

  Values operator()(const primitive::ConvWeightGradient& p) const {
    return bilinear([p, x = in_[0].shape()](const Backward& back) {
      Values result(2);
      if (back.wants(0))
        result[0] = conv_input_gradient(back.saved[1], back.gradient(), p.window, p.groups, x);
      if (back.wants(1)) result[1] = conv(back.saved[0], back.gradient(), p.window, p.groups);
      return result;
    });
  }

  Values operator()(const primitive::Pool& p) const {
    const Value x = p.pooling == Pooling::maximum ? stop_gradient(in_[0]) : Value();
    return rule({x}, [adjoint = primitive::PoolGradient{p, in_[0].shape()}](const Backward& back) {
      Values operands = {back.gradient()};
      if (back.saved[0]) operands.push_back(back.saved[0]);
      return Values{ebb::apply(adjoint, operands)};
    });
  }

  Values operator()(const primitive::PoolGradient& p) const {
    if (p.pool.pooling == Pooling::maximum) {
      return {
          with_gradient({in_[0]}, out_[0], {stop_gradient(in_[1])}, [forward = p.pool](const Backward& back) {
            return Values{at_maxima(forward, back.saved[0], back.gradient())};
          })};
    }
    return rule({}, [forward = p.pool](const Backward& back) {
      return Values{ebb::apply(forward, {back.gradient()})};
    });
  }

  Values operator()(const primitive::Softmax& p) const {
    return rule({out_[0]}, [p](const Backward& back) {
      const Value& gradient = back.gradient();
      const Value& y = back.saved[0];
      return Values{p.logarithm ? gradient - exp(y) * sum(gradient, {p.axis})
                                : y * (gradient - sum(gradient * y, {p.axis}))};
    });
  }

  Values operator()(const primitive::Norm& p) const { return with_norm_gradient(p, in_, out_); }

  Values operator()(const primitive::Moments& p) const {
    double count = 1;
    for (const int64_t axis : p.axes) count *= static_cast<double>(in_[0].dim(axis));
    return rule({in_[0], out_[0]}, [count](const Backward& back) {
      const Value& x = back.saved[0];
      Expr total = back.gradients[0] ? back.gradients[0] / count : Expr(0);
      if (back.gradients[1]) total = total + back.gradients[1] * (x - back.saved[1]) * (2 / count);
      return Values{broadcast_to(total, x.shape())};
    });
  }

  Values operator()(const primitive::HostCall& p) const { return unknown(p.name); }

  // Indices and fresh numbers.
  template <class Kind>
  Values operator()(const Kind& /*unused*/) const {
    return {out_.begin(), out_.end()};
  }

 private:
  Values rule(std::initializer_list<Value> saved, GradientRule body) const {
    return with_gradient(in_, out_, {saved.begin(), saved.size()}, std::move(body));
  }

  // Each of the first two inputs is saved only if the other has a gradient to compute.
  Values bilinear(GradientRule body) const {
    return rule({in_[1].edge() ? in_[0] : Value(), in_[0].edge() ? in_[1] : Value()}, std::move(body));
  }

  // An error, should a gradient ever arrive at a float output.
  Values unknown(const char* what) const {
    Values outputs = rule({}, [what](const Backward& /*back*/) -> Values {
      fail(ErrorKind::not_implemented, "the gradient of {} is not built", what);
    });
    for (Value& output : outputs) {
      if (!is_float(output.dtype())) output = stop_gradient(output);
    }
    return outputs;
  }

  static void require_plain(const primitive::Epilogue& epilogue) {
    require(epilogue == primitive::Epilogue{.bias = epilogue.bias}, "a fused contraction has no gradient");
  }

  std::span<const Value> in_;
  std::span<const Value> out_;
};

}  // namespace

Values with_pullback(const Primitive& primitive, std::span<const Value> inputs,
                     std::span<const Value> outputs) {
  if (outputs.size() == 1 && outputs[0].dtype() == DType::boolean) return {outputs[0]};
  return primitive.visit(Pullbacks(inputs, outputs));
}

}  // namespace ebb
