#include "jit/codegen/vector_memory.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "jit/codegen/opcodes.h"
#include "jit/schedule/schedule.h"
#include "llvm/Analysis/VectorUtils.h"

namespace planish::jit {
namespace {

llvm::Align AlignmentOf(DType dtype) { return llvm::Align(ElementSize(dtype)); }

std::optional<int64_t> KnownStride(const VectorMemory::Lanes& lanes) {
  const auto* stride = llvm::dyn_cast<llvm::ConstantInt>(lanes.stride);
  return stride != nullptr ? std::optional(stride->getSExtValue()) : std::nullopt;
}

}  // namespace

llvm::VectorType* VectorMemory::RegisterType(DType dtype) {
  return llvm::FixedVectorType::get(ElementType(ir_.getContext(), dtype), width_);
}

llvm::Type* VectorMemory::StoredType(DType dtype) {
  return dtype == DType::kBool ? ir_.getInt8Ty() : ElementType(ir_.getContext(), dtype);
}

llvm::Value* VectorMemory::ToRegisterType(DType dtype, llvm::Value* stored) {
  return dtype == DType::kBool ? ir_.CreateIsNotNull(stored) : stored;
}

llvm::Value* VectorMemory::Advance(DType dtype, llvm::Value* pointer, llvm::Value* elements) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(elements);
  if (constant != nullptr && !elements->getType()->isVectorTy() && constant->isNullValue())
    return pointer;
  return ir_.CreateGEP(StoredType(dtype), pointer, elements);
}

llvm::Value* VectorMemory::AddressOf(const Lanes& lanes, int64_t lane) {
  return Advance(lanes.dtype, lanes.first, ir_.CreateMul(lanes.stride, ir_.getInt64(lane)));
}

llvm::Constant* VectorMemory::Mask(int64_t count, int64_t width) {
  llvm::SmallVector<llvm::Constant*, 16> lanes;
  for (int64_t lane = 0; lane < width; ++lane) lanes.push_back(ir_.getInt1(lane < count));
  return llvm::ConstantVector::get(lanes);
}

llvm::Value* VectorMemory::MaskFrom(llvm::Value* first) {
  llvm::Value* narrow = ir_.CreateVectorSplat(width_, ir_.CreateTrunc(first, ir_.getInt32Ty()));
  return ir_.CreateICmpSGE(ir_.CreateTrunc(Ramp(), narrow->getType()), narrow);
}

llvm::Constant* VectorMemory::Ramp() {
  llvm::SmallVector<llvm::Constant*, 16> lanes;
  for (int64_t lane = 0; lane < width_; ++lane) lanes.push_back(ir_.getInt64(lane));
  return llvm::ConstantVector::get(lanes);
}

// Saying so lets LLVM share equal loads, and lift them out of loops, across our stores.
llvm::Value* VectorMemory::LoadInvariant(llvm::Type* type, DType dtype, llvm::Value* pointer) {
  llvm::LoadInst* load = ir_.CreateAlignedLoad(type, pointer, AlignmentOf(dtype));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(ir_.getContext(), {}));
  return load;
}

llvm::Value* VectorMemory::LoadRun(DType dtype, llvm::Value* first, int64_t count, int64_t width) {
  llvm::Type* type = llvm::FixedVectorType::get(StoredType(dtype), width);
  if (count == width) return LoadInvariant(type, dtype, first);
  return ir_.CreateMaskedLoad(type, first, AlignmentOf(dtype), Mask(count, width),
                              llvm::Constant::getNullValue(type));
}

llvm::Value* VectorMemory::LoadAndShuffle(const Lanes& lanes, int64_t stride) {
  const int64_t reach = (lanes.count - 1) * stride;
  const int64_t lowest = std::min<int64_t>(reach, 0);
  const int64_t count = std::abs(reach) + 1;
  llvm::Value* start = Advance(lanes.dtype, lanes.first, ir_.getInt64(lowest));
  llvm::Value* run = LoadRun(lanes.dtype, start, count, RoundUp(count, width_));
  llvm::SmallVector<int, 16> picks;
  for (int64_t lane = 0; lane < width_; ++lane) {
    picks.push_back(static_cast<int>(std::min(lane, lanes.count - 1) * stride - lowest));
  }
  return ir_.CreateShuffleVector(run, picks);
}

