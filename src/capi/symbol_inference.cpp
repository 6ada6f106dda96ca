// Infers a symbol's shapes and types.
#include <mxnet/c_api/symbol.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "capi/boundary.h"
#include "capi/reply.h"
#include "capi/shape_arguments.h"
#include "capi/symbol_object.h"
#include "ops/numpy_mode.h"
#include "symbol/compose.h"
#include "symbol/hints.h"

namespace ebb::capi {
namespace {

enum class Extent : uint8_t { whole, partial };

// A graph, and what is known of its entries.
struct Question {
  explicit Question(const Symbol& symbol) : graph(symbol, Graph::Labels::keep), entries(graph.entry_count()) {
    const std::vector<Variable> variables = variables_of(symbol);
    for (size_t i = 0; i < variables.size(); ++i) {
      (variables[i].is_auxiliary ? states : arguments)
          .push_back(graph.items[graph.variables[i]].first_output);
    }
  }

  // Calls state(i, entry) for each variable that the caller's item i is about.
  void match(const char* const* keys, size_t count,
             FunctionRef<void(size_t given, TensorType& entry)> state) {
    // MXNet quirk: for arguments by position, Python passes an empty list in place of null.
    if (count > 0 && (keys == nullptr || keys[0] == nullptr)) {
      require(count <= arguments.size(), "{} arguments were described, but the graph has {}", count,
              arguments.size());
      for (size_t i = 0; i < count; ++i) state(i, entries[arguments[i]]);
      return;
    }
    Names names;
    std::unordered_multimap<std::string_view, int> entry_named;
    for (const int variable : graph.variables) {
      const Graph::Item& item = graph.items[variable];
      names.push_back(item.node->name);
      entry_named.emplace(item.node->name, item.first_output);
    }
    const Names given = names_argument(keys, count, "keys");
    for (size_t i = 0; i < count; ++i) {
      auto [at, end] = entry_named.equal_range(given[i]);
      if (at == end) {
        fail("the graph has no variable {}. It has {}", quote(given[i]),
             names.empty() ? "none" : quote_list(names, 32));
      }
      for (; at != end; ++at) state(i, entries[at->second]);
    }
  }

  // In the order of the C functions' results.
  std::array<std::span<const int>, 3> lists() const { return {arguments, graph.outputs, states}; }

