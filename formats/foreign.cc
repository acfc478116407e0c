#include "formats/foreign.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/io/lfs_pointer.h"
#include "formats/io/paths.h"
#include "formats/numpy/npy.h"
#include "formats/numpy/zip.h"
#include "formats/tensorflow/sniff.h"

namespace planish {
namespace {

constexpr absl::string_view kExportFromKeras =
    "make a SavedModel of it with keras.models.load_model(PATH).export(FOLDER)";
constexpr absl::string_view kExportWeights =
    "build the model in Keras, then call model.load_weights(PATH) and model.export(FOLDER)";

bool HasAt(absl::string_view bytes, size_t offset, absl::string_view magic) {
  return bytes.size() >= offset && absl::StartsWith(bytes.substr(offset), magic);
}

bool IsHdf5(absl::string_view start) { return HasAt(start, 0, "\x89HDF\r\n\x1a\n"); }

// A GraphDef begins with a field's tag, where a flat buffer has an aligned offset.
bool IsTfLite(absl::string_view start) { return HasAt(start, 4, "TFL3") && start[0] % 4 == 0; }

bool IsGzipOrTar(absl::string_view start) {
  return HasAt(start, 0, "\x1f\x8b") || (HasAt(start, 257, "ustar") && start[0] != '\n');
}

bool IsWebPage(absl::string_view start) {
  const absl::string_view text = absl::StripLeadingAsciiWhitespace(start);
  return absl::StartsWithIgnoreCase(text, "<!doctype html") ||
         absl::StartsWithIgnoreCase(text, "<html");
}

// HDF5 stores the names of attributes as they are.
std::string ExplainHdf5(absl::string_view bytes) {
  if (!absl::StrContains(bytes, "model_config"))
    return absl::StrCat("this is an .h5 file of weights, without their model; ", kExportWeights);
  return absl::StrCat("this is a Keras .h5 file, which holds layers but no graph; ",
                      kExportFromKeras);
}

// A zip archive lists its entries' names at its end.
std::string ExplainZip(absl::string_view bytes) {
  const absl::string_view end = bytes.substr(bytes.size() - std::min<size_t>(bytes.size(), 65536));
  if (absl::StrContains(end, "config.json") && absl::StrContains(end, "model.weights.")) {
    return absl::StrCat("this is a .keras file, which holds layers but no graph; ",
                        kExportFromKeras);
  }
  if (absl::StrContains(bytes.substr(0, 512), "data.pkl")) {
    return "this is a PyTorch file; export it with torch.onnx.export";
  }
  if (absl::StrContains(end, ".npy")) {
    return "this is a NumPy .npz file, which holds arrays but no graph";
  }
  return "this is a zip archive; unpack it, and name the model inside";
}

struct ForeignFormat {
  bool (*sniff)(absl::string_view start);
  absl::string_view advice;
  // For a format whose advice depends on what the file holds.
  std::string (*explain)(absl::string_view bytes) = nullptr;
};

constexpr ForeignFormat kForeignFormats[] = {
    {IsLfsPointer, kLfsPointerAdvice},
    {IsHdf5, {}, ExplainHdf5},
    {IsTfLite,
     "this is a TensorFlow Lite model; run it with LiteRT, or use the SavedModel or GraphDef that "
     "it was converted from"},
    {IsOnnx,
     "this is an ONNX model, which this build takes only once 'planish compile' has compiled it"},
    {IsZip, {}, ExplainZip},
    {IsNpy, "this is a NumPy array, not a graph"},
    {IsGzipOrTar, "this is an archive; unpack it, and name the model inside"},
    {IsWebPage, "this is a web page; download the raw file instead"},
};

const ForeignFormat* FindForeignFormat(absl::string_view start) {
  for (const ForeignFormat& format : kForeignFormats) {
    if (format.sniff(start)) return &format;
  }
  return nullptr;
}

}  // namespace

bool IsForeign(absl::string_view start) { return FindForeignFormat(start) != nullptr; }

absl::StatusOr<LoadedModel> RefuseForeign(ModelInput input, const OpRegistry& /*ops*/,
                                          const LoadOptions& /*options*/) {
  const ForeignFormat& format = *FindForeignFormat(input.start());
  if (format.explain == nullptr) return InvalidArgument(input.name(), ": ", format.advice);
  ASSIGN_OR_RETURN(const std::string bytes, input.TakeBytes());
  return InvalidArgument(input.name(), ": ", format.explain(bytes));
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
        absl::EndsWith(name, ".pb") || absl::EndsWith(name, ".meta") ||
        absl::EndsWith(name, ".onnx")) {
      hint = absl::StrCat("; did you mean ", entry.string(), "?");
    }
  }
  return NotFound("this folder has no saved_model.pb, and no checkpoint with a .meta file", hint);
}

}  // namespace planish