// Gather instructions are no faster, and on CPUs that are patched against Downfall far slower.
llvm::Value* VectorMemory::LoadOneByOne(const Lanes& lanes) {
  llvm::Type* element = StoredType(lanes.dtype);
  llvm::Value* vector = llvm::Constant::getNullValue(llvm::FixedVectorType::get(element, width_));
  for (int64_t lane = 0; lane < lanes.count; ++lane) {
    vector = ir_.CreateInsertElement(
        vector, LoadInvariant(element, lanes.dtype, AddressOf(lanes, lane)), lane);
  }
  return vector;
}

llvm::Value* VectorMemory::Load(const Lanes& lanes) {
  const std::optional<int64_t> stride = KnownStride(lanes);
  llvm::Value* stored = nullptr;
  if (stride == 0 || lanes.count == 1) {
    stored = ir_.CreateVectorSplat(
        width_, LoadInvariant(StoredType(lanes.dtype), lanes.dtype, lanes.first));
  } else if (stride == 1) {
    stored = LoadRun(lanes.dtype, lanes.first, lanes.count, width_);
  } else if (stride && std::abs(*stride) <= kMaxShuffledStride) {
    stored = LoadAndShuffle(lanes, *stride);
  } else {
    stored = LoadOneByOne(lanes);
  }
  return ToRegisterType(lanes.dtype, stored);
}

llvm::Value* VectorMemory::LoadColumn(const Lanes& rows, int64_t column, int64_t columns) {
  llvm::SmallVector<llvm::Value*, 16> vectors;
  for (int64_t lane = 0; lane < width_;) {
    llvm::SmallVector<llvm::Value*, 8> runs;
    for (int64_t filled = 0; filled < width_; filled += columns) {
      llvm::Value* row = AddressOf(rows, std::min(lane++, rows.count - 1));
      runs.push_back(LoadRun(rows.dtype, row, columns, columns));
    }
    vectors.push_back(runs.size() == 1 ? runs[0] : llvm::concatenateVectors(ir_, runs));
  }
  // Each step keeps the even or the odd columns.
  for (; vectors.size() > 1; column /= 2) {
    const llvm::SmallVector<int, 16> picks = llvm::createStrideMask(column % 2, 2, width_);
    for (size_t i = 0; i < vectors.size() / 2; ++i)
      vectors[i] = ir_.CreateShuffleVector(vectors[2 * i], vectors[2 * i + 1], picks);
    vectors.resize(vectors.size() / 2);
  }
  return ToRegisterType(rows.dtype, vectors[0]);
}

llvm::Value* VectorMemory::Gather(const Lanes& lanes, llvm::Value* offsets) {
  llvm::Type* type = llvm::FixedVectorType::get(StoredType(lanes.dtype), width_);
  llvm::Value* steps = ir_.CreateMul(Ramp(), ir_.CreateVectorSplat(width_, lanes.stride));
  llvm::Value* pointers = Advance(lanes.dtype, lanes.first, ir_.CreateAdd(offsets, steps));
  return ToRegisterType(
      lanes.dtype,
      ir_.CreateMaskedGather(type, pointers, AlignmentOf(lanes.dtype), Mask(lanes.count, width_),
                             llvm::Constant::getNullValue(type)));
}

void VectorMemory::Store(const Lanes& lanes, llvm::Value* vector) {
  const llvm::Align alignment = AlignmentOf(lanes.dtype);
  if (lanes.dtype == DType::kBool)
    vector = ir_.CreateZExt(vector, vector->getType()->getWithNewBitWidth(8));
  if (KnownStride(lanes) != 1 || lanes.count == 1) {
    // Scatter instructions are no faster than this.
    for (int64_t lane = 0; lane < lanes.count; ++lane) {
      ir_.CreateAlignedStore(ir_.CreateExtractElement(vector, lane), AddressOf(lanes, lane),
                             alignment);
    }
  } else if (lanes.count == width_) {
    ir_.CreateAlignedStore(vector, lanes.first, alignment);
  } else {
    ir_.CreateMaskedStore(vector, lanes.first, alignment, Mask(lanes.count, width_));
  }
}

}  // namespace planish::jit
