#include "api/arguments.h"

#include "support/failure.h"
#include "support/text.h"

namespace mlc {

Touch to_touch(UnaryType type) {
  switch (type) {
    case UnaryType::None:
    case UnaryType::Identity:
      return Touch::None;
    case UnaryType::Zero:
      return Touch::Zero;
    case UnaryType::ReLU:
      return Touch::Relu;
  }
  throw Failure(Cause::InvalidOption,
                concat("there is no UnaryType with the value ", static_cast<int>(type)));
}

}  // namespace mlc
