#include "io/npz.h"

#include "io/files.h"
#include "io/npy.h"
#include "io/zip.h"

namespace ebb {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string npy_with_header(const std::string& header) {
  std::string file = "\x93NUMPY\2\0"s;
  append_as<uint32_t>(file, header.size());
  return file + header + std::string(16, '\0');
}

std::string npy_error(const std::string& header) {
  return refusal([&] { read_npy(bytes_of(npy_with_header(header))); });
}

std::string archive_of(const std::vector<std::pair<std::string, std::string>>& members,
                       bool deflate = false) {
  ZipWriter writer;
  for (const auto& [name, contents] : members) writer.add(name, bytes_of(contents), deflate);
  return std::move(writer).finish();
}

std::string integers(const std::vector<int64_t>& numbers) {
  return write_npy(tensor_holding({{std::ssize(numbers)}, DType::int64}, numbers));
}

TEST(Npy, WritesTheBytesThatNumpyWrites) {
  const std::string file = recorded_file("stored.npz");
  const std::vector<ZipMember> members = read_zip(bytes_of(file));
  ASSERT_EQ(members.size(), 14);
  for (const ZipMember& member : std::span(members).first(11)) {
    EXPECT_EQ(write_npy(read_npy(member.stored).load(Use::arrays)), text_of(member.stored)) << member.name;
  }
}

TEST(Npy, ReadsAHeaderInAnyOrderAndFromPython2) {
  const std::string file = npy_with_header(R"({"shape": (2L, 1L), "fortran_order": False, "descr": "=i8"})");
  EXPECT_EQ(read_npy(bytes_of(file)).type, (TensorType{{2, 1}, DType::int64}));
}

TEST(Npy, RefusesWhatIsNotAnArrayOfNumbers) {
  EXPECT_THAT(npy_error("{'descr': '|O', 'fortran_order': False, 'shape': ()}"), HasSubstr("type 'O'"));
  EXPECT_THAT(npy_error("{'descr': '<c8', 'fortran_order': False, 'shape': ()}"), HasSubstr("type 'c8'"));
  EXPECT_THAT(npy_error("{'descr': '<f4', 'fortran_order': False}"), HasSubstr("no 'shape'"));
  EXPECT_THAT(npy_error("{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}"), HasSubstr("negative"));
  EXPECT_THAT(npy_error("{'descr': '<f4', 'fortran_order': False, 'shape': (5,)}"), HasSubstr("truncated"));
}

TEST(Npy, CorruptFilesAreReadOrRefused) {
  const std::string file = npy_with_header("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2, 2)}");
  const auto load = [](const std::string& bytes) { read_npy(bytes_of(bytes)).load(Use::arrays); };
  EXPECT_GT(count_refused_corruptions(file, 2000, "'\"(),[]:}09- ", load), 1000);
}

TEST(Npz, ReadsEveryTypeAndOrderThatNumpySaves) {
  for (const char* name : {"stored.npz", "compressed.npz"}) {
    const std::string file = recorded_file(name);
    const auto arrays = read_params(bytes_of(file));
    ASSERT_EQ(arrays.size(), 14);
    EXPECT_EQ(arrays[11].name, "fortran");
    for (const StoredArray& array : arrays) expect_counting(array);
  }
}

TEST(Npz, ReadsWhatItWrites) {
  const std::vector<NamedTensor> saved = {
      {"arg:w", tensor_holding<BFloat16>({{2}, DType::bfloat16}, {BFloat16(1.5F), BFloat16(-3.0F)})},
      {"", tensor_holding<uint8_t>({{}, DType::boolean}, {1})},
      {"a/empty", Tensor::zeros({{0, 2}, DType::float32})},
      {"zeros", Tensor::zeros({{100'000}, DType::float32})}};
  for (const bool compress : {false, true}) {
    const std::string file = write_npz(saved, compress);
    EXPECT_EQ(file.size() < 2000, compress);
    const auto arrays = read_npz(bytes_of(file));
    ASSERT_EQ(arrays.size(), saved.size());
    for (size_t i = 0; i < saved.size(); ++i) {
      EXPECT_EQ(arrays[i].name, i == 1 ? "arr_1" : saved[i].name);
      EXPECT_EQ(arrays[i].type, TensorType(saved[i].tensor.layout));
      EXPECT_TRUE(text_of(arrays[i].values) == text_of({saved[i].tensor.data(), saved[i].tensor.bytes()}));
    }
  }
}

TEST(Npz, JoinsThePartsOfMxnet2sSparseArrays) {
  const std::string file = archive_of({{"c/data.npy", integers({5, 6})},
                                       {"c/indptr.npy", integers({0, 1, 2})},
                                       {"c/indices.npy", integers({1, 0})},
                                       {"c/shape.npy", integers({2, 2})},
                                       {"c/format.npy", "csr"},
                                       {"r/data.npy", integers({7})},
                                       {"r/indices.npy", integers({2})},
                                       {"r/shape.npy", integers({3})},
                                       {"r/format.npy", "row_sparse"}},
                                      true);
  const auto arrays = read_params(bytes_of(file));
  ASSERT_EQ(arrays.size(), 2);
  EXPECT_EQ(arrays[0].name, "c");
  EXPECT_THAT(loaded_numbers(arrays[0]), ElementsAre(0, 5, 6, 0));
  EXPECT_THAT(loaded_numbers(arrays[1]), ElementsAre(0, 0, 7));
}

TEST(Npz, SaysWhenAnArchiveHoldsOtherFiles) {
  EXPECT_THAT(load_error(archive_of({{"model/", ""}, {"model/net-0000.params", "x"}})),
              AllOf(HasSubstr("zip archive"), HasSubstr("'model/net-0000.params'"), HasSubstr("Unpack")));
}

TEST(Npz, NoticesAChangedElement) {
  std::string file = archive_of({{"w.npy", integers({0x4142434445464748})}});
  file[file.find("HGFE")] = 'x';
  EXPECT_THAT(load_error(file), AllOf(HasSubstr("'w.npy'"), HasSubstr("checksum")));
}

TEST(Zip, RefusesASizeThatTheCompressedBytesCannotReach) {
  std::string file = archive_of({{"w.npy", integers({1})}}, true);
  const size_t claimed_size = file.rfind("w.npy") + 9;
  file[claimed_size + 4] = 1;
  EXPECT_THAT(load_error(file), HasSubstr("cannot hold"));
}

TEST(Zip, HoldsMoreMembersThanSixteenBitsCount) {
  ZipWriter writer;
  for (int i = 0; i < 65'536; ++i) writer.add("m", {}, false);
  const std::string file = std::move(writer).finish();
  EXPECT_EQ(read_zip(bytes_of(file)).size(), 65'536);
}

TEST(Npz, TruncatedAndCorruptArchivesAreRefused) {
  for (const char* name : {"stored.npz", "compressed.npz"}) {
    const std::string file = recorded_file(name);
    for (size_t size = 1; size < file.size(); size += 7) {
      ASSERT_THAT(load_error(file.substr(0, size)), HasSubstr("truncated")) << size;
    }
    EXPECT_GT(count_refused_corruptions(file, 500, "\0\1\x08\xFF"s, load_all), 250) << name;
  }
}

}  // namespace
}  // namespace ebb
