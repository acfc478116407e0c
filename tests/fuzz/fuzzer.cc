// fuzzer TARGET CORPUS [libFuzzer's flags]: adds the seeds to the folder CORPUS, and fuzzes.
// If CORPUS is a file, it runs just that.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "tests/fuzz/target.h"

namespace planish::fuzz {
namespace {

Target chosen;

void Choose(const std::string& name, const std::filesystem::path& corpus) {
  const std::vector<Target> targets = AllTargets();
  const auto found = std::ranges::find(targets, name, &Target::name);
  if (found == targets.end()) {
    std::cerr << "Name one of these targets, and then a folder or a file:\n";
    for (const Target& target : targets) std::cerr << "  " << target.name << "\n";
    std::exit(2);
  }
  chosen = *found;
  // This loads the cases, some of which are over the lower limits.
  const std::vector<std::string> seeds = chosen.seeds();
  LowerLimits();
  if (std::filesystem::is_regular_file(corpus)) return;
  std::filesystem::create_directories(corpus);
  for (size_t i = 0; i < seeds.size(); ++i) {
    std::ofstream(corpus / absl::StrCat("seed-", i)) << seeds[i];
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  char** words = *argv;
  *argc > 2 ? Choose(words[1], words[2]) : Choose("", "");
  // libFuzzer gets all but the target.
  words[1] = words[0];
  --*argc;
  ++*argv;
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  if (chosen.mutate == nullptr || random() % 5 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string input(data, data + size);
  chosen.mutate(input, random);
  return input.copy(reinterpret_cast<char*>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = chosen.run({reinterpret_cast<const char*>(data), size});
  if (absl::IsInternal(status)) {
    std::cerr << status << "\n";
    std::abort();
  }
  return 0;
}

}  // namespace planish::fuzz
