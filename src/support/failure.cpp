#include "support/failure.h"

#include <string_view>

#include "support/text.h"

namespace mlc {

void throw_internal_error(const char* expectation, const char* file, unsigned line) {
  const std::string_view path = file;
  throw std::logic_error(concat("internal error at ", path.substr(path.rfind('/') + 1), ":", line,
                                ": expected that ", expectation));
}

}  // namespace mlc
