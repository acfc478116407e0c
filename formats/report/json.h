// JSON reports. The library behind them is slow to compile, so only json.cc includes it.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>
#include <vector>

namespace planish {

class Json {
 public:
  using Members = std::vector<std::pair<std::string, Json>>;

  // NOLINTBEGIN(google-explicit-constructor): a Json is any one of these.
  Json(std::nullptr_t);
  Json(bool value);
  Json(int value) : Json(int64_t{value}) {}
  Json(int64_t value);
  Json(double value);
  Json(const std::string& value);
  Json(const char* value) : Json(std::string(value)) {}
  // NOLINTEND(google-explicit-constructor)

  static Json Array(const std::vector<Json>& items);
  static Json Object(const Members& members);

  template <typename Range>
  static Json ArrayOf(const Range& items) {
    return Array(std::vector<Json>(items.begin(), items.end()));
  }
  template <typename Map>
  static Json ObjectOf(const Map& members) {
    return Object({members.begin(), members.end()});
  }

  // Ends in a newline. Bytes that are not UTF-8 become U+FFFD.
  std::string ToString() const;
  // Without any white space.
  std::string ToLine() const;

 private:
  explicit Json(std::shared_ptr<const nlohmann::ordered_json> value) : value_(std::move(value)) {}

  std::shared_ptr<const nlohmann::ordered_json> value_;
};

}  // namespace planish
