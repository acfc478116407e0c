// What the loader finds and refuses. tests/api runs the models that it loads.

#include "frontends/load_model.h"

#include <filesystem>
#include <string>

#include "absl/strings/str_replace.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "formats/tensorflow/saved_model/write.h"
#include "graph/verifier.h"
#include "ops/builtin_ops.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

absl::StatusOr<LoadedModel> Load(const std::string& path, const LoadOptions& options = {}) {
  return LoadModel(path, BuiltinOps(), options);
}

LoadOptions Tagged(std::vector<std::string> tags) { return {.tags = std::move(tags)}; }

bool HasConstant(const Module& module, const Tensor& tensor) {
  for (const Graph* graph : module.Graphs()) {
    for (const Node& node : *graph) {
      if (node.Has(kConstant) && *node.output()->constant() == tensor) return true;
    }
  }
  return false;
}

// A string or message field of under 128 bytes, with a number under 16.
std::string Binary(int number, const std::string& contents) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(contents.size())} +
         contents;
}

TEST(LoadModel, RecognisesFormatsByContent) {
  const ScratchFolder scratch;
  for (const auto& [name, format] : {
           std::pair{"module/saved_model.pb", ModelFormat::kSavedModel},
           std::pair{"session_text/saved_model.pbtxt", ModelFormat::kSavedModel},
           std::pair{"training/model.ckpt-2.meta", ModelFormat::kMetaGraphDef},
           std::pair{"training/without_saver.pb", ModelFormat::kGraphDef},
           std::pair{"training/graph.pbtxt", ModelFormat::kGraphDef},
       }) {
    const std::string path = scratch.Write("model.onnx", ReadFile(SampleModel(name)).value());
    ASSERT_OK_AND_ASSIGN(const LoadedModel loaded, Load(path, {.as_written = true}));
    EXPECT_EQ(loaded.source.format, format) << name;
  }
}

TEST(LoadModel, LeavesValidModules) {
  for (const std::string name :
       {"module", "tables", "keras_export", "keras_saved", "session", "session_text", "training",
        "old_training", "reusable", "policy"}) {
    ASSERT_OK_AND_ASSIGN(const LoadedModel loaded, Load(SampleModel(name)));
    EXPECT_OK(Verify(loaded.model.module)) << name;
  }
}

TEST(LoadModel, ReadsSignatures) {
  ASSERT_OK_AND_ASSIGN(const LoadedModel loaded, Load(SampleModel("module")));
  EXPECT_THAT(loaded.model.signatures,
              ElementsAre(testing::Key("count"), testing::Key("serving_default")));
  const std::vector<Endpoint>& inputs = loaded.model.signatures.at("serving_default").inputs;
  ASSERT_THAT(inputs, ElementsAre(Field(&Endpoint::key, "scale"), Field(&Endpoint::key, "x")));
  EXPECT_TRUE(inputs[0].default_value == Tensor::Scalar(2.0F));
  EXPECT_EQ(inputs[1].tensor, "serving_default_x:0");
  EXPECT_EQ(inputs[1].type.ToString(), "float32[?,2]");
}

TEST(LoadModel, SkipsWhatNoSignatureNeeds) {
  ASSERT_OK_AND_ASSIGN(const LoadedModel loaded, Load(SampleModel("module")));
  EXPECT_TRUE(HasConstant(loaded.model.module, Tensor::Scalar<int32_t>(41)));
  EXPECT_FALSE(HasConstant(loaded.model.module, Tensor::Vector<float>({12345, 678})));
  ASSERT_OK_AND_ASSIGN(const LoadedModel whole, Load(SampleModel("module"), {.as_written = true}));
  EXPECT_LT(loaded.model.module.functions.size(), whole.model.module.functions.size());
}

TEST(LoadModel, TagsMustMatchExactly) {
  ASSERT_OK_AND_ASSIGN(const LoadedModel loaded,
                       Load(SampleModel("session"), Tagged({"gpu", "train"})));
  EXPECT_THAT(loaded.model.signatures, ElementsAre(testing::Key("inner")));
  EXPECT_ERROR(Load(SampleModel("session"), Tagged({"train"})),
               "no graph has the tags 'train'; the model has 'serve' and 'gpu,train'");
  EXPECT_THAT(Load(SampleModel("untagged"))->model.tags, testing::IsEmpty());
  EXPECT_ERROR(Load(SampleModel("training"), Tagged({"serve"})),
               "only a SavedModel is chosen by tags");
}

