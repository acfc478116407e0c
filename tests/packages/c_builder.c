// Builds graphs, restores checkpoints and runs eager ops, so that two libraries can be compared.
// Usage: c_builder SAMPLE_MODELS TRAINING_GRAPH OTHER_CHECKPOINT_OF_MODULE

#include "c_printing.h"
#include "tensorflow/c/eager/c_api.h"

static TF_Tensor* Floats(const float* values, const int64_t* dims, int rank) {
  size_t bytes = sizeof(float);
  for (int i = 0; i < rank; ++i) bytes *= dims[i];
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, dims, rank, bytes);
  memcpy(TF_TensorData(tensor), values, bytes);
  return tensor;
}

static TF_Tensor* Row(float a, float b) { return Floats((float[]){a, b}, (int64_t[]){1, 2}, 2); }

static TF_Tensor* Int(int32_t value) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_INT32, NULL, 0, sizeof value);
  *(int32_t*)TF_TensorData(tensor) = value;
  return tensor;
}

static TF_Tensor* Text(const char* text) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_StringInit(TF_TensorData(tensor));
  TF_StringAssignView(TF_TensorData(tensor), text, strlen(text));
  return tensor;
}

static TF_Output Finish(TF_OperationDescription* description) {
  const TF_Output output = {TF_FinishOperation(description, status), 0};
  printf("finished %d\n", TF_GetCode(status));
  return output;
}

static TF_Output Constant(TF_Graph* graph, const char* name, TF_Tensor* value) {
  TF_OperationDescription* description = TF_NewOperation(graph, "Const", name);
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, status);
  TF_DeleteTensor(value);
  return Finish(description);
}

static TF_OperationDescription* Start(TF_Graph* graph, const char* op, const char* name,
                                      const TF_Output* inputs, int count) {
  TF_OperationDescription* description = TF_NewOperation(graph, op, name);
  for (int i = 0; i < count; ++i) TF_AddInput(description, inputs[i]);
  return description;
}

static TF_Session* NewSession(TF_Graph* graph) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  Check();
  TF_DeleteSessionOptions(options);
  return session;
}

static void RunTarget(TF_Session* session, TF_Output target, const TF_Output* input,
                      TF_Tensor* value) {
  const TF_Operation* operation = target.oper;
  TF_SessionRun(session, NULL, input, &value, input != NULL, NULL, NULL, 0, &operation, 1, NULL,
                status);
  printf("status %d\n", TF_GetCode(status));
  TF_DeleteTensor(value);
}

// The graph grows between runs, and its variable keeps its value.
static void BuildGraph(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_Session* session = NewSession(graph);
  TF_OperationDescription* next = Start(graph, "VarHandleOp", "v", NULL, 0);
  TF_SetAttrType(next, "dtype", TF_FLOAT);
  TF_SetAttrShape(next, "shape", (int64_t[]){1, 2}, 2);
  TF_SetAttrString(next, "shared_name", "v", 1);
  const TF_Output variable = Finish(next);
  const TF_Output row = Constant(graph, "row", Row(1, 2));
  RunTarget(session,
            Finish(Start(graph, "AssignVariableOp", "assign", (TF_Output[]){variable, row}, 2)),
            NULL, NULL);

  const TF_Output step =
      Finish(Start(graph, "AssignAddVariableOp", "step", (TF_Output[]){variable, row}, 2));
  next = Start(graph, "ReadVariableOp", "read", &variable, 1);
  TF_SetAttrType(next, "dtype", TF_FLOAT);
  TF_AddControlInput(next, step.oper);
  const TF_Output read = Finish(next);
  RunAndPrint(session, NULL, NULL, 0, &read, 1);

  next = TF_NewOperation(graph, "ConcatV2", "both");
  TF_AddInputList(next, (TF_Output[]){read, row}, 2);
  TF_AddInput(next, Constant(graph, "axis", Int(0)));
  const TF_Output both = Finish(next);
  PrintShape(graph, both);
  printf("list %d\n", TF_OperationInputListLength(both.oper, "values", status));
  next = Start(graph, "MatMul", "product", (TF_Output[]){both, row}, 2);
  TF_SetAttrBool(next, "transpose_b", 1);
  const TF_Output product = Finish(next);
  for (int i = 0; i < 2; ++i) RunAndPrint(session, NULL, NULL, 0, &product, 1);

  // A feed need not have the shape that its placeholder declares.
  next = Start(graph, "Placeholder", "fed", NULL, 0);
  TF_SetAttrType(next, "dtype", TF_FLOAT);
  TF_SetAttrShape(next, "shape", (int64_t[]){5, 2}, 2);
  const TF_Output fed = Finish(next);
  const TF_Output size = Finish(Start(graph, "Size", "size", &fed, 1));
  RunAndPrint(session, &fed, (TF_Tensor*[]){Row(7, 8)}, 1, (TF_Output[]){size, read}, 2);

  Finish(Start(graph, "MatMul", "wrong_shapes", (TF_Output[]){both, row}, 2));
  Finish(Start(graph, "Add", "wrong_types", (TF_Output[]){row, Output(graph, "axis", 0)}, 2));
  Finish(Start(graph, "Neg", "row", &row, 1));
  Finish(Start(graph, "NoSuchOp", "unknown", NULL, 0));
  printf("left %d\n", TF_GraphOperationByName(graph, "wrong_shapes") != NULL);
  Close(session);
  TF_DeleteGraph(graph);
}

