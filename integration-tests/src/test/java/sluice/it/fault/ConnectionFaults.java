package sluice.it.fault;

import java.util.concurrent.atomic.AtomicInteger;
import sluice.testbed.Relay;

/** Faults of the network and the clients. */
final class ConnectionFaults {
  private final Rig rig;

  ConnectionFaults(Rig rig) {
    this.rig = rig;
  }

  void cutConnections() throws Exception {
    for (Relay relay : rig.clientRelays()) {
      relay.cut();
      relay.mend();
    }
  }

  void cutTheLinkBetweenBrokers() throws Exception {
    for (Relay relay : rig.linkRelays) {
      relay.cut();
      relay.mend();
    }
  }

  /** The clients see their connections end, and the broker does not. */
  void halfOpenConnections() throws Exception {
    for (Relay relay : rig.clientRelays()) {
      relay.abandon();
    }
    // A durable subscriber gets back in only once the broker has noticed. Classic can miss an AMQP
    // connection.
    rig.awaitTraffic(2000);
    for (Relay relay : rig.clientRelays()) {
      relay.endAbandoned();
    }
  }

  void consumerThatNeverAcknowledges() throws Exception {
    AtomicInteger taken = new AtomicInteger();
    Client hoarder = rig.workload.hoard(taken);
    try {
      rig.awaitThat("the hoarder has some", () -> taken.get() >= 20);
      rig.awaitTraffic(300);
    } finally {
      hoarder.stop();
      hoarder.join();
    }
  }
}
