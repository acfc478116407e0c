// For programs that include TensorFlow's headers.
#pragma once

#include "../../../c_api.h"

// Programs test this to learn that strings are TF_TString, and then use its inline functions.
#define TENSORFLOW_C_TF_TSTRING_H_

static inline void TF_TString_Init(TF_TString* string) { TF_StringInit(string); }
static inline void TF_TString_Dealloc(TF_TString* string) { TF_StringDealloc(string); }
static inline void TF_TString_Copy(TF_TString* string, const char* bytes, size_t size) {
  TF_StringCopy(string, bytes, size);
}
static inline void TF_TString_AssignView(TF_TString* string, const char* bytes, size_t size) {
  TF_StringAssignView(string, bytes, size);
}
static inline const char* TF_TString_GetDataPointer(const TF_TString* string) {
  return TF_StringGetDataPointer(string);
}
static inline size_t TF_TString_GetSize(const TF_TString* string) {
  return TF_StringGetSize(string);
}
