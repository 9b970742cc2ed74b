#include "io/archive.h"

#include <algorithm>

#include "io/extension.h"
#include "io/pytorch.h"
#include "support/suggest.h"
#include "support/text.h"

namespace mlc {
namespace {

constexpr size_t kMostListedKeys = 12;

std::variant<ZipArchive, Safetensors> read_members(std::string_view path, const SharedBytes& bytes) {
  if (looks_like_safetensors(bytes.view)) return Safetensors(bytes);
  refuse_if_pytorch(bytes.view);
  if (looks_like_zip(bytes.view)) return ZipArchive(bytes);
  if (bytes.view.starts_with("version https://git-lfs"))
    throw_unreadable("it is only a pointer to the file; 'git lfs pull' fetches that");
  // Its reader tells best what is wrong with it.
  if (has_extension(path, ".safetensors")) return Safetensors(bytes);
  throw_unreadable(
      "it is neither .npy nor .npz nor safetensors, and raw data needs a name that ends in .bin");
}

std::string list_keys(std::vector<std::string> keys) {
  if (keys.empty()) return "nothing";
  const bool cut = keys.size() > kMostListedKeys;
  if (cut) keys.resize(kMostListedKeys);
  return join(keys, ", ", [](const std::string& key) { return shorten(key, 200); }) + (cut ? ", ..." : "");
}

std::string advice_on_missing(const std::string& key, const std::vector<std::string>& keys) {
  constexpr size_t kNearKeys = 5;
  if (keys.size() <= kMostListedKeys) return "it holds " + list_keys(keys) + suggest_if_misspelled(key, keys);
  return concat("the nearest of its ", keys.size(), " keys are ",
                list_keys(nearest_words(key, keys, kNearKeys)));
}

}  // namespace

Archive::Archive(std::string_view path, const SharedBytes& bytes) : members_(read_members(path, bytes)) {}

const std::vector<std::string>& Archive::member_names() const {
  return std::visit([](const auto& members) -> const auto& { return members.names(); }, members_);
}

std::vector<std::string> Archive::keys() const {
  std::vector<std::string> keys = member_names();
  for (std::string& key : keys) {
    if (is_from_numpy() && key.ends_with(".npy")) key.resize(key.rfind('.'));
  }
  return keys;
}

std::optional<std::string> Archive::member_for(const std::string& key) const {
  for (const std::string& name : {is_from_numpy() ? key + ".npy" : key, key}) {
    if (std::visit([&](const auto& members) { return members.contains(name); }, members_)) return name;
  }
  return std::nullopt;
}

std::string Archive::find_member(const std::optional<std::string>& key) const {
  if (!key) {
    if (member_names().size() == 1) return member_names().front();
    throw_unreadable(concat("name one array as FILE.", is_from_numpy() ? "npz" : "safetensors",
                            ":KEY; the archive holds ", list_keys(keys())));
  }
  if (const std::optional<std::string> member = member_for(*key)) return *member;
  throw_unreadable(concat("the archive has no array '", *key, "'; ", advice_on_missing(*key, keys())));
}

ArrayFile Archive::open(const std::string& name, const std::optional<std::string>& key) const {
  const std::string member = find_member(key);
  if (const auto* zip = std::get_if<ZipArchive>(&members_))
    return open_npy_content(name, zip->member(member));
  const auto& tensors = std::get<Safetensors>(members_);
  return {name, tensors.header(member), tensors.elements(member)};
}

}  // namespace mlc
