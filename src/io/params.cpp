#include "io/params.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/limits.h"
#include "io/bytes.h"
#include "io/npz.h"

namespace ebb {
namespace {

constexpr uint64_t list_magic = 0x112;
constexpr uint32_t magic_v1 = 0xF993FAC8;  // 64-bit dimensions
constexpr uint32_t magic_v2 = 0xF993FAC9;  // and a storage format
constexpr uint32_t magic_v3 = 0xF993FACA;  // and NumPy's shapes, where rank 0 is a scalar
constexpr int32_t cpu_context = 1;

template <class Dimension>
Shape read_dimensions(ByteReader& reader, int64_t rank) {
  if (rank == -1) return Shape::unknown();
  require(rank >= 0 && rank <= limits::rank,
          "the file is corrupt: a shape has {} dimensions, and the limit is {}", rank, limits::rank);
  Shape shape;
  for (int64_t axis = 0; axis < rank; ++axis) {
    shape.push_back(reader.read<Dimension>("a shape"));
    require(shape.back() >= unknown_dim, "the file is corrupt: a dimension is {}", shape.back());
  }
  return shape;
}

Shape read_shape(ByteReader& reader) {
  return read_dimensions<int64_t>(reader, reader.read<int32_t>("a shape"));
}

DType read_dtype(ByteReader& reader) { return dtype_from_code(reader.read<int32_t>("an element type")); }

Bytes read_elements(ByteReader& reader, const TensorType& type) {
  if (!type.shape.is_known()) fail("the file is corrupt: shape {} has a negative dimension", type.shape);
  if (type.bytes() <= reader.remaining()) return reader.take(type.bytes(), "elements");
  return reader.take(type.bytes(), text("{} elements of shape {}", type.dtype, type.shape).c_str());
}

StorageType read_format(ByteReader& reader) {
  const auto code = reader.read<int32_t>("a storage format");
  require(code >= -1 && code <= 2, "the file is corrupt: {} is not a storage format", code);
  // An NDArray that holds nothing has format -1.
  return static_cast<StorageType>(std::max(code, 0));
}

StoredArray read_array(ByteReader& reader) {
  StoredArray array;
  const auto magic = reader.read<uint32_t>("an array's header");
  const bool has_magic = magic >= magic_v1 && magic <= magic_v3;
  // The oldest arrays start with their rank.
  require(has_magic || magic <= limits::rank,
          "the file is corrupt: {:#x} is neither an array's magic number nor a rank within the limit of {}",
          magic, limits::rank);
  if (magic >= magic_v2) array.format = read_format(reader);
  const auto index_count = static_cast<size_t>(array.format);
  Shape stored_shape = index_count > 0 ? read_shape(reader) : Shape();
  const Shape shape = has_magic ? read_shape(reader) : read_dimensions<uint32_t>(reader, magic);
  if (magic == magic_v3 ? !shape.is_known() : shape.empty()) return {};

  array.numpy_shapes = magic == magic_v3;
  // The device that the array was saved from does not matter.
  reader.take(2 * sizeof(int32_t), "a context");
  array.type = {shape, read_dtype(reader)};
  SmallVector<TensorType, 2> index_types(index_count);
  for (TensorType& type : index_types) {
    type.dtype = read_dtype(reader);
    type.shape = read_shape(reader);
  }
  // MXNet quirk: it saves the stored shape before waiting for the array, so only the indices give the count.
  if (!stored_shape.empty()) stored_shape[0] = index_types.back().shape.elements();
  array.values = read_elements(reader, {index_count > 0 ? stored_shape : shape, array.type.dtype});
  for (const TensorType& type : index_types) {
    array.indices.push_back({type.dtype, read_elements(reader, type)});
  }
  array.check_sizes();
  return array;
}

void read_names(ByteReader& reader, std::vector<StoredArray>& arrays) {
  const auto count = reader.read<uint64_t>("the number of names");
  require(count == 0 || count == arrays.size(), "the file is corrupt: it has {} arrays but {} names",
          arrays.size(), count);
  for (size_t i = 0; i < count; ++i) {
    try {
      const Bytes name = reader.take(reader.read<uint64_t>("its length"), "its text");
      require(name.size() <= limits::name_bytes, "it is past the limit of {} bytes", limits::name_bytes);
      arrays[i].name = text_of(name);
    } catch (Error& error) {
      error.locate(text("name {} of {}", i + 1, count));
      throw;
    }
  }
}

void append_shape(std::string& header, const Shape& shape) {
  append_as<int32_t>(header, shape.rank());
  for (const int64_t dim : shape) append_as<int64_t>(header, dim);
}

// The context lies between the shape and the element type.
void append_type(std::string& header, const TensorType& type) {
  append_shape(header, type.shape);
  append_as<int32_t>(header, cpu_context);
  append_as<int32_t>(header, 0);
  append_as<int32_t>(header, type.dtype);
}

// Always as V2, since MXNet has no sparse arrays in NumPy shape mode.
void write_sparse(Append append, const SparseTensor& array) {
  std::string header;
  append_as<uint32_t>(header, magic_v2);
  append_as<int32_t>(header, array.storage);
  append_shape(header, array.values.shape());
  append_type(header, array.type);
  for (size_t i = 0; i < array.list_count(); ++i) {
    append_as<int32_t>(header, array.list(i).dtype());
    append_shape(header, array.list(i).shape());
  }
  append(header);
  append(text_of({array.values.data(), array.values.bytes()}));
  for (size_t i = 0; i < array.list_count(); ++i)
    append(text_of({array.list(i).data(), array.list(i).bytes()}));
}

}  // namespace

std::vector<StoredArray> read_params(std::span<const std::byte> file) {
  const FileKind kind = file_kind(text_of(file));
  if (kind == FileKind::zip) return read_npz(file);
  if (kind != FileKind::params && (kind != FileKind::other || file.size() >= sizeof list_magic)) {
    refuse_file(text_of(file), "MXNet parameters");
  }
  ByteReader reader(file);
  reader.take(2 * sizeof(uint64_t), "the header");
  const auto count = reader.read<uint64_t>("the number of arrays");
  require(count <= limits::arrays_in_file, "the file is corrupt: it claims {} arrays, past the limit of {}",
          count, limits::arrays_in_file);

  std::vector<StoredArray> arrays;
  try {
    while (arrays.size() < count) arrays.push_back(read_array(reader));
  } catch (Error& error) {
    // The names come last in the file.
    error.locate(text("array {} of {}", arrays.size() + 1, count));
    throw;
  }
  read_names(reader, arrays);
  return arrays;
}

StoredArray read_lone_array(std::span<const std::byte> bytes) {
  ByteReader reader(bytes);
  return read_array(reader);
}

void write_lone_array(Append append, const ArrayToSave& array, bool numpy_shapes) {
  if (const auto* sparse = std::get_if<SparseTensor>(&array)) return write_sparse(append, *sparse);
  const auto& tensor = std::get<Tensor>(array);
  std::string header;
  if (!tensor) {
    append_as<uint32_t>(header, magic_v2);
    append_as<int32_t>(header, -1);
    append_as<int32_t>(header, 0);
    return append(header);
  }
  require(tensor.layout.has_order(Order::row_major), "only a row-major array can be saved");
  // V2 cannot express a scalar, and MXNet reads V3 only in NumPy shape mode.
  append_as<uint32_t>(header, numpy_shapes || tensor.shape().empty() ? magic_v3 : magic_v2);
  append_as<int32_t>(header, StorageType::dense);
  append_type(header, tensor.layout);
  append(header);
  append(text_of({tensor.data(), tensor.bytes()}));
}

void write_params(Append append, size_t count, FunctionRef<ArrayToSave(size_t index)> array_at,
                  std::span<const std::string> names, bool numpy_shapes) {
  require(count <= limits::arrays_in_file, "{} arrays are past the limit of {} in one file", count,
          limits::arrays_in_file);
  std::string header;
  append_as<uint64_t>(header, list_magic);
  append_as<uint64_t>(header, 0);
  append_as<uint64_t>(header, count);
  append(header);
  for (size_t i = 0; i < count; ++i) write_lone_array(append, array_at(i), numpy_shapes);
  std::string trailer;
  append_as<uint64_t>(trailer, names.size());
  for (const std::string& name : names) {
    append_as<uint64_t>(trailer, name.size());
    trailer += name;
  }
  append(trailer);
}

std::string write_params(std::span<const NamedTensor> arrays) {
  std::vector<std::string> names;
  for (const NamedTensor& array : arrays) names.push_back(array.name);
  if (std::ranges::all_of(names, &std::string::empty)) names.clear();
  std::string file;
  write_params([&](std::string_view bytes) { file += bytes; }, arrays.size(),
               [&](size_t index) { return arrays[index].tensor; }, names, false);
  return file;
}

}  // namespace ebb
