#include "jit/text/parser.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "core/status.h"
#include "jit/ir/verifier.h"
#include "jit/schedule/verifier.h"
#include "primitives/text/syntax.h"

namespace planish::jit {
namespace {

using prim::TextReader;

std::optional<Buffer::Step> ReadStep(TextReader& in) {
  if (in.Consume("view")) return prim::View{in.ReadView()};
  if (in.Consume("widen")) return Buffer::Widen{};
  if (in.Consume("transform")) return in.ReadTransform();
  if (in.Consume("encode")) return in.ReadEncode();
  if (in.Consume("decode")) return in.ReadDecode();
  return std::nullopt;
}

Buffer ReadBuffer(TextReader& in) {
  Buffer buffer;
  if (in.Consume("parameter")) {
    buffer = {.kind = Buffer::Kind::kParameter, .position = in.ReadIndex()};
  } else if (in.Consume("result")) {
    buffer = {.kind = Buffer::Kind::kResult, .position = in.ReadIndex()};
  } else if (in.Consume("constant")) {
    buffer = {.kind = Buffer::Kind::kConstant, .constant = in.ReadConstant()};
    while (const std::optional<Buffer::Step> step = ReadStep(in))
      buffer.derivation.push_back(*step);
  } else if (in.Consume("local")) {
    buffer.kind = Buffer::Kind::kLocal;
  } else if (!in.Consume("temporary")) {
    in.Fail("expected a kind of buffer");
  }
  in.Expect(":");
  buffer.bytes = in.ReadInt();
  in.Expect("bytes");
  return buffer;
}

// Reads one nest, and then perhaps its schedule.
class NestParser {
 public:
  NestParser(TextReader& in, const TextReader::Names& buffers) : in_(in), buffers_(buffers) {}

  void Read(LoopNest& nest) {
    ReadHeader();
    ReadBody();
    nest = std::move(nest_);
  }

  void Read(ScheduledNest& code) {
    Read(code.nest);
    code.schedule = ReadSchedule();
  }

 private:
  // Reads "keyword a, b", if it is next.
  void ReadLine(absl::string_view keyword, absl::FunctionRef<void()> item) {
    for (bool more = in_.Consume(keyword); more; more = in_.Consume(",")) item();
  }

  // 1 after a plus, -1 after a minus, and otherwise 0.
  int ReadSign() { return in_.Consume("+") ? 1 : in_.Consume("-") ? -1 : 0; }

  int64_t ReadBytes() {
    const int64_t bytes = in_.ReadInt();
    in_.Expect("bytes");
    return bytes;
  }

  void ReadHeader() {
    in_.ReadList("(", ")", [&] {
      Argument& argument = nest_.arguments.emplace_back(in_.ReadUse(buffers_), 0);
      if (const int sign = ReadSign()) argument.byte_offset = sign * ReadBytes();
    });
    nest_.is_matmul = in_.Consume("matmul");
    if (in_.Consume("strip")) {
      const int64_t index = in_.ReadInt();
      in_.Expect("of");
      in_.Expect("chain");
      nest_.strip = {in_.ReadIndex(), index};
    }
    nest_.source = in_.ReadSource();
  }

  void ReadBody() {
    const auto read_loop = [&] {
      in_.Define(in_.ReadWord(), loops_);
      in_.Expect("<");
      nest_.extents.push_back(in_.ReadInt());
    };
    in_.Expect("{");
    ReadLine("parallel", read_loop);
    nest_.parallel_loops = nest_.loop_count();
    ReadLine("reduction", read_loop);
    while (in_.Peek("%")) {
      const std::string name = in_.ReadName();
      in_.Expect("=");
      nest_.exprs.push_back(ReadExpr());
      in_.Define(name, values_);
    }
    in_.Expect("store");
    nest_.store = ReadAddress(/*load=*/nullptr);
    in_.Expect("=");
    if (in_.ReadUse(values_) + 1 != std::ssize(nest_.exprs)) {
      return in_.Fail("a nest stores its last value");
    }
    Rebase(nest_.store, nest_.exprs.back().dtype);
    in_.Expect("}");
  }