TEST(LoadModel, NamesWhatIsNotAGraph) {
  EXPECT_ERROR(Load(SampleModel("foreign/model.h5")), "a Keras .h5 file");
  EXPECT_ERROR(Load(SampleModel("foreign/model.weights.h5")), "model.load_weights(PATH)");
  EXPECT_ERROR(Load(SampleModel("foreign/model.keras")), "load_model(PATH).export(FOLDER)");
  EXPECT_ERROR(Load(SampleModel("foreign/model.tflite")), "a TensorFlow Lite model");
  EXPECT_ERROR(Load(SampleModel("answers/module.inputs.npz")), "a NumPy .npz file");
  EXPECT_ERROR(Load(SampleModel("checkpoints/bundle.index")), "holds weights but no graph");
  EXPECT_ERROR(Load(SampleModel("checkpoints/bundle")), "holds weights but no graph");

  const ScratchFolder scratch;
  const auto load = [&](const std::string& bytes) {
    return Load(scratch.Write("model.pb", bytes));
  };
  EXPECT_ERROR(load("\x08\x07" + Binary(2, "tf2onnx") + Binary(7, Binary(2, "graph"))),
               "not an ONNX");
  EXPECT_ERROR(load("version https://git-lfs.github.com/spec/v1\noid sha256:0\n"), "git lfs pull");
  EXPECT_ERROR(load("\x1f\x8b\x08"), "unpack it");
  EXPECT_ERROR(load("\n\n<!DOCTYPE html>"), "a web page");
  EXPECT_ERROR(load(""), "the file is empty");
}

TEST(LoadModel, TakesTheLatestVersionOrPointsToTheModelInsideAFolder) {
  const ScratchFolder scratch;
  scratch.CopyFolder(SampleModel("module"), "served/7");
  scratch.CopyFolder(SampleModel("tables"), "served/12");
  scratch.Write("served/13/half-copied", "");
  EXPECT_EQ(Load(scratch.Path("served"))->model.files.graph,
            scratch.Path("served/12/saved_model.pb"));
  const std::string named = scratch.CopyFolder(SampleModel("module"), "outer/inner");
  EXPECT_ERROR(Load(scratch.Path("outer")), "did you mean " + named + "?");
}

TEST(LoadModel, NamesTheFormatOfATruncatedFile) {
  const ScratchFolder scratch;
  const std::string bytes = ReadFile(SampleModel("module/saved_model.pb")).value();
  for (size_t size = 3; size < bytes.size(); size += 997) {
    EXPECT_ERROR(Load(scratch.Write("cut.pb", bytes.substr(0, size))),
                 "not a SavedModel, or one that is truncated");
  }
}

TEST(LoadModel, NeedsTheVariablesThatSignaturesRead) {
  const ScratchFolder scratch;
  const std::string model = scratch.CopyFolder(SampleModel("module"), "model");
  fs::remove_all(model + "/variables");
  EXPECT_ERROR(Load(model), "variables/variables.index: can't read");
  EXPECT_OK(Load(model, {.checkpoint = SampleModel("module/variables/variables")}));
}

TEST(LoadModel, RejectsACheckpointOfAnotherModel) {
  const LoadOptions other{.checkpoint = SampleModel("checkpoints/bundle")};
  const std::string with_saver = SampleModel("training/graph.pbtxt");
  const std::string without_saver = SampleModel("training/without_saver.pb");
  EXPECT_ERROR(Load(with_saver, other), "has no tensor 'bias'");
  EXPECT_ERROR(Load(without_saver, other), "has none of the graph's variables");
  EXPECT_ERROR(Load(with_saver, {.checkpoint = "absent"}), "absent: there is no checkpoint here");

  const ScratchFolder scratch;
  const LoadOptions misfit{.checkpoint = scratch.Path("misfit")};
  ASSERT_OK(WriteCheckpoint({{"bias", Tensor::Scalar<int32_t>(1)}}, misfit.checkpoint));
  EXPECT_ERROR(Load(with_saver, misfit), "the model wants 'bias' as float32");
  EXPECT_ERROR(Load(without_saver, misfit), "variable 'bias' is float32[4], but checkpoint");
}

TEST(LoadModel, TakesTheLatestCheckpointOnlyForAGraphWithoutAStepNumber) {
  const ScratchFolder scratch;
  const std::string run = scratch.CopyFolder(SampleModel("training"), "run");
  const auto load = [&](const std::string& name, const LoadOptions& options = {}) {
    return Load(scratch.Write("run/" + name, ReadFile(run + "/model.ckpt-2.meta").value()),
                options);
  };
  for (const char* name : {"model.ckpt.meta", "vgg16.meta"}) {
    ASSERT_OK_AND_ASSIGN(const LoadedModel loaded, load(name));
    EXPECT_EQ(loaded.source.checkpoint, run + "/model.ckpt-2");
  }
  for (const char* name : {"model.ckpt-7.meta", "best-7.meta", "model7.ckpt-.meta"}) {
    EXPECT_ERROR(load(name), "the checkpoint of this step is missing");
    EXPECT_OK(load(name, {.checkpoint = run}));
    EXPECT_OK(load(name, {.as_written = true}));
  }
}

