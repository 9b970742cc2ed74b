#pragma once

#include <span>
#include <string_view>

#include "command.h"
#include "op/machine.h"
#include "spec/spec.h"

namespace mlc::cli {

/// An option of `mlc einsum`, which is also a key of a spec.
struct Setting {
  Option option;
  /// Throws Failure.
  void (*apply)(Spec& spec, std::string_view text);
};

std::span<const Setting> all_settings();

/// Null if there is none of that name.
const Setting* find_setting(std::string_view name);

/// Overrides the spec with those of the arguments that are settings. Throws Failure.
void apply_options(const Arguments& arguments, Spec& spec);

int default_threads();

/// The profile, target and threads that the spec asks for, or their defaults. Throws Failure.
Machine machine_of(const Spec& spec);

/// Where a spec that emits source puts it; "-" is stdout. Throws Failure.
std::string emitted_file(const Spec& spec);

}  // namespace mlc::cli
