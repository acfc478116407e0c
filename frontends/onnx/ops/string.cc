// Ops on text.

#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

Expr StringConcat(const Call& call) { return Op("Add", {call.input(0), call.input(1)}); }

Expr RegexFullMatch(const Call& call) {
  return Op("StaticRegexFullMatch", {call.input()},
            {{"pattern", call.Get<std::string>("pattern")}});
}

Results StringSplit(const Call& call) {
  Emitter& emitter = call.emitter();
  const Expr text = Reshape(call.input(), {-1});
  const auto delimiter = call.Get<std::string>("delimiter", "");
  if (call.Int("maxsplit", -1) == 0) Refuse("maxsplit=0");
  const Exprs parts =
      emitter.Apply("StringSplitV2", {text, emitter.Constant(Tensor::Scalar(delimiter))},
                    {{"maxsplit", call.Int("maxsplit", -1)}});
  const Expr table =
      Ensure(Op("SparseToDense", {parts[0], parts[2], parts[1], Like(text, 0)}), Shape::OfRank(2));
  const Expr rows = Gather(parts[0], emitter.Int(0), 1);
  // After its last split at white space, TensorFlow keeps the rest even if that is empty.
  const Expr counted =
      delimiter.empty() ? Cast(Not(Equal(parts[1], 0)), DType::kInt64) : Op("OnesLike", {rows});
  const Expr counts = Op("UnsortedSegmentSum", {counted, rows, SizeOf(text, 0).In(emitter)});
  const Size width = Max(Size(Reduce("Max", counts, {0})), 0);
  const Sizes sizes = SizesOf(call.input());
  return {Reshape(Slice(table, 1, {0, width}), Joined(sizes, {width})), Reshape(counts, sizes)};
}

}  // namespace

Translations StringOps() {
  return {
      {"RegexFullMatch", 20, "pattern", RegexFullMatch},
      {"StringConcat", 20, "", StringConcat},
      {"StringSplit", 20, "delimiter maxsplit", StringSplit},
  };
}

}  // namespace planish::onnx
