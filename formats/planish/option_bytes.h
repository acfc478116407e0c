// Every optimizer option as bytes.
#pragma once

#include "core/options.h"
#include "formats/io/bytes.h"

namespace planish {

void WriteOptions(const OptimizerOptions& options, ByteWriter& out);
OptimizerOptions ReadOptions(ByteReader& in);

void WriteCalibration(const Calibration& calibration, ByteWriter& out);

}  // namespace planish
