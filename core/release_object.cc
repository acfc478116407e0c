#include "core/release_object.h"

#include <utility>
#include <vector>

namespace planish {
namespace {

constexpr int kMaxDepth = 16;

// The state of the release that this thread is in the middle of.
thread_local int depth = 0;
thread_local std::vector<ObjectRef>* postponed = nullptr;

void ReleaseNow(ObjectRef object) {
  ++depth;
  object.reset();
  --depth;
}

}  // namespace

void ReleaseObject(ObjectRef object) {
  if (depth == kMaxDepth) return postponed->push_back(std::move(object));
  if (depth > 0) return ReleaseNow(std::move(object));
  std::vector<ObjectRef> rest;
  postponed = &rest;
  ReleaseNow(std::move(object));
  while (!rest.empty()) {
    ObjectRef next = std::move(rest.back());
    rest.pop_back();
    ReleaseNow(std::move(next));
  }
  postponed = nullptr;
}

}  // namespace planish
