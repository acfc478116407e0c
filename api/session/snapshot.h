// A session's state as plain tensors, from which another session of its model can go on.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor.h"
#include "graph/model.h"
#include "runtime/session.h"

namespace planish {

// Pickles hold these, so a change to a kind's parts makes a new version of the pickle.
struct SavedResource {
  std::string kind;
  std::string key;
  // A part may be no tensor at all.
  std::vector<Tensor> parts;
};
using Snapshot = std::vector<SavedResource>;

// Leaves the setup runs that restore a checkpoint, which always give the same state.
void DropInitializers(Model& model);

// What those runs of `model`, from which the session started, don't give.
absl::StatusOr<Snapshot> TakeSnapshot(Session& session, Model model);

// Before the session's first run.
absl::Status RestoreSnapshot(const Snapshot& snapshot, Session& session);

}  // namespace planish
