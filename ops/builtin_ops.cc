#include "ops/builtin_ops.h"

#include "ops/array/register.h"
#include "ops/flow/register.h"
#include "ops/image/register.h"
#include "ops/linalg/register.h"
#include "ops/math/register.h"
#include "ops/nn/register.h"
#include "ops/parse/register.h"
#include "ops/quantized/register.h"
#include "ops/ragged/register.h"
#include "ops/random/register.h"
#include "ops/rnn/register.h"
#include "ops/signal/register.h"
#include "ops/sparse/register.h"
#include "ops/state/register.h"
#include "ops/string/register.h"
#include "ops/structure/register.h"
#include "ops/table/register.h"

namespace planish {

absl::Span<const OpFamily> BuiltinOpFamilies() {
  static constexpr OpFamily kFamilies[] = {
      {"Graph structure", RegisterStructureOps},
      {"Arrays", RegisterArrayOps},
      {"Mathematics", RegisterMathOps},
      {"Linear algebra", RegisterLinalgOps},
      {"Sparse tensors", RegisterSparseOps},
      {"Neural networks", RegisterNnOps},
      {"Recurrent networks", RegisterRnnOps},
      {"Control flow and lists", RegisterFlowOps},
      {"Variables", RegisterStateOps},
      {"Signals", RegisterSignalOps},
      {"Quantization", RegisterQuantizedOps},
      {"Random numbers", RegisterRandomOps},
      {"Strings", RegisterStringOps},
      {"Ragged tensors and feature crosses", RegisterRaggedOps},
      {"Lookup tables and files", RegisterTableOps},
      {"Parsing", RegisterParseOps},
#ifndef PLANISH_LEAN
      {"Images", RegisterImageOps},
      {"Audio", RegisterAudioOps},
      {"Unicode", strings::RegisterUnicodeOps},
#endif
  };
  return kFamilies;
}

void AddBuiltinOps(OpTable& ops) {
  for (const OpFamily& family : BuiltinOpFamilies()) family.add_to(ops);
}

const OpTable& BuiltinOpTable() {
  static const OpTable* const table = [] {
    auto* ops = new OpTable;
    AddBuiltinOps(*ops);
    return ops;
  }();
  return *table;
}

}  // namespace planish
