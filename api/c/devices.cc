#include "api/c/devices.h"

#include "absl/strings/match.h"
#include "api/c/status.h"
#include "core/limits.h"
#include "planish/c_api_eager.h"

namespace {

template <typename T>
T DeviceFact(int index, T fact, TF_Status* status) {
  return planish::c::Reported(status, [&]() -> absl::StatusOr<T> {
    if (index != 0) return planish::InvalidArgument("there is one device");
    return fact;
  });
}

}  // namespace

absl::Status planish::c::CheckDevice(absl::string_view name) {
  if (name.empty() || absl::EndsWithIgnoreCase(name, "CPU:0")) return absl::OkStatus();
  return InvalidArgument("there is no device '", name, "', only ", kDeviceName);
}

TF_DeviceList* TF_SessionListDevices(TF_Session* /*session*/, TF_Status* status) {
  planish::c::Report(status, absl::OkStatus);
  return new TF_DeviceList;
}

TF_DeviceList* TFE_ContextListDevices(TFE_Context* /*context*/, TF_Status* status) {
  return TF_SessionListDevices(nullptr, status);
}

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }
int TF_DeviceListCount(const TF_DeviceList* /*list*/) { return 1; }

const char* TF_DeviceListName(const TF_DeviceList* /*list*/, int index, TF_Status* status) {
  return DeviceFact<const char*>(index, planish::c::kDeviceName, status);
}

const char* TF_DeviceListType(const TF_DeviceList* /*list*/, int index, TF_Status* status) {
  return DeviceFact<const char*>(index, "CPU", status);
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* /*list*/, int index, TF_Status* status) {
  return DeviceFact<int64_t>(index, planish::limits::total_bytes.value(), status);
}
