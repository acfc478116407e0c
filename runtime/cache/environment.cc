#include "runtime/cache/environment.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/host/cpu.h"
#include "core/shape.h"
#include "core/status.h"
#include "formats/io/bytes.h"

namespace planish {
namespace {

// The linker's hash of an object's contents; empty if it has none.
absl::string_view BuildId(const dl_phdr_info& object) {
  for (const ElfW(Phdr) & segment : absl::MakeConstSpan(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    const auto* start = reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr);
    const int64_t alignment = std::max<int64_t>(static_cast<int64_t>(segment.p_align), 4);
    ElfW(Nhdr) note;
    for (absl::string_view notes(start, segment.p_memsz); notes.size() >= sizeof note;) {
      std::memcpy(&note, notes.data(), sizeof note);
      const size_t contents = RoundUp(sizeof note + note.n_namesz, alignment);
      if (contents + note.n_descsz > notes.size()) break;
      if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, 3) == ELF_NOTE_GNU) {
        return notes.substr(contents, note.n_descsz);
      }
      notes = absl::ClippedSubstr(notes, contents + RoundUp(note.n_descsz, alignment));
    }
  }
  return {};
}

// Empty if there is no way to tell.
std::string IdentityOf(const dl_phdr_info& object) {
  if (const absl::string_view id = BuildId(object); !id.empty()) return std::string(id);
  const char* path = *object.dlpi_name != '\0' ? object.dlpi_name : "/proc/self/exe";
  struct stat file = {};
  if (stat(path, &file) != 0) return "";
  return absl::StrCat(file.st_ino, " ", file.st_size, " ", file.st_ctim.tv_sec, " ",
                      file.st_ctim.tv_nsec);
}

std::vector<std::string> LoadedObjects() {
  std::vector<std::string> identities;
  const auto add = [](dl_phdr_info* object, size_t /*size*/, void* list) {
    // The kernel's own object only tells the time.
    if (object->dlpi_addr == 0 || object->dlpi_addr != getauxval(AT_SYSINFO_EHDR)) {
      static_cast<std::vector<std::string>*>(list)->push_back(IdentityOf(*object));
    }
    return 0;
  };
  dl_iterate_phdr(add, &identities);
  std::ranges::sort(identities);
  return identities;
}

absl::StatusOr<std::string> Identify() {
  const std::vector<std::string> objects = LoadedObjects();
  if (std::ranges::count(objects, "") > 0) return NotFound("can't tell which build this is");
  // Libraries choose their code by the features, and Eigen its order of summation by the caches.
  const std::vector<std::string> processor = CpuIdentity();
  if (processor.empty()) return NotFound("/proc/cpuinfo does not tell which CPU this is");
  ByteWriter out;
  out.Strings(objects);
  out.Strings(processor);
  return std::move(out).bytes();
}

}  // namespace

absl::StatusOr<std::string> EnvironmentIdentity() {
  static const auto* const identity = new absl::StatusOr<std::string>(Identify());
  return *identity;
}

}  // namespace planish
