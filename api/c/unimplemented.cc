// Functions that TensorFlow's bindings refer to. They let a program link, and refuse to work.

#include <cstddef>

#include "api/c/status.h"

namespace {

std::nullptr_t Refuse(const char* function, TF_Status* status) {
  planish::c::Report(
      status, [&] { return planish::Unimplemented("Planish does not implement ", function); });
  return nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter)

void TF_AddGradientsWithPrefix(TF_Graph*, const char*, TF_Output*, int, TF_Output*, int, TF_Output*,
                               TF_Status* status, TF_Output*) {
  Refuse(__func__, status);
}

void TF_SessionPRunSetup(TF_Session*, const TF_Output*, int, const TF_Output*, int,
                         const TF_Operation* const*, int, const char**, TF_Status* status) {
  Refuse(__func__, status);
}

void TF_SessionPRun(TF_Session*, const char*, const TF_Output*, TF_Tensor* const*, int,
                    const TF_Output*, TF_Tensor**, int, const TF_Operation* const*, int,
                    TF_Status* status) {
  Refuse(__func__, status);
}

void TF_DeletePRunHandle(const char*) {}

TF_Library* TF_LoadLibrary(const char*, TF_Status* status) { return Refuse(__func__, status); }

void TF_DeleteLibraryHandle(TF_Library*) {}

TF_Buffer* TF_GetAllOpList() { return nullptr; }

TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer*, TF_Status* status) { return Refuse(__func__, status); }

void TF_DeleteApiDefMap(TF_ApiDefMap*) {}

void TF_ApiDefMapPut(TF_ApiDefMap*, const char*, size_t, TF_Status* status) {
  Refuse(__func__, status);
}

TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap*, const char*, size_t, TF_Status* status) {
  return Refuse(__func__, status);
}

// NOLINTEND(readability-named-parameter)
