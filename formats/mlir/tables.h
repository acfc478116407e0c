// What the operations of a bytecode file refer to by number.
#pragma once

#include <map>
#include <vector>

#include "formats/mlir/cursor.h"
#include "formats/mlir/program.h"

namespace planish::mlir {

enum SectionId { kStrings, kDialects, kEntries, kEntryOffsets, kOperations, kProperties = 8 };

// The versions of the bytecode that changed what we read.
enum Version {
  kDialectVersions = 1,
  kRegionSections,
  kUseListOrders,
  kOptionalLocations,
  kNativeProperties,
  kNewestVersion,
};

// Each lookup reports damage through the cursor.
class Tables {
 public:
  Tables(Cursor file, uint64_t version);

  Cursor Section(int id) const;
  // With its dialect: "vhlo.add_v1".
  std::string OpName(uint64_t index);
  Cursor Properties(uint64_t index);
  TensorType TypeAt(uint64_t index);
  std::shared_ptr<const Attribute> AttributeAt(uint64_t index, int depth = 0);

 private:
  struct Entry {
    // Empty for one that is written as text.
    absl::string_view dialect;
    absl::string_view bytes;
  };

  void ReadStrings();
  void ReadDialects(uint64_t version);
  void ReadEntries();
  template <typename T>
  T At(const std::vector<T>& list, uint64_t index) {
    return file_.Require(index < list.size()) ? list[index] : T();
  }
  DType ElementTypeAt(uint64_t index, bool may_be_complex = true);
  Attribute DecodeAttribute(const Entry& entry, int depth);
  Tensor DecodeElements(const TensorType& type, absl::string_view bytes);

  Cursor file_;
  std::map<int, Cursor> sections_;
  std::vector<absl::string_view> strings_;
  std::vector<absl::string_view> dialects_;
  std::vector<std::pair<absl::string_view, absl::string_view>> op_names_;
  std::vector<absl::string_view> properties_;
  std::vector<Entry> attributes_;
  std::vector<Entry> types_;
  std::map<uint64_t, std::shared_ptr<const Attribute>> decoded_;
};

}  // namespace planish::mlir