TEST(LoadModel, FollowsTheFolderInACheckpointsPath) {
  const ScratchFolder scratch;
  const std::string run = scratch.CopyFolder(SampleModel("training"), "run");
  scratch.CopyFolder(SampleModel("training"), "run/best");
  const auto find = [&](const std::string& folder) {
    scratch.Write("run/checkpoint", "model_checkpoint_path: '" + folder + "model.ckpt-2'");
    return FindCheckpoint(run).value_or("none");
  };
  for (const std::string& folder : {"best/"s, "./best/"s, "run/best/"s, run + "/best/",
                                    "/moved/from/best/"s, R"(C:\\old\\best\\)"s}) {
    EXPECT_EQ(find(folder), run + "/best/model.ckpt-2") << folder;
  }
  for (const char* folder : {"", "run/", "/moved/from/", "gs://bucket/job/"})
    EXPECT_EQ(find(folder), run + "/model.ckpt-2") << folder;
  for (const std::string& folder : {"deleted/"s, run + "/deleted/"})
    EXPECT_EQ(find(folder), "none") << folder;

  const std::string other = scratch.CopyFolder(SampleModel("training"), "other");
  find("../other/");
  EXPECT_ERROR(Load(run), "lies outside the model's folder");
  EXPECT_OK(Load(run, {.allowed_folders = {other}}));
}

TEST(LoadModel, KeepsAssetsInsideTheFolder) {
  const ScratchFolder scratch;
  const std::string outside = scratch.Write("outside.txt", "apple\n");
  const std::string model = scratch.CopyFolder(SampleModel("session_text"), "model");
  const std::string text = ReadFile(model + "/saved_model.pbtxt").value();
  ASSERT_OK_AND_ASSIGN(const LoadedModel loaded, Load(model));
  EXPECT_THAT(loaded.model.assets,
              ElementsAre(Field(&Asset::path, model + "/assets/vocabulary.txt")));

  for (const std::string& name : {"../../outside.txt"s, outside}) {
    scratch.Write("model/saved_model.pbtxt", absl::StrReplaceAll(text, {{"vocabulary.txt", name}}));
    EXPECT_ERROR(Load(model), "lies outside the model's folder");
  }
  scratch.Write("model/saved_model.pbtxt", text);
  fs::remove(model + "/assets/vocabulary.txt");
  fs::create_symlink(outside, model + "/assets/vocabulary.txt");
  EXPECT_ERROR(Load(model), "lies outside the model's folder");
}

TEST(LoadModel, NoticesAnAssetThatIsAPointer) {
  const ScratchFolder scratch;
  const std::string model = scratch.CopyFolder(SampleModel("tables"), "model");
  scratch.Write("model/assets/vocabulary.txt", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_ERROR(Load(model), "vocabulary.txt: this is a Git LFS pointer");
}

TEST(WriteSavedModel, DoesNotCopyThroughALinkOutOfTheFolder) {
  const ScratchFolder scratch;
  const std::string model = scratch.CopyFolder(SampleModel("session"), "model");
  fs::create_symlink(scratch.Write("outside.txt", "private"), model + "/assets/link");
  ASSERT_OK_AND_ASSIGN(const LoadedModel loaded, Load(model, {.as_written = true}));
  const auto approve = [](const std::string& /*folder*/) { return absl::OkStatus(); };
  EXPECT_ERROR(WriteSavedModel(loaded.model, {}, loaded.source, scratch.Path("out/"), approve),
               "link: it lies outside the model's folder");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.Path("")), {}), 2);
}

TEST(UnmodelledFields, PassThroughUnlessRewritesWouldMakeThemStale) {
  const auto node = [](const std::string& op) {
    return Binary(1, Binary(1, op + "_node") + Binary(2, op) + Binary(4, "/GPU:0") +
                         Binary(6, Binary(1, op + "_debug")) + Binary(15, op + "_new"));
  };
  const std::string function = Binary(1, Binary(1, Binary(1, "f")) + Binary(15, "function_new"));
  const std::string graph =
      node("NoOp") + node("Custom") + Binary(2, function) + Binary(15, "graph_new");
  const ScratchFolder scratch;
  ASSERT_OK_AND_ASSIGN(const LoadedModel loaded,
                       Load(scratch.Write("model.pb", graph), {.as_written = true}));
  ASSERT_OK_AND_ASSIGN(const std::string bytes,
                       SerializeGraphDef(loaded.model.module, Encoding::kBinary,
                                         loaded.source.unmodelled_graph_fields));
  for (const std::string kept : {"NoOp_new", "Custom_new", "function_new", "graph_new"}) {
    EXPECT_THAT(bytes, HasSubstr(Binary(15, kept)));
  }
  EXPECT_THAT(bytes, HasSubstr(Binary(6, Binary(1, "Custom_debug"))));
  for (const std::string dropped : {"GPU", "NoOp_debug", "unmodelled"}) {
    EXPECT_THAT(bytes, Not(HasSubstr(dropped)));
  }
}

}  // namespace
}  // namespace planish
