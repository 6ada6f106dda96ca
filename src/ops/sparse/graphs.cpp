// The Deep Graph Library's operators. A graph is a CSR matrix: row u holds an id for each edge from vertex u.
#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "ops/sparse/storage.h"

namespace ebb {
namespace {

constexpr StorageType csr = StorageType::csr;

Value graph_of(const Value& x) { return to_storage(stop_gradient(x), csr); }

IndexList vertices_of(const Value& ids, int64_t count) {
  IndexList vertices = host_indices(ids);
  for (const int64_t vertex : vertices) {
    if (vertex < 0 || vertex >= count)
      fail(ErrorKind::index, "there is no vertex {} among {}", vertex, count);
  }
  return vertices;
}

// These operators read their graphs as CSR themselves. is_graph(site, output) says which outputs are graphs.
Registered define_graph_storage(std::string_view names,
                                bool (*is_graph)(const StorageSite& site, size_t output)) {
  return define_storage(
      names, {[is_graph](const StorageSite& site, size_t output) {
                return is_graph(site, output) ? csr : StorageType::dense;
              },
              [](const StorageSite& site, const Call& call) { return site.operation.lower(call); }});
}

// ---- Edges

const Registered edge_id =
    define("_contrib_edge_id", "Gives the element stored at row u and column v of a CSR matrix, or -1.")
        .inputs("data", "u", "v")
        .infer([](Inference& node) {
          node.set_input(2, node.input(1).shape);
          node.set_output(0, node.input(2).shape);
        })
        .types(type_of_first)
        .eager()
        .lower([](const Value& data, const Value& u, const Value& v) {
          const Value graph = graph_of(data);
          const IndexList rows = vertices_of(u, graph.dim(0));
          const IndexList columns = vertices_of(v, graph.dim(1));
          const IndexSpan starts = row_starts(graph);
          const IndexSpan stored = stored_indices(graph);
          IndexList positions;
          for (size_t i = 0; i < rows.size(); ++i) {
            const auto end = stored.begin() + starts[rows[i] + 1];
            const auto found = std::lower_bound(stored.begin() + starts[rows[i]], end, columns[i]);
            positions.push_back(found != end && *found == columns[i] ? found - stored.begin() : -1);
          }
          Value absent = full(u.shape(), -1, data.dtype());
          if (stored.empty()) return absent;
          const Value at = reshape(Value(index_tensor(positions)), u.shape());
          return Value(
              where(cast(at >= 0, data.dtype()), take(stored_values(graph), maximum(at, 0), 0), absent));
        });

const Registered adjacency =
    define("_contrib_dgl_adjacency", "Gives a graph's adjacency matrix, with a float32 one for each edge.")
        .inputs("data")
        .infer(same_shape)
        .types(output_type_is<DType::float32>)
        .eager()
        .lower([](const Value& data) {
          const Value graph = graph_of(data);
          return with_values(graph, full(stored_values(graph).shape(), 1, DType::float32));
        });

// ---- Subgraphs

struct SubgraphParams {
  int num_args;
  bool return_mapping;
  Dims graph_sizes;
};

// Keeps the edges of `rows` that lead to one of the vertices, and numbers both by their place in the lists.
// The first graph numbers its edges afresh, and the second keeps their ids.
std::pair<Value, Value> renumbered(const Value& graph, IndexSpan rows, IndexSpan vertices) {
  require(std::ranges::adjacent_find(vertices, std::greater_equal()) == vertices.end(),
          "the vertices must rise strictly");
  const IndexSpan starts = row_starts(graph);
  const IndexSpan columns = stored_indices(graph);
  IndexList new_starts = {0};
  IndexList new_columns;
  IndexList edges;
  for (const int64_t row : rows) {
    for (int64_t edge = starts[row]; edge < starts[row + 1]; ++edge) {
      const auto found = std::ranges::lower_bound(vertices, columns[edge]);
      if (found == vertices.end() || *found != columns[edge]) continue;
      new_columns.push_back(found - vertices.begin());
      edges.push_back(edge);
    }
    new_starts.push_back(std::ssize(edges));
  }
  const Value mapping = make_csr({std::ssize(rows), std::ssize(vertices)}, new_starts, new_columns,
                                 rows_at(stored_values(graph), edges));
  return {with_values(mapping, iota(std::ssize(edges), graph.dtype())), mapping};
}

Values with_mappings(const SubgraphParams& p, std::span<const std::pair<Value, Value>> graphs) {
  Values results;
  for (const auto& graph : graphs) results.push_back(graph.first);
  for (size_t i = 0; p.return_mapping && i < graphs.size(); ++i) results.push_back(graphs[i].second);
  return results;
}

const Registered subgraph =
    define<SubgraphParams>("_contrib_dgl_subgraph",
                           "Gives the subgraph that each rising list of vertices induces.")
        .variadic("data", "num_args", &SubgraphParams::num_args)
        .inputs("graph", "data[]")
        .param("return_mapping", &SubgraphParams::return_mapping)
        .check([](const SubgraphParams& p) {
          require(p.num_args >= 2, "it needs a graph and a list of vertices");
        })
        .list_outputs([](const SubgraphParams& p) {
          return default_outputs(int64_t{p.num_args - 1} * (p.return_mapping ? 2 : 1));
        })
        .infer([](Inference& node) {
          for (size_t i = 0; i < node.output_count(); ++i) {
            const Shape& list = node.input(1 + i % (node.input_count() - 1)).shape;
            if (list.is_known()) node.set_output(i, Shape{list.elements(), list.elements()});
          }
        })
        .types(type_of_first)
        .eager()
        .lower([](const SubgraphParams& p, const Call& call) {
          const Value graph = graph_of(call[0]);
          std::vector<std::pair<Value, Value>> graphs;
          for (const Value& list : call.inputs.subspan(1)) {
            const IndexList vertices = vertices_of(list, graph.dim(0));
            graphs.push_back(renumbered(graph, vertices, vertices));
          }
          return with_mappings(p, graphs);
        });

const Registered compact =
    define<SubgraphParams>(
        "_contrib_dgl_graph_compact",
        "Drops the unused rows and columns of sampled graphs. Their lists of vertices follow them.")
        .variadic("graph_data", "num_args", &SubgraphParams::num_args)
        .param("return_mapping", &SubgraphParams::return_mapping)
        .param("graph_sizes", &SubgraphParams::graph_sizes)
        .check([](const SubgraphParams& p) {
          require(std::cmp_equal(p.num_args, 2 * p.graph_sizes.size()),
                  "{} graph_sizes need {} inputs, not {}", p.graph_sizes.size(), 2 * p.graph_sizes.size(),
                  p.num_args);
          require(std::ranges::min(p.graph_sizes) >= 0, "graph_sizes {} has a negative entry", p.graph_sizes);
        })
        .list_outputs([](const SubgraphParams& p) {
          return default_outputs(p.return_mapping ? p.num_args : p.num_args / 2);
        })
        .infer([](const SubgraphParams& p, Inference& node) {
          for (size_t i = 0; i < node.output_count(); ++i)
            node.set_output(i, Dims(2, p.graph_sizes[i % p.graph_sizes.size()]));
        })
        .types(type_of_first)
        .eager()
        .lower([](const SubgraphParams& p, const Call& call) {
          std::vector<std::pair<Value, Value>> graphs;
          for (size_t i = 0; i < p.graph_sizes.size(); ++i) {
            const Value graph = graph_of(call[i]);
            const int64_t size = p.graph_sizes[i];
            IndexList vertices = host_indices(call[p.graph_sizes.size() + i]);
            require(size <= graph.dim(0) && size <= std::ssize(vertices),
                    "graph {} has fewer than {} vertices", i, size);
            vertices.resize(static_cast<size_t>(size));
            graphs.push_back(renumbered(graph, host_indices(iota(size, DType::int64)), vertices));
          }
          return with_mappings(p, graphs);
        });

// ---- Sampling

struct SampleParams {
  int num_args;
  int64_t num_hops;
  int64_t num_neighbor;
  int64_t max_num_vertices;
};

class NeighbourSampler {
 public:
  // `weights` is empty, or has a probability for each vertex.
  NeighbourSampler(const SampleParams& p, const Value& graph, const Value& weights)
      : p_(p), graph_(graph_of(graph)), engine_(static_cast<uint64_t>(host_indices(random_bits({1}))[0])) {
    require(graph.dim(0) == graph.dim(1), "a graph must be square, but has shape {}", graph.shape());
    if (!weights) return;
    require(weights.shape() == Shape{graph.dim(0)}, "the probabilities have shape {}, for {} vertices",
            weights.shape(), graph.dim(0));
    weights_ = host_tensor(cast(stop_gradient(weights), DType::float32));
  }

