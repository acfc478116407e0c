#include "formats/tensorflow/checkpoint/checkpoint.h"

#include <filesystem>
#include <map>
#include <string>

#include "formats/numpy/numpy.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

std::string Sample(const std::string& name) { return SampleModel("checkpoints/" + name); }

std::map<std::string, Tensor> SampleTensors() {
  const std::vector<NamedTensor> tensors = ReadNumpy(Sample("tensors.npz")).value();
  return {tensors.begin(), tensors.end()};
}

absl::StatusOr<Tensor> Read(const std::string& prefix, const std::string& name,
                            const std::string& slice = "") {
  ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(prefix));
  return checkpoint.Read(name, slice);
}

class EachFormat : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Checkpoint, EachFormat, testing::Values("bundle", "v1"));

TEST_P(EachFormat, ReadsEveryTypeAndJoinsSlicesAcrossShards) {
  for (const auto& [name, expected] : SampleTensors()) {
    ASSERT_OK_AND_ASSIGN(const Tensor tensor, Read(Sample(GetParam()), name));
    EXPECT_TRUE(tensor == expected) << name;
  }
}

TEST_P(EachFormat, ReadsASliceThatSpansStoredOnes) {
  ASSERT_OK_AND_ASSIGN(const Tensor tensor, Read(Sample(GetParam()), "grid", "2 9000 1,1:98,4"));
  EXPECT_TRUE(tensor ==
              Tensor::Of<uint8_t>({1, 4}, {9098 % 251, 9099 % 251, 9100 % 251, 9101 % 251}));
  ASSERT_OK_AND_ASSIGN(const Tensor column, Read(Sample(GetParam()), "strings", "2 2 -:1,1"));
  EXPECT_TRUE(column == Tensor::Of<std::string>({2, 1}, {"", "\xff"}));
}

TEST_P(EachFormat, RejectsWrongRequests) {
  const std::string prefix = Sample(GetParam());
  EXPECT_ERROR(Read(prefix, "absent"), "has no tensor 'absent'");
  EXPECT_ERROR(Read(prefix, "float", "2 5 -:-"), "the checkpoint has shape [2,4]");
  EXPECT_ERROR(Read(prefix, "float", "2 4 -:3,2"), "does not fit");
  EXPECT_ERROR(Read(prefix, "float", "2 4 -"), "does not fit");
  EXPECT_ERROR(Read(prefix, "float", "2 4 -:x"), "is not a slice");
}

TEST(Checkpoint, ReadsCompressedBlocks) {
  ASSERT_OK_AND_ASSIGN(const Tensor tensor, Read(Sample("snappy"), "w"));
  EXPECT_TRUE(tensor == SampleTensors().at("float"));
}

TEST(Checkpoint, NoticesAnyChangedByteOfData) {
  const ScratchFolder scratch;
  const std::string prefix = scratch.CopyFolder(Sample(""), "copy") + "/one_shard";
  const std::string name = "one_shard.data-00000-of-00001";
  const std::string original = ReadFile(Sample(name)).value();
  std::map<std::string, Tensor> tensors = SampleTensors();
  tensors.erase("grid");
  for (size_t i = 0; i < original.size(); i += 3) {
    std::string bytes = original;
    bytes[i] ^= 0x10;
    scratch.Write("copy/" + name, bytes);
    std::string errors;
    for (const auto& entry : tensors) errors += Read(prefix, entry.first).status().ToString();
    EXPECT_THAT(errors, testing::HasSubstr("fails its checksum")) << "byte " << i;
  }
}

TEST(Checkpoint, ADamagedIndexNeverGivesAWrongValue) {
  const ScratchFolder scratch;
  const std::string prefix = scratch.CopyFolder(Sample(""), "copy") + "/snappy";
  const std::string original = ReadFile(Sample("snappy.index")).value();
  const Tensor expected = SampleTensors().at("float");
  for (size_t i = 0; i < original.size(); ++i) {
    std::string bytes = original;
    bytes[i] = static_cast<char>(~bytes[i]);
    scratch.Write("copy/snappy.index", bytes);
    const absl::StatusOr<Tensor> tensor = Read(prefix, "w");
    EXPECT_TRUE(!tensor.ok() || *tensor == expected) << "byte " << i;
  }
  scratch.Write("copy/snappy.index", original.substr(0, 100));
  EXPECT_ERROR(Read(prefix, "w"), "snappy.index: not a checkpoint file, or one that is truncated");
}

TEST(Checkpoint, NamesTheShardThatIsMissingOrShort) {
  const ScratchFolder scratch;
  const std::string prefix = scratch.CopyFolder(Sample(""), "copy") + "/bundle";
  const std::string shard = scratch.Write("copy/bundle.data-00001-of-00002", "short");
  EXPECT_ERROR(Read(prefix, "grid"), shard + ": it is truncated");
  scratch.Write("copy/bundle.data-00001-of-00002", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_ERROR(Read(prefix, "grid"), shard + ": this is a Git LFS pointer");
  std::filesystem::remove(shard);
  EXPECT_ERROR(Read(prefix, "grid"), shard + ": can't read");
  EXPECT_OK(Read(prefix, "float"));
}

TEST(Checkpoint, NoticesMissingSlices) {
  const ScratchFolder scratch;
  const std::string lone = scratch.Write("lone", ReadFile(Sample("v1-00000-of-00002")).value());
  EXPECT_ERROR(Read(lone, "grid"), "leave a gap");
}

TEST(Checkpoint, WritesTheDataThatTensorFlowWrites) {
  const ScratchFolder scratch;
  std::map<std::string, Tensor> tensors = SampleTensors();
  tensors.erase("grid");
  ASSERT_OK(WriteCheckpoint(tensors, scratch.Path("ours")));
  EXPECT_EQ(ReadFile(scratch.Path("ours.data-00000-of-00001")).value(),
            ReadFile(Sample("one_shard.data-00000-of-00001")).value());
  for (const auto& [name, expected] : tensors) {
    ASSERT_OK_AND_ASSIGN(const Tensor tensor, Read(scratch.Path("ours"), name));
    EXPECT_TRUE(tensor == expected) << name;
  }
}

TEST(FindCheckpoint, TakesAnyOfItsFilesOrItsFolder) {
  for (const std::string name : {"", "/checkpoint", "/model.ckpt-2", "/model.ckpt-2.index",
                                 "/model.ckpt-2.meta", "/model.ckpt-2.data-00000-of-00001"}) {
    EXPECT_EQ(FindCheckpoint(SampleModel("training" + name)), SampleModel("training/model.ckpt-2"));
  }
  for (const std::string name : {"", "/model.ckpt", "/model.ckpt-00000-of-00001"}) {
    EXPECT_EQ(FindCheckpoint(SampleModel("old_training" + name)),
              SampleModel("old_training/model.ckpt"));
  }
  EXPECT_EQ(FindCheckpoint(SampleModel("training/graph.pbtxt")), std::nullopt);
}

TEST(FindCheckpoint, IgnoresTheFolderInAStateFile) {
  const ScratchFolder scratch;
  const std::string folder = scratch.CopyFolder(SampleModel("training"), "moved");
  scratch.Write("moved/checkpoint", R"(model_checkpoint_path: "C:\\runs\\model.ckpt-1")");
  EXPECT_EQ(FindCheckpoint(folder), folder + "/model.ckpt-1");
}

}  // namespace
}  // namespace planish
