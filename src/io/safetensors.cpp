// A safetensors file is the header's length in eight bytes, the header and the data. The header is JSON:
//
//   {"__metadata__": {"format": "pt"}, "w": {"dtype": "F16", "shape": [2, 3], "data_offsets": [0, 12]}}
//
// The offsets count from the start of the data, which the tensors must cover without gap or overlap. Elements
// are little-endian and in C order, and need not be aligned.

#include "io/safetensors.h"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <utility>

#include "support/context.h"
#include "support/json.h"
#include "support/suggest.h"

namespace mlc {
namespace {

constexpr size_t kLengthBytes = 8;
constexpr uint64_t kLongestTensorHeader = 100'000'000;
constexpr std::string_view kMetadataKey = "__metadata__";

struct TensorType {
  std::string_view name;
  int bits;
  std::string_view for_numpy;  ///< Empty if we cannot read it.
};

constexpr auto kTensorTypes = std::to_array<TensorType>({
    {"BOOL", 8, "|b1"}, {"U8", 8, "|u1"},   {"I8", 8, "|i1"},   {"U16", 16, "<u2"},  {"I16", 16, "<i2"},
    {"U32", 32, "<u4"}, {"I32", 32, "<i4"}, {"U64", 64, "<u8"}, {"I64", 64, "<i8"},  {"F16", 16, "<f2"},
    {"F32", 32, "<f4"}, {"F64", 64, "<f8"}, {"C64", 64, "<c8"}, {"BF16", 16, "<V2"}, {"F4", 4},
    {"F6_E2M3", 6},     {"F6_E3M2", 6},     {"F8_E4M3", 8},     {"F8_E4M3FNUZ", 8},  {"F8_E5M2", 8},
    {"F8_E5M2FNUZ", 8}, {"F8_E8M0", 8},
});

/// Null for a type that the format has gained since.
const TensorType* find_tensor_type(std::string_view name) {
  for (const TensorType& type : kTensorTypes) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

std::string_view header_text(std::string_view file) {
  if (file.size() < kLengthBytes) throw_unreadable("the file is too short to have one");
  const uint64_t length = little_endian(file.substr(0, kLengthBytes));
  if (length > kLongestTensorHeader)
    throw_unreadable(concat("it claims ", length, " bytes, and the format allows ", kLongestTensorHeader));
  const std::string_view text = file.substr(kLengthBytes, length);
  if (text.size() < length)
    throw_unreadable(concat("it claims ", length, " bytes, but the file ends after ", text.size()));
  if (!text.starts_with('{')) throw_unreadable("it does not start with {");
  // The JSON library would take that for the end, and overlook what follows.
  if (text.find('\0') != std::string_view::npos) throw_unreadable("it has a zero byte");
  return text;
}

using VisitMember = std::function<void(const std::string& key, const Json& value)>;

/// Hands over the header's members as they are parsed, and keeps none: there may be a million.
void for_each_member(std::string_view text, const VisitMember& visit) {
  using Event = Json::parse_event_t;
  std::string key;
  std::set<std::string> outer_keys;
  std::set<std::string> inner_keys;
  parse_strict_json(text, [&](int depth, Event event, const Json& parsed) {
    if ((event == Event::object_start && depth > 1) || (event == Event::array_start && depth > 2))
      throw_unreadable(concat(quote(key), " is nested more deeply than the format allows"));
    if (event == Event::key) {
      const auto& name = parsed.get_ref<const std::string&>();
      if (!(depth == 1 ? outer_keys : inner_keys).insert(name).second)
        throw_unreadable(concat("the key ", quote(name), " stands twice"));
      if (depth == 1) key = name;
    }
    const bool ends_value = event == Event::value || event == Event::object_end || event == Event::array_end;
    if (depth != 1 || !ends_value) return true;
    with_context(quote(key), [&] { visit(key, parsed); });
    inner_keys.clear();
    return false;
  });
}

void check_metadata(const Json& metadata) {
  const auto is_string = [](const Json& value) { return value.is_string(); };
  if (metadata.is_null() ||
      (metadata.is_object() && std::all_of(metadata.begin(), metadata.end(), is_string)))
    return;
  throw_unreadable("it must be an object of strings");
}

std::vector<int64_t> counts_under(const char* key, const Json& tensor) {
  const auto is_count = [](const Json& value) {
    return value.is_number_unsigned() && value.get<uint64_t>() <= uint64_t{kMaxSize};
  };
  const auto list = tensor.find(key);
  if (list == tensor.end() || !list->is_array() || !std::all_of(list->begin(), list->end(), is_count))
    throw_unreadable(concat("its '", key, "' must be a list of whole numbers from 0 to 2^60"));
  return list->get<std::vector<int64_t>>();
}

void check_size(const Safetensors::Entry& entry) {
  const TensorType* type = find_tensor_type(entry.type);
  if (type == nullptr) return;
  const int64_t bits = checked_multiply(element_count(entry.shape), type->bits);
  const std::string content = concat(entry.type, " of shape ", shorten(format_shape(entry.shape), 60));
  if (bits % 8 != 0) throw_unreadable(concat(content, " does not fill whole bytes"));
  if (bits / 8 == entry.end - entry.begin) return;
  throw_unreadable(
      concat(content, " takes ", bits / 8, " bytes, but its offsets span ", entry.end - entry.begin));
}

Safetensors::Entry read_tensor_entry(const Json& tensor) {
  const auto type = tensor.find("dtype");
  if (type == tensor.end() || !type->is_string())
    throw_unreadable("it must be an object with a 'dtype', which is a string");
  const std::vector<int64_t> offsets = counts_under("data_offsets", tensor);
  if (offsets.size() != 2 || offsets[0] > offsets[1])
    throw_unreadable("its 'data_offsets' must be a start and an end, in that order");
  Safetensors::Entry entry{type->get<std::string>(), counts_under("shape", tensor), offsets[0], offsets[1]};
  check_size(entry);
  return entry;
}

}  // namespace

bool looks_like_safetensors(std::string_view bytes) {
  // The length's upper half is zeros, which no text has.
  return bytes.size() > kLengthBytes && bytes[kLengthBytes] == '{' && little_endian(bytes.substr(4, 4)) == 0;
}

Safetensors::Safetensors(const SharedBytes& bytes) {
  with_context("its safetensors header is wrong", [&] {
    const std::string_view text = header_text(bytes.view);
    data_ = {bytes.view.substr(kLengthBytes + text.size()), bytes.owner};
    for_each_member(text, [this](const std::string& key, const Json& value) {
      if (key == kMetadataKey) return check_metadata(value);
      entries_[key] = read_tensor_entry(value);
      names_.push_back(key);
    });
  });
  std::ranges::stable_sort(names_, {}, [this](const std::string& name) {
    const Entry& entry = entries_.at(name);
    return std::pair(entry.begin, entry.end);
  });
  check_data_is_covered();
}

void Safetensors::check_data_is_covered() const {
  int64_t covered = 0;
  for (const std::string& name : names_) {
    const Entry& entry = entries_.at(name);
    if (entry.begin != covered) {
      throw_unreadable(concat("its safetensors header is wrong: ", quote(name), " starts at offset ",
                              entry.begin, " rather than ", covered, ", so it ",
                              entry.begin < covered ? "overlaps another tensor" : "leaves a gap"));
    }
    covered = entry.end;
  }
  const int64_t size = std::ssize(data_.view);
  if (covered == size) return;
  throw_unreadable(concat(covered > size ? "it is cut short" : "it has bytes that belong to no tensor",
                          ": its header describes ", covered, " bytes of data, but ", size, " follow it"));
}

ArrayHeader Safetensors::header(const std::string& name) const {
  const Entry& entry = entries_.at(name);
  const TensorType* type = find_tensor_type(entry.type);
  if (type == nullptr || type->for_numpy.empty()) {
    throw_unreadable(concat("its elements are ", quote(entry.type),
                            ", which mlc cannot read; save it as BF16, F16 or F32"));
  }
  check_file_rank(entry.shape.size());
  return {parse_element_type(type->for_numpy), entry.shape};
}

Stored Safetensors::elements(const std::string& name) const {
  const Entry& entry = entries_.at(name);
  return stored_plainly({data_.view.substr(entry.begin, entry.end - entry.begin), data_.owner});
}

}  // namespace mlc
