// The ops with which a change of layout renumbers axes and reorders lists that have one entry each.

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/decomposition/decomposition.h"
#include "ops/nn/register.h"

namespace planish {
namespace {

struct Formats {
  static absl::StatusOr<Formats> Read(const AttrMap& attrs) {
    Formats formats{attrs.String("src_format"), attrs.String("dst_format")};
    const auto& [source, destination] = formats;
    const auto is_unique = [&](char axis) { return std::ranges::count(formats.source, axis) == 1; };
    if ((source.size() == 4 || source.size() == 5) && std::ranges::all_of(source, is_unique) &&
        std::ranges::is_permutation(source, destination)) {
      return formats;
    }
    return InvalidArgument("src_format and dst_format must name the same 4 or 5 axes, but are '",
                           source, "' and '", destination, "'");
  }

  std::string source;
  std::string destination;
};

Dims PositionsIn(const std::string& format, const std::string& axes) {
  Dims positions;
  for (const char axis : axes) positions.push_back(static_cast<int64_t>(format.find(axis)));
  return positions;
}

absl::Status MapAxesShape(OpContext& op) {
  RETURN_IF_ERROR(Formats::Read(op.attrs()).status());
  return array::UnchangedShape(op);
}

Terms MapAxes(Decomposer& d) {
  const auto [source, destination] = *Formats::Read(d.op().attrs());
  const DType dtype = d.op().output_dtype();
  const Term axes =
      d.Apply("FloorMod", {d.input(0), d.Scalar(dtype, static_cast<double>(source.size()))});
  const Term mapped = d.Apply("Gather", {d.Ints(PositionsIn(destination, source)), axes});
  return {d.Apply("Cast", {mapped}, {{"DstT", dtype}})};
}

// The formats of a list with `size` entries, which may leave out all but the spatial axes.
absl::StatusOr<Formats> FormatsOfList(const AttrMap& attrs, int64_t size) {
  ASSIGN_OR_RETURN(Formats formats, Formats::Read(attrs));
  const int64_t rank = std::ssize(formats.source);
  if (size == rank || size == kUnknownDim) return formats;
  for (std::string* format : {&formats.source, &formats.destination}) {
    std::erase_if(*format, [](char axis) { return !absl::StrContains("DHW", axis); });
  }
  if (size == rank - 2 && size == std::ssize(formats.source)) return formats;
  return InvalidArgument("x has ", size, " entries, but needs one for each axis of '",
                         attrs.String("src_format"), "', or for each spatial one");
}

absl::Status PermuteShape(OpContext& op) {
  const Shape& x = op.input_shape(0);
  if (x.rank() != 1 && !x.IsCompatibleWith({kUnknownDim, 2})) {
    return InvalidArgument("x must be a vector or have two columns, but is ", x.ToString());
  }
  RETURN_IF_ERROR(FormatsOfList(op.attrs(), x[0]).status());
  return array::UnchangedShape(op);
}

Terms Permute(Decomposer& d) {
  const auto [source, destination] = *FormatsOfList(d.op().attrs(), d.op().input_shape(0)[0]);
  return {d.Apply("Gather", {d.input(0), d.Ints(PositionsIn(source, destination))})};
}

}  // namespace

void RegisterFormatConversionOps(OpTable& ops) {
  ops.Needs({"FloorMod"});
  constexpr absl::string_view kRest = R"((x: T) -> (y: T)
      {T: type = int32, src_format: string = "NHWC", dst_format: string = "NCHW"})";
  ops.Add(DecomposedOp(ops, absl::StrCat("DataFormatDimMap", kRest), MapAxes, MapAxesShape));
  ops.Add(DecomposedOp(ops, absl::StrCat("DataFormatVecPermute", kRest), Permute, PermuteShape));
}

}  // namespace planish
