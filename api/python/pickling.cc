// What a pickled session is made of.

#include <utility>

#include "api/model/in_process.h"
#include "api/model/snapshot.h"
#include "api/python/functions.h"
#include "api/python/gil.h"
#include "api/python/arrays.h"

namespace planish::python {

Ref Pack(Arguments arguments) {
  const LoadedModel& loaded = *Unwrap<LoadedModel>(arguments[0]);
  return Bytes(WithoutGil([&] { return PackModel(loaded); }));
}

Ref SkipInitializers(Arguments arguments) {
  DropInitializers(Unwrap<LoadedModel>(arguments[0])->model);
  return Ref::None();
}

Ref SaveState(Arguments arguments) {
  Session& session = *Unwrap<OpenSession>(arguments[0])->session;
  const Model& model = Unwrap<LoadedModel>(arguments[1])->model;
  const auto describe = [](const Tensor& part) {
    return part.has_value() ? ToPython(Check(part.Clone())) : Ref::None();
  };
  return TupleOf(WithoutGil([&] { return TakeSnapshot(session, model.Clone()); }),
                 [&](const SavedResource& saved) {
                   return Tuple(Str(saved.kind), Bytes(saved.key), TupleOf(saved.parts, describe));
                 });
}

Ref RestoreState(Arguments arguments) {
  Session& session = *Unwrap<OpenSession>(arguments[0])->session;
  Borrower borrower;
  Snapshot snapshot;
  for (const Ref& item : Items(arguments[1])) {
    const std::vector<Ref> fields = Items(item);
    SavedResource saved{ToString(fields.at(0)), ToString(fields.at(1))};
    for (const Ref& part : Items(fields.at(2)))
      saved.parts.push_back(part.get() != Py_None ? borrower.Borrow(part) : Tensor());
    snapshot.push_back(std::move(saved));
  }
  WithoutGil([&] { return RestoreSnapshot(snapshot, session); });
  return Ref::None();
}

}  // namespace planish::python
