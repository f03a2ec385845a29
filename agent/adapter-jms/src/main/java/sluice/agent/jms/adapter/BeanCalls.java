package sluice.agent.jms.adapter;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.ThreadState;
import sluice.agent.jms.container.DeliveryScope;
import sluice.spi.application.Admission;
import sluice.spi.application.Endpoint;

/**
 * Begins a listener call that a resource adapter makes to a message-driven bean. The container's
 * transaction may be running, so any wait has come earlier.
 */
final class BeanCalls {
  private static final ClassValue<Boolean> IS_ENDPOINT =
      new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return isEndpoint(type);
        }
      };

  private BeanCalls() {}

  static boolean isUnderWay(ThreadState caller, Object listener) {
    DeliveryScope scope = caller.delivery;
    return scope.isInKnownAdapter()
        || (scope.bean() != null && IS_ENDPOINT.get(listener.getClass()));
  }

  /** False if the message is dropped. Never throws. */
  static boolean enter(ThreadState caller, Endpoint from, Object message) {
    DeliveryScope scope = caller.delivery;
    Admission admission = scope.takeAdmission(message);
    Endpoint bean = scope.bean();
    try {
      if (bean != null && !scope.isInKnownAdapter()) {
        caller.thread.beginReceipt(bean, true);
      }
      Endpoint consumer = admission != null ? admission.endpoint() : from;
      scope.refundReservation();
      return caller.handlerGate.enterAtOnce(
          IncomingMessage.forBean(caller, consumer, message), admission);
    } catch (RuntimeException | Error fault) {
      RuntimeAccess.LOG.fault("pacing a listener", fault);
      return true;
    } finally {
      caller.thread.endReceipt();
      scope.releaseReservation();
      if (admission != null) {
        admission.cancel();
      }
    }
  }

  private static boolean isEndpoint(@Nullable Class<?> type) {
    return type != null
        && (type.getName().endsWith(".resource.spi.endpoint.MessageEndpoint")
            || isEndpoint(type.getSuperclass())
            || Stream.of(type.getInterfaces()).anyMatch(BeanCalls::isEndpoint));
  }
}
