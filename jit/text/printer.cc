#include "jit/text/printer.h"

#include <cstdlib>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "primitives/text/syntax.h"

namespace planish::jit {
namespace {

// "  keyword a, b\n", or nothing without items.
std::string Line(absl::string_view keyword, const std::vector<std::string>& items) {
  return items.empty() ? "" : absl::StrCat("  ", keyword, " ", absl::StrJoin(items, ", "), "\n");
}

void AppendTerm(std::string& sum, int64_t stride, absl::string_view name) {
  if (sum.empty() && stride < 0) sum = "0";
  if (!sum.empty()) sum += stride < 0 ? " - " : " + ";
  absl::StrAppend(&sum, std::abs(stride) == 1 ? "" : absl::StrCat(std::abs(stride), "*"), name);
}

std::string PrintStep(const prim::View& step) { return " view " + prim::PrintView(step.view); }
std::string PrintStep(const Buffer::Widen& /*step*/) { return " widen"; }
std::string PrintStep(const prim::Transform& step) {
  return " transform " + prim::PrintTransform(step);
}
std::string PrintStep(const prim::Encode& step) { return " encode " + prim::PrintEncode(step); }
std::string PrintStep(const prim::Decode& step) { return " decode " + prim::PrintDecode(step); }

std::string PrintBuffer(const Buffer& buffer, int64_t max_elements) {
  const auto& [kind, bytes, position, constant, derivation, unused_free_bytes, unused_iota_start] =
      buffer;
  switch (kind) {
    case Buffer::Kind::kParameter:
      return absl::StrCat("parameter ", position);
    case Buffer::Kind::kResult:
      return absl::StrCat("result ", position);
    case Buffer::Kind::kTemporary:
      return "temporary";
    case Buffer::Kind::kLocal:
      return "local";
    case Buffer::Kind::kConstant:
      break;
  }
  std::string text = "constant " + prim::PrintConstant(constant, max_elements);
  for (const Buffer::Step& step : derivation)
    text += std::visit([](const auto& each) { return PrintStep(each); }, step);
  return text;
}

class NestPrinter {
 public:
  NestPrinter(const LoopNest& nest, absl::Span<const Buffer> buffers, const PrintOptions& options)
      : nest_(nest), buffers_(buffers), options_(options) {}

  std::string Nest() const {
    std::string text = Header() + " {\n";
    std::vector<std::string> parallel;
    std::vector<std::string> reduction;
    for (int loop = 0; loop < nest_.loop_count(); ++loop) {
      (nest_.IsReductionLoop(loop) ? reduction : parallel)
          .push_back(absl::StrCat(Loop(loop), " < ", nest_.extents[loop]));
    }
    absl::StrAppend(&text, Line("parallel", parallel), Line("reduction", reduction));
    for (int id = 0; id < std::ssize(nest_.exprs); ++id) {
      absl::StrAppend(&text, "  %", id, " = ", Expression(id), "\n");
    }
    return absl::StrCat(text, "  store ", Address(nest_.store_id()), " = %", nest_.exprs.size() - 1,
                        "\n}");
  }

  std::string ScheduleOf(const Schedule& schedule) const {
    const auto& [loops, vector_loop, lanes, transposed_loop, wrap, slide, sum_block, panels,
                 task_order, tile_order, prefetch, has_variable_sizes, cycles,
                 unused_least_extents] = schedule;
    std::vector<std::string> tiles;
    std::vector<std::string> blocks;
    for (int loop = 0; loop < nest_.loop_count(); ++loop) {
      const auto [tile, block] = loops[loop];
      if (tile != 1) tiles.push_back(By(loop, tile));
      if (block != 1) blocks.push_back(By(loop, block));
    }
    std::string text = " schedule {\n" + Line("vectorize", {By(vector_loop, lanes)});
    text += Line("tile", tiles) + Line("block", blocks) + Line("task_order", Loops(task_order));
    if (tile_order != task_order) text += Line("tile_order", Loops(tile_order));
    if (transposed_loop) text += Line("transpose", {Loop(*transposed_loop)});
    if (wrap) text += Line("wrap", Loops({wrap->outer, wrap->inner}));
    if (slide) text += Line("slide", {By(slide->loop, slide->step)});
    if (sum_block) text += Line("sum", {By(sum_block->loop, sum_block->tiles)});
    if (panels != 1) text += Line("panels", {absl::StrCat(panels)});
    text += Line("prefetch", Prefetches(prefetch));
    if (has_variable_sizes) text += "  variable_sizes\n";
    if (options_.cycles) absl::StrAppendFormat(&text, "  cycles %.0f\n", cycles);
    return text + "}";
  }

 private:
  std::string Loop(int loop) const { return LoopName(nest_, loop); }
  std::string By(int loop, int64_t size) const { return absl::StrCat(Loop(loop), " by ", size); }
  std::vector<std::string> Loops(const std::vector<int>& loops) const {
    std::vector<std::string> names;
    names.reserve(loops.size());
    for (const int loop : loops) names.push_back(Loop(loop));
    return names;
  }

