// A StableHLO program, as MLIR's bytecode has it in the versioned dialect VHLO.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor.h"

namespace planish::mlir {

// What the op and its name need is filled in. One of a kind that no op of ours takes is empty.
struct Attribute {
  // An integer, a boolean or a member of an enumeration.
  int64_t number = 0;
  std::string text;
  // One element stands for all those of `type`.
  Tensor elements;
  TensorType type;
  std::map<std::string, std::shared_ptr<const Attribute>, std::less<>> entries;
};
using Attributes = decltype(Attribute::entries);

struct Definition {
  // Unique in the program.
  int64_t id;
  // Its dtype is unknown unless it is a tensor whose dtype we have.
  TensorType type;
};

struct Operation;

// It has one block.
struct Region {
  std::vector<Definition> arguments;
  std::vector<Operation> operations;
};

struct Operation {
  // Without VHLO's prefix and version: "add". That of another dialect keeps its prefix.
  std::string name;
  // Each has been defined before.
  std::vector<int64_t> operands;
  std::vector<Definition> results;
  Attributes attributes;
  std::vector<Region> regions;
};

// The functions' bodies, by name.
using Program = std::map<std::string, Region, std::less<>>;

absl::StatusOr<Program> ParseProgram(absl::string_view bytecode);

}  // namespace planish::mlir
