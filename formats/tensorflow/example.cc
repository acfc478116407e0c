// The messages are walked where they lie, which is several times as fast as building them:
//
//   Example          1: Features
//   SequenceExample  1: Features  2: FeatureLists
//   Features         1: entries of a key (1) and a Feature (2)
//   FeatureLists     1: entries of a key (1) and a list (2) of Features (1)
//   Feature          one of 1: bytes  2: floats  3: int64, each a list with its values in field 1

#include "formats/tensorflow/example.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string>

#include "core/status.h"
#include "formats/io/wire.h"

namespace planish {
namespace {

// By the number of a Feature's field.
constexpr std::array kListTypes = {DType::kUnknown, DType::kString, DType::kFloat32, DType::kInt64};
// More entries than this are sorted by their keys.
constexpr size_t kMaxUnsortedEntries = 32;

// Calls `visit(payload)` on each field of that number which holds a message or a string.
template <typename Visit>
bool ForEachPart(absl::string_view message, uint64_t wanted, Visit visit) {
  return ForEachField(message, [&](uint64_t number, WireType type, absl::string_view payload) {
    return number != wanted || type != WireType::kBytes || visit(payload);
  });
}

// Calls `visit(payload)` on each string of a list, or each run of its numbers, packed or single.
template <typename Visit>
bool ForEachRun(absl::string_view list, DType dtype, Visit visit) {
  return ForEachField(list, [&](uint64_t number, WireType type, absl::string_view payload) {
    const bool is_run = type == WireType::kBytes ||
                        (dtype == DType::kFloat32 && type == WireType::kFixed32) ||
                        (dtype == DType::kInt64 && type == WireType::kVarint);
    return number != 1 || !is_run || visit(payload);
  });
}

// Adds the number of values in a run.
bool CountRun(absl::string_view run, DType dtype, int64_t& count) {
  if (dtype != DType::kInt64) {
    count += dtype == DType::kString ? 1 : std::ssize(run) / 4;
    return dtype == DType::kString || run.size() % 4 == 0;
  }
  for (; !run.empty(); ++count) {
    if (!ConsumeVarint(run)) return false;
  }
  return true;
}

bool ParseValue(absl::string_view feature, FeatureValues& values) { return values.Parse(feature); }

bool ParseValue(absl::string_view list, std::vector<FeatureValues>& steps) {
  return ForEachPart(list, 1,
                     [&](absl::string_view step) { return steps.emplace_back().Parse(step); });
}

template <typename Value>
using Entries = std::vector<std::pair<absl::string_view, Value>>;

// The map in that field of the record.
template <typename Value>
bool ParseMap(absl::string_view record, uint64_t field, Entries<Value>& entries) {
  const auto parse_entry = [&](absl::string_view entry) {
    auto& parsed = entries.emplace_back();
    return ForEachField(entry, [&](uint64_t number, WireType type, absl::string_view payload) {
      if (type == WireType::kBytes && number == 1) parsed.first = payload;
      return type != WireType::kBytes || number != 2 || ParseValue(payload, parsed.second);
    });
  };
  entries.reserve(std::min(record.size() / 16, kMaxUnsortedEntries));
  if (!ForEachPart(record, field,
                   [&](absl::string_view map) { return ForEachPart(map, 1, parse_entry); }))
    return false;
  if (entries.size() > kMaxUnsortedEntries)
    std::ranges::stable_sort(entries, {}, &Entries<Value>::value_type::first);
  return true;
}

template <typename Value>
const Value* FindLast(const Entries<Value>& entries, absl::string_view key) {
  std::span candidates = entries;
  if (entries.size() > kMaxUnsortedEntries)
    candidates = std::ranges::equal_range(candidates, key, {}, &Entries<Value>::value_type::first);
  // Keys often differ only at their ends.
  const auto found = std::find_if(candidates.rbegin(), candidates.rend(), [&](const auto& entry) {
    return entry.first.size() == key.size() && (key.empty() || entry.first.back() == key.back()) &&
           entry.first == key;
  });
  return found != candidates.rend() ? &found->second : nullptr;
}

}  // namespace

bool FeatureValues::Parse(absl::string_view feature) {
  *this = {};
  absl::string_view rest = feature;
  return ForEachField(feature, [&](uint64_t number, WireType type, absl::string_view list) {
    const absl::string_view from_here =
        std::exchange(rest, feature.substr(list.end() - feature.begin()));
    if (type != WireType::kBytes || number >= kListTypes.size()) return true;
    if (std::exchange(dtype_, kListTypes[number]) != kListTypes[number]) {
      lists_ = from_here;
      size_ = 0;
    }
    return ForEachRun(list, dtype_,
                      [&](absl::string_view run) { return CountRun(run, dtype_, size_); });
  });
}

void FeatureValues::CopyTo(Tensor& destination, int64_t start) const {
  if (size_ == 0) return;
  const auto copy_run = [&](absl::string_view run) {
    if (dtype_ == DType::kString) {
      destination.mutable_data<std::string>()[start++].assign(run.data(), run.size());
    } else if (dtype_ == DType::kFloat32) {
      std::memcpy(destination.mutable_data<float>() + start, run.data(), run.size());
      start += std::ssize(run) / 4;
    } else {
      int64_t* values = destination.mutable_data<int64_t>();
      while (!run.empty()) values[start++] = static_cast<int64_t>(*ConsumeVarint(run));
    }
    return true;
  };
  ForEachPart(lists_, std::ranges::find(kListTypes, dtype_) - kListTypes.begin(),
              [&](absl::string_view list) { return ForEachRun(list, dtype_, copy_run); });
}

absl::Status ExampleRecord::Parse(absl::string_view bytes, Kind kind) {
  if (ParseMap(bytes, 1, features_) && (kind == Kind::kExample || ParseMap(bytes, 2, lists_)))
    return absl::OkStatus();
  return InvalidArgument("not a serialized tf.train.",
                         kind == Kind::kExample ? "Example" : "SequenceExample");
}

FeatureValues ExampleRecord::Feature(absl::string_view key) const {
  const FeatureValues* values = FindLast(features_, key);
  return values != nullptr ? *values : FeatureValues();
}

std::optional<std::vector<FeatureValues>> ExampleRecord::FeatureList(absl::string_view key) const {
  const std::vector<FeatureValues>* steps = FindLast(lists_, key);
  return steps != nullptr ? std::optional(*steps) : std::nullopt;
}

}  // namespace planish
