// One operation of a StableHLO program, as its translation sees it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/mlir/program.h"
#include "frontends/emit/arrays.h"
#include "frontends/emit/control.h"

namespace planish::stablehlo {

using namespace emit;  // NOLINT(google-build-using-namespace): translations are written in it.

// What a translation can ask of the importer.
class Walker {
 public:
  virtual ~Walker() = default;
  virtual const mlir::Region& Function(absl::string_view name) const = 0;
  // Adds the region's operations, and returns its results. If it `maps`, a region on scalars is
  // applied to each element of the arguments.
  virtual Exprs Run(const mlir::Region& region, const Exprs& arguments, bool maps) = 0;
  // As of the last run of its region.
  virtual Expr ValueOf(int64_t id) const = 0;
};

class Call {
 public:
  Call(Emitter& emitter, const mlir::Operation& operation, Exprs operands, Walker& walker)
      : emitter_(emitter), operation_(operation), operands_(std::move(operands)), walker_(walker) {}

  Emitter& emitter() const { return emitter_; }
  Walker& walker() const { return walker_; }
  const mlir::Operation& operation() const { return operation_; }

  // Each of these fails if the operation lacks what is asked for.
  Expr input(size_t index = 0) const;
  Exprs inputs(size_t first = 0, std::optional<size_t> end = {}) const;
  const TensorType& result_type() const;
  const mlir::Region& region(size_t index = 0) const;
  const mlir::Attribute& Get(absl::string_view name) const;
  int64_t Int(absl::string_view name) const { return Get(name).number; }

  // Empty if it lacks them.
  Dims Ints(absl::string_view name) const;
  // Fails unless there are `count`. They are all `usual` if it lacks them.
  Dims Ints(absl::string_view name, size_t count, int64_t usual) const;
  // Fails unless they are different axes among `rank`.
  Dims AxesIn(absl::string_view name, int rank) const;

  // The result's static shape.
  Sizes result_sizes() const;
  // The elements of an operand that gives the result's shape.
  Sizes result_sizes(size_t index) const;

 private:
  Emitter& emitter_;
  const mlir::Operation& operation_;
  Exprs operands_;
  Walker& walker_;
};

struct Translation {
  absl::string_view op;
  std::function<Results(const Call&)> translate;
  // Whether it serves for tensors where the program has scalars.
  bool is_elementwise = false;
};
using Translations = std::vector<Translation>;

// Those of the axes below `rank` that are not listed.
Dims OtherAxes(int rank, DimSpan listed);
// Where each of `wanted` stands in `labels`. It fails if one does not.
Dims PositionsIn(DimSpan labels, DimSpan wanted);
// Integers that are in the total order of floats, with NaN at the ends. Others stay as they are.
Expr InTotalOrder(Expr x);

}  // namespace planish::stablehlo
