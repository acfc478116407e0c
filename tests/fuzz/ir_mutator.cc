#include "tests/fuzz/ir_mutator.h"

#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "re2/re2.h"

namespace planish::fuzz {
namespace {

using Random = std::minstd_rand;

constexpr std::array kSmall = {"0", "1", "2", "3", "-1", "-2", "7"};
constexpr std::array kLarge = {"65536",      "2147483647",          "-2147483648",
                               "4294967296", "9223372036854775807", "-9223372036854775808"};
constexpr std::array kFloats = {"nan", "inf", "-inf", "0.0", "-1.0", "1e+30", "-1e+30", "1e-30"};
constexpr std::array kDTypes = {"float32", "float64", "int32", "int64", "int8", "uint8", "uint64"};

const char* Pick(const auto& choices, Random& random) { return choices[random() % choices.size()]; }

std::string SmallShape(Random& random) {
  std::vector<int> dims(random() % 6);
  for (int& dim : dims) dim = static_cast<int>(random() % 4);
  return absl::StrCat("[", absl::StrJoin(dims, ","), "]");
}

// `rewrite` may refer to the pattern's groups.
void RewriteOneMatch(std::string& text, const RE2& pattern, const std::string& rewrite,
                     Random& random) {
  std::vector<re2::StringPiece> matches;
  re2::StringPiece match;
  for (size_t at = 0; pattern.Match(text, at, text.size(), RE2::UNANCHORED, &match, 1);
       at = match.data() + match.size() - text.data()) {
    matches.push_back(match);
  }
  if (matches.empty()) return;
  match = matches[random() % matches.size()];
  std::string rewritten(match);
  RE2::Replace(&rewritten, pattern, rewrite);
  text.replace(match.data() - text.data(), match.size(), rewritten);
}

// Changes an extent in every tensor that has it, so that operands still agree.
void Resize(std::string& text, const char* extent, Random& random) {
  const RE2 tensor(absl::StrCat(R"((\[(?:[\d,]*,)?))", 1 + random() % 5,
                                R"(((?:,[\d,]*)?\])\{([^,}]*)[^}]*\})"));
  RE2::GlobalReplace(&text, tensor, absl::StrCat(R"(\1)", extent, R"(\2{\3})"));
}

void Mutate(std::string& text, Random& random) {
  static const RE2 kInteger(R"(([ ,{[])-?\d+\b)");
  static const RE2 kFloat(R"(-?\d+\.\d+(e.\d+)?)");
  static const RE2 kTensor(R"((\w+)\[[\d,]*\]\{([^,}]+)[^}]*\})");
  static const RE2 kConstant(R"(Const\(\) \{value = (\w+)(\[[\d,]*\])\{[^}]*\})");
  static const RE2 kFlag("true|false");
  const auto rewrite = [&](const RE2& pattern, const auto&... pieces) {
    RewriteOneMatch(text, pattern, absl::StrCat(pieces...), random);
  };
  const std::string placeholder = R"(Placeholder() {dtype = \1, shape = shape)";
  switch (random() % 9) {
    case 0:
      return rewrite(kInteger, R"(\1)", Pick(kSmall, random));
    case 1:
      return rewrite(kInteger, R"(\1)", Pick(kLarge, random));
    case 2:
      return rewrite(kFloat, Pick(kFloats, random));
    case 3:
      return rewrite(kTensor, R"(\1)", SmallShape(random), R"({\2})");
    case 4:
      // No limit on bytes bounds the other dimensions of an empty tensor.
      Resize(text, "0", random);
      return Resize(text, random() % 2 == 0 ? Pick(kLarge, random) : Pick(kSmall, random), random);
    case 5:
      return rewrite(kConstant, placeholder, R"(\2)");
    case 6:
      return rewrite(kConstant, placeholder, random() % 2 == 0 ? "[*]" : SmallShape(random));
    case 7:
      return rewrite(kFlag, random() % 2 == 0 ? "true" : "false");
    default:
      RE2::GlobalReplace(&text, random() % 2 == 0 ? "int32" : "float32", Pick(kDTypes, random));
  }
}

}  // namespace

void MutateIr(std::string& text, Random& random) {
  Mutate(text, random);
  static const RE2 kEmptyTensor(R"((\[(?:[\d,]*,)?0(?:,[\d,]*)?\])\{[^}]*\})");
  RE2::GlobalReplace(&text, kEmptyTensor, R"(\1{})");
}

}  // namespace planish::fuzz
