#include "formats/mlir/tables.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "core/limits.h"

namespace planish::mlir {
namespace {

// An entry starts with one of its dialect's codes.
enum BuiltinAttribute { kBuiltinDictionary = 1, kBuiltinString };
enum VhloAttribute {
  kBoolean = 2,
  kComparisonDirection,
  kComparisonType,
  kDictionary = 6,
  kFftType,
  kInteger = 9,
  kString = 14,
  kTensor,
};
enum VhloType { kComplex = 1, kRankedTensor = 20, kBoundedTensor, kUnrankedTensor = 25 };

// A name is short, and each use of a string copies it.
constexpr size_t kMaxTextBytes = 1 << 10;
constexpr int kMaxDepth = 8;

}  // namespace

Tables::Tables(Cursor file, uint64_t version) : file_(file) {
  while (!file_.at_end()) file_.Require(sections_.insert(file_.Section()).second);
  ReadStrings();
  ReadDialects(version);
  ReadEntries();
  if (!sections_.contains(kProperties)) return;
  Cursor in = Section(kProperties);
  for (uint64_t left = in.Count(); left > 0; --left) properties_.push_back(in.Blob());
}

Cursor Tables::Section(int id) const {
  return sections_.contains(id) ? sections_.at(id) : file_.Over("");
}

// Their lengths come last to first, and count a final zero.
void Tables::ReadStrings() {
  Cursor in = Section(kStrings);
  std::vector<uint64_t> lengths(in.Count());
  std::generate(lengths.rbegin(), lengths.rend(), [&] { return in.Number(); });
  for (const uint64_t length : lengths)
    strings_.push_back(in.Bytes(length).substr(0, std::min<uint64_t>(length - 1, kMaxTextBytes)));
}

void Tables::ReadDialects(uint64_t version) {
  Cursor in = Section(kDialects);
  for (uint64_t left = in.Count(); left > 0; --left) {
    const auto [name, has_version] =
        version >= kDialectVersions ? in.Flagged() : std::pair(in.Number(), false);
    dialects_.push_back(At(strings_, name));
    if (has_version) in.Section();
  }
  if (version >= kOptionalLocations) in.Number();
  while (!in.at_end()) {
    const absl::string_view dialect = At(dialects_, in.Number());
    for (uint64_t left = in.Count(); left > 0; --left)
      op_names_.emplace_back(
          dialect, At(strings_, version >= kNativeProperties ? in.Flagged().first : in.Number()));
  }
}

void Tables::ReadEntries() {
  Cursor in = Section(kEntryOffsets);
  Cursor contents = Section(kEntries);
  const uint64_t num_attributes = in.Count();
  in.Count();
  while (!in.at_end()) {
    const absl::string_view dialect = At(dialects_, in.Number());
    for (uint64_t left = in.Count(); left > 0; --left) {
      const auto [size, is_binary] = in.Flagged();
      (attributes_.size() < num_attributes ? attributes_ : types_)
          .push_back({is_binary ? dialect : "", contents.Bytes(size)});
    }
  }
}

std::string Tables::OpName(uint64_t index) {
  const auto [dialect, name] = At(op_names_, index);
  return absl::StrCat(dialect, ".", name);
}

Cursor Tables::Properties(uint64_t index) { return file_.Over(At(properties_, index)); }

DType Tables::ElementTypeAt(uint64_t index, bool may_be_complex) {
  using enum DType;
  static constexpr std::array kByCode = {kBool,    kUnknown, kBFloat16, kFloat16, kFloat32,
                                         kFloat64, kUnknown, kUnknown,  kUnknown, kInt64,
                                         kUnknown, kInt8,    kInt16,    kInt32,   kInt64,
                                         kUnknown, kUInt8,   kUInt16,   kUInt32,  kUInt64};
  const Entry entry = At(types_, index);
  if (entry.dialect != "vhlo") return kUnknown;
  Cursor in = file_.Over(entry.bytes);
  const uint64_t code = in.Number();
  if (code != kComplex || !may_be_complex) return code < kByCode.size() ? kByCode[code] : kUnknown;
  const DType part = ElementTypeAt(in.Number(), /*may_be_complex=*/false);
  return part == kFloat32 ? kComplex64 : part == kFloat64 ? kComplex128 : kUnknown;
}

TensorType Tables::TypeAt(uint64_t index) {
  const Entry entry = At(types_, index);
  if (entry.dialect != "vhlo") return {};
  Cursor in = file_.Over(entry.bytes);
  const uint64_t code = in.Number();
  if (code == kUnrankedTensor) return {ElementTypeAt(in.Number())};
  if (code != kRankedTensor && code != kBoundedTensor) return {};
  if (code == kBoundedTensor) in.Number();
  const uint64_t rank = in.Count();
  Dims dims(in.Require(rank <= kMaxRank) ? rank : 0);
  for (int64_t& dim : dims) dim = std::max(in.Signed(), kUnknownDim);
  const absl::StatusOr<Shape> shape = CheckedShape(dims);
  return in.Require(shape.ok()) ? TensorType{ElementTypeAt(in.Number()), *shape} : TensorType();
}

std::shared_ptr<const Attribute> Tables::AttributeAt(uint64_t index, int depth) {
  if (depth > kMaxDepth) return std::make_shared<Attribute>();
  if (!decoded_.contains(index)) {
    // One that refers to itself finds this.
    decoded_[index] = std::make_shared<Attribute>();
    decoded_[index] = std::make_shared<Attribute>(DecodeAttribute(At(attributes_, index), depth));
  }
  return decoded_[index];
}

Attribute Tables::DecodeAttribute(const Entry& entry, int depth) {
  const bool is_builtin = entry.dialect == "builtin";
  if (!is_builtin && entry.dialect != "vhlo") return {};
  Cursor in = file_.Over(entry.bytes);
  const uint64_t code = in.Number();
  Attribute attribute;
  if (is_builtin ? code == kBuiltinString : code == kString) {
    attribute.text = std::string(At(strings_, in.Number()));
  } else if (is_builtin ? code == kBuiltinDictionary : code == kDictionary) {
    for (uint64_t left = in.Count(); left > 0; --left) {
      const std::string name = AttributeAt(in.Number(), depth + 1)->text;
      attribute.entries[name] = AttributeAt(in.Number(), depth + 1);
    }
  } else if (is_builtin) {
    return {};
  } else if (code == kBoolean || code == kComparisonDirection || code == kComparisonType ||
             code == kFftType) {
    attribute.number = static_cast<int64_t>(in.Number());
  } else if (code == kInteger) {
    attribute.number = ElementSize(ElementTypeAt(in.Number())) <= 1 ? in.Byte() : in.Signed();
  } else if (code == kTensor) {
    attribute.type = TypeAt(in.Number());
    if (attribute.type.is_static()) attribute.elements = DecodeElements(attribute.type, in.Blob());
  }
  return attribute;
}

// Booleans take a bit each, or in some releases a byte.
Tensor Tables::DecodeElements(const TensorType& type, absl::string_view bytes) {
  const int64_t count = type.shape.num_elements();
  const bool is_bool = type.dtype == DType::kBool;
  const bool has_bits = is_bool && count > 1 && std::ssize(bytes) == (count - 1) / 8 + 1;
  const bool is_one = !has_bits && count != 0 && bytes.size() == ElementSize(type.dtype);
  if (!file_.Require(has_bits || is_one || std::ssize(bytes) == type.byte_size())) return {};
  Tensor elements = Tensor::Allocate(type.dtype, is_one ? Shape() : type.shape).value_or(Tensor());
  if (!file_.Require(elements.has_value())) return {};
  if (!is_bool) std::ranges::copy(bytes, reinterpret_cast<char*>(elements.mutable_raw()));
  for (int64_t i = 0; is_bool && i < elements.size(); ++i)
    elements.mutable_data<bool>()[i] = has_bits ? (bytes[i / 8] >> i % 8 & 1) != 0 : bytes[i] != 0;
  return elements;
}

}  // namespace planish::mlir
