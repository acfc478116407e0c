// The spellings that the text forms of primitives and of loop nests share.
#pragma once

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/text/scanner.h"
#include "primitives/program.h"

namespace planish::prim {

// "(%1, %2)"
std::string PrintOperands(absl::Span<const int> ids);
// "float32[2]{1, 2.5}", or "float32[99]{...}" if it has over `max_elements`.
std::string PrintConstant(const Tensor& value, int64_t max_elements);
// "float64[2,2]{1, 0, 0, 1}"
std::string PrintMatrix(const Matrix& matrix);
// "{matrix = float64[1,1]{2}, outer = 1, inner = 8}"
std::string PrintTransform(const Transform& transform);
// "{dims = [2, 3], strides = [1, 2], offset = 4}"
std::string PrintView(const SymView& view);
// "{precision = int8, part = words, batch = 1, taps = 9, channels = 3, columns = 8}"
std::string PrintEncode(const Encode& encode);
// "{values = float32[256]{0, 0.5, ...}}", with all of them.
std::string PrintDecode(const Decode& decode);
// " from(7)", or nothing for node 0.
std::string PrintSource(int source);
// "# text", on one line whatever the text holds.
std::string PrintComment(absl::string_view text);

// Reads tokens and those spellings. After an error it reads nothing more and returns defaults, so a
// parser need only check status() at the end.
class TextReader {
 public:
  // The position of each name among the definitions of its kind.
  using Names = absl::flat_hash_map<std::string, int>;

  explicit TextReader(absl::string_view text) : scanner_(text) {}

  const absl::Status& status() const { return status_; }
  void Fail(absl::string_view message);

  bool Peek(absl::string_view token) { return status_.ok() && scanner_.Peek(token); }
  bool Consume(absl::string_view token) { return status_.ok() && scanner_.Consume(token); }
  void Expect(absl::string_view token);
  void ExpectEnd();
  // Items separated by commas, between two brackets.
  void ReadList(absl::string_view open, absl::string_view close, absl::FunctionRef<void()> item);
  // Reads `opening` and "name =", before the field's value.
  TextReader& Field(absl::string_view opening, absl::string_view name);

  std::string ReadWord();
  // "%x", without the sign.
  std::string ReadName();
  // Gives the name the next position.
  void Define(const std::string& name, Names& names);
  int ReadUse(const Names& names);

  // So small that a sum of a few can't overflow.
  int64_t ReadInt() { return ToInt(ReadWord()); }
  int64_t ToInt(absl::string_view word);
  // A number from 0 that fits an int.
  int ReadIndex();
  Dims ReadInts();
  // A number, or a polynomial such as "384*s0*s1 - 1".
  SymInt ReadSize();
  SymDims ReadSizes();
  DType ReadDType();
  Opcode ReadOpcode();
  // Elements that were left out become zeros.
  Tensor ReadConstant();
  Matrix ReadMatrix();
  Transform ReadTransform();
  SymView ReadView();
  Encode ReadEncode();
  Decode ReadDecode();
  int ReadSource();

 private:
  // The position of the next word among the names.
  int ReadChoice(absl::Span<const absl::string_view> names);

  template <typename T>
  T Take(absl::StatusOr<T> result) {
    status_.Update(result.status());
    return status_.ok() ? *std::move(result) : T();
  }

  Scanner scanner_;
  absl::Status status_;
};

}  // namespace planish::prim
