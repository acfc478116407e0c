#include "jit/aot/program_key.h"

#include "formats/io/bytes.h"
#include "formats/io/digest.h"
#include "formats/planish/option_bytes.h"
#include "jit/aot/form_bytes.h"
#include "jit/aot/size_bytes.h"

namespace planish::jit {
namespace {

// By binding all fields, each of these stops compiling when one is added.
struct OperationWriter {
  void operator()(const prim::Parameter& parameter) const {
    const auto& [index] = parameter;
    out.Int(index);
  }
  void operator()(const prim::Constant& constant) const {
    const auto& [value] = constant;
    const std::optional<BlobIndex::Place> place = weights.Find(value);
    out.Int(place ? place->blob : -1);
    place ? out.Int(place->offset) : out.String(Digest(value.bytes()));
  }
  void operator()(const prim::Elementwise& elementwise) const {
    const auto& [opcode] = elementwise;
    out.Int(static_cast<int>(opcode));
  }
  void operator()(const prim::View& view) const { WriteStep(view, out); }
  void operator()(const prim::Assemble& assemble) const {
    const auto& [placements] = assemble;
    for (const SymView& placement : placements) WriteView(placement, out);
  }
  void operator()(const prim::Reduce& reduce) const {
    const auto& [combiner, extent] = reduce;
    WriteSizes({static_cast<int>(combiner), extent}, out);
  }
  void operator()(const prim::MatMul& matmul) const {
    const auto& [batch, rows, k, columns, product] = matmul;
    WriteSizes({batch, rows, k, columns, static_cast<int>(product)}, out);
  }
  void operator()(const prim::Gather& gather) const {
    const auto& [outer, choices, inner] = gather;
    WriteSizes({outer, choices, inner}, out);
  }
  void operator()(const prim::Transform& transform) const { WriteStep(transform, out); }
  void operator()(const prim::Words& /*words*/) const {}
  void operator()(const prim::Encode& encode) const {
    const auto& [precision, part, batch, taps, channels, columns, calibration] = encode;
    out.Ints(
        Dims{static_cast<int>(precision), static_cast<int>(part), batch, taps, channels, columns});
    WriteCalibration(calibration, out);
  }
  void operator()(const prim::Decode& decode) const { WriteStep(decode, out); }
  void operator()(const prim::Iota& iota) const {
    const auto& [start] = iota;
    WriteSize(start, out);
  }

  const BlobIndex& weights;
  ByteWriter& out;
};

}  // namespace

std::string ProgramKey(const prim::Program& program, const BlobIndex& weights) {
  const auto& [instructions, results, guards, assumptions] = program;
  ByteWriter out;
  out.Ints(results);
  out.Ints(guards);
  WriteSizes({assumptions.begin(), assumptions.end()}, out);
  for (const auto& [operation, operands, dtype, size, source] : instructions) {
    out.Ints(Dims{static_cast<int>(operation.index()), static_cast<int>(dtype), source});
    WriteSize(size, out);
    out.Ints(operands);
    std::visit(OperationWriter{weights, out}, operation);
  }
  return Digest(out.bytes());
}

}  // namespace planish::jit
