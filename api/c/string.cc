// TF_TString. TensorFlow's headers handle it inline too, so its layout and its use of malloc are
// fixed. The lowest two bits tell which of the forms below it has; the rest of that field is its
// size.

#include <cstdlib>
#include <cstring>

#include "planish/c_api.h"

namespace {

struct Small {
  uint8_t tagged_size;
  char text[sizeof(TF_TString) - 1];
};

struct Large {
  size_t tagged_size;
  size_t capacity;
  char* text;
};

struct Offset {
  uint32_t tagged_size;
  // Where the text starts, counted from the string's own address.
  uint32_t offset;
};

struct View {
  size_t tagged_size;
  const char* text;
};

// A zero follows the text.
constexpr size_t kSmallCapacity = sizeof(Small::text) - 1;

template <typename Form>
Form As(const TF_TString* string) {
  Form form;
  std::memcpy(&form, string, sizeof form);
  return form;
}

template <typename Form>
void Replace(TF_TString* string, const Form& form) {
  TF_StringDealloc(string);
  std::memcpy(string, &form, sizeof form);
}

}  // namespace

void TF_StringInit(TF_TString* string) { *string = {}; }

void TF_StringDealloc(TF_TString* string) {
  if (TF_StringGetType(string) == TF_TSTR_LARGE) std::free(As<Large>(string).text);
  TF_StringInit(string);
}

void TF_StringCopy(TF_TString* string, const char* bytes, size_t size) {
  if (size <= kSmallCapacity) {
    Small small = {static_cast<uint8_t>(size << 2 | TF_TSTR_SMALL)};
    if (size > 0) std::memcpy(small.text, bytes, size);
    return Replace(string, small);
  }
  auto* text = static_cast<char*>(std::malloc(size + 1));
  if (text == nullptr) return TF_StringDealloc(string);
  std::memcpy(text, bytes, size);
  text[size] = '\0';
  Replace(string, Large{size << 2 | TF_TSTR_LARGE, size, text});
}

void TF_StringAssignView(TF_TString* string, const char* bytes, size_t size) {
  Replace(string, View{size << 2 | TF_TSTR_VIEW, bytes});
}

TF_TString_Type TF_StringGetType(const TF_TString* string) {
  return static_cast<TF_TString_Type>(As<Small>(string).tagged_size & 3);
}

const char* TF_StringGetDataPointer(const TF_TString* string) {
  const char* start = reinterpret_cast<const char*>(string);
  const TF_TString_Type type = TF_StringGetType(string);
  if (type == TF_TSTR_SMALL) return start + offsetof(Small, text);
  if (type == TF_TSTR_OFFSET) return start + As<Offset>(string).offset;
  return type == TF_TSTR_LARGE ? As<Large>(string).text : As<View>(string).text;
}

size_t TF_StringGetSize(const TF_TString* string) {
  const TF_TString_Type type = TF_StringGetType(string);
  if (type == TF_TSTR_SMALL) return As<Small>(string).tagged_size >> 2;
  return (type == TF_TSTR_OFFSET ? As<Offset>(string).tagged_size : As<View>(string).tagged_size) >>
         2;
}

size_t TF_StringGetCapacity(const TF_TString* string) {
  const TF_TString_Type type = TF_StringGetType(string);
  if (type == TF_TSTR_SMALL) return kSmallCapacity;
  return type == TF_TSTR_LARGE ? As<Large>(string).capacity : 0;
}
