#pragma once

#include <set>
#include <string>

#include "loops/source/identifiers.h"
#include "loops/source/source.h"
#include "support/source_text.h"

namespace mlc::ir {

enum class Language : uint8_t { Cpp, Cuda };

/// What the functions of one file share: the identifiers, and the small functions in namespace `op` that give
/// the IR's operations their exact meaning.
class SourceFile {
 public:
  explicit SourceFile(Language language) : language_(language) {}

  Language language() const { return language_; }
  Identifiers& identifiers() { return identifiers_; }

  /// Notes that the file needs this helper, and returns its qualified name.
  std::string helper(const std::string& name);
  /// The includes and the helpers that were asked for.
  std::string preamble() const;

 private:
  Language language_;
  Identifiers identifiers_;
  std::set<std::string, std::less<>> helpers_;
};

/// Gives the text of a function of this name that runs a simplified program without initial values.
using WriteFunction = std::string(SourceFile& file, const Program& program, const std::string& name);

/// The preamble, the functions, and the `main` that the options ask for.
std::string write_whole_file(Language language, const Program& program, const SourceOptions& options,
                             WriteFunction* write_function);

}  // namespace mlc::ir
