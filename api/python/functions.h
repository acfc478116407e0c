// The functions of planish._native. planish/_native.pyi has their arguments.
#pragma once

#include <memory>

#include "api/python/objects.h"
#include "formats/load_model.h"
#include "runtime/session.h"

namespace planish::python {

struct OpenSession {
  std::unique_ptr<Session> session;
};

struct OpenCallable {
  std::shared_ptr<OpenSession> owner;
  Callable* callable;
  // As the user calls them.
  std::vector<std::string> feeds;
};

SessionOptions ToOptions(const Ref& options);

Ref Load(Arguments arguments);
Ref Signatures(Arguments arguments);
Ref Optimize(Arguments arguments);
Ref CheckOutput(Arguments arguments);
Ref MeasureImpact(Arguments arguments);

Ref NewSession(Arguments arguments);
Ref HasOutputs(Arguments arguments);
Ref Select(Arguments arguments);
Ref Run(Arguments arguments);
Ref Bind(Arguments arguments);
Ref TakeProfile(Arguments arguments);
Ref StoredClusters(Arguments arguments);

Ref Pack(Arguments arguments);
Ref SkipInitializers(Arguments arguments);
Ref SaveState(Arguments arguments);
Ref RestoreState(Arguments arguments);

}  // namespace planish::python
