#include "runtime/cache/key.h"

#include <deque>
#include <utility>

#include "absl/strings/escaping.h"
#include "core/limits.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "formats/io/digest.h"
#include "formats/planish/cache_entry.h"
#include "formats/planish/option_bytes.h"
#include "runtime/cache/environment.h"

namespace planish {
namespace {

// Threads share out pieces, so that one large weight keeps them all busy.
constexpr size_t kPieceBytes = 1 << 18;
constexpr double kNanosecondsPerByte = 0.1;

// By binding all fields, it stops compiling when one is added.
void WriteSelection(const Selection& selection, ByteWriter& out) {
  const auto& [feeds, fetches, targets] = selection;
  for (const auto* names : {&feeds, &fetches, &targets}) out.Strings(*names);
}

}  // namespace

absl::StatusOr<std::string> KeyForCode(absl::string_view source) {
  ByteWriter out;
  out.String("code");
  ASSIGN_OR_RETURN(const std::string environment, EnvironmentIdentity());
  out.String(environment);
  out.String(source);
  return absl::BytesToHexString(Digest(out.bytes()));
}

absl::StatusOr<CacheKey> KeyMaker::ForSelection(const Module& module,
                                                const OptimizerOptions& options,
                                                const Selection& selection,
                                                const VariableValues& variables) {
  ByteWriter out;
  out.String("selection");
  WriteSelection(selection, out);
  WeightList weights;
  out.Int(std::ssize(variables));
  for (const auto& [key, value] : variables) {
    out.String(key);
    WriteType(value.type(), out);
    out.Int(weights.Add(value));
  }
  return Finish(module, options, std::move(weights), std::move(out));
}

absl::StatusOr<CacheKey> KeyMaker::ForShapes(const Module& module, const OptimizerOptions& options,
                                             absl::Span<const Shape> shapes) {
  ByteWriter out;
  out.String("shapes");
  out.Int(std::ssize(shapes));
  for (const Shape& shape : shapes) out.String(shape.ToString());
  return Finish(module, options, WeightList(), std::move(out));
}

absl::StatusOr<CacheKey> KeyMaker::Finish(const Module& module, const OptimizerOptions& options,
                                          WeightList weights, ByteWriter out) {
  out.Int(kCacheEntryVersion);
  ASSIGN_OR_RETURN(const std::string environment, EnvironmentIdentity());
  out.String(environment);
  WriteOptions(options, out);
  for (const Limit* limit : AllLimits()) out.Int(limit->value());
  RETURN_IF_ERROR(WriteSnapshot(module, weights, out));
  std::vector<int64_t> positions;
  for (const Tensor& weight : weights.tensors()) positions.push_back(seen_.Add(weight));
  RETURN_IF_ERROR(HashNewWeights());
  for (const int64_t position : positions) {
    out.Int(static_cast<int>(seen_.tensors()[position].dtype()));
    out.String(digests_[position]);
  }
  return CacheKey{absl::BytesToHexString(Digest(out.bytes())), std::move(weights)};
}

// A weight's digest is those of its pieces, one after another.
absl::Status KeyMaker::HashNewWeights() {
  struct Piece {
    size_t weight;
    absl::string_view bytes;
    std::string digest;
  };
  std::vector<Piece> pieces;
  std::deque<ByteWriter> texts;
  double total_bytes = 0;
  for (size_t weight = digests_.size(); weight < seen_.tensors().size(); ++weight) {
    const Tensor& tensor = seen_.tensors()[weight];
    const bool is_plain = IsPlainData(tensor.dtype());
    if (!is_plain) RETURN_IF_ERROR(WriteTensor(tensor, texts.emplace_back()));
    const absl::string_view bytes = is_plain ? tensor.bytes() : texts.back().bytes();
    for (size_t start = 0; start < bytes.size(); start += kPieceBytes) {
      pieces.push_back({weight, bytes.substr(start, kPieceBytes)});
    }
    total_bytes += static_cast<double>(bytes.size());
  }
  digests_.resize(seen_.tensors().size());
  if (pieces.empty()) return absl::OkStatus();
  const int64_t count = std::ssize(pieces);
  const auto hash = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      Piece& piece = pieces[i];
      piece.digest = Digest(piece.bytes);
      // Runs may never read most of it, as of an embedding table.
      if (i + 1 == count || pieces[i + 1].weight != piece.weight)
        DropPages(seen_.tensors()[piece.weight]);
    }
  };
  pool_.ParallelFor(count, kNanosecondsPerByte * total_bytes / count, hash);
  for (const Piece& piece : pieces) digests_[piece.weight] += piece.digest;
  return absl::OkStatus();
}

}  // namespace planish
