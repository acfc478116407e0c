#include "formats/numpy/numpy.h"

#include <complex>
#include <string>

#include "core/file.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

std::string DataPath(const std::string& name) { return "tests/formats/data/" + name; }

Tensor Matrix() { return Tensor::Of<float>({2, 3}, {0, 1, 2, 3, 4, 5}); }

Tensor FromBits(DType dtype, absl::Span<const uint16_t> bits) {
  Tensor tensor = Tensor::Vector(bits);
  return Tensor::Wrap(dtype, tensor.shape(), tensor.mutable_raw(), tensor.owner());
}

// What generate.py saves.
std::vector<NamedTensor> Arrays() {
  return {
      {"out/matrix:0", Matrix()},
      {"fortran", Tensor::Of<int16_t>({2, 3, 2}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})},
      {"big_endian", Tensor::Of<double>({2, 3}, {0, 1, 2, 3, 4, 5})},
      {"complex", Tensor::Vector<std::complex<float>>({{1, 2}})},
      {"half", FromBits(DType::kFloat16, {0x3E00, 0xC000})},
      {"flags", Tensor::Vector<bool>({true, false})},
      {"scalar", Tensor::Scalar<int64_t>(-5)},
      {"empty", Tensor::Of<uint8_t>({0, 3}, {})},
      {"bytes", Tensor::Vector<std::string>({"a\0b"s, ""})},
      {"unicode", Tensor::Vector<std::string>({"é€😀", "x"})},
      {"unicode_fortran", Tensor::Of<std::string>({2, 2}, {"a", "é", "c", "d"})},
  };
}

std::string Npy(const std::string& descriptor, const std::string& shape) {
  const std::string header =
      "{'descr': '" + descriptor + "', 'fortran_order': False, 'shape': " + shape + "}";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header;
}

TEST(Numpy, ReadsWhatNumpyWrote) {
  for (const char* name : {"stored.npz", "deflated.npz", "zip64.npz"}) {
    ASSERT_OK_AND_ASSIGN(const auto arrays, ReadNumpy(DataPath(name)));
    EXPECT_EQ(arrays, Arrays()) << name;
  }
  ASSERT_OK_AND_ASSIGN(const auto lone, ReadNumpy(DataPath("matrix.npy")));
  EXPECT_THAT(lone, testing::ElementsAre(NamedTensor("", Matrix())));
}

TEST(Numpy, WritesAnArrayAsNumpyDoes) {
  ASSERT_OK_AND_ASSIGN(const std::string expected, ReadFile(DataPath("matrix.npy")));
  ASSERT_OK_AND_ASSIGN(const std::string archive, SerializeNpz({{"m", Matrix()}}));
  EXPECT_THAT(archive, HasSubstr(expected));
}

TEST(Numpy, RoundTrips) {
  for (const std::vector<NamedTensor>& arrays : {Arrays(), {}}) {
    ASSERT_OK_AND_ASSIGN(const std::string archive, SerializeNpz(arrays));
    ASSERT_OK_AND_ASSIGN(const auto read_back, ParseNumpy(archive));
    EXPECT_EQ(read_back, arrays);
  }
}

TEST(Numpy, WidensBFloat16) {
  ASSERT_OK_AND_ASSIGN(const std::string archive,
                       SerializeNpz({{"b", FromBits(DType::kBFloat16, {0x3FC0, 0xC000})}}));
  ASSERT_OK_AND_ASSIGN(const auto arrays, ParseNumpy(archive));
  EXPECT_EQ(arrays[0].second, Tensor::Vector<float>({1.5, -2}));
}

TEST(Numpy, RefusesWhatItCannotRead) {
  EXPECT_ERROR(ReadNumpy(DataPath("objects.npz")), "objects.npz: 'words.npy': it is an array of");
  EXPECT_ERROR(ReadNumpy(DataPath("objects.npz")), "astype");
  EXPECT_ERROR(ReadNumpy(DataPath("structured.npy")), "structured");
  EXPECT_ERROR(ParseNumpy("1,2,3\n"), "not a NumPy");
  EXPECT_ERROR(ParseNumpy(Npy("<M8[s]", "()")), "'<M8[s]' is not supported");
  EXPECT_ERROR(ParseNumpy(Npy("<f4", "(-1,)")), "damaged");
  EXPECT_ERROR(ParseNumpy(Npy("<f4", "(4294967296, 4294967296)")), "truncated");
  EXPECT_ERROR(ParseNumpy(Npy("|S0", "(1000000000,)")), "limit");
}

TEST(Numpy, NoticesEveryTruncation) {
  for (const char* name : {"matrix.npy", "deflated.npz"}) {
    ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(DataPath(name)));
    for (size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_FALSE(ParseNumpy(bytes.substr(0, size)).ok()) << name << " " << size;
    }
  }
}

TEST(Numpy, NoticesAChangedElement) {
  ASSERT_OK_AND_ASSIGN(std::string archive, ReadFile(DataPath("stored.npz")));
  archive[archive.find(std::string(Matrix().bytes()))] ^= 1;
  EXPECT_ERROR(ParseNumpy(archive), "CRC");
}

}  // namespace
}  // namespace planish
