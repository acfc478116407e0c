// What the C test programs share.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api.h"

static TF_Status* status;

static inline void Check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

static inline void PrintTensor(const TF_Tensor* tensor) {
  printf("tensor %d [", TF_TensorType(tensor));
  for (int i = 0; i < TF_NumDims(tensor); ++i) printf(" %lld", (long long)TF_Dim(tensor, i));
  printf(" ] %zu :", TF_TensorByteSize(tensor));
  const void* data = TF_TensorData(tensor);
  for (int64_t i = 0; i < TF_TensorElementCount(tensor); ++i) {
    if (TF_TensorType(tensor) == TF_FLOAT) printf(" %.7f", ((const float*)data)[i]);
    if (TF_TensorType(tensor) == TF_INT32) printf(" %d", ((const int32_t*)data)[i]);
    if (TF_TensorType(tensor) == TF_INT64) printf(" %lld", (long long)((const int64_t*)data)[i]);
    if (TF_TensorType(tensor) != TF_STRING) continue;
    // Inline, from the header.
    const TF_TString* text = (const TF_TString*)data + i;
    printf(" %.*s", (int)TF_TString_GetSize(text), TF_TString_GetDataPointer(text));
  }
  printf("\n");
}

static inline TF_Output Output(TF_Graph* graph, const char* name, int index) {
  const TF_Output output = {TF_GraphOperationByName(graph, name), index};
  if (output.oper == NULL) exit(2);
  return output;
}

static inline void PrintShape(TF_Graph* graph, TF_Output output) {
  int64_t dims[8];
  const int rank = TF_GraphGetTensorNumDims(graph, output, status);
  TF_GraphGetTensorShape(graph, output, dims, rank, status);
  Check();
  printf("shape %d :", rank);
  for (int i = 0; i < rank; ++i) printf(" %lld", (long long)dims[i]);
  printf("\n");
}

static inline void RunAndPrint(TF_Session* session, const TF_Output* inputs,
                               TF_Tensor* const* values, int num_inputs, const TF_Output* outputs,
                               int num_outputs) {
  TF_Tensor* results[4];
  TF_SessionRun(session, NULL, inputs, values, num_inputs, outputs, results, num_outputs, NULL, 0,
                NULL, status);
  printf("status %d\n", TF_GetCode(status));
  for (int i = 0; i < num_outputs && results[i] != NULL; ++i) {
    PrintTensor(results[i]);
    TF_DeleteTensor(results[i]);
  }
}

static inline void Close(TF_Session* session) {
  TF_CloseSession(session, status);
  Check();
  TF_DeleteSession(session, status);
  Check();
}