static void Import(TF_Graph* graph, const char* path, const TF_ImportGraphDefOptions* options) {
  static char bytes[1 << 16];
  FILE* file = fopen(path, "rb");
  const TF_Buffer graph_def = {bytes, fread(bytes, 1, sizeof bytes, file), NULL};
  fclose(file);
  TF_GraphImportGraphDef(graph, &graph_def, options, status);
  printf("imported %d\n", TF_GetCode(status));
}

static void RestoreImportedGraph(const char* models, const char* path) {
  TF_Graph* graph = TF_NewGraph();
  TF_ImportGraphDefOptions* options = TF_NewImportGraphDefOptions();
  TF_ImportGraphDefOptionsSetPrefix(options, "net");
  TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, Constant(graph, "row", Row(1, -3)));
  Import(graph, path, options);
  TF_ImportGraphDefOptionsSetPrefix(options, "other");
  TF_ImportGraphDefOptionsAddInputMapping(options, "missing", 0, Output(graph, "row", 0));
  Import(graph, path, options);
  TF_DeleteImportGraphDefOptions(options);

  TF_Session* session = NewSession(graph);
  const TF_Output file = Output(graph, "net/save/Const", 0);
  const TF_Output y = Output(graph, "net/y", 0);
  PrintShape(graph, y);
  // There is no third checkpoint.
  for (int step = 1; step <= 3; ++step) {
    char prefix[4096];
    snprintf(prefix, sizeof prefix, "%s/training/model.ckpt-%d", models, step);
    RunTarget(session, Output(graph, "net/save/restore_all", 0), &file, Text(prefix));
    RunAndPrint(session, NULL, NULL, 0, &y, 1);
  }
  Close(session);
  TF_DeleteGraph(graph);
}

static void RestoreSavedModel(const char* models, const char* prefix) {
  char path[4096];
  snprintf(path, sizeof path, "%s/module", models);
  const char* tag = "serve";
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session =
      TF_LoadSessionFromSavedModel(options, NULL, path, &tag, 1, graph, NULL, status);
  Check();
  TF_DeleteSessionOptions(options);
  const TF_Output weights = Output(graph, "weights/Read/ReadVariableOp", 0);
  const TF_Output file = Output(graph, "saver_filename", 0);
  RunAndPrint(session, NULL, NULL, 0, &weights, 1);
  const TF_Output restore = Output(graph, "StatefulPartitionedCall_3", 0);
  char own[4200];
  snprintf(own, sizeof own, "%s/variables/variables", path);
  RunTarget(session, restore, &file, Text(prefix));
  RunAndPrint(session, NULL, NULL, 0, &weights, 1);
  // Without a prefix it fails, and restores nothing.
  const TF_Operation* target = restore.oper;
  TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, &target, 1, NULL, status);
  printf("no prefix %d\n", TF_GetCode(status));
  RunAndPrint(session, NULL, NULL, 0, &weights, 1);
  RunTarget(session, restore, &file, Text(own));
  // Another feed beside the prefix changes nothing.
  const TF_Output inputs[] = {file, Output(graph, "serving_default_x", 0)};
  TF_SessionRun(session, NULL, inputs, (TF_Tensor*[]){Text(prefix), Row(1, 2)}, 2, NULL, NULL, 0,
                &target, 1, NULL, status);
  Check();
  RunAndPrint(session, NULL, NULL, 0, &weights, 1);
  Close(session);
  TF_DeleteGraph(graph);
}

