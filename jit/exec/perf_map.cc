#include "jit/exec/perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "core/file.h"
#include "core/status.h"

namespace planish::jit {
namespace {

constexpr char kVariable[] = "PLANISH_PERF_MAP";
constexpr int kMaxNodesInName = 3;

struct Function {
  const NestCode* code;
  std::set<int> sources;
};

std::string NameOf(const Function& function, const SourceDescriber& describe) {
  std::string name;
  int named = 0;
  for (const int source : function.sources) {
    if (named == kMaxNodesInName)
      return absl::StrCat(name, " and ", function.sources.size() - named, " more");
    absl::StrAppend(&name, named++ > 0 ? ", " : "", absl::Utf8SafeCEscape(describe(source)));
  }
  return name;
}

// Anyone can guess the path and put a link or a pipe there. Another JIT in the process, such as
// Python's, may rightly have created the file.
absl::Status AppendToOwnFile(const std::string& path, absl::string_view text) {
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  if (file < 0) return LastFileError("write", path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat info = {};
  if (fstat(file, &info) != 0) return LastFileError("write", path);
  if (!S_ISREG(info.st_mode) || info.st_uid != geteuid() || info.st_nlink != 1)
    return FailedPrecondition(path, ": it is not a plain file of this user's");
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0) return LastFileError("write", path);
    text.remove_prefix(written);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status PerfMap::Add(const std::string& path, absl::Span<const Launch> launches,
                          absl::Span<const NestCode> code, const SourceDescriber& describe) {
  const std::lock_guard lock(mutex_);
  std::map<uintptr_t, Function> functions;
  for (size_t i = 0; i < launches.size(); ++i) {
    if (named_.contains(code[i].function)) continue;
    Function& function = functions[reinterpret_cast<uintptr_t>(code[i].function)];
    function.code = &code[i];
    function.sources.insert(launches[i].part.source);
  }
  std::string lines;
  for (const auto& [address, function] : functions) {
    absl::StrAppendFormat(&lines, "%x %x planish: %s\n", address, function.code->bytes,
                          NameOf(function, describe));
  }
  if (!lines.empty()) RETURN_IF_ERROR(AppendToOwnFile(path, lines));
  for (const NestCode& each : code) named_.try_emplace(each.function, each.owner);
  return absl::OkStatus();
}

absl::Status NameForPerf(absl::Span<const Launch> launches, absl::Span<const NestCode> code,
                         const SourceDescriber& describe) {
  static PerfMap* const map = [] {
    const char* value = secure_getenv(kVariable);
    return value != nullptr && absl::string_view(value) == "1" ? new PerfMap : nullptr;
  }();
  if (map == nullptr) return absl::OkStatus();
  const std::string path = absl::StrCat("/tmp/perf-", getpid(), ".map");
  return WithContext(map->Add(path, launches, code, describe), kVariable);
}

}  // namespace planish::jit
