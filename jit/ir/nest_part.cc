#include "jit/ir/nest_part.h"

#include <numeric>
#include <vector>

namespace planish::jit {

std::optional<NestPart> NestPart::Writing(const LoopNest& nest, Interval wanted) {
  NestPart part(nest);
  const auto element_bytes = static_cast<int64_t>(ElementSize(nest.exprs.back().dtype));
  for (int loop = 0; loop < NarrowableLoops(nest); ++loop) {
    const int64_t step = nest.store.index.strides[loop] * element_bytes;
    if (step <= 0) break;
    part.Narrow(loop, 0, 1);
    const Interval first = part.Written();
    const int64_t begin = wanted.begin < first.end ? 0 : (wanted.begin - first.end) / step + 1;
    if (wanted.end <= first.begin) return std::nullopt;
    const int64_t end = std::min(CeilDiv(wanted.end - first.begin, step), nest.extents[loop]);
    if (begin >= end) return std::nullopt;
    part.Narrow(loop, begin, end - begin);
    if (end - begin > 1) break;
  }
  return part;
}

int NestPart::NarrowableLoops(const LoopNest& nest) {
  const bool is_flat = nest.parallel_loops == 1 && !nest.is_matmul;
  const int candidates = is_flat ? 1 : nest.parallel_loops - 1;
  int count = 0;
  while (count < candidates && !nest.MustUnroll(count)) ++count;
  return count;
}

void NestPart::Narrow(int loop, int64_t start, int64_t extent) {
  starts_[loop] = start;
  extents_[loop] = extent;
}

double NestPart::share() const {
  return static_cast<double>(Product(extents_)) / static_cast<double>(Product(nest_->extents));
}

int64_t NestPart::Offset(const Affine& index) const {
  return std::inner_product(starts_.begin(), starts_.end(), index.strides.begin(), index.offset);
}

Interval NestPart::Reach(const Access& access, DType dtype) const {
  int64_t lowest = Offset(access.index);
  int64_t highest = lowest;
  for (size_t loop = 0; loop < extents_.size(); ++loop) {
    const int64_t distance = access.index.strides[loop] * (extents_[loop] - 1);
    (distance < 0 ? lowest : highest) += distance;
  }
  const auto element_bytes = static_cast<int64_t>(ElementSize(dtype));
  const int64_t base = nest_->arguments[access.argument].byte_offset;
  return {base + lowest * element_bytes, base + (highest + 1) * element_bytes};
}

int64_t NestPart::Touched(const Access& access, DType dtype) const {
  auto bytes = static_cast<int64_t>(ElementSize(dtype));
  for (size_t loop = 0; loop < extents_.size(); ++loop) {
    if (access.index.strides[loop] != 0) bytes = Product({bytes, extents_[loop]});
  }
  return std::min(bytes, Reach(access, dtype).size());
}

LoopNest NestPart::Extract() const {
  LoopNest nest = *nest_;
  nest.extents = extents_;
  // The first access's offset goes into the pointer, so that parts of equal size share code.
  std::vector<std::optional<int64_t>> moved_bytes(nest.arguments.size());
  const auto shift = [&](Access& access, DType dtype) {
    const auto element_bytes = static_cast<int64_t>(ElementSize(dtype));
    const int64_t offset = Offset(access.index);
    std::optional<int64_t>& moved = moved_bytes[access.argument];
    if (!moved) {
      moved = offset * element_bytes;
      nest.arguments[access.argument].byte_offset += *moved;
    }
    access.index.offset = offset - *moved / element_bytes;
  };
  for (Expr& expr : nest.exprs) {
    if (expr.kind == Expr::Kind::kLoad) shift(expr.access, expr.dtype);
  }
  shift(nest.store, nest.exprs.back().dtype);
  return nest;
}

}  // namespace planish::jit
