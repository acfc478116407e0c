#include "formats/planish/code_entry.h"

#include <cmath>

#include "core/status.h"
#include "formats/io/bytes.h"
#include "formats/planish/seal.h"

namespace planish {
namespace {

constexpr char kMagic[] = "planish-code";

}  // namespace

std::string SerializeCodeEntry(const CodeEntry& entry, const std::string& key) {
  ByteWriter out;
  out.String(kMagic);
  out.Int(kCodeEntryVersion);
  out.String(key);
  out.Int(std::llround(entry.compile_ms * 1e3));
  out.Strings(entry.objects);
  return out.bytes() + SealOf(out.bytes());
}

absl::StatusOr<CodeEntry> ParseCodeEntry(absl::string_view bytes, const std::string& key) {
  ASSIGN_OR_RETURN(const absl::string_view contents, Unseal(bytes));
  ByteReader in(contents);
  if (in.String() != kMagic) return DataLoss("it holds no code");
  if (const int64_t version = in.Int(); version != kCodeEntryVersion) {
    return DataLoss("it is of version ", version, ", not ", kCodeEntryVersion);
  }
  if (in.String() != key)
    return DataLoss("it was written for other code, or another build or host");
  CodeEntry entry{.compile_ms = static_cast<double>(in.Int()) / 1e3};
  entry.objects = in.Strings();
  if (!in.Require(in.remaining() == 0)) return DataLoss("it is malformed");
  return entry;
}

}  // namespace planish
