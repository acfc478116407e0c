// The entries of a SavedModel's folder.
#pragma once

#include <array>

namespace planish {

inline constexpr char kSavedModelGraph[] = "saved_model.pb";

// The graph comes first.
inline constexpr std::array<const char*, 8> kSavedModelParts = {
    kSavedModelGraph, "saved_model.pbtxt", "variables",        "assets", "assets.extra",
    "debug",          "fingerprint.pb",    "keras_metadata.pb"};

}  // namespace planish
