#include "io/array_file.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "io/fixtures.h"
#include "io/loading.h"
#include "support/mentions.h"

namespace mlc {
namespace {

const Values kCounting = {0, 1, 2, 3, 4, 5};

template <typename Number>
std::string counting_bytes() {
  return bytes_of<Number>({0, 1, 2, 3, 4, 5});
}

std::string counting_npy() { return npy("<f4", "(2, 3)", counting_bytes<float>()); }

std::string byte_swapped(std::string bytes, int number_bytes) {
  for (auto number = bytes.begin(); number != bytes.end(); number += number_bytes)
    std::reverse(number, number + number_bytes);
  return bytes;
}

TEST_CASE("every format version and style of header is read, with the data aligned or not") {
  for (const std::string& header : std::vector<std::string>{
           "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n",
           R"({"shape":(2,3),"fortran_order":False,"descr":"<f4"})",
           "{u'descr': u'=f4', u'fortran_order': False, u'shape': (2L, 3L,)}",
           "{'descr': 'float32', 'fortran_order': False, 'shape': (2, 3)}" + std::string(5000, ' ')}) {
    for (const int version : {1, 2, 3}) {
      const ArrayFile file = opened(npy_with_header(header, counting_bytes<float>() + "trailing", version));
      CHECK(file.header.shape == Shape{2, 3});
      CHECK(values_of(file, DType::Float32) == kCounting);
    }
  }
}

TEST_CASE("scalars, empty arrays and rank 64 are read") {
  CHECK(values_of(opened(npy("<f8", "()", bytes_of<double>({7})))) == Values{7});
  CHECK(values_of(opened(npy("<f8", "(2, 0, 3)", "", true))).empty());
  CHECK(opened(npy("<f8", "(" + repeated("1, ", 64) + ")", bytes_of<double>({7}))).header.shape ==
        Shape(64, 1));
}

TEST_CASE("every kind of number is read in either byte order") {
  const std::vector<std::pair<std::string, std::string>> forms = {
      {"i1", counting_bytes<int8_t>()},
      {"i2", counting_bytes<int16_t>()},
      {"i4", counting_bytes<int32_t>()},
      {"i8", counting_bytes<int64_t>()},
      {"u1", counting_bytes<uint8_t>()},
      {"u2", counting_bytes<uint16_t>()},
      {"u4", counting_bytes<uint32_t>()},
      {"u8", counting_bytes<uint64_t>()},
      {"f4", counting_bytes<float>()},
      {"f8", counting_bytes<double>()},
      {"f2", bytes_of<uint16_t>({0, 0x3C00, 0x4000, 0x4200, 0x4400, 0x4500})}};
  for (const auto& [code, bytes] : forms) {
    CHECK(values_of(opened(npy("<" + code, "(6,)", bytes))) == kCounting);
    CHECK(values_of(opened(npy(">" + code, "(6,)", byte_swapped(bytes, code[1] - '0')))) == kCounting);
  }
  CHECK(values_of(opened(npy(">c8", "(3,)", byte_swapped(counting_bytes<float>(), 4))), DType::Complex128) ==
        kCounting);
  CHECK(values_of(opened(npy("|b1", "(3,)", bytes_of<uint8_t>({0, 1, 255})))) == Values{0, 1, 1});
  CHECK(values_of(opened(npy("|i1", "(2,)", bytes_of<int8_t>({-128, 3}))), DType::Complex64) ==
        Values{-128, 0, 3, 0});
}

TEST_CASE("half precision keeps subnormals, infinity and NaN") {
  const Values values =
      values_of(opened(npy("<f2", "(4,)", bytes_of<uint16_t>({1, 0x7BFF, 0xFC00, 0x7E00}))));
  CHECK(values[0] == 0x1p-24);
  CHECK(values[1] == 65504);
  CHECK(values[2] == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(values[3]));
}

TEST_CASE("the type to compute in holds the values of all inputs") {
  CHECK(natural_dtype(parse_element_type("<f2")) == DType::Float32);
  CHECK(natural_dtype(parse_element_type("|u1")) == DType::Float64);
  CHECK(natural_dtype(parse_element_type("<c8")) == DType::Complex64);
  CHECK(common_dtype(DType::Complex64, DType::Float64) == DType::Complex128);
}

TEST_CASE("a conversion tells whether it changed a value") {
  const auto rounds = [](int64_t value, DType dtype) {
    return load_array(opened(npy("<i8", "()", bytes_of<int64_t>({value}))), dtype).is_inexact;
  };
  CHECK_FALSE(rounds((1 << 24) + 1, DType::Float64));
  CHECK(rounds((1 << 24) + 1, DType::Float32));
  CHECK(rounds(-(int64_t{1} << 53) - 1, DType::Float64));
}

TEST_CASE("a large file in Fortran order is served where it lies, by strides") {
  std::vector<float> numbers(300'000);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const ArrayFile file = opened(npy("<f4", "(10, 100, 300)", bytes_of(numbers), true));
  CHECK(file.strides() == Strides{1, 10, 1000});
  CHECK(bytes_to_load(file, DType::Float32) == 0);
  CHECK(load_array(file, DType::Float32).data == file.content.bytes.view.data() + file.data_offset);
  CHECK(values_of(file)[(3 * 100 + 20) * 300 + 299] == 3 + 20 * 10 + 299 * 1000);
}

TEST_CASE("archives are read stored and deflated, with zip64 and with a comment") {
  const std::string other = npy("<f8", "()", bytes_of<double>({7}));
  for (const bool deflate : {false, true}) {
    for (const bool zip64 : {false, true}) {
      const std::string archive =
          zip({{"a.npy", other}, {"b:c.npy", counting_npy()}}, {deflate, zip64, "a comment"});
      CHECK(values_of(opened(archive, ":a")) == Values{7});
      CHECK(values_of(opened(archive, ":b:c"), DType::Float32) == kCounting);
    }
  }
}

TEST_CASE("an archive needs a key only if it has several arrays") {
  CHECK(values_of(opened(zip({{"a.npy", counting_npy()}}))) == kCounting);
  const std::string archive = zip({{"a.npy", counting_npy()}, {"b.npy", counting_npy()}});
  CHECK_MENTIONS(complaint_about(archive), "holds a, b");
  CHECK_MENTIONS(complaint_about(archive, ":c"), "no array 'c'");
}

TEST_CASE("a changed bit in an archive's member is noticed") {
  std::string archive = zip({{"a.npy", counting_npy()}});
  archive[archive.find("PK\1\2") - 1] ^= 1;
  CHECK_MENTIONS(complaint_about(archive), "checksum");
}

TEST_CASE("a file that is cut short anywhere is refused") {
  for (const std::string& whole :
       {counting_npy(), safetensors({{"a", "F32", "[2,3]", counting_bytes<float>()}}),
        zip({{"a.npy", counting_npy()}}, {.deflate = true, .zip64 = true})}) {
    for (size_t size = 0; size < whole.size(); ++size) {
      CHECK(refusal_of([&] { opened(whole.substr(0, size)); }).cause == Cause::UnreadableFile);
    }
  }
}

TEST_CASE("what is not an array of numbers is refused with the reason") {
  CHECK_MENTIONS(complaint_about("1,2,3\n"), "neither .npy nor .npz");
  CHECK_MENTIONS(complaint_about(npy("|O", "()", "")), "pickled");
  CHECK_MENTIONS(complaint_about(npy("<U2", "()", "")), "strings");
  CHECK_MENTIONS(complaint_about(npy("<V2", "()", "xx")), "bfloat16");
  CHECK_MENTIONS(complaint_about(npy_with_header("{'descr': [('a', '<f4')]}", "")), "structured");
  CHECK_MENTIONS(complaint_about(npy_with_header("{'descr': '<f4', 'shape': ()}", "")), "'fortran_order'");
  CHECK_MENTIONS(complaint_about(npy_with_header("{}", "", 4)), "version 4.0");
  CHECK_MENTIONS(complaint_about(npy("<f4", "(-1,)", "")), "a size");
  CHECK_MENTIONS(complaint_about(npy("<f4", "(4294967296, 4294967296)", "")), "too large");
  CHECK_MENTIONS(complaint_about(npy("<c8", "(3,)", counting_bytes<float>())), "imaginary");
}

TEST_CASE("a raw file must have just the size of its shape") {
  const Scratch scratch;
  const std::string path = scratch.write("a.bin", counting_bytes<float>());
  CHECK(values_of(open_raw_array(path, DType::Float32, Shape{2, 3})) == kCounting);
  CHECK_MENTIONS(refusal_of([&] { open_raw_array(path, DType::Float64, Shape{2, 3}); }).message,
                 "24 bytes, but float64 of shape 2x3 takes 48");
}

TEST_CASE("arrays are saved as NumPy saves them, or bare") {
  const Scratch scratch;
  const std::string data = counting_bytes<double>();
  write_files(std::vector{array_file_content(scratch.path("matrix.npy"), DType::Float64, {2, 3}, data.data()),
                          array_file_content(scratch.path("vector.npy"), DType::Complex128, {3}, data.data()),
                          array_file_content(scratch.path("raw.bin"), DType::Float64, {2, 3}, data.data())});
  CHECK(scratch.read("matrix.npy") == npy("<f8", "(2, 3)", data));
  CHECK(scratch.read("vector.npy") == npy("<c16", "(3,)", data));
  CHECK(scratch.read("raw.bin") == data);
  CHECK(refusal_of([&] { check_can_save_array(scratch.path("table.csv")); }).cause == Cause::InvalidOption);
}

}  // namespace
}  // namespace mlc
