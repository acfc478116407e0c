// The one device.
#pragma once

#include "absl/status/status.h"

struct TF_DeviceList {};

namespace planish::c {

inline constexpr char kDeviceName[] = "/job:localhost/replica:0/task:0/device:CPU:0";

// Fails unless the name is empty, or ends as the CPU's does.
absl::Status CheckDevice(absl::string_view name);

}  // namespace planish::c
