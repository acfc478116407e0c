// nanobind, with its conversions for the standard library. Every file must see the same casters.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <string>

#include "absl/strings/string_view.h"

namespace nb = nanobind;

// Replaces nanobind's own, which takes only valid UTF-8. Paths, names and the elements of string
// tensors are any bytes, and those that are not UTF-8 travel in a str as os.fsdecode has them.
template <>
struct nb::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, io_name("str | bytes", "str"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded =
        isinstance<str>(source)
            ? steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"))
            : borrow(source);
    if (!encoded.is_valid() || !isinstance<bytes>(encoded)) {
      PyErr_Clear();
      return false;
    }
    const auto text = borrow<bytes>(encoded);
    value.assign(text.c_str(), text.size());
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  }
};

namespace planish::python {

using nb::literals::operator""_a;  // NOLINT(misc-unused-using-decls)

inline nb::bytes ToBytes(absl::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

}  // namespace planish::python