  Graph graph;
  std::vector<TensorType> entries;
  std::vector<int> arguments;
  std::vector<int> states;
};

template <class Size, class Rank, class Dim>
struct ShapeList {
  Size* size;
  const Rank** ranks;
  const Dim*** dims;
};

template <class Rank, class Dim>
std::pair<const Rank*, const Dim**> keep_shapes(Reply& reply, std::span<const TensorType> entries,
                                                std::span<const int> chosen) {
  const bool has_negatives = numpy_shapes() && std::is_signed_v<Dim>;
  std::vector<Rank> ranks;
  // The shapes follow each other in one block, as in MXNet: Deep Java Library reads them all from the first.
  std::vector<Dim> block;
  std::vector<size_t> starts;
  for (const int entry : chosen) {
    Shape shape = entries[entry].shape;
    if (!has_negatives) std::ranges::replace(shape, unknown_dim, 0);
    ranks.push_back(static_cast<Rank>(has_negatives && !shape.has_rank() ? -1 : shape.rank()));
    starts.push_back(block.size());
    std::ranges::copy(narrow_shape<Dim>(shape), std::back_inserter(block));
  }
  const Dim* first = reply.keep(std::move(block));
  std::vector<const Dim*> dims;
  dims.reserve(starts.size());
  for (const size_t start : starts) dims.push_back(first + start);
  return {reply.keep(std::move(ranks)), reply.keep(std::move(dims))};
}

template <class Size, class Rank, class Dim>
void answer_shapes(Handle symbol, const char* const* keys, const std::vector<Shape>& given, Extent extent,
                   const std::array<ShapeList<Size, Rank, Dim>, 3>& results, int* complete) {
  require_pointer(complete, "complete");
  for (const auto& result : results) {
    require(result.size && result.ranks && result.dims, "an argument for the inferred shapes is null");
  }
  Question question(symbol_argument(symbol, "sym"));
  question.match(keys, given.size(), [&](size_t i, TensorType& entry) { entry.shape = given[i]; });
  infer_shapes_with_hints(question.graph, question.entries);

  Reply reply;
  const auto lists = question.lists();
  std::array<std::pair<const Rank*, const Dim**>, 3> kept;
  for (size_t i = 0; i < lists.size(); ++i)
    kept[i] = keep_shapes<Rank, Dim>(reply, question.entries, lists[i]);
  for (size_t i = 0; i < lists.size(); ++i) {
    *results[i].size = static_cast<Size>(lists[i].size());
    *results[i].ranks = kept[i].first;
    *results[i].dims = kept[i].second;
  }
  const auto is_known = [](const TensorType& entry) { return entry.shape.is_known(); };
  *complete = int{extent == Extent::partial || std::ranges::all_of(question.entries, is_known)};
}

struct TypeList {
  uint32_t* size;
  const int** codes;
};

void answer_types(Handle symbol, const char* const* keys, std::span<const int> given, Extent extent,
                  const std::array<TypeList, 3>& results, int* complete) {
  require_pointer(complete, "complete");
  for (const TypeList& result : results) {
    require(result.size != nullptr && result.codes != nullptr, "an argument for the inferred types is null");
  }
  Question question(symbol_argument(symbol, "sym"));
  question.match(keys, given.size(), [&](size_t i, TensorType& entry) {
    if (given[i] != static_cast<int>(DType::unknown)) entry.dtype = dtype_from_code(given[i]);
  });
  infer_types_with_hints(question.graph, question.entries);

  Reply reply;
  const auto lists = question.lists();
  for (size_t i = 0; i < lists.size(); ++i) {
    std::vector<int> codes;
    for (const int entry : lists[i]) codes.push_back(static_cast<int>(question.entries[entry].dtype));
    *results[i].codes = reply.keep(std::move(codes));
    *results[i].size = static_cast<uint32_t>(lists[i].size());
  }
  const auto is_known = [](const TensorType& entry) { return entry.dtype != DType::unknown; };
  *complete = int{extent == Extent::partial || std::ranges::all_of(question.entries, is_known)};
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXSymbolInferShape(SymbolHandle sym, uint32_t num_args, const char** keys, const uint32_t* arg_ind_ptr,
                       const uint32_t* arg_shape_data, uint32_t* in_shape_size,
                       const uint32_t** in_shape_ndim, const uint32_t*** in_shape_data,
                       uint32_t* out_shape_size, const uint32_t** out_shape_ndim,
                       const uint32_t*** out_shape_data, uint32_t* aux_shape_size,
                       const uint32_t** aux_shape_ndim, const uint32_t*** aux_shape_data, int* complete) {
  return guarded([&] {
    answer_shapes<uint32_t, uint32_t, uint32_t>(
        sym, keys, shapes_argument(num_args, arg_ind_ptr, arg_shape_data), Extent::whole,
        {{{in_shape_size, in_shape_ndim, in_shape_data},
          {out_shape_size, out_shape_ndim, out_shape_data},
          {aux_shape_size, aux_shape_ndim, aux_shape_data}}},
        complete);
  });
}

int MXSymbolInferShapeEx(SymbolHandle sym, uint32_t num_args, const char** keys, const uint32_t* arg_ind_ptr,
                         const int* arg_shape_data, uint32_t* in_shape_size, const int** in_shape_ndim,
                         const int*** in_shape_data, uint32_t* out_shape_size, const int** out_shape_ndim,
                         const int*** out_shape_data, uint32_t* aux_shape_size, const int** aux_shape_ndim,
                         const int*** aux_shape_data, int* complete) {
  return guarded([&] {
    answer_shapes<uint32_t, int, int>(sym, keys, shapes_argument(num_args, arg_ind_ptr, arg_shape_data),
                                      Extent::whole,
                                      {{{in_shape_size, in_shape_ndim, in_shape_data},
                                        {out_shape_size, out_shape_ndim, out_shape_data},
                                        {aux_shape_size, aux_shape_ndim, aux_shape_data}}},
                                      complete);
  });
}

int MXSymbolInferShapeEx64(SymbolHandle sym, uint32_t num_args, const char** keys, const int64_t* arg_ind_ptr,
                           const int64_t* arg_shape_data, size_t* in_shape_size, const int** in_shape_ndim,
                           const int64_t*** in_shape_data, size_t* out_shape_size, const int** out_shape_ndim,
                           const int64_t*** out_shape_data, size_t* aux_shape_size,
                           const int** aux_shape_ndim, const int64_t*** aux_shape_data, int* complete) {
  return guarded([&] {
    answer_shapes<size_t, int, int64_t>(sym, keys, shapes_argument(num_args, arg_ind_ptr, arg_shape_data),
                                        Extent::whole,
                                        {{{in_shape_size, in_shape_ndim, in_shape_data},
                                          {out_shape_size, out_shape_ndim, out_shape_data},
                                          {aux_shape_size, aux_shape_ndim, aux_shape_data}}},
                                        complete);
  });
}

int MXSymbolInferShapePartial(SymbolHandle sym, uint32_t num_args, const char** keys,
                              const uint32_t* arg_ind_ptr, const uint32_t* arg_shape_data,
                              uint32_t* in_shape_size, const uint32_t** in_shape_ndim,
                              const uint32_t*** in_shape_data, uint32_t* out_shape_size,
                              const uint32_t** out_shape_ndim, const uint32_t*** out_shape_data,
                              uint32_t* aux_shape_size, const uint32_t** aux_shape_ndim,
                              const uint32_t*** aux_shape_data, int* complete) {
  return guarded([&] {
    answer_shapes<uint32_t, uint32_t, uint32_t>(
        sym, keys, shapes_argument(num_args, arg_ind_ptr, arg_shape_data), Extent::partial,
        {{{in_shape_size, in_shape_ndim, in_shape_data},
          {out_shape_size, out_shape_ndim, out_shape_data},
          {aux_shape_size, aux_shape_ndim, aux_shape_data}}},
        complete);
  });
}

int MXSymbolInferShapePartialEx(SymbolHandle sym, uint32_t num_args, const char** keys,
                                const uint32_t* arg_ind_ptr, const int* arg_shape_data,
                                uint32_t* in_shape_size, const int** in_shape_ndim,
                                const int*** in_shape_data, uint32_t* out_shape_size,
                                const int** out_shape_ndim, const int*** out_shape_data,
                                uint32_t* aux_shape_size, const int** aux_shape_ndim,
                                const int*** aux_shape_data, int* complete) {
  return guarded([&] {
    answer_shapes<uint32_t, int, int>(sym, keys, shapes_argument(num_args, arg_ind_ptr, arg_shape_data),
                                      Extent::partial,
                                      {{{in_shape_size, in_shape_ndim, in_shape_data},
                                        {out_shape_size, out_shape_ndim, out_shape_data},
                                        {aux_shape_size, aux_shape_ndim, aux_shape_data}}},
                                      complete);
  });
}

int MXSymbolInferShapePartialEx64(SymbolHandle sym, uint32_t num_args, const char** keys,
                                  const int64_t* arg_ind_ptr, const int64_t* arg_shape_data,
                                  size_t* in_shape_size, const int** in_shape_ndim,
                                  const int64_t*** in_shape_data, size_t* out_shape_size,
                                  const int** out_shape_ndim, const int64_t*** out_shape_data,
                                  size_t* aux_shape_size, const int** aux_shape_ndim,
                                  const int64_t*** aux_shape_data, int* complete) {
  return guarded([&] {
    answer_shapes<size_t, int, int64_t>(sym, keys, shapes_argument(num_args, arg_ind_ptr, arg_shape_data),
                                        Extent::partial,
                                        {{{in_shape_size, in_shape_ndim, in_shape_data},
                                          {out_shape_size, out_shape_ndim, out_shape_data},
                                          {aux_shape_size, aux_shape_ndim, aux_shape_data}}},
                                        complete);
  });
}

int MXSymbolInferType(SymbolHandle sym, uint32_t num_args, const char** keys, const int* arg_type_data,
                      uint32_t* in_type_size, const int** in_type_data, uint32_t* out_type_size,
                      const int** out_type_data, uint32_t* aux_type_size, const int** aux_type_data,
                      int* complete) {
  return guarded([&] {
    answer_types(
        sym, keys, array_argument(arg_type_data, num_args, "arg_type_data"), Extent::whole,
        {{{in_type_size, in_type_data}, {out_type_size, out_type_data}, {aux_type_size, aux_type_data}}},
        complete);
  });
}

int MXSymbolInferTypePartial(SymbolHandle sym, uint32_t num_args, const char** keys, const int* arg_type_data,
                             uint32_t* in_type_size, const int** in_type_data, uint32_t* out_type_size,
                             const int** out_type_data, uint32_t* aux_type_size, const int** aux_type_data,
                             int* complete) {
  return guarded([&] {
    answer_types(
        sym, keys, array_argument(arg_type_data, num_args, "arg_type_data"), Extent::partial,
        {{{in_type_size, in_type_data}, {out_type_size, out_type_data}, {aux_type_size, aux_type_data}}},
        complete);
  });
}
