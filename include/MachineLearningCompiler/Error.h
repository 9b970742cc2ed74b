#pragma once

#include <string>

namespace mlc {

/// The numbers never change. Later versions may add types, so give a switch a default.
enum class ErrorType {
  None = 0,

  // The text of the expression.
  ParseExpectedLeftBracket = 100,
  ParseExpectedRightBracket = 101,
  ParseExpectedArrow = 102,
  ParseExpectedComma = 103,
  ParseExpectedDimensionList = 104,
  /// Any other fault in the text, such as an output label that no operand has.
  ParseInvalidExpression = 105,
  ExpectedSingleContraction = 106,

  // The other arguments.
  EinsumNotEnoughInputTensors = 200,
  EinsumTooManyInputTensors = 201,
  EinsumNullPtrAsInputTensor = 202,
  TensorExpected2DTensor = 203,
  /// A shape does not fit the expression, another shape, or the shape that was compiled for.
  ExecuteWrongDimension = 204,
  /// Null data, unusable strides, or an option that is out of range.
  InvalidArgument = 205,

  // Resources.
  /// More operands, axes or elements than mlc handles.
  LimitExceeded = 300,
  /// The system has too little memory, or the job does not fit its memory limit.
  OutOfMemory = 301,

  // Loop nests.
  /// An operation, an index, a store or an argument has a type that does not fit.
  WrongType = 400,
  /// No tensor, loop or size has this name.
  UnknownName = 401,
  /// Any other fault in a nest, such as two tensors of one name, or a store to an input.
  InvalidProgram = 402,
  /// An access leaves its tensor.
  OutOfBounds = 403,
  /// A step of a schedule would change the result, or does not apply to these loops.
  IllegalSchedule = 404,

  /// A bug in mlc.
  Internal = 900,

  // Never returned. They let programs compile that were written for Integer-Ctrl/machine-learning-compilers.
  Undefined = 1000,
  ParseNotAllowedToParseAgain = 1001,
  ParseUndefinedNode = 1002,
  EinsumInvalidRoot = 1003,
  ExecuteWrongDType = 1004,
  ExecuteWrongPrimitive = 1005,
  ExecuteWrongFirstTouchPrimitive = 1006,
  ExecuteFirstTouchPrimitive = ExecuteWrongFirstTouchPrimitive,
  ExecuteWrongMainPrimitive = 1007,
  ExecuteWrongLastTouchPrimitive = 1008,
  ExecuteTypeNotSupported = 1009,
  ExecuteInvalidPrimitiveConfiguration = 1010,
  ExecuteInvalidFirstTouchConfiguration = 1011,
  ExecuteInvalidMainConfiguration = 1012,
  ExecuteInvalidLastTouchConfiguration = 1013,
  ExecuteInvalidExecutionOrder = 1014,
  ExecuteInvalidStrides = 1015,
  ExecuteKDimensionMustNotBeShared = 1016,
  ExecuteSharedRequiredForParallelExecution = 1017,
};

/// The outcome of an operation. One that fails leaves its output as it was.
struct Error {
  ErrorType type = ErrorType::None;
  /// Names the cause, for people to read. Empty on success.
  std::string message;

  bool ok() const { return type == ErrorType::None; }
};

}  // namespace mlc
