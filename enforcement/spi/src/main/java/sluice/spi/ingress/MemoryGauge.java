package sluice.spi.ingress;

/**
 * Shows how close a provider's memory is to the limit at which it blocks every producer. Reading
 * must not block.
 */
public interface MemoryGauge {
  /** Memory that never fills. */
  MemoryGauge UNLIMITED =
      new MemoryGauge() {
        @Override
        public int percentFull() {
          return 0;
        }

        @Override
        public long limitBytes() {
          return Long.MAX_VALUE;
        }
      };

  /** 100 at the limit. */
  int percentFull();

  long limitBytes();
}
