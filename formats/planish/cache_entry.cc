#include "formats/planish/cache_entry.h"

#include <cmath>
#include <utility>

#include "core/status.h"
#include "formats/io/message_io.h"
#include "formats/planish/seal.h"
#include "formats/proto/optimized_function.pb.h"

namespace planish {
namespace {

using Message = proto::OptimizedFunctionGraph;

std::string FunctionName(const std::string& key) { return "planish_" + key; }

absl::StatusOr<std::string> SerializeContents(const CacheEntry& entry, WeightList& weights) {
  const int64_t known = std::ssize(weights.tensors());
  ByteWriter snapshot;
  RETURN_IF_ERROR(WriteSnapshot(entry.module, weights, snapshot));
  const auto added = absl::MakeConstSpan(weights.tensors()).subspan(known);
  ByteWriter out;
  out.Strings(entry.frozen_variables);
  out.Int(known);
  out.Int(std::ssize(added));
  for (const Tensor& tensor : added) RETURN_IF_ERROR(WriteTensor(tensor, out));
  return std::move(out).bytes() + snapshot.bytes();
}

}  // namespace

absl::StatusOr<std::string> SerializeCacheEntry(const CacheEntry& entry, const std::string& key,
                                                WeightList weights) {
  Message message;
  message.set_name(FunctionName(key));
  for (const Value* result : entry.module.main.results()) {
    message.add_ret_types(static_cast<proto::DataType>(result->dtype()));
  }
  message.set_num_return_nodes(message.ret_types_size());
  message.set_source(Message::JIT);
  message.set_optimization_time_usecs(std::llround(entry.optimize_ms * 1e3));
  message.set_entry_version(kCacheEntryVersion);
  ASSIGN_OR_RETURN(*message.mutable_entry_contents(), SerializeContents(entry, weights));
  message.set_entry_checksum(0);
  ASSIGN_OR_RETURN(std::string bytes, SerializeAsBinary(message));
  bytes.resize(bytes.size() - kSealBytes);
  bytes += SealOf(bytes);
  return bytes;
}

absl::StatusOr<CacheEntry> ParseCacheEntry(absl::string_view bytes, const std::string& key,
                                           const OpRegistry& ops, std::vector<Tensor> weights) {
  RETURN_IF_ERROR(Unseal(bytes).status());
  Message message;
  RETURN_IF_ERROR(ParseMessage(bytes, message));
  if (message.entry_version() != kCacheEntryVersion) {
    return DataLoss("it is of version ", message.entry_version(), ", not ", kCacheEntryVersion);
  }
  ByteReader in(message.entry_contents());
  std::vector<std::string> frozen_variables = in.Strings();
  if (message.source() != Message::JIT || message.name() != FunctionName(key) ||
      in.Int() != std::ssize(weights)) {
    return DataLoss("it was written for another graph, build or host");
  }
  for (int64_t left = in.Count(); left > 0 && in.ok(); --left) weights.push_back(ReadTensor(in));
  ASSIGN_OR_RETURN(Module module, ReadSnapshot(in, ops, weights));
  return CacheEntry{std::move(module), std::move(frozen_variables),
                    static_cast<double>(message.optimization_time_usecs()) / 1e3};
}

}  // namespace planish
