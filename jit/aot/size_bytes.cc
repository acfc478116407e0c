#include "jit/aot/size_bytes.h"

#include <utility>
#include <vector>

namespace planish::jit {

void WriteSize(const SymInt& size, ByteWriter& out) {
  const std::vector<SymInt::Term> terms = size.terms();
  out.Int(std::ssize(terms));
  for (const auto& [symbols, coefficient] : terms) {
    out.Ints(symbols);
    out.Int(coefficient);
  }
}

void WriteSizes(const SymDims& sizes, ByteWriter& out) {
  out.Int(std::ssize(sizes));
  for (const SymInt& size : sizes) WriteSize(size, out);
}

void WriteView(const SymView& view, ByteWriter& out) {
  const auto& [dims, strides, offset] = view;
  WriteSizes(dims, out);
  WriteSizes(strides, out);
  WriteSize(offset, out);
}

SymInt ReadSize(ByteReader& in) {
  std::vector<SymInt::Term> terms(in.Count());
  for (auto& [symbols, coefficient] : terms) {
    for (const int symbol : in.Ints<int>()) {
      if (in.Require(symbol >= 0 && symbol < SymInt::kMaxSymbols)) symbols.push_back(symbol);
    }
    coefficient = in.Int();
  }
  return SymInt::Sum(std::move(terms));
}

SymDims ReadSizes(ByteReader& in) {
  SymDims sizes(in.Count());
  for (SymInt& size : sizes) size = ReadSize(in);
  return sizes;
}

SymView ReadView(ByteReader& in) { return {ReadSizes(in), ReadSizes(in), ReadSize(in)}; }

}  // namespace planish::jit
