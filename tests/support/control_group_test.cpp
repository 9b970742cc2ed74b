#include "support/control_group.h"

#include <doctest/doctest.h>

#include "io/scratch.h"

namespace mlc {

TEST_CASE_FIXTURE(Scratch, "the CPU quota is the least of all groups above the process, rounded up") {
  CHECK(!cpu_quota(path("")));
  write("proc/self/cgroup", "0::/outer/inner\n");
  write("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/other/cpu.max", "100000 100000\n");
  CHECK(!cpu_quota(path("")));

  write("sys/fs/cgroup/outer/inner/cpu.max", "400000 100000\n");
  CHECK(cpu_quota(path("")) == 4);
  write("sys/fs/cgroup/outer/cpu.max", "125000 50000\n");
  CHECK(cpu_quota(path("")) == 3);
  write("sys/fs/cgroup/cpu.max", "1000 100000\n");
  CHECK(cpu_quota(path("")) == 1);
}

TEST_CASE_FIXTURE(Scratch, "the first version of control groups has a CPU quota too") {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job/step\n0::/\n");
  write("sys/fs/cgroup/cpu/job/step/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/job/step/cpu.cfs_period_us", "100000\n");
  CHECK(!cpu_quota(path("")));

  write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "200000\n");
  CHECK(!cpu_quota(path("")));
  write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  CHECK(cpu_quota(path("")) == 2);
}

}  // namespace mlc
