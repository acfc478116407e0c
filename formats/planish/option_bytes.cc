#include "formats/planish/option_bytes.h"

#include <bit>

namespace planish {
namespace {

// A number that is no precision stands for float32, which is always right.
Precision ReadPrecision(ByteReader& in) {
  const int64_t number = in.Int();
  return number > 0 && number < std::ssize(kPrecisionNames) ? static_cast<Precision>(number)
                                                            : Precision::kFloat32;
}

Calibration ReadCalibration(ByteReader& in) {
  Calibration calibration;
  for (std::vector<float>* values : {&calibration.means, &calibration.factors}) {
    values->resize(in.Count());
    for (float& value : *values) value = std::bit_cast<float>(static_cast<int32_t>(in.Int()));
  }
  return calibration;
}

}  // namespace

void WriteCalibration(const Calibration& calibration, ByteWriter& out) {
  const auto& [means, factors] = calibration;
  for (const std::vector<float>* values : {&means, &factors}) {
    out.Int(std::ssize(*values));
    for (const float value : *values) out.Int(std::bit_cast<int32_t>(value));
  }
}

// By binding all fields, these two stop compiling when one is added.
void WriteOptions(const OptimizerOptions& options, ByteWriter& out) {
  const auto& [cse, folding, inlining, opt_level, jit_level, fold_cap, cpu_jit, disable_meta,
               strict_math, precision, layers, fold_growth, enabled, disabled, order] = options;
  for (const bool flag : {cse, folding, inlining, cpu_jit, disable_meta, strict_math})
    out.Int(flag);
  for (const int64_t bytes : {fold_cap, fold_growth}) out.Int(bytes);
  out.Int(static_cast<int>(opt_level));
  out.Int(static_cast<int>(jit_level));
  out.Int(static_cast<int>(precision));
  out.Int(std::ssize(layers));
  for (const auto& [layer, own] : layers) {
    out.String(layer);
    out.Int(static_cast<int>(own.precision));
    WriteCalibration(own.calibration, out);
  }
  for (const auto* names : {&enabled, &disabled, &order}) out.Strings(*names);
}

OptimizerOptions ReadOptions(ByteReader& in) {
  OptimizerOptions options;
  auto& [cse, folding, inlining, opt_level, jit_level, fold_cap, cpu_jit, disable_meta, strict_math,
         precision, layers, fold_growth, enabled, disabled, order] = options;
  for (bool* flag : {&cse, &folding, &inlining, &cpu_jit, &disable_meta, &strict_math})
    *flag = in.Int() != 0;
  for (int64_t* bytes : {&fold_cap, &fold_growth}) *bytes = in.Int();
  opt_level = static_cast<OptLevel>(in.Int());
  jit_level = static_cast<JitLevel>(in.Int());
  precision = ReadPrecision(in);
  for (int64_t count = in.Count(); count > 0; --count) {
    Arithmetic& own = layers[std::string(in.String())];
    own = {ReadPrecision(in), ReadCalibration(in)};
  }
  for (auto* names : {&enabled, &disabled, &order}) *names = in.Strings();
  return options;
}

}  // namespace planish
