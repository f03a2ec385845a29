package sluice.it.differential.setups;

import static sluice.it.differential.setups.Route.BRIDGED;
import static sluice.it.differential.setups.Route.BURST;
import static sluice.it.differential.setups.Route.COMPOSITE;
import static sluice.it.differential.setups.Route.DEAD_LETTER;
import static sluice.it.differential.setups.Route.DIVERT;
import static sluice.it.differential.setups.Route.EXPIRY;
import static sluice.it.differential.setups.Route.FROM_MIRROR;
import static sluice.it.differential.setups.Route.LAST_VALUE;
import static sluice.it.differential.setups.Route.MOVED;
import static sluice.it.differential.setups.Route.QUEUE;
import static sluice.it.differential.setups.Route.TOPIC;
import static sluice.it.differential.setups.Route.VIRTUAL_TOPIC;

import java.util.List;

/** A way to install one or two brokers, and the routes that scenarios take through them. */
enum SetUp {
  /** One broker on KahaDB. */
  CLASSIC_SINGLE(Reach.LOCAL, VIRTUAL_TOPIC, COMPOSITE, DEAD_LETTER, EXPIRY, MOVED),
  CLASSIC_JDBC(Reach.LOCAL, QUEUE, TOPIC, VIRTUAL_TOPIC, COMPOSITE, DEAD_LETTER, EXPIRY, MOVED),
  CLASSIC_MKAHADB(Reach.LOCAL, QUEUE, TOPIC, VIRTUAL_TOPIC, COMPOSITE, DEAD_LETTER, EXPIRY, MOVED),
  /** The distribution's {@code activemq.xml}. */
  CLASSIC_SHIPPED(Reach.LOCAL, BURST, QUEUE, TOPIC, DEAD_LETTER, EXPIRY),
  CLASSIC_SIMPLEX(Reach.ONE_WAY, QUEUE, TOPIC, VIRTUAL_TOPIC, COMPOSITE, MOVED),
  CLASSIC_DUPLEX(Reach.BOTH_WAYS, QUEUE, TOPIC, VIRTUAL_TOPIC, COMPOSITE, MOVED),
  /** The second broker has {@code auditNetworkProducers}, and never the agent. */
  CLASSIC_AUDITED(Reach.ONE_WAY, QUEUE, TOPIC),
  /** With {@code auditNetworkProducers} and {@code checkDuplicateMessagesOnDuplex}. */
  CLASSIC_AUDITED_DUPLEX(Reach.BOTH_WAYS, QUEUE, TOPIC),
  /**
   * {@code static:(failover:...)} bridges that are cut during the run. Each scenario has its own,
   * and one producer: after a reconnect, a stock broker takes a second producer's messages for
   * repeats.
   */
  CLASSIC_RECONNECTING(Reach.ONE_WAY, QUEUE),
  /** The agent is in an application with Spring's listener containers, and the broker is stock. */
  CLASSIC_SPRING(Reach.LOCAL, QUEUE),

  ARTEMIS_SINGLE(Reach.LOCAL, DIVERT, LAST_VALUE, DEAD_LETTER, EXPIRY, MOVED),
  /** What {@code artemis create} writes. */
  ARTEMIS_SHIPPED(Reach.LOCAL, BURST, QUEUE, TOPIC, DEAD_LETTER, EXPIRY),
  ARTEMIS_CLUSTER(Reach.BOTH_WAYS, QUEUE, TOPIC),
  ARTEMIS_BRIDGE(Reach.ONE_WAY, BRIDGED),
  ARTEMIS_FEDERATION(Reach.ONE_WAY, QUEUE, TOPIC),
  ARTEMIS_MIRROR(Reach.LOCAL, QUEUE, FROM_MIRROR),
  ARTEMIS_SPRING(Reach.LOCAL, QUEUE);

  /** Where a consumer can be that gets a producer's messages. */
  enum Reach {
    /** Both are on the first broker. */
    LOCAL,
    /** The producer is on the first broker, and the consumer on either. */
    ONE_WAY,
    BOTH_WAYS
  }

  final Reach reach;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  final List<Route> routes;

  SetUp(Reach reach, Route... routes) {
    this.reach = reach;
    this.routes = List.of(routes);
  }

  boolean isArtemis() {
    return name().startsWith("ARTEMIS");
  }

  boolean isShipped() {
    return this == CLASSIC_SHIPPED || this == ARTEMIS_SHIPPED;
  }

  /**
   * Whether destinations can be short of memory. A stock federation then stalls, and the mirror of
   * a stock 2.31 misses acknowledgements.
   */
  boolean canSpill() {
    return !isShipped() && !isSpring() && this != ARTEMIS_FEDERATION && this != ARTEMIS_MIRROR;
  }

  /** A stock federation does not. */
  boolean keepsOrder() {
    return this != ARTEMIS_FEDERATION;
  }

  boolean isSpring() {
    return this == CLASSIC_SPRING || this == ARTEMIS_SPRING;
  }
}
