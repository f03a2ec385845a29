package sluice.controller.sensor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.policy.model.Metric;
import sluice.spi.message.IpAddresses;

public class SensorsTest {
  @Test
  void theLongestPrefixGivesARoutesMetric(@TempDir Path folder) throws Exception {
    Path table =
        Files.writeString(
            folder.resolve("route"),
            """
      Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT
      eth0 00000000 010200C0 0003 0 0 100 00000000 0 0 0
      wlan0 000200C0 00000000 0001 0 0 3 00FFFFFF 0 0 0
      """);

    assertThat(RoutingTable.read(table).metricTo(IpAddresses.literalAddress("192.0.2.7")))
        .isEqualTo(3);
    assertThat(RoutingTable.read(table).metricTo(IpAddresses.literalAddress("198.51.100.7")))
        .isEqualTo(100);
    assertThat(
            RoutingTable.read(folder.resolve("absent"))
                .metricTo(IpAddresses.literalAddress("192.0.2.7")))
        .isNaN();
  }

  @TempDir Path folder;

  @Test
  void theNetworksPaceIsThatOfItsBusierDirection() throws Exception {
    Path table = folder.resolve("dev");
    Sensor all = new CounterRate(new NetworkCounters(table, ""), () -> 1);
    Sensor radio = new CounterRate(new NetworkCounters(table, "wlan0"), () -> 1);
    List<Double> readings = new ArrayList<>();
    long seconds = 0;
    for (long count : new long[] {1000, 3000, 10, 20}) {
      Files.writeString(
          table,
          """
          Inter-|   Receive                                                |  Transmit
           face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets
              lo: %d 1 0 0 0 0 0 0 1 1
            eth0:%d  1 0 0 0 0 0 0   %d 1
           wlan0: %d 1 0 0 0 0 0 0 %d 1
          """
              .formatted(999 * count, 5 * count, count, count, 2 * count));
      seconds += 2;
      readings.add(all.read(SECONDS.toNanos(seconds)));
      readings.add(radio.read(SECONDS.toNanos(seconds)));
    }
    assertThat(readings)
        .containsExactly(
            Double.NaN, Double.NaN, 6000.0, 2000.0, Double.NaN, Double.NaN, 30.0, 10.0);
    assertThatThrownBy(new NetworkCounters(table, "eth1")::call)
        .hasMessage("there is no interface 'eth1'");
  }

  @Test
  void onlyTheMachinesOwnBatteriesCount() throws Exception {
    Sensor battery = new Battery(folder);
    supply("AC", Map.of("type", "Mains"));
    supply("mouse", Map.of("type", "Battery", "scope", "Device", "capacity", "99"));
    assertThatThrownBy(() -> battery.read(0)).hasMessage("no battery was found");
    supply("BAT0", Map.of("type", "Battery", "capacity", "10"));
    supply("BAT1", Map.of("type", "Battery", "capacity", "30"));
    assertThat(battery.read(0)).isEqualTo(0.2);
  }

  @Test
  void anAttributeIsSummedOverTheBeansThatMatch() throws Exception {
    MBeanServer server = MBeanServerFactory.createMBeanServer();
    try {
      Sensor depth = new JmxAttribute("test:type=Queue,*", "Depth");
      assertThatThrownBy(() -> depth.read(0)).hasMessageContaining("there is no bean");
      server.registerMBean(new Backlog(), new ObjectName("test:type=Queue,name=a"));
      server.registerMBean(new Backlog(), new ObjectName("test:type=Queue,name=b"));
      server.registerMBean(new Backlog(), new ObjectName("test:type=Topic,name=c"));
      assertThat(depth.read(0)).isEqualTo(14);
      assertThatThrownBy(() -> new JmxAttribute("test:*", "Name").read(0))
          .hasMessage("'Name' is not a number");
      assertThatThrownBy(() -> new JmxAttribute("test:*", "Depth.x").read(0))
          .hasMessage("'Depth.x' is not a number");
    } finally {
      MBeanServerFactory.releaseMBeanServer(server);
    }
  }

  @Test
  void theJvmsOwnFiguresCanBeRead() throws Exception {
    assertThat(new JmxAttribute("java.lang:type=Memory", "HeapMemoryUsage.used").read(0))
        .isPositive();
    assertThat(Sensor.of(new Metric(Metric.Kind.HEAP, "", ""), null).read(0)).isBetween(0.0, 1.0);
    Sensor cpu = Sensor.of(new Metric(Metric.Kind.CPU, "", ""), null);
    assertThat(cpu.read(0)).isNaN();
    double before = JvmLoad.cpuSeconds();
    while (JvmLoad.cpuSeconds() < before + 0.05) {
      Thread.onSpinWait();
    }
    assertThat(cpu.read(SECONDS.toNanos(1)) * Runtime.getRuntime().availableProcessors())
        .isGreaterThan(0.049);
  }

  private void supply(String name, Map<String, String> files) throws IOException {
    Path supply = Files.createDirectory(folder.resolve(name));
    for (var file : files.entrySet()) {
      Files.writeString(supply.resolve(file.getKey()), file.getValue() + "\n");
    }
  }

  public interface BacklogMBean {
    long getDepth();

    String getName();
  }

  private static final class Backlog implements BacklogMBean {
    @Override
    public long getDepth() {
      return 7;
    }

    @Override
    public String getName() {
      return "name";
    }
  }
}
