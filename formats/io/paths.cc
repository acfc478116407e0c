#include "formats/io/paths.h"

#include <algorithm>
#include <fstream>
#include <system_error>

namespace planish {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool IsFolder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

std::vector<std::string> ListFolder(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end;
       !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string StartOfFile(const fs::path& file) {
  if (!IsFile(file)) return "";
  std::error_code unknown;
  std::string start(std::min<uintmax_t>(fs::file_size(file, unknown), 256 << 10), '\0');
  std::ifstream input(file, std::ios::binary);
  start.resize(input.read(start.data(), std::ssize(start)).gcount());
  return start;
}

fs::path AssetFolder(const std::string& graph_file) {
  return fs::path(graph_file).replace_filename("assets");
}

}  // namespace planish
