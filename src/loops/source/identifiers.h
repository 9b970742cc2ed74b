#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace mlc::ir {

/// The name itself if C++ and CUDA allow it, or else a similar one that is no keyword and cannot be a macro.
std::string to_identifier(std::string_view name);

/// Gives the names of one source file distinct identifiers.
class Identifiers {
 public:
  const std::string& of_array(const std::string& name) { return look_up(arrays_, name); }
  const std::string& of_variable(const std::string& name) { return look_up(variables_, name); }
  /// One that nothing else has.
  std::string fresh(std::string_view wish);

 private:
  using Table = std::map<std::string, std::string>;

  const std::string& look_up(Table& table, const std::string& name);

  Table arrays_;
  Table variables_;
  std::set<std::string> taken_;
};

}  // namespace mlc::ir
