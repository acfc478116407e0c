// Fetches what a nest will need next, as its schedule says.
#pragma once

#include "jit/codegen/tile_cursor.h"

namespace planish::jit {

// Each method emits what is due at that place in the code.
class Prefetcher {
 public:
  explicit Prefetcher(TileCursor& cursor)
      : cursor_(cursor), plan_(cursor.schedule().prefetch), ir_(cursor.ir()) {}

  void StartTask();
  void StartTile(const Points& points);
  // In each turn of the innermost reduction loop.
  void Step();

 private:
  // Each point, in the first row after its window.
  Points Below(Points points) const;
  void AimAt(AccessId operand, llvm::Value* distance);
  void FetchRows(AccessId id, const Points& points);
  void Fetch(llvm::Value* address);

  TileCursor& cursor_;
  const Schedule::Prefetch& plan_;
  ScalarBuilder& ir_;
  llvm::AllocaInst* next_address_ = nullptr;
};

}  // namespace planish::jit
