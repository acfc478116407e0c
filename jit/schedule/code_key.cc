#include "jit/schedule/code_key.h"

#include <bit>
#include <optional>
#include <ranges>
#include <type_traits>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "jit/schedule/variable_sizes.h"

namespace planish::jit {
namespace {

// Each overload binds all the fields of its struct, so it stops compiling when one is added. Every
// list says how long it is, so different nests give different words.
class KeyWriter {
 public:
  explicit KeyWriter(std::vector<int64_t>& words) : words_(words) {}

  void Write(const ScheduledNest& code) {
    const auto& [nest, schedule] = code;
    WriteAll(nest, schedule, NestSizes(code));
  }

 private:
  template <typename... Fields>
  void WriteAll(const Fields&... fields) {
    (Write(fields), ...);
  }

  // The fields named `sized_...` are written as NestSizes has them, and those named `unused_...`
  // don't reach the code.
  void Write(const LoopNest& nest) {
    const auto& [sized_extents, parallel_loops, exprs, store, arguments, is_matmul, unused_source,
                 unused_strip, sized_free_extents] = nest;
    WriteAll(parallel_loops, exprs, store, arguments.size(), is_matmul);
  }
  void Write(const Expr& expr) {
    const auto& [kind, dtype, opcode, operands, literal_bits, access, gather_stride, matrix] = expr;
    WriteAll(kind, dtype, opcode, operands, literal_bits, access, gather_stride, matrix);
  }
  void Write(const Access& access) {
    const auto& [argument, sized_index, sized_tile_stride, sized_free_index] = access;
    Write(argument);
  }
  void Write(const prim::Matrix& matrix) {
    const auto& [rows, columns, values] = matrix;
    WriteAll(rows, columns, values);
  }

  void Write(const Schedule& schedule) {
    const auto& [loops, vector_loop, lanes, transposed_loop, wrap, slide, sum_block, panels,
                 task_order, tile_order, prefetch, sized_has_variable_sizes, unused_cycles,
                 unused_least_extents] = schedule;
    WriteAll(loops, vector_loop, lanes, transposed_loop, wrap, slide, sum_block, panels, task_order,
             tile_order, prefetch);
  }
  void Write(const Schedule::Loop& loop) {
    const auto& [tile, sized_block] = loop;
    Write(tile);
  }
  void Write(const Schedule::Wrap& wrap) {
    const auto& [outer, inner] = wrap;
    WriteAll(outer, inner);
  }
  void Write(const Schedule::Slide& slide) {
    const auto& [loop, step] = slide;
    WriteAll(loop, step);
  }
  void Write(const Schedule::SumBlock& block) {
    const auto& [loop, tiles] = block;
    WriteAll(loop, tiles);
  }
  void Write(const Schedule::Prefetch& prefetch) {
    const auto& [step_bytes, row_loop, epilogue, next_window_row] = prefetch;
    WriteAll(step_bytes, row_loop, epilogue, next_window_row);
  }

  void Write(const NestSizes& sizes) {
    const auto& [extents, blocks, accesses, unused_table] = sizes;
    WriteAll(extents, blocks, accesses);
  }
  void Write(const AccessSizes& sizes) {
    const auto& [tile_stride, offset, strides, leader] = sizes;
    WriteAll(tile_stride, offset, strides, leader);
  }
  void Write(const Size& size) {
    Write(size.index());
    std::visit([this](const auto& known) { this->Write(known); }, size);
  }
  void Write(const VariableSize& variable) {
    const auto& [slot] = variable;
    Write(slot);
  }

  template <typename T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void Write(T number) {
    words_.push_back(static_cast<int64_t>(number));
  }
  void Write(double number) { Write(std::bit_cast<int64_t>(number)); }
  template <typename T>
  void Write(const std::optional<T>& value) {
    Write(value.has_value());
    if (value) Write(*value);
  }
  void Write(const std::ranges::sized_range auto& list) {
    Write(list.size());
    for (const auto& item : list) Write(item);
  }

  std::vector<int64_t>& words_;
};

}  // namespace

CodeKey::CodeKey(const ScheduledNest& code) { KeyWriter(words_).Write(code); }

DistinctNests::DistinctNests(absl::Span<const ScheduledNest> nests) {
  absl::flat_hash_map<CodeKey, int> seen;
  for (int nest = 0; nest < std::ssize(nests); ++nest) {
    const auto [entry, is_new] = seen.try_emplace(CodeKey(nests[nest]), keys.size());
    groups.push_back(entry->second);
    if (!is_new) continue;
    keys.push_back(entry->first);
    firsts.push_back(nest);
  }
}

}  // namespace planish::jit
