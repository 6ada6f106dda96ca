// Describes each contraction to the portable kernels as a product of matrices.
#include <bit>
#include <cmath>

#include "gpu/contraction.h"

namespace ebb::gpu {
namespace {

// A sum is cut into parts until there is this much work to share out.
constexpr int64_t wanted_tiles = 256;
constexpr int64_t wanted_threads = 65536;
constexpr int64_t least_part_depth = 256;

enum Role : uint8_t { result_matrix, left_matrix, right_matrix, residual_matrix };

Digits along(const Layout& layout, int axis) {
  return {.extents = {1, 1, 1, 1, 1}, .outer_stride = stride_of(layout, axis)};
}

// The spatial axes of `shape`, each moving its coordinate by `sign * steps`.
Digits over(const Shape& shape, const Dims* steps = nullptr, int sign = 1) {
  Digits digits{.extents = {1, 1, 1, 1, 1}};
  for (int axis = 2; axis < shape.rank(); ++axis) {
    const int digit = axis + 3 - shape.rank();
    digits.extents[digit + 1] = narrow(shape[axis]);
    digits.steps[digit] = sign * (steps != nullptr ? narrow((*steps)[axis - 2]) : 1);
  }
  return digits;
}

// Each image of `layout`, and in it the positions of `shape`.
Digits pixels(const Layout& layout, const Shape& shape, const Dims* steps = nullptr,
              const Dims* pad = nullptr, int pad_sign = -1) {
  Digits digits = over(shape, steps);
  digits.outer_stride = stride_of(layout, 0);
  for (size_t i = 0; pad != nullptr && i < pad->size(); ++i) {
    narrow(layout.shape[i + 2] + shape[i + 2] + 2 * (*pad)[i]);
    digits.starts[3 - pad->size() + i] = pad_sign * static_cast<int>((*pad)[i]);
  }
  return digits;
}

// The positions of a kernel, and at each `channels` steps along one axis of `layout`.
Digits taps(const Layout& layout, int axis, int64_t channels, const Shape& weight,
            const Dims* steps = nullptr, int sign = 1) {
  Digits digits = over(weight, steps, sign);
  digits.extents[4] = narrow(channels);
  digits.inner_stride = stride_of(layout, axis);
  return digits;
}

Matrix plain_matrix(const Digits& rows, const Digits& columns) {
  return {rows, columns, {}, {1, 1, 1}, {1, 1, 1}};
}

Matrix image_matrix(const Layout& layout, const Digits& rows, const Digits& columns,
                    const Dims* divisors = nullptr) {
  Matrix matrix = plain_matrix(rows, columns);
  for (int axis = 2; axis < layout.shape.rank(); ++axis) {
    const int digit = axis + 3 - layout.shape.rank();
    matrix.strides[digit] = stride_of(layout, axis);
    matrix.bounds[digit] = narrow(layout.shape[axis]);
    if (divisors != nullptr) matrix.divisors[digit] = narrow((*divisors)[axis - 2]);
  }
  return matrix;
}

// A row for each pixel, and a column for each channel.
Matrix pixel_matrix(const Layout& layout) {
  return image_matrix(layout, pixels(layout, layout.shape), along(layout, 1));
}

void describe_matmul(const Contraction& problem, const Layout& result, const Layout& residual,
                     ContractionArguments& to) {
  const Layout& left = *problem.inputs[0].layout;
  const Layout& right = *problem.inputs[1].layout;
  const int row = result.shape.rank() - 2;
  const int column = row + 1;
  const Layout* const layouts[] = {&result, &left, &right, &residual};
  const Walk batch = walk_over(result.shape, layouts, ~(only(row) | only(column)));
  to.batch_rank = batch.rank;
  to.batch_count = batch.count;
  std::ranges::copy(batch.extents, to.batch_extents);
  for (size_t role = 0; role < std::size(layouts); ++role)
    std::ranges::copy(batch.strides[role], to.batch_strides[role]);
  to.result = plain_matrix(along(result, row), along(result, column));
  to.residual = plain_matrix(along(residual, row), along(residual, column));
  to.left = plain_matrix(along(left, row), along(left, column));
  to.right = plain_matrix(along(right, column), along(right, row));
  to.height = narrow(result.shape[row]);
  to.width = narrow(result.shape[column]);
  to.depth = narrow(left.shape[column]);
  to.left_is_deep = std::abs(left.strides[column]) == 1 ? 1 : 0;
  to.right_is_deep = std::abs(right.strides[row]) == 1 ? 1 : 0;
}

// The groups are the batch.
void describe_convolution(const Contraction& problem, const Layout& result, const Layout& residual,
                          ContractionArguments& to) {
  const auto& [stride, pad, dilation] = problem.window;
  const Layout& image = *problem.image().layout;
  const Layout& weight = *problem.weight().layout;
  const Layout& response = *problem.response().layout;
  const int64_t inputs = weight.shape[1];
  const int64_t outputs = weight.shape[0] / problem.groups;
  const int64_t tap_count = weight.shape.product(2, weight.shape.rank());
  const auto pixel_count = [](const Layout& layout) { return narrow(layout.shape.with(1, 1).elements()); };
  const auto set_group_stride = [&](Role role, const Layout& layout, int axis, int64_t channels) {
    to.batch_strides[role][0] = narrow(stride_of(layout, axis) * channels);
  };
  to.batch_rank = 1;
  to.batch_count = to.batch_extents[0] = narrow(problem.groups);
  const Digits windows = pixels(image, response.shape, &stride, &pad);
  const Digits patch = taps(image, 1, inputs, weight.shape, &dilation);
  const int has_adjacent_channels = stride_of(image, 1) == 1 ? 1 : 0;

  if (problem.routine == Routine::conv) {
    to.result = pixel_matrix(result);
    to.residual = pixel_matrix(residual);
    to.left = image_matrix(image, windows, patch);
    to.right = image_matrix(weight, along(weight, 0), taps(weight, 1, inputs, weight.shape));
    set_group_stride(result_matrix, result, 1, outputs);
    set_group_stride(residual_matrix, residual, 1, outputs);
    set_group_stride(left_matrix, image, 1, inputs);
    set_group_stride(right_matrix, weight, 0, outputs);
    to.height = pixel_count(response);
    to.width = to.channel_step = narrow(outputs);
    to.depth = narrow(tap_count * inputs);
    to.left_is_deep = has_adjacent_channels;
    to.right_is_deep = 1;
  } else if (problem.routine == Routine::conv_input_gradient) {
    to.result = pixel_matrix(result);
    to.left = image_matrix(response, pixels(response, image.shape, nullptr, &pad, 1),
                           taps(response, 1, outputs, weight.shape, &dilation, -1), &stride);
    to.right = image_matrix(weight, along(weight, 1), taps(weight, 0, outputs, weight.shape));
    set_group_stride(result_matrix, result, 1, inputs);
    set_group_stride(left_matrix, response, 1, outputs);
    set_group_stride(right_matrix, weight, 0, outputs);
    to.height = pixel_count(image);
    to.width = narrow(inputs);
    to.depth = narrow(tap_count * outputs);
    to.left_is_deep = 1;
  } else {
    to.result = image_matrix(result, along(result, 0), taps(result, 1, inputs, weight.shape));
    to.left = image_matrix(response, along(response, 1), pixels(response, response.shape));
    to.right = image_matrix(image, patch, windows);
    set_group_stride(result_matrix, result, 0, outputs);
    set_group_stride(left_matrix, response, 1, outputs);
    set_group_stride(right_matrix, image, 1, inputs);
    to.height = narrow(outputs);
    to.width = narrow(tap_count * inputs);
    to.depth = pixel_count(response);
    to.right_is_deep = 1 - has_adjacent_channels;
  }
}

struct Product {
  // With the sums going to an array of layout `result`.
  Product(const Contraction& problem, const Layout& result)
      : is_direct(is_depthwise(problem)),
        left_input(problem.routine == Routine::conv_weight_gradient ? 1 : 0) {
    const primitive::Epilogue& epilogue = problem.epilogue;
    require_indexable(result);
    for (const View& input : problem.inputs) require_indexable(*input.layout);
    const Layout& residual = epilogue.residual ? *problem.inputs[epilogue.residual_input()].layout : result;
    (problem.routine == Routine::matmul ? describe_matmul : describe_convolution)(problem, result, residual,
                                                                                  arguments);

    const auto count = [&](int64_t side) {
      return divide_up(arguments.height, side) * divide_up(arguments.width, side) * arguments.batch_count;
    };
    units = count(is_direct ? 1 : int{tile_side});
    const int64_t wanted = (is_direct ? wanted_threads : wanted_tiles) / std::max<int64_t>(units, 1);
    const int64_t depth = std::max(arguments.depth, 1);
    const int64_t parts = std::max<int64_t>(std::min(wanted, depth / least_part_depth), 1);
    const int* extents = arguments.left.columns.extents;
    arguments.part_depth = narrow(round_up(
        divide_up(depth, parts), is_direct ? std::max(extents[3] * extents[4], 1) : int{tile_depth}));
    arguments.parts = static_cast<int>(divide_up(depth, arguments.part_depth));
  }

