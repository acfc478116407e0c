// The module planish._native.

#include "api/cli/program.h"
#include "api/cpu/check.h"
#include "api/python/functions.h"
#include "api/python/gil.h"
#include "core/file.h"
#include "core/limits.h"
#include "core/version.h"

namespace planish::python {
namespace {

Ref Version(Arguments /*none*/) { return Str(kVersion); }

Ref ChangeLimit(Arguments arguments) {
  Check(SetLimit(ToString(arguments[0]), ToInt(arguments[1])));
  return Ref::None();
}

Ref Limits(Arguments /*none*/) {
  return TupleOf(AllLimits(),
                 [](const Limit* limit) { return Tuple(Str(limit->name()), Int(limit->value())); });
}

Ref WriteWholeFile(Arguments arguments) {
  Check(WriteFile(ToString(arguments[0]), ToString(arguments[1])));
  return Ref::None();
}

Ref Main(Arguments arguments) {
  const std::vector<std::string> words = ToStrings(arguments[0]);
  std::vector<const char*> pointers;
  pointers.reserve(words.size());
  for (const std::string& word : words) pointers.push_back(word.c_str());
  return Int(WithoutGil([&]() -> absl::StatusOr<int> {
    return cli::Main(static_cast<int>(pointers.size()), pointers.data());
  }));
}

template <Ref (*kFunction)(Arguments), int kArity>
PyMethodDef Define(const char* name) {
  const auto call = [](PyObject* /*module*/, PyObject* arguments) {
    return Boundary([&] {
      const std::vector<Ref> items = Items(Ref::Share(arguments));
      if (items.size() != kArity) Raise(InvalidArgument("expected ", kArity, " arguments"));
      return kFunction(items);
    });
  };
  return {name, call, METH_VARARGS, nullptr};
}

}  // namespace
}  // namespace planish::python

PyMODINIT_FUNC PyInit__native() {
  using namespace planish::python;  // NOLINT(google-build-using-namespace)
  if (const char* reason = planish::WhyCpuIsTooOld()) {
    PyErr_SetString(PyExc_ImportError, reason);
    return nullptr;
  }
  static PyMethodDef functions[] = {
      Define<Version, 0>("version"),
      Define<ChangeLimit, 2>("set_limit"),
      Define<Limits, 0>("limits"),
      Define<WriteWholeFile, 2>("write_file"),
      Define<Main, 1>("main"),
      Define<Load, 3>("load"),
      Define<Signatures, 1>("signatures"),
      Define<Optimize, 7>("optimize"),
      Define<CheckOutput, 3>("check_output"),
      Define<MeasureImpact, 7>("impact"),
      Define<NewSession, 2>("new_session"),
      Define<HasOutputs, 2>("has_outputs"),
      Define<Select, 5>("select"),
      Define<Run, 4>("run"),
      Define<Bind, 3>("bind"),
      Define<TakeProfile, 1>("take_profile"),
      Define<StoredClusters, 1>("stored_clusters"),
      Define<Pack, 1>("pack"),
      Define<SkipInitializers, 1>("skip_initializers"),
      Define<SaveState, 2>("save_state"),
      Define<RestoreState, 2>("restore_state"),
      {},
  };
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "planish._native", nullptr, -1, functions};
  StopWorkAtExit();
  return PyModule_Create(&module);
}
