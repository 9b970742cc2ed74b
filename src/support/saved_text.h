#pragma once

#include <string>
#include <string_view>

namespace mlc {

/// Takes UTF-8 or UTF-16, and drops a byte order mark. Throws Failure.
std::string decode_to_utf8(std::string_view saved);

/// Turns JSON as editors save it into strict JSON in UTF-8, on the same lines. It takes UTF-16 and byte order
/// marks, comments, and a comma before a closing bracket. Throws Failure, also for a repeated key.
std::string to_strict_json(std::string_view saved);

}  // namespace mlc