  std::string Header() const {
    const auto print = [&](std::string* out, const Argument& argument) {
      const auto [buffer, byte_offset] = argument;
      *out += BufferName(buffers_, buffer);
      if (byte_offset != 0)
        absl::StrAppend(out, byte_offset < 0 ? " - " : " + ", std::abs(byte_offset), " bytes");
    };
    std::string text = absl::StrCat("nest(", absl::StrJoin(nest_.arguments, ", ", print), ")");
    if (nest_.is_matmul) text += " matmul";
    if (const std::optional<Strip>& strip = nest_.strip)
      absl::StrAppend(&text, " strip ", strip->index, " of chain ", strip->chain);
    return options_.describe_nest ? text : text + prim::PrintSource(nest_.source);
  }

  std::string Expression(int id) const {
    const auto& [kind, dtype, opcode, operands, literal_bits, access, gather_stride, matrix] =
        nest_.exprs[id];
    const std::string type = " : " + DTypeName(dtype);
    switch (kind) {
      case Expr::Kind::kLiteral: {
        uint64_t bits = literal_bits;
        return "constant " + prim::PrintConstant(Tensor::Wrap(dtype, {}, &bits), 1);
      }
      case Expr::Kind::kLoad:
        return absl::StrCat("load ", Address(id), type);
      case Expr::Kind::kApply:
        return absl::StrCat(OpcodeName(opcode), prim::PrintOperands(operands), type);
      case Expr::Kind::kReduce:
        return absl::StrCat("reduce ", OpcodeName(opcode), prim::PrintOperands(operands), type);
      case Expr::Kind::kTransform:
        break;
    }
    return absl::StrCat("transform", prim::PrintOperands(operands), Index(id, 0),
                        " {matrix = ", prim::PrintMatrix(matrix), "}", type);
  }

  // The index counts from the buffer's start, not from the argument's pointer.
  std::string Address(AccessId id) const {
    const Access& access = nest_.access(id);
    const auto [buffer, byte_offset] = nest_.arguments[access.argument];
    const int64_t base = byte_offset / static_cast<int64_t>(ElementSize(nest_.DTypeOf(id)));
    return absl::StrCat(
        BufferName(buffers_, buffer), Index(id, base),
        access.tile_stride != 0 ? absl::StrCat(" packed(", access.tile_stride, ")") : "");
  }

  std::string Index(AccessId id, int64_t base) const {
    const auto& [offset, strides] = nest_.access(id).index;
    std::string sum = base + offset != 0 ? absl::StrCat(base + offset) : "";
    for (int loop = 0; loop < nest_.loop_count(); ++loop) {
      if (strides[loop] != 0) AppendTerm(sum, strides[loop], Loop(loop));
    }
    if (id != nest_.store_id()) {
      const Expr& expr = nest_.exprs[id];
      if (expr.kind == Expr::Kind::kLoad && !expr.operands.empty())
        AppendTerm(sum, expr.gather_stride, absl::StrCat("%", expr.operands[0]));
    }
    return absl::StrCat("[", sum.empty() ? "0" : sum, "]");
  }

  std::vector<std::string> Prefetches(const Schedule::Prefetch& prefetch) const {
    const auto& [step_bytes, row_loop, epilogue, next_window_row] = prefetch;
    std::vector<std::string> items;
    if (row_loop) {
      items.push_back(absl::StrCat("lhs ", step_bytes, " bytes along ", Loop(*row_loop)));
    } else if (step_bytes != 0) {
      items.push_back(absl::StrCat("rhs ", step_bytes, " bytes"));
    }
    if (epilogue) items.emplace_back("epilogue");
    if (next_window_row) items.emplace_back("next_window_row");
    return items;
  }

  const LoopNest& nest_;
  const absl::Span<const Buffer> buffers_;
  const PrintOptions& options_;
};

std::string PrintNest(const LoopNest& nest, absl::Span<const Buffer> buffers,
                      const PrintOptions& options) {
  return NestPrinter(nest, buffers, options).Nest();
}

std::string PrintNest(const ScheduledNest& code, absl::Span<const Buffer> buffers,
                      const PrintOptions& options) {
  const NestPrinter printer(code.nest, buffers, options);
  return printer.Nest() + printer.ScheduleOf(code.schedule);
}

template <typename Program>
std::string Print(const Program& program, const PrintOptions& options) {
  const auto& [buffers, nests, guards] = program;
  std::string text;
  for (int id = 0; id < std::ssize(buffers); ++id) {
    absl::StrAppend(&text, BufferName(buffers, id), " = ",
                    PrintBuffer(buffers[id], options.max_elements), " : ", buffers[id].bytes,
                    " bytes\n");
  }
  for (int id = 0; id < std::ssize(nests); ++id) {
    std::string title = absl::StrCat("nest ", id);
    if (options.describe_nest) absl::StrAppend(&title, ": ", options.describe_nest(id));
    absl::StrAppend(&text, "\n", prim::PrintComment(title), "\n",
                    PrintNest(nests[id], buffers, options), "\n");
  }
  if (!guards.empty()) text += "\n";
  for (const int guard : guards) absl::StrAppend(&text, "guard ", BufferName(buffers, guard), "\n");
  return text;
}

}  // namespace

std::string PrintNests(const NestProgram& program, const PrintOptions& options) {
  return Print(program, options);
}

std::string PrintNests(const ScheduledProgram& program, const PrintOptions& options) {
  return Print(program, options);
}

}  // namespace planish::jit
