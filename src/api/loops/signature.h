#pragma once

#include <vector>

#include "api/loops/views.h"
#include "support/buffer.h"

namespace mlc::loops::detail {

/// The inputs and outputs of a program without symbols, against which a caller's arguments are checked.
class Signature {
 public:
  /// The data of one run, in the program's order. Some of it may lie in copies.
  struct Call {
    std::vector<void*> pointers;
    Layout layout;
    std::vector<Buffer> copies;
  };

  explicit Signature(const ir::Program& program);

  /// Copies the inputs that overlap an output. Throws for arguments that do not fit.
  Call match(const std::vector<Argument>& arguments) const;

  /// Moves each view's pointer from its first element to its lowest, as `program_for` wants it.
  void point_at_lowest_elements(Call& call) const;

  /// Evaluates on copies of the outputs, so that a failure leaves them as they were.
  void evaluate(const ir::Program& program, const std::vector<Argument>& arguments) const;

 private:
  struct Parameter {
    ir::Array array;
    int64_t count = 0;

    int64_t bytes() const { return count * bytes_of(array.type); }
    bool is_output() const { return array.role == ir::Array::Role::Output; }
  };

  size_t number_of(std::string_view tensor) const;
  static void check(const Parameter& parameter, const Memory& memory);
  /// Absent for row-major.
  static std::optional<Strides> strides_of(const Parameter& parameter, const Memory& memory);
  Strides strides_in(const Call& call, size_t number) const;
  bool may_overlap(const Call& call, size_t one, size_t other) const;
  void copy(size_t number, const Call& from, const Call& to) const;
  /// The copy is row-major.
  void move_to_copy(size_t number, Call& call) const;

  /// The inputs come first.
  std::vector<Parameter> parameters_;
};

}  // namespace mlc::loops::detail
