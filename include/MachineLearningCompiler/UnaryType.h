#pragma once

namespace mlc {

/// What a touch does to each element of the output. None and Identity both leave it as it is.
enum class UnaryType { None = 0, Zero = 1, ReLU = 2, Identity = 3 };

}  // namespace mlc
