package sluice.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** Closes what a test opened, and fails it if a broker or the agent logged a fault. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class BrokerTest {
  protected final Clients clients = new Clients();
  private final List<Broker> shared = new ArrayList<>();
  private final List<Broker> own = new ArrayList<>();
  private int names;

  /** Starts a broker for all tests of the class. */
  protected Broker share(Broker broker) throws Exception {
    shared.add(broker);
    assertThat(broker.start().sluiceLines()).singleElement().asString().contains(" loaded (");
    return broker;
  }

  /** Starts a broker for this test alone. */
  protected Broker start(Broker broker) throws Exception {
    return own(broker).start();
  }

  protected Broker own(Broker broker) {
    own.add(broker);
    return broker;
  }

  /** A name that no other test on the broker uses. */
  protected String unique(String prefix) {
    return prefix + ".n" + names++;
  }

  /**
   * Artemis logs the first when two closing clients both remove its advisory address. Old releases
   * log the second, a warning, when a STOMP client closes its socket.
   */
  protected boolean isBrokersOwnError(String line) {
    return line.contains("AMQ224048") || line.matches(".*AMQ332069.*: null");
  }

  @AfterEach
  void closeWhatTheTestOpened() throws IOException {
    clients.close();
    clients.failures().clear();
    List<String> output =
        Stream.concat(own.stream(), shared.stream())
            .flatMap(broker -> broker.jvm().output().stream())
            .toList();
    closeAll(own);
    assertThat(output)
        .filteredOn(line -> !isBrokersOwnError(line))
        .noneMatch(
            line ->
                line.contains(" fault in")
                    || line.contains(" ERROR ")
                    || line.contains("\tat sluice."));
  }

  @AfterAll
  void closeSharedBrokers() throws IOException {
    closeAll(shared);
  }

  private static void closeAll(List<Broker> brokers) throws IOException {
    for (Broker broker : brokers) {
      broker.close();
    }
    brokers.clear();
  }
}
