#include "absl/strings/str_join.h"
#include "formats/io/message_io.h"
#include "formats/proto/run_metadata.pb.h"
#include "formats/report/trace.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"

namespace planish {
namespace {

using Message = proto::RunMetadata;

// The message has no field for counters, so they go where TensorFlow's label has its allocations.
std::string LabelOf(const TraceEvent& event, const Trace& trace) {
  std::string label;
  for (size_t i = 0; i < trace.counters.size(); ++i) {
    absl::StrAppend(&label, "[", trace.counters[i], " ", event.counts[i], "] ");
  }
  const TraceSite& site = *event.site;
  return absl::StrCat(label, site.name, " = ", site.op, "(", absl::StrJoin(site.inputs, ", "), ")");
}

void AddOutput(const TensorType& type, Message::NodeStats& stats) {
  const int slot = stats.output_size();
  Message::Output& output = *stats.add_output();
  output.set_slot(slot);
  Message::TensorDescription& tensor = *output.mutable_tensor_description();
  tensor.set_dtype(static_cast<proto::DataType>(type.dtype));
  EncodeShape(type.shape, *tensor.mutable_shape());
  tensor.mutable_allocation_description()->set_allocator_name("cpu");
  tensor.mutable_allocation_description()->set_requested_bytes(type.is_static() ? type.byte_size()
                                                                                : 0);
}

}  // namespace

absl::StatusOr<std::string> SerializeRunMetadata(const Trace& trace) {
  Message message;
  if (trace.level == TraceLevel::kNone) return SerializeAsBinary(message);
  Message::DeviceStats& device = *message.mutable_step_stats()->add_dev_stats();
  device.set_device("/job:localhost/replica:0/task:0/device:CPU:0");
  for (const TraceEvent& event : trace.events) {
    Message::NodeStats& stats = *device.add_node_stats();
    const int64_t start = trace.unix_start_ns + event.start_ns;
    const int64_t end = trace.unix_start_ns + event.end_ns;
    stats.set_node_name(event.site->name);
    stats.set_timeline_label(LabelOf(event, trace));
    stats.set_thread_id(event.thread);
    stats.set_all_start_nanos(start);
    stats.set_op_end_rel_nanos(end - start);
    stats.set_all_end_rel_nanos(end - start);
    stats.set_all_start_micros(start / 1000);
    stats.set_op_end_rel_micros(end / 1000 - start / 1000);
    stats.set_all_end_rel_micros(end / 1000 - start / 1000);
    if (!trace.has_shapes()) continue;
    for (const TensorType& type : event.site->output_types) AddOutput(type, stats);
  }
  return SerializeAsBinary(message);
}

}  // namespace planish
