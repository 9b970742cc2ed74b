#include "io/array_opener.h"

#include <unistd.h>

#include <filesystem>

#include "io/npy.h"
#include "io/pytorch.h"
#include "support/text.h"

namespace mlc {
namespace {

struct ArrayName {
  std::string path;
  std::optional<std::string> key;
};

/// Both a path and a key may hold a colon, so the path is the longest part that names a file.
ArrayName split_key(const std::string& name) {
  for (size_t end = name.size(); end != std::string::npos && end > 0; end = name.rfind(':', end - 1)) {
    const std::string path = name.substr(0, end);
    if (access(path.c_str(), F_OK) != 0) continue;
    return end == name.size() ? ArrayName{path} : ArrayName{path, name.substr(end + 1)};
  }
  return {name};
}

[[noreturn]] void throw_key_for_npy() { throw_unreadable("a .npy file holds one array, and takes no key"); }

}  // namespace

ArrayFile ArrayOpener::open(const std::string& name) {
  const ArrayName parts = split_key(name);
  return open_in(parts.path, parts.key);
}

std::vector<ArrayFile> ArrayOpener::open_all(const std::string& name) {
  const ArrayName parts = split_key(name);
  if (parts.key != "*") return {open_in(parts.path, parts.key)};
  while_reading(name, [&] {
    if (read(parts.path)) throw_key_for_npy();
    if (archives_.at(parts.path).keys().empty()) throw_unreadable("the archive holds nothing");
  });
  const Archive& archive = archives_.at(parts.path);
  if (archive.contains("*")) return {open_in(parts.path, parts.key)};
  std::vector<ArrayFile> files;
  for (const std::string& key : archive.keys()) files.push_back(open_in(parts.path, key));
  return files;
}

std::optional<Stored> ArrayOpener::read(const std::string& path) {
  if (archives_.contains(path)) return std::nullopt;
  if (std::error_code ignored; std::filesystem::is_character_file(path, ignored))
    throw_unreadable("it is a device, and may never end");
  const SharedBytes bytes = read_file(path);
  if (bytes.view.empty()) throw_unreadable("the file is empty");
  if (looks_like_npy(bytes.view)) return stored_plainly(bytes);
  archives_.try_emplace(path, path, bytes);
  return std::nullopt;
}

ArrayFile ArrayOpener::open_in(const std::string& path, const std::optional<std::string>& key) {
  const std::string name = key ? concat(path, ':', *key) : path;
  return while_reading(name, [&] {
    const std::optional<Stored> npy = read(path);
    if (npy && key) throw_key_for_npy();
    ArrayFile file = npy ? open_npy_content(name, *npy) : archives_.at(path).open(name, key);
    const bool is_untyped = file.header.element.is_bfloat16 && (npy || archives_.at(path).is_from_numpy());
    if (!is_untyped || stated_ == DType::BFloat16) return file;
    throw_unreadable(
        "its elements ('V2') are untyped pairs of bytes, which is how NumPy saves bfloat16; if they are "
        "that, "
        "give mlc einsum --dtype bf16, or save them as safetensors, which records the type");
  });
}

bool is_raw_input(const std::string& name) { return is_raw_name(name) && !split_key(name).key; }

ArrayFile open_raw_array(const std::string& name, DType dtype, const std::optional<Shape>& shape) {
  // PyTorch's files are often called pytorch_model.bin, and no sizes would help with those.
  if (!shape) {
    if (std::error_code ignored; std::filesystem::is_regular_file(name, ignored))
      while_reading(name, [&] { refuse_if_pytorch(read_file(name).view); });
    throw Failure(Cause::InvalidOption, concat("the raw file '", name, "' needs --dims or --shapes"));
  }
  return while_reading(name, [&] {
    ArrayFile file{name, {element_type_of(dtype), *shape}, stored_plainly(read_file(name))};
    if (file.content.size == file.header.data_bytes()) return file;
    refuse_if_pytorch(file.content.bytes.view);
    throw Failure(Cause::WrongShape,
                  concat("it has ", file.content.size, " bytes, but ", name_of(dtype), " of shape ",
                         format_shape(*shape), " takes ", file.header.data_bytes(),
                         looks_like_npy(file.content.bytes.view) ? "; it looks like a .npy file" : ""));
  });
}

}  // namespace mlc
