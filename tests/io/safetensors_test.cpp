#include <doctest/doctest.h>

#include "io/fixtures.h"
#include "io/loading.h"
#include "support/mentions.h"

namespace mlc {
namespace {

const std::string kPair = bytes_of<float>({1, 2});

/// A header's member for a tensor.
std::string member(std::string_view key, std::string_view type, std::string_view shape,
                   std::string_view offsets) {
  return concat('"', key, R"(":{"dtype":")", type, R"(","shape":)", shape, R"(,"data_offsets":)", offsets,
                '}');
}

TEST_CASE("a safetensors file gives each type, under any key, aligned or not") {
  const std::string file = safetensors({{"odd", "U8", "[3]", bytes_of<uint8_t>({1, 2, 200})},
                                        {"h.0/attn:w.bin", "F32", "[1,2]", kPair},
                                        {"brain", "BF16", "[2]", bytes_of<uint16_t>({0x3F80, 0xC040})},
                                        {"half", "F16", "[]", bytes_of<uint16_t>({0x4200})},
                                        {"none", "F64", "[0,5]", ""},
                                        {"flags", "BOOL", "[2]", bytes_of<uint8_t>({0, 1})},
                                        {"long", "I64", "[1]", bytes_of<int64_t>({-7})},
                                        {"z", "C64", "[1]", kPair}});
  CHECK(values_of(opened(file, ":odd")) == Values{1, 2, 200});
  CHECK(opened(file, ":h.0/attn:w.bin").header.shape == Shape{1, 2});
  CHECK(values_of(opened(file, ":h.0/attn:w.bin"), DType::Float32) == Values{1, 2});
  CHECK(values_of(opened(file, ":brain")) == Values{1, -3});
  CHECK(values_of(opened(file, ":half")) == Values{3});
  CHECK(values_of(opened(file, ":none")).empty());
  CHECK(values_of(opened(file, ":flags")) == Values{0, 1});
  CHECK(values_of(opened(file, ":long")) == Values{-7});
  CHECK(values_of(opened(file, ":z"), DType::Complex64) == Values{1, 2});
}

TEST_CASE("a lone tensor needs no key, and is served where it lies") {
  const ArrayFile file = opened(safetensors({{"w", "BF16", "[1000,600]", std::string(1'200'000, '\0')}}));
  CHECK(bytes_to_load(file, DType::BFloat16) == 0);
  CHECK(load_array(file, DType::BFloat16).data == file.content.bytes.view.data());
}

TEST_CASE("a header may have metadata, padding and further fields, and list its tensors in any order") {
  const Scratch scratch;
  const std::string header =
      concat('{', member("a", "F32", "[]", "[4,8]"), R"(,"__metadata__":{"format":"pt","a":"b"},)",
             R"("b":{"note":[1],"data_offsets":[0,4],"shape":[1],"dtype":"F32"}})", "   ");
  const std::string path = scratch.write("m.safetensors", safetensors_with_header(header, kPair));
  const std::vector<ArrayFile> files = ArrayOpener().open_all(path + ":*");
  REQUIRE(files.size() == 2);
  CHECK(files[0].name == path + ":b");
  CHECK(values_of(files[0]) == Values{1});
  CHECK(values_of(files[1]) == Values{2});
}

TEST_CASE("a tensor of a type that we lack is refused, and the others are read") {
  const std::string file = safetensors({{"q", "F8_E4M3", "[2]", "ab"},
                                        {"n", "F4", "[2]", "c"},
                                        {"x", "NEW", "[9]", "d"},
                                        {"w", "F32", "[2]", kPair}});
  CHECK(values_of(opened(file, ":w")) == Values{1, 2});
  CHECK_MENTIONS(complaint_about(file, ":q"), "'F8_E4M3', which mlc cannot read");
  CHECK_MENTIONS(complaint_about(file, ":x"), "'NEW'");
}

TEST_CASE("a missing key lists near ones") {
  std::vector<Tensor> tensors;
  for (int layer = 0; layer < 20; ++layer) {
    for (const char* part : {"bias", "weight"})
      tensors.push_back({concat("transformer.h.", layer, ".mlp.", part), "F32", "[2]", kPair});
  }
  const std::string file = safetensors(tensors);
  CHECK_MENTIONS(complaint_about(file, ":h.17.mlp.weight"),
                 "of its 40 keys are transformer.h.17.mlp.weight,");
  CHECK_MENTIONS(complaint_about(file, ":transformer.h.9.mlp.baís"), "are transformer.h.9.mlp.bias,");
  CHECK_MENTIONS(complaint_about(file), "FILE.safetensors:KEY");
}

TEST_CASE("a header that breaks the format or lies is refused with the cause") {
  const std::string good = member("w", "F32", "[2]", "[0,8]");
  const std::string first = member("w", "F32", "[]", "[0,4]");
  const std::vector<std::pair<std::string, std::string>> faults = {
      {member("w", "F32", "[3]", "[0,8]"), "'w': F32 of shape 3 takes 12 bytes, but its offsets span 8"},
      {member("w", "F32", "[4]", "[0,16]"), "cut short"},
      {first, "belong to no tensor"},
      {member("w", "F32", "[]", "[4,8]"), "leaves a gap"},
      {good + ',' + member("v", "F32", "[]", "[4,8]"),
       "'v' starts at offset 4 rather than 8, so it overlaps"},
      {member("w", "F32", "[2]", "[8,0]"), "in that order"},
      {member("w", "F32", "[2]", "[0,4,8]"), "a start and an end"},
      {member("w", "F32", "[-2]", "[0,8]"), "'shape' must be"},
      {member("w", "F32", "[2.0]", "[0,8]"), "'shape' must be"},
      {member("w", "F32", "[2]", "[0,18446744073709551615]"), "'data_offsets' must be"},
      {member("w", "F32", "[4294967296,4294967296]", "[0,8]"), "too large"},
      {member("w", "F4", "[15]", "[0,8]"), "whole bytes"},
      {member("w", "F32", "[[2]]", "[0,8]"), "nested"},
      {first + ',' + member("\\u0077", "F32", "[]", "[4,8]"), "the key 'w' stands twice"},
      {member("w", "F32", R"([2],"shape":[2])", "[0,8]"), "the key 'shape' stands twice"},
      {good + R"(,"__metadata__":{"epoch":3})", "object of strings"},
      {good + R"(,"v":[])", "'v': it must be an object"},
      {good + R"(,"v":1)", "'v': it must be an object"},
      {member("\xFF", "F32", "[2]", "[0,8]"), "UTF-8"},
      {good + "}{", "not valid JSON"},
      {good + '}' + '\0', "zero byte"}};
  for (const auto& [members, cause] : faults)
    CHECK_MENTIONS(complaint_about(safetensors_with_header(concat('{', members, '}'), kPair)), cause);
  CHECK_MENTIONS(complaint_about(field(100'000'001, 8) + "{}"), "the format allows");
  CHECK_MENTIONS(complaint_about(field(99, 8) + "{}"), "claims 99 bytes");
}

TEST_CASE("a file that is named as safetensors is refused as one") {
  const Scratch scratch;
  const auto complaint = [&](const std::string& content) {
    return refusal_of([&] { ArrayOpener().open(scratch.write("m.safetensors", content)); }).message;
  };
  CHECK_MENTIONS(complaint(safetensors_with_header(" {}", "")), "does not start with {");
  CHECK_MENTIONS(complaint("abc"), "too short");
  CHECK_MENTIONS(complaint("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
}

}  // namespace
}  // namespace mlc
