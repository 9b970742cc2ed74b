// Slow to compile: include it only where JSON is read.

#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "support/read_file.h"
#include "support/saved_text.h"
#include "support/text.h"

namespace mlc {

using Json = nlohmann::json;

/// Reads JSON as people save it. Throws Failure.
inline Json parse_json(std::string_view saved) {
  const std::string text = to_strict_json(saved);
  if (trim(text).empty()) throw_unreadable("it is empty");
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    // Less the library's error number and the text that it quotes, which may be huge.
    std::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    message = message.substr(0, std::min<size_t>(message.find("; last read"), 200));
    throw_unreadable(concat("it is not valid JSON: ", message));
  }
}

}  // namespace mlc
