#include "formats/tensorflow/checkpoint/bundle.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "formats/io/binary_file.h"
#include "formats/io/crc32c.h"
#include "formats/io/wire.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "formats/tensorflow/checkpoint/table.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"

namespace planish {
namespace {

constexpr int kBundleVersion = 1;

std::string DataPath(const std::string& prefix, int shard, int num_shards) {
  return absl::StrCat(prefix, ".data", ShardSuffix(shard, num_shards));
}

// Big-endian, in n bytes that begin with n one-bits; a negative number has every bit inverted.
void AppendOrderedNumber(int64_t number, std::string& key) {
  const uint64_t magnitude = number < 0 ? ~number : number;
  const int count = static_cast<int>(std::bit_width(magnitude)) / 7 + 1;
  __uint128_t bits = ((__uint128_t{1} << count) - 1) << (7 * count) | magnitude;
  if (number < 0) bits = ~bits;
  for (int i = count - 1; i >= 0; --i) key += static_cast<char>(bits >> (8 * i));
}

// The key of the entry that holds one slice of a tensor.
std::string SliceKey(const std::string& name, const proto::TensorSliceProto& slice) {
  std::string key(1, '\0');
  for (const char c : name) {
    key += c;
    if (c == '\0' || c == '\xff') key += static_cast<char>(~c);
  }
  key.append({'\0', '\1'});
  key += static_cast<char>(slice.extent_size() > 0);
  if (slice.extent_size() > 0) key += static_cast<char>(slice.extent_size());
  for (const proto::TensorSliceProto::Extent& extent : slice.extent()) {
    AppendOrderedNumber(extent.start(), key);
    AppendOrderedNumber(extent.has_length() ? extent.length() : -1, key);
  }
  return key;
}

// Where one tensor's bytes are.
struct Extent {
  std::string path;
  uint64_t offset;
  uint64_t size;
  uint32_t checksum;
};

absl::Status Damaged(const Extent& extent) {
  return DataLoss(extent.path, ": it is damaged, or does not belong with its index: the data ",
                  "fails its checksum");
}

absl::StatusOr<Tensor> ReadElements(const TensorType& type, Residence residence, PieceReader read) {
  RETURN_IF_ERROR(limits::tensor_bytes.Check(type.byte_size(), "the size in bytes"));
  if (residence == Residence::kWeightFile) {
    ASSIGN_OR_RETURN(const std::optional<SharedBytes> stored,
                     ReadIntoWeightFile(type.byte_size(), read));
    if (stored) return stored->AsTensor(type);
  }
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype, type.shape));
  RETURN_IF_ERROR(read(absl::MakeSpan(tensor.mutable_data<char>(), tensor.byte_size())));
  return tensor;
}

absl::StatusOr<Tensor> ReadPlain(const BinaryFile& file, const Extent& extent,
                                 const TensorType& type, Residence residence) {
  if (std::cmp_not_equal(extent.size, type.byte_size())) {
    return DataLoss("a ", type.ToString(), " can't be stored in ", extent.size, " bytes");
  }
  uint64_t offset = extent.offset;
  Crc32c crc;
  const auto read = [&](absl::Span<char> piece) -> absl::Status {
    RETURN_IF_ERROR(
        file.ReadInParts(offset, piece, [&](absl::string_view part) { crc.Add(part); }));
    offset += piece.size();
    if (type.dtype == DType::kBool) {
      for (char& byte : piece) byte = static_cast<char>(byte != 0);
    }
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(Tensor tensor, ReadElements(type, residence, read));
  if (crc.masked() != extent.checksum) return Damaged(extent);
  return tensor;
}

// Strings are stored as all their lengths, a checksum of those, and all their characters. Lengths
// are stored as varints, but summed at a fixed width.
void AddLength(uint64_t length, Crc32c& crc) {
  crc.Add({reinterpret_cast<const char*>(&length), length <= UINT32_MAX ? 4U : 8U});
}

absl::StatusOr<Tensor> ReadStrings(const BinaryFile& file, const Extent& extent,
                                   const TensorType& type) {
  if (std::cmp_greater(type.shape.num_elements(), extent.size)) return Damaged(extent);
  ASSIGN_OR_RETURN(const std::string stored, file.Read(extent.offset, extent.size));
  absl::string_view rest = stored;
  Crc32c crc;
  std::vector<uint64_t> lengths(type.shape.num_elements());
  for (uint64_t& length : lengths) {
    length = ConsumeVarint(rest).value_or(UINT64_MAX);
    AddLength(length, crc);
  }
  if (rest.size() < 4 || crc.Add(rest).masked() != extent.checksum) return Damaged(extent);
  rest.remove_prefix(4);
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype, type.shape));
  auto* element = tensor.mutable_data<std::string>();
  for (const uint64_t length : lengths) {
    if (length > rest.size()) return Damaged(extent);
    element++->assign(rest.data(), length);
    rest.remove_prefix(length);
  }
  return tensor;
}

absl::StatusOr<Tensor> ReadTensor(const Extent& extent, const TensorType& type,
                                  Residence residence) {
  ASSIGN_OR_RETURN(const BinaryFile file, BinaryFile::Open(extent.path));
  RETURN_IF_ERROR(file.CheckHolds(extent.offset, extent.size));
  return type.dtype == DType::kString ? ReadStrings(file, extent, type)
                                      : ReadPlain(file, extent, type, residence);
}

