package sluice.controller.sensor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CpuQuotaTest {
  @TempDir Path root;

  @Test
  void theSmallestQuotaOfAGroupAndItsParentsCounts() throws IOException {
    write("proc/self/cgroup", "0::/pods/one");
    write("sys/fs/cgroup/pods/one/cpu.max", "max 100000");
    assertThat(new CpuQuota(root).cores()).isInfinite();

    write("sys/fs/cgroup/pods/cpu.max", "150000 100000");
    assertThat(new CpuQuota(root).cores()).isEqualTo(1.5);

    write("sys/fs/cgroup/pods/one/cpu.max", "25000 100000");
    assertThat(new CpuQuota(root).cores()).isEqualTo(0.25);
  }

  @Test
  void aContainerOfVersion1SeesItsGroupAtTheTop() throws IOException {
    write("proc/self/cgroup", "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n0::/docker/a");
    write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
    assertThat(new CpuQuota(root).cores()).isInfinite();

    write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
    assertThat(new CpuQuota(root).cores()).isEqualTo(0.5);
  }

  @Test
  void otherSystemsHaveNone() {
    assertThat(new CpuQuota(root).cores()).isInfinite();
  }

  private void write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    Files.writeString(root.resolve(name), text + "\n");
  }
}
