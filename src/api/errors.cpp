#include "api/errors.h"

#include <new>

#include "support/failure.h"
#include "support/text.h"

namespace mlc {
namespace {

ErrorType error_type_of(Cause cause) {
  switch (cause) {
    case Cause::ExpectedLeftBracket:
      return ErrorType::ParseExpectedLeftBracket;
    case Cause::ExpectedRightBracket:
      return ErrorType::ParseExpectedRightBracket;
    case Cause::ExpectedArrow:
      return ErrorType::ParseExpectedArrow;
    case Cause::ExpectedComma:
      return ErrorType::ParseExpectedComma;
    case Cause::ExpectedLabel:
      return ErrorType::ParseExpectedDimensionList;
    case Cause::InvalidExpression:
      return ErrorType::ParseInvalidExpression;
    case Cause::TooFewInputs:
      return ErrorType::EinsumNotEnoughInputTensors;
    case Cause::TooManyInputs:
      return ErrorType::EinsumTooManyInputTensors;
    case Cause::WrongShape:
      return ErrorType::ExecuteWrongDimension;
    case Cause::WrongType:
      return ErrorType::WrongType;
    case Cause::UnknownName:
      return ErrorType::UnknownName;
    case Cause::InvalidProgram:
      return ErrorType::InvalidProgram;
    case Cause::OutOfBounds:
      return ErrorType::OutOfBounds;
    case Cause::IllegalSchedule:
      return ErrorType::IllegalSchedule;
    case Cause::InvalidOption:
    case Cause::UnreadableFile:
      return ErrorType::InvalidArgument;
    case Cause::LimitExceeded:
      return ErrorType::LimitExceeded;
    case Cause::OutOfMemory:
      return ErrorType::OutOfMemory;
    case Cause::WriteFailed:
      break;  // The library writes no files.
  }
  return ErrorType::Internal;
}

/// Passes std::bad_alloc on, whether it is the exception or comes of copying the message.
Error translate_current_exception() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return {refusal.type(), refusal.what()};
  } catch (const Failure& failure) {
    return {error_type_of(failure.cause()), failure.what()};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& bug) {
    return {ErrorType::Internal, concat(bug.what(), " (this is a bug in mlc)")};
  }
}

}  // namespace

Error current_error() noexcept {
  try {
    return translate_current_exception();
  } catch (const std::bad_alloc&) {
    return {ErrorType::OutOfMemory, "out of memory"};  // Short enough for a string not to allocate.
  }
}

}  // namespace mlc
