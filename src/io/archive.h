#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "io/array_file.h"
#include "io/safetensors.h"
#include "io/zip.h"

namespace mlc {

/// A file of arrays by key: .npz or safetensors. All but the accessors throw Failure.
class Archive {
 public:
  /// The content tells the format. The path only serves to word the refusal of other content.
  Archive(std::string_view path, const SharedBytes& bytes);

  /// In the order of the file.
  std::vector<std::string> keys() const;
  bool contains(const std::string& key) const { return member_for(key).has_value(); }
  bool is_from_numpy() const { return std::holds_alternative<ZipArchive>(members_); }

  /// An archive of one array needs no key. `name` is what messages call the array.
  ArrayFile open(const std::string& name, const std::optional<std::string>& key) const;

 private:
  const std::vector<std::string>& member_names() const;
  std::optional<std::string> member_for(const std::string& key) const;
  std::string find_member(const std::optional<std::string>& key) const;

  std::variant<ZipArchive, Safetensors> members_;
};

}  // namespace mlc
