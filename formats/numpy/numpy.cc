#include "formats/numpy/numpy.h"

#include "absl/strings/strip.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/numpy/npy.h"
#include "formats/numpy/zip.h"

namespace planish {

absl::StatusOr<std::vector<NamedTensor>> ParseNumpy(absl::string_view bytes) {
  std::vector<NamedTensor> tensors;
  const auto add = [&](absl::string_view name, absl::string_view contents) -> absl::Status {
    ASSIGN_OR_RETURN(Tensor tensor, ParseNpy(contents));
    tensors.emplace_back(absl::StripSuffix(name, ".npy"), std::move(tensor));
    return absl::OkStatus();
  };
  if (IsNpy(bytes)) {
    RETURN_IF_ERROR(add("", bytes));
  } else if (IsZip(bytes)) {
    RETURN_IF_ERROR(ForEachZipEntry(bytes, add));
  } else {
    return InvalidArgument("not a NumPy .npz or .npy file; write one with numpy.savez");
  }
  return tensors;
}

absl::StatusOr<std::vector<NamedTensor>> ReadNumpy(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  absl::StatusOr<std::vector<NamedTensor>> tensors = ParseNumpy(bytes);
  RETURN_IF_ERROR(WithContext(tensors.status(), path));
  return tensors;
}

absl::StatusOr<std::string> SerializeNpz(absl::Span<const NamedTensor> tensors) {
  std::vector<ZipEntry> entries;
  for (const auto& [name, tensor] : tensors) {
    absl::StatusOr<std::string> contents = SerializeNpy(tensor);
    RETURN_IF_ERROR(WithContext(contents.status(), "'", name, "'"));
    entries.push_back({name + ".npy", *std::move(contents)});
  }
  return MakeZip(entries);
}

absl::Status WriteNpz(absl::Span<const NamedTensor> tensors, const std::string& path) {
  const absl::StatusOr<std::string> bytes = SerializeNpz(tensors);
  RETURN_IF_ERROR(WithContext(bytes.status(), path));
  return WriteFile(path, *bytes);
}

}  // namespace planish
