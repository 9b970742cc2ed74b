#include "io/pytorch.h"

#include <algorithm>

#include "io/zip.h"

namespace mlc {
namespace {

/// Before version 1.6, a file began with this number, pickled by any protocol.
bool is_old_checkpoint(std::string_view bytes) {
  constexpr std::string_view kMagicNumber = "\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19";
  return bytes.starts_with('\x80') && bytes.substr(0, 32).find(kMagicNumber) != std::string_view::npos;
}

bool is_zipped_checkpoint(std::string_view bytes) {
  if (!looks_like_zip(bytes)) return false;
  const ZipArchive archive({bytes});
  return std::ranges::any_of(archive.names(), [](const std::string& name) {
    return name == "data.pkl" || name.ends_with("/data.pkl");
  });
}

}  // namespace

void refuse_if_pytorch(std::string_view bytes) {
  if (!is_old_checkpoint(bytes) && !is_zipped_checkpoint(bytes)) return;
  throw_unreadable(
      "it is a PyTorch file, and mlc never unpickles. Load it with torch.load, and save it in one of these "
      "ways:\n"
      "  safetensors.torch.save_file({k: v.contiguous().clone() for k, v in state_dict.items()}, "
      "\"weights.safetensors\")\n"
      "  numpy.save(\"tensor.npy\", tensor.detach().cpu().float().numpy())");
}

}  // namespace mlc
