#include "jit/aot/linker.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <vector>

#include "core/status.h"

namespace planish::jit {
namespace {

template <typename T>
T Read(absl::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// The lowest `width` of `bits`, moved to their place in an instruction.
uint32_t Field(int64_t bits, int width, int shift) {
  return static_cast<uint32_t>(bits & ((int64_t{1} << width) - 1)) << shift;
}

// What to OR into the four bytes at `place`, so that they refer to `address`. An image starts on a
// page.
std::optional<uint32_t> Fixup(int machine, uint32_t type, int64_t address, int64_t place) {
  if (machine == EM_X86_64) {
    if (type != R_X86_64_PC32 && type != R_X86_64_PLT32) return std::nullopt;
    return static_cast<uint32_t>(address - place);
  }
  const auto within_page = [&](int scale) { return Field((address & 0xfff) >> scale, 12, 10); };
  switch (type) {
    case R_AARCH64_ADR_PREL_PG_HI21: {
      const int64_t pages = (address >> 12) - (place >> 12);
      return Field(pages, 2, 29) | Field(pages >> 2, 19, 5);
    }
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC:
      return within_page(0);
    case R_AARCH64_LDST16_ABS_LO12_NC:
      return within_page(1);
    case R_AARCH64_LDST32_ABS_LO12_NC:
      return within_page(2);
    case R_AARCH64_LDST64_ABS_LO12_NC:
      return within_page(3);
    case R_AARCH64_LDST128_ABS_LO12_NC:
      return within_page(4);
    default:
      return std::nullopt;
  }
}

// The code generator has just written it, so it is well formed.
struct ElfObject {
  explicit ElfObject(absl::string_view object) : bytes(object), header(Read<Elf64_Ehdr>(bytes, 0)) {
    for (size_t i = 0; i < header.e_shnum; ++i) {
      sections.push_back(Read<Elf64_Shdr>(bytes, header.e_shoff + i * sizeof(Elf64_Shdr)));
    }
  }

  const char* String(size_t table, size_t offset) const {
    return bytes.data() + sections[table].sh_offset + offset;
  }
  template <typename T>
  std::vector<T> Entries(const Elf64_Shdr& section) const {
    std::vector<T> entries(section.sh_size / sizeof(T));
    std::memcpy(entries.data(), bytes.data() + section.sh_offset, section.sh_size);
    return entries;
  }

  absl::string_view bytes;
  Elf64_Ehdr header;
  std::vector<Elf64_Shdr> sections;
};

class Linker {
 public:
  absl::Status Add(const ElfObject& object) {
    ASSIGN_OR_RETURN(const Places sections, PlaceSections(object));
    const auto table = std::ranges::find(object.sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
    ASSIGN_OR_RETURN(const Places symbols, PlaceSymbols(object, *table, sections));
    for (const Elf64_Shdr& section : object.sections) {
      if (section.sh_type != SHT_RELA || !sections[section.sh_info]) continue;
      for (const Elf64_Rela& relocation : object.Entries<Elf64_Rela>(section)) {
        const int64_t place = *sections[section.sh_info] + relocation.r_offset;
        const int64_t address =
            symbols[ELF64_R_SYM(relocation.r_info)].value() + relocation.r_addend;
        const uint32_t type = ELF64_R_TYPE(relocation.r_info);
        const std::optional<uint32_t> bits = Fixup(object.header.e_machine, type, address, place);
        if (!bits) return Internal("generated code has a relocation of type ", type);
        const uint32_t word = Read<uint32_t>(image_.bytes, place) | *bits;
        std::memcpy(image_.bytes.data() + place, &word, sizeof word);
      }
    }
    return absl::OkStatus();
  }

  Image Finish(absl::Span<const std::string> symbols) && {
    for (const std::string& symbol : symbols) image_.functions.push_back(globals_.at(symbol));
    return std::move(image_);
  }

 private:
  using Places = std::vector<std::optional<int64_t>>;

  int64_t Append(absl::string_view bytes, int64_t alignment) {
    const int64_t place = RoundUp(std::ssize(image_.bytes), std::max<int64_t>(alignment, 1));
    image_.bytes.resize(place);
    image_.bytes.append(bytes.data(), bytes.size());
    return place;
  }

  absl::StatusOr<Places> PlaceSections(const ElfObject& object) {
    Places places;
    for (const Elf64_Shdr& section : object.sections) {
      std::optional<int64_t>& place = places.emplace_back();
      const absl::string_view name = object.String(object.header.e_shstrndx, section.sh_name);
      // Nothing unwinds through a nest.
      if ((section.sh_flags & SHF_ALLOC) == 0 || name == ".eh_frame") continue;
      if ((section.sh_flags & SHF_WRITE) != 0) return Internal("generated code writes to ", name);
      place = Append(object.bytes.substr(section.sh_offset, section.sh_size), section.sh_addralign);
    }
    return places;
  }

  absl::StatusOr<Places> PlaceSymbols(const ElfObject& object, const Elf64_Shdr& table,
                                      const Places& sections) {
    Places places;
    for (const Elf64_Sym& symbol : object.Entries<Elf64_Sym>(table)) {
      std::optional<int64_t>& place = places.emplace_back();
      const std::string name = object.String(table.sh_link, symbol.st_name);
      if (symbol.st_shndx == SHN_UNDEF && !name.empty())
        return Internal("generated code calls '", name, "'");
      if (symbol.st_shndx < sections.size() && sections[symbol.st_shndx]) {
        place = *sections[symbol.st_shndx] + symbol.st_value;
        if (ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL) globals_[name] = *place;
      }
    }
    return places;
  }

  Image image_;
  std::map<std::string, int64_t> globals_;
};

}  // namespace

absl::StatusOr<Image> Link(absl::Span<const std::string> objects,
                           absl::Span<const std::string> symbols) {
  Linker linker;
  for (const std::string& object : objects) RETURN_IF_ERROR(linker.Add(ElfObject(object)));
  return std::move(linker).Finish(symbols);
}

}  // namespace planish::jit
