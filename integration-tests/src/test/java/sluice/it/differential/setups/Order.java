package sluice.it.differential.setups;

/** The order that a run of a scenario must keep. */
enum Order {
  /** A stock broker's: within a producer, delivery mode and priority. */
  STOCK,

  /** The same, but only within an importance and a tenant. */
  SORTED,

  /** No order at all: the run injects faults into Sluice. */
  ANY
}