  // The vertices and then their number, the edges from each, their probabilities if any, and their distances.
  Values sample(const Value& seeds) {
    const std::map<int64_t, Visit> visits = explore(vertices_of(seeds, graph_.dim(0)));
    const auto most = static_cast<size_t>(p_.max_num_vertices);
    IndexList vertices;
    IndexList distances;
    IndexList starts = {0};
    IndexList edges;
    for (const auto& [vertex, visit] : visits) {
      vertices.push_back(vertex);
      distances.push_back(visit.distance);
      edges.insert(edges.end(), visit.edges.begin(), visit.edges.end());
      starts.push_back(std::ssize(edges));
    }
    starts.resize(most + 1, starts.back());
    const IndexList columns = host_indices(rows_at(Value(graph_.sparse()->indices), edges));
    Values results = {Value(), make_csr({p_.max_num_vertices, graph_.dim(1)}, starts, columns,
                                        rows_at(stored_values(graph_), edges))};
    if (weights_)
      results.push_back(
          pad(rows_at(Value(weights_), vertices), {0}, {p_.max_num_vertices - std::ssize(vertices)}, 0));
    vertices.resize(most);
    vertices.push_back(std::ssize(visits));
    results[0] = Value(index_tensor(vertices));
    distances.resize(most);
    results.push_back(Value(index_tensor(distances)));
    return results;
  }

