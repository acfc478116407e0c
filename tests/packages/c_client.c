// Prints all that it can learn through TensorFlow's C API, so that two libraries can be compared.
// Usage: c_client FROZEN_DIGITS SAMPLE_MODELS

#include "c_printing.h"

static void DescribeAttribute(TF_Operation* operation, const char* name) {
  const TF_AttrMetadata about = TF_OperationGetAttrMetadata(operation, name, status);
  if (TF_GetCode(status) != TF_OK) {
    // Not every call that succeeds clears it.
    TF_SetStatus(status, TF_OK, "");
    return;
  }
  printf(" %s %d %lld %d %lld", name, about.is_list, (long long)about.list_size, about.type,
         (long long)about.total_size);
  int64_t numbers[8] = {0};
  char text[16] = "-";
  TF_DataType dtype = TF_FLOAT;
  if (about.type == TF_ATTR_INT) TF_OperationGetAttrIntList(operation, name, numbers, 8, status);
  if (about.type == TF_ATTR_SHAPE)
    TF_OperationGetAttrShape(operation, name, numbers, (int)about.total_size, status);
  if (about.type == TF_ATTR_STRING) TF_OperationGetAttrString(operation, name, text, 15, status);
  if (about.type == TF_ATTR_TYPE) TF_OperationGetAttrType(operation, name, &dtype, status);
  Check();
  printf(" %lld %lld %s %d", (long long)numbers[0], (long long)numbers[1], text, dtype);
}

static void DescribeGraph(TF_Graph* graph) {
  size_t position = 0;
  for (TF_Operation* operation; (operation = TF_GraphNextOperation(graph, &position)) != NULL;) {
    printf("node %s %s %d %d", TF_OperationName(operation), TF_OperationOpType(operation),
           TF_OperationNumControlInputs(operation), TF_OperationNumControlOutputs(operation));
    for (int i = 0; i < TF_OperationNumInputs(operation); ++i) {
      const TF_Output source = TF_OperationInput((TF_Input){operation, i});
      printf(" %s:%d", TF_OperationName(source.oper), source.index);
    }
    for (int i = 0; i < TF_OperationNumOutputs(operation); ++i) {
      const TF_Output output = {operation, i};
      printf(" %d %d", TF_OperationOutputType(output), TF_OperationOutputNumConsumers(output));
    }
    const char* attributes[] = {"strides", "padding", "dtype", "shape"};
    for (int i = 0; i < 4; ++i) DescribeAttribute(operation, attributes[i]);
    printf("\n");
  }
}

static void CountRelease(void* data, size_t length, void* count) {
  (void)length;
  free(data);
  ++*(int*)count;
}

static void UseFrozenGraph(const char* path) {
  static char bytes[1 << 20];
  FILE* file = fopen(path, "rb");
  TF_Buffer* graph_def = TF_NewBufferFromString(bytes, fread(bytes, 1, sizeof bytes, file));
  fclose(file);
  TF_Graph* graph = TF_NewGraph();
  TF_ImportGraphDefOptions* import = TF_NewImportGraphDefOptions();
  TF_ImportGraphDefOptionsSetPrefix(import, "digits");
  TF_ImportGraphDefOptionsAddReturnOutput(import, "probabilities", 0);
  TF_Output output;
  TF_GraphImportGraphDefWithReturnOutputs(graph, graph_def, import, &output, 1, status);
  Check();
  DescribeGraph(graph);
  const TF_Output input = Output(graph, "digits/images", 0);
  PrintShape(graph, input);

  // intra_op_parallelism_threads: 1
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_SetConfig(options, "\x10\x01", 2, status);
  Check();
  TF_Session* session = TF_NewSession(graph, options, status);
  Check();
  int releases = 0;
  float* pixels = aligned_alloc(64, 128 * sizeof(float));
  for (int i = 0; i < 128; ++i) pixels[i] = (float)(i * 7 % 17);
  const int64_t dims[] = {2, 8, 8, 1};
  TF_Tensor* images =
      TF_NewTensor(TF_FLOAT, dims, 4, pixels, 128 * sizeof(float), CountRelease, &releases);
  RunAndPrint(session, &input, &images, 1, &output, 1);
  RunAndPrint(session, NULL, NULL, 0, &output, 1);

  // A graph may grow under its session.
  TF_ImportGraphDefOptionsSetPrefix(import, "again");
  TF_GraphImportGraphDef(graph, graph_def, import, status);
  Check();
  const TF_Output inputs[] = {input, Output(graph, "again/images", 0)};
  const TF_Output outputs[] = {Output(graph, "again/probabilities", 0), output};
  TF_Tensor* values[] = {images, images};
  RunAndPrint(session, inputs, values, 2, outputs, 2);

  // trace_level: SOFTWARE_TRACE
  TF_Buffer* run_options = TF_NewBufferFromString("\x08\x01", 2);
  TF_Buffer* metadata = TF_NewBuffer();
  TF_Tensor* result = NULL;
  TF_SessionRun(session, run_options, &input, &images, 1, &output, &result, 1, NULL, 0, metadata,
                status);
  Check();
  printf("traced %d\n", metadata->length > 0);
  TF_DeleteTensor(result);
  TF_DeleteTensor(images);
  printf("releases %d\n", releases);

  TF_Buffer* broken = TF_NewBufferFromString(bytes, 1000);
  TF_GraphImportGraphDef(graph, broken, import, status);
  printf("broken %d\n", TF_GetCode(status));
  TF_DeleteGraph(graph);
  Close(session);
  TF_DeleteBuffer(broken);
  TF_DeleteBuffer(metadata);
  TF_DeleteBuffer(run_options);
  TF_DeleteBuffer(graph_def);
  TF_DeleteSessionOptions(options);
  TF_DeleteImportGraphDefOptions(import);
}

