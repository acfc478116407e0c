#include "jit/codegen/loader.h"

#include <memory>
#include <utility>

#include "core/status.h"
#include "jit/codegen/back_end.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Support/MemoryBuffer.h"

namespace planish::jit {
namespace {

absl::Status LinkError(llvm::Error error) {
  return Internal("can't load generated code: ", llvm::toString(std::move(error)));
}

llvm::Error ReadSymbolSizes(const std::string& object, llvm::StringMap<int64_t>& sizes) {
  auto file = llvm::object::ObjectFile::createObjectFile({object, "nests"});
  if (!file) return file.takeError();
  for (const auto& [symbol, size] : llvm::object::computeSymbolSizes(**file)) {
    llvm::Expected<llvm::StringRef> name = symbol.getName();
    if (!name) return name.takeError();
    sizes[*name] = static_cast<int64_t>(size);
  }
  return llvm::Error::success();
}

}  // namespace

absl::StatusOr<std::vector<NestCode>> LoadObjects(absl::Span<const std::string> objects,
                                                  absl::Span<const std::string> symbols) {
  RegisterBackEnds();
  // Nests have no static initializers, so they need no platform support.
  auto linker =
      llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create();
  if (!linker) return LinkError(linker.takeError());
  const std::shared_ptr<llvm::orc::LLJIT> owner = std::move(*linker);
  llvm::StringMap<int64_t> sizes;
  for (const std::string& object : objects) {
    if (llvm::Error error = ReadSymbolSizes(object, sizes)) return LinkError(std::move(error));
    llvm::Error error = owner->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object));
    if (error) return LinkError(std::move(error));
  }
  std::vector<NestCode> functions;
  for (const std::string& symbol : symbols) {
    llvm::Expected<llvm::orc::ExecutorAddr> address = owner->lookup(symbol);
    if (!address) return LinkError(address.takeError());
    functions.push_back({address->toPtr<NestFunction>(), sizes.lookup(symbol), owner});
  }
  return functions;
}

}  // namespace planish::jit
