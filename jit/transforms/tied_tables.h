// A language model often gathers its embeddings from the table that it later multiplies by. Such
// gathers read the matmul's panels, so that the table is in memory only once.
#pragma once

#include "jit/schedule/schedule.h"
#include "jit/transforms/derived_constants.h"

namespace planish::jit {

// `forms` are those that packing has chosen for the program's constants.
void GatherFromPanels(const BufferForms& forms, ScheduledProgram& program);

}  // namespace planish::jit
