#include "formats/tensorflow/graph_def/packed_nodes.h"

#include <climits>
#include <iterator>

#include "core/weight_file.h"
#include "formats/io/wire.h"
#include "formats/tensorflow/graph_def/node_stream.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format.h"
#include "google/protobuf/wire_format_lite.h"

namespace planish {
namespace {

namespace io = google::protobuf::io;
using Wire = google::protobuf::internal::WireFormatLite;

std::vector<std::string> Take(google::protobuf::RepeatedPtrField<std::string>& field) {
  std::vector<std::string> taken(std::make_move_iterator(field.begin()),
                                 std::make_move_iterator(field.end()));
  google::protobuf::RepeatedPtrField<std::string>().Swap(&field);
  return taken;
}

// Reads the main graph's nodes itself, and leaves the other fields to protobuf.
bool ParseWithBlobs(io::ZeroCopyInputStream& source, int size, proto::PackedGraphDef& packed,
                    std::vector<SharedBytes>& blobs) {
  const auto tag_of = [](int field) {
    return Wire::MakeTag(field, Wire::WIRETYPE_LENGTH_DELIMITED);
  };
  io::CodedInputStream stream(&source);
  stream.PushLimit(size);
  while (stream.BytesUntilLimit() > 0) {
    const uint32_t tag = stream.ReadTag();
    bool is_read = false;
    if (tag == tag_of(proto::PackedGraphDef::kNodeFieldNumber)) {
      is_read = ReadNodeWithBlobs(stream, *packed.add_node(), blobs);
    } else if (tag == tag_of(proto::PackedGraphDef::kLibraryFieldNumber)) {
      is_read = Wire::ReadMessage(&stream, packed.mutable_library());
    } else {
      is_read = google::protobuf::internal::WireFormat::SkipField(
          &stream, tag, proto::PackedGraphDef::GetReflection()->MutableUnknownFields(&packed));
    }
    if (!is_read) return false;
  }
  return true;
}

}  // namespace

bool SplitNode::Parse(absl::string_view bytes) {
  name = {};
  inputs.clear();
  rest.clear();
  io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                              static_cast<int>(bytes.size()));
  for (int start = 0; start < std::ssize(bytes); start = stream.CurrentPosition()) {
    const uint32_t tag = stream.ReadTag();
    if (!Wire::SkipField(&stream, tag)) return false;
    absl::string_view field = bytes.substr(start, stream.CurrentPosition() - start);
    const int number = Wire::GetTagFieldNumber(tag);
    const bool is_name = number == proto::NodeDef::kNameFieldNumber;
    if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED ||
        (!is_name && number != proto::NodeDef::kInputFieldNumber)) {
      rest.append(field.data(), field.size());
      continue;
    }
    // The tag, and the length.
    ConsumeVarint(field);
    ConsumeVarint(field);
    (is_name ? name : inputs.emplace_back()) = field;
  }
  return true;
}

bool ParsePacked(io::ZeroCopyInputStream& stream, int64_t size, proto::GraphDef& graph_def,
                 PackedNodes& nodes) {
  proto::PackedGraphDef packed;
  if (size >= INT_MAX) return false;
  const bool is_parsed = size >= kMinModelBytesForFiles
                             ? ParseWithBlobs(stream, static_cast<int>(size), packed, nodes.blobs)
                             : packed.ParseFromZeroCopyStream(&stream);
  if (!is_parsed || stream.ByteCount() != size) return false;
  std::vector<std::string> main = Take(*packed.mutable_node());
  std::vector<std::vector<std::string>> bodies;
  bodies.reserve(packed.library().function_size());
  for (int i = 0; i < packed.library().function_size(); ++i) {
    bodies.push_back(Take(*packed.mutable_library()->mutable_function(i)->mutable_node_def()));
  }
  if (!graph_def.ParseFromString(packed.SerializeAsString())) return false;

  absl::flat_hash_map<absl::string_view, int> definitions;
  for (const auto& function : graph_def.library().function())
    ++definitions[function.signature().name()];
  for (int i = 0; i < std::ssize(bodies); ++i) {
    proto::FunctionDef& function = *graph_def.mutable_library()->mutable_function(i);
    if (function.signature().attr().empty() && definitions[function.signature().name()] == 1) {
      nodes.functions[&function] = std::move(bodies[i]);
      continue;
    }
    for (const std::string& bytes : bodies[i]) {
      if (!function.add_node_def()->ParseFromString(bytes)) return false;
    }
  }
  nodes.main = std::move(main);
  return true;
}

}  // namespace planish
