#include "formats/tensorflow/graph_def/node_stream.h"

#include <array>
#include <optional>

#include "absl/types/span.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "formats/io/message_io.h"
#include "formats/io/wire.h"
#include "formats/proto/graph.pb.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/wire_format_lite.h"

namespace planish {
namespace {

namespace io = google::protobuf::io;
using Wire = google::protobuf::internal::WireFormatLite;

// The fields that lead from a node to its weights.
constexpr std::array<int, 4> kPathToContent = {
    proto::NodeDef::kAttrFieldNumber, proto::AttrEntry::kValueFieldNumber,
    proto::AttrValue::kTensorFieldNumber, proto::TensorProto::kTensorContentFieldNumber};

// Whether a tensor with these fields takes a blob of `size` bytes for its content.
bool TakesBlob(absl::string_view fields, int size) {
  proto::TensorProto tensor;
  if (!ParseBinary(fields, tensor) || !TensorDecoder::MayLieInBlob(tensor)) return false;
  const TensorType type{static_cast<DType>(tensor.dtype()),
                        DecodeShape(tensor.tensor_shape()).value_or(Shape::Unranked())};
  return type.is_static() && type.byte_size() == size;
}

// Makes what follows `start` in the bytes a length-delimited field.
void Delimit(uint32_t tag, size_t start, std::string& bytes) {
  std::string head;
  AppendVarint(tag, head);
  AppendVarint(bytes.size() - start, head);
  bytes.insert(start, head);
}

// Copies the node from the stream field by field, but for the content that becomes a blob.
class NodeCopier {
 public:
  NodeCopier(io::CodedInputStream& stream, std::string& node, std::vector<SharedBytes>& blobs)
      : stream_(stream), node_(node), blobs_(blobs) {}

  // Reads a message's length, and copies its fields. `path` leads from it to the content.
  bool CopyMessage(absl::Span<const int> path) {
    int size = 0;
    if (!ReadSize(size)) return false;
    if (size < kMinWeightFileBytes) return CopyBytes(size);
    const size_t start = node_.size();
    const io::CodedInputStream::Limit outer = stream_.PushLimit(size);
    while (stream_.BytesUntilLimit() > 0) {
      if (!CopyField(path, start)) return false;
    }
    stream_.PopLimit(outer);
    return true;
  }

 private:
  bool ReadSize(int& size) {
    return stream_.ReadVarintSizeAsInt(&size) && size <= stream_.BytesUntilLimit();
  }

  bool CopyBytes(int size) {
    // The spare room is for the heads of the fields around these bytes.
    constexpr size_t kSpareBytes = 256;
    const size_t start = node_.size();
    if (size >= kMinWeightFileBytes) node_.reserve(start + size + kSpareBytes);
    node_.resize(start + size);
    return stream_.ReadRaw(node_.data() + start, size);
  }

  bool CopyField(absl::Span<const int> path, size_t message_start) {
    const uint32_t tag = stream_.ReadTag();
    if (tag != Wire::MakeTag(path[0], Wire::WIRETYPE_LENGTH_DELIMITED)) return CopyAsItIs(tag);
    if (path.size() == 1) return CopyContent(tag, message_start);
    const size_t start = node_.size();
    if (!CopyMessage(path.subspan(1))) return false;
    Delimit(tag, start, node_);
    return true;
  }

  bool CopyAsItIs(uint32_t tag) {
    std::string field;
    {
      io::StringOutputStream appender(&field);
      io::CodedOutputStream copy(&appender);
      if (!Wire::SkipField(&stream_, tag, &copy)) return false;
    }
    node_ += field;
    return true;
  }

  bool CopyContent(uint32_t tag, size_t tensor_start) {
    int size = 0;
    if (!ReadSize(size)) return false;
    // Writers put the content last. Only then are the other fields known by now.
    if (size == stream_.BytesUntilLimit() &&
        TakesBlob(absl::string_view(node_).substr(tensor_start), size)) {
      const auto blob = ReadIntoWeightFile(size, [&](absl::Span<char> piece) {
        const bool is_read = stream_.ReadRaw(piece.data(), static_cast<int>(piece.size()));
        return is_read ? absl::OkStatus() : DataLoss("it is truncated");
      });
      if (!blob.ok()) return false;
      if (*blob) return ReferTo(**blob);
    }
    AppendVarint(tag, node_);
    AppendVarint(size, node_);
    return CopyBytes(size);
  }

  bool ReferTo(const SharedBytes& blob) {
    proto::TensorProto reference;
    reference.set_blob(blobs_.size());
    blobs_.push_back(blob);
    return reference.AppendToString(&node_);
  }

  io::CodedInputStream& stream_;
  std::string& node_;
  std::vector<SharedBytes>& blobs_;
};

}  // namespace

bool ReadNodeWithBlobs(io::CodedInputStream& stream, std::string& node,
                       std::vector<SharedBytes>& blobs) {
  return NodeCopier(stream, node, blobs).CopyMessage(kPathToContent);
}

}  // namespace planish
