package sluice.perf.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;

/** The broker that is measured: Classic 6 on this Java, unless system properties say otherwise. */
public final class Brokers {
  private Brokers() {}

  public static Broker stock() throws IOException {
    return new Broker(BrokerKind.CLASSIC_6, Jvm.ownHome());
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
    if (broker.sluiceLines().stream().anyMatch(line -> line.contains("unmanaged"))) {
      throw new IllegalStateException(String.join("\n", broker.sluiceLines()));
    }
  }
}
