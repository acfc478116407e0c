// Our own formats: a .planish file that is loaded as a plain model, and an entry of a cache.
// Their checksums are made right first, or no change would get past them.

#include "core/status.h"
#include "formats/io/crc32c.h"
#include "formats/io/wire.h"
#include "formats/planish/cache_entry.h"
#include "formats/planish/container.h"
#include "graph/text/printer.h"
#include "ops/builtin_ops.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/target.h"

namespace planish::fuzz {
namespace {

constexpr size_t kChecksumBytes = 4;
constexpr size_t kContainerChecksumAt = 12;
constexpr size_t kContainerHeaderBytes = 32;

std::string ChecksumOf(absl::string_view bytes) { return Fixed32(Crc32c().Add(bytes).masked()); }

absl::Status RunContainer(std::string bytes) {
  if (bytes.size() >= kContainerHeaderBytes) {
    bytes.replace(kContainerChecksumAt, kChecksumBytes,
                  ChecksumOf(bytes.substr(kContainerChecksumAt + kChecksumBytes)));
  }
  ASSIGN_OR_RETURN(const LoadedModel loaded, ParseModel(bytes, BuiltinOps()));
  return Exercise(loaded, bytes);
}

absl::Status RunCacheEntry(absl::string_view input) {
  input.remove_suffix(std::min(input.size(), kChecksumBytes));
  const std::vector<Tensor> weights = {Tensor::Vector<float>(std::vector<float>(128, 1))};
  ASSIGN_OR_RETURN(const CacheEntry entry, ParseCacheEntry(absl::StrCat(input, ChecksumOf(input)),
                                                           "key", BuiltinOps(), weights));
  PrintModule(entry.module);
  return absl::OkStatus();
}

absl::Status Run(absl::string_view input) {
  return IsContainer(input) ? RunContainer(std::string(input)) : RunCacheEntry(input);
}

std::vector<std::string> Seeds() { return SampleFiles({".planish", "cache_entry_1.pb"}); }

}  // namespace

Target StoredTarget() { return {"stored", Run, Seeds}; }

}  // namespace planish::fuzz
