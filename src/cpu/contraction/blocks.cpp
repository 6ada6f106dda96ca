#include "cpu/contraction/blocks.h"

#include <cmath>

#include "base/parallel.h"

namespace ebb::cpu {
namespace {

// Each worker's scratch starts with the last row block that it ran.
constexpr size_t worker_header = 64;

// Tasks for each thread, so that one that falls behind can be relieved of a small share.
constexpr int64_t tasks_per_thread = 24;

int64_t wanted_tasks(const ProductSize& size) {
  const double work = static_cast<double>(size.rows) * static_cast<double>(size.panels * size.depth) *
                      static_cast<double>(gemm_kernels().panel_width);
  const int64_t most = divide_up(tasks_per_thread * thread_count(), size.repeats);
  return static_cast<int64_t>(std::clamp(work / task_work, 1.0, static_cast<double>(most)));
}

Blocks with_row_blocks(const ProductSize& size, int64_t row_blocks, bool streams_weights) {
  const int64_t most_rows = divide_up(divide_up(size.rows, tile_rows), row_blocks) * tile_rows;
  return {.row_blocks = row_blocks,
          .panel_blocks = std::min(size.panels, divide_up(wanted_tasks(size), row_blocks)),
          .most_rows = std::min(most_rows, size.rows),
          .streams_weights = streams_weights};
}

}  // namespace

Range share(int64_t count, int64_t parts, int64_t index) {
  const int64_t least = count / parts;
  const int64_t larger = count % parts;
  return {index * least + std::min(index, larger), (index + 1) * least + std::min(index + 1, larger)};
}

Range share_of_rows(int64_t rows, int64_t parts, int64_t index) {
  const int64_t tiles = divide_up(rows, tile_rows);
  if (tiles == 0) return {};
  const Range part = share(tiles, parts, index);
  const auto first_row = [&](int64_t tile) { return share(rows, tiles, tile).begin; };
  return {first_row(part.begin), first_row(part.end)};
}

Blocks blocks_of_at_most(const ProductSize& size, int64_t most_rows) {
  const int64_t tiles = divide_up(size.rows, tile_rows);
  int64_t row_blocks = divide_up(tiles, std::max<int64_t>(most_rows / tile_rows, 1));
  // Threads that split the rows keep their inputs and outputs to themselves, but each reads every weight.
  const int64_t even = round_up(row_blocks, thread_count());
  if (size.repeats == 1 && size.rows / even >= std::min<int64_t>(most_rows / 2, 64)) {
    row_blocks = std::min(even, tiles);
  }
  return with_row_blocks(size, row_blocks, true);
}

Blocks choose_blocks(const ProductSize& size) {
  const int64_t cached_rows = cached_floats / std::max<int64_t>(size.row_floats, 1);
  // Even weights that fit the cache start outside it, and a few rows cannot make up for that wait.
  const int64_t most_resident = size.rows > 512 * int64_t{thread_count()} ? cached_floats : cached_floats / 6;
  if (size.panels * gemm_kernels().panel_width * size.depth > most_resident) {
    return blocks_of_at_most(size, std::clamp<int64_t>(cached_rows, 54, 384));
  }
  const int64_t tiles = divide_up(size.rows, tile_rows);
  const int64_t needed = divide_up(tiles, std::clamp<int64_t>(cached_rows / tile_rows, 1, 64));
  return with_row_blocks(size, std::clamp(wanted_tasks(size), needed, tiles), false);
}

size_t scratch_for_workers(FunctionRef<void(Carver&)> carve) {
  Carver carver;
  carve(carver);
  return (worker_header + carver.bytes()) * thread_count();
}

void run_blocks(const KernelCall& call, int64_t row_blocks, int64_t panel_blocks,
                FunctionRef<void(const BlockTask&)> task) {
  const size_t worker_bytes = call.kernel.scratch_bytes / thread_count();
  const auto last_rows = [&](int worker) -> int64_t& {
    return *reinterpret_cast<int64_t*>(call.scratch + worker * worker_bytes);
  };
  for (int worker = 0; worker < thread_count(); ++worker) last_rows(worker) = -1;
  parallel_for(row_blocks * panel_blocks, [&](int64_t index, int worker) {
    const int64_t row_block = index / panel_blocks;
    task({row_block, index % panel_blocks, call.scratch + worker * worker_bytes + worker_header,
          std::exchange(last_rows(worker), row_block) != row_block});
  });
}

Output output_of(const KernelCall& call, const primitive::Epilogue& epilogue) {
  const auto operand = [&](bool present, int input) {
    return present ? call.inputs[input].as<float>() : nullptr;
  };
  return {.data = call.outputs[0].as<float>(),
          .scale = operand(epilogue.scale, epilogue.scale_input()),
          .bias = operand(epilogue.bias, epilogue.bias_input()),
          .residual = operand(epilogue.residual, epilogue.residual_input()),
          .slope = operand(epilogue.slope, epilogue.slope_input()),
          .has_low = epilogue.low != primitive::Epilogue().low,
          .has_high = epilogue.high != primitive::Epilogue().high,
          .low = epilogue.low,
          .high = epilogue.high};
}

Runs runs_of(const RawWeights& weights) {
  const float* first = weights.tap_stride < 0 ? weights.data - (weights.taps - 1) : weights.data;
  if (weights.depth_stride == weights.taps)
    return {first, weights.columns, weights.depth * weights.taps, weights.column_stride};
  if (weights.column_stride == weights.taps)
    return {first, weights.depth, weights.columns * weights.taps, weights.depth_stride};
  return {};
}

void pack_panels(const RawWeights& weights, int64_t groups, int64_t group_stride, int64_t panel_floats,
                 void (*pack)(const RawWeights&, float*), std::byte* packed) {
  const int64_t width = gemm_kernels().panel_width;
  const int64_t panels = divide_up(weights.columns, width);
  parallel_ranges(groups * panels, divide_up(16'384, panel_floats), [&](int64_t begin, int64_t end, int) {
    for (int64_t index = begin; index < end; ++index) {
      RawWeights panel = columns_of(weights, index % panels * width, width);
      panel.data += index / panels * group_stride;
      pack(panel, reinterpret_cast<float*>(packed) + index * panel_floats);
    }
  });
}

Arrangement arrange_with_epilogue(const primitive::Epilogue& epilogue, const KernelRequest& request,
                                  Order input, Order weight, Order output) {
  Arrangement result{.inputs = {input, weight}, .output = output};
  result.inputs.resize(request.inputs.size(), Order::row_major);
  if (epilogue.residual) {
    result.inputs[epilogue.residual_input()] = output;
    result.overwritable = 1U << epilogue.residual_input();
  }
  return result;
}

uint64_t packing_format(uint64_t variant, int64_t groups) {
  return static_cast<uint64_t>(groups) << 16 | variant << 8 |
         static_cast<uint64_t>(gemm_kernels().panel_width);
}

}  // namespace ebb::cpu
