#include "formats/report/json.h"

#include <nlohmann/json.hpp>

namespace planish {

using Tree = nlohmann::ordered_json;

Json::Json(std::nullptr_t) : value_(std::make_shared<Tree>()) {}
Json::Json(bool value) : value_(std::make_shared<Tree>(value)) {}
Json::Json(int64_t value) : value_(std::make_shared<Tree>(value)) {}
Json::Json(double value) : value_(std::make_shared<Tree>(value)) {}
Json::Json(const std::string& value) : value_(std::make_shared<Tree>(value)) {}

Json Json::Array(const std::vector<Json>& items) {
  auto array = std::make_shared<Tree>(Tree::value_t::array);
  for (const Json& item : items) array->push_back(*item.value_);
  return Json(std::move(array));
}

Json Json::Object(const Members& members) {
  auto object = std::make_shared<Tree>(Tree::value_t::object);
  for (const auto& [key, member] : members) (*object)[key] = *member.value_;
  return Json(std::move(object));
}

std::string Json::ToLine() const {
  return value_->dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

std::string Json::ToString() const {
  return value_->dump(2, ' ', /*ensure_ascii=*/false, Tree::error_handler_t::replace) + "\n";
}

}  // namespace planish
