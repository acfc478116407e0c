#include "runtime/cache/code_cache.h"

#include <optional>
#include <string>
#include <utility>

#include "core/status.h"
#include "core/stopwatch.h"
#include "formats/planish/code_entry.h"
#include "runtime/cache/key.h"

namespace planish {

absl::StatusOr<CodeStore::Objects> CodeCache::Get(
    absl::string_view source, absl::FunctionRef<absl::StatusOr<Objects>()> compile) {
  const Stopwatch stopwatch;
  const absl::StatusOr<std::string> key = KeyForCode(source);
  if (!key.ok()) {
    folder_.Note("not used", key.status());
    return compile();
  }
  std::optional<CodeEntry> entry = folder_.Find<CodeEntry>(
      *key, EntryKind::kCode, [&](absl::string_view bytes) { return ParseCodeEntry(bytes, *key); });
  const bool is_hit = entry.has_value();
  if (!is_hit) {
    const Stopwatch compiling;
    ASSIGN_OR_RETURN(Objects objects, compile());
    entry = {std::move(objects), compiling.milliseconds()};
    folder_.Keep(*key, EntryKind::kCode, SerializeCodeEntry(*entry, *key));
  }
  folder_.Count(EntryKind::kCode, is_hit, entry->compile_ms - stopwatch.milliseconds());
  return std::move(entry->objects);
}

}  // namespace planish
