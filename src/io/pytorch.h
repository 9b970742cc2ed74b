#pragma once

#include <string_view>

namespace mlc {

/// Throws Failure, with advice, if torch.save wrote these bytes. They hold a pickle, which only Python can
/// run.
void refuse_if_pytorch(std::string_view bytes);

}  // namespace mlc
