// The weights of a large frozen graph go from its file straight to weight files.

#include <cstdlib>
#include <string>

#include "core/limits.h"
#include "core/weight_file.h"
#include "formats/proto/graph.pb.h"
#include "frontends/load_model.h"
#include "ops/builtin_ops.h"
#include "tests/support/resident_memory.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kLarge = kMinModelBytesForFiles + 4;

std::string Content(int64_t size) {
  std::string bytes(size, '\0');
  for (int64_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 251);
  return bytes;
}

class LargeGraph : public testing::Test {
 protected:
  LargeGraph() {
    setenv("TMPDIR", scratch_.Path("").c_str(), /*replace=*/1);
    AddConstant("large", DType::kInt32, kLarge / 4, Content(kLarge));
  }

  void AddConstant(const std::string& name, DType dtype, int64_t size, const std::string& content) {
    proto::NodeDef& node = *graph_.add_node();
    node.set_name(name);
    node.set_op("Const");
    proto::AttrEntry& value = *node.add_attr();
    value.set_key("value");
    proto::TensorProto& tensor = *value.mutable_value()->mutable_tensor();
    tensor.set_dtype(static_cast<proto::DataType>(dtype));
    tensor.mutable_tensor_shape()->add_dim()->set_size(size);
    tensor.set_tensor_content(content);
    proto::AttrEntry& type = *node.add_attr();
    type.set_key("dtype");
    type.mutable_value()->set_type(tensor.dtype());
  }

  absl::StatusOr<LoadedModel> Load(size_t bytes = std::string::npos) const {
    return LoadModel(scratch_.Write("model.pb", graph_.SerializeAsString().substr(0, bytes)),
                     BuiltinOps());
  }

  static Tensor ValueOf(const LoadedModel& loaded, const std::string& name) {
    for (const Node& node : loaded.model.module.main) {
      if (node.name() == name) return *node.output()->constant();
    }
    return {};
  }

  const ScratchFolder scratch_;
  proto::GraphDef graph_;
};

TEST_F(LargeGraph, KeepsEverythingAndReadsNoWeightBack) {
  AddConstant("odd", DType::kUInt8, 40'001, Content(40'001));
  AddConstant("small", DType::kUInt8, 100, Content(100));
  graph_.mutable_versions()->set_producer(27);
  graph_.mutable_library()->add_function()->mutable_signature()->set_name("f");
  proto::GraphDef::GetReflection()->MutableUnknownFields(&graph_)->AddVarint(99, 1);
  ASSERT_OK_AND_ASSIGN(const LoadedModel loaded, Load());
  EXPECT_EQ(ResidentBytesOfWeightFiles(), 0);
  EXPECT_TRUE(IsInWeightFile(ValueOf(loaded, "large")));
  EXPECT_TRUE(ValueOf(loaded, "large").bytes() == Content(kLarge));
  EXPECT_TRUE(ValueOf(loaded, "odd").bytes() == Content(40'001));
  EXPECT_EQ(ValueOf(loaded, "small").bytes(), Content(100));
  EXPECT_EQ(loaded.model.module.producer_version, 27);

  ASSERT_OK_AND_ASSIGN(const LoadedModel parsed,
                       ParseModel(graph_.SerializeAsString(), BuiltinOps()));
  EXPECT_FALSE(parsed.source.unmodelled_graph_fields.empty());
  EXPECT_EQ(loaded.source.unmodelled_graph_fields, parsed.source.unmodelled_graph_fields);
}

TEST_F(LargeGraph, BoolsStillBecomeZeroOrOne) {
  AddConstant("flags", DType::kBool, 50'000, std::string(50'000, '\7'));
  ASSERT_OK_AND_ASSIGN(const LoadedModel loaded, Load());
  EXPECT_TRUE(ValueOf(loaded, "flags").bytes() == std::string(50'000, '\1'));
}

TEST_F(LargeGraph, LoadsWithoutTemporaryFiles) {
  const int64_t before = limits::temporary_bytes.value();
  ASSERT_OK(limits::temporary_bytes.Set(0));
  const absl::StatusOr<LoadedModel> loaded = Load();
  ASSERT_OK(limits::temporary_bytes.Set(before));
  ASSERT_OK(loaded.status());
  EXPECT_FALSE(IsInWeightFile(ValueOf(*loaded, "large")));
  EXPECT_TRUE(ValueOf(*loaded, "large").bytes() == Content(kLarge));
}

TEST_F(LargeGraph, NamesContentOfTheWrongSize) {
  AddConstant("short", DType::kInt32, 20'000, Content(40'000));
  EXPECT_THAT(Load().status().message(), HasSubstr("has 40000 bytes of content, but needs 80000"));
}

TEST_F(LargeGraph, NoticesThatItIsTruncated) {
  AddConstant("last", DType::kUInt8, 50'000, Content(50'000));
  for (const size_t missing : {1, 20, 25'000, 50'040})
    EXPECT_THAT(Load(graph_.ByteSizeLong() - missing).status().message(), HasSubstr("truncated"));
  EXPECT_EQ(BytesOfWeightFiles(), 0);
}

}  // namespace
}  // namespace planish
