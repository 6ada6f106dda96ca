#include "io/npy.h"

#include <algorithm>
#include <array>

#include "base/attribute.h"
#include "base/error.h"
#include "base/file_kind.h"
#include "base/limits.h"

namespace ebb {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
// In the order of DType, up to bfloat16.
constexpr std::array<std::string_view, 12> type_codes = {"f4", "f8", "f2", "u1", "i4", "i1",
                                                         "i8", "b1", "i2", "u2", "u4", "u8"};
constexpr std::string_view bfloat16_descriptor = "[('bfloat16', '<u2')]";

// The text of one value in the header, which is a Python dictionary.
std::string_view field(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = header.find_first_not_of(": ", colon);
  if (start != std::string_view::npos) {
    const std::string_view rest = header.substr(start);
    const size_t bracket = std::string_view("(['\"").find(rest[0]);
    const bool enclosed = bracket != std::string_view::npos;
    const size_t end = enclosed ? rest.find(std::string_view(")]'\"")[bracket], 1) : rest.find_first_of(",}");
    if (end != std::string_view::npos) return rest.substr(0, enclosed ? end + 1 : end);
  }
  fail("the .npy header is corrupt: it has no {}", quote(key));
}

DType element_type(std::string_view descriptor) {
  if (descriptor == bfloat16_descriptor) return DType::bfloat16;
  std::string_view code = descriptor.substr(0, descriptor.size() - 1);
  code.remove_prefix(std::min(code.find_first_not_of("'\"<>|="), code.size()));
  const auto* found = std::ranges::find(type_codes, code);
  if (found == type_codes.end()) {
    fail(ErrorKind::not_implemented, "NumPy type {} is not supported; only booleans, integers and floats are",
         quote(code));
  }
  return static_cast<DType>(found - type_codes.begin());
}

// In Fortran order the first axis varies fastest.
void copy_from_fortran_order(const StoredArray& array, const Tensor& result) {
  const size_t width = size_of(array.type.dtype);
  const Shape& shape = array.type.shape;
  Dims index(shape.size(), 0);
  int64_t target = 0;
  for (size_t source = 0; source < array.values.size(); source += width) {
    std::ranges::copy(array.values.subspan(source, width),
                      result.data() + static_cast<size_t>(target) * width);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      target += result.layout.strides[axis];
      if (++index[axis] < shape[axis]) break;
      target -= shape[axis] * result.layout.strides[axis];
      index[axis] = 0;
    }
  }
}

void decode(StoredArray& array, bool fortran_order, bool big_endian) {
  const Tensor result = Tensor::empty(array.type);
  if (fortran_order) {
    copy_from_fortran_order(array, result);
  } else {
    std::ranges::copy(array.values, result.data());
  }
  const size_t width = size_of(array.type.dtype);
  for (size_t at = 0; big_endian && at < array.values.size(); at += width) {
    std::reverse(result.data() + at, result.data() + at + width);
  }
  array.values = {result.data(), result.bytes()};
  array.decoded.push_back(result.storage);
}

}  // namespace

StoredArray read_npy(Bytes file) {
  if (file_kind(text_of(file)) != FileKind::npy) refuse_file(text_of(file), "a NumPy array");
  ByteReader reader(file, magic.size());
  const int version = reader.read<uint8_t>("the version");
  reader.take(1, "the version");
  require(version >= 1 && version <= 3, "the .npy format has versions 1 to 3, but this file claims {}",
          version);
  const uint32_t size =
      version == 1 ? reader.read<uint16_t>("the header") : reader.read<uint32_t>("the header");
  const std::string_view header = text_of(reader.take(size, "the header"));

  const std::string_view descriptor = field(header, "descr");
  StoredArray array;
  array.type = {Shape(), element_type(descriptor)};
  Shape& shape = array.type.shape;
  bool fortran_order = false;
  parse_attribute(field(header, "fortran_order"), fortran_order);
  parse_attribute(field(header, "shape"), shape);
  require(shape.rank() <= limits::rank, "the array has {} dimensions, past the limit of {}", shape.rank(),
          limits::rank);
  require(shape.is_known(), "the .npy header is corrupt: its shape has a negative dimension");
  array.values =
      reader.take(array.type.bytes(), text("{} elements of shape {}", array.type.dtype, shape).c_str());

  const bool big_endian = descriptor.find('>') != std::string_view::npos;
  if (fortran_order || big_endian) decode(array, fortran_order, big_endian);
  return array;
}

std::string write_npy(const Tensor& tensor) {
  require(tensor && tensor.layout.has_order(Order::row_major), "only a row-major array can be saved");
  const std::string descriptor = tensor.dtype() == DType::bfloat16
                                     ? std::string(bfloat16_descriptor)
                                     : text("'{}{}'", size_of(tensor.dtype()) == 1 ? "|" : "<",
                                            type_codes[static_cast<size_t>(tensor.dtype())]);
  std::string header =
      text("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", descriptor, tensor.shape());
  // The elements start at a multiple of 64 bytes.
  constexpr size_t preamble = magic.size() + 4;
  header.append(63 - (preamble + header.size()) % 64, ' ').append("\n");

  std::string file(magic);
  append_as<uint16_t>(file, 1);  // version 1.0
  append_as<uint16_t>(file, header.size());
  file.append(header).append(text_of({tensor.data(), tensor.bytes()}));
  return file;
}

}  // namespace ebb
