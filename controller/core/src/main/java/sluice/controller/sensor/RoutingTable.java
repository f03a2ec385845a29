package sluice.controller.sensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Linux's IPv4 routing table. Mesh routing daemons put the hop count into a route's metric. */
public final class RoutingTable {
  private static final int DESTINATION = 1;
  private static final int METRIC = 6;
  private static final int MASK = 7;

  private final List<int[]> routes = new ArrayList<>();

  private RoutingTable() {}

  /** Reads the table. The result is empty where there is no such file. */
  public static RoutingTable read(Path table) {
    RoutingTable all = new RoutingTable();
    try {
      for (String line : Files.readAllLines(table, UTF_8)) {
        String[] columns = line.trim().split("\\s+", -1);
        if (columns.length > MASK && columns[METRIC].matches("\\d{1,9}")) {
          all.routes.add(
              new int[] {
                Integer.parseUnsignedInt(columns[DESTINATION], 16),
                Integer.parseUnsignedInt(columns[MASK], 16),
                Integer.parseInt(columns[METRIC])
              });
        }
      }
    } catch (IOException | NumberFormatException notLinux) {
      all.routes.clear();
    }
    return all;
  }

  /** The metric of the route that the kernel would take to the address; NaN if there is none. */
  public double metricTo(@Nullable InetAddress address) {
    if (!(address instanceof Inet4Address)) {
      return Double.NaN;
    }
    int bits = ByteBuffer.wrap(address.getAddress()).order(ByteOrder.nativeOrder()).getInt();
    return routes.stream()
        .filter(route -> (bits & route[1]) == route[0])
        .min(
            Comparator.<int[]>comparingInt(route -> -Integer.bitCount(route[1]))
                .thenComparingInt(route -> route[2]))
        .map(route -> (double) route[2])
        .orElse(Double.NaN);
  }
}
