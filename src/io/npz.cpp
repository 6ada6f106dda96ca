#include "io/npz.h"

#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/limits.h"
#include "io/npy.h"
#include "io/zip.h"

namespace ebb {
namespace {

constexpr std::string_view extension = ".npy";

using Members = std::map<std::string, const ZipMember*>;

StoredArray read_member(const ZipMember& member) {
  try {
    Bytes contents = member.stored;
    std::shared_ptr<Storage> inflated;
    if (member.deflated) {
      inflated = std::make_shared<Storage>(Block(member.size, Use::arrays));
      member.inflate_to({inflated->data(), member.size});
      contents = {inflated->data(), member.size};
    }
    member.verify(contents);
    StoredArray array = read_npy(contents);
    if (inflated && array.decoded.empty()) array.decoded.push_back(std::move(inflated));
    array.name = member.name.substr(0, member.name.size() - extension.size());
    return array;
  } catch (Error& error) {
    error.locate("member " + quote(member.name));
    throw;
  }
}

// `folder` ends in a slash.
bool holds_sparse_array(const Members& members, const std::string& folder) {
  return members.contains(folder + "format.npy") && members.contains(folder + "shape.npy") &&
         members.contains(folder + "data.npy") && members.contains(folder + "indices.npy");
}

Shape shape_from(const StoredArray& dims) {
  require(dims.type.dtype == DType::int64 && dims.type.shape.elements() <= limits::rank,
          "a sparse array's shape must be at most {} int64 numbers", limits::rank);
  Shape shape;
  for (ByteReader reader(dims.values); reader.remaining() > 0;)
    shape.push_back(reader.read<int64_t>("a shape"));
  return shape;
}

// The parts tell the format: MXNet writes "format.npy" with a header that does not parse.
StoredArray read_sparse_array(const Members& members, const std::string& folder) {
  const auto part = [&](const char* name) { return read_member(*members.at(folder + name)); };
  StoredArray array = part("data.npy");
  array.name = folder.substr(0, folder.size() - 1);
  array.type.shape = shape_from(part("shape.npy"));
  const auto add_indices = [&](const StoredArray& list) {
    array.indices.push_back({list.type.dtype, list.values});
    array.decoded.append(list.decoded.begin(), list.decoded.end());
  };
  const bool csr = members.contains(folder + "indptr.npy");
  array.format = csr ? StorageType::csr : StorageType::row_sparse;
  if (csr) add_indices(part("indptr.npy"));
  add_indices(part("indices.npy"));
  try {
    array.check_sizes();
  } catch (Error& error) {
    error.locate("array " + quote(array.name));
    throw;
  }
  return array;
}

}  // namespace

std::vector<StoredArray> read_npz(Bytes file) {
  if (file_kind(text_of(file)) != FileKind::zip) refuse_file(text_of(file), "a NumPy .npz archive");
  const std::vector<ZipMember> members = read_zip(file);
  Members by_name;
  for (const ZipMember& member : members) {
    if (!member.name.ends_with(extension)) {
      fail("expected arrays, but this is a zip archive of other files, such as {}. Unpack it first",
           quote(member.name));
    }
    by_name[member.name] = &member;
  }

  std::vector<StoredArray> arrays;
  std::set<std::string> sparse_folders;
  for (const ZipMember& member : members) {
    const std::string folder = member.name.substr(0, member.name.rfind('/') + 1);
    if (folder.empty() || !holds_sparse_array(by_name, folder)) {
      arrays.push_back(read_member(member));
    } else if (sparse_folders.insert(folder).second) {
      arrays.push_back(read_sparse_array(by_name, folder));
    }
  }
  return arrays;
}

std::string write_npz(std::span<const NamedTensor> arrays, bool compress) {
  ZipWriter writer;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const std::string name = arrays[i].name.empty() ? text("arr_{}", i) : arrays[i].name;
    writer.add(name + std::string(extension), bytes_of(write_npy(arrays[i].tensor)), compress);
  }
  return std::move(writer).finish();
}

}  // namespace ebb
