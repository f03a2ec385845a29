package sluice.perf.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import sluice.testbed.Broker;

/**
 * A 1 MB/s link with half a second of buffer, shaped by the kernel. It needs this JVM in a network
 * namespace of its own ({@code unshare -n}), whose loopback device it changes.
 *
 * <p>Subscribers connect from 127.0.0.2. Only packets to that address are shaped, so publishers and
 * acknowledgements are not slowed.
 */
public final class KernelLink {
  private static final String SUBSCRIBERS = "127.0.0.2";

  private KernelLink() {}

  public static void create() throws IOException, InterruptedException {
    // A new namespace is the only place where even loopback is down.
    if (!run("ip -o link show up").isBlank()) {
      throw new IllegalStateException("run this benchmark under 'unshare -n'");
    }
    for (String command :
        List.of(
            // One segment at a time, as on a wire. Loopback would pass 64 KB in one piece.
            "ip link set lo up mtu 1500 gso_max_segs 1",
            "tc qdisc add dev lo root handle 1: htb",
            "tc class add dev lo parent 1: classid 1:1 htb rate 8mbit burst 1600 cburst 1600",
            "tc qdisc add dev lo parent 1:1 bfifo limit 500000",
            "tc filter add dev lo parent 1: protocol ip u32 match ip dst "
                + SUBSCRIBERS
                + " flowid 1:1")) {
      run(command);
    }
  }

  private static String run(String command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command.split(" ", -1)).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IllegalStateException(command + ": " + output);
    }
    return output;
  }

  public static String url(Broker broker) throws IOException {
    // Artemis's client ignores a local address that comes without a port.
    return broker.nativeUrl()
        + (Brokers.kind().isArtemis()
            ? "?localAddress=" + SUBSCRIBERS + "&localPort=" + Broker.freePort()
            : "/" + SUBSCRIBERS + ":0");
  }
}
