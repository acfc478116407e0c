// Lets a stop reach protobuf's parsers.
#pragma once

#include <cstdint>

#include "core/cancellation.h"
#include "google/protobuf/io/zero_copy_stream.h"

namespace planish {

// Polls between the blocks of `source`. Protobuf can't be unwound, so to it a stop looks like the
// end of the input, and the caller asks afterwards.
class PollingStream : public google::protobuf::io::ZeroCopyInputStream {
 public:
  explicit PollingStream(ZeroCopyInputStream& source) : source_(source) {}

  bool Next(const void** data, int* size) override {
    const Cancellation* cancellation = CancellationScope::current();
    if (cancellation != nullptr && stop_.ok()) stop_ = cancellation->Check();
    return stop_.ok() && source_.Next(data, size);
  }
  void BackUp(int count) override { source_.BackUp(count); }
  bool Skip(int count) override { return source_.Skip(count); }
  int64_t ByteCount() const override { return source_.ByteCount(); }

  void ThrowIfStopped() const {
    if (!stop_.ok()) throw Interrupted{stop_};
  }

 private:
  ZeroCopyInputStream& source_;
  absl::Status stop_;
};

}  // namespace planish
