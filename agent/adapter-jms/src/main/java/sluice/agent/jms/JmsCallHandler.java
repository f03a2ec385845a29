package sluice.agent.jms;

import org.jspecify.annotations.Nullable;
import sluice.agent.jms.instrument.JmsMethod;
import sluice.spi.application.Endpoint;
import sluice.spi.application.GatedMessage;
import sluice.spi.message.Address;

/**
 * Carries out the JMS calls that Sluice intercepts, behind an interface that names no JMS type. One
 * implementation is loaded for each copy of the JMS API in the JVM.
 */
public interface JmsCallHandler {
  /** Makes a call that was intercepted. */
  @Nullable Object call(
      ThreadState caller,
      JmsMethod method,
      Object self,
      @Nullable Object destination,
      @Nullable Object payload,
      int mode,
      int priority,
      long millis,
      @Nullable Object listener)
      throws Exception;

  /**
   * Makes a send that a fault keeps from its gate, or fails it if a policy that removes content
   * could cover it.
   */
  @Nullable Object sendUngated(
      Throwable fault,
      JmsMethod method,
      Object self,
      @Nullable Object destination,
      @Nullable Object payload,
      int mode,
      int priority,
      long millis,
      @Nullable Object listener)
      throws Exception;

  /**
   * Calls a listener.
   *
   * @param caller null to call it without a gate
   * @param from the object whose code made the call
   */
  void deliver(
      @Nullable ThreadState caller,
      Object listener,
      @Nullable Object message,
      @Nullable Object from);

  /** Presents a JMS message that a resource adapter is about to deliver. */
  GatedMessage describe(Endpoint consumer, Object message);

  /** Null if the destination does not tell its name. */
  @Nullable Address addressOf(Object destination);
}
