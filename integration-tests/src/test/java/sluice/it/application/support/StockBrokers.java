package sluice.it.application.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.EnumMap;
import java.util.Map;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;

/** Brokers without the agent, which all applications share until the tests' JVM ends. */
final class StockBrokers {
  private static final Map<BrokerKind, Broker> LAUNCHED = new EnumMap<>(BrokerKind.class);

  private StockBrokers() {}

  /** Launches it on first use, and does not wait until it is ready. */
  static synchronized Broker of(BrokerKind kind) throws Exception {
    if (!LAUNCHED.containsKey(kind)) {
      Broker broker = Matrix.broker(kind, Runtime.version().feature());
      Runtime.getRuntime().addShutdownHook(new Thread(() -> close(broker)));
      broker.launch();
      LAUNCHED.put(kind, broker);
    }
    return LAUNCHED.get(kind);
  }

  private static void close(Broker broker) {
    try {
      broker.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
