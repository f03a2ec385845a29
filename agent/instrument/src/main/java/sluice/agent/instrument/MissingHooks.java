package sluice.agent.instrument;

import sluice.spi.host.Log;

/**
 * Turns Sluice off when a broker ends up with only some of its hooks. Hooks depend on each other:
 * one that holds a message needs the one that releases it. So all traffic passes until the JVM
 * ends.
 */
final class MissingHooks {
  private MissingHooks() {}

  /**
   * Logs the fault and opens all gates. Never throws, since its caller is the broker's own code or
   * its class loader.
   */
  static void report(BrokerWeaving.Core core, String what, Throwable fault) {
    try {
      core.disable();
      core.log()
          .unmanaged(
              "missing hooks", what + ", so the broker runs unmanaged: " + Log.reasonOf(fault));
    } catch (Throwable another) {
      // Out of memory or of stack. The broker must go on all the same.
    }
  }
}
