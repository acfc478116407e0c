// .npy and .npz. What is read must be read again once it is written.

#include "core/status.h"
#include "formats/numpy/numpy.h"
#include "tests/fuzz/target.h"

namespace planish::fuzz {
namespace {

absl::Status Run(absl::string_view input) {
  ASSIGN_OR_RETURN(const std::vector<NamedTensor> arrays, ParseNumpy(input));
  for (const auto& [name, tensor] : arrays) {
    if (tensor.dtype() == DType::kString) continue;  // Padding may take them over a limit.
    ASSIGN_OR_RETURN(const std::string written, SerializeNpz({{"array", tensor}}));
    const auto again = ParseNumpy(written);
    if (absl::IsResourceExhausted(again.status())) continue;
    if (!again.ok() || again->at(0).second != tensor) return Internal("an array changed");
  }
  return absl::OkStatus();
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = SampleFiles({".npy", ".npz"});
  // An archive's checksums would stop changes to its members, so those are seeds by themselves.
  for (const std::string& archive : SampleFiles({"stored.npz"})) {
    constexpr char kMagic[] = "\x93NUMPY";
    for (size_t at = archive.find(kMagic); at != std::string::npos;
         at = archive.find(kMagic, at + 1)) {
      seeds.push_back(archive.substr(at, archive.find("PK", at) - at));
    }
  }
  return seeds;
}

}  // namespace

Target NumpyTarget() { return {"numpy", Run, Seeds}; }

}  // namespace planish::fuzz