  Expr ReadExpr() {
    Expr expr;
    if (in_.Consume("constant")) {
      const Tensor value = in_.ReadConstant();
      if (value.size() != 1) in_.Fail("a constant in a nest has one element");
      if (in_.status().ok()) std::memcpy(&expr.literal_bits, value.raw(), value.byte_size());
      expr.dtype = value.dtype();
      return expr;
    }
    const auto read_operands = [&] {
      in_.ReadList("(", ")", [&] { expr.operands.push_back(in_.ReadUse(values_)); });
    };
    if (in_.Consume("load")) {
      expr.kind = Expr::Kind::kLoad;
      expr.access = ReadAddress(&expr);
    } else if (in_.Consume("transform")) {
      expr.kind = Expr::Kind::kTransform;
      read_operands();
      expr.access.index = ReadIndex(/*load=*/nullptr);
      expr.matrix = in_.Field("{", "matrix").ReadMatrix();
      in_.Expect("}");
    } else {
      expr.kind = in_.Consume("reduce") ? Expr::Kind::kReduce : Expr::Kind::kApply;
      expr.opcode = in_.ReadOpcode();
      read_operands();
    }
    in_.Expect(":");
    expr.dtype = in_.ReadDType();
    if (expr.kind == Expr::Kind::kLoad) Rebase(expr.access, expr.dtype);
    return expr;
  }

  Access ReadAddress(Expr* load) {
    const auto argument =
        std::ranges::find(nest_.arguments, in_.ReadUse(buffers_), &Argument::buffer);
    if (argument == nest_.arguments.end()) in_.Fail("the buffer is not an argument of the nest");
    Access access{static_cast<int>(argument - nest_.arguments.begin()), ReadIndex(load)};
    if (in_.Consume("packed")) {
      in_.Expect("(");
      access.tile_stride = in_.ReadInt();
      in_.Expect(")");
    }
    return access;
  }

  // The text counts from the buffer's start, and an Access from its argument's pointer.
  void Rebase(Access& access, DType dtype) const {
    if (!in_.status().ok()) return;
    access.index.offset -=
        nest_.arguments[access.argument].byte_offset / static_cast<int64_t>(ElementSize(dtype));
  }

  // Only a `load` may have a value among its terms.
  Affine ReadIndex(Expr* load) {
    Affine index{0, Dims(nest_.loop_count())};
    const auto set = [&](int64_t& term, int64_t value) {
      if (std::exchange(term, value) != 0) in_.Fail("an index has the same term twice");
    };
    in_.Expect("[");
    for (int sign = 1; sign != 0; sign = ReadSign()) {
      std::string word = in_.Peek("%") ? "" : in_.ReadWord();
      int64_t factor = sign;
      if (!word.empty() && !loops_.contains(word)) {
        factor *= in_.ToInt(word);
        if (!in_.Consume("*")) {
          set(index.offset, factor);
          continue;
        }
        word = in_.Peek("%") ? "" : in_.ReadWord();
      }
      if (word.empty() && load != nullptr) {
        load->operands.push_back(in_.ReadUse(values_));
        load->gather_stride = factor;
      } else if (const int loop = FindLoop(word); in_.status().ok()) {
        set(index.strides[loop], factor);
      }
    }
    in_.Expect("]");
    return index;
  }

  int FindLoop(const std::string& name) {
    const auto found = loops_.find(name);
    if (found != loops_.end()) return found->second;
    in_.Fail(name.empty() ? "expected a loop" : absl::StrCat("'", name, "' is not a loop"));
    return 0;
  }
  int ReadLoop() { return FindLoop(in_.ReadWord()); }

