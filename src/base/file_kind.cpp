#include "base/file_kind.h"

#include <algorithm>

#include "base/error.h"

namespace ebb {
namespace {

using namespace std::string_view_literals;

struct Signature {
  FileKind kind;
  std::string_view start;
};

constexpr Signature binary_signatures[] = {
    {FileKind::params, "\x12\x01\0\0\0\0\0\0"sv},
    {FileKind::zip, "PK\x03\x04"},
    {FileKind::zip, "PK\x05\x06"},
    {FileKind::npy, "\x93NUMPY"},
    {FileKind::gzip, "\x1F\x8B"},
    {FileKind::hdf5, "\x89HDF"},
    {FileKind::pickle, "\x80\x02"},
    {FileKind::pickle, "\x80\x03"},
    {FileKind::pickle, "\x80\x04"},
    {FileKind::pickle, "\x80\x05"},
};

constexpr Signature text_signatures[] = {
    {FileKind::json, "{"},
    {FileKind::html, "<"},
    {FileKind::lfs_pointer, "version https://git-lfs"},
    {FileKind::annex_pointer, "/annex/objects/"},
};

std::string description(std::string_view bytes) {
  switch (file_kind(bytes)) {
    case FileKind::empty:
      return "the file is empty";
    case FileKind::params:
      return "this is a .params file. Check whether the graph and the parameters were swapped";
    case FileKind::json:
      return "this is JSON text. Check whether the graph and the parameters were swapped";
    case FileKind::zip:
      return "this is a zip archive. Unpack it, or if it holds arrays, pass it as the parameters";
    case FileKind::npy:
      return "this is a NumPy .npy file, which holds one array without a name";
    case FileKind::gzip:
      return "this is a gzip file. Unpack it first";
    case FileKind::tar:
      return "this is a tar archive. Unpack it first";
    case FileKind::hdf5:
      return "this is an HDF5 file";
    case FileKind::pickle:
      return "this is a Python pickle";
    case FileKind::html:
      return "this is an HTML or XML page. A download probably saved the page instead of the file";
    case FileKind::lfs_pointer:
      return "this is a Git LFS pointer. Run 'git lfs pull' to get the file itself";
    case FileKind::annex_pointer:
      return "this is a git-annex pointer. Run 'git annex get' to get the file itself";
    case FileKind::other:
      break;
  }
  if (bytes.ends_with(".json") || bytes.ends_with(".params")) {
    return text("this is the file name {}. Pass the file's contents", quote(bytes));
  }
  return text("the file starts with {}, so it is corrupt or of another format", quote(bytes.substr(0, 16)));
}

}  // namespace

FileKind file_kind(std::string_view bytes) {
  if (bytes.empty()) return FileKind::empty;
  // What is left of a .params file that was passed as a C string.
  if (bytes == "\x12\x01") return FileKind::params;
  for (const auto& [kind, start] : binary_signatures) {
    if (bytes.starts_with(start)) return kind;
  }
  constexpr size_t tar_magic_offset = 257;
  if (bytes.size() > tar_magic_offset && bytes.substr(tar_magic_offset).starts_with("ustar") &&
      bytes[tar_magic_offset - 1] == '\0') {
    return FileKind::tar;
  }
  bytes = bytes.substr(0, 512);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  bytes.remove_prefix(std::min(bytes.find_first_not_of(" \t\r\n"), bytes.size()));
  for (const auto& [kind, start] : text_signatures) {
    if (bytes.starts_with(start)) return kind;
  }
  return FileKind::other;
}

void refuse_file(std::string_view bytes, std::string_view expected) {
  fail("expected {}, but {}", expected, description(bytes));
}

}  // namespace ebb
