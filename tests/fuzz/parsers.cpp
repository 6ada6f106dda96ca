#include "fuzz/parsers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/attribute.h"
#include "base/error.h"
#include "data/image_record.h"
#include "io/csv.h"
#include "io/libsvm.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/params.h"
#include "io/records.h"
#include "symbol/graph_json.h"
#include "symbol/graph_text.h"
#include "symbol/hints.h"

namespace ebb::fuzz {
namespace {

using Seeds = std::vector<std::string>;

// For the readers that take a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : file_(memfd_create("input", MFD_CLOEXEC)) {
    write_all(file_, bytes, "memory");
  }
  std::string path() const { return text("/proc/self/fd/{}", file_.number()); }

 private:
  Descriptor file_;
};

Bytes bytes_in(std::string_view text) { return std::as_bytes(std::span(text)); }

// Inference lowers each operator, so this reaches every operator's handling of its parameters.
void read_graph(std::string_view bytes) {
  const Symbol symbol = import_graph_json(bytes);
  write_graph_json(symbol);
  const Graph graph(symbol, Graph::Labels::keep);
  std::vector<TensorType> entries(graph.entry_count());
  infer_shapes_with_hints(graph, entries);
}

// Each operator case's graph, with its inputs' shapes as hints.
Seeds graph_seeds() {
  Seeds seeds = {read_file(EBB_SOURCE_DIR "/examples/demo/fashion-symbol.json"),
                 R"j({"nodes": [{"op": "null", "name": "x", "attrs": {"__shape__": "(3, 2)"}, "inputs": []},
                    {"op": "_foreach", "name": "f", "inputs": [[0, 0]], "attrs": {"num_outputs": "1", "num_out_data": "1", "in_data_locs": "[0]"},
                     "subgraphs": [{"nodes": [{"op": "null", "name": "y"}, {"op": "exp", "name": "e", "inputs": [[0, 0]]}], "heads": [[1, 0]]}]}],
                    "heads": [[1, 0]]})j"};
  for (std::filesystem::path path :
       std::filesystem::directory_iterator(EBB_SOURCE_DIR "/tests/ops/fixtures")) {
    if (path.extension() != ".jsonl") continue;
    std::ifstream lines(path);
    const std::string file = read_file(path.replace_extension(".params"));
    const std::vector<StoredArray> arrays = read_params(bytes_in(file));
    auto next = arrays.begin();
    for (std::string line; std::getline(lines, line);) {
      const size_t start = line.find('{', 1);
      const Symbol symbol = read_graph_json(line.substr(start, line.size() - 1 - start));
      const auto is_of_this_case = [&](const StoredArray& array) {
        return line.find('"' + array.name.substr(0, array.name.find('/')) + '"') < start;
      };
      next = std::find_if(next, arrays.end(), is_of_this_case);
      for (const Entry& input : symbol.outputs[0].node->inputs) {
        const auto found = std::find_if(next, arrays.end(), [&](const StoredArray& array) {
          return array.name.ends_with("/" + input.node->name);
        });
        if (found != arrays.end())
          input.node->attributes.push_back({"__shape__", to_string(found->type.shape)});
      }
      seeds.push_back(write_graph_json(symbol));
    }
  }
  return seeds;
}

// The first byte chooses the type: "-" the first, and the characters after it the others.
template <class... Types>
void read_attribute(std::string_view bytes) {
  if (bytes.empty()) return;
  size_t index = 0;
  const auto read = [&](auto result) {
    if (static_cast<unsigned char>(bytes[0]) % sizeof...(Types) == index++)
      parse_attribute(bytes.substr(1), result);
  };
  (read(Types()), ...);
}

Seeds attribute_seeds() {
  return {"-True",     ".-8L",      "/np.int64(8)", "01e-3", "1relu", "2float16", "3(np.int64(2), 3L,)",
          "4[0.5, 1]", "5(None, 3)"};
}

void load(const StoredArray& array) {
  if (array.format != StorageType::dense) array.load_parts();
  if (array.type.shape.is_known()) array.load(Use::arrays);
}

Seeds params_seeds() {
  Seeds seeds;
  for (const auto& entry : std::filesystem::directory_iterator(EBB_SOURCE_DIR "/tests/io/fixtures")) {
    if (entry.file_size() < 16384) seeds.push_back(read_file(entry.path()));
  }
  return seeds;
}

void read_records(std::string_view bytes) {
  const MemoryFile source(bytes);
  const RecordFile file(source.path());
  file.next_start(bytes.size() / 2);
  std::string record;
  for (std::optional<uint64_t> offset = 0; (offset = file.read(*offset, record));)
    data::ImageRecord(bytes_in(record));
}

Seeds record_seeds() {
  const MemoryFile file("");
  RecordWriter writer(file.path());
  writer.write(std::string(24, '\0') + "pixels");
  // Two labels, and then the magic number, which splits a record.
  writer.write("\2" + std::string(31, '\0') + "\x0a\x23\xd7\xce" + "more");
  return {read_file(file.path())};
}

void read_csv(std::string_view bytes) {
  const MemoryFile source(bytes);
  constexpr DType types[] = {DType::float32, DType::int32, DType::int64};
  CsvReader reader(source.path(), 2, types[bytes.size() % 3]);
  for (std::array<int64_t, 2> row{}; reader.read_row(reinterpret_cast<std::byte*>(row.data()));) {
  }
}

void read_libsvm(std::string_view bytes) {
  const MemoryFile source(bytes);
  LibSvmReader reader(source.path(), 10);
  for (LibSvmRow row; reader.read_row(row);) {
  }
}

constexpr Parser all[] = {
    {"graph", read_graph, graph_seeds},
    {"attribute", read_attribute<bool, int, int64_t, double, std::string, DType, Dims, Reals, OptionalDims>,
     attribute_seeds},
    {"params", [](std::string_view bytes) { std::ranges::for_each(read_params(bytes_in(bytes)), load); },
     params_seeds},
    {"npy", [](std::string_view bytes) { load(read_npy(bytes_in(bytes))); },
     [] {
       return Seeds{write_npy(Tensor::zeros({{2, 3}, DType::float32})),
                    write_npy(Tensor::zeros({{}, DType::int64}))};
     }},
    {"records", read_records, record_seeds},
    {"csv", read_csv,
     [] {
       return Seeds{"\xEF\xBB\xBFx,y\r\n1,2\r\n\r\n\"3\", 4", "# note\n1;2\n3;4\n\n",
                    std::string("\xFF\xFE"
                                "1\0\t\0"
                                "2\0\n\0",
                                10)};
     }},
    {"libsvm", read_libsvm, [] { return Seeds{"1 0:1.5 9:-2 # note\r\n\n-1:0.5 qid:3 4:1e3 2:1"}; }},
};

}  // namespace

std::span<const Parser> parsers() { return all; }

}  // namespace ebb::fuzz
