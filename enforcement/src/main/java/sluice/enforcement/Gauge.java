package sluice.enforcement;

/**
 * How near a provider is to the limit at which it blocks every producer. Reading must not block.
 */
public interface Gauge {
  /** 100 at the limit. */
  int percentFull();

  long limitBytes();
}
