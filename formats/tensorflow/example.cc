#include "formats/tensorflow/example.h"

#include <algorithm>
#include <limits>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "formats/proto/example.pb.h"
#include "google/protobuf/arena.h"

namespace planish {
namespace {

using google::protobuf::Arena;

FeatureValues ValuesOf(const proto::Feature& feature) {
  const auto view = [](DType dtype, const auto& list) {
    return FeatureValues(dtype, static_cast<const void*>(list.value().data()), list.value_size());
  };
  if (feature.has_bytes_list()) return view(DType::kString, feature.bytes_list());
  if (feature.has_float_list()) return view(DType::kFloat32, feature.float_list());
  if (feature.has_int64_list()) return view(DType::kInt64, feature.int64_list());
  return {};
}

template <typename Message>
absl::StatusOr<const Message*> ParseOnto(Arena& arena, absl::string_view bytes) {
  auto* message = Arena::CreateMessage<Message>(&arena);
  if (bytes.size() <= std::numeric_limits<int>::max() &&
      message->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return message;
  }
  return InvalidArgument("not a serialized tf.train.", Message::descriptor()->name());
}

}  // namespace

void FeatureValues::CopyTo(Tensor& destination, int64_t start) const {
  if (dtype_ == DType::kString) {
    const auto* strings = static_cast<const std::string* const*>(elements_);
    for (int64_t i = 0; i < size_; ++i)
      destination.mutable_data<std::string>()[start + i] = *strings[i];
  } else {
    const size_t bytes = ElementSize(dtype_);
    std::copy_n(static_cast<const std::byte*>(elements_), size_ * bytes,
                destination.mutable_raw() + start * bytes);
  }
}

struct ExampleRecord::Parsed {
  void Index(const proto::Features& message) {
    features.reserve(message.feature_size());
    for (const auto& entry : message.feature()) features[entry.key()] = &entry.value();
  }

  Arena arena;
  absl::flat_hash_map<absl::string_view, const proto::Feature*> features;
  absl::flat_hash_map<absl::string_view, const proto::FeatureLists::Steps*> lists;
};

ExampleRecord::ExampleRecord() = default;
ExampleRecord::~ExampleRecord() = default;

absl::Status ExampleRecord::Parse(absl::string_view bytes, Kind kind) {
  parsed_ = std::make_unique<Parsed>();
  if (kind == Kind::kExample) {
    ASSIGN_OR_RETURN(const auto* example, ParseOnto<proto::Example>(parsed_->arena, bytes));
    parsed_->Index(example->features());
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const auto* sequence, ParseOnto<proto::SequenceExample>(parsed_->arena, bytes));
  parsed_->Index(sequence->context());
  for (const auto& entry : sequence->feature_lists().feature_list()) {
    parsed_->lists[entry.key()] = &entry.value();
  }
  return absl::OkStatus();
}

FeatureValues ExampleRecord::Feature(absl::string_view key) const {
  const auto entry = parsed_->features.find(key);
  return entry != parsed_->features.end() ? ValuesOf(*entry->second) : FeatureValues();
}

std::optional<std::vector<FeatureValues>> ExampleRecord::FeatureList(absl::string_view key) const {
  const auto entry = parsed_->lists.find(key);
  if (entry == parsed_->lists.end()) return std::nullopt;
  std::vector<FeatureValues> steps;
  for (const proto::Feature& step : entry->second->feature()) steps.push_back(ValuesOf(step));
  return steps;
}

}  // namespace planish
