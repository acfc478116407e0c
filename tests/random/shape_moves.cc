// Ops whose operands are computed from `Shape`.

#include "tests/random/generator.h"

namespace planish::random_graphs {
namespace {

Term DimOf(Generator& g, const Term& x, int axis) {
  return g.Op("GatherV2", {g.Op("Shape", {x}), g.Int(axis), g.Int(0)});
}

Term AsFloat(Generator& g, const Term& x) { return g.Op("Cast", {x}, {{"DstT", DType::kFloat32}}); }

// Joins two axes, and splits them the other way round.
Term Regroup(Generator& g, const Term& x) {
  if (x.rank() < 2) return {};
  Term flat = g.Op("Reshape",
                   {x, g.Op("Pack", {g.Op("Mul", {DimOf(g, x, 0), DimOf(g, x, 1)}), g.Int(-1)})});
  if (g.OneIn(2)) return flat;
  return g.Op("Reshape",
              {g.Op("Neg", {flat}), g.Op("Pack", {DimOf(g, x, 1), DimOf(g, x, 0), g.Int(-1)})});
}

Term AddPositions(Generator& g, const Term& x) {
  if (x.rank() == 0) return {};
  const Term start = g.OneIn(2) ? g.Int(0) : DimOf(g, x, 0);
  const Term range =
      g.Op("Range", {start, g.Op("AddV2", {start, DimOf(g, x, x.rank() - 1)}), g.Int(1)});
  return g.Op("AddV2", {x, AsFloat(g, g.Op("FloorMod", {range, g.Int(3)}))});
}

Term Trim(Generator& g, const Term& x) {
  if (x.rank() == 0) return {};
  const auto bound = [&] {
    const Term offset = g.Int(g.Between(-3, 3));
    return g.Op("Pack",
                {g.Int(0), g.OneIn(2) ? offset : g.Op("AddV2", {DimOf(g, x, g.Axis(x)), offset})});
  };
  return g.Op("StridedSlice", {x, bound(), bound(), g.Ints({1, 1})},
              {{"ellipsis_mask", 1},
               {"begin_mask", 2 * g.Between(0, 1)},
               {"end_mask", 2 * g.Between(0, 1)},
               {"shrink_axis_mask", g.OneIn(4) ? 2 : 0}});
}

Term Inset(Generator& g, const Term& x) {
  const Term begin = g.Ints(Dims(x.rank(), g.Between(0, 1)));
  return g.Op("Slice", {x, begin,
                        g.OneIn(2) ? g.Ints(Dims(x.rank(), -1))
                                   : g.Op("Sub", {g.Op("Shape", {x}), g.Int(1)})});
}

Term Repeat(Generator& g, const Term& x) {
  if (x.rank() == 0) return g.Op("Fill", {g.Ints({2}), x});
  const Term dims =
      g.Op("ConcatV2", {g.Op("Pack", {DimOf(g, x, g.Axis(x))}), g.Op("Shape", {x}), g.Int(0)});
  if (g.OneIn(2)) return g.Op("BroadcastTo", {x, dims});
  return g.Op("Sub", {g.Op("Fill", {g.Op("Shape", {x}), g.Float(1)}),
                      g.Op("ReverseV2", {x, g.Ints({g.Axis(x)})})});
}

Term Attend(Generator& g, const Term& x) {
  if (x.rank() < 2) return {};
  const Term small = Inexact(g.Op("Mul", {x, g.Float(0.125F)}));
  const Term scores = g.OneIn(2)
                          ? g.Op("BatchMatMulV2", {small, small}, {{"adj_y", true}})
                          : g.Op("Einsum", {small, small}, {{"equation", "...ik,...jk->...ji"}});
  return g.Op("BatchMatMulV2", {g.Op("Softmax", {scores}), x});
}

}  // namespace

std::vector<Move> ShapeMoves() { return {Regroup, AddPositions, Trim, Inset, Repeat, Attend}; }

}  // namespace planish::random_graphs
