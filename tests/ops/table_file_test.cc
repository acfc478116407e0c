// Tables that are filled from files, and which files a model may read.

#include <filesystem>
#include <string>
#include <utility>

#include "absl/strings/substitute.h"
#include "core/file.h"
#include "core/status.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

constexpr char kWords[] = "key_index = -2, value_index = -1";

class TableFileTest : public testing::Test {
 protected:
  TableFileTest() {
    fs::remove_all(root_);
    fs::create_directories(folder_);
    fs::create_directories(root_ / "model2");
  }

  // Fills a table from the file, and looks the keys up.
  absl::StatusOr<Tensor> LookUp(const std::string& path, absl::string_view attrs,
                                const Tensor& keys, const Tensor& fallback) const {
    ASSIGN_OR_RETURN(
        Module module,
        ParseModule(absl::Substitute(R"(graph() {
      %path = Placeholder() {dtype = string}
      %keys = Placeholder() {dtype = $0}
      %fallback = Placeholder() {dtype = $1}
      %table = HashTableV2() {key_dtype = $0, value_dtype = $1}
      %fill = InitializeTableFromTextFileV2(%table, %path) {$2}
      %found = LookupTableFindV2(%table, %keys, %fallback) after(%fill)
      return
    })",
                                     DTypeName(keys.dtype()), DTypeName(fallback.dtype()), attrs),
                    BuiltinOps()));
    Model model{.module = std::move(module), .files = {.graph = folder_ / "graph.pb"}};
    ASSIGN_OR_RETURN(const auto session, Session::Load(std::move(model), {.threads = 1}, nullptr));
    ASSIGN_OR_RETURN(
        const auto results,
        session->Run({{"path", Tensor::Scalar(path)}, {"keys", keys}, {"fallback", fallback}},
                     {"found"}));
    return results[0];
  }

  absl::StatusOr<Tensor> LookUpWords(const std::string& path, absl::string_view attrs) const {
    return LookUp(path, attrs, Tensor::Vector<std::string>({"b c", "a", "d"}),
                  Tensor::Scalar<int64_t>(-1));
  }

  std::string FileWith(absl::string_view text, const char* name = "words.txt") const {
    EXPECT_OK(WriteFile(folder_ / name, text));
    return folder_ / name;
  }

  const fs::path root_ = fs::path(testing::TempDir()) / "tables";
  const fs::path folder_ = root_ / "model";
};

// TensorFlow takes one carriage return off the end of a line.
TEST_F(TableFileTest, KeepsOtherCarriageReturns) {
  ASSERT_OK_AND_ASSIGN(const Tensor found,
                       LookUp(FileWith("a\rb\nab\r\nc\r\r\nd\r"), kWords,
                              Tensor::Vector<std::string>({"a\rb", "ab", "c\r", "c", "d"}),
                              Tensor::Scalar<int64_t>(-1)));
  EXPECT_EQ(found.ToInts(), (Dims{0, 1, 2, -1, 3}));
}

TEST_F(TableFileTest, NumbersWholeLines) {
  for (const char* text : {"a\nb c\nd\n", "a\r\nb c\r\nd"}) {
    ASSERT_OK_AND_ASSIGN(const Tensor found, LookUpWords(FileWith(text), kWords));
    EXPECT_EQ(found.ToInts(), (Dims{1, 0, 2}));
  }
}

TEST_F(TableFileTest, ShiftsNumbersAndStopsAtTheVocabularySize) {
  ASSERT_OK_AND_ASSIGN(const Tensor found,
                       LookUpWords(FileWith("a\nb c\nd\n\n"),
                                   absl::StrCat(kWords, ", offset = 10, vocab_size = 2")));
  EXPECT_EQ(found.ToInts(), (Dims{11, 10, -1}));
}

TEST_F(TableFileTest, ReadsColumns) {
  ASSERT_OK_AND_ASSIGN(const Tensor found,
                       LookUp(FileWith("0.5,x,7\n-2,,8,more\n"),
                              R"(key_index = 2, value_index = 0, delimiter = ",")",
                              Tensor::Vector<int64_t>({8, 7, 9}), Tensor::Scalar(9.F)));
  EXPECT_EQ(found, Tensor::Vector<float>({-2, 0.5, 9}));
}

TEST_F(TableFileTest, NamesTheLineThatIsWrong) {
  constexpr char kColumns[] = "key_index = 0, value_index = 1";
  EXPECT_ERROR(LookUpWords(FileWith("a\n\nb"), kWords), "words.txt: line 2: it is empty");
  EXPECT_ERROR(LookUpWords(FileWith("a\t1\nb"), kColumns), "line 2: it has no column 1");
  EXPECT_ERROR(LookUpWords(FileWith("a\tx"), kColumns), "line 1: 'x' is not a valid int64");
  EXPECT_ERROR(LookUpWords(FileWith("a\na"), kWords), "different value");
  EXPECT_ERROR(LookUpWords(FileWith(""), kWords), "no entry");
  EXPECT_ERROR(LookUpWords(FileWith("a"), absl::StrCat(kWords, ", vocab_size = 2")),
               "vocab_size is 2");
  EXPECT_ERROR(LookUpWords(folder_ / "absent", kWords), "absent: there is no such file");
}

TEST_F(TableFileTest, ReadsNothingOutsideTheModelsFolder) {
  const std::string outside = FileWith("a", "../model2/words.txt");
  fs::create_symlink(outside, folder_ / "link");
  fs::create_directory_symlink(root_ / "model2", folder_ / "assets");
  for (const std::string& path :
       {outside, std::string(root_ / "model2/words.txt"), std::string(folder_ / "link"),
        std::string(folder_ / "assets/words.txt")}) {
    EXPECT_ERROR(LookUpWords(path, kWords), "outside the model's folder") << path;
  }
  fs::create_symlink(FileWith("a"), folder_ / "inner_link");
  EXPECT_OK(LookUpWords(folder_ / "inner_link", kWords));
}

}  // namespace
}  // namespace planish
