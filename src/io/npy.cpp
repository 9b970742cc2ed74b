// A .npy file is a magic string, two bytes of version, the header's length, the header and the elements.
// The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }

#include "io/npy.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr uint64_t kMaxHeaderBytes = uint64_t{1} << 20;

class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  ArrayHeader dictionary() {
    expect("{");
    for_each_item_until("}", [this] { entry(); });
    if (!element_ || !shape_ || !fortran_order_) fail("the keys 'descr', 'fortran_order' and 'shape'");
    return {*element_, *shape_, *fortran_order_};
  }

 private:
  void entry() {
    const std::string_view key = string();
    expect(":");
    if (key == "descr") {
      if (accept("[") || accept("(")) throw_unreadable("it is a structured array; save one field of it");
      element_ = parse_element_type(string());
    } else if (key == "fortran_order") {
      fortran_order_ = boolean();
    } else if (key == "shape") {
      shape_ = tuple();
    } else {
      fail("only the keys 'descr', 'fortran_order' and 'shape'");
    }
  }

  std::string_view string() {
    accept("u");  // Python 2.
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::string_view content = rest_.substr(0, rest_.find(quote));
    if (content.size() == rest_.size()) fail("a closing quote");
    rest_.remove_prefix(content.size() + 1);
    return content;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    for_each_item_until(")", [&] { shape.push_back(extent()); });
    check_file_rank(shape.size());
    return shape;
  }

  int64_t extent() {
    skip_spaces();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0 || value > kMaxSize) fail("a size from 0 to 2^60");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2.
    return value;
  }

  template <typename ReadItem>
  void for_each_item_until(std::string_view closer, const ReadItem& read_item) {
    while (!accept(closer)) {
      read_item();
      if (!accept(",")) return expect(closer);
    }
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(concat('"', token, '"'));
  }

  [[noreturn]] static void fail(std::string_view expected) {
    throw_unreadable(concat("its .npy header is malformed: expected ", expected));
  }

  std::string_view rest_;
  std::optional<ElementType> element_;
  std::optional<Shape> shape_;
  std::optional<bool> fortran_order_;
};

std::string read_string(StoredReader& reader, size_t size) {
  std::string text(size, '\0');
  reader.read(text.data(), std::ssize(text));
  return text;
}

}  // namespace

bool looks_like_npy(std::string_view bytes) { return bytes.starts_with(kNpyMagic); }

ArrayHeader read_npy_header(StoredReader& reader) {
  if (!looks_like_npy(read_string(reader, kNpyMagic.size()))) throw_unreadable("it is not a .npy array");
  const uint64_t major = little_endian(read_string(reader, 1));
  const uint64_t minor = little_endian(read_string(reader, 1));
  if (major < 1 || major > 3 || minor != 0) {
    throw_unreadable(
        concat("it has .npy format version ", major, ".", minor, "; 1.0, 2.0 and 3.0 are known"));
  }
  const uint64_t length = little_endian(read_string(reader, major == 1 ? 2 : 4));
  if (length > kMaxHeaderBytes) {
    throw Failure(Cause::LimitExceeded, concat("its header has ", length, " bytes; the limit is 1 MiB"));
  }
  return HeaderParser(read_string(reader, length)).dictionary();
}

std::string format_npy_header(DType dtype, const Shape& shape) {
  constexpr int64_t kPreambleBytes = 10;
  constexpr int64_t kDataAlignment = 64;
  std::string dictionary = concat("{'descr': '", describe_for_numpy(dtype), "', 'fortran_order': False, ",
                                  "'shape': (", join(shape, ", "), shape.size() == 1 ? "," : "", "), }");
  const int64_t length =
      round_up(kPreambleBytes + std::ssize(dictionary) + 1, kDataAlignment) - kPreambleBytes;
  ensure(length <= 0xFFFF, "the header fits format version 1");
  dictionary.resize(length - 1, ' ');
  return concat(kNpyMagic, '\1', '\0', static_cast<char>(length & 0xFF), static_cast<char>(length >> 8),
                dictionary, '\n');
}

}  // namespace mlc
