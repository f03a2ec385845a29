package sluice.controller.sensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import sluice.spi.host.Printable;

/** Reads the total bytes received and sent from Linux's table of network interfaces. */
final class NetworkCounters implements Callable<double[]> {
  private static final int SENT_COLUMN = 8;

  private final Path table;
  private final String wanted;

  /** Takes an interface's name, or none for all but the loopback. */
  NetworkCounters(Path table, String wanted) {
    this.table = table;
    this.wanted = wanted;
  }

  @Override
  public double[] call() throws IOException {
    if (!Files.exists(table)) {
      throw new IOException("network traffic can be read only on Linux");
    }
    double[] bytes = new double[2];
    boolean found = wanted.isEmpty();
    for (String line : Files.readAllLines(table, UTF_8)) {
      int colon = line.lastIndexOf(':');
      String name = colon < 0 ? "" : line.substring(0, colon).trim();
      if (colon >= 0 && (wanted.isEmpty() ? !name.equals("lo") : name.equals(wanted))) {
        String[] columns = line.substring(colon + 1).trim().split(" +", -1);
        bytes[0] += Double.parseDouble(columns[0]);
        bytes[1] += Double.parseDouble(columns[SENT_COLUMN]);
        found = true;
      }
    }
    if (!found) {
      throw new IOException("there is no interface " + Printable.quoted(wanted));
    }
    return bytes;
  }
}
