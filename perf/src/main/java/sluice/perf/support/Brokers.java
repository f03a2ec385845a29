package sluice.perf.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;

/** The broker that is measured: Classic 6 on this Java, unless system properties say otherwise. */
public final class Brokers {
  private Brokers() {}

  public static BrokerKind kind() {
    return BrokerKind.valueOf(System.getProperty("sluice.broker", "CLASSIC_6"));
  }

  public static void choose(BrokerKind kind) {
    System.setProperty("sluice.broker", kind.name());
  }

  public static String name() {
    return nameOf(kind());
  }

  public static String nameOf(BrokerKind kind) {
    return switch (kind) {
      case CLASSIC_6 -> "Classic 6.3.3";
      case CLASSIC_5 -> "Classic 5.16.7";
      case ARTEMIS_2_57 -> "Artemis 2.57.0";
      case ARTEMIS_2_56 -> "Artemis 2.56.0";
      case ARTEMIS_2_31 -> "Artemis 2.31.2";
      case QPID_9 -> "Qpid Broker-J 9.2.0";
    };
  }

  /** The options for the least prefetch that the broker's client allows while it pushes. */
  public static String leastPrefetch() {
    return kind().isArtemis() ? "?consumerWindowSize=0" : "?jms.prefetchPolicy.all=1";
  }

  public static Broker stock() throws IOException {
    String java = System.getProperty("sluice.javaHome", "");
    return new Broker(kind(), java.isEmpty() ? Jvm.ownHome() : Path.of(java));
  }

  public static Broker withPolicy(String yaml) throws IOException {
    return stock().withPolicy(yaml);
  }

  /** The text of a file in this module's {@code policies} folder. */
  public static String policy(String name) throws IOException {
    return Files.readString(Path.of("policies", name));
  }

  /** A fault would make the agent pass everything, and the figures mean nothing. */
  public static void requireNoFault(Broker broker) {
    requireNoFault(broker.sluiceLines());
  }

  static void requireNoFault(List<String> output) {
    if (output.stream().anyMatch(line -> line.contains("unmanaged"))) {
      throw new IllegalStateException(String.join("\n", output));
    }
  }
}
