#include "formats/tensorflow/sniff.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "formats/io/message_io.h"
#include "formats/io/wire.h"

namespace planish {
namespace {

constexpr uint64_t kVarint = 0;
constexpr uint64_t kDelimited = 2;

// What there is of the first string or message with this field number; empty if there is none.
absl::string_view FindField(absl::string_view message, uint64_t number) {
  while (const std::optional<uint64_t> tag = ConsumeVarint(message)) {
    const std::optional<uint64_t> length = ConsumeVarint(message);
    if (length && *tag % 8 == kVarint) continue;
    if (!length || *tag % 8 != kDelimited) break;
    const absl::string_view contents = message.substr(0, *length);
    if (*tag / 8 == number) return contents;
    message.remove_prefix(contents.size());
  }
  return {};
}

// Its first node has an op.
bool IsGraphDef(absl::string_view message) {
  const absl::string_view op = FindField(FindField(message, 1), 2);
  return !op.empty() && std::ranges::all_of(op, absl::ascii_isgraph);
}

bool IsMetaGraphDef(absl::string_view message) { return IsGraphDef(FindField(message, 2)); }

bool HasNumberField(absl::string_view message) {
  while (const std::optional<uint64_t> tag = ConsumeVarint(message)) {
    const std::optional<uint64_t> length = ConsumeVarint(message);
    if (!length || *tag % 8 != kDelimited) return length && *tag % 8 == kVarint;
    message.remove_prefix(std::min<uint64_t>(*length, message.size()));
  }
  return false;
}

// Its graph is where a MetaGraphDef's is, but it has a name where that has a message, and numbers.
// Any two of the three tell: a cache entry has no graph, and a truncated file no numbers.
bool IsOptimizedFunction(absl::string_view message) {
  const absl::string_view name = FindField(message, 1);
  const bool has_name = !name.empty() && (absl::ascii_isalpha(name[0]) || name[0] == '_') &&
                        std::ranges::all_of(name, absl::ascii_isgraph);
  return has_name + IsMetaGraphDef(message) + HasNumberField(message) >= 2;
}

// It begins with its schema version, the one number among these messages' first fields.
bool StartsWithVersion(absl::string_view message) { return absl::StartsWith(message, "\x08"); }

absl::string_view FirstFieldName(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  while (absl::StartsWith(text, "#")) {
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    text = absl::StripLeadingAsciiWhitespace(text);
  }
  return text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
}

}  // namespace

ModelFormat SniffFormat(absl::string_view bytes) {
  if (LooksLikeText(bytes)) {
    static constexpr std::array kMetaGraphFields = {"meta_info_def", "graph_def", "saver_def",
                                                    "collection_def", "signature_def"};
    static constexpr std::array kFunctionFields = {
        "name",   "function_graph",          "node_name_to_control_ret", "ret_types",
        "source", "optimization_time_usecs", "num_return_nodes"};
    const absl::string_view field = FirstFieldName(bytes);
    if (field == "saved_model_schema_version" || field == "meta_graphs") {
      return ModelFormat::kSavedModel;
    }
    if (std::ranges::count(kFunctionFields, field) > 0) return ModelFormat::kOptimizedFunction;
    return std::ranges::count(kMetaGraphFields, field) > 0 ? ModelFormat::kMetaGraphDef
                                                           : ModelFormat::kGraphDef;
  }
  if (IsGraphDef(bytes)) return ModelFormat::kGraphDef;
  if (StartsWithVersion(bytes) || IsMetaGraphDef(FindField(bytes, 2))) {
    return ModelFormat::kSavedModel;
  }
  if (IsOptimizedFunction(bytes)) return ModelFormat::kOptimizedFunction;
  return IsMetaGraphDef(bytes) ? ModelFormat::kMetaGraphDef : ModelFormat::kGraphDef;
}

bool StartsBinaryGraphDef(absl::string_view start) {
  return !LooksLikeText(start) && IsGraphDef(start);
}

bool IsOnnx(absl::string_view bytes) {
  // Its graph. A SavedModel has no field with this number.
  return StartsWithVersion(bytes) && !FindField(bytes, 7).empty();
}

}  // namespace planish
