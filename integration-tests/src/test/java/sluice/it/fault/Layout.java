package sluice.it.fault;

import sluice.testbed.Broker;

/** The brokers under a fault run. With two, the queues' consumers are on the far one. */
enum Layout {
  /** One broker with its usual store. */
  SINGLE,
  CLASSIC_JDBC,
  CLASSIC_MKAHADB,
  CLASSIC_SIMPLEX,
  CLASSIC_DUPLEX,

  /** The far broker has {@code auditNetworkProducers}, and no agent. */
  CLASSIC_AUDITED,
  ARTEMIS_CLUSTER,
  ARTEMIS_BRIDGE,
  ARTEMIS_FEDERATION,

  /** The far broker is only a copy, so all clients are on the near one. */
  ARTEMIS_MIRROR;

  boolean isArtemis() {
    return name().startsWith("ARTEMIS");
  }

  boolean hasTwoBrokers() {
    return this != SINGLE && hasUsualStore();
  }

  boolean hasUsualStore() {
    return this != CLASSIC_JDBC && this != CLASSIC_MKAHADB;
  }

  boolean hasFarConsumers() {
    return hasTwoBrokers() && this != ARTEMIS_MIRROR;
  }

  /** Whether stock brokers too repeat what was crossing when the link broke. */
  boolean repeatsAfterABreak() {
    return this == CLASSIC_SIMPLEX || this == CLASSIC_DUPLEX || this == ARTEMIS_FEDERATION;
  }

  /** A stock cluster leaves a grouped message on a broker that has no consumer for it. */
  boolean carriesGroups() {
    return this != ARTEMIS_CLUSTER;
  }

  /** A stock federation never returns the credit for a large message, and stalls after a few. */
  boolean carriesLargeMessages() {
    return this != ARTEMIS_FEDERATION;
  }

  /** A stock federation acknowledges by the megabyte. */
  boolean endsEmpty() {
    return this != ARTEMIS_FEDERATION;
  }

  void chooseStore(Broker broker) {
    broker
        .with("extension", "ClassicStores")
        .with("store-kind", this == CLASSIC_JDBC ? "jdbc" : "mkahadb");
  }

  /** Takes the URL at which each broker is reached by the other. */
  void link(Broker near, String nearUrl, Broker far, String farUrl) {
    near.with("name", "near");
    far.with("name", "far");
    if (isArtemis()) {
      near.with("extension", "ArtemisSetUps").with("families", true);
      far.with("extension", "ArtemisSetUps").with("families", true);
    }
    switch (this) {
      case CLASSIC_SIMPLEX -> near.with("bridge-to", farUrl);
      case CLASSIC_DUPLEX -> near.with("bridge-to", farUrl).with("duplex", true);
      case CLASSIC_AUDITED -> {
        near.with("bridge-to", farUrl);
        far.with("audited", true);
      }
      case ARTEMIS_CLUSTER -> {
        near.with("self", nearUrl).with("peers", "far=" + farUrl);
        far.with("self", farUrl).with("peers", "near=" + nearUrl);
      }
      case ARTEMIS_BRIDGE -> {
        near.with("other", farUrl).with("link", "bridges").with("queues", "run.orders run.groups");
        far.with("queues", "run.orders run.groups");
      }
      case ARTEMIS_FEDERATION -> {
        near.with("queues", "run.orders run.groups");
        far.with("other", nearUrl).with("link", "federation");
      }
      case ARTEMIS_MIRROR -> near.with("other", farUrl).with("link", "mirror");
      default -> throw new IllegalStateException(this + " has one broker");
    }
  }
}
