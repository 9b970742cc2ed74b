#include "machine/profile.h"

#include <doctest/doctest.h>

#include "einsum/refusal.h"
#include "io/scratch.h"
#include "machine/detection.h"
#include "machine/profile_file.h"
#include "support/mentions.h"
#include "support/text.h"

namespace mlc {
namespace {

TEST_CASE("each built-in profile has its file's name, and survives being written and read") {
  for (const std::string& name : built_in_profile_names()) {
    const Profile profile = find_profile(name);
    CHECK(profile.name == name);
    const Profile again = parse_profile(format_profile(profile, "", "icelake"));
    CHECK(again.target == profile.target);
    CHECK(again.caches.l2 == profile.caches.l2);
    for (const PriceEntry& price : all_prices()) {
      CHECK(again.prices.*price.value == doctest::Approx(profile.prices.*price.value).epsilon(0.005));
    }
  }
  CHECK(find_profile("zen3").target == Target::Avx2);
  CHECK(find_profile("zen3").caches.l2 == 512 << 10);
}

TEST_CASE("a profile of version 1, as calibration wrote it, opens whole") {
  const Profile profile = find_profile(MLC_TEST_FILES "/machine/version_1.json");
  CHECK(profile.name == "version_1");
  CHECK(profile.target == Target::Avx512);
  CHECK(profile.caches.l3 == 32 << 20);
  CHECK(profile.prices.fma_bytes == 64);
}

TEST_CASE("a profile takes what it leaves out from the one that it is like") {
  const Profile profile = parse_profile(
      "\xEF\xBB\xBF{\"version\": 1, \"like\": \"zen5\", // mine\r\n \"caches\": {\"l2\": 2097152.0,},"
      "\"prices\": {\"memory_line\": 20}}");
  CHECK(profile.caches.l2 == 2 << 20);
  CHECK(profile.caches.l1 == find_profile("zen5").caches.l1);
  CHECK(profile.prices.memory_line == 20);
  CHECK(profile.prices.l3_line == find_profile("zen5").prices.l3_line);
}

TEST_CASE("a bad profile is refused with its fault") {
  const auto fault = [](std::string_view keys) {
    return refusal_of([&] { parse_profile(concat(R"({"version": 1, "like": "zen5", )", keys, '}')); })
        .message;
  };
  CHECK_MENTIONS(fault(R"("prices": {"memory_lines": 1})"), "did you mean 'memory_line'");
  CHECK_MENTIONS(fault(R"("prices": {"memory_line": 0})"), "'memory_line': expected a number from");
  CHECK_MENTIONS(fault(R"("prices": {"memory_line": "1"})"), "expected a number");
  CHECK_MENTIONS(fault(R"("caches": {"l2": 512})"), "'l2': expected a whole number from 16384");
  CHECK_MENTIONS(fault(R"("caches": {"l3": 18446744073709551615})"), "expected a whole number");
  CHECK_MENTIONS(fault(R"("caches": [1])"), "expected an object");
  CHECK_MENTIONS(fault(R"("target": "avx")"), "did you mean 'avx2'");
  CHECK_MENTIONS(refusal_of([] { parse_profile(R"({"version": 2})"); }).message, "reads version 1");
  CHECK_MENTIONS(refusal_of([] { parse_profile("[]"); }).message, "no 'version'");
  CHECK_MENTIONS(refusal_of([] { parse_profile(R"({"version": 1, "like": "a.json"})"); }).message, "one of");
  CHECK_MENTIONS(
      refusal_of([] { parse_profile(R"({"version": 1, "name": "x", "target": "neon"})"); }).message,
      "'l1' is missing");
  CHECK_MENTIONS(refusal_of([] { find_profile("icelak"); }).message, "did you mean 'icelake'");
}

TEST_CASE_FIXTURE(Scratch, "a cache that cores share counts as shared, and threads of one core as one") {
  const auto describe = [&](int index, int level, const char* type, const char* size, const char* cpus) {
    const std::string folder = concat("cache/index", index, '/');
    write(folder + "level", concat(level, '\n'));
    write(folder + "type", type);
    write(folder + "size", size);
    write(folder + "shared_cpu_map", cpus);
  };
  CHECK(caches_described_in(path("")).l2 == 0);
  write("topology/thread_siblings", "00000001,00000001\n");
  describe(0, 1, "Data\n", "48K\n", "00000001,00000001\n");
  describe(1, 1, "Instruction\n", "64K\n", "00000001,00000001\n");
  describe(2, 2, "Unified\n", "4096K\n", "0000000f,0000000f\n");
  CHECK(caches_described_in(path("")).cores_per_l3 == 4);
  describe(3, 3, "Unified\n", "30720K\n", "00000fff,00000fff\n");
  const Caches caches = caches_described_in(path(""));
  CHECK(caches.l1 == 48 << 10);
  CHECK(caches.l2 == 1 << 20);
  CHECK(caches.l3 == 30 << 20);
  CHECK(caches.cores_per_l3 == 12);
}

TEST_CASE("the host has the prices of the nearest profile") {
  CHECK(host_profile().name == nearest_profile_name());
  CHECK(host_profile().prices.memory_line == find_profile(host_profile().name).prices.memory_line);
  CHECK(host_profile().caches.l2 > 0);
}

}  // namespace
}  // namespace mlc
