// Configs, in every encoding, and RunOptions.

#include "core/status.h"
#include "formats/tensorflow/config.h"
#include "tests/fuzz/target.h"

namespace planish::fuzz {
namespace {

absl::Status Run(absl::string_view input) {
  ParseRunOptions(input).IgnoreError();
  ASSIGN_OR_RETURN(const SessionOptions options, ParseConfig(std::string(input)));
  const absl::Status again = ParseConfig(PrintConfig(options)).status();
  return again.ok() ? again : Internal("a printed config is refused: ", again.message());
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = SampleFiles({"config.pb", "config.pbtxt"});
  const std::string bare = "opt_level: L0  # as written\r\nglobal_jit_level: ON_1\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : bare) utf16 += {letter, '\0'};
  seeds.insert(seeds.end(), {bare, utf16});
  return seeds;
}

}  // namespace

Target ConfigTarget() { return {"config", Run, Seeds}; }

}  // namespace planish::fuzz
