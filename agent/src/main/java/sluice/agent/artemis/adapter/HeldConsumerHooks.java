package sluice.agent.artemis.adapter;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Timers;

/** Keeps the broker from drawing the wrong conclusion about a consumer that Sluice holds. */
public final class HeldConsumerHooks {
  private static final long NO_WAIT_GRACE_MILLIS = 1000;

  private HeldConsumerHooks() {}

  /**
   * After a try at delivery the broker answers "that is all", which ends a receiveNoWait, a drain
   * or a browse. That is put off until the held message has gone; except for a browser, a second at
   * most.
   */
  public static void answerWhenNotHeld(
      Executor executor, Runnable answer, ServerConsumerImpl consumer) {
    Outlet known = Outlets.find(consumer);
    long admittedBefore = known == null ? 0 : known.admitted();
    executor.execute(
        () -> {
          Outlet outlet = Outlets.find(consumer);
          // A message answers an OpenWire pull, and a late "that is all" would be taken for the
          // next one's.
          Runnable unlessAnswered =
              () -> {
                if (outlet == null
                    || !outlet.speaksOpenWire()
                    || outlet.admitted() == admittedBefore) {
                  answer.run();
                }
              };
          AtomicBoolean given = new AtomicBoolean();
          Runnable once =
              () -> {
                if (given.compareAndSet(false, true)) {
                  executor.execute(unlessAnswered);
                }
              };
          if (outlet == null || !outlet.runAfterHold(once)) {
            unlessAnswered.run();
          } else if (!consumer.isBrowseOnly()) {
            try {
              Timers.after(NO_WAIT_GRACE_MILLIS, once);
            } catch (RuntimeException | Error fault) {
              Log.fault("putting off an empty reply", fault);
              once.run();
            }
          }
        });
  }

  /** The slow-consumer policy judges a period only if Sluice held nothing back in it. */
  public static float rateUnlessHeld(ServerConsumerImpl consumer, Object reaper) {
    float rate = consumer.getRate();
    Outlet outlet = Outlets.find(consumer);
    return outlet != null && outlet.wasHeldSinceLastAsked() ? Float.MAX_VALUE : rate;
  }
}
