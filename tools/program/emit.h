#pragma once

#include "program/request.h"

namespace mlc::cli {

/// Prints the program in the form that the request names, or writes it to a file. Throws Failure.
void emit(const Request& request);

}  // namespace mlc::cli