class IndexReader {
 public:
  explicit IndexReader(const std::string& prefix) : prefix_(prefix) {}

  // Entries come in order of key: the header, then slices, then the tensors that they belong to.
  absl::Status Add(const std::string& key, absl::string_view value, StoredTensors& tensors) {
    if (key.empty()) return ReadHeader(value);
    proto::BundleEntryProto entry;
    if (num_shards_ < 1 || !entry.ParseFromArray(value.data(), static_cast<int>(value.size()))) {
      return DataLoss("not the index of a checkpoint");
    }
    if (key[0] == '\0') {
      slices_[key] = std::move(entry);
      return absl::OkStatus();
    }
    return WithContext(Describe(key, entry, tensors.by_name[key]), "tensor '", key, "'");
  }

 private:
  absl::Status ReadHeader(absl::string_view value) {
    proto::BundleHeaderProto header;
    if (!header.ParseFromArray(value.data(), static_cast<int>(value.size()))) {
      return DataLoss("not the index of a checkpoint");
    }
    if (header.is_big_endian()) return Unimplemented("it was written on a big-endian machine");
    if (header.version().min_consumer() > kBundleVersion) {
      return Unimplemented("it needs a reader of checkpoint version ",
                           header.version().min_consumer());
    }
    num_shards_ = header.num_shards();
    return absl::OkStatus();
  }

  absl::Status Describe(const std::string& name, const proto::BundleEntryProto& entry,
                        StoredTensor& tensor) const {
    tensor = {};
    ASSIGN_OR_RETURN(tensor.type, DecodeStoredType(entry.dtype(), entry.shape()));
    if (entry.slices().empty()) AddPiece(Region::Whole(tensor.type.shape), entry, tensor);
    for (const proto::TensorSliceProto& slice : entry.slices()) {
      ASSIGN_OR_RETURN(const Region region, Region::Decode(slice, tensor.type.shape));
      const auto stored = slices_.find(SliceKey(name, slice));
      if (stored == slices_.end()) return DataLoss("one of its slices is missing");
      AddPiece(region, stored->second, tensor);
    }
    return absl::OkStatus();
  }

  void AddPiece(const Region& region, const proto::BundleEntryProto& entry,
                StoredTensor& tensor) const {
    const Extent extent{DataPath(prefix_, entry.shard_id(), num_shards_),
                        static_cast<uint64_t>(entry.offset()), static_cast<uint64_t>(entry.size()),
                        entry.crc32c()};
    const TensorType type{tensor.type.dtype, Shape(region.size)};
    tensor.pieces.push_back({region, [extent, type](Residence residence) {
                               return ReadTensor(extent, type, residence);
                             }});
  }

  const std::string& prefix_;
  int num_shards_ = 0;
  absl::flat_hash_map<std::string, proto::BundleEntryProto> slices_;
};

// Returns the checksum.
absl::StatusOr<uint32_t> AppendTensor(const Tensor& tensor, BinaryFile& file) {
  Crc32c crc;
  if (IsPlainData(tensor.dtype())) {
    RETURN_IF_ERROR(file.Append(tensor.bytes()));
    return crc.Add(tensor.bytes()).masked();
  }
  if (tensor.dtype() != DType::kString) {
    return Unimplemented("a ", DTypeName(tensor.dtype()), " can't be stored in a checkpoint");
  }
  std::string lengths;
  for (const std::string& text : tensor.values<std::string>()) {
    AppendVarint(text.size(), lengths);
    AddLength(text.size(), crc);
  }
  const std::string checksum = Fixed32(crc.masked());
  RETURN_IF_ERROR(file.Append(lengths + checksum));
  crc.Add(checksum);
  for (const std::string& text : tensor.values<std::string>()) {
    RETURN_IF_ERROR(file.Append(text));
    crc.Add(text);
  }
  return crc.masked();
}

}  // namespace

absl::Status ReadBundleIndex(const std::string& prefix, StoredTensors& tensors) {
  IndexReader reader(prefix);
  return ReadTable(prefix + ".index", [&](const std::string& key, absl::string_view value) {
    return reader.Add(key, value, tensors);
  });
}

absl::Status WriteCheckpoint(const std::map<std::string, Tensor>& tensors,
                             const std::string& prefix) {
  proto::BundleHeaderProto header;
  header.set_num_shards(1);
  header.mutable_version()->set_producer(kBundleVersion);
  std::map<std::string, std::string> index = {{"", header.SerializeAsString()}};
  ASSIGN_OR_RETURN(BinaryFile data, BinaryFile::Create(DataPath(prefix, 0, 1)));
  for (const auto& [name, tensor] : tensors) {
    if (name.empty() || name[0] == '\0') return InvalidArgument("a stored tensor needs a name");
    proto::BundleEntryProto entry;
    entry.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
    EncodeShape(tensor.shape(), *entry.mutable_shape());
    entry.set_offset(static_cast<int64_t>(data.size()));
    const absl::StatusOr<uint32_t> checksum = AppendTensor(tensor, data);
    RETURN_IF_ERROR(WithContext(checksum.status(), "tensor '", name, "'"));
    entry.set_crc32c(*checksum);
    entry.set_size(static_cast<int64_t>(data.size()) - entry.offset());
    index[name] = entry.SerializeAsString();
  }
  RETURN_IF_ERROR(data.Flush());
  return WriteTable(index, prefix + ".index");
}

}  // namespace planish
