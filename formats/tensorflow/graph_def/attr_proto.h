// Attributes, to and from their messages.
#pragma once

#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "formats/proto/graph.pb.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"
#include "graph/attr.h"

namespace planish {

class FunctionLibrary;

using AttrEntries = google::protobuf::RepeatedPtrField<proto::AttrEntry>;

// Decodes the attributes in one graph.
class AttrDecoder {
 public:
  // `binding` has the values of placeholders.
  AttrDecoder(TensorDecoder& tensors, FunctionLibrary& functions, AttrMap binding = {})
      : tensors_(tensors), functions_(functions), binding_(std::move(binding)) {}

  // Leaves out placement and recorded shapes, which rewrites would make stale.
  absl::StatusOr<AttrMap> Decode(AttrEntries& entries) const;
  absl::StatusOr<Attr> Decode(proto::AttrValue& value) const;

 private:
  // These give nothing for a value that the IR has no form for, such as a function that is not in
  // the library: some ops name a primitive op that way.
  using MaybeAttr = absl::StatusOr<std::optional<Attr>>;
  MaybeAttr TryDecode(proto::AttrValue& value) const;
  MaybeAttr TryDecode(proto::AttrValue::ListValue& list) const;
  MaybeAttr TryDecode(proto::NameAttrList& function) const;

  TensorDecoder& tensors_;
  FunctionLibrary& functions_;
  AttrMap binding_;
};

absl::Status EncodeAttrs(const AttrMap& attrs, AttrEntries& entries);

}  // namespace planish
