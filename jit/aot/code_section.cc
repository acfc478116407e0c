#include "jit/aot/code_section.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/version.h"
#include "formats/io/bytes.h"
#include "formats/planish/option_bytes.h"
#include "jit/aot/form_bytes.h"
#include "jit/aot/size_bytes.h"

namespace planish::jit {
namespace {

constexpr int kCodeRevision = 9;

void Write(const Buffer& buffer, BlobIndex& blobs, ByteWriter& out) {
  out.Int(static_cast<int>(buffer.kind));
  out.Int(buffer.bytes);
  out.Int(buffer.position);
  for (const std::optional<SymInt>& size : {buffer.free_bytes, buffer.iota_start})
    WriteSizes(size ? SymDims{*size} : SymDims{}, out);
  const Tensor& constant = buffer.constant;
  out.Int(constant.has_value());
  if (!constant.has_value()) return;
  std::optional<BlobIndex::Place> place = blobs.Find(constant);
  if (!place) place = blobs.Add({constant.bytes(), constant.owner()});
  for (const int64_t number : {place->blob, place->offset, constant.size()}) out.Int(number);
  out.Int(static_cast<int>(constant.dtype()));
}

Buffer ReadBuffer(absl::Span<const SharedBytes> blobs, ByteReader& in) {
  Buffer buffer{static_cast<Buffer::Kind>(in.Int()), in.Int(), static_cast<int>(in.Int())};
  for (std::optional<SymInt>* size : {&buffer.free_bytes, &buffer.iota_start}) {
    if (const SymDims sizes = ReadSizes(in); !sizes.empty()) *size = sizes[0];
  }
  if (in.Int() == 0) return buffer;
  const size_t blob = in.Int();
  const size_t offset = in.Int();
  const Shape shape = {in.Int()};
  const TensorType type{static_cast<DType>(in.Int()), shape};
  if (in.Require(blob < blobs.size() && offset <= blobs[blob].bytes.size())) {
    buffer.constant = blobs[blob].Part(offset, type.byte_size()).AsTensor(type);
  }
  return buffer;
}

void Write(const Launch& launch, ByteWriter& out) {
  // By binding them all, this stops compiling when a field is added.
  const auto& [tasks, nanoseconds, arguments, output, sizes, strip, part] = launch;
  out.Int(tasks);
  out.Int(std::bit_cast<int64_t>(nanoseconds));
  out.Int(std::ssize(arguments));
  for (const auto& [buffer, byte_offset] : arguments) {
    out.Int(buffer);
    out.Int(byte_offset);
  }
  out.Int(output);
  out.Ints(sizes);
  out.Ints(strip ? Dims{strip->chain, strip->index} : Dims{});
  for (const int64_t number : {int64_t{part.source}, part.flops, part.bytes}) out.Int(number);
}

Launch ReadLaunch(ByteReader& in) {
  Launch launch{.tasks = in.Int(), .nanoseconds = std::bit_cast<double>(in.Int())};
  launch.arguments.resize(in.Count());
  for (Argument& argument : launch.arguments) argument = {static_cast<int>(in.Int()), in.Int()};
  launch.output = static_cast<int>(in.Int());
  for (const int64_t size : in.Ints<int64_t>()) launch.sizes.push_back(size);
  if (const std::vector<int64_t> strip = in.Ints<int64_t>(); strip.size() == 2)
    launch.strip = {static_cast<int>(strip[0]), strip[1]};
  launch.part = {static_cast<int>(in.Int()), in.Int(), in.Int()};
  return launch;
}

void Write(const FreeLaunch& launch, ByteWriter& out) {
  const auto& [loops, sizes] = launch;
  out.Int(std::ssize(loops));
  for (const auto& [extent, least, scheduled, in_task] : loops) {
    WriteSize(extent, out);
    for (const int64_t number : {least, scheduled, in_task}) out.Int(number);
  }
  WriteSizes(sizes, out);
}

FreeLaunch ReadFreeLaunch(ByteReader& in) {
  std::vector<FreeLaunch::Loop> loops(in.Count());
  for (FreeLaunch::Loop& loop : loops) loop = {ReadSize(in), in.Int(), in.Int(), in.Int()};
  return {std::move(loops), ReadSizes(in)};
}

void Write(const ShapePattern& pattern, ByteWriter& out) {
  out.Int(std::ssize(pattern));
  for (const auto& [dtype, dims] : pattern) {
    out.Int(static_cast<int>(dtype));
    WriteSizes(dims, out);
  }
}

ShapePattern ReadPattern(ByteReader& in) {
  ShapePattern pattern(in.Count());
  for (FreeType& type : pattern) type = {static_cast<DType>(in.Int()), ReadSizes(in)};
  return pattern;
}

void Write(const Image& image, ByteWriter& out) {
  out.String(image.bytes);
  out.Ints(image.functions);
}

Image ReadImage(ByteReader& in) {
  Image image{std::string(in.String())};
  image.functions = in.Ints<int64_t>();
  return image;
}

}  // namespace

std::string CodeRelease() { return absl::StrCat(kVersion, "+", kCodeRevision); }

std::string AotCode::Serialize(BlobIndex& blobs) const {
  ByteWriter out;
  WriteOptions(options, out);
  out.Strings(declared_feeds);
  out.Int(std::ssize(patterns));
  for (const ShapePattern& pattern : patterns) Write(pattern, out);
  Write(image, out);
  out.Int(std::ssize(clusters));
  for (const auto& [key, cluster] : clusters) {
    const auto& [buffers, launches, guards] = cluster.list;
    out.String(key);
    out.Int(std::ssize(buffers));
    for (const Buffer& buffer : buffers) Write(buffer, blobs, out);
    out.Int(std::ssize(launches));
    for (const Launch& launch : launches) Write(launch, out);
    out.Ints(guards);
    out.Ints(cluster.functions);
    out.Int(std::ssize(cluster.free));
    for (const FreeLaunch& launch : cluster.free) Write(launch, out);
    out.Int(std::ssize(cluster.forms));
    for (const auto& [buffer, form] : cluster.forms) {
      out.Int(buffer);
      WriteForm(form, out);
    }
  }
  return std::move(out).bytes();
}

absl::StatusOr<AotCode> AotCode::Parse(absl::string_view bytes,
                                       absl::Span<const SharedBytes> blobs) {
  ByteReader in(bytes);
  AotCode code{ReadOptions(in), in.Strings()};
  code.patterns.resize(in.Count());
  for (ShapePattern& pattern : code.patterns) pattern = ReadPattern(in);
  code.image = ReadImage(in);
  for (int64_t left = in.Count(); left > 0; --left) {
    AotCluster& cluster = code.clusters[std::string(in.String())];
    auto& [buffers, launches, guards] = cluster.list;
    buffers.resize(in.Count());
    for (Buffer& buffer : buffers) buffer = ReadBuffer(blobs, in);
    launches.resize(in.Count());
    for (Launch& launch : launches) launch = ReadLaunch(in);
    guards = in.Ints<int>();
    cluster.functions = in.Ints<int>();
    cluster.free.resize(in.Count());
    for (FreeLaunch& launch : cluster.free) launch = ReadFreeLaunch(in);
    for (int64_t count = in.Count(); count > 0; --count) {
      WeightForm& form = cluster.forms[static_cast<int>(in.Int())];
      form = ReadForm(in);
    }
  }
  if (!in.ok()) return DataLoss("its code is malformed");
  return code;
}

std::string FeedsKey(absl::Span<const TensorType> feeds) {
  std::vector<std::string> types;
  for (const TensorType& feed : feeds) types.push_back(feed.ToString());
  std::ranges::sort(types);
  return absl::StrJoin(types, " ");
}

}  // namespace planish::jit