static TFE_Context* context;

static TFE_TensorHandle* Handle(TF_Tensor* tensor) {
  TFE_TensorHandle* handle = TFE_NewTensorHandle(tensor, status);
  Check();
  TF_DeleteTensor(tensor);
  return handle;
}

static TFE_Op* Op(const char* name, TFE_TensorHandle* a, TFE_TensorHandle* b) {
  TFE_Op* op = TFE_NewOp(context, name, status);
  Check();
  if (a != NULL) TFE_OpAddInput(op, a, status);
  if (b != NULL) TFE_OpAddInput(op, b, status);
  return op;
}

// Prints the results, and returns the first.
static TFE_TensorHandle* Execute(TFE_Op* op) {
  TFE_TensorHandle* results[4] = {NULL};
  int count = 4;
  TFE_Execute(op, results, &count, status);
  TFE_DeleteOp(op);
  printf("status %d\n", TF_GetCode(status));
  for (int i = 0; i < count && results[i] != NULL; ++i) {
    if (TFE_TensorHandleDataType(results[i]) == TF_RESOURCE) continue;
    TF_Tensor* tensor = TFE_TensorHandleResolve(results[i], status);
    printf("%s %d ", TFE_TensorHandleDeviceName(results[i], status),
           TFE_TensorHandleNumDims(results[i], status));
    PrintTensor(tensor);
    TF_DeleteTensor(tensor);
  }
  return results[0];
}

static TFE_TensorHandle* NewVariable(TFE_TensorHandle* value) {
  const char* anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  TFE_Op* op = Op("VarHandleOp", NULL, NULL);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  TFE_OpSetAttrShape(op, "shape", NULL, -1, status);
  TFE_OpSetAttrString(op, "shared_name", anonymous, strlen(anonymous));
  TFE_TensorHandle* variable = Execute(op);
  Execute(Op("AssignVariableOp", variable, value));
  return variable;
}

static void RunEagerly(void) {
  TFE_ContextOptions* options = TFE_NewContextOptions();
  context = TFE_NewContext(options, status);
  Check();
  TFE_DeleteContextOptions(options);
  TFE_TensorHandle* row = Handle(Row(4, -1));
  TFE_TensorHandle* square = Execute(Op("Mul", row, row));

  TFE_Op* op = Op("Pack", NULL, NULL);
  TFE_OpAddInputList(op, (TFE_TensorHandle*[]){row, square, row}, 3, status);
  TFE_OpSetAttrInt(op, "axis", 2);
  TFE_TensorHandle* packed = Execute(op);
  Execute(Op("TopKV2", packed, Handle(Int(2))));
  op = Op("Squeeze", packed, NULL);
  TFE_OpSetAttrIntList(op, "squeeze_dims", (int64_t[]){0}, 1);
  Execute(op);
  // The input has decided this attribute already.
  op = Op("Sum", packed, Handle(Int(1)));
  TFE_OpSetAttrType(op, "Tidx", TF_INT64);
  Execute(op);
  Execute(Op("StringUpper", Handle(Text("eager")), NULL));
  Execute(Op("MatMul", row, row));

  TFE_TensorHandle* variables[] = {NewVariable(row), NewVariable(square)};
  Execute(Op("AssignAddVariableOp", variables[0], square));
  for (int i = 0; i < 2; ++i) {
    op = Op("ReadVariableOp", variables[i], NULL);
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    Execute(op);
  }
  Execute(Op("Identity", row, NULL));
  TFE_NewOp(context, "NoSuchOp", status);
  printf("status %d\n", TF_GetCode(status));
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  status = TF_NewStatus();
  BuildGraph();
  RestoreImportedGraph(argv[1], argv[2]);
  RestoreSavedModel(argv[1], argv[3]);
  RunEagerly();
  return 0;
}
