#include "formats/foreign.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/io/paths.h"
#include "formats/numpy/npy.h"
#include "formats/numpy/zip.h"
#include "formats/tensorflow/checkpoint/table.h"
#include "formats/tensorflow/sniff.h"

namespace planish {
namespace {

constexpr absl::string_view kExportFromKeras =
    "make a SavedModel of it with keras.models.load_model(PATH).export(FOLDER)";
constexpr absl::string_view kExportWeights =
    "build the model in Keras, then call model.load_weights(PATH) and model.export(FOLDER)";
constexpr absl::string_view kUseTheSource =
    "use the SavedModel or GraphDef that it was converted from";

bool HasAt(absl::string_view bytes, size_t offset, absl::string_view magic) {
  return bytes.size() >= offset && absl::StartsWith(bytes.substr(offset), magic);
}

// A zip archive lists its entries' names at its end.
absl::Status ExplainZip(absl::string_view bytes) {
  const absl::string_view end = bytes.substr(bytes.size() - std::min<size_t>(bytes.size(), 65536));
  if (absl::StrContains(end, "config.json") && absl::StrContains(end, "model.weights.")) {
    return InvalidArgument("this is a .keras file, which holds layers but no graph; ",
                           kExportFromKeras);
  }
  if (absl::StrContains(bytes.substr(0, 512), "data.pkl")) {
    return InvalidArgument("this is a PyTorch file; only TensorFlow's graphs can be loaded");
  }
  if (absl::StrContains(end, ".npy")) {
    return InvalidArgument("this is a NumPy .npz file, which holds arrays but no graph");
  }
  return InvalidArgument("this is a zip archive; unpack it, and name the model inside");
}

}  // namespace

absl::Status CheckIsNotLfsPointer(absl::string_view start) {
  if (!absl::StartsWith(start, "version https://git-lfs.github.com/spec/")) return absl::OkStatus();
  return InvalidArgument("this is a Git LFS pointer, not the file that it stands for; ",
                         "run 'git lfs pull' in its repository");
}

absl::Status CheckIsNotForeign(absl::string_view bytes) {
  RETURN_IF_ERROR(CheckIsNotLfsPointer(bytes));
  if (HasAt(bytes, 0, "\x89HDF\r\n\x1a\n")) {
    // HDF5 stores the names of attributes as they are.
    if (!absl::StrContains(bytes, "model_config"))
      return InvalidArgument("this is an .h5 file of weights, without their model; ",
                             kExportWeights);
    return InvalidArgument("this is a Keras .h5 file, which holds layers but no graph; ",
                           kExportFromKeras);
  }
  // A GraphDef begins with a field's tag, where a flat buffer has an aligned offset.
  if (HasAt(bytes, 4, "TFL3") && bytes[0] % 4 == 0) {
    return InvalidArgument("this is a TensorFlow Lite model; run it with LiteRT, or ",
                           kUseTheSource);
  }
  if (IsOnnx(bytes)) {
    return InvalidArgument("this is an ONNX model; run it with ONNX Runtime, or ", kUseTheSource);
  }
  if (IsZip(bytes)) return ExplainZip(bytes);
  if (IsNpy(bytes)) return InvalidArgument("this is a NumPy array, not a graph");
  if (HasAt(bytes, 0, "\x1f\x8b") || (HasAt(bytes, 257, "ustar") && bytes[0] != '\n')) {
    return InvalidArgument("this is an archive; unpack it, and name the model inside");
  }
  if (absl::EndsWith(bytes, kTableMagic)) {
    return InvalidArgument("this is a checkpoint, which holds weights but no graph; ",
                           "name the .meta file, GraphDef or SavedModel that goes with it");
  }
  const absl::string_view text = absl::StripLeadingAsciiWhitespace(bytes);
  if (absl::StartsWithIgnoreCase(text, "<!doctype html") ||
      absl::StartsWithIgnoreCase(text, "<html")) {
    return InvalidArgument("this is a web page; download the raw file instead");
  }
  return absl::OkStatus();
}

absl::Status ExplainFolder(const std::string& path) {
  const std::filesystem::path folder = path;
  if (IsFile(folder / "saved_model.cpb")) {
    return Unimplemented("this SavedModel is split into chunks, which can't be read; ",
                         "save it again without experimental_image_format");
  }
  if (IsFile(folder / "config.json") && IsFile(folder / "model.weights.h5")) {
    return InvalidArgument("this is an unzipped .keras model, which holds layers but no graph; ",
                           kExportFromKeras);
  }
  std::string hint;
  for (const std::string& name : ListFolder(folder)) {
    const std::filesystem::path entry = folder / name;
    if (IsFile(entry / "saved_model.pb") || IsFile(entry / "saved_model.pbtxt") ||
        absl::EndsWith(name, ".pb") || absl::EndsWith(name, ".meta")) {
      hint = absl::StrCat("; did you mean ", entry.string(), "?");
    }
  }
  return NotFound("this folder has no saved_model.pb, and no checkpoint with a .meta file", hint);
}

std::string ExplainForeignOps(const Module& module) {
  for (const Graph* graph : module.Graphs()) {
    if (std::ranges::none_of(*graph, [](const Node& node) { return node.Is("XlaCallModule"); })) {
      continue;
    }
    return "This is a JAX export: XlaCallModule wraps a StableHLO program, which only XLA runs. "
           "Run it with TensorFlow or JAX. If it is a Keras model, load its .keras file with "
           "KERAS_BACKEND=tensorflow and export it again.";
  }
  return "";
}

}  // namespace planish
