#include "formats/mlir/program.h"

#include <algorithm>
#include <utility>

#include "absl/strings/strip.h"
#include "core/cancellation.h"
#include "core/limits.h"
#include "core/status.h"
#include "formats/mlir/property_names.h"
#include "formats/mlir/tables.h"

namespace planish::mlir {
namespace {

constexpr absl::string_view kMagic = "ML\xefR";

// What an operation has beyond its name and location.
enum Part : uint8_t {
  kHasAttributes = 1,
  kHasResults = 2,
  kHasOperands = 4,
  kHasSuccessors = 8,
  kHasRegions = 16,
  kHasUseListOrders = 32,
  kHasProperties = 64,
};

class OperationReader {
 public:
  OperationReader(Tables& tables, uint64_t version) : tables_(tables), version_(version) {}

  // The section is a block, whose one operation is the module.
  Region ReadTop() {
    Cursor in = tables_.Section(kOperations);
    Scope scope;
    return ReadBlock(in, scope, 0, 0);
  }

 private:
  // The ids of the values that the file numbers together. A region reserves a run of numbers.
  using Scope = std::vector<int64_t>;
  static constexpr int64_t kUndefined = -1;

  Region ReadRegion(Cursor& in, Scope& scope, int depth) {
    const uint64_t blocks = in.Number();
    if (blocks == 0 || !in.Require(blocks == 1 && depth <= limits::nesting.value())) return {};
    const size_t first = scope.size();
    scope.resize(first + in.Count(), kUndefined);
    Region region = ReadBlock(in, scope, first, depth);
    scope.resize(first);
    return region;
  }

  Region ReadBlock(Cursor& in, Scope& scope, size_t next, int depth) {
    const auto define = [&](const Definition& value) {
      if (in.Require(next < scope.size())) scope[next++] = value.id;
    };
    Region block;
    const auto [count, has_arguments] = in.Flagged();
    for (uint64_t left = has_arguments ? in.Count() : 0; left > 0; --left) {
      const auto [type, has_location] =
          version_ >= kOptionalLocations ? in.Flagged() : std::pair(in.Number(), true);
      if (has_location) in.Number();
      define(block.arguments.emplace_back(Definition{next_id_++, tables_.TypeAt(type)}));
    }
    if (has_arguments && version_ >= kUseListOrders && in.Byte() != 0)
      SkipUseListOrders(in, block.arguments.size());
    for (uint64_t left = in.Bounded(count);
         left > 0 && in.Require(++operations_ <= limits::nodes.value()); --left)
      std::ranges::for_each(block.operations.emplace_back(ReadOperation(in, scope, depth)).results,
                            define);
    return block;
  }

  Operation ReadOperation(Cursor& in, Scope& scope, int depth) {
    Poll();
    const std::string full_name = tables_.OpName(in.Number());
    absl::string_view versioned = full_name;
    const bool is_vhlo = absl::ConsumePrefix(&versioned, "vhlo.");
    Operation operation{
        .name = std::string(is_vhlo ? versioned.substr(0, versioned.rfind("_v")) : versioned)};
    const uint8_t parts = in.Byte();
    const auto count_of = [&](Part part) { return (parts & part) != 0 ? in.Count() : 0; };
    in.Number();
    if ((parts & kHasAttributes) != 0) {
      constexpr size_t kMaxAttributes = 64;
      const std::shared_ptr<const Attribute> dictionary = tables_.AttributeAt(in.Number());
      if (in.Require(dictionary->entries.size() <= kMaxAttributes))
        operation.attributes = dictionary->entries;
    }
    if ((parts & kHasProperties) != 0) {
      Cursor properties = tables_.Properties(in.Number());
      for (const absl::string_view name : PropertyNames(versioned))
        operation.attributes[std::string(name)] = tables_.AttributeAt(properties.Number());
    }
    for (uint64_t left = count_of(kHasResults); left > 0; --left)
      operation.results.push_back({next_id_++, tables_.TypeAt(in.Number())});
    for (uint64_t left = count_of(kHasOperands); left > 0; --left) {
      const uint64_t number = in.Number();
      if (in.Require(number < scope.size() && scope[number] != kUndefined))
        operation.operands.push_back(scope[number]);
    }
    in.Require((parts & kHasSuccessors) == 0);
    if ((parts & kHasUseListOrders) != 0) SkipUseListOrders(in, operation.results.size());
    if ((parts & kHasRegions) != 0) operation.regions = ReadRegions(in, scope, depth + 1);
    return operation;
  }

  std::vector<Region> ReadRegions(Cursor& outer, Scope& outer_scope, int depth) {
    const auto [count, is_isolated] = outer.Flagged();
    const bool has_section = is_isolated && version_ >= kRegionSections;
    Cursor section = has_section ? outer.Section().second : outer;
    Cursor& in = has_section ? section : outer;
    Scope own_scope;
    std::vector<Region> regions;
    for (uint64_t left = in.Bounded(count); left > 0; --left)
      regions.push_back(ReadRegion(in, is_isolated ? own_scope : outer_scope, depth));
    return regions;
  }

  static void SkipUseListOrders(Cursor& in, size_t values) {
    for (uint64_t left = values > 1 ? in.Count() : 1; left > 0; --left) {
      if (values > 1) in.Number();
      for (uint64_t uses = in.Bounded(in.Flagged().first); uses > 0; --uses) in.Number();
    }
  }

  Tables& tables_;
  uint64_t version_;
  int64_t next_id_ = 0;
  int64_t operations_ = 0;
};

}  // namespace

absl::StatusOr<Program> ParseProgram(absl::string_view bytecode) {
  if (!absl::ConsumePrefix(&bytecode, kMagic))
    return InvalidArgument("its module is not MLIR bytecode");
  bool is_damaged = false;
  Cursor in(bytecode, is_damaged);
  const uint64_t version = in.Number();
  if (version > kNewestVersion) return Unimplemented("version ", version, " of MLIR's bytecode");
  in.Terminated();
  Tables tables(in, version);
  Region top = OperationReader(tables, version).ReadTop();
  if (is_damaged || top.operations.size() != 1 || top.operations[0].regions.size() != 1)
    return InvalidArgument(
        "its module is truncated or damaged, or too large or nested for the limits");
  Program program;
  for (Operation& function : top.operations[0].regions[0].operations) {
    if (function.name == "func" && function.attributes.contains("sym_name") &&
        function.regions.size() == 1)
      program[function.attributes["sym_name"]->text] = std::move(function.regions[0]);
  }
  return program;
}

}  // namespace planish::mlir
