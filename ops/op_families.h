// The ops that Planish ships, by family.
#pragma once

#include <array>
#include <cstddef>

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

struct OpFamily {
  absl::string_view title;
  absl::Span<const OpGroup> groups;
};

// A family may build on the ops of those before it.
inline constexpr OpFamily kOpFamilies[] = {
    {"Graph structure", kStructureOps},
    {"Arrays", kArrayOps},
    {"Mathematics", kMathOps},
    {"Linear algebra", kLinalgOps},
    {"Sparse tensors", kSparseOps},
    {"Neural networks", kNnOps},
    {"Recurrent networks", kRnnOps},
    {"Control flow and lists", kFlowOps},
    {"Variables", kStateOps},
    {"Signals", kSignalOps},
    {"Quantization", kQuantizedOps},
    {"Random numbers", kRandomOps},
    {"Strings", kStringOps},
    {"Ragged tensors and feature crosses", kRaggedOps},
    {"Lookup tables and files", kTableOps},
    {"Parsing", kParseOps},
#ifndef PLANISH_LEAN
    {"Images", kImageOps},
    {"Audio", kAudioOps},
    {"Unicode", kUnicodeOps},
#endif
};

// Those of all families, in order.
consteval auto AllOpGroups() {
  constexpr size_t kCount = [] {
    size_t count = 0;
    for (const OpFamily& family : kOpFamilies) count += family.groups.size();
    return count;
  }();
  std::array<OpGroup, kCount> groups{};
  size_t next = 0;
  for (const OpFamily& family : kOpFamilies) {
    for (const OpGroup group : family.groups) groups[next++] = group;
  }
  return groups;
}

}  // namespace planish
