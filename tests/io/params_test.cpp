#include "io/params.h"

#include "io/files.h"

namespace ebb {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint32_t v1 = 0xF993FAC8;
constexpr uint32_t v2 = 0xF993FAC9;
constexpr uint32_t v3 = 0xF993FACA;

// Each number is written with the width of its type.
template <class... Numbers>
std::string fields(Numbers... numbers) {
  std::string bytes;
  (append_as<Numbers>(bytes, numbers), ...);
  return bytes;
}

std::string file_of(const std::string& array) { return fields(0x112L, 0L, 1L) + array + fields(1L, 1L, 'w'); }

TEST(Params, ReadsEachElementTypeThatMxnetSaves) {
  const std::string file = recorded_file("v2.params");
  const auto arrays = read_params(bytes_of(file));
  ASSERT_EQ(arrays.size(), 7);
  EXPECT_EQ(arrays[2].name, "float16");
  for (const StoredArray& array : arrays) expect_counting(array);
}

TEST(Params, ReadsScalarsEmptyArraysAndBooleansFromV3) {
  const std::string file = recorded_file("v3.params");
  const auto arrays = read_params(bytes_of(file));
  ASSERT_EQ(arrays.size(), 3);
  EXPECT_EQ(arrays[0].type.shape, Shape());
  EXPECT_THAT(loaded_numbers(arrays[0]), ElementsAre(7));
  EXPECT_EQ(arrays[1].load(Use::arrays).shape(), Shape({2, 0, 3}));
  EXPECT_EQ(arrays[2].type.dtype, DType::boolean);
  EXPECT_THAT(loaded_numbers(arrays[2]), ElementsAre(1, 0, 1));
}

TEST(Params, ReadsAllFourFormatsSavedFromAGpu) {
  const std::string rest = fields(2, 3, 0, 1.5F, -2.0F);  // gpu(3), float32, the elements
  for (const std::string& start :
       {fields(2, 1, 2), fields(v1, 2, 1L, 2L), fields(v2, 0, 2, 1L, 2L), fields(v3, 0, 2, 1L, 2L)}) {
    const std::string file = file_of(start + rest);
    const StoredArray array = read_params(bytes_of(file)).at(0);
    EXPECT_EQ(array.name, "w");
    EXPECT_EQ(array.type.shape, Shape({1, 2}));
    EXPECT_THAT(loaded_numbers(array), ElementsAre(1.5, -2));
  }
}

TEST(Params, APlaceholderHasNoShapeAndCannotBeLoaded) {
  for (const std::string& saved : {fields(0), fields(v1, 0), fields(v2, -1, 0), fields(v3, 0, -1)}) {
    const std::string file = file_of(saved);
    const StoredArray array = read_params(bytes_of(file)).at(0);
    EXPECT_FALSE(array.type.shape.has_rank());
    EXPECT_THAT(refusal([&] { array.load(Use::arrays); }), HasSubstr("'w': it was saved without a shape"));
  }
}

TEST(Params, LoadsSparseArraysAsDenseOnes) {
  const std::string file = recorded_file("sparse.params");
  const auto arrays = read_params(bytes_of(file));
  ASSERT_EQ(arrays.size(), 4);
  EXPECT_EQ(arrays[0].format, StorageType::row_sparse);
  EXPECT_EQ(arrays[1].format, StorageType::csr);
  for (const int i : {0, 1}) {
    EXPECT_THAT(loaded_numbers(arrays[i]), ElementsAre(0, 1, 0, 0, 0, 0, 2, 0, 3));
    EXPECT_EQ(loaded_numbers(arrays[i + 2]), std::vector<double>(9));
  }
}

TEST(Params, TakesASparseArraysCountFromItsIndicesWhenTheStoredShapeIsStale) {
  const std::string file = file_of(fields(v2, 1, 2, 0L, 1L, 2, 3L, 1L, 1, 0, 0, 6, 1, 1L, 5.0F, 2L));
  EXPECT_THAT(loaded_numbers(read_params(bytes_of(file)).at(0)), ElementsAre(0, 0, 5));
}

TEST(Params, RefusesSparseIndicesOutOfRange) {
  const std::string rows = fields(v2, 1, 2, 1L, 1L, 2, 3L, 1L, 1, 0, 0, 6, 1, 1L, 5.0F);
  EXPECT_EQ(load_error(file_of(rows + fields(2L))), "");
  EXPECT_THAT(load_error(file_of(rows + fields(3L))), AllOf(HasSubstr("'w'"), HasSubstr("row index 3")));
  EXPECT_THAT(load_error(file_of(rows + fields(-1L))), HasSubstr("row index -1"));

  const std::string csr = fields(v2, 2, 1, 1L, 2, 1L, 4L, 1, 0, 0, 6, 1, 2L, 6, 1, 1L, 5.0F);
  EXPECT_EQ(load_error(file_of(csr + fields(0L, 1L, 3L))), "");
  EXPECT_THAT(load_error(file_of(csr + fields(0L, 1L, 4L))), HasSubstr("column index 4"));
  EXPECT_THAT(load_error(file_of(csr + fields(0L, 2L, 3L))), HasSubstr("row start 2"));
  EXPECT_THAT(load_error(file_of(csr + fields(1L, 0L, 3L))), HasSubstr("row start 1"));
}

TEST(Params, WritesTheBytesThatMxnetWrites) {
  for (const char* name : {"v2.params", "unnamed.params"}) {
    const std::string file = recorded_file(name);
    std::vector<NamedTensor> arrays;
    for (const StoredArray& array : read_params(bytes_of(file)))
      arrays.push_back({array.name, array.load(Use::arrays)});
    EXPECT_EQ(write_params(arrays), file) << name;
  }
}

TEST(Params, EveryElementTypeAndAScalarSurviveWriting) {
  for (int code = 0; code <= static_cast<int>(DType::bfloat16); ++code) {
    const NamedTensor saved{"x", Tensor::zeros({code % 2 == 0 ? Shape() : Shape{3}, dtype_from_code(code)})};
    const std::string file = write_params({&saved, 1});
    EXPECT_EQ(read_params(bytes_of(file)).at(0).type, TensorType(saved.tensor.layout));
  }
}

TEST(Params, RefusesSizesThatTheFileCannotHold) {
  EXPECT_THAT(load_error(fields(0x112L, 0L, 1L << 60)), HasSubstr("past the limit"));
  EXPECT_THAT(load_error(file_of(fields(v2, 0, 1, 1L << 36, 1, 0, 0))),
              AllOf(HasSubstr("array 1 of 1"), HasSubstr("truncated"), HasSubstr("(68719476736,)")));
  EXPECT_THAT(load_error(file_of(fields(v2, 0, 2, 1L << 62, 4L, 1, 0, 0))), HasSubstr("past the limit"));
  EXPECT_THAT(load_error(file_of(fields(v2, 0, 1 << 30))), HasSubstr("1073741824 dimensions"));
  EXPECT_THAT(load_error(file_of(fields(v2, 0, 1, -5L))), HasSubstr("a dimension is -5"));
  EXPECT_THAT(load_error(file_of(fields(v2, 0, 1, 1L, 1, 0, 99))), HasSubstr("99 is not an element type"));
  EXPECT_THAT(load_error(file_of(fields(v2, 7))), HasSubstr("7 is not a storage format"));
  EXPECT_THAT(load_error(file_of(fields(v3 + 1))), HasSubstr("0xf993facb"));
  EXPECT_THAT(load_error(fields(0x112L, 0L, 1L, 0, 2L)), HasSubstr("1 arrays but 2 names"));
  EXPECT_THAT(load_error(fields(0x112L, 0L, 1L, 0, 1L, -1L)), HasSubstr("name 1 of 1"));
}

TEST(Params, SaysWhatWasPassedInstead) {
  EXPECT_THAT(load_error(""), HasSubstr("empty"));
  EXPECT_THAT(load_error("version https://git-lfs.github.com/spec/v1\noid sha256:0\n"),
              HasSubstr("git lfs pull"));
  EXPECT_THAT(load_error("\xEF\xBB\xBF{\"nodes\": []}"), HasSubstr("swapped"));
  EXPECT_THAT(load_error("\n<!DOCTYPE html>"), HasSubstr("HTML"));
  EXPECT_THAT(load_error("\x1F\x8B\x08"), HasSubstr("gzip"));
  EXPECT_THAT(load_error("\x93NUMPY\x01"), HasSubstr(".npy"));
  EXPECT_THAT(load_error("model/" + std::string(251, '\0') + "ustar"), HasSubstr("tar archive"));
  EXPECT_THAT(load_error("model-0000.params"), HasSubstr("file name"));
  EXPECT_THAT(load_error("some other\0thing"s), HasSubstr("starts with 'some other\\x00thing'"));
}

TEST(Params, EveryTruncationIsCalledOne) {
  for (const char* name : {"v2.params", "v3.params", "sparse.params"}) {
    const std::string file = recorded_file(name);
    for (size_t size = 1; size < file.size(); ++size) {
      ASSERT_THAT(load_error(file.substr(0, size)),
                  AllOf(HasSubstr("truncated"), HasSubstr(text("ends at {}", size))));
    }
  }
}

TEST(Params, CorruptFilesAreReadOrRefused) {
  for (const char* name : {"v2.params", "v3.params", "sparse.params"}) {
    EXPECT_GT(count_refused_corruptions(recorded_file(name), 1500, "\0\1\2\x7F\x80\xFF"s, load_all), 300)
        << name;
  }
}

}  // namespace
}  // namespace ebb
