// A zip archive ends with a record that points to its directory, whose entries point to the members. Where a
// number outgrows its field, the field is all ones and a zip64 record holds the number.

#include "io/zip.h"

#include <algorithm>
#include <utility>

#include "support/text.h"

namespace mlc {
namespace {

constexpr std::string_view kMemberSignature = "PK\3\4";
constexpr std::string_view kEntrySignature = "PK\1\2";
constexpr std::string_view kEndSignature = "PK\5\6";
constexpr std::string_view kZip64EndSignature = "PK\6\6";
constexpr std::string_view kZip64LocatorSignature = "PK\6\7";

[[noreturn]] void throw_damaged_archive() { throw_unreadable("the zip archive is damaged or cut short"); }

/// Takes the fields of a record in turn, and never reads past the end.
class Fields {
 public:
  explicit Fields(std::string_view bytes, uint64_t offset = 0) : rest_(bytes) { take(offset); }

  bool empty() const { return rest_.empty(); }
  uint64_t number(size_t bytes) { return little_endian(take(bytes)); }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) throw_damaged_archive();
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  void expect(std::string_view signature) {
    if (take(signature.size()) != signature) throw_damaged_archive();
  }

 private:
  std::string_view rest_;
};

size_t find_end_record(std::string_view archive) {
  constexpr size_t kRecordBytes = 22;
  constexpr size_t kLongestComment = 0xFFFF;
  if (archive.size() < kRecordBytes) throw_damaged_archive();
  const size_t tail = archive.size() - std::min(archive.size(), kRecordBytes + kLongestComment);
  const size_t found = archive.substr(tail).rfind(kEndSignature, archive.size() - tail - kRecordBytes);
  if (found == std::string_view::npos) throw_damaged_archive();
  return tail + found;
}

std::string_view zip64_directory(std::string_view archive, Fields locator) {
  locator.take(8);  // Signature and disk.
  Fields end(archive, locator.number(8));
  end.expect(kZip64EndSignature);
  end.take(36);  // Record size, versions, disks and counts of entries.
  const uint64_t size = end.number(8);
  return Fields(archive, end.number(8)).take(size);
}

std::string_view find_directory(std::string_view archive) {
  constexpr size_t kLocatorBytes = 20;
  const size_t end_offset = find_end_record(archive);
  if (end_offset >= kLocatorBytes) {
    const std::string_view locator = archive.substr(end_offset - kLocatorBytes);
    if (locator.starts_with(kZip64LocatorSignature)) return zip64_directory(archive, Fields(locator));
  }
  Fields end(archive, end_offset);
  end.take(12);  // Signature, disks and counts of entries.
  const uint64_t size = end.number(4);
  return Fields(archive, end.number(4)).take(size);
}

void read_zip64_numbers(Fields extras, ZipArchive::Entry& entry) {
  constexpr uint64_t kZip64Tag = 1;
  constexpr uint64_t kOutgrown = 0xFFFFFFFF;
  while (!extras.empty()) {
    const uint64_t tag = extras.number(2);
    Fields numbers(extras.take(extras.number(2)));
    if (tag != kZip64Tag) continue;
    for (uint64_t* field : {&entry.size, &entry.packed_size, &entry.header_offset}) {
      if (*field == kOutgrown) *field = numbers.number(8);
    }
  }
}

std::pair<std::string, ZipArchive::Entry> read_entry(Fields& directory) {
  ZipArchive::Entry entry;
  directory.expect(kEntrySignature);
  directory.take(4);  // Versions.
  entry.flags = directory.number(2);
  entry.method = directory.number(2);
  directory.take(4);  // Time and date.
  entry.crc = directory.number(4);
  entry.packed_size = directory.number(4);
  entry.size = directory.number(4);
  const uint64_t name_bytes = directory.number(2);
  const uint64_t extra_bytes = directory.number(2);
  const uint64_t comment_bytes = directory.number(2);
  directory.take(8);  // Disk and attributes.
  entry.header_offset = directory.number(4);
  const std::string name(directory.take(name_bytes));
  read_zip64_numbers(Fields(directory.take(extra_bytes)), entry);
  directory.take(comment_bytes);
  return {name, entry};
}

std::string_view packed_content(std::string_view archive, const ZipArchive::Entry& entry) {
  Fields member(archive, entry.header_offset);
  member.expect(kMemberSignature);
  member.take(22);  // What the directory told already.
  const uint64_t name_bytes = member.number(2);
  member.take(name_bytes + member.number(2));
  return member.take(entry.packed_size);
}

}  // namespace

bool looks_like_zip(std::string_view bytes) {
  return bytes.starts_with(kMemberSignature) || bytes.starts_with(kEndSignature);
}

ZipArchive::ZipArchive(SharedBytes bytes) : bytes_(std::move(bytes)) {
  for (Fields directory(find_directory(bytes_.view)); !directory.empty();) {
    const auto [name, entry] = read_entry(directory);
    // Of two with one name the later counts, as it does for NumPy.
    if (entries_.insert_or_assign(name, entry).second) names_.push_back(name);
  }
}

Stored ZipArchive::member(const std::string& name) const {
  constexpr uint64_t kEncryptedFlag = 1;
  constexpr uint64_t kStored = 0;
  constexpr uint64_t kDeflated = 8;
  constexpr uint64_t kBestDeflateRatio = 1032;

  const Entry& entry = entries_.at(name);
  if ((entry.flags & kEncryptedFlag) != 0) throw_unreadable("the zip archive is encrypted");
  if (entry.method != kStored && entry.method != kDeflated) {
    throw_unreadable(concat("it is compressed by zip method ", entry.method,
                            "; only stored and deflated arrays are read, as NumPy writes them"));
  }
  const std::string_view packed = packed_content(bytes_.view, entry);
  const bool deflated = entry.method == kDeflated;
  if (deflated ? entry.size / kBestDeflateRatio > packed.size() : entry.size != packed.size()) {
    throw_damaged_archive();
  }
  return {.bytes = {packed, bytes_.owner},
          .size = static_cast<int64_t>(entry.size),
          .deflated = deflated,
          .crc = static_cast<uint32_t>(entry.crc)};
}

}  // namespace mlc
