#include "jit/aot/form_bytes.h"

#include <algorithm>
#include <bit>
#include <variant>

#include "jit/aot/size_bytes.h"

namespace planish::jit {
namespace {

enum StepKind { kView, kWiden, kTransform, kDecode };

struct StepWriter {
  void operator()(const prim::View& step) const { Write(kView, step); }
  void operator()(const Buffer::Widen& /*step*/) const { out.Int(kWiden); }
  void operator()(const prim::Transform& step) const { Write(kTransform, step); }
  void operator()(const prim::Decode& step) const { Write(kDecode, step); }
  // A file holds its result instead.
  void operator()(const prim::Encode& /*step*/) const {}

  void Write(StepKind kind, const auto& step) const {
    out.Int(kind);
    WriteStep(step, out);
  }

  ByteWriter& out;
};

prim::Transform ReadTransform(ByteReader& in) {
  prim::Transform transform{{in.Int(), in.Int()}, ReadSize(in), in.Int()};
  transform.matrix.values.resize(in.Count());
  for (double& value : transform.matrix.values) value = std::bit_cast<double>(in.Int());
  return transform;
}

prim::Decode ReadDecode(ByteReader& in) {
  prim::Decode decode{std::vector<float>(in.Count())};
  for (float& value : decode.values) value = std::bit_cast<float>(static_cast<int32_t>(in.Int()));
  return decode;
}

Buffer::Step ReadStep(ByteReader& in) {
  const int64_t kind = in.Int();
  if (kind == kView) return prim::View{ReadView(in)};
  if (kind == kTransform) return ReadTransform(in);
  if (kind == kDecode) return ReadDecode(in);
  in.Require(kind == kWiden);
  return Buffer::Widen{};
}

}  // namespace

bool IsQuickToDerive(const WeightForm& form) {
  return std::ranges::none_of(form.derivation, [](const Buffer::Step& step) {
    return std::holds_alternative<prim::Encode>(step);
  });
}

// By binding all fields, each writer stops compiling when one is added.
void WriteForm(const WeightForm& form, ByteWriter& out) {
  const auto& [derivation, panels] = form;
  out.Int(std::ssize(derivation));
  for (const Buffer::Step& step : derivation) std::visit(StepWriter{out}, step);
  out.Int(panels.has_value());
  if (!panels) return;
  const auto& [source, batch_axes, width, padded_width] = *panels;
  WriteView(AsSymView(source), out);
  for (const int64_t number : {int64_t{batch_axes}, width, padded_width}) out.Int(number);
}

WeightForm ReadForm(ByteReader& in) {
  WeightForm form;
  for (int64_t left = in.Count(); left > 0; --left) form.derivation.push_back(ReadStep(in));
  if (in.Int() != 0)
    form.panels = {Typical(ReadView(in)), static_cast<int>(in.Int()), in.Int(), in.Int()};
  return form;
}

void WriteStep(const prim::View& step, ByteWriter& out) {
  const auto& [view] = step;
  WriteView(view, out);
}

void WriteStep(const prim::Transform& step, ByteWriter& out) {
  const auto& [matrix, outer, inner] = step;
  const auto& [rows, columns, values] = matrix;
  out.Int(rows);
  out.Int(columns);
  WriteSize(outer, out);
  out.Int(inner);
  out.Int(std::ssize(values));
  for (const double value : values) out.Int(std::bit_cast<int64_t>(value));
}

void WriteStep(const prim::Decode& step, ByteWriter& out) {
  const auto& [values] = step;
  out.Int(std::ssize(values));
  for (const float value : values) out.Int(std::bit_cast<int32_t>(value));
}

}  // namespace planish::jit
