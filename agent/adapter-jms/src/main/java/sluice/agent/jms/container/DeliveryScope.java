package sluice.agent.jms.container;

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

  /** The bean whose transaction an unknown adapter has begun. */
  private @Nullable Endpoint bean;

  private @Nullable ReceiveReservation reservation;

  DeliveryScope() {}

  /** Whether a known adapter is delivering. Its messages wait beforehand, or not at all. */
  public boolean isInKnownAdapter() {
    return inKnownAdapter;
  }

  /** The admission of the message that is next on this thread, once. */
  public @Nullable Admission takeAdmission() {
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
    boolean wasOpen = inKnownAdapter;
    inKnownAdapter = true;
    expect(first);
    return () -> {
      inKnownAdapter = wasOpen;
      expect(null);
    };
  }

  /** Cancels an earlier admission whose message did not reach its bean, as when it had expired. */
  void expect(@Nullable Admission next) {
    Admission unused = admission;
    admission = next;
    if (unused != null) {
      unused.cancel();
    }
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