  void launch(const primitive::Epilogue& epilogue, std::span<const View> inputs, std::byte* result) {
    const auto optional = [&](bool is_present, int index, int& flag) {
      flag = is_present ? 1 : 0;
      return is_present ? inputs[index].data : nullptr;
    };
    const Gpu::Operands operands = {
        result,
        inputs[left_input].data,
        inputs[1 - left_input].data,
        optional(epilogue.scale, epilogue.scale_input(), arguments.has_scale),
        optional(epilogue.bias, epilogue.bias_input(), arguments.has_bias),
        optional(epilogue.residual, epilogue.residual_input(), arguments.has_residual),
        optional(epilogue.slope, epilogue.slope_input(), arguments.has_slope)};
    arguments.low = std::bit_cast<unsigned>(epilogue.low);
    arguments.high = std::bit_cast<unsigned>(epilogue.high);
    const int64_t work = units * arguments.parts;
    Gpu::at(result).launch({is_direct ? Source::direct_product : Source::tiled_product, inputs[0].dtype()},
                           is_direct ? groups_for(work) : narrow(work), arguments, operands);
  }

  ContractionArguments arguments{};
  bool is_direct;
  size_t left_input;
  int64_t units;  // threads or tiles, for each part
};

Layout stacked(int64_t count, int64_t stride, Layout layout) {
  layout.shape.insert(layout.shape.begin(), count);
  layout.strides.insert(layout.strides.begin(), stride);
  return layout;
}

}  // namespace

bool is_depthwise(const Contraction& contraction) {
  if (contraction.groups == 1) return false;
  const Shape& weight = contraction.weight().shape();
  return weight[1] * (weight[0] / contraction.groups) <= 64;
}

size_t portable_scratch_bytes(const Contraction& contraction) {
  const Layout& output = *contraction.output.layout;
  const int parts = Product(contraction, output).arguments.parts;
  return parts > 1 ? parts * output.bytes() : 0;
}

void run_portable(const Contraction& contraction) {
  const View& output = contraction.output;
  if (Product whole(contraction, *output.layout); whole.arguments.parts == 1) {
    return whole.launch(contraction.epilogue, contraction.inputs, output.data);
  }
  const Layout part = contraction.routine == Routine::matmul ? Layout::row_major(*output.layout)
                                                             : Layout::channels_last(*output.layout);
  Product product(contraction, part);
  product.arguments.part_stride = narrow(part.shape.elements());
  product.launch({}, contraction.inputs, contraction.scratch.data());
  const Layout parts = stacked(product.arguments.parts, product.arguments.part_stride, part);
  const Layout total = stacked(1, 0, *output.layout);
  launch_sum_of_parts({contraction.scratch.data(), &parts}, {output.data, &total});
  run_epilogue(contraction);
}

void run_epilogue(const Contraction& contraction) {
  const primitive::Epilogue& epilogue = contraction.epilogue;
  if (epilogue == primitive::Epilogue()) return;
  const View& output = contraction.output;
  // A vector over the channels broadcasts over the axes after them.
  Shape channels(Dims(contraction.routine == Routine::matmul ? 1 : output.shape().size() - 1, 1));
  channels[0] = output.shape()[output.shape().size() - channels.size()];
  const Layout vector = Layout::row_major({channels, output.dtype()});

  Expression formula;
  SmallVector<View, 5> inputs = {output};
  uint8_t value = formula.append_input(0);
  const auto apply = [&](bool is_present, Function function, int index, bool is_vector) {
    if (!is_present) return;
    value = formula.append({function, {value, formula.append_input(inputs.size())}});
    inputs.push_back(
        {contraction.inputs[index].data, is_vector ? &vector : contraction.inputs[index].layout});
  };
  apply(epilogue.scale, Function::multiply, epilogue.scale_input(), true);
  apply(epilogue.bias, Function::add, epilogue.bias_input(), true);
  apply(epilogue.residual, Function::add, epilogue.residual_input(), false);
  apply(epilogue.slope, Function::leaky_relu, epilogue.slope_input(), true);
  if (epilogue.clamps()) {
    const uint8_t low = formula.append({Function::constant, {}, epilogue.low});
    formula.append({Function::clamp, {value, low, formula.append({Function::constant, {}, epilogue.high})}});
  }
  launch_map(formula, inputs, output);
}

}  // namespace ebb::gpu
