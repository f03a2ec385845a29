package sluice.agent.jms.container;

import org.jspecify.annotations.Nullable;
import sluice.agent.jms.instrument.ContainerMethod;

/** Sluice's handling of the hooked methods of one product's resource adapter. */
interface ResourceAdapter {
  /** The answer for a call that must not run now. */
  Runnable SKIP = () -> {};

  /**
   * Decides about a call of one of its hooked methods.
   *
   * @return null to let the call run, {@link #SKIP}, or what to run once the call has ended
   */
  @Nullable Runnable before(
      ContainerMethod method, Object self, @Nullable Object[] arguments, DeliveryScope scope)
      throws ReflectiveOperationException;
}
