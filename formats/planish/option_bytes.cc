#include "formats/planish/option_bytes.h"

namespace planish {

// By binding all fields, these two stop compiling when one is added.
void WriteOptions(const OptimizerOptions& options, ByteWriter& out) {
  const auto& [cse, folding, inlining, opt_level, jit_level, fold_cap, cpu_jit, disable_meta,
               strict_math, fold_growth, enabled, disabled, order] = options;
  for (const bool flag : {cse, folding, inlining, cpu_jit, disable_meta, strict_math})
    out.Int(flag);
  for (const int64_t bytes : {fold_cap, fold_growth}) out.Int(bytes);
  out.Int(static_cast<int>(opt_level));
  out.Int(static_cast<int>(jit_level));
  for (const auto* names : {&enabled, &disabled, &order}) out.Strings(*names);
}

OptimizerOptions ReadOptions(ByteReader& in) {
  OptimizerOptions options;
  auto& [cse, folding, inlining, opt_level, jit_level, fold_cap, cpu_jit, disable_meta, strict_math,
         fold_growth, enabled, disabled, order] = options;
  for (bool* flag : {&cse, &folding, &inlining, &cpu_jit, &disable_meta, &strict_math})
    *flag = in.Int() != 0;
  for (int64_t* bytes : {&fold_cap, &fold_growth}) *bytes = in.Int();
  opt_level = static_cast<OptLevel>(in.Int());
  jit_level = static_cast<JitLevel>(in.Int());
  for (auto* names : {&enabled, &disabled, &order}) *names = in.Strings();
  return options;
}

}  // namespace planish
