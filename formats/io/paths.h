// Questions to the file system. What can't be looked at counts as absent.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace planish {

bool IsFile(const std::filesystem::path& path);
bool IsFolder(const std::filesystem::path& path);
// The names of its entries, in order. An empty path is the current folder.
std::vector<std::string> ListFolder(const std::filesystem::path& folder);
// Enough of a regular file to tell its format by. Empty for anything else.
std::string StartOfFile(const std::filesystem::path& file);

// Where the assets of the model with this graph file are, or would be if they were not packed.
std::filesystem::path AssetFolder(const std::string& graph_file);

}  // namespace planish
