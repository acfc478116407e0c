// Rewrites the generated part of the page that it is given.

#include <iostream>
#include <string>

#include "core/file.h"
#include "core/status.h"
#include "tools/op_list.h"

namespace planish {
namespace {

absl::Status Update(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string page, ReadFile(path));
  ASSIGN_OR_RETURN(const std::string updated, WithOpList(page, kOpFamilies));
  return WriteFile(path, updated);
}

}  // namespace
}  // namespace planish

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: update_op_list PAGE\n";
    return 2;
  }
  const absl::Status status = planish::Update(argv[1]);
  if (!status.ok()) std::cerr << argv[1] << ": " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
