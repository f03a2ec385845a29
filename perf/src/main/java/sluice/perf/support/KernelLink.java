package sluice.perf.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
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

  private static final String CLASS = " dev lo parent 1: classid 1:1 htb rate ";
  private static final String SHAPED = "8mbit burst 1600 cburst 1600";
  private static final String UNSHAPED = "10gbit burst 1m cburst 1m";

  private KernelLink() {}

  /**
   * Slows the link until the result is closed. What a run leaves in its sockets then drains at
   * once, and neither holds up its clients' close nor reaches the next run.
   */
  public static Closeable shape() throws IOException {
    run("tc class change" + CLASS + SHAPED);
    return () -> run("tc class change" + CLASS + UNSHAPED);
  }

  public static void create() throws IOException {
    // A new namespace is the only place where even loopback is down.
    if (!run("ip -o link show up").isBlank()) {
      throw new IllegalStateException("run this benchmark under 'unshare -n'");
    }
    for (String command :
        List.of(
            // One segment at a time, as on a wire. Loopback would pass 64 KB in one piece.
            "ip link set lo up mtu 1500 gso_max_segs 1",
            "tc qdisc add dev lo root handle 1: htb",
            "tc class add" + CLASS + UNSHAPED,
            "tc qdisc add dev lo parent 1:1 bfifo limit 500000",
            "tc filter add dev lo parent 1: protocol ip u32 match ip dst "
                + SUBSCRIBERS
                + " flowid 1:1")) {
      run(command);
    }
  }

  private static String run(String command) throws IOException {
    Process process = new ProcessBuilder(command.split(" ", -1)).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new IllegalStateException(command + ": " + output);
    }
    return output;
  }

  /** The URL for one connection. Ask again for the next. */
  public static String url(Broker broker) throws IOException {
    return url(broker, "");
  }

  /** The same with options for the client, which are empty or begin with a question mark. */
  public static String url(Broker broker, String options) throws IOException {
    // Artemis's client ignores a local address that comes without a port. Its close can miss
    // that the broker has just ended, and then waits for the call's timeout.
    return broker.nativeUrl()
        + (Brokers.kind().isArtemis()
            ? "?callTimeout=2000&localAddress="
                + SUBSCRIBERS
                + "&localPort="
                + Broker.freePort()
                + options.replace('?', '&')
            : "/" + SUBSCRIBERS + ":0" + options);
  }
}