 private:
  struct Visit {
    int64_t distance = 0;
    IndexList edges;
  };

  // Breadth first. MXNet quirk: once there are max_num_vertices, no more edges are drawn.
  std::map<int64_t, Visit> explore(const IndexList& seeds) {
    std::map<int64_t, Visit> visits;
    IndexList queue;
    for (const int64_t seed : seeds) {
      if (visits.try_emplace(seed).second) queue.push_back(seed);
    }
    require(std::ssize(visits) <= p_.max_num_vertices, "{} seeds are more than max_num_vertices, {}",
            visits.size(), p_.max_num_vertices);
    for (size_t next = 0; next < queue.size() && std::ssize(visits) < p_.max_num_vertices; ++next) {
      Visit& visit = visits[queue[next]];
      if (visit.distance >= p_.num_hops) break;
      for (const int64_t edge : draw_edges(queue[next])) {
        const int64_t target = stored_indices(graph_)[edge];
        if (!visits.contains(target)) {
          if (std::ssize(visits) == p_.max_num_vertices) continue;
          visits[target].distance = visit.distance + 1;
          queue.push_back(target);
        }
        visit.edges.push_back(edge);
      }
    }
    return visits;
  }

  // Without replacement: each edge waits an exponential time at its target's rate, and the earliest win.
  IndexList draw_edges(int64_t vertex) {
    const IndexSpan starts = row_starts(graph_);
    std::vector<std::pair<double, int64_t>> arrivals;
    for (int64_t edge = starts[vertex]; edge < starts[vertex + 1]; ++edge) {
      const double rate = weights_ ? weights_.as<float>()[stored_indices(graph_)[edge]] : 1;
      require(rate >= 0, "a probability is {}", rate);
      const double uniform = (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52;
      arrivals.emplace_back(-std::log(uniform) / std::abs(rate), edge);
    }
    const auto last = arrivals.begin() + std::min(p_.num_neighbor, std::ssize(arrivals));
    std::ranges::nth_element(arrivals, last);
    IndexList edges;
    for (auto arrival = arrivals.begin(); arrival != last; ++arrival) edges.push_back(arrival->second);
    return distinct(std::move(edges));
  }

  const SampleParams& p_;
  Value graph_;
  Tensor weights_;
  std::mt19937_64 engine_;
};

// The outputs come kind by kind, with one of each kind for each array of seeds.
void define_sampler(bool is_weighted) {
  const size_t first_seeds = is_weighted ? 2 : 1;
  const size_t kinds = is_weighted ? 4 : 3;
  auto definition =
      define<SampleParams>(is_weighted ? "_contrib_dgl_csr_neighbor_non_uniform_sample"
                                       : "_contrib_dgl_csr_neighbor_uniform_sample",
                           text("Samples a neighbourhood of each array of seeds, with {} probabilities.",
                                is_weighted ? "given" : "equal"));
  definition.variadic("seed_arrays", "num_args", &SampleParams::num_args);
  is_weighted ? definition.inputs("csr_matrix", "probability", "seed_arrays[]")
              : definition.inputs("csr_matrix", "seed_arrays[]");
  definition.param("num_hops", &SampleParams::num_hops, "1")
      .param("num_neighbor", &SampleParams::num_neighbor, "2")
      .param("max_num_vertices", &SampleParams::max_num_vertices, "100")
      .check([=](const SampleParams& p) {
        require(std::cmp_greater(p.num_args, first_seeds), "it needs at least one array of seeds");
        require(p.num_neighbor >= 0 && p.max_num_vertices > 0 && p.max_num_vertices <= INT32_MAX,
                "num_neighbor must not be negative, and max_num_vertices must be from 1 to {}", INT32_MAX);
      })
      .list_outputs([=](const SampleParams& p) {
        return default_outputs(static_cast<int64_t>((p.num_args - first_seeds) * kinds));
      })
      .infer([=](const SampleParams& p, Inference& node) {
        const Shape& graph = node.input(0).shape;
        for (size_t i = 0; i < node.output_count(); ++i) {
          const size_t kind = i * kinds / node.output_count();
          node.set_output(i, kind == 1 ? Shape{p.max_num_vertices, graph.rank() == 2 ? graph[1] : unknown_dim}
                                       : Shape{p.max_num_vertices + (kind == 0 ? 1 : 0)});
        }
      })
      .types([=](Inference& node) {
        for (size_t i = 0; i < node.output_count(); ++i) {
          const size_t kind = i * kinds / node.output_count();
          node.set_output(i, kind == 1                  ? node.input(0).dtype
                             : kind == 2 && is_weighted ? DType::float32
                                                        : DType::int64);
        }
      })
      .eager()
      .lower([=](const SampleParams& p, const Call& call) {
        NeighbourSampler sampler(p, call[0], is_weighted ? call[1] : Value());
        const size_t count = call.size() - first_seeds;
        Values results(count * kinds);
        for (size_t i = 0; i < count; ++i) {
          const Values sample = sampler.sample(call[first_seeds + i]);
          for (size_t kind = 0; kind < kinds; ++kind) results[kind * count + i] = sample[kind];
        }
        return results;
      });
}

const Registered samplers = define_each({false, true}, define_sampler);

bool is_sampled_graph(const StorageSite& site, size_t output) {
  const size_t count = site.inputs.size() - (site.operation.op().input_names.size() - 1);
  return output / count == 1;
}

const Registered edge_storage = define_graph_storage(
    "_contrib_edge_id", [](const StorageSite& /*site*/, size_t /*output*/) { return false; });
const Registered graph_storage =
    define_graph_storage("_contrib_dgl_adjacency _contrib_dgl_subgraph _contrib_dgl_graph_compact",
                         [](const StorageSite& /*site*/, size_t /*output*/) { return true; });
const Registered sample_storage = define_graph_storage(
    "_contrib_dgl_csr_neighbor_uniform_sample _contrib_dgl_csr_neighbor_non_uniform_sample",
    is_sampled_graph);

}  // namespace
}  // namespace ebb
