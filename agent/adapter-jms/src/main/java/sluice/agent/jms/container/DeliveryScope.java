package sluice.agent.jms.container;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.spi.application.Admission;
import sluice.spi.application.Endpoint;
import sluice.spi.application.ReceiveReservation;

/**
 * Where one thread is in a resource adapter's delivery to a bean. Between deliveries it holds no
 * object of the host.
 */
public final class DeliveryScope {
  /** The object whose hooked method Sluice is about to call, and must then not intercept. */
  @Nullable Object callee;

  private boolean inKnownAdapter;
  private @Nullable Admission admission;

  /** Tells the admitted message from another, where the adapter may deliver either. */
  private @Nullable Predicate<Object> isAdmitted;

  /** The bean whose transaction an unknown adapter has begun. */
  private @Nullable Endpoint bean;

  private @Nullable ReceiveReservation reservation;

  DeliveryScope() {}

  /** Whether a known adapter is delivering. Its messages wait beforehand, or not at all. */
  public boolean isInKnownAdapter() {
    return inKnownAdapter;
  }

  /** The admission of the JMS message that this thread is about to deliver, once. */
  public @Nullable Admission takeAdmission(Object message) {
    if (isAdmitted != null && !isAdmitted.test(message)) {
      expect(null);
    }
    Admission taken = admission;
    admission = null;
    return taken;
  }

  /** Null unless an unknown adapter has begun a bean's transaction on this thread. */
  public @Nullable Endpoint bean() {
    return bean;
  }

  /**
   * Takes back the estimate that was charged before that transaction, since the message has come.
   */
  public void refundReservation() {
    if (reservation != null) {
      reservation.refund();
    }
  }

  /** Gives back what was reserved before that transaction. Harmless to repeat. */
  public void releaseReservation() {
    ReceiveReservation reserved = reservation;
    reservation = null;
    if (reserved != null) {
      reserved.release();
    }
  }

  /** Begins a known adapter's delivery, and returns what ends it. */
  Runnable open(@Nullable Admission first) {
    return open(first, null);
  }

  /** The same, with an admission that holds only for a JMS message that passes the test. */
  Runnable open(@Nullable Admission first, @Nullable Predicate<Object> test) {
    boolean wasOpen = inKnownAdapter;
    inKnownAdapter = true;
    expect(first);
    isAdmitted = test;
    return () -> {
      inKnownAdapter = wasOpen;
      expect(null);
    };
  }

  /** Cancels an earlier admission whose message did not reach its bean, as when it had expired. */
  void expect(@Nullable Admission next) {
    Admission unused = admission;
    admission = next;
    isAdmitted = null;
    if (unused != null) {
      unused.cancel();
    }
  }

  boolean hasReservedFor(Endpoint ofBean) {
    return bean == ofBean && reservation != null;
  }

  void beginTransaction(Endpoint ofBean, @Nullable ReceiveReservation reserved) {
    bean = ofBean;
    reservation = reserved;
  }

  void endTransaction() {
    bean = null;
    releaseReservation();
  }
}