  // "i0 by 4"
  std::pair<int, int64_t> ReadLoopBy() {
    const int loop = ReadLoop();
    in_.Expect("by");
    return {loop, in_.ReadInt()};
  }

  Schedule ReadSchedule() {
    Schedule schedule{.loops = std::vector<Schedule::Loop>(loops_.size())};
    const auto read_sizes = [&](absl::string_view keyword, int64_t Schedule::Loop::* field) {
      ReadLine(keyword, [&] {
        const auto [loop, size] = ReadLoopBy();
        if (in_.status().ok()) schedule.loops[loop].*field = size;
      });
    };
    for (const char* token : {"schedule", "{", "vectorize"}) in_.Expect(token);
    std::tie(schedule.vector_loop, schedule.lanes) = ReadLoopBy();
    read_sizes("tile", &Schedule::Loop::tile);
    read_sizes("block", &Schedule::Loop::block);
    ReadLine("task_order", [&] { schedule.task_order.push_back(ReadLoop()); });
    ReadLine("tile_order", [&] { schedule.tile_order.push_back(ReadLoop()); });
    if (schedule.tile_order.empty()) schedule.tile_order = schedule.task_order;
    if (in_.Consume("transpose")) schedule.transposed_loop = ReadLoop();
    if (in_.Consume("wrap")) {
      const int outer = ReadLoop();
      in_.Expect(",");
      schedule.wrap = {outer, ReadLoop()};
    }
    if (in_.Consume("slide")) schedule.slide = std::make_from_tuple<Schedule::Slide>(ReadLoopBy());
    if (in_.Consume("sum"))
      schedule.sum_block = std::make_from_tuple<Schedule::SumBlock>(ReadLoopBy());
    if (in_.Consume("panels")) schedule.panels = in_.ReadInt();
    ReadLine("prefetch", [&] { ReadPrefetch(schedule.prefetch); });
    schedule.has_variable_sizes = in_.Consume("variable_sizes");
    if (in_.Consume("cycles") && !absl::SimpleAtod(in_.ReadWord(), &schedule.cycles))
      in_.Fail("expected a number of cycles");
    in_.Expect("}");
    return schedule;
  }

  void ReadPrefetch(Schedule::Prefetch& prefetch) {
    if (in_.Consume("lhs")) {
      prefetch.step_bytes = ReadBytes();
      in_.Expect("along");
      prefetch.row_loop = ReadLoop();
    } else if (in_.Consume("rhs")) {
      prefetch.step_bytes = ReadBytes();
    } else if (in_.Consume("epilogue")) {
      prefetch.epilogue = true;
    } else if (in_.Consume("next_window_row")) {
      prefetch.next_window_row = true;
    } else {
      in_.Fail("expected what to prefetch");
    }
  }

  TextReader& in_;
  const TextReader::Names& buffers_;
  TextReader::Names loops_;
  TextReader::Names values_;
  LoopNest nest_;
};

template <typename Program>
absl::StatusOr<Program> Parse(absl::string_view text) {
  TextReader in(text);
  TextReader::Names buffers;
  Program program;
  while (in.Peek("%")) {
    in.Define(in.ReadName(), buffers);
    in.Expect("=");
    program.buffers.push_back(ReadBuffer(in));
  }
  while (in.Consume("nest")) NestParser(in, buffers).Read(program.nests.emplace_back());
  while (in.Consume("guard")) program.guards.push_back(in.ReadUse(buffers));
  in.ExpectEnd();
  RETURN_IF_ERROR(in.status());
  RETURN_IF_ERROR(Verify(program));
  return program;
}

}  // namespace

absl::StatusOr<NestProgram> ParseNests(absl::string_view text) { return Parse<NestProgram>(text); }

absl::StatusOr<ScheduledProgram> ParseScheduledNests(absl::string_view text) {
  return Parse<ScheduledProgram>(text);
}

}  // namespace planish::jit
