// Regular expressions in RE2's syntax, given as attributes (the Static forms) or as inputs.

#include <re2/re2.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/character_meter.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/string/map_strings.h"
#include "ops/string/register.h"

namespace planish::strings {
namespace {

using Regex = std::shared_ptr<const RE2>;

// A kernel whose input's shape depends on data is set up on every run. Compiling costs far more
// than matching, and an RE2 gets faster as it is used, so recent ones are kept.
absl::StatusOr<Regex> Compile(const std::string& pattern) {
  constexpr size_t kMaxKept = 256;
  static std::mutex mutex;
  static auto* const kept = new absl::flat_hash_map<std::string, Regex>;
  const std::lock_guard lock(mutex);
  if (const auto entry = kept->find(pattern); entry != kept->end()) return entry->second;
  const Regex regex = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!regex->ok()) {
    return InvalidArgument("the pattern ", Quoted(pattern), " is invalid: ", regex->error());
  }
  if (kept->size() == kMaxKept) kept->clear();
  return (*kept)[pattern] = regex;
}

const std::string& TextArgument(const OpContext& op, int input, absl::string_view attr) {
  return input < op.num_inputs() ? ScalarString(*op.input_value(input)) : op.attrs().String(attr);
}

absl::Status RegexShape(OpContext& op) {
  if (op.num_inputs() > 1) RETURN_IF_ERROR(array::CheckRank(op, 1, "the pattern", 0));
  if (op.num_inputs() > 2) RETURN_IF_ERROR(array::CheckRank(op, 2, "the rewrite", 0));
  return array::UnchangedShape(op);
}

absl::StatusOr<Kernel> MatchKernel(const KernelSetup& op) {
  ASSIGN_OR_RETURN(const Regex regex, Compile(TextArgument(op, 1, "pattern")));
  return MappingKernel<bool>(kParseCost, [regex](const std::string& input, bool& matches) {
    matches = RE2::FullMatch(input, *regex);
    return absl::OkStatus();
  });
}

// RE2 builds its result in one call, so a trial that deletes the matches tells what it may grow to.
int64_t BoundOfReplacing(std::string text, const RE2& regex, absl::string_view rewrite) {
  const int64_t size = std::ssize(text);
  const int64_t matches = RE2::GlobalReplace(&text, regex, "");
  const int64_t references = std::ranges::count(rewrite, '\\');
  return size + matches * std::ssize(rewrite) + references * (size - std::ssize(text));
}

absl::StatusOr<Kernel> ReplaceKernel(const KernelSetup& op) {
  ASSIGN_OR_RETURN(const Regex regex, Compile(TextArgument(op, 1, "pattern")));
  const std::string rewrite = TextArgument(op, 2, "rewrite");
  const bool replaces_all = op.attrs().Bool("replace_global");
  return MappingKernel<std::string>(kParseCost, [=](const std::string& input, std::string& output) {
    // Below these, a result is announced only once it is there.
    constexpr size_t kLongRewrite = 8;
    constexpr size_t kLargeResult = 1 << 20;
    const bool may_explode =
        rewrite.size() > kLongRewrite && input.size() * rewrite.size() > kLargeResult;
    if (may_explode) CharacterMeter::Announce(BoundOfReplacing(input, *regex, rewrite));
    output = input;
    if (replaces_all) {
      RE2::GlobalReplace(&output, *regex, rewrite);
    } else {
      RE2::Replace(&output, *regex, rewrite);
    }
    if (!may_explode && output.size() > input.size()) CharacterMeter::Announce(std::ssize(output));
    return absl::OkStatus();
  });
}

}  // namespace

void RegisterRegexOps(OpTable& ops) {
  for (const char* signature : {
           "RegexFullMatch(input: string, static pattern: string) -> (output: bool)",
           "StaticRegexFullMatch(input: string) -> (output: bool) {pattern: string}",
       }) {
    ops.Add({signature, kAcceptsUnranked, RegexShape, MatchKernel});
  }
  for (const char* signature : {
           R"(RegexReplace(input: string, static pattern: string, static rewrite: string)
               -> (output: string) {replace_global: bool = true})",
           R"(StaticRegexReplace(input: string) -> (output: string)
               {pattern: string, rewrite: string, replace_global: bool = true})",
       }) {
    ops.Add({signature, kAcceptsUnranked, RegexShape, ReplaceKernel});
  }
}

}  // namespace planish::strings
