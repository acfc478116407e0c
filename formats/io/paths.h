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

// Where the assets of the model with this graph file are, or would be if they were not packed.
std::filesystem::path AssetFolder(const std::string& graph_file);

}  // namespace planish
