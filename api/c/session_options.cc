#include "api/c/session_options.h"

#include "api/c/status.h"
#include "api/options/resolve.h"

namespace planish::c {

absl::StatusOr<Settings> SettingsOf(const TF_SessionOptions* options) {
  if (options != nullptr && !options->target.empty())
    return Unimplemented("a session runs in this process, not on '", options->target, "'");
  if (options != nullptr && options->settings) return *options->settings;
  return ResolveOptions({}, Dialect::kC);
}

}  // namespace planish::c

TF_SessionOptions* TF_NewSessionOptions() { return new TF_SessionOptions; }
void TF_DeleteSessionOptions(TF_SessionOptions* options) { delete options; }
void TF_SetTarget(TF_SessionOptions* options, const char* target) { options->target = target; }

void Planish_AllowFolder(TF_SessionOptions* options, const char* folder) {
  options->allowed_folders.emplace_back(folder);
}

void TF_SetConfig(TF_SessionOptions* options, const void* config, size_t length,
                  TF_Status* status) {
  planish::c::Report(status, [&]() -> absl::Status {
    const TF_Buffer buffer = {config, length};
    const planish::GivenOption given = {planish::FindOption("config"),
                                        planish::Config{std::string(planish::c::BytesOf(&buffer))}};
    ASSIGN_OR_RETURN(options->settings, planish::ResolveOptions({given}, planish::Dialect::kC));
    return absl::OkStatus();
  });
}