static TF_Session* Load(const char* models, const char* name, TF_Graph* graph) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", models, name);
  const char* tag = "serve";
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Buffer* meta_graph = TF_NewBuffer();
  TF_Session* session =
      TF_LoadSessionFromSavedModel(options, NULL, path, &tag, 1, graph, meta_graph, status);
  printf("loaded %d %d\n", TF_GetCode(status),
         meta_graph->data != NULL &&
             memmem(meta_graph->data, meta_graph->length, "serving_default", 15) != NULL);
  TF_DeleteBuffer(meta_graph);
  TF_DeleteSessionOptions(options);
  return session;
}

static void UseVariables(const char* models) {
  TF_Graph* graph = TF_NewGraph();
  Load(models, "missing", graph);
  TF_Session* session = Load(models, "module", graph);
  const int64_t dims[] = {2, 2};
  TF_Tensor* values[] = {TF_AllocateTensor(TF_FLOAT, dims, 2, 16),
                         TF_AllocateTensor(TF_FLOAT, NULL, 0, 4)};
  memcpy(TF_TensorData(values[0]), (float[]){1, -2, 0.5F, 3}, 16);
  *(float*)TF_TensorData(values[1]) = 3;
  const TF_Output inputs[] = {Output(graph, "serving_default_x", 0),
                              Output(graph, "serving_default_scale", 0)};
  const TF_Output outputs[] = {Output(graph, "StatefulPartitionedCall_1", 0),
                               Output(graph, "StatefulPartitionedCall_1", 1),
                               Output(graph, "StatefulPartitionedCall", 0)};
  for (int i = 0; i < 3; ++i) PrintShape(graph, outputs[i]);
  PrintShape(graph, Output(graph, "weights/Read/ReadVariableOp", 0));
  for (int i = 0; i < 2; ++i) RunAndPrint(session, inputs, values, 2, outputs, 3);
  for (int i = 0; i < 2; ++i) TF_DeleteTensor(values[i]);
  Close(session);
  TF_DeleteGraph(graph);
}

// t = Identity(s), on strings.
static void AddEcho(TF_Graph* graph) {
  const char bytes[] =
      "\n\035\n\001s\022\013Placeholder*\013\n\005dtype\022\0020\007"
      "\n\031\n\001t\022\010Identity\032\001s*\007\n\001T\022\0020\007";
  const TF_Buffer graph_def = {bytes, sizeof bytes - 1, NULL};
  TF_ImportGraphDefOptions* import = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(graph, &graph_def, import, status);
  Check();
  TF_DeleteImportGraphDefOptions(import);
}

static void UseStrings(const char* models) {
  TF_Graph* graph = TF_NewGraph();
  TF_Session* session = Load(models, "tables", graph);
  const int64_t count = 3;
  TF_Tensor* words = TF_AllocateTensor(TF_STRING, &count, 1, 3 * sizeof(TF_TString));
  TF_TString* texts = TF_TensorData(words);
  const char* long_word = "a_word_that_is_too_long_to_lie_inside_its_string";
  for (int i = 0; i < 3; ++i) TF_StringInit(&texts[i]);
  TF_StringAssignView(&texts[0], "pear", 4);
  TF_TString_Copy(&texts[1], "fig", 3);
  TF_StringCopy(&texts[2], long_word, 30);
  // What the library allocated, the header's code may grow, and the library free.
  TF_TString_AppendN(&texts[2], long_word + 30, strlen(long_word) - 30);
  for (int i = 0; i < 3; ++i)
    printf("string %d %zu\n", TF_StringGetType(&texts[i]), TF_StringGetSize(&texts[i]));
  AddEcho(graph);
  const TF_Output inputs[] = {Output(graph, "serving_default_words", 0), Output(graph, "s", 0)};
  const TF_Output outputs[] = {Output(graph, "StatefulPartitionedCall", 0),
                               Output(graph, "StatefulPartitionedCall", 1),
                               Output(graph, "StatefulPartitionedCall", 2), Output(graph, "t", 0)};
  TF_Tensor* values[] = {words, words};
  RunAndPrint(session, inputs, values, 2, outputs, 4);
  for (int i = 0; i < 3; ++i) TF_StringDealloc(&texts[i]);
  TF_DeleteTensor(words);
  Close(session);
  TF_DeleteGraph(graph);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  status = TF_NewStatus();
  for (int dtype = TF_FLOAT; dtype <= TF_UINT64; ++dtype) printf("%zu ", TF_DataTypeSize(dtype));
  printf("\n");
  UseFrozenGraph(argv[1]);
  UseVariables(argv[2]);
  UseStrings(argv[2]);
  TF_DeleteStatus(status);
  return 0;
}
