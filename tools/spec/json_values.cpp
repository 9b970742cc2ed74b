#include "spec/json_values.h"

#include <algorithm>

#include "spec/values.h"
#include "support/suggest.h"

namespace mlc::cli {

bool has_key(const Json& object, const char* key) { return object.contains(key) && !object[key].is_null(); }

void throw_expected(std::string_view expected, const Json& value) {
  throw_bad_value(concat("expected ", expected, ", not ", quote(value.dump())));
}

void check_object_keys(const Json& object, const std::vector<std::string>& known) {
  if (!object.is_object()) throw_expected("an object in { }", object);
  for (const auto& item : object.items()) {
    if (std::ranges::count(known, item.key()) > 0) continue;
    throw_bad_value(concat("unknown key ", quote(item.key()), suggest_if_misspelled(item.key(), known)));
  }
}

std::string text_of(const Json& value) {
  if (value.is_structured()) throw_expected("a single value", value);
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace mlc::cli
