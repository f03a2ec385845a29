package sluice.it.differential.setups;

/** The way that a scenario's messages take from its producers to its consumers. */
enum Route {
  /** One queue. Its consumers compete, or select by colour. */
  QUEUE,
  /** One topic, with durable or non-durable subscriptions. */
  TOPIC,
  /** Thousands of messages at once, to a topic subscriber that keeps up with them. */
  BURST,
  /** Classic copies a topic's messages to each consumer's own queue. */
  VIRTUAL_TOPIC,
  /** Classic copies each message to two queues, which the producer or the configuration names. */
  COMPOSITE,
  /** Artemis diverts or copies the red messages to a second queue. */
  DIVERT,
  /** An Artemis queue that keeps the newest message of each tenant. */
  LAST_VALUE,
  /** The consumer rolls red messages back until they go to a dead-letter queue. */
  DEAD_LETTER,
  /** Red messages expire before the consumer comes, and go to another queue. */
  EXPIRY,
  /** An operator moves waiting messages to a second queue. */
  MOVED,
  /** An Artemis core bridge forwards a queue to the second broker. */
  BRIDGED,
  /** Consumers read from a mirror what was not consumed at its source. */
  FROM_MIRROR
}
