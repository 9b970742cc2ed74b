#include "io/stored.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

#include "support/text.h"

namespace mlc {

StoredReader::StoredReader(const Stored& stored)
    : unread_(stored.bytes.view), size_(stored.size), expected_crc_(stored.crc) {
  if (!stored.deflated) return;
  stream_.reset(new z_stream{});
  // A negative window size asks for the bare deflate stream that zip holds.
  if (inflateInit2(stream_.get(), -MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

void StoredReader::EndInflating::operator()(z_stream* stream) const {
  inflateEnd(stream);
  delete stream;
}

void StoredReader::read(void* destination, int64_t count) {
  check_available(count);
  char* content = static_cast<char*>(destination);
  if (stream_) {
    inflate_into(content, count);
  } else {
    unread_.remove_prefix(unread_.copy(content, count));
  }
  advance_over(content, count);
}

void StoredReader::skip(int64_t count) {
  check_available(count);
  if (!stream_) {
    advance_over(unread_.data(), count);
    unread_.remove_prefix(count);
    return;
  }
  std::array<char, 4096> discarded{};
  for (; count > 0; count -= std::ssize(discarded)) {
    read(discarded.data(), std::min<int64_t>(count, discarded.size()));
  }
}

void StoredReader::finish() {
  if (!expected_crc_) return;
  skip(remaining());
  if (crc_ != expected_crc_) throw_unreadable("it is damaged: the checksum does not match");
}

void StoredReader::check_available(int64_t count) const {
  if (count <= remaining()) return;
  throw_unreadable(
      concat("it is cut short: it has ", size_, " bytes, and needs at least ", position_ + count));
}

void StoredReader::inflate_into(char* destination, int64_t count) {
  constexpr size_t kLargestStep = size_t{1} << 30;  // zlib counts in 32 bits.
  while (count > 0) {
    const auto offered = static_cast<uInt>(std::min(unread_.size(), kLargestStep));
    const auto wanted = static_cast<uInt>(std::min<size_t>(count, kLargestStep));
    stream_->next_in = reinterpret_cast<const Bytef*>(unread_.data());
    stream_->avail_in = offered;
    stream_->next_out = reinterpret_cast<Bytef*>(destination);
    stream_->avail_out = wanted;
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    unread_.remove_prefix(offered - stream_->avail_in);
    destination += wanted - stream_->avail_out;
    count -= wanted - stream_->avail_out;
    if (status != Z_OK && count > 0) throw_unreadable("it is damaged: the compressed data does not unpack");
  }
}

void StoredReader::advance_over(const char* content, int64_t count) {
  if (expected_crc_ && count > 0) crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(content), count);
  position_ += count;
}

}  // namespace mlc
